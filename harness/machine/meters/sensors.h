/* The meters that Linux shows in sysfs: RAPL's energy counters and hwmon's power sensors. */
#pragma once

#include "harness/machine/meters/energy.h"

#include <glob.h>

enum { HB_MAX_SENSORS = 40 }; /* sixteen packages with their memory, and some to spare */

typedef struct {
    const char *source; /* "rapl" or "hwmon" */
    char name[64];
    const char *path;
    hb_coverage covers;
    bool counter;       /* the file holds microjoules; otherwise microwatts */
    bool memory;        /* RAPL's dram zone, which some CPUs show and do not count */
    double interval;    /* the seconds over which it averages or caches a reading; 0 if it declares none */
    double range;       /* where a counter wraps */
    double value, time; /* at the last sample */
    double joules;      /* since the first sample; NaN once a read has failed or was impossible */
} hb_sensor;

typedef struct {
    int count;
    hb_sensor each[HB_MAX_SENSORS];
} hb_sensors;

/* The paths that match a pattern under /sys/class, which `arena` owns. */
hb_status hb_sensors_list(hb_arena *arena, const hb_meter_options *options, const char *pattern,
                          glob_t **found);

hb_status hb_sensors_add(hb_sensors *sensors, const hb_sensor *sensor);

/* Each adds the sensors that it can read, or none: HB_UNAVAILABLE then gives the reason and the fix. */
hb_status hb_sensors_add_rapl(hb_arena *arena, const hb_meter_options *options, hb_sensors *sensors);
hb_status hb_sensors_add_hwmon(hb_arena *arena, const hb_meter_options *options, hb_sensors *sensors);

/* Reads every sensor, and adds to its joules what was spent since the last sample. */
void hb_sensors_sample(hb_sensors *sensors, double now);
