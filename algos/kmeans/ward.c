/* Draws the batches of candidates, and has their cells measured and merged. */
#include "algos/kmeans/ward.h"
#include "algos/checking.h"
#include "algos/kmeans/candidates.h"
#include "core/arena.h"

/* Keeps one of each set of equal rows, at the front, and returns how many. `table` has twice as many slots.
 */
static int64_t drop_repeats(float *rows, int64_t count, int64_t cols, int64_t *table) {
    const size_t bytes = (size_t)cols * sizeof *rows;
    int64_t kept = 0;
    memset(table, -1, (size_t)(2 * count) * sizeof *table);
    for (float *row = rows; row < rows + count * cols; row += cols) {
        for (int64_t c = 0; c < cols; c++) {
            row[c] += 0.0f; /* makes -0 the same bits as 0 */
        }
        int64_t slot = (int64_t)((hb_hash(row, (int64_t)bytes) >> 1) % (uint64_t)(2 * count));
        while (table[slot] >= 0 && memcmp(rows + table[slot] * cols, row, bytes) != 0) {
            slot = (slot + 1) % (2 * count);
        }
        if (table[slot] < 0) {
            table[slot] = kept;
            memmove(rows + kept++ * cols, row, bytes);
        }
    }
    return kept;
}

/* Only rows that differ from every candidate enter a draw, so an empty batch means that there are no more. */
static hb_status draw_candidates(const hb_cell_source *source, int64_t k, uint64_t seed, float *candidates,
                                 int64_t *count) {
    const int64_t places = hb_batch_places(k);
    HB_SCOPED_ARENA(scratch);
    int64_t *rows, *table, drawn = hb_min(places, source->rows);
    uint64_t *entries;
    HB_TRY(HB_NEW(&scratch, rows, places));
    HB_TRY(HB_NEW(&scratch, table, 2 * places));
    HB_TRY(HB_NEW(&scratch, entries, places));
    for (int64_t i = 0; i < drawn; i++) {
        const double within = hb_random_uniform(hb_random_draw(seed, HB_RANDOM_ALGORITHM, 0, (uint64_t)i), 0);
        rows[i] =
            hb_min((int64_t)(((double)i + within) / (double)drawn * (double)source->rows), source->rows - 1);
    }
    *count = 0;
    for (uint32_t round = 1; drawn && (round <= HB_BATCHES || *count < k); round++) {
        float *batch = candidates + *count * source->cols;
        HB_TRY(source->fetch(source->state, rows, drawn, batch));
        const int64_t different = drop_repeats(batch, drawn, source->cols, table);
        HB_TRY(source->draw(source->state, batch, *count, different, round, entries));
        *count += different;
        drawn = 0;
        for (int64_t place = 0; place < places; place++) {
            rows[drawn] = (int64_t)(entries[place] & HB_ENTRY_ROW_MASK);
            drawn += entries[place] != 0;
        }
    }
    return HB_OK;
}

hb_status hb_ward_start(const hb_cell_source *source, int64_t k, uint64_t seed, float *centres) {
    const int64_t cols = source->cols, most = hb_min(HB_BATCHES * hb_batch_places(k), 2 * source->rows);
    HB_SCOPED_ARENA(scratch);
    float *means;
    double *sizes;
    int64_t count;
    HB_TRY(HB_NEW(&scratch, means, most * cols));
    HB_TRY(HB_NEW(&scratch, sizes, most));
    HB_TRY(draw_candidates(source, k, seed, means, &count));
    HB_TRY(source->measure(source->state, count, sizes, means));
    HB_TRY(hb_ward_merge(source, sizes, means, count, k));
    for (int64_t centre = 0; centre < k; centre++) { /* with too few different rows, the last one repeats */
        memcpy(centres + centre * cols, means + hb_min(centre, count - 1) * cols,
               (size_t)cols * sizeof *means);
    }
    return HB_OK;
}
