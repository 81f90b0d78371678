/* y = a x + y on one core. It comes first in saxpy.ini, so its answer is the reference. */
#include <hetbench.h>
#include <stdlib.h>

static void saxpy(hetbench_state *state) {
    const int64_t n = hetbench_integer(state, "n", 1 << 20);
    float *x = malloc((size_t)n * sizeof *x), *y = malloc((size_t)n * sizeof *y);
    if (!x || !y) {
        hetbench_fail(state, "out of memory");
    }
    while (x && y && hetbench_next(state)) {
        hetbench_pause(state); /* y is updated in place, and the number of runs varies */
        for (int64_t i = 0; i < n; i++) {
            x[i] = (float)(i % 1000) / 8;
            y[i] = (float)(i % 7);
        }
        hetbench_resume(state);

        hetbench_phase(state, "axpy");
        for (int64_t i = 0; i < n; i++) {
            y[i] += 2.0f * x[i];
        }
    }
    hetbench_work(state, 2.0 * (double)n, 12.0 * (double)n);
    hetbench_answer(state, "y", y, HETBENCH_FLOAT32, n);
    free(x);
    free(y);
}

int main(int argc, char **argv) {
    hetbench_register("saxpy", saxpy);
    return hetbench_main(argc, argv);
}
