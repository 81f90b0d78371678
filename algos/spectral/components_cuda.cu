/* Connected components on one GPU, by the union-find of components.c: a parent is always a lower row, so the
 * result does not depend on the order in which the edges come. */
#include "algos/cuda_sort.cuh"
#include "algos/cuda_tools.cuh"
#include "algos/spectral/graph.h"

namespace {

constexpr int ROW_LANES = 8;

/* A sum of degrees in fixed point, which atomics add up to the same bits in any order. The closest pair of a
 * component has a similarity above a half, so what is cut off does not count. */
struct Volume {
    static constexpr double UNIT = 0x1p-24, FINE_UNIT = 0x1p-56;
    unsigned long long units, fine_units;

    __device__ __forceinline__ void add(double degree) {
        const double whole = floor(degree / UNIT);
        atomicAdd(&units, (unsigned long long)whole);
        atomicAdd(&fine_units, (unsigned long long)((degree - whole * UNIT) / FINE_UNIT));
    }

    __device__ __forceinline__ double value() const {
        return (double)units * UNIT + (double)fine_units * FINE_UNIT;
    }
};

struct Job {
    int64_t rows, most_columns;
    const double *inverse_roots;
    int *count;
};

struct Forest {
    Job job;
    int *parents;
    unsigned *outsiders; /* for a root, the rows that are not in its component; for other rows, all of them */
    int *columns;        /* of each root */
    Volume *volumes;
};

/* Halves the path as it goes. Threads may race here, since any ancestor will do as a parent. All read a
 * large component's root, so they read through their own caches, and the result may no longer be a root. */
__device__ __forceinline__ int root_of(int *parents, int row) {
    for (;;) {
        const int above = parents[row], next = parents[above];
        if (above == next) {
            return above;
        }
        parents[row] = next;
        row = next;
    }
}

/* Starting from each row's lowest neighbour spares most of the unions. */
__global__ void plant(const Forest forest, const hb_view graph) {
    const int64_t row = hb_thread_index();
    if (row < forest.job.rows) {
        const hb_edge *edges = (const hb_edge *)graph.data + graph.offsets[row];
        int64_t lowest = row;
        for (int64_t e = 0; e < hb_min(ROW_LANES, graph.offsets[row + 1] - graph.offsets[row]); e++) {
            lowest = hb_min(lowest, edges[e].column);
        }
        forest.parents[row] = (int)lowest;
        forest.outsiders[row] = (unsigned)forest.job.rows;
    }
}

/* Each edge is listed at both of its ends, and taken at the higher. */
__global__ void unite_edges(const Forest forest, const hb_view graph) {
    const int64_t row = hb_thread_index() / ROW_LANES;
    if (row >= forest.job.rows) {
        return;
    }
    int own = (int)row;
    for (int64_t e = graph.offsets[row] + threadIdx.x % ROW_LANES; e < graph.offsets[row + 1];
         e += ROW_LANES) {
        int other = (int)((const hb_edge *)graph.data)[e].column;
        for (bool united = other > row; !united;) {
            own = root_of(forest.parents, own);
            other = root_of(forest.parents, other);
            const int higher = max(own, other);
            own = min(own, other);
            other = higher == own ? higher : atomicCAS(forest.parents + higher, higher, own);
            united = other == higher;
        }
    }
}

/* The trees no longer change, except that rows come to point at their roots. */
__global__ void measure_components(const Forest forest) {
    const int64_t row = hb_thread_index();
    int root = -1;
    if (row < forest.job.rows) {
        const volatile int *parents = forest.parents;
        for (root = (int)row; parents[root] != root;) {
            root = parents[root];
        }
        forest.parents[row] = root;
    }
    const unsigned same = __match_any_sync(HB_ALL_LANES, root);
    if (root >= 0 && (int)threadIdx.x % HB_WARP == __ffs((int)same) - 1) {
        atomicSub(forest.outsiders + root, (unsigned)__popc(same));
    }
    if (root == row) {
        atomicAdd(forest.job.count, 1);
    }
}

__global__ void assign_columns(const Forest forest, const int *largest_first) {
    if (const int64_t place = hb_thread_index(); place < *forest.job.count) {
        forest.columns[largest_first[place]] = (int)hb_min(place, forest.job.most_columns - 1);
    }
}

__global__ void add_volumes(const Forest forest) {
    if (const int64_t row = hb_thread_index(); row < forest.job.rows) {
        const double inverse_root = forest.job.inverse_roots[row];
        forest.volumes[forest.columns[forest.parents[row]]].add(1 / (inverse_root * inverse_root));
    }
}

__global__ void write_members(const Forest forest, hb_membership *members) {
    if (const int64_t row = hb_thread_index(); row < forest.job.rows) {
        const int column = forest.columns[forest.parents[row]];
        members[row] = {column, 1 / (forest.job.inverse_roots[row] * sqrt(forest.volumes[column].value()))};
    }
}

hb_status find_components(const hb_tile *tile, const void *arguments) {
    const auto &job = *(const Job *)arguments;
    const auto blocks = (unsigned)hb_divide_up(job.rows, HB_BLOCK);
    cudaStream_t stream = tile->cuda->stream;
    void *scratch = tile->scratch;
    const Forest forest = {job, (int *)hb_take(&scratch, job.rows, sizeof(int)),
                           (unsigned *)hb_take(&scratch, job.rows, sizeof(unsigned)),
                           (int *)hb_take(&scratch, job.rows, sizeof(int)),
                           (Volume *)hb_take(&scratch, job.most_columns, sizeof(Volume))};
    int *largest_first = (int *)hb_take(&scratch, job.rows, sizeof(int));
    HB_TRY_CUDA(cudaMemsetAsync(job.count, 0, sizeof(int), stream));
    HB_TRY_CUDA(cudaMemsetAsync(forest.volumes, 0, job.most_columns * sizeof(Volume), stream));
    plant<<<blocks, HB_BLOCK, 0, stream>>>(forest, tile->views[0]);
    unite_edges<<<blocks * ROW_LANES, HB_BLOCK, 0, stream>>>(forest, tile->views[0]);
    measure_components<<<blocks, HB_BLOCK, 0, stream>>>(forest);
    HB_TRY(hb_sort_places(tile, forest.outsiders, job.rows, hb_bits_of(job.rows), (unsigned *)forest.columns,
                          largest_first, scratch));
    assign_columns<<<blocks, HB_BLOCK, 0, stream>>>(forest, largest_first);
    add_volumes<<<blocks, HB_BLOCK, 0, stream>>>(forest);
    write_members<<<blocks, HB_BLOCK, 0, stream>>>(forest, (hb_membership *)tile->views[1].data);
    return HB_OK;
}

} // namespace

