#include "harness/doctor/doctor.h"

#include <math.h>

#define ROW "  %-14s "

static double gibibytes(const json_t *object) {
    return hb_json_number(object, "memory_bytes") / (1 << 30);
}

static void print_host(const json_t *host) {
    const json_t *cpu = json_object_get(host, "cpu"), *gpus = json_object_get(host, "gpus");
    printf("Machine\n" ROW "%s: %s, Linux %s\n", "host", hb_json_text(host, "hostname"),
           hb_json_text(host, "os"), hb_json_text(host, "kernel"));
    printf(ROW "%s (%s): %.0f cores, %.0f usable; %.1f GiB\n", "CPU", hb_json_text(cpu, "model"),
           hb_json_text(cpu, "vectors"), hb_json_number(cpu, "cores"), hb_json_number(cpu, "usable_cores"),
           gibibytes(host));
    for (size_t i = 0; i < json_array_size(gpus); i++) {
        const json_t *gpu = json_array_get(gpus, i);
        const char *driver = hb_json_optional(gpu, "driver");
        printf("  GPU %-10.0f %s: compute capability %s, %.1f GiB, driver %s\n", hb_json_number(gpu, "index"),
               hb_json_text(gpu, "name"), hb_json_text(gpu, "compute_capability"), gibibytes(gpu),
               driver ? driver : "unknown");
    }
}

static void print_build(const json_t *build) {
    const json_t *libraries = json_object_get(build, "libraries");
    printf("\nBuild\n" ROW "%s, %s, %s\n", "hetbench", hb_json_text(build, "version"),
           hb_json_text(build, "build_type"), hb_json_text(json_object_get(build, "compilers"), "c"));
    if (hb_json_optional(libraries, "cuda_toolkit")) {
        printf(ROW "%s, for %s\n", "CUDA", hb_json_text(libraries, "cuda_toolkit"),
               hb_json_text(build, "cuda_architectures"));
    }
    printf(ROW "%s\n", "BLAS", hb_json_text(libraries, "openblas"));
    printf(ROW "%s\n", "BLAS kernel", hb_json_text(build, "blas_kernel"));
}

static void print_features(const char *heading, const json_t *features, bool available) {
    for (size_t i = 0; i < json_array_size(features); i++) {
        const json_t *feature = json_array_get(features, i);
        if (json_is_true(json_object_get(feature, "available")) == available) {
            printf("%s" ROW "%s\n", heading, hb_json_text(feature, "name"), hb_json_text(feature, "detail"));
            heading = "";
        }
    }
}

static void print_rates(const json_t *rates) {
    static const char *const rows[][3] = {
        {"float64", "float64 product", "GFLOP/s"},
        {"float32", "float32 product", "GFLOP/s"},
        {"tf32", "TF32 product", "GFLOP/s"},
        {"float16", "float16 product", "GFLOP/s"},
        {"memory", "memory read", "GB/s"},
        {"upload_locked", "page-locked upload", "GB/s"},
        {"download_locked", "page-locked download", "GB/s"},
        {"upload_pageable", "pageable upload", "GB/s"},
        {"download_pageable", "pageable download", "GB/s"},
    };
    for (size_t i = 0; i < HB_COUNT(rows); i++) {
        const double rate = hb_json_number(rates, rows[i][0]);
        if (!isnan(rate)) {
            printf("  %-20s %10.1f %s\n", rows[i][1], rate / 1e9, rows[i][2]);
        }
    }
}

static void print_ceilings(const json_t *ceilings) {
    const json_t *cpu = json_object_get(ceilings, "cpu"), *gpus = json_object_get(ceilings, "gpus");
    const int threads = (int)hb_json_integer(cpu, "threads");
    printf("\nCeilings of the CPU, on %d thread%s\n", threads, threads == 1 ? "" : "s");
    print_rates(cpu);
    for (size_t i = 0; i < json_array_size(gpus); i++) {
        printf("\nCeilings of GPU %zu\n", i);
        print_rates(json_array_get(gpus, i));
    }
}

void hb_doctor_print(const json_t *document) {
    const json_t *host = json_object_get(document, "host"), *warnings = json_object_get(document, "warnings");
    print_host(host);
    print_build(json_object_get(document, "build"));
    print_features("\nAvailable\n", json_object_get(document, "features"), true);
    print_features("\nMissing\n", json_object_get(document, "features"), false);
    if (json_object_get(host, "ceilings")) {
        print_ceilings(json_object_get(host, "ceilings"));
    }
    puts(json_array_size(warnings) ? "\nWarnings" : "\nNo warnings.");
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        printf("  %s\n", json_string_value(json_array_get(warnings, i)));
    }
}
