/* hetbench gate: tells whether the candidate is worse than a baseline, or has stopped giving right answers.
 */
#include "core/files.h"
#include "core/number.h"
#include "core/system/words.h"
#include "harness/commands/gating.h"
#include "harness/commands/output.h"
#include "harness/gate/sides.h"
#include "harness/gate/stored.h"
#include "harness/gate/summary.h"
#include "harness/plan/cases.h"
#include "harness/suites/experiment.h"
#include "harness/workloads/builtin/staging.h"
#include "results/exchange/exchange.h"

enum { DEFAULT_GATES = 10 };

enum {
    KEY_BASELINE = HB_AFTER_GATING,
    KEY_BASELINE_COMMIT,
    KEY_BASELINE_DIR,
    KEY_AGAINST,
    KEY_JUNIT,
    KEY_MARKDOWN,
    KEY_BASELINE_CONTENDER,
    KEY_CALIBRATE,
    KEY_GATES,
    KEY_STRICT,
    KEY_ACCEPT_ANSWERS
};

static const struct argp_option own_options[] = {
    {"baseline-commit", KEY_BASELINE_COMMIT, "REV", 0,
     "A git revision, to build apart and time in turn with the working tree", 0},
    {"baseline-dir", KEY_BASELINE_DIR, "DIR", 0, "The same for a checkout that you have", 0},
    {"baseline", KEY_BASELINE, "PROGRAM", 0, "Another build of hetbench, to time in turn with this one", 0},
    {"baseline-contender", KEY_BASELINE_CONTENDER, "NAME=COMMAND", 0,
     "The baseline's version of a --contender; repeatable", 0},
    {"against", KEY_AGAINST, "RUN", 0,
     "A stored run as the baseline: an id, tag:TEXT, latest, a database or an export", 0},
    {"calibrate", KEY_CALIBRATE, NULL, 0, "Gate the candidate against itself, and store the noise", 0},
    {"gates", KEY_GATES, "N", 0, "The most gates that --calibrate runs (10)", 0},
    {"strict", KEY_STRICT, NULL, 0, "Fail on an inconclusive or suspected case too", 0},
    {"accept-answers", KEY_ACCEPT_ANSWERS, NULL, 0, "Let an answer differ from the baseline's", 0},
    {"junit", KEY_JUNIT, "FILE", 0, "Write the verdicts as JUnit XML", 0},
    {"markdown", KEY_MARKDOWN, "FILE", 0, "Write the verdicts as Markdown", 0},
    {"tag", HB_KEY_TAG, "TEXT", 0, "A name for the result, and for a calibration's run", 0},
    HB_GATING_OPTIONS,
    {0}};

typedef struct {
    hb_gating common;
    const char *baseline, *commit, *folder, *against, *suite;
    bool calibrate;
    int64_t gates;
    hb_output_file junit, markdown;
    hb_gate_result result;
    hb_store *store;
    hb_run_record *run; /* the one of --against */
    bool inherited;     /* the cases are that run's */
    bool whole;         /* and no option leaves any out */
} choices;

static hb_status take(void *target, int key, const char *text) {
    choices *chosen = target;
    hb_gate *gate = &chosen->common.gate;
    const char **const texts[] = {&chosen->baseline, &chosen->commit,     &chosen->folder,
                                  &chosen->against,  &chosen->junit.path, &chosen->markdown.path};
    switch (key) {
    case KEY_BASELINE_CONTENDER:
        return hb_key_take(gate->arena, &hb_settings[HB_SET_CONTENDER], text,
                           &gate->sides[HB_BASELINE].contenders);
    case KEY_GATES:
        return hb_parse_count(text, &chosen->gates) == HB_OK && chosen->gates
                   ? HB_OK
                   : HB_FAIL(HB_BAD_INPUT, "--gates: '%s' is not a count above 0", text);
    case KEY_CALIBRATE:
    case KEY_STRICT:
    case KEY_ACCEPT_ANSWERS:
        *(key == KEY_CALIBRATE ? &chosen->calibrate
          : key == KEY_STRICT  ? &chosen->result.strict
                               : &gate->accept_answers) = true;
        return HB_OK;
    default:
        if (key < KEY_BASELINE) {
            return hb_gating_take(&chosen->common, key, text);
        }
        *texts[key - KEY_BASELINE] = text;
        return HB_OK;
    }
}

