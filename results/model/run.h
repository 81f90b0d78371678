/* A run is the cases that one command measured, with the hosts and the build that measured them. */
#pragma once

#include "results/model/case.h"
#include "results/model/paper.h"

typedef struct {
    const char *model, *family, *part, *architecture, *vectors;
    int64_t packages, cores, threads, numa_nodes, usable_cores;
    const char *governor;
    int64_t max_clock_mhz, usable_numa_nodes;
    hb_values extra;
} hb_cpu_record;

typedef struct {
    int64_t index;
    const char *name, *uuid, *pci_id, *compute_capability, *driver;
    int64_t memory_bytes, multiprocessors;
    int64_t pcie_generation, pcie_width, max_clock_mhz, memory_clock_mhz, locked_clock_mhz, power_limit_watts;
    const char *ecc, *mig;      /* on or off */
    const char *numa_placement; /* of the usable CPUs, seen from the GPU: local, mixed or remote */
    hb_values extra;
} hb_gpu_record;

/* The best rates that all cores or one GPU were measured to reach, in operations or bytes a second. */
typedef struct {
    int64_t threads; /* of the cores */
    int64_t index;   /* of the GPU */
    double float64, float32, tf32, float16, memory;
    double upload_locked, download_locked, upload_pageable, download_pageable;
    hb_values extra;
} hb_rates;

typedef struct {
    hb_rates *cpu;
    HB_LIST(hb_rates *) gpus;
    hb_values extra;
} hb_ceilings;

typedef struct {
    const char *machine_id;  /* this host and no other */
    const char *hardware_id; /* equal on hosts with the same models and counts of CPUs and GPUs */
    const char *hostname, *os, *kernel;
    int64_t memory_bytes;
    hb_cpu_record cpu;
    HB_LIST(hb_gpu_record *) gpus;
    hb_ceilings *ceilings;
    hb_values extra;
} hb_host;

typedef HB_LIST(hb_host *) hb_hosts;

typedef struct {
    const char *version, *git_commit;
    const char *build_id; /* a hash of the program's file */
    const char *build_type, *cuda_architectures;
    const char *blas_kernel; /* the one that workers use */
    bool optimised, sanitizers;
    hb_values compilers, libraries;
    hb_values extra;
} hb_build;

/* What --resume and `gate --against` need of the command that began a run. */
typedef struct {
    const char *suite;
    hb_values options; /* the settings on the command line: see hb_experiment_values */
    const char *scale, *out;
    hb_papers papers;      /* of a reproduction */
    int64_t score_version; /* of the suite, where `score` made the run; else HB_NONE */
    hb_values extra;
} hb_run_plan;

typedef struct {
    const char *run_id, *started_at, *tag;
    const char *version, *git_commit, *directory;
    hb_texts command, warnings;
    hb_build *build;
    hb_values libraries;
    hb_run_plan plan;
    hb_values calibration; /* what `gate --calibrate` found, if it made the run */
    hb_hosts hosts;        /* the driver's first */
    hb_cases cases;        /* by rising id */
    hb_values extra;
} hb_run_record;

typedef HB_LIST(hb_run_record *) hb_runs;

/* The driver's host. Where the run names none, a host of which nothing is known. */
const hb_host *hb_run_host(const hb_run_record *run);

/* The build's id, or NULL. */
const char *hb_run_build_id(const hb_run_record *run);

/* The case of that id, or NULL. */
hb_case *hb_run_case(const hb_run_record *run, int64_t case_id);

/* Sets each case's `repeat`. */
void hb_run_link_repeats(const hb_run_record *run);

/* The run's cases, with only one of a case and its repeat: the repeat, once that has ended. */
hb_cases hb_run_standing_cases(hb_arena *arena, const hb_run_record *run);
