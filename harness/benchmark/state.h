/* The state of one call of a user's benchmark. */
#pragma once

#include "core/value.h"
#include "harness/benchmark/google.h"
#include "harness/benchmark/include/hetbench.h"
#include "harness/benchmark/stopwatch.h"

typedef enum { HB_BEFORE_LOOP, HB_WARMING_UP, HB_TIMING, HB_METERING, HB_AFTER_LOOP } hb_loop_stage;

struct hetbench_state {
    int64_t quick_runs; /* how many more runs hetbench_next can begin with nothing else to do */

    hb_arena *arena;
    hb_batch *batch;
    const char *failure; /* the first */
    hb_values params;    /* those that it has read */

    hb_loop_stage stage;
    int64_t runs, runs_left; /* of the batch, or of the meters' request */
    int64_t sampling_stride; /* phases are timed in one run of this many */
    hb_interval interval;    /* the one that is open, or that hetbench_resume will open */
    bool paused;
    hb_stopwatch watch;

    FILE *requests, *replies; /* the pipes of the energy meters, or NULL */
    double requested_at;

    double operations, bytes;
    const char *arithmetic;

    bool answered;
    uint64_t answer_hash;
    double answer_value;
    int64_t answer_reals;
    FILE *answer_file;
    const char *wrong;
};

/* Fails the benchmark with hb_error(), unless the status is HB_OK. Returns whether it is. */
static inline bool hb_state_check(hetbench_state *state, hb_status status) {
    if (status != HB_OK) {
        hetbench_fail(state, hb_error());
    }
    return status == HB_OK;
}

/* Each is called when the benchmark has returned. */
void hb_loop_finish(hetbench_state *state);
void hb_answers_finish(hetbench_state *state);

/* Takes parameters from the command line. HB_BAD_INPUT for an argument that is not NAME=VALUE. */
hb_status hb_params_take(int count, char **arguments);

/* One of those that no benchmark has read, or NULL. */
const char *hb_params_unread(void);
