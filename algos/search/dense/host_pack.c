/* References on the host, as the filter sees them and as they are measured. */
#include "algos/search/dense/host_product.h"
#include "variants/vectors.h"

#include <string.h>

enum { COLS_AT_ONCE = 256, ROWS_AHEAD = 4, LINE_VALUES = 16 };

const hb_product *hb_host_product(int most_lanes) {
#ifdef __x86_64__
    if (most_lanes >= 16 && __builtin_cpu_supports("avx512vnni")) {
        return &hb_product_16;
    }
    if (most_lanes >= 8 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        return &hb_product_8;
    }
#endif
    (void)most_lanes;
    return &hb_product_4;
}

/* Puts `count` values of a row in the frame, from column `first` on. */
static inline __attribute__((always_inline)) void into_frame(const hb_references *set, int64_t reference,
                                                             int64_t first, int64_t count,
                                                             float *restrict values) {
    const int64_t start = reference * set->frame.cols + first;
    const float scale = set->frame.scale, *shift = set->frame.shift + first;
    if (set->float64) {
        for (int64_t c = 0; c < count; c++) {
            values[c] = (float)(((const double *)set->values)[start + c] * scale - shift[c]);
        }
    } else {
        for (int64_t c = 0; c < count; c++) {
            values[c] = ((const float *)set->values)[start + c] * scale - shift[c];
        }
    }
    for (int64_t c = 0; c < count; c++) {
        const float floored = values[c] > -HB_CLAMP ? values[c] : -HB_CLAMP;
        values[c] = floored < HB_CLAMP ? floored : HB_CLAMP;
    }
}

/* Writes a row's words and its unit, HB_GROUP_REFERENCES apart, and returns its squared norm. */
HB_VECTORISED static float pack_row(const hb_references *set, int64_t reference, int32_t *packed) {
    const int64_t cols = set->frame.cols;
    float values[COLS_AT_ONCE], norm_squared = 0;
    for (int64_t first = 0; first < cols; first += COLS_AT_ONCE) {
        const int64_t count = hb_min(COLS_AT_ONCE, cols - first);
        into_frame(set, reference, first, count, values);
#pragma omp simd reduction(+ : norm_squared)
        for (int64_t c = 0; c < count; c++) {
            norm_squared += values[c] * values[c];
        }
    }
    const float unit = sqrtf(norm_squared + HB_LEAST_NORM) * (1 / HB_LENGTH), stretch = 1 / unit;
    for (int64_t first = 0; first < cols; first += COLS_AT_ONCE) {
        const int64_t count = hb_min(COLS_AT_ONCE, cols - first);
        int16_t rounded[COLS_AT_ONCE + 1];
        if (cols > COLS_AT_ONCE) {
            into_frame(set, reference, first, count, values);
        }
        for (int64_t c = 0; c < count; c++) {
            rounded[c] = (int16_t)(values[c] * stretch + HB_ROUNDER - HB_ROUNDER);
        }
        rounded[count] = 0;
        for (int64_t c = 0; c < count; c += 2, packed += HB_GROUP_REFERENCES) {
            memcpy(packed, rounded + c, sizeof *packed);
        }
    }
    memcpy(packed, &unit, sizeof unit);
    return norm_squared;
}

void hb_prefetch_reference(const hb_references *set, int64_t position) {
    const float *row = (const float *)set->values + hb_reference_at(set, position) * set->frame.cols;
    for (int64_t c = 0; c < hb_min(set->frame.cols, COLS_AT_ONCE); c += LINE_VALUES) {
        __builtin_prefetch(row + c);
    }
}

void hb_pack_references_on_host(const hb_tile *tile, const void *references) {
    const hb_references *set = references;
    const int64_t row_words = hb_column_pairs(set->frame.cols) + 1;
    const float share = hb_slack_share(set->frame.cols);
    for (int64_t position = tile->first; position < tile->first + tile->rows; position++) {
        const int64_t member = position % HB_GROUP_REFERENCES;
        int32_t *packed = (int32_t *)set->packed + (position - member) * row_words + member;
        if (set->step > 1) {
            hb_prefetch_reference(set, position + ROWS_AHEAD);
        }
        const hb_bounds bounds = hb_host_bounds(pack_row(set, hb_reference_at(set, position), packed), share);
        set->bias[position] = position < set->count ? -bounds.base : -INFINITY;
        set->slack[position] = bounds.slack;
    }
}

static inline double squared_difference(const hb_references *references, float query, int64_t place) {
    const double value = references->float64 ? ((const double *)references->values)[place]
                                             : ((const float *)references->values)[place];
    return (query - value) * (query - value);
}

double hb_direct_distance(const hb_references *references, const float *query, int64_t reference) {
    const int64_t cols = references->frame.cols;
    double sum = 0;
    for (int64_t c = 0; c < cols; c++) {
        sum += squared_difference(references, query[c], reference * cols + c);
    }
    return sum;
}

typedef double quad __attribute__((vector_size(4 * sizeof(double))));
#define WIDENED(from) ((quad){(from)[0], (from)[1], (from)[2], (from)[3]})

HB_VECTORISED double hb_quick_distance(const hb_references *references, const float *query,
                                       int64_t reference) {
    const hb_references set = *references;
    const int64_t start = reference * set.frame.cols;
    quad sums[4] = {{0}, {0}, {0}, {0}}; /* independent sums hide an addition's latency */
    int64_t c = 0;
    for (; c + 16 <= set.frame.cols; c += 16) {
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++) {
            const int64_t place = start + c + 4 * i;
            const quad values = set.float64 ? WIDENED((const double *)set.values + place)
                                            : WIDENED((const float *)set.values + place);
            const quad differences = WIDENED(query + c + 4 * i) - values;
            sums[i] += differences * differences;
        }
    }
    const quad total = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    double sum = (total[0] + total[1]) + (total[2] + total[3]);
    for (; c < set.frame.cols; c++) {
        sum += squared_difference(&set, query[c], start + c);
    }
    return sum;
}
