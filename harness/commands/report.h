/* Writing a report, for `run --out` as for `report`. */
#pragma once

#include "harness/commands/command.h"
#include "plots/report/report.h"

/* Writes into --out, sparing --db and `reference` (a RUN, or NULL). Without --json it prints the page's path.
 */
hb_status hb_write_run_report(hb_call *call, const hb_report_subject *subject, const char *reference,
                              const char **page);
