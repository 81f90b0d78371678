/* What a run is scored against. */
#pragma once

#include "results/reference/score.h"

typedef struct {
    hb_reference_list references; /* those of one version of the suite */
    hb_reference_list bases;      /* the candidates for 100, in order */
    double price;                 /* of an hour on the machine, or NaN */
} hb_scoring;

/* Reads the references. `base` is the RUN that is to be 100, which may be in `database`; NULL takes the
 * shipped one. */
hb_status hb_scoring_open(hb_arena *arena, int64_t version, const char *database, const char *base,
                          hb_scoring *scoring);

/* Every reference, of any version. */
hb_status hb_read_references(hb_arena *arena, hb_reference_list *references);

/* The `score_version`, `scores` and `references` of `score --json`. */
hb_values hb_scoring_values(hb_arena *arena, const hb_run_record *run, const hb_scoring *scoring);
