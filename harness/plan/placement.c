#include "harness/plan/placement.h"

#include "algos/algorithm.h"
#include "harness/machine/cores.h"
#include "harness/plan/opencl.h"
#include "harness/system/launcher.h"
#include "variants/gpu.h"

int hb_gpus_here(void) {
    int count;
    return hb_gpu_count(&count) == HB_OK ? count : 0;
}

hb_status hb_variant_runs_here(const hb_variant *variant, bool sim, const char *launcher) {
    HB_TRY(hb_variant_available(variant, sim));
    return variant->mpi && !launcher ? hb_default_launcher_available() : HB_OK;
}

static hb_status count_workers(const json_t *choice, const hb_variant *variant, bool sim, json_t *planned) {
    static int cores; /* reading the topology for each of thousands of cases would take seconds */
    cores = cores ? cores : hb_usable_cores();
    int64_t threads = variant->one_thread ? 1 : hb_json_integer(choice, "threads");
    int64_t ranks = variant->mpi ? hb_json_integer(choice, "ranks") : 1;
    if (!ranks && variant->device != HB_DEVICE_HOST && !sim) {
        ranks = json_object_get(choice, "device") ? 1 : hb_max(hb_gpus_here(), 1);
    } else if (!ranks) {
        ranks = hb_max(cores / hb_max(threads, 1), 1);
    }
    threads = threads ? threads : hb_max(cores / ranks, 1);
    return hb_json_merge(planned,
                         json_pack("{sI sI}", "threads", (json_int_t)threads, "ranks", (json_int_t)ranks));
}

static hb_status choose_gpu(const json_t *choice, const hb_variant *variant, json_t *planned) {
    const int index = (int)hb_json_integer(choice, "device"), count = hb_gpus_here();
    if (index >= count) {
        return HB_FAIL(HB_BAD_INPUT, "--device %d: this machine's GPUs are numbered from 0 to %d", index,
                       count - 1);
    }
    hb_gpu gpu;
    HB_TRY(hb_gpu_describe(index, &gpu));
    const bool spread = variant->mpi && !json_object_get(choice, "device");
    if (!spread) {
        HB_TRY(hb_json_set(json_object_get(planned, "plan"), "gpu", json_integer(index)));
    }
    const bool numbered = count > 1 && !spread;
    return hb_json_set(planned, "device",
                       numbered ? json_sprintf("%s #%d", gpu.name, index) : hb_json_string(gpu.name));
}

hb_status hb_skip_case(json_t *planned) {
    return hb_json_merge(planned,
                         json_pack("{ss so}", "status", "skipped", "reason", hb_json_string(hb_error())));
}

hb_status hb_place_case(const json_t *experiment, const json_t *choice, const hb_variant *variant,
                        json_t *planned) {
    const bool on_device = variant->device != HB_DEVICE_HOST;
    const bool sim = variant->device == HB_DEVICE_CUDA && hb_json_is(choice, "device", "sim");
    const char *launcher = hb_json_optional(experiment, "launcher");
    if (launcher) {
        HB_SCOPED_ARENA(scratch);
        char **words;
        HB_TRY(hb_launcher_words(&scratch, launcher, 1, 1, (char *[]){NULL}, &words));
    }
    HB_TRY(count_workers(choice, variant, sim, planned));
    json_t *cap = json_object_get(experiment, "device-memory");
    if (on_device && cap) {
        HB_TRY(hb_json_set(planned, "device_memory", json_incref(cap)));
    }
    const hb_algorithm *algorithm;
    HB_TRY(hb_algorithm_find(hb_json_text(planned, "algorithm"), &algorithm));
    if (hb_variant_runs_here(variant, sim, launcher) != HB_OK ||
        hb_algorithm_has(algorithm, variant) != HB_OK) {
        return hb_skip_case(planned);
    }
    if (variant->device == HB_DEVICE_OPENCL) {
        const hb_status status = hb_place_on_opencl(experiment, planned);
        return status == HB_UNAVAILABLE ? hb_skip_case(planned) : status;
    }
    if (sim) {
        HB_TRY(hb_json_set(json_object_get(planned, "plan"), "sim", json_true()));
        return hb_json_set(planned, "device", json_string("sim"));
    }
    const bool given_gpu = hb_json_optional(planned, "contender") &&
                           json_is_integer(json_object_get(choice, "device")) && hb_gpus_here();
    return on_device || given_gpu ? choose_gpu(choice, variant, planned) : HB_OK;
}
