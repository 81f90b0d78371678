/* The settings by which two machines of one model can differ in speed. What cannot be read stays missing. */
#pragma once

#include "harness/machine/meters/nvml.h"
#include "results/model/run.h"

#include <hwloc.h>

/* The governor, the top clock and the NUMA nodes of the CPUs that this process may use. */
void hb_describe_cpu_tuning(hb_arena *arena, hwloc_topology_t topology, hb_cpu_record *cpu);

/* The link, clocks, power limit, ECC, MIG and NUMA placement. `nvml` may be NULL. */
void hb_describe_gpu_tuning(hb_arena *arena, const hb_nvml *nvml, hb_gpu_record *gpu);
