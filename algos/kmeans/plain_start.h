/* The starting centres in plain loops, for the textbook and the checks. */
#pragma once

#include "algos/kmeans/start.h"

typedef struct {
    const hb_matrix *points;
    int64_t k;
    int threads;
    double (*distance)(const double *x, const float *y, int64_t cols); /* from algos/checking.h */
} hb_plain_starter;

hb_status hb_plain_start(hb_plain_starter starter, hb_init init, uint64_t seed, double *centres);

/* Likewise for one of a k-means problem's starts, counted from 0. */
hb_status hb_plain_kmeans_start(hb_plain_starter starter, const hb_problem *whole, int64_t number,
                                double *centres);

/* What a start costs for each row, in the units of hb_sample_rows. */
double hb_plain_start_cost(hb_init init, int64_t k, const hb_matrix *points);

double hb_mean_variance(const hb_matrix *points);
