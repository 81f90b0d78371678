/* The passes of basis=features, where the linear kernel's factor is the centred rows and β weighs the
 * columns. */
#pragma once

#include "algos/svm/columns.h"
#include "variants/sparse.h"

HB_BEGIN_C

/* Fills G and the residuals, and folds the logarithms of the rows' scaled lengths. */
typedef struct {
    int64_t cols;
    const double *centre, *per_scale;
} hb_svm_centring;

enum { HB_CENTRE_POINTS, HB_CENTRE_FACTOR, HB_CENTRE_RESIDUALS };

/* Does every `step`th column of a row, and returns their part of its scaled squared length. */
HB_INLINE double hb_svm_centre_row(const hb_svm_centring *centring, const hb_tile *tile, int64_t row,
                                   int first, int step) {
    const hb_view *points = &tile->views[HB_CENTRE_POINTS];
    double *g = (double *)tile->views[HB_CENTRE_FACTOR].data + row * centring->cols, length = 0;
    for (int64_t c = first; c < centring->cols; c += step) {
        const float value = points->offsets ? hb_svm_sparse_entry(hb_view_row(points, row), c)
                                            : ((const float *)points->data)[row * centring->cols + c];
        g[c] = value - centring->centre[c];
        length += g[c] * centring->per_scale[c] * g[c] * centring->per_scale[c];
    }
    return length;
}

/* Returns what the row adds to the fold. */
HB_INLINE double hb_svm_keep_length(const hb_tile *tile, int64_t row, double length) {
    const hb_svm_residual entry = {0, length};
    ((hb_svm_residual *)tile->views[HB_CENTRE_RESIDUALS].data)[row] = entry;
    return length > 0 ? log(length) : 0;
}

/* One value of a decide pass whose references are the columns: bias + x·weights. */
HB_INLINE void hb_svm_weigh_row(const hb_svm_decide_arguments *decide, const hb_tile *tile, int64_t row,
                                int64_t machine) {
    const hb_view *points = &tile->views[HB_DECIDE_POINTS], *values = &tile->views[HB_DECIDE_VALUES];
    const double *weights = decide->weights + machine;
    double sum = 0;
    if (points->offsets) {
        const hb_sparse_row x = hb_view_row(points, row);
        for (int64_t i = 0; i < x.count; i++) {
            sum += x.entries[i].value * weights[x.entries[i].column * decide->machines];
        }
    } else {
        for (int64_t c = 0; c < points->stride; c++) {
            sum += ((const float *)points->data)[row * points->stride + c] * weights[c * decide->machines];
        }
    }
    ((double *)values->data)[row * values->stride + machine] = sum + decide->bias[machine];
}

void hb_svm_weigh_on_host(const hb_tile *tile, const void *arguments);

hb_status hb_svm_centre_on_cuda(const hb_tile *tile, const void *arguments);
hb_status hb_svm_weigh_on_cuda(const hb_tile *tile, const void *arguments);

HB_END_C
