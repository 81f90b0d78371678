/* The filter of the search among sparse rows, and its kernels. Private to algos/search/.
 *
 * A float32 product p of a query x and a reference y passes two sieves. The first is one float32 comparison,
 * p - weight·|y|²/2 >= threshold. The second gives the distance a lower and an upper bound in float64. The k
 * least upper bounds so far are the query's limits, and a reference whose lower bound lies beyond the last of
 * them is dropped. The others wait as candidates, so that later ones can rule them out unmeasured. */
#pragma once

#include "algos/search/dense/filter.h"
#include "algos/search/search.h"
#include "algos/search/sparse/index.h"

HB_BEGIN_C

typedef struct {
    hb_sparse_index index; /* a block of the references */
    int64_t k;
    bool others;
} hb_sparse_arguments;

enum { HB_SPARSE_QUERIES, HB_SPARSE_INDICES, HB_SPARSE_DISTANCES };
enum { HB_HOST_PANEL_ROWS = 4096, HB_CUDA_PANEL_ROWS = 1024, HB_SIFTED_AT_ONCE = 32 };

/* k references, nearest first. */
typedef struct {
    double *distances;
    int64_t *indices;
} hb_ranking;

typedef struct {
    hb_sparse_row row;
    int64_t self; /* the index to leave out, if any */
    double norm;
    double product_error; /* as a share of Σ|xᵢyᵢ|; infinite if the product may overflow */
    double sum_error;     /* of the float64 sums, as a share of |x|² + |y|² */
    bool exact;           /* small whole numbers, in which nothing is rounded */
    bool negatives;       /* without them, Σ|xᵢyᵢ| is the product itself */
    float weight, threshold;
    hb_ranking found, limits;
    hb_ranking candidates; /* with their lower bounds, in no order */
    int64_t count;
} hb_sparse_query;

#define HB_SPARSE_UNDERFLOW 0x1p-60 /* the most that it can change a scaled product */

HB_INLINE int64_t hb_sparse_room(int64_t k) {
    return hb_round_up(8 * k + 128, 32);
}

/* A query's scratch, in pairs of a distance and an index: its limits and its candidates. */
HB_INLINE int64_t hb_sparse_pairs(int64_t k) {
    return k + hb_sparse_room(k);
}

enum { HB_SPARSE_PAIR_BYTES = sizeof(double) + sizeof(int64_t) };

/* Call it whenever the last limit changes. */
HB_INLINE void hb_set_threshold(const hb_sparse_arguments *search, hb_sparse_query *query) {
    const double scale = search->index.scale, limit = query->limits.distances[search->k - 1];
    const double least = query->norm * (1 - query->product_error - query->sum_error) - limit;
    const double threshold = least / 2 * scale * scale - HB_SPARSE_UNDERFLOW;
    query->threshold = threshold > -0x1p120 ? (float)(threshold - 0x1p-22 * fabs(threshold)) : -INFINITY;
}

HB_INLINE bool hb_passes(float product, float half, float weight, float threshold) {
    return !(product - weight * half < threshold); /* NaN passes */
}

typedef struct {
    double lower, upper;
} hb_distance_bounds;

/* Sparse data is full of ties, so the bounds meet wherever they can: a tie then goes by its index unmeasured.
 * And rows that share no column are told apart by their float64 norms. */
HB_INLINE hb_distance_bounds hb_bound_distance(const hb_sparse_index *index, const hb_sparse_query *query,
                                               int64_t reference, float scaled_product) {
    const double norm = index->norms[reference], norms = query->norm + norm;
    hb_distance_bounds bounds = {norms, norms};
    if (norm == 0 || query->norm == 0) {
        return bounds;
    }
    const double unit = 1 / ((double)index->scale * index->scale), product = scaled_product * unit;
    const double error = query->exact ? 0
                                      : query->product_error * (query->negatives ? norms : 2 * product) +
                                            query->sum_error * norms + 2 * HB_SPARSE_UNDERFLOW * unit;
    const bool bounded = error < INFINITY;
    bounds.lower = bounded ? fmax(norms - 2 * product - error, 0.0) : 0;
    bounds.upper = bounded ? norms - 2 * product + error : INFINITY;
    return bounds;
}

