/* Labels the rows on CUDA. No score leaves the registers, and warps never wait for each other, so one's loads
 * hide behind another's arithmetic. */
#include "algos/dirichlet/cuda_direct.cuh"
#include "algos/dirichlet/cuda_expanded.cuh"

namespace {

constexpr int WARPS = HB_BLOCK / HB_WARP, BLOCKS_PER_MULTIPROCESSOR = 2;
constexpr int MOST_BATCH_ROWS = 4 * HB_BLOCK; /* a block takes one batch */

struct batches {
    const float *points;
    int64_t first, rows; /* of the tile */
    int batch_rows;
    int32_t *labels;
    double *fold;
};

/* Starts a row of the warp's next strip on its way from memory. */
__device__ __forceinline__ void prefetch(const batches &tile, int64_t cols, int64_t row) {
    if (row < tile.rows) {
        asm volatile("prefetch.global.L2 [%0];" ::"l"(tile.points + row * cols));
    }
}

/* A row's label depends on no other row of its strip: each keeps the expanded form's if that is in bounds. */
template <hb_map_mode MODE, bool EXPANDED>
__device__ __forceinline__ hb_choice choose(const hb_map_arguments &map, const expanded::model &model,
                                            const strip &own, float *stage) {
    hb_choice choice = {};
    const bool chosen = EXPANDED && expanded::draw(map, model, own, &choice);
    if (EXPANDED && __all_sync(HB_ALL_LANES, chosen)) {
        return choice;
    }
    const hb_choice sure = direct::choose<MODE>(map, own, stage);
    return chosen ? choice : sure;
}

template <hb_map_mode MODE, bool EXPANDED>
__global__ void __launch_bounds__(HB_BLOCK, BLOCKS_PER_MULTIPROCESSOR)
    map_rows(const hb_map_arguments map, const expanded::model model, const batches tile) {
    alignas(16) __shared__ float stages[WARPS][direct::STAGE_VALUES];
    const int lane = threadIdx.x % HB_WARP;
    const int64_t first = (int64_t)blockIdx.x * tile.batch_rows,
                  end = hb_min(first + tile.batch_rows, tile.rows);
    double likelihood = 0;
    for (int64_t begin = first + threadIdx.x - lane; begin < end; begin += HB_BLOCK) {
        const strip own = {tile.points + begin * map.cols, tile.first + begin,
                           (int)hb_min(HB_WARP, end - begin), lane};
        if (begin + HB_BLOCK < end) {
            prefetch(tile, map.cols, begin + HB_BLOCK + lane);
        }
        const hb_choice choice = choose<MODE, EXPANDED>(map, model, own, stages[threadIdx.x / HB_WARP]);
        if (MODE == HB_MAP_MEASURE) {
            likelihood += lane < own.rows ? (double)choice.top + log2f(choice.mass) : 0;
        } else if (lane < own.rows) {
            tile.labels[begin + lane] = choice.label;
        }
    }
    if (MODE == HB_MAP_MEASURE) {
        likelihood = hb_lane_sum(likelihood);
        if (lane == 0) {
            atomicAdd(tile.fold, likelihood);
        }
    }
}

} // namespace

hb_status hb_dirichlet_map_on_cuda(const hb_tile *tile, const void *arguments) {
    const hb_map_arguments &map = *(const hb_map_arguments *)arguments;
    const int64_t padded = hb_round_up(map.clusters, HB_GROUP);
    expanded::model model = {};
    if (map.gains) {
        model = {(uint4 *)((float *)tile->scratch + padded), (float *)tile->scratch,
                 (int)hb_divide_up(map.cols, HB_CHUNK)};
        expanded::prepare<<<(unsigned)(padded / WARPS), HB_BLOCK, 0, tile->cuda->stream>>>(map, model);
    }
    const auto kernel = map.gains                 ? map_rows<HB_MAP_DRAW, true>
                        : map.mode == HB_MAP_DRAW ? map_rows<HB_MAP_DRAW, false>
                        : map.mode == HB_MAP_BEST ? map_rows<HB_MAP_BEST, false>
                                                  : map_rows<HB_MAP_MEASURE, false>;
    const int64_t even_share = hb_divide_up(tile->rows, 4 * tile->cuda->multiprocessors);
    const batches rows = {(const float *)tile->views[HB_MAP_POINTS].data,
                          tile->first,
                          tile->rows,
                          (int)hb_min(hb_round_up(even_share, HB_BLOCK), MOST_BATCH_ROWS),
                          (int32_t *)tile->views[HB_MAP_LABELS].data,
                          (double *)tile->folds[0]};
    kernel<<<(unsigned)hb_divide_up(tile->rows, rows.batch_rows), HB_BLOCK, 0, tile->cuda->stream>>>(
        map, model, rows);
    if (map.mode != HB_MAP_MEASURE) {
        hb_dirichlet_tally_on_cuda(tile, &map);
    }
    return HB_OK;
}
