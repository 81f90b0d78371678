#include "plots/report/verdicts.h"

#include "plots/format.h"
#include "plots/names.h"

#include <ctype.h>

/* What a claim's values are multiplied by to be shown, and their unit. */
typedef struct {
    double scale;
    const char *unit;
} presentation;

static presentation presentation_of(const hb_evaluation *result) {
    const hb_claim *claim = result->claim;
    if (claim->measure == HB_MEASURE_METRIC && !claim->baseline.count) {
        const hb_case *subject = result->points.count ? result->points.items[0].subject : NULL;
        const hb_metric_record *metric = subject ? hb_case_metric(subject, claim->metric) : NULL;
        return (presentation){1, metric ? hb_or(metric->unit, "") : ""};
    }
    return claim->measure == HB_MEASURE_SHARE ? (presentation){100, "%"} : (presentation){1, "×"};
}

static const char *estimate_text(hb_arena *arena, hb_claim_point point, presentation shown) {
    static const char *const kinds[] = {[HB_INTERVAL_RANGE] = "range of under six samples",
                                        [HB_INTERVAL_WITHIN_PROCESS] = "within a process",
                                        [HB_INTERVAL_BETWEEN_PROCESSES] = "between processes",
                                        [HB_INTERVAL_EXACT] = NULL};
    const hb_estimate y = hb_estimate_scaled(point.estimate, shown.scale);
    const bool one_sample = hb_rests_on_one_sample(y, point.subject, point.baseline);
    const char *text = isinf(y.high) ? hb_format(arena, "at least %s", hb_quantity(arena, y.low, shown.unit))
                       : y.low == 0  ? hb_format(arena, "at most %s", hb_quantity(arena, y.high, shown.unit))
                                     : hb_quantity(arena, y.value, shown.unit);
    const bool closed = !one_sample && y.low > 0 && y.low < y.high && isfinite(y.high);
    const char *range = closed ? hb_quantity_range(arena, y.low, y.high, shown.unit) : NULL;
    return kinds[y.kind] ? hb_format(arena, "%s (%s)", text,
                                     hb_join(arena, range, ", ", one_sample ? "one sample" : kinds[y.kind]))
                         : text;
}

static const char *capacity_text(hb_arena *arena, hb_claim_point point) {
    if (!hb_case_is(point.subject, HB_CASE_OK)) {
        return "not solved";
    }
    const char *text =
        hb_format(arena, "solved in %s and %s of device memory", hb_case_time(arena, point.subject),
                  hb_bytes(arena, hb_estimate_memory(point.subject).value));
    return hb_case_is(point.uncapped, HB_CASE_OK)
               ? hb_format(arena, "%s, with the answer that %s gives without a cap", text,
                           point.uncapped->variant)
               : text;
}

static const char *measured_line(hb_arena *arena, const hb_evaluation *result, hb_claim_point point) {
    const char *line = result->claim->measure == HB_MEASURE_CAPACITY
                           ? capacity_text(arena, point)
                           : estimate_text(arena, point, presentation_of(result));
    if (!point.subject) {
        return hb_format(arena, "growth %s", line);
    }
    const hb_case *first = result->points.items[0].subject;
    const hb_case *second = result->points.count > 1 ? result->points.items[1].subject : NULL;
    const bool by_dataset = first && second && !hb_same(first->dataset, second->dataset);
    const char *label = hb_join(arena, by_dataset ? hb_case_experiment(arena, point.subject) : NULL, ", ",
                                hb_case_label(arena, NULL, point.subject));
    return hb_format(arena, "%s: %s", line,
                     hb_join(arena, label, " on ", hb_case_extent(arena, point.subject)));
}

static const char *baseline_line(hb_arena *arena, hb_measure measure, const hb_case *baseline) {
    const hb_estimate time = hb_estimate_time(baseline);
    const char *line = hb_join(arena, hb_case_label(arena, NULL, baseline), ": ",
                               hb_case_is_over_cap(baseline) ? "out of memory" : NULL);
    line = hb_join(arena, line, isinf(time.high) ? ": over " : ": ", hb_quantity(arena, time.value, "s"));
    return hb_join(arena, line, ", ",
                   measure == HB_MEASURE_MEMORY ? hb_bytes(arena, hb_estimate_memory(baseline).value)
                   : measure == HB_MEASURE_ENERGY
                       ? hb_quantity(arena, hb_estimate_energy(baseline).value, "J")
                       : NULL);
}

