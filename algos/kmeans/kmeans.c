/* k-means as the harness sees it. The loop is in lloyd.c. */
#include "algos/kmeans/kmeans.h"
#include "algos/kmeans/start.h"
#include "algos/opencl/program.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const char *const inits[] = {
    [HB_INIT_PLUS_PLUS] = "kmeans++", [HB_INIT_FIRST] = "first", [HB_INIT_WARD] = "ward", NULL};
static const char *const designs[] = {[HB_KMEANS_FP] = "fp", [HB_KMEANS_CU] = "cu", NULL};

static const hb_param_spec params[] = {
    [HB_KMEANS_K] = {.name = "k",
                     .kind = HB_PARAM_INTEGER,
                     .preset = "8",
                     .least = 1,
                     .most = 1 << 30,
                     .help = "the number of clusters"},
    [HB_KMEANS_ITERS] = {.name = "iters",
                         .kind = HB_PARAM_INTEGER,
                         .preset = "20",
                         .least = 1,
                         .most = 1e9,
                         .help = "the most iterations"},
    [HB_KMEANS_INIT] = {.name = "init",
                        .kind = HB_PARAM_CHOICE,
                        .preset = "ward",
                        .choices = inits,
                        .help =
                            "the starting centres: drawn by distance, the first k rows, or drawn and merged"},
    [HB_KMEANS_DESIGN] = {.name = "design",
                          .kind = HB_PARAM_CHOICE,
                          .preset = "fp",
                          .choices = designs,
                          .variants = HB_ON_OPENCL,
                          .help = "on opencl, FP-Kmeans or CU-Kmeans"},
    [HB_KMEANS_STARTS] = {.name = "starts",
                          .kind = HB_PARAM_INTEGER,
                          .preset = "1",
                          .neutral = "1",
                          .least = 1,
                          .most = 1e6,
                          .help = "how many starts are run; the least inertia wins"},
    [HB_KMEANS_TOL] = {.name = "tol",
                       .kind = HB_PARAM_REAL,
                       .preset = "0",
                       .neutral = "0",
                       .least = 0,
                       .most = 1e9,
                       .help = "stop when the centres' squared steps add up to less, in mean variances"},
    {0},
};

static hb_status prepare(hb_problem *whole) {
    const double *values = whole->params.values;
    const int64_t k = (int64_t)values[HB_KMEANS_K], cols = whole->train.cols;
    const hb_matrix *given = &whole->centres;
    if (given->rows && (given->rows != k || given->cols != cols)) {
        return HB_FAIL(HB_BAD_INPUT,
                       "there are %" PRId64 " starting centres of %" PRId64 " columns, but k is %" PRId64
                       " and the rows have %" PRId64,
                       given->rows, given->cols, k, cols);
    }
    if (values[HB_KMEANS_STARTS] > 1 && (given->rows || values[HB_KMEANS_INIT] == HB_INIT_FIRST)) {
        return HB_FAIL(HB_BAD_INPUT, "starts is %.0f, but %s would make them all the same",
                       values[HB_KMEANS_STARTS], given->rows ? "the given centres" : "init=first");
    }
    if (whole->test.total && whole->test.cols != cols) {
        return HB_FAIL(HB_BAD_INPUT,
                       "the test rows have %" PRId64 " columns, but the training rows have %" PRId64,
                       whole->test.cols, cols);
    }
    return hb_require_k_rows(whole, k);
}

/* The best run so far. */
typedef struct {
    hb_lloyd_outcome outcome;
    float *start; /* NULL for the first rows, which are fetched with the rest of the answer */
    int64_t *history;
} best_run;

static hb_status keep_run(hb_exec *exec, const hb_lloyd *lloyd, float **start, best_run *best) {
    const int64_t entries = lloyd->outcome.iterations * HB_HISTORY_WIDTH;
    hb_free(exec, best->start);
    hb_free(exec, best->history);
    *best = (best_run){.outcome = lloyd->outcome, .start = *start};
    *start = NULL;
    HB_TRY(HB_HOST_NEW(exec, best->history, entries));
    memcpy(best->history, lloyd->history, (size_t)entries * sizeof *best->history);
    return HB_OK;
}

/* Leaves the best start's centres and labels in `lloyd`. */
static hb_status run_starts(hb_exec *exec, const hb_problem *shard, hb_lloyd *lloyd, best_run *best) {
    const int64_t starts = (int64_t)shard->params.values[HB_KMEANS_STARTS], values = lloyd->k * lloyd->cols,
                  bytes = values * (int64_t)sizeof(double);
    double *best_centres = NULL;
    bool last_is_best = true;
    *best = (best_run){.outcome.inertia = INFINITY};
    if (starts > 1) {
        HB_TRY(HB_DEVICE_NEW(exec, best_centres, values));
    }
    for (int64_t number = 0; number == 0 || number < starts; number++) {
        float *start = NULL;
        hb_phase(exec, "start");
        if (shard->centres.rows || shard->params.values[HB_KMEANS_INIT] != HB_INIT_FIRST) {
            HB_TRY(HB_HOST_NEW(exec, start, values));
        }
        HB_TRY(hb_kmeans_start(exec, lloyd, shard, number, start));
        HB_TRY(hb_lloyd_run(exec, lloyd, (int64_t)shard->params.values[HB_KMEANS_ITERS]));
        last_is_best = number == 0 || hb_kmeans_improves(lloyd->outcome.inertia, best->outcome.inertia);
        if (last_is_best) {
            HB_TRY(keep_run(exec, lloyd, &start, best));
        }
        if (last_is_best && number + 1 < starts) {
            hb_device_copy(exec, best_centres, lloyd->centres, bytes);
        }
        hb_free(exec, start);
    }
    if (last_is_best) {
        return HB_OK;
    }
    hb_device_copy(exec, lloyd->centres, best_centres, bytes);
    return hb_lloyd_label(exec, lloyd);
}

