#include "harness/machine/ceilings.h"

#include "harness/machine/cores.h"
#include "results/model/record.h"
#include "variants/ceilings/ceilings.h"
#include "variants/gpu.h"

static hb_status measure_gpu(hb_arena *arena, int index, hb_ceilings *ceilings) {
    hb_gpu_ceilings gpu;
    const hb_status status = hb_gpu_ceilings_measure(index, &gpu);
    if (status != HB_OK) {
        return HB_FAIL(status, "cannot measure GPU %d: %s", index, hb_error());
    }
    HB_ADD(arena, ceilings->gpus,
           HB_MAKE(arena, hb_rates, .threads = HB_NONE, .index = index, .float64 = gpu.float64,
                   .float32 = gpu.float32, .tf32 = gpu.tf32, .float16 = gpu.float16, .memory = gpu.memory,
                   .upload_locked = gpu.upload_locked, .download_locked = gpu.download_locked,
                   .upload_pageable = gpu.upload_pageable, .download_pageable = gpu.download_pageable));
    return HB_OK;
}

hb_status hb_ceilings_measure(hb_arena *arena, hb_ceilings **ceilings) {
    hb_rates *rates = HB_RECORD(arena, hb_rates);
    hb_host_ceilings cpu;
    rates->threads = hb_usable_cores();
    HB_TRY(hb_host_ceilings_measure((int)rates->threads, &cpu));
    rates->float64 = cpu.float64;
    rates->float32 = cpu.float32;
    rates->memory = cpu.memory;
    *ceilings = HB_MAKE(arena, hb_ceilings, .cpu = rates);
    int count;
    (void)hb_gpu_count(&count); /* leaves 0 where there is none */
    for (int index = 0; index < count; index++) {
        HB_TRY(measure_gpu(arena, index, *ceilings));
    }
    return HB_OK;
}
