/* Parses each dataset once, and leaves each sample of it in the scratch folder for the workers. */
#pragma once

#include "datasets/dataset.h"
#include "results/model/case.h"

/* Completes the algorithms' new cases: the dataset, its hash and shape, the parameters that depend on it, and
 * the problem's id. A case that has them already, from an earlier start of its run, must find the same data.
 */
hb_status hb_stage_data(hb_arena *arena, const char *scratch, hb_cases cases);

/* Where a case's rows are. */
const char *hb_staged_path(hb_arena *arena, const char *scratch, const hb_case *one);

/* Where the numbers of those rows in the whole dataset are, if they are a sample of it. */
const char *hb_staged_row_numbers(hb_arena *arena, const char *scratch, const hb_case *one);

hb_status hb_source_load(hb_arena *arena, const hb_source *source, hb_dataset *dataset);

/* The files that it may read. */
hb_texts hb_source_files(hb_arena *arena, const hb_source *source);
