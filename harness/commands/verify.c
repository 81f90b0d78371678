/* hetbench verify: checks any program's answer, and says how far off it is. */
#include "algos/outside.h"
#include "datasets/formats/packed.h"
#include "datasets/transforms/normalize.h"
#include "harness/contenders/answer.h"
#include "harness/plan/cases.h"
#include "harness/plan/experiment.h"
#include "harness/plan/params.h"
#include "harness/plan/staging.h"
#include "harness/system/scratch.h"
#include "harness/worker/job.h"
#include "results/case.h"

#include <math.h>

enum { KEY_ANSWER = HB_FIRST_KEY, KEY_SCRATCH, KEY_SETTING };

/* From KEY_SETTING on, a key is KEY_SETTING plus the option's place here, and its name is the setting's. */
static const struct argp_option own_options[] = {
    {"data", KEY_SETTING, "D", 0, "A file, a catalogue name or a generator", 0},
    {"param", KEY_SETTING + 1, "NAME=VALUE", 0, "A parameter (as the answer shows it); repeatable", 0},
    {"rows", KEY_SETTING + 2, "N", 0, "The answer is for a seeded sample of this many rows", 0},
    {"cols", KEY_SETTING + 3, "N", 0, "A generator's columns", 0},
    {"seed", KEY_SETTING + 4, "N", 0, "Seeds the sample and the algorithm (the summary's, else 1)", 0},
    {"tolerance", KEY_SETTING + 5, "ERROR", 0, "Accept an error up to this, such as 0.01 or 1% (0)", 0},
    {"normalize", KEY_SETTING + 6, HB_NORMALIZE_CHOICES, 0,
     "The answer is for normalised rows (as the summary says)", 0},
    {"answer", KEY_ANSWER, "DIR", 0, "The folder of arrays, as `fit` writes it", 0},
    {"scratch", KEY_SCRATCH, "DIR", 0, "Where to keep parsed data meanwhile ($TMPDIR)", 0},
    {0}};

typedef struct {
    json_t *settings;
    const char *answer, *scratch;
} verify_options;

static hb_status take(void *target, int key, const char *text) {
    verify_options *options = target;
    if (key < KEY_SETTING) {
        *(key == KEY_ANSWER ? &options->answer : &options->scratch) = text;
        return HB_OK;
    }
    return hb_experiment_set(options->settings, own_options[key - KEY_SETTING].name, text);
}

static hb_status parse(hb_call *call, verify_options *options, const hb_algorithm **algorithm) {
    static const hb_syntax syntax = {.usage = "ALGO --data D --answer DIR",
                                     .least_arguments = 1,
                                     .most_arguments = 1,
                                     .shared = HB_WITH_DATA,
                                     .options = own_options,
                                     .take = take};
    HB_TRY(
        hb_json_own(&call->arena, json_pack("{s[s] s{}}", "variant", "single", "param"), &options->settings));
    HB_TRY(hb_parse_options(call, &syntax, options));
    HB_TRY(hb_experiment_take_data(options->settings, &call->data));
    HB_TRY(hb_algorithm_find(call->arguments[0], algorithm));
    if (!(*algorithm)->outside) {
        return HB_FAIL(HB_UNAVAILABLE, "%s cannot verify another program's answer", (*algorithm)->name);
    }
    return options->answer ? hb_experiment_set(options->settings, "algo", (*algorithm)->name)
                           : HB_FAIL(HB_BAD_INPUT, "--answer DIR is needed: the folder of the arrays");
}

/* Sets a parameter, unless it is set already. */
static hb_status suggest(hb_arena *arena, json_t *settings, const char *name, const json_t *value) {
    if (!name || !value || json_object_get(json_object_get(settings, "param"), name)) {
        return HB_OK;
    }
    char *text;
    HB_TRY(json_is_string(value) ? hb_arena_printf(arena, &text, "%s=%s", name, json_string_value(value))
                                 : hb_arena_printf(arena, &text, "%s=%.17g", name, json_number_value(value)));
    return hb_experiment_set(settings, "param", text);
}

