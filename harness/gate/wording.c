#include "harness/gate/wording.h"

#include "plots/words.h"

#include <math.h>

static hb_quantity seconds_in(const json_t *record, const char *name) {
    return hb_quantity_of(hb_json_number(record, name), "s");
}

static hb_quantity change_of(const json_t *record) {
    const double median = 100 * (hb_json_number(record, "ratio") - 1);
    const double low = 100 * (hb_json_number(record, "ratio_low") - 1);
    const double high = 100 * (hb_json_number(record, "ratio_high") - 1);
    hb_quantity words = {""};
    if (!isnan(high)) {
        snprintf(words.text, sizeof words.text, "%+.1f%% (%+.1f to %+.1f)", median, low, high);
    } else if (!isnan(median)) {
        snprintf(words.text, sizeof words.text, "%+.1f%%", median);
    }
    return words;
}

static hb_quantity percent_in(const json_t *record, const char *name) {
    hb_quantity words = {""};
    if (!isnan(hb_json_number(record, name))) {
        snprintf(words.text, sizeof words.text, "%g%%", round(1e4 * hb_json_number(record, name)) / 100);
    }
    return words;
}

json_t *hb_gate_sentence(const json_t *record) {
    json_t *words = json_string(hb_json_text(record, "verdict"));
    const char *phase = hb_json_optional(record, "phase");
    hb_words_add(words, ", ", "%s", change_of(record).text);
    if (phase) {
        const json_t *times = json_object_get(json_object_get(record, "phases"), phase);
        hb_words_add(words, ", ", "with the largest rise in the phase %s, from %s to %s", phase,
                     seconds_in(times, "baseline_seconds").text, seconds_in(times, "candidate_seconds").text);
    }
    hb_words_add(words, ": ", "%s", hb_json_text(record, "reason"));
    return words;
}

static json_t *heading_of(const json_t *result) {
    static const char *const always[] = {"compared", "skipped", "inconclusive"};
    static const char *const if_any[] = {"regression", "wrong", "broken", "unmeasured", "pending", "new"};
    const json_t *counts = json_object_get(result, "counts");
    json_t *words = json_sprintf("Gate: %s.", hb_json_text(result, "verdict"));
    for (size_t i = 0; i < HB_COUNT(always) + HB_COUNT(if_any); i++) {
        const char *name = i < HB_COUNT(always) ? always[i] : if_any[i - HB_COUNT(always)];
        const int count = (int)hb_json_integer(counts, name);
        if (count || i < HB_COUNT(always)) {
            hb_words_add(words, i ? ", " : " ", "%d %s%s", count, name,
                         name == if_any[0] && count > 1 ? "s" : "");
        }
    }
    return words;
}

static json_t *side_of(const char *title, const json_t *side) {
    json_t *words = json_sprintf("%s: %s", title,
                                 hb_json_text(side, hb_json_optional(side, "run_id") ? "run_id" : "program"));
    const char *commit = hb_json_optional(json_object_get(side, "build"), "git_commit");
    if (commit) {
        hb_words_add(words, ", ", "commit %s", commit);
    }
    hb_words_add_value(words, ", ", json_object_get(side, "contenders"));
    return words;
}

/* Appends a section that has notes, unless there are none. */
static hb_status add_notes(json_t *sections, const char *title, json_t *notes) {
    return json_array_size(notes)
               ? hb_json_append(sections, json_pack("{ss sO}", "title", title, "notes", notes))
               : HB_OK;
}

