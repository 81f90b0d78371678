/* The nearest centre, on the host. SGEMM lays the scores out a centre to a row, so that tracking each query's
 * best two vectorises across queries, however few the centres. Only a query whose two are within the bound
 * is looked at again. */
#include "algos/search/filter.h"
#include "variants/vectors.h"

#include <cblas.h>

enum { CENTRES_AT_ONCE = 256 }; /* keeps a tile's scores in cache */

typedef struct {
    int32_t *nearest;
    float *best, *second;
} leaders;

int64_t hb_nearest_host_scratch(const hb_references *centres) {
    return (3 + centres->frame.cols + hb_min(centres->count, CENTRES_AT_ONCE)) * (int64_t)sizeof(float) +
           (int64_t)sizeof(hb_bounds);
}

HB_VECTORISED static void track(const float *products, const float *bias, int32_t first, int32_t count,
                                int64_t rows, const leaders *top) {
    int32_t *restrict nearest = top->nearest;
    float *restrict best = top->best, *restrict second = top->second;
    for (int32_t centre = first; centre < first + count; centre++, products += rows) {
        const float centre_bias = bias[centre];
#pragma omp simd
        for (int64_t r = 0; r < rows; r++) {
            const float score = products[r] + centre_bias, leader = best[r], runner_up = second[r];
            const float beaten = score < leader ? score : leader;
            const int32_t leads = -(score > leader);
            second[r] = beaten > runner_up ? beaten : runner_up;
            best[r] = score > leader ? score : leader;
            nearest[r] = (centre & leads) | (nearest[r] & ~leads);
        }
    }
}

/* Measures every centre that scores at least the threshold. */
HB_VECTORISED static int32_t settle(const hb_references *centres, const float *query, const float *packed,
                                    float threshold) {
    const int64_t cols = centres->frame.cols;
    int32_t nearest = 0;
    double least = INFINITY;
    for (int32_t centre = 0; centre < centres->count; centre++) {
        const float *other = (const float *)centres->packed + centre * cols;
        float product = 0;
#pragma omp simd reduction(+ : product)
        for (int64_t c = 0; c < cols; c++) {
            product += packed[c] * other[c];
        }
        const double distance = product + centres->bias[centre] >= threshold
                                    ? hb_direct_distance(centres, query, centre)
                                    : INFINITY;
        if (distance < least) {
            least = distance;
            nearest = centre;
        }
    }
    return nearest;
}

const int32_t *hb_nearest_on_host(const hb_tile *tile, const hb_references *centres) {
    const int64_t rows = tile->rows, cols = centres->frame.cols;
    void *scratch = tile->scratch;
    leaders top;
    top.nearest = hb_take(&scratch, rows, sizeof(int32_t));
    top.best = hb_take(&scratch, rows, sizeof(float));
    top.second = hb_take(&scratch, rows, sizeof(float));
    hb_bounds *bounds = hb_take(&scratch, rows, sizeof(hb_bounds));
    float *packed = hb_take(&scratch, rows * cols, sizeof(float)), *products = scratch;

    hb_pack_queries_on_host(tile, &centres->frame, packed, bounds);
    for (int64_t r = 0; r < rows; r++) {
        top.nearest[r] = 0;
        top.best[r] = top.second[r] = -INFINITY;
    }
    for (int32_t first = 0; first < centres->count; first += CENTRES_AT_ONCE) {
        const int32_t count = (int32_t)hb_min(CENTRES_AT_ONCE, centres->count - first);
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, count, (int)rows, (int)cols, 1,
                    (const float *)centres->packed + first * cols, (int)cols, packed, (int)cols, 0, products,
                    (int)rows);
        track(products, centres->bias, first, count, rows, &top);
    }
    const float *queries = tile->views[HB_SEARCH_QUERIES].data;
    for (int64_t r = 0; r < rows; r++) {
        const float threshold = top.best[r] - 2 * (bounds[r].slack + centres->slack[top.nearest[r]]);
        if (top.second[r] >= threshold) {
            top.nearest[r] = settle(centres, queries + r * cols, packed + r * cols, threshold);
        }
    }
    return top.nearest;
}
