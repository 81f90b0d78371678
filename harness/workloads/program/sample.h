/* A sample of a user's program: one fresh process, whose output is read and checked. */
#pragma once

#include "harness/workloads/program/format.h"
#include "results/model/case.h"

typedef struct hb_program hb_program;

/* Gets a case's program ready to start in a folder: its plan's, or the same one in another checkout. */
hb_status hb_program_open(hb_arena *arena, const hb_case *one, const char *folder, hb_program **opened);

typedef struct {
    hb_outcome outcome; /* if it is ok, with one timing */
    hb_program_answer answer;
    double wall_seconds, cpu_seconds;
    hb_cases benchmarks; /* all that its process reported, where the program has a format */
} hb_program_sample;

/* Whatever befalls the program is the sample's outcome. `arena` takes that, and `scratch` the answer. */
hb_status hb_program_run(hb_arena *arena, hb_arena *scratch, const hb_program *program, double timeout,
                         hb_program_sample *sample);

/* Runs it with no check, as the energy meters' loop does. */
hb_status hb_program_repeat(const hb_program *program, double timeout);

/* For a program with a format: its benchmarks, and what the case's own reports after as few runs as can be.
 */
hb_status hb_program_list(hb_arena *arena, const hb_program *program, double timeout, hb_listing *listing);
hb_status hb_program_try(hb_arena *arena, const hb_program *program, double timeout,
                         const hb_case **reported);

/* How it is started. */
hb_launch hb_program_launch(hb_arena *arena, const hb_program *program);

/* A process that has to run all of a program's benchmarks gives each case a sample, which is saved until the
 * case asks for one. This drops those, for when the programs may have changed. */
void hb_forget_saved_samples(void);

/* The relative error that a case's answer may have. */
double hb_program_tolerance(const hb_case *one);
