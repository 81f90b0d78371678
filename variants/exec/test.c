/* The seam, on the host and on `sim`. With the argument `mpi`, under mpirun, on every rank of it. */
#include "core/testing.h"
#include "variants/exec/internal.h"

#include <omp.h>

enum { ROWS = 203, WIDTH = 5, SEEDS = 12 };

static hb_comm comm;

static hb_exec *begin(const char *name, hb_exec_options options) {
    assert_ok(hb_variant_find(name, &options.variant));
    options.comm = comm;
    options.sim = true;
    hb_exec *exec;
    assert_ok(hb_exec_open(&options, &exec));
    assert_ok(hb_exec_begin(exec));
    return exec;
}

/* Each feed and device, with every size of tile from one row up, and a new order of draining each time. */
static void on_every_feed(void (*test)(hb_exec *exec, int64_t total)) {
    const char *const names[] = {"openmp", "cuda", "streaming"};
    for (int seed = 0; seed < SEEDS; seed++) {
        for (size_t i = 0; i < HB_COUNT(names); i++) {
            hb_exec *exec =
                begin(names[i],
                      (hb_exec_options){.threads = 1 + seed % 3, .sim_seed = seed, .tile_rows = seed * seed});
            test(exec, seed % 4 == 3 ? 2 : ROWS);
            hb_exec_close(exec);
        }
    }
}

static double *cell(const hb_view *view, bool column_major, int64_t row, int64_t column) {
    return (double *)view->data + (column_major ? column * view->stride + row : row * view->stride + column);
}

/* Both tables get row × 10 + column. */
static void number_cells(const hb_tile *tile, const void *arguments) {
    (void)arguments;
    for (int64_t r = 0; r < tile->rows; r++) {
        for (int64_t c = 0; c < WIDTH; c++) {
            *cell(&tile->views[0], false, r, c) = *cell(&tile->views[1], true, r, c) =
                (double)((tile->first + r) * 10 + c);
        }
    }
}

static void numbered_tables(hb_exec *exec, int64_t total, hb_rows **by_row, hb_rows **by_column) {
    static const hb_kernel kernel = {"number", number_cells, NULL};
    assert_ok(hb_rows_create(exec, (hb_shape){total, WIDTH, sizeof(double), false}, by_row));
    assert_ok(hb_rows_create(exec, (hb_shape){total, WIDTH, sizeof(double), true}, by_column));
    assert_ok(hb_run(exec, &(hb_pass){.kernel = &kernel,
                                      .operands = {{.rows = *by_row, .access = HB_WRITE},
                                                   {.rows = *by_column, .access = HB_WRITE}}}));
}

