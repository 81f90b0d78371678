/* What the commands that measure share: their options, taking a run up again, and how they end. */
#pragma once

#include "harness/commands/command.h"
#include "harness/execute/sweep.h"
#include "plots/report/report.h"

/* A command's further option keys count up from the last. */
enum { HB_KEY_BUDGET = HB_FIRST_KEY, HB_KEY_RESUME, HB_KEY_TAG, HB_KEY_SCRATCH, HB_AFTER_MEASURING };

/* clang-format off */
#define HB_SCRATCH_OPTION {"scratch", HB_KEY_SCRATCH, "DIR", 0, HB_SCRATCH_HELP, 0}
#define HB_MEASURING_OPTIONS \
    {"budget", HB_KEY_BUDGET, "SECONDS", 0, "Stop after this long, and leave the other cases pending", 0}, \
    {"resume", HB_KEY_RESUME, "RUN", 0, \
     "Measure a run's pending cases: an id, tag:TEXT, latest or a database", 0}, \
    {"tag", HB_KEY_TAG, "TEXT", 0, "A name for this run", 0}, \
    HB_SCRATCH_OPTION
/* clang-format on */

typedef struct {
    double budget;
    const char *resume, *tag, *scratch;
    hb_sweep sweep;
} hb_measuring;

/* Takes one of the options above. */
hb_status hb_measuring_take(void *measuring, int key, const char *text);

/* Parses the command line into `target`, which is or holds `measuring`, and opens the driver. */
hb_status hb_measuring_open(hb_call *call, const hb_syntax *syntax, void *target, hb_measuring *measuring);

/* The command's argument; else NULL if the options describe cases themselves; else the default. */
const char *hb_suite_name(const hb_call *call, const char *otherwise);

/* The experiments and cases of the suite of that name under the command line's settings, or with NULL of the
 * settings alone. They have yet to be prepared. */
hb_status hb_measuring_plan(hb_call *call, const char *name, hb_experiments *experiments, hb_cases *cases);

/* A run to store, whose plan has the options and, as `suite`, the command's argument or its default. */
hb_run_record *hb_measuring_new_run(hb_call *call, const hb_measuring *measuring, const char *suite,
                                    hb_cases cases);

/* Takes up the run that --resume names, unless the other command began it or the options would change it. */
hb_status hb_measuring_resume(hb_call *call, hb_measuring *measuring, bool of_papers);

/* Between these two, an interrupted program says how to go on. The second reads the run back, and without
 * --json prints it, unless it is to be scored. */
void hb_measuring_start(const hb_call *call, const hb_measuring *measuring);
hb_status hb_measuring_stop(hb_call *call, const hb_measuring *measuring, hb_run_record **run);

/* Why cases were skipped that should have run, or NULL: --variant names them, or their GPU is dead. */
const char *hb_wrongly_skipped(hb_arena *arena, hb_values named_variants, hb_cases cases);

/* Says what went amiss. `lost` counts the cases whose failure or time-out was not to be expected. */
hb_exit hb_measuring_exit(const hb_run_record *run, size_t lost);

/* Writes the report if there is an --out, and if there is --json the run, with `more` fields. */
hb_status hb_measuring_finish(hb_call *call, const hb_measuring *measuring, const hb_report_subject *subject,
                              hb_values more);
