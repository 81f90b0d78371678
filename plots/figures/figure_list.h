/* Which figures a report gets, what they are called, and their files. */
#pragma once

#include "plots/figures/figure.h"
#include "plots/folder.h"
#include "results/claims/evaluate.h"

typedef struct {
    hb_figure *figure;
    hb_drawing drawing;
    hb_string_buffer *data;
} hb_figure_source;

/* Start from {arena}. Nothing is written until hb_figure_list_save. */
typedef struct {
    hb_arena *arena;
    bool bare;  /* the figures are for a paper's column, whose caption says what they show */
    bool force; /* they replace the scripts that the user has edited */
    hb_figures figures;
    HB_LIST(hb_figure_source) sources;
    hb_map stems;     /* how often each name has been wanted */
    hb_map of_claims; /* for hb_claim_figures */
    hb_texts undrawn; /* the names of the papers' figures for which nothing was measured */
} hb_figure_list;

/* Adds a figure, and returns it, unless there is nothing to draw. */
hb_figure *hb_figure_add(hb_figure_list *list, const char *stem, const hb_series_set *set, hb_draw *draw);

/* The same, under the name WORKLOAD-DATASET-KIND. */
hb_figure *hb_figure_add_kind(hb_figure_list *list, const hb_series_set *set, const char *kind,
                              hb_draw *draw);

/* All the figures that a run's cases allow. */
void hb_figures_add_cases(hb_figure_list *list, hb_cases cases);

/* Those that a paper asks for. `evaluations` holds those of its claims. */
void hb_figures_add_paper(hb_figure_list *list, const hb_run_record *run, const hb_paper *paper,
                          hb_evaluations evaluations);

/* Of those, the ones that show what a claim measured. */
hb_figures hb_claim_figures(const hb_figure_list *list, const hb_evaluation *result);

/* One picture of every claim against its measurement, and one of every speedup against its range of
 * baselines. */
void hb_figures_add_verdicts(hb_figure_list *list, hb_evaluations evaluations);
void hb_figures_add_baselines(hb_figure_list *list, hb_evaluations evaluations);

/* The kinds of a paper's figure, ended by NULL. */
extern const char *const hb_paper_figure_kinds[];

/* The figures that were added after the first `count`. */
hb_figures hb_figures_since(const hb_figure_list *list, size_t count);

/* Writes each figure's NAME.gp and NAME.dat. A script that the user has edited draws its figure still. If the
 * figure has changed since, the script keeps its old data, and the new figure is renamed NAME-new. */
hb_status hb_figure_list_save(const hb_figure_list *list, hb_report_folder *folder);
