/* This host, as results record it. */
#pragma once

#include "results/model/run.h"

hb_status hb_host_describe(hb_arena *arena, hb_host **described);

/* The hardware_id of a host with this one's CPU and GPUs. */
const char *hb_hardware_id(hb_arena *arena, const hb_host *host);

/* 0 where there is no GPU, no driver, or no CUDA in this build. */
int hb_gpus_here(void);

/* The name of a GPU in results: its model, and on a host with several its number too. */
hb_status hb_gpu_label(hb_arena *arena, int index, bool numbered, const char **label);

/* Why a GPU that this machine lists cannot be used by a build that has CUDA. NULL if it lists none, if they
 * work, or if the user has hidden them. */
const char *hb_dead_gpu(hb_arena *arena);
