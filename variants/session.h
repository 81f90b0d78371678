/* The harness's side of the seam: set a variant up once, then time runs on it. */
#pragma once

#include "variants/comm.h"
#include "variants/opencl_devices.h"
#include "variants/timing.h"
#include "variants/variant.h"

HB_BEGIN_C

typedef struct hb_exec hb_exec;

typedef struct {
    const hb_variant *variant;
    hb_comm comm;
    int threads;           /* per rank: for kernels on the host, for staging copies on a device */
    int gpu;               /* CUDA's index */
    int gpu_sharers;       /* the ranks on that GPU, this one included; 0 means all of this host's */
    bool sim;              /* `sim` stands in for CUDA */
    uint64_t sim_seed;     /* the order in which `sim` drains its queues */
    int64_t device_memory; /* the cap in bytes, or 0; host variants ignore it */
    int64_t tile_rows;     /* for tests: the most rows in a tile, or 0 */
    hb_opencl_options opencl;
} hb_exec_options;

/* Creates contexts, handles and programs: set-up, which no run's time includes. */
hb_status hb_exec_open(const hb_exec_options *options, hb_exec **exec);
void hb_exec_close(hb_exec *exec);

/* Whether later runs may compute while they upload; at first they may not. A run that did so has `overlapped`
 * in its timing, and only its `seconds` count: another run must give the phases and compute_seconds. */
void hb_exec_overlap(hb_exec *exec, bool allowed);

/* Waits for the device and the ranks, then starts the clock. */
hb_status hb_exec_begin(hb_exec *exec);

/* Waits for the device, stops the clock, then waits for the ranks. */
hb_status hb_exec_end(hb_exec *exec, hb_timing *timing);

/* Frees all that the run allocated, whether it ended or failed. */
void hb_exec_release(hb_exec *exec);

HB_END_C
