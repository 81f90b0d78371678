/* The normalised similarity graph. One GPU that holds all the lists of neighbours builds it where they are.
 * Otherwise the host does, where each rank holds its own rows' edges and a few numbers for every row. */
#pragma once

#include "algos/search/search.h"
#include "algos/spectral/kernels.h"

HB_BEGIN_C

typedef struct {
    int64_t total, first, rows; /* this rank's are `rows` from `first` on */
    int64_t *offsets;
    hb_edge *edges;                /* M = D^-½ S D^-½ */
    double *inverse_roots;         /* D^-½, of all rows */
    int64_t all_edges, duplicates; /* over all ranks; duplicates are rows at distance 0 from another */
    hb_rows *device_edges; /* in place of `edges`, if the GPU built it. It then has `inverse_roots` too. */
} hb_graph;

hb_status hb_graph_build(hb_exec *exec, const hb_neighbours *neighbours, hb_graph *graph);
void hb_graph_free(hb_exec *exec, hb_graph *graph);

/* Each connected component has an eigenvector D^½ · 1 on its rows, with eigenvalue 1. They take columns in
 * order of size, and those that `most_columns` has no room for share the last. */
typedef struct {
    int64_t count, columns;
    hb_membership *members;  /* for this rank's rows */
    hb_rows *device_members; /* in their place, if the GPU built the graph */
} hb_components;

hb_status hb_find_components(hb_exec *exec, const hb_graph *graph, int64_t most_columns,
                             hb_components *components);

/* Whether a pass gives a CUDA kernel all the rows as one tile. */
bool hb_one_gpu_takes_all(const hb_exec *exec);

/* The same two on the GPU, for a graph that suits it. */
bool hb_graph_suits_gpu(hb_exec *exec, const hb_neighbours *neighbours);
hb_status hb_graph_build_on_gpu(hb_exec *exec, const hb_neighbours *neighbours, hb_graph *graph);
hb_status hb_find_components_on_gpu(hb_exec *exec, const hb_graph *graph, int64_t most_columns,
                                    hb_components *components);

HB_END_C
