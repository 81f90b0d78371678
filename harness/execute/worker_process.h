/* Runs an algorithm's case in a worker process, and finds out what became of it. */
#pragma once

#include "harness/execute/driver.h"

typedef struct {
    hb_case *finished; /* a copy of the case with its outcome; NULL if the deadline came first */
    hb_hosts hosts;    /* of its ranks, but for the driver's */
    hb_status failure; /* what kind of failure a case is that failed or timed out */
} hb_attempt;

/* Whatever befalls the worker is an outcome. Only trouble in the driver, such as a full disk, fails.
 * `out` is where `fit` wants the answer, or NULL. */
hb_status hb_attempt_case(hb_arena *arena, hb_driver *driver, hb_case *one, hb_allowance allowance,
                          const char *out, hb_attempt *attempt);
