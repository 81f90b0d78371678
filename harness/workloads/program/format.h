/* Programs with a `format`, which hold several benchmarks and report them as JSON. They are directed through
 * the environment. A flag in the command would override that, so those that choose benchmarks or a file are
 * taken out. There is one such process at a time, and its files are in the scratch folder. */
#pragma once

#include "harness/workloads/program/answer.h"
#include "harness/workloads/program/process.h"
#include "results/model/case.h"

#define HB_NO_SUCH_BENCHMARK "the program has no such benchmark"

static inline bool hb_uses_header(const hb_case *one) {
    return one->plan.program && hb_same(one->plan.program->format, "hetbench");
}

/* Makes a launch run only the case's benchmark, where the format allows, and report it to hetbench. */
void hb_format_direct(hb_arena *arena, const hb_case *one, hb_launch *launch);

/* The same, for the fewest runs and no answer. */
void hb_format_direct_trial(hb_arena *arena, const hb_case *one, hb_launch *launch);

/* Removes what the last process reported. */
void hb_format_clear(void);

/* The benchmarks that a process reported. There are none if it had no benchmark of the name. */
hb_status hb_format_report(hb_arena *arena, const hb_case *one, const hb_command_result *result,
                           hb_cases *benchmarks);

/* NULL if none has that name. */
const hb_case *hb_benchmark_among(hb_cases benchmarks, const char *name);

/* A sample's outcome, from that of its process and what this reported of the benchmark, which may be NULL. Of
 * several repetitions it takes the median. */
hb_outcome hb_benchmark_outcome(hb_arena *arena, const hb_outcome *process, const hb_case *reported);

/* Appends what a benchmark gave to hetbench_answer. */
hb_status hb_format_answer(hb_arena *arena, const hb_case *benchmark, hb_program_answer *answer);

typedef struct {
    hb_cases benchmarks; /* of which only the workloads, parameters and placements are to be used */
    bool together;       /* the program cannot run one without the others */
} hb_listing;

/* Asks a program which benchmarks it holds. One that cannot list them, as nvbench's, runs them all once. */
hb_status hb_format_list(hb_arena *arena, const hb_case *one, hb_invocation run, hb_listing *listing);
