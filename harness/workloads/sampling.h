/* How many samples a case takes, whatever its workload. */
#pragma once

#include "results/model/case.h"

/* Start from {0}. A batch is the samples between two looks at the machine's load. */
typedef struct {
    size_t kept_batches, dropped_batches;
    size_t disturbed; /* of the samples that were kept */
    size_t next_look; /* the count of samples at which their interval is next worked out */
    double seconds;   /* spent on all samples, the dropped ones too */
} hb_sampling;

/* The time that a case may spend on its samples. */
double hb_sampling_time(const hb_case *one);

/* How many more samples it should take: up to its `reps`, or until their median is known within 3%, or until
 * `most_seconds` would pass. Each takes about `run_seconds`. */
size_t hb_samples_wanted(hb_sampling *sampling, const hb_case *one, double run_seconds, double most_seconds);

/* Accounts for the last `count` of the outcome's timings. If they were disturbed it drops them, so that they
 * are taken again, unless that has failed too often. */
void hb_sampling_add(hb_sampling *sampling, hb_outcome *outcome, size_t count, double seconds, bool disturbed,
                     bool may_retake);

/* Works out the statistics, and marks a case that stayed disturbed. */
void hb_sampling_end(hb_arena *arena, const hb_sampling *sampling, hb_outcome *outcome);
