/* What each side of a gate runs for a case. */
#pragma once

#include "harness/gate/gate.h"

/* Sets the case's `sides`, and its `obstacle` where they would be the same code by mistake. */
hb_status hb_gate_set_sides(const hb_gate *gate, hb_gate_case *one);

/* Refuses a checkout that has no bearing on any of the cases. */
hb_status hb_gate_check_sides(const hb_gate *gate);

/* The hetbench that runs an algorithm's case for a side. */
const char *hb_gate_program(hb_arena *arena, const hb_gate *gate, const hb_gate_case *one, hb_gate_side side);

/* Marks the programs and contenders that the baseline's own version of a suite's file does not have, and
 * warns of those that only it has. */
void hb_gate_mark_added(hb_gate *gate, const char *suite);

/* The copy at `folder` of the project that holds these experiments' suite, or else the working folder.
 * With a commit, the project is a git repository, and the copy is made from it. */
hb_status hb_checkout_open(hb_arena *arena, hb_experiments experiments, const char *folder,
                           const char *revision, hb_gate_party *side);