/* "threshold 2×", after the paper's own range if it gives one. */
static const char *claimed_text(hb_arena *arena, const hb_evaluation *result) {
    const hb_claim *claim = result->claim;
    const presentation shown = presentation_of(result);
    const char *unit = hb_format(arena, "%s%s", isalpha((unsigned char)*shown.unit) ? " " : "", shown.unit);
    const char *range = claim->claimed.count == 2
                            ? hb_format(arena, "claimed %g–%g%s", shown.scale * claim->claimed.items[0],
                                        shown.scale * claim->claimed.items[1], unit)
                            : NULL;
    return hb_join(arena, range, ", ",
                   claim->threshold > 0
                       ? hb_format(arena, "threshold %g%s", shown.scale * claim->threshold, unit)
                       : NULL);
}

/* From the least of the points' values to the greatest. */
static const char *span_text(hb_arena *arena, const hb_evaluation *result, hb_claim_points points) {
    const presentation shown = presentation_of(result);
    double least = NAN, most = NAN;
    bool open = false;
    HB_EACH (point, points) {
        const double value = point.subject ? shown.scale * hb_assured_value(point.estimate) : NAN;
        least = fmin(least, value);
        most = fmax(most, value);
        open |= isinf(point.estimate.high);
    }
    return hb_join(arena, hb_quantity_range(arena, least < most ? least : NAN, most, shown.unit), " ",
                   open ? "or more" : NULL);
}

static const char *against_range(hb_arena *arena, const hb_evaluation *result) {
    static const char *const places[] = {"below", "within", "above"};
    const hb_reals range = result->claim->claimed;
    size_t counts[HB_COUNT(places)] = {0};
    HB_EACH (point, range.count == 2 ? result->points : (hb_claim_points){0}) {
        if (point.subject && point.estimate.kind > HB_INTERVAL_RANGE) {
            counts[(point.estimate.value >= range.items[0]) + (point.estimate.value > range.items[1])]++;
        }
    }
    const char *text = "";
    for (size_t i = 0; i < HB_COUNT(places); i++) {
        text =
            hb_join(arena, text, ", ", counts[i] ? hb_format(arena, "%zu %s", counts[i], places[i]) : NULL);
    }
    return *text ? hb_format(arena, "Points against the paper's range: %s.", text) : NULL;
}

static const hb_phase_record *longest_phase(const hb_case *one, const hb_phase_record *but) {
    const hb_phase_record *longest = NULL;
    HB_EACH (phase, one->outcome.phases) {
        longest = phase != but && phase->seconds > (longest ? longest->seconds : 0) ? phase : longest;
    }
    return longest;
}

static double gain_of(const hb_case *subject, const hb_phase_record *of_baseline) {
    const hb_phase_record *own = of_baseline ? hb_case_phase(subject, of_baseline->name) : NULL;
    return own && own->seconds > 0 ? of_baseline->seconds / own->seconds : NAN;
}

/* Where one phase is most of the baseline's time, the speedup is that phase's, and says little of the others.
 */
static const char *dominant_phase(hb_arena *arena, hb_claim_point point) {
    const double dominant_share = 0.8;
    const hb_phase_record *first =
        hb_case_counts(point.baseline) ? longest_phase(point.baseline, NULL) : NULL;
    const hb_phase_record *second = first ? longest_phase(point.baseline, first) : NULL;
    if (!second || first->seconds < dominant_share * point.baseline->outcome.seconds ||
        isnan(gain_of(point.subject, first) + gain_of(point.subject, second))) {
        return NULL;
    }
    return hb_format(
        arena, "The phase %s is %.0f%% of the baseline's time, and gains %s; the next longest, %s, gains %s.",
        first->name, 100 * first->seconds / point.baseline->outcome.seconds,
        hb_quantity(arena, gain_of(point.subject, first), "×"), second->name,
        hb_quantity(arena, gain_of(point.subject, second), "×"));
}

