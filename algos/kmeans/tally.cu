/* Keeps the clusters' sums up to date on CUDA. Only rows whose label changed are read. A block sorts them by
 * cluster, so that each *run* of one cluster's rows is summed in registers.
 *
 * Atomics on one address wait for each other, so with few clusters a block keeps its own table of their
 * tallies in shared memory. With wide rows that has room only for the extras. */
#include "algos/cuda_grouping.cuh"
#include "algos/kmeans/kernels.h"

namespace {

constexpr int RESIDENT_BLOCKS = 3, MOST_TABLE_BYTES = 32 << 10, MOST_KEPT_EXTRAS = 768;
constexpr int MOST_SLABS = 8, WARPS = HB_BLOCK / HB_WARP;
constexpr int SORTED_ROWS = HB_THREAD_ROWS * HB_BLOCK, MOST_BLOCK_ROWS = 1 << 16;

/* A key is twice a cluster, plus one for rows that leave it. */
using Changes = hb_grouping<2>;

/* A *slab* is as many columns as a group has lanes. The slabs are dealt to *panels*, and a group sums one
 * panel of some of the changes. */
struct Job {
    const float *values;
    const int32_t *nearest;
    int32_t *labels;
    double *tallies;
    int64_t rows;
    int k, cols;
    bool afresh;
    int block_rows;
    int lanes, panels;
    int kept; /* how many of each tally's last values are in the table */
};

__device__ __forceinline__ double *table_of_block() {
    extern __shared__ double table[];
    return table;
}

template <int SLABS>
struct Run {
    double sums[SLABS] = {}, mass = 0, departed = 0;
    int rows = 0;

    __device__ __forceinline__ void add(const float (&values)[SLABS], bool leaves) {
        const double sign = leaves ? -1 : 1;
        double own_mass = fabs((double)values[0]);
#pragma unroll
        for (int i = 0; i < SLABS; i++) {
            sums[i] += sign * values[i];
            own_mass = i ? own_mass + fabs((double)values[i]) : own_mass;
        }
        mass += sign * own_mass;
        departed += leaves ? own_mass : 0;
        rows += leaves ? -1 : 1;
    }

    /* Neighbouring groups of a warp often end in one cluster. The first takes over the others' sums, and
     * alone gets true. The whole warp calls it. */
    __device__ __forceinline__ bool join(int cluster, int lanes) {
        const int lane = threadIdx.x % HB_WARP;
        const bool leads = (__shfl_up_sync(HB_ALL_LANES, cluster, lanes) != cluster) | (lane < lanes);
        const unsigned later_leads = __ballot_sync(HB_ALL_LANES, leads) >> lane;
        for (int distance = lanes; distance < HB_WARP; distance *= 2) {
            const unsigned between = ((2U << distance) - 1) >> lanes << lanes;
            const bool joins = lane + distance < HB_WARP && !(later_leads & between);
            const auto take = [&](auto &value) {
                const auto other = __shfl_down_sync(HB_ALL_LANES, value, distance);
                value += joins ? other : 0;
            };
#pragma unroll
            for (double &sum : sums) {
                take(sum);
            }
            take(mass);
            take(departed);
            take(rows);
        }
        return leads;
    }

    __device__ __forceinline__ void finish(const Job &job, int cluster, int column) {
        double *tally = job.tallies + (int64_t)cluster * (job.cols + HB_TALLY_EXTRA),
               *kept = table_of_block() + cluster * job.kept;
#pragma unroll
        for (int i = 0, c = column; i < SLABS; i++, c += job.panels * job.lanes) {
            if (c < job.cols) {
                job.kept > HB_TALLY_EXTRA ? atomicAdd(kept + c, sums[i]) : atomicAdd(tally + c, sums[i]);
            }
        }
        const int lane = threadIdx.x & (job.lanes - 1);
        const unsigned group = HB_ALL_LANES >> (HB_WARP - job.lanes) << (threadIdx.x % HB_WARP - lane);
        double extra = lane % 2 ? mass : departed;
        extra += __shfl_xor_sync(group, lane % 2 ? departed : mass, 1);
        for (int distance = 2; distance < job.lanes; distance *= 2) {
            extra += __shfl_xor_sync(group, extra, distance);
        }
        static_assert(HB_TALLY_ROWS == 0 && HB_TALLY_MASS == 1 && HB_TALLY_DEPARTED == 2);
        extra = lane != HB_TALLY_ROWS ? extra : column == 0 ? rows : 0;
        if (lane < HB_TALLY_EXTRA && extra != 0) {
            job.kept ? atomicAdd(kept + job.kept - HB_TALLY_EXTRA + lane, extra)
                     : atomicAdd(tally + job.cols + lane, extra);
        }
        *this = Run();
    }
};

/* The whole warp calls it, and its groups share one panel. */
template <int SLABS>
__device__ __forceinline__ void add_range(const Job &job, const Changes &changes, int begin, int end,
                                          const float *values, int column) {
    constexpr int BATCH = SLABS < MOST_SLABS ? 4 : 2;
    Run<SLABS> run;
    int cluster = begin < end ? changes.key(begin) >> 1 : -1;
    for (int first = begin; first < end; first += BATCH) {
        float batch[BATCH][SLABS];
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            const float *row = values + (int64_t)changes.row(min(first + i, end - 1)) * job.cols;
#pragma unroll
            for (int slab = 0, c = column; slab < SLABS; slab++, c += job.panels * job.lanes) {
                batch[i][slab] = c < job.cols ? __ldg(row + c) : 0;
            }
        }
#pragma unroll
        for (int i = 0; i < BATCH && first + i < end; i++) {
            const int key = changes.key(first + i);
            if (key >> 1 != cluster) {
                run.finish(job, cluster, column);
                cluster = key >> 1;
            }
            run.add(batch[i], key & 1);
        }
    }
    if (run.join(cluster, job.lanes) && cluster >= 0) {
        run.finish(job, cluster, column);
    }
}

