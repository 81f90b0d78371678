/* Matrices as the OpenCL kernels read them: in bands of 16 rows, a column at a time, and scaled. */
#pragma once

#include "variants/opencl.h"

enum { HB_LANES = 16 };

/* common.cl's `place`. */
static inline int64_t hb_band_place(int64_t row, int64_t column, int64_t width) {
    return (row / HB_LANES * width + column) * HB_LANES + row % HB_LANES;
}

/* Uploads each matrix. All are multiplied by one power of two, `scale`, which rounds nothing and keeps
 * squared distances within the range of float32. */
hb_status hb_upload_bands(hb_exec *exec, const hb_matrix *matrices, int count, hb_opencl_buffer **buffers,
                          double *scale);
