/* NVIDIA's management library. It comes with the driver, and is loaded when first needed. */
#pragma once

#include "core/arena.h"
#include "variants/gpu.h"

typedef struct hb_nvml hb_nvml;

/* The library's view of one GPU, which `arena` owns. HB_UNAVAILABLE says why there is none.
 * A NULL `library` means $HETBENCH_NVML, else the driver's. */
hb_status hb_nvml_open(hb_arena *arena, const char *library, const hb_gpu *gpu, hb_nvml **nvml);

/* Joules since the driver was loaded. The counter moves in ticks, as rarely as ten times a second. */
hb_status hb_nvml_joules(const hb_nvml *nvml, double *joules);

/* What the driver would not tell is left 0. */
typedef struct {
    char driver[80];
    int processes;   /* with a compute context, the caller's included */
    int utilisation; /* percent, over as much as the last second */
    bool hot;        /* slowed for its temperature */
    bool braked;     /* slowed by the hardware for another cause, such as its power supply */
    double watts_limit, default_watts_limit;
} hb_gpu_state;

void hb_nvml_state(const hb_nvml *nvml, hb_gpu_state *state);

/* How a GPU is fitted and configured. What the driver would not tell is 0 or NULL. */
typedef struct {
    unsigned pcie_generation; /* the highest that the GPU and its slot share: an idle link drops below it */
    unsigned pcie_width;
    unsigned max_clock_mhz, memory_clock_mhz;
    unsigned locked_clock_mhz; /* 0 while the clock is free */
    double watts_limit;
    const char *ecc, *mig; /* "on" or "off" */
} hb_gpu_settings;

hb_gpu_settings hb_nvml_settings(const hb_nvml *nvml);
