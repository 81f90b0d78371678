/* A warp's walk through a sparse row's columns in a panel. */
#pragma once

#include "algos/cuda_tools.cuh"
#include "algos/search/sparse/index.h"

/* Adds the row's products with the panel's postings to `products`, which is this warp's own. A column's
 * postings are of different rows, so that needs no atomics. The whole warp calls in_head(slot, weight) for
 * every 32 entries, where each lane has one's slot, or an empty one. */
template <typename Sum, typename InHead>
static __device__ __forceinline__ void hb_add_postings(const hb_sparse_index &index,
                                                       const hb_index_panel &panel, hb_sparse_row row,
                                                       Sum *products, InHead in_head) {
    const int lane = threadIdx.x % HB_WARP;
    const hb_posting *postings = index.postings + panel.postings;
    for (int64_t i = lane; i - lane < row.count; i += HB_WARP) {
        hb_slot slot = {};
        float weight = 0;
        if (i < row.count) {
            const hb_entry entry = row.entries[i];
            slot = hb_look_up(&index, &panel, entry.column);
            weight = entry.value * index.scale;
        }
        in_head(slot, weight);
        /* Each turn takes 32 postings from each of several columns, so that their loads overlap. */
        constexpr int AT_ONCE = 4;
        for (unsigned left; (left = __ballot_sync(HB_ALL_LANES, slot.count > 0));) {
            hb_posting loaded[AT_ONCE];
            float weights[AT_ONCE];
            const bool served = __popc(left & ((1u << lane) - 1)) < AT_ONCE;
#pragma unroll
            for (int turn = 0; turn < AT_ONCE; turn++, left &= left - 1) {
                const int owner = left ? __ffs((int)left) - 1 : 0;
                const int start = __shfl_sync(HB_ALL_LANES, slot.start, owner);
                const int count = __shfl_sync(HB_ALL_LANES, slot.count, owner);
                weights[turn] = __shfl_sync(HB_ALL_LANES, weight, owner);
                loaded[turn] = left && lane < count ? postings[start + lane] : hb_posting{-1, 0};
            }
#pragma unroll
            for (int turn = 0; turn < AT_ONCE; turn++) {
                if (loaded[turn].row >= 0) {
                    products[loaded[turn].row] += (Sum)weights[turn] * loaded[turn].value;
                }
                __syncwarp();
            }
            if (served && slot.count > 0) {
                slot.start += HB_WARP;
                slot.count -= HB_WARP;
            }
        }
    }
}
