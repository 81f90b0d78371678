/* One figure: a gnuplot script, its data, and the pictures drawn from them. */
#pragma once

#include "plots/figures/series.h"
#include "plots/render/document.h"

/* The script is these variables, then style.gp, then the body. */
typedef struct {
    hb_arena *arena;
    const char *body;    /* the embedded script that draws it; NULL if there is nothing to draw */
    hb_values variables; /* numbers, texts and arrays of them, named as the scripts name them */
    FILE *data;
    HB_LIST(const hb_case *) cases; /* those that it shows */
} hb_drawing;

/* Fills a drawing from a set. */
typedef void hb_draw(const hb_series_set *set, hb_drawing *drawing);

hb_draw hb_draw_time, hb_draw_speedup, hb_draw_energy, hb_draw_phases;

/* Of the set's metric. */
hb_draw hb_draw_metric;

/* From the spans of the set's last point. */
hb_draw hb_draw_timeline;

/* From the points' estimates. The set must have been described. */
hb_draw hb_draw_estimates;

/* Gives a set its figure's heading, what its values are and their unit, and a note for the foot. */
void hb_series_describe(hb_arena *arena, hb_series_set *set, const char *heading, const char *quantity,
                        const char *unit, const char *note);

#define HB_BARS "Bars show the 95% interval, or under six samples the range."

/* Why a point has no interval, and decides nothing. */
typedef enum { HB_NO_DOUBT, HB_ONE_SAMPLE, HB_DISTURBED } hb_doubt;

/* Writes a line of data: a place, and then these columns. */
void hb_drawing_put(hb_drawing *drawing, double place, hb_estimate estimate, hb_doubt doubt);
#define HB_ESTIMATE_COLUMNS "value low high is_lower_bound doubt (1: one sample, 2: disturbed)"

/* Marks a step of a history, before the commit at `place`, from one level to another. */
void hb_series_add_step(hb_arena *arena, hb_series_set *set, double place, double from, double to,
                        const char *commit);

/* Appends a value to the array variable of its name. */
void hb_drawing_append(hb_drawing *drawing, hb_value value);

/* The index of a text in the array variable of that name, from 1, after appending it if it is new. */
size_t hb_drawing_index(hb_drawing *drawing, const char *name, const char *text);

/* Writes variables as gnuplot assignments in which text stays text. */
void hb_gnuplot_assign(FILE *script, hb_values variables);

/* Runs each figure's script in the folder, and loads its SVG. HB_UNAVAILABLE if gnuplot is not installed. */
hb_status hb_gnuplot_draw(hb_arena *arena, const char *folder, hb_figures figures);
