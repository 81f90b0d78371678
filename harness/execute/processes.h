/* An algorithm's case that is measured in several fresh processes, as its plan's `processes` asks. */
#pragma once

#include "harness/execute/worker_process.h"

/* As hb_attempt_case. The first outcome that does not count stands for the case. */
hb_status hb_attempt_processes(hb_arena *arena, hb_driver *driver, hb_case *one, hb_allowance allowance,
                               hb_attempt *attempt);
