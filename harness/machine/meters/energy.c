/* The loop runs between two marks of each meter, and no GPU counter is read inside it. A GPU's marks fall
 * on its counter's ticks, so they enclose some idle time as well, whose energy is taken off.
 *
 * A sensor that averages or caches over an interval can show power that is two intervals old. So the runs
 * start with a lead-in of that length, which such a sensor does not count. */
#include "harness/machine/meters/energy.h"

#include "harness/machine/meters/nvml.h"
#include "harness/machine/meters/sampler.h"
#include "harness/machine/meters/sharing.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const double LOOP_SECONDS = 1;
static const double IDLE_SECONDS = 0.25;
static const double SETTLE_SECONDS = 0.1; /* a tick: the counter may not yet hold the last of the work */
static const double STUCK_SECONDS = 1;    /* a counter that stands still this long is not counting */

static const double LAG_IN_INTERVALS = 2;
static const double MIRROR_SHARE = 0.05;    /* of the loop's energy: two counters this close are one */
static const double LEAST_NODE_SHARE = 0.9; /* of its parts' sum; the rest allows for the meters' errors */

enum { IDLE_BEGINS, IDLE_ENDS, LOOP_BEGINS, LOOP_ENDS, MARKS };
enum { MAX_READINGS = HB_MAX_SENSORS + 4 }; /* with the GPU, and a stand-in for each kind of sensor */

typedef struct {
    int64_t runs;
    double seconds;
} stretch;

/* What this rank reads. The first rank on each host and on each GPU reads for the others. */
typedef struct {
    const hb_comm *comm;
    hb_place place;
    bool reads_gpu;
    hb_nvml *nvml;
    hb_mark gpu_marks[MARKS];
    hb_sensors sensors;
    hb_mark sensor_marks[MARKS][HB_MAX_SENSORS];
    double lag; /* of the slowest sensor on any host */
    stretch lead_in, loop;
} meters;

typedef struct {
    int count;
    hb_energy_reading each[MAX_READINGS];
} readings;

static void pause_for(double seconds) {
    usleep((useconds_t)(1e6 * seconds));
}

static double lag_of(const hb_sensors *sensors) {
    double interval = 0;
    for (int i = 0; i < sensors->count; i++) {
        interval = fmax(interval, sensors->each[i].interval);
    }
    return LAG_IN_INTERVALS * interval;
}

static hb_status add_hwmon_in_time(hb_arena *arena, const hb_meter_options *options,
                                   const hb_energy_work *work, hb_sensors *sensors) {
    hb_sensors all = *sensors;
    HB_TRY(hb_sensors_add_hwmon(arena, options, &all));
    /* The lead-in and the loop each last the lag, and each may overshoot by a run or two. */
    const double lag = lag_of(&all), needed = 2 * (lag + LOOP_SECONDS) + 4 * work->seconds;
    if (lag > 0 && work->deadline > 0 && hb_now() + needed > work->deadline) {
        return HB_FAIL(HB_UNAVAILABLE, "it needs %.0f s more; raise --timeout or --budget", needed);
    }
    *sensors = all;
    return HB_OK;
}

static hb_status agree_on_lag(hb_arena *arena, meters *m) {
    const double mine = lag_of(&m->sensors);
    double *lags;
    HB_TRY(HB_NEW(arena, lags, m->comm->ranks));
    hb_comm_allgather(m->comm, &mine, sizeof mine, lags);
    for (int rank = 0; rank < m->comm->ranks; rank++) {
        m->lag = fmax(m->lag, lags[rank]);
    }
    return HB_OK;
}

/* A meter that is missing leaves its energy unmeasured, which is no failure. `doctor` gives the reason. */
static hb_status open_meters(hb_arena *arena, const hb_meter_options *options, const hb_energy_work *work,
                             meters *m, hb_energy *energy) {
    const hb_gpu *gpu = work->gpu;
    hb_place *places;
    HB_TRY(hb_places_gather(arena, m->comm, gpu, &places));
    m->place = places[m->comm->rank];
    if (!work->run) {
        return HB_OK;
    }
    m->reads_gpu = gpu && hb_places_on_gpu(places, m->comm->rank, &m->place) == 0;
    double joules;
    if (m->reads_gpu && (hb_nvml_open(arena, options->nvml, gpu, &m->nvml) != HB_OK ||
                         hb_nvml_joules(m->nvml, &joules) != HB_OK)) {
        m->nvml = NULL;
    }
    if (m->comm->host_rank == 0) {
        (void)hb_sensors_add_rapl(arena, options, &m->sensors);
        if (add_hwmon_in_time(arena, options, work, &m->sensors) != HB_OK && options->power_sensor) {
            snprintf(energy->warning, sizeof energy->warning, "--power-sensor was left out: %.200s.",
                     hb_error());
        }
    }
    return agree_on_lag(arena, m);
}

