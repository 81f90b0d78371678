#include "plots/paper_series.h"

#include "core/stand_in.h"
#include "plots/paper_figures.h"
#include "plots/words.h"
#include "results/claims/selection.h"

#include <string.h>

hb_status hb_paper_figure_cases(hb_arena *arena, const json_t *cases, const json_t *paper,
                                const json_t *figure, json_t **shown) {
    json_t *selected;
    HB_TRY(hb_select_cases(arena, cases, paper, figure, &selected));
    HB_TRY(hb_json_own(arena, json_array(), shown));
    for (size_t i = 0; i < json_array_size(selected); i++) {
        if (hb_case_is_at(selected, json_array_get(selected, i), hb_json_text(figure, "at"))) {
            json_array_append(*shown, json_array_get(selected, i));
        }
    }
    return HB_OK;
}

/* As hb_case_setting_of names it. NULL without an axis. */
static const char *axis_of(const json_t *figure) {
    const char *along = json_string_value(json_object_get(figure, "along"));
    return along && strcmp(along, "cols") == 0 ? "columns" : along;
}

static double place_of(const json_t *record, const char *axis) {
    json_t *setting = hb_case_setting_of(record);
    const double place = hb_json_number(json_object_get(setting, axis) ? setting : record, axis);
    json_decref(setting);
    return place;
}

hb_status hb_paper_figure_check(const json_t *figure, const json_t *shown) {
    const char *axis = axis_of(figure);
    bool has_baseline = !json_object_get(figure, "baseline");
    for (size_t i = 0; i < json_array_size(shown); i++) {
        const json_t *record = json_array_get(shown, i);
        has_baseline = has_baseline || hb_case_matches(record, json_object_get(figure, "baseline"));
        if (axis && !(place_of(record, axis) > 0)) {
            return HB_FAIL(HB_BAD_INPUT,
                           "along: '%s' is not rows, cols, ranks, threads or a parameter above 0", axis);
        }
    }
    return !json_array_size(shown) ? HB_FAIL(HB_BAD_INPUT, "its experiments have no case that it shows")
           : has_baseline          ? HB_OK
                                   : HB_FAIL(HB_BAD_INPUT, "its experiments have no case of the baseline");
}

/* Sorts each part of the cases' settings into `common` if they all share it, or into `telling` if it
 * differs on one dataset for a reason other than the axis. */
static void sort_settings(const json_t *records, const char *axis, json_t *common, json_t *telling) {
    json_object_update_new(common, hb_case_setting_of(json_array_get(records, 0)));
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i), *value;
        json_t *own = hb_case_setting_of(record);
        for (size_t j = 0; j < i; j++) {
            const json_t *other = json_array_get(records, j);
            const bool beside = hb_json_is(other, "dataset", hb_json_text(record, "dataset")) &&
                                (!axis || place_of(other, axis) == place_of(record, axis));
            json_t *theirs = hb_case_setting_of(other);
            const char *name;
            json_object_foreach(own, name, value) {
                if (!json_equal(value, json_object_get(theirs, name))) {
                    json_object_del(common, name);
                    json_object_set(telling, name, beside ? json_true() : NULL);
                }
            }
            json_decref(theirs);
        }
        json_decref(own);
    }
}

static bool all_share(const json_t *records, const char *name) {
    bool shared = true;
    for (size_t i = 1; i < json_array_size(records); i++) {
        shared = shared &&
                 hb_json_is(json_array_get(records, i), name, hb_json_text(json_array_get(records, 0), name));
    }
    return shared;
}

static json_t *label_of(const json_t *records, const json_t *record, const char *axis,
                        const json_t *telling) {
    json_t *label = all_share(records, "dataset") ? json_string("") : hb_case_experiment(record);
    json_t *plain = json_copy((json_t *)record), *setting = hb_case_setting_of(record);
    json_object_del(plain, axis); /* ranks or threads */
    json_t *variant = hb_case_label(records, plain);
    hb_words_add_value(label, ": ", variant);
    const char *name;
    const json_t *value;
    json_object_foreach(setting, name, value) {
        if (json_object_get(telling, name)) {
            hb_words_add(label, ", ", "%s=", name);
            hb_words_add_value(label, "", value);
        }
    }
    json_decref(variant);
    json_decref(setting);
    json_decref(plain);
    return label;
}

