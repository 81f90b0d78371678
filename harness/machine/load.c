#include "harness/machine/load.h"

#include "core/sysfs.h"
#include "harness/machine/cores.h"

#include <glob.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

static const double tolerated_share = 0.1;
static const double wake_up_seconds = 100e-6; /* a thread that wakes waits this long even for an idle core */
static const double counter_step = 0.02;      /* /proc/stat counts in hundredths of a second, at both ends */

static const char *proc(void) {
    return hb_or(getenv("HETBENCH_PROC"), "/proc");
}

/* Reads up to `count` numbers; those that the text lacks are 0. */
static void read_numbers(const char *text, double *numbers, int count) {
    for (int i = 0; i < count; i++) {
        numbers[i] = strtod(text, (char **)&text);
    }
}

static void read_cpus(hb_arena *arena, hb_load *load) {
    enum { CPU, USER, NICE, SYSTEM, IDLE, IO_WAIT, INTERRUPTS, SOFT_INTERRUPTS, STEAL, FIELDS };
    const double tick = 1.0 / (double)sysconf(_SC_CLK_TCK);
    cpu_set_t allowed;
    hb_affinity(&allowed);
    FILE *file = fopen(hb_format(arena, "%s/stat", proc()), "re");
    if (!file) {
        return;
    }
    for (char line[256]; fgets(line, sizeof line, file) && hb_after(line, "cpu");) {
        double fields[FIELDS];
        read_numbers(hb_after(line, "cpu"), fields, FIELDS);
        if (!hb_after(line, "cpu ") && CPU_ISSET((size_t)fields[CPU], &allowed)) {
            load->busy += tick * (fields[USER] + fields[NICE] + fields[SYSTEM]);
            load->stolen += tick * fields[STEAL];
            load->cpus++;
        }
    }
    fclose(file);
}

hb_load hb_load_now(pid_t process) {
    HB_SCOPED_ARENA(scratch);
    hb_load load = {.time = hb_now()};
    glob_t threads = {0};
    glob(hb_format(&scratch, "%s/%d/task/*/schedstat", proc(), process), GLOB_NOSORT, NULL, &threads);
    for (size_t i = 0; i < threads.gl_pathc; i++) {
        char line[96];
        double fields[3];
        hb_read_line(line, sizeof line, "%s", threads.gl_pathv[i]);
        read_numbers(line, fields, 3);
        load.running += 1e-9 * fields[0];
        load.waiting += 1e-9 * fields[1];
        load.turns += fields[2];
    }
    globfree(&threads);
    read_cpus(&scratch, &load);
    return load;
}

static double foreign_seconds(const hb_load *before, const hb_load *after, double own_seconds) {
    return after->busy - before->busy - own_seconds - counter_step;
}

bool hb_kept_waiting(const hb_load *before, const hb_load *after, double own_seconds) {
    const double seconds = after->time - before->time;
    const double queued = after->waiting - before->waiting - wake_up_seconds * (after->turns - before->turns);
    const double stolen = (after->stolen - before->stolen - counter_step) / fmax(after->cpus, 1);
    const double lost = fmax(0, fmin(queued, foreign_seconds(before, after, own_seconds))) +
                        fmax(0, stolen) * fmin(1, own_seconds / seconds);
    return lost > tolerated_share * seconds;
}

bool hb_crowded_out(const hb_load *before, const hb_load *after, double own_seconds, int64_t wanted_cores) {
    const double seconds = after->time - before->time;
    const double spare = fmax(0, (double)(after->cpus - wanted_cores));
    const bool computes = own_seconds > 0.25 * seconds;
    return computes && foreign_seconds(before, after, own_seconds) > (spare + 2 * tolerated_share) * seconds;
}

/* Maps "NAME (pid N)" to the clock ticks that the process has used. */
static hb_map process_ticks(hb_arena *arena) {
    enum { USER_TICKS = 10, SYSTEM_TICKS, FIELDS }; /* counted after the name and the state */
    hb_map ticks = {0};
    glob_t processes = {0};
    glob(hb_format(arena, "%s/[0-9]*/stat", proc()), GLOB_NOSORT, NULL, &processes);
    for (size_t i = 0; i < processes.gl_pathc; i++) {
        char line[512];
        hb_read_line(line, sizeof line, "%s", processes.gl_pathv[i]);
        const char *name = strchr(line, '('), *end = strrchr(line, ')');
        if (name && end && strlen(end) > 3) {
            double fields[FIELDS];
            read_numbers(end + 3, fields, FIELDS);
            const char *key =
                hb_format(arena, "%.*s (pid %ld)", (int)(end - name - 1), name + 1, strtol(line, NULL, 10));
            *(double *)hb_map_ensure(arena, &ticks, key, sizeof(double)) =
                fields[USER_TICKS] + fields[SYSTEM_TICKS];
        }
    }
    globfree(&processes);
    return ticks;
}

const char *hb_load_warning(hb_arena *arena) {
    enum { MOST_NAMES = 4 };
    const double watched_seconds = 0.25;
    const hb_map earlier = process_ticks(arena);
    const hb_load before = hb_load_now(0);
    usleep((useconds_t)(1e6 * watched_seconds));
    const hb_load after = hb_load_now(0);
    const double cores =
        (after.busy + after.stolen - before.busy - before.stolen) / (after.time - before.time);
    hb_texts names = {0};
    HB_EACH (entry, process_ticks(arena)) {
        const double *start = hb_map_get(&earlier, entry->key);
        const double seconds = start ? (*(double *)entry->value - *start) / (double)sysconf(_SC_CLK_TCK) : 0;
        if (seconds > 0.15 * watched_seconds && names.count < MOST_NAMES) {
            HB_ADD(arena, names, entry->key);
        }
    }
    return cores < 0.5
               ? NULL
               : hb_format(
                     arena,
                     "other programs keep %.1f of %d CPUs busy%s%s: stop them, or cases will be disturbed",
                     cores, after.cpus, names.count ? ", among them " : "", hb_join_all(arena, names, ", "));
}
