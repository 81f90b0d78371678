/* What spectral clustering's passes and their kernels agree on. The basis is column-major float64. */
#pragma once

#include "core/random.h"
#include "variants/pass.h"

HB_BEGIN_C

typedef struct __attribute__((aligned(16))) {
    int64_t column; /* the row at the other end */
    double weight;
} hb_edge;

/* A row's only non-zero value among the components' eigenvectors. */
typedef struct {
    int64_t column;
    double value;
} hb_membership;

/* The kernels' operands. In `subtract` and `rotate`, the first two may be the same memory. */
enum { HB_BASIS_IN, HB_BASIS_OUT, HB_BASIS_EMBEDDING };

/* place:    out = the memberships `in`, spread over `columns` columns
 * project:  folds inᵀ · (the last column of in)
 * subtract: out = (the last column of in - the `columns` before it · coefficients) · scale
 * rotate:   out = in · coefficients, a column-major matrix of `columns` × `out_columns`
 * embed:    out = in as rows, and the embedding = those rows at unit length, in float32 */
typedef struct {
    int64_t columns, out_columns;
    const double *coefficients;
    double scale;
} hb_basis_arguments;

/* multiply: out = the edges `in` · a block of the vector. Blocks after the first add to it. */
typedef struct {
    const double *vector;
    int64_t first, rows;
} hb_multiply_arguments;

/* randomise: its one operand = noise */
typedef struct {
    uint64_t seed;
    uint32_t round;
} hb_noise;

HB_INLINE double hb_noise_at(const hb_noise *noise, int64_t row) {
    const hb_random draw = hb_random_draw(noise->seed, HB_RANDOM_ALGORITHM, noise->round, (uint64_t)row);
    return 2 * hb_random_uniform(draw, 0) - 1;
}

/* On CUDA, `project` leaves at most so many partial sums for each column in its scratch. */
enum { HB_PROJECT_PARTS = 64 };

void hb_spectral_place_on_host(const hb_tile *tile, const void *arguments);
void hb_spectral_randomise_on_host(const hb_tile *tile, const void *arguments);
void hb_spectral_multiply_on_host(const hb_tile *tile, const void *arguments);
void hb_spectral_project_on_host(const hb_tile *tile, const void *arguments);
void hb_spectral_subtract_on_host(const hb_tile *tile, const void *arguments);
void hb_spectral_rotate_on_host(const hb_tile *tile, const void *arguments);
void hb_spectral_embed_on_host(const hb_tile *tile, const void *arguments);

hb_status hb_spectral_place_on_cuda(const hb_tile *tile, const void *arguments);
hb_status hb_spectral_randomise_on_cuda(const hb_tile *tile, const void *arguments);
hb_status hb_spectral_multiply_on_cuda(const hb_tile *tile, const void *arguments);
hb_status hb_spectral_project_on_cuda(const hb_tile *tile, const void *arguments);
hb_status hb_spectral_subtract_on_cuda(const hb_tile *tile, const void *arguments);
hb_status hb_spectral_rotate_on_cuda(const hb_tile *tile, const void *arguments);
hb_status hb_spectral_embed_on_cuda(const hb_tile *tile, const void *arguments);

HB_END_C
