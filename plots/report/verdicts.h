/* The verdicts of a reproduction, in words. Private to plots/report/. */
#pragma once

#include "plots/render/document.h"
#include "results/claims/evaluate.h"

/* A table with a record for each claim, in the same order: all that was said, measured and substituted. */
hb_section *hb_add_verdict_records(hb_arena *arena, const char *title, hb_evaluations evaluations,
                                   hb_sections *sections);

/* The same with a short line for each claim. */
hb_section *hb_add_verdict_lines(hb_arena *arena, const char *title, hb_evaluations evaluations,
                                 hb_sections *sections);
