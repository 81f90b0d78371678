/* Lloyd's algorithm on any float32 rows. Spectral clustering runs it on its embedding. */
#pragma once

#include "algos/search/search.h"

typedef enum { HB_INIT_PLUS_PLUS, HB_INIT_FIRST } hb_init;

typedef struct {
    /* The last run's result. */
    hb_rows *labels; /* int32_t */
    double *centres; /* k × cols, on the device */
    double inertia;
    int64_t iterations, empty_clusters;

    bool own_phases; /* set it to time the steps apart; else they count in the caller's phase */

    hb_search search;
    int64_t k, cols;
    double *changes, *totals, *report, *host_report;
} hb_lloyd;

/* Allocates once for any number of runs. */
hb_status hb_lloyd_open(hb_exec *exec, hb_rows *points, int64_t k, hb_lloyd *lloyd);

/* Chooses the starting centres. */
hb_status hb_lloyd_start(hb_exec *exec, hb_lloyd *lloyd, hb_init init, uint64_t seed);

/* Iterates until no label changes, or `iters` times. */
hb_status hb_lloyd_run(hb_exec *exec, hb_lloyd *lloyd, int64_t iters);
