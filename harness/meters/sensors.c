#include "harness/meters/sensors.h"

#include "core/sysfs.h"

#include <errno.h>
#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char node_meter[] = "power_meter"; /* ACPI's, which the server's management controller feeds */

static void free_matches(void *matches) {
    globfree(matches);
}

static hb_status list(hb_arena *arena, const hb_meter_options *options, const char *pattern, glob_t **found) {
    const char *root = options->sysfs ? options->sysfs : getenv("HETBENCH_SYSFS");
    char *path;
    HB_TRY(hb_arena_printf(arena, &path, "%s/class/%s", root ? root : "/sys", pattern));
    HB_TRY(HB_NEW(arena, *found, 1));
    glob(path, 0, NULL, *found);
    return hb_arena_own(arena, *found, free_matches);
}

static hb_status add(hb_sensors *sensors, const hb_sensor *sensor) {
    if (sensors->count == HB_MAX_SENSORS) {
        return HB_FAIL(HB_UNAVAILABLE, "more than %d energy sensors", HB_MAX_SENSORS);
    }
    sensors->each[sensors->count] = *sensor;
    sensors->each[sensors->count++].time = NAN;
    return HB_OK;
}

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
                        .optional = memory,
                        .range = hb_read_number("%s/max_energy_range_uj", zone)};
    snprintf(sensor.name, sizeof sensor.name, "%s (%.24s)", name, strrchr(zone, '/') + 1);
    return add(sensors, &sensor);
}

hb_status hb_sensors_add_rapl(hb_arena *arena, const hb_meter_options *options, hb_sensors *sensors) {
    glob_t *zones;
    /* AMD's zones have this name too. The colon leaves out intel-rapl-mmio, a second view of the package. */
    HB_TRY(list(arena, options, "powercap/intel-rapl:*", &zones));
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

static hb_status add_device(hb_arena *arena, const char *device, const char *name, hb_sensors *sensors) {
    /* ACPI's meter has only an average, and older kernels keep its files one folder down. */
    static const char *const files[] = {"power1_input", "power1_average", "device/power1_average"};
    for (size_t i = 0; i < HB_COUNT(files); i++) {
        char *path;
        HB_TRY(hb_arena_printf(arena, &path, "%s/%s", device, files[i]));
        if (!isnan(hb_read_number("%s", path))) {
            const bool whole = strcmp(name, node_meter) == 0;
            hb_sensor sensor = {
                .source = "hwmon", .path = path, .covers = whole ? HB_COVERS_NODE : HB_COVERS_BOARD};
            snprintf(sensor.name, sizeof sensor.name, "%.40s (%.16s)", name, strrchr(device, '/') + 1);
            return add(sensors, &sensor);
        }
    }
    return HB_FAIL(HB_UNAVAILABLE, "%s (%s) has no readable power1_input or power1_average", device, name);
}

/* Other sensors may measure part of a CPU or a GPU, so only the user can vouch for one. */
hb_status hb_sensors_add_hwmon(hb_arena *arena, const hb_meter_options *options, hb_sensors *sensors) {
    const char *wanted = options->power_sensor ? options->power_sensor : node_meter;
    glob_t *devices;
    HB_TRY(list(arena, options, "hwmon/hwmon*", &devices));
    char *chosen = NULL, *chosen_name = NULL;
    for (size_t i = 0; i < devices->gl_pathc; i++) {
        char name[64], *device = devices->gl_pathv[i];
        if (!hb_read_line(name, sizeof name, "%s/name", device)) {
            hb_read_line(name, sizeof name, "%s/device/name", device);
        }
        if (strcmp(name, wanted) != 0 && strcmp(strrchr(device, '/') + 1, wanted) != 0) {
            continue;
        }
        if (chosen) {
            return HB_FAIL(HB_UNAVAILABLE,
                           "%s and %s are both named %s; give --power-sensor one of them as hwmonN", chosen,
                           device, wanted);
        }
        chosen = device;
        HB_TRY(hb_arena_printf(arena, &chosen_name, "%s", name));
    }
    if (chosen) {
        return add_device(arena, chosen, chosen_name, sensors);
    }
    return options->power_sensor
               ? HB_FAIL(HB_UNAVAILABLE, "no hwmon device is named %s", wanted)
               : HB_FAIL(HB_UNAVAILABLE, "no whole-node meter; --power-sensor names a board's");
}

hb_status hb_meters_check(const hb_meter_options *options) {
    HB_SCOPED_ARENA(scratch);
    hb_sensors sensors = {0};
    if (options->power_sensor && hb_sensors_add_hwmon(&scratch, options, &sensors) != HB_OK) {
        return HB_FAIL(HB_BAD_INPUT, "--power-sensor: %s", hb_error());
    }
    return HB_OK;
}

static double microjoules_since_sample(const hb_sensor *sensor, double value, double now) {
    if (!sensor->counter) {
        return 0.5 * (sensor->value + value) * (now - sensor->time);
    }
    return value - sensor->value + (value < sensor->value ? sensor->range : 0);
}

void hb_sensors_sample(hb_sensors *sensors, double now) {
    for (int i = 0; i < sensors->count; i++) {
        hb_sensor *sensor = &sensors->each[i];
        const double value = hb_read_number("%s", sensor->path);
        if (!isnan(sensor->time)) {
            sensor->joules += 1e-6 * microjoules_since_sample(sensor, value, now);
        }
        sensor->value = value;
        sensor->time = now;
    }
}
