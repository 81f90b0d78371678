/* Between a case's record and the types of algos/ and variants/. */
#pragma once

#include "algos/algorithm.h"
#include "datasets/dataset.h"
#include "results/model/case.h"

typedef struct {
    const hb_algorithm *algorithm;
    const hb_variant *variant; /* all contenders share one, which has threads and no device */
    hb_problem problem;        /* without its rows */
} hb_builtin_case;

/* The case's parameters may be numbers or the user's text. */
hb_status hb_builtin_case_read(const hb_case *one, hb_builtin_case *known);

/* The problem with a dataset's rows. */
hb_problem hb_problem_with(const hb_builtin_case *known, const hb_case *one, const hb_dataset *dataset);

/* A number, a choice's name, or null while unset. */
hb_value hb_param_value(const hb_params *params, int position);

/* All the parameters that mean something on the variant. */
hb_values hb_params_values(hb_arena *arena, const hb_params *params, const hb_variant *variant);

/* See hb_identify_problem. */
hb_values hb_neutral_params(hb_arena *arena, const hb_algorithm *algorithm);
