#include "plots/series.h"

#include "plots/words.h"

#include <string.h>

static bool is_drawn(const json_t *record) {
    return hb_case_counts(record) && hb_json_number(record, "seconds") > 0;
}

static bool is_of(const json_t *record, const char *algorithm, const char *dataset) {
    return hb_json_is(record, "algorithm", algorithm) && hb_json_is(record, "dataset", dataset);
}

/* The first part of the setting that varies over a record's algorithm and dataset, and fits a log scale. */
static const char *axis_of(const json_t *cases, const json_t *settings, size_t index) {
    const json_t *record = json_array_get(cases, index), *value;
    const char *name;
    json_object_foreach(json_array_get(settings, index), name, value) {
        bool varies = false, positive = strcmp(name, "seed") != 0;
        for (size_t i = 0; i < json_array_size(cases); i++) {
            const json_t *other = json_array_get(cases, i);
            if (is_drawn(other) &&
                is_of(other, hb_json_text(record, "algorithm"), hb_json_text(record, "dataset"))) {
                const double number = hb_json_number(json_array_get(settings, i), name);
                positive = positive && number > 0;
                varies = varies || number != json_number_value(value);
            }
        }
        if (varies && positive) {
            return name;
        }
    }
    return NULL;
}

static hb_status words_without(hb_arena *arena, json_t *setting, const char *axis, const char **text) {
    json_t *common, *words;
    HB_TRY(hb_json_own(arena, json_copy(setting), &common));
    HB_TRY(hb_json_own(arena, json_string(""), &words));
    json_object_del(common, axis);
    hb_words_add_value(words, "", common);
    *text = json_string_value(words);
    return HB_OK;
}

/* The axis varies over the dataset's cases, but perhaps not over this set's. One point is no curve. */
static hb_status drop_idle_axis(hb_arena *arena, hb_series_set *set) {
    if (!set->axis || set->points[0].x < set->points[set->count - 1].x) {
        return HB_OK;
    }
    json_t *setting;
    HB_TRY(hb_json_own(arena, hb_case_setting_of(set->points[0].record), &setting));
    set->axis = NULL;
    return words_without(arena, setting, NULL, &set->setting);
}

void hb_series_insert(hb_series_set *set, hb_point point) {
    size_t place = set->count++;
    for (; place > 0 && set->points[place - 1].x > point.x; place--) {
        set->points[place] = set->points[place - 1];
    }
    set->points[place] = point;
}

hb_status hb_series_sets(hb_arena *arena, const json_t *run, hb_series_set **sets, size_t *count) {
    const json_t *cases = json_object_get(run, "cases");
    const int64_t room = (int64_t)json_array_size(cases);
    json_t *settings;
    HB_TRY(hb_json_own(arena, json_array(), &settings));
    for (int64_t i = 0; i < room; i++) {
        json_array_append_new(settings, hb_case_setting_of(json_array_get(cases, i)));
    }
    HB_TRY(HB_NEW(arena, *sets, room));
    *count = 0;
    for (int64_t i = 0; i < room; i++) {
        const json_t *record = json_array_get(cases, i);
        if (!is_drawn(record)) {
            continue;
        }
        json_t *setting = json_array_get(settings, i), *label;
        const char *axis = axis_of(cases, settings, i), *common;
        HB_TRY(words_without(arena, setting, axis, &common));
        hb_series_set *set = *sets;
        while (set < *sets + *count &&
               !(is_of(record, set->algorithm, set->dataset) && strcmp(set->setting, common) == 0)) {
            set++;
        }
        if (set == *sets + *count) {
            *set = (hb_series_set){.algorithm = hb_json_text(record, "algorithm"),
                                   .dataset = hb_json_text(record, "dataset"),
                                   .setting = common,
                                   .axis = axis};
            HB_TRY(HB_NEW(arena, set->points, room - i));
            ++*count;
        }
        const char *given = hb_json_text(record, "label");
        HB_TRY(hb_json_own(arena, *given ? json_string(given) : hb_case_label(cases, record), &label));
        hb_words_add(label, ", ", "%s", hb_json_is(record, "status", "approximate") ? "approximate" : "");
        hb_series_insert(set, (hb_point){.record = record,
                                         .label = json_string_value(label),
                                         .x = axis ? hb_json_number(setting, axis) : 0});
    }
    for (hb_series_set *set = *sets; set < *sets + *count; set++) {
        HB_TRY(drop_idle_axis(arena, set));
    }
    return HB_OK;
}
