#include "algos/kmeans/claim.h"
#include "variants/threads.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* What float64 sums may lose of a column's own size. Rows that have left a cluster add a little of the whole
 * row's, since the tally is summed afresh by that. */
static const double column_rounding = 1e-9, row_rounding = 1e-11;

static void check_range(const int32_t *labels, int64_t rows, int64_t k, hb_verdict *verdict) {
    for (int64_t row = 0; row < rows && !*verdict->wrong; row++) {
        if (labels[row] < 0 || labels[row] >= k) {
            hb_verdict_reject(verdict, "row %" PRId64 " has the label %d, which is no cluster", row,
                              labels[row]);
        }
    }
}

hb_status hb_read_claim(hb_arena *arena, const hb_problem *whole, const hb_answer *answer, int threads,
                        hb_kmeans_claim *claim, hb_verdict *verdict) {
    const hb_matrix *points = &whole->train;
    const int64_t k = (int64_t)whole->params.values[HB_KMEANS_K];
    *claim = (hb_kmeans_claim){
        .whole = whole,
        .k = k,
        .labels = hb_answer_array(answer, "labels", HB_INT32, points->rows, 0),
        .test_labels = hb_answer_array(answer, "test_labels", HB_INT32, whole->test.rows, 0),
        .centroids = hb_answer_array(answer, "centroids", HB_FLOAT64, k, points->cols),
        .ties = answer->ties,
    };
    if (!claim->labels || !claim->centroids) {
        hb_verdict_reject(verdict, "labels or centroids are missing, or have the wrong type or shape");
        return HB_OK;
    }
    check_range(claim->labels, points->rows, k, verdict);
    check_range(claim->test_labels, claim->test_labels ? whole->test.rows : 0, k, verdict);
    for (int64_t i = 0; i < k * points->cols; i++) {
        if (!(fabs(claim->centroids[i]) <= 1e100)) { /* beyond it, squares could overflow */
            hb_verdict_reject(verdict, "centroid %" PRId64 " is not finite", i / points->cols);
        }
    }
    if (*verdict->wrong) {
        return HB_OK;
    }
    claim->inertia = hb_inertia_of(points, claim->labels, claim->centroids, threads);
    return hb_replay_open(arena, points, k, threads, &claim->replay);
}

hb_status hb_find_mislabelled(hb_kmeans_claim *claim, const hb_matrix *rows, const int32_t *labels,
                              hb_mislabelled *found) {
    const int64_t cols = rows->cols;
    const hb_sample sample = hb_sample_rows(rows->rows, hb_replay_row_cost(claim->k, cols),
                                            claim->replay.threads, claim->whole->seed);
    HB_SCOPED_ARENA(scratch);
    int32_t *nearest;
    HB_TRY(HB_NEW(&scratch, nearest, sample.count));
    memcpy(claim->replay.centres, claim->centroids, (size_t)(claim->k * cols) * sizeof(double));
    hb_replay_nearest(&claim->replay, rows, sample, nearest);
    *found = (hb_mislabelled){.checked = sample.count};
    for (int64_t i = 0; i < sample.count; i++) {
        const int64_t row = hb_sample_row(&sample, i);
        if (labels[row] == nearest[i]) {
            continue;
        }
        const float *point = rows->values + row * cols;
        const double own = hb_defined_distance(claim->centroids + labels[row] * cols, point, cols),
                     least = hb_defined_distance(claim->centroids + nearest[i] * cols, point, cols);
        if (claim->ties == 0 || !(own <= least * (1 + claim->ties))) {
            found->count++;
            found->example = row;
        }
    }
    return HB_OK;
}

typedef struct {
    const hb_kmeans_claim *claim;
    double *offsets, *masses; /* for each cluster's columns: the sums of x - centroid, and of |x| */
    double *sizes;
} cluster_sums;

/* A thread takes whole clusters, so that each sum is taken in the order of the rows. */
static void sum_offsets(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const cluster_sums *sums = context;
    const hb_kmeans_claim *claim = sums->claim;
    const hb_matrix *points = &claim->whole->train;
    const int64_t cols = points->cols;
    for (int64_t row = 0; row < points->rows; row++) {
        const int64_t label = claim->labels[row];
        if (label < begin || label >= end) {
            continue;
        }
        sums->sizes[label]++;
        for (int64_t c = 0, i = label * cols; c < cols; c++, i++) {
            sums->offsets[i] += points->values[row * cols + c] - claim->centroids[i];
            sums->masses[i] += fabsf(points->values[row * cols + c]);
        }
    }
}

hb_status hb_measure_settling(const hb_kmeans_claim *claim, hb_settling *settling) {
    const int64_t cols = claim->whole->train.cols;
    const int threads = claim->replay.threads;
    HB_SCOPED_ARENA(scratch);
    double *offsets, *masses, *sizes;
    HB_TRY(HB_NEW(&scratch, offsets, claim->k * cols));
    HB_TRY(HB_NEW(&scratch, masses, claim->k * cols));
    HB_TRY(HB_NEW(&scratch, sizes, claim->k));
    hb_parallel_for(threads, claim->k, hb_divide_up(claim->k, threads), sum_offsets,
                    &(cluster_sums){claim, offsets, masses, sizes});
    *settling = (hb_settling){.unsettled = -1};
    for (int64_t cluster = 0; cluster < claim->k; cluster++) {
        double mass = 0;
        for (int64_t i = cluster * cols; i < (cluster + 1) * cols; i++) {
            mass += masses[i];
        }
        for (int64_t i = cluster * cols; i < (cluster + 1) * cols; i++) {
            settling->gain += offsets[i] * offsets[i] / fmax(sizes[cluster], 1);
            if (!(fabs(offsets[i]) <= column_rounding * masses[i] + row_rounding * mass)) {
                settling->unsettled = cluster;
            }
        }
        settling->empty_clusters += sizes[cluster] == 0;
    }
    return HB_OK;
}
