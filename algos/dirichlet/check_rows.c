#include "algos/checking.h"
#include "algos/dirichlet/check.h"
#include "algos/dirichlet/draws.h"
#include "variants/threads.h"
#include "variants/vectors.h"

#include <inttypes.h>
#include <math.h>

static const double impossible = 45; /* nats: a fair draw has no such label in 10^12 rows */
static const double most_deviations = 7;
static const double draw_slack = 0.01; /* of a cluster's probability, beyond the rounding of its score */

typedef struct {
    double log_likelihood, allowance;
    double implausible, example;
    double excess, variance; /* of the draws' surprise, over what fair draws have on average */
    double undrawn;          /* rows whose random numbers do not lead to their draws */
} findings;

typedef struct {
    const hb_mixture_claim *claim;
    int64_t clusters, cols;
    double *constants, *means, *precisions;
    double *blurs;  /* how far rounding to float32 can move a cluster's mean, in deviations */
    double *labels; /* that each cluster's rows carry */
    hb_sample sample;
    double *scores;  /* for each thread */
    findings *found; /* likewise */
} mixture;

static hb_status open_mixture(hb_arena *arena, const hb_mixture_claim *claim, int64_t most, mixture *model) {
    const int64_t cols = claim->problem->train.cols;
    *model = (mixture){.claim = claim, .cols = cols};
    HB_TRY(HB_NEW(arena, model->constants, most));
    HB_TRY(HB_NEW(arena, model->means, most * cols));
    HB_TRY(HB_NEW(arena, model->precisions, most * cols));
    HB_TRY(HB_NEW(arena, model->blurs, most));
    HB_TRY(HB_NEW(arena, model->labels, most));
    HB_TRY(HB_NEW(arena, model->scores, most * claim->threads));
    return HB_NEW(arena, model->found, claim->threads);
}

static void add_cluster(mixture *model, double label, double log_weight, const double *means,
                        const double *variances) {
    const hb_mixture_claim *claim = model->claim;
    const int64_t k = model->clusters++;
    double squared_blur = 0;
    model->constants[k] = log_weight;
    for (int64_t c = 0; c < model->cols; c++) {
        const double overall = claim->column_variances[c];
        const double variance = hb_likelihood_variance(variances[c], overall);
        const double reach =
            fmin(fabs(means[c]), fabs(means[c] - claim->column_means[c]) + 8 * sqrt(overall));
        model->means[k * model->cols + c] = means[c];
        model->precisions[k * model->cols + c] = 1 / variance;
        model->constants[k] -= log(2 * M_PI * variance) / 2;
        squared_blur += 0x1p-46 * reach * reach / variance;
    }
    model->blurs[k] = sqrt(squared_blur);
    model->labels[k] = label;
}

static hb_status open_claimed(hb_arena *arena, const hb_mixture_claim *claim, mixture *model) {
    HB_TRY(open_mixture(arena, claim, claim->clusters, model));
    for (int64_t k = 0; k < claim->clusters; k++) {
        if (claim->weights[k] > 0) {
            add_cluster(model, (double)k, log(claim->weights[k]), claim->means + k * model->cols,
                        claim->variances + k * model->cols);
        }
    }
    return HB_OK;
}

static hb_status open_last(hb_arena *arena, const hb_mixture_claim *claim, mixture *model) {
    const int64_t clusters = (int64_t)claim->problem->params.values[HB_DIRICHLET_MAX_CLUSTERS];
    HB_TRY(open_mixture(arena, claim, clusters, model));
    for (int64_t k = 0; k < clusters; k++) {
        const double *row = claim->last_model + k * (HB_LAST_MEANS + 2 * model->cols);
        add_cluster(model, row[HB_LAST_LABEL], row[HB_LAST_LOG_WEIGHT], row + HB_LAST_MEANS,
                    row + HB_LAST_MEANS + model->cols);
    }
    return HB_OK;
}

