/* What defines spectral clustering's answer, for the variants, the textbook and the check alike. */
#pragma once

#include "algos/algorithm.h"

/* Positions in the list of parameters. */
enum { HB_SPECTRAL_K, HB_SPECTRAL_T, HB_SPECTRAL_RESTARTS, HB_SPECTRAL_SOLVER };

typedef enum { HB_SOLVER_AUTO, HB_SOLVER_LANCZOS, HB_SOLVER_CHEBYSHEV } hb_spectral_solver;

/* The most that |M v - λ v| may be. */
#define HB_SPECTRAL_RESIDUAL 1e-6

/* A similarity that underflowed to 0 could leave a row with no degree to divide by. */
#define HB_LEAST_SIMILARITY 1e-100

/* k-means tries each start for so many iterations, and the best then runs until it settles. */
enum { HB_SPECTRAL_STARTS = 10, HB_TRIAL_ITERS = 100, HB_SETTLING_ITERS = 1000000 };

static inline uint64_t hb_seed_of_start(uint64_t seed, int start) {
    return seed + ((uint64_t)(start + 1) << 32);
}

/* Starts that find one clustering differ by rounding, which must not choose among their numberings. */
static inline bool hb_better_start(double inertia, double best) {
    return inertia < best * (1 - 1e-6) - 1e-9;
}

extern const hb_algorithm hb_spectral;
extern const struct hb_outside hb_spectral_outside;

hb_status hb_spectral_textbook(const hb_problem *whole, hb_answer *answer);
hb_status hb_spectral_check(const hb_problem *whole, const hb_answer *answer, int threads,
                            hb_verdict *verdict);
