/* Energy per run, from every meter that covers the ranks. */
#pragma once

#include "results/model/case.h"
#include "variants/comm.h"
#include "variants/gpu.h"

/* Start from {0}. */
typedef struct {
    double cpu_watts;         /* --cpu-watts: each host's CPU power, used where RAPL cannot be read; or 0 */
    const char *power_sensor; /* --power-sensor: a hwmon device, by its name or as hwmonN; or NULL */
    const char *sysfs;        /* NULL means $HETBENCH_SYSFS, else /sys */
    const char *nvml;         /* NULL means $HETBENCH_NVML, else the driver's library */
} hb_meter_options;

typedef enum {
    HB_COVERS_GPU,
    HB_COVERS_CPU,   /* packages and their memory */
    HB_COVERS_BOARD, /* the sensor that the user named */
    HB_COVERS_NODE,  /* the whole host, and so all of the above */
} hb_coverage;

/* "gpu", "cpu", "board" or "node". */
const char *hb_coverage_name(hb_coverage covers);

typedef struct {
    char source[16];   /* "nvml", "rapl", "hwmon" or "estimate" */
    char name[64];     /* the GPU's UUID, the RAPL zone or the sensor */
    char hostname[65]; /* where it was read */
    int rank;          /* by whom */
    hb_coverage covers;
    double joules;     /* per run, idle power included */
    double idle_watts; /* NaN for an estimate, and for a sensor too slow to show it */
} hb_energy_reading;

typedef struct {
    int64_t count; /* 0 where there is no meter */
    const hb_energy_reading *readings;
    int64_t runs;      /* in the loop */
    double seconds;    /* of the loop */
    char warning[256]; /* why the user's sensor was left out on this rank's host, or empty */
} hb_energy;

typedef struct {
    hb_status (*run)(void *context); /* one whole run on this rank; NULL leaves only the estimate */
    void *context;
    double seconds;    /* the median time of a run; rank 0's value is used */
    const hb_gpu *gpu; /* this rank's, or NULL on the host and on `sim` */
    double deadline;   /* by hb_now, or 0: a slow sensor that would lengthen the loop past it is left out */
} hb_energy_work;

/* HB_BAD_INPUT, naming it, if the user's sensor cannot be read on this host. */
hb_status hb_meters_check(const hb_meter_options *options);

/* Reads idle power, then repeats the run for a second, or longer for a slow sensor. With no meter on any
 * rank it runs nothing. Every rank calls it, and all get the same readings, which `arena` owns.
 * A part never passes for the whole: if one GPU or host in use lacks a meter, that kind has no readings. */
hb_status hb_energy_measure(hb_arena *arena, const hb_meter_options *options, const hb_comm *comm,
                            const hb_energy_work *work, hb_energy *energy);

hb_energy_records hb_energy_to_records(hb_arena *arena, const hb_energy *energy);