static hb_status parse(hb_call *call, choices *chosen) {
    static const hb_syntax syntax = {.usage = "--baseline-commit REV [SUITE]\n--baseline PROGRAM "
                                              "[SUITE]\n--against RUN [SUITE]\n--calibrate [SUITE]",
                                     .most_arguments = 1,
                                     .shared = HB_WITH_DB | HB_WITH_OUT | HB_WITH_COMMAND,
                                     .settings = HB_ALL_SETTINGS,
                                     .options = own_options,
                                     .take = take};
    HB_TRY(hb_gating_open(call, &syntax, chosen, &chosen->common));
    hb_gate_party *baseline = &chosen->common.gate.sides[HB_BASELINE];
    if ((chosen->baseline || baseline->contenders.count) + !!chosen->commit + !!chosen->folder +
            !!chosen->against + chosen->calibrate !=
        1) {
        return HB_FAIL(HB_BAD_INPUT,
                       "gate needs one of --baseline-commit REV, --baseline-dir DIR, --baseline PROGRAM "
                       "(or --baseline-contender), --against RUN and --calibrate");
    }
    baseline->program = chosen->against ? NULL : hb_or(chosen->baseline, baseline->program);
    chosen->suite = hb_suite_name(call, "ci");
    return HB_OK;
}

/* With no cases of its own, the gate takes the run's suite and options. Those that are commands stay
 * behind, since the run may have come from anyone. */
static hb_status open_run(hb_call *call, choices *chosen) {
    const uint64_t commands = HB_ONLY(HB_SET_CONTENDER) | HB_ONLY(HB_SET_LAUNCHER) | HB_ONLY(HB_SET_BUILD) |
                              HB_ONLY(HB_SET_PROGRAM) | HB_ONLY(HB_SET_CHECK);
    const uint64_t selectors = HB_ONLY(HB_SET_ALGO) | HB_ONLY(HB_SET_VARIANT) |
                               HB_FROM(HB_SET_PARAM, HB_SET_LAUNCHER) | HB_ONLY(HB_SET_DEVICE);
    hb_arena *arena = &call->arena;
    HB_TRY(
        hb_open_named_run(arena, hb_db_name(call), chosen->against, &chosen->store, &chosen->result.run_id));
    HB_TRY(hb_store_read_run(arena, chosen->store, chosen->result.run_id, &chosen->run));
    const hb_run_plan *plan = &chosen->run->plan;
    const bool same_suite = plan->suite && hb_argument(call) &&
                            hb_same(basename(plan->suite), basename(hb_argument(call))) &&
                            !plan->papers.count;
    chosen->whole = same_suite && !hb_experiment_values(arena, &call->settings, selectors).count;
    if (hb_argument(call) || !chosen->suite || plan->papers.count || (!plan->suite && !plan->options.count)) {
        return HB_OK;
    }
    if (!plan->suite && hb_values_have(plan->options, hb_settings[HB_SET_PROGRAM].name)) {
        return HB_FAIL(HB_BAD_INPUT, "a stored command is never run: give the program of run %s again",
                       chosen->run->run_id);
    }
    hb_experiment stored = {0};
    if (hb_experiment_restore(arena, &stored, plan->options, ~(commands | HB_ONLY(HB_SET_COMMIT))) != HB_OK) {
        return HB_FAIL(HB_BAD_INPUT, "the options of run %s: %s", chosen->run->run_id, hb_error());
    }
    chosen->inherited = true;
    chosen->whole = !hb_experiment_values(arena, &call->settings, selectors).count;
    call->settings = *hb_experiment_overlay(arena, &stored, &call->settings);
    chosen->suite = plan->suite;
    return HB_OK;
}

