/* The oracle: incomplete Cholesky one column at a time, and prediction one pair of rows at a time. */
#include "algos/svm/textbook.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    int64_t row;
    double level; /* the rounded residual, or 0 if it is negligible */
} candidate;

typedef struct {
    const hb_matrix *train;
    hb_svm_kernel kernel;
    hb_textbook_factor factor;
    double *residual;
    int64_t *pivots;
    candidate *candidates;
    double typical_diagonal; /* the geometric mean */
    double *centre;          /* of basis=features */
} factoring;

static int by_precedence(const void *left, const void *right) {
    const candidate *a = left, *b = right;
    if (a->level != b->level) {
        return a->level > b->level ? -1 : 1;
    }
    const uint64_t period = UINT64_C(1) << HB_SVM_INDEX_BITS;
    const uint64_t first = (uint64_t)a->row * HB_SVM_SCRAMBLE % period;
    const uint64_t second = (uint64_t)b->row * HB_SVM_SCRAMBLE % period;
    return (first > second) - (first < second);
}

static void rank_candidates(const factoring *work, int64_t count) {
    for (candidate *entry = work->candidates; entry < work->candidates + count; entry++) {
        const double residual = work->residual[entry->row];
        int exponent;
        const double digits = round(ldexp(frexp(residual, &exponent), HB_SVM_RESIDUAL_BITS + 1));
        const bool matters = residual > HB_SVM_NEGLIGIBLE * work->factor.diagonal[entry->row];
        entry->level = matters ? ldexp(digits, exponent - HB_SVM_RESIDUAL_BITS - 1) : 0;
    }
    qsort(work->candidates, (size_t)count, sizeof *work->candidates, by_precedence);
}

static void add_column(factoring *work, int64_t pivot) {
    hb_textbook_factor *factor = &work->factor;
    const int64_t column = factor->rank++;
    const double root = sqrt(work->residual[pivot]);
    for (int64_t i = 0; i < factor->rows; i++) {
        double *g = factor->g + i * factor->stride;
        double left = hb_svm_textbook_kernel(&work->kernel, work->train, i, work->train, pivot);
        for (int64_t j = 0; j < column; j++) {
            left -= g[j] * factor->g[pivot * factor->stride + j];
        }
        g[column] = i == pivot ? root : left / root;
        work->residual[i] -= g[column] * g[column];
    }
    work->pivots[column] = pivot;
}

/* Returns whether there was a pivot left to take. */
static bool add_block(factoring *work, int64_t limit) {
    const int64_t rows = work->factor.rows;
    for (int64_t i = 0; i < rows; i++) {
        work->candidates[i].row = i;
    }
    rank_candidates(work, rows);
    const double least = ldexp(work->candidates[0].level, -HB_SVM_BLOCK_OCTAVES);
    while (least > 0 && work->candidates[0].level >= least && work->factor.rank < limit) {
        add_column(work, work->candidates[0].row);
        rank_candidates(work, hb_min(rows, HB_SVM_CANDIDATES));
    }
    return least > 0;
}

static double residual_trace(const factoring *work) {
    double trace = 0;
    for (int64_t i = 0; i < work->factor.rows; i++) {
        trace += fmax(work->residual[i], 0);
    }
    return trace;
}

static hb_status factorise(hb_arena *arena, const hb_problem *whole, factoring *work) {
    const int64_t rows = whole->train.rows, most = hb_svm_most_pivots(whole);
    *work = (factoring){&whole->train, hb_svm_kernel_of(whole), .factor = {.rows = rows, .stride = most}};
    HB_TRY(HB_NEW(arena, work->factor.g, rows * most));
    HB_TRY(HB_NEW(arena, work->factor.diagonal, rows));
    HB_TRY(HB_NEW(arena, work->residual, rows));
    HB_TRY(HB_NEW(arena, work->pivots, most));
    HB_TRY(HB_NEW(arena, work->candidates, rows));
    for (int64_t i = 0; i < rows; i++) {
        work->residual[i] = work->factor.diagonal[i] =
            hb_svm_textbook_kernel(&work->kernel, work->train, i, work->train, i);
    }
    const double share = whole->params.values[HB_SVM_RESIDUAL], allowed = share * residual_trace(work);
    int64_t limit = share > 0 ? hb_min(most, HB_SVM_FIRST_RANK) : most;
    while (add_block(work, limit) && work->factor.rank < most) {
        if (work->factor.rank == limit && residual_trace(work) <= allowed) {
            break;
        }
        limit = work->factor.rank == limit ? hb_min(2 * limit, most) : limit;
    }
    return HB_OK;
}