/* Returns the cluster with the highest score. */
HB_VECTORISED static int64_t score_row(const mixture *model, int64_t row, double *scores) {
    const int64_t cols = model->cols;
    const float *values = model->claim->problem->train.values + row * cols;
    int64_t best = 0;
    for (int64_t k = 0; k < model->clusters; k++) {
        const double *means = model->means + k * cols, *precisions = model->precisions + k * cols;
        double squared = 0;
#pragma omp simd reduction(+ : squared)
        for (int64_t c = 0; c < cols; c++) {
            squared += (values[c] - means[c]) * (values[c] - means[c]) * precisions[c];
        }
        scores[k] = model->constants[k] - squared / 2;
        best = scores[k] > scores[best] ? k : best;
    }
    return best;
}

/* How far float32 arithmetic can move a score: through the mean, and in the sums. */
static double rounding_of(const mixture *model, const double *scores, int64_t k) {
    const double half_square = model->constants[k] - scores[k], blur = model->blurs[k];
    return blur * (sqrt(2 * half_square) + blur / 2) +
           1e-6 * sqrt((double)model->cols) * (half_square + (double)model->cols + 10);
}

typedef struct {
    double log_total;      /* of the weights times densities */
    double mean, variance; /* of a fair draw's surprise, which is minus its log probability */
} posterior;

static posterior posterior_of(const mixture *model, const double *scores, int64_t best) {
    double total = 0, gaps = 0, squares = 0;
    for (int64_t k = 0; k < model->clusters; k++) {
        const double gap = scores[best] - scores[k];
        if (!(gap > impossible)) {
            const double mass = exp(-gap);
            total += mass;
            gaps += mass * gap;
            squares += mass * gap * gap;
        }
    }
    const double gap = gaps / total;
    return (posterior){scores[best] + log(total), gap + log(total), fmax(squares / total - gap * gap, 0)};
}

static void add_findings(findings *all, findings more) {
    *all = (findings){all->log_likelihood + more.log_likelihood,
                      all->allowance + more.allowance,
                      all->implausible + more.implausible,
                      fmax(all->example, more.example),
                      all->excess + more.excess,
                      all->variance + more.variance,
                      all->undrawn + more.undrawn};
}

static void measure_rows(void *context, int64_t begin, int64_t end, int thread) {
    const mixture *model = context;
    double *scores = model->scores + thread * model->clusters;
    findings found = {0};
    for (int64_t row = begin; row < end; row++) {
        const int64_t best = score_row(model, row, scores);
        found.log_likelihood += posterior_of(model, scores, best).log_total;
        found.allowance += rounding_of(model, scores, best);
    }
    add_findings(&model->found[thread], found);
}

/* Whether the last sweep's random numbers give the row the cluster `own`, for some scores within rounding of
 * these. A draw that is left from an earlier sweep is fair too, but not this one. */
static bool is_drawn(const mixture *model, const double *scores, int64_t best, int64_t row, int64_t own) {
    const hb_problem *problem = model->claim->problem;
    double total = 0, total_slack = 0;
    for (int64_t first = 0; first < model->clusters; first += HB_GROUP) {
        double mass = 0, slack = 0, before = 0, through = 0;
        for (int64_t k = first; k < hb_min(first + HB_GROUP, model->clusters); k++) {
            const double gap = scores[best] - scores[k];
            before = k == own ? mass : before;
            if (gap <= impossible || (model->blurs[k] > draw_slack && isfinite(gap))) {
                mass += exp(-gap);
                slack += exp(rounding_of(model, scores, k) + draw_slack - gap) - exp(-gap);
            }
            through = k == own ? mass : through;
        }
        total += mass;
        total_slack += slack;
        if (own >= first + HB_GROUP) {
            continue;
        }
        const hb_row_draw draw = hb_draw_for_row(
            problem->seed, (uint32_t)problem->params.values[HB_DIRICHLET_ITERS], row, first / HB_GROUP);
        const double shortfall = draw.takeover * total - mass, target = draw.within * mass;
        if (own >= first ? shortfall > total_slack || target < before - slack || target > through + slack
                         : shortfall < -total_slack) {
            return false;
        }
    }
    return true;
}

