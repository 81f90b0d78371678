/* Rows that are fetched, shown in blocks, chosen and routed. */
#include "variants/exec/tests/fixtures.h"

static void try_fetching_and_blocks(hb_exec *exec, int64_t total) {
    hb_rows *tables[2];
    numbered_tables(exec, total, &tables[0], &tables[1]);
    for (int table = 0; table < 2; table++) {
        double values[ROWS];
        assert_ok(hb_rows_fetch(exec, (hb_operand){tables[table], HB_READ, 2, 2}, (int64_t[]){total - 1, 0},
                                2, values));
        assert_memory_equal(values, ((double[]){(double)total * 10 - 8, (double)total * 10 - 7, 2, 3}),
                            4 * sizeof(double));
        hb_block block;
        int64_t seen = 0;
        assert_ok(hb_blocks_open(exec, (hb_operand){tables[table], HB_READ, 4, 1}, 90, &block));
        do {
            assert_ok(hb_blocks_next(exec, &block));
            assert_int_equal(block.first, seen);
            assert_ok(hb_download(exec, values, block.data, block.rows * (int64_t)sizeof(double)));
            for (int64_t r = 0; r < block.rows; r++, seen++) {
                assert_near(values[r], seen * 10 + 4, 0);
            }
        } while (!block.last);
        assert_int_equal(seen, total);
        hb_blocks_close(exec, &block);
    }
}

static void every_rank_can_see_any_row(void **state) {
    (void)state;
    on_every_feed(try_fetching_and_blocks);
}

/* Ranks choose different numbers of rows, and may have none. */
static void try_selecting_and_widening(hb_exec *exec, int64_t total) {
    static const hb_kernel kernel = {"sum", sum_first_cells, NULL};
    hb_rows *table, *by_column, *chosen;
    numbered_tables(exec, total, &table, &by_column);
    assert_ok(hb_rows_widen(exec, &table, WIDTH + 2));
    int64_t indices[ROWS], count = 0;
    double *folded, sum, expected = 0, values[ROWS * 2];
    for (int64_t r = hb_rows_count(table) - 1; r >= 0; r -= 2 + comm.rank) {
        indices[count++] = r;
        expected += (double)((hb_rows_first(table) + r) * 10 + 3);
    }
    assert_ok(hb_rows_select(exec, (hb_operand){table, HB_READ, 3, 2}, indices, count, &chosen));
    assert_ok(hb_rows_download(exec, (hb_operand){.rows = chosen}, values));
    for (int64_t i = 0; i < 2 * count; i++) {
        const int64_t row = hb_rows_first(table) + indices[i / 2];
        assert_near(values[i], row * 10 + 3 + i % 2, 0);
    }
    assert_ok(HB_DEVICE_NEW(exec, folded, 2));
    assert_ok(hb_run(exec, &(hb_pass){.kernel = &kernel,
                                      .operands = {{.rows = chosen, .access = HB_READ}},
                                      .folds = {{&hb_sum, folded, 2}}}));
    assert_ok(hb_download(exec, &sum, folded, sizeof sum));
    hb_comm_sum(&comm, &expected, 1);
    assert_near(sum, expected, 0);
}

static void chosen_rows_make_a_local_array(void **state) {
    (void)state;
    on_every_feed(try_selecting_and_widening);
}

static void sum_ragged_rows(const hb_tile *tile, const void *arguments) {
    (void)arguments;
    const hb_view *view = &tile->views[0];
    for (int64_t r = 0; r < tile->rows; r++) {
        int64_t *sum = (int64_t *)tile->views[1].data + r;
        *sum = 0;
        for (int64_t entry = view->offsets[r]; entry < view->offsets[r + 1]; entry++) {
            *sum += ((const int64_t *)view->data)[entry - view->base];
        }
    }
}

/* Every rank sends row r its own number r % 4 times; the owners then sum what they got as ragged rows. */
static void try_routing_and_ragged_rows(hb_exec *exec, int64_t total) {
    static const hb_kernel kernel = {"sum", sum_ragged_rows, NULL};
    int64_t sent[ROWS * 3], count = 0, offsets[ROWS + 1] = {0}, *entries, whole[ROWS];
    for (int64_t row = total - 1; row >= 0; row--) {
        for (int copy = 0; copy < row % 4; copy++) {
            sent[count++] = row;
        }
    }
    hb_records received;
    hb_rows *ragged, *sums;
    assert_ok(hb_route(exec, total, (hb_records){sent, count, sizeof *sent}, &received));
    assert_ok(hb_rows_create(exec, (hb_shape){total, 1, sizeof(int64_t), false}, &sums));
    assert_ok(HB_HOST_NEW(exec, entries, received.count));
    for (int64_t r = 0; r < hb_rows_count(sums); r++) {
        offsets[r + 1] = offsets[r];
        for (int64_t i = 0; i < received.count; i++) {
            if (((int64_t *)received.data)[i] == hb_rows_first(sums) + r) {
                entries[offsets[r + 1]++] = hb_rows_first(sums) + r;
            }
        }
    }
    assert_ok(hb_rows_adopt_ragged(exec, total, offsets, entries, sizeof *entries, &ragged));
    assert_ok(hb_run(exec, &(hb_pass){.kernel = &kernel,
                                      .operands = {{.rows = ragged, .access = HB_READ},
                                                   {.rows = sums, .access = HB_WRITE}}}));
    assert_ok(hb_rows_gather(exec, (hb_operand){.rows = sums}, whole));
    for (int64_t row = 0; comm.rank == 0 && row < total; row++) {
        assert_int_equal(whole[row], row * (row % 4) * comm.ranks);
    }
}

static void records_reach_their_owners_and_ragged_rows_stream(void **state) {
    (void)state;
    on_every_feed(try_routing_and_ragged_rows);
}

int test_rows(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_rank_can_see_any_row),
        cmocka_unit_test(chosen_rows_make_a_local_array),
        cmocka_unit_test(records_reach_their_owners_and_ragged_rows_stream),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
