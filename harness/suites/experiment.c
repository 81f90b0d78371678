#include "harness/suites/experiment.h"

#include "algos/algorithm.h"
#include "core/files.h"

const char *hb_experiment_folder(hb_arena *arena, const hb_experiment *experiment) {
    return hb_real_path(arena, hb_format(arena, "%s.", hb_or(experiment->folder, "")));
}

hb_experiment *hb_experiment_overlay(hb_arena *arena, const hb_experiment *lower,
                                     const hb_experiment *upper) {
    hb_experiment *both =
        HB_MAKE(arena, hb_experiment, hb_or(upper->name, lower->name), hb_or(upper->folder, lower->folder),
                upper->arguments, .origins = hb_values_copy(arena, lower->origins));
    hb_values_update(arena, &both->origins, upper->origins);
    for (hb_setting setting = 0; setting < HB_SETTINGS; setting++) {
        const bool named = hb_settings[setting].shape >= HB_PARAMETER;
        both->of[setting] =
            hb_values_copy(arena, (named || !hb_is_set(upper, setting) ? lower : upper)->of[setting]);
        if (named) {
            hb_values_update(arena, &both->of[setting], upper->of[setting]);
        }
    }
    return both;
}

static hb_status check_values(const hb_algorithm *algorithm, hb_value param) {
    hb_params params = hb_params_defaults(algorithm->params);
    HB_EACH (value, param.members) {
        if (hb_params_parse(&params, param.name, value.text) != HB_OK) {
            return HB_FAIL(HB_BAD_INPUT, "%s: %s", algorithm->name, hb_error());
        }
    }
    return HB_OK;
}

static bool has_placeholder(const hb_experiment *experiment, const char *name) {
    static const hb_setting filled[] = {HB_SET_PROGRAM, HB_SET_CHECK, HB_SET_ANSWER_FILE};
    HB_SCOPED_ARENA(scratch);
    bool found = false;
    for (size_t i = 0; i < HB_COUNT(filled); i++) {
        HB_EACH (value, experiment->of[filled[i]]) {
            found |= strstr(value.text, hb_format(&scratch, "{%s}", name)) != NULL;
        }
    }
    return found;
}

static hb_status check_param(const hb_experiment *experiment, hb_value param, bool *known) {
    if (hb_runs_programs(experiment)) {
        *known |= has_placeholder(experiment, param.name) ||
                  hb_setting_names(experiment, HB_SET_FORMAT, "hetbench");
        return HB_OK;
    }
    for (const hb_algorithm *const *algorithm = hb_algorithms; *algorithm; algorithm++) {
        if ((!hb_is_set(experiment, HB_SET_ALGO) ||
             hb_setting_names(experiment, HB_SET_ALGO, (*algorithm)->name)) &&
            hb_params_find((*algorithm)->params, param.name) >= 0) {
            *known = true;
            HB_TRY(check_values(*algorithm, param));
        }
    }
    return HB_OK;
}

hb_status hb_experiments_check_params(hb_experiments experiments, hb_values params) {
    HB_EACH (param, params) {
        bool known = false, built_in = false;
        HB_EACH (experiment, experiments) {
            HB_TRY(check_param(experiment, param, &known));
            built_in |= !hb_runs_programs(experiment);
        }
        if (!known && !built_in) {
            return HB_FAIL(HB_BAD_INPUT, "no command has the placeholder {%s}", param.name);
        }
        if (!known) {
            return HB_FAIL(HB_BAD_INPUT,
                           "unknown parameter '%s'; `hetbench list algorithms` shows each one's", param.name);
        }
    }
    return HB_OK;
}

hb_status hb_experiments_check_variants(hb_experiments experiments, const hb_experiment *experiment) {
    HB_EACH (name, experiment->of[HB_SET_VARIANT]) {
        bool known = hb_same(name.text, "all"), built_in = false;
        HB_EACH (other, experiments) {
            known |= hb_values_have(other->of[HB_SET_CONTENDER], name.text) ||
                     hb_values_have(other->of[HB_SET_PROGRAM], name.text);
            built_in |= !hb_runs_programs(other);
        }
        const hb_variant *variant;
        HB_TRY(known      ? HB_OK
               : built_in ? hb_variant_find(name.text, &variant)
                          : HB_FAIL(HB_BAD_INPUT, "no program is named '%s'", name.text));
    }
    return HB_OK;
}

