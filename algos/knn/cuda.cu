/* The majority vote on CUDA. A warp takes a query, and each of its lanes a neighbour. */
#include "algos/cuda_tools.cuh"
#include "algos/knn/vote.h"

namespace {

/* The greatest standing wins: the votes, and then the lowest class. */
__device__ __forceinline__ uint64_t standing_of(int votes, int label) {
    return (uint64_t)votes << 32 | (unsigned)~label;
}

__global__ void __launch_bounds__(HB_BLOCK)
    count_votes(const hb_vote_arguments vote, const int64_t *neighbours, int64_t queries, int *counts,
                int32_t *winners) {
    const int64_t counter = hb_thread_index() / HB_WARP;
    const int lane = threadIdx.x % HB_WARP, k = (int)vote.k;
    int *votes = counts + counter * vote.classes;
    for (int64_t query = counter; counter < vote.counters && query < queries; query += vote.counters) {
        const int64_t *list = neighbours + query * k;
#pragma unroll 4
        for (int i = lane; k > HB_WARP && i < k; i += HB_WARP) {
            votes[__ldg(vote.known + __ldg(list + i))] = 0;
        }
        __syncwarp();
        uint64_t best = 0;
#pragma unroll 4
        for (int first = 0; first < k; first += HB_WARP) {
            const int label = first + lane < k ? __ldg(vote.known + __ldg(list + first + lane)) : -1;
            const unsigned same = __match_any_sync(HB_ALL_LANES, label);
            if (label >= 0 && lane == __ffs((int)same) - 1) {
                const int earlier = k > HB_WARP ? atomicAdd(votes + label, __popc(same)) : 0;
                best = max(best, standing_of(earlier + __popc(same), label));
            }
        }
        for (int distance = HB_WARP / 2; distance > 0; distance /= 2) {
            best = max(best, __shfl_xor_sync(HB_ALL_LANES, best, distance));
        }
        __syncwarp();
        if (lane == 0) {
            winners[query] = ~(int32_t)best;
        }
    }
}

} // namespace

hb_status hb_vote_on_cuda(const hb_tile *tile, const void *arguments) {
    const auto &vote = *(const hb_vote_arguments *)arguments;
    const auto blocks = (unsigned)hb_divide_up(hb_min(vote.counters, tile->rows) * HB_WARP, HB_BLOCK);
    count_votes<<<blocks, HB_BLOCK, 0, tile->cuda->stream>>>(
        vote, (const int64_t *)tile->views[HB_VOTE_NEIGHBOURS].data, tile->rows, (int *)tile->scratch,
        (int32_t *)tile->views[HB_VOTE_WINNERS].data);
    return HB_OK;
}
