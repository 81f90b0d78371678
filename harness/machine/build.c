#include "harness/machine/build.h"

#include "configuration.h"
#include "core/fingerprint.h"
#include "harness/machine/blas.h"
#include "variants/comm.h"
#include "variants/gpu.h"

#include <cblas.h>
#include <errno.h>

const char hb_version[] = HB_BUILD_VERSION;
const bool hb_build_sanitized = HB_SANITIZED;
#ifdef __OPTIMIZE__
const bool hb_build_optimised = true;
#else
const bool hb_build_optimised = false;
#endif

hb_status hb_build_id(hb_arena *arena, const char **id) {
    *id = hb_file_fingerprint(arena, "/proc/self/exe");
    return *id ? HB_OK : HB_FAIL(HB_FAILED, "cannot read /proc/self/exe: %s", strerror(errno));
}

static void add_known(hb_arena *arena, hb_values *versions, const char *name, const char *version) {
    if (version) {
        HB_ADD(arena, *versions, hb_text(name, hb_copy_text(arena, version)));
    }
}

/* Those that bear on speed are asked now, since they can be replaced after the build. */
static hb_values describe_libraries(hb_arena *arena) {
    static const char *const at_build_time[][2] = {HB_LIBRARY_VERSIONS};
    hb_values libraries = {0};
    add_known(arena, &libraries, "openblas", openblas_get_config());
    add_known(arena, &libraries, "mpi", hb_comm_library());
    add_known(arena, &libraries, "cuda_toolkit", HB_HAVE_CUDA ? HB_CUDA_TOOLKIT : NULL);
    int count;
    hb_gpu gpu;
    if (hb_gpu_count(&count) == HB_OK && hb_gpu_describe(0, &gpu) == HB_OK) {
        add_known(arena, &libraries, "cuda_driver",
                  hb_format(arena, "%d.%d", gpu.driver_version / 1000, gpu.driver_version % 1000 / 10));
    }
    for (size_t i = 0; i < HB_COUNT(at_build_time); i++) {
        add_known(arena, &libraries, at_build_time[i][0], at_build_time[i][1]);
    }
    return libraries;
}

hb_status hb_build_describe(hb_arena *arena, hb_build **build) {
    *build = HB_MAKE(arena, hb_build, .version = hb_version, .git_commit = hb_git_commit,
                     .build_type = HB_BUILD_TYPE,
                     .cuda_architectures = HB_HAVE_CUDA ? HB_CUDA_ARCHITECTURES : NULL,
                     .blas_kernel = hb_blas_worker_kernel(), .optimised = hb_build_optimised,
                     .sanitizers = hb_build_sanitized, .libraries = describe_libraries(arena));
    add_known(arena, &(*build)->compilers, "c", HB_C_COMPILER);
    add_known(arena, &(*build)->compilers, "cxx", HB_CXX_COMPILER);
    add_known(arena, &(*build)->compilers, "cuda", HB_HAVE_CUDA ? HB_CUDA_COMPILER : NULL);
    return hb_build_id(arena, &(*build)->build_id);
}
