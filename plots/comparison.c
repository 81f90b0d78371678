/* A comparison of two runs, in words. */
#include "plots/layout.h"
#include "plots/sections.h"
#include "plots/words.h"

#include <string.h>

static const char *const sides[] = {"a", "b"};

typedef struct {
    const json_t *comparison;
    json_t *cases; /* of both runs, from which a problem's name must tell it apart */
    json_t *sections;
} sheet;

static void add_runs(const sheet *on) {
    json_t *section = hb_section_add(on->sections, "Runs", "run|id|host|tag|commit");
    for (size_t i = 0; i < HB_COUNT(sides); i++) {
        const json_t *run = json_object_get(on->comparison, sides[i]);
        hb_section_add_row(section, json_pack("[sssso]", i ? "B" : "A", hb_json_text(run, "run_id"),
                                              hb_json_text(run, "hostname"), hb_json_text(run, "tag"),
                                              hb_commit_name(run)));
    }
}

/* Both labels, if they differ. */
static json_t *pair_label(const json_t *a, const json_t *b) {
    json_t *both = json_pack("[OO]", a, b), *label = hb_case_label(both, a), *other = hb_case_label(both, b);
    if (!json_equal(label, other)) {
        hb_words_add_value(label, " → ", other);
    }
    json_decref(other);
    json_decref(both);
    return label;
}

static json_t *time_and_error(const json_t *record) {
    json_t *cell = hb_case_time(record);
    hb_words_add_error(cell, record);
    return cell;
}

static json_t *pair_row(const sheet *on, const json_t *pair) {
    const json_t *a = json_object_get(pair, "a"), *b = json_object_get(pair, "b");
    const json_t *time = json_object_get(pair, "time"), *energy = json_object_get(pair, "energy");
    json_t *joules = hb_ratio_words(energy);
    hb_words_add(joules, " ", "%s", hb_json_text(energy, "covers"));
    if (json_is_null(energy) && (*hb_json_text(a, "energy_source") || *hb_json_text(b, "energy_source"))) {
        hb_words_add(joules, "", "not metered alike");
    }
    return json_pack("[oooooooo]", hb_problem_name(on->cases, a), pair_label(a, b), time_and_error(a),
                     time_and_error(b), hb_ratio_words(time), hb_ratio_interval(time),
                     hb_ratio_words(json_object_get(pair, "compute")), joules);
}

static json_t *add_pairs(const sheet *on, const char *title, const json_t *pairs) {
    json_t *section =
        hb_section_add(on->sections, title, "problem|variant|A|B|time B/A|interval|compute|energy");
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        hb_section_add_row(section, pair_row(on, json_array_get(pairs, i)));
    }
    return section;
}

/* The fastest variants say something new only where they are not the same two. */
static bool crosses_variants(const json_t *pairs) {
    bool crosses = false;
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        const json_t *pair = json_array_get(pairs, i);
        crosses =
            crosses || !hb_cases_agree(json_object_get(pair, "a"), json_object_get(pair, "b"), "variant");
    }
    return crosses;
}

static void add_mean(json_t *section, const char *measure, const char *of, const json_t *mean) {
    if (json_is_object(mean)) {
        hb_section_add_row(section, json_pack("[ssooo]", measure, of,
                                              json_sprintf("%.0f", hb_json_number(mean, "cases")),
                                              hb_ratio_words(mean), hb_ratio_interval(mean)));
    }
}

static void add_means(const sheet *on, bool with_fastest) {
    json_t *section = hb_section_add(on->sections, "Geometric means", "of|over|cases|B/A|interval"), *mean;
    const json_t *whole = json_object_get(on->comparison, "geometric_mean");
    const char *name;
    add_mean(section, "time", "all matched cases", whole);
    json_object_foreach(json_object_get(on->comparison, "variant_means"), name, mean) {
        add_mean(section, "time", name, mean);
    }
    add_mean(section, "time", "the fastest variants",
             with_fastest ? json_object_get(on->comparison, "fastest_mean") : NULL);
    json_object_foreach(json_object_get(on->comparison, "energy_means"), name, mean) {
        add_mean(section, "energy", name, mean);
    }
    if (hb_json_number(whole, "cases") <
        (double)json_array_size(json_object_get(on->comparison, "matched"))) {
        hb_section_set_lead(section, json_string("The bounds that time-outs give are left out."));
    }
}

