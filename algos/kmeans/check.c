/* Verifies a k-means answer. Its error is the share of the checked rows whose label is not their nearest
 * centroid. */
#include "algos/checking.h"
#include "algos/kmeans/kmeans.h"
#include "variants/threads.h"

#include <inttypes.h>
#include <math.h>

static const double tolerance = 1e-9;        /* float64 sums, taken in another order */
static const double float32_inertia = 1e-4;  /* between whole runs, once a tie has gone the other way */
static const double replay_operations = 1e9; /* about a second of the textbook's loops */

typedef struct {
    int64_t wrong, example;
} finding;

typedef struct {
    const hb_matrix *points;
    int64_t k;
    const int32_t *labels;
    const double *centroids;
    double ties;
    hb_sample sample;
    finding *findings; /* for each thread */
} inspection;

static bool is_nearest(const inspection *seen, int64_t row) {
    const int64_t cols = seen->points->cols, label = seen->labels[row];
    const float *point = seen->points->values + row * cols;
    const double *own = seen->centroids + label * cols;
    const double close = hb_rough_distance(own, point, cols) * (1 + HB_REORDERING);
    for (int64_t cluster = 0; cluster < seen->k; cluster++) {
        const double *other = seen->centroids + cluster * cols;
        if (cluster == label || hb_rough_distance(other, point, cols) > close) {
            continue;
        }
        const double theirs = hb_defined_distance(other, point, cols),
                     ours = hb_defined_distance(own, point, cols);
        if (!(cluster < label && seen->ties == 0 ? ours < theirs : ours <= theirs * (1 + seen->ties))) {
            return false;
        }
    }
    return true;
}

static void search_rows(void *context, int64_t begin, int64_t end, int thread) {
    const inspection *seen = context;
    for (int64_t i = begin; i < end; i++) {
        const int64_t row = hb_sample_row(&seen->sample, i);
        if (!is_nearest(seen, row)) {
            seen->findings[thread] = (finding){seen->findings[thread].wrong + 1, row};
        }
    }
}

static hb_status find_mislabelled(inspection *seen, int threads, finding *found) {
    HB_SCOPED_ARENA(scratch);
    HB_TRY(HB_NEW(&scratch, seen->findings, threads));
    hb_parallel_for(threads, seen->sample.count, 256, search_rows, seen);
    finding all = {0};
    for (int thread = 0; thread < threads; thread++) {
        all = (finding){all.wrong + seen->findings[thread].wrong,
                        hb_max(all.example, seen->findings[thread].example)};
    }
    *found = all;
    return HB_OK;
}

static hb_status check_labels(inspection *seen, int threads, hb_verdict *verdict) {
    finding all;
    HB_TRY(find_mislabelled(seen, threads, &all));
    verdict->checked_rows = seen->sample.count;
    verdict->error = (double)all.wrong / (double)seen->sample.count;
    if (all.wrong) {
        hb_verdict_reject(verdict,
                          "%" PRId64 " of %" PRId64
                          " checked rows are not labelled with their nearest centroid, such as row %" PRId64,
                          all.wrong, seen->sample.count, all.example);
    }
    return HB_OK;
}

static double inertia_of(const inspection *seen) {
    const hb_matrix *points = seen->points;
    double inertia = 0;
    for (int64_t row = 0; row < points->rows; row++) {
        inertia += hb_rough_distance(seen->centroids + seen->labels[row] * points->cols,
                                     points->values + row * points->cols, points->cols);
    }
    return inertia;
}

