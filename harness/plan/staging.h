/* Parses each dataset once, and leaves each sample of it in the scratch folder for the workers. */
#pragma once

#include "algos/algorithm.h"
#include "datasets/dataset.h"
#include "harness/json.h"

/* Completes new cases: dataset, data_hash, n_rows, n_cols, problem_id, and the parameters that depend on
 * the data. A case that has them already, from an earlier start of its run, must find the same data. */
hb_status hb_stage_data(const char *scratch, json_t *cases);

/* Where a case's rows are. */
hb_status hb_staged_path(hb_arena *arena, const char *scratch, const json_t *planned, char **path);

/* Gives a problem its rows. */
void hb_problem_use(hb_problem *problem, const hb_algorithm *algorithm, const json_t *planned,
                    const hb_dataset *dataset);
