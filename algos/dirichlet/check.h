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

/* The rows of `last_model` that have a label. They outnumber the clusters if some were joined. */
int64_t hb_labelled_components(const hb_mixture_claim *claim);

/* Rejects `count` clusters or components that are alike. */
void hb_judge_differences(const hb_mixture_claim *claim, int64_t count, const double *weights,
                          const double *variances, hb_verdict *verdict);

/* For an answer with joined components: rejects those that lie far apart, and after burn-in any that are
 * alike. */
hb_status hb_judge_joins(const hb_mixture_claim *claim, bool burnt_in, hb_verdict *verdict);
