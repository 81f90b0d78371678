/* Runs one case in a worker process, and finds out what became of it. */
#pragma once

#include "harness/driver/progress.h"
#include "harness/json.h"

#include <sys/stat.h>

typedef struct {
    const char *scratch;
    char *program; /* this one */
    struct stat program_file;
    hb_progress progress;
    bool shared; /* set whenever a worker is seen to run beside another hetbench */
} hb_driver;

#define HB_SCRATCH_HELP "Where to keep parsed data meanwhile ($TMPDIR); every host must see it"

/* Opens the scratch folder: see hb_scratch_open. */
hb_status hb_driver_open(hb_arena *arena, const char *scratch_parent, hb_driver *driver);

typedef struct {
    double timeout;           /* seconds, or infinity */
    double budget;            /* seconds after which the case is given up as still pending, or infinity */
    bool hurry;               /* have the worker fit its samples into the budget too */
    const char *out;          /* where `fit` wants the answer, or NULL */
    const char *checked_hash; /* of an answer of ours to this problem that has passed its check, or NULL */

    json_t *outcome;   /* the finished fields; NULL if the budget ended first */
    hb_status failure; /* what kind of failure a `failed` or `timeout` case is */
} hb_attempt;

/* Whatever befalls the worker is an outcome. Only trouble in the driver, such as a full disk, fails. */
hb_status hb_attempt_case(hb_arena *arena, hb_driver *driver, json_t *planned, hb_attempt *attempt);
