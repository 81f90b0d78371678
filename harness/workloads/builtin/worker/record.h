/* Turns the ranks' timings into the outcome's timings, phases, ranks and spans. */
#pragma once

#include "harness/workloads/builtin/worker/job.h"

typedef struct {
    hb_job *job;
    hb_timing last;               /* this rank's last run */
    struct hb_rank_timing *ranks; /* every rank's */
} hb_recorder;

hb_recorder hb_recorder_open(hb_job *job);

/* Every rank, after each run. */
void hb_recorder_gather(hb_recorder *recorder, const hb_timing *timing);

/* Rank 0: keeps the last run as a sample, and gives its time, which is the slowest rank's. */
double hb_recorder_keep(const hb_recorder *recorder);

/* Rank 0, before any other run begins. */
void hb_recorder_finish(const hb_recorder *recorder);
