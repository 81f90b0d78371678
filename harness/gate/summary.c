#include "harness/gate/summary.h"

#include "harness/gate/metrics.h"
#include "plots/format.h"

#include <inttypes.h>

static const char *change_text(hb_arena *arena, hb_summary ratio) {
    const char *median = isnan(ratio.median) ? "" : hb_format(arena, "%+.1f%%", 100 * (ratio.median - 1));
    return isnan(ratio.high) ? median
                             : hb_format(arena, "%s (%+.1f to %+.1f)", median, 100 * (ratio.low - 1),
                                         100 * (ratio.high - 1));
}

static const char *percent(hb_arena *arena, double share) {
    return isnan(share) ? "" : hb_format(arena, "%g%%", round(1e4 * share) / 100);
}

static const char *from_to(hb_arena *arena, hb_change change) {
    return hb_format(arena, "from %s to %s", hb_metric_text(arena, change.of[HB_BASELINE], change.unit),
                     hb_metric_text(arena, change.of[HB_CANDIDATE], change.unit));
}

const char *hb_gate_sentence(hb_arena *arena, const hb_gate_case *one) {
    const hb_change phase = hb_gate_slowest_phase(arena, one);
    const char *words = hb_gate_verdict_names[one->verdict], *causes = "";
    if (one->telling != one->metrics.items[0] && hb_gate_compared(one->verdict)) {
        words = hb_format(arena, "%s in %s", words, hb_metric_label(one->telling->name));
    }
    words = hb_join(arena, words, ", ", change_text(arena, hb_gate_ratio(one)));
    if (phase.name) {
        words = hb_format(arena, "%s, with the largest rise in the phase %s, %s", words, phase.name,
                          from_to(arena, phase));
    }
    HB_EACH (cause, hb_gate_causes(arena, one)) {
        causes = hb_join(arena, causes, "; ",
                         hb_format(arena, "%s went %s", hb_metric_label(cause.name), from_to(arena, cause)));
    }
    return hb_join(arena, hb_join(arena, words, ": ", one->reason), ": ", causes);
}

const char *hb_gate_heading(hb_arena *arena, const hb_gate_result *result) {
    static const hb_gate_verdict if_any[] = {HB_GATE_REGRESSION, HB_GATE_SUSPECTED,  HB_GATE_WRONG,
                                             HB_GATE_BROKEN,     HB_GATE_UNMEASURED, HB_GATE_PENDING,
                                             HB_GATE_NEW};
    const hb_gate *gate = result->gate;
    const char *words =
        hb_format(arena, "Gate: %s. %zu compared, %zu skipped, %zu inconclusive",
                  hb_result_verdict_names[result->verdict], hb_gate_count_compared(gate),
                  hb_gate_count(gate, HB_GATE_SKIPPED), hb_gate_count(gate, HB_GATE_INCONCLUSIVE));
    for (size_t i = 0; i < HB_COUNT(if_any); i++) {
        const size_t count = hb_gate_count(gate, if_any[i]);
        if (count) {
            words = hb_format(arena, "%s, %zu %s%s", words, count, hb_gate_verdict_names[if_any[i]],
                              if_any[i] == HB_GATE_REGRESSION && count > 1 ? "s" : "");
        }
    }
    return hb_join(arena, words, ": ", result->reason);
}

/* The hetbench that ran is named only where it is what was measured. */
static const char *side_text(hb_arena *arena, const hb_gate_result *result, hb_gate_side which) {
    const hb_gate_party *side = &result->gate->sides[which];
    const char *commit = hb_or(side->commit, side->build ? side->build->git_commit : NULL);
    const char *name = !side->program   ? result->run_id
                       : side->checkout ? (side->commit ? NULL : side->checkout->copy)
                       : side->build && !result->gate->sides[HB_BASELINE].checkout ? side->program
                                                                                   : "the working tree";
    const char *words = hb_join(arena, name, ", ", commit ? hb_format(arena, "commit %s", commit) : NULL);
    return hb_format(arena, "%s: %s", which == HB_BASELINE ? "Baseline" : "Candidate",
                     hb_join(arena, words, ", ", hb_describe(arena, hb_object(NULL, side->contenders))));
}

