#include "datasets/formats/nonzeros.h"

#include <string.h>

enum { LONGEST_GAP_BYTES = 4 };

hb_status hb_nonzeros_add(hb_nonzeros *list, const int32_t *indices, const double *values, int64_t count) {
    HB_TRY(hb_buffer_reserve(list->values, count * sizeof(float)));
    HB_TRY(hb_buffer_reserve(list->gaps, count * LONGEST_GAP_BYTES + 1));
    float *next = (float *)(list->values->bytes + list->values->size);
    uint8_t *gaps = (uint8_t *)list->gaps->bytes + list->gaps->size;
    for (int64_t i = 0, previous = -1; i < count; i++) {
        *next = (float)values[i];
        if (*next != 0) {
            int64_t gap = indices[i] - previous;
            for (; gap >= 128; gap >>= 7) {
                *gaps++ = (uint8_t)(gap | 128);
            }
            *gaps++ = (uint8_t)gap;
            next++;
            previous = indices[i];
        }
    }
    *gaps++ = 0;
    list->values->size = (size_t)((char *)next - list->values->bytes);
    list->gaps->size = (size_t)((char *)gaps - list->gaps->bytes);
    return HB_OK;
}

static inline int64_t next_gap(const uint8_t **gaps) {
    int64_t gap = 0;
    for (int shift = 0; shift == 0 || (*gaps)[-1] >= 128; shift += 7) {
        gap |= (int64_t)(*(*gaps)++ & 127) << shift;
    }
    return gap;
}

/* Grows the values to the result's size and moves them to its end. Filling the result from its start then
   never overtakes them, so no second copy is needed. */
static hb_status make_room(hb_buffer *values, size_t size, const float **moved) {
    const size_t packed = values->size;
    HB_TRY(hb_buffer_reserve(values, size - packed));
    values->size = size;
    char *bytes = hb_buffer_finish(values);
    *moved = memmove(bytes + size - packed, bytes, packed);
    return HB_OK;
}

static hb_status finish_sparse(hb_arena *arena, const hb_nonzeros *list, int64_t first_index,
                               hb_split *split) {
    int64_t *offsets, count = 0;
    const float *value;
    const uint8_t *gaps = (const uint8_t *)list->gaps->bytes;
    HB_TRY(hb_check_memory((double)list->values->size + (double)split->rows * sizeof *offsets));
    HB_TRY(make_room(list->values, 2 * list->values->size, &value));
    HB_TRY(HB_NEW(arena, offsets, split->rows + 1));
    hb_entry *entries = (hb_entry *)list->values->bytes;
    for (int64_t row = 0; row < split->rows; row++) {
        for (int64_t column = -1 - first_index, gap; (gap = next_gap(&gaps));) {
            hb_entry entry = {.column = (int32_t)(column += gap)};
            memcpy(&entry.value, value++, sizeof entry.value); /* from memory that entries will overwrite */
            entries[count++] = entry;
        }
        offsets[row + 1] = count;
    }
    split->offsets = offsets;
    split->entries = entries;
    return HB_OK;
}

static hb_status finish_dense(const hb_nonzeros *list, int64_t first_index, hb_split *split) {
    const float *value;
    const uint8_t *gaps = (const uint8_t *)list->gaps->bytes;
    HB_TRY(make_room(list->values, split->rows * split->cols * sizeof(float), &value));
    float *values = (float *)list->values->bytes, *next = values;
    for (int64_t row = 0; row < split->rows; row++) {
        for (int64_t gap, missing = first_index; (gap = next_gap(&gaps)); missing = 0) {
            for (gap -= missing; gap > 1; gap--) {
                *next++ = 0;
            }
            *next++ = *value++;
        }
        while (next < values + (row + 1) * split->cols) {
            *next++ = 0;
        }
    }
    split->values = values;
    return HB_OK;
}

hb_status hb_nonzeros_finish(hb_arena *arena, const hb_nonzeros *list, int64_t first_index, hb_split *split) {
    return hb_stays_sparse((int64_t)(list->values->size / sizeof(float)), split->rows, split->cols)
               ? finish_sparse(arena, list, first_index, split)
               : finish_dense(list, first_index, split);
}
