/* The one OpenCL program, which holds the kernels of every design. */
#pragma once

#include "core/embedded.h"

/* For hb_opencl_options's `files`. */
extern const hb_embedded hb_opencl_files[];

/* The greatest MAX_K of common.cl. */
enum { HB_OPENCL_MOST_K = 512 };

/* For the `variants` of a `design`. */
#define HB_ON_OPENCL ((const char *const[]){"opencl", NULL})

#if HB_HAVE_OPENCL
#define HB_IF_OPENCL(function) function
#else
#define HB_IF_OPENCL(function) NULL
#endif
