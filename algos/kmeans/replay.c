/* A float64 product gives each centre the score |c|² / 2 - x·c, which is least for the nearest. Centres whose
 * scores are within rounding of the least are then measured directly. */
#include "algos/kmeans/replay.h"
#include "variants/threads.h"
#include "variants/vectors.h"

#include <cblas.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_SCORES = 1 << 21, LEAST_BLOCK_ROWS = 8, MOST_BLOCK_ROWS = 128 };
enum { INERTIA_PARTS = 64 }; /* fixed, so that the sum is the same on any number of threads */
static const double product_speed =
    5; /* of the BLAS, over that of the plain loops that samples are sized for */
static const double operations_per_thread = 1e10;

hb_status hb_replay_open(hb_arena *arena, const hb_matrix *points, int64_t k, int threads,
                         hb_replay *replay) {
    const int64_t cols = points->cols,
                  block_rows = hb_max(LEAST_BLOCK_ROWS, hb_min(MOST_BLOCK_ROWS, BLOCK_SCORES / k));
    *replay = (hb_replay){.points = points, .k = k, .threads = threads, .block_rows = block_rows};
    HB_TRY(HB_NEW(arena, replay->centres, k * cols));
    HB_TRY(HB_NEW(arena, replay->labels, points->rows));
    HB_TRY(HB_NEW(arena, replay->nearest, points->rows));
    HB_TRY(HB_NEW(arena, replay->origin, cols));
    HB_TRY(HB_NEW(arena, replay->centred, k * cols));
    HB_TRY(HB_NEW(arena, replay->half_norms, k));
    HB_TRY(HB_NEW(arena, replay->order, k));
    HB_TRY(HB_NEW(arena, replay->blocks, threads * block_rows * cols));
    HB_TRY(HB_NEW(arena, replay->scores, threads * block_rows * k));
    HB_TRY(HB_NEW(arena, replay->sums, k * cols));
    return HB_NEW(arena, replay->sizes, k);
}

/* Besides the product, each score is read twice, and each value is converted and summed. */
double hb_replay_row_cost(int64_t k, int64_t cols) {
    return ((double)k * (double)(cols + 24) + 48 * (double)cols + 400) / product_speed;
}

double hb_replay_affordable_passes(const hb_replay *replay) {
    const hb_matrix *points = replay->points;
    return operations_per_thread * replay->threads /
           (hb_replay_row_cost(replay->k, points->cols) * (double)points->rows);
}

/* Leaves x - origin in `centred`, and returns its squared length. */
HB_VECTORISED static double centre_row(const float *row, const double *origin, int64_t cols,
                                       double *centred) {
    double norm = 0;
#pragma omp simd reduction(+ : norm)
    for (int64_t c = 0; c < cols; c++) {
        centred[c] = row[c] - origin[c];
        norm += centred[c] * centred[c];
    }
    return norm;
}

HB_VECTORISED static int32_t nearest_to(const hb_replay *replay, const float *row, double norm,
                                        const double *products) {
    const int64_t cols = replay->points->cols, k = replay->k;
    const double *half_norms = replay->half_norms;
    const double rounding = 8 * (double)(cols + 8) * DBL_EPSILON; /* of a score, over (|x|² + |c|²) / 2 */
    double bar = INFINITY;
#pragma omp simd reduction(min : bar)
    for (int64_t cluster = 0; cluster < k; cluster++) {
        const double most = half_norms[cluster] * (1 + rounding) - products[cluster];
        bar = most < bar ? most : bar;
    }
    bar += rounding * norm;
    int64_t best = -1;
    double least = -1; /* until a second candidate makes it worth measuring */
    for (int64_t cluster = 0; cluster < k; cluster++) {
        if (half_norms[cluster] * (1 - rounding) - products[cluster] > bar) {
            continue;
        }
        if (best < 0) {
            best = cluster;
            continue;
        }
        least = least < 0 ? hb_defined_distance(replay->centres + best * cols, row, cols) : least;
        const double distance = hb_defined_distance(replay->centres + cluster * cols, row, cols);
        best = distance < least ? cluster : best;
        least = fmin(distance, least);
    }
    return (int32_t)best;
}

typedef struct {
    const hb_replay *replay;
    const hb_matrix *rows;
    hb_sample sample;
    int32_t *nearest;
} search;

static void search_block(void *context, int64_t begin, int64_t end, int thread) {
    const search *job = context;
    const hb_replay *replay = job->replay;
    const int64_t cols = job->rows->cols, k = replay->k;
    double *block = replay->blocks + thread * replay->block_rows * cols,
           *products = replay->scores + thread * replay->block_rows * k, norms[MOST_BLOCK_ROWS];
    const float *rows[MOST_BLOCK_ROWS];
    for (int64_t i = 0; i < end - begin; i++) {
        rows[i] = job->rows->values + hb_sample_row(&job->sample, begin + i) * cols;
        norms[i] = centre_row(rows[i], replay->origin, cols, block + i * cols);
    }
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)(end - begin), (int)k, (int)cols, 1, block,
                (int)cols, replay->centred, (int)cols, 0, products, (int)k);
    for (int64_t i = 0; i < end - begin; i++) {
        job->nearest[begin + i] = nearest_to(replay, rows[i], norms[i], products + i * k);
    }
}

static int compare_centres(const hb_replay *replay, int32_t a, int32_t b) {
    const int64_t cols = replay->points->cols;
    return memcmp(replay->centres + a * cols, replay->centres + b * cols, (size_t)cols * sizeof(double));
}

