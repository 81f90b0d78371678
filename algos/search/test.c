/* The dense search on data that is unkind to its filter. Each answer must be exact, and must come from few
 * direct measurements: a filter that stops working still gives the right answer, only slowly. */
#include "algos/conformance.h"
#include "algos/kmeans/kmeans.h"
#include "algos/knn/knn.h"
#include "algos/search/dense/references.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    const char *data; /* a generator, without its sizes */
    int cols;
} kind;

static const kind kinds[] = {
    {"blobs:", 40},
    {"blobs:decay=1,unit=1,", 96},
    {"blobs:classes=6,spread=25,unequal=1,widths=1,", 48},
    {"blobs:classes=4,spread=3000,", 33},
    {"blobs:classes=3,spread=1e4,", 3},
    {"blobs:tails=2,", 24},
    {"blobs:duplicates=0.33,", 32},
    {"blobs:skew=1.5,scales=4,", 32},
    {"blobs:ones=0.1,", 64},
    {"blobs:ones=0.3,", 6},
    {"curve:spread=1e5,", 32},
    {"noise:", 2},
};

/* A GPU has more fixed costs, so it takes a larger problem to repay zones. Its float16 also rounds more. */
static bool on_gpu(void) {
    hb_exec_options setups[HB_MAX_SETUPS];
    hb_test_setups(true, setups);
    return !setups[0].sim;
}

static hb_problem problem_of(kind data, int rows, int queries, int k) {
    char generator[128], params[16];
    snprintf(generator, sizeof generator, "%scols=%d,rows=%d,test=%d", data.data, data.cols, rows, queries);
    snprintf(params, sizeof params, "k=%d", k);
    return hb_test_dataset(&hb_knn, generator, params);
}

typedef struct {
    hb_exec *exec;
    int64_t *measured;
} counted_run;

/* On the target's first variant, whose rows are resident. */
static counted_run begin_run(void) {
    hb_exec_options setups[HB_MAX_SETUPS];
    hb_test_setups(true, setups);
    counted_run run;
    assert_ok(hb_exec_open(&setups[0], &run.exec));
    assert_ok(hb_exec_begin(run.exec));
    assert_ok(HB_DEVICE_NEW(run.exec, run.measured, 1));
    hb_device_fill(run.exec, run.measured, 0, sizeof *run.measured);
    return run;
}

static hb_rows *input(counted_run run, hb_matrix whole) {
    const hb_comm *comm = &hb_exec_options_of(run.exec)->comm;
    const hb_matrix shard = hb_matrix_shard(whole, comm->rank, comm->ranks);
    hb_rows *rows;
    assert_ok(hb_rows_input(run.exec, &shard, &rows));
    return rows;
}

/* Each rank's references are a block of their own, with candidates of its own. */
static void end_run(counted_run run, kind data, int64_t queries, double most_for_each) {
    int64_t measured;
    assert_ok(hb_download(run.exec, &measured, run.measured, sizeof measured));
    most_for_each *= hb_exec_options_of(run.exec)->comm.ranks;
    hb_exec_close(run.exec);
    HB_REQUIRE((double)measured <= most_for_each * (double)queries,
               "%scols=%d: %.1f rows measured for each query", data.data, data.cols,
               (double)measured / (double)queries);
}

/* The tree measures whole leaves, and a query's neighbours take up less room than one. So they lie in its own
 * leaf or in those that touch it. The curve also has a jump of each size, and the box of the leaf that spans
 * it may hold the query. */
static double rows_of_near_leaves(int rows, int cols) {
    enum { LEAF_ROWS = 32 };
    return LEAF_ROWS * (pow(3, cols) + log2((double)rows / LEAF_ROWS));
}

enum { FEW_NEIGHBOURS = 10 };

static void expect_few_neighbours_measured(kind data, int rows, int queries, double most_for_each) {
    const hb_problem problem = problem_of(data, rows, queries, FEW_NEIGHBOURS);
    const hb_shape lists = {.total = queries, .width = FEW_NEIGHBOURS, .size = 8};
    const counted_run run = begin_run();
    hb_neighbours found;
    assert_ok(hb_rows_create(run.exec, lists, &found.indices));
    assert_ok(hb_rows_create(run.exec, lists, &found.distances));
    assert_ok(hb_find_dense_neighbours(run.exec, input(run, problem.test), input(run, problem.train), false,
                                       &found, run.measured));
    end_run(run, data, queries, most_for_each);
}

