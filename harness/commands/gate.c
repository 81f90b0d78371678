/* hetbench gate: tells whether this build is slower than a baseline, or has stopped giving right answers. */
#include "core/number.h"
#include "harness/commands/measuring.h"
#include "harness/contenders/choice.h"
#include "harness/gate/calibration.h"
#include "harness/gate/files.h"
#include "harness/gate/result.h"
#include "harness/gate/stored.h"
#include "harness/gate/wording.h"
#include "harness/output.h"
#include "harness/plan/values.h"
#include "plots/pages.h"
#include "plots/table.h"
#include "results/exchange.h"

#include <math.h>
#include <string.h>

enum { DEFAULT_GATES = 10 };
static const double default_threshold = 0.05, default_budget = 240;

enum {
    KEY_BASELINE = HB_AFTER_MEASURING,
    KEY_BASELINE_CONTENDER,
    KEY_AGAINST,
    KEY_CALIBRATE,
    KEY_GATES,
    KEY_THRESHOLD,
    KEY_STRICT,
    KEY_JUNIT,
    KEY_MARKDOWN
};

static const struct argp_option own_options[] = {
    {"baseline", KEY_BASELINE, "PROGRAM", 0, "Another build of hetbench, to time in turn with this one", 0},
    {"baseline-contender", KEY_BASELINE_CONTENDER, "NAME=COMMAND", 0,
     "The baseline's version of a --contender; repeatable", 0},
    {"against", KEY_AGAINST, "RUN", 0,
     "A stored run as the baseline: an id, tag:TEXT, latest, a database or an export", 0},
    {"calibrate", KEY_CALIBRATE, NULL, 0, "Gate this build against itself, and store the noise", 0},
    {"gates", KEY_GATES, "N", 0, "The most gates that --calibrate runs (10)", 0},
    {"threshold", KEY_THRESHOLD, "SHARE", 0, "The least slowdown that is a regression (5%)", 0},
    {"strict", KEY_STRICT, NULL, 0, "Fail on an inconclusive case too", 0},
    {"junit", KEY_JUNIT, "FILE", 0, "Write the verdicts as JUnit XML", 0},
    {"markdown", KEY_MARKDOWN, "FILE", 0, "Write the verdicts as Markdown", 0},
    {"budget", HB_KEY_BUDGET, "SECONDS", 0, "Stop after this long (240)", 0},
    {"tag", HB_KEY_TAG, "TEXT", 0, "A name for the result, and for a calibration's run", 0},
    {"scratch", HB_KEY_SCRATCH, "DIR", 0, HB_SCRATCH_HELP, 0},
    {0}};

typedef struct {
    hb_measuring measuring;
    const char *baseline, *against, *suite;
    json_t *baseline_settings; /* has only `contender` */
    bool calibrate;
    int64_t gates;
    hb_gate_file junit, markdown;
    hb_gate gate;
    hb_store *store;
    json_t *run;    /* the one of --against */
    bool inherited; /* the cases are that run's */
} gating;

/* A bare 5 could mean 5% or 500%, and the second would never fail. */
static hb_status read_threshold(const char *text, double *threshold) {
    *threshold = hb_share_of(text);
    return *threshold > 0 && *threshold < (strchr(text, '%') ? 1000 : 1)
               ? HB_OK
               : HB_FAIL(HB_BAD_INPUT, "--threshold: '%s' is not a share above 0, such as 5%% or 0.05", text);
}

static hb_status take(void *target, int key, const char *text) {
    gating *options = target;
    switch (key) {
    case KEY_BASELINE:
        options->baseline = text;
        return HB_OK;
    case KEY_BASELINE_CONTENDER:
        return hb_contender_add(options->baseline_settings, text);
    case KEY_AGAINST:
        options->against = text;
        return HB_OK;
    case KEY_CALIBRATE:
        options->calibrate = true;
        return HB_OK;
    case KEY_GATES:
        return hb_parse_count(text, &options->gates) == HB_OK && options->gates
                   ? HB_OK
                   : HB_FAIL(HB_BAD_INPUT, "--gates: '%s' is not a count above 0", text);
    case KEY_THRESHOLD:
        return read_threshold(text, &options->gate.threshold);
    case KEY_STRICT:
        options->gate.strict = true;
        return HB_OK;
    case KEY_JUNIT:
    case KEY_MARKDOWN:
        (key == KEY_JUNIT ? &options->junit : &options->markdown)->path = text;
        return HB_OK;
    default:
        return hb_measuring_take(&options->measuring, key, text);
    }
}

