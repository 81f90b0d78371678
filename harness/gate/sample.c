#include "harness/gate/sample.h"

#include "core/files.h"
#include "core/system/scratch.h"
#include "core/system/words.h"
#include "harness/execute/agreement.h"
#include "harness/execute/turns.h"
#include "harness/gate/arguments.h"
#include "harness/gate/sides.h"
#include "harness/machine/load.h"
#include "results/json.h"
#include "results/model/identity.h"
#include "results/model/record.h"

#include <sys/wait.h>
#include <unistd.h>

enum { REFUSED = 2 }; /* hetbench's exit status for bad usage */

static hb_gate_sample sample_of(hb_case *finished) {
    const hb_case_status status = finished->outcome.status;
    return (hb_gate_sample){hb_status_name(finished), finished->outcome.reason, hb_case_counts(finished),
                            .declined = status == HB_CASE_SKIPPED || status == HB_CASE_WRONG ||
                                        status == HB_CASE_UNCONVERGED,
                            finished};
}

static hb_status run_program(hb_arena *arena, hb_gate *gate, const hb_gate_case *one, hb_gate_side side,
                             hb_gate_sample *sample) {
    hb_case *finished = hb_duplicate(arena, one->sides[side], sizeof *finished);
    const char *folder = finished->plan.program->folder;
    const double timeout = hb_gate_timeout(gate, one);
    hb_program *program;
    hb_program_sample taken;
    if (!hb_gate_pairs(one) && side == HB_CANDIDATE) {
        HB_TRY(hb_program_warnings(gate->arena, finished, &gate->warnings));
    }
    HB_TRY(hb_program_open(arena, finished, folder, &program));
    HB_TRY(hb_program_run(arena, arena, program, fmin(timeout, gate->deadline - hb_now()), &taken));
    if (hb_now() >= gate->deadline && taken.outcome.status != HB_CASE_OK) {
        return HB_OK;
    }
    HB_TRY(side == HB_CANDIDATE
               ? hb_hold_to_reference(arena, &gate->references, one->sides[side], timeout, &taken)
               : HB_OK);
    finished->outcome = taken.outcome;
    if (gate->thresholds.energy && hb_case_counts(finished) &&
        hb_meter_program(arena, finished, folder, timeout, INFINITY, &finished->outcome) != HB_OK) {
        hb_case_end(arena, finished, HB_CASE_FAILED, hb_error());
    }
    if (finished->outcome.unchecked) {
        HB_ADD(arena, finished->outcome.warnings,
               hb_format(arena, "Nothing checks the answers of %s: see `check` in the manual.",
                         finished->workload));
    }
    *sample = sample_of(finished);
    /* A check that fails only in the baseline's checkout may lack a file there, on every gate alike. */
    sample->declined &= gate->accept_answers || hb_case_is(finished, HB_CASE_SKIPPED);
    sample->answer = taken.answer;
    return HB_OK;
}

/* A refusal begins with its cause. Any other failure ends with it, after the notes and the progress. */
static const char *complaint(hb_arena *arena, const char *log, bool refused) {
    const char *found = "it printed no message";
    char *text, *rest;
    size_t size;
    if (hb_read_file(arena, log, &text, &size) != HB_OK) {
        return found;
    }
    for (char *line = strtok_r(text, "\n", &rest); line;
         line = refused ? NULL : strtok_r(NULL, "\n", &rest)) {
        found = line;
    }
    return found;
}

static hb_gate_sample explain(hb_arena *arena, const hb_process *process, hb_value document,
                              const char *log) {
    const bool refused = WIFEXITED(process->status) && WEXITSTATUS(process->status) == REFUSED;
    const char *said = process->status == 0 && !document.kind ? "its standard output is not one JSON document"
                                                              : complaint(arena, log, refused);
    const char *ending = hb_process_ending(arena, process),
               *error = hb_value_text(hb_values_get(hb_value_members(document), "error"));
    const char *reason = refused ? said
                         : WIFSIGNALED(process->status)
                             ? ending
                             : hb_format(arena, "%s and no timed case: %.500s", ending, said);
    return (hb_gate_sample){refused ? "refused" : "failed", hb_or(error, reason), .declined = refused};
}

static hb_status note_build(hb_arena *arena, hb_gate *gate, hb_gate_side side, const char *program,
                            hb_value described) {
    hb_build *build, **known = &gate->sides[side].build;
    if (hb_record_read(arena, &hb_build_type, described, &build) != HB_OK) {
        return HB_OK;
    }
    if (!*known) {
        HB_TRY(hb_json_parse(gate->arena, hb_json_line(arena, described), &described));
        return hb_record_read(gate->arena, &hb_build_type, described, known);
    }
    return hb_same(build->build_id, (*known)->build_id)
               ? HB_OK
               : HB_FAIL(HB_FAILED, "%s was replaced during the gate", program);
}

