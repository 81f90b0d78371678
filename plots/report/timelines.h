/* What `hetbench history` says of timelines: their steps, as tables, as JSON and as figures. */
#pragma once

#include "plots/render/document.h"
#include "results/history/timeline.h"

typedef struct {
    const hb_timeline *timeline; /* in the order of its commits */
    const char *name;            /* of its case */
    const char *hardware;        /* in words */
    hb_level_changes steps;
} hb_history_entry;

typedef HB_LIST(hb_history_entry) hb_history;

hb_history hb_history_of(hb_arena *arena, hb_timelines timelines);

const char *hb_history_heading(hb_arena *arena, hb_history history);
hb_sections hb_history_sections(hb_arena *arena, hb_history history);
hb_values hb_history_values(hb_arena *arena, hb_history history);

/* As hb_write_report. */
hb_status hb_write_history(hb_arena *arena, hb_timelines timelines, const char *folder, bool force);
