#include "harness/gate/stored.h"

#include "harness/gate/metrics.h"
#include "harness/machine/host.h"
#include "results/history/timeline.h"
#include "results/model/identity.h"

#include <inttypes.h>

enum { MOST_READINGS = 200 };

static hb_status check_hardware(hb_arena *arena, const hb_run_record *run) {
    const hb_host *stored = hb_run_host(run);
    hb_host *here;
    HB_TRY(hb_host_describe(arena, &here));
    if (hb_same(here->hardware_id, stored->hardware_id)) {
        return HB_OK;
    }
    const size_t working = here->gpus.count;
    here->gpus.items = stored->gpus.items;
    here->gpus.count = stored->gpus.count;
    if (working < stored->gpus.count && hb_same(hb_hardware_id(arena, here), stored->hardware_id)) {
        return HB_FAIL(HB_UNAVAILABLE,
                       "run %s had a GPU (%s) that does not work here; `hetbench doctor` says why",
                       run->run_id, hb_or(stored->gpus.items[working]->name, ""));
    }
    return HB_FAIL(HB_BAD_INPUT, "run %s is from other hardware (%s); use --baseline, or `hetbench compare`",
                   run->run_id, hb_or(stored->hostname, "an unnamed host"));
}

static bool same_source(const hb_plan *a, const hb_plan *b) {
    return hb_same(a->source.data, b->source.data) && a->source.cols == b->source.cols &&
           a->rows == b->rows && hb_max(a->source.default_rows, 0) == hb_max(b->source.default_rows, 0) &&
           hb_same(a->normalize, b->normalize) &&
           hb_value_equal(hb_object(NULL, a->source.options), hb_object(NULL, b->source.options));
}

/* Whether the run has rows that go by this case's name for them, yet are not its rows. */
static bool data_changed(const hb_run_record *run, const hb_case *planned) {
    bool namesake = false, equal = false;
    HB_EACH (stored, run->cases) {
        equal |= hb_same(planned->data_hash, stored->data_hash);
        namesake |= hb_same(planned->workload, stored->workload) && planned->seed == stored->seed &&
                    same_source(&planned->plan, &stored->plan);
    }
    return namesake && !equal;
}

/* A contender's device is not known until it has run. */
static bool same_place(const hb_case *planned, const hb_case *stored) {
    return planned->threads == stored->threads && planned->ranks == stored->ranks &&
           (!planned->device || hb_same(planned->device, stored->device));
}

/* A level is the readings with no step between them, and with `by_code` of one build too. This is the spread
 * within the level of a run, or for NULL within each. */
static double spread_of_levels(hb_arena *arena, const hb_timeline *timeline, const char *only_of_run,
                               bool by_code) {
    const hb_level_changes steps = hb_timeline_steps(arena, timeline);
    const hb_readings readings = timeline->readings;
    hb_map levels = {0};
    const hb_reals *own = NULL;
    for (size_t i = readings.count > MOST_READINGS ? readings.count - MOST_READINGS : 0; i < readings.count;
         i++) {
        const hb_reading reading = readings.items[i];
        size_t level = 0;
        HB_EACH (step, steps) {
            level += step.position <= i;
        }
        const char *code = by_code ? hb_join(arena, reading.code, " ", reading.commit) : "";
        hb_reals *values =
            hb_map_ensure(arena, &levels, hb_format(arena, "%zu %s", level, code), sizeof *values);
        HB_ADD(arena, *values, fmax(reading.value, hb_metric_floor(timeline->metric)));
        own = hb_same(reading.run_id, only_of_run) ? values : own;
    }
    HB_LIST(hb_reals) all = {0};
    HB_EACH (entry, levels) {
        HB_ADD(arena, all, *(hb_reals *)entry->value);
    }
    return only_of_run ? hb_run_spread(own, own != NULL) : hb_run_spread(all.items, all.count);
}

