/* The verdicts of a reproduction, in words. */
#include "plots/format.h"
#include "plots/names.h"
#include "plots/report/parts.h"
#include "results/claims/evaluate.h"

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

static const char *estimate_text(hb_arena *arena, hb_estimate estimate, presentation shown) {
    static const char *const kinds[] = {[HB_INTERVAL_RANGE] = "range of under six samples",
                                        [HB_INTERVAL_WITHIN_PROCESS] = "within a process",
                                        [HB_INTERVAL_BETWEEN_PROCESSES] = "between processes",
                                        [HB_INTERVAL_EXACT] = NULL};
    const hb_estimate y = hb_estimate_scaled(estimate, shown.scale);
    const char *text = isinf(y.high) ? hb_format(arena, "at least %s", hb_quantity(arena, y.low, shown.unit))
                       : y.low == 0  ? hb_format(arena, "at most %s", hb_quantity(arena, y.high, shown.unit))
                                     : hb_quantity(arena, y.value, shown.unit);
    const bool closed = y.low > 0 && y.low < y.high && isfinite(y.high);
    const char *range = closed ? hb_quantity_range(arena, y.low, y.high, shown.unit) : NULL;
    return kinds[y.kind]
               ? hb_format(arena, "%s (%s)", text,
                           hb_join(arena, range, ", ", y.low == y.high ? "one sample" : kinds[y.kind]))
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
                           : estimate_text(arena, point.estimate, presentation_of(result));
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

static void add_row(hb_arena *arena, const hb_evaluation *result, hb_section *section) {
    const hb_claim *claim = result->claim;
    const presentation shown = presentation_of(result);
    const char *measured = "", *baselines = "", *verdict = hb_claim_verdict_names[result->verdict];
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
    const hb_case *first = result->points.count ? result->points.items[0].subject : NULL;
    const char *device = first && first->device ? hb_format(arena, "It ran on %s.", first->device) : NULL;
    const char *threshold = claim->threshold > 0 ? hb_format(arena, "(threshold %g%s)",
                                                             shown.scale * claim->threshold, shown.unit)
                                                 : NULL;
    const char *cell =
        hb_join(arena, verdict, "\n",
                result->indicative && result->verdict != HB_NOT_TESTABLE ? "(indicative)" : NULL);
    HB_ROW(arena, section, claim->id, hb_join(arena, claim->says, "\n", threshold),
           hb_join(arena, result->substitute_hardware ? "Stand-in:" : NULL, " ", measured), baselines,
           result->reason ? hb_format(arena, "%s\n(%s)", cell, result->reason) : cell,
           hb_join(arena, device, " ", hb_join_all(arena, result->differs, " ")));
    section->rows.items[section->rows.count - 1].verdict = verdict;
}

void hb_add_verdicts(hb_arena *arena, const hb_run_record *run, hb_sections *sections) {
    const bool quick = run->plan.papers.count && hb_same(run->plan.papers.items[0]->scale, "quick");
    hb_section *section =
        hb_section_add(arena, sections, quick ? "Verdicts at quick scale" : "Verdicts at full scale",
                       "claim|the paper says|measured|baseline|verdict|how this run differs");
    section->remark =
        quick ? "These problems are small, so each verdict is only indicative; --scale full runs those of "
                "the papers' size."
              : NULL;
    HB_EACH (result, hb_evaluate_claims(arena, run)) {
        add_row(arena, result, section);
    }
    HB_EACH (paper, run->plan.papers) {
        if (paper->note) {
            hb_texts_include(arena, &section->notes, paper->note);
        }
    }
}

void hb_add_papers(hb_arena *arena, const hb_run_record *run, hb_sections *sections) {
    hb_section *section = hb_section_add(arena, sections, "Papers", "name|subject|source");
    HB_EACH (paper, run->plan.papers) {
        HB_ROW(arena, section, paper->name, paper->title, paper->citation);
    }
}
