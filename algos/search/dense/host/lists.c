/* Prepares the references on the host, and sorts queries into their zones. */
#include "algos/search/dense/host/product.h"
#include "variants/vectors.h"

#include <string.h>
#include <xxhash.h>

enum { ROWS_AHEAD = 12 };

/* Floats that are not negative are in the order of their bits. */
static void raise_to(float *shared, float value) {
    int32_t *word = (int32_t *)shared, seen = __atomic_load_n(word, __ATOMIC_RELAXED), own;
    memcpy(&own, &value, sizeof own);
    while (own > seen &&
           !__atomic_compare_exchange_n(word, &seen, own, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
}

HB_VECTORISED static double follow_centre(double *restrict previous, const double *restrict centre,
                                          int64_t cols) {
    double squared = 0;
#pragma omp simd reduction(+ : squared)
    for (int64_t c = 0; c < cols; c++) {
        squared += (centre[c] - previous[c]) * (centre[c] - previous[c]);
        previous[c] = centre[c];
    }
    return squared;
}

void hb_note_moves_on_host(const hb_tile *tile, const void *arguments) {
    const hb_move_note *note = arguments;
    const hb_references *set = &note->centres;
    const int64_t cols = set->frame.cols;
    for (int64_t centre = tile->first; centre < tile->first + tile->rows; centre++) {
        double *previous = note->previous + centre * cols, squared = 0;
        if (centre < set->count) {
            squared = follow_centre(previous, (const double *)set->values + centre * cols, cols);
        } else if (!isnan(*previous)) {
            squared = *previous = NAN;
        }
        const float move = hb_move_of(set, squared);
        set->drift[centre] = hb_drifted(set->drift[centre], move);
        raise_to(&set->stats->largest_move, move);
    }
}

void hb_add_largest_move_on_host(const hb_tile *tile, const void *arguments) {
    const hb_references *set = &((const hb_move_note *)arguments)->centres;
    for (int64_t centre = tile->first; centre < tile->first + tile->rows; centre++) {
        set->drift[centre] = hb_drifted(set->drift[centre], set->stats->largest_move);
    }
}

/* A slot of the table of distinct rows. */
typedef struct {
    int32_t latest, copies; /* the last needed copy so far */
} distinct_row;

static int64_t table_slots(int64_t references) {
    return 2 * references + 1;
}

int64_t hb_copies_scratch_on_host(int64_t references) {
    return table_slots(references) * (int64_t)sizeof(distinct_row);
}

void hb_find_copies_on_host(const hb_tile *tile, const void *references) {
    const hb_references *set = references;
    const size_t bytes = (size_t)set->frame.cols * (set->float64 ? sizeof(double) : sizeof(float));
    const uint64_t slots = (uint64_t)table_slots(set->count);
    const char *values = set->values;
    distinct_row *table = memset(tile->scratch, 0, slots * sizeof *table);
    for (int32_t reference = 0; reference < set->count; reference++) {
        const char *row = values + (size_t)reference * bytes;
        uint64_t slot = XXH3_64bits(row, bytes) % slots;
        while (table[slot].copies && memcmp(values + (size_t)table[slot].latest * bytes, row, bytes) != 0) {
            slot = (slot + 1) % slots;
        }
        if (table[slot].copies < set->wanted) {
            table[slot] = (distinct_row){reference, table[slot].copies + 1};
            set->copies[reference] = HB_NO_COPY;
        } else {
            set->copies[table[slot].latest] = HB_LAST_NEEDED_COPY;
            set->copies[reference] = HB_SPARE_COPY;
        }
    }
}

static float reference_distance(const hb_references *set, int zone, int64_t reference, float most) {
    const int64_t cols = set->frame.cols;
    const float scale = set->frame.zones[zone].scale, *shift = hb_shift_of(&set->frame, zone);
    if (!set->float64) {
        return hb_distance_in_frame((const float *)set->values + reference * cols, shift, scale, cols, most);
    }
    const double *row = (const double *)set->values + reference * cols;
    double sum = 0;
    for (int64_t c = 0; c < cols && sum <= most; c++) {
        sum += (row[c] * scale - shift[c]) * (row[c] * scale - shift[c]);
    }
    return sum <= most ? (float)sum : INFINITY;
}

/* A tile reserves its places in a list all at once, so that the threads seldom meet. */
void hb_enlist_on_host(const hb_tile *tile, const void *references) {
    const hb_references *set = references;
    int32_t rows[HB_HOST_TILE_ROWS], found[HB_HOST_TILE_ROWS];
    for (int64_t r = 0; r < tile->rows; r++) {
        rows[r] = hb_scattered(set, tile->first + r);
        if (!set->float64) {
            hb_prefetch_reference(set, rows[r]);
        }
    }
    for (int zone = 1; zone < set->frame.zone_count; zone++) {
        const hb_zone own = set->frame.zones[zone];
        const float reach = HB_LISTED_RADII * own.radius;
        int32_t listed = 0, held = 0;
        for (int64_t r = 0; r < tile->rows; r++) {
            const float distance = reference_distance(set, zone, rows[r], reach * reach);
            found[listed] = rows[r];
            listed += distance < INFINITY;
            held += distance <= own.radius * own.radius;
        }
        if (listed) {
            __atomic_fetch_add(&set->stats[zone].held, held, __ATOMIC_RELAXED);
            const int32_t place = __atomic_fetch_add(&set->stats[zone].listed, listed, __ATOMIC_RELAXED);
            if (place + listed <= own.room) {
                memcpy(set->members + own.first + place, found, (size_t)listed * sizeof *found);
            }
        }
    }
}

static inline float clamped(float value) {
    return hb_lesser(HB_HOST_LIMIT, hb_greater(-HB_HOST_LIMIT, value));
}

HB_VECTORISED static void into_frame(const hb_references *set, int zone, int64_t reference,
                                     float *restrict values) {
    const int64_t cols = set->frame.cols, start = reference * cols;
    const float scale = set->frame.zones[zone].scale, *shift = hb_shift_of(&set->frame, zone);
    if (set->float64) {
        for (int64_t c = 0; c < cols; c++) {
            values[c] = clamped((float)(((const double *)set->values)[start + c] * scale - shift[c]));
        }
    } else {
        for (int64_t c = 0; c < cols; c++) {
            values[c] = clamped(((const float *)set->values)[start + c] * scale - shift[c]);
        }
    }
}

/* Packs the positions from `first` to before `end`, which are all one zone's. */
static void pack_list(const hb_references *set, int zone, int64_t first, int64_t end, float *values) {
    const int64_t cols = set->frame.cols;
    const hb_product *product = hb_product_of(set);
    const hb_positions list = hb_positions_of(set, zone);
    const int64_t real_end = hb_min(end, list.end);
    const float tiny = product->errors(cols).tiny;
    if (!hb_lists_few(set, zone) && first < real_end) {
        int64_t member = hb_scattered(set, first - list.first);
        for (int64_t position = first; position < real_end; position++) {
            set->members[position] = (int32_t)member;
            member += member + set->step < set->count ? set->step : set->step - set->count;
        }
    }
    float longest = 0, rounding = 0;
    for (int64_t position = first; position < hb_min(end, hb_round_up(list.end, product->group));
         position++) {
        const bool real =
            position < real_end && !(set->copies && set->copies[set->members[position]] == HB_SPARE_COPY);
        if (!set->float64 && position + ROWS_AHEAD < real_end) {
            hb_prefetch_reference(set, set->members[position + ROWS_AHEAD]);
        }
        if (real) {
            into_frame(set, zone, set->members[position], values);
        } else {
            memset(values, 0, (size_t)cols * sizeof *values);
        }
        const hb_traits traits = product->pack_reference(values, cols, real, set->packed, position);
        const float own_rounding = hb_relative_rounding(traits, tiny);
        longest = traits.length > longest ? traits.length : longest;
        rounding = own_rounding > rounding ? own_rounding : rounding;
    }
    raise_to(&set->stats[zone].longest, longest);
    raise_to(&set->stats[zone].rounding, rounding);
}

void hb_pack_references_on_host(const hb_tile *tile, const void *references) {
    const hb_references *set = references;
    float *values = memset(tile->scratch, 0, (size_t)hb_staged_row_bytes(set->frame.cols));
    for (int64_t first = tile->first, end; first < tile->first + tile->rows; first = end) {
        const int zone = hb_zone_of_position(&set->frame, first);
        end = hb_min(tile->first + tile->rows,
                     (int64_t)set->frame.zones[zone].first + set->frame.zones[zone].room);
        pack_list(set, zone, first, end, values);
    }
}

uint8_t hb_zone_of_query(const hb_references *set, const float *query) {
    const hb_frame *frame = &set->frame;
    for (int zone = 1; zone < frame->zone_count; zone++) {
        const hb_zone own = frame->zones[zone];
        if (hb_distance_in_frame(query, hb_shift_of(frame, zone), own.scale, frame->cols,
                                 own.radius * own.radius) < INFINITY &&
            hb_list_length(set, zone) > 0) {
            return (uint8_t)zone;
        }
    }
    return 0;
}

void hb_sort_by_zone(const hb_frame *frame, const uint8_t *zones, const int32_t *rows, int64_t count,
                     int32_t *sorted, int32_t *starts) {
    memset(starts, 0, (size_t)(frame->zone_count + 1) * sizeof *starts);
    if (frame->zone_count == 1) {
        starts[1] = (int32_t)count;
        memcpy(sorted, rows, (size_t)count * sizeof *rows);
        return;
    }
    for (int64_t i = 0; i < count; i++) {
        starts[zones[rows[i]]]++;
    }
    for (int zone = 1; zone <= frame->zone_count; zone++) {
        starts[zone] += starts[zone - 1];
    }
    for (int64_t i = count - 1; i >= 0; i--) {
        sorted[--starts[zones[rows[i]]]] = rows[i];
    }
}
