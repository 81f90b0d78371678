#include "plots/names.h"

#include "plots/format.h"
#include "results/claims/selection.h"

#include <inttypes.h>

hb_values hb_case_setting(hb_arena *arena, const hb_case *one) {
    hb_values setting = {0};
    if (one->n_rows > 0) {
        setting = HB_VALUES(arena, hb_integer("rows", one->n_rows), hb_integer("columns", one->n_cols));
    }
    HB_EACH (param, one->params) {
        if (!hb_is_tuning(one, param.name)) {
            hb_values_set(arena, &setting, param);
        }
    }
    if (one->seed != HB_NONE && (*one->dataset || one->seed != 1)) {
        hb_values_set(arena, &setting, hb_integer("seed", one->seed));
    }
    return setting;
}

const char *hb_case_subject(hb_arena *arena, const hb_case *one) {
    return hb_join(arena, one->workload, " on ", one->dataset);
}

const char *hb_case_extent(hb_arena *arena, const hb_case *one) {
    return one->n_rows > 0 ? hb_format(arena, "%" PRId64 " × %" PRId64, one->n_rows, one->n_cols)
                           : hb_describe(arena, hb_object(NULL, hb_case_setting(arena, one)));
}

/* What a group of cases has shown of some named values. */
typedef struct {
    hb_values first;  /* of each name, the first that was not null */
    hb_texts varying; /* the names that have had another value since */
} variety;

static void note(hb_arena *arena, hb_map *groups, const char *key, hb_values values) {
    variety *seen = hb_map_ensure(arena, groups, key, sizeof *seen);
    HB_EACH (value, values) {
        if (!hb_values_have(seen->first, value.name)) {
            hb_values_set(arena, &seen->first, value);
        } else if (value.kind != HB_VALUE_NULL &&
                   !hb_value_equal(value, hb_values_get(seen->first, value.name))) {
            hb_texts_include(arena, &seen->varying, value.name);
        }
    }
}

/* Those of the values that another case of the group has otherwise. */
static hb_values telling(hb_arena *arena, const hb_map *groups, const char *key, hb_values values) {
    const variety *seen = hb_map_get(groups, key);
    hb_values found = {0};
    HB_EACH (value, seen ? values : found) {
        if (hb_texts_have(seen->varying, value.name)) {
            HB_ADD(arena, found, value);
        }
    }
    return found;
}

struct hb_surroundings {
    hb_map placements;  /* by variant */
    hb_map datasets;    /* by workload */
    hb_map settings;    /* by workload and dataset */
    hb_map look_alikes; /* settings, by short name */
    hb_map problems;    /* problem ids, by short name and setting */
    hb_map namesakes;   /* the same, by workload, dataset and setting */
};

static hb_values placement_of(hb_arena *arena, const hb_case *one) {
    return HB_VALUES(arena, one->ranks > 0 ? hb_integer("rank", one->ranks) : hb_null("rank"),
                     one->threads > 0 ? hb_integer("thread", one->threads) : hb_null("thread"),
                     hb_text("device", one->device));
}

static const char *short_name(hb_arena *arena, const hb_case *one) {
    const char *name = hb_join(arena, one->workload, " ", hb_case_dataset_stem(arena, one));
    return one->n_rows > 0 ? hb_format(arena, "%s %" PRId64 "×%" PRId64, name, one->n_rows, one->n_cols)
                           : name;
}

static const char *setting_key(hb_arena *arena, const char *name, const hb_case *one) {
    const hb_value setting = hb_object(NULL, hb_case_setting(arena, one));
    return hb_join(arena, name, "/", hb_describe(arena, hb_value_sorted(arena, setting)));
}

static hb_values identity_of(hb_arena *arena, const hb_case *one) {
    return HB_VALUES(arena, hb_text("id", one->problem_id));
}

/* NULL, unless a problem of the same name and setting has other data. */
static const char *telling_data(hb_arena *arena, const hb_map *groups, const char *name, const hb_case *one) {
    const bool tells = one->data_hash &&
                       telling(arena, groups, setting_key(arena, name, one), identity_of(arena, one)).count;
    return tells ? hb_format(arena, "data=%.6s", one->data_hash) : NULL;
}

