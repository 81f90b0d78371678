/* Holding each program to the answer of its experiment's first. */
#pragma once

#include "harness/workloads/program/sample.h"

/* The answers of the first programs, each kept from the first time that it is needed. Start from {arena}. */
typedef struct {
    hb_arena *arena;
    hb_map by_problem;
} hb_references;

/* Makes an ok sample wrong unless it has the first program's answer, which it runs if need be. */
hb_status hb_hold_to_reference(hb_arena *arena, hb_references *references, const hb_case *one, double timeout,
                               hb_program_sample *sample);
