/* The Markov chain's state, and its steps that touch no row. They run on the host of every rank alike. */
#pragma once

#include "algos/dirichlet/draws.h"
#include "algos/dirichlet/map.h"

/* In each column, a cluster's variance is inverse-gamma(HB_PRIOR_SHAPE, HB_PRIOR_SHAPE × scale), and its mean
 * is normal(centre, variance / strength). */
#define HB_PRIOR_SHAPE 1.0

typedef struct {
    double centre, strength, scale;
    double grain; /* the variance of the rounding in the column's values */
} hb_prior;

typedef struct {
    double key;
    int64_t cluster;
} hb_ranked;

typedef struct {
    const hb_mapper *mapper;
    hb_dirichlet_method method;
    int64_t rows, cols, clusters;
    double alpha;
    uint64_t seed;
    uint32_t sweep;
    int threads;
    hb_prior *priors; /* for each column */
    hb_mixture model;
    hb_moments moments, spare, whole;
    double *lifetime_counts; /* Mahout's: summed over all sweeps */
    double *evidence;        /* for each cluster, while merging */
    hb_ranked *ranking;
} hb_chain;

/* The whole run. */
hb_status hb_chain_run(const hb_mapper *mapper, const hb_problem *problem, hb_answer *answer);

hb_status hb_chain_open(hb_arena *arena, const hb_mapper *mapper, const hb_problem *problem, hb_chain *chain);

/* Sets `whole`, the priors and the first model. */
hb_status hb_chain_start(hb_chain *chain);

/* From the model to labels and moments, and back. */
hb_status hb_chain_map(hb_chain *chain, hb_map_mode mode);
void hb_chain_reduce(hb_chain *chain);

/* Burn-in's moves, which change the moments between a map and its reduce. */
void hb_chain_merge(hb_chain *chain);
void hb_chain_split(hb_chain *chain);
void hb_chain_fit_prior(hb_chain *chain);

/* Puts the moments in order of falling size. `ranking` then says where each came from. Returns how many
 * clusters have rows. */
int64_t hb_chain_sort(hb_chain *chain);

static inline double hb_column_variance(const hb_chain *chain, int64_t column) {
    return chain->whole.scatters[column] / (double)chain->rows;
}

/* Added to each row's square. Without it, a cluster could shrink onto one value of a discrete column. */
static inline double hb_least_variance(const hb_prior *prior, double mean) {
    return prior->grain + 0x1p-48 * mean * mean;
}

/* The inverse gamma's second parameter, after `count` rows with this mean and scatter. */
static inline double hb_posterior_rate(const hb_prior *prior, double count, double mean, double scatter) {
    const double offset = mean - prior->centre, pull = prior->strength / (prior->strength + count);
    return HB_PRIOR_SHAPE * prior->scale +
           (scatter + count * (hb_least_variance(prior, mean) + pull * offset * offset)) / 2;
}
