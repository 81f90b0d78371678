/* The JSON that Google Benchmark and nvbench write, which is called a report here. */
#pragma once

#include "results/model/run.h"

/* The key, in a case's plan.extra, of its benchmark's full name. */
#define HB_BENCHMARK_NAME "benchmark"

/* As hb_json_read. Google Benchmark writes NaN and Infinity, which JSON lacks; they become null. */
hb_status hb_report_json(hb_arena *arena, int (*next)(void *source), void *source, hb_value *value);

/* "gbench" or "nvbench", or NULL if these are not the fields of a report. */
const char *hb_report_format(hb_values report);

/* A case for each benchmark, with its workload, parameters and outcome, and a sample for each repetition. Its
 * variant, problem_id and the tolerance of its signature are left to the caller. One that reported an error
 * or no time has failed. From libhetbench, `device` is a GPU's UUID; from nvbench, its model. */
hb_status hb_report_cases(hb_arena *arena, hb_values report, hb_cases *cases);

/* A pending case for a name as Google Benchmark lists it, such as BM_copy/small/8/stride:2/threads:4. */
hb_case *hb_benchmark_case(hb_arena *arena, const char *name);

static inline const char *hb_benchmark_name(const hb_case *one) {
    return hb_value_text(hb_values_get(one->plan.extra, HB_BENCHMARK_NAME));
}

/* Gives each of several benchmarks that would be one case its full name as a further parameter. */
void hb_tell_benchmarks_apart(hb_arena *arena, hb_cases cases);

/* A report as a run, for `import`. The same report always gives the same run_id. nvbench writes no date, so
 * its runs start at `modified`. */
hb_status hb_report_run(hb_arena *arena, hb_values report, time_t modified, hb_run_record **made);
