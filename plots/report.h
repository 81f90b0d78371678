/* A run's report: index.html, summary.md, and each figure's .svg, .png, .pdf, .gp and .dat. */
#pragma once

#include "results/json.h"

/* Writes into an existing folder, in place of an earlier report there, and lists the figures drawn as
 * [{name, caption}]. Without gnuplot it writes all but the pictures, then returns HB_UNAVAILABLE. */
hb_status hb_write_report(hb_arena *arena, const json_t *run, const char *folder, json_t **drawn);
