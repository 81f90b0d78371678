/* What `fit` leaves in --out: an .npy file for each array, and summary.json. */
#pragma once

#include "harness/workloads/builtin/worker/job.h"

/* Removes an earlier answer's summary and arrays, so that none can pass for this case's. Its inputs stay. */
hb_status hb_remove_answer(const hb_case *one, const char *out);

/* Rank 0. */
hb_status hb_write_answer(const hb_job *job, const hb_dataset *whole);
