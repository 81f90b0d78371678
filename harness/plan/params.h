/* An algorithm's parameters as a case's JSON holds them. */
#pragma once

#include "algos/algorithm.h"
#include "harness/json.h"

/* A new value: a number, a choice's name, or null while unset. */
json_t *hb_param_to_json(const hb_params *params, int position);

/* A new object of all the parameters that mean something on the variant. */
json_t *hb_params_to_json(const hb_params *params, const hb_variant *variant);

/* A case's algorithm, and its problem without the rows. Parameters may be numbers or the user's text. */
hb_status hb_case_problem(const json_t *planned, const hb_algorithm **algorithm, hb_problem *problem);
