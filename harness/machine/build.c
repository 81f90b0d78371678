#include "harness/machine/build.h"

#include "configuration.h"
#include "harness/machine/blas.h"
#include "harness/machine/fingerprint.h"
#include "variants/comm.h"
#include "variants/gpu.h"

#include <cblas.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

const char hb_version[] = HB_BUILD_VERSION;
const char hb_build_type[] = HB_BUILD_TYPE;
const bool hb_build_sanitized = HB_SANITIZED;
#ifdef __OPTIMIZE__
const bool hb_build_optimised = true;
#else
const bool hb_build_optimised = false;
#endif

hb_status hb_build_id(json_t **fingerprint) {
    const int file = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    const size_t size = (size_t)lseek(file, 0, SEEK_END);
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (bytes == MAP_FAILED) {
        return HB_FAIL(HB_FAILED, "cannot read /proc/self/exe: %s", strerror(errno));
    }
    *fingerprint = hb_fingerprint(bytes, size);
    munmap(bytes, size);
    return HB_OK;
}

/* Those that bear on speed are asked now, since they can be replaced after the build. */
static json_t *describe_libraries(void) {
    json_t *libraries = json_pack("{ss ss* ss*}", "openblas", openblas_get_config(), "mpi", hb_comm_library(),
                                  "cuda_toolkit", HB_HAVE_CUDA ? HB_CUDA_TOOLKIT : NULL);
    int count;
    hb_gpu gpu;
    if (hb_gpu_count(&count) == HB_OK && hb_gpu_describe(0, &gpu) == HB_OK) {
        json_object_set_new(libraries, "cuda_driver",
                            json_sprintf("%d.%d", gpu.driver_version / 1000, gpu.driver_version % 1000 / 10));
    }
    static const char *const at_build_time[][2] = {HB_LIBRARY_VERSIONS};
    for (size_t i = 0; i < HB_COUNT(at_build_time); i++) {
        json_object_set_new(libraries, at_build_time[i][0], json_string(at_build_time[i][1]));
    }
    return libraries;
}

hb_status hb_build_describe(json_t **build) {
    json_t *id;
    HB_TRY(hb_build_id(&id));
    json_t *compilers = json_pack("{ss ss ss*}", "c", HB_C_COMPILER, "cxx", HB_CXX_COMPILER, "cuda",
                                  HB_HAVE_CUDA ? HB_CUDA_COMPILER : NULL);
    json_error_t error;
    *build = json_pack_ex(&error, 0, "{ss ss? so ss sb sb so ss* so ss}", "version", hb_version, "git_commit",
                          hb_git_commit, "build_id", id, "build_type", hb_build_type, "optimised",
                          hb_build_optimised, "sanitizers", hb_build_sanitized, "compilers", compilers,
                          "cuda_architectures", HB_HAVE_CUDA ? HB_CUDA_ARCHITECTURES : NULL, "libraries",
                          describe_libraries(), "blas_kernel", hb_blas_worker_kernel());
    return *build ? HB_OK : HB_FAIL(HB_FAILED, "cannot describe this build: %s", error.text);
}
