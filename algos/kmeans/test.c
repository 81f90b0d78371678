#include "algos/awkward_rows.h"
#include "algos/conformance.h"
#include "algos/kmeans/kmeans.h"
#include "algos/score.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static void conform(const char *data, const char *params) {
    hb_conform(&hb_kmeans, hb_test_dataset(&hb_kmeans, data, params), (hb_trial){0});
}

static void widths_and_cluster_counts_of_every_kind(void **state) {
    (void)state;
    const int widths[] = {1, 3, 17, 40, 96, 128, 130, 300};
    for (size_t i = 0; i < HB_COUNT(widths); i++) {
        char data[64];
        snprintf(data, sizeof data, "blobs:rows=750,cols=%d,classes=4", widths[i]);
        conform(data, i % 2 ? "k=7 iters=6" : "k=70 iters=3 init=first");
    }
    conform("blobs:rows=750,cols=17,classes=4", "k=7 iters=6 init=kmeans++");
    conform("blobs:rows=90,cols=3", "k=1");
    conform("blobs:rows=90,cols=3", "k=90");
    conform("blobs:rows=900,cols=8", "k=300 iters=2 init=first");
    conform("blobs:rows=900,cols=16", "k=512 iters=2 init=first");
    conform("blobs:rows=600,cols=63", "k=128 iters=2 init=first");
    conform("blobs:rows=600,cols=333", "k=32 iters=3 init=first");
    conform("blobs:rows=300,cols=76", "k=37 iters=2 init=first"); /* just beyond Turing's shared memory */
    conform("blobs:rows=2,cols=3,classes=2", "k=2");              /* leaves a third rank no rows */
}

static void real_data_with_exact_ties(void **state) {
    (void)state;
    conform("iris", "k=3 iters=100");
    conform("digits", "k=40 init=first iters=4");
}

static void expect_no_inertia_and_two_empty(const hb_problem *whole, const hb_answer *answer, void *context) {
    (void)whole, (void)context;
    assert_near(hb_answer_metric(answer, "inertia"), 0, 0);
    assert_near(hb_answer_metric(answer, "empty_clusters"), 2, 0);
}

static void more_clusters_than_distinct_rows(void **state) {
    (void)state;
    static const float rows[] = {0.1f, 1, 0.1f, 1, 0.1f, 1, 5, 2, 5, 2, -3, 7, 8, 8};
    hb_conform(&hb_kmeans, hb_test_problem(&hb_kmeans, hb_matrix_of(rows, NULL, 7, 2), 0, "k=6"),
               (hb_trial){.expect = expect_no_inertia_and_two_empty});
}

/* On CUDA the two widths have kernels of their own. */
static void conform_rescaled(const char *params, float scale, float offset, float outlier) {
    const char *const data[] = {"blobs:rows=800,cols=12,classes=5", "blobs:rows=300,cols=70,classes=5"};
    for (size_t width = 0; width < HB_COUNT(data); width++) {
        hb_problem problem = hb_test_dataset(&hb_kmeans, data[width], params);
        float *values = (float *)problem.train.values;
        for (int64_t i = 0; i < problem.train.rows * problem.train.cols; i++) {
            values[i] = values[i] * scale + offset;
        }
        values[problem.train.rows / 2 * problem.train.cols] += outlier;
        hb_conform(&hb_kmeans, problem, (hb_trial){0});
    }
}

static void values_beyond_float16(void **state) {
    (void)state;
    conform_rescaled("k=9 iters=5", 1, 1e6f, 0);
    conform_rescaled("k=9 iters=5", 1e-6f, 0, 0);
    conform_rescaled("k=9 iters=5", 1e-42f, 0, 0);
    conform_rescaled("k=9 iters=5", 3e37f, 0, 0);
    conform_rescaled("k=9 iters=5", 1, 0, 1e9f);
    conform("blobs:rows=500,cols=90,classes=2,spread=3000", "k=30 iters=3 init=first");
    conform("blobs:rows=800,cols=12,classes=2,spread=3000",
            "k=40 iters=3 init=first"); /* too close to filter */
}

static void expect_the_mean_of_the_small_rows(const hb_problem *whole, const hb_answer *answer,
                                              void *context) {
    (void)whole, (void)context;
    const double *centroids = hb_answer_array(answer, "centroids", HB_FLOAT64, 2, 1);
    assert_near(centroids[0], 2, 1e-12);
}

