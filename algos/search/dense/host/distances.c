/* Measures references on the host. */
#include "algos/search/dense/host/product.h"
#include "variants/vectors.h"

enum { PREFETCHED_COLS = 256, LINE_VALUES = 16 };

void hb_prefetch_reference(const hb_references *set, int64_t reference) {
    const float *row = (const float *)set->values + reference * set->frame.cols;
    for (int64_t c = 0; c < hb_min(set->frame.cols, PREFETCHED_COLS); c += LINE_VALUES) {
        __builtin_prefetch(row + c);
    }
}

static inline double squared_difference(const hb_references *set, float query, int64_t place) {
    const double value =
        set->float64 ? ((const double *)set->values)[place] : ((const float *)set->values)[place];
    return (query - value) * (query - value);
}

double hb_direct_distance(const hb_references *set, const float *query, int64_t reference) {
    const int64_t cols = set->frame.cols;
    double sum = 0;
    for (int64_t c = 0; c < cols; c++) {
        sum += squared_difference(set, query[c], reference * cols + c);
    }
    return sum;
}

void hb_direct_distances(const hb_references *set, const float *query, const int32_t *references,
                         double *distances) {
    const int64_t cols = set->frame.cols;
    double sums[HB_MEASURED_AT_ONCE] = {0};
    for (int64_t c = 0; c < cols; c++) {
#pragma GCC unroll 4
        for (int i = 0; i < HB_MEASURED_AT_ONCE; i++) {
            const double difference =
                (double)query[c] - ((const float *)set->values)[references[i] * cols + c];
            sums[i] += difference * difference;
        }
    }
    for (int i = 0; i < HB_MEASURED_AT_ONCE; i++) {
        distances[i] = sums[i];
    }
}

typedef double quad __attribute__((vector_size(4 * sizeof(double))));
#define WIDENED(from) ((quad){(from)[0], (from)[1], (from)[2], (from)[3]})

HB_VECTORISED static double quick_distance(const hb_references *set, const float *query, int64_t reference) {

    const int64_t start = reference * set->frame.cols;
    quad sums[4] = {{0}, {0}, {0}, {0}}; /* independent sums hide an addition's latency */
    int64_t c = 0;
    for (; c + 16 <= set->frame.cols; c += 16) {
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++) {
            const int64_t place = start + c + 4 * i;
            const quad values = set->float64 ? WIDENED((const double *)set->values + place)
                                             : WIDENED((const float *)set->values + place);
            const quad differences = WIDENED(query + c + 4 * i) - values;
            sums[i] += differences * differences;
        }
    }
    const quad total = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    double sum = (total[0] + total[1]) + (total[2] + total[3]);
    for (; c < set->frame.cols; c++) {
        sum += squared_difference(set, query[c], start + c);
    }
    return sum;
}

double hb_quick_distance(const hb_references *set, const float *query, int64_t reference) {
    return quick_distance(set, query, reference);
}
