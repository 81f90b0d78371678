#include "harness/workloads/program/sample.h"

#include "core/number.h"
#include "core/pattern.h"
#include "core/system/words.h"
#include "harness/machine/usage.h"
#include "harness/suites/settings.h"
#include "harness/workloads/program/process.h"
#include "results/model/record.h"
#include "variants/gpu.h"

#include <unistd.h>

enum { MOST_ANSWER_MATCHES = 1000000 };
static const double default_tolerance = 1e-6;

struct hb_program {
    const hb_case *one;
    hb_command_run run;
    const char *answer_file;
    hb_map patterns; /* compiled, by their texts */
};

static hb_status compile(hb_arena *arena, hb_program *program, hb_texts patterns) {
    HB_EACH (text, patterns) {
        hb_pattern *pattern;
        if (text) {
            HB_TRY(hb_pattern_compile(arena, text, &pattern));
            hb_map_at(arena, &program->patterns, text)->value = pattern;
        }
    }
    return HB_OK;
}

hb_status hb_program_open(hb_arena *arena, const hb_case *one, const char *folder, hb_program **opened) {
    const hb_program_plan *plan = one->plan.program;
    const char *file = plan->answer_file;
    hb_program *program = *opened =
        HB_MAKE(arena, hb_program, one, .run = {.launch.folder = folder, .cores = one->threads * one->ranks},
                .answer_file = file && *file != '/' ? hb_format(arena, "%s/%s", folder, file) : file);
    HB_TRY(hb_split_words(arena, one->command, &program->run.launch.words));
    if (plan->only_gpu) {
        hb_gpu gpu;
        HB_TRY(hb_gpu_describe((int)one->plan.gpu, &gpu));
        HB_ADD(arena, program->run.launch.variables, hb_format(arena, "CUDA_VISIBLE_DEVICES=%s", gpu.uuid));
    }
    HB_EACH (metric, plan->metrics) {
        HB_TRY(compile(arena, program, HB_WORDS(hb_metric_parts(arena, metric).pattern)));
    }
    HB_TRY(compile(arena, program, HB_WORDS(plan->time, plan->answer)));
    HB_TRY(compile(arena, program, plan->expect));
    HB_TRY(compile(arena, program, plan->reject));
    program->run.keep_output = program->patterns.count;
    return HB_OK;
}

double hb_program_tolerance(const hb_case *one) {
    return isnan(one->plan.tolerance) ? default_tolerance : one->plan.tolerance;
}

/* Fails unless the command ran to its end and succeeded. */
static hb_status run_to_success(hb_arena *arena, const char *who, hb_command_run run,
                                hb_command_result *result) {
    HB_TRY(hb_run_command(arena, run, result));
    if (result->flooded) {
        return HB_FAIL(HB_FAILED, "%s printed more than %d MiB, which is too much to search", who,
                       HB_MOST_OUTPUT_MIB);
    }
    if (result->process.stopped) {
        return HB_FAIL(HB_FAILED, "%s was not done after the time-out of %g s", who, run.timeout);
    }
    if (result->process.status != 0) {
        return HB_FAIL(HB_FAILED, "%s %s", who,
                       hb_join(arena, hb_process_ending(arena, &result->process), ": ", result->last_words));
    }
    return result->left_children
               ? HB_FAIL(HB_FAILED, "%s left processes running, whose work its time leaves out", who)
               : HB_OK;
}

/* An earlier answer file stands aside while the program runs, and *aside names where. */
static hb_status run_program(hb_arena *arena, const hb_program *program, double timeout, const char **aside,
                             hb_command_result *result) {
    const char *file = program->answer_file;
    *aside = file ? hb_format(arena, "%s.before-hetbench", file) : NULL;
    *aside =
        file && access(hb_format(arena, "%s/", file), F_OK) != 0 && rename(file, *aside) == 0 ? *aside : NULL;
    if (file && access(file, F_OK) == 0) {
        return HB_FAIL(HB_FAILED, "the answer file %s is a folder, or cannot be moved out of the way", file);
    }
    hb_command_run run = program->run;
    run.timeout = timeout;
    return run_to_success(arena, "the program", run, result);
}

/* The earlier file comes back unless the program has replaced it. */
static void settle_answer_file(const hb_program *program, const char *aside) {
    if (aside && (access(program->answer_file, F_OK) == 0 || rename(aside, program->answer_file) != 0)) {
        unlink(aside);
    }
}

hb_status hb_program_repeat(const hb_program *program, double timeout) {
    HB_SCOPED_ARENA(scratch);
    const char *aside;
    hb_command_result result;
    const hb_status status = run_program(&scratch, program, timeout, &aside, &result);
    settle_answer_file(program, aside);
    return status;
}

