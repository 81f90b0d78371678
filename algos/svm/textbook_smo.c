/* The oracle for the exact kernel: SMO over all of a machine's rows, with a cache of the kernel's columns. An
 * iteration is up to as many steps as there are rows, and a thousand at least. */
#include "algos/svm/textbook.h"

#include <math.h>

enum { CACHED_VALUES = 1 << 26, LEAST_STEPS = 1000, STEPS_BETWEEN_GAPS = 10 };

typedef struct {
    const hb_problem *whole;
    const hb_textbook_machine *machine;
    double c, *alpha;
    double *values; /* of the machine's function, without its bias */
    double *diagonal;
    int64_t slots, newest;
    int64_t *owners, *slot_of; /* each slot's row and each row's slot, plus 1; or 0 */
    double *columns;
} solver;

static double entry(const solver *work, int64_t i, int64_t j) {
    const hb_svm_kernel kernel = hb_svm_kernel_of(work->whole);
    const hb_matrix *train = &work->whole->train;
    return hb_svm_textbook_kernel(&kernel, train, work->machine->indices[i], train,
                                  work->machine->indices[j]);
}

/* The oldest column makes room, unless it is that of the row `kept`. */
static const double *column_of(solver *work, int64_t i, int64_t kept) {
    const int64_t rows = work->machine->rows;
    if (!work->slot_of[i]) {
        do {
            work->newest = (work->newest + 1) % work->slots;
        } while (work->owners[work->newest] == kept + 1);
        if (work->owners[work->newest]) {
            work->slot_of[work->owners[work->newest] - 1] = 0;
        }
        work->owners[work->newest] = i + 1;
        work->slot_of[i] = work->newest + 1;
        for (int64_t k = 0; k < rows; k++) {
            work->columns[work->newest * rows + k] = entry(work, k, i);
        }
    }
    return work->columns + (work->slot_of[i] - 1) * rows;
}

/* How far y·α can move in this direction. */
static double room(const solver *work, int64_t i, double direction) {
    return direction * work->machine->y[i] > 0 ? work->c - work->alpha[i] : work->alpha[i];
}

static double gradient(const solver *work, int64_t i) {
    return work->machine->y[i] - work->values[i];
}

static void move(const solver *work, int64_t i, double direction, double length) {
    const double sign = direction * work->machine->y[i];
    work->alpha[i] = length < room(work, i, direction) ? work->alpha[i] + sign * length
                     : sign > 0                        ? work->c
                                                       : 0;
}

/* Returns whether any pair could gain. */
static bool step(solver *work) {
    const int64_t rows = work->machine->rows;
    int64_t i = -1, j = -1;
    for (int64_t k = 0; k < rows; k++) {
        i = room(work, k, 1) > 0 && (i < 0 || gradient(work, k) > gradient(work, i)) ? k : i;
    }
    if (i < 0) {
        return false;
    }
    const double *raised = column_of(work, i, i);
    double most = 0, length = 0;
    for (int64_t k = 0; k < rows; k++) {
        const double slope = gradient(work, i) - gradient(work, k),
                     best = slope / fmax(work->diagonal[i] + work->diagonal[k] - 2 * raised[k], 1e-12);
        if (room(work, k, -1) > 0 && slope > 0 && slope * best > most) {
            most = slope * best;
            length = best;
            j = k;
        }
    }
    if (j < 0) {
        return false;
    }
    const double *lowered = column_of(work, j, i);
    length = fmin(length, fmin(room(work, i, 1), room(work, j, -1)));
    move(work, i, 1, length);
    move(work, j, -1, length);
    for (int64_t k = 0; k < rows; k++) {
        work->values[k] += length * (raised[k] - lowered[k]);
    }
    return true;
}

/* The free rows' mean gradient, or without any, the middle of the optimal interval. */
static double bias_of(const solver *work) {
    double sum = 0, free = 0, least = -INFINITY, most = INFINITY;
    for (int64_t k = 0; k < work->machine->rows; k++) {
        const bool rises = room(work, k, 1) > 0, falls = room(work, k, -1) > 0;
        sum += rises && falls ? gradient(work, k) : 0;
        free += rises && falls;
        least = rises ? fmax(least, gradient(work, k)) : least;
        most = falls ? fmin(most, gradient(work, k)) : most;
    }
    return free > 0 ? sum / free : (least + most) / 2;
}

static void measure(const solver *work, double *bias, hb_svm_outcome *outcome) {
    double norm = 0, alphas = 0, hinge = 0;
    *bias = bias_of(work);
    for (int64_t k = 0; k < work->machine->rows; k++) {
        norm += work->machine->y[k] * work->alpha[k] * work->values[k];
        alphas += work->alpha[k];
        hinge += fmax(1 - work->machine->y[k] * (work->values[k] + *bias), 0);
    }
    const double primal = norm / 2 + work->c * hinge;
    outcome->objective = norm / 2 - alphas;
    outcome->gap = fabs(primal + outcome->objective) / primal;
    outcome->converged = outcome->gap <= HB_SVM_TOLERANCE;
}

hb_status hb_svm_textbook_smo(const hb_problem *whole, const hb_textbook_machine *machine, double *alpha,
                              double *bias, hb_svm_outcome *outcome) {
    HB_SCOPED_ARENA(scratch);
    const int64_t rows = machine->rows;
    solver work = {whole, machine, whole->params.values[HB_SVM_C], alpha,
                   .slots = hb_max(2, hb_min(rows, CACHED_VALUES / rows))};
    HB_TRY(HB_NEW(&scratch, work.values, rows));
    HB_TRY(HB_NEW(&scratch, work.diagonal, rows));
    HB_TRY(HB_NEW(&scratch, work.owners, work.slots));
    HB_TRY(HB_NEW(&scratch, work.slot_of, rows));
    HB_TRY(HB_NEW(&scratch, work.columns, work.slots * rows));
    for (int64_t k = 0; k < rows; k++) {
        work.diagonal[k] = entry(&work, k, k);
    }
    *outcome = (hb_svm_outcome){0};
    bool moved = true;
    while (moved && !outcome->converged && (double)outcome->iterations < whole->params.values[HB_SVM_ITERS]) {
        outcome->iterations++;
        for (int64_t steps = 0; moved && !outcome->converged && steps < hb_max(rows, LEAST_STEPS); steps++) {
            moved = step(&work);
            if (!moved || steps % STEPS_BETWEEN_GAPS == 0) {
                measure(&work, bias, outcome);
            }
        }
    }
    measure(&work, bias, outcome);
    return HB_OK;
}
