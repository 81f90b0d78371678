/* What would distort a measurement, each as one sentence that ends with the fix. */
#pragma once

#include "variants/comm.h"
#include "variants/gpu.h"

#include <jansson.h>

typedef struct {
    int threads;       /* per rank */
    bool host_blas;    /* the case's arithmetic is the host BLAS's: not `textbook`, not a GPU's */
    const hb_gpu *gpu; /* this rank's, or NULL on the host and on `sim` */
} hb_case_setting;

/* Appends the case's warnings to an array of strings, leaving out those it already holds. Every rank
 * calls this straight after the timed runs, with its device still open, and all get the same warnings. */
hb_status hb_warnings_of_case(const hb_comm *comm, const hb_case_setting *setting, json_t *warnings);

/* Likewise for the whole machine, from a process that is using no GPU. */
hb_status hb_warnings_of_machine(json_t *warnings);
