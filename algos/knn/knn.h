#pragma once

#include "algos/algorithm.h"

/* Positions in the list of parameters. */
enum { HB_KNN_K, HB_KNN_DESIGN };

enum { HB_KNN_KB, HB_KNN_CU }; /* the designs */

extern const hb_algorithm hb_knn;

hb_status hb_knn_on_opencl(hb_exec *exec, const hb_problem *whole, hb_answer *answer);
hb_status hb_knn_textbook(const hb_problem *whole, hb_answer *answer);
hb_status hb_knn_check(const hb_problem *whole, const hb_answer *answer, int threads, hb_verdict *verdict);
