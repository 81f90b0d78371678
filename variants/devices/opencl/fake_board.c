/* For tests: preloaded, it makes every OpenCL device answer as an FPGA does, an accelerator with no compiler.
 */
#define CL_TARGET_OPENCL_VERSION 120

#include <CL/cl.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* The board's runtime counts as the second in the list, which is then cut short as CUDA's loader does it. */
cl_int clGetPlatformIDs(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms) {
    __typeof__(clGetPlatformIDs) *real = dlsym(RTLD_NEXT, "clGetPlatformIDs");
    char *runtimes = getenv("OCL_ICD_FILENAMES"), *colon = runtimes ? strchr(runtimes, ':') : NULL;
    if (!colon) {
        return CL_INVALID_VALUE;
    }
    const cl_int error = real(num_entries, platforms, num_platforms);
    *colon = '\0';
    return error;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret) {
    __typeof__(clGetDeviceInfo) *real = dlsym(RTLD_NEXT, "clGetDeviceInfo");
    const cl_int error = real(device, param_name, param_value_size, param_value, param_value_size_ret);
    if (error == CL_SUCCESS && param_value && param_name == CL_DEVICE_TYPE) {
        *(cl_device_type *)param_value = CL_DEVICE_TYPE_ACCELERATOR;
    }
    if (error == CL_SUCCESS && param_value && param_name == CL_DEVICE_COMPILER_AVAILABLE) {
        *(cl_bool *)param_value = CL_FALSE;
    }
    return error;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *errcode_ret) {
    (void)context, (void)count, (void)strings, (void)lengths, (void)errcode_ret;
    abort();
}
