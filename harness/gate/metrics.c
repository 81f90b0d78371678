#include "harness/gate/metrics.h"

#include "results/model/record.h"

#define WAITING "waiting_seconds"

static bool is_memory(const char *name) {
    return hb_metric_floor(name) > 1;
}

hb_gate_metric *hb_gate_metric_of(const hb_gate *gate, hb_gate_case *one, const char *name,
                                  const char *unit) {
    HB_EACH (metric, one->metrics) {
        if (hb_same(metric->name, name)) {
            return metric;
        }
    }
    hb_gate_metric *metric = HB_MAKE(gate->arena, hb_gate_metric, .name = hb_copy_text(gate->arena, name),
                                     .unit = hb_copy_text(gate->arena, unit));
    const hb_thresholds *least = &gate->thresholds;
    /* Memory hardly varies from run to run. Anything else that was stored has a spread, which is not known
     * yet. */
    hb_slowdown_begin(&metric->test,
                      is_memory(name)            ? least->memory
                      : hb_same(name, HB_JOULES) ? least->energy
                                                 : least->time,
                      one->stored && !is_memory(name) ? INFINITY : 0);
    HB_ADD(gate->arena, one->metrics, metric);
    return metric;
}

static double joules_of(hb_energy_records readings) {
    double all = NAN, nodes = NAN;
    HB_EACH (reading, readings) {
        double *sum = hb_same(reading->covers, "node") ? &nodes : &all;
        *sum = fmax(*sum, 0) + reading->joules;
    }
    return isnan(nodes) ? all : nodes;
}

/* Everything that was measured of a completed case. */
static hb_changes measurements_of(hb_arena *arena, const hb_case *finished) {
    const hb_outcome *outcome = &finished->outcome;
    double host = NAN, device = NAN;
    HB_EACH (rank, outcome->per_rank) {
        host = rank->peak_host_bytes < 0 ? host : fmax(host, (double)rank->peak_host_bytes);
        device = rank->peak_device_bytes < 0 ? device : fmax(device, (double)rank->peak_device_bytes);
    }
    hb_changes all = {0};
    HB_ADD(arena, all, {HB_SECONDS, "s", {outcome->seconds}});
    HB_ADD(arena, all, {HB_PEAK_HOST_BYTES, "B", {host}});
    HB_ADD(arena, all, {HB_PEAK_DEVICE_BYTES, "B", {device}});
    HB_ADD(arena, all, {HB_JOULES, "J", {joules_of(outcome->energy)}});
    HB_EACH (metric, outcome->metrics) {
        HB_ADD(arena, all, {metric->name, hb_or(metric->unit, ""), {metric->value}});
    }
    const hb_metric_record *cpu = hb_case_metric(finished, HB_CPU_SECONDS),
                           *wall = hb_case_metric(finished, HB_WALL_SECONDS);
    HB_ADD(arena, all,
           {WAITING, "s", {cpu ? fmax(0, (wall ? wall->value : outcome->seconds) - cpu->value) : NAN}});
    return all;
}

static hb_sample_record *sample_of(hb_arena *arena, const hb_case *finished) {
    HB_SCOPED_ARENA(scratch);
    hb_sample_record *sample = HB_RECORD(arena, hb_sample_record);
    sample->seconds = finished->outcome.seconds;
    sample->compute_seconds = finished->outcome.compute_seconds;
    HB_EACH (phase, finished->outcome.phases) {
        HB_ADD(arena, sample->phase_seconds, hb_real(hb_copy_text(arena, phase->name), phase->seconds));
    }
    HB_EACH (measured, measurements_of(&scratch, finished)) {
        if (!isnan(measured.of[0])) {
            hb_values_set(arena, &sample->metrics,
                          hb_real(hb_copy_text(arena, measured.name), measured.of[0]));
        }
    }
    return sample;
}

static double value_in(const hb_sample_record *sample, const char *name) {
    return hb_value_number(hb_values_get(sample->metrics, name));
}

double hb_gate_log_ratio(const hb_gate_case *one, const hb_gate_metric *metric, size_t pair) {
    const double before = value_in(one->samples[HB_BASELINE].items[pair], metric->name);
    const double after = value_in(one->samples[HB_CANDIDATE].items[pair], metric->name);
    const double floor = hb_metric_floor(metric->name), sign = hb_higher_is_better(metric->unit) ? -1 : 1;
    if (isnan(before + after)) {
        return NAN;
    }
    /* A suite's metric may be 0 or less, which has no ratio. Any move then counts as a doubling or a halving.
     */
    return sign * (is_memory(metric->name) || (before > 0 && after > 0)
                       ? log(fmax(after, floor) / fmax(before, floor))
                       : log(2) * ((after > before) - (after < before)));
}

/* A benchmark's counter without a unit may be better when higher or when lower. */
static bool is_gated(const hb_gate *gate, const char *name, const char *unit) {
    const bool of_suite = *unit && hb_position(hb_own_metrics, name) < 0 && !hb_same(name, WAITING);
    return of_suite || is_memory(name) || (hb_same(name, HB_JOULES) && gate->thresholds.energy);
}

