#include "harness/workloads/builtin/placement.h"

#include "core/system/process.h"
#include "harness/machine/host.h"
#include "harness/workloads/builtin/opencl.h"
#include "variants/gpu.h"

hb_status hb_default_launcher_available(void) {
    return hb_program_available("mpirun", "install openmpi-bin, or give --launcher");
}

hb_status hb_variant_runs_here(const hb_variant *variant, bool sim, const char *launcher) {
    HB_TRY(hb_variant_available(variant, sim));
    return variant->mpi && !launcher ? hb_default_launcher_available() : HB_OK;
}

static hb_status check_gpu_code(int index) {
    hb_gpu gpu;
    HB_TRY(hb_gpu_describe(index, &gpu));
    return gpu.lacks_code ? HB_FAIL(HB_UNAVAILABLE,
                                    "this build has no code for the %s; add %d%d to CMAKE_CUDA_ARCHITECTURES",
                                    gpu.name, gpu.major, gpu.minor)
                          : HB_OK;
}

static hb_status choose_device(hb_arena *arena, const hb_experiment *experiment, const hb_grid_point *point,
                               const hb_builtin_case *known, hb_case *one) {
    const hb_variant *variant = known->variant;
    const bool numbered = point->device.kind == HB_VALUE_INTEGER;
    if (hb_variant_runs_here(variant, one->plan.sim, one->plan.launcher) != HB_OK ||
        hb_algorithm_has(known->algorithm, variant) != HB_OK) {
        return HB_UNAVAILABLE;
    }
    if (variant->device == HB_DEVICE_OPENCL) {
        return hb_place_on_opencl(arena, experiment, one);
    }
    if (one->plan.sim) {
        one->device = "sim";
        return HB_OK;
    }
    if (variant->device == HB_DEVICE_HOST && !(one->command && numbered && hb_gpus_here())) {
        return HB_OK;
    }
    const bool spread = variant->mpi && !numbered;
    const int64_t index = numbered ? point->device.integer : 0;
    one->plan.gpu = spread ? HB_NONE : index;
    HB_TRY(hb_gpu_label(arena, (int)index, !spread, &one->device));
    return one->command ? HB_OK : check_gpu_code((int)index);
}

hb_status hb_place_case(hb_arena *arena, const hb_experiment *experiment, const hb_grid_point *point,
                        const hb_builtin_case *known, hb_case *one) {
    const hb_variant *variant = known->variant;
    const bool on_device = variant->device != HB_DEVICE_HOST;
    one->plan.sim = variant->device == HB_DEVICE_CUDA && hb_same(hb_value_text(point->device), "sim");
    hb_count_workers(point, !variant->one_thread, variant->mpi, on_device && !one->plan.sim, one);
    one->device_memory = on_device ? hb_setting_integer(experiment, HB_SET_DEVICE_MEMORY, HB_NONE) : HB_NONE;
    const hb_status status = choose_device(arena, experiment, point, known, one);
    if (status == HB_UNAVAILABLE) {
        hb_case_end(arena, one, HB_CASE_SKIPPED, hb_error());
    }
    return status == HB_UNAVAILABLE ? HB_OK : status;
}