static hb_status add_run(const best_run *best, int64_t k, int64_t cols, hb_answer *answer) {
    const int64_t iterations = best->outcome.iterations;
    double *start;
    int64_t *history;
    HB_TRY(hb_answer_add_array(answer, "start", HB_FLOAT64, k, cols, &start));
    HB_TRY(hb_answer_add_array(answer, "history", HB_INT64, iterations, HB_HISTORY_WIDTH, &history));
    for (int64_t i = 0; i < k * cols; i++) {
        start[i] = best->start[i];
    }
    memcpy(history, best->history, (size_t)iterations * HB_HISTORY_WIDTH * sizeof *history);
    hb_lloyd_add_metrics(best->outcome, answer);
    return HB_OK;
}

static hb_status run(hb_exec *exec, const hb_problem *shard, hb_answer *answer) {
    const double *values = shard->params.values;
    const int64_t k = (int64_t)values[HB_KMEANS_K], cols = shard->train.cols;
    hb_rows *points, *test = NULL, *test_labels = NULL;
    HB_TRY(hb_rows_input(exec, &shard->train, &points));
    hb_rows_will_return(points);
    if (shard->test.total) {
        HB_TRY(hb_rows_input(exec, &shard->test, &test));
    }

    hb_phase(exec, "start");
    hb_lloyd lloyd;
    best_run best;
    HB_TRY(hb_lloyd_open(exec, points, k, &lloyd));
    HB_TRY(hb_lloyd_set_tolerance(exec, &lloyd, values[HB_KMEANS_TOL]));
    HB_TRY(hb_lloyd_begin_phases(exec, &lloyd));
    HB_TRY(run_starts(exec, shard, &lloyd, &best));
    if (test) {
        hb_phase(exec, "predict");
        HB_TRY(hb_lloyd_predict(exec, &lloyd, test, &test_labels));
    }

    HB_TRY(hb_lloyd_end_phases(exec, &lloyd));
    double *centroids;
    HB_TRY(hb_answer_gather(exec, answer, "labels", HB_INT32, 0, (hb_operand){.rows = lloyd.labels}));
    HB_TRY(hb_answer_add_array(answer, "centroids", HB_FLOAT64, k, cols, &centroids));
    if (!best.start) {
        HB_TRY(HB_HOST_NEW(exec, best.start, k * cols));
        HB_TRY(hb_lloyd_first_rows(exec, &lloyd, best.start));
    }
    HB_TRY(add_run(&best, k, cols, answer));
    if (test) {
        HB_TRY(hb_answer_gather(exec, answer, "test_labels", HB_INT32, 0, (hb_operand){.rows = test_labels}));
    }
    return hb_download(exec, centroids, lloyd.centres, k * cols * (int64_t)sizeof *centroids);
}

static hb_status start(hb_exec *exec, const hb_problem *whole, hb_answer *answer) {
    const int64_t k = (int64_t)whole->params.values[HB_KMEANS_K];
    hb_rows *points;
    hb_lloyd lloyd;
    float *centres;
    if (whole->params.values[HB_KMEANS_STARTS] > 1) {
        return HB_FAIL(HB_UNAVAILABLE, "a contender is handed one start, so it needs starts=1");
    }
    HB_TRY(hb_rows_input(exec, &whole->train, &points));
    HB_TRY(hb_lloyd_open(exec, points, k, &lloyd));
    HB_TRY(hb_answer_add_array(answer, "start", HB_FLOAT32, k, whole->train.cols, &centres));
    return hb_kmeans_start(exec, &lloyd, whole, 0, centres);
}

static const hb_outside outside = {
    .arrays = (const hb_array_spec[]){{"labels", HB_INT32, .vector = true},
                                      {"centroids", HB_FLOAT64, .rows = "k", .points = true},
                                      {"start", HB_FLOAT64, .points = true},
                                      {"test_labels", HB_INT32, .vector = true},
                                      {0}},
    .metrics = (const char *const[]){"inertia", "iterations", NULL},
    .may_stop_at_iters = true,
    .start = start,
    .assess = hb_kmeans_assess,
};

const hb_algorithm hb_kmeans = {
    .name = "kmeans",
    .summary = "Lloyd's k-means, with exact assignments",
    .revision = 1,
    .role = HB_CLUSTERER,
    .labels_test_rows = true,
    .takes_centres = true,
    .params = params,
    .prepare = prepare,
    .run = run,
    .opencl = HB_IF_OPENCL(hb_kmeans_on_opencl),
    .textbook = hb_kmeans_textbook,
    .check = hb_kmeans_check,
    .outside = &outside,
};
