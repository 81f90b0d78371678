/* What the files that find the nearest centre share. */
#pragma once

#include "algos/search/dense/cuda/candidates.cuh"

struct Labels {
    hb_references centres;
    int32_t *nearest;
    float *expiry;
};

/* The squared distance as it is defined. */
static inline __device__ __attribute__((noinline)) double
direct_distance(const float *row, const double *centre, int64_t cols) {
    double sum = 0;
#pragma unroll 4
    for (int64_t c = 0; c < cols; c++) {
        sum = add_square(sum, row[c], centre[c]);
    }
    return sum;
}

/* few_centres.cu: the whole search, where hb_references has `few`. */
void hb_label_among_few(const hb_tile *tile, const Labels &labels);

/* It starts as zeros. */
struct DoubtBins {
    static constexpr int COUNT = 2048;
    int counts[COUNT];
};

/* The rows in doubt, with their candidates. Each has its best estimate's centre as its label so far. */
struct Settlement {
    Labels labels;
    Queries queries;
    Worklist doubts;
    Candidates candidates;
    DoubtBins *bins;
    int *places, *order; /* scratch, with an entry for each row */
};

/* settle.cu: measures the candidates, and labels each row with the nearest. */
void hb_settle_doubts(const hb_tile *tile, Settlement job);
