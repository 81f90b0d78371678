/* The oracle: incomplete Cholesky one column at a time, and prediction one pair of rows at a time. */
#include "algos/svm/textbook.h"
#include "algos/checking.h"

#include <math.h>
#include <stdlib.h>

/* |x - y|² or x·y, for row i of `a` and row j of `b`. */
static double sum_columns(bool differences, const hb_matrix *a, int64_t i, const hb_matrix *b, int64_t j) {
    if (hb_matrix_is_sparse(a)) {
        return (differences ? hb_defined_sparse_distance : hb_sparse_product)(hb_matrix_row(a, i),
                                                                              hb_matrix_row(b, j));
    }
    const float *x = a->values + i * a->cols, *y = b->values + j * b->cols;
    double sum = 0;
    for (int64_t c = 0; c < a->cols; c++) {
        sum += differences ? ((double)x[c] - y[c]) * ((double)x[c] - y[c]) : (double)x[c] * y[c];
    }
    return sum;
}

static double kernel_value(const hb_svm_kernel *kernel, const hb_matrix *a, int64_t i, const hb_matrix *b,
                           int64_t j) {
    const double sum = sum_columns(kernel->kind == HB_SVM_RBF, a, i, b, j);
    return kernel->kind == HB_SVM_RBF    ? exp(-kernel->gamma * sum)
           : kernel->kind == HB_SVM_POLY ? pow(kernel->gamma * sum + kernel->coef0, kernel->degree)
                                         : sum;
}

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
        double left = kernel_value(&work->kernel, work->train, i, work->train, pivot);
        for (int64_t j = 0; j < column; j++) {
            left -= g[j] * factor->g[pivot * factor->stride + j];
        }
        g[column] = i == pivot ? root : left / root;
        work->residual[i] -= g[column] * g[column];
    }
    work->pivots[column] = pivot;
}

/* Returns whether there was a pivot left to take. */
static bool add_block(factoring *work) {
    const int64_t rows = work->factor.rows;
    for (int64_t i = 0; i < rows; i++) {
        work->candidates[i].row = i;
    }
    rank_candidates(work, rows);
    const double least = ldexp(work->candidates[0].level, -HB_SVM_BLOCK_OCTAVES);
    while (least > 0 && work->candidates[0].level >= least && work->factor.rank < work->factor.stride) {
        add_column(work, work->candidates[0].row);
        rank_candidates(work, hb_min(rows, HB_SVM_CANDIDATES));
    }
    return least > 0;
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
            kernel_value(&work->kernel, work->train, i, work->train, i);
    }
    for (bool more = true; more && work->factor.rank < most;) {
        more = add_block(work);
    }
    return HB_OK;
}

static hb_status train(const hb_problem *whole, const hb_textbook_factor *factor, hb_answer *answer,
                       hb_svm_model *model, double *duals) {
    HB_SCOPED_ARENA(scratch);
    const int machines = hb_svm_machines(whole);
    double *y, *alpha, *w;
    HB_TRY(HB_NEW(&scratch, y, factor->rows));
    HB_TRY(HB_NEW(&scratch, alpha, factor->rows));
    HB_TRY(HB_NEW(&scratch, w, factor->rank + 1));
    for (int machine = 0; machine < machines; machine++) {
        for (int64_t i = 0; i < factor->rows; i++) {
            y[i] = whole->train.labels[i] == hb_svm_positive_class(whole, machine) ? 1 : -1;
        }
        hb_svm_outcome outcome;
        HB_TRY(hb_svm_textbook_solve(whole, factor, y, alpha, w, &outcome));
        hb_svm_model_count(whole, &outcome, answer, model);
        for (int64_t i = 0; i < factor->rows; i++) {
            duals[i * machines + machine] = y[i] * fmin(alpha[i], whole->params.values[HB_SVM_C]);
        }
        model->bias[machine] = w[factor->rank];
        for (int64_t j = factor->rank - 1; j >= 0; j--) { /* Lᵀβ = w */
            const double *row = factor->g + model->pivots[j] * factor->stride;
            const double beta = model->beta[j * machines + machine] = w[j] / row[j];
            for (int64_t k = 0; k < j; k++) {
                w[k] -= beta * row[k];
            }
        }
    }
    return HB_OK;
}

static hb_status predict(const hb_problem *whole, const hb_svm_model *model, const double *duals,
                         hb_answer *answer) {
    const hb_matrix *queries = hb_problem_queries(whole);
    const hb_svm_kernel kernel = hb_svm_kernel_of(whole);
    const bool by_pivots = whole->params.values[HB_SVM_PREDICT] == HB_SVM_BY_PIVOTS;
    const int64_t machines = hb_svm_machines(whole);
    int32_t *labels;
    double *decisions;
    HB_TRY(hb_answer_add_array(answer, "labels", HB_INT32, queries->rows, 0, &labels));
    HB_TRY(hb_answer_add_array(answer, "decision", HB_FLOAT64, queries->rows, hb_svm_array_cols(whole),
                               &decisions));
    for (int64_t q = 0; q < queries->rows; q++) {
        double *f = decisions + q * machines;
        for (int64_t j = 0; j < (by_pivots ? model->pivot_count : whole->train.rows); j++) {
            const double value =
                kernel_value(&kernel, queries, q, &whole->train, by_pivots ? model->pivots[j] : j);
            for (int64_t m = 0; m < machines; m++) {
                f[m] += value * (by_pivots ? model->beta : duals)[j * machines + m];
            }
        }
        for (int32_t m = 0; m < machines; m++) {
            f[m] += model->bias[m];
            labels[q] = machines == 1 ? f[0] > 0 : f[m] > f[labels[q]] ? m : labels[q];
        }
    }
    return HB_OK;
}

hb_status hb_svm_textbook(const hb_problem *whole, hb_answer *answer) {
    HB_SCOPED_ARENA(scratch);
    factoring work;
    hb_svm_model model;
    double *duals;
    HB_TRY(factorise(&scratch, whole, &work));
    HB_TRY(hb_svm_model_open(whole, work.factor.rank, answer, &model));
    HB_TRY(hb_answer_add_array(answer, "duals", HB_FLOAT64, whole->train.rows, hb_svm_array_cols(whole),
                               &duals));
    for (int64_t j = 0; j < work.factor.rank; j++) {
        model.pivots[j] = work.pivots[j];
    }
    for (int64_t i = 0; i < whole->train.rows; i++) {
        model.residual_trace += fmax(work.residual[i], 0);
    }
    HB_TRY(train(whole, &work.factor, answer, &model, duals));
    hb_svm_model_close(&model, answer);
    return predict(whole, &model, duals, answer);
}