/* What the options leave open comes from the summary, then from the arrays' shapes. */
static hb_status learn_problem(const hb_job *job, const json_t *summary, json_t *settings) {
    const char *algorithm = hb_json_optional(summary, "algorithm");
    if (algorithm && !hb_json_is(summary, "algorithm", job->algorithm->name)) {
        return HB_FAIL(HB_BAD_INPUT, "the answer is %s's, not %s's", algorithm, job->algorithm->name);
    }
    for (const hb_param_spec *spec = job->algorithm->params; spec->name; spec++) {
        const json_t *value = json_object_get(json_object_get(summary, "params"), spec->name);
        HB_TRY(suggest(job->arena, settings, spec->name, json_is_null(value) ? NULL : value));
    }
    for (const hb_array_spec *spec = job->algorithm->outside->arrays; spec->name; spec++) {
        const hb_array *array = hb_answer_find(&job->answer, spec->name);
        json_t *extents;
        if (array) {
            HB_TRY(hb_json_own(
                job->arena, json_pack("[II]", (json_int_t)array->rows, (json_int_t)array->cols), &extents));
            HB_TRY(suggest(job->arena, settings, spec->rows, json_array_get(extents, 0)));
            HB_TRY(suggest(job->arena, settings, spec->cols, json_array_get(extents, 1)));
        }
    }
    const char *normalize = hb_json_optional(summary, "normalize");
    if (normalize && !json_object_get(settings, "normalize")) {
        HB_TRY(hb_experiment_set(settings, "normalize", normalize));
    }
    json_t *seed = json_object_get(summary, "seed");
    return json_is_integer(seed) && !json_object_get(settings, "seed")
               ? hb_json_set(settings, "seed", json_incref(seed))
               : HB_OK;
}

static hb_status load_problem(hb_job *job, const verify_options *options, hb_dataset *whole) {
    const char *scratch;
    json_t *experiments, *cases;
    char *path;
    HB_TRY(hb_scratch_open(job->arena, options->scratch, &scratch));
    HB_TRY(hb_json_own(job->arena, json_pack("[O]", options->settings), &experiments));
    HB_TRY(hb_experiment_check_params(experiments, json_object_get(options->settings, "param")));
    HB_TRY(hb_plan_cases(job->arena, experiments, &cases));
    if (json_array_size(cases) != 1) {
        return HB_FAIL(HB_BAD_INPUT, "an answer is to one problem, and these options make %zu",
                       json_array_size(cases));
    }
    HB_TRY(hb_stage_data(scratch, cases));
    job->planned = json_array_get(cases, 0);
    HB_TRY(hb_case_problem(job->planned, &job->algorithm, &job->shard));
    HB_TRY(hb_staged_path(job->arena, scratch, job->planned, &path));
    return hb_packed_map(job->arena, path, 0, 1, whole);
}

static hb_status present(hb_call *call, const hb_job *job) {
    const json_t *outcome = job->outcome, *planned = job->planned;
    json_t *summary = json_object_get(outcome, "summary");
    json_object_del(summary, "seconds");
    call->exit = hb_case_counts(outcome) ? HB_EXIT_DONE : HB_EXIT_WRONG;
    HB_TRY(hb_json_merge(summary, json_pack("{sO sO sO}", "error", json_object_get(outcome, "error"),
                                            "checked_rows", json_object_get(outcome, "checked_rows"),
                                            "params", json_object_get(planned, "params"))));
    if (call->json) {
        HB_TRY(hb_json_merge(summary, json_pack("{ss ss sO sO sO}", "algorithm", job->algorithm->name,
                                                "dataset", hb_json_text(planned, "dataset"), "seed",
                                                json_object_get(planned, "seed"), "status",
                                                json_object_get(outcome, "status"), "reason",
                                                json_object_get(outcome, "reason"))));
        return hb_print_json(call, json_incref(summary));
    }
    const char *reason = hb_json_text(outcome, "reason");
    printf("%s on %s: %s%s%s\n", job->algorithm->name, hb_json_text(planned, "dataset"),
           hb_json_text(outcome, "status"), *reason ? ": " : "", reason);
    hb_print_figures(summary);
    return HB_OK;
}

hb_status hb_command_verify(hb_call *call) {
    verify_options options = {0};
    hb_job job = {.arena = &call->arena, .median = NAN};
    json_t *summary;
    hb_dataset whole;
    HB_TRY(parse(call, &options, &job.algorithm));
    HB_TRY(hb_outside_read(job.arena, job.algorithm, options.answer, &job.answer, &summary));
    HB_TRY(learn_problem(&job, summary, options.settings));
    HB_TRY(load_problem(&job, &options, &whole));
    HB_TRY(hb_answer_convert(job.arena, job.algorithm, &whole.train, HB_TO_HELD_UNITS, &job.answer));
    HB_TRY(hb_json_own(job.arena, json_pack("{s[]}", "warnings"), &job.outcome));
    const hb_leniency leniency = {
        .tolerance = json_number_value(json_object_get(options.settings, "tolerance")),
        .any_start = !json_object_get(json_object_get(options.settings, "param"), "init")};
    HB_TRY(hb_job_judge_outside(&job, &whole, leniency));
    return present(call, &job);
}
