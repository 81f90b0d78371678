#include "algos/params.h"
#include "core/number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

hb_params hb_params_defaults(const hb_param_spec *specs) {
    hb_params params = {.specs = specs};
    for (int i = 0; specs[i].name; i++) {
        params.values[i] = NAN;
        if (specs[i].preset && hb_params_parse(&params, specs[i].name, specs[i].preset) != HB_OK) {
            abort(); /* the defaults are fixed in the algorithm's code */
        }
    }
    return params;
}

int hb_params_find(const hb_param_spec *specs, const char *name) {
    for (int i = 0; specs[i].name; i++) {
        if (strcmp(specs[i].name, name) == 0) {
            return i;
        }
    }
    return -1;
}

static hb_status parse_choice(const hb_param_spec *spec, const char *text, double *value) {
    for (int i = 0; spec->choices[i]; i++) {
        if (strcmp(spec->choices[i], text) == 0) {
            *value = i;
            return HB_OK;
        }
    }
    hb_set_error("'%s' is none of %s", text, spec->choices[0]);
    for (int i = 1; spec->choices[i]; i++) {
        hb_set_error("%s, %s", hb_error(), spec->choices[i]);
    }
    return HB_BAD_INPUT;
}

static hb_status parse_number(const hb_param_spec *spec, const char *text, double *value) {
    if (spec->kind == HB_PARAM_INTEGER) {
        int64_t count;
        HB_TRY(hb_parse_count(text, &count));
        *value = (double)count;
    } else {
        HB_TRY(hb_parse_real(text, value));
    }
    if (!(*value >= spec->least && *value <= spec->most)) {
        return HB_FAIL(HB_BAD_INPUT, "%s is not between %.10g and %.10g", text, spec->least, spec->most);
    }
    return HB_OK;
}

hb_status hb_params_parse(hb_params *params, const char *name, const char *text) {
    const int position = hb_params_find(params->specs, name);
    if (position < 0) {
        return HB_FAIL(HB_BAD_INPUT, "unknown parameter '%s'; `hetbench list algorithms` shows them", name);
    }
    const hb_param_spec *spec = &params->specs[position];
    double value;
    if ((spec->kind == HB_PARAM_CHOICE ? parse_choice : parse_number)(spec, text, &value) != HB_OK) {
        return HB_FAIL(HB_BAD_INPUT, "parameter %s: %s", name, hb_error());
    }
    params->values[position] = value;
    return HB_OK;
}

const char *hb_params_format(const hb_params *params, int position, char text[HB_PARAM_TEXT]) {
    const hb_param_spec *spec = &params->specs[position];
    const double value = params->values[position];
    if (spec->kind == HB_PARAM_CHOICE) {
        snprintf(text, HB_PARAM_TEXT, "%s", spec->choices[(int)value]);
        return text;
    }
    return hb_format_real(value, text);
}
