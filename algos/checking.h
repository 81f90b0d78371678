/* What the algorithms' checks share. No kernel uses any of it. */
#pragma once

#include "core/matrix.h"

/* The rows that a costly check looks at: all of them where that takes a second or two, else an even,
 * seeded sample of at least 10,000. It holds the first row and the last, where ragged tiles go wrong. */
typedef struct {
    int64_t count, total;
    uint64_t seed;
} hb_sample;

hb_sample hb_sample_rows(int64_t total, double operations_per_row, int threads, uint64_t seed);

/* The sample's row number `index`, counted from 0. They rise with the index. */
int64_t hb_sample_row(const hb_sample *sample, int64_t index);

/* The squared distance as the answers define it: float64 differences, summed from the first column on. */
double hb_defined_distance(const double *x, const float *y, int64_t cols);

/* The same, summed in any order: several times faster, and within HB_REORDERING of it, relatively. */
double hb_rough_distance(const double *x, const float *y, int64_t cols);
#define HB_REORDERING 1e-9

/* For sparse rows: the same distance to the last bit, x·y, and x·x. The textbooks use them too. */
double hb_defined_sparse_distance(hb_sparse_row x, hb_sparse_row y);
double hb_sparse_product(hb_sparse_row x, hb_sparse_row y);
double hb_sparse_norm(hb_sparse_row x);

/* A row that is compared with many others. */
typedef struct {
    const double *wide; /* a dense one as float64, else NULL */
    hb_sparse_row sparse;
} hb_checked_query;

/* `wide` has room for hb_dense_cols. */
hb_checked_query hb_check_query(const hb_matrix *queries, int64_t row, double *wide);

/* For hb_signature: never 0. */
uint64_t hb_hash(const void *data, int64_t bytes);