static hb_status parse(hb_call *call, gating *options) {
    hb_syntax syntax = {.usage = "--baseline PROGRAM [SUITE]\n--against RUN [SUITE]\n--calibrate [SUITE]",
                        .most_arguments = 1,
                        .shared = HB_WITH_DB | HB_WITH_OUT | HB_WITH_DATA,
                        .take = take};
    hb_gate *gate = &options->gate;
    HB_TRY(hb_json_own(&call->arena, json_object(), &options->baseline_settings));
    HB_TRY(hb_experiment_options(&call->arena, own_options, &syntax.options));
    HB_TRY(hb_measuring_open(call, &syntax, options, &options->measuring));
    gate->baseline_contenders = json_object_get(options->baseline_settings, "contender");
    if ((options->baseline || gate->baseline_contenders) + (options->against != NULL) + options->calibrate !=
        1) {
        return HB_FAIL(HB_BAD_INPUT, "gate needs one of --baseline PROGRAM (or --baseline-contender), "
                                     "--against RUN and --calibrate");
    }
    const hb_driver *driver = &options->measuring.sweep.driver;
    gate->scratch = driver->scratch;
    gate->programs[HB_CANDIDATE] = driver->program;
    gate->programs[HB_BASELINE] = options->against    ? NULL
                                  : options->baseline ? options->baseline
                                                      : driver->program;
    gate->budget = isinf(options->measuring.budget) ? default_budget : options->measuring.budget;
    options->suite = call->argument_count                                   ? call->arguments[0]
                     : json_object_get(options->measuring.settings, "data") ? NULL
                                                                            : "ci";
    return HB_OK;
}

/* With no cases of its own, the gate takes the run's suite and options. Those that are commands stay
 * behind, since the run may have come from anyone. */
static hb_status open_run(hb_call *call, gating *options) {
    const char *run_id;
    HB_TRY(hb_open_named_run(&call->arena, hb_db_name(call), options->against, &options->store, &run_id));
    HB_TRY(hb_store_read_run(&call->arena, options->store, run_id, &options->run));
    const json_t *plan = json_object_get(options->run, "plan");
    json_t *stored = json_object_get(plan, "options"), *settings;
    if (call->argument_count || !options->suite || !json_is_object(stored) ||
        json_object_get(plan, "papers")) {
        return HB_OK;
    }
    json_object_del(stored, "contender");
    json_object_del(stored, "launcher");
    HB_TRY(hb_json_own(&call->arena, json_object(), &settings));
    if (hb_experiment_restore(settings, stored) != HB_OK) {
        return HB_FAIL(HB_BAD_INPUT, "the options of run %s: %s", run_id, hb_error());
    }
    options->inherited = true;
    HB_TRY(hb_experiment_overlay(settings, options->measuring.settings));
    options->measuring.settings = settings;
    options->suite = hb_json_optional(plan, "suite");
    return HB_OK;
}

static hb_status plan_cases(hb_call *call, gating *options) {
    const hb_status status =
        hb_measuring_plan(call, &options->measuring, options->suite, &options->gate.planned);
    return status == HB_OK || !options->inherited
               ? status
               : HB_FAIL(status, "%s (the gate took its cases from run %s, which was made in %s)", hb_error(),
                         hb_json_text(options->run, "run_id"), hb_json_text(options->run, "directory"));
}

static hb_status check_contenders(const hb_gate *gate) {
    const char *name;
    json_t *command;
    json_object_foreach((json_t *)gate->baseline_contenders, name, command) {
        bool planned = false;
        for (size_t i = 0; i < gate->count; i++) {
            planned |= hb_json_is(gate->cases[i].planned, "variant", name);
        }
        if (!planned) {
            return HB_FAIL(HB_BAD_INPUT, "--baseline-contender %s needs a --contender of that name", name);
        }
    }
    return HB_OK;
}

static hb_status open_files(hb_call *call, gating *options) {
    hb_gate_file *files[] = {&options->junit, &options->markdown};
    static const char *const names[] = {"junit.xml", "summary.md"};
    HB_TRY(call->out ? hb_output_create(call) : HB_OK);
    for (size_t i = 0; i < HB_COUNT(files); i++) {
        const char *const inputs[] = {call->db,          options->against,
                                      options->baseline, options->gate.programs[HB_CANDIDATE],
                                      options->suite,    i ? options->junit.path : NULL};
        if (call->out && !files[i]->path) {
            char *path;
            HB_TRY(hb_arena_printf(&call->arena, &path, "%s/%s", call->out, names[i]));
            files[i]->path = path;
        }
        HB_TRY(hb_gate_file_open(&call->arena, inputs, HB_COUNT(inputs), options->gate.planned, files[i]));
    }
    return HB_OK;
}