/* The last row starts in cluster 0 and swallows its sum's low digits, then leaves for cluster 1. */
static void a_huge_row_leaves_no_trace_in_its_old_cluster(void **state) {
    (void)state;
    static const float rows[] = {1, 4e20f, 2, 3, 2.1e20f, 2.1e20f, 2.1e20f, 1.9e20f};
    hb_conform(&hb_kmeans, hb_test_problem(&hb_kmeans, hb_matrix_of(rows, NULL, 8, 1), 0, "k=2 init=first"),
               (hb_trial){.expect = expect_the_mean_of_the_small_rows});
}

static void expect_outcome(const hb_problem *whole, const hb_answer *answer, void *context) {
    (void)whole;
    const double *expected = context;
    assert_near(hb_answer_metric(answer, "iterations"), expected[0], 0);
    assert_near(hb_answer_metric(answer, "converged"), expected[1], 0);
    assert_near(hb_answer_metric(answer, "inertia"), expected[2], 1e-4);
}

/* The values are scikit-learn's. */
static void a_run_ends_at_iters_or_tol_or_once_it_has_settled(void **state) {
    (void)state;
    const char *const params[] = {"k=3 init=first iters=3", "k=3 init=first tol=0.01", "k=3 init=first"};
    double outcomes[][3] = {{3, 0, 84.49193}, {4, 1, 83.57911}, {12, 1, 78.85566}};
    for (size_t i = 0; i < HB_COUNT(params); i++) {
        hb_conform(&hb_kmeans, hb_test_dataset(&hb_kmeans, "iris", params[i]),
                   (hb_trial){.expect = expect_outcome, .context = outcomes[i]});
    }
}

static void expect_inertia(const hb_problem *whole, const hb_answer *answer, void *context) {
    (void)whole;
    assert_near(hb_answer_metric(answer, "inertia"), *(double *)context, 1e-5 * *(double *)context);
}

static void the_best_of_several_starts_wins(void **state) {
    (void)state;
    hb_problem problem = hb_test_dataset(&hb_kmeans, "blobs:rows=300,cols=4,classes=12,spread=4,test=50",
                                         "k=15 init=kmeans++");
    double inertias[4], least = INFINITY;
    for (int start = 0; start < 4; start++) {
        hb_problem alone = problem;
        alone.seed = hb_kmeans_seed(&problem, start);
        const hb_answer answer = hb_test_textbook(&hb_kmeans, &alone);
        inertias[start] = hb_answer_metric(&answer, "inertia");
        least = fmin(least, inertias[start]);
    }
    assert_true(inertias[0] > least && inertias[3] > least);
    const hb_answer first = hb_test_textbook(&hb_kmeans, &problem);
    problem.params.values[HB_KMEANS_STARTS] = 4;
    hb_conform(&hb_kmeans, problem, (hb_trial){.expect = expect_inertia, .context = &least});
    hb_assert_rejected(&hb_kmeans, &problem, &first, "Lloyd's iterations");
}

static void expect_each_group_found(const hb_problem *whole, const hb_answer *answer, void *context) {
    (void)context;
    const int32_t *labels = hb_answer_array(answer, "labels", HB_INT32, whole->train.rows, 0);
    hb_cluster_scores scores;
    assert_ok(hb_score_clusters(labels, whole->train.labels, whole->train.rows, &scores));
    assert_near(scores.ari, 1, 0.002);
}

/* k-means++ usually leaves two of these groups with one centre. The last problem merges in stages. */
static void the_default_start_finds_every_group(void **state) {
    (void)state;
    const hb_trial trial = {.expect = expect_each_group_found};
    hb_problem problem = hb_test_dataset(&hb_kmeans, "blobs:rows=1000,cols=8,classes=20,spread=6", "k=20");
    for (problem.seed = 1; problem.seed <= 5; problem.seed++) {
        hb_conform(&hb_kmeans, problem, trial);
    }
    hb_conform(&hb_kmeans,
               hb_test_dataset(&hb_kmeans, "blobs:rows=2000,cols=8,classes=100,spread=10", "k=100"), trial);
}

