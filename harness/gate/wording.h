/* A gate's JSON document for people: on a terminal, as Markdown, and as JUnit XML. */
#pragma once

#include "harness/json.h"

#include <stdio.h>

/* A new string that says what became of a case. */
json_t *hb_gate_sentence(const json_t *record);

/* The verdict with its counts, and sections as in plots/layout.h. */
hb_status hb_gate_layout(hb_arena *arena, const json_t *result, const char **heading, json_t **sections);

void hb_gate_junit(FILE *out, const json_t *result);
