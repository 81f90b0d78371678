/* What a pass's kernels see, and how its folds are merged. */
#include "variants/exec/tests/fixtures.h"

#include <omp.h>

static void try_columns_and_folds(hb_exec *exec, int64_t total) {
    static const hb_kernel kernel = {"add", add_columns, NULL};
    static const double lowest = -INFINITY;
    static const hb_merge larger = {sizeof(double), &lowest, keep_larger};
    hb_rows *by_row, *by_column;
    double *folded, results[2], whole[ROWS * WIDTH];
    numbered_tables(exec, total, &by_row, &by_column);
    assert_ok(HB_DEVICE_NEW(exec, folded, 2));
    for (int pass = 1; pass <= 2; pass++) {
        const double factor = -pass;
        assert_ok(hb_run(exec, &(hb_pass){.kernel = &kernel,
                                          HB_ARGUMENTS(factor),
                                          .operands = {{by_column, HB_READ, 3, 2}, {by_row, HB_UPDATE, 1, 2}},
                                          .folds = {{&hb_sum, folded, 1}, {&larger, folded + 1, 1}},
                                          .scratch_bytes_per_row = 2 * sizeof(double)}));
    }
    assert_ok(hb_download(exec, results, folded, sizeof results));
    assert_near(results[0], -2 * (10 * total * (total - 1) + 7 * total), 0);
    assert_near(results[1], -6, 0);
    assert_ok(hb_rows_gather(exec, (hb_operand){.rows = by_row}, whole));
    for (int64_t i = 0; comm.rank == 0 && i < total * WIDTH; i++) {
        const int64_t column = i % WIDTH, start = i / WIDTH * 10 + column;
        assert_near(whole[i], start - (column == 1 || column == 2 ? 3 * (start + 2) : 0), 0);
    }
}

static void passes_move_the_columns_they_name_and_fold_every_row(void **state) {
    (void)state;
    on_every_feed(try_columns_and_folds);
}

static void sums_repeat_whichever_thread_takes_a_share(void **state) {
    (void)state;
    static const hb_kernel kernel = {"sum", sum_first_cells, NULL};
    const int64_t total = 100003;
    hb_exec *exec = begin_run("openmp", (hb_exec_options){.threads = 3});
    hb_rows *by_row, *by_column;
    double *folded, sums[5][2];
    numbered_tables(exec, total, &by_row, &by_column);
    assert_ok(HB_DEVICE_NEW(exec, folded, 2));
    for (size_t run = 0; run < HB_COUNT(sums); run++) {
        assert_ok(hb_run(exec, &(hb_pass){.kernel = &kernel,
                                          .operands = {{.rows = by_row, .access = HB_READ}},
                                          .folds = {{&hb_sum, folded, 2}}}));
        assert_ok(hb_download(exec, sums[run], folded, sizeof sums[run]));
        assert_near(sums[run][0], 5 * total * (total - 1), 0);
        assert_near(sums[run][1], sums[0][1], 0);
    }
    hb_exec_close(exec);
}

static void add_team_sizes(const hb_tile *tile, const void *arguments) {
    (void)arguments;
    *(double *)tile->folds[0] += (double)(tile->rows * omp_get_num_threads());
}

static void only_tiny_passes_leave_the_threads_asleep(void **state) {
    (void)state;
    static const hb_kernel kernel = {"team sizes", add_team_sizes, NULL};
    const int64_t totals[] = {ROWS, 100003}, teams[] = {1, 3};
    for (size_t i = 0; i < HB_COUNT(totals); i++) {
        hb_exec *exec = begin_run("openmp", (hb_exec_options){.threads = 3});
        hb_rows *by_row, *by_column;
        double *sum;
        numbered_tables(exec, totals[i], &by_row, &by_column);
        assert_ok(HB_DEVICE_NEW(exec, sum, 1));
        assert_ok(hb_run(exec, &(hb_pass){.kernel = &kernel,
                                          .operands = {{.rows = by_row, .access = HB_READ}},
                                          .folds = {{&hb_sum, sum, 1}}}));
        assert_near(*sum, totals[i] * teams[i], 0);
        hb_exec_close(exec);
    }
}

static void join_bits(void *into, const void *from, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        ((int64_t *)into)[i] ^= ((const int64_t *)from)[i];
    }
}

static void host_arrays_merge_once_from_each_rank(void **state) {
    (void)state;
    hb_exec *exec = begin_run("openmp", (hb_exec_options){.threads = 1});
    int64_t bits[] = {0, (int64_t)1 << comm.rank};
    double ones = 1;
    assert_ok(hb_merge_ranks(exec, &(hb_merge){.size = sizeof *bits, .merge = join_bits}, bits, 2));
    assert_ok(hb_merge_ranks(exec, &hb_sum, &ones, 1));
    assert_int_equal(bits[1], ((int64_t)1 << comm.ranks) - 1);
    assert_near(ones, comm.ranks, 0);
    hb_exec_close(exec);
}

int test_passes(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(passes_move_the_columns_they_name_and_fold_every_row),
        cmocka_unit_test(sums_repeat_whichever_thread_takes_a_share),
        cmocka_unit_test(only_tiny_passes_leave_the_threads_asleep),
        cmocka_unit_test(host_arrays_merge_once_from_each_rank),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
