/* From neighbour lists to M. A row's edges are its own list, then the rows that list it unrequited. */
#include "algos/spectral/graph.h"
#include "algos/spectral/spectral.h"
#include "variants/threads.h"

#include <string.h>

enum { GRAIN = 1024 };

/* `row` is in the list of `lister`. */
typedef struct {
    int64_t row, lister;
    double squared;
} mention;

typedef struct {
    hb_graph *graph;
    int threads;
    int64_t t;
    int64_t *indices;
    double *squared;
    hb_records remote; /* mentions by other ranks' rows */
    hb_edge *farthest; /* the end of each list, packed so that it stays in cache */
    int64_t *cursors;
    double *sigmas; /* of all rows */
} builder;

static bool is_local(const hb_graph *graph, int64_t row) {
    return row >= graph->first && row < graph->first + graph->rows;
}

static hb_status exchange_mentions(hb_exec *exec, builder *build) {
    const hb_graph *graph = build->graph;
    const int64_t entries = graph->rows < graph->total ? graph->rows * build->t : 0;
    int64_t count = 0;
    for (int64_t i = 0; i < entries; i++) {
        count += !is_local(graph, build->indices[i]);
    }
    mention *sent;
    HB_TRY(HB_HOST_NEW(exec, sent, count));
    for (int64_t i = 0, filled = 0; i < entries; i++) {
        if (!is_local(graph, build->indices[i])) {
            sent[filled++] = (mention){build->indices[i], graph->first + i / build->t, build->squared[i]};
        }
    }
    HB_TRY(hb_route(exec, graph->total, (hb_records){sent, count, sizeof *sent}, &build->remote));
    hb_free(exec, sent);
    return HB_OK;
}

/* Counts a mention, or stores it once there are edges. Lists are sorted and distances symmetric, so the end
 * of the row's own list tells whether the edge is in it already. */
static inline void heed(const builder *build, int64_t row, int64_t lister, double squared) {
    const hb_edge *last = &build->farthest[row];
    if (squared > last->weight || (squared == last->weight && lister > last->column)) {
        const int64_t place = build->cursors[row]++;
        if (build->graph->edges) {
            build->graph->edges[place] = (hb_edge){lister, squared};
        }
    }
}

/* Each thread reads all mentions and takes those of its own rows. That needs no atomics and no sort, and a
 * row's edges come in one order whatever the threads. */
static void heed_mentions(const builder *build, int64_t begin, int64_t end) {
    const int64_t first = build->graph->first, rows = build->graph->rows, t = build->t;
    const uint64_t span = (uint64_t)(end - begin);
    for (int64_t lister = 0; lister < rows; lister++) {
        const int64_t *list = build->indices + lister * t;
        for (int64_t i = 0; i < t; i++) {
            if ((uint64_t)(list[i] - first - begin) < span) {
                heed(build, list[i] - first, first + lister, build->squared[lister * t + i]);
            }
        }
    }
    const mention *remote = build->remote.data;
    for (int64_t i = 0; i < build->remote.count; i++) {
        if ((uint64_t)(remote[i].row - first - begin) < span) {
            heed(build, remote[i].row - first, remote[i].lister, remote[i].squared);
        }
    }
}

static void count_edges(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const builder *build = context;
    for (int64_t row = begin; row < end; row++) {
        const int64_t last = (row + 1) * build->t - 1;
        build->farthest[row] = (hb_edge){build->indices[last], build->squared[last]};
        build->cursors[row] = build->t;
    }
    heed_mentions(build, begin, end);
}

static void store_edges(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const builder *build = context;
    const hb_graph *graph = build->graph;
    for (int64_t row = begin; row < end; row++) {
        build->cursors[row] = graph->offsets[row];
        for (int64_t i = row * build->t; i < (row + 1) * build->t; i++) {
            graph->edges[build->cursors[row]++] = (hb_edge){build->indices[i], build->squared[i]};
        }
    }
    heed_mentions(build, begin, end);
}

/* Leaves squared distances as the edges' weights. */
static hb_status symmetrise(hb_exec *exec, builder *build) {
    hb_graph *graph = build->graph;
    const int64_t share = hb_max(GRAIN, hb_divide_up(graph->rows, build->threads));
    HB_TRY(exchange_mentions(exec, build));
    HB_TRY(HB_HOST_NEW(exec, build->farthest, graph->rows));
    HB_TRY(HB_HOST_NEW(exec, build->cursors, graph->rows));
    HB_TRY(HB_HOST_NEW(exec, graph->offsets, graph->rows + 1));
    hb_parallel_for(build->threads, graph->rows, share, count_edges, build);
    graph->offsets[0] = 0;
    for (int64_t row = 0; row < graph->rows; row++) {
        graph->offsets[row + 1] = graph->offsets[row] + build->cursors[row];
    }
    HB_TRY(HB_HOST_NEW(exec, graph->edges, graph->offsets[graph->rows]));
    hb_parallel_for(build->threads, graph->rows, share, store_edges, build);
    hb_free(exec, build->remote.data);
    hb_free(exec, build->farthest);
    hb_free(exec, build->cursors);
    return HB_OK;
}

