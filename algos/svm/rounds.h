/* What a round of working sets shares with the source of its kernel values: the factor, or the rows
 * themselves. */
#pragma once

#include "algos/svm/solve.h"
#include "algos/svm/working_set.h"

typedef struct {
    hb_svm_training *run;
    hb_exec *exec;
    int32_t *labels;            /* of all ranks' rows */
    int64_t *starts, *by_class; /* class c's rows are by_class[starts[c]] to before by_class[starts[c + 1]] */
    hb_rows **classes;          /* with the exact kernel: this rank's rows of each class */

    int count; /* of the sets that are still running */
    hb_svm_working_set *sets[HB_SVM_MOST_BATCH];
    hb_svm_smo job;
    int64_t members, *rows; /* the active ones, of one set after another */
    void *device_rows;      /* room for their rows, of G or of the data */
    double *projections;    /* with the factor: g·w for all rows × sets, on the host */
    double *points;         /* with the factor: each set's w, on the device */
} hb_svm_round;

typedef struct {
    /* Queues the making of the job's squares. */
    hb_status (*compare)(const hb_svm_round *round);
    /* Once the sets have their new duals, brings their values up to date. */
    hb_status (*evaluate)(const hb_svm_round *round);
} hb_svm_source;

extern const hb_svm_source hb_svm_factor_source, hb_svm_exact_source;

/* Creates the round's `classes`. */
hb_status hb_svm_split_classes(hb_svm_round *round);
