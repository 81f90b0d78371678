/* hetbench verify: checks any program's answer, and says how far off it is. */
#include "algos/outside.h"
#include "core/system/scratch.h"
#include "datasets/formats/packed.h"
#include "harness/commands/command.h"
#include "harness/plan/cases.h"
#include "harness/workloads/builtin/staging.h"
#include "harness/workloads/builtin/worker/job.h"
#include "results/model/record.h"

enum { KEY_ANSWER = HB_FIRST_KEY, KEY_SCRATCH };

static const struct argp_option own_options[] = {
    {"answer", KEY_ANSWER, "DIR", 0,
     "The folder of arrays, as `fit` writes it. Its summary and shapes give what the options leave open", 0},
    {"scratch", KEY_SCRATCH, "DIR", 0, "Where to keep parsed data meanwhile ($TMPDIR)", 0},
    {0}};

typedef struct {
    const char *answer, *scratch;
} verify_options;

static hb_status take(void *target, int key, const char *text) {
    verify_options *options = target;
    *(key == KEY_ANSWER ? &options->answer : &options->scratch) = text;
    return HB_OK;
}

static hb_status parse(hb_call *call, verify_options *options, const hb_algorithm **algorithm) {
    static const hb_syntax syntax = {.usage = "ALGO --data D --answer DIR",
                                     .least_arguments = 1,
                                     .most_arguments = 1,
                                     .settings = HB_FROM(HB_SET_TOLERANCE, HB_SET_THREADS) | HB_DATA_SETTINGS,
                                     .options = own_options,
                                     .take = take};
    HB_TRY(hb_parse_options(call, &syntax, options));
    HB_TRY(hb_algorithm_find(hb_argument(call), algorithm));
    if (!(*algorithm)->outside) {
        return HB_FAIL(HB_UNAVAILABLE, "%s cannot verify another program's answer", (*algorithm)->name);
    }
    HB_TRY(hb_experiment_set(&call->arena, &call->settings, HB_SET_VARIANT, HB_BUILTIN_BASELINE));
    return options->answer ? hb_experiment_set(&call->arena, &call->settings, HB_SET_ALGO, (*algorithm)->name)
                           : HB_FAIL(HB_BAD_INPUT, "--answer DIR is needed: the folder of the arrays");
}

/* Sets a parameter, unless it is set already. */
static hb_status suggest(hb_call *call, hb_value param) {
    const bool open =
        param.name && param.kind && !hb_values_have(call->settings.of[HB_SET_PARAM], param.name);
    const char *text =
        open ? hb_join(&call->arena, param.name, "=", hb_value_typed(&call->arena, param)) : NULL;
    return open ? hb_experiment_set(&call->arena, &call->settings, HB_SET_PARAM, text) : HB_OK;
}

/* What the options leave open comes from the summary, then from the arrays' shapes. */
static hb_status learn_problem(hb_call *call, const hb_algorithm *algorithm, const hb_answer *answer,
                               hb_values summary) {
    const char *named = hb_value_text(hb_values_get(summary, "algorithm"));
    if (named && !hb_same(named, algorithm->name)) {
        return HB_FAIL(HB_BAD_INPUT, "the answer is %s's, not %s's", named, algorithm->name);
    }
    const hb_values params = hb_value_members(hb_values_get(summary, "params"));
    for (const hb_param_spec *spec = algorithm->params; spec->name; spec++) {
        HB_TRY(suggest(call, hb_values_get(params, spec->name)));
    }
    for (const hb_array_spec *spec = algorithm->outside->arrays; spec->name; spec++) {
        const hb_array *array = hb_answer_find(answer, spec->name);
        HB_TRY(array ? suggest(call, hb_integer(spec->rows, array->rows)) : HB_OK);
        HB_TRY(array ? suggest(call, hb_integer(spec->cols, array->cols)) : HB_OK);
    }
    for (hb_setting setting = HB_SET_NORMALIZE; setting <= HB_SET_SEED; setting++) {
        const hb_value value = hb_values_get(summary, hb_settings[setting].name);
        if (value.kind && !hb_is_set(&call->settings, setting)) {
            HB_TRY(hb_experiment_set(&call->arena, &call->settings, setting,
                                     hb_value_typed(&call->arena, value)));
        }
    }
    return HB_OK;
}

static hb_status load_problem(hb_call *call, const verify_options *options, hb_job *job, hb_dataset *whole) {
    const char *scratch;
    HB_TRY(hb_scratch_open(job->arena, options->scratch, &scratch));
    HB_TRY(hb_plan_one_case(job->arena, &call->settings, "an answer is to one problem", &job->one));
    HB_TRY(hb_stage_data(job->arena, scratch, (hb_cases){&job->one, .count = 1}));
    HB_TRY(hb_builtin_case_read(job->one, &job->known));
    return hb_packed_map(job->arena, hb_staged_path(job->arena, scratch, job->one), 0, 1, whole);
}

static hb_status present(hb_call *call, const hb_case *one) {
    static const char *const shown[] = {"error", "checked_rows", "params", NULL};
    static const char *const further[] = {"algorithm", "dataset", "seed", "status", "reason", NULL};
    hb_arena *arena = &call->arena;
    hb_values summary = hb_values_without(arena, one->outcome.summary, "seconds");
    hb_values_update(arena, &summary, hb_record_pick(arena, &hb_case_type, one, shown));
    call->exit = hb_case_counts(one) ? HB_EXIT_DONE : HB_EXIT_WRONG;
    if (call->json) {
        hb_values_update(arena, &summary, hb_record_pick(arena, &hb_case_type, one, further));
        return hb_print_json(call, summary);
    }
    printf("%s on %s: %s\n", one->workload, one->dataset,
           hb_join(arena, hb_status_name(one), ": ", one->outcome.reason));
    hb_print_summary(summary);
    return HB_OK;
}

hb_status hb_command_verify(hb_call *call) {
    verify_options options = {0};
    hb_job job = {.arena = &call->arena};
    const hb_algorithm *algorithm;
    hb_values summary;
    hb_dataset whole;
    HB_TRY(parse(call, &options, &algorithm));
    HB_TRY(hb_external_read(job.arena, algorithm, options.answer, &job.answer, &summary));
    HB_TRY(learn_problem(call, algorithm, &job.answer, summary));
    HB_TRY(load_problem(call, &options, &job, &whole));
    HB_TRY(hb_answer_convert(job.arena, algorithm, &whole.train, HB_TO_HELD_UNITS, &job.answer));
    const hb_tolerance tolerance = {.most_error = fmax(job.one->plan.tolerance, 0),
                                    .any_start = !whole.centres.rows &&
                                                 !hb_values_have(call->settings.of[HB_SET_PARAM], "init")};
    HB_TRY(hb_job_judge(&job, &whole, &tolerance));
    return present(call, job.one);
}
