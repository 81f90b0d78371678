/* One machine over commits. */
#include "plots/overview.h"
#include "plots/sections.h"
#include "plots/words.h"
#include "results/compare/compare.h"
#include "results/compare/merge.h"

enum { MOST_COMMITS = 40 }; /* more could not be told apart in a figure */

/* Each problem's verified cases, as copies that have their commit's `step`, from 1. */
static hb_status gather(hb_arena *arena, const json_t *commits, json_t **problems) {
    json_t *cases;
    HB_TRY(hb_json_own(arena, json_array(), &cases));
    for (size_t i = 0; i < json_array_size(commits); i++) {
        const json_t *own = json_object_get(json_array_get(commits, i), "cases");
        for (size_t j = 0; j < json_array_size(own); j++) {
            json_t *record = json_array_get(own, j);
            if (hb_case_counts(record) && hb_json_number(record, "seconds") > 0) {
                record = json_copy(record);
                json_object_set_new(record, "step", json_integer((json_int_t)i + 1));
                json_array_append_new(cases, record);
            }
        }
    }
    return hb_cases_by_problem(arena, cases, problems);
}

/* Variants' times lie decades apart, which would hide a change of a tenth. So each curve is over its own
 * first time. One that has a single point has no history. */
static hb_status add_curves(hb_arena *arena, const json_t *cases, hb_series_set *set) {
    json_t *curves, *label, *curve;
    HB_TRY(hb_json_own(arena, json_object(), &curves));
    for (size_t i = 0; i < json_array_size(cases); i++) {
        HB_TRY(hb_json_own(arena, hb_case_label(cases, json_array_get(cases, i)), &label));
        hb_group_add(curves, json_string_value(label), json_array_get(cases, i));
    }
    const char *name;
    json_object_foreach(curves, name, curve) {
        const double first = hb_json_number(json_array_get(curve, 0), "seconds");
        char *text;
        HB_TRY(hb_arena_printf(arena, &text, "%s (%s)", name, hb_quantity_of(first, "s").text));
        for (size_t i = 0; json_array_size(curve) > 1 && i < json_array_size(curve); i++) {
            const json_t *record = json_array_get(curve, i);
            const hb_estimate time = hb_estimate_ratio(hb_estimate_time(record), hb_estimate_exact(first));
            hb_series_insert(set, (hb_point){record, text, hb_json_number(record, "step"), time});
        }
    }
    return HB_OK;
}

static hb_status add_figure(const json_t *machine, json_t *ticks, const json_t *cases, hb_gallery *gallery) {
    HB_SCOPED_ARENA(scratch);
    const json_t *first = json_array_get(cases, 0);
    json_t *setting, *words;
    HB_TRY(hb_json_own(&scratch, hb_case_setting_of(first), &setting));
    HB_TRY(hb_json_own(&scratch, json_string(""), &words));
    hb_words_add_value(words, "", setting);
    hb_series_set set = {.algorithm = hb_json_text(first, "algorithm"),
                         .dataset = hb_json_text(first, "dataset"),
                         .setting = json_string_value(words),
                         .axis = "commit"};
    HB_TRY(HB_NEW(&scratch, set.points, (int64_t)json_array_size(cases)));
    HB_TRY(add_curves(&scratch, cases, &set));
    HB_TRY(hb_json_own(
        &scratch,
        json_pack("{ss+ ss ss ss sO}", "heading", "History of ", hb_json_text(machine, "name"), "quantity",
                  "time over the curve's first (×)", "unit", "×", "note",
                  "The key has each curve's first median. Bars show the 95% interval, or under six "
                  "samples the range.",
                  "commits", ticks),
        &set.variables));
    return set.count ? hb_gallery_add_kind(gallery, &set, "history", hb_draw_estimates) : HB_OK;
}

/* Against the nearest earlier commit with which it shares a case. */
static hb_status add_row(const json_t *commits, const json_t *ticks, size_t index, json_t *section) {
    HB_SCOPED_ARENA(scratch);
    const json_t *commit = json_array_get(commits, index), *mean = NULL;
    size_t earlier = index;
    while (earlier > 0 && !json_is_object(mean)) {
        json_t *comparison;
        HB_TRY(hb_compare_runs(&scratch, json_array_get(commits, --earlier), commit, &comparison));
        mean = json_object_get(comparison, "geometric_mean");
    }
    const json_t *cases = json_object_get(commit, "cases");
    json_t *faults = json_string("");
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *record = json_array_get(cases, i);
        if (!hb_case_counts(record)) {
            hb_words_add(faults, "; ", "%s on %s: %s", hb_json_text(record, "algorithm"),
                         hb_json_text(record, "variant"), hb_json_text(record, "status"));
        }
    }
    hb_section_add_row(
        section,
        json_pack("[Ossoso]", json_array_get(ticks, index), hb_json_text(commit, "run_id"),
                  hb_json_text(commit, "tag"), hb_mean_words(mean),
                  json_is_object(mean) ? json_string_value(json_array_get(ticks, earlier)) : "", faults));
    return HB_OK;
}

hb_status hb_overview_history(const json_t *machine, hb_gallery *gallery, json_t *sections) {
    HB_SCOPED_ARENA(scratch);
    json_t *commits, *ticks, *problems, *cases;
    HB_TRY(hb_runs_by_commit(&scratch, json_object_get(machine, "runs"), &commits));
    size_t older = 0;
    for (; json_array_size(commits) > MOST_COMMITS; older++) {
        json_array_remove(commits, 0);
    }
    HB_TRY(hb_json_own(&scratch, json_array(), &ticks));
    for (size_t i = 0; i < json_array_size(commits); i++) {
        json_t *name = hb_commit_name(json_array_get(commits, i));
        hb_words_add(name, "", "%s", json_string_length(name) ? "" : "unknown");
        json_array_append_new(ticks, name);
    }
    const size_t before = json_array_size(gallery->figures);
    const char *id;
    HB_TRY(gather(&scratch, commits, &problems));
    json_object_foreach(problems, id, cases) {
        HB_TRY(add_figure(machine, ticks, cases, gallery));
    }
    if (json_array_size(gallery->figures) == before) {
        return HB_OK;
    }
    json_t *section = hb_section_add(sections, hb_json_text(machine, "name"),
                                     "commit|newest run|tag|time, geometric mean|against|not drawn");
    for (size_t i = 0; i < json_array_size(commits); i++) {
        HB_TRY(add_row(commits, ticks, i, section));
    }
    if (older) {
        hb_section_set_lead(
            section, json_sprintf("Earlier commits, not shown: %zu. Name their runs with --run.", older));
    }
    return HB_OK;
}
