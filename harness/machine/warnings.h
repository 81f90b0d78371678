/* What would distort a measurement, each as one sentence that ends with the fix. */
#pragma once

#include "core/text.h"
#include "variants/comm.h"
#include "variants/gpu.h"

typedef struct {
    int threads;       /* per rank */
    bool host_blas;    /* the case's arithmetic is the host BLAS's: not `textbook`, not a GPU's */
    const hb_gpu *gpu; /* this rank's, or NULL on the host and on `sim` */
    bool foreign;      /* it is a user's program, on which this build has no bearing */
} hb_case_setting;

/* Appends the case's warnings, leaving out those that the list already holds. Every rank
 * calls this straight after the timed runs, with its device still open, and all get the same warnings. */
hb_status hb_warnings_of_case(hb_arena *arena, const hb_comm *comm, const hb_case_setting *setting,
                              hb_texts *warnings);

/* Likewise before a case, from the driver. */
hb_status hb_warnings_before_case(hb_arena *arena, const hb_case_setting *setting, hb_texts *warnings);

/* Likewise for the whole machine, from a process that is using no GPU. */
hb_status hb_warnings_of_machine(hb_arena *arena, hb_texts *warnings);
