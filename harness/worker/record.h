/* Turns the ranks' timings into the outcome's timings, phases, per_rank and spans. */
#pragma once

#include "harness/worker/job.h"

typedef struct {
    hb_job *job;
    json_t *timings;
    hb_timing last;               /* this rank's last run */
    struct hb_rank_timing *ranks; /* every rank's */
} hb_recorder;

hb_status hb_recorder_open(hb_job *job, hb_recorder *recorder);

/* Every rank, after each run. */
void hb_recorder_gather(hb_recorder *recorder, const hb_timing *timing);

/* Rank 0: keeps the last run as a sample, whose time is the slowest rank's. */
hb_status hb_recorder_keep(hb_recorder *recorder, double *seconds);

/* Rank 0: drops the samples so far, as a warm-up. */
void hb_recorder_forget(hb_recorder *recorder);

/* Rank 0, before any other run begins. */
hb_status hb_recorder_finish(const hb_recorder *recorder);
