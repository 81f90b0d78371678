/* Problems small enough for Oclgrind, which interprets every access, yet with a ragged end on every axis:
 * bands, column blocks, work-groups, slices, pieces and groups of queries. */
#include "algos/conformance.h"
#include "algos/kmeans/kmeans.h"
#include "algos/knn/knn.h"
#include "algos/opencl/program.h"
#include "variants/devices/opencl/runtime.h"

#include <stdio.h>
#include <sys/mman.h>

static void conform(const hb_algorithm *algorithm, const char *data, const char *params) {
    hb_conform(algorithm, hb_test_dataset(algorithm, data, params), (hb_trial){0});
}

static void knn_with_ragged_ends(void **state) {
    (void)state;
    conform(&hb_knn, "blobs:rows=130,cols=66,classes=3,test=1", "k=1");
    conform(&hb_knn, "blobs:rows=41,cols=2,classes=3,test=17", "k=3");
    conform(&hb_knn, "blobs:rows=129,cols=1,classes=3,test=1", "k=128");
}

static void kmeans_with_ragged_ends(void **state) {
    (void)state;
    conform(&hb_kmeans, "blobs:rows=19,cols=66,classes=3", "k=17 iters=2");
    conform(&hb_kmeans, "blobs:rows=1030,cols=1,classes=3", "k=3 iters=2");
}

static hb_status open_with(hb_opencl_options options, hb_exec **exec) {
    hb_exec_options setups[HB_MAX_SETUPS];
    assert_int_equal(hb_test_setups(true, setups), 1);
    setups[0].opencl = options;
    return hb_exec_open(&setups[0], exec);
}

static void the_greatest_limit_fits_an_fpgas_local_memory(void **state) {
    (void)state;
    hb_exec *exec;
    assert_ok(open_with((hb_opencl_options){.files = hb_opencl_files, .most_k = HB_OPENCL_MOST_K}, &exec));
    assert_int_equal(hb_opencl_limits_of(exec).most_k, HB_OPENCL_MOST_K);
    const hb_opencl *opencl = exec->opencl;
    assert_int_equal(opencl->kernel_count, 8);
    for (cl_uint i = 0; i < opencl->kernel_count; i++) {
        cl_ulong bytes = UINT64_MAX;
        size_t fixed[3] = {0};
        cl_kernel kernel = opencl->kernels[i].handle;
        clGetKernelWorkGroupInfo(kernel, opencl->device.handle, CL_KERNEL_LOCAL_MEM_SIZE, sizeof bytes,
                                 &bytes, NULL);
        clGetKernelWorkGroupInfo(kernel, opencl->device.handle, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                 sizeof fixed, fixed, NULL);
        assert_in_range(bytes, 0, 16 << 10);
        assert_int_not_equal(fixed[0], 0);
    }
    hb_exec_close(exec);
}

static void a_binary_of_other_kernels_is_refused(void **state) {
    (void)state;
    const hb_embedded older[] = {hb_opencl_files[0], {0}};
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", memfd_create("older", 0));
    assert_ok(hb_opencl_save(&(hb_opencl_options){.files = older}, path));
    hb_exec *exec;
    assert_fails(open_with((hb_opencl_options){.files = hb_opencl_files, .binary = path}, &exec),
                 HB_BAD_INPUT, "compiled from other kernels");
}

HB_CONFORMANCE_MAIN(cmocka_unit_test(knn_with_ragged_ends), cmocka_unit_test(kmeans_with_ragged_ends),
                    cmocka_unit_test(the_greatest_limit_fits_an_fpgas_local_memory),
                    cmocka_unit_test(a_binary_of_other_kernels_is_refused))
