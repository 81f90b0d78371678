#include "harness/machine/warnings.h"

#include "harness/machine/build.h"
#include "harness/machine/conditions.h"
#include "harness/machine/cores.h"

#include <cblas.h>
#include <stdio.h>

static void observe(const hb_case_setting *setting, hb_conditions *conditions) {
    HB_SCOPED_ARENA(scratch);
    conditions->optimised = hb_build_optimised || setting->foreign;
    conditions->sanitized = hb_build_sanitized && !setting->foreign;
    conditions->threads = setting->threads;
    hb_affinity(&conditions->affinity);
    conditions->cpu_quota = hb_cpu_quota("");
    conditions->host_blas = setting->host_blas;
    conditions->blas_openmp = openblas_get_parallel() == OPENBLAS_OPENMP;
    conditions->cpu_vectors = hb_cpu_vectors();
    hb_nvml *nvml;
    if (setting->gpu && hb_nvml_open(&scratch, NULL, setting->gpu, &nvml) == HB_OK) {
        hb_nvml_state(nvml, &conditions->gpu);
    }
}

/* `in_case` is false in the driver, which holds no GPU and whose own BLAS kernel is not its workers'. */
static hb_status judge(hb_arena *arena, const hb_comm *comm, const hb_case_setting *setting, bool in_case,
                       hb_texts *warnings) {
    HB_SCOPED_ARENA(scratch);
    hb_conditions mine = {.holds_gpu = in_case}, *all;
    hb_place *places;
    observe(setting, &mine);
    snprintf(mine.blas_kernel, sizeof mine.blas_kernel, "%s",
             in_case ? openblas_get_corename() : hb_blas_worker_kernel());
    HB_TRY(HB_NEW(&scratch, all, comm->ranks));
    hb_comm_allgather(comm, &mine, sizeof mine, all);
    HB_TRY(hb_places_gather(&scratch, comm, setting->gpu, &places));
    hb_conditions_judge(arena, all, places, comm->ranks, warnings);
    return HB_OK;
}

hb_status hb_warnings_of_case(hb_arena *arena, const hb_comm *comm, const hb_case_setting *setting,
                              hb_texts *warnings) {
    return judge(arena, comm, setting, true, warnings);
}

hb_status hb_warnings_before_case(hb_arena *arena, const hb_case_setting *setting, hb_texts *warnings) {
    hb_comm self;
    HB_TRY(hb_comm_open(false, &self));
    return judge(arena, &self, setting, false, warnings);
}

hb_status hb_warnings_of_machine(hb_arena *arena, hb_texts *warnings) {
    HB_TRY(hb_warnings_before_case(arena, &(hb_case_setting){.threads = 1, .host_blas = true}, warnings));
    int count;
    if (hb_gpu_count(&count) != HB_OK) {
        return HB_OK;
    }
    for (int index = 0; index < count; index++) {
        hb_gpu gpu;
        HB_TRY(hb_gpu_describe(index, &gpu));
        HB_TRY(hb_warnings_before_case(arena, &(hb_case_setting){.threads = 1, .gpu = &gpu}, warnings));
    }
    return HB_OK;
}
