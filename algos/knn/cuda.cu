/* The majority vote on CUDA. A team of threads takes a query, and each of them a neighbour. */
#include "algos/cuda_tools.cuh"
#include "algos/knn/vote.h"

namespace {

/* The greatest standing wins: the votes, and then the lowest class. */
__device__ __forceinline__ uint64_t standing_of(int votes, int label) {
    return (uint64_t)votes << 32 | (unsigned)~label;
}

/* A team is a warp, or a whole block for long lists. */
template <int TEAM>
__global__ void __launch_bounds__(HB_BLOCK)
    count_votes(const hb_vote_arguments vote, const int64_t *neighbours, int64_t queries, int *counts,
                int32_t *winners) {
    __shared__ uint64_t leaders[HB_BLOCK / HB_WARP];
    const int64_t counter = hb_thread_index() / TEAM;
    const int member = threadIdx.x % TEAM, lane = threadIdx.x % HB_WARP, k = (int)vote.k;
    const auto wait = [] { TEAM == HB_WARP ? __syncwarp() : __syncthreads(); };
    int *votes = counts + counter * vote.classes;
    for (int64_t query = counter; counter < vote.counters && query < queries; query += vote.counters) {
        const int64_t *list = neighbours + query * k;
#pragma unroll 4
        for (int i = member; k > HB_WARP && i < k; i += TEAM) {
            votes[__ldg(vote.known + __ldg(list + i))] = 0;
        }
        wait();
        uint64_t best = 0;
#pragma unroll 4
        for (int first = 0; first < k; first += TEAM) {
            const int label = first + member < k ? __ldg(vote.known + __ldg(list + first + member)) : -1;
            const unsigned same = __match_any_sync(HB_ALL_LANES, label);
            if (label >= 0 && lane == __ffs((int)same) - 1) {
                const int earlier = k > HB_WARP ? atomicAdd(votes + label, __popc(same)) : 0;
                best = max(best, standing_of(earlier + __popc(same), label));
            }
        }
        for (int distance = HB_WARP / 2; distance > 0; distance /= 2) {
            best = max(best, __shfl_xor_sync(HB_ALL_LANES, best, distance));
        }
        if (TEAM > HB_WARP && lane == 0) {
            leaders[member / HB_WARP] = best;
        }
        wait();
        if (member == 0) {
            for (int warp = 1; warp < TEAM / HB_WARP; warp++) {
                best = max(best, leaders[warp]);
            }
            winners[query] = ~(int32_t)best;
        }
    }
}

} // namespace

hb_status hb_vote_on_cuda(const hb_tile *tile, const void *arguments) {
    const auto &vote = *(const hb_vote_arguments *)arguments;
    const int team = vote.k >= HB_BLOCK ? HB_BLOCK : HB_WARP;
    const auto kernel = team == HB_WARP ? count_votes<HB_WARP> : count_votes<HB_BLOCK>;
    const auto blocks = (unsigned)hb_divide_up(hb_min(vote.counters, tile->rows) * team, HB_BLOCK);
    kernel<<<blocks, HB_BLOCK, 0, tile->cuda->stream>>>(
        vote, (const int64_t *)tile->views[HB_VOTE_NEIGHBOURS].data, tile->rows, (int *)tile->scratch,
        (int32_t *)tile->views[HB_VOTE_WINNERS].data);
    return HB_OK;
}