/* `run` rather than `fit`, which writes the answer to disk and does not tell the phases. */
static hb_status run_hetbench(hb_arena *arena, hb_gate *gate, const hb_gate_case *one, hb_gate_side side,
                              hb_gate_sample *sample) {
    const char *program = hb_gate_program(arena, gate, one, side);
    hb_launch launch = {
        .words = hb_gate_command(arena, gate, one, side, program),
        .folder = one->planned->command ? hb_in_checkout(arena, gate->sides[side].checkout, ".") : NULL,
        .output_path = hb_format(arena, "%s/sample.json", gate->scratch),
        .errors_path = hb_format(arena, "%s/sample.log", gate->scratch)};
    if (!gate->thresholds.energy) { /* the meters' loop would add over a second */
        HB_ADD(arena, launch.variables, "HETBENCH_SYSFS=/dev/null");
        HB_ADD(arena, launch.variables, "HETBENCH_NVML=/dev/null");
    }
    unlink(launch.output_path);
    unlink(launch.errors_path);
    /* It keeps to --timeout itself, unless it hangs outside its worker or in a wrapper. */
    const double patience = 2 * (hb_gate_timeout(gate, one) + gate->setup_seconds),
                 left = gate->deadline - hb_now();
    hb_process process;
    if (hb_watched_run(launch, fmin(patience, left), &process) != HB_OK) {
        return HB_BAD_INPUT;
    }
    if (process.stopped) {
        *sample =
            (hb_gate_sample){patience < left ? "timeout" : NULL,
                             .reason = hb_format(arena, "its process had not ended after %.1f s", patience)};
        return HB_OK;
    }
    hb_value document = {0};
    (void)hb_json_load(arena, launch.output_path, &document);
    const hb_values run = hb_value_members(document), cases = hb_value_members(hb_values_get(run, "cases"));
    hb_case *finished;
    if (cases.count != 1 || hb_record_read(arena, &hb_case_type, cases.items[0], &finished) != HB_OK ||
        (hb_case_counts(finished) && !(process.status == 0 && finished->outcome.seconds > 0))) {
        *sample = explain(arena, &process, document, launch.errors_path);
        return HB_OK;
    }
    *sample = sample_of(finished);
    return one->planned->command && gate->sides[side].checkout
               ? HB_OK
               : note_build(arena, gate, side, program, hb_values_get(run, "build"));
}

/* Another build may have other defaults. Under a new revision those are what changed for users, so they stay.
 * Otherwise it is told the planned values, one by one. */
static hb_status run_planned_problem(hb_arena *arena, hb_gate *gate, hb_gate_case *one, hb_gate_side side,
                                     hb_gate_sample *sample) {
    for (;;) {
        HB_TRY(run_hetbench(arena, gate, one, side, sample));
        if (!sample->counts) {
            return HB_OK;
        }
        if (!hb_same(sample->finished->data_hash, one->planned->data_hash)) {
            *sample = (hb_gate_sample){"another problem", .reason = "its data differs"};
            return side == HB_BASELINE || gate->sides[side].checkout
                       ? HB_OK
                       : HB_FAIL(HB_BAD_INPUT, "the data in %s changed during the gate",
                                 one->planned->dataset);
        }
        const char *param = hb_problem_difference(one->planned, sample->finished);
        const bool shared = param && hb_values_have(sample->finished->params, param) &&
                            hb_values_have(one->planned->params, param);
        if (!shared && hb_same(sample->finished->problem_id, one->planned->problem_id)) {
            return HB_OK;
        }
        if (param && sample->finished->revision != one->planned->revision &&
            !hb_texts_have(one->planned->plan.given_params, param)) {
            hb_texts_include(
                gate->arena, &gate->warnings,
                hb_format(gate->arena,
                          "The defaults of %s have changed, such as %s. Each side ran with its own.",
                          one->planned->workload, param));
            return HB_OK;
        }
        if (!shared || hb_texts_have(one->named_params, param)) {
            *sample = (hb_gate_sample){"another problem",
                                       hb_format(arena, "its %s differs", hb_or(param, "form of the rows")),
                                       .declined = !shared};
            return HB_OK;
        }
        HB_ADD(gate->arena, one->named_params, hb_copy_text(gate->arena, param));
    }
}

/* The planned case keeps what later pairs and a calibration need of the candidate's outcome. */
static void keep_outcome(hb_gate *gate, hb_gate_case *one, hb_gate_sample *sample) {
    hb_case *finished = sample->finished;
    if (!finished) {
        return;
    }
    hb_require_agreement(gate->arena, gate->planned, finished);
    const hb_program_answer answer = sample->answer;
    *sample = sample_of(finished);
    sample->answer = answer;
    const hb_signature *signature = finished->outcome.signature;
    hb_outcome *kept = &one->planned->outcome;
    hb_case_end(gate->arena, one->planned, finished->outcome.status, finished->outcome.reason);
    kept->signature = signature ? hb_duplicate(gate->arena, signature, sizeof *signature) : NULL;
    kept->error = finished->outcome.error;
    kept->checked_rows = finished->outcome.checked_rows;
    kept->unchecked = finished->outcome.unchecked;
    one->planned->device = hb_copy_text(gate->arena, finished->device);
}

hb_status hb_gate_take_sample(hb_arena *arena, hb_gate *gate, hb_gate_case *one, hb_gate_side side,
                              hb_gate_sample *sample) {
    *sample = (hb_gate_sample){0};
    if (!gate->sides[side].program) {
        *sample = one->stored ? sample_of((hb_case *)one->stored)
                              : (hb_gate_sample){"not in the run", one->obstacle, .declined = !one->obstacle};
        return HB_OK;
    }
    if (hb_case_is(one->planned, HB_CASE_SKIPPED) && (side == HB_CANDIDATE || one->planned->plan.program)) {
        *sample = sample_of(one->planned);
        return HB_OK;
    }
    HB_TRY(one->planned->plan.program ? run_program(arena, gate, one, side, sample)
                                      : run_planned_problem(arena, gate, one, side, sample));
    HB_EACH (warning, sample->finished ? sample->finished->outcome.warnings : (hb_texts){0}) {
        warning = hb_same(warning, HB_DISTURBED_WARNING)
                      ? "Other programs disturbed some samples, which widens the intervals."
                      : warning;
        if (!hb_texts_have(gate->warnings, warning)) {
            HB_ADD(gate->arena, gate->warnings, hb_copy_text(gate->arena, warning));
        }
    }
    if (side == HB_CANDIDATE) {
        keep_outcome(gate, one, sample);
    }
    return HB_OK;
}
