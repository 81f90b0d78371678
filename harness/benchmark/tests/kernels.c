/* Benchmarks that use hetbench.h rightly and wrongly. $KERNELS lists those to register. */
#include "core/text.h"
#include "harness/benchmark/tests/fake_cuda.h"

#include <hetbench.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void empty(hetbench_state *state) {
    while (hetbench_next(state)) {
        hetbench_phase(state, "nothing");
    }
}

static void spin(double seconds) {
    for (const double end = hb_now() + seconds; hb_now() < end;) {
    }
}

/* Its first run is slow, and so is each pause. */
static void paused(hetbench_state *state) {
    const double seconds = hetbench_real(state, "seconds", 1e-3);
    for (bool first = true; hetbench_next(state); first = false) {
        spin(first ? 20 * seconds : seconds);
        hetbench_pause(state);
        usleep((useconds_t)(4e6 * seconds));
        hetbench_resume(state);
    }
}

/* `fault` spoils one value of many, or the whole process. */
static void squares(hetbench_state *state) {
    const int64_t n = hetbench_integer(state, "n", 1000);
    const char *fault = hb_or(getenv("FAULT"), "");
    double *values = calloc((size_t)n, sizeof *values);
    while (hetbench_next(state)) {
        for (int64_t i = 0; i < n; i++) {
            ((volatile double *)values)[i] =
                (double)(i % 100 * (i % 100)) * (strcmp(fault, "rounding") ? 1 : 1 + 1e-9);
        }
    }
    values[n - 1] =
        strcmp(fault, "nan") == 0 ? NAN : values[n - 1] * (strcmp(fault, "value") == 0 ? 1.001 : 1);
    const int64_t count = n + (strcmp(fault, "integer") == 0);
    hetbench_work(state, (double)n, 8.0 * (double)n);
    hetbench_answer(state, "values", values, HETBENCH_FLOAT64, n);
    hetbench_answer(state, "count", &count, HETBENCH_INT64, 1);
    free(values);
}

/* The same answer, with parameters that are only tuning. */
static void tuned(hetbench_state *state) {
    hetbench_integer(state, "block", 1);
    hetbench_text(state, "mode", "plain");
    squares(state);
}

static void on_gpu(hetbench_state *state) {
    static const float values[] = {1, -2, 3};
    const double seconds = hetbench_real(state, "seconds", 40e-6) * (getenv("SLOWER") ? 1.05 : 1);
    hetbench_cuda_stream(state, NULL);
    while (hetbench_next(state)) {
        hetbench_pause(state);
        fake_cuda_kernel(1e-3);
        hetbench_resume(state);
        hetbench_phase(state, "long");
        fake_cuda_kernel(seconds);
        hetbench_phase(state, "cached");
        fake_cuda_kernel(seconds / 2);
    }
    hetbench_work(state, 1e6, 2e6);
    hetbench_answer(state, "values", fake_cuda_device_address(values), HETBENCH_FLOAT32, 3);
}

static void gpu_fault(hetbench_state *state) {
    hetbench_cuda_stream(state, NULL);
    while (hetbench_next(state)) {
        fake_cuda_fault();
    }
}

static void breaks(hetbench_state *state) {
    for (int run = 0; run < 3 && hetbench_next(state); run++) {
    }
}

static void gives_up(hetbench_state *state) {
    hetbench_fail(state, "no \"input\"");
}

static void crashes(hetbench_state *state) {
    (void)state;
    abort();
}

static void hangs(hetbench_state *state) {
    while (hetbench_next(state)) {
        pause();
    }
}

int main(int argc, char **argv) {
    static const struct {
        const char *key, *name;
        void (*function)(hetbench_state *state);
    } all[] = {{"empty", "empty", empty},       {"paused", "paused", paused},
               {"squares", "squares", squares}, {"tuned", "squares", tuned},
               {"on_gpu", "on_gpu", on_gpu},    {"gpu_fault", "gpu_fault", gpu_fault},
               {"breaks", "breaks", breaks},    {"gives_up", "gives_up", gives_up},
               {"crashes", "crashes", crashes}, {"hangs", "hangs", hangs}};
    const char *wanted = getenv("KERNELS");
    for (size_t i = 0; wanted && i < HB_COUNT(all); i++) {
        if (strstr(wanted, all[i].key)) {
            hetbench_register(all[i].name, all[i].function);
        }
    }
    return hetbench_main(argc, argv);
}
