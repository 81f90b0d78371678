/* The steps of a run after the factor: training the machines, and predicting. */
#pragma once

#include "algos/svm/factor.h"

typedef struct {
    hb_exec *exec;
    const hb_problem *shard;
    hb_rows *points, *labels; /* of the training rows */
    hb_svm_factor factor;
    hb_svm_model model;
} hb_svm_training;

/* Trains every machine. The model gets the duals of this rank's rows alone. */
hb_status hb_svm_solve(hb_svm_training *run, hb_answer *answer);

/* The most device memory for the arrays of a group of machines, in the next two steps. */
enum { HB_SVM_GROUP_BYTES = 512 << 20 };

/* Turns the model's weights of G's columns into those of its terms. */
hb_status hb_svm_express(const hb_svm_training *run);

/* Creates the decisions and the labels. */
hb_status hb_svm_predict(const hb_svm_training *run, hb_rows *queries, hb_rows **decisions, hb_rows **labels);

/* Completes a host array of all training rows, in which this rank has filled in its own, on rank 0 or on all.
 */
static inline hb_status hb_svm_complete(const hb_svm_training *run, void *array, size_t row_bytes,
                                        bool everywhere) {
    const hb_comm *comm = &hb_exec_options_of(run->exec)->comm;
    int64_t *starts;
    HB_TRY(HB_HOST_NEW(run->exec, starts, comm->ranks + 1));
    for (int rank = 0; rank <= comm->ranks; rank++) {
        starts[rank] = hb_shard_start(run->shard->train.total, rank, comm->ranks);
    }
    return hb_comm_gather(comm, (char *)array + (everywhere ? 0 : starts[comm->rank]) * (int64_t)row_bytes,
                          row_bytes, starts, everywhere);
}

static inline hb_status hb_svm_all_labels(const hb_svm_training *run, int32_t **labels) {
    const hb_matrix *train = &run->shard->train;
    HB_TRY(HB_HOST_NEW(run->exec, *labels, train->total));
    memcpy(*labels + train->first, train->labels, (size_t)train->rows * sizeof **labels);
    return hb_svm_complete(run, *labels, sizeof **labels, true);
}
