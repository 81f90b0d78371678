#include "harness/gate/stored.h"

#include "harness/machine/host.h"
#include "results/case.h"

#include <math.h>

enum { MOST_TIMES = 200 };

/* A parameter that only one build has does not part them. Nor does a contender's command, since a new
 * version of one is what its author wants gated. */
static bool same_case(const json_t *planned, const json_t *stored) {
    static const char *const fields[] = {"algorithm", "data_hash", "seed",         "variant",
                                         "threads",   "ranks",     "device_memory"};
    bool same = !hb_json_optional(planned, "device") || hb_cases_agree(planned, stored, "device");
    for (size_t i = 0; i < HB_COUNT(fields); i++) {
        same &= hb_cases_agree(planned, stored, fields[i]);
    }
    same &= hb_cases_agree(json_object_get(planned, "plan"), json_object_get(stored, "plan"), "sparse") ||
            hb_json_is(planned, "status", "skipped");
    const char *name;
    json_t *value;
    json_object_foreach(json_object_get(stored, "params"), name, value) {
        const json_t *own = json_object_get(json_object_get(planned, "params"), name);
        same &= !own || json_equal(own, value);
    }
    return same;
}

static const json_t *find_case(const json_t *run, const json_t *planned) {
    const json_t *cases = json_object_get(run, "cases");
    for (size_t i = 0; i < json_array_size(cases); i++) {
        if (same_case(planned, json_array_get(cases, i))) {
            return json_array_get(cases, i);
        }
    }
    return NULL;
}

/* Whether the run has rows that go by this case's name for them, yet are not its rows. */
static bool data_changed(const json_t *run, const json_t *planned) {
    const json_t *cases = json_object_get(run, "cases"), *plan = json_object_get(planned, "plan");
    bool namesake = false, equal = false;
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *stored = json_array_get(cases, i), *stored_plan = json_object_get(stored, "plan");
        equal |= hb_cases_agree(planned, stored, "data_hash");
        namesake |= hb_cases_agree(planned, stored, "algorithm") && hb_cases_agree(planned, stored, "seed") &&
                    hb_cases_agree(plan, stored_plan, "source") && hb_cases_agree(plan, stored_plan, "rows");
    }
    return namesake && !equal;
}

/* The outlines of the runs on that run's hardware, newest first. */
static hb_status read_like_runs(hb_arena *arena, hb_store *store, const json_t *run, json_t **runs) {
    json_t *all;
    HB_TRY(hb_json_own(arena, json_array(), runs));
    HB_TRY(hb_store_read_outlines(arena, store, &all));
    for (size_t i = json_array_size(all); i-- > 0;) {
        json_t *other = json_array_get(all, i);
        if (!hb_cases_agree(hb_run_host(run), hb_run_host(other), "hardware_id")) {
            continue;
        }
        if (json_object_get(other, "calibration")) { /* its timings are needed too */
            HB_TRY(hb_store_read_run(arena, store, hb_json_text(other, "run_id"), &other));
        }
        HB_TRY(hb_json_append(*runs, json_incref(other)));
    }
    return HB_OK;
}

/* The case's time in each run, or with `build` in each of that build's. */
static int64_t times_in_runs(const json_t *runs, const json_t *planned, const json_t *build, double *times) {
    int64_t count = 0;
    for (size_t i = 0; i < json_array_size(runs) && count < (build ? MOST_TIMES : HB_FEWEST_PAIRS); i++) {
        const json_t *run = json_array_get(runs, i), *found = find_case(run, planned);
        times[count] = hb_json_number(found, "seconds");
        count += hb_case_counts(found) && times[count] > 0 &&
                 (!build || hb_cases_agree(build, json_object_get(run, "build"), "build_id"));
    }
    return count;
}

/* The newest calibration's processes, cut in their order into runs as long as the stored case's. */
static int64_t times_in_calibration(const json_t *runs, const hb_gate_case *one, double *times) {
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i), *found = find_case(run, one->planned);
        const json_t *timings = json_object_get(found, "timings");
        const int64_t processes = (int64_t)json_array_size(timings);
        if (!json_object_get(run, "calibration") || !hb_case_counts(found) || processes < HB_FEWEST_PAIRS) {
            continue;
        }
        const int64_t wanted = hb_min(hb_max(hb_json_integer(one->stored, "processes"), 1), MOST_TIMES);
        const int64_t length = hb_min(wanted, processes / HB_FEWEST_PAIRS);
        const int64_t count = hb_min(processes / length, MOST_TIMES);
        for (int64_t part = 0; part < count; part++) {
            double block[MOST_TIMES];
            for (int64_t j = 0; j < length; j++) {
                block[j] = hb_json_number(json_array_get(timings, (size_t)(part * processes / count + j)),
                                          "seconds");
            }
            times[part] = hb_summarise(block, length).median;
        }
        return count;
    }
    return 0;
}

/* Runs of several builds come last, as their spread takes in real changes too. */
static hb_status find_spread(const hb_gate *gate, const json_t *runs, hb_gate_case *one) {
    double times[MOST_TIMES];
    const char *source = "runs of one build";
    int64_t count = times_in_runs(runs, one->planned, gate->builds[HB_BASELINE], times);
    if (count < HB_FEWEST_PAIRS) {
        source = "a calibration";
        count = times_in_calibration(runs, one, times);
    }
    if (count < HB_FEWEST_PAIRS) {
        source = "the newest six runs";
        count = times_in_runs(runs, one->planned, NULL, times);
    }
    one->spread_source = count < HB_FEWEST_PAIRS ? NULL : source;
    return hb_run_spread(times, count, &one->test.spread);
}

static hb_status check_hardware(const json_t *run) {
    HB_SCOPED_ARENA(scratch);
    json_t *here;
    HB_TRY(hb_host_describe(&here));
    HB_TRY(hb_json_own(&scratch, here, &here));
    return hb_cases_agree(here, hb_run_host(run), "hardware_id")
               ? HB_OK
               : HB_FAIL(HB_BAD_INPUT,
                         "run %s is from other hardware (%s); use --baseline, or `hetbench compare`",
                         hb_json_text(run, "run_id"), hb_json_text(hb_run_host(run), "hostname"));
}

hb_status hb_gate_use_run(hb_gate *gate, hb_store *store, const json_t *run) {
    HB_SCOPED_ARENA(scratch);
    json_t *runs;
    bool any = false;
    HB_TRY(check_hardware(run));
    HB_TRY(read_like_runs(&scratch, store, run, &runs));
    gate->builds[HB_BASELINE] = json_object_get(run, "build");
    for (hb_gate_case *one = gate->cases; one < gate->cases + gate->count; one++) {
        if (data_changed(run, one->planned)) {
            return HB_FAIL(HB_BAD_INPUT, "run %s measured other data: %s has changed since",
                           hb_json_text(run, "run_id"), hb_json_text(one->planned, "dataset"));
        }
        one->stored = find_case(run, one->planned);
        if (hb_case_counts(one->stored) && !(hb_json_number(one->stored, "seconds") > 0)) {
            one->stored = NULL;
        }
        any |= one->stored != NULL;
        HB_TRY(find_spread(gate, runs, one));
    }
    return any ? HB_OK
               : HB_FAIL(HB_BAD_INPUT,
                         "run %s has none of these cases: it measured other data, parameters or variants",
                         hb_json_text(run, "run_id"));
}
