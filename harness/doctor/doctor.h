/* The parts of `hetbench doctor`. */
#pragma once

#include "harness/json.h"
#include "harness/meters/energy.h"

/* Appends {name, available, detail} for each thing that hetbench can use, and can do without.
 * The detail says what was found, or else why not and the fix. */
hb_status hb_doctor_features(hb_arena *arena, const hb_meter_options *meters, json_t *features);

/* Prints the command's document for people. */
void hb_doctor_print(const json_t *document);
