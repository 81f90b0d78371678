/* The oracle's interior-point method. H has the rows y·(g, 1), so the bias is w's last entry. */
#include "algos/svm/stall.h"
#include "algos/svm/textbook.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Each row has two bounds, α ≥ 0 and C - α ≥ 0. */
typedef struct {
    double distance, multiplier, distance_change, multiplier_change;
    double aim; /* for the product of the two */
} bound;

typedef struct {
    const hb_textbook_factor *factor;
    const int64_t *indices;
    const double *y;
    int64_t rows, order;
    double c, damping;
    bound *bounds;
    double *margins, *weights, *h;
    double *w, *w_change, *matrix;
} solver;

static const double *row_of_h(const solver *work, int64_t i) {
    for (int64_t j = 0; j < work->order; j++) {
        work->h[j] = work->y[i] *
                     (j + 1 < work->order ? work->factor->g[work->indices[i] * work->factor->stride + j] : 1);
    }
    return work->h;
}

static double dot(const double *a, const double *b, int64_t count) {
    double sum = 0;
    for (int64_t j = 0; j < count; j++) {
        sum += a[j] * b[j];
    }
    return sum;
}

/* Forms I + HᵀWH, with no 1 for the bias, and its Cholesky factor. Returns whether that exists. */
static bool factor_newton_matrix(const solver *work) {
    const int64_t order = work->order;
    double *matrix = work->matrix;
    memset(matrix, 0, (size_t)(order * order) * sizeof *matrix);
    for (int64_t i = 0; i < work->rows; i++) {
        const bound *low = &work->bounds[2 * i], *high = low + 1;
        const double *h = row_of_h(work, i);
        work->weights[i] = 1 / (low->multiplier / low->distance + high->multiplier / high->distance +
                                work->damping * work->factor->diagonal[work->indices[i]]);
        for (int64_t j = 0; j < order; j++) {
            const double scaled = work->weights[i] * h[j];
            for (int64_t k = 0; k <= j; k++) {
                matrix[j * order + k] += scaled * h[k];
            }
        }
    }
    for (int64_t j = 0; j < order; j++) {
        double *row = matrix + j * order;
        for (int64_t k = 0; k < j; k++) {
            row[k] = (row[k] - dot(row, matrix + k * order, k)) / matrix[k * order + k];
        }
        row[j] = sqrt(row[j] * (1 + 1e-14) + (j + 1 < order) - dot(row, row, j));
        if (!(row[j] > 0)) {
            return false;
        }
    }
    return true;
}

static double right_side(const solver *work, int64_t i) {
    const bound *low = &work->bounds[2 * i], *high = low + 1;
    return 1 - work->margins[i] + low->aim / low->distance - high->aim / high->distance;
}

/* Newton's direction towards the bounds' aims. Returns the longest feasible step along it. */
static double find_direction(const solver *work) {
    const int64_t order = work->order;
    double *x = work->w_change, longest = INFINITY;
    for (int64_t j = 0; j < order; j++) {
        x[j] = j + 1 < order ? -work->w[j] : 0;
    }
    for (int64_t i = 0; i < work->rows; i++) {
        const double *h = row_of_h(work, i);
        const double scale = work->bounds[2 * i].distance + work->weights[i] * right_side(work, i);
        for (int64_t j = 0; j < order; j++) {
            x[j] += scale * h[j];
        }
    }
    for (int64_t j = 0; j < order; j++) {
        x[j] = (x[j] - dot(work->matrix + j * order, x, j)) / work->matrix[j * order + j];
    }
    for (int64_t j = order - 1; j >= 0; j--) {
        x[j] /= work->matrix[j * order + j];
        for (int64_t k = 0; k < j; k++) {
            x[k] -= x[j] * work->matrix[j * order + k];
        }
    }
    for (int64_t i = 0; i < work->rows; i++) {
        const double change = work->weights[i] * (right_side(work, i) - dot(row_of_h(work, i), x, order));
        for (int side = 0; side < 2; side++) {
            bound *b = &work->bounds[2 * i + side];
            b->distance_change = side ? -change : change;
            b->multiplier_change =
                (b->aim - b->multiplier * b->distance_change) / b->distance - b->multiplier;
            longest = b->distance_change < 0 ? fmin(longest, -b->distance / b->distance_change) : longest;
            longest =
                b->multiplier_change < 0 ? fmin(longest, -b->multiplier / b->multiplier_change) : longest;
        }
    }
    return longest;
}

static double mean_product(const solver *work, double step) {
    double sum = 0;
    for (const bound *b = work->bounds; b < work->bounds + 2 * work->rows; b++) {
        sum += (b->distance + step * b->distance_change) * (b->multiplier + step * b->multiplier_change);
    }
    return sum / (double)(2 * work->rows);
}