static json_t *unmatched_line(const sheet *on, const json_t *records) {
    const json_t *first = json_array_get(records, 0);
    json_t *line = hb_problem_name(on->cases, first);
    hb_words_add(line, ": ", "%s", hb_json_text(first, "why"));
    for (size_t side = 0; side < HB_COUNT(sides); side++) {
        json_t *labels = json_string("");
        for (size_t i = 0; i < json_array_size(records); i++) {
            json_t *label = hb_case_label(NULL, json_array_get(records, i));
            hb_words_add_value(labels, "; ",
                               hb_json_is(json_array_get(records, i), "run", sides[side]) ? label : NULL);
            json_decref(label);
        }
        if (json_string_length(labels)) {
            hb_words_add(line, " ", "[%s: %s]", side ? "B" : "A", json_string_value(labels));
        }
        json_decref(labels);
    }
    return line;
}

/* A line for each problem and reason. */
static void add_unmatched(const sheet *on) {
    const json_t *unmatched = json_object_get(on->comparison, "unmatched");
    json_t *groups = json_object(), *notes = json_array(), *records;
    for (size_t i = 0; i < json_array_size(unmatched); i++) {
        const json_t *record = json_array_get(unmatched, i);
        json_t *key = json_sprintf("%s %s", hb_json_text(record, "problem_id"), hb_json_text(record, "why"));
        hb_group_add(groups, json_string_value(key), record);
        json_decref(key);
    }
    const char *key;
    json_object_foreach(groups, key, records) {
        json_array_append_new(notes, unmatched_line(on, records));
    }
    if (json_array_size(notes)) {
        json_array_append_new(on->sections, json_pack("{ss sO}", "title", "Not compared", "notes", notes));
    }
    json_decref(notes);
    json_decref(groups);
}

static json_t *fact_cell(const json_t *difference, const char *side) {
    const json_t *value = json_object_get(difference, side);
    if (json_is_number(value) && strstr(hb_json_text(difference, "name"), "_bytes")) {
        return json_string(hb_quantity_bytes(json_number_value(value)).text);
    }
    json_t *cell = json_string(json_is_null(value) ? "none" : "");
    hb_words_add_value(cell, "", value);
    return cell;
}

static void add_differences(const sheet *on, const char *kind, const char *title) {
    const json_t *differences = json_object_get(json_object_get(on->comparison, "differences"), kind);
    if (json_array_size(differences) == 0) {
        json_array_append_new(on->sections, json_pack("{ss ss}", "title", title, "lead", "None."));
        return;
    }
    json_t *section = hb_section_add(on->sections, title, "what|A|B");
    for (size_t i = 0; i < json_array_size(differences); i++) {
        const json_t *difference = json_array_get(differences, i);
        hb_section_add_row(section, json_pack("[soo]", hb_json_text(difference, "name"),
                                              fact_cell(difference, "a"), fact_cell(difference, "b")));
    }
}

hb_status hb_layout_comparison(hb_arena *arena, const json_t *a, const json_t *b, const json_t *comparison,
                               json_t **sections) {
    sheet on = {.comparison = comparison};
    HB_TRY(hb_json_own(arena, json_array(), &on.sections));
    HB_TRY(hb_json_own(arena, json_array(), &on.cases));
    json_array_extend(on.cases, json_object_get(a, "cases"));
    json_array_extend(on.cases, json_object_get(b, "cases"));
    const json_t *matched = json_object_get(comparison, "matched"),
                 *fastest = json_object_get(comparison, "fastest");
    const bool with_fastest = crosses_variants(fastest);
    add_runs(&on);
    hb_section_set_lead(
        add_pairs(&on, "Matched cases", matched),
        json_string("A within-process interval leaves out the noise between processes. A range "
                    "spans the extremes of under six samples, and is no 95% interval."));
    if (json_array_size(matched) == 0) {
        json_array_append_new(on.sections, json_pack("{ss ss}", "title", "Matched cases", "lead", "None."));
    }
    add_pairs(&on, "The fastest variant of each run", with_fastest ? fastest : NULL);
    add_means(&on, with_fastest);
    add_unmatched(&on);
    add_differences(&on, "hardware", "Differences in hardware");
    add_differences(&on, "software", "Differences in software");
    hb_sections_tidy(on.sections);
    *sections = on.sections;
    HB_TRY(hb_layout_warnings(a, "Warnings of A", on.sections));
    return hb_layout_warnings(b, "Warnings of B", on.sections);
}
