#include "plots/layout.h"

#include "plots/sections.h"
#include "plots/words.h"

static json_t *interval_cell(const json_t *record) {
    if (hb_json_number(record, "seconds_low") >= 0) {
        return json_sprintf("%s%s",
                            hb_quantity_range(hb_json_number(record, "seconds_low"),
                                              hb_json_number(record, "seconds_high"), "s")
                                .text,
                            hb_json_is(record, "interval_kind", "between-processes") ? " (between processes)"
                                                                                     : "");
    }
    if (hb_json_number(record, "samples") > 1) {
        return json_sprintf("range %s", hb_quantity_range(hb_json_number(record, "seconds_min"),
                                                          hb_json_number(record, "seconds_max"), "s")
                                            .text);
    }
    return json_string("");
}

static json_t *speedup_cell(const json_t *record) {
    json_t *cell = json_string(hb_json_number(record, "speedup_is_lower_bound") == 1 ? "at least" : "");
    hb_words_add(cell, " ", "%s", hb_quantity_of(hb_json_number(record, "speedup"), "×").text);
    const double low = hb_json_number(record, "speedup_low"), high = hb_json_number(record, "speedup_high");
    if (low < high) {
        hb_words_add(cell, " ", "(%s)", hb_quantity_range(low, high, "×").text);
    }
    hb_words_add_error(cell, record);
    return cell;
}

static json_t *row_of(const json_t *cases, const json_t *record) {
    json_t *samples = json_string("");
    hb_words_add_value(samples, "", json_object_get(record, "samples"));
    json_t *energy = json_string(hb_quantity_of(hb_json_number(record, "joules"), "J").text);
    hb_words_add(energy, " ", "%s", hb_json_text(record, "energy_source"));
    /* On the host there are no transfers to leave out, and the column would repeat the time. */
    const double compute = hb_json_number(record, "compute_seconds");
    const bool apart = json_is_string(json_object_get(record, "device"));
    json_t *label = hb_case_label(cases, record);
    hb_words_add(label, ", ", "%s",
                 json_object_get(json_object_get(record, "plan"), "repeats") ? "afresh" : "");
    return json_pack("[osooosoo]", label, hb_json_text(record, "status"), hb_case_time(record),
                     interval_cell(record), samples, apart ? hb_quantity_of(compute, "s").text : "",
                     speedup_cell(record), energy);
}

static json_t *problem_title(const json_t *record) {
    json_t *title =
        json_sprintf("%s on %s", hb_json_text(record, "algorithm"), hb_json_text(record, "dataset"));
    json_t *setting = hb_case_setting_of(record);
    hb_words_add_value(title, ": ", setting);
    json_decref(setting);
    return title;
}

static void add_case(json_t *section, const json_t *cases, const json_t *record) {
    json_t *row = row_of(cases, record);
    if (*hb_json_text(record, "reason")) {
        json_array_append_new(json_object_get(section, "notes"),
                              json_sprintf("%s (%s): %s", json_string_value(json_array_get(row, 0)),
                                           hb_json_text(record, "status"), hb_json_text(record, "reason")));
    }
    if (hb_json_is(record, "variant", "opencl")) { /* it may be a CPU, a GPU or a board */
        json_t *note = json_sprintf("opencl ran on %s.", hb_json_text(record, "device"));
        if (!hb_json_holds(json_object_get(section, "notes"), note)) {
            json_array_append(json_object_get(section, "notes"), note);
        }
        json_decref(note);
    }
    hb_section_add_row(section, row);
    const double baseline = hb_json_number(record, "baseline_seconds");
    if (baseline > 0) {
        const bool bound = hb_json_number(record, "speedup_is_lower_bound") == 1;
        json_object_set_new(section, "lead",
                            json_sprintf("Speedups are against single, which %s %s.",
                                         bound ? "timed out after" : "took",
                                         hb_quantity_of(baseline, "s").text));
    }
}

static hb_status add_problems(const json_t *cases, json_t *sections) {
    HB_SCOPED_ARENA(scratch);
    json_t *problems;
    HB_TRY(hb_json_own(&scratch, json_object(), &problems));
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *record = json_array_get(cases, i);
        if (hb_json_is(record, "status", "skipped")) {
            continue;
        }
        json_t *title;
        char *key;
        HB_TRY(hb_json_own(&scratch, problem_title(record), &title));
        HB_TRY(hb_arena_printf(&scratch, &key, "%s %s", hb_json_text(record, "problem_id"),
                               json_string_value(title)));
        if (!json_object_get(problems, key)) {
            json_object_set(
                problems, key,
                hb_section_add(sections, json_string_value(title),
                               "variant|status|time|95% interval|samples|compute|speedup|energy per run"));
        }
        add_case(json_object_get(problems, key), cases, record);
    }
    hb_sections_tidy(sections);
    return HB_OK;
}

hb_status hb_layout_results(hb_arena *arena, const json_t *run, json_t **sections) {
    HB_TRY(hb_json_own(arena, json_array(), sections));
    return add_problems(json_object_get(run, "cases"), *sections);
}