static hb_status open_files(hb_call *call, choices *chosen, hb_cases cases) {
    hb_arena *arena = &call->arena;
    hb_texts inputs = {0};
    HB_EACH (input, HB_WORDS(call->db, chosen->against, chosen->baseline,
                             chosen->common.measuring.sweep.driver.program, chosen->suite)) {
        HB_ADD(arena, inputs, input);
    }
    HB_EACH (one, cases) {
        HB_EACH (file, hb_source_files(arena, &one->plan.source)) {
            HB_ADD(arena, inputs, file);
        }
        hb_texts words = {0};
        HB_TRY(one->command ? hb_split_words(arena, one->command, &words) : HB_OK);
        HB_EACH (word, words) {
            HB_ADD(arena, inputs,
                   one->plan.program && *word != '/' ? hb_join(arena, one->plan.program->folder, "/", word)
                                                     : word);
        }
    }
    if (call->out) {
        HB_TRY(hb_output_create(call));
        chosen->junit.path = hb_or(chosen->junit.path, hb_format(arena, "%s/junit.xml", call->out));
        chosen->markdown.path = hb_or(chosen->markdown.path, hb_format(arena, "%s/summary.md", call->out));
    }
    HB_TRY(hb_output_file_open(arena, inputs, &chosen->junit));
    HB_ADD(arena, inputs, chosen->junit.path);
    return hb_output_file_open(arena, inputs, &chosen->markdown);
}

/* `*building` is the time that the builds took. */
static hb_status prepare(hb_call *call, choices *chosen, hb_cases *cases, double *building) {
    hb_arena *arena = &call->arena;
    hb_gate *gate = &chosen->common.gate;
    hb_gate_party *baseline = &gate->sides[HB_BASELINE];
    hb_experiments experiments;
    HB_TRY(hb_measuring_plan(call, chosen->suite, &experiments, cases));
    HB_TRY(open_files(call, chosen, *cases));
    const double start = hb_now();
    if (chosen->commit || chosen->folder) {
        const char *folder = hb_or(chosen->folder, hb_format(arena, "%s/baseline", chosen->common.checkouts));
        HB_TRY(hb_checkout_open(arena, experiments, folder, chosen->commit, baseline));
        HB_TRY(hb_run_builds(experiments, baseline->checkout));
    }
    HB_TRY(hb_run_builds(experiments, NULL));
    *building = hb_now() - start;
    return hb_prepare_cases(arena, gate->scratch, (hb_experiments){0}, cases);
}

static hb_status add_cases(choices *chosen, hb_cases cases) {
    hb_gate *gate = &chosen->common.gate;
    HB_EACH (contender, gate->sides[HB_BASELINE].contenders) {
        bool planned = false;
        HB_EACH (one, cases) {
            planned |= one->command && hb_same(one->variant, contender.name);
        }
        if (!planned) {
            return HB_FAIL(HB_BAD_INPUT, "--baseline-contender %s needs a --contender of that name",
                           contender.name);
        }
    }
    HB_EACH (one, cases) {
        HB_TRY(hb_gate_add(gate, one));
        gate->sides[HB_CANDIDATE].commit = one->command ? one->code_commit : gate->sides[HB_CANDIDATE].commit;
    }
    HB_TRY(hb_gate_check_sides(gate));
    hb_gate_mark_added(gate, chosen->suite);
    return chosen->against ? hb_gate_use_run(gate, chosen->store, chosen->run, chosen->whole) : HB_OK;
}

