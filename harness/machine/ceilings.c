#include "harness/machine/ceilings.h"

#include "harness/machine/cores.h"
#include "results/json.h"
#include "variants/ceilings/ceilings.h"
#include "variants/gpu.h"

static hb_status measure_gpu(int index, json_t *gpus) {
    hb_gpu_ceilings gpu;
    const hb_status status = hb_gpu_ceilings_measure(index, &gpu);
    if (status != HB_OK) {
        return HB_FAIL(status, "cannot measure GPU %d: %s", index, hb_error());
    }
    json_array_append_new(gpus,
                          json_pack("{si sf sf so sf sf sf sf sf sf}", "index", index, "float64", gpu.float64,
                                    "float32", gpu.float32, "tf32", hb_json_measured(gpu.tf32), "float16",
                                    gpu.float16, "memory", gpu.memory, "upload_locked", gpu.upload_locked,
                                    "download_locked", gpu.download_locked, "upload_pageable",
                                    gpu.upload_pageable, "download_pageable", gpu.download_pageable));
    return HB_OK;
}

hb_status hb_ceilings_measure(json_t *ceilings) {
    const int threads = hb_usable_cores();
    hb_host_ceilings cpu;
    HB_TRY(hb_host_ceilings_measure(threads, &cpu));
    json_object_set_new(ceilings, "cpu",
                        json_pack("{si sf sf sf}", "threads", threads, "float64", cpu.float64, "float32",
                                  cpu.float32, "memory", cpu.memory));
    json_object_set_new(ceilings, "gpus", json_array());
    int count;
    (void)hb_gpu_count(&count); /* leaves 0 where there is none */
    for (int index = 0; index < count; index++) {
        HB_TRY(measure_gpu(index, json_object_get(ceilings, "gpus")));
    }
    return HB_OK;
}