static hb_status take_census(hb_exec *exec, const builder *build) {
    hb_graph *graph = build->graph;
    double counts[] = {(double)graph->offsets[graph->rows], 0};
    for (int64_t row = 0; row < graph->rows; row++) {
        counts[1] += build->squared[row * build->t] == 0;
    }
    HB_TRY(hb_merge_ranks(exec, &hb_sum, counts, HB_COUNT(counts)));
    graph->all_edges = (int64_t)counts[0];
    graph->duplicates = (int64_t)counts[1];
    return HB_OK;
}

/* σᵢ = the mean distance along row i's edges */
static void measure_sigmas(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const builder *build = context;
    const hb_graph *graph = build->graph;
    for (int64_t row = begin; row < end; row++) {
        double sum = 0;
        for (int64_t e = graph->offsets[row]; e < graph->offsets[row + 1]; e++) {
            sum += sqrt(graph->edges[e].weight);
        }
        build->sigmas[graph->first + row] = sum / (double)(graph->offsets[row + 1] - graph->offsets[row]);
    }
}

/* Sᵢⱼ = exp(-d² / 2σᵢσⱼ), and Dᵢ = the sum of row i. A σ is 0 only where all of its distances are. */
static void weigh_edges(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const builder *build = context;
    const hb_graph *graph = build->graph;
    for (int64_t row = begin; row < end; row++) {
        hb_edge *edges = graph->edges + graph->offsets[row];
        const int64_t count = graph->offsets[row + 1] - graph->offsets[row];
        const double sigma = build->sigmas[graph->first + row];
        for (int64_t e = 0; e < count; e++) { /* apart from exp, so that its cache misses overlap */
            edges[e].weight /= edges[e].weight > 0 ? 2 * sigma * build->sigmas[edges[e].column] : 1;
        }
        double degree = 0;
        for (int64_t e = 0; e < count; e++) {
            const double similarity = exp(-edges[e].weight);
            edges[e].weight = similarity > HB_LEAST_SIMILARITY ? similarity : HB_LEAST_SIMILARITY;
            degree += edges[e].weight;
        }
        graph->inverse_roots[graph->first + row] = 1 / sqrt(degree);
    }
}

/* M = D^-½ S D^-½ */
static void normalise_edges(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const hb_graph *graph = context;
    for (int64_t row = begin; row < end; row++) {
        const double own = graph->inverse_roots[graph->first + row];
        for (int64_t e = graph->offsets[row]; e < graph->offsets[row + 1]; e++) {
            graph->edges[e].weight *= own * graph->inverse_roots[graph->edges[e].column];
        }
    }
}

/* A number for every row, on every rank: `work` fills in this rank's among zeros. */
static hb_status for_all_rows(hb_exec *exec, builder *build, double **values,
                              void (*work)(void *, int64_t, int64_t, int)) {
    const hb_graph *graph = build->graph;
    HB_TRY(HB_HOST_NEW(exec, *values, graph->total));
    if (graph->rows < graph->total) {
        memset(*values, 0, (size_t)graph->total * sizeof **values);
    }
    hb_parallel_for(build->threads, graph->rows, GRAIN, work, build);
    return hb_merge_ranks(exec, &hb_sum, *values, graph->total);
}

hb_status hb_graph_build(hb_exec *exec, const hb_neighbours *neighbours, hb_graph *graph) {
#if HB_HAVE_CUDA
    if (hb_graph_suits_gpu(exec, neighbours)) {
        return hb_graph_build_on_gpu(exec, neighbours, graph);
    }
#endif
    const hb_shape *shape = hb_rows_shape(neighbours->indices);
    *graph = (hb_graph){.total = shape->total,
                        .first = hb_rows_first(neighbours->indices),
                        .rows = hb_rows_count(neighbours->indices)};
    builder build = {.graph = graph, .threads = hb_exec_options_of(exec)->threads, .t = shape->width};
    HB_TRY(HB_HOST_NEW(exec, build.indices, graph->rows * build.t));
    HB_TRY(HB_HOST_NEW(exec, build.squared, graph->rows * build.t));
    HB_TRY(hb_rows_download(exec, (hb_operand){.rows = neighbours->indices}, build.indices));
    HB_TRY(hb_rows_download(exec, (hb_operand){.rows = neighbours->distances}, build.squared));
    HB_TRY(symmetrise(exec, &build));
    HB_TRY(take_census(exec, &build));
    hb_free(exec, build.indices);
    hb_free(exec, build.squared);

    HB_TRY(for_all_rows(exec, &build, &build.sigmas, measure_sigmas));
    HB_TRY(for_all_rows(exec, &build, &graph->inverse_roots, weigh_edges));
    hb_parallel_for(build.threads, graph->rows, GRAIN, normalise_edges, graph);
    hb_free(exec, build.sigmas);
    const double edges = (double)graph->all_edges, listed = (double)graph->total * (double)build.t;
    hb_work(exec, HB_ARITHMETIC_FLOAT64, 8 * edges, sizeof(hb_edge) * (listed + 3 * edges));
    return HB_OK;
}

void hb_graph_free(hb_exec *exec, hb_graph *graph) {
    hb_rows_free(exec, graph->device_edges);
    hb_free(exec, graph->offsets);
    hb_free(exec, graph->edges);
    hb_free(exec, graph->inverse_roots);
    *graph = (hb_graph){0};
}
