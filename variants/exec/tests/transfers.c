/* Copies to and from the device, and the round trips that they take. */
#include "variants/exec/tests/fixtures.h"

static void a_pass_and_the_download_of_its_folds_take_one_round_trip(void **state) {
    (void)state;
    static const hb_kernel kernel = {"add", add_columns, NULL};
    static const double lowest = -INFINITY, factor = 1;
    static const hb_merge larger = {sizeof(double), &lowest, keep_larger};
    hb_exec *exec = begin_run("cuda", (hb_exec_options){0});
    hb_rows *by_row, *by_column;
    double *folded, results[2];
    numbered_tables(exec, ROWS, &by_row, &by_column);
    assert_ok(HB_DEVICE_NEW(exec, folded, 2));
    for (int pass = 0; pass < 10; pass++) {
        assert_ok(hb_run(exec, &(hb_pass){.kernel = &kernel,
                                          HB_ARGUMENTS(factor),
                                          .operands = {{by_column, HB_READ, 3, 2}, {by_row, HB_UPDATE, 1, 2}},
                                          .folds = {{&hb_sum, folded, 1}, {&larger, folded + 1, 1}},
                                          .scratch_bytes_per_row = 2 * sizeof(double)}));
        assert_ok(hb_download(exec, results, folded, sizeof results));
        assert_near(results[1], (ROWS - 1) * 10 + 4, 0);
    }
    hb_device_fill(exec, folded, 0, sizeof results); /* the host's copy is then out of date */
    assert_ok(hb_download(exec, results, folded, sizeof results));
    assert_near(results[1], 0, 0);
    hb_timing timing;
    assert_ok(hb_exec_end(exec, &timing));
    assert_int_equal(timing.round_trips, 11);
    hb_exec_close(exec);
}

/* Like CUDA's, it leaves no gap between allocations. */
static void *allocate_next(hb_device *device, int64_t bytes) {
    (void)device;
    static _Alignas(HB_ALIGNMENT) char memory[4 * HB_ALIGNMENT];
    static int64_t used;
    used += bytes;
    return memory + used - bytes;
}

static void release_nothing(hb_device *device, void *memory) {
    (void)device, (void)memory;
}

static void no_copy_spans_two_allocations(void **state) {
    (void)state;
    hb_exec *exec = begin_run("cuda", (hb_exec_options){.threads = 1});
    exec->device->allocate = allocate_next;
    exec->device->release = release_nothing;
    char *first, *second;
    assert_ok(HB_DEVICE_NEW(exec, first, 2 * HB_ALIGNMENT));
    assert_ok(HB_DEVICE_NEW(exec, second, HB_ALIGNMENT));
    hb_mirror regions[] = {{first, NULL, HB_ALIGNMENT},
                           {first + HB_ALIGNMENT, NULL, HB_ALIGNMENT},
                           {second, NULL, HB_ALIGNMENT}};
    assert_ok(hb_borrow(exec, regions, HB_COUNT(regions)));
    assert_int_equal(exec->staging.mirror_count, 2);
    assert_int_equal(exec->staging.mirrors[0].bytes, 2 * HB_ALIGNMENT);
    hb_exec_close(exec);
}

static void small_uploads_keep_their_values_until_their_turn(void **state) {
    (void)state;
    enum { COUNT = 5000, UPLOADS = 250 }; /* more than the outbox holds */
    static int64_t values[COUNT];
    hb_exec *exec = begin_run("cuda", (hb_exec_options){0});
    int64_t *device;
    assert_ok(HB_DEVICE_NEW(exec, device, COUNT * UPLOADS));
    for (int64_t i = 0; i < UPLOADS; i++) {
        values[0] = values[COUNT - 1] = i;
        assert_ok(hb_upload(exec, device + i * COUNT, values, sizeof values));
    }
    for (int64_t i = 0; i < UPLOADS; i++) {
        assert_ok(i % 2 ? hb_prefetch(exec, device + (i - i % 4 / 2) * COUNT, sizeof values) : HB_OK);
        assert_ok(hb_download(exec, values, device + i * COUNT, sizeof values));
        assert_true(values[0] == i && values[COUNT - 1] == i);
    }
    hb_exec_close(exec);
}

static hb_status clear_value(hb_exec *exec, void *device) {
    hb_device_fill(exec, device, 0, sizeof(int64_t));
    return HB_OK;
}