static void every_kind_of_data_has_few_neighbours_measured(void **state) {
    (void)state;
    const int rows = on_gpu() ? 200000 : 12000, queries = on_gpu() ? 20000 : 1200;
    for (size_t i = 0; i < HB_COUNT(kinds); i++) {
        const bool by_tree = on_gpu() && kinds[i].cols <= HB_TREE_COLS;
        expect_few_neighbours_measured(kinds[i], rows, queries,
                                       by_tree ? rows_of_near_leaves(rows, kinds[i].cols)
                                               : (on_gpu() ? 20 : 6) * FEW_NEIGHBOURS);
    }
}

/* A query that is a copy would otherwise measure a third of the rows. The numbers of queries take each of a
 * GPU's filters in turn, and the copies that it keeps come in runs of 32 rows. */
static void common_rows_are_measured_only_as_often_as_wanted(void **state) {
    (void)state;
    if (!on_gpu()) {
        skip();
    }
    for (int queries = 8; queries <= 512; queries *= 8) {
        for (int cols = 40; cols <= 200; cols += 160) {
            expect_few_neighbours_measured((kind){"blobs:duplicates=0.33,", cols}, 60000, queries,
                                           FEW_NEIGHBOURS + 32);
        }
    }
}

/* Without zones, a query would measure its whole cluster. A GPU scans the lists for the first number of
 * queries, and packs them for the second. */
static void wide_tight_clusters_have_few_neighbours_measured(void **state) {
    (void)state;
    if (!on_gpu()) {
        skip();
    }
    for (int queries = 400; queries <= 4000; queries *= 10) {
        expect_few_neighbours_measured((kind){"blobs:classes=5,spread=3000,", 600}, 20000, queries,
                                       20 * FEW_NEIGHBOURS);
    }
}

static void find_on_host(const hb_tile *tile, const void *centres) {
    hb_nearest_on_host(tile, centres);
}

#if HB_HAVE_CUDA
static hb_status find_on_cuda(const hb_tile *tile, const void *centres) {
    const int32_t *nearest;
    return hb_nearest_on_cuda(tile, centres, &nearest);
}
#endif

/* The centres are the first rows, as when k-means starts from them. */
static void expect_few_centres_measured(kind data, int rows, int k) {
    static const hb_kernel find = {"find", find_on_host, HB_IF_CUDA(find_on_cuda)};
    const hb_problem problem = problem_of(data, rows, 0, 1);
    const counted_run run = begin_run();
    const int64_t values = (int64_t)k * data.cols;
    double *first_rows, *centres;
    assert_ok(HB_NEW(hb_test_arena(), first_rows, values));
    for (int64_t value = 0; value < values; value++) {
        first_rows[value] = problem.train.values[value];
    }
    assert_ok(HB_DEVICE_NEW(run.exec, centres, values));
    assert_ok(hb_upload(run.exec, centres, first_rows, values * (int64_t)sizeof *centres));
    hb_rows *points = input(run, problem.train);
    hb_search search;
    assert_ok(hb_search_open(run.exec, points, k, &search));
    search.references.measured = run.measured;
    assert_ok(hb_search_set_centres(run.exec, &search, centres, k));
    hb_pass pass = hb_nearest_pass(run.exec, &search);
    pass.kernel = &find;
    pass.arguments = &search.references;
    pass.argument_bytes = sizeof search.references;
    assert_ok(hb_run(run.exec, &pass));
    end_run(run, data, rows, 4);
}

static void every_kind_of_data_has_few_centres_measured(void **state) {
    (void)state;
    for (size_t i = 0; i < HB_COUNT(kinds); i++) {
        expect_few_centres_measured(kinds[i], on_gpu() ? 200000 : 12000, on_gpu() ? 1024 : 512);
    }
}

/* Zones cannot serve all of these clusters, so most rows have many centres that float16 cannot tell apart. A
 * GPU must read each of them once for many rows. */
static void rows_in_doubt_share_their_centres(void **state) {
    (void)state;
    if (!on_gpu()) {
        skip();
    }
    static const struct {
        kind data;
        int k;
    } cases[] = {{{"blobs:classes=400,spread=3000,", 150}, 4000},
                 {{"blobs:classes=290,spread=25,unequal=1,widths=1,", 601}, 480},
                 {{"curve:", 700}, 1300},
                 {{"blobs:classes=3,spread=3000,", 128}, 32}};
    for (size_t i = 0; i < HB_COUNT(cases); i++) {
        char generator[128], params[32];
        snprintf(generator, sizeof generator, "%scols=%d,rows=8001", cases[i].data.data, cases[i].data.cols);
        snprintf(params, sizeof params, "k=%d init=first iters=3", cases[i].k);
        expect_few_centres_measured(cases[i].data, 60000, cases[i].k);
        hb_conform(&hb_kmeans, hb_test_dataset(&hb_kmeans, generator, params), (hb_trial){.large = true});
    }
}

