#include "harness/workloads/program/sample.h"

#include "core/number.h"
#include "core/pattern.h"
#include "core/system/words.h"
#include "harness/machine/usage.h"
#include "harness/suites/settings.h"
#include "results/exchange/benchmarks.h"
#include "results/model/record.h"
#include "variants/gpu.h"

#include <sys/wait.h>
#include <unistd.h>

enum { MOST_ANSWER_MATCHES = 1000000 };
static const double default_tolerance = 1e-6;

struct hb_program {
    const hb_case *one;
    hb_invocation run;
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
    program->run.keep_output = program->patterns.count || plan->format;
    return HB_OK;
}

double hb_program_tolerance(const hb_case *one) {
    return isnan(one->plan.tolerance) ? default_tolerance : one->plan.tolerance;
}

hb_launch hb_program_launch(hb_arena *arena, const hb_program *program) {
    hb_launch launch = program->run.launch;
    if (program->one->plan.program->format) {
        hb_format_direct(arena, program->one, &launch);
    }
    return launch;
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
    hb_invocation run = program->run;
    run.launch = hb_program_launch(arena, program);
    run.timeout = timeout;
    if (program->one->plan.program->format) {
        hb_format_clear();
    }
    return hb_run_to_success(arena, "the program", run, result);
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
    return *seconds <= result->lifetime
               ? HB_OK
               : HB_FAIL(HB_FAILED,
                         "its time, %g s, is longer than its process lived (%.3g s); check time-unit",
                         *seconds, result->lifetime);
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
    /* A benchmark's process makes any number of runs, so its totals say nothing about one. */
    if (!program->one->plan.program->format) {
        hb_add_metric(arena, outcome, HB_WALL_SECONDS, "s", result->seconds);
        hb_add_usage(arena, outcome, &(struct rusage){0}, &result->process.usage, 1);
        hb_add_metric(arena, outcome, HB_INSTRUCTIONS, "", result->instructions);
        hb_add_metric(arena, outcome, HB_CYCLES, "", result->cycles);
    }
    hb_add_metric(arena, outcome, HB_PEAK_HOST_BYTES, "B", (double)peak_bytes);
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
    hb_invocation run = {program->run.launch, timeout, .keep_output = true};
    hb_command_result result;
    HB_TRY(hb_split_words(arena, program->one->plan.program->check, &run.launch.words));
    return hb_run_to_success(arena, "the check", run, &result);
}

static bool has_other_check(const hb_program_plan *plan) {
    return plan->check || plan->expect.count || plan->reject.count;
}

/* A program may exit with an error just because a benchmark failed, or none had the name. Its report then
 * says more. */
static hb_status read_report(hb_arena *arena, const hb_program *program, const hb_command_result *result,
                             hb_status ran, hb_cases *benchmarks) {
    if (ran == HB_OK) {
        return hb_format_report(arena, program->one, result, benchmarks);
    }
    HB_SCOPED_ARENA(scratch);
    const char *cause = hb_copy_text(&scratch, hb_error());
    const bool explained = result->process.status > 0 && WIFEXITED(result->process.status) &&
                           !result->process.stopped &&
                           hb_format_report(arena, program->one, result, benchmarks) == HB_OK &&
                           (!benchmarks->count || hb_cases_count(*benchmarks, HB_CASE_FAILED) +
                                                      hb_cases_count(*benchmarks, HB_CASE_WRONG));
    return explained ? HB_OK : HB_FAIL(ran, "%s", cause);
}

static void run_process(hb_arena *arena, hb_arena *scratch, const hb_program *program, double timeout,
                        hb_program_sample *sample) {
    const hb_program_plan *plan = program->one->plan.program;
    HB_SCOPED_ARENA(output);
    const char *aside;
    hb_command_result result = {0};
    *sample = (hb_program_sample){.outcome = hb_blank_outcome()};
    hb_outcome *outcome = &sample->outcome;
    const hb_status ran = run_program(&output, program, timeout, &aside, &result);
    if ((plan->format ? read_report(arena, program, &result, ran, &sample->benchmarks) : ran) != HB_OK) {
        outcome->status = result.process.stopped && !result.flooded ? HB_CASE_TIMEOUT : HB_CASE_FAILED;
        sample->benchmarks.count = 0;
    } else if (plan->format && !sample->benchmarks.count) {
        outcome->status = HB_CASE_SKIPPED;
        hb_set_error(HB_NO_SUCH_BENCHMARK);
    } else if (check_output(scratch, program, &result, &sample->answer) != HB_OK ||
               (plan->check && run_check(&output, program, timeout) != HB_OK)) {
        outcome->status = HB_CASE_WRONG;
    } else {
        outcome->status =
            read_measurements(arena, program, &result, outcome) == HB_OK ? HB_CASE_OK : HB_CASE_FAILED;
    }
    settle_answer_file(program, aside);
    outcome->reason = outcome->status == HB_CASE_OK ? NULL : hb_copy_text(arena, hb_error());
    sample->wall_seconds = result.seconds;
    sample->cpu_seconds = result.cpu_seconds;
}

