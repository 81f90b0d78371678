#include "results/claims/selection.h"

#include "core/stand_in.h"

#include <math.h>
#include <string.h>

json_t *hb_run_papers(const json_t *run) {
    return json_object_get(json_object_get(run, "plan"), "papers");
}

static json_t *planned(const json_t *record, const char *name) {
    return json_object_get(json_object_get(record, "plan"), name);
}

static bool same_value(const json_t *a, const json_t *b) {
    return json_is_number(a) && json_is_number(b) ? json_number_value(a) == json_number_value(b)
                                                  : json_equal(a, b);
}

static bool has_value(const json_t *record, const char *name, const json_t *wanted) {
    if (strcmp(name, "experiment") == 0) {
        return hb_json_holds(planned(record, "experiments"), wanted);
    }
    const json_t *param = json_object_get(json_object_get(record, "params"), name);
    return same_value(param ? param : json_object_get(record, name), wanted);
}

bool hb_case_matches(const json_t *record, const json_t *selector) {
    bool matches = json_is_object(selector);
    const char *name;
    const json_t *wanted;
    json_object_foreach((json_t *)selector, name, wanted) {
        matches = matches && has_value(record, name, wanted);
    }
    return matches;
}

static bool is_selected(const json_t *record, const json_t *item) {
    const json_t *experiments = json_object_get(item, "experiment"), *shown = json_object_get(item, "show");
    bool inside = !experiments, wanted = !shown || hb_case_matches(record, json_object_get(item, "baseline"));
    for (size_t i = 0; i < json_array_size(experiments); i++) {
        inside = inside || has_value(record, "experiment", json_array_get(experiments, i));
    }
    for (size_t i = 0; i < json_array_size(shown); i++) {
        wanted = wanted || hb_case_matches(record, json_array_get(shown, i));
    }
    return inside && wanted;
}

hb_status hb_select_cases(hb_arena *arena, const json_t *cases, const json_t *paper, const json_t *item,
                          json_t **selected) {
    HB_TRY(hb_json_own(arena, json_array(), selected));
    for (size_t i = 0; i < json_array_size(cases); i++) {
        json_t *record = json_array_get(cases, i);
        if (json_equal(planned(record, "paper"), json_object_get(paper, "name")) &&
            !planned(record, "repeats") && is_selected(record, item)) {
            json_array_append(*selected, record);
        }
    }
    return HB_OK;
}

static bool same_problem(const json_t *item, const json_t *a, const json_t *b) {
    bool same = hb_json_is(a, "algorithm", hb_json_text(b, "algorithm")) &&
                hb_json_is(a, "data_hash", hb_json_text(b, "data_hash")) &&
                same_value(json_object_get(a, "seed"), json_object_get(b, "seed"));
    const char *name;
    const json_t *value;
    json_object_foreach(json_object_get(a, "params"), name, value) {
        const bool may_differ = strcmp(name, "design") == 0 ||
                                json_object_get(json_object_get(item, "subject"), name) ||
                                json_object_get(json_object_get(item, "baseline"), name);
        same = same && (may_differ || has_value(b, name, value));
    }
    return same;
}

static double time_or_infinity(const json_t *record) {
    return hb_case_counts(record) ? hb_json_number(record, "seconds") : INFINITY;
}

const json_t *hb_case_baseline(const json_t *selected, const json_t *item, const json_t *subject) {
    const json_t *best = NULL;
    for (size_t i = 0; i < json_array_size(selected); i++) {
        const json_t *other = json_array_get(selected, i);
        if (other != subject && hb_case_matches(other, json_object_get(item, "baseline")) &&
            same_problem(item, subject, other) &&
            (!best || time_or_infinity(other) < time_or_infinity(best))) {
            best = other;
        }
    }
    return best;
}

double hb_case_size(const json_t *record) {
    return hb_json_number(record, "n_rows") * hb_json_number(record, "n_cols");
}

bool hb_case_is_at(const json_t *selected, const json_t *record, const char *at) {
    const int sign = (strcmp(at, "largest") == 0) - (strcmp(at, "smallest") == 0);
    for (size_t i = 0; i < json_array_size(selected); i++) {
        const json_t *other = json_array_get(selected, i);
        if (hb_json_is(other, "dataset", hb_json_text(record, "dataset")) &&
            sign * (hb_case_size(other) - hb_case_size(record)) > 0) {
            return false;
        }
    }
    return true;
}

bool hb_case_over_cap(const json_t *record) {
    return json_is_true(json_object_get(record, "out_of_memory")) &&
           hb_json_number(record, "device_memory") > 0;
}

const char *hb_case_stands_in_for(const json_t *record) {
    const char *data = hb_json_text(planned(record, "source"), "data");
    return hb_is_stand_in(data) ? data + strlen(HB_STAND_IN) : NULL;
}

json_t *hb_case_experiment(const json_t *record) {
    const char *name = json_string_value(json_array_get(planned(record, "experiments"), 0));
    return json_sprintf("%s%s", name ? name : "", hb_case_stands_in_for(record) ? " (stand-in)" : "");
}
