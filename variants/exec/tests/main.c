/* The seam, on the host and on `sim`. With the argument `mpi`, under mpirun, on every rank of it. */
#include "variants/exec/tests/fixtures.h"

hb_comm comm;

hb_exec *begin_run(const char *name, hb_exec_options options) {
    assert_ok(hb_variant_find(name, &options.variant));
    options.comm = comm;
    options.sim = true;
    hb_exec *exec;
    assert_ok(hb_exec_open(&options, &exec));
    assert_ok(hb_exec_begin(exec));
    return exec;
}

void on_every_feed(void (*test)(hb_exec *exec, int64_t total)) {
    const char *const names[] = {"openmp", "cuda", "streaming"};
    for (int seed = 0; seed < SEEDS; seed++) {
        for (size_t i = 0; i < HB_COUNT(names); i++) {
            hb_exec *exec = begin_run(
                names[i],
                (hb_exec_options){.threads = 1 + seed % 3, .sim_seed = seed, .tile_rows = seed * seed});
            test(exec, seed % 4 == 3 ? 2 : ROWS);
            hb_exec_close(exec);
        }
    }
}

double *cell(const hb_view *view, bool column_major, int64_t row, int64_t column) {
    return (double *)view->data + (column_major ? column * view->stride + row : row * view->stride + column);
}

static void number_cells(const hb_tile *tile, const void *arguments) {
    (void)arguments;
    for (int64_t r = 0; r < tile->rows; r++) {
        for (int64_t c = 0; c < WIDTH; c++) {
            *cell(&tile->views[0], false, r, c) = *cell(&tile->views[1], true, r, c) =
                (double)((tile->first + r) * 10 + c);
        }
    }
}

void numbered_tables(hb_exec *exec, int64_t total, hb_rows **by_row, hb_rows **by_column) {
    static const hb_kernel kernel = {"number", number_cells, NULL};
    assert_ok(hb_rows_create(exec, (hb_shape){total, WIDTH, sizeof(double), false}, by_row));
    assert_ok(hb_rows_create(exec, (hb_shape){total, WIDTH, sizeof(double), true}, by_column));
    assert_ok(hb_run(exec, &(hb_pass){.kernel = &kernel,
                                      .operands = {{.rows = *by_row, .access = HB_WRITE},
                                                   {.rows = *by_column, .access = HB_WRITE}}}));
}

void add_columns(const hb_tile *tile, const void *arguments) {
    double *held = tile->scratch, *sum = tile->folds[0], *largest = tile->folds[1];
    for (int64_t i = 0; i < 2 * tile->rows; i++) {
        held[i] = *cell(&tile->views[0], true, i / 2, i % 2) * *(const double *)arguments;
    }
    for (int64_t i = 0; i < 2 * tile->rows; i++) {
        *cell(&tile->views[1], false, i / 2, i % 2) += held[i];
        *sum += held[i];
        *largest = fmax(*largest, held[i]);
    }
}

void keep_larger(void *into, const void *from, int64_t count) {
    (void)count;
    *(double *)into = fmax(*(double *)into, *(const double *)from);
}

void sum_first_cells(const hb_tile *tile, const void *arguments) {
    (void)arguments;
    double *sums = tile->folds[0];
    for (int64_t r = 0; r < tile->rows; r++) {
        const double value = *cell(&tile->views[0], false, r, 0);
        sums[0] += value;
        sums[1] += 1 / (1 + value);
    }
}

void sum_floats(const hb_tile *tile, const void *arguments) {
    (void)arguments;
    for (int64_t i = 0; i < tile->rows * tile->views[0].stride; i++) {
        *(double *)tile->folds[0] += ((const float *)tile->views[0].data)[i];
    }
}

int main(int argc, char **argv) {
    if (hb_comm_open(argc > 1 && strncmp(argv[1], "mpi", 3) == 0, &comm) != HB_OK) {
        return HB_TEST_SKIPPED;
    }
    if (comm.ranks > 1) {
        setenv("CMOCKA_TEST_ABORT", "1", 1); /* a rank that went on to the next test would hang the others */
    }
    int failures = test_passes();
    failures += test_rows();
    failures += test_transfers();
    failures += test_ring();
    failures += test_accounts();
    hb_comm_close(&comm);
    return failures;
}
