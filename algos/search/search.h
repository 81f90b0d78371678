/* Exact nearest neighbours, shared by k-means, KNN and spectral clustering.
 *
 * The answer is what float64 differences give, summed from the first column on, with ties to the lower index.
 * A fast, inexact matrix product only rules references out; what it cannot rule out is measured directly.
 * dense/filter.h has the bound that makes this safe. */
#pragma once

#include "variants/exec.h"

HB_BEGIN_C

/* How the product sees rows: centred and scaled, in each zone's own way. See dense/references.h. */
typedef struct {
    int64_t cols;
    int zone_count;
    const struct hb_zone *zones;
    const float *shifts;
} hb_frame;

/* References as kernels see them. Every pointer is to device memory. */
typedef struct {
    hb_frame frame;
    void *memory;       /* holds the frame and the lists */
    const void *values; /* count × cols */
    bool float64;       /* else the values are float32 */
    bool few;           /* on CUDA: so few centres that the rows are not packed: see cuda/split.cuh */
    int64_t first, count;
    int64_t wanted;      /* how many of the nearest a query needs */
    double listed_share; /* roughly what share of the references is in a query's list */
    bool crowded;        /* some rows are so close together that many may pass the filter */
    int64_t step;        /* a list of all the references holds reference i * step % count in place i */

    /* The zones' lists, in one run of positions. */
    int64_t positions;
    void *packed;     /* NULL where a few queries read the values themselves */
    int32_t *members; /* the reference at each position */
    struct hb_zone_stats *stats;

    uint8_t *copies;   /* an hb_copy_role for each reference, if many are identical */
    bool only_common;  /* on CUDA: only the most frequent rows have their copies found */
    float *drift;      /* for each centre: see hb_label_stands */
    int64_t *measured; /* if set, counts the pairs of a query and a reference that get past the filter */
    int64_t *searched; /* if set, counts the queries that are not spared by hb_label_stands */
} hb_references;

/* A search pass's first operands. All but the queries are derived from them. The caller's own follow from
 * HB_SEARCH_OPERANDS on. */
enum {
    HB_SEARCH_QUERIES,
    HB_SEARCH_ZONES,
    HB_SEARCH_NEAREST,
    HB_SEARCH_EXPIRY,
    HB_SEARCH_PACKED, /* these two only on CUDA */
    HB_SEARCH_TRAITS,
    HB_SEARCH_OPERANDS
};

/* A search for each query's nearest centre, which can be repeated as the centres move. */
typedef struct {
    hb_rows *queries;
    hb_rows *derived[HB_SEARCH_OPERANDS];
    hb_references references;
    int64_t reserved;
    double *previous; /* the centres as they last were */
} hb_search;

/* Prepares to search for `queries`, among up to so many centres that are distributed like them. */
hb_status hb_search_open(hb_exec *exec, hb_rows *queries, int64_t centres, hb_search *search);

/* Makes these float64 rows, in device memory, the references. Call it again whenever they change. */
hb_status hb_search_set_centres(hb_exec *exec, hb_search *search, const double *centres, int64_t count);

/* The operands and scratch of a pass whose kernel calls one of the two functions below. The first such pass
 * must call it; later ones need not. */
hb_pass hb_nearest_pass(const hb_exec *exec, const hb_search *search);

/* Declares the work of comparing so many queries with the current references. */
void hb_declare_search(hb_exec *exec, const hb_search *search, int64_t queries);

/* The index of the nearest centre for each row of a tile. The result is the search's own: only read it. */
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

/* The same for dense rows, into lists that exist. `measured` is as in hb_references. */
hb_status hb_find_dense_neighbours(hb_exec *exec, hb_rows *queries, hb_rows *references, bool others,
                                   const hb_neighbours *found, int64_t *measured);

/* Whether these references, with other rows as queries, are worth taking from hb_rows_input_late. */
bool hb_search_hides_upload(const hb_exec *exec, int64_t queries, const hb_matrix *references, int64_t k);

HB_END_C