static hb_status add_table(json_t *sections, const json_t *result) {
    const json_t *cases = json_object_get(result, "cases");
    const bool calibration = json_object_get(result, "calibration");
    const bool stored = hb_json_optional(json_object_get(result, "baseline"), "run_id");
    const char *last = calibration ? "sees" : stored ? "spread" : NULL;
    json_t *section =
        json_pack("{ss s[ssssss s*] s[] s[oo o]}", "title", "Cases", "headings", "case", "verdict",
                  "baseline", "candidate", "change (95% interval)", stored ? "processes" : "pairs", last,
                  "rows", "notes", side_of("Baseline", json_object_get(result, "baseline")),
                  side_of("Candidate", json_object_get(result, "candidate")),
                  json_sprintf("Threshold: %s. Time: %.0f s.", percent_in(result, "threshold").text,
                               hb_json_number(result, "seconds")));
    HB_TRY(hb_json_append(sections, section));
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *record = json_array_get(cases, i);
        const int pairs = (int)hb_json_integer(record, "pairs");
        const hb_quantity share = percent_in(record, calibration ? "smallest_slowdown" : "spread");
        HB_TRY(hb_json_append(
            json_object_get(section, "rows"),
            json_pack("[sssss o s*]", hb_json_text(record, "name"), hb_json_text(record, "verdict"),
                      seconds_in(record, "baseline_seconds").text,
                      seconds_in(record, "candidate_seconds").text, change_of(record).text,
                      pairs ? json_sprintf("%d", pairs) : json_string(""), last ? share.text : NULL)));
    }
    return HB_OK;
}

/* A variant's skipped cases mostly share their reason, and then share a line. */
static hb_status add_findings(hb_arena *arena, json_t *sections, const json_t *cases) {
    json_t *notes;
    HB_TRY(hb_json_own(arena, json_array(), &notes));
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *record = json_array_get(cases, i);
        const char *subject =
            hb_json_text(record, hb_json_is(record, "verdict", "skipped") ? "variant" : "name");
        json_t *sentence, *note;
        HB_TRY(hb_json_own(arena, hb_gate_sentence(record), &sentence));
        HB_TRY(hb_json_own(arena, json_sprintf("%s: %s", subject, json_string_value(sentence)), &note));
        if (!hb_json_is(record, "verdict", "pass") && !hb_json_holds(notes, note)) {
            HB_TRY(hb_json_append(notes, json_incref(note)));
        }
    }
    return add_notes(sections, "Findings", notes);
}

static hb_status add_calibration(hb_arena *arena, json_t *sections, const json_t *figures) {
    const hb_quantity rate = percent_in(figures, "false_alarm_rate"),
                      seen = percent_in(figures, "smallest_slowdown");
    const char *unknown = "not known; raise --budget", *run = hb_json_optional(figures, "run_id");
    json_t *notes;
    HB_TRY(
        hb_json_own(arena,
                    json_pack("[ooo o*]",
                              json_sprintf("Gates with a false alarm: %d of %d",
                                           (int)hb_json_integer(figures, "false_alarms"),
                                           (int)hb_json_integer(figures, "gates")),
                              json_sprintf("False-alarm rate, in gates replayed on these pairs: %s",
                                           *rate.text ? rate.text : unknown),
                              json_sprintf("Smallest slowdown that nine in ten of them see, in any case: %s",
                                           *seen.text ? seen.text : unknown),
                              run ? json_sprintf("Stored as run %s", run) : NULL),
                    &notes));
    return add_notes(sections, "Calibration", notes);
}

hb_status hb_gate_layout(hb_arena *arena, const json_t *result, const char **heading, json_t **sections) {
    const json_t *calibration = json_object_get(result, "calibration");
    json_t *words;
    HB_TRY(hb_json_own(arena, heading_of(result), &words));
    hb_words_add(words, ": ", "%s", hb_json_text(result, "reason"));
    *heading = json_string_value(words);
    HB_TRY(hb_json_own(arena, json_array(), sections));
    HB_TRY(add_table(*sections, result));
    HB_TRY(add_findings(arena, *sections, json_object_get(result, "cases")));
    HB_TRY(calibration ? add_calibration(arena, *sections, calibration) : HB_OK);
    return add_notes(*sections, "Warnings", json_object_get(result, "warnings"));
}