hb_status hb_find_components_on_gpu(hb_exec *exec, const hb_graph *graph, int64_t most_columns,
                                    hb_components *components) {
    static const hb_kernel kernel = {"find components", nullptr, find_components};
    Job job = {graph->total, most_columns, graph->inverse_roots, nullptr};
    *components = {};
    HB_TRY(HB_DEVICE_NEW(exec, job.count, 1));
    HB_TRY(hb_rows_create(exec, {job.rows, 1, sizeof(hb_membership), false}, &components->device_members));
    hb_pass pass = hb_pass_of(&kernel, job);
    pass.operands[0] = {graph->device_edges, HB_READ, 0, 0};
    pass.operands[1] = {components->device_members, HB_WRITE, 0, 0};
    pass.scratch_bytes = 4 * job.rows * (int64_t)sizeof(int) + most_columns * (int64_t)sizeof(Volume) +
                         hb_sort_scratch(job.rows) + HB_SCRATCH_PADDING;
    HB_TRY(hb_run(exec, &pass));
    int count;
    HB_TRY(hb_download(exec, &count, job.count, sizeof count));
    hb_free(exec, job.count);
    components->count = count;
    components->columns = hb_min(count, most_columns);
    hb_work(exec, HB_ARITHMETIC_FLOAT64, 0, sizeof(int64_t) * (double)graph->all_edges);
    return HB_OK;
}
