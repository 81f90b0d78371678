#include "results/history/timeline.h"

#include "results/model/identity.h"
#include "results/statistics/summary.h"

#include <stdlib.h>

#define ELSEWHERE SIZE_MAX /* the place of a commit on another branch */

/* The columns of the query `readings`. */
enum { KIND, RUN_ID, CASE_ID, COMMIT, CODE, METRIC, UNIT, VALUE };

typedef struct {
    hb_arena *arena;
    hb_store *store;
    hb_map runs;      /* those that have been read, by id */
    hb_map by_kind;   /* each timeline, under every way in which the database spells its case */
    hb_map timelines; /* by identity */
} reader;

/* Reading a whole run is slow, so that is done only for the newest case of each spelling. */
static hb_status find_timeline(reader *in, const hb_value *row, hb_timeline **timeline) {
    hb_map_entry *kind = hb_map_at(in->arena, &in->by_kind, row[KIND].text);
    if (!kind->value) {
        hb_map_entry *known = hb_map_at(in->arena, &in->runs, row[RUN_ID].text);
        hb_run_record *run = known->value;
        HB_TRY(run ? HB_OK : hb_store_read_run(in->arena, in->store, known->key, &run));
        known->value = run;
        hb_case *one = hb_run_case(run, row[CASE_ID].integer);
        const char *identity = hb_format(in->arena, "%s/%s/%s", hb_or(hb_run_host(run)->hardware_id, ""),
                                         hb_case_key(in->arena, one), row[METRIC].text);
        hb_map_entry *entry = hb_map_at(in->arena, &in->timelines, identity);
        if (!entry->value) {
            entry->value = HB_MAKE(in->arena, hb_timeline, one, run, row[METRIC].text,
                                   .unit = hb_or(hb_value_text(row[UNIT]), ""));
        }
        kind->value = entry->value;
    }
    *timeline = kind->value;
    return HB_OK;
}

hb_status hb_read_timelines(hb_arena *arena, hb_store *store, hb_timelines *timelines) {
    reader in = {.arena = arena, .store = store};
    hb_values rows;
    HB_TRY(hb_store_readings(arena, store, &rows));
    hb_timeline **owners = hb_allocate(arena, rows.count, sizeof(void *));
    for (size_t i = rows.count; i-- > 0;) {
        HB_TRY(find_timeline(&in, rows.items[i].members.items, &owners[i]));
    }
    *timelines = (hb_timelines){0};
    for (size_t i = 0; i < rows.count; i++) {
        const hb_value *row = rows.items[i].members.items;
        if (!owners[i]->readings.count) {
            HB_ADD(arena, *timelines, owners[i]);
        }
        HB_ADD(arena, owners[i]->readings,
               {row[RUN_ID].text, hb_value_text(row[COMMIT]), hb_value_text(row[CODE]),
                hb_value_number(row[VALUE])});
    }
    return HB_OK;
}

static void place_commit(hb_arena *arena, hb_map *order, const char *commit, size_t place, size_t if_edited) {
    hb_map_at(arena, order, commit)->value = hb_duplicate(arena, &place, sizeof place);
    hb_map_at(arena, order, hb_format(arena, "%s-dirty", commit))->value =
        hb_duplicate(arena, &if_edited, sizeof if_edited);
}

hb_map hb_commit_order(hb_arena *arena, hb_texts line, hb_texts known) {
    hb_map order = {0};
    HB_EACH (commit, known) {
        place_commit(arena, &order, commit, ELSEWHERE, ELSEWHERE);
    }
    for (size_t i = 0; i < line.count; i++) {
        place_commit(arena, &order, line.items[i], 2 * i + 1, 2 * i + 2);
    }
    return order;
}

typedef struct {
    size_t place, measured;
    hb_reading reading;
} placed_reading;

static int by_place(const void *first, const void *second) {
    const placed_reading *a = first, *b = second;
    return a->place != b->place ? (a->place > b->place) - (a->place < b->place)
                                : (a->measured > b->measured) - (a->measured < b->measured);
}

static double median_of(hb_readings readings, size_t first, size_t beyond) {
    HB_SCOPED_ARENA(scratch);
    hb_reals values = {0};
    for (size_t i = first; i < beyond; i++) {
        HB_ADD(&scratch, values, readings.items[i].value);
    }
    return beyond == first + 1 ? readings.items[first].value
                               : hb_summarise(values.items, (int64_t)values.count).median;
}

/* Edited sources have no commit that says which version they are. */
static bool same_version(hb_reading a, hb_reading b) {
    return a.commit && hb_same(a.commit, b.commit) && !strstr(a.commit, "-dirty");
}

void hb_timeline_sort(hb_arena *arena, hb_timeline *timeline, const hb_map *order) {
    HB_SCOPED_ARENA(scratch);
    hb_readings all = timeline->readings;
    placed_reading *placed = hb_allocate(&scratch, all.count, sizeof *placed);
    all.count = 0;
    HB_EACH (reading, timeline->readings) {
        const size_t *known = reading.commit ? hb_map_get(order, reading.commit) : NULL;
        const size_t place = known ? *known : all.count ? placed[all.count - 1].place : 0;
        if (place != ELSEWHERE) {
            placed[all.count] = (placed_reading){place, all.count, reading};
            all.count++;
        }
    }
    qsort(placed, all.count, sizeof *placed, by_place);
    for (size_t i = 0; i < all.count; i++) {
        all.items[i] = placed[i].reading;
    }
    timeline->readings = (hb_readings){0};
    for (size_t first = 0, beyond = 1; first < all.count; first = beyond++) {
        while (beyond < all.count && same_version(all.items[first], all.items[beyond])) {
            beyond++;
        }
        hb_reading merged = all.items[beyond - 1];
        merged.value = median_of(all, first, beyond);
        HB_ADD(arena, timeline->readings, merged);
    }
}

hb_level_changes hb_timeline_steps(hb_arena *arena, const hb_timeline *timeline) {
    HB_SCOPED_ARENA(scratch);
    const hb_readings readings = timeline->readings;
    const double floor = hb_metric_floor(timeline->metric);
    hb_reals values = {0};
    HB_EACH (reading, readings) {
        HB_ADD(&scratch, values, fmax(reading.value, floor));
    }
    const hb_steps steps = hb_find_steps(&scratch, values);
    hb_level_changes changes = {0};
    for (size_t i = 0; i < steps.count; i++) {
        const size_t position = steps.items[i];
        HB_ADD(arena, changes,
               {position, median_of(readings, i ? steps.items[i - 1] : 0, position),
                median_of(readings, position, i + 1 < steps.count ? steps.items[i + 1] : readings.count)});
    }
    return changes;
}
