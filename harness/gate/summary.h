/* A gate's result for people: on a terminal, as Markdown, and as JUnit XML. */
#pragma once

#include "harness/gate/result.h"
#include "plots/render/document.h"

/* What became of a case, and why. */
const char *hb_gate_sentence(hb_arena *arena, const hb_gate_case *one);

/* The verdict with its counts. */
const char *hb_gate_heading(hb_arena *arena, const hb_gate_result *result);

hb_sections hb_gate_sections(hb_arena *arena, const hb_gate_result *result);

void hb_gate_junit(FILE *out, const hb_gate_result *result);
