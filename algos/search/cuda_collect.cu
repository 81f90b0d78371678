/* Collects candidates. Thresholds stay in registers, and a score costs one maximum; the rare one that passes
 * takes a slow path to memory. */
#include "algos/search/cuda_candidates.cuh"

namespace {

constexpr int BLOCKS_PER_MULTIPROCESSOR = 8; /* several waves, so that the last is a small part */

__device__ __forceinline__ void append(const Candidates &candidates, int64_t slot, int tile, int half,
                                       unsigned passed) {
    int place = atomicAdd(&candidates.counts[slot], __popc(passed));
    for (; passed && place < candidates.room; passed &= passed - 1, place++) {
        candidates.positions[slot * candidates.room + place] =
            tile * HB_REFERENCE_TILE + Scores::position(half * LANE_SCORES + __ffs((int)passed) - 1);
    }
}

/* blockIdx.y chooses a share of the tiles. */
template <int CHUNKS>
__global__ void __launch_bounds__(HB_BLOCK, 2) collect(Product product, const Candidates candidates) {
    const int64_t first_tile = product.first_tile, tiles = product.end_tile - first_tile;
    product.first_tile = (int)(first_tile + tiles * blockIdx.y / gridDim.y);
    product.end_tile = (int)(first_tile + tiles * (blockIdx.y + 1) / gridDim.y);
    const int slots = candidates.used_slots ? *candidates.used_slots : (int)candidates.slots;
    for (int first = blockIdx.x * HB_BLOCK; first < slots; first += gridDim.x * HB_BLOCK) {
        int rows[LANE_ROWS];
        float thresholds[LANE_ROWS];
#pragma unroll
        for (int i = 0; i < LANE_ROWS; i++) {
            const int slot = min(first + block_row(i), slots - 1);
            rows[i] = candidates.rows ? candidates.rows[slot] : slot;
            thresholds[i] = slot == first + block_row(i) ? candidates.thresholds[slot] : INFINITY;
        }
        sweep<CHUNKS>(product, rows, [&](const Scores &scores, int tile, int half) {
            bool passes[LANE_ROWS], any = false;
#pragma unroll
            for (int i = 0; i < LANE_ROWS; i++) {
                float best = scores.at(i, 0);
#pragma unroll
                for (int score = 1; score < LANE_SCORES; score++) {
                    best = fmaxf(best, scores.at(i, score));
                }
                any |= passes[i] = best >= thresholds[i];
            }
            if (!any) {
                return;
            }
#pragma unroll
            for (int i = 0; i < LANE_ROWS; i++) {
                if (passes[i]) {
                    unsigned passed = 0;
#pragma unroll
                    for (int score = 0; score < LANE_SCORES; score++) {
                        passed |= (scores.at(i, score) >= thresholds[i]) << score;
                    }
                    append(candidates, first + block_row(i), tile, half, passed);
                }
            }
        });
    }
}

} // namespace

void hb_collect_candidates(const hb_tile *tile, const Product &product, const Candidates &candidates) {
    const int64_t wanted = BLOCKS_PER_MULTIPROCESSOR * tile->cuda->multiprocessors;
    int64_t across = hb_divide_up(candidates.slots, HB_BLOCK);
    if (candidates.used_slots) { /* only the device knows how many; they are usually few */
        across = hb_min(across, 2 * tile->cuda->multiprocessors);
    }
    const int64_t shares = hb_max(1, hb_min(wanted / across, (product.end_tile - product.first_tile) / 2));
    const dim3 grid((unsigned)across, (unsigned)shares);
    for_width(product, [&](auto chunks) {
        collect<chunks.value><<<grid, HB_BLOCK, 0, tile->cuda->stream>>>(product, candidates);
    });
}
