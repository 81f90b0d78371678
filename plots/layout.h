/* What is said of a run, as plain strings, for the terminal, Markdown and HTML to set in their own ways. */
#pragma once

#include "results/json.h"

/* An array of sections, each {title, lead, headings [text], rows [[text]], classes [text], notes [text],
 * code}. Any part but the title may be missing. Rows that have a class are records of long text, whose
 * cells may hold line breaks. */

/* A section for each problem. */
hb_status hb_layout_results(hb_arena *arena, const json_t *run, json_t **sections);

/* Each contender's time over that of the tuned variant, if the run has such pairs. */
hb_status hb_layout_contenders(hb_arena *arena, const json_t *run, json_t **sections);

#define HB_COMPARISON_LEAD "B against A: a ratio above 1 means that B takes more time or energy."

/* Two runs, the ratios of their cases, what was left out, and what differs. Of hb_compare_runs(a, b). */
hb_status hb_layout_comparison(hb_arena *arena, const json_t *a, const json_t *b, const json_t *comparison,
                               json_t **sections);

/* Appends a section of the warnings of a run and its cases, if there are any. */
hb_status hb_layout_warnings(const json_t *run, const char *title, json_t *sections);

/* The variants that were skipped, then the warnings. */
hb_status hb_layout_remarks(hb_arena *arena, const json_t *run, json_t **sections);

/* Of a reproduction: the verdicts, then the papers. */
hb_status hb_layout_claims(hb_arena *arena, const json_t *run, json_t **sections);

/* A section for the largest problem of each algorithm on the cores and on the GPU, if there are ceilings. */
hb_status hb_layout_ceilings(hb_arena *arena, const json_t *run, json_t **sections);

/* The hosts, the build, and the command that repeats the run. */
hb_status hb_layout_provenance(hb_arena *arena, const json_t *run, json_t **sections);

/* One line that names the run. */
hb_status hb_layout_heading(hb_arena *arena, const json_t *run, const char **heading);
