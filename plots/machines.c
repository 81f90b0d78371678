/* Machines, or runs, side by side. */
#include "plots/layout.h"
#include "plots/overview.h"
#include "plots/sections.h"
#include "plots/words.h"
#include "results/compare/compare.h"

static json_t *hardware_of(const json_t *host) {
    const json_t *cpu = json_object_get(host, "cpu"), *gpus = json_object_get(host, "gpus");
    json_t *words = json_string(hb_json_text(cpu, "model"));
    if (hb_json_number(cpu, "cores") > 0) {
        hb_words_add(words, ", ", "%.0f cores", hb_json_number(cpu, "cores"));
    }
    if (json_array_size(gpus)) {
        hb_words_add(words, ", ", "%zu × %s", json_array_size(gpus),
                     hb_json_text(json_array_get(gpus, 0), "name"));
    }
    return words;
}

static json_t *runs_of(const json_t *side) {
    const size_t count = json_array_size(json_object_get(side, "runs"));
    return count == 1 ? json_string(hb_json_text(side, "run_id"))
                      : json_sprintf("%zu, up to %s", count, hb_json_text(side, "run_id"));
}

static hb_status add_roster(const json_t *sides, json_t *sections) {
    json_t *section = hb_section_add(sections, "Side by side",
                                     "name|hardware|BLAS kernel|runs|commit|equal variants|fastest variants");
    for (size_t i = 0; i < json_array_size(sides); i++) {
        HB_SCOPED_ARENA(scratch);
        const json_t *side = json_array_get(sides, i);
        json_t *comparison = NULL;
        HB_TRY(i ? hb_compare_runs(&scratch, json_array_get(sides, 0), side, &comparison) : HB_OK);
        hb_section_add_row(section,
                           json_pack("[sosoooo]", hb_json_text(side, "name"), hardware_of(hb_run_host(side)),
                                     hb_json_text(json_object_get(side, "build"), "blas_kernel"),
                                     runs_of(side), hb_commit_name(side),
                                     hb_mean_words(json_object_get(comparison, "geometric_mean")),
                                     hb_mean_words(json_object_get(comparison, "fastest_mean"))));
    }
    if (json_array_size(sides) > 1) {
        hb_section_set_lead(section, json_sprintf("Ratios are geometric means of the times over those of %s.",
                                                  hb_json_text(json_array_get(sides, 0), "name")));
    }
    return HB_OK;
}

static bool is_shared(const json_t *cases) {
    const json_t *first = NULL;
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *record = json_array_get(cases, i);
        if (hb_case_counts(record)) {
            if (first && !hb_cases_agree(first, record, "side_number")) {
                return true;
            }
            first = record;
        }
    }
    return false;
}

/* Figures go by a dataset's name. So a problem keeps one name for its data on every side, and other data
 * under that name is marked. `hashes` holds the first data of each name, shape and seed. */
static json_t *dataset_name(json_t *hashes, const json_t *record) {
    json_t *name = json_string(hb_json_text(record, "dataset"));
    json_t *key = json_sprintf("%s %s %g %g %g", hb_json_text(record, "algorithm"), json_string_value(name),
                               hb_json_number(record, "n_rows"), hb_json_number(record, "n_cols"),
                               hb_json_number(record, "seed"));
    const char *hash = hb_json_text(record, "data_hash");
    json_object_update_missing_new(hashes, json_pack("{ss}", json_string_value(key), hash));
    hb_words_add(name, " ", "%.6s", hb_json_is(hashes, json_string_value(key), hash) ? "" : hash);
    json_decref(key);
    return name;
}

/* A copy that is marked with its side. Its label need tell it only from that side's cases on the same data.
 */
static json_t *marked(const json_t *side, size_t number, json_t *record) {
    const json_t *cases = json_object_get(side, "cases");
    json_t *near = json_array(), *copy = json_copy(record);
    for (size_t i = 0; i < json_array_size(cases); i++) {
        json_t *other = json_array_get(cases, i);
        if (hb_cases_agree(record, other, "algorithm") && hb_cases_agree(record, other, "dataset")) {
            json_array_append(near, other);
        }
    }
    json_t *label = hb_case_label(near, record);
    hb_words_add(label, " · ", "%s", hb_json_text(side, "name"));
    json_object_update_new(copy, json_pack("{so si}", "label", label, "side_number", (int)number));
    json_decref(near);
    return copy;
}

static hb_status gather(hb_arena *arena, const json_t *sides, json_t **problems) {
    json_t *cases;
    HB_TRY(hb_json_own(arena, json_array(), &cases));
    for (size_t i = 0; i < json_array_size(sides); i++) {
        const json_t *side = json_array_get(sides, i), *own = json_object_get(side, "cases");
        for (size_t j = 0; j < json_array_size(own); j++) {
            json_array_append_new(cases, marked(side, i, json_array_get(own, j)));
        }
    }
    return hb_cases_by_problem(arena, cases, problems);
}

