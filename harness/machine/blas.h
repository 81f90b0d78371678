/* Which kernels OpenBLAS runs. It falls back to SSE3 on a CPU newer than itself, which would make every
 * speedup several times too high. It chooses as it is loaded, so only a new process can be corrected. */
#pragma once

#include "core/status.h"

/* In rising order of speed. */
typedef enum {
    HB_VECTORS_OTHER,
    HB_VECTORS_SSE,
    HB_VECTORS_AVX,
    HB_VECTORS_AVX2,
    HB_VECTORS_AVX512
} hb_vectors;

/* The widest instructions of this CPU; HB_VECTORS_OTHER unless it is an x86. */
hb_vectors hb_cpu_vectors(void);
const char *hb_vectors_name(hb_vectors vectors);

/* The instructions that a kernel uses; HB_VECTORS_OTHER for a name that is not known. */
hb_vectors hb_blas_kernel_vectors(const char *kernel);

/* The kernel to ask for in place of `kernel`, or NULL. `chosen` is the user's OPENBLAS_CORETYPE, or NULL. */
const char *hb_blas_replacement(const char *kernel, hb_vectors cpu, const char *chosen);

/* The value of OPENBLAS_CORETYPE to add to the environment of workers, or NULL. */
const char *hb_blas_coretype(void);

/* The kernel that a worker runs, given that value. */
const char *hb_blas_worker_kernel(void);

/* Where there is such a value, puts it in the environment and returns true: see hb_restart. */
bool hb_blas_correct(void);

/* The kernel that makes the most of a CPU, or NULL. */
const char *hb_blas_widest_kernel(hb_vectors cpu);

/* Unless the user has set the variable, asks for the widest kernel in the programs that this one starts.
 * Their OpenBLAS may be too old to know the CPU, however new ours is. */
void hb_blas_widen_for_children(hb_vectors cpu);
