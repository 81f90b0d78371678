/* The driver and a worker talk through files, in a folder of the scratch folder that is the case's own.
 * The worker is `hetbench worker FOLDER`, and for `fit` also has `--out DIR`. */
#pragma once

/* From the driver: the planned case, with `seconds_left` if its time is limited,
 * and under MPI with `origin` (harness/worker/remote.h). */
#define HB_JOB_FILE "job.json"

/* From rank 0: the finished fields of results/store.h, and the `hosts` other than the driver's. */
#define HB_OUTCOME_FILE "outcome.json"

/* From a rank that fails: {status, message}, where the status is an hb_status. */
#define HB_FAILURE_FILE "failure.json"

/* Exists while an OpenCL runtime loads the user's binary, which can crash it: {binary}. */
#define HB_LOADING_FILE "loading.json"

/* Exists while the first run is under way. */
#define HB_RUNNING_FILE "running"

/* From rank 0, once a later run has been shorter than a slow first one: {seconds} of the shortest. */
#define HB_SHORTEST_FILE "shortest.json"
