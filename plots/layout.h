/* What is said of a run, as plain strings, for the terminal, Markdown and HTML to set in their own ways. */
#pragma once

#include "results/json.h"

/* An array of sections, each {title, lead, headings [text], rows [[text]], notes [text], code}. Any part
 * but the title may be missing. */

/* A section for each problem, then the variants that were skipped, then the warnings. */
hb_status hb_layout_results(hb_arena *arena, const json_t *run, json_t **sections);

/* The hosts, the build, and the command that repeats the run. */
hb_status hb_layout_provenance(hb_arena *arena, const json_t *run, json_t **sections);

/* One line that names the run. */
hb_status hb_layout_heading(hb_arena *arena, const json_t *run, const char **heading);
