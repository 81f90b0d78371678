/* The blocked Householder reduction A = Q·T·Qᵀ, shared between the host and the device. The Hessenberg form
 * of a symmetric matrix is tridiagonal. */
#pragma once

#include "algos/lda/tridiagonal.h"
#include "variants/dense.h"

typedef struct {
    hb_tridiagonal form; /* T, on the host */
    /* On the device. Q is a product of reflectors I − v·vᵀ, each in a column of what was A. A panel V of them
     * is I − V·F⁻ᵀ·Vᵀ, where F is Vᵀ·V below a diagonal of ones. */
    hb_dense reflectors;
    hb_dense overlaps; /* each panel's F, side by side */
    hb_dense spare;    /* as large as a panel */
} hb_reduction;

/* Overwrites `a`. */
hb_status hb_reduce(hb_exec *exec, hb_dense a, hb_reduction *reduction);

/* Z = Q·Z: turns eigenvectors of T into those of A. Z starts as zeros below its first `filled` rows. */
hb_status hb_apply_reflectors(hb_exec *exec, const hb_reduction *reduction, hb_dense z, int64_t filled);