HB_INLINE bool hb_beyond_limits(const hb_sparse_arguments *search, const hb_sparse_query *query, double lower,
                                int64_t index) {
    return hb_nearer(query->limits.distances[search->k - 1], query->limits.indices[search->k - 1], lower,
                     index);
}

/* A tile's operands, and its scratch. */
typedef struct {
    hb_view rows;
    int64_t first, count;
    hb_ranking found, pairs;
    hb_sparse_query *queries;
} hb_sparse_tile;

static inline hb_sparse_tile hb_take_sparse_tile(const hb_tile *tile, int64_t k, void **scratch) {
    hb_sparse_tile taken;
    taken.rows = tile->views[HB_SPARSE_QUERIES];
    taken.first = tile->first;
    taken.count = tile->rows;
    taken.found.distances = (double *)tile->views[HB_SPARSE_DISTANCES].data;
    taken.found.indices = (int64_t *)tile->views[HB_SPARSE_INDICES].data;
    taken.pairs.distances = (double *)hb_take(scratch, tile->rows * hb_sparse_pairs(k), sizeof(double));
    taken.pairs.indices = (int64_t *)hb_take(scratch, tile->rows * hb_sparse_pairs(k), sizeof(int64_t));
    taken.queries = (hb_sparse_query *)hb_take(scratch, tile->rows, sizeof(hb_sparse_query));
    return taken;
}

HB_INLINE hb_ranking hb_ranking_at(hb_ranking all, int64_t offset) {
    const hb_ranking part = {all.distances + offset, all.indices + offset};
    return part;
}

HB_INLINE void hb_start_query(const hb_sparse_arguments *search, const hb_sparse_tile *tile, int64_t r) {
    const hb_sparse_index *index = &search->index;
    const int64_t k = search->k;
    hb_sparse_query *query = &tile->queries[r];
    query->row = hb_view_row(&tile->rows, r);
    const hb_row_traits own = hb_traits_of(query->row);
    const bool safe = own.norm * index->scale * index->scale < 0x1p120 && own.count < 1 << 21;
    query->self = search->others ? tile->first + r : -1;
    query->norm = own.norm;
    query->product_error = safe ? (double)(own.count + 4) * 0x1p-23 : INFINITY;
    query->sum_error = (double)(own.count + index->traits.count + 8) * 0x1p-51;
    query->exact = safe && !own.fractions && !index->traits.fractions && own.norm < 0x1p24 &&
                   index->traits.norm < 0x1p24;
    query->negatives = own.negatives || index->traits.negatives || !safe;
    query->weight = safe ? (float)(1 - query->product_error - query->sum_error - 0x1p-21) : 0;
    query->found = hb_ranking_at(tile->found, r * k);
    query->limits = hb_ranking_at(tile->pairs, r * hb_sparse_pairs(k));
    query->candidates = hb_ranking_at(query->limits, k);
    query->count = 0;
    for (int64_t i = 0; i < k; i++) {
        if (index->rows.first == 0) {
            query->found.distances[i] = INFINITY;
            query->found.indices[i] = INT64_MAX;
        }
        query->limits.distances[i] = query->found.distances[i];
        query->limits.indices[i] = query->found.indices[i];
    }
    hb_set_threshold(search, query);
}

hb_status hb_find_sparse_neighbours(hb_exec *exec, hb_rows *queries, hb_rows *references, int64_t k,
                                    bool others, const hb_neighbours *found);

/* host.c */
void hb_offer_reference(const hb_sparse_arguments *search, hb_sparse_query *query, int64_t reference,
                        float product);
void hb_settle_query(const hb_sparse_arguments *search, hb_sparse_query *query);

/* host_product.c: offers each query the references that pass its first sieve. */
void hb_sparse_neighbours_on_host(const hb_tile *tile, const void *arguments);
int64_t hb_sifting_scratch(const hb_sparse_index *index); /* for each of up to HB_SIFTED_AT_ONCE queries */

/* cuda.cu */
hb_status hb_sparse_neighbours_on_cuda(const hb_tile *tile, const void *arguments);

HB_END_C