static void given_centres_are_the_start(void **state) {
    (void)state;
    static const float rows[] = {0, 1, 10, 11, 20, 21}, centres[] = {-1, 2, 15}, test[] = {0.4f, 9, 0.6f};
    double inertia = 101;
    hb_problem problem = hb_test_problem(&hb_kmeans, hb_matrix_of(rows, NULL, 6, 1), 0, "k=3");
    problem.centres = hb_matrix_of(centres, NULL, 3, 1);
    problem.test = hb_matrix_of(test, NULL, 3, 1);
    hb_conform(&hb_kmeans, problem, (hb_trial){.expect = expect_inertia, .context = &inertia});

    const hb_answer answer = hb_test_textbook(&hb_kmeans, &problem);
    int32_t *labels = hb_answer_array(&answer, "test_labels", HB_INT32, 3, 0);
    assert_memory_equal(labels, ((int32_t[]){0, 2, 1}), 3 * sizeof *labels);
    labels[2] = 0;
    hb_assert_rejected(&hb_kmeans, &problem, &answer, "1 of 3 checked test rows");
    problem.params.values[HB_KMEANS_STARTS] = 2;
    assert_fails(hb_kmeans.prepare(&problem), HB_BAD_INPUT, "the given centres would make them all the same");
    problem.params.values[HB_KMEANS_K] = 2;
    assert_fails(hb_kmeans.prepare(&problem), HB_BAD_INPUT, "3 starting centres of 1 columns, but k is 2");
}

static void streams_four_times_its_cap(void **state) {
    (void)state;
    hb_conform(&hb_kmeans, hb_test_dataset(&hb_kmeans, "blobs:rows=8192,cols=32", "k=5 iters=3"),
               (hb_trial){.device_memory = 8192 * 32});
}

static void more_clusters_than_rows_are_refused(void **state) {
    (void)state;
    hb_problem problem = hb_test_dataset(&hb_kmeans, "iris", "k=151");
    assert_fails(hb_kmeans.prepare(&problem), HB_BAD_INPUT, "k is 151, but there are only 150 rows");
}

static void the_check_rejects_spoiled_answers(void **state) {
    (void)state;
    hb_problem problem = hb_test_dataset(&hb_kmeans, "iris", "k=3 iters=100 init=first");
    hb_answer answer = hb_test_textbook(&hb_kmeans, &problem);
    int32_t *labels = hb_answer_array(&answer, "labels", HB_INT32, 150, 0);
    const int32_t label = labels[77];
    labels[77] = (label + 1) % 3;
    hb_assert_rejected(&hb_kmeans, &problem, &answer, "1 of 150 checked rows");
    labels[77] = 3;
    hb_assert_rejected(&hb_kmeans, &problem, &answer, "no cluster");
    labels[77] = label;
    answer.metrics[0].value *= 1.000001;
    hb_assert_rejected(&hb_kmeans, &problem, &answer, "inertia is given as");
    *(double *)hb_answer_array(&answer, "centroids", HB_FLOAT64, 3, 4) = NAN;
    hb_assert_rejected(&hb_kmeans, &problem, &answer, "not finite");
    hb_assert_rejected(&hb_kmeans, &problem, &(hb_answer){0}, "missing");

    hb_problem brief = hb_test_dataset(&hb_kmeans, "iris", "k=3 iters=1 init=first");
    answer = hb_test_textbook(&hb_kmeans, &brief);
    hb_assert_rejected(&hb_kmeans, &problem, &answer, "stopped early");
    answer.metrics[1].value = brief.params.values[HB_KMEANS_ITERS] = 2;
    hb_assert_rejected(&hb_kmeans, &brief, &answer, "Lloyd's iterations");
}

static void the_first_of_equal_centroids_is_the_nearest(void **state) {
    (void)state;
    static const float rows[] = {5, 1, 5, 1, 5};
    hb_problem problem = hb_test_problem(&hb_kmeans, hb_matrix_of(rows, NULL, 5, 1), 0, "k=5 init=first");
    hb_answer answer = hb_test_textbook(&hb_kmeans, &problem);
    hb_verdict verdict;
    assert_ok(hb_algorithm_check(&hb_kmeans, &problem, &answer, 1, &verdict));
    assert_string_equal(verdict.wrong, "");
    ((int32_t *)hb_answer_array(&answer, "labels", HB_INT32, 5, 0))[4] = 2;
    hb_assert_rejected(&hb_kmeans, &problem, &answer, "1 of 5 checked rows");
}

/* The last row is `beyond` past the middle of the two centroids, and keeps the farther one's label. */
static hb_verdict verdict_on_near_tie(double beyond, double ties) {
    static const float rows[] = {0, 3, 1.5f};
    hb_problem problem =
        hb_test_problem(&hb_kmeans, hb_matrix_of(rows, NULL, 3, 1), 0, "k=2 iters=1 init=first");
    hb_answer answer = hb_test_textbook(&hb_kmeans, &problem);
    ((double *)hb_answer_array(&answer, "centroids", HB_FLOAT64, 2, 1))[1] = 2.25 - beyond;
    answer.ties = ties;
    hb_verdict verdict;
    assert_ok(hb_algorithm_check(&hb_kmeans, &problem, &answer, 1, &verdict));
    return verdict;
}

