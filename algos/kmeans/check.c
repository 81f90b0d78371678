/* Verifies a k-means answer. Its error is the share of the checked rows whose label is not their nearest
 * centroid. Only the run itself shows that the centroids are Lloyd's, so the check repeats it: whole where
 * that takes a few seconds, else as far as it can, beside the answer's history. */
#include "algos/kmeans/claim.h"
#include "algos/kmeans/plain_start.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const double tolerance = 1e-9;       /* float64 sums, taken in another order */
static const double float32_inertia = 1e-4; /* between whole runs, once a tie has gone the other way */

typedef struct {
    hb_kmeans_claim claim;
    const hb_answer *answer;
    hb_verdict *verdict;
    int64_t iters, iterations;
    double least_shift, allowed; /* `allowed` is the relative difference of two runs' inertia */
} inspection;

static hb_status check_labels(inspection *seen, const hb_matrix *rows, const int32_t *labels,
                              const char *kind) {
    hb_verdict *verdict = seen->verdict;
    hb_mislabelled found;
    HB_TRY(hb_find_mislabelled(&seen->claim, rows, labels, &found));
    verdict->checked_rows += found.checked;
    verdict->error = fmax(verdict->error, (double)found.count / (double)found.checked);
    if (found.count) {
        hb_verdict_reject(verdict,
                          "%" PRId64 " of %" PRId64
                          " checked %s are not labelled with their nearest centroid, such as row %" PRId64,
                          found.count, found.checked, kind, found.example);
    }
    if (found.checked < rows->rows) {
        hb_verdict_cover(verdict, "the labels of %" PRId64 " of %" PRId64 " %s", found.checked, rows->rows,
                         kind);
    }
    return HB_OK;
}

static hb_status check_metrics(const inspection *seen) {
    const hb_kmeans_claim *claim = &seen->claim;
    hb_verdict *verdict = seen->verdict;
    const double inertia = hb_answer_metric(seen->answer, "inertia"),
                 empty = hb_answer_metric(seen->answer, "empty_clusters");
    const bool converged = hb_answer_metric(seen->answer, "converged") == 1;
    hb_settling settling;
    HB_TRY(hb_measure_settling(claim, &settling));
    if (!(fabs(inertia - claim->inertia) <= fmax(tolerance, claim->ties) * claim->inertia)) {
        hb_verdict_reject(verdict, "the inertia is given as %.12g, but the labels and centroids give %.12g",
                          inertia, claim->inertia);
    }
    if (empty != (double)settling.empty_clusters) {
        hb_verdict_reject(verdict, "%" PRId64 " clusters are empty, not %g", settling.empty_clusters, empty);
    }
    if (seen->iterations < seen->iters && !converged) {
        hb_verdict_reject(verdict, "the run stopped early, but has not converged");
    }
    if (converged && seen->least_shift == 0 && settling.unsettled >= 0) {
        hb_verdict_reject(verdict,
                          "the run is said to have converged, but centroid %" PRId64
                          " is not the mean of its rows",
                          settling.unsettled);
    }
    return HB_OK;
}

static void compare_inertia(const inspection *seen, double expected) {
    if (!(fabs(seen->claim.inertia - expected) <= seen->allowed * expected)) {
        hb_verdict_reject(seen->verdict,
                          "the inertia is %.12g, but Lloyd's iterations from this start give %.12g",
                          seen->claim.inertia, expected);
    }
}

static hb_status set_start(inspection *seen, int64_t number) {
    hb_replay *replay = &seen->claim.replay;
    const hb_plain_starter starter = {replay->points, replay->k, replay->threads, hb_rough_distance};
    return hb_plain_kmeans_start(starter, seen->claim.whole, number, replay->centres);
}

/* Repeats the first `count` starts. The answer is the best of all starts, so none of these may beat it. */
static hb_status repeat_starts(inspection *seen, int64_t count, bool all) {
    double best = INFINITY;
    for (int64_t number = 0; number < count; number++) {
        HB_TRY(set_start(seen, number));
        const double inertia = hb_replay_run(&seen->claim.replay, seen->iters, seen->least_shift);
        best = hb_kmeans_improves(inertia, best) ? inertia : best;
    }
    if (all || hb_kmeans_improves(best, seen->claim.inertia)) {
        compare_inertia(seen, best);
    }
    return HB_OK;
}

/* An iteration that was skipped leaves no entry, or the one before it again. */
static bool has_gaps(const inspection *seen, const int64_t *history) {
    bool gaps = history[HB_HISTORY_MOVED] != seen->claim.whole->train.rows;
    for (int64_t iteration = 1; iteration < seen->iterations; iteration++) {
        const int64_t *entry = history + iteration * HB_HISTORY_WIDTH, *earlier = entry - HB_HISTORY_WIDTH;
        const bool settles =
            iteration + 1 == seen->iterations && hb_answer_metric(seen->answer, "converged") == 1;
        gaps |= (entry[HB_HISTORY_MOVED] <= 0 && !settles) ||
                memcmp(entry, earlier, HB_HISTORY_WIDTH * sizeof *entry) == 0;
    }
    return gaps;
}

