/* FP-Kmeans and CU-Kmeans: the host's side. The kernels are in opencl.cl. Both designs label rows with the
 * same kernel and sum every row in every iteration, so they differ only in who sums. */
#include "algos/kmeans/kmeans.h"
#include "algos/kmeans/start.h"
#include "algos/opencl/bands.h"
#include "variants/threads.h"
#include "variants/vectors.h"

#include <math.h>
#include <string.h>

/* FP-Kmeans's pipeline takes the rows in pieces, each a whole number of pages of labels. */
enum { PIECES = 8, PIECE_MULTIPLE = 1024 };

/* CU-Kmeans sums slices of rows apart: enough to fill a device, while their tallies stay small beside the
 * rows. */
enum { UPDATE_ITEMS = 1 << 18, MOST_SLICES = 1024, SLICE_ROWS_PER_CLUSTER = 8, TALLY_EXTRA = 2 };

typedef struct {
    hb_exec *exec;
    bool fp; /* else CU-Kmeans */
    const float *rows_on_host;
    int64_t rows, cols, k, iteration;
    double scale;
    hb_opencl_buffer *points, *centres, *labels, *distances;
    hb_lloyd host; /* for the starts, the tolerance and the test rows. Its centres are the centroids. */
    double *centroids;
    int32_t *assigned;
    float *split;          /* the centres as the device holds them */
    int32_t *new_labels;   /* as read from the device */
    float *host_distances; /* likewise */

    /* FP-Kmeans: each thread's share of a piece has its own sums, then sizes, then count of moved rows. */
    int threads;
    int64_t first, end, share_values;
    double *shares;

    /* CU-Kmeans */
    int64_t slices, slice_rows;
    hb_opencl_buffer *previous, *tallies, *gained;
} clustering;

static int64_t split_values(const clustering *job) {
    return hb_round_up(job->k, HB_LANES) * 2 * job->cols;
}

static float *split_of(const clustering *job, int64_t value) {
    return job->split + hb_band_place(value / job->cols, value % job->cols * 2, 2 * job->cols);
}

static hb_status write_centres(const clustering *job) {
    for (int64_t i = 0; i < job->k * job->cols; i++) {
        const double value = job->centroids[i] * job->scale;
        float *parts = split_of(job, i);
        parts[0] = (float)value;
        parts[HB_LANES] = (float)(value - parts[0]);
    }
    return hb_opencl_write(job->exec, job->centres, 0, job->split,
                           split_values(job) * (int64_t)sizeof(float));
}

static hb_status read_centres(const clustering *job) {
    HB_TRY(
        hb_opencl_read(job->exec, job->split, job->centres, 0, split_values(job) * (int64_t)sizeof(float)));
    for (int64_t i = 0; i < job->k * job->cols; i++) {
        const float *parts = split_of(job, i);
        job->centroids[i] = ((double)parts[0] + parts[HB_LANES]) / job->scale;
    }
    return HB_OK;
}

static hb_status start_labelling(const clustering *job, int64_t first, int64_t end) {
    const double values = (double)(end - first) * (double)job->cols;
    hb_work(job->exec, HB_ARITHMETIC_FLOAT32, 3 * values * (double)job->k, sizeof(float) * values);
    return hb_opencl_run(job->exec,
                         &(hb_opencl_call){"label_rows",
                                           end - first,
                                           {job->points, job->centres, job->labels, job->distances},
                                           {first, end, job->cols, job->k}});
}

static hb_status read_labels(const clustering *job, int64_t first, int64_t end) {
    const int64_t size = sizeof(int32_t);
    return hb_opencl_read(job->exec, job->new_labels + first, job->labels, first * size,
                          (end - first) * size);
}

static hb_status open_fp(clustering *job) {
    job->threads = hb_exec_options_of(job->exec)->threads;
    job->share_values = hb_round_up(job->k * (job->cols + 1) + 1, 8); /* a cache line is one thread's */
    return HB_HOST_NEW(job->exec, job->shares, job->threads * job->share_values);
}

