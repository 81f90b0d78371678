/* A report: index.html, summary.md, and each figure's .svg, .png, .pdf, .gp and .dat. */
#pragma once

#include "results/json.h"

typedef struct {
    const json_t *run;  /* shown in full, or NULL */
    const json_t *runs; /* set against one another, or NULL; beside `run`, only on its problems */
    bool apart;         /* each of `runs` stands for itself, and not for its machine */
} hb_report_subject;

/* Writes into an existing folder, in place of an earlier report there, and lists the figures drawn as
 * [{name, caption}]. Without gnuplot it writes all but the pictures, then returns HB_UNAVAILABLE. */
hb_status hb_write_report(hb_arena *arena, const hb_report_subject *subject, const char *folder,
                          json_t **drawn);