/* Follows the history from the answer's own start. Rounding can explain a difference, so one does not reject
 * the answer: it has the rest of the run repeated, whatever that costs. */
static void follow_history(inspection *seen, const int64_t *history, double passes) {
    hb_replay *replay = &seen->claim.replay;
    bool to_the_end = passes > (double)seen->iterations || has_gaps(seen, history);
    for (int64_t iteration = 0; iteration < seen->iters; iteration++) {
        if (!to_the_end && (double)(iteration + 1) > passes) {
            hb_verdict_cover(seen->verdict,
                             "%" PRId64 " of %" PRId64 " iterations, and the history of the rest", iteration,
                             seen->iterations);
            return;
        }
        const hb_replayed_step step = hb_replay_step(replay, iteration == 0);
        if (!step.moved || step.shift < seen->least_shift) {
            break;
        }
        const int64_t *entry = history + iteration * HB_HISTORY_WIDTH;
        to_the_end = to_the_end || iteration + 1 == seen->iterations ||
                     entry[HB_HISTORY_MOVED] != step.moved || entry[HB_HISTORY_LABEL_SUM] != step.label_sum;
    }
    compare_inertia(seen, hb_replay_finish(replay));
}

static hb_status check_run(inspection *seen) {
    const hb_problem *whole = seen->claim.whole;
    hb_replay *replay = &seen->claim.replay;
    const int64_t k = replay->k, cols = whole->train.cols,
                  starts = (int64_t)whole->params.values[HB_KMEANS_STARTS];
    const hb_init init = whole->centres.rows ? HB_INIT_FIRST : (hb_init)whole->params.values[HB_KMEANS_INIT];
    const double passes = hb_replay_affordable_passes(replay),
                 run_passes = hb_plain_start_cost(init, k, &whole->train) / hb_replay_row_cost(k, cols) +
                              (double)seen->iterations + 1;
    const int64_t affordable = (int64_t)fmin(passes / run_passes, (double)starts);
    HB_TRY(repeat_starts(seen, affordable, affordable == starts));
    if (affordable == starts) {
        return HB_OK;
    }
    const double *start = hb_answer_array(seen->answer, "start", HB_FLOAT64, k, cols);
    const int64_t *history =
        hb_answer_array(seen->answer, "history", HB_INT64, seen->iterations, HB_HISTORY_WIDTH);
    if (!start || !history) {
        return repeat_starts(seen, starts, true); /* nothing else can vouch for it */
    }
    if (init == HB_INIT_FIRST) {
        HB_TRY(set_start(seen, 0));
    } else {
        hb_verdict_cover(seen->verdict, "the run from start.npy, but not the choice of that start");
        memcpy(replay->centres, start, (size_t)(k * cols) * sizeof *start);
    }
    follow_history(seen, history, passes);
    return HB_OK;
}

hb_status hb_kmeans_check(const hb_problem *whole, const hb_answer *answer, int threads,
                          hb_verdict *verdict) {
    const double *params = whole->params.values, iterations = hb_answer_metric(answer, "iterations");
    const bool exact = answer->ties == 0;
    HB_SCOPED_ARENA(scratch);
    inspection seen = {
        .answer = answer,
        .verdict = verdict,
        .iters = (int64_t)params[HB_KMEANS_ITERS],
        .least_shift =
            params[HB_KMEANS_TOL] > 0 ? params[HB_KMEANS_TOL] * hb_mean_variance(&whole->train) : 0,
        .allowed = exact ? tolerance : float32_inertia,
    };
    const hb_kmeans_claim *claim = &seen.claim;
    HB_TRY(hb_read_claim(&scratch, whole, answer, threads, &seen.claim, verdict));
    if (whole->test.rows && !claim->test_labels) {
        hb_verdict_reject(verdict, "test_labels are missing, or have the wrong type or shape");
    }
    if (!(iterations >= 1 && iterations <= params[HB_KMEANS_ITERS])) {
        hb_verdict_reject(verdict, "%g iterations are not between 1 and iters", iterations);
    }
    if (*verdict->wrong) {
        return HB_OK;
    }
    seen.iterations = (int64_t)iterations;
    verdict->signature =
        (hb_signature){exact ? hb_hash(claim->labels, whole->train.rows * (int64_t)sizeof(int32_t)) : 0,
                       claim->inertia, seen.allowed};
    HB_TRY(check_labels(&seen, &whole->train, claim->labels, "rows"));
    if (whole->test.rows) {
        HB_TRY(check_labels(&seen, &whole->test, claim->test_labels, "test rows"));
    }
    HB_TRY(check_metrics(&seen));
    return *verdict->wrong ? HB_OK : check_run(&seen);
}
