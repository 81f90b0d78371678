#include "harness/plan/opencl.h"

#include "algos/opencl/program.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

json_t *hb_opencl_label(const hb_opencl_device *device) {
    char label[3 * HB_OPENCL_TEXT];
    const int length = snprintf(label, sizeof label, "%s (%s)", device->name, device->platform);
    if (device->index > 0) {
        snprintf(label + length, sizeof label - (size_t)length, " #%d", device->index);
    }
    return hb_json_string(label);
}

hb_status hb_place_on_opencl(const json_t *experiment, json_t *planned) {
    const hb_opencl_options options = {.platform = hb_json_optional(experiment, "opencl-platform"),
                                       .device = hb_json_optional(experiment, "opencl-device"),
                                       .binary = hb_json_optional(experiment, "opencl-binary")};
    hb_opencl_device device;
    HB_TRY(hb_opencl_choose(&options, &device));
    if (options.binary && access(options.binary, R_OK) != 0) {
        return HB_FAIL(HB_BAD_INPUT, "--opencl-binary %s: %s", options.binary, strerror(errno));
    }
    if (!options.binary && !device.compiler) {
        return HB_FAIL(HB_UNAVAILABLE, HB_OPENCL_NO_COMPILER, device.name);
    }
    HB_TRY(hb_json_set(planned, "device", hb_opencl_label(&device)));
    return hb_json_set(json_object_get(planned, "plan"), "opencl",
                       json_pack("{so so ss* ss so}", "platform", json_sprintf("%d", device.platform_index),
                                 "device", json_sprintf("%d", device.index), "binary", options.binary, "kind",
                                 device.kind, "driver", hb_json_string(device.driver)));
}

hb_status hb_planned_opencl(const json_t *planned, hb_opencl_options *options, hb_opencl_device *device) {
    const json_t *plan = json_object_get(json_object_get(planned, "plan"), "opencl");
    *options = (hb_opencl_options){.platform = hb_json_text(plan, "platform"),
                                   .device = hb_json_text(plan, "device"),
                                   .binary = hb_json_optional(plan, "binary"),
                                   .files = hb_opencl_files};
    HB_TRY(hb_opencl_choose(options, device));
    json_t *label = hb_opencl_label(device);
    const bool same = json_equal(label, json_object_get(planned, "device"));
    json_decref(label);
    return same ? HB_OK
                : HB_FAIL(HB_FAILED, "the case was planned for %s, but %s now has its number",
                          hb_json_text(planned, "device"), device->name);
}