static hb_status calibrate(hb_call *call, choices *chosen) {
    hb_arena *arena = &call->arena;
    hb_measuring *measuring = &chosen->common.measuring;
    hb_calibration *found = HB_MAKE(arena, hb_calibration, 0);
    HB_TRY(
        hb_store_open(arena, hb_db_name(call), HB_STORE_WRITE, &chosen->store)); /* to fail before the work */
    HB_TRY(hb_gate_calibrate(&chosen->common.gate, chosen->gates, found));
    hb_run_record *run =
        hb_measuring_new_run(call, measuring, chosen->suite, hb_gate_calibration_cases(&chosen->common.gate));
    run->calibration = hb_calibration_values(arena, found);
    HB_TRY(hb_sweep_begin(&measuring->sweep, hb_db_name(call), run));
    found->run_id = call->db ? run->run_id : NULL;
    chosen->result.calibration = found;
    return HB_OK;
}

static hb_status write_files(hb_arena *arena, const choices *chosen) {
    const hb_gate_result *result = &chosen->result;
    if (chosen->junit.stream) {
        hb_gate_junit(chosen->junit.stream, result);
        HB_TRY(hb_output_file_flush(&chosen->junit));
    }
    if (chosen->markdown.stream) {
        hb_render_markdown_sections(chosen->markdown.stream, hb_gate_heading(arena, result),
                                    hb_gate_sections(arena, result));
        HB_TRY(hb_output_file_flush(&chosen->markdown));
    }
    return HB_OK;
}

static hb_status present(hb_call *call, const hb_gate_result *result) {
    static const hb_exit exits[] = {[HB_RESULT_FAIL] = HB_EXIT_WRONG,
                                    [HB_RESULT_UNMEASURED] = HB_EXIT_UNMEASURED,
                                    [HB_RESULT_SUSPECTED] = HB_EXIT_PENDING,
                                    [HB_RESULT_PENDING] = HB_EXIT_PENDING};
    const char *heading = hb_gate_heading(&call->arena, result);
    call->exit = exits[result->verdict];
    if (!call->json) {
        hb_render_text(stdout, heading, hb_gate_sections(&call->arena, result));
        return HB_OK;
    }
    hb_tell("%s", heading);
    return hb_print_json(call, hb_gate_values(&call->arena, result));
}

static hb_status measure(hb_call *call, choices *chosen, double started) {
    hb_gate *gate = &chosen->common.gate;
    hb_cases cases;
    double building = 0;
    HB_TRY(chosen->against ? open_run(call, chosen) : HB_OK);
    const hb_status status = prepare(call, chosen, &cases, &building);
    HB_TRY(status == HB_OK || !chosen->inherited
               ? status
               : HB_FAIL(status, "%s (the gate took its cases from run %s, which was made in %s)", hb_error(),
                         chosen->run->run_id, hb_or(chosen->run->directory, "another folder")));
    HB_TRY(add_cases(chosen, cases));
    gate->setup_seconds = hb_now() - started - building;
    gate->deadline = started + building + gate->budget;
    hb_tell("%zu cases, for at most %g s", gate->cases.count, gate->budget);
    return chosen->calibrate ? calibrate(call, chosen) : hb_gate_measure(gate);
}

/* A gate that fails midway still writes its files, so that CI shows the cause and no earlier verdict. */
hb_status hb_command_gate(hb_call *call) {
    const double started = hb_now();
    hb_arena *arena = &call->arena;
    choices chosen = {.gates = DEFAULT_GATES, .result.gate = &chosen.common.gate};
    hb_gate_result *result = &chosen.result;
    HB_TRY(parse(call, &chosen));
    if (call->out && !call->force) { /* they are an earlier gate's */
        remove(hb_format(arena, "%s/junit.xml", call->out));
        remove(hb_format(arena, "%s/summary.md", call->out));
    }
    const hb_status status = measure(call, &chosen, started);
    result->reason = status == HB_OK
                         ? hb_wrongly_skipped(arena, call->settings.of[HB_SET_VARIANT], result->gate->planned)
                         : hb_copy_text(arena, hb_error());
    result->tag = chosen.common.measuring.tag;
    result->seconds = hb_now() - started;
    hb_gate_judge(arena, result);
    const hb_status writing = write_files(arena, &chosen);
    return status != HB_OK    ? HB_FAIL(status, "%s", result->reason)
           : writing != HB_OK ? writing
                              : present(call, result);
}
