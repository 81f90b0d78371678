/* For tests: preloaded, it makes every OpenCL device answer as an FPGA does, an accelerator with no compiler.
 */
#define CL_TARGET_OPENCL_VERSION 120

#include <CL/cl.h>
#include <dlfcn.h>
#include <stdlib.h>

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
