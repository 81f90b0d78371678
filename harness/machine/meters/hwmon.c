/* Finds hwmon's power sensors, and what each of them measures. */
#include "core/sysfs.h"
#include "harness/machine/meters/sensors.h"

#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static const char acpi_meter[] = "power_meter"; /* fed by the server's management controller or firmware */

typedef enum {
    BOARD, /* or anything else that only the user can vouch for */
    NODE,
    SOCKET, /* a Grace CPU with its memory */
    RAIL,   /* a part of that */
    MODULE, /* a Grace CPU and its GPU */
    EXTENTS,
} extent;

typedef struct {
    const char *folder;
    char name[160];
    char label[64]; /* the firmware's words for what it measures, or empty */
    extent measures;
} device;

/* The labels are those of NVIDIA's Grace Performance Tuning Guide. */
static extent extent_of(const device *sensor) {
    static const struct {
        const char *label;
        extent measures;
    } labels[] = {{"Module Power*", MODULE}, {"Grace Power*", SOCKET}, {"CPU Power*", RAIL},
                  {"SysIO Power*", RAIL},    {"*Socket*", BOARD},      {"*", NODE}};
    for (size_t i = 0; strcmp(sensor->name, acpi_meter) == 0 && i < HB_COUNT(labels); i++) {
        if (fnmatch(labels[i].label, sensor->label, FNM_CASEFOLD) == 0) {
            return labels[i].measures;
        }
    }
    return BOARD;
}

/* ACPI's driver keeps its files one folder down. */
static void read_attribute(char *line, size_t size, const char *folder, const char *file) {
    if (!hb_read_line(line, size, "%s/%s", folder, file)) {
        hb_read_line(line, size, "%s/device/%s", folder, file);
    }
}

static device describe(const char *folder) {
    device sensor = {.folder = folder};
    read_attribute(sensor.name, sizeof sensor.name, folder, "name");
    read_attribute(sensor.label, sizeof sensor.label, folder, "power1_oem_info");
    sensor.measures = extent_of(&sensor);
    return sensor;
}

static const char *number_of(const device *sensor) {
    return strrchr(sensor->folder, '/') + 1;
}

/* XRT names a board's XMC sensor after the shell, as in xilinx_u250_gen3x16_xdma_shell_4_1_user. */
static bool is_named(const device *sensor, const char *wanted) {
    return strcmp(sensor->name, wanted) == 0 || strcmp(number_of(sensor), wanted) == 0 ||
           (strcmp(wanted, "xmc") == 0 && fnmatch("*_user", sensor->name, 0) == 0);
}

/* The longest time over which the driver says that it averages or caches a reading. */
static hb_status read_interval(hb_arena *arena, const hb_meter_options *options, const device *sensor,
                               double *seconds) {
    static const struct {
        const char *file;
        double unit;
    } declared[] = {{"power1_average_interval", 1e-3}, {"update_interval", 1e-3}, {"cache_expire_secs", 1}};
    static const char *const folders[] = {"", "device/", "device/xmc*/", "device/hwmon_sdm*/"};
    for (size_t i = 0; i < HB_COUNT(declared) * HB_COUNT(folders); i++) {
        const size_t kind = i / HB_COUNT(folders);
        char *pattern;
        glob_t *files;
        HB_TRY(hb_arena_printf(arena, &pattern, "hwmon/%s/%s%s", number_of(sensor),
                               folders[i % HB_COUNT(folders)], declared[kind].file));
        HB_TRY(hb_sensors_list(arena, options, pattern, &files));
        for (size_t file = 0; file < files->gl_pathc; file++) {
            *seconds = fmax(*seconds, declared[kind].unit * hb_read_number("%s", files->gl_pathv[file]));
        }
    }
    return HB_OK;
}

static hb_status add_device(hb_arena *arena, const hb_meter_options *options, const device *found,
                            hb_sensors *sensors) {
    /* A module holds what its host's other meters measure, and so replaces them as a node's meter does. */
    static const hb_coverage coverage[EXTENTS] = {[BOARD] = HB_COVERS_BOARD,
                                                  [NODE] = HB_COVERS_NODE,
                                                  [SOCKET] = HB_COVERS_CPU,
                                                  [RAIL] = HB_COVERS_CPU,
                                                  [MODULE] = HB_COVERS_NODE};
    static const char *const files[] = {"power1_input", "power1_average", "device/power1_average"};
    hb_sensor sensor = {.source = "hwmon", .covers = coverage[found->measures]};
    snprintf(sensor.name, sizeof sensor.name, "%.44s (%.16s)",
             *found->label && found->measures != NODE ? found->label : found->name, number_of(found));
    HB_TRY(read_interval(arena, options, found, &sensor.interval));
    for (size_t i = 0; i < HB_COUNT(files); i++) {
        char *path;
        HB_TRY(hb_arena_printf(arena, &path, "%s/%s", found->folder, files[i]));
        if (!isnan(hb_read_number("%s", path))) {
            sensor.path = path;
            return hb_sensors_add(sensors, &sensor);
        }
    }
    return HB_FAIL(HB_UNAVAILABLE, "%s (%s) has no readable power1_input or power1_average", found->folder,
                   found->name);
}