static hb_status centre_rows(hb_arena *arena, const hb_problem *whole, factoring *work) {
    const int64_t rows = whole->train.rows, cols = whole->train.cols;
    int64_t sample[HB_SVM_SAMPLE_ROWS];
    *work = (factoring){.factor = {.rows = rows, .rank = cols, .stride = cols}};
    HB_TRY(HB_NEW(arena, work->factor.g, rows * cols));
    HB_TRY(HB_NEW(arena, work->factor.diagonal, rows));
    HB_TRY(HB_NEW(arena, work->residual, rows));
    HB_TRY(HB_NEW(arena, work->centre, 2 * cols));
    hb_svm_find_centre(&whole->train, sample, hb_svm_sample_rows(rows, sample), work->centre,
                       work->centre + cols);
    for (int64_t i = 0; i < rows * cols; i++) {
        work->factor.g[i] = hb_svm_entry(&whole->train, i / cols, i % cols) - work->centre[i % cols];
        work->factor.diagonal[i / cols] += pow(work->factor.g[i] * work->centre[cols + i % cols], 2);
    }
    return HB_OK;
}

/* Lᵀβ = w, or the same function of the raw features. */
static void express(const factoring *work, double *w, int64_t machines, double *beta, double *bias) {
    *bias = w[work->factor.rank];
    for (int64_t j = work->factor.rank - 1; j >= 0; j--) {
        if (work->centre) {
            beta[j * machines] = w[j];
            *bias -= w[j] * work->centre[j];
            continue;
        }
        const double *row = work->factor.g + work->pivots[j] * work->factor.stride;
        beta[j * machines] = w[j] / row[j];
        for (int64_t k = 0; k < j; k++) {
            w[k] -= beta[j * machines] * row[k];
        }
    }
}

static hb_status train(const hb_problem *whole, const factoring *work, int64_t m, hb_answer *answer,
                       hb_svm_model *model) {
    HB_SCOPED_ARENA(scratch);
    const hb_svm_machine machine = hb_svm_machine_at(whole, m);
    const int32_t *labels = whole->train.labels;
    hb_textbook_machine own = {.factor = &work->factor, .typical_diagonal = work->typical_diagonal};
    double *alpha, *w;
    int64_t positives = 0;
    HB_TRY(HB_NEW(&scratch, own.indices, whole->train.rows));
    HB_TRY(HB_NEW(&scratch, own.y, whole->train.rows));
    HB_TRY(HB_NEW(&scratch, alpha, whole->train.rows));
    HB_TRY(HB_NEW(&scratch, w, work->factor.rank + 1));
    for (int64_t i = 0; i < whole->train.rows; i++) {
        if (hb_svm_dual_column(whole, machine, labels[i]) >= 0) {
            positives += labels[i] == machine.positive;
            own.y[own.rows] = labels[i] == machine.positive ? 1 : -1;
            own.indices[own.rows++] = i;
        }
    }
    if (positives == 0 || positives == own.rows) {
        model->bias[m] = hb_svm_untrained_bias(whole, positives);
        return HB_OK;
    }
    hb_svm_outcome outcome;
    const bool exact = hb_svm_by_support(whole);
    HB_TRY(exact ? hb_svm_textbook_smo(whole, &own, alpha, model->bias + m, &outcome)
                 : hb_svm_textbook_solve(whole, &own, alpha, w, &outcome));
    hb_svm_model_count(whole, &outcome, answer, model);
    for (int64_t i = 0; i < own.rows; i++) {
        const int64_t row = own.indices[i], column = hb_svm_dual_column(whole, machine, labels[row]);
        model->duals[row * hb_svm_outputs(whole) + column] =
            own.y[i] * fmin(alpha[i], whole->params.values[HB_SVM_C]);
    }
    if (!exact) {
        express(work, w, hb_svm_machines(whole), model->beta + m, model->bias + m);
    }
    return HB_OK;
}

