/* The host's kernels for working sets. */
#include "algos/svm/smo.h"
#include "variants/vectors.h"

#include <cblas.h>

typedef struct {
    int members;
    double c, tolerance;
    const double *floors, *diagonal;
    double *duals, *gradients;
} state;

static void mirror(double *square, int64_t order) {
    enum { STRIP = 16 };
    for (int64_t first = 0; first < order; first += STRIP) {
        for (int64_t i = first; i < order; i++) {
            for (int64_t j = first; j < hb_min(first + STRIP, i); j++) {
                square[j + i * order] = square[i + j * order];
            }
        }
    }
}

/* Applies the last step to the gradients, and returns the key of the next dual to raise. */
HB_VECTORISED static uint32_t follow_step(state set, double shift, double step, const double *raised,
                                          const double *lowered) {
    uint32_t best = 0;
#pragma omp simd reduction(max : best)
    for (int k = 0; k < set.members; k++) {
        set.gradients[k] = set.gradients[k] - shift - step * (raised[k] - lowered[k]);
        const uint32_t eligible = set.duals[k] < set.floors[k] + set.c;
        const uint32_t key = hb_svm_member_key((float)set.gradients[k], k) & -eligible;
        best = key > best ? key : best;
    }
    return best;
}

HB_VECTORISED static uint32_t find_partner(state set, int raised, const double *products) {
    const double highest = set.gradients[raised], diagonal = set.diagonal[raised];
    uint32_t best = 0;
#pragma omp simd reduction(max : best)
    for (int k = 0; k < set.members; k++) {
        const double slope = highest - set.gradients[k];
        const float curvature = fabsf((float)(diagonal + set.diagonal[k] - 2 * products[k])) + 1e-12F;
        const uint32_t eligible = (set.duals[k] > set.floors[k]) & (slope > set.tolerance);
        const uint32_t key = hb_svm_member_key((float)slope * (float)slope / curvature, k) & -eligible;
        best = key > best ? key : best;
    }
    return best;
}

/* Returns the steps taken. */
static int optimise(const hb_svm_smo *job, const hb_svm_subproblem *own, double *diagonal) {
    const int64_t order = own->members;
    double *square = job->squares + own->square;
    const state set = {own->members,
                       job->c,
                       own->tolerance,
                       job->floors + own->first,
                       diagonal,
                       job->duals + own->first,
                       job->gradients + own->first};
    mirror(square, order);
    cblas_dcopy(own->members, square, own->members + 1, diagonal, 1);
    uint32_t rising = follow_step(set, 0, 0, square, square);
    int steps = 0;
    for (; rising && steps < own->most_steps; steps++) {
        const int i = hb_svm_member_of_key(rising);
        const uint32_t falling = find_partner(set, i, square + i * order);
        if (!falling) {
            break;
        }
        const int j = hb_svm_member_of_key(falling);
        const double ceiling = set.floors[i] + set.c;
        const double best = (set.gradients[i] - set.gradients[j]) /
                            hb_svm_curvature(diagonal[i], diagonal[j], square[i * order + j]);
        const double step = fmin(best, fmin(ceiling - set.duals[i], set.duals[j] - set.floors[j]));
        set.duals[i] = hb_svm_moved_dual(set.duals[i], step, ceiling);
        set.duals[j] = hb_svm_moved_dual(set.duals[j], -step, set.floors[j]);
        rising = follow_step(set, set.gradients[i], step, square + i * order, square + j * order);
    }
    return steps;
}

void hb_svm_smo_on_host(const hb_tile *tile, const void *arguments) {
    const hb_svm_smo *job = arguments;
    for (int64_t i = tile->first; i < tile->first + tile->rows; i++) {
        job->steps[i] = optimise(job, &job->subproblems[i], tile->scratch);
    }
}

void hb_svm_project_on_host(const hb_tile *tile, const void *arguments) {
    const hb_svm_projection *job = arguments;
    const hb_view *g = &tile->views[HB_PROJECT_FACTOR], *values = &tile->views[HB_PROJECT_VALUES];
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)tile->rows, (int)job->machines, (int)job->rank,
                1, g->data, (int)g->stride, job->points, (int)job->rank, 0, values->data,
                (int)values->stride);
}
