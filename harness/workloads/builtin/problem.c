#include "harness/workloads/builtin/problem.h"

hb_status hb_builtin_case_read(const hb_case *one, hb_builtin_case *known) {
    static const hb_variant contender = {.name = "contender"};
    known->variant = &contender;
    HB_TRY(one->command ? HB_OK : hb_variant_find(one->variant, &known->variant));
    HB_TRY(hb_algorithm_find(one->workload, &known->algorithm));
    const hb_param_spec *specs = known->algorithm->params;
    known->problem = (hb_problem){.seed = (uint64_t)one->seed, .params = hb_params_defaults(specs)};
    for (int i = 0; specs[i].name; i++) {
        const hb_value value = hb_values_get(one->params, specs[i].name);
        if (value.kind == HB_VALUE_TEXT) {
            HB_TRY(hb_params_parse(&known->problem.params, specs[i].name, value.text));
        } else if (!isnan(hb_value_number(value))) {
            known->problem.params.values[i] = hb_value_number(value);
        }
    }
    return HB_OK;
}

hb_problem hb_problem_with(const hb_builtin_case *known, const hb_case *one, const hb_dataset *dataset) {
    const bool predicts =
        known->algorithm->role != HB_CLUSTERER ||
        (known->algorithm->labels_test_rows && hb_values_have(one->plan.source.options, "test"));
    hb_problem problem = known->problem;
    problem.train = dataset->train;
    problem.test = predicts && dataset->test.total ? dataset->test : (hb_matrix){0};
    problem.centres = dataset->centres;
    problem.classes = dataset->class_count;
    return problem;
}

hb_value hb_param_value(const hb_params *params, int position) {
    const hb_param_spec *spec = &params->specs[position];
    const double value = params->values[position];
    return isnan(value) || spec->kind == HB_PARAM_REAL ? hb_real(spec->name, value)
           : spec->kind == HB_PARAM_CHOICE             ? hb_text(spec->name, spec->choices[(int)value])
                                                       : hb_integer(spec->name, (int64_t)value);
}

hb_values hb_params_values(hb_arena *arena, const hb_params *params, const hb_variant *variant) {
    hb_values values = {0};
    for (int i = 0; params->specs[i].name; i++) {
        if (!params->specs[i].variants || hb_position(params->specs[i].variants, variant->name) >= 0) {
            HB_ADD(arena, values, hb_param_value(params, i));
        }
    }
    return values;
}

hb_values hb_neutral_params(hb_arena *arena, const hb_algorithm *algorithm) {
    hb_params params = hb_params_defaults(algorithm->params);
    hb_values neutral = {0};
    for (int i = 0; params.specs[i].name; i++) {
        if (params.specs[i].neutral &&
            hb_params_parse(&params, params.specs[i].name, params.specs[i].neutral) == HB_OK) {
            HB_ADD(arena, neutral, hb_param_value(&params, i));
        }
    }
    return neutral;
}
