#include "algos/checking.h"
#include "core/random.h"
#include "variants/vectors.h"

#include <xxhash.h>

enum { LEAST_ROWS = 10000 };
static const double operations_per_thread = 1e10;

hb_sample hb_sample_rows(int64_t total, double operations_per_row, int threads, uint64_t seed) {
    const double affordable = fmax(operations_per_thread * threads / operations_per_row, LEAST_ROWS);
    return (hb_sample){(int64_t)fmin(affordable, (double)total), total, seed};
}

int64_t hb_sample_row(const hb_sample *sample, int64_t index) {
    const int64_t begin = (int64_t)((__int128)sample->total * index / sample->count);
    const int64_t end = (int64_t)((__int128)sample->total * (index + 1) / sample->count);
    if (end - begin == 1) {
        return begin;
    }
    return begin + hb_random_draw(sample->seed, HB_RANDOM_CHECK, 0, (uint64_t)index).words[0] % (end - begin);
}

double hb_defined_distance(const double *x, const float *y, int64_t cols) {
    double sum = 0;
    for (int64_t c = 0; c < cols; c++) {
        sum += (x[c] - y[c]) * (x[c] - y[c]);
    }
    return sum;
}

HB_VECTORISED double hb_rough_distance(const double *x, const float *y, int64_t cols) {
    enum { LANES = 16 }; /* independent sums, enough to hide an addition's latency */
    double lanes[LANES] = {0}, sum = 0;
    int64_t c = 0;
    for (; c + LANES <= cols; c += LANES) {
#pragma GCC unroll 16
        for (int lane = 0; lane < LANES; lane++) {
            const double difference = x[c + lane] - y[c + lane];
            lanes[lane] += difference * difference;
        }
    }
#pragma omp simd reduction(+ : sum)
    for (int lane = 0; lane < LANES; lane++) {
        sum += lanes[lane];
    }
    return sum + hb_defined_distance(x + c, y + c, cols - c);
}

uint64_t hb_hash(const void *data, int64_t bytes) {
    return XXH3_64bits(data, (size_t)bytes) | 1;
}
