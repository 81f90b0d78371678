/* Adds up the time of runs and of their phases, by the host's clock or by events on a CUDA stream. */
#pragma once

#include "core/text.h"
#include "harness/benchmark/cuda.h"

/* What the time after a mark counts towards. A phase is its position among the names. */
enum { HB_UNTIMED = -2, HB_NO_PHASE = -1 };

typedef struct {
    int owner;
    bool sampled; /* it lies in a run whose phases are timed */
} hb_interval;

/* Start from {.arena = ..., .last = {HB_UNTIMED}}. */
typedef struct {
    hb_arena *arena;
    hb_cuda *cuda; /* NULL for the host's clock */

    /* The sums. They hold every mark only after hb_stopwatch_settle. */
    double seconds, sampled_seconds;
    hb_texts phase_names;
    hb_reals phase_seconds;

    hb_interval last; /* the interval that is open, and when it began */
    double last_time;
    HB_LIST(hb_interval) queued; /* those whose events have not been read */
} hb_stopwatch;

/* The position of a phase, which is added if it is new. */
int hb_stopwatch_phase(hb_stopwatch *watch, const char *name);

/* Ends the open interval, and opens this one. */
void hb_stopwatch_mark(hb_stopwatch *watch, hb_interval next);

/* Waits for the GPU. The last mark must have opened an untimed interval. */
hb_status hb_stopwatch_settle(hb_stopwatch *watch);
