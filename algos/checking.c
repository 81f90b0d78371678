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
    if (sample->count == sample->total) {
        return index;
    }
    const int64_t begin = (int64_t)((__int128)sample->total * index / sample->count);
    const int64_t end = (int64_t)((__int128)sample->total * (index + 1) / sample->count);
    if (end - begin == 1 || index == 0) {
        return begin;
    }
    if (index == sample->count - 1) {
        return end - 1;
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

HB_VECTORISED static double rough_distance(const double *x, const float *y, int64_t cols) {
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

double hb_rough_distance(const double *x, const float *y, int64_t cols) {
    return rough_distance(x, y, cols);
}

double hb_defined_sparse_distance(hb_sparse_row x, hb_sparse_row y) {
    double sum = 0;
    for (int64_t i = 0, j = 0; i < x.count || j < y.count;) {
        const hb_entry none = {INT32_MAX, 0};
        const hb_entry a = i < x.count ? x.entries[i] : none, b = j < y.count ? y.entries[j] : none;
        const int has_a = a.column <= b.column, has_b = b.column <= a.column;
        const double difference = has_a * (double)a.value - has_b * (double)b.value;
        sum += difference * difference;
        i += has_a;
        j += has_b;
    }
    return sum;
}

double hb_sparse_product(hb_sparse_row x, hb_sparse_row y) {
    double sum = 0;
    for (int64_t i = 0, j = 0; i < x.count && j < y.count;) {
        const hb_entry a = x.entries[i], b = y.entries[j];
        sum += a.column == b.column ? (double)a.value * b.value : 0;
        i += a.column <= b.column;
        j += b.column <= a.column;
    }
    return sum;
}

double hb_sparse_norm(hb_sparse_row x) {
    double sum = 0;
    for (int64_t i = 0; i < x.count; i++) {
        sum += (double)x.entries[i].value * x.entries[i].value;
    }
    return sum;
}

hb_checked_query hb_check_query(const hb_matrix *queries, int64_t row, double *wide) {
    if (hb_matrix_is_sparse(queries)) {
        return (hb_checked_query){.sparse = hb_matrix_row(queries, row)};
    }
    for (int64_t c = 0; c < queries->cols; c++) {
        wide[c] = queries->values[row * queries->cols + c];
    }
    return (hb_checked_query){.wide = wide};
}

uint64_t hb_hash(const void *data, int64_t bytes) {
    return XXH3_64bits(data, (size_t)bytes) | 1;
}
