#include "harness/commands/doctor.h"

#include <inttypes.h>

#define ROW "  %-14s "

static double gibibytes(int64_t bytes) {
    return (double)bytes / (1 << 30);
}

static void print_host(const hb_host *host) {
    printf("Machine\n" ROW "%s: %s, Linux %s\n", "host", host->hostname, hb_or(host->os, ""), host->kernel);
    printf(ROW "%s (%s): %" PRId64 " cores, %" PRId64 " usable; %.1f GiB\n", "CPU", host->cpu.model,
           host->cpu.vectors, host->cpu.cores, host->cpu.usable_cores, gibibytes(host->memory_bytes));
    HB_EACH (gpu, host->gpus) {
        printf("  GPU %-10" PRId64 " %s: compute capability %s, %.1f GiB, driver %s\n", gpu->index, gpu->name,
               gpu->compute_capability, gibibytes(gpu->memory_bytes), hb_or(gpu->driver, "unknown"));
    }
}

static void print_build(const hb_build *build) {
    printf("\nBuild\n" ROW "%s, %s, %s\n", "hetbench", build->version, build->build_type,
           hb_values_get(build->compilers, "c").text);
    if (build->cuda_architectures) {
        printf(ROW "%s, for %s\n", "CUDA", hb_values_get(build->libraries, "cuda_toolkit").text,
               build->cuda_architectures);
    }
    printf(ROW "%s\n", "BLAS", hb_values_get(build->libraries, "openblas").text);
    printf(ROW "%s\n", "BLAS kernel", build->blas_kernel);
}

static void print_features(const char *heading, hb_features features, bool available) {
    HB_EACH (feature, features) {
        if (feature.available == available) {
            printf("%s" ROW "%s\n", heading, feature.name, feature.detail);
            heading = "";
        }
    }
}

static void print_rates(const hb_rates *rates) {
    const struct {
        const char *name, *unit;
        double rate;
    } rows[] = {{"float64 product", "GFLOP/s", rates->float64},
                {"float32 product", "GFLOP/s", rates->float32},
                {"TF32 product", "GFLOP/s", rates->tf32},
                {"float16 product", "GFLOP/s", rates->float16},
                {"memory read", "GB/s", rates->memory},
                {"page-locked upload", "GB/s", rates->upload_locked},
                {"page-locked download", "GB/s", rates->download_locked},
                {"pageable upload", "GB/s", rates->upload_pageable},
                {"pageable download", "GB/s", rates->download_pageable}};
    for (size_t i = 0; i < HB_COUNT(rows); i++) {
        if (!isnan(rows[i].rate)) {
            printf("  %-20s %10.1f %s\n", rows[i].name, rows[i].rate / 1e9, rows[i].unit);
        }
    }
}

static void print_ceilings(const hb_ceilings *ceilings) {
    printf("\nCeilings of the CPU, on %" PRId64 " thread%s\n", ceilings->cpu->threads,
           ceilings->cpu->threads == 1 ? "" : "s");
    print_rates(ceilings->cpu);
    HB_EACH (gpu, ceilings->gpus) {
        printf("\nCeilings of GPU %" PRId64 "\n", gpu->index);
        print_rates(gpu);
    }
}

void hb_doctor_print(const hb_host *host, const hb_build *build, hb_features features, hb_texts warnings) {
    print_host(host);
    print_build(build);
    print_features("\nAvailable\n", features, true);
    print_features("\nMissing\n", features, false);
    if (host->ceilings) {
        print_ceilings(host->ceilings);
    }
    puts(warnings.count ? "\nWarnings" : "\nNo warnings.");
    HB_EACH (warning, warnings) {
        printf("  %s\n", warning);
    }
}
