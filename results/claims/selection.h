/* Which of a run's cases a paper's claim or figure is about. */
#pragma once

#include "results/model/run.h"

/* An empty selector matches nothing. */
bool hb_case_matches(const hb_case *one, hb_values selector);

/* The paper's cases in these experiments, or with none named in all. Those that repeat another are left out.
 */
hb_cases hb_select_cases(hb_arena *arena, hb_cases cases, const hb_paper *paper, hb_texts experiments);

/* The cases that a figure is drawn from, its baselines among them. */
hb_cases hb_figure_cases(hb_arena *arena, hb_cases cases, const hb_paper *paper,
                         const hb_paper_figure *figure);

/* The fastest other case that matches `baseline` and has the subject's problem, or NULL. The parameters that
 * either selector names may differ. */
hb_case *hb_find_baseline(hb_cases selected, const hb_case *subject, hb_values subject_selector,
                          hb_values baseline);

/* Its repeat in fresh processes if that succeeded, else the case itself, which may be NULL. */
static inline const hb_case *hb_case_best_measured(const hb_case *one) {
    return one && hb_case_counts(one->repeat) ? one->repeat : one;
}

/* The catalogue set whose place the case's generated data takes, or NULL. */
const char *hb_case_generated_for(const hb_case *one);