/* A block's rows whose labels have changed, until there are enough to sort. */
struct Backlog {
    static constexpr int ROOM = 2 * SORTED_ROWS;
    int end; /* places count on, and wrap round the room */
    uint16_t rows[ROOM];

    /* Looks at SORTED_ROWS of the block's rows, from `first` on. */
    __device__ __forceinline__ void add(const int32_t *nearest, const int32_t *labels, int first, int count) {
        const int lane = threadIdx.x % HB_WARP;
        int to[HB_THREAD_ROWS], from[HB_THREAD_ROWS], total = 0;
        unsigned changed[HB_THREAD_ROWS];
#pragma unroll
        for (int i = 0, row = first + threadIdx.x; i < HB_THREAD_ROWS; i++, row += HB_BLOCK) {
            to[i] = row < count ? nearest[row] : -1;
            from[i] = row < count && labels ? labels[row] : -1;
        }
#pragma unroll
        for (int i = 0; i < HB_THREAD_ROWS; i++) {
            changed[i] = __ballot_sync(HB_ALL_LANES, to[i] != from[i]);
            total += __popc(changed[i]);
        }
        if (total == 0) {
            return;
        }
        unsigned place = __shfl_sync(HB_ALL_LANES, lane == 0 ? atomicAdd(&end, total) : 0, 0);
#pragma unroll
        for (int i = 0, row = first + threadIdx.x; i < HB_THREAD_ROWS; i++, row += HB_BLOCK) {
            if (to[i] != from[i]) {
                rows[(place + __popc(changed[i] & ((1U << lane) - 1))) % ROOM] = (uint16_t)row;
            }
            place += __popc(changed[i]);
        }
    }
};

/* Gives `taken` rows of the backlog, from the place `begin` on, their new labels, and moves their values. */
template <int SLABS>
__device__ __forceinline__ void move_rows(const Job &job, const Backlog &backlog, unsigned begin, int taken,
                                          Changes &changes) {
    const int64_t first = (int64_t)blockIdx.x * job.block_rows;
    const auto row_of = [&](int i) {
        return backlog.rows[(begin + i * HB_BLOCK + threadIdx.x) % Backlog::ROOM];
    };
    int keys[HB_THREAD_ROWS][2];
#pragma unroll
    for (int i = 0; i < HB_THREAD_ROWS; i++) {
        const bool own = i * HB_BLOCK + (int)threadIdx.x < taken;
        keys[i][0] = own ? 2 * job.nearest[first + row_of(i)] : -1;
        keys[i][1] = own && !job.afresh ? 2 * job.labels[first + row_of(i)] + 1 : -1;
    }
#pragma unroll
    for (int i = 0; i < HB_THREAD_ROWS && keys[i][0] >= 0; i++) {
        job.labels[first + row_of(i)] = keys[i][0] / 2;
    }
    const int groups = HB_BLOCK / job.lanes, count = changes.sort(keys, row_of),
              parts = max(1, min(groups / job.panels, count / 2));
    for (int item = threadIdx.x / job.lanes; __any_sync(HB_ALL_LANES, item < parts * job.panels);
         item += groups) {
        const int part = item / job.panels;
        add_range<SLABS>(job, changes, count * part / parts, min(count, count * (part + 1) / parts),
                         job.values + first * job.cols,
                         item % job.panels * job.lanes + (threadIdx.x & (job.lanes - 1)));
    }
}

