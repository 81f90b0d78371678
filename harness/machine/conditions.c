#include "harness/machine/conditions.h"

#include <math.h>

enum { BUSY_PERCENT = 10 };

#define WARN(...) hb_texts_include(arena, warnings, hb_format(arena, __VA_ARGS__))

static void judge_build(hb_arena *arena, const hb_conditions *rank, hb_texts *warnings) {
    if (!rank->optimised) {
        WARN("debug build, with no optimisation: configure with -DCMAKE_BUILD_TYPE=Release");
    }
    if (rank->sanitized) {
        WARN("sanitizers slow this build: configure with -DHETBENCH_SANITIZE=OFF");
    }
}

static void judge_blas(hb_arena *arena, const hb_conditions *rank, hb_texts *warnings) {
    const hb_vectors kernel = hb_blas_kernel_vectors(rank->blas_kernel);
    if (kernel != HB_VECTORS_OTHER && kernel < rank->cpu_vectors) {
        WARN("weak baseline: OpenBLAS runs its %s kernel (%s) on a CPU with %s, so speedups over the CPU may "
             "be "
             "too high: install a newer OpenBLAS or set OPENBLAS_CORETYPE=%s",
             rank->blas_kernel, hb_vectors_name(kernel), hb_vectors_name(rank->cpu_vectors),
             hb_blas_widest_kernel(rank->cpu_vectors));
    }
    if (!rank->blas_openmp) {
        WARN("weak baseline: this OpenBLAS was not built for OpenMP, and does not share its threads: "
             "install libopenblas-openmp-dev, or another OpenMP build");
    }
}

static void judge_threads(hb_arena *arena, const hb_conditions *ranks, const hb_place *places, int count,
                          int rank, hb_texts *warnings) {
    cpu_set_t cpus = ranks[rank].affinity;
    const int own_cpus = CPU_COUNT(&cpus);
    int threads = 0;
    for (int other = 0; other < count; other++) {
        if (strcmp(places[other].hostname, places[rank].hostname) == 0) {
            CPU_OR(&cpus, &cpus, &ranks[other].affinity);
            threads += ranks[other].threads;
        }
    }
    const int usable = (int)fmax(1, fmin(CPU_COUNT(&cpus), ranks[rank].cpu_quota));
    if (threads > usable) {
        WARN("%d threads on %d usable core%s (%s): lower --threads or --ranks, or allow more cores", threads,
             usable, usable == 1 ? "" : "s", usable < CPU_COUNT(&cpus) ? "cgroup quota" : "CPU affinity");
    } else if (ranks[rank].threads > own_cpus) {
        WARN("a rank's %d threads are bound to %d core%s: have --launcher give each rank {threads} cores",
             ranks[rank].threads, own_cpus, own_cpus == 1 ? "" : "s");
    }
}

/* A GPU that reaches its default power limit is working as designed, so that draws no warning. */
static void judge_gpu(hb_arena *arena, const hb_conditions *rank, const hb_gpu *gpu, int sharers,
                      hb_texts *warnings) {
    const hb_gpu_state *state = &rank->gpu;
    if (sharers > 1) {
        WARN("%d ranks share a GPU, so the times show no scaling: use one rank for each GPU", sharers);
    }
    /* A container sees none of its neighbours' processes, but it sees their load. */
    if (rank->holds_gpu ? state->processes > sharers
                        : state->processes > 0 || state->utilisation >= BUSY_PERCENT) {
        WARN("GPU %s is busy with another process, which adds to times and joules: stop it (see nvidia-smi)",
             gpu->pci_id);
    }
    if (state->hot) {
        WARN("GPU %s is throttled by heat: check its cooling", gpu->pci_id);
    } else if (state->braked) {
        WARN("GPU %s is throttled by its hardware: check its power supply", gpu->pci_id);
    }
    if (state->watts_limit > 0 && state->watts_limit < state->default_watts_limit) {
        WARN("GPU %s is throttled to %.0f W of its usual %.0f W: raise that with nvidia-smi --power-limit",
             gpu->pci_id, state->watts_limit, state->default_watts_limit);
    }
}

void hb_conditions_judge(hb_arena *arena, const hb_conditions *conditions, const hb_place *places, int ranks,
                         hb_texts *warnings) {
    for (int rank = 0; rank < ranks; rank++) {
        judge_build(arena, &conditions[rank], warnings);
        if (conditions[rank].host_blas) {
            judge_blas(arena, &conditions[rank], warnings);
        }
        judge_threads(arena, conditions, places, ranks, rank, warnings);
        if (places[rank].has_gpu) {
            judge_gpu(arena, &conditions[rank], &places[rank].gpu,
                      hb_places_on_gpu(places, ranks, &places[rank]), warnings);
        }
    }
}
