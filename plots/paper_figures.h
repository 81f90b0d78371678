/* The figures that a paper's file asks for. results/claims/selection.h has their shape. */
#pragma once

#include "results/json.h"

#define HB_PAPER_FIGURE_KINDS "time, speedup, energy, memory, share, phase-speedup, phases, timeline"

/* The cases that the figure is drawn from, its baselines among them. */
hb_status hb_paper_figure_cases(hb_arena *arena, const json_t *cases, const json_t *paper,
                                const json_t *figure, json_t **shown);

/* HB_BAD_INPUT unless these planned cases can make the figure. */
hb_status hb_paper_figure_check(const json_t *figure, const json_t *shown);
