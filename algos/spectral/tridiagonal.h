/* The small side of a Lanczos factorisation M V = V T + β v eᵀ: the tridiagonal T, on the host. */
#pragma once

#include "variants/exec.h"

typedef struct {
    const hb_comm *comm;
    int size;
    double *alphas, *betas;   /* the diagonal, and what lies below it; the last beta couples T to v */
    double *values, *vectors; /* T's eigenpairs, rising and column-major, after hb_ritz_solve */
    double *work;
} hb_ritz_problem;

hb_status hb_ritz_open(hb_exec *exec, int most, hb_ritz_problem *matrix);
hb_status hb_ritz_solve(hb_ritz_problem *matrix);

/* Ritz pairs are numbered from the largest. */
double hb_ritz_value(const hb_ritz_problem *matrix, int number);
const double *hb_ritz_vector(const hb_ritz_problem *matrix, int number);
double hb_ritz_residual(const hb_ritz_problem *matrix, int number);

/* The last pivot of shift·I - T. All pivots are positive just if every Ritz value is below the shift. */
double hb_last_pivot(const hb_ritz_problem *matrix, double shift);

/* Restarts implicitly, with all but the `kept` largest Ritz values as shifts. `rotation` receives the
 * (size + 1) × (kept + 1) matrix that takes [V v] to the shorter factorisation's. */
hb_status hb_ritz_restart(hb_ritz_problem *matrix, int kept, double *rotation);
