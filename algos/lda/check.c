/* Verifies an LDA answer from any source: its eigenpairs through the data, that they are the leading ones,
 * and its labels. Sizes are measured with each column scaled to a within-class scatter of 1. */
#include "algos/checking.h"
#include "algos/lda/evidence.h"
#include "variants/threads.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { BLOCK_ROWS = 256 };

static const double relative_tolerance = 1e-7;
static const double cheap_operations = 2e9; /* for each thread */

typedef struct {
    hb_lda_evidence evidence;
    const double *eigenvalues;
    hb_verdict *verdict;
    /* Rounding S_w's entries moves vᵀ·S_w·v by `rounding` times the square of v's scaled length. That length
     * is near 1, unless only the ridge keeps S_w from being singular. No float64 solver can do better. */
    double rounding, *lengths;
    double scale; /* the largest eigenvalue, or 1 if that is more */
    double noise; /* what an eigensolver's rounding leaves in every eigenvalue, however small */
} inquiry;

static bool all_finite(const double *values, int64_t count) {
    bool finite = true;
    for (int64_t i = 0; i < count; i++) {
        finite &= isfinite(values[i]) != 0;
    }
    return finite;
}

static bool within(inquiry *check, double error, double tolerance, double unit) {
    check->verdict->error = fmax(check->verdict->error, fabs(error) / unit);
    return fabs(error) <= tolerance && isfinite(tolerance);
}

static double pair_tolerance(const inquiry *check, int i, int j) {
    return relative_tolerance + check->rounding * check->lengths[i] * check->lengths[j];
}

static double value_tolerance(const inquiry *check, int i) {
    return pair_tolerance(check, i, i) * fabs(check->eigenvalues[i]) + check->noise;
}

static hb_status set_tolerances(inquiry *check) {
    const hb_lda_evidence *evidence = &check->evidence;
    check->rounding = DBL_EPSILON * (64 + 4 * sqrt((double)evidence->whole->train.rows));
    check->scale = fmax(check->eigenvalues[0], 1);
    check->noise = 1e-12 * sqrt(evidence->cols) * check->scale;
    HB_TRY(HB_NEW(evidence->arena, check->lengths, evidence->components));
    for (int i = 0; i < evidence->components; i++) {
        double sum = 0;
        for (int64_t c = 0; c < evidence->cols; c++) {
            sum += evidence->diagonal[c] * pow(evidence->directions[c * evidence->components + i], 2);
        }
        check->lengths[i] = sqrt(sum);
    }
    return HB_OK;
}

static void check_orthonormal(inquiry *check, int i) {
    for (int j = 0; j <= i; j++) {
        const double product = check->evidence.gram[(int64_t)i * check->evidence.components + j];
        if (!within(check, product - (i == j), pair_tolerance(check, i, j), 1)) {
            hb_verdict_reject(
                check->verdict,
                "directions %d and %d have a product of %.9g under the within-class scatter, not %d", j, i,
                product, i == j);
        }
    }
}

static void check_pair(inquiry *check, int i) {
    const hb_lda_evidence *evidence = &check->evidence;
    const double value = check->eigenvalues[i];
    double quotient = 0, residual = 0, image = 0;
    for (int64_t label = 0; label < evidence->classes; label++) {
        quotient += pow(evidence->centres[label * evidence->components + i], 2);
    }
    for (int64_t c = 0; c < evidence->cols; c++) {
        const int64_t at = c * evidence->components + i;
        residual += pow(evidence->between[at] - value * evidence->within[at], 2) / evidence->diagonal[c];
        image += pow(evidence->within[at], 2) / evidence->diagonal[c];
    }
    residual = sqrt(residual);
    image = sqrt(image);
    if (i > 0 && value > check->eigenvalues[i - 1]) {
        hb_verdict_reject(check->verdict, "the eigenvalues do not descend: %d is above %d", i, i - 1);
    }
    if (!within(check, value - quotient, value_tolerance(check, i), check->scale)) {
        hb_verdict_reject(check->verdict, "eigenvalue %d is given as %.9g, but its direction gives %.9g", i,
                          value, quotient);
    }
    const double tolerance = relative_tolerance * fabs(value) * image + check->noise +
                             check->rounding * sqrt(evidence->cols) * check->scale * check->lengths[i];
    if (!within(check, residual, tolerance, check->scale * image)) {
        hb_verdict_reject(check->verdict, "direction %d is no eigenvector: its residual is %.3g, over %.3g",
                          i, residual, tolerance);
    }
}