const hb_surroundings *hb_survey(hb_arena *arena, hb_cases cases) {
    hb_surroundings *among = hb_allocate(arena, 1, sizeof *among);
    HB_EACH (one, cases) {
        const hb_values setting = hb_case_setting(arena, one);
        note(arena, &among->placements, one->variant, placement_of(arena, one));
        note(arena, &among->datasets, one->workload, HB_VALUES(arena, hb_text("dataset", one->dataset)));
        note(arena, &among->settings, hb_case_subject(arena, one), setting);
        note(arena, &among->look_alikes, short_name(arena, one), setting);
        note(arena, &among->problems, setting_key(arena, short_name(arena, one), one),
             identity_of(arena, one));
        note(arena, &among->namesakes, setting_key(arena, hb_case_subject(arena, one), one),
             identity_of(arena, one));
    }
    return among;
}

const char *hb_case_label(hb_arena *arena, const hb_surroundings *among, const hb_case *one) {
    const hb_values placement = placement_of(arena, one);
    const hb_values varying =
        among ? telling(arena, &among->placements, one->variant, placement) : (hb_values){0};
    const char *label = hb_join(arena, one->variant, ", ", hb_case_design(one));
    HB_EACH (name, one->tuning) {
        const hb_values tuning = HB_VALUES(arena, hb_values_get(one->params, name));
        label = hb_join(arena, label, ", ", hb_describe(arena, hb_object(NULL, tuning)));
    }
    HB_EACH (count, placement) {
        /* A GPU's threads only feed it, and a skipped case was never given its GPU. */
        const bool matters =
            hb_same(count.name, "rank") || !(one->device || hb_case_is(one, HB_CASE_SKIPPED));
        if (count.kind == HB_VALUE_INTEGER &&
            ((count.integer > 1 && matters) || hb_values_have(varying, count.name))) {
            label = hb_format(arena, "%s, %" PRId64 " %s%s", label, count.integer, count.name,
                              count.integer == 1 ? "" : "s");
        }
    }
    label = hb_join(arena, label, ", ", hb_values_have(varying, "device") ? one->device : NULL);
    return one->device_memory > 0
               ? hb_format(arena, "%s, %s cap", label, hb_bytes(arena, (double)one->device_memory))
               : label;
}

/* Where both ran on their machine's first GPU, the differences in hardware name the two, and no row needs to.
 */
static bool on_first_gpus(const hb_case *a, const hb_case *b) {
    return a->device && b->device && !a->plan.opencl && !b->plan.opencl && a->plan.gpu <= 0 &&
           b->plan.gpu <= 0;
}

const char *hb_pair_label(hb_arena *arena, const hb_case *a, const hb_case *b) {
    HB_SCOPED_ARENA(scratch);
    hb_case other = *b;
    other.device = on_first_gpus(a, b) ? a->device : b->device;
    const hb_surroundings *both =
        hb_survey(&scratch, (hb_cases){(hb_case *[]){(hb_case *)a, &other}, .count = 2});
    const char *first = hb_case_label(&scratch, both, a), *second = hb_case_label(&scratch, both, b);
    return hb_copy_text(arena, hb_join(&scratch, first, " → ", hb_same(first, second) ? NULL : second));
}

const char *hb_problem_name(hb_arena *arena, const hb_surroundings *among, const hb_case *one) {
    const hb_values setting = hb_case_setting(arena, one);
    const char *name = short_name(arena, one);
    name = hb_join(arena, name, " ",
                   hb_describe(arena, hb_object(NULL, telling(arena, &among->look_alikes, name, setting))));
    return hb_join(arena, name, " ", telling_data(arena, &among->problems, short_name(arena, one), one));
}

const char *hb_case_name(hb_arena *arena, const hb_surroundings *among, const hb_case *one) {
    const hb_values dataset =
        telling(arena, &among->datasets, one->workload, HB_VALUES(arena, hb_text("dataset", one->dataset)));
    const hb_values setting =
        telling(arena, &among->settings, hb_case_subject(arena, one), hb_case_setting(arena, one));
    const char *name = hb_join(arena, one->workload, " ", hb_case_label(arena, among, one));
    name = hb_join(arena, name, ", ", dataset.count ? one->dataset : NULL);
    name = hb_join(arena, name, ", ", hb_describe(arena, hb_object(NULL, setting)));
    return hb_join(arena, name, ", ",
                   telling_data(arena, &among->namesakes, hb_case_subject(arena, one), one));
}

const char *hb_case_experiment(hb_arena *arena, const hb_case *one) {
    return hb_format(arena, "%s%s", one->plan.experiments.count ? one->plan.experiments.items[0] : "",
                     hb_case_generated_for(one) ? " (stand-in)" : "");
}
