/* A case's statistics, from its raw timings. */
#include "results/case.h"
#include "results/records.h"
#include "results/statistics.h"

#include <math.h>

/* Summarises a field of the timings that have it; within their object named `group`, if that is given. */
static hb_summary summarise_field(const json_t *timings, const char *group, const char *name, double *room) {
    int64_t count = 0;
    for (size_t i = 0; i < json_array_size(timings); i++) {
        const json_t *timing = json_array_get(timings, i);
        room[count] = hb_json_number(group ? json_object_get(timing, group) : timing, name);
        count += !isnan(room[count]);
    }
    return hb_summarise(room, count);
}

/* One timing for each process, holding its medians. */
static hb_status process_medians(hb_arena *arena, const json_t *timings, double *room, json_t **medians) {
    json_t *processes, *own;
    HB_TRY(hb_json_own(arena, json_object(), &processes));
    HB_TRY(hb_json_own(arena, json_array(), medians));
    for (size_t i = 0; i < json_array_size(timings); i++) {
        json_t *timing = json_array_get(timings, i);
        char name[32];
        snprintf(name, sizeof name, "%.17g", json_number_value(json_object_get(timing, "process")));
        hb_group_add(processes, name, timing);
    }
    const char *name;
    json_object_foreach(processes, name, own) {
        const double seconds = summarise_field(own, NULL, "seconds", room).median;
        const double compute = summarise_field(own, NULL, "compute_seconds", room).median;
        json_array_append_new(*medians, json_pack("{soso}", "seconds", hb_json_measured(seconds),
                                                  "compute_seconds", hb_json_measured(compute)));
    }
    return HB_OK;
}

static void summarise_phases(const json_t *phases, const json_t *timings, double *room) {
    for (size_t i = 0; i < json_array_size(phases); i++) {
        json_t *phase = json_array_get(phases, i);
        if (isnan(hb_json_number(phase, "seconds"))) {
            const hb_summary time =
                summarise_field(timings, "phase_seconds", hb_json_text(phase, "name"), room);
            json_object_set_new(phase, "seconds", hb_json_measured(time.median));
        }
    }
}

static json_t *count_or_null(const json_t *array) {
    return json_array_size(array) ? json_integer((json_int_t)json_array_size(array)) : json_null();
}

hb_status hb_record_summarise(json_t *record) {
    HB_SCOPED_ARENA(scratch);
    const json_t *timings = json_object_get(record, "timings");
    double *room;
    json_t *medians;
    HB_TRY(HB_NEW(&scratch, room, (int64_t)json_array_size(timings) + 1));
    HB_TRY(process_medians(&scratch, timings, room, &medians));

    /* Samples of one process share its luck, so where there are enough processes each counts once. */
    const bool between = !isnan(summarise_field(medians, NULL, "seconds", room).low);
    const hb_summary all = summarise_field(timings, NULL, "seconds", room);
    const hb_summary time = summarise_field(between ? medians : timings, NULL, "seconds", room);
    const hb_summary compute = summarise_field(between ? medians : timings, NULL, "compute_seconds", room);
    json_object_set_new(record, "samples", count_or_null(timings));
    json_object_set_new(record, "processes", count_or_null(medians));
    json_object_set_new(record, "interval_kind",
                        isnan(time.low) ? json_null()
                                        : json_string(between ? "between-processes" : "within-process"));
    json_object_set_new(record, "seconds", hb_json_measured(time.median));
    json_object_set_new(record, "seconds_low", hb_json_measured(time.low));
    json_object_set_new(record, "seconds_high", hb_json_measured(time.high));
    json_object_set_new(record, "seconds_min", hb_json_measured(all.least));
    json_object_set_new(record, "seconds_max", hb_json_measured(all.most));
    json_object_set_new(record, "compute_seconds", hb_json_measured(compute.median));
    summarise_phases(json_object_get(record, "phases"), timings, room);
    return HB_OK;
}
