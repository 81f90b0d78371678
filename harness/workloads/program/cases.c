#include "harness/workloads/program/cases.h"

#include "core/files.h"
#include "core/fingerprint.h"
#include "core/number.h"
#include "harness/machine/host.h"
#include "harness/suites/experiment.h"
#include "harness/workloads/grid.h"
#include "harness/workloads/program/placeholders.h"
#include "results/model/identity.h"
#include "variants/gpu.h"

#include <ctype.h>

/* One of an experiment's programs. */
typedef struct {
    const hb_experiment *experiment;
    const char *name, *command;
    hb_texts uses; /* the placeholders of its command, and of the experiment's check and answer file */
    bool gpu;
} program;

static program program_of(hb_arena *arena, const hb_experiment *experiment, hb_value named) {
    program found = {experiment, named.name, named.text,
                     .gpu = hb_setting_names(experiment, HB_SET_GPU, named.name)};
    hb_placeholders_in(arena, found.command, &found.uses);
    hb_placeholders_in(arena, hb_setting_text(experiment, HB_SET_CHECK), &found.uses);
    hb_placeholders_in(arena, hb_setting_text(experiment, HB_SET_ANSWER_FILE), &found.uses);
    return found;
}

/* A list multiplies only the programs that use it. One of a single value can still describe their problem. */
static hb_values list_for(const program *own, const program *first, const char *name, hb_values list) {
    return hb_texts_have(own->uses, name) || (list.count == 1 && hb_texts_have(first->uses, name))
               ? list
               : (hb_values){0};
}

static hb_status span(hb_arena *arena, const program *own, const program *first, hb_grid_points *points) {
    const hb_experiment *experiment = own->experiment;
    *points = hb_grid(arena);
    HB_TRY(HB_CROSS(arena, points, data, list_for(own, first, "data", experiment->of[HB_SET_DATA])));
    HB_EACH (param, experiment->of[HB_SET_PARAM]) {
        HB_TRY(hb_cross_param(arena, points,
                              hb_array_of(param.name, list_for(own, first, param.name, param.members))));
    }
    HB_TRY(HB_CROSS(arena, points, ranks, list_for(own, own, "ranks", experiment->of[HB_SET_RANKS])));
    HB_TRY(HB_CROSS(arena, points, threads, list_for(own, own, "threads", experiment->of[HB_SET_THREADS])));
    return own->gpu || hb_texts_have(own->uses, "device")
               ? HB_CROSS(arena, points, device, hb_devices_of(arena, experiment))
               : HB_OK;
}

/* A parameter as a case stores it. Text such as 007 or 1.10, which a number would not give back, stays text.
 */
static hb_value typed_value(hb_value param) {
    const char *text = param.text, last = text[strlen(text) - 1];
    const bool padded =
        (text[0] == '0' && isalnum((unsigned char)text[1])) || (strchr(text, '.') && last == '0');
    int64_t count;
    double real;
    return padded                                  ? param
           : hb_parse_count(text, &count) == HB_OK ? hb_integer(param.name, count)
           : hb_parse_real(text, &real) == HB_OK   ? hb_real(param.name, real)
                                                   : param;
}

/* A program starts in another folder than hetbench, so it gets a data file by its full path. */
static hb_values placeholder_values(hb_arena *arena, const hb_grid_point *point, const hb_case *one) {
    const char *data = hb_value_text(point->data);
    hb_values values = HB_VALUES(arena, hb_integer("threads", one->threads), hb_integer("ranks", one->ranks),
                                 hb_integer("device", point->device.integer), hb_integer("seed", one->seed),
                                 hb_text("data", data ? hb_real_path(arena, data) : NULL));
    HB_EACH (param, point->params) {
        const hb_value typed = typed_value(param);
        hb_values_set(arena, &values, typed.kind == HB_VALUE_INTEGER ? typed : param);
    }
    return values;
}

static hb_texts texts_of(hb_arena *arena, const hb_experiment *experiment, hb_setting setting) {
    hb_texts texts = {0};
    HB_EACH (value, experiment->of[setting]) {
        HB_ADD(arena, texts, value.text);
    }
    return texts;
}

