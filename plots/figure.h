/* One figure: a gnuplot script, its data, and the pictures drawn from them. */
#pragma once

#include "core/embedded.h"
#include "plots/series.h"

#include <stdio.h>

extern const hb_embedded hb_plots_files[];

/* The script is these variables, then style.gp, then the body. */
typedef struct {
    const char *body;  /* the embedded script that draws it; NULL if there is nothing to draw */
    json_t *variables; /* numbers, strings and arrays of them */
    FILE *data;
} hb_drawing;

/* Each fills a drawing from a set. */
hb_status hb_draw_time(const hb_series_set *set, hb_drawing *drawing);
hb_status hb_draw_speedup(const hb_series_set *set, hb_drawing *drawing);
hb_status hb_draw_energy(const hb_series_set *set, hb_drawing *drawing);
hb_status hb_draw_phases(const hb_series_set *set, hb_drawing *drawing);

/* Likewise from a point's spans. */
hb_status hb_draw_timeline(const hb_series_set *set, const hb_point *point, hb_drawing *drawing);

/* Appends a value, which it takes over, to the array variable of that name. */
void hb_drawing_append(hb_drawing *drawing, const char *name, json_t *value);

/* The index of a text in the array variable of that name, from 1, after appending it if it is new. */
size_t hb_drawing_index(hb_drawing *drawing, const char *name, const char *text);

/* Writes each figure's NAME.gp and NAME.dat, and lists the figures as [{name, caption}]. */
hb_status hb_figures_write(hb_arena *arena, const json_t *run, const char *folder, json_t **figures);

/* Writes variables as gnuplot assignments in which text stays text. */
void hb_gnuplot_assign(FILE *script, const json_t *variables);

/* Runs FOLDER/NAME.gp. HB_UNAVAILABLE if gnuplot is not installed. */
hb_status hb_gnuplot_run(const char *folder, const char *name);
