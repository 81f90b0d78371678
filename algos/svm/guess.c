/* The default basis of the RBF kernel: exact where few support vectors are expected, and else a factor.
 *
 * Half of a sample gives each class a mean, and the other half is tried against them. A row that is nearer
 * another class's mean brings about three support vectors, and one that the kernel finds far from its own is
 * one itself. A small C or gamma can need more, to reach any margin at all. Classes that only a curve can
 * part look hard, and so keep the factor. */
#include "algos/checking.h"
#include "algos/svm/svm.h"
#include "core/sort.h"
#include "variants/vectors.h"

#include <math.h>

enum { SAMPLED = HB_SVM_GUESS_ROWS, SUPPORT_FOR_ERROR = 3 };
enum { FEW_COLS = 8, MANY_COLS = 16, SUPPORT_PER_COLUMN = 3, SUPPORT_IN_FEW_COLS = 500 };
static const double far_exponent = 2; /* gamma times a squared distance */

typedef struct {
    const hb_problem *problem;
    double *sizes;          /* of the classes, in all rows */
    double *means, *summed; /* and how many rows each is of */
    double *tried;          /* rows of each class */
    double *support; /* classes × classes: what those rows bring to their machine against each other */
} guessing;

/* Multiples of the golden ratio keep step with no period in the classes. */
static int64_t row_at(const guessing *work, int64_t i) {
    const uint64_t fraction = (uint64_t)i * UINT64_C(0x9e3779b97f4a7c15);
    return (int64_t)((unsigned __int128)fraction * (uint64_t)work->problem->train.rows >> 64);
}

HB_VECTORISED static void find_means(const guessing *work) {
    const hb_matrix *train = &work->problem->train;
    for (int64_t i = 0; i < SAMPLED / 2; i++) {
        const int64_t row = row_at(work, i), label = train->labels[row];
        const double share = 1 / ++work->summed[label];
        double *mean = work->means + label * train->cols;
#pragma omp simd
        for (int64_t c = 0; c < train->cols; c++) {
            mean[c] += share * (train->values[row * train->cols + c] - mean[c]);
        }
    }
}

static double distance_to(const guessing *work, int64_t row, int64_t label) {
    const int64_t cols = work->problem->train.cols;
    return hb_rough_distance(work->means + label * cols, work->problem->train.values + row * cols, cols);
}

static void try_rows(const guessing *work) {
    const int64_t classes = work->problem->classes;
    for (int64_t i = SAMPLED / 2; i < SAMPLED; i++) {
        const int64_t row = row_at(work, i), label = work->problem->train.labels[row];
        const double own = distance_to(work, row, label);
        const bool far = work->problem->params.values[HB_SVM_GAMMA] * own > far_exponent;
        work->tried[label]++;
        for (int64_t other = 0; other < classes; other++) {
            const bool wrong =
                other != label && work->summed[other] > 0 && distance_to(work, row, other) <= own;
            work->support[label * classes + other] += wrong ? SUPPORT_FOR_ERROR : far;
        }
    }
}

/* Among all rows of class a, against class b. A class too rare for the sample counts whole. */
static double support_of(const guessing *work, int64_t a, int64_t b) {
    return work->sizes[a] *
           (work->tried[a] > 0 ? work->support[a * work->problem->classes + b] / work->tried[a] : 1);
}

/* A margin between two points whose images lie d apart takes Σα = 4 / d², and no α exceeds C. The classes'
 * means stand for those points. Each class has half of that sum. */
static double least_support(const guessing *work, int64_t a, int64_t b) {
    if (work->summed[a] == 0 || work->summed[b] == 0) {
        return 0;
    }
    const int64_t cols = work->problem->train.cols;
    const double *values = work->problem->params.values;
    double distance = 0;
    for (int64_t c = 0; c < cols; c++) {
        const double gap = work->means[a * cols + c] - work->means[b * cols + c];
        distance += gap * gap;
    }
    const double squared_d = -2 * expm1(-values[HB_SVM_GAMMA] * distance);
    return fmin(4 / (squared_d * values[HB_SVM_C]), 2 * fmin(work->sizes[a], work->sizes[b]));
}

static double support_of_pair(const guessing *work, int64_t a, int64_t b) {
    return fmax(support_of(work, a, b) + support_of(work, b, a), least_support(work, a, b));
}

/* The most support vectors that any machine is expected to have. */
static hb_status guess_support(const hb_problem *problem, double *count) {
    HB_SCOPED_ARENA(scratch);
    const int64_t classes = problem->classes;
    guessing work = {.problem = problem};
    HB_TRY(HB_NEW(&scratch, work.sizes, classes));
    HB_TRY(HB_NEW(&scratch, work.means, classes * problem->train.cols));
    HB_TRY(HB_NEW(&scratch, work.summed, classes));
    HB_TRY(HB_NEW(&scratch, work.tried, classes));
    HB_TRY(HB_NEW(&scratch, work.support, classes * classes));
    for (int64_t row = 0; row < problem->train.rows; row++) {
        work.sizes[problem->train.labels[row]]++;
    }
    find_means(&work);
    try_rows(&work);
    *count = 0;
    for (int64_t a = 0; a < classes; a++) {
        double against_rest = 0;
        for (int64_t b = 0; b < classes; b++) {
            const double pair = a == b ? 0 : support_of_pair(&work, a, b);
            against_rest += pair;
            const double own = hb_svm_by_pairs(problem) ? pair : against_rest;
            *count = own > *count ? own : *count;
        }
    }
    return HB_OK;
}

/* A factor has no more columns than there are distinct rows. A sample can count those if it meets each
 * several times. It tells them apart by a weighted sum of their values. */
HB_VECTORISED static double most_factor_columns(const hb_problem *problem) {
    const hb_matrix *train = &problem->train;
    double sums[SAMPLED];
    for (int64_t i = 0; i < SAMPLED; i++) {
        const float *row = train->values + i * train->rows / SAMPLED * train->cols;
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int c = 0; c < (int)train->cols; c++) {
            sum += row[c] / (M_PI + c);
        }
        sums[i] = sum;
    }
    hb_sort_rising(sums, SAMPLED);
    int distinct = 1;
    for (int i = 1; i < SAMPLED; i++) {
        distinct += sums[i] != sums[i - 1];
    }
    return distinct <= SAMPLED / 4 ? (double)distinct : INFINITY;
}

/* The support vectors up to which the exact kernel costs less than a factor. The fewer the columns, the
 * smaller the factor, and the worse the kernel matrix is conditioned, which slows SMO. So does a large C. */
static double most_exact_support(const hb_problem *problem) {
    const double *values = problem->params.values, cost = fmax(values[HB_SVM_C], 1);
    if (problem->train.cols >= MANY_COLS) {
        return SUPPORT_PER_COLUMN * values[HB_SVM_RANK] / cost;
    }
    return (problem->train.cols >= FEW_COLS ? SUPPORT_PER_COLUMN * HB_SVM_FIRST_RANK : SUPPORT_IN_FEW_COLS) /
           (cost * cost);
}

hb_status hb_svm_guess_basis(const hb_problem *problem, hb_svm_basis *basis) {
    double support;
    HB_TRY(guess_support(problem, &support));
    const bool few =
        support <= most_exact_support(problem) &&
        (support <= SUPPORT_IN_FEW_COLS || support <= SUPPORT_PER_COLUMN * most_factor_columns(problem));
    *basis = few ? HB_SVM_SUPPORT : HB_SVM_PIVOTS;
    return HB_OK;
}
