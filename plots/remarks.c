/* Skipped variants and warnings, each text said once. */
#include "plots/layout.h"
#include "plots/words.h"

#include <string.h>

/* `remarks` is {text: {algorithm: [variant]}}. A run's own remark has no algorithm. */
static void remark(json_t *remarks, const char *text, const char *algorithm, const json_t *variant) {
    if (!text) {
        return;
    }
    if (!json_object_get(remarks, text)) {
        json_object_set_new(remarks, text, json_object());
    }
    json_t *algorithms = json_object_get(remarks, text);
    if (variant && !hb_json_holds(json_object_get(algorithms, algorithm), variant)) {
        hb_group_add(algorithms, algorithm, variant);
    }
}

static void remark_warnings(json_t *remarks, const json_t *record) {
    const json_t *warnings = json_object_get(record, "warnings"),
                 *variant = json_object_get(record, "variant");
    const char *algorithm = hb_json_text(record, "algorithm");
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        remark(remarks, json_string_value(json_array_get(warnings, i)), algorithm, variant);
    }
    if (strstr(hb_json_text(record, "energy_source"), "estimate")) {
        remark(remarks, "CPU energy is an estimate from --cpu-watts, not a measurement.", algorithm, variant);
    }
}

static json_t *listed(const json_t *names) {
    json_t *words = json_string("");
    for (size_t i = 0; i < json_array_size(names); i++) {
        hb_words_add_value(words, ", ", json_array_get(names, i));
    }
    return words;
}

/* "kmeans, knn on single, openmp; svm on cuda". */
static json_t *those_concerned(json_t *algorithms) {
    json_t *by_variants = json_object(), *words = json_string(""), *names;
    const char *key;
    json_object_foreach(algorithms, key, names) {
        json_t *variants = listed(names), *algorithm = json_string(key);
        hb_group_add(by_variants, json_string_value(variants), algorithm);
        json_decref(variants);
        json_decref(algorithm);
    }
    json_object_foreach(by_variants, key, names) {
        json_t *group = listed(names);
        hb_words_add(group, " on ", "%s", key);
        hb_words_add_value(words, "; ", group);
        json_decref(group);
    }
    json_decref(by_variants);
    return words;
}

static void add_remarks(json_t *sections, const char *title, json_t *remarks) {
    json_t *notes = json_array(), *algorithms;
    const char *text;
    json_object_foreach(remarks, text, algorithms) {
        json_t *note = those_concerned(algorithms);
        hb_words_add(note, ": ", "%s", text);
        json_array_append_new(notes, note);
    }
    if (json_array_size(notes) > 0) {
        json_array_append_new(sections, json_pack("{sssO}", "title", title, "notes", notes));
    }
    json_decref(notes);
}

hb_status hb_layout_warnings(const json_t *run, const char *title, json_t *sections) {
    HB_SCOPED_ARENA(scratch);
    const json_t *cases = json_object_get(run, "cases");
    json_t *warnings;
    HB_TRY(hb_json_own(&scratch, json_object(), &warnings));
    remark_warnings(warnings, run);
    for (size_t i = 0; i < json_array_size(cases); i++) {
        remark_warnings(warnings, json_array_get(cases, i));
    }
    add_remarks(sections, title, warnings);
    return HB_OK;
}

hb_status hb_layout_remarks(hb_arena *arena, const json_t *run, json_t **sections) {
    const json_t *cases = json_object_get(run, "cases");
    json_t *skipped;
    HB_TRY(hb_json_own(arena, json_array(), sections));
    HB_TRY(hb_json_own(arena, json_object(), &skipped));
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *record = json_array_get(cases, i);
        if (hb_json_is(record, "status", "skipped")) {
            remark(skipped, hb_json_text(record, "reason"), "", json_object_get(record, "variant"));
        }
    }
    add_remarks(*sections, "Variants skipped", skipped);
    return hb_layout_warnings(run, "Warnings", *sections);
}
