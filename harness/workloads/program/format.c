#include "harness/workloads/program/format.h"

#include "core/files.h"
#include "core/system/scratch.h"
#include "harness/benchmark/protocol.h"
#include "harness/machine/usage.h"
#include "results/exchange/benchmarks.h"
#include "results/model/record.h"

#include <stdlib.h>
#include <unistd.h>

/* A sample is a process, so many short ones tell more than a few long ones. Google Benchmark 1.7 takes no
 * unit. */
#define MIN_TIME "0.05"

static const char *report_path(hb_arena *arena) {
    return hb_format(arena, "%s/report.json", hb_scratch_path());
}

static const char *answer_path(hb_arena *arena) {
    return hb_format(arena, "%s/answer.npy", hb_scratch_path());
}

static bool is_nvbench(const hb_case *one) {
    return hb_same(one->plan.program->format, "nvbench");
}

static hb_texts redirected(hb_arena *arena, const hb_case *one, hb_texts words, bool keep_filter) {
    hb_texts kept = {0};
    const char *previous = NULL;
    HB_EACH (word, words) {
        const char *flag = hb_after(word, "--benchmark_");
        if (is_nvbench(one) && (hb_same(previous, "--json") || hb_same(previous, "--jsonbin"))) {
            HB_ADD(arena, kept, report_path(arena));
        } else if (!hb_after(flag, "out") && !hb_after(flag, "list_tests") &&
                   !hb_after(flag, "report_aggregates_only") && (keep_filter || !hb_after(flag, "filter"))) {
            HB_ADD(arena, kept, word);
        }
        previous = word;
    }
    return kept;
}

static void set(hb_arena *arena, hb_launch *launch, const char *name, const char *value) {
    HB_ADD(arena, launch->variables, hb_format(arena, "%s=%s", name, value));
}

/* A NULL filter leaves the choice of benchmarks to the user's own. */
static void direct(hb_arena *arena, const hb_case *one, const char *filter, const char *min_time,
                   hb_launch *launch) {
    launch->words = redirected(arena, one, launch->words, !filter);
    launch->variables.room = launch->variables.count; /* so that adding copies them */
    if (is_nvbench(one)) {
        return;
    }
    set(arena, launch, "BENCHMARK_OUT", report_path(arena));
    set(arena, launch, "BENCHMARK_OUT_FORMAT", "json");
    set(arena, launch, "BENCHMARK_REPORT_AGGREGATES_ONLY", "false");
    if (filter) {
        set(arena, launch, "BENCHMARK_FILTER", filter);
    }
    set(arena, launch, "BENCHMARK_MIN_TIME", hb_or(min_time, hb_or(getenv("BENCHMARK_MIN_TIME"), MIN_TIME)));
    HB_EACH (param, hb_uses_header(one) ? one->plan.program->params : (hb_values){0}) {
        const hb_value value = param.kind == HB_VALUE_ARRAY ? param.members.items[0] : param;
        set(arena, launch, hb_format(arena, HB_PARAM_VARIABLE "%s", param.name),
            hb_value_typed(arena, value));
    }
}

/* An extended regular expression for just this name. */
static const char *only(hb_arena *arena, const char *name) {
    char *escaped = hb_allocate(arena, 2 * strlen(name) + 1, 1), *end = escaped;
    for (; *name; *end++ = *name++) {
        if (strchr(".[\\()*+?{|^$", *name)) {
            *end++ = '\\';
        }
    }
    return hb_format(arena, "^%s$", escaped);
}

void hb_format_direct(hb_arena *arena, const hb_case *one, hb_launch *launch) {
    const char *name = one->plan.program->together ? NULL : hb_benchmark_name(one);
    direct(arena, one, name ? only(arena, name) : NULL, NULL, launch);
    if (name && hb_uses_header(one)) {
        set(arena, launch, HB_ANSWER_VARIABLE, answer_path(arena));
    }
}

void hb_format_direct_trial(hb_arena *arena, const hb_case *one, hb_launch *launch) {
    direct(arena, one, only(arena, hb_benchmark_name(one)), "1e-12", launch);
}

void hb_format_clear(void) {
    HB_SCOPED_ARENA(scratch);
    unlink(report_path(&scratch));
    unlink(answer_path(&scratch));
}

static int next_byte(void *source) {
    const char **text = source;
    return **text ? (unsigned char)*(*text)++ : -1;
}

/* In the report's file, or else from the first line of the output that opens an object. NULL if neither. */
static const char *report_text(hb_arena *arena, const hb_command_result *result) {
    char *text;
    size_t size;
    if (hb_read_file(arena, report_path(arena), &text, &size) == HB_OK) {
        return text;
    }
    return *result->output == '{' ? result->output : strstr(result->output, "\n{");
}

hb_status hb_format_report(hb_arena *arena, const hb_case *one, const hb_command_result *result,
                           hb_cases *benchmarks) {
    HB_SCOPED_ARENA(scratch);
    const char *text = report_text(&scratch, result);
    *benchmarks = (hb_cases){0};
    if (strstr(result->output, "Failed to match any benchmarks")) {
        return HB_OK;
    }
    if (!text) {
        return HB_FAIL(HB_FAILED, "the program wrote no report; %s",
                       is_nvbench(one) ? "its command needs `--json stdout`"
                                       : "does it use Google Benchmark or hetbench.h?");
    }
    hb_value report;
    if (hb_report_json(arena, next_byte, &text, &report) != HB_OK ||
        hb_report_cases(arena, report.kind == HB_VALUE_OBJECT ? report.members : (hb_values){0},
                        benchmarks) != HB_OK) {
        return HB_FAIL(HB_FAILED, "the program's report cannot be read: %s", hb_error());
    }
    return HB_OK;
}

