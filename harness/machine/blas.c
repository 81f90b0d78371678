#include "harness/machine/blas.h"

#include <cblas.h>
#include <stdlib.h>
#include <string.h>

hb_vectors hb_cpu_vectors(void) {
#ifdef __x86_64__
    /* OpenBLAS's AVX-512 kernels need more than the foundation instructions. */
    if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw")) {
        return HB_VECTORS_AVX512;
    }
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        return HB_VECTORS_AVX2;
    }
    return __builtin_cpu_supports("avx") ? HB_VECTORS_AVX : HB_VECTORS_SSE;
#else
    return HB_VECTORS_OTHER;
#endif
}

const char *hb_vectors_name(hb_vectors vectors) {
    static const char *const names[] = {"other", "SSE", "AVX", "AVX2", "AVX-512"};
    return names[vectors];
}

hb_vectors hb_blas_kernel_vectors(const char *kernel) {
    static const char *const kernels[][16] = {
        [HB_VECTORS_SSE] = {"Katmai", "Coppermine", "Northwood", "Prescott", "Banias", "Atom", "Core2",
                            "Penryn", "Dunnington", "Nehalem", "Athlon", "Opteron", "Opteron_SSE3",
                            "Barcelona", "Nano", "Bobcat"},
        [HB_VECTORS_AVX] = {"Sandybridge", "Bulldozer", "Piledriver", "Steamroller"},
        [HB_VECTORS_AVX2] = {"Haswell", "Zen", "Excavator"},
        [HB_VECTORS_AVX512] = {"SkylakeX", "Cooperlake", "SapphireRapids"},
    };
    for (size_t vectors = 0; vectors < HB_COUNT(kernels); vectors++) {
        for (size_t i = 0; i < HB_COUNT(kernels[0]) && kernels[vectors][i]; i++) {
            if (strcasecmp(kernel, kernels[vectors][i]) == 0) {
                return (hb_vectors)vectors;
            }
        }
    }
    return HB_VECTORS_OTHER;
}

const char *hb_blas_replacement(const char *kernel, hb_vectors cpu, const char *chosen) {
    const hb_vectors vectors = hb_blas_kernel_vectors(kernel);
    const bool old = vectors != HB_VECTORS_OTHER && vectors < HB_VECTORS_AVX2;
    return !chosen && old && cpu >= HB_VECTORS_AVX2 ? "Haswell" : NULL;
}

/* An empty value names no kernel, so it is no choice. */
static const char *chosen_kernel(void) {
    const char *kernel = getenv("OPENBLAS_CORETYPE");
    return kernel && *kernel ? kernel : NULL;
}

const char *hb_blas_coretype(void) {
    if (!strstr(openblas_get_config(), "DYNAMIC_ARCH")) {
        return NULL; /* it has one kernel, and ignores the variable */
    }
    return hb_blas_replacement(openblas_get_corename(), hb_cpu_vectors(), chosen_kernel());
}

const char *hb_blas_worker_kernel(void) {
    const char *coretype = hb_blas_coretype();
    return coretype ? coretype : openblas_get_corename();
}

/* Tells our setting from the user's, across a restart. */
static const char corrected[] = "HETBENCH_CORRECTED_BLAS";

bool hb_blas_correct(void) {
    const char *kernel = hb_blas_coretype();
    return kernel && setenv("OPENBLAS_CORETYPE", kernel, 1) == 0 && setenv(corrected, "1", 1) == 0;
}

const char *hb_blas_widest_kernel(hb_vectors cpu) {
    static const char *const kernels[] = {
        [HB_VECTORS_AVX] = "Sandybridge", [HB_VECTORS_AVX2] = "Haswell", [HB_VECTORS_AVX512] = "SkylakeX"};
    return kernels[cpu];
}

void hb_blas_widen_for_children(hb_vectors cpu) {
    if ((getenv(corrected) || !chosen_kernel()) && cpu >= HB_VECTORS_AVX2) {
        setenv("OPENBLAS_CORETYPE", hb_blas_widest_kernel(cpu), 1);
    }
}
