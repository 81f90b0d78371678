/* Verifies a Dirichlet answer: its arrays are the moments of its labels, its likelihood is theirs, and the
 * labels are what its model gives. Its error is the share of the checked rows with an implausible label. */
#include "algos/dirichlet/check.h"

#include <inttypes.h>
#include <math.h>

static const double tolerance = 1e-6; /* of a variance, and of a mean in deviations */

static bool draws_well_formed(const hb_mixture_claim *claim, hb_verdict *verdict) {
    const double *params = claim->problem->params.values;
    if (params[HB_DIRICHLET_METHOD] == HB_METHOD_MAHOUT) {
        return true;
    }
    if (!claim->draws) {
        hb_verdict_reject(verdict, "draws are missing, or have the wrong type or shape");
        return false;
    }
    for (int64_t row = 0; row < claim->problem->train.rows; row++) {
        if (claim->draws[row] < 0 || claim->draws[row] >= params[HB_DIRICHLET_MAX_CLUSTERS]) {
            hb_verdict_reject(verdict, "the draw %d of row %" PRId64 " is no row of last_model",
                              claim->draws[row], row);
            return false;
        }
    }
    return true;
}

static bool well_formed(const hb_mixture_claim *claim, hb_verdict *verdict) {
    if ((double)claim->clusters > claim->problem->params.values[HB_DIRICHLET_MAX_CLUSTERS]) {
        hb_verdict_reject(verdict, "%" PRId64 " clusters are more than max_clusters", claim->clusters);
        return false;
    }
    if (!claim->labels || !claim->weights || !claim->means || !claim->variances || !claim->last_model) {
        hb_verdict_reject(
            verdict,
            "labels, weights, means, variances or last_model are missing, or have the wrong type or shape");
        return false;
    }
    for (int64_t row = 0; row < claim->problem->train.rows; row++) {
        if (claim->labels[row] < 0 || claim->labels[row] >= claim->clusters) {
            hb_verdict_reject(verdict, "the label %d of row %" PRId64 " has no weight, mean and variance",
                              claim->labels[row], row);
            return false;
        }
    }
    return draws_well_formed(claim, verdict);
}

/* Sums about the first row, so that a constant column's variance is exactly 0. */
static void measure_columns(const hb_mixture_claim *claim) {
    const hb_matrix *points = &claim->problem->train;
    double *sums = claim->column_means, *squares = claim->column_variances;
    for (int64_t row = 0; row < points->rows; row++) {
        for (int64_t c = 0; c < points->cols; c++) {
            const double difference = (double)points->values[row * points->cols + c] - points->values[c];
            sums[c] += difference;
            squares[c] += difference * difference;
        }
    }
    for (int64_t c = 0; c < points->cols; c++) {
        const double offset = sums[c] / (double)points->rows;
        claim->column_means[c] = points->values[c] + offset;
        claim->column_variances[c] = squares[c] / (double)points->rows - offset * offset;
    }
}

/* `offset` and `square` are the mean difference from the claimed mean, and its mean square. */
static void check_moment(const hb_mixture_claim *claim, int64_t k, int64_t column, double offset,
                         double square, hb_verdict *verdict) {
    const int64_t i = k * claim->problem->train.cols + column;
    const double overall = claim->column_variances[column] > 0 ? claim->column_variances[column] : 1;
    const double rounding = 1e-14 * (fabs(claim->means[i]) + sqrt(overall));
    if (!(fabs(offset) <= tolerance * sqrt(square) + rounding) || !isfinite(offset)) {
        hb_verdict_reject(verdict, "cluster %" PRId64 "'s mean in column %" PRId64 " is %.3g from its rows'",
                          k, column, fabs(offset));
    }
    if (!(fabs(claim->variances[i] - square) <= tolerance * square + 1e-14 * overall + rounding * rounding) ||
        claim->variances[i] < 0) {
        hb_verdict_reject(
            verdict, "cluster %" PRId64 "'s variance in column %" PRId64 " is %.9g, but its rows' is %.9g", k,
            column, claim->variances[i], square);
    }
}

static hb_status check_moments(const hb_mixture_claim *claim, double claimed_clusters, hb_verdict *verdict) {
    const hb_matrix *points = &claim->problem->train;
    const int64_t cols = points->cols;
    HB_SCOPED_ARENA(scratch);
    double *counts, *sums, *squares, used = 0;
    HB_TRY(HB_NEW(&scratch, counts, claim->clusters));
    HB_TRY(HB_NEW(&scratch, sums, claim->clusters * cols));
    HB_TRY(HB_NEW(&scratch, squares, claim->clusters * cols));
    for (int64_t row = 0; row < points->rows; row++) {
        counts[claim->labels[row]]++;
        for (int64_t c = 0, i = claim->labels[row] * cols; c < cols; c++, i++) {
            const double difference = points->values[row * cols + c] - claim->means[i];
            sums[i] += difference;
            squares[i] += difference * difference;
        }
    }
    for (int64_t k = 0; k < claim->clusters; k++) {
        const double share = counts[k] / (double)points->rows;
        if (!(fabs(claim->weights[k] - share) <= tolerance * share)) {
            hb_verdict_reject(verdict, "cluster %" PRId64 "'s weight is %.9g, but it has %.9g of the rows", k,
                              claim->weights[k], share);
        }
        for (int64_t c = 0; counts[k] > 0 && c < cols; c++) {
            check_moment(claim, k, c, sums[k * cols + c] / counts[k], squares[k * cols + c] / counts[k],
                         verdict);
        }
        used += counts[k] > 0;
    }
    if (claimed_clusters != used) {
        hb_verdict_reject(verdict, "%g clusters are claimed, but the labels have %g", claimed_clusters, used);
    }
    return HB_OK;
}