/* Adds two columns of one table to two of the other, by way of scratch; folds the sum and the largest. */
static void add_columns(const hb_tile *tile, const void *arguments) {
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

static void keep_larger(void *into, const void *from, int64_t count) {
    (void)count;
    *(double *)into = fmax(*(double *)into, *(const double *)from);
}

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

/* Folds the rows' first cells, and their reciprocals, whose sum depends on its order. */
static void sum_first_cells(const hb_tile *tile, const void *arguments) {
    (void)arguments;
    double *sums = tile->folds[0];
    for (int64_t r = 0; r < tile->rows; r++) {
        const double value = *cell(&tile->views[0], false, r, 0);
        sums[0] += value;
        sums[1] += 1 / (1 + value);
    }
}

static void sums_repeat_whichever_thread_takes_a_share(void **state) {
    (void)state;
    static const hb_kernel kernel = {"sum", sum_first_cells, NULL};
    const int64_t total = 100003;
    hb_exec *exec = begin("openmp", (hb_exec_options){.threads = 3});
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
        hb_exec *exec = begin("openmp", (hb_exec_options){.threads = 3});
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

static void a_pass_and_the_download_of_its_folds_take_one_round_trip(void **state) {
    (void)state;
    static const hb_kernel kernel = {"add", add_columns, NULL};
    static const double lowest = -INFINITY, factor = 1;
    static const hb_merge larger = {sizeof(double), &lowest, keep_larger};
    hb_exec *exec = begin("cuda", (hb_exec_options){0});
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
    hb_exec *exec = begin("cuda", (hb_exec_options){.threads = 1});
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

static hb_status refuse_to_wait(hb_device *device, int event) {
    (void)device, (void)event;
    return HB_FAIL(HB_FAILED, "a copy was refused");
}

/* CUDA reports a refused copy only once. */
static void a_failure_seen_at_a_change_of_phase_is_kept(void **state) {
    (void)state;
    hb_exec *exec = begin("cuda", (hb_exec_options){.threads = 1});
    const hb_device working = *exec->device;
    exec->device->await = refuse_to_wait;
    for (int change = 0; change < HB_MARKS; change++) {
        hb_phase(exec, change % 2 ? "odd" : "even");
    }
    exec->device->await = working.await;
    hb_timing timing;
    assert_fails(hb_exec_end(exec, &timing), HB_FAILED, "refused");
    hb_exec_close(exec);
}

static void small_uploads_keep_their_values_until_their_turn(void **state) {
    (void)state;
    enum { COUNT = 5000, UPLOADS = 250 }; /* more than the outbox holds */
    static int64_t values[COUNT];
    hb_exec *exec = begin("cuda", (hb_exec_options){0});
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

static void sum_floats(const hb_tile *tile, const void *arguments) {
    (void)arguments;
    for (int64_t i = 0; i < tile->rows * tile->views[0].stride; i++) {
        *(double *)tile->folds[0] += ((const float *)tile->views[0].data)[i];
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
        hb_exec *exec = begin(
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

static void join_bits(void *into, const void *from, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        ((int64_t *)into)[i] ^= ((const int64_t *)from)[i];
    }
}

static void host_arrays_merge_once_from_each_rank(void **state) {
    (void)state;
    hb_exec *exec = begin("openmp", (hb_exec_options){.threads = 1});
    int64_t bits[] = {0, (int64_t)1 << comm.rank};
    double ones = 1;
    assert_ok(hb_merge_ranks(exec, &(hb_merge){.size = sizeof *bits, .merge = join_bits}, bits, 2));
    assert_ok(hb_merge_ranks(exec, &hb_sum, &ones, 1));
    assert_int_equal(bits[1], ((int64_t)1 << comm.ranks) - 1);
    assert_near(ones, comm.ranks, 0);
    hb_exec_close(exec);
}

static void records_reach_their_owners_and_ragged_rows_stream(void **state) {
    (void)state;
    on_every_feed(try_routing_and_ragged_rows);
}

static void large_copies_survive_the_staging_buffers(void **state) {
    (void)state;
    enum { COUNT = 7000001 }; /* more than the buffers hold */
    hb_exec *exec = begin("cuda", (hb_exec_options){.threads = 2});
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
        hb_exec *exec = begin(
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

static void a_large_input_is_locked_in_pieces(void **state) {
    (void)state;
    enum { SHARE = 460003, COLS = 7 };
    static const hb_kernel kernel = {"sum", sum_floats, NULL};
    static float values[SHARE * COLS];
    double expected = 0, *folded, sum;
    for (int64_t i = 0; i < (int64_t)SHARE * COLS; i++) {
        values[i] = (float)(i % 1009);
        expected += values[i];
    }
    hb_exec *exec = begin("streaming", (hb_exec_options){.threads = 1, .tile_rows = 50021});
    hb_rows *rows;
    assert_ok(hb_rows_adopt(exec, (hb_shape){(int64_t)SHARE * comm.ranks, COLS, sizeof(float), false}, values,
                            &rows));
    assert_ok(HB_DEVICE_NEW(exec, folded, 1));
    for (int pass = 0; pass < 3; pass++) {
        assert_ok(hb_run(exec, &(hb_pass){.kernel = &kernel,
                                          .operands = {{.rows = rows, .access = HB_READ}},
                                          .folds = {{&hb_sum, folded, 1}}}));
        assert_ok(hb_download(exec, &sum, folded, sizeof sum));
        assert_near(sum, expected * comm.ranks, 0);
        assert_int_equal(exec->memory.lock_count, pass ? 12 : 0);
    }
    hb_rows_free(exec, rows);
    assert_int_equal(exec->memory.lock_count, 0);
    hb_exec_close(exec);
}

static void sim_starts_as_nan_and_defers_its_work(void **state) {
    (void)state;
    hb_exec *exec = begin("cuda", (hb_exec_options){0});
    double *device, copy;
    assert_ok(HB_DEVICE_NEW(exec, device, 1));
    hb_device_fill(exec, device, 0, sizeof *device);
    assert_true(isnan(*device));
    assert_ok(hb_download(exec, &copy, device, sizeof copy));
    assert_near(copy, 0, 0);
    hb_exec_close(exec);
}

static void the_cap_counts_every_byte(void **state) {
    (void)state;
    hb_exec *exec = begin("cuda", (hb_exec_options){.device_memory = 1000});
    char *first, *second;
    assert_ok(HB_DEVICE_NEW(exec, first, 600));
    assert_int_equal(hb_device_room(exec), 400);
    assert_fails(HB_DEVICE_NEW(exec, second, 401), HB_NO_MEMORY,
                 "1001 bytes on the device, over --device-memory of 1000; the streaming");
    hb_free(exec, first);
    assert_ok(HB_DEVICE_NEW(exec, second, 1000));
    hb_timing timing;
    assert_ok(hb_exec_end(exec, &timing));
    assert_int_equal(timing.peak_device_bytes, 1000);
    hb_exec_close(exec);
}

static void phases_and_the_timeline_are_recorded_in_order(void **state) {
    (void)state;
    hb_exec *exec = begin("streaming", (hb_exec_options){.tile_rows = 20});
    for (int i = 0; i < 1000; i++) { /* more changes of phase than there are events */
        hb_phase(exec, i % 2 ? "odd" : "even");
        hb_work(exec, HB_ARITHMETIC_FLOAT32, 2, 3);
    }
    hb_rows *by_row, *by_column;
    numbered_tables(exec, ROWS, &by_row, &by_column);
    hb_timing timing;
    assert_ok(hb_exec_end(exec, &timing));
    assert_int_equal(timing.phase_count, 3);
    assert_string_equal(timing.phases[2].name, "odd");
    assert_near(timing.phases[2].operations, 1000, 0);
    assert_near(timing.phases[2].bytes, 1500, 0);
    assert_true(timing.phases[2].seconds > 0 &&
                timing.phases[1].seconds + timing.phases[2].seconds <= timing.seconds);
    assert_true(isnan(timing.compute_seconds));
    assert_int_equal(timing.span_count, 5 * hb_divide_up(hb_rows_count(by_row), 20));
    for (int64_t i = 0; i < timing.span_count; i++) {
        const hb_span *span = &timing.spans[i];
        assert_string_equal(span->phase, "odd");
        assert_true(span->start <= span->end && span->end <= timing.seconds);
        if (i % 5 == 2 || i % 5 == 3) { /* compute follows upload, and download follows compute */
            assert_true(span[-1].end <= span->start);
        }
    }
    hb_exec_close(exec);
}

int main(int argc, char **argv) {
    if (hb_comm_open(argc > 1 && strncmp(argv[1], "mpi", 3) == 0, &comm) != HB_OK) {
        return HB_TEST_SKIPPED;
    }
    if (comm.ranks > 1) {
        setenv("CMOCKA_TEST_ABORT", "1", 1); /* a rank that went on to the next test would hang the others */
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(passes_move_the_columns_they_name_and_fold_every_row),
        cmocka_unit_test(sums_repeat_whichever_thread_takes_a_share),
        cmocka_unit_test(only_tiny_passes_leave_the_threads_asleep),
        cmocka_unit_test(every_rank_can_see_any_row),
        cmocka_unit_test(chosen_rows_make_a_local_array),
        cmocka_unit_test(a_pass_and_the_download_of_its_folds_take_one_round_trip),
        cmocka_unit_test(no_copy_spans_two_allocations),
        cmocka_unit_test(a_failure_seen_at_a_change_of_phase_is_kept),
        cmocka_unit_test(small_uploads_keep_their_values_until_their_turn),
        cmocka_unit_test(late_rows_are_uploaded_during_their_first_pass),
        cmocka_unit_test(host_arrays_merge_once_from_each_rank),
        cmocka_unit_test(records_reach_their_owners_and_ragged_rows_stream),
        cmocka_unit_test(large_copies_survive_the_staging_buffers),
        cmocka_unit_test(arrays_that_stream_again_are_locked_in_place),
        cmocka_unit_test(a_large_input_is_locked_in_pieces),
        cmocka_unit_test(sim_starts_as_nan_and_defers_its_work),
        cmocka_unit_test(the_cap_counts_every_byte),
        cmocka_unit_test(phases_and_the_timeline_are_recorded_in_order),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    hb_comm_close(&comm);
    return failures;
}