/* Returns whether a step could be taken. */
static bool take_step(const solver *work) {
    bound *const begin = work->bounds, *const end = begin + 2 * work->rows;
    if (!factor_newton_matrix(work)) {
        return false;
    }
    const double reach = fmin(1, find_direction(work)), now = mean_product(work, 0);
    const double target = pow(fmin(mean_product(work, reach) / now, 1), 3) * now;
    for (bound *b = begin; b < end; b++) {
        b->aim = target - b->distance_change * b->multiplier_change;
    }
    const double step = fmin(1, HB_SVM_TO_BOUNDARY * find_direction(work));
    if (!isfinite(mean_product(work, step))) {
        return false;
    }
    for (bound *b = begin; b < end; b++) {
        *b = (bound){b->distance + step * b->distance_change,
                     .multiplier = b->multiplier + step * b->multiplier_change};
    }
    for (int64_t j = 0; j < work->order; j++) {
        work->w[j] += step * work->w_change[j];
    }
    for (int64_t i = 0; i < work->rows; i++) {
        work->margins[i] = dot(row_of_h(work, i), work->w, work->order);
    }
    return true;
}

static void start(const solver *work, double typical_diagonal) {
    const double *diagonal = work->factor->diagonal,
                 outlying = HB_SVM_OUTLYING * fmax(typical_diagonal, 1 / work->c);
    for (int64_t i = 0; i < 2 * work->rows; i++) {
        const double low = 0.5 / fmax(1, sqrt(diagonal[work->indices[i / 2]] / outlying)),
                     share = i % 2 ? 1 - low : low;
        work->bounds[i] = (bound){.distance = share * work->c, .multiplier = 0.5 / share};
    }
}

/* Returns whether rounding has stalled the method. */
static bool measure(const solver *work, hb_svm_outcome *outcome) {
    const int64_t rank = work->order - 1;
    double *sums = work->w_change, alphas = 0, primal = dot(work->w, work->w, rank) / 2;
    memset(sums, 0, (size_t)work->order * sizeof *sums);
    for (int64_t i = 0; i < work->rows; i++) {
        const double alpha = work->bounds[2 * i].distance, *h = row_of_h(work, i);
        alphas += alpha;
        primal += work->c * fmax(0, 1 - work->margins[i]);
        for (int64_t j = 0; j <= rank; j++) {
            sums[j] += alpha * h[j];
        }
    }
    outcome->objective = dot(sums, sums, rank) / 2 - alphas;
    outcome->gap = fabs(primal + outcome->objective) / primal;
    outcome->converged = outcome->gap <= HB_SVM_TOLERANCE && fabs(sums[rank]) <= HB_SVM_TOLERANCE * alphas;
    return hb_svm_stalls(mean_product(work, 0) * (double)(2 * work->rows), primal, sums[rank], alphas);
}

/* The hinge loss is flat in b while as many rows of each class violate the margin. */
static void centre_bias(const solver *work) {
    double slope = 0, rise = INFINITY, fall = INFINITY;
    for (int64_t i = 0; i < work->rows; i++) {
        const bool violates = work->margins[i] < 1;
        double *limit = violates == (work->y[i] > 0) ? &rise : &fall;
        slope += violates * work->y[i];
        *limit = fmin(*limit, fabs(1 - work->margins[i]));
    }
    work->w[work->order - 1] += slope == 0 && isfinite(rise - fall) ? (rise - fall) / 2 : 0;
}

hb_status hb_svm_textbook_solve(const hb_problem *whole, const hb_textbook_machine *machine, double *alpha,
                                double *w, hb_svm_outcome *outcome) {
    HB_SCOPED_ARENA(scratch);
    solver work = {machine->factor,
                   machine->indices,
                   machine->y,
                   machine->rows,
                   machine->factor->rank + 1,
                   whole->params.values[HB_SVM_C],
                   HB_SVM_DAMPING,
                   .w = w};
    HB_TRY(HB_NEW(&scratch, work.bounds, 2 * work.rows));
    HB_TRY(HB_NEW(&scratch, work.margins, work.rows));
    HB_TRY(HB_NEW(&scratch, work.weights, work.rows));
    HB_TRY(HB_NEW(&scratch, work.h, work.order));
    HB_TRY(HB_NEW(&scratch, work.w_change, work.order));
    HB_TRY(HB_NEW(&scratch, work.matrix, work.order * work.order));
    memset(w, 0, (size_t)work.order * sizeof *w);
    start(&work, machine->typical_diagonal);
    *outcome = (hb_svm_outcome){.gap = 1};
    for (int stalls = 0;
         !outcome->converged && outcome->iterations < (int64_t)whole->params.values[HB_SVM_ITERS];) {
        const bool stepped = take_step(&work), stalled = !stepped || measure(&work, outcome);
        outcome->iterations += stepped;
        if (stalled && stalls++ < HB_SVM_MOST_STALLS) {
            work.damping *= HB_SVM_MORE_DAMPING;
        } else if (!stepped) {
            break;
        }
    }
    centre_bias(&work);
    for (int64_t i = 0; i < work.rows; i++) {
        alpha[i] = work.bounds[2 * i].distance;
    }
    return HB_OK;
}
