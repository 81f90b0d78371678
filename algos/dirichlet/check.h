/* The check's row by row part, in float64. No kernel uses any of it. */
#pragma once

#include "algos/dirichlet/dirichlet.h"

typedef struct {
    const hb_problem *problem;
    int threads;
    int64_t clusters; /* rows of the answer's arrays; some may have no members */
    const int32_t *labels;
    const int32_t *draws; /* the last sweep's, as rows of `last_model`; NULL for Mahout's loop */
    const double *weights, *means, *variances;
    const double *last_model;
    double *column_means, *column_variances; /* of the data */
} hb_mixture_claim;

/* The likelihood of the claimed mixture, and how far from it float32 scores may add up. */
hb_status hb_recompute_likelihood(const hb_mixture_claim *claim, double *log_likelihood, double *allowance);

/* Sets the verdict's error and checked rows, and rejects labels and draws that the model would not have
 * given. */
hb_status hb_judge_labels(const hb_mixture_claim *claim, hb_verdict *verdict);

/* For an answer of one cluster: rejects it if the rows plainly fall into several. */
void hb_judge_single_cluster(const hb_mixture_claim *claim, hb_verdict *verdict);
