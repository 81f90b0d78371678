/* The driver is the process that the user starts. It measures nothing in itself, and alone writes the
 * database. */
#pragma once

#include "harness/execute/progress.h"
#include "results/model/run.h"

#include <sys/stat.h>

typedef struct {
    const char *scratch;
    const char *program; /* this one */
    struct stat program_file;
    hb_progress progress;
    bool shared; /* set whenever a case is seen to run beside another hetbench */
} hb_driver;

/* What a case may spend, and what it stands beside. */
typedef struct {
    double timeout;  /* for each of its processes, in seconds, or infinity */
    double deadline; /* by hb_now: after it the case is given up as still pending */
    bool hurry;      /* it should fit its samples in before the deadline, as it will get no better chance */
    hb_cases others; /* the run's cases, with which its answer must agree */
} hb_allowance;

#define HB_SCRATCH_HELP "Where to keep parsed data meanwhile ($TMPDIR); every host must see it"

/* Opens the scratch folder: see hb_scratch_open. */
hb_status hb_driver_open(hb_arena *arena, const char *scratch_parent, hb_driver *driver);

/* Sets the host's ceilings from `hetbench doctor --ceilings`. That runs in a process of its own, which gets
 * the workers' BLAS kernel and leaves no context on a GPU. */
hb_status hb_driver_add_ceilings(hb_arena *arena, const hb_driver *driver, hb_host *host);