static int by_centre_then_index(const void *left, const void *right, void *replay) {
    const int32_t a = *(const int32_t *)left, b = *(const int32_t *)right;
    const int order = compare_centres(replay, a, b);
    return order ? order : a - b;
}

/* A copy of an earlier centre loses every tie, so an infinite score spares measuring it. */
static void rule_out_copies(hb_replay *replay) {
    int32_t *order = replay->order;
    for (int32_t cluster = 0; cluster < replay->k; cluster++) {
        order[cluster] = cluster;
    }
    qsort_r(order, (size_t)replay->k, sizeof *order, by_centre_then_index, replay);
    for (int64_t i = 1; i < replay->k; i++) {
        if (compare_centres(replay, order[i - 1], order[i]) == 0) {
            replay->half_norms[order[i]] = INFINITY;
        }
    }
}

void hb_replay_nearest(hb_replay *replay, const hb_matrix *rows, hb_sample sample, int32_t *nearest) {
    const int64_t cols = rows->cols;
    /* The middle one of three rows' values is near most rows, whatever the outliers. */
    const float *a = rows->values, *b = a + rows->rows / 2 * cols, *c = a + (rows->rows - 1) * cols;
    for (int64_t i = 0; i < cols; i++) {
        replay->origin[i] = fmaxf(fminf(a[i], b[i]), fminf(fmaxf(a[i], b[i]), c[i]));
    }
    for (int64_t cluster = 0; cluster < replay->k; cluster++) {
        replay->half_norms[cluster] = 0;
        for (int64_t i = cluster * cols; i < (cluster + 1) * cols; i++) {
            replay->centred[i] = replay->centres[i] - replay->origin[i - cluster * cols];
            replay->half_norms[cluster] += replay->centred[i] * replay->centred[i] / 2;
        }
    }
    rule_out_copies(replay);
    hb_parallel_for(replay->threads, sample.count, replay->block_rows, search_block,
                    &(search){replay, rows, sample, nearest});
}

/* A thread takes whole clusters, so that each sum is taken in the order of the rows. */
HB_VECTORISED static void sum_clusters(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const hb_replay *replay = context;
    const int64_t cols = replay->points->cols;
    memset(replay->sums + begin * cols, 0, (size_t)((end - begin) * cols) * sizeof *replay->sums);
    for (int64_t row = 0; row < replay->points->rows; row++) {
        const int64_t label = replay->labels[row];
        if (label >= begin && label < end) {
            const float *values = replay->points->values + row * cols;
            double *sums = replay->sums + label * cols;
#pragma omp simd
            for (int64_t c = 0; c < cols; c++) {
                sums[c] += values[c];
            }
        }
    }
}

static hb_sample all_rows(const hb_replay *replay) {
    return (hb_sample){replay->points->rows, replay->points->rows, 0};
}

hb_replayed_step hb_replay_step(hb_replay *replay, bool first) {
    const int64_t cols = replay->points->cols;
    hb_replayed_step step = {0};
    hb_replay_nearest(replay, replay->points, all_rows(replay), replay->nearest);
    memset(replay->sizes, 0, (size_t)replay->k * sizeof *replay->sizes);
    for (int64_t row = 0; row < replay->points->rows; row++) {
        step.moved += first || replay->labels[row] != replay->nearest[row];
        step.label_sum += replay->labels[row] = replay->nearest[row];
        replay->sizes[replay->labels[row]]++;
    }
    hb_parallel_for(replay->threads, replay->k, hb_divide_up(replay->k, replay->threads), sum_clusters,
                    replay);
    for (int64_t cluster = 0; cluster < replay->k; cluster++) {
        for (int64_t i = cluster * cols; replay->sizes[cluster] > 0 && i < (cluster + 1) * cols; i++) {
            const double mean = replay->sums[i] / replay->sizes[cluster];
            step.shift += (mean - replay->centres[i]) * (mean - replay->centres[i]);
            replay->centres[i] = mean;
        }
    }
    return step;
}

double hb_replay_finish(hb_replay *replay) {
    hb_replay_nearest(replay, replay->points, all_rows(replay), replay->labels);
    return hb_inertia_of(replay->points, replay->labels, replay->centres, replay->threads);
}

double hb_replay_run(hb_replay *replay, int64_t iters, double least_shift) {
    for (int64_t iteration = 0; iteration < iters; iteration++) {
        const hb_replayed_step step = hb_replay_step(replay, iteration == 0);
        if (!step.moved || step.shift < least_shift) {
            break;
        }
    }
    return hb_replay_finish(replay);
}

typedef struct {
    const hb_matrix *points;
    const int32_t *labels;
    const double *centres;
    double parts[INERTIA_PARTS];
} inertia_sum;

static void sum_part(void *context, int64_t part, int64_t end, int thread) {
    (void)end, (void)thread;
    inertia_sum *job = context;
    const int64_t rows = job->points->rows, cols = job->points->cols;
    double sum = 0;
    for (int64_t row = rows * part / INERTIA_PARTS; row < rows * (part + 1) / INERTIA_PARTS; row++) {
        sum +=
            hb_rough_distance(job->centres + job->labels[row] * cols, job->points->values + row * cols, cols);
    }
    job->parts[part] = sum;
}

double hb_inertia_of(const hb_matrix *points, const int32_t *labels, const double *centres, int threads) {
    inertia_sum job = {.points = points, .labels = labels, .centres = centres};
    hb_parallel_for(threads, INERTIA_PARTS, 1, sum_part, &job);
    double inertia = 0;
    for (int part = 0; part < INERTIA_PARTS; part++) {
        inertia += job.parts[part];
    }
    return inertia;
}