/* The sizes are those at which zones, copies, slices and second attempts come into play. */
static void every_kind_of_data_gives_exact_neighbours(void **state) {
    (void)state;
    const int rows = on_gpu() ? 20000 : 2500, queries = on_gpu() ? 1500 : 400;
    for (size_t i = 0; i < HB_COUNT(kinds); i++) {
        hb_conform(&hb_knn, problem_of(kinds[i], rows, queries, i % 3 ? 5 : 70), (hb_trial){.large = true});
        hb_conform(&hb_knn, problem_of(kinds[i], rows, 1 + (int)(i * i), 2), (hb_trial){.large = true});
    }
}

/* The check repeats every iteration, so a label that stood for too long would show. */
static void every_kind_of_data_gives_exact_clusters(void **state) {
    (void)state;
    for (size_t i = 0; i < HB_COUNT(kinds); i++) {
        char generator[128];
        snprintf(generator, sizeof generator, "%scols=%d,rows=%d", kinds[i].data, kinds[i].cols,
                 on_gpu() ? 20000 : 2000);
        const char *params = i % 2 ? "k=150 init=first iters=8" : "k=9 init=first iters=15";
        hb_conform(&hb_kmeans, hb_test_dataset(&hb_kmeans, generator, params), (hb_trial){.large = true});
    }
}

/* On CUDA, the widths lie on both sides of each change in how rows are packed and held. */
static void packed_rows_of_every_width(void **state) {
    (void)state;
    const int widths[] = {1, 10, 11, 26, 154, 155, 250, 314, 315, 384, 701};
    for (size_t i = 0; i < HB_COUNT(widths); i++) {
        const kind data = {"blobs:", widths[i]};
        hb_conform(&hb_knn, problem_of(data, 700, 270, 3), (hb_trial){.large = true});
        if (on_gpu() &&
            widths[i] >= HB_WIDE_COLS) { /* too many queries to be scanned, or to keep all estimates */
            hb_conform(&hb_knn, problem_of(data, 700, 1700, 3), (hb_trial){.large = true});
        }
    }
    hb_conform(&hb_kmeans,
               hb_test_dataset(&hb_kmeans, "blobs:rows=600,cols=530,spread=0.1", "k=7 init=first iters=3"),
               (hb_trial){.large = true});
}

static void long_lists(void **state) {
    (void)state;
    hb_conform(&hb_knn, problem_of(kinds[0], 6000, 200, 1500), (hb_trial){.large = true});
    hb_conform(&hb_knn, problem_of((kind){"blobs:", 140}, 900, 70, 45), (hb_trial){.large = true});
    hb_conform(&hb_knn, problem_of(kinds[0], 9000, 3, 8000), (hb_trial){.large = true});
}

/* On CUDA, rows that are in many pairs each are measured in bundles, and others list by list. How many bytes
 * a read takes depends on the width. Sparse ones have so many ties that the lists are far longer than wanted.
 */
static void wide_rows_of_every_alignment(void **state) {
    (void)state;
    for (int cols = 514; cols <= 516; cols++) {
        hb_conform(&hb_knn, problem_of((kind){"blobs:", cols}, 900, on_gpu() ? 600 : 150, 260),
                   (hb_trial){.large = true});
        hb_conform(&hb_knn, problem_of((kind){"blobs:", cols}, 900, 520 - cols, 40),
                   (hb_trial){.large = true});
    }
    hb_conform(&hb_knn, problem_of((kind){"blobs:ones=0.0005,", 512}, on_gpu() ? 4000 : 500, 300, 200),
               (hb_trial){.large = true});
}

/* On a GPU, these sizes get a survey and a scan. Some of the second kind's clusters hold fewer rows than are
 * wanted, and some of the third kind's rows are too long for float16. */
static void wide_rows_of_every_kind(void **state) {
    (void)state;
    static const kind wide[] = {{"blobs:classes=5,spread=3000,", 601},
                                {"blobs:classes=40,spread=25,unequal=1,widths=1,", 602},
                                {"blobs:tails=1,", 600},
                                {"blobs:duplicates=0.33,originals=3,", 603},
                                {"curve:", 604}};
    for (size_t i = 0; i < HB_COUNT(wide); i++) {
        hb_conform(&hb_knn, problem_of(wide[i], on_gpu() ? 20001 : 400, on_gpu() ? 370 : 30, i % 2 ? 150 : 4),
                   (hb_trial){.large = true});
    }
}