hb_status hb_program_list(hb_arena *arena, const hb_program *program, double timeout, hb_listing *listing) {
    hb_invocation run = program->run;
    run.timeout = timeout;
    return hb_format_list(arena, program->one, run, listing);
}

hb_status hb_program_try(hb_arena *arena, const hb_program *program, double timeout,
                         const hb_case **reported) {
    HB_SCOPED_ARENA(scratch);
    hb_invocation run = program->run;
    hb_command_result result = {0};
    hb_cases benchmarks;
    run.timeout = timeout;
    hb_format_direct_trial(&scratch, program->one, &run.launch);
    hb_format_clear();
    HB_TRY(read_report(arena, program, &result, hb_run_to_success(&scratch, "the program", run, &result),
                       &benchmarks));
    *reported = hb_benchmark_among(benchmarks, hb_benchmark_name(program->one));
    return *reported ? HB_OK : HB_FAIL(HB_FAILED, HB_NO_SUCH_BENCHMARK);
}

typedef struct {
    HB_LIST(hb_program_sample *) samples;
    hb_map taken; /* how many of them each benchmark has had */
} saved_samples;

/* By folder and command. Outcomes point into the arena, so it lasts as long as hetbench runs. */
static hb_arena saved_arena;
static hb_map saved;

void hb_forget_saved_samples(void) {
    saved = (hb_map){0};
}

static hb_program_sample next_saved(const hb_program *program, double timeout) {
    const hb_case *one = program->one;
    const char *key = hb_format(&saved_arena, "%s\n%s\n%s\n%s", program->run.launch.folder, one->command,
                                hb_join_all(&saved_arena, program->run.launch.variables, " "),
                                hb_join_all(&saved_arena, one->plan.experiments, " "));
    saved_samples *all = hb_map_ensure(&saved_arena, &saved, key, sizeof *all);
    size_t *taken = hb_map_ensure(&saved_arena, &all->taken,
                                  hb_copy_text(&saved_arena, hb_benchmark_name(one)), sizeof *taken);
    if (*taken == all->samples.count) {
        HB_ADD(&saved_arena, all->samples, HB_MAKE(&saved_arena, hb_program_sample, .wall_seconds = 0));
        run_process(&saved_arena, &saved_arena, program, timeout, all->samples.items[*taken]);
    }
    return *all->samples.items[(*taken)++];
}

/* Returns whether the benchmark gave an answer of its own. */
static bool run_benchmark(hb_arena *arena, hb_arena *scratch, const hb_program *program, double timeout,
                          hb_program_sample *sample) {
    const hb_case *one = program->one;
    if (!hb_benchmark_name(one)) {
        hb_listing listing;
        *sample = (hb_program_sample){.outcome = hb_blank_outcome()};
        sample->outcome.status = HB_CASE_FAILED;
        sample->outcome.reason = hb_program_list(scratch, program, timeout, &listing) == HB_OK
                                     ? "the program listed no benchmarks when the cases were planned"
                                     : hb_copy_text(arena, hb_error());
        return false;
    }
    if (one->plan.program->together) {
        *sample = next_saved(program, timeout);
    } else {
        run_process(arena, scratch, program, timeout, sample);
    }
    const hb_case *reported = hb_benchmark_among(sample->benchmarks, hb_benchmark_name(one));
    sample->outcome = hb_benchmark_outcome(arena, &sample->outcome, reported);
    const bool answered =
        sample->outcome.status == HB_CASE_OK && hb_uses_header(one) && reported->outcome.signature;
    if (answered && hb_format_answer(scratch, reported, &sample->answer) != HB_OK) {
        sample->outcome.status = HB_CASE_WRONG;
        sample->outcome.reason = hb_copy_text(arena, hb_error());
    }
    return answered;
}

hb_status hb_program_run(hb_arena *arena, hb_arena *scratch, const hb_program *program, double timeout,
                         hb_program_sample *sample) {
    const hb_program_plan *plan = program->one->plan.program;
    bool answered = plan->answer || plan->answer_file;
    if (plan->format) {
        answered |= run_benchmark(arena, scratch, program, timeout, sample);
    } else {
        run_process(arena, scratch, program, timeout, sample);
    }
    sample->outcome.unchecked = sample->outcome.status == HB_CASE_OK && !has_other_check(plan) && !answered;
    if (sample->outcome.status == HB_CASE_OK && answered) {
        const hb_signature signature =
            hb_answer_signature(&sample->answer, hb_program_tolerance(program->one));
        sample->outcome.signature = hb_duplicate(arena, &signature, sizeof signature);
    }
    return HB_OK;
}
