/* From neighbour lists to M, on one GPU. The edges are those of graph.c, in the same order: a stable sort
 * gathers the entries that are unrequited under the rows that they name. Nothing is summed by atomics, so a
 * run repeats to the bit. */
#include "algos/cuda_sort.cuh"
#include "algos/cuda_tools.cuh"
#include "algos/spectral/graph.h"
#include "algos/spectral/spectral.h"
#include "variants/ragged.h"

namespace {

constexpr int ROW_LANES = 16;
constexpr int64_t BYTES_PER_ENTRY = 64; /* for two edges, and for sorting */

/* An *entry* is a place in the lists, counted through all of them. */
struct Builder {
    int64_t rows, t;
    const int64_t *indices;
    const double *squared;
    unsigned *named;  /* sorted: the row that each unrequited entry names, and `rows` for the others */
    int *entries;     /* in that order */
    int64_t *offsets; /* followed by the number of duplicates */
    double *sigmas, *inverse_roots;
};

/* Lists are sorted and distances symmetric, so the end of a row's list tells whether it holds the lister. */
__global__ void name_rows(const Builder build, unsigned *named) {
    for (int64_t entry = hb_thread_index(); entry < build.rows * build.t; entry += hb_thread_count()) {
        const int64_t row = build.indices[entry], last = (row + 1) * build.t - 1;
        const double squared = build.squared[entry], farthest = build.squared[last];
        const bool unrequited =
            squared > farthest || (squared == farthest && entry / build.t > build.indices[last]);
        named[entry] = (unsigned)(unrequited ? row : build.rows);
    }
}

__global__ void find_offsets(const Builder build) {
    const int64_t row = hb_thread_index();
    if (row <= build.rows) {
        int64_t low = 0;
        for (int64_t high = build.rows * build.t; low < high;) {
            const int64_t middle = (low + high) / 2;
            build.named[middle] < row ? low = middle + 1 : high = middle;
        }
        build.offsets[row] = row * build.t + low;
    }
    const int duplicates = __syncthreads_count(row < build.rows && build.squared[row * build.t] == 0);
    if (threadIdx.x == 0 && duplicates) {
        atomicAdd((unsigned long long *)build.offsets + build.rows + 1, (unsigned long long)duplicates);
    }
}

/* ROW_LANES lanes share a row's edges. Whole warps call it, and get the sum of what `visit` returns. */
template <typename Visit>
__device__ __forceinline__ double over_edges(const Builder &build, int64_t row, Visit visit) {
    const int64_t begin = build.offsets[hb_min(row, build.rows)],
                  end = build.offsets[hb_min(row + 1, build.rows)];
    double sum = 0;
    for (int64_t e = begin + threadIdx.x % ROW_LANES; e < end; e += ROW_LANES) {
        sum += visit(e, e - begin);
    }
    return hb_lane_sum<ROW_LANES>(sum);
}

__device__ __forceinline__ bool leads_row(const Builder &build, int64_t row) {
    return row < build.rows && threadIdx.x % ROW_LANES == 0;
}

/* Leaves squared distances as the weights. σᵢ = the mean distance along row i's edges. */
__global__ void store_edges(const Builder build, hb_edge *edges) {
    const int64_t row = hb_thread_index() / ROW_LANES, t = build.t;
    const double sum = over_edges(build, row, [&](int64_t e, int64_t place) {
        const int64_t entry = place < t ? row * t + place : build.entries[e - (row + 1) * t];
        const hb_edge edge = {place < t ? build.indices[entry] : entry / t, build.squared[entry]};
        edges[e] = edge;
        return sqrt(edge.weight);
    });
    if (leads_row(build, row)) {
        build.sigmas[row] = sum / (double)(build.offsets[row + 1] - build.offsets[row]);
    }
}

/* Sᵢⱼ = exp(-d² / 2σᵢσⱼ), and Dᵢ = the sum of row i. A σ is 0 only where all of its distances are. */
__global__ void weigh_edges(const Builder build, hb_edge *edges) {
    const int64_t row = hb_thread_index() / ROW_LANES;
    const double degree = over_edges(build, row, [&](int64_t e, int64_t) {
        const hb_edge edge = edges[e];
        const double exponent =
            edge.weight > 0 ? edge.weight / (2 * build.sigmas[row] * build.sigmas[edge.column]) : 0;
        return edges[e].weight = fmax(exp(-exponent), HB_LEAST_SIMILARITY);
    });
    if (leads_row(build, row)) {
        build.inverse_roots[row] = 1 / sqrt(degree);
    }
}

/* M = D^-½ S D^-½ */
__global__ void normalise_edges(const Builder build, hb_edge *edges) {
    const int64_t row = hb_thread_index() / ROW_LANES;
    over_edges(build, row, [&](int64_t e, int64_t) {
        return edges[e].weight *= build.inverse_roots[row] * build.inverse_roots[edges[e].column];
    });
}

hb_status count_edges(const hb_tile *tile, const void *arguments) {
    const auto &build = *(const Builder *)arguments;
    const int64_t entries = build.rows * build.t;
    void *scratch = tile->scratch;
    auto *named = (unsigned *)hb_take(&scratch, entries, sizeof(unsigned));
    name_rows<<<hb_grid(tile, entries), HB_BLOCK, 0, tile->cuda->stream>>>(build, named);
    HB_TRY(hb_sort_places(tile, named, entries, hb_bits_of(build.rows), build.named, build.entries, scratch));
    find_offsets<<<(unsigned)hb_divide_up(build.rows + 1, HB_BLOCK), HB_BLOCK, 0, tile->cuda->stream>>>(
        build);
    return HB_OK;
}

hb_status fill_edges(const hb_tile *tile, const void *arguments) {
    const auto &build = *(const Builder *)arguments;
    for (const auto step : {store_edges, weigh_edges, normalise_edges}) {
        step<<<(unsigned)hb_divide_up(build.rows * ROW_LANES, HB_BLOCK), HB_BLOCK, 0, tile->cuda->stream>>>(
            build, (hb_edge *)tile->views[0].data);
    }
    return HB_OK;
}

/* A lone rank's resident rows are their own only block. */
template <typename T>
hb_status whole_array(hb_exec *exec, hb_rows *rows, const T *&array) {
    hb_block block;
    HB_TRY(hb_blocks_open(exec, {rows, HB_READ, 0, 0}, hb_rows_count(rows), &block));
    HB_TRY(hb_blocks_next(exec, &block));
    array = (const T *)block.data;
    return HB_OK;
}

hb_status find_edges(hb_exec *exec, Builder &build, hb_graph *graph) {
    static const hb_kernel kernel = {"count edges", nullptr, count_edges};
    const int64_t entries = build.rows * build.t, offsets = build.rows + 2;
    HB_TRY(HB_DEVICE_NEW(exec, build.named, entries));
    HB_TRY(HB_DEVICE_NEW(exec, build.entries, entries));
    HB_TRY(HB_DEVICE_NEW(exec, build.offsets, offsets));
    HB_TRY(HB_HOST_NEW(exec, graph->offsets, offsets));
    hb_device_fill(exec, build.offsets + offsets - 1, 0, sizeof(int64_t));
    hb_pass pass = hb_pass_of(&kernel, build);
    pass.scratch_bytes = entries * (int64_t)sizeof(unsigned) + hb_sort_scratch(entries) + HB_SCRATCH_PADDING;
    HB_TRY(hb_run_small(exec, &pass, 1));
    HB_TRY(hb_download(exec, graph->offsets, build.offsets, offsets * (int64_t)sizeof(int64_t)));
    graph->all_edges = graph->offsets[build.rows];
    graph->duplicates = graph->offsets[build.rows + 1];
    hb_free(exec, build.named);
    return HB_OK;
}

} // namespace

