/* The verdicts of a reproduction, in words. */
#include "plots/layout.h"
#include "plots/words.h"
#include "results/claims/estimate.h"
#include "results/claims/judge.h"
#include "results/claims/selection.h"

#include <math.h>

static const json_t *case_of(const json_t *cases, const json_t *point, const char *key) {
    for (size_t i = 0; i < json_array_size(cases); i++) {
        if (json_equal(json_object_get(json_array_get(cases, i), "case_id"), json_object_get(point, key))) {
            return json_array_get(cases, i);
        }
    }
    return NULL;
}

static void add_label(json_t *words, const char *separator, const json_t *record) {
    json_t *label = hb_case_label(NULL, record);
    hb_words_add_value(words, separator, label);
    json_decref(label);
}

static void add_figure(json_t *words, const json_t *verdict, const json_t *point) {
    const bool share = hb_json_is(verdict, "measure", "share");
    const double scale = share ? 100 : 1, value = scale * hb_json_number(point, "value");
    const double low = scale * hb_json_number(point, "low"), high = scale * hb_json_number(point, "high");
    const char *unit = share ? "%" : "×";
    if (isnan(low) || isnan(high)) {
        hb_words_add(words, " ", "at %s %s", isnan(high) ? "least" : "most",
                     hb_quantity_of(isnan(high) ? low : high, unit).text);
    } else {
        hb_words_add(words, " ", "%s", hb_quantity_of(value, unit).text);
    }
    static const char *const kinds[][2] = {{"between-processes", "between processes"},
                                           {"within-process", "within a process"},
                                           {"range", "range of under six samples"}};
    for (size_t i = 0; i < HB_COUNT(kinds); i++) {
        if (hb_json_is(point, "interval_kind", kinds[i][0])) {
            const hb_quantity range = hb_quantity_range(low, high, unit);
            hb_words_add(words, " ", "(%s%s%s)", low < high ? range.text : "", low < high ? ", " : "",
                         low == high ? "one sample" : kinds[i][1]);
        }
    }
}

static void add_capacity(json_t *words, const json_t *cases, const json_t *point) {
    const json_t *subject = case_of(cases, point, "case_id"),
                 *twin = case_of(cases, point, "uncapped_case_id");
    if (!json_is_true(json_object_get(point, "solved"))) {
        hb_words_add(words, " ", "not solved");
        return;
    }
    hb_words_add(words, " ", "solved in %s and %s of device memory",
                 hb_quantity_of(hb_json_number(subject, "seconds"), "s").text,
                 hb_quantity_bytes(hb_estimate_memory(subject).value).text);
    if (hb_json_is(twin, "status", "ok")) {
        hb_words_add(words, ", ", "with the answer that %s gives without a cap",
                     hb_json_text(twin, "variant"));
    }
}

static json_t *measured_line(const json_t *cases, const json_t *verdict, const json_t *point) {
    const json_t *subject = case_of(cases, point, "case_id");
    json_t *line = json_string(subject ? "" : "growth");
    if (hb_json_is(verdict, "measure", "capacity")) {
        add_capacity(line, cases, point);
    } else {
        add_figure(line, verdict, point);
    }
    if (subject) {
        const json_t *first =
            case_of(cases, json_array_get(json_object_get(verdict, "points"), 0), "case_id");
        const json_t *second =
            case_of(cases, json_array_get(json_object_get(verdict, "points"), 1), "case_id");
        const bool by_dataset = second && !hb_json_is(first, "dataset", hb_json_text(second, "dataset"));
        if (by_dataset) {
            json_t *experiment = hb_case_experiment(subject);
            hb_words_add(line, ": ", "%s,", json_string_value(experiment));
            json_decref(experiment);
        }
        add_label(line, by_dataset ? " " : ": ", subject);
        hb_words_add(line, " ", "on %.0f × %.0f", hb_json_number(subject, "n_rows"),
                     hb_json_number(subject, "n_cols"));
    }
    return line;
}

static void add_baseline(json_t *cell, const json_t *verdict, const json_t *baseline) {
    const hb_estimate time = hb_estimate_time(baseline);
    add_label(cell, ";\n", baseline);
    if (hb_case_over_cap(baseline)) {
        hb_words_add(cell, ": ", "out of memory");
    }
    hb_words_add(cell, isinf(time.high) ? ": over " : ": ", "%s", hb_quantity_of(time.value, "s").text);
    if (hb_json_is(verdict, "measure", "memory")) {
        hb_words_add(cell, ", ", "%s", hb_quantity_bytes(hb_estimate_memory(baseline).value).text);
    } else if (hb_json_is(verdict, "measure", "energy")) {
        hb_words_add(cell, ", ", "%s", hb_quantity_of(hb_estimate_energy(baseline).value, "J").text);
    }
}

