/* Where a phase stands against the ceilings of the machine that ran it, and what two machines' ceilings
 * predict. */
#pragma once

#include "results/model/run.h"

/* The ceilings that apply to a case: those of all the cores, or of its one GPU. NULL where none do. */
const hb_rates *hb_rates_for(const hb_run_record *run, const hb_case *one);

typedef enum {
    HB_BOUND_UNKNOWN,
    HB_BOUND_ARITHMETIC,
    HB_BOUND_MEMORY,
    HB_BOUND_BUS,
    HB_BOUND_LATENCY
} hb_bound;

/* NULL for HB_BOUND_UNKNOWN. */
const char *hb_bound_name(hb_bound bound);

/* What is not known is NaN. */
typedef struct {
    double arithmetic_ceiling; /* of the phase's kind of arithmetic */
    double path_ceiling;       /* of the memory; for a transfer, of the bus or the host's memory */
    double floor_seconds;      /* the least time that the two allow */
    double share;              /* that, over the time which it took */
    hb_bound bound;
} hb_roofline;

/* A kernel's whole run as one phase, from the rates that it reported. Without them it has no operations or
 * bytes. */
hb_phase_record hb_whole_run(const hb_case *one);

/* Only for a case that has ceilings. */
hb_roofline hb_roofline_of(const hb_run_record *run, const hb_case *one, const hb_phase_record *phase);

/* One phase of a case on two machines. Ratios are B's time over A's. */
typedef struct {
    const hb_phase_record *a, *b;
    hb_bound bound_a, bound_b;
    double measured;
    double predicted; /* the ratio of the floors; NaN unless a ceiling bounds the phase on both */
} hb_phase_ratio;

typedef HB_LIST(hb_phase_ratio) hb_phase_ratios;

/* The phases that both cases have. None unless ceilings apply to both. */
hb_phase_ratios hb_explain_ratio(hb_arena *arena, const hb_run_record *run_a, const hb_case *a,
                                 const hb_run_record *run_b, const hb_case *b);