/* Every parameter, since only the kernel knows which it reads. One that the point has keeps that value. */
static hb_values offered_params(hb_arena *arena, const hb_experiment *experiment,
                                const hb_grid_point *point) {
    hb_values offered = {0};
    HB_EACH (param, hb_setting_names(experiment, HB_SET_FORMAT, "hetbench") ? experiment->of[HB_SET_PARAM]
                                                                            : (hb_values){0}) {
        const hb_value chosen = hb_values_get(point->params, param.name);
        hb_values values = {0};
        HB_EACH (value, chosen.kind ? HB_VALUES(arena, chosen) : param.members) {
            HB_ADD(arena, values, typed_value(value).kind == HB_VALUE_INTEGER ? typed_value(value) : value);
        }
        HB_ADD(arena, offered, hb_array_of(param.name, values));
    }
    return offered;
}

static hb_status describe_program(hb_arena *arena, const program *own, const hb_grid_point *point,
                                  hb_case *one) {
    const hb_experiment *experiment = own->experiment;
    const char *check = hb_setting_text(experiment, HB_SET_CHECK),
               *file = hb_setting_text(experiment, HB_SET_ANSWER_FILE);
    hb_program_plan *plan = one->plan.program =
        HB_MAKE(arena, hb_program_plan, .folder = hb_experiment_folder(arena, experiment),
                .time = hb_setting_text(experiment, HB_SET_TIME),
                .time_unit = hb_setting_text(experiment, HB_SET_TIME_UNIT),
                .answer = hb_setting_text(experiment, HB_SET_ANSWER),
                .metrics = texts_of(arena, experiment, HB_SET_METRIC),
                .expect = texts_of(arena, experiment, HB_SET_EXPECT),
                .reject = texts_of(arena, experiment, HB_SET_REJECT), .gpu = own->gpu,
                .format = hb_setting_text(experiment, HB_SET_FORMAT),
                .params = offered_params(arena, experiment, point));
    hb_count_workers(point, hb_texts_have(own->uses, "threads"), hb_texts_have(own->uses, "ranks"), own->gpu,
                     one);
    const hb_values values = placeholder_values(arena, point, one);
    return hb_fill_command(arena, own->command, values, &one->command) != HB_OK
               ? hb_experiment_blame(experiment, HB_SET_PROGRAM, own->command)
           : hb_fill_command(arena, check, values, &plan->check) != HB_OK
               ? hb_experiment_blame(experiment, HB_SET_CHECK, check)
           : hb_fill_text(arena, file, values, &plan->answer_file) != HB_OK
               ? hb_experiment_blame(experiment, HB_SET_ANSWER_FILE, file)
               : HB_OK;
}

static hb_status place_on_gpu(hb_arena *arena, const program *own, const hb_grid_point *point, hb_case *one) {
    int count;
    if (hb_gpu_count(&count) != HB_OK) {
        hb_case_end(arena, one, HB_CASE_SKIPPED, hb_error());
        return HB_OK;
    }
    /* A program that is told its device, or has a rank on each, sees all of them. */
    const bool spread = one->ranks > 1 && !point->device.kind;
    one->plan.gpu = spread ? HB_NONE : point->device.integer;
    one->plan.program->only_gpu = point->device.kind && !hb_texts_have(own->uses, "device");
    return hb_gpu_label(arena, (int)point->device.integer, !spread, &one->device);
}

static void describe_problem(hb_arena *arena, const program *first, const hb_grid_point *point,
                             hb_map *hashes, hb_case *one) {
    const hb_experiment *experiment = first->experiment;
    one->workload = hb_or(hb_setting_text(experiment, HB_SET_NAME), hb_or(experiment->name, "program"));
    one->baseline = first->name;
    HB_EACH (param, point->params) {
        HB_ADD(arena, one->params, typed_value(param));
        if (!hb_texts_have(first->uses, param.name)) {
            HB_ADD(arena, one->tuning, param.name);
        }
    }
    if (experiment->arguments && !hb_is_set(experiment, HB_SET_NAME)) {
        hb_values_set(arena, &one->params, hb_text("arguments", experiment->arguments));
    }
    one->params =
        hb_value_sorted(arena, hb_object(NULL, one->params)).members; /* the suite's order is no part of it */
    const char *data = one->plan.source.data = hb_value_text(point->data);
    if (data) {
        hb_map_entry *hash = hb_map_at(arena, hashes, data);
        if (!hash->value) {
            hash->value =
                (char *)hb_or(hb_file_fingerprint(arena, data), hb_fingerprint(arena, data, strlen(data)));
        }
        one->dataset = *basename(data) ? basename(data) : data;
        one->data_hash = hash->value;
    }
    hb_identify_problem(arena, one, (hb_values){0}, false);
}

