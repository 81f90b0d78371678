/* The eigenproblem of a symmetric tridiagonal matrix, on the host. */
#pragma once

#include "core/base.h"

typedef struct {
    int64_t order;
    double *diagonal;
    double *beside; /* beside[i] joins i and i + 1. It has `order` entries, and the last is 0. */
} hb_tridiagonal;

/* The doubles of work space that these functions need, for each row. */
enum { HB_TRIDIAGONAL_WORK = 5 };

/* Scales the matrix to norm 1, and zeroes what is then below rounding error. Returns the norm that it had.
 * The next two need a matrix that has been through this. */
double hb_tridiagonal_normalise(hb_tridiagonal *matrix);

/* All eigenvalues, descending, by implicit QR iteration. False if it does not converge. */
bool hb_tridiagonal_values(const hb_tridiagonal *matrix, double *values, double *work);

/* The order of a leading block that has split off with all eigenvalues from `least` up, or else the whole
 * order. Their eigenvectors are 0 beyond it. */
int64_t hb_tridiagonal_leading_block(const hb_tridiagonal *matrix, double least);

/* Orthonormal eigenvectors for the first `count` of those values, by inverse iteration. Likewise. */
bool hb_tridiagonal_vectors(const hb_tridiagonal *matrix, const double *values, int64_t count, uint64_t seed,
                            double *vectors, double *work);

/* Uniform entries from -1 to 1: a vector in general position, a different one for each `number`. */
void hb_random_vector(uint64_t seed, int64_t number, int64_t length, double *vector);
