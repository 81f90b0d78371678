/* What the OpenCL files ask of each other. Private to them. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 120

#include "variants/exec/internal.h"
#include "variants/opencl.h"

#include <CL/cl.h>

typedef struct {
    cl_kernel handle;
    cl_uint arguments;
    char name[HB_OPENCL_TEXT];
} hb_opencl_kernel;

struct hb_opencl {
    hb_arena arena; /* owns the handles */
    hb_opencl_device device;
    cl_context context;
    cl_command_queue queue;
    cl_program program;
    hb_opencl_kernel *kernels;
    cl_uint kernel_count;
    hb_opencl_limits limits;
};

/* A failure names `what`, and the error by its name in the standard. */
hb_status hb_opencl_status(cl_int error, const char *what);

/* Compiles or loads the program, creates its kernels, and reads its limits. */
hb_status hb_opencl_load(hb_opencl *opencl, const hb_opencl_options *options);

hb_status hb_opencl_enqueue(const hb_opencl *opencl, const hb_opencl_call *call);
