/* Which OpenCL device and program a case uses, from the options to its worker. */
#pragma once

#include "harness/json.h"
#include "variants/opencl_devices.h"

/* A new string that names the device in results. */
json_t *hb_opencl_label(const hb_opencl_device *device);

/* Sets the case's `device`, and in its plan `opencl`: {platform, device, binary, kind, driver}.
 * HB_UNAVAILABLE if the device cannot run the kernels. */
hb_status hb_place_on_opencl(const json_t *experiment, json_t *planned);

/* For the worker: what was planned, and that device, which must still be the same. */
hb_status hb_planned_opencl(const json_t *planned, hb_opencl_options *options, hb_opencl_device *device);