static void judge_draw(const mixture *model, const double *scores, int64_t best, int64_t row,
                       findings *found) {
    const int64_t own = model->claim->draws[row];
    const double rounding = rounding_of(model, scores, own) + rounding_of(model, scores, best);
    const posterior fair = posterior_of(model, scores, best);
    found->undrawn +=
        !(scores[best] - scores[own] <= impossible + rounding) || !is_drawn(model, scores, best, row, own);
    found->excess += fair.log_total - scores[own] - fair.mean;
    found->variance += fair.variance;
    found->allowance += own == best ? rounding * fair.mean : rounding;
}

/* Whether a cluster with the label has the highest score, within rounding. */
static bool is_plausible(const mixture *model, const double *scores, int64_t best, int32_t label) {
    for (int64_t k = 0; k < model->clusters; k++) {
        if (model->labels[k] == label &&
            scores[best] - scores[k] <= rounding_of(model, scores, k) + rounding_of(model, scores, best)) {
            return true;
        }
    }
    return false;
}

static void judge_rows(void *context, int64_t begin, int64_t end, int thread) {
    const mixture *model = context;
    const hb_mixture_claim *claim = model->claim;
    double *scores = model->scores + thread * model->clusters;
    findings found = {0};
    for (int64_t i = begin; i < end; i++) {
        const int64_t row = hb_sample_row(&model->sample, i);
        const int64_t best = score_row(model, row, scores);
        if (!is_plausible(model, scores, best, claim->labels[row])) {
            found.implausible++;
            found.example = (double)row;
        }
        if (claim->draws) {
            judge_draw(model, scores, best, row, &found);
        }
    }
    add_findings(&model->found[thread], found);
}

static findings survey(mixture *model, int64_t rows, void (*work)(void *, int64_t, int64_t, int)) {
    hb_parallel_for(model->claim->threads, rows, 1024, work, model);
    findings all = {0};
    for (int thread = 0; thread < model->claim->threads; thread++) {
        add_findings(&all, model->found[thread]);
    }
    return all;
}

hb_status hb_recompute_likelihood(const hb_mixture_claim *claim, double *log_likelihood, double *allowance) {
    HB_SCOPED_ARENA(scratch);
    mixture model;
    HB_TRY(open_claimed(&scratch, claim, &model));
    const findings all = survey(&model, claim->problem->train.rows, measure_rows);
    *log_likelihood = all.log_likelihood;
    *allowance = all.allowance;
    return HB_OK;
}

hb_status hb_judge_labels(const hb_mixture_claim *claim, hb_verdict *verdict) {
    const hb_problem *problem = claim->problem;
    HB_SCOPED_ARENA(scratch);
    mixture model;
    HB_TRY(open_last(&scratch, claim, &model));
    model.sample = hb_sample_rows(problem->train.rows, (double)model.clusters * (double)(model.cols + 12),
                                  claim->threads, problem->seed);
    const findings all = survey(&model, model.sample.count, judge_rows);
    verdict->checked_rows = model.sample.count;
    verdict->error = all.implausible / (double)model.sample.count;
    if (verdict->error > 0) {
        hb_verdict_reject(verdict,
                          "%.0f of %" PRId64 " checked rows have implausible labels, such as row %.0f",
                          all.implausible, model.sample.count, all.example);
    }
    /* A few rare draws are far from normal, so they get room of their own. */
    const double room = most_deviations * sqrt(all.variance) + impossible + all.allowance;
    if (!(fabs(all.excess) <= room)) {
        hb_verdict_reject(verdict, "the draws are not fair: they are %.0f nats %s likely than fair ones",
                          fabs(all.excess), all.excess > 0 ? "less" : "more");
    }
    if (all.undrawn > 0) {
        hb_verdict_reject(verdict,
                          "%.0f of %" PRId64 " checked rows do not have the draw that the last sweep makes",
                          all.undrawn, model.sample.count);
    }
    if (model.sample.count < problem->train.rows) {
        hb_verdict_cover(verdict, "the labels of %" PRId64 " of %" PRId64 " rows", model.sample.count,
                         problem->train.rows);
    }
    return HB_OK;
}
