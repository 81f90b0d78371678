/* The facts behind the warnings, and the rules that turn them into sentences. */
#pragma once

#include "core/text.h"
#include "harness/machine/blas.h"
#include "harness/machine/meters/nvml.h"
#include "harness/machine/meters/sharing.h"

#include <sched.h>

/* What one rank found. It holds no pointer, since ranks send it to each other. */
typedef struct {
    bool optimised, sanitized;
    int threads;
    cpu_set_t affinity;
    double cpu_quota;

    bool host_blas, blas_openmp;
    char blas_kernel[32];
    hb_vectors cpu_vectors;

    bool holds_gpu; /* this process is among those on the GPU */
    hb_gpu_state gpu;
} hb_conditions;

/* Appends what is amiss on these ranks, leaving out what the list already holds. */
void hb_conditions_judge(hb_arena *arena, const hb_conditions *conditions, const hb_place *places, int ranks,
                         hb_texts *warnings);
