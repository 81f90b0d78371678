/* The worker's side of the protocol in docs/contenders.md. */
#pragma once

#include "harness/worker/job.h"

/* Writes the problem's folder, starts the contender, and waits until it is ready. `session` owns it.
 * HB_UNAVAILABLE, here or from a run, means that it does not support the case. */
hb_status hb_contender_open(hb_job *job, hb_arena *session, bool *uses_gpu);

/* One run, by this process's clock. */
hb_status hb_contender_run(struct hb_contender *contender, hb_timing *timing);

/* Has it write its last answer, into the folder that job->outside_answer then names, and exit. */
hb_status hb_contender_collect(hb_job *job);
