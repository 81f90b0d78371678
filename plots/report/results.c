/* The tables of a run's cases. */
#include "plots/format.h"
#include "plots/names.h"
#include "plots/report/parts.h"

#include <inttypes.h>

static const char *interval_cell(hb_arena *arena, const hb_outcome *outcome) {
    const hb_estimate time = hb_outcome_time(outcome);
    const char *range = hb_quantity_range(arena, time.low, time.high, "s");
    if (time.kind > HB_INTERVAL_RANGE) {
        return hb_join(arena, range, " ",
                       time.kind == HB_INTERVAL_BETWEEN_PROCESSES ? "(between processes)" : NULL);
    }
    return outcome->samples > 1    ? hb_format(arena, "range %s", range)
           : outcome->samples == 1 ? "one sample"
                                   : "";
}

static const char *speedup_cell(hb_arena *arena, const hb_case *one) {
    const hb_derived *derived = &one->derived;
    const char *cell = hb_join(arena, derived->speedup_is_lower_bound == 1 ? "at least" : NULL, " ",
                               hb_quantity(arena, derived->speedup, "×"));
    if (derived->baseline_samples == 1 && derived->baseline_case_id != one->case_id &&
        one->outcome.samples > 1) {
        cell = hb_format(arena, "%s (one sample)", cell);
    } else if (derived->speedup_low < derived->speedup_high) {
        cell = hb_format(arena, "%s (%s)", cell,
                         hb_quantity_range(arena, derived->speedup_low, derived->speedup_high, "×"));
    }
    return hb_with_error(arena, cell, one);
}

static const char *status_cell(hb_arena *arena, const hb_case *one) {
    const bool unverified = hb_case_counts(one) && one->outcome.unchecked;
    const char *cell = hb_join(arena, hb_status_name(one), ", ", unverified ? "not verified" : NULL);
    return hb_join(arena, cell, ", ", one->outcome.disturbed ? "disturbed" : NULL);
}

static void add_case(hb_arena *arena, const hb_surroundings *among, const hb_case *one, hb_section *section) {
    const hb_outcome *outcome = &one->outcome;
    const hb_derived *derived = &one->derived;
    const char *label =
        hb_join(arena, hb_case_label(arena, among, one), ", ", one->plan.repeats > 0 ? "afresh" : NULL);
    /* On the host there are no transfers to leave out, and the compute time would repeat the time. */
    HB_ROW(arena, section, label, status_cell(arena, one), hb_case_time(arena, one),
           interval_cell(arena, outcome),
           outcome->samples > 0 ? hb_format(arena, "%" PRId64, outcome->samples) : NULL,
           one->device ? hb_quantity(arena, outcome->compute_seconds, "s") : NULL, speedup_cell(arena, one),
           hb_join(arena, hb_quantity(arena, derived->joules, "J"), " ", derived->energy_source));
    if (outcome->reason && *outcome->reason) {
        HB_ADD(arena, section->notes,
               hb_format(arena, "%s (%s): %s", label, hb_status_name(one), outcome->reason));
    }
    if (hb_same(one->variant, "opencl") && !one->command) { /* it may be a CPU, a GPU or a board */
        hb_texts_include(arena, &section->notes,
                         hb_format(arena, "opencl ran on %s.", hb_or(one->device, "")));
    }
    if (derived->baseline_seconds > 0 && outcome->given_phase) {
        hb_texts_include(
            arena, &section->notes,
            hb_format(arena, "%s is handed the result of the phase %s, so its speedup leaves that phase out.",
                      one->variant, outcome->given_phase));
    } else if (derived->baseline_seconds > 0) {
        section->remark =
            hb_format(arena, "Speedups are against %s, which %s %s.", hb_case_baseline_name(one),
                      derived->speedup_is_lower_bound == 1 ? "timed out after" : "took",
                      hb_quantity(arena, derived->baseline_seconds, "s"));
    }
}

/* Equal for the cases that differ only in their tuning values. */
static const char *tuning_group(hb_arena *arena, const hb_case *one) {
    return hb_format(arena, "%s/%" PRId64 "/%" PRId64 "/%s", one->variant, one->threads, one->ranks,
                     hb_or(one->device, ""));
}

