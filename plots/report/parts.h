/* What is said of runs. Each function appends sections, or none where it has nothing to say. */
#pragma once

#include "plots/figures/figure_list.h"
#include "plots/names.h"
#include "plots/report/report.h"
#include "results/compare/compare.h"
#include "results/history/merge.h"
#include "results/reference/scoring.h"

typedef void hb_run_part(hb_arena *arena, const hb_run_record *run, hb_sections *sections);

hb_run_part hb_add_results;    /* a table for each problem */
hb_run_part hb_add_contenders; /* each contender's time over the tuned variant's */
hb_run_part hb_add_remarks;    /* the variants that were skipped, then the warnings */
hb_run_part hb_add_verdicts;   /* of a reproduction */
hb_run_part hb_add_papers;     /* their citations */
hb_run_part hb_add_ceilings;   /* each phase's share of the machine's peak rates */
hb_run_part hb_add_provenance; /* the hosts, the build, and the command that repeats the run */

/* The claims of a reproduction at a glance, their baselines, and a part for each paper with its figures. */
void hb_add_reproduction(hb_figure_list *figures, const hb_run_record *run, hb_document *document);

/* One line that names the run. */
const char *hb_run_heading(hb_arena *arena, const hb_run_record *run);

/* The warnings of a run and its cases. */
void hb_add_warnings(hb_arena *arena, const hb_run_record *run, const char *title, hb_sections *sections);

#define HB_COMPARISON_LEAD "B against A: a ratio above 1 means that B takes more time or energy."

/* Two runs, the ratios of their cases, what was left out, and what differs. */
void hb_add_comparison(hb_arena *arena, const hb_comparison *comparison, hb_sections *sections);

/* Each phase of the matched cases: what bounds it, and its ratio beside the one that the ceilings predict. */
void hb_add_phase_ratios(hb_arena *arena, const hb_comparison *comparison, const hb_surroundings *among,
                         hb_sections *sections);

/* A run's scores, how it stands against its own model, and the references' scores. */
void hb_add_scoring(hb_arena *arena, const hb_run_record *run, const hb_scoring *scoring,
                    hb_sections *sections);

/* The reference that it is best compared with: the user's choice, one of its own model, or else the one at
 * 100. Its run is NULL without any. */
hb_reference hb_nearest_reference(hb_arena *arena, const hb_run_record *run, const hb_scoring *scoring);

/* Named groups of runs side by side, and one kind of hardware over its commits. These add figures too. */
void hb_add_sides(hb_figure_list *figures, hb_run_groups sides, hb_sections *sections);
void hb_add_history(hb_figure_list *figures, const hb_run_group *hardware, hb_texts commit_order,
                    hb_sections *sections);

/* The parts that set runs against one another: their machines or the runs themselves, and the histories.
 * Beside the subject's run, if it has one, only its problems are shown. */
void hb_add_overview(hb_figure_list *figures, const hb_report_subject *subject, hb_document *document);

/* Writes each table and figure as a LaTeX float, and report.tex, which holds them all. */
hb_status hb_save_latex(hb_report_folder *folder, const hb_document *document);

/* Appends a part, unless it has neither sections nor figures. */
void hb_part_add(hb_arena *arena, hb_document *document, hb_part part);

/* Draws the figures, and writes the document as index.html and summary.md. See hb_write_report. */
hb_status hb_write_document(const hb_figure_list *figures, const hb_document *document, const char *folder);
