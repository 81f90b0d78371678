/* A sample of a user's program: one fresh process, whose output is read and checked. */
#pragma once

#include "harness/workloads/program/answer.h"
#include "results/model/case.h"

typedef struct hb_program hb_program;

/* Gets a case's program ready to start in a folder: its plan's, or the same one in another checkout. */
hb_status hb_program_open(hb_arena *arena, const hb_case *one, const char *folder, hb_program **opened);

typedef struct {
    hb_outcome outcome; /* if it is ok, with one timing */
    hb_program_answer answer;
    double wall_seconds, cpu_seconds;
} hb_program_sample;

/* Whatever befalls the program is the sample's outcome. `arena` takes that, and `scratch` the answer. */
hb_status hb_program_run(hb_arena *arena, hb_arena *scratch, const hb_program *program, double timeout,
                         hb_program_sample *sample);

/* Runs it with no check, as the energy meters' loop does. */
hb_status hb_program_repeat(const hb_program *program, double timeout);

/* The relative error that a case's answer may have. */
double hb_program_tolerance(const hb_case *one);

/* The answers of the first programs, each kept from the first time that it is needed. Start from {arena}. */
typedef struct {
    hb_arena *arena;
    hb_map by_problem;
} hb_references;

/* Makes an ok sample wrong unless it has the first program's answer, which it runs if need be. */
hb_status hb_hold_to_reference(hb_arena *arena, hb_references *references, const hb_case *one, double timeout,
                               hb_program_sample *sample);