/* Shares are fixed, so that a run's sums repeat to the last bit. */
HB_VECTORISED static void sum_share(void *context, int64_t share, int64_t after, int thread) {
    (void)thread;
    const clustering *job = context;
    const int64_t cols = job->cols, count = job->end - job->first,
                  end = job->first + count * after / job->threads;
    double *sums = job->shares + share * job->share_values, *sizes = sums + job->k * cols;
    if (job->first == 0) {
        memset(sums, 0, (size_t)job->share_values * sizeof *sums);
    }
    for (int64_t row = job->first + count * share / job->threads; row < end; row++) {
        const int32_t label = job->new_labels[row];
        const float *values = job->rows_on_host + row * cols;
#pragma omp simd
        for (int64_t c = 0; c < cols; c++) {
            sums[label * cols + c] += values[c];
        }
        sizes[label]++;
        sizes[job->k] += label != job->assigned[row];
        job->assigned[row] = label;
    }
}

static double total_of(const clustering *job, int64_t position) {
    double total = 0;
    for (int share = 0; share < job->threads; share++) {
        total += job->shares[share * job->share_values + position];
    }
    return total;
}

static void move_on_host(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const clustering *job = context;
    for (int64_t cluster = begin; cluster < end; cluster++) {
        const double size = total_of(job, job->k * job->cols + cluster);
        for (int64_t i = cluster * job->cols; size > 0 && i < (cluster + 1) * job->cols; i++) {
            job->centroids[i] = total_of(job, i) / size;
        }
    }
}

/* The host sums one piece while the device labels the next. */
static hb_status iterate_fp(clustering *job, bool *moved) {
    const int64_t piece = hb_round_up(hb_divide_up(job->rows, PIECES), PIECE_MULTIPLE);
    hb_phase(job->exec, "assign");
    HB_TRY(start_labelling(job, 0, hb_min(piece, job->rows)));
    for (job->first = 0; job->first < job->rows; job->first = job->end) {
        job->end = hb_min(job->first + piece, job->rows);
        HB_TRY(read_labels(job, job->first, job->end));
        if (job->end < job->rows) {
            HB_TRY(start_labelling(job, job->end, hb_min(job->end + piece, job->rows)));
        }
        hb_parallel_for(job->threads, job->threads, 1, sum_share, job);
    }
    hb_phase(job->exec, "move");
    hb_parallel_for(job->threads, job->k, 1, move_on_host, job);
    *moved = total_of(job, job->k * (job->cols + 1)) > 0;
    return write_centres(job);
}

static hb_status open_cu(clustering *job) {
    HB_TRY(hb_opencl_alloc(job->exec, job->rows, sizeof(int32_t), &job->previous));
    HB_TRY(hb_opencl_alloc(job->exec, job->k, sizeof(int32_t), &job->gained));
    const int64_t width = job->cols + TALLY_EXTRA, slice_bytes = job->k * width * 2 * (int64_t)sizeof(float);
    const int64_t wanted = hb_min(hb_divide_up(UPDATE_ITEMS, width), MOST_SLICES);
    const int64_t possible =
        hb_min(job->rows / (SLICE_ROWS_PER_CLUSTER * job->k), hb_opencl_room(job->exec) / slice_bytes);
    job->slice_rows = hb_round_up(hb_divide_up(job->rows, hb_max(1, hb_min(wanted, possible))), HB_LANES);
    job->slices = hb_divide_up(job->rows, job->slice_rows);
    return hb_opencl_alloc(job->exec, job->slices, (size_t)slice_bytes, &job->tallies);
}

