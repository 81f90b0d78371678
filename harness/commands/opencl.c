/* hetbench opencl: the devices, the kernels' source for a board's compiler, and binaries. */
#include "harness/workloads/builtin/opencl.h"
#include "algos/opencl/program.h"
#include "core/number.h"
#include "harness/commands/command.h"

#include <string.h>

enum { KEY_PLATFORM = HB_FIRST_KEY, KEY_DEVICE, KEY_MAX_K };

static const struct argp_option own_options[] = {
    {"opencl-platform", KEY_PLATFORM, "N|NAME", 0, "The platform to compile for", 0},
    {"opencl-device", KEY_DEVICE, "N|NAME", 0, "The device to compile for", 0},
    {"max-k", KEY_MAX_K, "N", 0, "The most neighbours that the source or the binary takes, up to 512 (128)",
     0},
    {0},
};

static hb_status take(void *target, int key, const char *text) {
    hb_opencl_options *options = target;
    if (key != KEY_MAX_K) {
        *(key == KEY_PLATFORM ? &options->platform : &options->device) = text;
        return HB_OK;
    }
    int64_t most;
    if (hb_parse_count(text, &most) != HB_OK || most < 1 || most > HB_OPENCL_MOST_K) {
        return HB_FAIL(HB_BAD_INPUT, "--max-k: '%s' is not between 1 and %d", text, HB_OPENCL_MOST_K);
    }
    options->most_k = (int)most;
    return HB_OK;
}

static hb_status list_devices(hb_call *call) {
    hb_opencl_device *devices;
    int count;
    hb_values list = {0};
    HB_TRY(hb_opencl_list(&call->arena, &devices, &count));
    for (const hb_opencl_device *device = devices; device < devices + count; device++) {
        HB_ADD(&call->arena, list,
               hb_object(NULL,
                         HB_VALUES(&call->arena, hb_integer("platform", device->platform_index),
                                   hb_integer("device", device->index),
                                   hb_text("platform_name", device->platform), hb_text("name", device->name),
                                   hb_text("kind", device->kind), hb_text("driver", device->driver),
                                   hb_integer("memory_bytes", device->memory),
                                   hb_boolean("compiler", device->compiler))));
        if (!call->json) {
            printf("platform %d (%s), device %d (%s): %s, %s\n", device->platform_index, device->platform,
                   device->index, device->name, device->kind,
                   device->compiler ? "compiles source" : "needs a binary");
        }
    }
    return call->json ? hb_print_json(call, HB_VALUES(&call->arena, hb_array_of("devices", list))) : HB_OK;
}

static hb_status print_source(hb_call *call, const hb_opencl_options *options) {
    char *source;
    uint32_t id;
    HB_TRY(hb_opencl_source(&call->arena, options, &source, &id));
    if (call->json) {
        return hb_print_json(call, HB_VALUES(&call->arena, hb_text("source", source),
                                             hb_text("build_options", HB_OPENCL_BUILD_OPTIONS)));
    }
    fputs(source, stdout);
    return HB_OK;
}

static hb_status compile(hb_call *call, const hb_opencl_options *options, const char *path) {
    hb_opencl_device device;
    HB_TRY(hb_opencl_choose(options, &device));
    if (!device.compiler) {
        return HB_FAIL(
            HB_UNAVAILABLE,
            "%s has no OpenCL compiler; give the output of `hetbench opencl source` to the board's",
            device.name);
    }
    HB_TRY(hb_opencl_save(options, path));
    hb_tell("saved the kernels for %s to %s", device.name, path);
    return call->json
               ? hb_print_json(call, HB_VALUES(&call->arena, hb_text("binary", path),
                                               hb_text("device", hb_opencl_label(&call->arena, &device))))
               : HB_OK;
}

hb_status hb_command_opencl(hb_call *call) {
    static const hb_syntax syntax = {
        .usage = "devices\nsource\ncompile FILE", .most_arguments = 2, .options = own_options, .take = take};
    hb_opencl_options options = {.files = hb_opencl_files};
    HB_TRY(hb_parse_options(call, &syntax, &options));
    const int count = call->argument_count;
    if (count == 1 && strcmp(call->arguments[0], "devices") == 0) {
        return list_devices(call);
    }
    if (count == 1 && strcmp(call->arguments[0], "source") == 0) {
        return print_source(call, &options);
    }
    if (count == 2 && strcmp(call->arguments[0], "compile") == 0) {
        return compile(call, &options, call->arguments[1]);
    }
    return HB_FAIL(
        HB_BAD_INPUT,
        "use `hetbench opencl devices`, `hetbench opencl source` or `hetbench opencl compile FILE`");
}