/* While a rival is disturbed or pending, the best is not known. */
static bool is_best_tuned(const hb_case *one, hb_cases rivals) {
    HB_EACH (other, rivals) {
        if (other->outcome.disturbed || hb_case_is(other, HB_CASE_PENDING) ||
            (hb_case_counts(other) && other->outcome.seconds < one->outcome.seconds)) {
            return false;
        }
    }
    return rivals.count > 1 && hb_case_counts(one);
}

/* After the columns that every table has come its cases' metrics, and the mark of the best tuning. */
static void add_problem(hb_arena *arena, const hb_surroundings *among, const char *title, hb_cases cases,
                        hb_sections *sections) {
    hb_section *section = hb_section_add(
        arena, sections, title, "variant|status|time|95% interval|samples|compute|speedup|energy per run");
    hb_texts metrics = {0};
    hb_map rivals = {0};
    section->of_cases = true;
    HB_EACH (one, cases) {
        add_case(arena, among, one, section);
        hb_group_add(arena, &rivals, tuning_group(arena, one), one);
        HB_EACH (metric, one->outcome.metrics) {
            if (hb_metric_is_shown(metric)) {
                hb_texts_include(arena, &metrics, metric->name);
            }
        }
    }
    HB_EACH (name, metrics) {
        HB_ADD(arena, section->headings, hb_metric_label(name));
    }
    HB_ADD(arena, section->headings, "tuning");
    for (size_t i = 0; i < cases.count; i++) {
        const hb_case *one = cases.items[i];
        hb_texts *cells = &section->rows.items[i].cells;
        HB_EACH (name, metrics) {
            const hb_metric_record *metric = hb_case_metric(one, name);
            HB_ADD(arena, *cells, metric ? hb_metric_text(arena, metric->value, metric->unit) : "");
        }
        HB_ADD(arena, *cells,
               one->tuning.count &&
                       is_best_tuned(one, hb_group(hb_map_get(&rivals, tuning_group(arena, one))))
                   ? "best"
                   : "");
    }
}

static const char *problem_title(hb_arena *arena, const hb_case *one) {
    return hb_join(arena, hb_case_subject(arena, one), ": ", hb_setting_without(arena, one, NULL));
}

void hb_add_results(hb_arena *arena, const hb_run_record *run, hb_sections *sections) {
    const hb_surroundings *among = hb_survey(arena, run->cases);
    hb_map problems = {0};
    HB_EACH (one, run->cases) {
        if (!hb_case_is(one, HB_CASE_SKIPPED)) {
            hb_group_add(arena, &problems, hb_join(arena, one->problem_id, " ", problem_title(arena, one)),
                         one);
        }
    }
    HB_EACH (problem, problems) {
        const hb_cases *cases = problem->value;
        add_problem(arena, among, problem_title(arena, cases->items[0]), *cases, sections);
    }
}

static const char *time_in(hb_arena *arena, hb_pair pair, const hb_case *one, const hb_case *other) {
    const hb_estimate time =
        pair.compute.kind ? hb_estimate_compute_beside(one, other) : hb_estimate_time_beside(one, other);
    return isinf(time.high) ? hb_case_time(arena, one) : hb_quantity(arena, time.value, "s");
}

void hb_add_contenders(hb_arena *arena, const hb_run_record *run, hb_sections *sections) {
    const hb_surroundings *among = hb_survey(arena, run->cases);
    hb_section *section =
        hb_section_add(arena, sections, "Contenders against hetbench",
                       "problem|contender|its time|ours|our time|ratio|interval|its answer|timed");
    section->of_cases = true;
    section->remark =
        "The ratio is the contender's time over ours: above 1, hetbench is faster. Compute leaves out "
        "both sides' transfers.";
    HB_EACH (pair, hb_compare_contenders(arena, run)) {
        const hb_case *ours = pair.a, *theirs = pair.b;
        HB_ROW(
            arena, section, hb_problem_name(arena, among, theirs), hb_case_label(arena, NULL, theirs),
            time_in(arena, pair, theirs, ours), hb_case_label(arena, NULL, ours),
            time_in(arena, pair, ours, theirs), hb_ratio_text(arena, hb_contender_ratio(pair)),
            hb_ratio_interval(arena, hb_contender_ratio(pair)),
            hb_with_error(arena, hb_status_name(theirs), theirs),
            hb_join(arena, pair.compute.kind ? "compute" : "whole", ", less ", theirs->outcome.given_phase));
    }
}
