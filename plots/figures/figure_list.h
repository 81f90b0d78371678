/* Which figures a report gets, what they are called, and their files. */
#pragma once

#include "plots/figures/figure.h"

typedef struct {
    const char *name;
    hb_string_buffer *script, *data;
} hb_figure_source;

/* Start from {arena}. Nothing is written until hb_figure_list_save. */
typedef struct {
    hb_arena *arena;
    hb_figures figures;
    HB_LIST(hb_figure_source) sources;
    hb_map stems;     /* how often each name has been wanted */
    hb_texts undrawn; /* the names of the papers' figures for which nothing was measured */
} hb_figure_list;

/* Adds a figure, and returns it, unless there is nothing to draw. */
hb_figure *hb_figure_add(hb_figure_list *list, const char *stem, const hb_series_set *set, hb_draw *draw);

/* The same, under the name WORKLOAD-DATASET-KIND. */
hb_figure *hb_figure_add_kind(hb_figure_list *list, const hb_series_set *set, const char *kind,
                              hb_draw *draw);

/* All the figures that a run's cases allow. */
void hb_figures_add_cases(hb_figure_list *list, hb_cases cases);

/* Those that a paper asks for. */
void hb_figures_add_paper(hb_figure_list *list, const hb_run_record *run, const hb_paper *paper);

/* The kinds of a paper's figure, ended by NULL. */
extern const char *const hb_paper_figure_kinds[];

/* The figures that were added after the first `count`. */
hb_figures hb_figures_since(const hb_figure_list *list, size_t count);

/* Writes each figure's NAME.gp and NAME.dat, in place of an earlier report's figures. */
hb_status hb_figure_list_save(const hb_figure_list *list, const char *folder);
