/* A report: index.html, summary.md, and each figure's .svg, .png, .pdf, .gp and .dat. */
#pragma once

#include "plots/render/document.h"
#include "results/exchange/redact.h"
#include "results/reference/scoring.h"

typedef struct {
    const hb_run_record *run;  /* shown in full, or NULL */
    const hb_scoring *scoring; /* what it is scored against, or NULL */
    hb_runs runs;              /* set against one another; beside `run`, only on its problems */
    bool apart;                /* each of `runs` stands for itself, and not for its machine */
    hb_texts commit_order;     /* for the history: commits, each after its parents */
    hb_redaction redaction;
    bool paper_style; /* bare figures of a column's width, and LaTeX */
    bool force;       /* replace the scripts that the user has edited */
} hb_report_subject;

/* Writes into an existing folder, in place of an earlier report there, and lists the figures. Without gnuplot
 * it writes all but the pictures, then returns HB_UNAVAILABLE. */
hb_status hb_write_report(hb_arena *arena, const hb_report_subject *subject, const char *folder,
                          hb_figures *figures);

/* For a terminal: a table for each problem, or the verdicts of a reproduction, then the warnings. */
void hb_print_run(FILE *out, const hb_run_record *run);

/* For a terminal: the scores, then the warnings. */
void hb_print_scoring(FILE *out, const hb_run_record *run, const hb_scoring *scoring);