hb_status hb_experiment_check_contenders(const hb_experiment *experiment) {
    HB_EACH (contender, experiment->of[HB_SET_CONTENDER]) {
        const hb_variant *variant;
        if (hb_same(contender.name, "all") || hb_variant_find(contender.name, &variant) == HB_OK) {
            return HB_FAIL(HB_BAD_INPUT, "the name '%s' is taken by hetbench's variants", contender.name);
        }
    }
    return HB_OK;
}

static bool suite_names(hb_experiments suite, hb_setting setting, const char *text) {
    bool found = false;
    HB_EACH (experiment, suite) {
        found |= hb_setting_names(experiment, setting, text);
    }
    return found;
}

/* A value that the suite names stays with the experiments that name it. Any other goes to all of them. */
static hb_values narrowed(hb_arena *arena, hb_experiments suite, const hb_experiment *original,
                          hb_setting setting, hb_values wanted) {
    hb_values kept = {0};
    HB_EACH (value, wanted) {
        const bool named = suite_names(suite, setting, value.text) || suite_names(suite, setting, "all");
        if (!named || !hb_is_set(original, setting) || hb_same(value.text, "all") ||
            hb_setting_names(original, setting, "all") || hb_setting_names(original, setting, value.text)) {
            HB_ADD(arena, kept, value);
        }
    }
    return kept;
}

/* The command line's --variant leaves out the suite's contenders that it does not name. */
static void narrow_contenders(hb_arena *arena, const hb_experiment *options, hb_experiment *experiment) {
    if (!hb_is_set(options, HB_SET_VARIANT) || hb_setting_names(options, HB_SET_VARIANT, "all")) {
        return;
    }
    hb_values *contenders = &experiment->of[HB_SET_CONTENDER];
    HB_EACH (contender, *contenders) {
        if (!hb_setting_names(options, HB_SET_VARIANT, contender.name) &&
            !hb_values_have(options->of[HB_SET_CONTENDER], contender.name)) {
            *contenders = hb_values_without(arena, *contenders, contender.name);
        }
    }
}

/* A suite's labels, test rows and columns describe its own data, not what replaces it. */
static void forget_data_settings(const hb_experiment *original, const hb_experiment *options,
                                 hb_experiment *experiment) {
    bool replaced = false;
    HB_EACH (data, experiment->of[HB_SET_DATA]) {
        replaced |= hb_is_set(original, HB_SET_DATA) && !hb_setting_names(original, HB_SET_DATA, data.text);
    }
    for (hb_setting setting = 0; replaced && setting < HB_SETTINGS; setting++) {
        if ((HB_DATA_SETTINGS | HB_ONLY(HB_SET_COLS)) & HB_ONLY(setting)) {
            experiment->of[setting] = options->of[setting];
        }
    }
}

hb_status hb_experiments_apply(hb_arena *arena, hb_experiments suite, const hb_experiment *options,
                               hb_experiments *experiments) {
    static const hb_setting selectors[] = {HB_SET_ALGO, HB_SET_VARIANT, HB_SET_DATA};
    *experiments = (hb_experiments){0};
    HB_EACH (original, suite) {
        hb_experiment *experiment = hb_experiment_overlay(arena, original, options);
        narrow_contenders(arena, options, experiment);
        bool kept = !hb_runs_programs(original) || !hb_is_set(options, HB_SET_ALGO);
        for (const hb_setting *setting = selectors; setting < selectors + HB_COUNT(selectors); setting++) {
            if (hb_is_set(options, *setting)) {
                experiment->of[*setting] = narrowed(arena, suite, original, *setting, options->of[*setting]);
                kept &= hb_is_set(experiment, *setting);
            }
        }
        forget_data_settings(original, options, experiment);
        if (kept) {
            HB_ADD(arena, *experiments, experiment);
        }
    }
    if (!experiments->count) {
        return HB_FAIL(HB_BAD_INPUT,
                       "no experiment of the suite has that --algo, --variant and --data together");
    }
    return hb_experiments_check_params(*experiments, options->of[HB_SET_PARAM]);
}

hb_status hb_experiments_refuse_sim(hb_experiments experiments) {
    return suite_names(experiments, HB_SET_DEVICE, "sim")
               ? HB_FAIL(HB_BAD_INPUT, "the device sim is for `fit` only: its times say nothing about a GPU")
               : HB_OK;
}

hb_status hb_experiment_blame(const hb_experiment *experiment, hb_setting setting, const char *text) {
    const char *origin = hb_value_text(hb_values_get(experiment->origins, text));
    return HB_FAIL(HB_BAD_INPUT, "%s%s%s: %s", hb_or(origin, ""), origin ? ": " : "--",
                   hb_settings[setting].name, hb_error());
}
