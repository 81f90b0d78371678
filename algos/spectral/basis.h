/* The Lanczos basis V, and the passes over it. Ranges of columns are from `begin` to before `end`. */
#pragma once

#include "algos/spectral/graph.h"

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

/* Room for a product with each column, from place `first` on. The places before come down in the same copy.
 */
typedef struct {
    double *host, *device;
    int64_t first;
} hb_products;

/* Makes a column a unit vector orthogonal to those before it, and gives the length that it had left, or 0. */
hb_status hb_basis_orthonormalise(const hb_basis *basis, int64_t column, const hb_products *room,
                                  double *length);

/* V[begin, begin + kept) = V[begin, end) rotation */
hb_status hb_basis_rotate(const hb_basis *basis, int64_t begin, int64_t end, int64_t kept,
                          const double *rotation);

/* The first k columns as row-major arrays: as they are, and in float32 with each row at unit length. */
hb_status hb_basis_embed(const hb_basis *basis, int64_t k, hb_rows **eigenvectors, hb_rows **embedding);
