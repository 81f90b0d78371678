/* Progress on standard error: a line for each finished case, and on a terminal a bar below them. */
#pragma once

#include "results/model/case.h"

/* Start from {0} and set `total`. While that is 0, nothing is shown. */
typedef struct {
    size_t done, total;
    const hb_case *current;
    double started, drawn;
} hb_progress;

const char *hb_progress_label(hb_arena *arena, const hb_case *one);

void hb_progress_begin(hb_progress *progress, const hb_case *one);
void hb_progress_tick(hb_progress *progress);

/* Takes the bar away, and tells what became of a case unless it is pending. */
void hb_progress_end(hb_progress *progress, const hb_case *one);
