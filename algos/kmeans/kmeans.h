#pragma once

#include "algos/outside.h"

/* Positions in the list of parameters. */
enum { HB_KMEANS_K, HB_KMEANS_ITERS, HB_KMEANS_INIT, HB_KMEANS_DESIGN, HB_KMEANS_STARTS, HB_KMEANS_TOL };

enum { HB_KMEANS_FP, HB_KMEANS_CU }; /* the designs */

/* The first start has the problem's own seed. */
static inline uint64_t hb_kmeans_seed(const hb_problem *problem, int64_t start) {
    return problem->seed + ((uint64_t)start << 32);
}

/* Starts that reach one clustering differ by rounding, which must not choose among their numberings. */
static inline bool hb_kmeans_improves(double inertia, double best) {
    return inertia < best * (1 - 1e-6);
}

extern const hb_algorithm hb_kmeans;

hb_status hb_kmeans_on_opencl(hb_exec *exec, const hb_problem *whole, hb_answer *answer);
hb_status hb_kmeans_textbook(const hb_problem *whole, hb_answer *answer);
hb_status hb_kmeans_check(const hb_problem *whole, const hb_answer *answer, int threads, hb_verdict *verdict);
hb_status hb_kmeans_assess(hb_assessment *assessment);
