/* The Lanczos basis V, and the passes over it. Ranges of columns are from `begin` to before `end`. */
#pragma once

#include "algos/spectral/graph.h"

#include <math.h>

HB_BEGIN_C

typedef struct {
    hb_exec *exec;
    hb_rows *vectors;
    int64_t total;
    hb_rows *edges, *own_edges; /* these three only after hb_basis_attach */
    int64_t all_edges;
    hb_block block; /* from the first hb_basis_multiply on */
} hb_basis;

/* The first columns are the components' eigenvectors. */
hb_status hb_basis_open(hb_exec *exec, const hb_graph *graph, const hb_components *components,
                        int64_t columns, hb_basis *basis);

/* Prepares to multiply by the graph, which must outlive the basis. */
hb_status hb_basis_attach(hb_basis *basis, const hb_graph *graph);

void hb_basis_close(hb_basis *basis);

hb_status hb_basis_randomise(const hb_basis *basis, int64_t column, hb_noise noise);

/* V[column + 1] = M V[column] */
hb_status hb_basis_multiply(hb_basis *basis, int64_t column);

/* Below, `products` and `rotation` are device memory. */

/* products = V[begin, end]ᵀ V[end], of which the last is its squared length */
hb_status hb_basis_project(const hb_basis *basis, int64_t begin, int64_t end, double *products);

/* V[end] = (V[end] - V[begin, end) products) scale */
hb_status hb_basis_subtract(const hb_basis *basis, int64_t begin, int64_t end, const double *products,
                            double scale);

/* As a length, since |M| = 1, and as a cosine. */
#define HB_NEGLIGIBLE 1e-12

/* What a sweep of Gram-Schmidt leaves of a vector. It is repeated while it takes most of the vector away
 * (Daniel, Gragg, Kaufman and Stewart). */
typedef struct {
    double length;   /* to divide the result by; 0 if nothing is left */
    bool final;      /* else the result needs another sweep */
    bool orthogonal; /* there is nothing to subtract */
} hb_remainder;

/* From the vector's squared length, and the sum of the squares of its products with the earlier ones. */
HB_INLINE hb_remainder hb_remainder_of(double squared, double overlap) {
    const bool final = overlap <= squared / 2;
    const hb_remainder left = {!(squared > HB_NEGLIGIBLE * HB_NEGLIGIBLE) ? 0
                               : final                                    ? sqrt(squared - overlap)
                                                                          : 1,
                               final, overlap <= HB_NEGLIGIBLE * HB_NEGLIGIBLE * squared};
    return left;
}

/* Room for a product with each column, from place `first` on. The places before come down in the same copy.
 */
typedef struct {
    double *host, *device;
    int64_t first;
} hb_products;

/* Makes a column a unit vector orthogonal to those before it, and gives the length that it had left, or 0. */
hb_status hb_basis_orthonormalise(const hb_basis *basis, int64_t column, const hb_products *room,
                                  double *length);

/* A Lanczos step's entries of the tridiagonal matrix. */
typedef struct {
    double alpha, beta;
} hb_recurrence;

/* A GPU that built a small graph can take so many Lanczos steps at once, from the column `newest` on. It
 * stops after a β of 0. `found` is device memory. */
bool hb_steps_suit_gpu(const hb_basis *basis, const hb_graph *graph);
hb_status hb_basis_extend_on_gpu(const hb_basis *basis, int newest, int count, hb_recurrence *found);

/* V[begin, begin + kept) = V[begin, end) rotation */
hb_status hb_basis_rotate(const hb_basis *basis, int64_t begin, int64_t end, int64_t kept,
                          const double *rotation);

/* The first k columns as row-major arrays: as they are, and in float32 with each row at unit length. */
hb_status hb_basis_embed(const hb_basis *basis, int64_t k, hb_rows **eigenvectors, hb_rows **embedding);

HB_END_C