/* S_b has at most classes − 1 eigenvalues above 0. So many orthonormal eigenvectors are all of them, and only
 * with fewer must S_w be formed to see what else there is. Where that is cheap it is done anyway. */
static hb_status check_none_missed(inquiry *check) {
    const hb_lda_evidence *evidence = &check->evidence;
    const int count = evidence->components;
    const bool all = count == evidence->cols ||
                     (count == evidence->filled_classes - 1 &&
                      check->eigenvalues[count - 1] > 2 * count * value_tolerance(check, count - 1));
    const double operations = (double)(evidence->whole->train.rows + evidence->cols) * pow(evidence->cols, 2);
    if (all && operations > cheap_operations * evidence->threads) {
        return HB_OK;
    }
    double *values;
    HB_TRY(hb_lda_true_eigenvalues(evidence, &values));
    if (!values) {
        hb_verdict_reject(check->verdict, "the within-class scatter is singular, so there is no answer");
    }
    for (int i = 0; values && i < count; i++) {
        if (!within(check, values[i] - check->eigenvalues[i], 2 * value_tolerance(check, i), check->scale)) {
            hb_verdict_reject(check->verdict, "an eigenvalue was missed: number %d is %.9g, not %.9g", i,
                              values[i], check->eigenvalues[i]);
        }
    }
    return HB_OK;
}

typedef struct {
    const hb_lda_evidence *evidence;
    const int32_t *labels;
    hb_sample sample;
    double freedom;
    double *centres, *log_sizes; /* of the classes; the centres are projected */
    double *rows, *images;       /* a block for each thread */
    int64_t *wrong;              /* for each thread */
} label_state;

/* Whether no class is nearer than the label's by more than rounding. */
static bool is_nearest(const label_state *state, const double *image, int32_t label) {
    const int components = state->evidence->components;
    if (label < 0 || label >= state->evidence->classes || state->evidence->sizes[label] == 0) {
        return false;
    }
    double least = INFINITY, own = 0, own_distance = 0, length = 0;
    for (int64_t other = 0; other < state->evidence->classes; other++) {
        double distance = 0;
#pragma omp simd reduction(+ : distance)
        for (int i = 0; i < components; i++) {
            const double difference = image[i] - state->centres[other * components + i];
            distance += difference * difference;
        }
        const double cost = state->freedom * distance / 2 - state->log_sizes[other];
        least = fmin(least, cost);
        own = other == label ? cost : own;
        own_distance = other == label ? distance : own_distance;
    }
    for (int i = 0; i < components; i++) {
        length += image[i] * image[i];
    }
    return own - least <= relative_tolerance + 1e-11 * state->freedom * (length + own_distance);
}

static void check_block(void *context, int64_t begin, int64_t end, int thread) {
    const label_state *state = context;
    const hb_lda_evidence *evidence = state->evidence;
    const int64_t cols = evidence->cols, components = evidence->components, part = thread;
    double *rows = state->rows + part * BLOCK_ROWS * cols,
           *images = state->images + part * BLOCK_ROWS * components;
    for (int64_t i = begin; i < end; i++) {
        const float *row =
            hb_problem_queries(evidence->whole)->values + hb_sample_row(&state->sample, i) * cols;
        for (int64_t c = 0; c < cols; c++) {
            rows[(i - begin) * cols + c] = row[c] - evidence->mean[c];
        }
    }
    hb_lda_multiply(false, rows, evidence->directions, (int)(end - begin), (int)components, (int)cols, 0,
                    images);
    int64_t wrong = 0;
    for (int64_t i = begin; i < end; i++) {
        const int32_t label = state->labels[hb_sample_row(&state->sample, i)];
        wrong += !is_nearest(state, images + (i - begin) * components, label);
    }
    state->wrong[thread] += wrong;
}