/* Only a flag for each cluster comes back to the host. */
static hb_status iterate_cu(clustering *job, bool *moved) {
    const int64_t width = job->cols + TALLY_EXTRA;
    const double values = (double)job->rows * (double)job->cols;
    hb_opencl_buffer *spare = job->previous;
    job->previous = job->labels;
    job->labels = spare;
    hb_phase(job->exec, "assign");
    HB_TRY(start_labelling(job, 0, job->rows));
    HB_TRY(hb_opencl_finish(job->exec));

    hb_phase(job->exec, "update");
    hb_work(job->exec, HB_ARITHMETIC_FLOAT32, values, sizeof(float) * values);
    HB_TRY(hb_opencl_run(job->exec, &(hb_opencl_call){"cu_update",
                                                      job->slices * width,
                                                      {job->points, job->labels, job->previous, job->tallies},
                                                      {job->rows, job->cols, job->k, job->slice_rows,
                                                       job->slices, job->iteration}}));
    HB_TRY(hb_opencl_finish(job->exec));

    hb_phase(job->exec, "move");
    HB_TRY(hb_opencl_run(job->exec, &(hb_opencl_call){"cu_move",
                                                      job->k * width,
                                                      {job->tallies, job->centres, job->gained},
                                                      {job->cols, job->k, job->slices}}));
    int32_t *gained = job->new_labels; /* unused until the end, and k is at most the rows */
    HB_TRY(hb_opencl_read(job->exec, gained, job->gained, 0, job->k * (int64_t)sizeof *gained));
    *moved = false;
    for (int64_t cluster = 0; cluster < job->k; cluster++) {
        *moved |= gained[cluster] != 0;
    }
    return HB_OK;
}

static hb_status open_job(clustering *job, const hb_problem *whole) {
    hb_exec *exec = job->exec;
    hb_rows *points;
    HB_TRY(hb_rows_input(exec, &whole->train, &points));
    HB_TRY(hb_upload_bands(exec, &whole->train, 1, &job->points, &job->scale));

    hb_phase(exec, "start");
    HB_TRY(hb_lloyd_open(exec, points, job->k, &job->host));
    HB_TRY(hb_lloyd_set_tolerance(exec, &job->host, whole->params.values[HB_KMEANS_TOL]));
    job->centroids = job->host.centres;
    HB_TRY(HB_HOST_NEW(exec, job->assigned, job->rows));
    HB_TRY(hb_opencl_alloc(exec, split_values(job), sizeof(float), &job->centres));
    HB_TRY(hb_opencl_alloc(exec, job->rows, sizeof(int32_t), &job->labels));
    HB_TRY(hb_opencl_alloc(exec, job->rows, sizeof(float), &job->distances));
    HB_TRY(hb_opencl_host_alloc(exec, job->rows, sizeof(int32_t), &job->new_labels));
    HB_TRY(hb_opencl_host_alloc(exec, job->rows, sizeof(float), &job->host_distances));
    HB_TRY(hb_opencl_host_alloc(exec, split_values(job), sizeof(float), &job->split));
    memset(job->split, 0, (size_t)split_values(job) * sizeof(float));
    return (job->fp ? open_fp : open_cu)(job);
}

static hb_status finish(const clustering *job, bool moved, hb_lloyd_outcome *outcome) {
    bool *used;
    hb_phase(job->exec, "finish");
    if (moved) {
        HB_TRY(start_labelling(job, 0, job->rows));
    }
    HB_TRY(hb_opencl_read(job->exec, job->host_distances, job->distances, 0,
                          job->rows * (int64_t)sizeof *job->host_distances));
    for (int64_t row = 0; row < job->rows; row++) {
        outcome->inertia += job->host_distances[row];
    }
    outcome->inertia /= job->scale * job->scale;

    hb_phase(job->exec, HB_DOWNLOAD);
    HB_TRY(read_labels(job, 0, job->rows));
    HB_TRY(HB_HOST_NEW(job->exec, used, job->k));
    memset(used, 0, (size_t)job->k * sizeof *used);
    outcome->empty_clusters = job->k;
    for (int64_t row = 0; row < job->rows; row++) {
        outcome->empty_clusters -= !used[job->new_labels[row]];
        used[job->new_labels[row]] = true;
    }
    hb_free(job->exec, used);
    return job->fp ? HB_OK : read_centres(job);
}