static hb_status find(hb_arena *arena, const hb_program *program, const hb_command_result *result,
                      const char *pattern, size_t most, hb_texts *found) {
    return hb_pattern_find(arena, hb_map_get(&program->patterns, pattern), result->output, result->size, most,
                           found);
}

static hb_status find_number(const hb_program *program, const hb_command_result *result, const char *name,
                             const char *pattern, double *number) {
    HB_SCOPED_ARENA(scratch);
    hb_texts found;
    HB_TRY(find(&scratch, program, result, pattern, 2, &found));
    if (found.count != 1) {
        return found.count ? HB_FAIL(HB_FAILED,
                                     "it printed more than one %s (%.40s and %.40s); narrow the pattern '%s'",
                                     name, found.items[0], found.items[1], pattern)
                           : HB_FAIL(HB_FAILED, "it printed no %s: nothing matches '%s'", name, pattern);
    }
    return hb_parse_real(hb_trim((char *)found.items[0]), number) == HB_OK
               ? HB_OK
               : HB_FAIL(HB_FAILED, "its %s, '%.40s', is not a finite number", name, found.items[0]);
}

static hb_status read_time(const hb_program *program, const hb_command_result *result, double *seconds) {
    const hb_program_plan *plan = program->one->plan.program;
    *seconds = result->seconds;
    if (!plan->time) {
        return HB_OK;
    }
    HB_TRY(find_number(program, result, "time", plan->time, seconds));
    *seconds /= pow(1e3, hb_position(hb_time_units, hb_or(plan->time_unit, "s")));
    if (!(*seconds > 0)) {
        return HB_FAIL(HB_FAILED, "its time, %g s, is not above 0", *seconds);
    }
    return *seconds <= result->seconds
               ? HB_OK
               : HB_FAIL(HB_FAILED,
                         "its time, %g s, is longer than its process lived (%.3g s); check time-unit",
                         *seconds, result->seconds);
}

static hb_status read_measurements(hb_arena *arena, const hb_program *program,
                                   const hb_command_result *result, hb_outcome *outcome) {
    hb_sample_record *timing = HB_RECORD(arena, hb_sample_record);
    HB_TRY(read_time(program, result, &timing->seconds));
    HB_EACH (text, program->one->plan.program->metrics) {
        const hb_metric_setting metric = hb_metric_parts(arena, text);
        double value;
        HB_TRY(find_number(program, result, metric.name, metric.pattern, &value));
        hb_add_metric(arena, outcome, metric.name, metric.unit, value);
    }
    const int64_t peak_bytes = 1024 * result->process.usage.ru_maxrss;
    hb_add_metric(arena, outcome, HB_WALL_SECONDS, "s", result->seconds);
    hb_add_usage(arena, outcome, &(struct rusage){0}, &result->process.usage, 1);
    hb_add_metric(arena, outcome, HB_PEAK_HOST_BYTES, "B", (double)peak_bytes);
    hb_add_metric(arena, outcome, HB_INSTRUCTIONS, "", result->instructions);
    hb_add_metric(arena, outcome, HB_CYCLES, "", result->cycles);
    HB_EACH (metric, outcome->metrics) {
        HB_ADD(arena, timing->metrics, hb_real(metric->name, metric->value));
    }
    HB_ADD(arena, outcome->timings, timing);
    HB_ADD(arena, outcome->per_rank,
           HB_MAKE(arena, hb_rank_record, .seconds = timing->seconds, .peak_host_bytes = peak_bytes,
                   .peak_device_bytes = HB_NONE));
    outcome->seconds = timing->seconds;
    outcome->disturbed = result->disturbed;
    return HB_OK;
}

/* A failure here makes the case wrong. */
static hb_status check_output(hb_arena *arena, const hb_program *program, const hb_command_result *result,
                              hb_program_answer *answer) {
    const hb_program_plan *plan = program->one->plan.program;
    hb_texts found;
    HB_EACH (pattern, plan->reject) {
        HB_TRY(find(arena, program, result, pattern, 1, &found));
        HB_TRY(found.count ? HB_FAIL(HB_FAILED, "it printed '%.80s', which `reject` forbids", found.items[0])
                           : HB_OK);
    }
    HB_EACH (pattern, plan->expect) {
        HB_TRY(find(arena, program, result, pattern, 1, &found));
        HB_TRY(found.count
                   ? HB_OK
                   : HB_FAIL(HB_FAILED, "it printed nothing that matches '%s', which `expect` asks for",
                             pattern));
    }
    if (plan->answer) {
        HB_TRY(find(arena, program, result, plan->answer, MOST_ANSWER_MATCHES + 1, &found));
        HB_TRY(found.count > MOST_ANSWER_MATCHES
                   ? HB_FAIL(HB_FAILED, "`answer` matches over a million times; use answer-file")
                   : hb_answer_add_printed(arena, found, answer));
    }
    return program->answer_file ? hb_answer_add_file(arena, program->answer_file, answer) : HB_OK;
}

