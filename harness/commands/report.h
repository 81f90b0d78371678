/* Writing a report, for `report` and for `run --out`. */
#pragma once

#include "harness/command.h"

/* Writes into --out, sparing --db and `reference` (a RUN, or NULL). Without --json it prints the page's
 * path. `written`, which the call's arena owns, is what `report --json` prints. */
hb_status hb_report_run(hb_call *call, const json_t *run, const char *reference, json_t **written);
