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

/* Fills a drawing from a set. */
typedef hb_status hb_draw(const hb_series_set *set, hb_drawing *drawing);

hb_draw hb_draw_time, hb_draw_speedup, hb_draw_energy, hb_draw_phases;

/* From the spans of the set's last point. */
hb_draw hb_draw_timeline;

/* From the points' estimates. The set's variables must have heading, quantity, unit and note. */
hb_draw hb_draw_estimates;

/* Appends a value, which it takes over, to the array variable of that name. */
void hb_drawing_append(hb_drawing *drawing, const char *name, json_t *value);

/* The index of a text in the array variable of that name, from 1, after appending it if it is new. */
size_t hb_drawing_index(hb_drawing *drawing, const char *name, const char *text);

typedef struct {
    const char *folder;
    json_t *figures; /* [{name, caption}] */
    json_t *undrawn; /* a string: the names of the papers' figures for which nothing was measured */
} hb_gallery;

/* Writes a figure's NAME.gp and NAME.dat and lists it, unless there is nothing to draw. */
hb_status hb_gallery_add(hb_gallery *gallery, const char *stem, const hb_series_set *set, hb_draw *draw);

/* The same, under the name ALGORITHM-DATASET-KIND. */
hb_status hb_gallery_add_kind(hb_gallery *gallery, const hb_series_set *set, const char *kind, hb_draw *draw);

hb_status hb_gallery_add_paper(hb_gallery *gallery, const json_t *run, const json_t *paper);

/* The figures of the run's papers; or if it has none, all those that its cases allow. */
hb_status hb_gallery_add_run(hb_gallery *gallery, const json_t *run);

/* Writes variables as gnuplot assignments in which text stays text. */
void hb_gnuplot_assign(FILE *script, const json_t *variables);

/* Runs FOLDER/NAME.gp. HB_UNAVAILABLE if gnuplot is not installed. */
hb_status hb_gnuplot_run(const char *folder, const char *name);