/* With so many rows, one GPU multiplies each pair of them only once. */
static void rows_that_are_their_own_queries(void **state) {
    (void)state;
    hb_conform(&hb_knn, problem_of((kind){"blobs:tails=3,", 12}, on_gpu() ? 33000 : 1000, 0, 6),
               (hb_trial){.large = true});
    if (on_gpu()) {
        hb_conform(&hb_knn, problem_of((kind){"blobs:", HB_WIDE_COLS}, 33000, 0, 6),
                   (hb_trial){.large = true});
    }
}

/* On a GPU, these sizes repay a tree of boxes. The last kind's rows lie too close for its grid to order them.
 */
static void many_queries_in_few_columns(void **state) {
    (void)state;
    static const kind narrow[] = {
        {"noise:", 1},          {"blobs:duplicates=0.33,", 2}, {"blobs:skew=1.5,scales=4,", 3},
        {"blobs:ones=0.3,", 4}, {"blobs:tails=2,", 4},         {"blobs:classes=3,spread=1e5,", 4}};
    for (size_t i = 0; i < HB_COUNT(narrow); i++) {
        const int rows = on_gpu() ? 47001 : 900, k = i % 2 ? HB_TREE_NEIGHBOURS : 1 + (int)i;
        hb_conform(&hb_knn, problem_of(narrow[i], rows, rows, k), (hb_trial){.large = true});
    }
}

/* The cap makes two blocks of the references, and the second block's tree adds to the first one's lists. */
static void few_columns_in_two_blocks(void **state) {
    (void)state;
    if (!on_gpu()) {
        skip();
    }
    hb_conform(&hb_knn, problem_of((kind){"blobs:duplicates=0.1,", 3}, 140000, 40000, 20),
               (hb_trial){.large = true, .device_memory = 11 << 20});
}

/* With a limit on tiles, rows of any size may be late. Ties make some queries need a second attempt. */
static void references_are_searched_as_they_arrive(void **state) {
    (void)state;
    static const kind arriving[] = {
        {"blobs:", 71}, {"blobs:classes=4,spread=3000,", 71}, {"blobs:ones=0.01,", 71}};
    hb_exec_options setups[HB_MAX_SETUPS];
    const int count = hb_test_setups(true, setups);
    for (hb_exec_options *setup = setups; setup < setups + count; setup++) {
        if (strcmp(setup->variant->name, "cuda") != 0) {
            continue;
        }
        hb_exec *exec;
        setup->tile_rows = 700;
        assert_ok(hb_exec_open(setup, &exec));
        hb_exec_overlap(exec, true);
        for (size_t i = 0; i < HB_COUNT(arriving); i++) {
            const hb_problem problem = problem_of(arriving[i], on_gpu() ? 40001 : 9001, 1000, 3);
            hb_answer answer;
            hb_timing timing;
            hb_verdict verdict;
            assert_ok(hb_algorithm_run(&hb_knn, exec, &problem, hb_test_arena(), &answer, &timing));
            assert_true(timing.overlapped);
            assert_ok(hb_algorithm_check(&hb_knn, &problem, &answer, setup->threads, &verdict));
            HB_REQUIRE(!verdict.wrong[0], "%s: %s", arriving[i].data, verdict.wrong);
        }
        hb_exec_close(exec);
    }
}

HB_CONFORMANCE_MAIN(cmocka_unit_test(every_kind_of_data_has_few_neighbours_measured),
                    cmocka_unit_test(common_rows_are_measured_only_as_often_as_wanted),
                    cmocka_unit_test(wide_tight_clusters_have_few_neighbours_measured),
                    cmocka_unit_test(every_kind_of_data_has_few_centres_measured),
                    cmocka_unit_test(rows_in_doubt_share_their_centres),
                    cmocka_unit_test(every_kind_of_data_gives_exact_neighbours),
                    cmocka_unit_test(every_kind_of_data_gives_exact_clusters),
                    cmocka_unit_test(packed_rows_of_every_width), cmocka_unit_test(long_lists),
                    cmocka_unit_test(wide_rows_of_every_alignment), cmocka_unit_test(wide_rows_of_every_kind),
                    cmocka_unit_test(rows_that_are_their_own_queries),
                    cmocka_unit_test(many_queries_in_few_columns),
                    cmocka_unit_test(few_columns_in_two_blocks),
                    cmocka_unit_test(references_are_searched_as_they_arrive))
