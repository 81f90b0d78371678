/* Chebyshev polynomials of the graph, applied to columns of the basis.
 *
 * The columns are copied into panels: row-major arrays of HB_PANEL columns. One reading of an edge then
 * serves them all, and the values at its other end lie side by side. */
#pragma once

#include "algos/spectral/basis.h"

HB_BEGIN_C

enum { HB_PANEL = 16 };

typedef struct {
    const hb_basis *basis;
    hb_rows *panels[2]; /* the recurrence's last two terms */
    hb_block block;
} hb_filter;

/* The basis must have its edges. */
hb_status hb_filter_open(const hb_basis *basis, hb_filter *filter);
void hb_filter_close(hb_filter *filter);

/* T((M - centre) / radius), where T is the Chebyshev polynomial of a degree of 1 or more. It stays within ±1
 * for eigenvalues within `radius` of `centre`, and outside grows faster than any other such polynomial. */
typedef struct {
    int degree;
    double centre, radius;
} hb_polynomial;

/* V[to, to + count) = the polynomial times V[from, from + count) */
hb_status hb_filter_apply(hb_filter *filter, hb_polynomial polynomial, int64_t from, int64_t to,
                          int64_t count);

/* The kernels' operands. `load` fills a panel from so many columns of the basis, and pads it with zeros.
 * `store` does the reverse. Both take hb_basis_arguments, and HB_BASIS_IN and HB_BASIS_OUT. */
enum { HB_STEP_EDGES, HB_STEP_CURRENT, HB_STEP_NEXT };

/* step: next = product × (edges · a block of `current`) + current × own + next × earlier */
typedef struct {
    hb_multiply_arguments block;
    double product, own, earlier; /* `next` is not read if `earlier` is 0 */
} hb_step_arguments;

void hb_spectral_load_on_host(const hb_tile *tile, const void *arguments);
void hb_spectral_store_on_host(const hb_tile *tile, const void *arguments);
void hb_spectral_step_on_host(const hb_tile *tile, const void *arguments);

hb_status hb_spectral_load_on_cuda(const hb_tile *tile, const void *arguments);
hb_status hb_spectral_store_on_cuda(const hb_tile *tile, const void *arguments);
hb_status hb_spectral_step_on_cuda(const hb_tile *tile, const void *arguments);

HB_END_C
