/* What the files that find the nearest centre share. */
#pragma once

#include "algos/search/dense/cuda/candidates.cuh"

struct Labels {
    hb_references centres;
    int32_t *nearest;
    float *expiry;
};

/* The squared distance as it is defined. DEPTH columns are read at once. */
template <int DEPTH>
static inline __device__ __attribute__((noinline)) double
direct_distance(const float *row, const double *centre, int64_t cols) {
    double sum = 0;
#pragma unroll DEPTH
    for (int64_t c = 0; c < cols; c++) {
        sum = add_square(sum, row[c], centre[c]);
    }
    return sum;
}

/* Adds to one of the optional counters in hb_references. */
DEVICE void count_in(int64_t *counter, int amount) {
    if (counter) {
        atomicAdd((unsigned long long *)counter, (unsigned long long)amount);
    }
}

struct PickExpired {
    Labels labels;

    __device__ __forceinline__ bool operator()(int, int row, int) const {
        return !hb_label_stands(&labels.centres, labels.nearest[row], labels.expiry[row]);
    }
};

/* few_centres.cu and few_wide_centres.cu: the whole search, where hb_references has `few`. */
hb_status hb_label_among_few_narrow(const hb_tile *tile, const Labels &labels);
hb_status hb_label_among_few_wide(const hb_tile *tile, const Labels &labels, const Queries &queries);
void hb_plan_few_wide(const hb_references &set, hb_pass *pass);