static void add_table(hb_arena *arena, const hb_gate_result *result, hb_sections *sections) {
    const hb_gate *gate = result->gate;
    hb_section *table = hb_section_add(
        arena, sections, "Cases",
        hb_format(arena, "case|verdict|metric|baseline|candidate|change (95%% interval)|%s|%s",
                  result->run_id ? "processes" : "pairs", result->calibration ? "sees" : "spread"));
    for (size_t i = 0; i < gate->cases.count; i++) {
        const hb_gate_case *one = gate->cases.items[i];
        const hb_gate_metric *metric = one->telling;
        const hb_change change = hb_gate_change(one, metric->name, metric->unit);
        HB_ROW(arena, table, result->names.items[i], hb_gate_verdict_names[one->verdict],
               metric == one->metrics.items[0] ? NULL : hb_metric_label(metric->name),
               hb_metric_text(arena, change.of[HB_BASELINE], change.unit),
               hb_metric_text(arena, change.of[HB_CANDIDATE], change.unit),
               change_text(arena, hb_gate_ratio(one)),
               hb_gate_pairs(one) ? hb_format(arena, "%zu", hb_gate_pairs(one)) : NULL,
               percent(arena, metric->spread_source ? expm1(metric->test.spread) : one->least_visible));
    }
    const hb_thresholds least = gate->thresholds;
    HB_ADD(arena, table->notes, side_text(arena, result, HB_BASELINE));
    HB_ADD(arena, table->notes, side_text(arena, result, HB_CANDIDATE));
    HB_ADD(arena, table->notes,
           hb_format(arena, "Threshold: %s, for memory %s%s%s. Time: %.0f s.", percent(arena, least.time),
                     percent(arena, least.memory), least.energy ? ", for energy " : "",
                     least.energy ? percent(arena, least.energy) : "", result->seconds));
}

/* A variant's skipped cases mostly share their reason, and then share a line. */
static hb_texts findings_of(hb_arena *arena, const hb_gate_result *result) {
    hb_texts findings = {0};
    for (size_t i = 0; i < result->names.count; i++) {
        const hb_gate_case *one = result->gate->cases.items[i];
        if (one->verdict != HB_GATE_PASS) {
            const char *subject =
                one->verdict == HB_GATE_SKIPPED ? one->planned->variant : result->names.items[i];
            hb_texts_include(arena, &findings, hb_join(arena, subject, ": ", hb_gate_sentence(arena, one)));
        }
    }
    return findings;
}

static hb_texts calibration_notes(hb_arena *arena, const hb_calibration *found) {
    const char *unknown = "not known; raise --budget";
    hb_texts notes = {0};
    HB_ADD(arena, notes,
           hb_format(arena, "Gates with a false alarm: %" PRId64 " of %" PRId64, found->false_alarms,
                     found->gates));
    HB_ADD(arena, notes,
           hb_format(arena, "False-alarm rate, in gates replayed on these pairs: %s",
                     isnan(found->false_alarm_rate) ? unknown : percent(arena, found->false_alarm_rate)));
    HB_ADD(arena, notes,
           hb_format(arena, "Smallest slowdown that nine in ten of them see, in any case: %s",
                     isnan(found->smallest_slowdown) ? unknown : percent(arena, found->smallest_slowdown)));
    if (found->run_id) {
        HB_ADD(arena, notes, hb_format(arena, "Stored as run %s", found->run_id));
    }
    return notes;
}

/* What needs attention comes first, since a pull request shows only the top of a long comment. */
hb_sections hb_gate_sections(hb_arena *arena, const hb_gate_result *result) {
    hb_sections sections = {0};
    hb_notes_add(arena, &sections, "Findings", findings_of(arena, result));
    add_table(arena, result, &sections);
    hb_notes_add(arena, &sections, "Calibration",
                 result->calibration ? calibration_notes(arena, result->calibration) : (hb_texts){0});
    hb_notes_add(arena, &sections, "Warnings", result->gate->warnings);
    hb_sections_tidy(&sections);
    return sections;
}
