/* k-means's tile kernels for the host. */
#include "algos/kmeans/candidates.h"
#include "algos/kmeans/kernels.h"
#include "variants/vectors.h"

#include <string.h>

enum { LISTED_ROWS = 1024 };

/* `sign` is 1 for a row that joins, and -1 for one that leaves. */
__attribute__((always_inline)) static inline void tally_row(double *restrict tally, const float *restrict row,
                                                            int64_t cols, double sign) {
    double mass = 0;
#pragma omp simd reduction(+ : mass)
    for (int64_t c = 0; c < cols; c++) {
        tally[c] += sign * row[c];
        mass += fabsf(row[c]);
    }
    tally[cols + HB_TALLY_ROWS] += sign;
    tally[cols + HB_TALLY_MASS] += sign * mass;
    tally[cols + HB_TALLY_DEPARTED] += sign < 0 ? mass : 0;
}

/* Moves the listed rows from their labels' tallies, unless `afresh`, to their nearest centres'. */
HB_VECTORISED static void move_rows(const float *rows, int64_t cols, const int32_t *listed, int64_t count,
                                    bool afresh, const int32_t *nearest, int32_t *labels, double *changes) {
    const int64_t width = cols + HB_TALLY_EXTRA;
    for (int64_t i = 0; i < count; i++) {
        const int64_t r = listed[i];
        if (!afresh) {
            tally_row(changes + labels[r] * width, rows + r * cols, cols, -1);
        }
        tally_row(changes + nearest[r] * width, rows + r * cols, cols, 1);
        labels[r] = nearest[r];
    }
}

HB_VECTORISED static double distance_to(const double *centre, const float *row, int64_t cols) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t c = 0; c < cols; c++) {
        sum += (row[c] - centre[c]) * (row[c] - centre[c]);
    }
    return sum;
}

void hb_kmeans_search_on_host(const hb_tile *tile, const void *centres) {
    hb_nearest_on_host(tile, centres);
}

static const int32_t *find_labels(const hb_tile *tile, const hb_assign_arguments *assign) {
    return assign->source == HB_FROM_NEW_SEARCH ? hb_nearest_on_host(tile, &assign->centres)
                                                : hb_new_labels(tile, assign);
}

void hb_kmeans_assign_on_host(const hb_tile *tile, const void *arguments) {
    const hb_assign_arguments *assign = arguments;
    const int64_t cols = assign->centres.frame.cols, width = cols + HB_TALLY_EXTRA;
    const float *rows = tile->views[HB_SEARCH_QUERIES].data;
    int32_t *labels = tile->views[HB_KMEANS_LABELS].data;
    const int32_t *nearest = find_labels(tile, assign);
    double *changes = tile->folds[0];
    for (int32_t first = 0; first < tile->rows; first += LISTED_ROWS) {
        const int64_t end = hb_min(first + LISTED_ROWS, tile->rows);
        int32_t listed[LISTED_ROWS];
        int64_t count = 0;
#pragma GCC unroll 4
        for (int32_t r = first; r < end; r++) {
            listed[count] = r;
            count += assign->afresh || labels[r] != nearest[r];
        }
        move_rows(rows, cols, listed, count, assign->afresh, nearest, labels, changes);
        changes[assign->centres.count * width] += (double)count;
    }
}

void hb_kmeans_widen_on_host(const hb_tile *tile, const void *arguments) {
    const hb_widen_arguments *widen = arguments;
    for (int64_t i = tile->first; i < tile->first + tile->rows; i++) {
        widen->centres[i] = widen->rows[i];
    }
}

void hb_kmeans_means_on_host(const hb_tile *tile, const void *arguments) {
    for (int64_t group = tile->first; group < tile->first + tile->rows; group++) {
        hb_take_mean(arguments, group, 0, 1);
    }
}

void hb_kmeans_move_on_host(const hb_tile *tile, const void *arguments) {
    const hb_move_arguments *move = arguments;
    const int64_t cols = move->cols, width = cols + HB_TALLY_EXTRA;
    for (int64_t cluster = tile->first; cluster < tile->first + tile->rows; cluster++) {
        const double *change = move->changes + cluster * width;
        double *total = move->totals + cluster * width;
        for (int64_t i = 0; i < width; i++) {
            total[i] = move->afresh ? change[i] : total[i] + change[i];
        }
        const double size = total[cols + HB_TALLY_ROWS];
        for (int64_t c = 0; size > 0 && c < cols; c++) {
            move->centres[cluster * cols + c] = total[c] / size;
        }
        move->report[cluster] = hb_tally_report(total + cols);
    }
    if (tile->first == 0) {
        move->report[move->k] = move->changes[move->k * width];
    }
}

void hb_kmeans_finish_on_host(const hb_tile *tile, const void *arguments) {
    const hb_assign_arguments *assign = arguments;
    const int64_t cols = assign->centres.frame.cols;
    const float *rows = tile->views[HB_SEARCH_QUERIES].data;
    const double *centres = assign->centres.values;
    int32_t *labels = tile->views[HB_KMEANS_LABELS].data;
    if (assign->source != HB_FROM_LABELS) {
        memcpy(labels, find_labels(tile, assign), (size_t)tile->rows * sizeof *labels);
    }
    double *used = tile->folds[0], inertia = 0;
    for (int64_t r = 0; r < tile->rows; r++) {
        used[labels[r]] = 1;
        inertia += distance_to(centres + labels[r] * cols, rows + r * cols, cols);
    }
    used[assign->centres.count] += inertia;
}

void hb_kmeans_draw_on_host(const hb_tile *tile, const void *arguments) {
    const hb_draw_arguments *draw = arguments;
    const float *rows = tile->views[HB_DRAW_POINTS].data;
    double *distances = tile->views[HB_DRAW_DISTANCES].data;
    hb_draw *leader = tile->folds[0];
    for (int64_t r = 0; r < tile->rows; r++) {
        const double distance = distance_to(draw->centre, rows + r * draw->cols, draw->cols);
        if (draw->round == 1 || distance < distances[r]) {
            distances[r] = distance;
        }
        *leader = hb_enter_draw(draw, *leader, tile->first + r, distances[r]);
    }
}

void hb_kmeans_candidates_on_host(const hb_tile *tile, const void *arguments) {
    const hb_candidate_arguments *draw = arguments;
    const int64_t cols = draw->batch.frame.cols;
    const float *rows = tile->views[HB_SEARCH_QUERIES].data;
    const double *batch = draw->batch.values;
    const int32_t *nearest = hb_nearest_on_host(tile, &draw->batch);
    int32_t *labels = tile->views[HB_CANDIDATE_LABELS].data;
    double *distances = tile->views[HB_CANDIDATE_DISTANCES].data;
    uint64_t *entries = tile->folds[0];
    for (int64_t r = 0; r < tile->rows; r++) {
        const double distance = distance_to(batch + nearest[r] * cols, rows + r * cols, cols);
        if (draw->first == 0 || distance < distances[r] * HB_CLEARLY_NEARER) {
            distances[r] = distance;
            labels[r] = draw->first + nearest[r];
        }
        int64_t place;
        const uint64_t entry = hb_enter_batch(draw, entries, tile->first + r, distances[r], &place);
        if (entry) {
            entries[place] = entry;
        }
    }
}
