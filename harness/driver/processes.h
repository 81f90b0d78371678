/* A case that is measured in several fresh processes, as its plan's `processes` asks. */
#pragma once

#include "harness/driver/attempt.h"

/* As hb_attempt_case, and each answer must agree with those of `cases`. The time-out is for each process,
 * and the budget for them all. The first outcome that is not `ok` stands for the case. */
hb_status hb_attempt_processes(hb_arena *arena, hb_driver *driver, const json_t *cases, json_t *planned,
                               hb_attempt *attempt);
