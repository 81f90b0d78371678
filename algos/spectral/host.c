/* Spectral clustering's tile kernels for the host. */
#include "algos/spectral/kernels.h"
#include "variants/vectors.h"

#include <cblas.h>
#include <string.h>

/* Sweeps take this many columns of the basis at a time: as many streams from memory, and independent sums. */
enum { TOGETHER = 4 };

static double *column_of(const hb_tile *tile, int operand, int64_t column) {
    return (double *)tile->views[operand].data + column * tile->views[operand].stride;
}

void hb_spectral_place_on_host(const hb_tile *tile, const void *arguments) {
    const hb_membership *members = tile->views[HB_BASIS_IN].data;
    for (int64_t column = 0; column < ((const hb_basis_arguments *)arguments)->columns; column++) {
        double *out = column_of(tile, HB_BASIS_OUT, column);
        for (int64_t r = 0; r < tile->rows; r++) {
            out[r] = members[r].column == column ? members[r].value : 0;
        }
    }
}

void hb_spectral_randomise_on_host(const hb_tile *tile, const void *arguments) {
    double *out = tile->views[0].data;
    for (int64_t r = 0; r < tile->rows; r++) {
        out[r] = hb_noise_at(arguments, tile->first + r);
    }
}

void hb_spectral_multiply_on_host(const hb_tile *tile, const void *arguments) {
    const hb_multiply_arguments block = *(const hb_multiply_arguments *)arguments;
    const hb_view *graph = &tile->views[HB_BASIS_IN];
    const hb_edge *edge = (const hb_edge *)graph->data + (graph->offsets[0] - graph->base);
    double *out = tile->views[HB_BASIS_OUT].data;
    for (int64_t r = 0; r < tile->rows; r++) {
        double sum = block.first ? out[r] : 0;
        for (const hb_edge *end = edge + (graph->offsets[r + 1] - graph->offsets[r]); edge < end; edge++) {
            const uint64_t place = (uint64_t)(edge->column - block.first);
            if (place < (uint64_t)block.rows) {
                sum += edge->weight * block.vector[place];
            }
        }
        out[r] = sum;
    }
}

HB_VECTORISED static void add_products(const double *columns, int64_t stride, int64_t count,
                                       const double *vector, int64_t rows, double *products) {
    for (int64_t first = 0; first < count; first += TOGETHER) {
        const int64_t last = hb_min(TOGETHER, count - first) - 1; /* the last stands in for missing ones */
        const double *a = columns + first * stride, *b = a + hb_min(1, last) * stride,
                     *c = a + hb_min(2, last) * stride, *d = a + last * stride;
        double sum_a = 0, sum_b = 0, sum_c = 0, sum_d = 0;
#pragma omp simd reduction(+ : sum_a, sum_b, sum_c, sum_d)
        for (int64_t r = 0; r < rows; r++) {
            sum_a += a[r] * vector[r];
            sum_b += b[r] * vector[r];
            sum_c += c[r] * vector[r];
            sum_d += d[r] * vector[r];
        }
        const double sums[TOGETHER] = {sum_a, sum_b, sum_c, sum_d};
        for (int64_t i = 0; i <= last; i++) {
            products[first + i] += sums[i];
        }
    }
}

void hb_spectral_project_on_host(const hb_tile *tile, const void *arguments) {
    const int64_t columns = ((const hb_basis_arguments *)arguments)->columns;
    add_products(column_of(tile, HB_BASIS_IN, 0), tile->views[HB_BASIS_IN].stride, columns,
                 column_of(tile, HB_BASIS_IN, columns - 1), tile->rows, tile->folds[0]);
}

HB_VECTORISED static void subtract_columns(const hb_basis_arguments *step, const double *columns,
                                           int64_t stride, int64_t rows, double *out) {
    const double *from = columns + step->columns * stride, scale = step->scale;
    int64_t first = 0;
    for (; first + TOGETHER <= step->columns; first += TOGETHER, from = out) {
        const double *a = columns + first * stride, *h = step->coefficients + first;
#pragma omp simd
        for (int64_t r = 0; r < rows; r++) {
            out[r] = from[r] - (h[0] * a[r] + h[1] * a[stride + r]) -
                     (h[2] * a[2 * stride + r] + h[3] * a[3 * stride + r]);
        }
    }
    for (; first < step->columns; first++, from = out) {
#pragma omp simd
        for (int64_t r = 0; r < rows; r++) {
            out[r] = from[r] - step->coefficients[first] * columns[first * stride + r];
        }
    }
#pragma omp simd
    for (int64_t r = 0; r < rows; r++) {
        out[r] = from[r] * scale;
    }
}

void hb_spectral_subtract_on_host(const hb_tile *tile, const void *arguments) {
    subtract_columns(arguments, column_of(tile, HB_BASIS_IN, 0), tile->views[HB_BASIS_IN].stride, tile->rows,
                     column_of(tile, HB_BASIS_OUT, 0));
}

void hb_spectral_rotate_on_host(const hb_tile *tile, const void *arguments) {
    const hb_basis_arguments *step = arguments;
    const int rows = (int)tile->rows;
    double *rotated = tile->scratch;
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, rows, (int)step->out_columns, (int)step->columns,
                1, column_of(tile, HB_BASIS_IN, 0), (int)tile->views[HB_BASIS_IN].stride, step->coefficients,
                (int)step->columns, 0, rotated, rows);
    for (int64_t column = 0; column < step->out_columns; column++) {
        memcpy(column_of(tile, HB_BASIS_OUT, column), rotated + column * rows,
               (size_t)rows * sizeof *rotated);
    }
}

/* A row's component vector is not zero there, so neither is its length. */
void hb_spectral_embed_on_host(const hb_tile *tile, const void *arguments) {
    const int64_t k = ((const hb_basis_arguments *)arguments)->columns;
    for (int64_t r = 0; r < tile->rows; r++) {
        double *row = (double *)tile->views[HB_BASIS_OUT].data + r * k, squared = 0;
        for (int64_t column = 0; column < k; column++) {
            row[column] = column_of(tile, HB_BASIS_IN, column)[r];
            squared += row[column] * row[column];
        }
        float *unit = (float *)tile->views[HB_BASIS_EMBEDDING].data + r * k;
        const double scale = 1 / sqrt(squared);
        for (int64_t column = 0; column < k; column++) {
            unit[column] = (float)(row[column] * scale);
        }
    }
}
