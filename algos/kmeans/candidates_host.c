#include "algos/kmeans/candidates.h"
#include "variants/vectors.h"

HB_VECTORISED static double distance_to(const double *centre, const float *row, int64_t cols) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t c = 0; c < cols; c++) {
        sum += (row[c] - centre[c]) * (row[c] - centre[c]);
    }
    return sum;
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
