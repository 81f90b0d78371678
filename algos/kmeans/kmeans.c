/* k-means as the harness sees it. The loop is in lloyd.c. */
#include "algos/kmeans/kmeans.h"
#include "algos/kmeans/lloyd.h"
#include "algos/opencl/program.h"

static const char *const inits[] = {[HB_INIT_PLUS_PLUS] = "kmeans++", [HB_INIT_FIRST] = "first", NULL};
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
                        .preset = "kmeans++",
                        .choices = inits,
                        .help = "the starting centres: drawn by distance, or the first k rows"},
    [HB_KMEANS_DESIGN] = {.name = "design",
                          .kind = HB_PARAM_CHOICE,
                          .preset = "fp",
                          .choices = designs,
                          .variants = HB_ON_OPENCL,
                          .help = "on opencl, FP-Kmeans or CU-Kmeans"},
    {0},
};

static hb_status prepare(hb_problem *whole) {
    return hb_require_k_rows(whole, (int64_t)whole->params.values[HB_KMEANS_K]);
}

static hb_status run(hb_exec *exec, const hb_problem *shard, hb_answer *answer) {
    const double *values = shard->params.values;
    const int64_t k = (int64_t)values[HB_KMEANS_K], cols = shard->train.cols;
    hb_rows *points;
    HB_TRY(hb_rows_input(exec, &shard->train, &points));

    hb_phase(exec, "start");
    hb_lloyd lloyd;
    HB_TRY(hb_lloyd_open(exec, points, k, &lloyd));
    lloyd.own_phases = true;
    HB_TRY(hb_lloyd_start(exec, &lloyd, (hb_init)values[HB_KMEANS_INIT], shard->seed));
    HB_TRY(hb_lloyd_run(exec, &lloyd, (int64_t)values[HB_KMEANS_ITERS]));

    hb_phase(exec, HB_DOWNLOAD);
    double *centroids;
    HB_TRY(hb_answer_gather(exec, answer, "labels", HB_INT32, 0, (hb_operand){.rows = lloyd.labels}));
    HB_TRY(hb_answer_add_array(answer, "centroids", HB_FLOAT64, k, cols, &centroids));
    hb_answer_add_metric(answer, "inertia", HB_METRIC_REAL, lloyd.inertia);
    hb_answer_add_metric(answer, "iterations", HB_METRIC_INTEGER, (double)lloyd.iterations);
    hb_answer_add_metric(answer, "empty_clusters", HB_METRIC_INTEGER, (double)lloyd.empty_clusters);
    return hb_download(exec, centroids, lloyd.centres, k * cols * (int64_t)sizeof *centroids);
}

static hb_status start(hb_exec *exec, const hb_problem *whole, hb_answer *answer) {
    const int64_t k = (int64_t)whole->params.values[HB_KMEANS_K], cols = whole->train.cols;
    hb_rows *points;
    hb_lloyd lloyd;
    double *wide;
    float *centres;
    HB_TRY(hb_rows_input(exec, &whole->train, &points));
    HB_TRY(hb_lloyd_open(exec, points, k, &lloyd));
    HB_TRY(hb_lloyd_start(exec, &lloyd, (hb_init)whole->params.values[HB_KMEANS_INIT], whole->seed));
    HB_TRY(HB_HOST_NEW(exec, wide, k * cols));
    HB_TRY(hb_download(exec, wide, lloyd.centres, k * cols * (int64_t)sizeof *wide));
    HB_TRY(hb_answer_add_array(answer, "start", HB_FLOAT32, k, cols, &centres));
    for (int64_t i = 0; i < k * cols; i++) {
        centres[i] = (float)wide[i]; /* exactly, since each is a row */
    }
    return HB_OK;
}

static const hb_outside outside = {
    .arrays = (const hb_array_spec[]){{"labels", HB_INT32, .vector = true},
                                      {"centroids", HB_FLOAT64, .rows = "k", .points = true},
                                      {0}},
    .metrics = (const char *const[]){"inertia", "iterations", NULL},
    .start = start,
    .assess = hb_kmeans_assess,
};

const hb_algorithm hb_kmeans = {
    .name = "kmeans",
    .summary = "Lloyd's k-means, with exact assignments",
    .role = HB_CLUSTERER,
    .params = params,
    .prepare = prepare,
    .run = run,
    .opencl = HB_IF_OPENCL(hb_kmeans_on_opencl),
    .textbook = hb_kmeans_textbook,
    .check = hb_kmeans_check,
    .outside = &outside,
};