/* The starting centres come from the host's passes, so they are every other variant's. */
static hb_status run_start(clustering *job, const hb_problem *whole, int64_t number,
                           hb_lloyd_outcome *outcome) {
    const int64_t values = job->k * job->cols, iters = (int64_t)whole->params.values[HB_KMEANS_ITERS];
    const bool has_tolerance = job->host.least_shift > 0;
    float *start;
    hb_phase(job->exec, "start");
    HB_TRY(HB_HOST_NEW(job->exec, start, values));
    HB_TRY(hb_kmeans_start(job->exec, &job->host, whole, number, start));
    hb_free(job->exec, start);
    HB_TRY(write_centres(job));
    memset(job->assigned, -1, (size_t)job->rows * sizeof *job->assigned);
    if (has_tolerance) {
        memcpy(job->host.earlier_centres, job->centroids, (size_t)values * sizeof *job->centroids);
    }
    bool moved = true;
    *outcome = (hb_lloyd_outcome){0};
    for (job->iteration = 0; !outcome->converged && job->iteration < iters; job->iteration++) {
        HB_TRY((job->fp ? iterate_fp : iterate_cu)(job, &moved));
        if (has_tolerance && !job->fp) {
            HB_TRY(read_centres(job));
        }
        outcome->converged = !moved || (has_tolerance && hb_lloyd_step_is_small(&job->host, job->centroids));
    }
    outcome->iterations = job->iteration;
    return finish(job, moved, outcome);
}

/* The thesis has no design for test rows, so the host's passes label them. */
static hb_status predict(clustering *job, const hb_problem *whole, const double *centroids,
                         hb_answer *answer) {
    hb_rows *test, *labels;
    hb_phase(job->exec, "predict");
    memcpy(job->centroids, centroids, (size_t)(job->k * job->cols) * sizeof *centroids);
    HB_TRY(hb_rows_input(job->exec, &whole->test, &test));
    HB_TRY(hb_lloyd_predict(job->exec, &job->host, test, &labels));
    return hb_answer_gather(job->exec, answer, "test_labels", HB_INT32, 0, (hb_operand){.rows = labels});
}

hb_status hb_kmeans_on_opencl(hb_exec *exec, const hb_problem *whole, hb_answer *answer) {
    const double *params = whole->params.values;
    clustering job = {.exec = exec,
                      .fp = params[HB_KMEANS_DESIGN] == HB_KMEANS_FP,
                      .rows_on_host = whole->train.values,
                      .rows = whole->train.rows,
                      .cols = whole->train.cols,
                      .k = (int64_t)params[HB_KMEANS_K]};
    int32_t *labels;
    double *centroids;
    HB_TRY(hb_answer_add_array(answer, "labels", HB_INT32, job.rows, 0, &labels));
    HB_TRY(hb_answer_add_array(answer, "centroids", HB_FLOAT64, job.k, job.cols, &centroids));
    HB_TRY(open_job(&job, whole));
    hb_lloyd_outcome best = {.inertia = INFINITY}, outcome;
    for (int64_t number = 0; number < (int64_t)params[HB_KMEANS_STARTS]; number++) {
        HB_TRY(run_start(&job, whole, number, &outcome));
        if (number == 0 || hb_kmeans_improves(outcome.inertia, best.inertia)) {
            best = outcome;
            memcpy(labels, job.new_labels, (size_t)job.rows * sizeof *labels);
            memcpy(centroids, job.centroids, (size_t)(job.k * job.cols) * sizeof *centroids);
        }
    }
    hb_lloyd_add_metrics(best, answer);
    return whole->test.rows ? predict(&job, whole, centroids, answer) : HB_OK;
}