static hb_status check_labels(const hb_lda_evidence *evidence, const int32_t *labels, hb_verdict *verdict) {
    const hb_problem *whole = evidence->whole;
    const int64_t classes = evidence->classes, components = evidence->components, threads = evidence->threads;
    label_state state = {
        .evidence = evidence,
        .labels = labels,
        .sample =
            hb_sample_rows(hb_problem_queries(whole)->rows, (double)(components * (evidence->cols + classes)),
                           evidence->threads, whole->seed),
        .freedom = (double)hb_max(1, whole->train.rows - evidence->filled_classes),
    };
    HB_TRY(HB_NEW(evidence->arena, state.centres, classes * components));
    HB_TRY(HB_NEW(evidence->arena, state.log_sizes, classes));
    HB_TRY(HB_NEW(evidence->arena, state.rows, threads * BLOCK_ROWS * evidence->cols));
    HB_TRY(HB_NEW(evidence->arena, state.images, threads * BLOCK_ROWS * components));
    HB_TRY(HB_NEW(evidence->arena, state.wrong, threads));
    for (int64_t label = 0; label < classes; label++) {
        state.log_sizes[label] = log(evidence->sizes[label]);
        for (int64_t at = label * components; at < (label + 1) * components; at++) {
            state.centres[at] = evidence->centres[at] / sqrt(fmax(evidence->sizes[label], 1));
        }
    }
    hb_parallel_for(evidence->threads, state.sample.count, BLOCK_ROWS, check_block, &state);
    int64_t wrong = 0;
    for (int64_t thread = 0; thread < threads; thread++) {
        wrong += state.wrong[thread];
    }
    verdict->checked_rows = state.sample.count;
    if (state.sample.count < state.sample.total) {
        snprintf(verdict->covered, sizeof verdict->covered,
                 "the directions through all training rows, and the labels of %" PRId64 " of %" PRId64
                 " rows",
                 state.sample.count, state.sample.total);
    }
    verdict->error = fmax(verdict->error, (double)wrong / (double)state.sample.count);
    if (wrong) {
        hb_verdict_reject(verdict, "%" PRId64 " of %" PRId64 " checked rows are not in their nearest class",
                          wrong, state.sample.count);
    }
    return HB_OK;
}

hb_status hb_lda_check(const hb_problem *whole, const hb_answer *answer, int threads, hb_verdict *verdict) {
    HB_SCOPED_ARENA(scratch);
    const int cols = (int)whole->train.cols, components = (int)whole->params.values[HB_LDA_COMPONENTS];
    const int64_t queries = hb_problem_queries(whole)->rows;
    const double *eigenvalues = hb_answer_array(answer, "eigenvalues", HB_FLOAT64, components, 0);
    const double *directions = hb_answer_array(answer, "directions", HB_FLOAT64, cols, components);
    const int32_t *labels = hb_answer_array(answer, "labels", HB_INT32, queries, 0);
    if (!eigenvalues || !directions || !labels) {
        hb_verdict_reject(verdict,
                          "eigenvalues (%d), directions (%d x %d) or labels (%" PRId64
                          ") is missing, or has another shape",
                          components, cols, components, queries);
        return HB_OK;
    }
    if (!all_finite(eigenvalues, components) || !all_finite(directions, (int64_t)cols * components)) {
        hb_verdict_reject(verdict, "an eigenvalue or a direction is not finite");
        return HB_OK;
    }
    inquiry check = {
        .evidence = {&scratch, whole, threads, cols, whole->classes, components, .directions = directions},
        .eigenvalues = eigenvalues,
        .verdict = verdict};
    HB_TRY(hb_lda_gather_evidence(&check.evidence));
    HB_TRY(set_tolerances(&check));
    /* The 1 keeps eigenvalues that are 0 but for rounding from disagreeing. */
    hb_signature signature = {.value = 1};
    for (int i = 0; i < components; i++) {
        check_orthonormal(&check, i);
        check_pair(&check, i);
        signature.value += eigenvalues[i];
        signature.tolerance += 2 * value_tolerance(&check, i);
    }
    signature.tolerance /= fabs(signature.value);
    verdict->signature = signature;
    if (!verdict->wrong[0]) {
        HB_TRY(check_none_missed(&check));
    }
    return check_labels(&check.evidence, labels, verdict);
}
