/* An index of sparse rows, for their products with other sparse rows.
 *
 * The rows are cut into panels, few enough for a query's products with them to stay in cache or in shared
 * memory. A panel's most frequent columns, its head, are stored dense. Each of its other columns has a list
 * of postings. A hash table leads from a column to either, so nothing grows with the number of columns. */
#pragma once

#include "variants/exec.h"
#include "variants/sparse.h"

#include <math.h>

HB_BEGIN_C

enum { HB_STRIP = 64, HB_MOST_HEAD = 128, HB_MOST_PANEL_ROWS = 4096 };

/* A count of 0 is a column that the panel lacks. HB_IN_HEAD makes `start` a place in the head. */
typedef struct {
    int32_t column, start, count;
} hb_slot;

enum { HB_IN_HEAD = -1 };

typedef struct __attribute__((aligned(8))) {
    int32_t row; /* in the panel */
    float value;
} hb_posting;

typedef struct {
    int64_t first, rows; /* among the index's */
    int64_t slot_count, head_count;
    int64_t slots, postings, head; /* where its parts of the index's arrays start */
} hb_index_panel;

/* What bounds the rounding errors in products with a row, or with any of several. */
typedef struct {
    double norm; /* squared, and summed as a distance is */
    int64_t count;
    float largest;
    bool fractions, negatives;
} hb_row_traits;

typedef struct {
    hb_matrix rows;
    hb_row_traits traits;
    float scale; /* a power of two, which postings, heads and halves are in */
    int64_t panel_count;
    const hb_index_panel *panels;
    const hb_slot *slots;
    const hb_posting *postings;
    const float *head;   /* for each panel: strips × head_count × HB_STRIP */
    const double *norms; /* squared */
    const float *halves; /* half of each scaled norm, in whole strips */
    void *memory;        /* which holds all of the above */
} hb_sparse_index;

typedef struct {
    int64_t panel_rows; /* whole strips */
    int64_t head_share; /* a head column is in at least one of so many rows; at most 16 */
    bool scaled;        /* the largest value becomes about 2³⁰, which keeps products inside float32 */
    bool for_kernels;   /* in device memory, and not the host's */
} hb_index_design;

/* The most that an index takes, beyond a kilobyte or two. */
enum { HB_INDEX_ROW_BYTES = 24, HB_INDEX_ENTRY_BYTES = 104 };

/* `rows` are in host memory, and are copied. Free the index's `memory` with hb_free. */
hb_status hb_sparse_index_build(hb_exec *exec, const hb_matrix *rows, hb_index_design design,
                                hb_sparse_index *index);

HB_INLINE uint32_t hb_first_slot(int64_t slot_count, int32_t column) {
    const uint32_t hash = (uint32_t)column * UINT32_C(2654435761);
    return (uint32_t)((uint64_t)hash * (uint32_t)slot_count >> 32);
}

/* The column's slot, or the free one where it belongs. */
HB_INLINE int64_t hb_slot_of(const hb_slot *slots, int64_t slot_count, int32_t column) {
    uint32_t place = hb_first_slot(slot_count, column);
    while (slots[place].column != column && slots[place].count) {
        place = place + 1 < (uint32_t)slot_count ? place + 1 : 0;
    }
    return place;
}

HB_INLINE hb_slot hb_look_up(const hb_sparse_index *index, const hb_index_panel *panel, int32_t column) {
    const hb_slot *slots = index->slots + panel->slots;
    return slots[hb_slot_of(slots, panel->slot_count, column)];
}

/* Where a row's value in the head's first column lies. Its next is HB_STRIP further on. */
HB_INLINE int64_t hb_head_of_row(const hb_index_panel *panel, int64_t row) {
    return panel->head + row / HB_STRIP * panel->head_count * HB_STRIP + row % HB_STRIP;
}

/* Unfused, so that the host and CUDA agree to the last bit. */
HB_INLINE double hb_plus_square(double sum, double value) {
#ifdef __CUDA_ARCH__
    return __dadd_rn(sum, __dmul_rn(value, value));
#else
    return sum + value * value;
#endif
}

HB_INLINE hb_row_traits hb_traits_of(hb_sparse_row row) {
    hb_row_traits traits = {0, row.count, 0, false, false};
    for (int64_t i = 0; i < row.count; i++) {
        const float value = row.entries[i].value, size = fabsf(value);
        traits.norm = hb_plus_square(traits.norm, value);
        traits.largest = size > traits.largest ? size : traits.largest;
        traits.fractions |= size < 0x1p24f && (float)(int32_t)value != value;
        traits.negatives |= value < 0;
    }
    return traits;
}

/* The squared distance by its definition. The columns that both rows lack would only add zeros. */
HB_INLINE double hb_sparse_distance(hb_sparse_row x, hb_sparse_row y) {
    double sum = 0;
    int64_t i = 0, j = 0;
    while (i < x.count && j < y.count) { /* no branch, since none could be predicted */
        const hb_entry a = x.entries[i], b = y.entries[j];
        const int in_x = a.column <= b.column, in_y = b.column <= a.column;
        sum = hb_plus_square(sum, (double)a.value * in_x - (double)b.value * in_y);
        i += in_x;
        j += in_y;
    }
    for (; i < x.count; i++) {
        sum = hb_plus_square(sum, x.entries[i].value);
    }
    for (; j < y.count; j++) {
        sum = hb_plus_square(sum, y.entries[j].value);
    }
    return sum;
}

HB_END_C