/* The newest calibration's processes, cut in their order into runs as long as the stored case's. */
static hb_status spread_of_calibration(hb_arena *arena, hb_store *store, hb_texts calibrations,
                                       const hb_timeline *timeline, const hb_case *stored, double *spread) {
    const char *newest = NULL;
    HB_EACH (reading, timeline->readings) {
        newest = hb_texts_have(calibrations, reading.run_id) ? reading.run_id : newest;
    }
    hb_run_record *run = &(hb_run_record){0};
    HB_TRY(newest ? hb_store_read_run(arena, store, newest, &run) : HB_OK);
    const hb_case *found = hb_pair_cases(arena, (hb_cases){(hb_case **)&stored, .count = 1}, run->cases)[0];
    const int64_t processes = found ? (int64_t)found->outcome.timings.count : 0;
    const int64_t length = hb_min(hb_max(stored->outcome.processes, 1), processes / HB_FEWEST_PAIRS);
    const int64_t count = length ? hb_min(processes / length, MOST_READINGS) : 0;
    hb_reals medians = {0};
    for (int64_t part = 0; part < count; part++) {
        hb_reals block = {0};
        for (int64_t i = 0; i < length; i++) {
            HB_ADD(arena, block, found->outcome.timings.items[part * processes / count + i]->seconds);
        }
        HB_ADD(arena, medians, hb_summarise(block.items, length).median);
    }
    *spread = hb_run_spread(&medians, 1);
    return HB_OK;
}

/* Runs of several builds may differ by small real changes, and earlier levels say less about today. */
static hb_status find_spread(hb_store *store, hb_texts calibrations, const hb_timeline *timeline,
                             const hb_case *stored, hb_gate_metric *metric) {
    HB_SCOPED_ARENA(scratch);
    struct {
        const char *source;
        double spread;
    } choices[] = {
        {"runs of one build", spread_of_levels(&scratch, timeline, stored->run_id, true)},
        {"a calibration", INFINITY},
        {"the runs since the last step", spread_of_levels(&scratch, timeline, stored->run_id, false)},
        {"runs of earlier builds", spread_of_levels(&scratch, timeline, NULL, true)},
        {"the runs between steps", spread_of_levels(&scratch, timeline, NULL, false)}};
    if (hb_same(metric->name, HB_SECONDS) && isinf(choices[0].spread)) {
        HB_TRY(spread_of_calibration(&scratch, store, calibrations, timeline, stored, &choices[1].spread));
    }
    for (size_t i = 0; i < HB_COUNT(choices) && !metric->spread_source; i++) {
        if (isfinite(choices[i].spread)) {
            metric->spread_source = choices[i].source;
            metric->test.spread = choices[i].spread;
        }
    }
    return HB_OK;
}

static bool stored_has(const hb_case *stored, const char *metric) {
    return hb_same(metric, HB_SECONDS) || hb_case_metric(stored, metric) ||
           (hb_same(metric, HB_JOULES) && stored->outcome.energy.count);
}

static hb_status find_spreads(hb_gate *gate, hb_store *store, const hb_run_record *run) {
    HB_SCOPED_ARENA(scratch);
    hb_timelines timelines;
    hb_texts calibrations;
    hb_map by_key = {0};
    HB_TRY(hb_read_timelines(&scratch, store, &timelines));
    HB_TRY(hb_store_calibrations(&scratch, store, &calibrations));
    HB_EACH (one, gate->cases) {
        if (one->stored) {
            hb_map_at(&scratch, &by_key, hb_case_key(&scratch, one->stored))->value = one;
            one->metrics.items[0]->test.spread = INFINITY;
        }
    }
    HB_EACH (timeline, timelines) {
        hb_gate_case *one = hb_map_get(&by_key, hb_case_key(&scratch, timeline->one));
        const char *name = timeline->metric;
        bool wanted = hb_same(name, HB_SECONDS) || (hb_same(name, HB_JOULES) && gate->thresholds.energy);
        HB_EACH (metric,
                 one && one->planned->plan.program ? one->planned->plan.program->metrics : (hb_texts){0}) {
            wanted |= hb_same(hb_metric_parts(&scratch, metric).name, name);
        }
        if (one && wanted && stored_has(one->stored, name) &&
            hb_same(hb_run_host(timeline->run)->hardware_id, hb_run_host(run)->hardware_id)) {
            HB_TRY(find_spread(store, calibrations, timeline, one->stored,
                               hb_gate_metric_of(gate, one, name, timeline->unit)));
        }
    }
    return HB_OK;
}

