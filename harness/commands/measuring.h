/* What the commands that measure share: their options, taking a run up again, and how they end. */
#pragma once

#include "harness/driver/sweep.h"
#include "harness/plan/experiment.h"

/* A command's further option keys count up from the last. */
enum { HB_KEY_BUDGET = HB_AFTER_SETTINGS, HB_KEY_RESUME, HB_KEY_TAG, HB_KEY_SCRATCH, HB_AFTER_MEASURING };

/* clang-format off */
#define HB_MEASURING_OPTIONS \
    {"budget", HB_KEY_BUDGET, "SECONDS", 0, "Stop after this long, and leave the other cases pending", 0}, \
    {"resume", HB_KEY_RESUME, "RUN", 0, \
     "Measure a run's pending cases: an id, tag:TEXT, latest or a database", 0}, \
    {"tag", HB_KEY_TAG, "TEXT", 0, "A name for this run", 0}, \
    {"scratch", HB_KEY_SCRATCH, "DIR", 0, HB_SCRATCH_HELP, 0}
/* clang-format on */

typedef struct {
    json_t *settings; /* the options that describe an experiment */
    double budget;
    const char *resume, *tag, *scratch;
    hb_sweep sweep;
} hb_measuring;

/* Takes one of the options above, or a setting. */
hb_status hb_measuring_take(void *measuring, int key, const char *text);

/* Parses the command line into `target`, which is or holds `measuring`, and opens the driver. */
hb_status hb_measuring_open(hb_call *call, const hb_syntax *syntax, void *target, hb_measuring *measuring);

/* The staged cases of the suite of that name under the settings, or with NULL of the settings alone. */
hb_status hb_measuring_plan(hb_call *call, const hb_measuring *measuring, const char *name, json_t **cases);

/* A run to store, whose plan has the options and, as `suite`, the command's argument or its default. */
hb_status hb_measuring_new_run(hb_call *call, const hb_measuring *measuring, const char *suite, json_t *cases,
                               json_t **run);

/* Takes up the run that --resume names, unless the other command began it or the options would change it. */
hb_status hb_measuring_resume(hb_call *call, hb_measuring *measuring, bool of_papers, json_t **run);

/* Between these two, an interrupted program says how to go on. The second reads the run back. */
void hb_measuring_start(const hb_call *call, const hb_measuring *measuring);
hb_status hb_measuring_stop(hb_call *call, const hb_measuring *measuring, json_t **run);

size_t hb_count_status(const json_t *cases, const char *status);

/* Whether every case of a variant that --variant names was skipped. If so, tells the user why. */
bool hb_lacks_named_variant(const json_t *settings, const json_t *cases);

/* Says what went amiss. `lost` counts the cases whose failure or time-out was not to be expected. */
hb_exit hb_measuring_exit(const json_t *cases, size_t lost);

/* Writes the report if there is an --out, and the run if there is --json. */
hb_status hb_measuring_finish(hb_call *call, const hb_measuring *measuring, json_t *run);
