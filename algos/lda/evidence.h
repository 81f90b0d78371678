/* What LDA's check works out from the data, for the directions V that it is given. Matrices are row-major. */
#pragma once

#include "algos/lda/lda.h"

typedef struct {
    hb_arena *arena;
    const hb_problem *whole;
    int threads;
    int cols, classes, components;
    const double *directions; /* cols × components */

    int filled_classes;
    double *sizes, *mean;
    double *means,
        *offsets; /* classes × cols. An offset is √size·(class mean − mean), so S_b = offsetsᵀ·offsets. */
    double *ridges, *diagonal; /* what is added to S_w's diagonal, and the result */
    double *centres;           /* classes × components: offsets·V */
    double *within, *between;  /* cols × components: S_w·V and S_b·V */
    double *gram;              /* Vᵀ·S_w·V */
} hb_lda_evidence;

/* Fills in all that follows `directions`. S_w is never formed, so this costs 4·components operations a value.
 */
hb_status hb_lda_gather_evidence(hb_lda_evidence *evidence);

/* The leading eigenvalues, by LAPACK from the whole of S_w: `cols` operations a value. NULL if it is
 * singular. */
hb_status hb_lda_true_eigenvalues(const hb_lda_evidence *evidence, double **values);

/* C = A·B + beta·C, or the same with Aᵀ, for packed matrices. C is rows × cols. */
void hb_lda_multiply(bool transpose, const double *a, const double *b, int rows, int cols, int inner,
                     double beta, double *c);
