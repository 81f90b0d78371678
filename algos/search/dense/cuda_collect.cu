/* Collects candidates. Thresholds stay in registers, and a score costs one maximum. The rare one that passes
 * waits in shared memory until a warp has many, since every trip to an atomic holds up the whole block. */
#include "algos/search/dense/cuda_candidates.cuh"

namespace {

constexpr int BLOCKS_PER_MULTIPROCESSOR = 8; /* several waves, so that the last is a small part */
constexpr int BACKLOG = 7;                   /* entries for a lane: what fits beside the stages */

struct alignas(8) Passed {
    int tile;
    unsigned row : 16, scores : 16; /* one of the lane's rows, and a bit for each of its scores */
};

__device__ __forceinline__ void append(const Candidates &candidates, int64_t slot, Passed passed) {
    unsigned scores = passed.scores;
    int place = atomicAdd(&candidates.counts[slot], __popc(scores));
    for (; scores && place < candidates.room; scores &= scores - 1, place++) {
        candidates.positions[slot * candidates.room + place] =
            passed.tile * HB_REFERENCE_TILE + position_of(__ffs((int)scores) - 1);
    }
}

/* blockIdx.y chooses a share of the tiles. */
template <int CHUNKS>
__global__ void __launch_bounds__(HB_BLOCK, 2) collect(Product product, const Candidates candidates) {
    __shared__ Passed backlog[BACKLOG][HB_BLOCK];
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
        int waiting = 0;
        const auto clear_backlog = [&] {
#pragma unroll 1
            for (; waiting > 0; waiting--) {
                const Passed passed = backlog[waiting - 1][threadIdx.x];
                append(candidates, first + block_row(passed.row), passed);
            }
        };
        sweep<CHUNKS>(product, rows, [&](const auto &scores, int tile) {
            const float *limits = thresholds + scores.first_row;
            bool passes[LANE_ROWS], any = false;
#pragma unroll
            for (int i = 0; i < scores.ROWS; i++) {
                float best = scores.at(i, 0);
#pragma unroll
                for (int score = 1; score < scores.COUNT; score++) {
                    best = fmaxf(best, scores.at(i, score));
                }
                any |= passes[i] = best >= limits[i];
            }
            if (!__any_sync(HB_ALL_LANES, any)) {
                return;
            }
#pragma unroll
            for (int i = 0; i < scores.ROWS; i++) {
                if (passes[i]) {
                    unsigned passed = 0;
#pragma unroll
                    for (int score = 0; score < scores.COUNT; score++) {
                        passed |= (scores.at(i, score) >= limits[i]) << (scores.first_score + score);
                    }
                    backlog[waiting++][threadIdx.x] = {tile, (unsigned)(scores.first_row + i), passed};
                }
            }
            if (__any_sync(HB_ALL_LANES, waiting + scores.ROWS > BACKLOG)) {
                clear_backlog();
            }
        });
        clear_backlog();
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
