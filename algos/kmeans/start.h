/* The starting centres. They are float32 values, so that another program can be handed the same ones. */
#pragma once

#include "algos/algorithm.h"
#include "algos/kmeans/lloyd.h"

typedef enum { HB_INIT_PLUS_PLUS, HB_INIT_FIRST, HB_INIT_WARD } hb_init;

/* Sets the centres, and leaves a copy of them in `start`, on the host. For HB_INIT_FIRST it may be NULL. */
hb_status hb_lloyd_start(hb_exec *exec, hb_lloyd *lloyd, hb_init init, uint64_t seed, float *start);

/* Likewise for one of a k-means problem's starts, counted from 0. */
hb_status hb_kmeans_start(hb_exec *exec, hb_lloyd *lloyd, const hb_problem *problem, int64_t number,
                          float *start);

/* The copy that HB_INIT_FIRST would have left. */
hb_status hb_lloyd_first_rows(hb_exec *exec, const hb_lloyd *lloyd, float *start);
