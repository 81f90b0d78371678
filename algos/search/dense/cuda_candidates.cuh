/* Candidates on CUDA: the references that the filter could not rule out, and their direct measurement. */
#pragma once

#include "algos/search/dense/cuda_product.cuh"

/* A slot for each query that is being searched. */
struct Candidates {
    int64_t slots;
    const int *used_slots; /* if not NULL, how many of them hold a query... */
    const int *rows;       /* ...and which row of the tile each holds */
    float *thresholds;
    int *counts; /* over `room` if the candidates overflowed */
    int *positions;
    int room;
};

static inline Candidates take_candidates(void **scratch, int64_t slots, int64_t room) {
    Candidates candidates = {};
    candidates.slots = slots;
    candidates.room = (int)room;
    candidates.thresholds = (float *)hb_take(scratch, slots, sizeof(float));
    candidates.counts = (int *)hb_take(scratch, slots, sizeof(int));
    candidates.positions = (int *)hb_take(scratch, slots * room, sizeof(int));
    return candidates;
}

/* Appends every reference of the product's tiles that scores at least its query's threshold. */
void hb_collect_candidates(const hb_tile *tile, const Product &product, const Candidates &candidates);

/* Unfused, and summed in order, so that it equals the host's to the last bit. */
static __device__ __forceinline__ double add_square(double sum, double x, double y) {
    return __dadd_rn(sum, __dmul_rn(x - y, x - y));
}

template <typename Value>
static __device__ __forceinline__ double direct_distance(const float *query, const Value *reference,
                                                         int64_t cols) {
    struct alignas(16) Four {
        Value values[4];
    };
    double sum = 0;
    if (cols % 4 == 0) {
#pragma unroll 4
        for (int64_t c = 0; c < cols; c += 4) {
            const float4 x = *(const float4 *)(query + c);
            const Four y = *(const Four *)(reference + c);
            sum = add_square(add_square(sum, x.x, y.values[0]), x.y, y.values[1]);
            sum = add_square(add_square(sum, x.z, y.values[2]), x.w, y.values[3]);
        }
    } else {
#pragma unroll 8
        for (int64_t c = 0; c < cols; c++) {
            sum = add_square(sum, query[c], reference[c]);
        }
    }
    return sum;
}
