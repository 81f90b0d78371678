/* Rows on the host, as the filter sees them and as they are measured. */
#include "algos/search/filter.h"
#include "variants/vectors.h"

/* A float32 sum of n products errs by at most n 2^-24 times the sum of their sizes, in any order. Half of
 * that comes from the product and half from the norm; the rest here covers centring, adding the bias, and
 * rounding a threshold. */
static hb_bounds bounds_for(float norm_squared, int64_t cols, bool clamped) {
    return hb_bounds_of(norm_squared, (1.125f * (float)cols + 16) * 0x1p-24f * norm_squared, clamped);
}

static hb_bounds clamp_row(float *packed, int64_t cols) {
    float norm_squared = 0;
    bool clamped = false;
    for (int64_t c = 0; c < cols; c++) {
        if (fabsf(packed[c]) > HB_CLAMP) {
            packed[c] = copysignf(HB_CLAMP, packed[c]);
            clamped = true;
        }
        norm_squared += packed[c] * packed[c];
    }
    return bounds_for(norm_squared, cols, clamped);
}

static inline hb_bounds pack_row(const hb_frame *frame, const float *restrict row, float *restrict packed) {
    const float scale = frame->scale, *restrict shift = frame->shift;
    const int64_t cols = frame->cols;
    float norm_squared = 0;
#pragma omp simd reduction(+ : norm_squared)
    for (int64_t c = 0; c < cols; c++) {
        packed[c] = row[c] * scale - shift[c];
        norm_squared += packed[c] * packed[c];
    }
    return norm_squared < HB_CLAMP * HB_CLAMP ? bounds_for(norm_squared, cols, false)
                                              : clamp_row(packed, cols);
}

HB_VECTORISED static void pack_rows(const hb_frame *frame, const float *rows, int64_t count, float *packed,
                                    hb_bounds *bounds) {
    for (int64_t r = 0; r < count; r++) {
        bounds[r] = pack_row(frame, rows + r * frame->cols, packed + r * frame->cols);
    }
}

void hb_pack_queries_on_host(const hb_tile *tile, const hb_frame *frame, float *packed, hb_bounds *bounds) {
    pack_rows(frame, tile->views[HB_SEARCH_QUERIES].data, tile->rows, packed, bounds);
}

void hb_pack_references_on_host(const hb_tile *tile, const void *references) {
    const hb_references *set = references;
    const hb_frame *frame = &set->frame;
    for (int64_t position = tile->first; position < tile->first + tile->rows; position++) {
        const int64_t start = hb_reference_at(set, position) * frame->cols;
        float *packed = (float *)set->packed + position * frame->cols;
        hb_bounds bounds;
        if (set->float64) {
            for (int64_t c = 0; c < frame->cols; c++) {
                packed[c] =
                    (float)(((const double *)set->values)[start + c] * frame->scale - frame->shift[c]);
            }
            bounds = clamp_row(packed, frame->cols);
        } else {
            pack_rows(frame, (const float *)set->values + start, 1, packed, &bounds);
        }
        set->bias[position] = -bounds.base;
        set->slack[position] = bounds.slack;
    }
}

double hb_direct_distance(const hb_references *references, const float *query, int64_t reference) {
    const int64_t cols = references->frame.cols, start = reference * cols;
    double sum = 0;
    for (int64_t c = 0; c < cols; c++) {
        const double value = references->float64 ? ((const double *)references->values)[start + c]
                                                 : ((const float *)references->values)[start + c];
        sum += (query[c] - value) * (query[c] - value);
    }
    return sum;
}
