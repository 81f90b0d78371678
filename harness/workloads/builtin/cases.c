#include "harness/workloads/builtin/cases.h"

#include "harness/suites/experiment.h"
#include "harness/workloads/builtin/placement.h"
#include "harness/workloads/builtin/problem.h"

#include <unistd.h>

/* In the table's order, so that the oracle and the baseline come before what is compared with them.
 * All contenders run, unless `variant` names some. */
static hb_values variants_of(hb_arena *arena, const hb_experiment *experiment) {
    hb_values variants = {0};
    for (const hb_variant *variant = hb_variants; variant->name; variant++) {
        if (hb_is_set(experiment, HB_SET_VARIANT)
                ? hb_setting_names(experiment, HB_SET_VARIANT, variant->name) ||
                      hb_setting_names(experiment, HB_SET_VARIANT, "all")
                : !variant->textbook) {
            HB_ADD(arena, variants, hb_text(NULL, variant->name));
        }
    }
    bool chosen = false;
    HB_EACH (contender, experiment->of[HB_SET_CONTENDER]) {
        chosen |= hb_setting_names(experiment, HB_SET_VARIANT, contender.name);
    }
    HB_EACH (contender, experiment->of[HB_SET_CONTENDER]) {
        if (!chosen || hb_setting_names(experiment, HB_SET_VARIANT, contender.name)) {
            HB_ADD(arena, variants, hb_text(NULL, contender.name));
        }
    }
    return variants;
}

static hb_status span(hb_arena *arena, const hb_experiment *experiment, const hb_algorithm *algorithm,
                      hb_grid_points *points) {
    const hb_values variants = variants_of(arena, experiment);
    *points = variants.count ? hb_grid(arena)
                             : (hb_grid_points){0}; /* it may name only other experiments' commands */
    HB_TRY(HB_CROSS(arena, points, data, experiment->of[HB_SET_DATA]));
    HB_TRY(HB_CROSS(arena, points, cols, experiment->of[HB_SET_COLS]));
    HB_TRY(HB_CROSS(arena, points, rows, experiment->of[HB_SET_ROWS]));
    for (const hb_param_spec *spec = algorithm->params; spec->name; spec++) {
        HB_TRY(hb_cross_param(arena, points, hb_values_get(experiment->of[HB_SET_PARAM], spec->name)));
    }
    HB_TRY(HB_CROSS(arena, points, variant, variants));
    HB_TRY(HB_CROSS(arena, points, ranks, experiment->of[HB_SET_RANKS]));
    HB_TRY(HB_CROSS(arena, points, threads, experiment->of[HB_SET_THREADS]));
    return HB_CROSS(arena, points, device, hb_devices_of(arena, experiment));
}

/* Equal sources are loaded once, so a source holds only what can change the rows. */
hb_source hb_source_of(hb_arena *arena, const hb_experiment *experiment, const char *data) {
    hb_source source = {data, HB_NONE, HB_NONE,
                        .options = hb_experiment_values(arena, experiment, HB_DATA_SETTINGS)};
    HB_EACH (rows, hb_dataset_is_generator(data) && !strstr(data, "rows=") ? experiment->of[HB_SET_ROWS]
                                                                           : (hb_values){0}) {
        source.default_rows = hb_max(source.default_rows, rows.integer);
    }
    return source;
}

static hb_status describe_case(hb_arena *arena, const hb_experiment *experiment,
                               const hb_algorithm *algorithm, const hb_grid_point *point, hb_case *one) {
    one->workload = algorithm->name;
    one->revision = algorithm->revision ? algorithm->revision : HB_NONE;
    one->variant = point->variant.text;
    one->command = hb_value_text(hb_values_get(experiment->of[HB_SET_CONTENDER], one->variant));
    one->params = point->params;
    hb_builtin_case known;
    HB_TRY(hb_builtin_case_read(one, &known));
    one->params = hb_params_values(arena, &known.problem.params, known.variant);

    hb_plan *plan = &one->plan;
    const char *data = point->data.text, *normalize = hb_setting_text(experiment, HB_SET_NORMALIZE);
    HB_EACH (param, point->params) {
        HB_ADD(arena, plan->given_params, param.name);
    }
    plan->rows = point->rows.kind ? point->rows.integer : HB_NONE;
    plan->normalize = hb_same(normalize, "none") ? NULL : normalize;
    plan->launcher = hb_setting_text(experiment, HB_SET_LAUNCHER);
    plan->source = hb_source_of(arena, experiment, data);
    if (!algorithm->takes_centres) { /* they would change the data's hash, and so the problem's id */
        plan->source.options =
            hb_values_without(arena, plan->source.options, hb_settings[HB_SET_CENTRES].name);
    }
    plan->source.cols = point->cols.kind ? point->cols.integer : HB_NONE;
    plan->source.last_column =
        algorithm->role == HB_CLASSIFIER && !hb_dataset_is_generator(data) && access(data, F_OK) == 0;
    return hb_place_case(arena, experiment, point, &known, one);
}

static hb_status check_settings(const hb_experiment *experiment) {
    for (hb_setting setting = HB_SET_PROGRAM; setting < HB_SETTINGS; setting++) {
        if (hb_is_set(experiment, setting)) {
            hb_set_error("it is for an experiment that has a program");
            return hb_experiment_blame(experiment, setting, hb_setting_text(experiment, setting));
        }
    }
    if (!hb_is_set(experiment, HB_SET_DATA)) {
        return experiment->name
                   ? HB_FAIL(HB_BAD_INPUT, "the suite's [%s] names no data", experiment->name)
                   : HB_FAIL(HB_BAD_INPUT, "--data D is needed: a file, a catalogue name or a generator");
    }
    return hb_experiment_check_contenders(experiment);
}

hb_status hb_plan_algorithms(hb_arena *arena, const hb_experiment *experiment, hb_cases *cases) {
    HB_TRY(check_settings(experiment));
    for (const hb_algorithm *const *algorithm = hb_algorithms; *algorithm; algorithm++) {
        if (hb_is_set(experiment, HB_SET_ALGO) &&
            !hb_setting_names(experiment, HB_SET_ALGO, (*algorithm)->name)) {
            continue;
        }
        HB_SCOPED_ARENA(scratch);
        hb_grid_points points;
        HB_TRY(span(&scratch, experiment, *algorithm, &points));
        HB_EACH (point, points) {
            hb_case *one = hb_case_new(arena, experiment);
            HB_TRY(describe_case(arena, experiment, *algorithm, &point, one));
            HB_ADD(arena, *cases, one);
        }
    }
    return HB_OK;
}
