/* A timeline is one metric of one case on one kind of hardware, over all the runs of a database. Hosts with
 * the same hardware share it, whatever their names. */
#pragma once

#include "results/history/steps.h"
#include "results/store/store.h"

typedef struct {
    const char *run_id;
    const char *commit; /* of the measured code, or NULL */
    const char *code;   /* its code_id, or for a built-in variant the build's id; or NULL */
    double value;
} hb_reading;

typedef HB_LIST(hb_reading) hb_readings;

typedef struct {
    hb_case *one;             /* as it was last measured */
    const hb_run_record *run; /* in which that was */
    const char *metric, *unit;
    hb_readings readings; /* as they were measured; only of acceptable answers that were not disturbed */
} hb_timeline;

typedef HB_LIST(hb_timeline *) hb_timelines;

/* Of the time, the peak memory, the energy and the suite's own metrics. */
hb_status hb_read_timelines(hb_arena *arena, hb_store *store, hb_timelines *timelines);

/* Maps each commit of `line`, where parents come first, to its place. The others that are `known` are of
 * other branches, and get none. */
hb_map hb_commit_order(hb_arena *arena, hb_texts line, hb_texts known);

/* Puts a timeline's readings in that order, with one median for each version of the code. Those of other
 * branches are dropped. One whose commit is not known stays after the one that was measured before it. */
void hb_timeline_sort(hb_arena *arena, hb_timeline *timeline, const hb_map *order);

typedef struct {
    size_t position;      /* of the first reading after it */
    double before, after; /* the medians of the two levels */
} hb_level_change;

typedef HB_LIST(hb_level_change) hb_level_changes;

hb_level_changes hb_timeline_steps(hb_arena *arena, const hb_timeline *timeline);
