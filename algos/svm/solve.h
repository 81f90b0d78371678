/* Training on a factor. */
#pragma once

#include "algos/svm/factor.h"

/* Trains every machine. `duals`, rows × machines, gets y·α. */
hb_status hb_svm_solve(hb_exec *exec, const hb_problem *shard, const hb_svm_factor *factor, hb_rows *labels,
                       hb_rows *duals, hb_answer *answer, hb_svm_model *model);
