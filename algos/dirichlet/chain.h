/* The Markov chain's state. It is on the host, and the same on every rank. */
#pragma once

#include "algos/dirichlet/draws.h"
#include "algos/dirichlet/map.h"

/* In each column, a cluster's variance is inverse-gamma(HB_PRIOR_SHAPE, HB_PRIOR_SHAPE × scale), and its mean
 * is normal(centre, variance / strength). */
#define HB_PRIOR_SHAPE 1.0

/* Means reach over at least so many times each column's deviation, and so many times the data's volume. */
#define HB_PRIOR_REACH 10.0
#define HB_PRIOR_VOLUME 1e4

/* The fewest rows that the start and the splits give a new cluster, on average. */
enum { HB_ROWS_FOR_CLUSTER = 16 };

/* Each has a value for each column. */
typedef struct {
    double *centres, *strengths, *scales;
    double *grains;  /* the variance of the rounding in the column's values */
    double *spreads; /* the column's variance, with its grain, but without what a few extreme values add */
    double *units;   /* 1 / √spread */
    double *steps;   /* between its values, times the unit */
} hb_priors;

typedef struct {
    int64_t count;
    int64_t *rows;
    float *dithers; /* for each row, at random from -0.5 to 0.5 */
    /* Only in the first sample: */
    float *values;  /* count × cols, as they are in the data */
    float *columns; /* cols × count, by hb_sample_value */
} hb_row_sample;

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
    hb_priors priors;
    hb_row_sample sample;
    hb_mixture model;
    hb_moments moments, spare, whole;
    double *lifetime_counts; /* Mahout's: summed over all sweeps */
    double *log_rests;       /* the share of the stick that each cluster leaves */
    hb_ranked *ranking;
    int64_t *history; /* the answer's, or NULL */
} hb_chain;

hb_status hb_chain_open(hb_arena *arena, const hb_mapper *mapper, const hb_problem *problem, hb_chain *chain);

/* Floats that are not initialised, so that the threads that fill them are the first to touch them. */
hb_status hb_new_floats(hb_arena *arena, int64_t count, float **floats);

/* Makes room for a sample of `count` rows. */
hb_status hb_sample_open(hb_arena *arena, hb_chain *chain, int64_t count);

/* From the model to labels and moments. */
hb_status hb_chain_map(hb_chain *chain, hb_map_mode mode);

/* Fits the priors' scales to the moments. */
void hb_chain_fit_prior(hb_chain *chain);

/* Sorts by falling key, then by cluster. */
void hb_rank(hb_ranked *ranking, int64_t count);

void hb_copy_cluster(int64_t cols, hb_moments *to, int64_t place, const hb_moments *from, int64_t k);

/* Puts the moments in order of falling size. `ranking` then says where each came from. Returns how many
 * clusters have rows. */
int64_t hb_chain_sort(hb_chain *chain);

static inline double hb_column_variance(const hb_chain *chain, int64_t column) {
    return chain->whole.scatters[column] / (double)chain->rows;
}

/* A value in its column's deviations, kept so small that float32 can sum its squares. */
static inline float hb_sample_value(const hb_priors *priors, int64_t column, double value) {
    const double scaled = value * priors->units[column];
    return (float)(scaled < -1e15 ? -1e15 : scaled > 1e15 ? 1e15 : scaled);
}

/* Added to each row's square. Without it, a cluster could shrink onto one value of a discrete column. */
static inline double hb_least_variance(const hb_priors *priors, int64_t column, double mean) {
    return priors->grains[column] + 0x1p-48 * mean * mean;
}

/* The prior's share in a cluster's mean. */
static inline double hb_pull(const hb_priors *priors, int64_t column, double count) {
    return priors->strengths[column] / (priors->strengths[column] + count);
}

/* Of some rows, in one column. */
typedef struct {
    double count, mean, scatter;
} hb_tally;

/* The inverse gamma's second parameter. */
static inline double hb_posterior_rate(const hb_priors *priors, int64_t column, hb_tally rows, double pull) {
    const double offset = rows.mean - priors->centres[column];
    return HB_PRIOR_SHAPE * priors->scales[column] +
           (rows.scatter +
            rows.count * (hb_least_variance(priors, column, rows.mean) + pull * offset * offset)) /
               2;
}
