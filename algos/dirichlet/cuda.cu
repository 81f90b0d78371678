/* The map step on CUDA. A block labels a batch of rows, on tensor cores where it can and else in the direct
 * form, and then tallies them. No score leaves the registers. The screened form labels in kernels of its own,
 * and a last one tallies. */
#include "algos/dirichlet/cuda_candidates.cuh"
#include "algos/dirichlet/cuda_direct.cuh"
#include "algos/dirichlet/cuda_tally.cuh"

namespace {

constexpr int WARPS = HB_BLOCK / HB_WARP, BLOCKS_PER_MULTIPROCESSOR = 2;
constexpr int MOST_BATCH_ROWS = HB_THREAD_ROWS * HB_BLOCK;
constexpr int MOST_HELD_BYTES = 64 << 10; /* of coefficients, which leaves room for the other block */
constexpr int QUARTET = 4 * HB_WARP;      /* threads that issue Hopper's products together */

/* What is tried before the direct form. HELD is the expanded form on Hopper, for a model that fits. */
enum form { DIRECT, EXPANDED, HELD, SCREENED };

/* A block's rows. */
struct batch {
    const float *values;
    int64_t first;
    int rows;
    int32_t *labels; /* in shared memory, but for the screened form */
};

/* The steps take turns with the rest of the shared memory. Held coefficients follow the feed's stages. */
union workspace {
    feed::stages fed;
    float stages[WARPS][direct::STAGE_VALUES];
    tally::workspace tallied;
};

/* The strip from `begin` on, or past the batch's end the last row again. */
__device__ __forceinline__ strip strip_of(const hb_map_arguments &map, const batch &own, int begin) {
    begin = min(begin, own.rows - 1);
    return {own.values + begin * map.cols, own.first + begin, min(HB_WARP, own.rows - begin),
            (int)threadIdx.x % HB_WARP};
}

/* A quartet's warps all take as many strips. */
template <form FORM>
__device__ __forceinline__ void draw_on_tensor_cores(const hb_map_arguments &map, expanded::model model,
                                                     const batch &own, workspace *shared) {
    feed rows(map, own.values, own.rows, shared->fed);
    if constexpr (FORM == HELD) {
        const int steps = (int)hb_divide_up(map.clusters, HB_GROUP) * model.chunks * expanded::POWERS;
        hopper::hold(model.coefficients, steps * expanded::OCTETS * HB_WARP, (unsigned *)(&shared->fed + 1));
        model.held = (unsigned)__cvta_generic_to_shared(&shared->fed + 1);
    }
    const int end =
        own.rows - __shfl_sync(HB_ALL_LANES, threadIdx.x / QUARTET * QUARTET, 0); /* so it is uniform */
    for (int first = 0; first < end; first += HB_BLOCK) {
        const strip part = strip_of(map, own, first + threadIdx.x / HB_WARP * HB_WARP);
        hb_choice choice = {};
        const bool chosen = expanded::draw<FORM == HELD>(map, model, part, rows, &choice);
        own.labels[first + threadIdx.x] = chosen ? choice.label : UNLABELLED;
    }
    feed::await<0>();
    __syncthreads();
}

/* Returns this lane's part of the likelihood. A row that has a label keeps it, so that none depends on the
 * other rows of its strip. */
template <hb_map_mode MODE, bool SOME_LABELLED>
__device__ __forceinline__ double label_directly(const hb_map_arguments &map, const batch &own,
                                                 workspace *shared) {
    double likelihood = 0;
    for (int row = threadIdx.x; row / HB_WARP * HB_WARP < own.rows; row += HB_BLOCK) {
        const bool wanted = row < own.rows && (!SOME_LABELLED || own.labels[row] == UNLABELLED);
        if (MODE == HB_MAP_BEST && map.clusters == 1) {
            own.labels[row] = 0;
        } else if (__any_sync(HB_ALL_LANES, wanted)) {
            if (!SOME_LABELLED && row + HB_BLOCK < own.rows) {
                asm volatile("prefetch.global.L2 [%0];" ::"l"(own.values + (row + HB_BLOCK) * map.cols));
            }
            const hb_choice choice = direct::choose<MODE>(map, strip_of(map, own, row / HB_WARP * HB_WARP),
                                                          shared->stages[threadIdx.x / HB_WARP]);
            if (wanted && MODE == HB_MAP_MEASURE) {
                likelihood += likelihood_of(choice);
            } else if (wanted) {
                own.labels[row] = choice.label;
            }
        }
    }
    return likelihood;
}

/* Code that lacks Hopper's instructions has an empty HELD kernel, which its launch bounds give away. */
template <hb_map_mode MODE, form FORM>
__global__ void __launch_bounds__(FORM != HELD || hopper::PRESENT ? HB_BLOCK : HB_WARP,
                                  BLOCKS_PER_MULTIPROCESSOR)
    map_rows(const hb_map_arguments map, const expanded::model model, const tile_rows tile, int batch_rows) {
    if constexpr (FORM != HELD || hopper::PRESENT) {
        extern __shared__ __align__(128) int32_t memory[];
        workspace *shared = (workspace *)(memory + MOST_BATCH_ROWS);
        const int64_t first = (int64_t)blockIdx.x * batch_rows;
        const batch own = {tile.points + first * map.cols, tile.first + first,
                           (int)hb_min(batch_rows, tile.rows - first),
                           FORM == SCREENED ? tile.labels + first : memory};
        if constexpr (FORM == EXPANDED || FORM == HELD) {
            draw_on_tensor_cores<FORM>(map, model, own, shared);
        }
        const double likelihood = label_directly<MODE, FORM != DIRECT>(map, own, shared);
        if constexpr (MODE == HB_MAP_MEASURE) {
            add_likelihood(likelihood, tile);
        } else if constexpr (FORM != SCREENED) {
            for (int row = threadIdx.x; row < own.rows; row += HB_BLOCK) {
                tile.labels[first + row] = own.labels[row];
            }
            __syncthreads();
            tally::add_rows<false>(map, shared->tallied, own.values, own.rows, own.labels, tile.fold);
        }
    }
}

__global__ void __launch_bounds__(HB_BLOCK, BLOCKS_PER_MULTIPROCESSOR)
    tally_rows(const hb_map_arguments map, const tile_rows tile, int batch_rows) {
    __shared__ tally::workspace shared;
    const int64_t first = (int64_t)blockIdx.x * batch_rows;
    tally::add_rows<true>(map, shared, tile.points + first * map.cols,
                          (int)hb_min(batch_rows, tile.rows - first), tile.labels + first, tile.fold);
}

template <form FORM>
auto kernel_for(hb_map_mode mode) {
    return mode == HB_MAP_DRAW   ? map_rows<HB_MAP_DRAW, FORM>
           : mode == HB_MAP_BEST ? map_rows<HB_MAP_BEST, FORM>
                                 : map_rows<HB_MAP_MEASURE, FORM>;
}

int64_t blocks_at_once(const hb_tile *tile) {
    return BLOCKS_PER_MULTIPROCESSOR * tile->cuda->multiprocessors;
}

/* As many as fill the GPU a whole number of times, if so many blocks share each batch. Larger batches need
 * fewer atomics. */
int batch_rows_for(const hb_tile *tile, int64_t sharers) {
    const int64_t blocks =
        hb_round_up(hb_divide_up(tile->rows, MOST_BATCH_ROWS), hb_max(1, blocks_at_once(tile) / sharers));
    return (int)hb_round_up(hb_divide_up(tile->rows, blocks), QUARTET);
}

hb_status launch(const hb_tile *tile, const hb_map_arguments &map, const tile_rows &rows,
                 decltype(&map_rows<HB_MAP_DRAW, DIRECT>) kernel, const expanded::model &model = {},
                 int64_t held_bytes = 0) {
    const int bytes = (int)(MOST_BATCH_ROWS * sizeof(int32_t) +
                            hb_max(sizeof(workspace), sizeof(feed::stages) + held_bytes));
    const int batch_rows = batch_rows_for(tile, 1);
    HB_TRY_CUDA(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
    kernel<<<(unsigned)hb_divide_up(tile->rows, batch_rows), HB_BLOCK, bytes, tile->cuda->stream>>>(
        map, model, rows, batch_rows);
    return HB_OK;
}

hb_status map_expanded(const hb_tile *tile, const hb_map_arguments &map, const tile_rows &rows) {
    const int64_t padded = hb_round_up(map.clusters, HB_GROUP);
    const expanded::model model = expanded::model_in(tile->scratch, map);
    expanded::prepare<<<(unsigned)(padded / WARPS), HB_BLOCK, 0, tile->cuda->stream>>>(map, model);
    cudaFuncAttributes attributes;
    HB_TRY_CUDA(cudaFuncGetAttributes(&attributes, map_rows<HB_MAP_DRAW, HELD>));
    const int64_t held_bytes = padded * hb_round_up(map.cols, HB_CHUNK) * 2 * sizeof(float);
    return attributes.maxThreadsPerBlock == HB_BLOCK && held_bytes <= MOST_HELD_BYTES
               ? launch(tile, map, rows, map_rows<HB_MAP_DRAW, HELD>, model, held_bytes)
               : launch(tile, map, rows, map_rows<HB_MAP_DRAW, EXPANDED>, model);
}

template <int GROUPS>
hb_status screen(const hb_tile *tile, const hb_map_arguments &map, const screened::model &model,
                 const screened::findings &found) {
    constexpr int BYTES = sizeof(screened::pipeline<GROUPS>);
    const auto kernel = screened::screen<GROUPS>;
    HB_TRY_CUDA(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, BYTES));
    kernel<<<(unsigned)(hb_divide_up(tile->rows, screened::ROWS) * model.spans), HB_BLOCK, BYTES,
             tile->cuda->stream>>>(map, model, (const float *)tile->views[HB_MAP_POINTS].data, tile->rows,
                                   found);
    return HB_OK;
}

/* Few rows still make large batches, where several blocks share the columns of each. */
void tally_apart(const hb_tile *tile, const hb_map_arguments &map, const tile_rows &rows) {
    const int64_t strips = hb_divide_up(map.cols, tally::STRIP),
                  sharers = tile->rows < blocks_at_once(tile) * MOST_BATCH_ROWS ? strips : 1;
    const int batch_rows = batch_rows_for(tile, sharers);
    tally_rows<<<dim3((unsigned)hb_divide_up(tile->rows, batch_rows), (unsigned)sharers), HB_BLOCK, 0,
                 tile->cuda->stream>>>(map, rows, batch_rows);
}

hb_status map_screened(const hb_tile *tile, const hb_map_arguments &map, tile_rows rows) {
    cudaStream_t stream = tile->cuda->stream;
    const screened::model model = screened::model_in(tile->scratch, map);
    auto *bounded =
        (screened::bounds *)((char *)tile->scratch + hb_form_bytes(map.form, map.clusters, map.cols));
    const screened::findings found = {bounded, (uint64_t *)(bounded + model.spans * tile->rows)};
    rows.labels = rows.labels ? rows.labels : (int32_t *)(found.candidates + model.groups * tile->rows);
    screened::prepare<<<model.groups * HB_GROUP, HB_BLOCK, 0, stream>>>(map, model);
    HB_TRY((model.groups == 1 ? screen<1> : screen<HB_SPAN_GROUPS>)(tile, map, model, found));
    screened::settle<<<(unsigned)hb_divide_up(tile->rows, HB_BLOCK), HB_BLOCK, 0, stream>>>(map, model, found,
                                                                                            rows);
    HB_TRY(launch(tile, map, rows, kernel_for<SCREENED>(map.mode)));
    if (map.mode != HB_MAP_MEASURE) {
        tally_apart(tile, map, rows);
    }
    return HB_OK;
}

} // namespace

hb_status hb_dirichlet_map_on_cuda(const hb_tile *tile, const void *arguments) {
    const hb_map_arguments &map = *(const hb_map_arguments *)arguments;
    const tile_rows rows = {(const float *)tile->views[HB_MAP_POINTS].data, tile->first, tile->rows,
                            (int32_t *)tile->views[HB_MAP_LABELS].data, (double *)tile->folds[0]};
    if (map.form == HB_FORM_EXPANDED) {
        return map_expanded(tile, map, rows);
    }
    return map.form == HB_FORM_SCREENED ? map_screened(tile, map, rows)
                                        : launch(tile, map, rows, kernel_for<DIRECT>(map.mode));
}

bool hb_dirichlet_has_screen(void) {
    return hb_has_ampere_code(screened::screen<1>);
}
