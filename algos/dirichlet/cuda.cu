/* The map step on CUDA. A block labels a batch of rows, on tensor cores where it can and else in the direct
 * form, and then tallies them. No score leaves the registers. */
#include "algos/dirichlet/cuda_direct.cuh"
#include "algos/dirichlet/cuda_screened.cuh"
#include "algos/dirichlet/cuda_tally.cuh"

namespace {

constexpr int WARPS = HB_BLOCK / HB_WARP, BLOCKS_PER_MULTIPROCESSOR = 2;
constexpr int MOST_BATCH_ROWS = HB_THREAD_ROWS * HB_BLOCK;
constexpr int MOST_HELD_BYTES = 64 << 10; /* of coefficients, which leaves room for the other block */
constexpr int QUARTET = 4 * HB_WARP;      /* threads that issue Hopper's products together */
constexpr int UNLABELLED = -1;

/* What is tried before the direct form. HELD is the expanded form on Hopper, for a model that fits. */
enum form { DIRECT, EXPANDED, HELD, SCREENED };

struct batches {
    const float *points;
    int64_t first, rows;
    int batch_rows;
    int32_t *labels;
    double *fold;
};

struct models {
    expanded::model expanded;
    screened::model screened;
};

/* A block's rows. */
struct batch {
    const float *values;
    int64_t first;
    int rows;
    int32_t *labels; /* in shared memory */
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

__device__ __forceinline__ double likelihood_of(hb_choice choice) {
    return (double)choice.top + log2f(choice.mass);
}

/* Returns this lane's part of the likelihood. A quartet's warps all take as many strips. */
template <hb_map_mode MODE, form FORM>
__device__ __forceinline__ double label_on_tensor_cores(const hb_map_arguments &map, models model,
                                                        const batch &own, workspace *shared) {
    feed rows(map, own.values, own.rows, shared->fed);
    if constexpr (FORM == HELD) {
        const int steps =
            (int)hb_divide_up(map.clusters, HB_GROUP) * model.expanded.chunks * expanded::POWERS;
        hopper::hold(model.expanded.coefficients, steps * expanded::OCTETS * HB_WARP,
                     (unsigned *)(&shared->fed + 1));
        model.expanded.held = (unsigned)__cvta_generic_to_shared(&shared->fed + 1);
    }
    double likelihood = 0;
    const int end =
        own.rows - __shfl_sync(HB_ALL_LANES, threadIdx.x / QUARTET * QUARTET, 0); /* so it is uniform */
    for (int first = 0; first < end; first += HB_BLOCK) {
        const strip part = strip_of(map, own, first + threadIdx.x / HB_WARP * HB_WARP);
        hb_choice choice = {};
        bool chosen;
        if constexpr (FORM == SCREENED) {
            chosen = screened::PRESENT &&
                     screened::choose<MODE>(map, model.screened, part, rows, first + HB_BLOCK, &choice);
        } else {
            chosen = expanded::draw<FORM == HELD>(map, model.expanded, part, rows, &choice);
        }
        own.labels[first + threadIdx.x] = chosen ? choice.label : UNLABELLED;
        if (MODE == HB_MAP_MEASURE && chosen && first + threadIdx.x < own.rows) {
            likelihood += likelihood_of(choice);
        }
    }
    feed::await<0>();
    __syncthreads();
    return likelihood;
}

/* Likewise. A row that has a label keeps it, so that none depends on the other rows of its strip. */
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
    map_rows(const hb_map_arguments map, const models model, const batches tile) {
    if constexpr (FORM != HELD || hopper::PRESENT) {
        extern __shared__ __align__(128) int32_t memory[];
        workspace *shared = (workspace *)(memory + MOST_BATCH_ROWS);
        const int64_t first = (int64_t)blockIdx.x * tile.batch_rows;
        const batch own = {tile.points + first * map.cols, tile.first + first,
                           (int)hb_min(tile.batch_rows, tile.rows - first), memory};
        double likelihood = 0;
        if constexpr (FORM != DIRECT) {
            likelihood = label_on_tensor_cores<MODE, FORM>(map, model, own, shared);
        }
        likelihood += label_directly<MODE, FORM != DIRECT>(map, own, shared);
        if constexpr (MODE == HB_MAP_MEASURE) {
            likelihood = hb_lane_sum(likelihood);
            if (threadIdx.x % HB_WARP == 0) {
                atomicAdd(tile.fold, likelihood);
            }
        } else {
            for (int row = threadIdx.x; row < own.rows; row += HB_BLOCK) {
                tile.labels[first + row] = own.labels[row];
            }
            __syncthreads();
            tally::add_rows(map, shared->tallied, own.values, own.rows, own.labels, tile.fold);
        }
    }
}

struct launch {
    void (*kernel)(hb_map_arguments, models, batches);
    models model;
    int64_t workspace_bytes;
};

template <form FORM>
auto kernel_for(hb_map_mode mode) {
    return mode == HB_MAP_DRAW   ? map_rows<HB_MAP_DRAW, FORM>
           : mode == HB_MAP_BEST ? map_rows<HB_MAP_BEST, FORM>
                                 : map_rows<HB_MAP_MEASURE, FORM>;
}

/* Queues the making of the form's model. */
hb_status prepare(const hb_tile *tile, const hb_map_arguments &map, launch *plan) {
    const int64_t padded = hb_round_up(map.clusters, HB_GROUP);
    *plan = {kernel_for<DIRECT>(map.mode), {}, sizeof(workspace)};
    if (map.form == HB_FORM_SCREENED) {
        plan->kernel = kernel_for<SCREENED>(map.mode);
        plan->model.screened = screened::model_in(tile->scratch, map);
        screened::prepare<<<(unsigned)(padded / WARPS), HB_BLOCK, 0, tile->cuda->stream>>>(
            map, plan->model.screened);
    } else if (map.form == HB_FORM_EXPANDED) {
        plan->kernel = map_rows<HB_MAP_DRAW, EXPANDED>;
        plan->model.expanded = expanded::model_in(tile->scratch, map);
        expanded::prepare<<<(unsigned)(padded / WARPS), HB_BLOCK, 0, tile->cuda->stream>>>(
            map, plan->model.expanded);
        cudaFuncAttributes attributes;
        HB_TRY_CUDA(cudaFuncGetAttributes(&attributes, map_rows<HB_MAP_DRAW, HELD>));
        const int64_t held_bytes = padded * hb_round_up(map.cols, HB_CHUNK) * 2 * sizeof(float);
        if (attributes.maxThreadsPerBlock == HB_BLOCK && held_bytes <= MOST_HELD_BYTES) {
            plan->kernel = map_rows<HB_MAP_DRAW, HELD>;
            plan->workspace_bytes = hb_max(sizeof(workspace), sizeof(feed::stages) + held_bytes);
        }
    }
    return HB_OK;
}

/* As many as fill the GPU a whole number of times. Larger batches need fewer atomics. */
int batch_rows_for(const hb_tile *tile) {
    const int64_t at_once = BLOCKS_PER_MULTIPROCESSOR * tile->cuda->multiprocessors,
                  blocks = hb_round_up(hb_divide_up(tile->rows, MOST_BATCH_ROWS), at_once);
    return (int)hb_round_up(hb_divide_up(tile->rows, blocks), QUARTET);
}

} // namespace

hb_status hb_dirichlet_map_on_cuda(const hb_tile *tile, const void *arguments) {
    const hb_map_arguments &map = *(const hb_map_arguments *)arguments;
    launch plan;
    HB_TRY(prepare(tile, map, &plan));
    const int bytes = (int)(MOST_BATCH_ROWS * sizeof(int32_t) + plan.workspace_bytes);
    HB_TRY_CUDA(cudaFuncSetAttribute(plan.kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
    const batches rows = {(const float *)tile->views[HB_MAP_POINTS].data,
                          tile->first,
                          tile->rows,
                          batch_rows_for(tile),
                          (int32_t *)tile->views[HB_MAP_LABELS].data,
                          (double *)tile->folds[0]};
    plan.kernel<<<(unsigned)hb_divide_up(tile->rows, rows.batch_rows), HB_BLOCK, bytes, tile->cuda->stream>>>(
        map, plan.model, rows);
    return HB_OK;
}
