/* Finds RAPL's energy counters. */
#include "core/sysfs.h"
#include "harness/machine/meters/sensors.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* The zones `core` and `uncore` lie within a package, and `psys` holds the packages. */
static hb_status add_zone(hb_arena *arena, const char *zone, hb_sensors *sensors) {
    char name[32], *path;
    hb_read_line(name, sizeof name, "%s/name", zone);
    const bool memory = strcmp(name, "dram") == 0;
    if (!memory && strncmp(name, "package-", strlen("package-")) != 0) {
        return HB_OK;
    }
    HB_TRY(hb_arena_printf(arena, &path, "%s/energy_uj", zone));
    if (isnan(hb_read_number("%s", path))) {
        return HB_FAIL(HB_UNAVAILABLE,
                       "%s: %s; have root make the energy_uj files readable, or give --cpu-watts", path,
                       strerror(errno));
    }
    hb_sensor sensor = {.source = "rapl",
                        .path = path,
                        .covers = HB_COVERS_CPU,
                        .counter = true,
                        .memory = memory,
                        .range = hb_read_number("%s/max_energy_range_uj", zone)};
    snprintf(sensor.name, sizeof sensor.name, "%s (%.24s)", name, strrchr(zone, '/') + 1);
    return hb_sensors_add(sensors, &sensor);
}

hb_status hb_sensors_add_rapl(hb_arena *arena, const hb_meter_options *options, hb_sensors *sensors) {
    glob_t *zones;
    /* AMD's zones have this name too. The colon leaves out intel-rapl-mmio, a second view of the package. */
    HB_TRY(hb_sensors_list(arena, options, "powercap/intel-rapl:*", &zones));
    hb_sensors all = *sensors;
    for (size_t i = 0; i < zones->gl_pathc; i++) {
        HB_TRY(add_zone(arena, zones->gl_pathv[i], &all));
    }
    if (all.count == sensors->count) {
        return HB_FAIL(HB_UNAVAILABLE,
                       "no RAPL zones, as in most virtual machines; --cpu-watts gives an estimate");
    }
    *sensors = all;
    return HB_OK;
}