static void a_download_comes_before_the_work_beside_it(void **state) {
    (void)state;
    for (int seed = 0; seed < SEEDS; seed++) {
        hb_exec *exec = begin_run(seed % 4 ? "cuda" : "single", (hb_exec_options){.sim_seed = seed});
        int64_t *device, value = 7, before = 0;
        assert_ok(HB_DEVICE_NEW(exec, device, 1));
        assert_ok(hb_upload(exec, device, &value, sizeof value));
        assert_ok(hb_download_beside(exec, &before, device, sizeof before, clear_value, device));
        assert_ok(hb_download(exec, &value, device, sizeof value));
        assert_true(before == 7 && value == 0);
        hb_exec_close(exec);
    }
}

/* A tile that ran before its rows arrived would sum NaN. */
static void late_rows_are_uploaded_during_their_first_pass(void **state) {
    (void)state;
    enum { TOTAL = 400003, COLS = 7 };
    static const hb_kernel kernel = {"sum", sum_floats, NULL};
    static float values[TOTAL * COLS];
    for (int64_t i = 0; i < TOTAL * COLS; i++) {
        values[i] = (float)(i % COLS);
    }
    const hb_matrix shard = hb_matrix_shard(hb_matrix_of(values, NULL, TOTAL, COLS), comm.rank, comm.ranks);
    for (int seed = 0; seed < 4; seed++) {
        hb_exec *exec = begin_run(
            "cuda",
            (hb_exec_options){.threads = 1 + seed % 2, .sim_seed = seed, .tile_rows = 1000 + 40000 * seed});
        hb_exec_overlap(exec, seed > 0);
        hb_rows *rows;
        double *folded, sum;
        assert_ok(hb_rows_input_late(exec, &shard, &rows));
        assert_ok(HB_DEVICE_NEW(exec, folded, 1));
        for (int pass = 0; pass < 2; pass++) {
            assert_ok(hb_run(exec, &(hb_pass){.kernel = &kernel,
                                              .operands = {{.rows = rows, .access = HB_READ}},
                                              .folds = {{&hb_sum, folded, 1}}}));
            assert_ok(hb_download(exec, &sum, folded, sizeof sum));
            assert_near(sum, 21.0 * TOTAL, 0);
        }
        hb_timing timing;
        assert_ok(hb_exec_end(exec, &timing));
        assert_true(timing.overlapped == (seed > 0) && timing.overlapped == !!isnan(timing.compute_seconds));
        hb_exec_close(exec);
    }
}

static void large_copies_survive_the_staging_buffers(void **state) {
    (void)state;
    enum { COUNT = 7000001 }; /* more than the buffers hold */
    hb_exec *exec = begin_run("cuda", (hb_exec_options){.threads = 2});
    int64_t *out, *back, *device;
    assert_ok(HB_HOST_NEW(exec, out, COUNT));
    assert_ok(HB_HOST_NEW(exec, back, COUNT));
    assert_ok(HB_DEVICE_NEW(exec, device, COUNT));
    for (int64_t i = 0; i < COUNT; i++) {
        out[i] = i;
    }
    assert_ok(hb_upload(exec, device, out, COUNT * sizeof *out));
    assert_ok(hb_download(exec, back, device, COUNT * sizeof *out));
    assert_int_equal(memcmp(out, back, COUNT * sizeof *out), 0);
    hb_exec_close(exec);
}

static void sim_starts_as_nan_and_defers_its_work(void **state) {
    (void)state;
    hb_exec *exec = begin_run("cuda", (hb_exec_options){0});
    double *device, copy;
    assert_ok(HB_DEVICE_NEW(exec, device, 1));
    hb_device_fill(exec, device, 0, sizeof *device);
    assert_true(isnan(*device));
    assert_ok(hb_download(exec, &copy, device, sizeof copy));
    assert_near(copy, 0, 0);
    hb_exec_close(exec);
}

int test_transfers(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pass_and_the_download_of_its_folds_take_one_round_trip),
        cmocka_unit_test(no_copy_spans_two_allocations),
        cmocka_unit_test(small_uploads_keep_their_values_until_their_turn),
        cmocka_unit_test(a_download_comes_before_the_work_beside_it),
        cmocka_unit_test(late_rows_are_uploaded_during_their_first_pass),
        cmocka_unit_test(large_copies_survive_the_staging_buffers),
        cmocka_unit_test(sim_starts_as_nan_and_defers_its_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
