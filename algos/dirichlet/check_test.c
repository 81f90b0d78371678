/* The check rejects spoiled answers. */
#include "algos/conformance.h"
#include "algos/dirichlet/sweeps.h"

static const char apart[] = "blobs:rows=2000,cols=4,classes=3,spread=10";

static hb_problem problem;
static hb_answer answer;

static void solve(const char *data, const char *params) {
    problem = hb_test_dataset(&hb_dirichlet, data, params);
    answer = hb_test_textbook(&hb_dirichlet, &problem);
}

static const hb_array *array(const char *name) {
    const hb_array *found = hb_answer_find(&answer, name);
    HB_REQUIRE(found, "the answer has no %s", name);
    return found;
}

static void rejected(const char *words) {
    hb_assert_rejected(&hb_dirichlet, &problem, &answer, words);
}

static void accepted(void) {
    hb_verdict verdict;
    assert_ok(hb_algorithm_check(&hb_dirichlet, &problem, &answer, 2, &verdict));
    assert_string_equal(verdict.wrong, "");
    assert_int_equal(verdict.checked_rows, problem.train.rows);
}

static void rejected_with(double *value, double spoiled, const char *words) {
    const double kept = *value;
    *value = spoiled;
    rejected(words);
    *value = kept;
}

static void spoiled_numbers(void **state) {
    (void)state;
    solve(apart, "max_clusters=8 iters=15");
    double *weights = array("weights")->data, *means = array("means")->data,
           *variances = array("variances")->data;
    rejected_with(&weights[1], weights[1] * 1.0001, "weight is");
    rejected_with(&means[5], means[5] + 1e-4, "mean in column 1");
    rejected_with(&means[5], INFINITY, "mean in column 1");
    rejected_with(&variances[2], variances[2] * 1.0001, "variance in column 2");
    rejected_with(&variances[2], NAN, "variance in column 2");
    rejected_with(&answer.metrics[0].value, 4, "4 clusters are claimed");
    rejected_with(&answer.metrics[1].value, answer.metrics[1].value * 1.0001, "log-likelihood");
    rejected_with(&answer.metrics[1].value, NAN, "log-likelihood");
    rejected_with(&problem.params.values[HB_DIRICHLET_MAX_CLUSTERS], 2, "more than max_clusters");
    rejected_with((double *)array("last_model")->data + HB_LAST_MEANS, NAN, "implausible");
    accepted();
    ((int32_t *)array("draws")->data)[7] = 8;
    rejected("draw 8 of row 7");
    ((int32_t *)array("labels")->data)[9] = 3;
    rejected("label 3 of row 9");
    answer.array_count = 0;
    rejected("missing");
}

/* A mapper with a fault: its moments are true to its labels, so only the labels can give it away. */
static hb_mapper sound;
static void (*spoil)(hb_map_request *request);

static hb_status map_with_a_fault(const hb_mapper *mapper, const hb_map_request *request) {
    (void)mapper;
    hb_map_request spoiled = *request;
    hb_mixture model = *request->model;
    spoiled.model = &model;
    if (request->sweep > 0) {
        spoil(&spoiled);
    }
    return sound.map(&sound, &spoiled);
}

static void solve_with(void (*fault)(hb_map_request *), const char *data, const char *params) {
    problem = hb_test_dataset(&hb_dirichlet, data, params);
    answer = (hb_answer){.arena = hb_test_arena()};
    assert_ok(hb_textbook_mapper_open(answer.arena, &problem, &sound));
    hb_mapper faulty = sound;
    faulty.map = map_with_a_fault;
    spoil = fault;
    assert_ok(hb_chain_run(&faulty, &problem, &answer));
}

static void never_draw(hb_map_request *request) {
    request->mode = HB_MAP_BEST;
}

static void always_draw(hb_map_request *request) {
    request->mode = HB_MAP_DRAW;
}

static void miss_a_cluster(hb_map_request *request) {
    static double log_weights[8] = {0, 0, -INFINITY};
    if (request->sweep == 15) {
        ((hb_mixture *)request->model)->log_weights = log_weights;
    }
}

static void reuse_the_first_draws(hb_map_request *request) {
    request->sweep = 1;
}

static void sweeps_that_were_left_out(void **state) {
    (void)state;
    static const char overlapping[] = "blobs:rows=2000,cols=2,classes=3,spread=3";
    solve_with(reuse_the_first_draws, overlapping, "max_clusters=70 iters=2");
    rejected("the draw that the last sweep makes");
    solve(overlapping, "max_clusters=70 iters=6");
    accepted();
    ((int64_t *)array("history")->data)[3 * HB_SWEEP_WIDTH + HB_SWEEP_ROWS] = 0;
    rejected("sweep 4 labelled 0 of the 2000 rows");
}

static void faulty_kernels(void **state) {
    (void)state;
    solve_with(never_draw, apart, "max_clusters=16 iters=1");
    rejected("more likely");
    solve_with(always_draw, apart, "max_clusters=16 iters=3 method=mahout");
    rejected("implausible");
    solve_with(always_draw, apart, "max_clusters=16 iters=1 join=none");
    rejected("implausible");
    solve_with(miss_a_cluster, apart, "max_clusters=8 iters=15");
    rejected("less likely");
}