/* Each machine's value for a query. */
static void evaluate(const hb_problem *whole, const hb_svm_model *model, int64_t q, double *f) {
    const hb_matrix *queries = hb_problem_queries(whole);
    const hb_svm_kernel kernel = hb_svm_kernel_of(whole);
    const int64_t machines = hb_svm_machines(whole);
    const bool by_all_rows = hb_svm_by_all_rows(whole);
    for (int64_t m = 0; m < machines; m++) {
        f[m] = model->bias[m];
    }
    for (int64_t j = 0; !by_all_rows && j < model->terms; j++) {
        const double value =
            hb_svm_by_features(whole)
                ? hb_svm_entry(queries, q, j)
                : hb_svm_textbook_kernel(&kernel, queries, q, &whole->train, model->pivots[j]);
        for (int64_t m = 0; m < machines; m++) {
            f[m] += value * model->beta[j * machines + m];
        }
    }
    for (int64_t j = 0; by_all_rows && j < whole->train.rows; j++) {
        const double value = hb_svm_textbook_kernel(&kernel, queries, q, &whole->train, j);
        for (int64_t m = 0; m < machines; m++) {
            const int64_t column =
                hb_svm_dual_column(whole, hb_svm_machine_at(whole, m), whole->train.labels[j]);
            f[m] += column < 0 ? 0 : value * model->duals[j * hb_svm_outputs(whole) + column];
        }
    }
}

/* A class's votes, plus a share of one for its confidence. */
static double decision_by_pairs(const hb_problem *whole, const double *f, int32_t label) {
    double votes = 0, confidence = 0;
    for (int32_t negative = 0; negative < whole->classes; negative++) {
        for (int32_t positive = negative + 1; positive < whole->classes; positive++, f++) {
            votes += label == (*f > 0 ? positive : negative);
            confidence += label == positive ? *f : label == negative ? -*f : 0;
        }
    }
    return votes + confidence / (3 * (fabs(confidence) + 1));
}

static hb_status predict(const hb_problem *whole, const hb_svm_model *model, hb_answer *answer) {
    const int64_t queries = hb_problem_queries(whole)->rows, outputs = hb_svm_outputs(whole);
    int32_t *labels;
    double *decisions, *f;
    HB_SCOPED_ARENA(scratch);
    HB_TRY(HB_NEW(&scratch, f, hb_svm_machines(whole)));
    HB_TRY(hb_answer_add_array(answer, "labels", HB_INT32, queries, 0, &labels));
    HB_TRY(hb_answer_add_array(answer, "decision", HB_FLOAT64, queries, hb_svm_array_cols(whole, outputs),
                               &decisions));
    for (int64_t q = 0; q < queries; q++) {
        double *own = decisions + q * outputs;
        evaluate(whole, model, q, f);
        for (int32_t c = 0; c < outputs; c++) {
            own[c] = hb_svm_by_pairs(whole) ? decision_by_pairs(whole, f, c) : f[c];
            labels[q] = outputs == 1 ? own[0] > 0 : own[c] > own[labels[q]] ? c : labels[q];
        }
    }
    return HB_OK;
}

static hb_status make_factor(hb_arena *arena, const hb_problem *whole, factoring *work, hb_answer *answer,
                             hb_svm_model *model) {
    HB_TRY((hb_svm_by_features(whole) ? centre_rows : factorise)(arena, whole, work));
    HB_TRY(hb_svm_model_add_terms(whole, work->factor.rank, answer, model));
    for (int64_t j = 0; j < model->pivot_count; j++) {
        model->pivots[j] = work->pivots[j];
    }
    model->residual_trace = residual_trace(work);
    double logarithms = 0;
    for (int64_t i = 0; i < work->factor.rows; i++) {
        logarithms += work->factor.diagonal[i] > 0 ? log(work->factor.diagonal[i]) : 0;
    }
    work->typical_diagonal = exp(logarithms / (double)work->factor.rows);
    return HB_OK;
}

hb_status hb_svm_textbook(const hb_problem *whole, hb_answer *answer) {
    HB_SCOPED_ARENA(scratch);
    const bool exact = hb_svm_by_support(whole);
    factoring work = {0};
    hb_svm_model model;
    HB_TRY(hb_svm_model_open(whole, answer, &model));
    HB_TRY(exact ? HB_OK : make_factor(&scratch, whole, &work, answer, &model));
    for (int64_t m = 0; m < hb_svm_machines(whole); m++) {
        HB_TRY(train(whole, &work, m, answer, &model));
    }
    HB_TRY(exact ? hb_svm_model_add_support(whole, whole->train.labels, answer, &model) : HB_OK);
    hb_svm_model_close(&model, answer);
    return predict(whole, &model, answer);
}
