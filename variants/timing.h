/* What one run took, on one rank. */
#pragma once

#include "core/base.h"

enum { HB_MAX_PHASES = 16 };

/* The ceiling that a phase's operations count against. */
typedef enum {
    HB_ARITHMETIC_FLOAT64,
    HB_ARITHMETIC_FLOAT32,
    HB_ARITHMETIC_FLOAT16,
    HB_ARITHMETIC_INT16
} hb_arithmetic;

typedef struct {
    const char *name;
    double seconds;
    double operations, bytes; /* as declared by the algorithm, over all ranks; 0 where it declared none */
    hb_arithmetic arithmetic;
} hb_phase_time;

/* One stage of the ring's pipeline working on one tile. */
typedef struct {
    const char *phase;
    const char *stage; /* "stage", "upload", "compute", "download" or "merge" */
    int64_t tile;
    double start, end; /* seconds since the run began */
} hb_span;

typedef struct {
    double seconds;
    double compute_seconds; /* less the upload and download phases; NaN where data is streamed */
    int phase_count;
    hb_phase_time phases[HB_MAX_PHASES]; /* in order of first use; they add up to `seconds` */
    int64_t round_trips;                 /* how often the host waited for an idle device, outside the ring */
    bool overlapped;           /* kernels ran during the upload, so this run has no compute_seconds */
    int64_t peak_device_bytes; /* 0 for host variants */
    int64_t peak_host_bytes;   /* this rank's shard and all that the run allocated */
    int64_t span_count;
    const hb_span *spans; /* each phase's first tiles; valid until the next run begins */
} hb_timing;
