/* A call of dense.h on its way to a device's library. Private to variants/. */
#pragma once

#include "variants/dense.h"
#include "variants/pass.h"

HB_BEGIN_C

typedef struct hb_device hb_device;

typedef enum { HB_GEMM, HB_SYMV, HB_SYRK, HB_SYR2K, HB_TRSM, HB_POTRF, HB_POTRS, HB_SYEV } hb_routine;

/* Vectors are matrices of one column. */
typedef struct {
    hb_routine routine;
    double alpha, beta;
    hb_dense a, b, c; /* c is the result */
    hb_side side;
    int32_t *failure;
    int64_t scratch_bytes, host_scratch_bytes;
    int64_t batch; /* the number of matrices, where there are several */
} hb_dense_call;

/* The length of the sums in a product with A on the left. */
static inline int hb_inner_length(const hb_dense_call *call) {
    return (int)(call->a.transposed ? call->a.rows : call->a.cols);
}

/* A matrix as two arguments of a library's routine. */
#define HB_WITH_STRIDE(matrix) (matrix).data, (int)(matrix).stride

int64_t hb_dense_scratch_on_host(const hb_dense_call *call);
void hb_dense_on_host(const hb_tile *tile, const void *arguments);

hb_status hb_dense_open_on_cuda(hb_device *device, void *workspace, int64_t bytes);
hb_status hb_dense_scratch_on_cuda(hb_device *device, hb_dense_call *call);
hb_status hb_dense_on_cuda(const hb_tile *tile, const void *arguments);

hb_status hb_symv_on_cuda(const hb_tile *tile, const hb_dense_call *call);
hb_status hb_potrf_batch_on_cuda(const hb_tile *tile, const hb_dense_call *call);

/* The scratch of the next two, for so many right-hand sides. */
int64_t hb_substitution_bytes(int64_t order, int64_t vectors);
hb_status hb_trsm_on_cuda(const hb_tile *tile, const hb_dense_call *call);
hb_status hb_potrs_batch_on_cuda(const hb_tile *tile, const hb_dense_call *call);

HB_END_C
