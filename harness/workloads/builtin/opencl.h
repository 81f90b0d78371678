/* Which OpenCL device and program a case uses, from the options to its worker. */
#pragma once

#include "harness/suites/settings.h"
#include "results/model/case.h"
#include "variants/opencl_devices.h"

/* The device's name in results. */
const char *hb_opencl_label(hb_arena *arena, const hb_opencl_device *device);

/* Sets the case's device, and its plan's `opencl`. HB_UNAVAILABLE if the device cannot run the kernels. */
hb_status hb_place_on_opencl(hb_arena *arena, const hb_experiment *experiment, hb_case *one);

/* For the worker: what was planned, and that device, which must still be the same. */
hb_status hb_planned_opencl(const hb_case *one, hb_opencl_options *options, hb_opencl_device *device);
