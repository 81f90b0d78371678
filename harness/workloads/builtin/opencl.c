#include "harness/workloads/builtin/opencl.h"

#include "algos/opencl/program.h"
#include "results/json.h"

#include <errno.h>
#include <unistd.h>

const char *hb_opencl_label(hb_arena *arena, const hb_opencl_device *device) {
    const char *label = hb_as_utf8(arena, hb_format(arena, "%s (%s)", device->name, device->platform));
    return device->index > 0 ? hb_format(arena, "%s #%d", label, device->index) : label;
}

hb_status hb_place_on_opencl(hb_arena *arena, const hb_experiment *experiment, hb_case *one) {
    const hb_opencl_options options = {.platform = hb_setting_text(experiment, HB_SET_OPENCL_PLATFORM),
                                       .device = hb_setting_text(experiment, HB_SET_OPENCL_DEVICE),
                                       .binary = hb_setting_text(experiment, HB_SET_OPENCL_BINARY)};
    hb_opencl_device device;
    HB_TRY(hb_opencl_choose(&options, &device));
    if (options.binary && access(options.binary, R_OK) != 0) {
        return HB_FAIL(HB_BAD_INPUT, "--opencl-binary %s: %s", options.binary, strerror(errno));
    }
    if (!options.binary && !device.compiler) {
        return HB_FAIL(HB_UNAVAILABLE, HB_OPENCL_NO_COMPILER, device.name);
    }
    one->device = hb_opencl_label(arena, &device);
    one->plan.opencl =
        HB_MAKE(arena, hb_opencl_plan, .platform = hb_format(arena, "%d", device.platform_index),
                .device = hb_format(arena, "%d", device.index), .binary = options.binary,
                .kind = hb_copy_text(arena, device.kind), .driver = hb_copy_text(arena, device.driver));
    return HB_OK;
}

hb_status hb_planned_opencl(const hb_case *one, hb_opencl_options *options, hb_opencl_device *device) {
    HB_SCOPED_ARENA(scratch);
    const hb_opencl_plan *plan = one->plan.opencl;
    *options = (hb_opencl_options){
        .platform = plan->platform, .device = plan->device, .binary = plan->binary, .files = hb_opencl_files};
    HB_TRY(hb_opencl_choose(options, device));
    return hb_same(hb_opencl_label(&scratch, device), one->device)
               ? HB_OK
               : HB_FAIL(HB_FAILED, "the case was planned for %s, but %s now has its number", one->device,
                         device->name);
}
