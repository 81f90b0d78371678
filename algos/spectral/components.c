/* Connected components by union-find. Each rank's threads share a forest of all rows, joined by that rank's
 * edges; then the ranks merge their forests. A parent is always a lower row, so a component's root is its
 * lowest row, in whatever order the edges come. */
#include "algos/spectral/graph.h"
#include "variants/threads.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { GRAIN = 1024 };

typedef _Atomic int64_t parent;

typedef struct {
    const hb_graph *graph;
    parent *parents;
} forest;

typedef struct {
    int64_t number, rows; /* numbered in order of their roots */
} component;

static int64_t parent_of(const parent *parents, int64_t row) {
    return atomic_load_explicit(&parents[row], memory_order_relaxed);
}

/* Halves the path as it goes. Threads may race here, since any ancestor will do as a parent. */
static int64_t root_of(parent *parents, int64_t row) {
    for (;;) {
        const int64_t above = parent_of(parents, row), next = parent_of(parents, above);
        if (above == next) {
            return above;
        }
        atomic_store_explicit(&parents[row], next, memory_order_relaxed);
        row = next;
    }
}

static void unite(parent *parents, int64_t a, int64_t b) {
    for (;;) {
        a = root_of(parents, a);
        b = root_of(parents, b);
        int64_t higher = hb_max(a, b);
        if (a == b || atomic_compare_exchange_strong(&parents[higher], &higher, hb_min(a, b))) {
            return;
        }
    }
}

static void unite_edges(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const forest *trees = context;
    const hb_graph *graph = trees->graph;
    for (int64_t row = begin; row < end; row++) {
        for (int64_t e = graph->offsets[row]; e < graph->offsets[row + 1]; e++) {
            const int64_t own = graph->first + row, other = graph->edges[e].column;
            if (parent_of(trees->parents, own) != parent_of(trees->parents, other)) {
                unite(trees->parents, own, other);
            }
        }
    }
}

static void merge_forests(void *into, const void *from, int64_t count) {
    for (int64_t row = 0; row < count; row++) {
        unite(into, row, parent_of(from, row));
    }
}

/* Gives each row its component's number, in place of its parent. */
static hb_status number_rows(hb_exec *exec, const hb_graph *graph, int64_t *numbers, int64_t *count) {
    static const hb_merge forests = {.size = sizeof(parent), .merge = merge_forests};
    forest trees = {graph, (parent *)numbers};
    for (int64_t row = 0; row < graph->total; row++) {
        atomic_init(&trees.parents[row], row);
    }
    hb_parallel_for(hb_exec_options_of(exec)->threads, graph->rows, GRAIN, unite_edges, &trees);
    HB_TRY(hb_merge_ranks(exec, &forests, numbers, graph->total));
    *count = 0;
    for (int64_t row = 0; row < graph->total; row++) {
        numbers[row] = numbers[row] == row ? (*count)++ : numbers[numbers[row]];
    }
    return HB_OK;
}

static int largest_first(const void *left, const void *right) {
    const component *a = left, *b = right;
    return a->rows != b->rows ? (a->rows < b->rows) - (a->rows > b->rows)
                              : (a->number > b->number) - (a->number < b->number);
}

/* Replaces each row's component by that component's column. */
static hb_status assign_columns(hb_exec *exec, const hb_components *components, int64_t total,
                                int64_t *numbers) {
    component *ranking;
    int64_t *columns;
    HB_TRY(HB_HOST_NEW(exec, ranking, components->count));
    HB_TRY(HB_HOST_NEW(exec, columns, components->count));
    for (int64_t i = 0; i < components->count; i++) {
        ranking[i] = (component){.number = i};
    }
    for (int64_t row = 0; row < total; row++) {
        ranking[numbers[row]].rows++;
    }
    qsort(ranking, (size_t)components->count, sizeof *ranking, largest_first);
    for (int64_t i = 0; i < components->count; i++) {
        columns[ranking[i].number] = hb_min(i, components->columns - 1);
    }
    for (int64_t row = 0; row < total; row++) {
        numbers[row] = columns[numbers[row]];
    }
    hb_free(exec, ranking);
    hb_free(exec, columns);
    return HB_OK;
}

hb_status hb_find_components(hb_exec *exec, const hb_graph *graph, int64_t most_columns,
                             hb_components *components) {
#if HB_HAVE_CUDA
    if (graph->device_edges) {
        return hb_find_components_on_gpu(exec, graph, most_columns, components);
    }
#endif
    int64_t *columns;
    *components = (hb_components){0};
    HB_TRY(HB_HOST_NEW(exec, columns, graph->total));
    HB_TRY(number_rows(exec, graph, columns, &components->count));
    components->columns = hb_min(components->count, most_columns);
    HB_TRY(assign_columns(exec, components, graph->total, columns));

    double *volumes; /* each column's sum of degrees */
    HB_TRY(HB_HOST_NEW(exec, volumes, components->columns));
    HB_TRY(HB_HOST_NEW(exec, components->members, graph->rows));
    for (int64_t column = 0; column < components->columns; column++) {
        volumes[column] = 0;
    }
    for (int64_t row = 0; row < graph->total; row++) {
        volumes[columns[row]] += 1 / (graph->inverse_roots[row] * graph->inverse_roots[row]);
    }
    for (int64_t row = graph->first; row < graph->first + graph->rows; row++) {
        components->members[row - graph->first] =
            (hb_membership){columns[row], 1 / (graph->inverse_roots[row] * sqrt(volumes[columns[row]]))};
    }
    hb_free(exec, volumes);
    hb_free(exec, columns);
    hb_work(exec, HB_ARITHMETIC_FLOAT64, 0, sizeof(int64_t) * (double)graph->all_edges);
    return HB_OK;
}
