/* A measured figure, the interval around it, and what that interval rests on. */
#pragma once

#include "results/json.h"

/* From the weakest to the strongest. */
typedef enum {
    HB_BASIS_NONE,  /* not measured */
    HB_BASIS_RANGE, /* under six samples */
    HB_BASIS_WITHIN_PROCESS,
    HB_BASIS_BETWEEN_PROCESSES,
    HB_BASIS_EXACT, /* a count of bytes, or the bound that a time-out gives */
} hb_basis;

/* "At least" has an infinite `high`, and "at most" a `low` of 0. */
typedef struct {
    double value, low, high;
    hb_basis basis;
} hb_estimate;

static inline hb_estimate hb_estimate_exact(double value) {
    return (hb_estimate){value, value, value, value > 0 ? HB_BASIS_EXACT : HB_BASIS_NONE};
}

/* NULL for HB_BASIS_NONE. */
const char *hb_basis_name(hb_basis basis);

/* Each takes a case, or NULL. Only an acceptable answer counts, but that a time-out bounds the time. */
hb_estimate hb_estimate_time(const json_t *record);
hb_estimate hb_estimate_compute(const json_t *record);
hb_estimate hb_estimate_phase_time(const json_t *record, const char *phase);
hb_estimate hb_estimate_phase_share(const json_t *record, const char *phase);

/* The joules of its GPUs and boards. The host's are left out, as few hosts have a meter. */
hb_estimate hb_estimate_energy(const json_t *record);

/* The peak bytes of its fullest rank: on the device if it has one, else on the host. */
hb_estimate hb_estimate_memory(const json_t *record);

/* Divides the opposite ends of the two intervals. */
hb_estimate hb_estimate_ratio(hb_estimate above, hb_estimate below);
