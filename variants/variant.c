#include "variants/variant.h"
#include "variants/comm.h"
#include "variants/gpu.h"
#include "variants/opencl_devices.h"

#include <string.h>

const hb_variant hb_variants[] = {
    {.name = "textbook", .summary = "plain float64 loops on one core", .one_thread = true, .textbook = true},
    {.name = "single", .summary = "tuned kernels on one core", .one_thread = true},
    {.name = "openmp", .summary = "tuned kernels on several cores"},
    {.name = "mpi", .summary = "tuned kernels on the cores of several ranks", .mpi = true},
    {.name = "cuda", .summary = "one GPU that holds all rows", .device = HB_DEVICE_CUDA},
    {.name = "mpi-cuda",
     .summary = "a GPU for each rank, holding its rows",
     .device = HB_DEVICE_CUDA,
     .mpi = true},
    {.name = "streaming",
     .summary = "one GPU, fed through page-locked buffers",
     .device = HB_DEVICE_CUDA,
     .feed = HB_FEED_RING},
    {.name = "mpi-streaming",
     .summary = "a GPU for each rank, fed through page-locked buffers",
     .device = HB_DEVICE_CUDA,
     .feed = HB_FEED_RING,
     .mpi = true},
    {.name = "opencl", .summary = "designs for an FPGA, on any OpenCL device", .device = HB_DEVICE_OPENCL},
    {0},
};

hb_status hb_variant_find(const char *name, const hb_variant **variant) {
    for (*variant = hb_variants; (*variant)->name; ++*variant) {
        if (strcmp((*variant)->name, name) == 0) {
            return HB_OK;
        }
    }
    return HB_FAIL(HB_BAD_INPUT, "unknown variant '%s'; `hetbench list variants` shows them", name);
}

hb_status hb_variant_available(const hb_variant *variant, bool sim) {
    if (variant->device == HB_DEVICE_CUDA && !sim) {
        int gpus;
        HB_TRY(hb_gpu_count(&gpus));
    }
    if (variant->device == HB_DEVICE_OPENCL) {
        hb_opencl_device device;
        HB_TRY(hb_opencl_choose(&(hb_opencl_options){0}, &device));
    }
    return variant->mpi && !hb_comm_library() ? HB_FAIL(HB_UNAVAILABLE, "this build has no MPI") : HB_OK;
}
