/* The products of a few sparse queries with a panel, on the host. Postings are added into a row for each
 * query. Then each strip of the head stays in the first cache while every query adds its columns, in
 * registers, and applies the first sieve there. */
#include "algos/search/sparse_filter.h"
#include "variants/vectors.h"

#include <string.h>

typedef struct {
    int32_t offset; /* in a strip of the head */
    float weight;
} term;

/* The extra line keeps the queries' rows in different sets of the cache. */
static int64_t products_stride(const hb_sparse_index *index) {
    return hb_round_up(hb_min(index->rows.rows, HB_HOST_PANEL_ROWS), HB_STRIP) + 16;
}

static int64_t terms_stride(const hb_sparse_index *index) {
    return hb_min(index->rows.cols, HB_MOST_HEAD);
}

int64_t hb_sifting_scratch(const hb_sparse_index *index) {
    return products_stride(index) * (int64_t)sizeof(float) + terms_stride(index) * (int64_t)sizeof(term);
}

/* Returns how many of the query's columns are in the head. */
static inline int add_postings(const hb_sparse_index *index, const hb_index_panel *panel, hb_sparse_row query,
                               float *restrict products, term *restrict terms) {
    int count = 0;
    memset(products, 0, (size_t)hb_round_up(panel->rows, HB_STRIP) * sizeof *products);
    for (int64_t i = 0; i < query.count; i++) {
        const hb_slot slot = hb_look_up(index, panel, query.entries[i].column);
        const float weight = query.entries[i].value * index->scale;
        if (slot.count == HB_IN_HEAD) {
            terms[count++] = (term){slot.start * HB_STRIP, weight};
            continue;
        }
        const hb_posting *postings = index->postings + panel->postings + slot.start;
        for (int32_t p = 0; p < slot.count; p++) {
            products[postings[p].row] += weight * postings[p].value;
        }
    }
    return count;
}

/* Completes a strip of products, and returns whether any passes. */
static inline bool add_head(const float *restrict strip, const term *terms, int count,
                            const float *restrict halves, const hb_sparse_query *query,
                            float *restrict products) {
    float sums[HB_STRIP] = {0};
    for (int t = 0; t < count; t++) {
        const float *column = strip + terms[t].offset, weight = terms[t].weight;
#pragma GCC unroll 64
        for (int i = 0; i < HB_STRIP; i++) {
            sums[i] += weight * column[i];
        }
    }
    const float weight = query->weight, threshold = query->threshold;
    int passes = 0;
#pragma omp simd reduction(| : passes)
    for (int i = 0; i < HB_STRIP; i++) {
        products[i] += sums[i];
        passes |= -hb_passes(products[i], halves[i], weight, threshold);
    }
    return passes;
}

HB_VECTORISED void hb_sift_panel(const hb_sparse_arguments *search, const hb_index_panel *panel,
                                 hb_sparse_query *queries, int64_t count, void *scratch) {
    const hb_sparse_index *index = &search->index;
    const int64_t stride = products_stride(index), most_terms = terms_stride(index);
    float *products = hb_take(&scratch, count * stride, sizeof(float));
    term *terms = scratch;
    int term_counts[HB_SIFTED_AT_ONCE];
    for (int64_t q = 0; q < count; q++) {
        term_counts[q] =
            add_postings(index, panel, queries[q].row, products + q * stride, terms + q * most_terms);
    }
    for (int64_t first = 0; first < panel->rows; first += HB_STRIP) {
        const float *strip = index->head + hb_head_of_row(panel, first);
        const float *halves = index->halves + panel->first + first;
        for (int64_t q = 0; q < count; q++) {
            float *own = products + q * stride + first;
            if (!add_head(strip, terms + q * most_terms, term_counts[q], halves, &queries[q], own)) {
                continue;
            }
            for (int64_t i = 0; i < hb_min(HB_STRIP, panel->rows - first); i++) {
                if (hb_passes(own[i], halves[i], queries[q].weight, queries[q].threshold)) {
                    hb_offer_reference(search, &queries[q], panel->first + first + i, own[i]);
                }
            }
        }
    }
}