/* Makes the moments true to the labels. */
static void mend_moments(void) {
    const int64_t clusters = array("weights")->rows, rows = problem.train.rows, cols = problem.train.cols;
    const int32_t *labels = array("labels")->data;
    for (int64_t i = 0; i < clusters * cols; i++) {
        double count = 0, sum = 0, squares = 0;
        for (int64_t row = 0; row < rows; row++) {
            const double value = labels[row] == i / cols ? problem.train.values[row * cols + i % cols] : 0;
            count += labels[row] == i / cols;
            sum += value;
            squares += value * value;
        }
        ((double *)array("weights")->data)[i / cols] = count / (double)rows;
        ((double *)array("means")->data)[i] = sum / count;
        ((double *)array("variances")->data)[i] = (squares - sum * sum / count) / count;
    }
}

/* Gives every `stride`th row a label by its number. */
static void relabel(int64_t stride) {
    int32_t *labels = array("labels")->data;
    for (int64_t row = 0; row < problem.train.rows; row += stride) {
        labels[row] = (int32_t)(row / stride % array("weights")->rows);
    }
    mend_moments();
}

/* Makes the answer's own clusters the model that gave its labels. */
static void adopt_as_model(void) {
    const int64_t clusters = array("weights")->rows, cols = problem.train.cols;
    for (int64_t k = 0; k < array("last_model")->rows; k++) {
        double *row = (double *)array("last_model")->data + k * array("last_model")->cols;
        row[HB_LAST_LABEL] = k < clusters ? (double)k : -1;
        row[HB_LAST_LOG_WEIGHT] = k < clusters ? log(((double *)array("weights")->data)[k]) : -INFINITY;
        for (int64_t c = 0; k < clusters && c < cols; c++) {
            row[HB_LAST_MEANS + c] = ((double *)array("means")->data)[k * cols + c];
            row[HB_LAST_MEANS + cols + c] = ((double *)array("variances")->data)[k * cols + c];
        }
    }
}

static void labels_that_ignore_the_rows(void **state) {
    (void)state;
    solve(apart, "max_clusters=8 iters=15");
    relabel(20);
    rejected("implausible");
    relabel(1);
    adopt_as_model();
    rejected("alike");
}

static void take_the_first_cluster(hb_map_request *request) {
    static const double log_weights[16] = {0,     -1e30, -1e30, -1e30, -1e30, -1e30, -1e30, -1e30,
                                           -1e30, -1e30, -1e30, -1e30, -1e30, -1e30, -1e30, -1e30};
    ((hb_mixture *)request->model)->log_weights = (double *)log_weights;
}

static void one_cluster_is_right_only_for_one_group(void **state) {
    (void)state;
    const char *const groups[] = {apart, "blobs:rows=2000,cols=4,classes=8,spread=20",
                                  "blobs:rows=300,cols=40,classes=2,spread=3"};
    for (size_t i = 0; i < HB_COUNT(groups); i++) {
        solve_with(take_the_first_cluster, groups[i], "max_clusters=16 iters=15");
        adopt_as_model();
        rejected("one cluster");
    }
    const char *const lumps[] = {"blobs:rows=2000,cols=1,classes=1", "blobs:rows=600,cols=300,classes=1",
                                 "blobs:rows=20,cols=3,classes=1"};
    for (size_t i = 0; i < HB_COUNT(lumps); i++) {
        solve(lumps[i], "max_clusters=16 iters=15");
        assert_near(hb_answer_metric(&answer, "clusters"), 1, 0);
        accepted();
    }
}

static void joined_components_must_touch(void **state) {
    (void)state;
    solve("blobs:rows=2000,cols=4,classes=2,spread=10,decay=4", "max_clusters=32 iters=15");
    accepted();
    rejected_with(&problem.params.values[HB_DIRICHLET_JOIN], HB_JOIN_NONE, "share a label");

    solve(apart, "max_clusters=8 iters=15");
    int32_t *labels = array("labels")->data;
    for (int64_t row = 0; row < problem.train.rows; row++) {
        labels[row] %= 2;
    }
    for (int64_t k = 0; k < array("last_model")->rows; k++) {
        double *label = (double *)array("last_model")->data + k * array("last_model")->cols + HB_LAST_LABEL;
        *label = *label == 2 ? 0 : *label;
    }
    const char *const by_cluster[] = {"weights", "means", "variances"};
    for (size_t i = 0; i < HB_COUNT(by_cluster); i++) {
        ((hb_array *)array(by_cluster[i]))->rows = 2;
    }
    answer.metrics[0].value = 2;
    mend_moments();
    rejected("far apart");
}

HB_CONFORMANCE_MAIN(cmocka_unit_test(joined_components_must_touch), cmocka_unit_test(spoiled_numbers),
                    cmocka_unit_test(faulty_kernels), cmocka_unit_test(sweeps_that_were_left_out),
                    cmocka_unit_test(labels_that_ignore_the_rows),
                    cmocka_unit_test(one_cluster_is_right_only_for_one_group))