/* A run that stopped early has settled, so each centroid is the mean of its rows. */
static hb_status check_settled(const inspection *seen, hb_verdict *verdict) {
    const int64_t cols = seen->points->cols;
    HB_SCOPED_ARENA(scratch);
    double *offsets, *masses;
    HB_TRY(HB_NEW(&scratch, offsets, seen->k * cols));
    HB_TRY(HB_NEW(&scratch, masses, seen->k));
    for (int64_t row = 0; row < seen->points->rows; row++) {
        const int64_t label = seen->labels[row];
        double mass = 0;
        for (int64_t c = 0; c < cols; c++) {
            offsets[label * cols + c] +=
                seen->points->values[row * cols + c] - seen->centroids[label * cols + c];
            mass += fabsf(seen->points->values[row * cols + c]);
        }
        masses[label] += mass;
    }
    for (int64_t i = 0; i < seen->k * cols; i++) {
        if (!(fabs(offsets[i]) <= tolerance * masses[i / cols])) {
            hb_verdict_reject(verdict,
                              "the run stopped early, but centroid %" PRId64 " is not the mean of its rows",
                              i / cols);
        }
    }
    return HB_OK;
}

/* Only the whole run shows that these are Lloyd's centroids. Where it is too long to repeat, the variants'
 * agreement has to show it. */
static hb_status check_by_replay(const hb_problem *whole, double inertia, double allowed,
                                 hb_verdict *verdict) {
    HB_SCOPED_ARENA(scratch);
    hb_answer replay = {.arena = &scratch};
    HB_TRY(hb_kmeans_textbook(whole, &replay));
    const double expected = hb_answer_metric(&replay, "inertia");
    if (!(fabs(inertia - expected) <= allowed * expected)) {
        hb_verdict_reject(verdict, "the inertia is %.12g, but Lloyd's iterations from this start give %.12g",
                          inertia, expected);
    }
    return HB_OK;
}

static bool well_formed(const inspection *seen, hb_verdict *verdict) {
    if (!seen->labels || !seen->centroids) {
        hb_verdict_reject(verdict, "labels or centroids are missing, or have the wrong type or shape");
        return false;
    }
    for (int64_t row = 0; row < seen->points->rows; row++) {
        if (seen->labels[row] < 0 || seen->labels[row] >= seen->k) {
            hb_verdict_reject(verdict, "row %" PRId64 " has the label %d, which is no cluster", row,
                              seen->labels[row]);
            return false;
        }
    }
    for (int64_t i = 0; i < seen->k * seen->points->cols; i++) {
        if (!isfinite(seen->centroids[i])) {
            hb_verdict_reject(verdict, "centroid %" PRId64 " is not finite", i / seen->points->cols);
            return false;
        }
    }
    return true;
}

static inspection inspect(const hb_problem *whole, const hb_answer *answer, int threads) {
    const hb_matrix *points = &whole->train;
    const int64_t k = (int64_t)whole->params.values[HB_KMEANS_K];
    return (inspection){
        .points = points,
        .k = k,
        .labels = hb_answer_array(answer, "labels", HB_INT32, points->rows, 0),
        .centroids = hb_answer_array(answer, "centroids", HB_FLOAT64, k, points->cols),
        .ties = answer->ties,
        .sample = hb_sample_rows(points->rows, (double)k * (double)points->cols, threads, whole->seed),
    };
}

hb_status hb_kmeans_check(const hb_problem *whole, const hb_answer *answer, int threads,
                          hb_verdict *verdict) {
    const hb_matrix *points = &whole->train;
    const int64_t k = (int64_t)whole->params.values[HB_KMEANS_K];
    const double iters = whole->params.values[HB_KMEANS_ITERS],
                 row_operations = (double)k * (double)points->cols;
    inspection seen = inspect(whole, answer, threads);
    if (!well_formed(&seen, verdict)) {
        return HB_OK;
    }
    HB_TRY(check_labels(&seen, threads, verdict));

    const double inertia = inertia_of(&seen), claimed = hb_answer_metric(answer, "inertia");
    if (!(fabs(claimed - inertia) <= fmax(tolerance, seen.ties) * inertia)) {
        hb_verdict_reject(verdict, "the inertia is given as %.12g, but the labels and centroids give %.12g",
                          claimed, inertia);
    }
    const double iterations = hb_answer_metric(answer, "iterations");
    if (!(iterations >= 1 && iterations <= iters)) {
        hb_verdict_reject(verdict, "%g iterations are not between 1 and iters", iterations);
    } else if (iterations < iters) {
        HB_TRY(check_settled(&seen, verdict));
    }
    const bool exact = seen.ties == 0;
    const double allowed = exact ? tolerance : float32_inertia;
    if (!verdict->wrong[0] && (double)points->rows * row_operations * iterations <= replay_operations) {
        HB_TRY(check_by_replay(whole, inertia, allowed, verdict));
    }
    verdict->signature = (hb_signature){
        exact ? hb_hash(seen.labels, points->rows * (int64_t)sizeof(int32_t)) : 0, inertia, allowed};
    return HB_OK;
}

