#include "results/statistics/estimate.h"

#include "results/statistics/summary.h"

#include <inttypes.h>

/* Gives a quantity of one sample, or NaN if the sample lacks it. */
typedef double sample_reader(const hb_sample_record *sample, const char *name);

static double phase_time(const hb_sample_record *sample, const char *phase) {
    return hb_value_number(hb_values_get(sample->phase_seconds, phase));
}

static double time_without(const hb_sample_record *sample, const char *phase) {
    return sample->seconds - fmax(phase_time(sample, phase), 0);
}

static double compute_without(const hb_sample_record *sample, const char *phase) {
    return sample->compute_seconds - fmax(phase_time(sample, phase), 0);
}

static double phase_share(const hb_sample_record *sample, const char *phase) {
    return phase_time(sample, phase) / sample->seconds;
}

static double metric_value(const hb_sample_record *sample, const char *name) {
    return hb_value_number(hb_values_get(sample->metrics, name));
}

static double device_joules(hb_energy_records readings) {
    double joules = NAN;
    HB_EACH (reading, readings) {
        if (hb_same(reading->covers, "gpu") || hb_same(reading->covers, "board")) {
            joules = fmax(joules, 0) + reading->joules;
        }
    }
    return joules;
}

static double sample_joules(const hb_sample_record *sample, const char *name) {
    (void)name;
    return device_joules(sample->energy);
}

typedef struct {
    hb_estimate estimate;
    hb_summary all; /* of the samples, whatever their processes */
    int64_t processes;
} sample_statistics;

/* Samples of one process share its luck, so where there are enough processes each counts once. */
static sample_statistics summarise(hb_samples samples, sample_reader *read, const char *name) {
    HB_SCOPED_ARENA(scratch);
    hb_reals all = {0}, medians = {0}, *own = NULL;
    hb_map processes = {0};
    int64_t process = 0;
    HB_EACH (sample, samples) {
        const double value = read(sample, name);
        if (isnan(value)) {
            continue;
        }
        if (!own || process != hb_max(sample->process, 0)) {
            process = hb_max(sample->process, 0);
            own = hb_map_ensure(&scratch, &processes, hb_format(&scratch, "%" PRId64, process), sizeof *own);
        }
        HB_ADD(&scratch, *own, value);
        HB_ADD(&scratch, all, value);
    }
    HB_EACH (entry, processes) {
        own = entry->value;
        HB_ADD(&scratch, medians, hb_summarise(own->items, (int64_t)own->count).median);
    }
    const bool between = medians.count >= HB_FEWEST_FOR_INTERVAL;
    const hb_summary whole = hb_summarise_series(all, true),
                     chosen = between ? hb_summarise_series(medians, false) : whole;
    const hb_estimate range = {whole.median, whole.least, whole.most,
                               all.count ? HB_INTERVAL_RANGE : HB_INTERVAL_NONE};
    const hb_estimate interval = {chosen.median, chosen.low, chosen.high,
                                  between ? HB_INTERVAL_BETWEEN_PROCESSES : HB_INTERVAL_WITHIN_PROCESS};
    return (sample_statistics){isnan(chosen.low) ? range : interval, whole, (int64_t)medians.count};
}

void hb_outcome_summarise(hb_outcome *outcome) {
    const hb_samples samples = outcome->timings;
    const sample_statistics time = summarise(samples, time_without, NULL);
    const bool has_interval = time.estimate.kind > HB_INTERVAL_RANGE;
    outcome->samples = samples.count ? (int64_t)samples.count : HB_NONE;
    outcome->processes = samples.count ? time.processes : HB_NONE;
    outcome->interval_kind = has_interval ? time.estimate.kind : HB_INTERVAL_NONE;
    outcome->seconds = time.estimate.value;
    outcome->seconds_low = has_interval ? time.estimate.low : NAN;
    outcome->seconds_high = has_interval ? time.estimate.high : NAN;
    outcome->seconds_min = time.all.least;
    outcome->seconds_max = time.all.most;
    outcome->compute_seconds = summarise(samples, compute_without, NULL).estimate.value;
    HB_EACH (phase, outcome->phases) {
        phase->seconds =
            isnan(phase->seconds) ? summarise(samples, phase_time, phase->name).all.median : phase->seconds;
    }
    HB_EACH (metric, outcome->metrics) {
        const hb_estimate estimate = summarise(samples, metric_value, metric->name).estimate;
        if (estimate.kind) { /* otherwise it was measured once, for the whole case */
            *metric = (hb_metric_record){metric->name, metric->unit,  estimate.value,
                                         estimate.low, estimate.high, metric->extra};
        }
    }
}

