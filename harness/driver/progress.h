/* Progress on standard error: a line for each finished case, and on a terminal a bar below them. */
#pragma once

#include "harness/json.h"

/* Start from {0} and set `total`. While that is 0, nothing is shown. */
typedef struct {
    size_t done, total;
    char label[256]; /* of the current case */
    double started;
} hb_progress;

void hb_progress_begin(hb_progress *progress, const json_t *planned);
void hb_progress_tick(const hb_progress *progress);

/* `outcome` is NULL for a case that stays pending. */
void hb_progress_end(hb_progress *progress, const json_t *outcome);