static hb_status calibrate(hb_call *call, gating *options, json_t **figures) {
    const char *db = hb_db_name(call);
    json_t *cases, *run;
    HB_TRY(hb_store_open(&call->arena, db, HB_STORE_WRITE, &options->store)); /* to fail before the work */
    HB_TRY(hb_gate_calibrate(&options->gate, options->gates, figures));
    HB_TRY(hb_gate_calibration_cases(&options->gate, &cases));
    HB_TRY(hb_measuring_new_run(call, &options->measuring, options->suite, cases, &run));
    HB_TRY(hb_json_set(run, "calibration", json_copy(*figures)));
    HB_TRY(hb_sweep_begin(&options->measuring.sweep, db, run));
    return hb_json_set(*figures, "run_id", hb_json_string(call->db ? options->measuring.sweep.run_id : NULL));
}

static hb_status judge(hb_call *call, const gating *options, json_t *result) {
    static const char *const verdicts[] = {[HB_EXIT_DONE] = "pass",
                                           [HB_EXIT_WRONG] = "fail",
                                           [HB_EXIT_UNMEASURED] = "unmeasured",
                                           [HB_EXIT_PENDING] = "pending"};
    const hb_gate *gate = &options->gate;
    const bool lacking = hb_lacks_named_variant(options->measuring.settings, gate->planned);
    const char *reason = lacking ? "a variant that --variant names is unavailable"
                         : hb_json_integer(json_object_get(result, "counts"), "compared")
                             ? NULL
                             : "nothing was compared";
    const bool unclear = hb_gate_count(gate, HB_GATE_INCONCLUSIVE);
    const bool failed = hb_gate_count(gate, HB_GATE_REGRESSION) || hb_gate_count(gate, HB_GATE_WRONG) ||
                        hb_gate_count(gate, HB_GATE_BROKEN) || (gate->strict && unclear);
    call->exit = failed                                              ? HB_EXIT_WRONG
                 : reason || hb_gate_count(gate, HB_GATE_UNMEASURED) ? HB_EXIT_UNMEASURED
                 : hb_gate_count(gate, HB_GATE_PENDING)              ? HB_EXIT_PENDING
                                                                     : HB_EXIT_DONE;
    return hb_json_merge(
        result, json_pack("{ss ss? so s{so sO? sO? sO?} s{so sO?}}", "verdict",
                          call->exit == HB_EXIT_DONE && unclear ? "inconclusive" : verdicts[call->exit],
                          "reason", reason, "tag", hb_json_string(options->measuring.tag), "baseline",
                          "program", hb_json_string(gate->programs[HB_BASELINE]), "run_id",
                          json_object_get(options->run, "run_id"), "contenders", gate->baseline_contenders,
                          "build", gate->builds[HB_BASELINE], "candidate", "program",
                          hb_json_string(gate->programs[HB_CANDIDATE]), "build", gate->builds[HB_CANDIDATE]));
}

static hb_status present(hb_call *call, const gating *options, json_t *result) {
    const char *heading;
    json_t *sections;
    HB_TRY(hb_gate_layout(&call->arena, result, &heading, &sections));
    if (options->junit.stream) {
        hb_gate_junit(options->junit.stream, result);
        HB_TRY(hb_gate_file_flush(&options->junit));
    }
    if (options->markdown.stream) {
        hb_sections_markdown(options->markdown.stream, heading, sections);
        HB_TRY(hb_gate_file_flush(&options->markdown));
    }
    if (!call->json) {
        return hb_print_sections(stdout, heading, sections);
    }
    hb_tell("%s", heading);
    return hb_print_json(call, json_incref(result));
}

hb_status hb_command_gate(hb_call *call) {
    const double started = hb_now();
    gating options = {.gates = DEFAULT_GATES,
                      .gate = {.arena = &call->arena, .threshold = default_threshold}};
    hb_gate *gate = &options.gate;
    json_t *result, *figures = NULL;
    HB_TRY(parse(call, &options));
    HB_TRY(options.against ? open_run(call, &options) : HB_OK);
    HB_TRY(plan_cases(call, &options));
    HB_TRY(hb_gate_open(gate));
    HB_TRY(check_contenders(gate));
    HB_TRY(options.against ? hb_gate_use_run(gate, options.store, options.run) : HB_OK);
    HB_TRY(open_files(call, &options));

    gate->setup_seconds = hb_now() - started;
    gate->deadline = started + gate->budget;
    hb_tell("%zu cases, for at most %g s", gate->count, gate->budget);
    HB_TRY(options.calibrate ? calibrate(call, &options, &figures) : hb_gate_measure(gate));
    HB_TRY(hb_gate_result(gate, &result));
    HB_TRY(
        hb_json_merge(result, json_pack("{sf sO*}", "seconds", hb_now() - started, "calibration", figures)));
    HB_TRY(judge(call, &options, result));
    return present(call, &options, result);
}
