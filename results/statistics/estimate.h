/* A measured quantity, the interval around it, and what that interval rests on. */
#pragma once

#include "results/model/case.h"

/* "At least" has an infinite `high`, and "at most" a `low` of 0. */
typedef struct {
    double value, low, high;
    hb_interval_kind kind; /* HB_INTERVAL_NONE where nothing was measured */
} hb_estimate;

#define HB_NO_ESTIMATE ((hb_estimate){NAN, NAN, NAN, HB_INTERVAL_NONE})

static inline hb_estimate hb_estimate_exact(double value) {
    return value > 0 ? (hb_estimate){value, value, value, HB_INTERVAL_EXACT} : HB_NO_ESTIMATE;
}

static inline hb_estimate hb_estimate_scaled(hb_estimate estimate, double factor) {
    return (hb_estimate){factor * estimate.value, factor * estimate.low, factor * estimate.high,
                         estimate.kind};
}

/* Works out an outcome's statistics, and the medians of its phases and metrics, from its timings. */
void hb_outcome_summarise(hb_outcome *outcome);

/* Its median time with the interval, or else the range, whatever became of the case. */
hb_estimate hb_outcome_time(const hb_outcome *outcome);

/* Each takes a case, or NULL. Only an acceptable answer that was not disturbed gives an estimate, and a
 * time-out bounds the time. */
hb_estimate hb_estimate_time(const hb_case *one);
hb_estimate hb_estimate_compute(const hb_case *one);
hb_estimate hb_estimate_phase_time(const hb_case *one, const char *phase);
hb_estimate hb_estimate_phase_share(const hb_case *one, const char *phase);
hb_estimate hb_estimate_metric(const hb_case *one, const char *name);

/* Its time, or its compute time, for the work that `other` did too. That leaves out a phase whose result
 * only `other` was handed. */
hb_estimate hb_estimate_time_beside(const hb_case *one, const hb_case *other);
hb_estimate hb_estimate_compute_beside(const hb_case *one, const hb_case *other);

/* The joules of its GPUs and boards. The host's are left out, as few hosts have a meter. */
hb_estimate hb_estimate_energy(const hb_case *one);

/* The peak bytes of its fullest rank: on the device if it has a figure for one, else on the host. */
hb_estimate hb_estimate_memory(const hb_case *one);

/* Divides the opposite ends of the two intervals. */
hb_estimate hb_estimate_ratio(hb_estimate above, hb_estimate below);

/* The time of `above` over that of `below`, for the same work. */
hb_estimate hb_time_ratio(const hb_case *above, const hb_case *below);
