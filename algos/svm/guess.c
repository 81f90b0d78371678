/* How many support vectors to expect, which decides the default basis.
 *
 * Half of a sample gives each class a mean, and the other half is tried against them. A row that is nearer
 * another class's mean brings about three support vectors, and one that the kernel finds far from its own is
 * one itself. A small C or gamma can need more, to reach any margin at all. Classes that only a curve can
 * part look hard, and so keep the factor. */
#include "algos/checking.h"
#include "algos/svm/svm.h"

#include <math.h>

enum { MOST_SAMPLED = 4096, SUPPORT_FOR_ERROR = 3 };
static const double far_exponent = 2; /* gamma times a squared distance */

typedef struct {
    const hb_problem *whole;
    int64_t sampled;
    double *sizes;          /* of the classes, in all rows */
    double *means, *summed; /* and how many rows each is of */
    double *tried;          /* rows of each class */
    double *support; /* classes × classes: what those rows bring to their machine against each other */
} guessing;

/* Multiples of the golden ratio keep step with no period in the classes. */
static int64_t row_at(const guessing *work, int64_t i) {
    const uint64_t fraction = (uint64_t)i * UINT64_C(0x9e3779b97f4a7c15);
    return (int64_t)((unsigned __int128)fraction * (uint64_t)work->whole->train.rows >> 64);
}

static void find_means(const guessing *work) {
    const hb_matrix *train = &work->whole->train;
    for (int64_t i = 0; i < work->sampled / 2; i++) {
        const int64_t row = row_at(work, i), label = train->labels[row];
        const double share = 1 / ++work->summed[label];
        double *mean = work->means + label * train->cols;
        for (int64_t c = 0; c < train->cols; c++) {
            mean[c] += share * (train->values[row * train->cols + c] - mean[c]);
        }
    }
}

static double distance_to(const guessing *work, int64_t row, int64_t label) {
    const int64_t cols = work->whole->train.cols;
    return hb_defined_distance(work->means + label * cols, work->whole->train.values + row * cols, cols);
}

static void try_rows(const guessing *work) {
    const int64_t classes = work->whole->classes;
    for (int64_t i = work->sampled / 2; i < work->sampled; i++) {
        const int64_t row = row_at(work, i), label = work->whole->train.labels[row];
        const double own = distance_to(work, row, label);
        const bool far = work->whole->params.values[HB_SVM_GAMMA] * own > far_exponent;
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
           (work->tried[a] > 0 ? work->support[a * work->whole->classes + b] / work->tried[a] : 1);
}

/* A margin between two points whose images lie d apart takes Σα = 4 / d², and no α exceeds C. The classes'
 * means stand for those points. Each class has half of that sum. */
static double least_support(const guessing *work, int64_t a, int64_t b) {
    if (work->summed[a] == 0 || work->summed[b] == 0) {
        return 0;
    }
    const int64_t cols = work->whole->train.cols;
    const double *values = work->whole->params.values;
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

hb_status hb_svm_guess_support(const hb_problem *whole, double *count) {
    HB_SCOPED_ARENA(scratch);
    const int64_t classes = whole->classes;
    guessing work = {.whole = whole, .sampled = hb_min(whole->train.rows, MOST_SAMPLED)};
    HB_TRY(HB_NEW(&scratch, work.sizes, classes));
    HB_TRY(HB_NEW(&scratch, work.means, classes * whole->train.cols));
    HB_TRY(HB_NEW(&scratch, work.summed, classes));
    HB_TRY(HB_NEW(&scratch, work.tried, classes));
    HB_TRY(HB_NEW(&scratch, work.support, classes * classes));
    for (int64_t row = 0; row < whole->train.rows; row++) {
        work.sizes[whole->train.labels[row]]++;
    }
    find_means(&work);
    try_rows(&work);
    *count = 0;
    for (int64_t a = 0; a < classes; a++) {
        double against_rest = 0;
        for (int64_t b = 0; b < classes; b++) {
            const double pair = a == b ? 0 : support_of_pair(&work, a, b);
            against_rest += pair;
            const double own = hb_svm_by_pairs(whole) ? pair : against_rest;
            *count = own > *count ? own : *count;
        }
    }
    return HB_OK;
}