static void float32_answers_may_differ_only_in_near_ties(void **state) {
    (void)state;
    assert_true(verdict_on_near_tie(1e-6, 0).error > 0);
    assert_near(verdict_on_near_tie(1e-6, HB_FLOAT32_TIES).error, 0, 0);
    assert_true(verdict_on_near_tie(1e-5, HB_FLOAT32_TIES).error > 0);

    hb_problem brief = hb_test_dataset(&hb_kmeans, "iris", "k=3 iters=1 init=first");
    hb_answer answer = hb_test_textbook(&hb_kmeans, &brief);
    answer.ties = HB_FLOAT32_TIES;
    answer.metrics[1].value = brief.params.values[HB_KMEANS_ITERS] = 2;
    hb_assert_rejected(&hb_kmeans, &brief, &answer, "Lloyd's iterations");
    answer.metrics[0].value *= 1.00002;
    hb_assert_rejected(&hb_kmeans, &brief, &answer, "inertia is given as");
}

/* The first answer is right, and too long for one thread to repeat. */
static void expect_the_history_to_count(const hb_problem *whole, const hb_answer *answer, void *context) {
    bool *done = context;
    if (*done || answer->ties > 0) {
        return;
    }
    *done = true;
    hb_verdict verdict;
    assert_ok(hb_algorithm_check(&hb_kmeans, whole, answer, 1, &verdict));
    assert_non_null(strstr(verdict.covered, "of 16 iterations, and the history of the rest"));

    hb_problem longer = *whole;
    hb_answer padded = *answer;
    hb_array *history = (hb_array *)hb_answer_find(&padded, "history");
    int64_t *entries;
    assert_ok(HB_NEW(hb_test_arena(), entries, 17 * 2));
    memcpy(entries, history->data, 16 * 2 * sizeof *entries);
    memcpy(entries + 16 * 2, entries + 15 * 2, 2 * sizeof *entries);
    *history = (hb_array){"history", HB_INT64, 17, 2, entries};
    padded.metrics[1].value = longer.params.values[HB_KMEANS_ITERS] = 17;
    hb_assert_rejected(&hb_kmeans, &longer, &padded, "Lloyd's iterations");
}

static void slow_one_skipped_iteration_shows_in_a_run_too_long_to_repeat(void **state) {
    (void)state;
    bool done = false;
    hb_conform(&hb_kmeans, hb_test_dataset(&hb_kmeans, "noise:rows=1e5,cols=8", "k=1024 iters=16 init=first"),
               (hb_trial){.expect = expect_the_history_to_count, .context = &done, .large = true});
}

/* The values are scikit-learn's. */
static void expect_fashion_mnist(const hb_problem *whole, const hb_answer *answer, void *context) {
    (void)context;
    const int expected[] = {5062, 7441, 6427, 6231, 7759, 8808, 6894, 3095, 5164, 3119};
    const int32_t *labels = hb_answer_array(answer, "labels", HB_INT32, whole->train.rows, 0);
    int sizes[10] = {0};
    for (int64_t row = 0; row < whole->train.rows; row++) {
        sizes[labels[row]]++;
    }
    assert_memory_equal(sizes, expected, sizeof sizes);
    assert_near(hb_answer_metric(answer, "inertia"), 1.26968388e11, 500 + answer->ties * 1.27e11);
}

/* In searches of every row. */
static double declared_searches(const hb_problem *problem, const hb_timing *timing) {
    double operations = 0;
    for (const hb_phase_time *phase = timing->phases; phase < timing->phases + timing->phase_count; phase++) {
        operations +=
            !strcmp(phase->name, "assign") || !strcmp(phase->name, "finish") ? phase->operations : 0;
    }
    return operations /
           (2 * (double)(problem->train.total * problem->train.cols) * problem->params.values[HB_KMEANS_K]);
}

/* Each centre starts on a row that is far from all the others, so after the first search few rows need
 * another. On CUDA each size has kernels of its own. */
