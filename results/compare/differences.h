/* What differs between the machines and the builds of two runs. */
#pragma once

#include "results/json.h"

/* {hardware, software}, each [{name, a, b}]. A name is a path such as cpu.cores; what a run lacks is null. */
hb_status hb_compare_differences(hb_arena *arena, const json_t *a, const json_t *b, json_t **differences);