static void match(hb_gate *gate, hb_gate_case *one, const hb_case *partner, const hb_case *namesake) {
    const bool placed_alike = partner && (same_place(one->planned, partner) || !hb_case_counts(partner));
    one->stored = placed_alike && (!hb_case_counts(partner) || partner->outcome.seconds > 0) ? partner : NULL;
    if (one->stored && partner->outcome.disturbed) {
        one->obstacle = "other programs disturbed it in the stored run";
    } else if (!placed_alike && namesake) {
        one->obstacle = hb_format(
            gate->arena,
            "the run has it with threads=%" PRId64 ", ranks=%" PRId64 "%s%s, not as it is placed here",
            namesake->threads, namesake->ranks, namesake->device ? " on " : "", hb_or(namesake->device, ""));
    }
}

/* A stored case that would be this one but for a default, in words; else NULL. */
static const char *changed_default(hb_arena *arena, hb_cases stored, const hb_case *planned) {
    HB_EACH (other, planned->plan.program ? (hb_cases){0} : stored) {
        const bool twin = hb_case_counts(other) && hb_same(other->workload, planned->workload) &&
                          hb_same(other->variant, planned->variant) &&
                          hb_same(other->data_hash, planned->data_hash);
        const char *param =
            twin && other->revision != planned->revision ? hb_problem_difference(planned, other) : NULL;
        if (param && !hb_texts_have(planned->plan.given_params, param)) {
            return hb_format(
                arena,
                "the default of %s has changed since; give the run's value with --param, or store a new run",
                param);
        }
    }
    return NULL;
}

hb_status hb_gate_use_run(hb_gate *gate, hb_store *store, const hb_run_record *run, bool whole) {
    hb_arena *arena = gate->arena;
    HB_TRY(check_hardware(arena, run));
    gate->sides[HB_BASELINE].build = run->build;
    const hb_cases stored = hb_run_standing_cases(arena, run);
    hb_case **partners = hb_pair_cases(arena, gate->planned, stored);
    hb_map implementations = {0}, planned = {0};
    HB_EACH (one, stored) {
        hb_map_at(arena, &implementations, hb_implementation_key(arena, one))->value = one;
    }
    bool any = false;
    for (size_t i = 0; i < gate->cases.count; i++) {
        hb_gate_case *one = gate->cases.items[i];
        if (data_changed(run, one->planned)) {
            return HB_FAIL(HB_BAD_INPUT, "run %s measured other data: %s has changed since", run->run_id,
                           one->planned->dataset);
        }
        const char *key = hb_implementation_key(arena, one->planned);
        match(gate, one, partners[i], hb_map_get(&implementations, key));
        one->obstacle =
            one->stored || one->obstacle ? one->obstacle : changed_default(arena, stored, one->planned);
        hb_map_at(arena, &planned, one->stored ? hb_case_key(arena, one->stored) : key)->value = one;
        gate->sides[HB_BASELINE].commit =
            one->stored ? one->stored->code_commit : gate->sides[HB_BASELINE].commit;
        any |= one->stored || one->obstacle;
    }
    if (!any) {
        return HB_FAIL(
            HB_BAD_INPUT,
            "run %s has none of these cases: it measured other data, normalisation, parameters or variants",
            run->run_id);
    }
    HB_EACH (one, whole ? stored : (hb_cases){0}) {
        if (hb_case_counts(one) && !hb_map_get(&planned, hb_case_key(arena, one)) &&
            !hb_map_get(&planned, hb_implementation_key(arena, one))) {
            HB_TRY(hb_gate_add(gate, one));
            hb_gate_case *left_out = gate->cases.items[gate->cases.count - 1];
            left_out->planned->outcome.status = HB_CASE_PENDING;
            left_out->verdict = HB_GATE_UNMEASURED;
            left_out->reason = one->command
                                   ? "the run has it, and a stored command is never run: give it again"
                                   : "the run has it, and its suite and options do not make it here";
        }
    }
    return find_spreads(gate, store, run);
}
