/* One rank's view of the case that it works on. */
#pragma once

#include "algos/algorithm.h"
#include "datasets/dataset.h"
#include "harness/contenders/answer.h"
#include "harness/json.h"
#include "variants/gpu.h"

typedef struct {
    hb_arena *arena;
    const char *folder; /* see harness/worker/protocol.h */
    char *scratch;      /* the folder above it */
    const char *out;    /* where `fit` wants the answer; NULL in `run` */
    json_t *planned;
    const json_t *plan;
    double started, deadline; /* by hb_now; the deadline may be infinite */

    const hb_algorithm *algorithm;
    const hb_variant *variant;
    hb_comm comm;
    hb_problem shard;
    hb_exec *exec;                  /* NULL for a contender */
    struct hb_contender *contender; /* NULL for a variant of ours */
    const char *outside_answer;     /* the folder of the contender's answer */
    const hb_gpu *gpu;              /* NULL on the host and on `sim` */
    int gpu_index;

    hb_arena answer_arena;
    hb_answer answer; /* of the last timed run */
    double median;    /* of the samples, on rank 0 */
    json_t *outcome;  /* whole on rank 0 only */
} hb_job;

/* Adds to the outcome's warnings. */
hb_status hb_job_warn(hb_job *job, const char *text);

/* Every rank: one timed run. A contender keeps its answer until it is asked for it. */
hb_status hb_job_run(const hb_job *job, hb_arena *arena, hb_answer *answer, hb_timing *timing);

/* Every rank: warms up, takes the samples, and records timings, phases, per_rank and spans. */
hb_status hb_job_sample(hb_job *job);

/* Every rank: records energy, from a loop of its own. */
hb_status hb_job_meter(hb_job *job);

/* Every rank: records as `hosts` those of the ranks, but for the driver's. */
hb_status hb_job_record_hosts(hb_job *job);

/* Rank 0: checks and scores the answer, and records the status and the summary. */
hb_status hb_job_judge(hb_job *job, const hb_dataset *whole);

/* The same for another program's answer, which may be `approximate`. */
hb_status hb_job_judge_outside(hb_job *job, const hb_dataset *whole, hb_leniency leniency);

/* Rank 0: writes the arrays and summary.json of `fit`. */
hb_status hb_job_write_answer(const hb_job *job, const hb_dataset *whole);
