#pragma once

#include "algos/dirichlet/map.h"

/* The whole run. */
hb_status hb_chain_run(const hb_mapper *mapper, const hb_problem *problem, hb_answer *answer);
