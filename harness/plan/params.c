#include "harness/plan/params.h"

#include <math.h>
#include <string.h>

json_t *hb_param_to_json(const hb_params *params, int position) {
    const hb_param_spec *spec = &params->specs[position];
    const double value = params->values[position];
    if (isnan(value)) {
        return json_null();
    }
    if (spec->kind == HB_PARAM_CHOICE) {
        return json_string(spec->choices[(int)value]);
    }
    return spec->kind == HB_PARAM_INTEGER ? json_integer((json_int_t)value) : json_real(value);
}

static bool applies(const hb_param_spec *spec, const hb_variant *variant) {
    bool found = !spec->variants;
    for (const char *const *name = spec->variants; name && *name; name++) {
        found |= strcmp(*name, variant->name) == 0;
    }
    return found;
}

json_t *hb_params_to_json(const hb_params *params, const hb_variant *variant) {
    json_t *object = json_object();
    for (int i = 0; params->specs[i].name; i++) {
        if (applies(&params->specs[i], variant) &&
            json_object_set_new(object, params->specs[i].name, hb_param_to_json(params, i)) != 0) {
            json_decref(object);
            return NULL;
        }
    }
    return object;
}

hb_status hb_case_problem(const json_t *planned, const hb_algorithm **algorithm, hb_problem *problem) {
    HB_TRY(hb_algorithm_find(hb_json_text(planned, "algorithm"), algorithm));
    const hb_param_spec *specs = (*algorithm)->params;
    *problem =
        (hb_problem){.seed = (uint64_t)hb_json_integer(planned, "seed"), .params = hb_params_defaults(specs)};
    for (int i = 0; specs[i].name; i++) {
        const json_t *value = json_object_get(json_object_get(planned, "params"), specs[i].name);
        if (json_is_string(value)) {
            HB_TRY(hb_params_parse(&problem->params, specs[i].name, json_string_value(value)));
        } else if (json_is_number(value)) {
            problem->params.values[i] = json_number_value(value);
        }
    }
    return HB_OK;
}