static hb_status check_components(const hb_mixture_claim *claim, double clusters, hb_verdict *verdict) {
    const double *params = claim->problem->params.values;
    /* Under a large alpha, the posterior itself favours clusters that are alike. */
    const bool burnt_in = params[HB_DIRICHLET_METHOD] == HB_METHOD_GIBBS &&
                          params[HB_DIRICHLET_ITERS] >= 10 && params[HB_DIRICHLET_ALPHA] <= 10;
    if (hb_labelled_components(claim) > claim->clusters) {
        return hb_judge_joins(claim, burnt_in, verdict);
    }
    if (burnt_in) {
        hb_judge_differences(claim, claim->clusters, claim->weights, claim->variances, verdict);
        if (clusters == 1) {
            hb_judge_single_cluster(claim, verdict);
        }
    }
    return HB_OK;
}

/* One label that rounding flips leads a chain elsewhere, so the earlier sweeps cannot be repeated. */
static void check_history(const hb_problem *whole, const hb_answer *answer, hb_verdict *verdict) {
    const int64_t iters = (int64_t)whole->params.values[HB_DIRICHLET_ITERS];
    const int64_t *history = hb_answer_array(answer, "history", HB_INT64, iters, HB_SWEEP_WIDTH);
    if (!history) {
        hb_verdict_reject(verdict, "the history of %" PRId64 " sweeps is missing, or has the wrong shape",
                          iters);
        return;
    }
    for (int64_t sweep = 1; sweep <= iters; sweep++, history += HB_SWEEP_WIDTH) {
        if (history[HB_SWEEP_ROWS] != whole->train.rows) {
            hb_verdict_reject(verdict, "sweep %" PRId64 " labelled %" PRId64 " of the %" PRId64 " rows",
                              sweep, history[HB_SWEEP_ROWS], whole->train.rows);
        }
    }
    hb_verdict_cover(verdict,
                     "the last sweep, and that each earlier one labelled every row, but not how good a "
                     "mode the chain found");
}

hb_status hb_dirichlet_check(const hb_problem *whole, const hb_answer *answer, int threads,
                             hb_verdict *verdict) {
    const double *params = whole->params.values;
    const hb_array *weights = hb_answer_find(answer, "weights");
    const int64_t clusters = weights ? weights->rows : 0, cols = whole->train.cols;
    hb_mixture_claim claim = {
        .problem = whole,
        .threads = threads,
        .clusters = clusters,
        .labels = hb_answer_array(answer, "labels", HB_INT32, whole->train.rows, 0),
        .draws = params[HB_DIRICHLET_METHOD] == HB_METHOD_GIBBS
                     ? hb_answer_array(answer, "draws", HB_INT32, whole->train.rows, 0)
                     : NULL,
        .weights = hb_answer_array(answer, "weights", HB_FLOAT64, clusters, 0),
        .means = hb_answer_array(answer, "means", HB_FLOAT64, clusters, cols),
        .variances = hb_answer_array(answer, "variances", HB_FLOAT64, clusters, cols),
        .last_model = hb_answer_array(answer, "last_model", HB_FLOAT64,
                                      (int64_t)params[HB_DIRICHLET_MAX_CLUSTERS], HB_LAST_MEANS + 2 * cols),
    };
    if (!well_formed(&claim, verdict)) {
        return HB_OK;
    }
    HB_SCOPED_ARENA(scratch);
    HB_TRY(HB_NEW(&scratch, claim.column_means, cols));
    HB_TRY(HB_NEW(&scratch, claim.column_variances, cols));
    measure_columns(&claim);
    HB_TRY(check_moments(&claim, hb_answer_metric(answer, "clusters"), verdict));
    HB_TRY(check_components(&claim, hb_answer_metric(answer, "clusters"), verdict));
    HB_TRY(hb_judge_labels(&claim, verdict));
    check_history(whole, answer, verdict);
    double log_likelihood, allowance;
    HB_TRY(hb_recompute_likelihood(&claim, &log_likelihood, &allowance));
    const double claimed = hb_answer_metric(answer, "log_likelihood");
    if (!(fabs(claimed - log_likelihood) <= allowance)) {
        hb_verdict_reject(verdict, "the log-likelihood is given as %.12g, but the clusters give %.12g",
                          claimed, log_likelihood);
    }
    /* No signature: one label flipped by rounding can take a correct chain to another mode. */
    return HB_OK;
}
