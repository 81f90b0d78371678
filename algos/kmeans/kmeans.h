#pragma once

#include "algos/outside.h"

/* Positions in the list of parameters. */
enum { HB_KMEANS_K, HB_KMEANS_ITERS, HB_KMEANS_INIT, HB_KMEANS_DESIGN };

enum { HB_KMEANS_FP, HB_KMEANS_CU }; /* the designs */

extern const hb_algorithm hb_kmeans;

hb_status hb_kmeans_on_opencl(hb_exec *exec, const hb_problem *whole, hb_answer *answer);
hb_status hb_kmeans_textbook(const hb_problem *whole, hb_answer *answer);
hb_status hb_kmeans_check(const hb_problem *whole, const hb_answer *answer, int threads, hb_verdict *verdict);
hb_status hb_kmeans_assess(hb_assessment *assessment);
