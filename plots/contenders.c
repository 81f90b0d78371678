/* Contenders against the tuned variants of the same run. */
#include "plots/layout.h"
#include "plots/sections.h"
#include "plots/words.h"
#include "results/compare/compare.h"

static json_t *time_by(const json_t *pair, const json_t *record) {
    return hb_json_is(pair, "measure", "seconds")
               ? hb_case_time(record)
               : json_string(hb_quantity_of(hb_json_number(record, "compute_seconds"), "s").text);
}

static json_t *row_of(const json_t *cases, const json_t *pair) {
    const json_t *theirs = json_object_get(pair, "contender"), *ours = json_object_get(pair, "ours");
    const json_t *time = json_object_get(pair, "time");
    json_t *answer = json_string(hb_json_text(theirs, "status"));
    hb_words_add_error(answer, theirs);
    return json_pack("[oooooooos]", hb_problem_name(cases, theirs), hb_case_label(NULL, theirs),
                     time_by(pair, theirs), hb_case_label(NULL, ours), time_by(pair, ours),
                     hb_ratio_words(time), hb_ratio_interval(time), answer,
                     hb_json_is(pair, "measure", "seconds") ? "whole" : "compute");
}

hb_status hb_layout_contenders(hb_arena *arena, const json_t *run, json_t **sections) {
    json_t *pairs;
    HB_TRY(hb_compare_contenders(arena, run, &pairs));
    HB_TRY(hb_json_own(arena, json_array(), sections));
    json_t *section =
        hb_section_add(*sections, "Contenders against hetbench",
                       "problem|contender|its time|ours|our time|ratio|interval|its answer|timed");
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        hb_section_add_row(section, row_of(json_object_get(run, "cases"), json_array_get(pairs, i)));
    }
    hb_section_set_lead(section,
                        json_string("The ratio is the contender's time over ours: above 1, hetbench is "
                                    "faster. Compute leaves out both sides' transfers."));
    hb_sections_tidy(*sections);
    return HB_OK;
}
