/* The normalised graph in plain loops, for the textbook and the check. Shares no code with the variants. */
#pragma once

#include "core/arena.h"

typedef struct {
    int64_t rows;
    int64_t *starts, *columns; /* row i's edges are from starts[i] to before starts[i + 1] */
    double *weights;           /* of M */
    double *degrees;
    int64_t components;
    int64_t *component_of; /* numbered in order of their lowest rows */
} hb_plain_graph;

/* From each row's t neighbours and their squared distances. `arena` owns the graph. */
hb_status hb_plain_graph_of(hb_arena *arena, int64_t rows, int64_t t, const int64_t *neighbours,
                            const double *squared, hb_plain_graph *graph);

/* One row of M x, where x is row-major with `width` columns. */
static inline void hb_plain_row_product(const hb_plain_graph *graph, int64_t row, const double *restrict x,
                                        int64_t width, double *restrict product) {
    for (int64_t c = 0; c < width; c++) {
        product[c] = 0;
    }
    for (int64_t e = graph->starts[row]; e < graph->starts[row + 1]; e++) {
        for (int64_t c = 0; c < width; c++) {
            product[c] += graph->weights[e] * x[graph->columns[e] * width + c];
        }
    }
}
