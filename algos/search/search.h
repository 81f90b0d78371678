/* Exact nearest neighbours, shared by k-means, KNN and spectral clustering.
 *
 * The answer is what float64 differences give, summed from the first column on, with ties to the lower index.
 * A fast, inexact matrix product only rules references out; what it cannot rule out is measured directly.
 * filter.h has the bound that makes this safe. */
#pragma once

#include "variants/exec.h"

HB_BEGIN_C

/* The product sees a value x as x * scale - shift[column]: centred, and of a size that float16 holds. */
typedef struct {
    const float *shift; /* device memory */
    float scale;        /* a power of two */
    int64_t cols;
} hb_frame;

/* References as kernels see them. Every pointer is to device memory. */
typedef struct {
    hb_frame frame;
    const void *values; /* count × cols */
    bool float64;       /* else the values are float32 */
    int64_t first, count;
    /* Position p of the arrays below holds reference p * step % count. A step that scatters the rows makes
     * every run of positions a fair sample, even of sorted data. */
    int64_t step;
    void *packed;
    float *bias, *slack;
} hb_references;

typedef struct {
    hb_rows *queries;
    hb_rows *packed, *bounds; /* derived from the queries, on CUDA */
    hb_references references;
} hb_search;

/* A search pass's first operands. The caller's own follow from HB_SEARCH_OPERANDS on. */
enum { HB_SEARCH_QUERIES, HB_SEARCH_PACKED, HB_SEARCH_BOUNDS, HB_SEARCH_OPERANDS };

/* Prepares to search for `queries`, among references that are distributed like the rows of `typical`. */
hb_status hb_search_open(hb_exec *exec, hb_rows *queries, hb_rows *typical, hb_search *search);
void hb_search_close(hb_exec *exec, hb_search *search);

/* Makes room for so many references at a time. */
hb_status hb_search_reserve(hb_exec *exec, hb_search *search, int64_t references);

/* Makes these float64 rows, in device memory, the references. Call it again whenever they change. */
hb_status hb_search_set_centres(hb_exec *exec, hb_search *search, const double *centres, int64_t count);

/* The operands and scratch of a pass whose kernel calls one of the two functions below. */
hb_pass hb_nearest_pass(const hb_exec *exec, const hb_search *search);

/* Declares the work of comparing every query with the current references. */
void hb_declare_search(hb_exec *exec, const hb_search *search);

/* The index of the nearest centre for each row of a tile. The result lies in the tile's scratch. */
const int32_t *hb_nearest_on_host(const hb_tile *tile, const hb_references *centres);
hb_status hb_nearest_on_cuda(const hb_tile *tile, const hb_references *centres, const int32_t **nearest);

/* For each query, its k nearest references, nearest first. */
typedef struct {
    hb_rows *indices;   /* int64_t */
    hb_rows *distances; /* double, squared */
} hb_neighbours;

/* Neither set has to fit on the device, or on one rank. `others` leaves out the reference with the query's
 * own index. There must be k references to find. Both sets are dense, or both sparse. */
hb_status hb_find_neighbours(hb_exec *exec, hb_rows *queries, hb_rows *references, int64_t k, bool others,
                             hb_neighbours *found);

HB_END_C