/* What a reader needs to weigh the measurement. */
static const char *context_text(hb_arena *arena, const hb_evaluation *result) {
    const char *text = hb_or(against_range(arena, result), "");
    if (result->passed_over.count && result->points.count) {
        text =
            hb_join(arena, text, " ",
                    hb_format(arena, "The best of %zu problems; the rest gave %s.",
                              result->passed_over.count + 1, span_text(arena, result, result->passed_over)));
    }
    if (result->claim->measure == HB_MEASURE_SPEEDUP && result->points.count == 1) {
        text = hb_join(arena, text, " ", dominant_phase(arena, result->points.items[0]));
    }
    if (result->timeout_needed > 0) {
        text =
            hb_join(arena, text, " ",
                    hb_format(arena, "It cannot pass with a time-out under %.3g s.", result->timeout_needed));
    }
    return text;
}

static void mark_row(const hb_section *section, const hb_evaluation *result) {
    hb_last_row(section)->verdict = hb_claim_verdict_names[result->verdict];
    hb_last_row(section)->qualified = hb_is_qualified(result);
}

static void add_record(hb_arena *arena, const hb_evaluation *result, hb_section *section) {
    const hb_claim *claim = result->claim;
    const char *measured = "", *baselines = "", *name = hb_claim_verdict_names[result->verdict];
    const hb_case *previous = NULL;
    HB_EACH (point, result->points) {
        /* A share is of its own case's time. */
        const hb_case *baseline = claim->measure == HB_MEASURE_SHARE ? point.subject : point.baseline;
        measured = hb_join(arena, measured, ";\n", measured_line(arena, result, point));
        if (baseline && baseline != previous) {
            baselines = hb_join(arena, baselines, ";\n", baseline_line(arena, claim->measure, baseline));
        }
        previous = point.baseline;
    }
    measured = hb_join(arena, hb_join(arena, result->substitute_hardware ? "Stand-in:" : NULL, " ", measured),
                       ".\n", context_text(arena, result));
    const hb_case *first = result->points.count ? result->points.items[0].subject : NULL;
    const char *device = first && first->device ? hb_format(arena, "It ran on %s.", first->device) : NULL;
    const char *claimed = claimed_text(arena, result),
               *qualification = hb_verdict_text(arena, result) + strlen(name);
    const char *verdict = hb_join(arena, name, "\n", qualification + strspn(qualification, " "));
    HB_ROW(arena, section, claim->id,
           hb_join(arena, claim->says, "\n", *claimed ? hb_format(arena, "(%s)", claimed) : NULL), measured,
           baselines, result->reason ? hb_format(arena, "%s\n(%s)", verdict, result->reason) : verdict,
           hb_join(arena, device, " ", hb_join_all(arena, result->differs, " ")));
    mark_row(section, result);
}

hb_section *hb_add_verdict_records(hb_arena *arena, const char *title, hb_evaluations evaluations,
                                   hb_sections *sections) {
    hb_section *section = hb_section_add(
        arena, sections, title, "claim|the paper says|measured|baseline|verdict|how this run differs");
    section->records = true;
    HB_EACH (result, evaluations) {
        add_record(arena, result, section);
    }
    return section;
}

static const char *brief_measurement(hb_arena *arena, const hb_evaluation *result) {
    bool solved = true, one_sample = false;
    HB_EACH (point, result->points) {
        solved &= hb_case_is(point.subject, HB_CASE_OK);
        one_sample |= hb_rests_on_one_sample(point.estimate, point.subject, point.baseline);
    }
    if (result->claim->measure == HB_MEASURE_CAPACITY && result->points.count) {
        return solved ? "solved" : "not solved";
    }
    const char *text =
        hb_join(arena, span_text(arena, result, result->points), ", ", one_sample ? "one sample" : NULL);
    return hb_join(arena, text, ", ", result->substitute_hardware ? "stand-in" : NULL);
}

hb_section *hb_add_verdict_lines(hb_arena *arena, const char *title, hb_evaluations evaluations,
                                 hb_sections *sections) {
    hb_section *section = hb_section_add(arena, sections, title, "claim|the paper says|measured|verdict");
    HB_EACH (result, evaluations) {
        HB_ROW(arena, section, result->claim->id, result->claim->says, brief_measurement(arena, result),
               hb_verdict_text(arena, result));
        mark_row(section, result);
    }
    return section;
}
