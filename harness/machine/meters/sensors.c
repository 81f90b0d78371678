#include "harness/machine/meters/sensors.h"

#include "core/sysfs.h"

#include <math.h>
#include <stdlib.h>

/* More than any CPU package, and any server, draws. */
static const double MOST_COUNTER_WATTS = 2000, MOST_SENSOR_WATTS = 30000;
static const double COUNTER_TICK_SECONDS = 0.25; /* the most that a counter may be behind */

static void free_matches(void *matches) {
    globfree(matches);
}

hb_status hb_sensors_list(hb_arena *arena, const hb_meter_options *options, const char *pattern,
                          glob_t **found) {
    const char *root = options->sysfs ? options->sysfs : getenv("HETBENCH_SYSFS");
    char *path;
    HB_TRY(hb_arena_printf(arena, &path, "%s/class/%s", root ? root : "/sys", pattern));
    HB_TRY(HB_NEW(arena, *found, 1));
    glob(path, 0, NULL, *found);
    return hb_arena_own(arena, *found, free_matches);
}

hb_status hb_sensors_add(hb_sensors *sensors, const hb_sensor *sensor) {
    if (sensors->count == HB_MAX_SENSORS) {
        return HB_FAIL(HB_UNAVAILABLE, "more than %d energy sensors", HB_MAX_SENSORS);
    }
    sensors->each[sensors->count] = *sensor;
    sensors->each[sensors->count++].time = NAN;
    return HB_OK;
}

/* NaN for what cannot be true. A counter that was reset looks like one that wrapped at an absurd power, and
 * firmware reports an unknown power as a number with all its bits set. */
static double joules_since_sample(const hb_sensor *sensor, double value, double now) {
    const double seconds = now - sensor->time;
    if (!sensor->counter) {
        const bool possible =
            fmin(value, sensor->value) >= 0 && 1e-6 * fmax(value, sensor->value) <= MOST_SENSOR_WATTS;
        return possible ? 0.5e-6 * (sensor->value + value) * seconds : NAN;
    }
    const double joules = 1e-6 * (value - sensor->value + (value < sensor->value ? sensor->range : 0));
    return joules >= 0 && joules <= MOST_COUNTER_WATTS * (seconds + COUNTER_TICK_SECONDS) ? joules : NAN;
}

void hb_sensors_sample(hb_sensors *sensors, double now) {
    for (int i = 0; i < sensors->count; i++) {
        hb_sensor *sensor = &sensors->each[i];
        const double value = hb_read_number("%s", sensor->path);
        if (!isnan(sensor->time)) {
            sensor->joules += joules_since_sample(sensor, value, now);
        }
        sensor->value = value;
        sensor->time = now;
    }
}
