/* One rank's view of the case that it works on. */
#pragma once

#include "harness/workloads/builtin/contender/answer.h"
#include "harness/workloads/builtin/problem.h"
#include "harness/workloads/builtin/worker/channel.h"
#include "variants/gpu.h"

#include <sys/types.h>

typedef struct hb_job hb_job;

/* How a kind of implementation is driven. Every rank calls each function. */
typedef struct {
    /* Gets it ready. Releasing `session` closes it. */
    hb_status (*open)(hb_job *job, hb_arena *session);

    /* One timed run. */
    hb_status (*run)(const hb_job *job, hb_arena *arena, hb_answer *answer, hb_timing *timing);

    /* Makes `answer` that of the last run. NULL where `run` has done so. */
    hb_status (*collect)(hb_job *job);
} hb_runner;

/* A variant in this process, and a contender in a process that is kept alive (docs/contenders.md). From the
 * second, HB_UNAVAILABLE means that it does not support the case. */
extern const hb_runner hb_variant_runner, hb_contender_runner;

struct hb_job {
    hb_arena *arena;
    const char *folder;  /* see harness/workloads/builtin/worker/channel.h */
    const char *scratch; /* the folder above it */
    const char *out;     /* where `fit` wants the answer; NULL in `run` */
    hb_order order;
    hb_case *one;             /* the order's; its outcome is whole on rank 0 only */
    double started, deadline; /* by hb_now; the deadline may be infinite */

    hb_builtin_case known;
    hb_comm comm;
    hb_problem shard;
    const hb_runner *runner;
    void *opened;      /* the runner's own state */
    pid_t process;     /* the one that does the work */
    const hb_gpu *gpu; /* NULL on the host and on `sim` */
    int gpu_index;

    hb_arena first_arena, last_arena;
    hb_answer first_answer, answer; /* of the first and the last timed run */
};

static inline void hb_job_warn(hb_job *job, const char *text) {
    hb_texts_include(job->arena, &job->one->outcome.warnings, hb_copy_text(job->arena, text));
}

/* Sets `gpu` and `gpu_index`: the planned GPU, else one for each rank of a host in turn. */
hb_status hb_job_choose_gpu(hb_job *job);

/* Every rank: warms up, takes the samples, and records timings, phases, ranks and spans. */
hb_status hb_job_sample(hb_job *job);

/* Every rank: records energy, from a loop of its own. */
hb_status hb_job_meter(hb_job *job);

/* Rank 0: checks and scores the answer, and records the status and the summary. Without a tolerance the
 * answer is our own, and must be exact. */
hb_status hb_job_judge(hb_job *job, const hb_dataset *whole, const hb_tolerance *tolerance);
