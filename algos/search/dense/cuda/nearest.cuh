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
    DoubtBins *bins;     /* NULL leaves the rows in their order */
    int *places, *order; /* scratch, with an entry for each row */
};

/* settle.cu: measures the candidates, and labels each row with the nearest. */
void hb_settle_doubts(const hb_tile *tile, Settlement job);
