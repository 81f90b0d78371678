#include "harness/plan/unused.h"

#include "harness/workloads/builtin/problem.h"

/* The settings that some implementations ignore. */
#define OF_OPENCL HB_FROM(HB_SET_OPENCL_PLATFORM, HB_SET_OPENCL_BINARY + 1)
#define OF_MPI (HB_ONLY(HB_SET_RANKS) | HB_ONLY(HB_SET_LAUNCHER))
#define OF_COMMANDS (HB_ONLY(HB_SET_DEVICE) | HB_ONLY(HB_SET_TOLERANCE))
#define OPTIONAL (OF_OPENCL | OF_MPI | OF_COMMANDS | HB_ONLY(HB_SET_THREADS) | HB_ONLY(HB_SET_DEVICE_MEMORY))

static uint64_t used_by(const hb_experiment *options, const hb_case *one) {
    hb_builtin_case known;
    if (one->plan.program || hb_builtin_case_read(one, &known) != HB_OK) {
        const bool threaded =
            one->threads > 1 ||
            hb_setting_integer(options, HB_SET_THREADS, 1) * (int64_t)options->of[HB_SET_THREADS].count == 1;
        const bool ranked =
            one->ranks > 1 ||
            hb_setting_integer(options, HB_SET_RANKS, 1) * (int64_t)options->of[HB_SET_RANKS].count == 1;
        return OF_COMMANDS | (threaded ? HB_ONLY(HB_SET_THREADS) : 0) | (ranked ? HB_ONLY(HB_SET_RANKS) : 0);
    }
    const hb_variant *variant = known.variant;
    return (variant->one_thread ? 0 : HB_ONLY(HB_SET_THREADS)) | (variant->mpi ? OF_MPI : 0) |
           (one->command ? OF_COMMANDS : 0) |
           (variant->device == HB_DEVICE_CUDA ? HB_ONLY(HB_SET_DEVICE) : 0) |
           (variant->device == HB_DEVICE_OPENCL ? OF_OPENCL : 0) |
           (variant->device == HB_DEVICE_HOST ? 0 : HB_ONLY(HB_SET_DEVICE_MEMORY));
}

void hb_tell_unused(const hb_experiment *options, hb_cases cases) {
    HB_SCOPED_ARENA(scratch);
    hb_texts variants = {0};
    uint64_t unused = OPTIONAL;
    bool programs = false, centres = false;
    HB_EACH (one, cases) {
        unused &= ~used_by(options, one);
        centres |= hb_values_have(one->plan.source.options, hb_settings[HB_SET_CENTRES].name);
        programs |= one->plan.program != NULL;
        hb_texts_include(&scratch, &variants, one->variant);
    }
    if (hb_is_set(options, HB_SET_CENTRES) && !centres) {
        hb_tell("--centres has no effect but on kmeans");
    }
    for (hb_setting setting = 0; setting < HB_SETTINGS; setting++) {
        if (unused & HB_ONLY(setting) && hb_is_set(options, setting)) {
            hb_tell("--%s has no effect on %s; %s", hb_settings[setting].name,
                    hb_join_all(&scratch, variants, ", "),
                    programs ? "a program gets only what its command has a {placeholder} for"
                             : "--variant chooses another");
        }
    }
}
