/* How one experiment's settings are laid over another's. */
#include "harness/plan/experiment.h"

#include "harness/contenders/choice.h"

#include <string.h>

hb_status hb_experiment_overlay(json_t *experiment, const json_t *upper) {
    HB_SCOPED_ARENA(scratch);
    json_t *copy;
    HB_TRY(hb_json_own(&scratch, json_deep_copy(upper), &copy));
    return json_object_update_recursive(experiment, copy) == 0 ? HB_OK
                                                               : HB_FAIL(HB_NO_MEMORY, "out of host memory");
}

static hb_status check_values(const hb_algorithm *algorithm, const char *name, const json_t *values) {
    hb_params params = hb_params_defaults(algorithm->params);
    for (size_t i = 0; i < json_array_size(values); i++) {
        if (hb_params_parse(&params, name, json_string_value(json_array_get(values, i))) != HB_OK) {
            return HB_FAIL(HB_BAD_INPUT, "%s: %s", algorithm->name, hb_error());
        }
    }
    return HB_OK;
}

static bool runs(const json_t *experiments, const hb_algorithm *algorithm) {
    bool found = false;
    for (size_t i = 0; i < json_array_size(experiments); i++) {
        const json_t *named = json_object_get(json_array_get(experiments, i), "algo");
        found |= !named || hb_json_names(named, algorithm->name);
    }
    return found;
}

hb_status hb_experiment_check_params(const json_t *experiments, json_t *params) {
    const char *name;
    json_t *values;
    json_object_foreach(params, name, values) {
        bool known = false;
        for (const hb_algorithm *const *algorithm = hb_algorithms; *algorithm; algorithm++) {
            if (runs(experiments, *algorithm) && hb_params_find((*algorithm)->params, name) >= 0) {
                known = true;
                HB_TRY(check_values(*algorithm, name, values));
            }
        }
        if (!known) {
            return HB_FAIL(HB_BAD_INPUT,
                           "unknown parameter '%s'; `hetbench list algorithms` shows each one's", name);
        }
    }
    return HB_OK;
}

static bool suite_names(const json_t *suite, const char *key, const json_t *value) {
    bool found = false;
    for (size_t i = 0; i < json_array_size(suite); i++) {
        found |= hb_json_holds(json_object_get(json_array_get(suite, i), key), value);
    }
    return found;
}

/* A value that the suite names stays with the experiments that name it. Any other goes to all of them. */
static hb_status narrow(const json_t *suite, const json_t *original, const char *key, json_t *experiment) {
    const json_t *own = json_object_get(original, key);
    json_t *wanted = json_object_get(experiment, key), *all;
    HB_SCOPED_ARENA(scratch);
    HB_TRY(hb_json_own(&scratch, json_string("all"), &all));
    for (size_t i = json_array_size(wanted); own && !hb_json_holds(own, all) && i-- > 0;) {
        const json_t *value = json_array_get(wanted, i);
        const bool named = suite_names(suite, key, value) || suite_names(suite, key, all);
        if (named && !json_equal(value, all) && !hb_json_holds(own, value)) {
            json_array_remove(wanted, i);
        }
    }
    return HB_OK;
}

/* A suite's labels, test rows and columns describe its own data, not what replaces it. */
static void forget_data_settings(const json_t *original, const json_t *options, json_t *experiment) {
    const json_t *own = json_object_get(original, "data"), *data = json_object_get(experiment, "data");
    bool replaced = false;
    for (size_t i = 0; own && i < json_array_size(data); i++) {
        replaced |= !hb_json_holds(own, json_array_get(data, i));
    }
    for (const struct argp_option *option = hb_data_option_list; replaced && option->name; option++) {
        if (!json_object_get(options, option->name)) {
            json_object_del(experiment, option->name);
        }
    }
    if (replaced && !json_object_get(options, "cols")) {
        json_object_del(experiment, "cols");
    }
}

hb_status hb_experiments_apply(hb_arena *arena, const json_t *suite, const json_t *options,
                               json_t **experiments) {
    static const char *const selectors[] = {"algo", "variant", "data"};
    HB_TRY(hb_json_own(arena, json_array(), experiments));
    for (size_t i = 0; i < json_array_size(suite); i++) {
        const json_t *original = json_array_get(suite, i);
        json_t *experiment;
        HB_TRY(hb_json_own(arena, json_deep_copy(original), &experiment));
        HB_TRY(hb_experiment_overlay(experiment, options));
        hb_contenders_narrow(experiment, options);
        bool kept = true;
        for (size_t s = 0; s < HB_COUNT(selectors); s++) {
            if (json_object_get(options, selectors[s])) {
                HB_TRY(narrow(suite, original, selectors[s], experiment));
                kept &= json_array_size(json_object_get(experiment, selectors[s])) > 0;
            }
        }
        forget_data_settings(original, options, experiment);
        if (kept) {
            HB_TRY(hb_json_append(*experiments, json_incref(experiment)));
        }
    }
    if (!json_array_size(*experiments)) {
        return HB_FAIL(HB_BAD_INPUT,
                       "no experiment of the suite has that --algo, --variant and --data together");
    }
    return hb_experiment_check_params(*experiments, json_object_get(options, "param"));
}

hb_status hb_experiments_refuse_sim(const json_t *experiments) {
    for (size_t i = 0; i < json_array_size(experiments); i++) {
        if (hb_json_names(json_object_get(json_array_get(experiments, i), "device"), "sim")) {
            return HB_FAIL(HB_BAD_INPUT,
                           "the device sim is for `fit` only: its times say nothing about a GPU");
        }
    }
    return HB_OK;
}
