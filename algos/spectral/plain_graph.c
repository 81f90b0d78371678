#include "algos/spectral/plain_graph.h"
#include "algos/spectral/spectral.h"

#include <math.h>

/* Enters each listed pair in both of its rows, with the distance as its weight. */
static void list_both_ways(hb_plain_graph *graph, int64_t t, const int64_t *neighbours,
                           const double *squared) {
    for (int64_t i = 0; i < graph->rows * t; i++) {
        graph->starts[neighbours[i]]++;
    }
    for (int64_t row = 0, end = 0; row <= graph->rows; row++) {
        end += row < graph->rows ? graph->starts[row] + t : 0;
        graph->starts[row] = end;
    }
    for (int64_t row = 0; row < graph->rows; row++) {
        for (int64_t i = row * t; i < (row + 1) * t; i++) {
            const int64_t forward = --graph->starts[row], backward = --graph->starts[neighbours[i]];
            graph->columns[forward] = neighbours[i];
            graph->columns[backward] = row;
            graph->weights[forward] = graph->weights[backward] = sqrt(squared[i]);
        }
    }
}

/* `marks` starts at zero. */
static void drop_repeats(hb_plain_graph *graph, int64_t *marks) {
    int64_t kept = 0;
    for (int64_t row = 0; row < graph->rows; row++) {
        const int64_t start = graph->starts[row];
        graph->starts[row] = kept;
        for (int64_t e = start; e < graph->starts[row + 1]; e++) {
            if (marks[graph->columns[e]] != row + 1) {
                marks[graph->columns[e]] = row + 1;
                graph->columns[kept] = graph->columns[e];
                graph->weights[kept++] = graph->weights[e];
            }
        }
    }
    graph->starts[graph->rows] = kept;
}

static void weigh(hb_plain_graph *graph, double *sigmas) {
    const int64_t *starts = graph->starts, *columns = graph->columns;
    for (int64_t row = 0; row < graph->rows; row++) {
        for (int64_t e = starts[row]; e < starts[row + 1]; e++) {
            sigmas[row] += graph->weights[e];
        }
        sigmas[row] /= (double)(starts[row + 1] - starts[row]);
    }
    for (int64_t row = 0; row < graph->rows; row++) {
        for (int64_t e = starts[row]; e < starts[row + 1]; e++) {
            const double d = graph->weights[e];
            const double similarity = d == 0 ? 1 : exp(-d * d / (2 * sigmas[row] * sigmas[columns[e]]));
            graph->weights[e] = fmax(similarity, HB_LEAST_SIMILARITY);
            graph->degrees[row] += graph->weights[e];
        }
    }
    for (int64_t row = 0; row < graph->rows; row++) {
        for (int64_t e = starts[row]; e < starts[row + 1]; e++) {
            graph->weights[e] /= sqrt(graph->degrees[row] * graph->degrees[columns[e]]);
        }
    }
}

/* Breadth first. */
static void find_components(hb_plain_graph *graph, int64_t *queue) {
    int64_t *component_of = graph->component_of, head = 0, tail = 0;
    for (int64_t row = 0; row < graph->rows; row++) {
        component_of[row] = -1;
    }
    for (int64_t lowest = 0; lowest < graph->rows; lowest++) {
        if (component_of[lowest] < 0) {
            component_of[lowest] = graph->components++;
            queue[tail++] = lowest;
        }
        for (; head < tail; head++) {
            for (int64_t e = graph->starts[queue[head]]; e < graph->starts[queue[head] + 1]; e++) {
                if (component_of[graph->columns[e]] < 0) {
                    component_of[graph->columns[e]] = component_of[lowest];
                    queue[tail++] = graph->columns[e];
                }
            }
        }
    }
}

hb_status hb_plain_graph_of(hb_arena *arena, int64_t rows, int64_t t, const int64_t *neighbours,
                            const double *squared, hb_plain_graph *graph) {
    HB_SCOPED_ARENA(scratch);
    int64_t *marks;
    double *sigmas;
    *graph = (hb_plain_graph){.rows = rows};
    HB_TRY(HB_NEW(&scratch, marks, rows));
    HB_TRY(HB_NEW(&scratch, sigmas, rows));
    HB_TRY(HB_NEW(arena, graph->starts, rows + 1));
    HB_TRY(HB_NEW(arena, graph->columns, 2 * rows * t));
    HB_TRY(HB_NEW(arena, graph->weights, 2 * rows * t));
    HB_TRY(HB_NEW(arena, graph->degrees, rows));
    HB_TRY(HB_NEW(arena, graph->component_of, rows));
    list_both_ways(graph, t, neighbours, squared);
    drop_repeats(graph, marks);
    weigh(graph, sigmas);
    find_components(graph, marks);
    return HB_OK;
}
