/* Where a phase stands against the ceilings of the machine that ran it. */
#pragma once

#include "results/model/run.h"

/* The ceilings that apply to a case: those of all the cores, or of its one GPU. NULL where none do. */
const hb_rates *hb_rates_for(const hb_run_record *run, const hb_case *one);

/* What is not known is NaN. */
typedef struct {
    double arithmetic_ceiling; /* of the phase's kind of arithmetic */
    double path_ceiling;       /* of the bus for a transfer, else of the memory */
    double share;              /* the larger of the shares of the two that the phase reached */
} hb_roofline;

hb_roofline hb_roofline_of(const hb_phase_record *phase, const hb_rates *rates);

/* A kernel's whole run as one phase, from the rates that it reported. Without them it has no operations or
 * bytes. */
hb_phase_record hb_whole_run(const hb_case *one);