static hb_status check_settings(const hb_experiment *experiment) {
    static const hb_setting of_algorithms[] = {HB_SET_ALGO, HB_SET_CONTENDER, HB_SET_ROWS, HB_SET_COLS,
                                               HB_SET_NORMALIZE};
    for (size_t i = 0; !experiment->folder && i < HB_COUNT(of_algorithms); i++) {
        if (hb_is_set(experiment, of_algorithms[i])) {
            return HB_FAIL(HB_BAD_INPUT, "--%s is for the built-in algorithms, not for a program",
                           hb_settings[of_algorithms[i]].name);
        }
    }
    HB_EACH (name, experiment->of[HB_SET_GPU]) {
        if (!hb_values_have(experiment->of[HB_SET_PROGRAM], name.text)) {
            hb_set_error("no program is named '%s'", name.text);
            return hb_experiment_blame(experiment, HB_SET_GPU, name.text);
        }
    }
    if (hb_is_set(experiment, HB_SET_FORMAT) && hb_is_set(experiment, HB_SET_TIME)) {
        hb_set_error("with `format`, the times are in the program's report");
        return hb_experiment_blame(experiment, HB_SET_TIME, hb_setting_text(experiment, HB_SET_TIME));
    }
    const char *unit = hb_setting_text(experiment, HB_SET_TIME_UNIT);
    if (unit && !hb_is_set(experiment, HB_SET_TIME)) {
        hb_set_error("it is the unit of `time`, which is not given");
        return hb_experiment_blame(experiment, HB_SET_TIME_UNIT, unit);
    }
    return HB_OK;
}

/* Groups all the programs' cases by problem. The first of each is the first program's, if that has the
 * problem. */
static hb_status plan_all(hb_arena *arena, const hb_experiment *experiment, hb_map *problems) {
    const program first = program_of(arena, experiment, experiment->of[HB_SET_PROGRAM].items[0]);
    hb_map hashes = {0};
    HB_EACH (named, experiment->of[HB_SET_PROGRAM]) {
        const program own = program_of(arena, experiment, named);
        hb_grid_points points;
        HB_TRY(span(arena, &own, &first, &points));
        HB_EACH (point, points) {
            hb_case *one = hb_case_new(arena, experiment);
            one->variant = own.name;
            HB_TRY(describe_program(arena, &own, &point, one));
            describe_problem(arena, &first, &point, &hashes, one);
            HB_TRY(own.gpu ? place_on_gpu(arena, &own, &point, one) : HB_OK);
            hb_group_add(arena, problems, one->problem_id, one);
        }
    }
    return HB_OK;
}

hb_status hb_plan_programs(hb_arena *arena, const hb_experiment *experiment, hb_cases *cases) {
    hb_map problems = {0};
    HB_TRY(check_settings(experiment));
    HB_TRY(plan_all(arena, experiment, &problems));
    const bool all =
        !hb_is_set(experiment, HB_SET_VARIANT) || hb_setting_names(experiment, HB_SET_VARIANT, "all");
    HB_EACH (entry, problems) {
        const hb_case *first = hb_group(entry->value).items[0];
        HB_EACH (one, hb_group(entry->value)) {
            if (hb_same(first->variant, one->baseline) && !hb_case_is(first, HB_CASE_SKIPPED)) {
                one->plan.program->reference = first->command;
                one->plan.program->reference_file = first->plan.program->answer_file;
            }
            if (all || hb_setting_names(experiment, HB_SET_VARIANT, one->variant)) {
                HB_ADD(arena, *cases, one);
            }
        }
    }
    return HB_OK;
}