bool hb_one_gpu_takes_all(const hb_exec *exec) {
    const hb_exec_options *options = hb_exec_options_of(exec);
    return hb_on_cuda(exec) && options->comm.ranks == 1 && options->variant->feed != HB_FEED_RING &&
           !options->tile_rows;
}

bool hb_graph_suits_gpu(hb_exec *exec, const hb_neighbours *neighbours) {
    const hb_shape *shape = hb_rows_shape(neighbours->indices);
    const int64_t entries = shape->total * (shape->width + 1);
    return hb_one_gpu_takes_all(exec) && entries < INT32_MAX &&
           entries * BYTES_PER_ENTRY < hb_device_room(exec);
}

hb_status hb_graph_build_on_gpu(hb_exec *exec, const hb_neighbours *neighbours, hb_graph *graph) {
    static const hb_kernel kernel = {"fill edges", nullptr, fill_edges};
    Builder build = {};
    *graph = {};
    graph->total = graph->rows = build.rows = hb_rows_count(neighbours->indices);
    build.t = hb_rows_shape(neighbours->indices)->width;
    HB_TRY(whole_array(exec, neighbours->indices, build.indices));
    HB_TRY(whole_array(exec, neighbours->distances, build.squared));
    HB_TRY(find_edges(exec, build, graph));

    HB_TRY(hb_rows_create_ragged(exec, build.rows, graph->offsets, sizeof(hb_edge), &graph->device_edges));
    HB_TRY(HB_DEVICE_NEW(exec, build.sigmas, build.rows));
    HB_TRY(HB_DEVICE_NEW(exec, build.inverse_roots, build.rows));
    graph->inverse_roots = build.inverse_roots;
    hb_pass pass = hb_pass_of(&kernel, build);
    pass.operands[0] = {graph->device_edges, HB_WRITE, 0, 0};
    HB_TRY(hb_run(exec, &pass));
    hb_free(exec, build.entries);
    hb_free(exec, build.offsets);
    hb_free(exec, build.sigmas);
    const double edges = (double)graph->all_edges, listed = (double)build.rows * (double)build.t;
    hb_work(exec, HB_ARITHMETIC_FLOAT64, 8 * edges, sizeof(hb_edge) * (listed + 3 * edges));
    return HB_OK;
}