hb_estimate hb_outcome_time(const hb_outcome *outcome) {
    if (!(outcome->seconds > 0)) {
        return HB_NO_ESTIMATE;
    }
    return outcome->interval_kind ? (hb_estimate){outcome->seconds, outcome->seconds_low,
                                                  outcome->seconds_high, outcome->interval_kind}
                                  : (hb_estimate){outcome->seconds, outcome->seconds_min,
                                                  outcome->seconds_max, HB_INTERVAL_RANGE};
}

static bool is_usable(const hb_case *one) {
    return hb_case_counts(one) && !one->outcome.disturbed;
}

hb_estimate hb_estimate_time(const hb_case *one) {
    if (hb_case_is_bounded(one)) {
        const double at_least = one->outcome.seconds_at_least;
        return (hb_estimate){at_least, at_least, INFINITY, HB_INTERVAL_EXACT};
    }
    return is_usable(one) ? hb_outcome_time(&one->outcome) : HB_NO_ESTIMATE;
}

static hb_estimate of_samples(const hb_case *one, sample_reader *read, const char *name) {
    const hb_estimate estimate =
        is_usable(one) ? summarise(one->outcome.timings, read, name).estimate : HB_NO_ESTIMATE;
    return estimate.value > 0 ? estimate : HB_NO_ESTIMATE;
}

hb_estimate hb_estimate_compute(const hb_case *one) {
    return of_samples(one, compute_without, NULL);
}

hb_estimate hb_estimate_phase_time(const hb_case *one, const char *phase) {
    return of_samples(one, phase_time, phase);
}

hb_estimate hb_estimate_phase_share(const hb_case *one, const char *phase) {
    return of_samples(one, phase_share, phase);
}

hb_estimate hb_estimate_metric(const hb_case *one, const char *name) {
    return of_samples(one, metric_value, name);
}

static const char *unshared_phase(const hb_case *one, const hb_case *other) {
    return one && other && !one->outcome.given_phase ? other->outcome.given_phase : NULL;
}

/* A time-out may have fallen within that phase, and so bounds nothing. */
hb_estimate hb_estimate_time_beside(const hb_case *one, const hb_case *other) {
    const char *phase = unshared_phase(one, other);
    return phase ? of_samples(one, time_without, phase) : hb_estimate_time(one);
}

hb_estimate hb_estimate_compute_beside(const hb_case *one, const hb_case *other) {
    return of_samples(one, compute_without, unshared_phase(one, other));
}

hb_estimate hb_estimate_energy(const hb_case *one) {
    const hb_estimate of_processes = of_samples(one, sample_joules, NULL);
    const double joules = is_usable(one) ? device_joules(one->outcome.energy) : NAN;
    return of_processes.kind || !(joules > 0) ? of_processes
                                              : (hb_estimate){joules, joules, joules, HB_INTERVAL_RANGE};
}

hb_estimate hb_estimate_memory(const hb_case *one) {
    if (!hb_case_counts(one)) {
        return HB_NO_ESTIMATE;
    }
    int64_t bytes = 0;
    HB_EACH (rank, one->outcome.per_rank) {
        bytes = hb_max(bytes, one->device ? rank->peak_device_bytes : rank->peak_host_bytes);
    }
    return hb_estimate_exact((double)bytes);
}

hb_estimate hb_estimate_ratio(hb_estimate above, hb_estimate below) {
    const hb_estimate ratio = {above.value / below.value, above.low / below.high, above.high / below.low,
                               above.kind < below.kind ? above.kind : below.kind};
    return ratio.kind && (ratio.low > 0 || isfinite(ratio.high)) ? ratio : HB_NO_ESTIMATE;
}

hb_estimate hb_time_ratio(const hb_case *above, const hb_case *below) {
    return hb_estimate_ratio(hb_estimate_time_beside(above, below), hb_estimate_time_beside(below, above));
}
