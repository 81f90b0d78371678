#include "results/claims/estimate.h"

#include "results/case.h"
#include "results/records.h"

#include <math.h>

static const hb_estimate unknown = {NAN, NAN, NAN, HB_BASIS_NONE};

const char *hb_basis_name(hb_basis basis) {
    static const char *const names[] = {NULL, "range", "within-process", "between-processes", "exact"};
    return names[basis];
}

static hb_estimate of_summary(const json_t *record) {
    const hb_basis basis = hb_json_is(record, "interval_kind", "between-processes")
                               ? HB_BASIS_BETWEEN_PROCESSES
                           : hb_json_is(record, "interval_kind", "within-process") ? HB_BASIS_WITHIN_PROCESS
                                                                                   : HB_BASIS_RANGE;
    const bool range = basis == HB_BASIS_RANGE;
    const hb_estimate estimate = {hb_json_number(record, "seconds"),
                                  hb_json_number(record, range ? "seconds_min" : "seconds_low"),
                                  hb_json_number(record, range ? "seconds_max" : "seconds_high"), basis};
    return estimate.value > 0 ? estimate : unknown;
}

hb_estimate hb_estimate_time(const json_t *record) {
    const double at_least = hb_json_number(record, "seconds_at_least");
    if (hb_json_is(record, "status", "timeout") && at_least > 0) {
        return (hb_estimate){at_least, at_least, INFINITY, HB_BASIS_EXACT};
    }
    return hb_case_counts(record) ? of_summary(record) : unknown;
}

typedef double reader(const json_t *timing, const char *phase);

/* Any figure of the samples gets the statistics of their times. */
static hb_estimate of_timings(const json_t *record, reader *read, const char *phase) {
    if (!hb_case_counts(record)) {
        return unknown;
    }
    const json_t *timings = json_object_get(record, "timings");
    json_t *copy = json_pack("{s[]}", "timings");
    for (size_t i = 0; i < json_array_size(timings); i++) {
        const json_t *timing = json_array_get(timings, i);
        json_array_append_new(json_object_get(copy, "timings"),
                              json_pack("{so sO*}", "seconds", hb_json_measured(read(timing, phase)),
                                        "process", json_object_get(timing, "process")));
    }
    const hb_estimate estimate = hb_record_summarise(copy) == HB_OK ? of_summary(copy) : unknown;
    json_decref(copy);
    return estimate;
}

hb_estimate hb_estimate_compute(const json_t *record) {
    return of_timings(record, hb_json_number, "compute_seconds");
}

static double phase_time(const json_t *timing, const char *phase) {
    return hb_json_number(json_object_get(timing, "phase_seconds"), phase);
}

static double phase_share(const json_t *timing, const char *phase) {
    return phase_time(timing, phase) / hb_json_number(timing, "seconds");
}

/* Of a timing or a case. */
static double device_joules(const json_t *holder, const char *phase) {
    (void)phase;
    const json_t *readings = json_object_get(holder, "energy");
    double joules = NAN;
    for (size_t i = 0; i < json_array_size(readings); i++) {
        const json_t *reading = json_array_get(readings, i);
        if (hb_json_is(reading, "covers", "gpu") || hb_json_is(reading, "covers", "board")) {
            joules = fmax(joules, 0) + hb_json_number(reading, "joules");
        }
    }
    return joules;
}

hb_estimate hb_estimate_phase_time(const json_t *record, const char *phase) {
    return of_timings(record, phase_time, phase);
}

hb_estimate hb_estimate_phase_share(const json_t *record, const char *phase) {
    return of_timings(record, phase_share, phase);
}

hb_estimate hb_estimate_energy(const json_t *record) {
    const hb_estimate of_processes = of_timings(record, device_joules, NULL);
    const double joules = device_joules(record, NULL);
    return of_processes.basis || !(joules > 0) || !hb_case_counts(record)
               ? of_processes
               : (hb_estimate){joules, joules, joules, HB_BASIS_RANGE};
}

hb_estimate hb_estimate_memory(const json_t *record) {
    const json_t *ranks = json_object_get(record, "per_rank");
    const char *name = *hb_json_text(record, "device") ? "peak_device_bytes" : "peak_host_bytes";
    double bytes = NAN;
    for (size_t i = 0; hb_case_counts(record) && i < json_array_size(ranks); i++) {
        bytes = fmax(bytes, hb_json_number(json_array_get(ranks, i), name));
    }
    return hb_estimate_exact(bytes);
}

hb_estimate hb_estimate_ratio(hb_estimate above, hb_estimate below) {
    const hb_estimate ratio = {above.value / below.value, above.low / below.high, above.high / below.low,
                               above.basis < below.basis ? above.basis : below.basis};
    return ratio.basis && (ratio.low > 0 || isfinite(ratio.high)) ? ratio : unknown;
}
