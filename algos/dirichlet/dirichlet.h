#pragma once

#include "algos/algorithm.h"

/* Positions in the list of parameters. */
enum {
    HB_DIRICHLET_MAX_CLUSTERS,
    HB_DIRICHLET_ALPHA,
    HB_DIRICHLET_ITERS,
    HB_DIRICHLET_METHOD,
    HB_DIRICHLET_JOIN
};

typedef enum { HB_METHOD_GIBBS, HB_METHOD_MAHOUT } hb_dirichlet_method;

enum { HB_JOIN_TOUCHING, HB_JOIN_NONE };

/* Whether several of the mixture's components may share a label. */
static inline bool hb_dirichlet_joins(const hb_problem *problem) {
    const double *params = problem->params.values;
    return params[HB_DIRICHLET_METHOD] == HB_METHOD_GIBBS && params[HB_DIRICHLET_JOIN] == HB_JOIN_TOUCHING;
}

/* A row of the answer's `last_model`: the label that the component's rows carry (-1 if it has none), its log
 * weight, its means, then its variances. */
enum { HB_LAST_LABEL, HB_LAST_LOG_WEIGHT, HB_LAST_MEANS };

/* A row of the answer's `history`, which has one for each sweep: the rows that it labelled, and the clusters
 * that they fell into. */
enum { HB_SWEEP_ROWS, HB_SWEEP_CLUSTERS, HB_SWEEP_WIDTH };

/* The variance that `log_likelihood` uses. Equal values would have an infinite density. */
static inline double hb_likelihood_variance(double variance, double column_variance) {
    return variance > 0 ? variance : column_variance > 0 ? 1e-6 * column_variance : 1;
}

extern const hb_algorithm hb_dirichlet;
extern const struct hb_outside hb_dirichlet_outside;

hb_status hb_dirichlet_textbook(const hb_problem *whole, hb_answer *answer);
hb_status hb_dirichlet_check(const hb_problem *whole, const hb_answer *answer, int threads,
                             hb_verdict *verdict);
