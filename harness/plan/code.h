/* The user's code: building it, here or in another checkout, and telling one version of it from another. */
#pragma once

#include "harness/suites/settings.h"
#include "results/model/case.h"

/* Another copy of the user's project. */
typedef struct {
    const char *root; /* of the user's own copy */
    const char *copy;
} hb_checkout;

/* The path in the checkout that matches one of the user's own. A path outside their project stays as it is,
 * and so does any with NULL for the checkout. */
const char *hb_in_checkout(hb_arena *arena, const hb_checkout *checkout, const char *path);

/* Runs each `build` once in its suite's folder. What it prints goes to standard error. In a checkout it
 * finds the top folder of that as $HETBENCH_CHECKOUT. */
hb_status hb_run_builds(hb_experiments experiments, const hb_checkout *checkout);

/* A case's code_id: see hb_case. `files` keeps the hashes of the files between calls. */
const char *hb_code_id(hb_arena *arena, const hb_case *one, hb_map *files);
