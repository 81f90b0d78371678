/* What the streaming feed page-locks, and what it keeps on the device. */
#include "variants/exec/tests/fixtures.h"

static void add_one(const hb_tile *tile, const void *column_major) {
    for (int64_t i = 0; i < tile->rows * WIDTH; i++) {
        ++*cell(&tile->views[0], *(const bool *)column_major, i / WIDTH, i % WIDTH);
    }
}

/* Tiles at an array's ends are staged even then, and so are all of a column-major one if they are short. */
static void arrays_that_stream_again_are_locked_in_place(void **state) {
    (void)state;
    enum { TOTAL = 9001, PASSES = 3 };
    static const hb_kernel kernel = {"add one", add_one, NULL};
    static double fetched[TOTAL];
    for (int seed = 0; seed < SEEDS; seed++) {
        const bool column_major = seed % 2;
        hb_exec *exec = begin_run(
            "streaming", (hb_exec_options){.threads = 1, .sim_seed = seed, .tile_rows = 100 + 90 * seed});
        hb_rows *tables[2];
        numbered_tables(exec, TOTAL, &tables[0], &tables[1]);
        assert_int_equal(exec->memory.lock_count, 0);
        hb_rows *table = tables[column_major];
        for (int pass = 0; pass < PASSES; pass++) {
            assert_ok(hb_run(exec, &(hb_pass){.kernel = &kernel,
                                              HB_ARGUMENTS(column_major),
                                              .operands = {{.rows = table, .access = HB_UPDATE}}}));
        }
        assert_int_equal(exec->memory.lock_count, 1);
        assert_ok(
            hb_rows_download(exec, (hb_operand){.rows = table, .first_column = 2, .columns = 1}, fetched));
        for (int64_t row = 0; row < hb_rows_count(table); row++) {
            assert_true(fetched[row] == (double)(hb_rows_first(table) + row) * 10 + 2 + PASSES);
        }
        hb_rows_free(exec, table);
        assert_int_equal(exec->memory.lock_count, 0);
        hb_exec_close(exec);
    }
}

static void lock_in_pieces(bool announced) {
    enum { SHARE = 460003, COLS = 7 };
    static const hb_kernel kernel = {"sum", sum_floats, NULL};
    static float values[SHARE * COLS];
    double expected = 0, *folded, sum;
    for (int64_t i = 0; i < (int64_t)SHARE * COLS; i++) {
        values[i] = (float)(i % 1009);
        expected += values[i];
    }
    hb_exec *exec = begin_run("streaming", (hb_exec_options){.threads = 1, .tile_rows = 50021});
    hb_rows *rows;
    assert_ok(hb_rows_adopt(exec, (hb_shape){(int64_t)SHARE * comm.ranks, COLS, sizeof(float), false}, values,
                            &rows));
    assert_ok(HB_DEVICE_NEW(exec, folded, 1));
    if (announced) {
        hb_rows_will_return(rows);
    }
    for (int pass = 0; pass < 3; pass++) {
        assert_ok(hb_run(exec, &(hb_pass){.kernel = &kernel,
                                          .operands = {{.rows = rows, .access = HB_READ}},
                                          .folds = {{&hb_sum, folded, 1}}}));
        assert_ok(hb_download(exec, &sum, folded, sizeof sum));
        assert_near(sum, expected * comm.ranks, 0);
        assert_int_equal(exec->memory.lock_count, pass || announced ? 12 : 0);
    }
    hb_rows_free(exec, rows);
    assert_int_equal(exec->memory.lock_count, 0);
    hb_exec_close(exec);
}

static void a_large_input_is_locked_in_pieces(void **state) {
    (void)state;
    lock_in_pieces(false);
    lock_in_pieces(true);
}

static void add_row_numbers(const hb_tile *tile, const void *first_pass) {
    int32_t *values = tile->views[0].data;
    for (int64_t row = 0; row < tile->rows; row++) {
        values[row] = (*(const bool *)first_pass ? 0 : values[row]) + (int32_t)(tile->first + row);
    }
}

static void a_narrow_array_stays_on_the_device_if_there_is_room(void **state) {
    (void)state;
    enum { SHARE = 5000 };
    static const hb_kernel kernel = {"add row numbers", add_row_numbers, NULL};
    static int32_t fetched[SHARE];
    for (int seed = 0; seed < SEEDS; seed++) {
        const bool roomy = seed % 2;
        hb_exec *exec = begin_run(
            "streaming", (hb_exec_options){.threads = 1,
                                           .sim_seed = seed,
                                           .tile_rows = 100 + 90 * seed,
                                           .device_memory = (roomy ? 5 : 3) * (int64_t)sizeof fetched});
        hb_rows *rows;
        assert_ok(hb_rows_create_narrow(
            exec, (hb_shape){(int64_t)SHARE * comm.ranks, 1, sizeof *fetched, false}, &rows));
        assert_true((rows->device != NULL) == roomy);
        for (int pass = 0; pass < 3; pass++) {
            const bool first = pass == 0;
            assert_ok(hb_run(
                exec, &(hb_pass){.kernel = &kernel,
                                 HB_ARGUMENTS(first),
                                 .operands = {{.rows = rows, .access = first ? HB_WRITE : HB_UPDATE}}}));
        }
        assert_ok(hb_rows_download(exec, (hb_operand){.rows = rows}, fetched));
        for (int64_t row = 0; row < SHARE; row++) {
            assert_int_equal(fetched[row], 3 * (hb_rows_first(rows) + row));
        }
        hb_exec_close(exec);
    }
}

int test_ring(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arrays_that_stream_again_are_locked_in_place),
        cmocka_unit_test(a_large_input_is_locked_in_pieces),
        cmocka_unit_test(a_narrow_array_stays_on_the_device_if_there_is_room),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
