/* What a run is scored against. */
#pragma once

#include "results/reference/references.h"
#include "results/reference/score.h"

typedef struct {
    hb_reference_list references; /* those of one version of the suite */
    hb_reference base;            /* the run that is 100, if there is one */
    bool base_is_given;           /* by the user */
    double price;                 /* of an hour on the machine, or NaN */
} hb_scoring;

/* Reads the references. `base` is the RUN that is to be 100, which may be in `database`; NULL takes the
 * shipped one. */
hb_status hb_scoring_open(hb_arena *arena, int64_t version, const char *database, const char *base,
                          hb_scoring *scoring);

hb_status hb_read_references(hb_arena *arena, hb_reference_choice choice, hb_reference_list *references);

/* The `score_version`, `scores` and `references` of `score --json`. */
hb_values hb_scoring_values(hb_arena *arena, const hb_run_record *run, const hb_scoring *scoring);