hb_status hb_gate_keep_pair(const hb_gate *gate, hb_gate_case *one, const hb_case *baseline,
                            const hb_case *candidate) {
    HB_SCOPED_ARENA(scratch);
    hb_sample_record *before = sample_of(gate->arena, baseline), *after = sample_of(gate->arena, candidate);
    if (gate->thresholds.energy && isnan(value_in(before, HB_JOULES) + value_in(after, HB_JOULES))) {
        return HB_FAIL(HB_UNAVAILABLE,
                       "--energy-threshold needs joules on both sides; `hetbench doctor` lists the meters");
    }
    HB_ADD(gate->arena, one->samples[HB_BASELINE], before);
    HB_ADD(gate->arena, one->samples[HB_CANDIDATE], after);
    HB_EACH (measured, measurements_of(&scratch, candidate)) {
        if (is_gated(gate, measured.name, measured.unit) &&
            !isnan(value_in(before, measured.name) + measured.of[0])) {
            hb_gate_metric_of(gate, one, measured.name, measured.unit);
        }
    }
    HB_EACH (metric, one->metrics) {
        const double log_ratio = hb_gate_log_ratio(one, metric, hb_gate_pairs(one) - 1);
        if (isnan(log_ratio)) {
            return HB_FAIL(HB_FAILED, "%s was measured only in some of its processes", metric->name);
        }
        if (metric->test.finding == HB_UNDECIDED) {
            hb_slowdown_add(&metric->test, log_ratio);
        }
    }
    return HB_OK;
}

/* A phase takes no time where it is missing. */
static hb_change medians_of(const hb_gate_case *one, const char *name, const char *unit, bool of_phase) {
    hb_change change = {.name = name, .unit = unit};
    for (hb_gate_side side = 0; side < HB_SIDES; side++) {
        HB_SCOPED_ARENA(scratch);
        hb_reals values = {0};
        HB_EACH (sample, one->samples[side]) {
            const double value = of_phase
                                     ? fmax(hb_value_number(hb_values_get(sample->phase_seconds, name)), 0)
                                     : value_in(sample, name);
            if (!isnan(value)) {
                HB_ADD(&scratch, values, value);
            }
        }
        change.of[side] = hb_summarise(values.items, (int64_t)values.count).median;
    }
    return change;
}

hb_change hb_gate_change(const hb_gate_case *one, const char *name, const char *unit) {
    return medians_of(one, name, unit, false);
}

hb_changes hb_gate_phases(hb_arena *arena, const hb_gate_case *one) {
    hb_changes phases = {0};
    HB_EACH (phase,
             hb_gate_pairs(one) ? one->samples[HB_CANDIDATE].items[0]->phase_seconds : (hb_values){0}) {
        HB_ADD(arena, phases, medians_of(one, phase.name, "s", true));
    }
    return phases;
}

static double gain_of(hb_change change) {
    return change.of[HB_CANDIDATE] - change.of[HB_BASELINE];
}

hb_change hb_gate_slowest_phase(hb_arena *arena, const hb_gate_case *one) {
    hb_change worst = {0};
    bool shared = false;
    HB_EACH (phase, hb_gate_phases(arena, one)) {
        worst = gain_of(phase) > gain_of(worst) ? phase : worst;
        shared |= hb_values_have(one->samples[HB_BASELINE].items[0]->phase_seconds, phase.name);
    }
    return shared && one->verdict == HB_GATE_REGRESSION && !is_memory(one->telling->name) ? worst
                                                                                          : (hb_change){0};
}

/* Each must rise by 3% and by enough to matter: a time by a fifth of the slowdown. */
hb_changes hb_gate_causes(hb_arena *arena, const hb_gate_case *one) {
    const hb_change time = hb_gate_change(one, HB_SECONDS, "s");
    const double seconds = 0.2 * fmax(gain_of(time), 0.05 * time.of[HB_BASELINE]);
    const struct {
        const char *name, *unit;
        double least;
    } causes[] = {{HB_CPU_SECONDS, "s", seconds},     {HB_INSTRUCTIONS, "", 0},
                  {HB_PEAK_HOST_BYTES, "B", 1 << 20}, {HB_PEAK_DEVICE_BYTES, "B", 1 << 20},
                  {HB_PAGE_FAULTS, "", 100},          {WAITING, "s", seconds}};
    hb_changes moved = {0};
    for (size_t i = 0; one->verdict == HB_GATE_REGRESSION && i < HB_COUNT(causes); i++) {
        const hb_change change = hb_gate_change(one, causes[i].name, causes[i].unit);
        if (gain_of(change) > fmax(causes[i].least, 0.03 * change.of[HB_BASELINE])) {
            HB_ADD(arena, moved, change);
        }
    }
    return moved;
}