const hb_case *hb_benchmark_among(hb_cases benchmarks, const char *name) {
    HB_EACH (benchmark, benchmarks) {
        if (hb_same(hb_benchmark_name(benchmark), name)) {
            return benchmark;
        }
    }
    return NULL;
}

static int compare_times(const void *a, const void *b) {
    const double left = (*(hb_sample_record *const *)a)->seconds,
                 right = (*(hb_sample_record *const *)b)->seconds;
    return (left > right) - (left < right);
}

static void add_metrics(hb_arena *arena, const hb_outcome *from, hb_values values, hb_outcome *outcome) {
    HB_EACH (metric, from->metrics) {
        const hb_value value = hb_values_get(values, metric->name);
        if (value.kind != HB_VALUE_NULL &&
            !hb_values_have(outcome->timings.items[0]->metrics, metric->name)) {
            hb_add_metric(arena, outcome, metric->name, metric->unit, hb_value_number(value));
            HB_ADD(arena, outcome->timings.items[0]->metrics, value);
        }
    }
}

hb_outcome hb_benchmark_outcome(hb_arena *arena, const hb_outcome *process, const hb_case *reported) {
    hb_outcome outcome = hb_blank_outcome();
    const hb_outcome *telling = reported && !hb_case_is(reported, HB_CASE_OK) ? &reported->outcome : process;
    const bool missing = !reported && process->status == HB_CASE_OK;
    outcome.status = missing ? HB_CASE_SKIPPED : telling->status;
    outcome.reason = missing ? HB_NO_SUCH_BENCHMARK : telling->reason;
    if (!reported || outcome.status != HB_CASE_OK) {
        return outcome;
    }
    const hb_samples repetitions = reported->outcome.timings;
    qsort(repetitions.items, repetitions.count, sizeof(void *), compare_times);
    const hb_sample_record *median = repetitions.items[repetitions.count / 2];
    hb_sample_record *timing = hb_duplicate(arena, median, sizeof *median);
    timing->metrics = (hb_values){0};
    HB_ADD(arena, outcome.timings, timing);
    add_metrics(arena, process, process->timings.items[0]->metrics, &outcome);
    add_metrics(arena, &reported->outcome, median->metrics, &outcome);
    HB_EACH (phase, reported->outcome.phases) {
        hb_phase_record *own = hb_duplicate(arena, phase, sizeof *phase);
        own->seconds = hb_value_number(hb_values_get(timing->phase_seconds, phase->name));
        HB_ADD(arena, outcome.phases, own);
    }
    hb_rank_record *rank = hb_duplicate(arena, process->per_rank.items[0], sizeof *rank);
    outcome.seconds = rank->seconds = timing->seconds;
    HB_ADD(arena, outcome.per_rank, rank);
    outcome.disturbed =
        process->disturbed && !reported->device; /* the host's load does not reach a GPU's events */
    return outcome;
}

hb_status hb_format_answer(hb_arena *arena, const hb_case *benchmark, hb_program_answer *answer) {
    const char *reals = answer_path(arena);
    answer->hash ^= benchmark->outcome.signature->hash;
    if (access(reals, F_OK) !=
        0) { /* it has only integers, or it ran where the scratch folder is out of reach */
        HB_ADD(arena, answer->numbers, benchmark->outcome.signature->value);
        return HB_OK;
    }
    return hb_answer_add_file(arena, reals, answer);
}

static hb_status run_listing(hb_arena *arena, const hb_case *one, const char *filter, hb_invocation run,
                             hb_command_result *result) {
    direct(arena, one, filter, NULL, &run.launch);
    set(arena, &run.launch, "BENCHMARK_LIST_TESTS", "true");
    run.keep_output = true;
    hb_format_clear();
    return hb_run_to_success(arena, "the program", run, result);
}

static hb_texts printed_lines(hb_arena *arena, const hb_command_result *result) {
    hb_texts lines = {0};
    char *rest = NULL,
         *output = hb_format(arena, "%.*s", (int)result->errors_start, hb_or(result->output, ""));
    for (char *line = strtok_r(output, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        hb_texts_include(arena, &lines, line);
    }
    return lines;
}

hb_status hb_format_list(hb_arena *arena, const hb_case *one, hb_invocation run, hb_listing *listing) {
    hb_command_result all, none = {0};
    *listing = (hb_listing){0};
    HB_TRY(run_listing(arena, one, NULL, run, &all));
    listing->together = is_nvbench(one) || report_text(arena, &all);
    if (listing->together) {
        HB_TRY(hb_format_report(arena, one, &all, &listing->benchmarks));
    } else {
        /* What it also prints when no benchmark is chosen is not a benchmark's name. */
        (void)run_listing(arena, one, "-.", run, &none);
        const hb_texts other_lines =
            strstr(hb_or(none.output, ""), "Failed to match") ? printed_lines(arena, &none) : (hb_texts){0};
        HB_EACH (line, printed_lines(arena, &all)) {
            if (!hb_texts_have(other_lines, line)) {
                HB_ADD(arena, listing->benchmarks, hb_benchmark_case(arena, line));
            }
        }
        hb_tell_benchmarks_apart(arena, listing->benchmarks);
    }
    return listing->benchmarks.count
               ? HB_OK
               : HB_FAIL(HB_FAILED, "%s",
                         hb_join(arena, "the program lists no benchmarks", ": ", all.last_words));
}
