/* The map step: all that the chain asks of the rows. Models and moments are float64, on the host. */
#pragma once

#include "algos/dirichlet/dirichlet.h"

typedef struct {
    int64_t clusters;
    double *log_weights;
    double *means, *variances; /* clusters × cols */
} hb_mixture;

/* Of each cluster's rows. An empty cluster's means and scatters mean nothing. */
typedef struct {
    double *counts;
    double *means, *scatters; /* clusters × cols; a scatter is the sum of squares about the mean */
} hb_moments;

typedef enum {
    HB_MAP_DRAW,    /* labels each row at random by its posterior, and gives the moments */
    HB_MAP_BEST,    /* likewise, with the most probable cluster */
    HB_MAP_MEASURE, /* gives the log-likelihood, and leaves the labels */
} hb_map_mode;

typedef struct {
    hb_map_mode mode;
    uint64_t seed;
    uint32_t sweep;
    const hb_mixture *model;
    const hb_moments *whole; /* of all rows as one cluster, or zeros: only to place float32's range */
    hb_moments *moments;
    double *log_likelihood;
} hb_map_request;

/* The rows of a variant or of the textbook. Every rank gets the same results. */
typedef struct hb_mapper hb_mapper;
struct hb_mapper {
    hb_status (*map)(const hb_mapper *mapper, const hb_map_request *request);
    hb_status (*fetch)(const hb_mapper *mapper, const int64_t *rows, int64_t count, float *values);
    hb_status (*fetch_labels)(const hb_mapper *mapper, const int64_t *rows, int64_t count, int32_t *labels);
    hb_status (*add_labels)(const hb_mapper *mapper, const char *name, hb_answer *answer); /* to rank 0's */
    hb_exec *exec; /* NULL for the textbook */
    void *state;
};

/* Uploads the rows, and begins the phase "start". The mapper lasts as long as the run. */
hb_status hb_mapper_open(hb_exec *exec, const hb_problem *shard, hb_mapper *mapper);

hb_status hb_textbook_mapper_open(hb_arena *arena, const hb_problem *whole, hb_mapper *mapper);