static json_t *claimed_cell(const json_t *verdict) {
    json_t *cell = json_string(hb_json_text(verdict, "says"));
    const double threshold = hb_json_number(verdict, "threshold");
    const bool share = hb_json_is(verdict, "measure", "share");
    if (threshold > 0) {
        hb_words_add(cell, "\n", "(threshold %g%s)", share ? 100 * threshold : threshold, share ? "%" : "×");
    }
    return cell;
}

static json_t *row_of(const json_t *cases, const json_t *verdict) {
    const json_t *points = json_object_get(verdict, "points"), *differs = json_object_get(verdict, "differs");
    const bool stand_in = json_is_true(json_object_get(verdict, "stand_in"));
    json_t *measured = json_string(""), *baselines = json_string(""), *differences = json_string("");
    for (size_t i = 0; i < json_array_size(points); i++) {
        const json_t *point = json_array_get(points, i);
        /* A share is of its own case's time. */
        const json_t *baseline =
            case_of(cases, point, hb_json_is(verdict, "measure", "share") ? "case_id" : "baseline_case_id");
        json_t *line = measured_line(cases, verdict, point);
        hb_words_add(measured, ";\n", "%s%s", stand_in && !i ? "Stand-in: " : "", json_string_value(line));
        json_decref(line);
        if (baseline &&
            !(i && json_equal(json_object_get(baseline, "case_id"),
                              json_object_get(json_array_get(points, i - 1), "baseline_case_id")))) {
            add_baseline(baselines, verdict, baseline);
        }
    }
    const char *device = hb_json_text(case_of(cases, json_array_get(points, 0), "case_id"), "device");
    hb_words_add(differences, "", *device ? "It ran on %s." : "%s", device);
    for (size_t i = 0; i < json_array_size(differs); i++) {
        hb_words_add_value(differences, " ", json_array_get(differs, i));
    }
    json_t *ruling = json_string(hb_json_text(verdict, "verdict"));
    if (json_is_true(json_object_get(verdict, "indicative")) &&
        !hb_json_is(verdict, "verdict", "not testable here")) {
        hb_words_add(ruling, "\n", "(indicative)");
    }
    hb_words_add(ruling, "\n", *hb_json_text(verdict, "reason") ? "(%s)" : "%s",
                 hb_json_text(verdict, "reason"));
    return json_pack("[sooooo]", hb_json_text(verdict, "id"), claimed_cell(verdict), measured, baselines,
                     ruling, differences);
}

/* Papers that have the same note share it. */
static json_t *list_notes(const json_t *papers) {
    json_t *notes = json_array();
    for (size_t i = 0; i < json_array_size(papers); i++) {
        json_t *note = json_object_get(json_array_get(papers, i), "note");
        if (json_is_string(note) && !hb_json_holds(notes, note)) {
            json_array_append(notes, note);
        }
    }
    return notes;
}

static json_t *list_papers(const json_t *papers) {
    json_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(papers); i++) {
        const json_t *paper = json_array_get(papers, i);
        json_array_append_new(rows, json_pack("[sss]", hb_json_text(paper, "name"),
                                              hb_json_text(paper, "title"), hb_json_text(paper, "citation")));
    }
    return json_pack("{ss s[sss] so}", "title", "Papers", "headings", "name", "subject", "source", "rows",
                     rows);
}

hb_status hb_layout_claims(hb_arena *arena, const json_t *run, json_t **sections) {
    const json_t *papers = hb_run_papers(run);
    const bool quick = hb_json_is(json_array_get(papers, 0), "scale", "quick");
    json_t *verdicts, *rows = json_array(), *classes = json_array();
    HB_TRY(
        hb_json_own(arena,
                    json_pack("[{ss ss s[ssssss] so so so} o]", "title",
                              quick ? "Verdicts at quick scale" : "Verdicts at full scale", "lead",
                              quick ? "These problems are small, so each verdict is only indicative; --scale "
                                      "full runs those of the papers' size."
                                    : "",
                              "headings", "claim", "the paper says", "measured", "baseline", "verdict",
                              "how this run differs", "rows", rows, "classes", classes, "notes",
                              list_notes(papers), list_papers(papers)),
                    sections));
    HB_TRY(hb_claims_judge(arena, run, &verdicts));
    for (size_t i = 0; i < json_array_size(verdicts); i++) {
        const json_t *verdict = json_array_get(verdicts, i);
        json_array_append_new(rows, row_of(json_object_get(run, "cases"), verdict));
        json_array_append(classes, json_object_get(verdict, "verdict"));
    }
    return HB_OK;
}
