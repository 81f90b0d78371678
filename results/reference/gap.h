/* Whether a machine performs as a reference of the same model does, and if not, what may explain the gap. */
#pragma once

#include "results/reference/score.h"

typedef struct {
    hb_reference reference; /* has no run where none is of this model */
    const char *model;
    hb_estimate percent; /* of the reference's speed */
    bool falls_short;
    const char *phase; /* in which it lost the most, if it falls short */
    hb_texts facts;    /* the settings in which it then differs, in words */
} hb_gap;

/* The model is the GPU's for a variant that uses one, and else the CPU's, with as many ranks or threads. */
hb_gap hb_find_gap(hb_arena *arena, const hb_run_record *run, const char *variant,
                   hb_reference_list references);

/* "This NVIDIA H100 is at 84% of the reference h100: upload, with the link at Gen4 (there Gen5)." */
const char *hb_gap_sentence(hb_arena *arena, hb_gap gap);

/* Null without a reference. */
hb_value hb_gap_value(hb_arena *arena, const char *name, hb_gap gap);