template <int SLABS>
__global__ void __launch_bounds__(HB_BLOCK, RESIDENT_BLOCKS) tally_changes(const Job job) {
    __shared__ Changes changes;
    __shared__ Backlog backlog;
    double *table = table_of_block();
    for (int i = threadIdx.x; i < job.k * job.kept; i += HB_BLOCK) {
        table[i] = 0;
    }
    if (threadIdx.x == 0) {
        backlog.end = 0;
    }
    const int64_t start = (int64_t)blockIdx.x * job.block_rows;
    const int rows = (int)hb_min(job.block_rows, job.rows - start), width = job.cols + HB_TALLY_EXTRA;
    int moved = 0;
    for (int first = 0; first < rows; first += SORTED_ROWS) {
        __syncthreads();
        backlog.add(job.nearest + start, job.afresh ? nullptr : job.labels + start, first, rows);
        __syncthreads();
        while (backlog.end - moved >= (first + SORTED_ROWS < rows ? SORTED_ROWS : 1)) {
            const int taken = min(backlog.end - moved, SORTED_ROWS);
            move_rows<SLABS>(job, backlog, moved, taken, changes);
            moved += taken;
        }
    }
    if (moved == 0) {
        return;
    }
    __syncthreads();
    for (int i = threadIdx.x; i < job.k * job.kept; i += HB_BLOCK) {
        if (table[i] != 0) {
            atomicAdd(job.tallies + (int64_t)(i / job.kept + 1) * width - job.kept + i % job.kept, table[i]);
        }
    }
    if (threadIdx.x == 0) {
        atomicAdd(job.tallies + hb_changes_count(job.k, job.cols) - 1, moved);
    }
}

/* Long runs whose sums go to global memory are shared out by their columns, so that each is added once.
 * Otherwise a group takes as many columns as it can. Returns the slabs in a panel. */
int lay_out(const hb_tile *tile, Job &job) {
    const int64_t width = job.cols + HB_TALLY_EXTRA,
                  fixed_bytes =
                      hb_round_up(sizeof(Changes) + sizeof(Backlog), 16), /* as the compiler pads it */
        room = hb_min(MOST_TABLE_BYTES, tile->cuda->shared_bytes - fixed_bytes);
    job.kept = job.k * width * (int64_t)sizeof(double) <= room ? (int)width
               : job.k <= MOST_KEPT_EXTRAS                     ? HB_TALLY_EXTRA
                                                               : 0;
    for (job.lanes = 4; job.lanes < HB_WARP && 4 * job.lanes < job.cols;) {
        job.lanes *= 2;
    }
    const int slabs = (int)hb_divide_up(job.cols, job.lanes);
    const bool long_runs = job.kept == HB_TALLY_EXTRA && slabs > 4 && job.block_rows > 2 * job.k;
    for (job.panels = 1;
         job.panels * MOST_SLABS < slabs || (long_runs && job.panels < hb_min(slabs / 2, WARPS));) {
        job.panels += (int)hb_min(job.panels, WARPS);
    }
    return (int)hb_divide_up(slabs, job.panels);
}

} // namespace

hb_status hb_kmeans_tally_on_cuda(const hb_tile *tile, const hb_assign_arguments *assign) {
    Job job = {};
    job.values = (const float *)tile->views[HB_SEARCH_QUERIES].data;
    job.nearest = hb_new_labels(tile, assign);
    job.labels = (int32_t *)tile->views[HB_KMEANS_LABELS].data;
    job.tallies = (double *)tile->folds[0];
    job.rows = tile->rows;
    job.k = (int)assign->centres.count;
    job.cols = (int)assign->centres.frame.cols;
    job.afresh = assign->afresh;
    const int64_t most_blocks = RESIDENT_BLOCKS * tile->cuda->multiprocessors,
                  turns = hb_divide_up(job.rows, most_blocks * MOST_BLOCK_ROWS);
    job.block_rows = (int)hb_round_up(hb_divide_up(job.rows, most_blocks * turns), HB_WARP);
    const int slabs = lay_out(tile, job), bytes = job.k * job.kept * (int)sizeof(double);
    const auto kernel = slabs > 4   ? tally_changes<MOST_SLABS>
                        : slabs > 2 ? tally_changes<4>
                                    : tally_changes<2>;
    if (bytes + sizeof(Changes) + sizeof(Backlog) > 47 << 10) {
        HB_TRY_CUDA(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
    }
    kernel<<<(unsigned)hb_divide_up(job.rows, job.block_rows), HB_BLOCK, bytes, tile->cuda->stream>>>(job);
    return HB_OK;
}