static bool has_cpu_sensor(const hb_sensors *sensors) {
    for (int i = 0; i < sensors->count; i++) {
        if (sensors->each[i].covers == HB_COVERS_CPU) {
            return true;
        }
    }
    return false;
}

/* Adds the sensor that the user named, or else the node's. It is no failure that a node has none. */
static hb_status add_chosen(hb_arena *arena, const hb_meter_options *options, const glob_t *folders,
                            hb_sensors *sensors) {
    const char *wanted = options->power_sensor;
    device chosen = {0};
    for (size_t i = 0; i < folders->gl_pathc; i++) {
        const device sensor = describe(folders->gl_pathv[i]);
        if (wanted ? !is_named(&sensor, wanted) : sensor.measures != NODE) {
            continue;
        }
        if (chosen.folder) {
            return HB_FAIL(HB_UNAVAILABLE,
                           "%s and %s are both named %s; give --power-sensor one of them as hwmonN",
                           chosen.folder, sensor.folder, wanted ? wanted : acpi_meter);
        }
        chosen = sensor;
    }
    if (!chosen.folder) {
        return wanted ? HB_FAIL(HB_UNAVAILABLE, "no hwmon device is named %s", wanted) : HB_OK;
    }
    const bool repeats_rapl =
        (chosen.measures == SOCKET || chosen.measures == RAIL) && has_cpu_sensor(sensors);
    return repeats_rapl ? HB_OK : add_device(arena, options, &chosen, sensors);
}

/* Adds every sensor of one extent, unless the CPU already has a meter. */
static hb_status add_cpus(hb_arena *arena, const hb_meter_options *options, const glob_t *folders,
                          extent measures, hb_sensors *sensors) {
    if (has_cpu_sensor(sensors)) {
        return HB_OK;
    }
    for (size_t i = 0; i < folders->gl_pathc; i++) {
        const device sensor = describe(folders->gl_pathv[i]);
        HB_TRY(sensor.measures == measures ? add_device(arena, options, &sensor, sensors) : HB_OK);
    }
    return HB_OK;
}

static hb_status find_sensors(hb_arena *arena, const hb_meter_options *options, hb_sensors *sensors) {
    glob_t *folders;
    HB_TRY(hb_sensors_list(arena, options, "hwmon/hwmon*", &folders));
    HB_TRY(add_chosen(arena, options, folders, sensors));
    HB_TRY(add_cpus(arena, options, folders, SOCKET, sensors));
    return add_cpus(arena, options, folders, RAIL, sensors);
}

hb_status hb_sensors_add_hwmon(hb_arena *arena, const hb_meter_options *options, hb_sensors *sensors) {
    /* A slow sensor lengthens every case, which is more acceptable from one that the user asked for. */
    const double most_seconds = options->power_sensor ? 10 : 2;
    hb_sensors all = *sensors;
    HB_TRY(find_sensors(arena, options, &all));
    if (all.count == sensors->count) {
        return HB_FAIL(HB_UNAVAILABLE, "no whole-node meter; --power-sensor names a board's");
    }
    for (int i = sensors->count; i < all.count; i++) {
        if (all.each[i].interval > most_seconds) {
            return HB_FAIL(HB_UNAVAILABLE,
                           "%s averages over %g s, which is too slow to meter a run; have root lower its "
                           "interval to %g s or less",
                           all.each[i].name, all.each[i].interval, most_seconds);
        }
    }
    *sensors = all;
    return HB_OK;
}

hb_status hb_meters_check(const hb_meter_options *options) {
    HB_SCOPED_ARENA(scratch);
    hb_sensors sensors = {0};
    if (options->power_sensor && find_sensors(&scratch, options, &sensors) != HB_OK) {
        return HB_FAIL(HB_BAD_INPUT, "--power-sensor: %s", hb_error());
    }
    return HB_OK;
}