/* How much moving each centroid to the mean of its rows would lower the inertia. Infinite where more clusters
 * are empty than need be, since one cluster of all the rows has settled too. */
static hb_status gain_from_moving(const inspection *seen, double most_empty, double *gain) {
    const int64_t cols = seen->points->cols;
    HB_SCOPED_ARENA(scratch);
    double *offsets, *sizes;
    HB_TRY(HB_NEW(&scratch, offsets, seen->k * cols));
    HB_TRY(HB_NEW(&scratch, sizes, seen->k));
    for (int64_t row = 0; row < seen->points->rows; row++) {
        sizes[seen->labels[row]]++;
        for (int64_t c = 0, i = seen->labels[row] * cols; c < cols; c++, i++) {
            offsets[i] += seen->points->values[row * cols + c] - seen->centroids[i];
        }
    }
    double empty = 0;
    for (int64_t cluster = 0; cluster < seen->k; cluster++) {
        empty += sizes[cluster] == 0;
    }
    *gain = empty > most_empty ? INFINITY : 0;
    for (int64_t i = 0; i < seen->k * cols; i++) {
        const int64_t cluster = i / cols;
        *gain += offsets[i] * offsets[i] / fmax(sizes[cluster], 1);
    }
    return HB_OK;
}

/* An inertia of 0 is no unit for the little that rounding the centroids leaves. */
static double unit_of_inertia(const hb_matrix *points, double expected) {
    double squares = 0;
    for (int64_t i = 0; expected == 0 && i < points->rows * points->cols; i++) {
        squares += (double)points->values[i] * points->values[i];
    }
    return expected > 0 ? expected : squares > 0 ? squares : 1;
}

hb_status hb_kmeans_assess(hb_assessment *assessment) {
    inspection seen = inspect(assessment->whole, assessment->answer, assessment->threads);
    seen.ties = HB_FLOAT32_TIES;
    if (!well_formed(&seen, assessment->verdict)) {
        return HB_OK;
    }
    finding found;
    HB_TRY(find_mislabelled(&seen, assessment->threads, &found));
    assessment->verdict->checked_rows = seen.sample.count;
    hb_assess_share(assessment, found.wrong, seen.sample.count,
                    "checked rows are not labelled with their nearest centroid");

    const double inertia = inertia_of(&seen), claimed = hb_answer_metric(assessment->answer, "inertia"),
                 expected = hb_answer_metric(assessment->reference, "inertia"),
                 unit = unit_of_inertia(seen.points, expected);
    if (!isnan(claimed)) {
        hb_assess(assessment, fabs(claimed - inertia) / unit, HB_OUTSIDE_ROUNDING,
                  "the inertia is given as %.9g, but the labels and centroids give %.9g", claimed, inertia);
    }
    /* From a start that we do not know, any settled clustering is right. */
    double gain = INFINITY;
    if (assessment->any_start) {
        HB_TRY(gain_from_moving(&seen, hb_answer_metric(assessment->reference, "empty_clusters"), &gain));
    }
    if (gain < fabs(inertia - expected)) {
        hb_assess(
            assessment, gain / unit, HB_OUTSIDE_ROUNDING,
            "the centroids are not the means of their rows, which would give an inertia of %.9g, not %.9g",
            inertia - gain, inertia);
    } else {
        hb_assess(assessment, fabs(inertia - expected) / unit, HB_OUTSIDE_ROUNDING,
                  "the inertia is %.9g, but Lloyd's iterations from the start give %.9g", inertia, expected);
    }
    return HB_OK;
}