/* One variant's cases of one problem. */
static json_t *times_row(const json_t *all, const json_t *cases, size_t sides) {
    const json_t *first = json_array_get(cases, 0);
    json_t *row = json_pack("[os]", hb_problem_name(all, first), hb_json_text(first, "variant"));
    for (size_t i = 0; i < sides; i++) {
        json_array_append_new(row, json_string(""));
    }
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *record = json_array_get(cases, i);
        json_t *cell = hb_case_counts(record) || hb_json_is(record, "status", "timeout")
                           ? hb_case_time(record)
                           : json_string("");
        json_t *label = hb_case_label(NULL, record);
        hb_words_add(cell, ", ", "%s",
                     hb_json_is(record, "status", "ok") ? "" : hb_json_text(record, "status"));
        hb_words_add_error(cell, record);
        const char *details =
            json_string_value(label) + json_string_length(json_object_get(record, "variant"));
        hb_words_add(cell, "", "%s", details);
        hb_words_add_value(json_array_get(row, 2 + (size_t)hb_json_number(record, "side_number")), "; ",
                           cell);
        json_decref(label);
        json_decref(cell);
    }
    return row;
}

/* Appends to `shown` the cases of shared problems, with each variant's together, and a table of them. */
static hb_status add_times(const json_t *sides, json_t *problems, json_t *shown, json_t *sections) {
    HB_SCOPED_ARENA(scratch);
    json_t *hashes, *groups, *cases, *variants, *dataset;
    const char *key;
    HB_TRY(hb_json_own(&scratch, json_object(), &hashes));
    HB_TRY(hb_json_own(&scratch, json_array(), &groups));
    json_object_foreach(problems, key, cases) {
        if (!is_shared(cases)) {
            continue;
        }
        HB_TRY(hb_json_own(&scratch, json_object(), &variants));
        HB_TRY(hb_json_own(&scratch, dataset_name(hashes, json_array_get(cases, 0)), &dataset));
        for (size_t i = 0; i < json_array_size(cases); i++) {
            json_object_set(json_array_get(cases, i), "dataset", dataset);
            hb_group_add(variants, hb_json_text(json_array_get(cases, i), "variant"),
                         json_array_get(cases, i));
        }
        const char *variant;
        json_t *group;
        json_object_foreach(variants, variant, group) {
            json_array_append(groups, group);
            json_array_extend(shown, group);
        }
    }
    json_t *section = hb_section_add(sections, "Times", "problem|variant");
    for (size_t i = 0; i < json_array_size(sides); i++) {
        json_array_append(json_object_get(section, "headings"),
                          json_object_get(json_array_get(sides, i), "name"));
    }
    for (size_t i = 0; i < json_array_size(groups); i++) {
        hb_section_add_row(section, times_row(shown, json_array_get(groups, i), json_array_size(sides)));
    }
    if (json_array_size(groups) == 0) {
        json_array_append_new(
            sections, json_pack("{ss ss}", "title", "Times", "lead", "No problem was solved on two sides."));
    }
    return HB_OK;
}

static bool is_metered_on_another_side(const hb_series_set *set, const json_t *record) {
    bool found = false;
    for (size_t i = 0; i < set->count; i++) {
        found = found || (hb_cases_agree(record, set->points[i].record, "energy_source") &&
                          !hb_cases_agree(record, set->points[i].record, "side_number"));
    }
    return found;
}

/* Joules of a kind that only one side metered would be set against unlike ones. */
static hb_status add_energy(const hb_series_set *set, hb_gallery *gallery) {
    HB_SCOPED_ARENA(scratch);
    hb_series_set alike = *set;
    HB_TRY(HB_NEW(&scratch, alike.points, (int64_t)set->count));
    alike.count = 0;
    for (size_t i = 0; i < set->count; i++) {
        if (is_metered_on_another_side(set, set->points[i].record)) {
            alike.points[alike.count++] = set->points[i];
        }
    }
    return alike.count ? hb_gallery_add_kind(gallery, &alike, "energy-compared", hb_draw_energy) : HB_OK;
}

hb_status hb_overview_sides(const json_t *sides, hb_gallery *gallery, json_t *sections) {
    HB_SCOPED_ARENA(scratch);
    json_t *problems, *together;
    HB_TRY(add_roster(sides, sections));
    HB_TRY(gather(&scratch, sides, &problems));
    HB_TRY(hb_json_own(&scratch, json_pack("{s[]}", "cases"), &together));
    HB_TRY(add_times(sides, problems, json_object_get(together, "cases"), sections));
    for (size_t i = 0; i < json_array_size(sides); i++) {
        char *title;
        HB_TRY(hb_arena_printf(&scratch, &title, "Warnings of %s",
                               hb_json_text(json_array_get(sides, i), "name")));
        HB_TRY(hb_layout_warnings(json_array_get(sides, i), title, sections));
    }
    hb_series_set *sets;
    size_t count;
    HB_TRY(hb_series_sets(&scratch, together, &sets, &count));
    for (const hb_series_set *set = sets; set < sets + count; set++) {
        HB_TRY(hb_gallery_add_kind(gallery, set, "time-compared", hb_draw_time));
        HB_TRY(add_energy(set, gallery));
    }
    return HB_OK;
}