/* Waits for the GPU's counter to move. One that fails or stands still is given up. */
static void mark_tick(meters *m, int mark) {
    const double deadline = hb_now() + STUCK_SECONDS;
    hb_mark last = {.joules = NAN, .time = NAN};
    while (m->nvml) {
        hb_mark next;
        const double asked = hb_now();
        const bool read = hb_nvml_joules(m->nvml, &next.joules) == HB_OK;
        next.time = 0.5 * (asked + hb_now());
        if (read && next.joules > last.joules) {
            m->gpu_marks[mark] = (hb_mark){.joules = next.joules, .time = 0.5 * (last.time + next.time)};
            return;
        }
        if (!read || (asked > deadline && !isnan(last.joules))) {
            m->nvml = NULL;
        }
        last = next;
        pause_for(0.001);
    }
}

/* Rank 0 sizes each batch, so that all ranks make the same runs and seldom confer. */
static hb_status repeat(const hb_energy_work *work, const hb_comm *comm, double seconds, stretch *done) {
    const double start = hb_now();
    int64_t batch = seconds > 0;
    while (batch > 0) {
        for (int64_t run = 0; run < batch; run++) {
            HB_TRY(work->run(work->context));
        }
        hb_comm_barrier(comm);
        done->runs += batch;
        done->seconds = hb_now() - start;
        batch = (int64_t)ceil((seconds / done->seconds - 1) * (double)done->runs);
        /* At most doubling keeps a few unusually quick runs from committing all ranks to a long loop. */
        batch = hb_min(batch, done->runs);
        hb_comm_broadcast(comm, &batch, sizeof batch, 0);
    }
    return HB_OK;
}

/* Polling and barriers keep a core busy, so the host's marks leave them out. */
static hb_status take_marks(const hb_energy_work *work, meters *m) {
    HB_SCOPED_ARENA(sampling);
    hb_sampler *sampler;
    HB_TRY(hb_sampler_start(&sampling, &m->sensors, &sampler));
    pause_for(SETTLE_SECONDS);
    mark_tick(m, IDLE_BEGINS);
    hb_comm_barrier(m->comm);
    hb_sampler_mark(sampler, m->sensor_marks[IDLE_BEGINS]);
    pause_for(IDLE_SECONDS);
    hb_sampler_mark(sampler, m->sensor_marks[IDLE_ENDS]);
    mark_tick(m, IDLE_ENDS);
    m->gpu_marks[LOOP_BEGINS] = m->gpu_marks[IDLE_ENDS];

    hb_comm_barrier(m->comm);
    HB_TRY(repeat(work, m->comm, m->lag, &m->lead_in));
    hb_sampler_mark(sampler, m->sensor_marks[LOOP_BEGINS]);
    HB_TRY(repeat(work, m->comm, fmax(LOOP_SECONDS, m->lag), &m->loop));
    hb_sampler_mark(sampler, m->sensor_marks[LOOP_ENDS]);
    pause_for(m->nvml ? SETTLE_SECONDS : 0);
    mark_tick(m, LOOP_ENDS);
    return HB_OK;
}

static hb_energy_reading *add_reading(readings *list, const meters *m, const char *source, const char *name,
                                      hb_coverage covers) {
    hb_energy_reading *reading = &list->each[list->count++];
    *reading = (hb_energy_reading){.rank = m->comm->rank, .covers = covers, .joules = NAN, .idle_watts = NAN};
    snprintf(reading->source, sizeof reading->source, "%s", source);
    snprintf(reading->name, sizeof reading->name, "%s", name);
    snprintf(reading->hostname, sizeof reading->hostname, "%s", m->place.hostname);
    return reading;
}

static void work_out(hb_energy_reading *reading, const hb_mark *marks, stretch busy) {
    reading->idle_watts = (marks[IDLE_ENDS].joules - marks[IDLE_BEGINS].joules) /
                          (marks[IDLE_ENDS].time - marks[IDLE_BEGINS].time);
    const double idle_seconds = marks[LOOP_ENDS].time - marks[LOOP_BEGINS].time - busy.seconds;
    const double joules =
        marks[LOOP_ENDS].joules - marks[LOOP_BEGINS].joules - reading->idle_watts * idle_seconds;
    /* Virtual machines show counters that never move. */
    reading->joules = joules > 0 ? joules / (double)busy.runs : NAN;
}

static double spent_in_loop(const meters *m, int sensor) {
    return m->sensor_marks[LOOP_ENDS][sensor].joules - m->sensor_marks[LOOP_BEGINS][sensor].joules;
}

/* Some CPUs show their package's one counter in a zone for each die, and some hypervisors in each package. */
static bool mirrors_earlier_zone(const meters *m, int zone) {
    const double near = 1e6 * MIRROR_SHARE * spent_in_loop(m, zone);
    const hb_sensor *each = m->sensors.each;
    const hb_mark *begin = m->sensor_marks[LOOP_BEGINS], *end = m->sensor_marks[LOOP_ENDS];
    for (int other = 0; each[zone].counter && other < zone; other++) {
        if (each[other].counter && each[other].memory == each[zone].memory &&
            fabs(begin[other].value - begin[zone].value) < near &&
            fabs(end[other].value - end[zone].value) < near) {
            return true;
        }
    }
    return false;
}