/* Takes the selector over. */
static void list_matches(const json_t *shown, json_t *selector, const char *axis, json_t *records) {
    for (size_t i = 0; i < json_array_size(shown); i++) {
        json_t *record = json_array_get(shown, i);
        if (hb_case_matches(record, selector) && !hb_json_is(record, "status", "skipped") &&
            (!axis || place_of(record, axis) > 0) && !hb_json_holds(records, record)) {
            json_array_append(records, record);
        }
    }
    json_decref(selector);
}

/* In the order of the figure's `show`; or else the baseline, then experiment by experiment. */
static void list_records(const json_t *figure, const json_t *shown, json_t *records) {
    const json_t *selectors = json_object_get(figure, "show"), *names = json_object_get(figure, "experiment");
    const char *axis = axis_of(figure);
    for (size_t i = 0; i < json_array_size(selectors); i++) {
        list_matches(shown, json_incref(json_array_get(selectors, i)), axis, records);
    }
    if (selectors) {
        return;
    }
    list_matches(shown, json_incref(json_object_get(figure, "baseline")), axis, records);
    for (size_t i = 0; i == 0 || i < json_array_size(names); i++) {
        list_matches(shown, json_pack("{sO*}", "experiment", json_array_get(names, i)), axis, records);
    }
}

/* The dataset without a generator's settings, then the device if all the cases that use one share it. */
static json_t *source_of(const json_t *records) {
    const char *device = "";
    const char *dataset = all_share(records, "dataset") ? hb_json_text(json_array_get(records, 0), "dataset")
                                                        : "several datasets";
    for (size_t i = 0; device && i < json_array_size(records); i++) {
        const char *own = hb_json_text(json_array_get(records, i), "device");
        device = !*own ? device : !*device || strcmp(own, device) == 0 ? own : NULL;
    }
    json_t *source = json_stringn(dataset, strcspn(dataset, hb_is_stand_in(dataset) ? "" : ":"));
    hb_words_add(source, ", with ", "%s", device ? device : "");
    return source;
}

static void describe(json_t *words, json_t *common) {
    const char *name;
    json_t *value;
    json_object_foreach(common, name, value) {
        if (json_is_real(value)) {
            json_object_set_new(common, name, json_sprintf("%.4g", json_real_value(value)));
        }
    }
    hb_words_add_value(words, "", common);
}

hb_status hb_paper_series(hb_arena *arena, const json_t *figure, const json_t *shown, hb_series_set *set) {
    const char *axis = axis_of(figure);
    json_t *records, *common, *telling, *words, *source, *label;
    HB_TRY(hb_json_own(arena, json_array(), &records));
    list_records(figure, shown, records);
    HB_TRY(hb_json_own(arena, json_object(), &common));
    HB_TRY(hb_json_own(arena, json_object(), &telling));
    HB_TRY(hb_json_own(arena, json_string(""), &words));
    sort_settings(records, axis, common, telling);
    describe(words, common);
    HB_TRY(hb_json_own(arena, source_of(records), &source));
    const json_t *first = json_array_get(records, 0);
    *set = (hb_series_set){.algorithm = all_share(records, "algorithm") ? hb_json_text(first, "algorithm")
                                                                        : "several algorithms",
                           .dataset = json_string_value(source),
                           .setting = json_string_value(words),
                           .axis = axis};
    HB_TRY(HB_NEW(arena, set->points, (int64_t)json_array_size(records) + 1));
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        HB_TRY(hb_json_own(arena, label_of(records, record, axis, telling), &label));
        hb_series_insert(set, (hb_point){.record = record,
                                         .label = json_string_value(label),
                                         .x = axis ? place_of(record, axis) : 0});
    }
    return HB_OK;
}
