/* A paper's figure as a set of labelled points. */
#pragma once

#include "plots/series.h"

/* The figure's cases that were measured, each with its label and place. Baselines that `show` leaves out
 * get no point. */
hb_status hb_paper_series(hb_arena *arena, const json_t *figure, const json_t *shown, hb_series_set *set);
