/* The filter's tile kernels for the host. */
#include "algos/spectral/filter.h"
#include "variants/vectors.h"

void hb_spectral_load_on_host(const hb_tile *tile, const void *arguments) {
    const int64_t columns = ((const hb_basis_arguments *)arguments)->columns;
    const hb_view *basis = &tile->views[HB_BASIS_IN];
    double *panel = tile->views[HB_BASIS_OUT].data;
    for (int64_t c = 0; c < HB_PANEL; c++) {
        for (int64_t r = 0; r < tile->rows; r++) {
            panel[r * HB_PANEL + c] = c < columns ? ((const double *)basis->data)[c * basis->stride + r] : 0;
        }
    }
}

void hb_spectral_store_on_host(const hb_tile *tile, const void *arguments) {
    const hb_view *basis = &tile->views[HB_BASIS_OUT];
    const double *panel = tile->views[HB_BASIS_IN].data;
    for (int64_t c = 0; c < ((const hb_basis_arguments *)arguments)->columns; c++) {
        for (int64_t r = 0; r < tile->rows; r++) {
            ((double *)basis->data)[c * basis->stride + r] = panel[r * HB_PANEL + c];
        }
    }
}

HB_VECTORISED static void step_rows(const hb_step_arguments *step, const hb_view *graph, int64_t rows,
                                    const double *restrict current, double *restrict next) {
    const hb_multiply_arguments block = step->block;
    const hb_edge *edge = (const hb_edge *)graph->data + (graph->offsets[0] - graph->base);
    for (int64_t r = 0; r < rows; r++, current += HB_PANEL, next += HB_PANEL) {
        double sums[HB_PANEL] = {0};
        for (const hb_edge *end = edge + (graph->offsets[r + 1] - graph->offsets[r]); edge < end; edge++) {
            const uint64_t place = (uint64_t)(edge->column - block.first);
            if (place < (uint64_t)block.rows) {
                const double weight = edge->weight, *values = block.vector + place * HB_PANEL;
#pragma omp simd
                for (int c = 0; c < HB_PANEL; c++) {
                    sums[c] += weight * values[c];
                }
            }
        }
        const double *earlier = step->earlier != 0 ? next : current;
#pragma omp simd
        for (int c = 0; c < HB_PANEL; c++) {
            next[c] = step->product * sums[c] + step->own * current[c] + step->earlier * earlier[c];
        }
    }
}

void hb_spectral_step_on_host(const hb_tile *tile, const void *arguments) {
    step_rows(arguments, &tile->views[HB_STEP_EDGES], tile->rows, tile->views[HB_STEP_CURRENT].data,
              tile->views[HB_STEP_NEXT].data);
}