static hb_status run_check(hb_arena *arena, const hb_program *program, double timeout) {
    hb_command_run run = {program->run.launch, timeout, .keep_output = true};
    hb_command_result result;
    HB_TRY(hb_split_words(arena, program->one->plan.program->check, &run.launch.words));
    return run_to_success(arena, "the check", run, &result);
}

static bool has_other_check(const hb_program_plan *plan) {
    return plan->check || plan->expect.count || plan->reject.count;
}

hb_status hb_program_run(hb_arena *arena, hb_arena *scratch, const hb_program *program, double timeout,
                         hb_program_sample *sample) {
    const hb_program_plan *plan = program->one->plan.program;
    const char *aside;
    hb_command_result result = {0};
    *sample = (hb_program_sample){.outcome = hb_blank_outcome()};
    hb_outcome *outcome = &sample->outcome;
    if (run_program(scratch, program, timeout, &aside, &result) != HB_OK) {
        outcome->status = result.process.stopped && !result.flooded ? HB_CASE_TIMEOUT : HB_CASE_FAILED;
    } else if (check_output(scratch, program, &result, &sample->answer) != HB_OK ||
               (plan->check && run_check(scratch, program, timeout) != HB_OK)) {
        outcome->status = HB_CASE_WRONG;
    } else {
        outcome->status =
            read_measurements(arena, program, &result, outcome) == HB_OK ? HB_CASE_OK : HB_CASE_FAILED;
    }
    settle_answer_file(program, aside);
    outcome->reason = outcome->status == HB_CASE_OK ? NULL : hb_copy_text(arena, hb_error());
    outcome->unchecked = !has_other_check(plan) && !plan->answer && !plan->answer_file;
    sample->wall_seconds = result.seconds;
    sample->cpu_seconds = result.cpu_seconds;
    if (outcome->status == HB_CASE_OK && (plan->answer || plan->answer_file)) {
        const hb_signature signature =
            hb_answer_signature(&sample->answer, hb_program_tolerance(program->one));
        outcome->signature = hb_duplicate(arena, &signature, sizeof signature);
    }
    return HB_OK;
}

/* Gives NULL where the first program has no answer. */
static hb_status find_reference(hb_references *references, const hb_case *one, double timeout,
                                const hb_program_sample *own, const hb_program_answer **answer) {
    const hb_program_plan *plan = one->plan.program;
    hb_program_sample *first =
        hb_map_ensure(references->arena, &references->by_problem, one->problem_id, sizeof *first);
    if (first->outcome.status == HB_CASE_PENDING && hb_same(one->command, plan->reference)) {
        *first = (hb_program_sample){.outcome.status = own->outcome.status, .answer = own->answer};
        first->answer.numbers.items = own->answer.numbers.count
                                          ? hb_duplicate(references->arena, own->answer.numbers.items,
                                                         own->answer.numbers.count * sizeof(double))
                                          : NULL;
    } else if (first->outcome.status == HB_CASE_PENDING && plan->reference &&
               own->outcome.status == HB_CASE_OK) {
        HB_SCOPED_ARENA(scratch);
        hb_program_plan unchecked = *plan;
        hb_case stand = *one;
        unchecked.check = NULL; /* it was filled in for this case */
        unchecked.answer_file = plan->reference_file;
        stand.command = plan->reference;
        stand.plan.program = &unchecked;
        hb_program *program;
        HB_TRY(hb_program_open(&scratch, &stand, plan->folder, &program));
        HB_TRY(hb_program_run(references->arena, references->arena, program, timeout, first));
    }
    *answer = first->outcome.status == HB_CASE_OK ? &first->answer : NULL;
    return HB_OK;
}

hb_status hb_hold_to_reference(hb_arena *arena, hb_references *references, const hb_case *one, double timeout,
                               hb_program_sample *sample) {
    const hb_program_plan *plan = one->plan.program;
    hb_outcome *outcome = &sample->outcome;
    const hb_program_answer *reference = NULL;
    HB_TRY(plan->answer || plan->answer_file ? find_reference(references, one, timeout, sample, &reference)
                                             : HB_OK);
    if (!outcome->signature) {
        return HB_OK;
    }
    if (!reference) {
        outcome->unchecked = true;
        HB_ADD(
            arena, outcome->warnings,
            hb_format(arena, "Answers were not checked where %s gave none to compare with.", one->baseline));
        return HB_OK;
    }
    const char *difference =
        hb_answer_difference(arena, &sample->answer, reference, hb_program_tolerance(one));
    if (difference) {
        outcome->status = HB_CASE_WRONG;
        outcome->reason = hb_format(arena, "the answer differs from that of %s%s: %s", one->baseline,
                                    hb_same(one->command, plan->reference) ? "'s first run" : "", difference);
    }
    return HB_OK;
}