/* Adds this host's readings of one kind. If they are incomplete, adds and returns one stand-in instead. */
static hb_energy_reading *add_sensors(readings *list, const meters *m, hb_coverage covers) {
    const int first = list->count;
    bool complete = true;
    for (int i = 0; i < m->sensors.count; i++) {
        const hb_sensor *sensor = &m->sensors.each[i];
        if (sensor->covers != covers || mirrors_earlier_zone(m, i) ||
            (sensor->memory && spent_in_loop(m, i) == 0)) {
            continue;
        }
        hb_mark marks[MARKS];
        for (int mark = 0; mark < MARKS; mark++) {
            marks[mark] = m->sensor_marks[mark][i];
        }
        hb_energy_reading *reading = add_reading(list, m, sensor->source, sensor->name, covers);
        work_out(reading, marks, m->loop);
        complete = complete && !isnan(reading->joules);
        if (LAG_IN_INTERVALS * sensor->interval > SETTLE_SECONDS) {
            reading->idle_watts = NAN; /* it was still showing the timed runs */
        }
    }
    if (complete && list->count > first) {
        return NULL;
    }
    list->count = first;
    return add_reading(list, m, "estimate", "--cpu-watts", covers);
}

static void list_readings(const meters *m, double estimate, readings *list) {
    if (m->reads_gpu) {
        hb_energy_reading *reading = add_reading(list, m, "nvml", m->place.gpu.uuid, HB_COVERS_GPU);
        if (m->nvml) {
            work_out(reading, m->gpu_marks,
                     (stretch){m->lead_in.runs + m->loop.runs, m->lead_in.seconds + m->loop.seconds});
        }
    }
    if (m->comm->host_rank == 0) {
        hb_energy_reading *cpu_stand_in = add_sensors(list, m, HB_COVERS_CPU);
        if (cpu_stand_in && estimate > 0) {
            cpu_stand_in->joules = estimate;
        }
        add_sensors(list, m, HB_COVERS_BOARD);
        add_sensors(list, m, HB_COVERS_NODE);
    }
}

/* A node's meter that shows less than the meters of its parts is not following the load. */
static void void_impossible_nodes(hb_energy_reading *all, int64_t count) {
    for (int64_t node = 0; node < count; node++) {
        double parts = 0;
        for (int64_t i = 0; all[node].covers == HB_COVERS_NODE && i < count; i++) {
            if (all[i].covers != HB_COVERS_NODE && all[i].joules > 0 &&
                strcmp(all[i].source, "estimate") != 0 && strcmp(all[i].hostname, all[node].hostname) == 0) {
                parts += all[i].joules;
            }
        }
        if (all[node].joules < LEAST_NODE_SHARE * parts) {
            all[node].joules = NAN;
        }
    }
}

/* A reading without joules stands for something in use that was not metered. */
static hb_status gather_readings(hb_arena *arena, const hb_comm *comm, const readings *mine,
                                 hb_energy *energy) {
    HB_SCOPED_ARENA(scratch);
    readings *lists;
    hb_energy_reading *all;
    HB_TRY(HB_NEW(&scratch, lists, comm->ranks));
    HB_TRY(HB_NEW(arena, all, (int64_t)comm->ranks * MAX_READINGS));
    hb_comm_allgather(comm, mine, sizeof *mine, lists);
    bool incomplete[HB_COVERS_NODE + 1] = {false};
    int64_t count = 0;
    for (int rank = 0; rank < comm->ranks; rank++) {
        for (int i = 0; i < lists[rank].count; i++) {
            all[count++] = lists[rank].each[i];
        }
    }
    void_impossible_nodes(all, count);
    for (int64_t i = 0; i < count; i++) {
        incomplete[all[i].covers] |= isnan(all[i].joules);
    }
    energy->readings = all;
    for (int64_t i = 0; i < count; i++) {
        if (!incomplete[all[i].covers]) {
            all[energy->count++] = all[i];
        }
    }
    return HB_OK;
}

hb_status hb_energy_measure(hb_arena *arena, const hb_meter_options *options, const hb_comm *comm,
                            const hb_energy_work *work, hb_energy *energy) {
    HB_SCOPED_ARENA(scratch);
    meters m = {.comm = comm};
    *energy = (hb_energy){0};
    HB_TRY(open_meters(&scratch, options, work, &m, energy));
    double meter_count = m.sensors.count + (m.nvml != NULL);
    hb_comm_sum(comm, &meter_count, 1);
    if (meter_count > 0) {
        HB_TRY(take_marks(work, &m));
    }
    double run_seconds = work->seconds;
    hb_comm_broadcast(comm, &run_seconds, sizeof run_seconds, 0);
    readings mine = {0};
    list_readings(&m, options->cpu_watts * run_seconds, &mine);
    energy->runs = m.lead_in.runs + m.loop.runs;
    energy->seconds = m.lead_in.seconds + m.loop.seconds;
    hb_comm_broadcast(comm, &energy->seconds, sizeof energy->seconds, 0);
    return gather_readings(arena, comm, &mine, energy);
}