static void skipped_rows_are_not_declared_as_work(void **state) {
    (void)state;
    enum { ROWS = 900 };
    static const struct { int cols, k; } sizes[] = {{40, 30}, {70, 30}, {70, 45}};
    hb_exec_options setups[HB_MAX_SETUPS];
    hb_test_setups(true, setups);
    if (setups[0].variant->device == HB_DEVICE_OPENCL) {
        skip(); /* it has no Hamerly's bound */
    }
    hb_exec *exec;
    assert_ok(hb_exec_open(&setups[0], &exec));
    for (size_t i = 0; i < HB_COUNT(sizes); i++) {
        char data[64], params[32];
        snprintf(data, sizeof data, "noise:rows=%d,cols=%d", ROWS, sizes[i].cols);
        snprintf(params, sizeof params, "k=%d init=first", sizes[i].k);
        hb_problem problem = hb_test_dataset(&hb_kmeans, data, params);
        for (int row = 0; row < ROWS; row++) {
            ((float *)problem.train.values)[row * sizes[i].cols + row % sizes[i].k] += 10;
        }
        problem.train = hb_matrix_shard(problem.train, setups[0].comm.rank, setups[0].comm.ranks);
        hb_answer answer;
        hb_timing timing;
        assert_ok(hb_algorithm_run(&hb_kmeans, exec, &problem, hb_test_arena(), &answer, &timing));
        assert_near(hb_answer_metric(&answer, "iterations"), 2, 0);
        assert_near(declared_searches(&problem, &timing), 1.05, 0.05);
    }
    hb_exec_close(exec);
}

static void large_fashion_mnist(void **state) {
    (void)state;
    hb_conform(&hb_kmeans, hb_test_dataset(&hb_kmeans, "fashion-mnist", "k=10 init=first"),
               (hb_trial){.expect = expect_fashion_mnist, .large = true});
}

static void slow_fashion_mnist_by_the_textbook(void **state) {
    (void)state;
    hb_problem problem = hb_test_dataset(&hb_kmeans, "fashion-mnist", "k=10 init=first");
    const hb_answer answer = hb_test_textbook(&hb_kmeans, &problem);
    expect_fashion_mnist(&problem, &answer, NULL);
}

static void slow_more_values_than_32_bits_count(void **state) {
    (void)state;
    hb_conform(&hb_kmeans, hb_test_dataset(&hb_kmeans, "blobs:rows=17e6,cols=128,classes=4", "k=4 iters=2"),
               (hb_trial){.large = true});
}

static void conform_on_awkward_rows(uint64_t first, uint64_t last) {
    for (uint64_t seed = first; seed <= last; seed++) {
        const char *params = seed % 2 ? "" : "k=17 starts=2 tol=1e-4";
        hb_problem problem = hb_test_problem(&hb_kmeans, hb_awkward_rows(seed), 0, params);
        problem.seed = seed;
        hb_conform(&hb_kmeans, problem, (hb_trial){0});
    }
}

static void awkward_rows_pass_the_check(void **state) {
    (void)state;
    conform_on_awkward_rows(1, 30);
}

static void slow_awkward_rows_pass_the_check(void **state) {
    (void)state;
    conform_on_awkward_rows(31, 1000);
}

HB_CONFORMANCE_MAIN(
    cmocka_unit_test(awkward_rows_pass_the_check), cmocka_unit_test(slow_awkward_rows_pass_the_check),
    cmocka_unit_test(widths_and_cluster_counts_of_every_kind), cmocka_unit_test(real_data_with_exact_ties),
    cmocka_unit_test(more_clusters_than_distinct_rows), cmocka_unit_test(values_beyond_float16),
    cmocka_unit_test(a_huge_row_leaves_no_trace_in_its_old_cluster),
    cmocka_unit_test(a_run_ends_at_iters_or_tol_or_once_it_has_settled),
    cmocka_unit_test(the_best_of_several_starts_wins), cmocka_unit_test(the_default_start_finds_every_group),
    cmocka_unit_test(given_centres_are_the_start), cmocka_unit_test(streams_four_times_its_cap),
    cmocka_unit_test(more_clusters_than_rows_are_refused),
    cmocka_unit_test(skipped_rows_are_not_declared_as_work),
    cmocka_unit_test(the_check_rejects_spoiled_answers),
    cmocka_unit_test(the_first_of_equal_centroids_is_the_nearest),
    cmocka_unit_test(float32_answers_may_differ_only_in_near_ties), cmocka_unit_test(large_fashion_mnist),
    cmocka_unit_test(slow_fashion_mnist_by_the_textbook),
    cmocka_unit_test(slow_one_skipped_iteration_shows_in_a_run_too_long_to_repeat),
    cmocka_unit_test(slow_more_values_than_32_bits_count))
