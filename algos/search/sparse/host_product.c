/* The products of a few sparse queries with a panel, on the host. Postings are added into a row for each
 * query. Then each strip of the head stays in the first cache while every query adds its columns, in
 * registers, and applies the first sieve there. */
#include "algos/search/sparse/filter.h"
#include "variants/vectors.h"

#include <string.h>

typedef struct {
    int32_t offset; /* in a strip of the head */
    float weight;
} term;

/* A column's postings. */
typedef struct {
    int32_t begin, end;
    float weight;
} run;

enum { BATCH = 128, LINE_FLOATS = 16, WIDTH = 8, VECTORS = HB_STRIP / WIDTH };

typedef float vector __attribute__((vector_size(WIDTH * sizeof(float)), may_alias));
typedef uint64_t mask __attribute__((vector_size(sizeof(vector))));

/* The extra line keeps the queries' rows in different sets of the cache. */
static int64_t products_stride(const hb_sparse_index *index) {
    return hb_round_up(hb_min(index->rows.rows, HB_HOST_PANEL_ROWS), HB_STRIP) + LINE_FLOATS;
}

/* With room for one that is written and not counted. */
static int64_t terms_stride(const hb_sparse_index *index) {
    return hb_min(index->rows.cols, HB_MOST_HEAD) + 1;
}

int64_t hb_sifting_scratch(const hb_sparse_index *index) {
    return products_stride(index) * (int64_t)sizeof(float) + terms_stride(index) * (int64_t)sizeof(term);
}

/* Returns how many of the query's columns are in the head. Slots and postings are seldom in cache, so each
 * step is taken for a batch of columns, and asks for what the next will read. */
HB_VECTORISED static int add_postings(const hb_sparse_index *index, const hb_index_panel *panel,
                                      hb_sparse_row query, float *restrict products, term *restrict terms) {
    const hb_slot *slots = index->slots + panel->slots;
    const hb_posting *postings = index->postings + panel->postings;
    int in_head = 0;
    for (int64_t first = 0; first == 0 || first < query.count; first += BATCH) {
        const hb_entry *entries = query.entries + first;
        const int64_t count = hb_min(BATCH, query.count - first);
        for (int64_t i = 0; i < count; i++) {
            __builtin_prefetch(&slots[hb_first_slot(panel->slot_count, entries[i].column)]);
        }
        if (first == 0) {
            memset(products, 0, (size_t)hb_round_up(panel->rows, HB_STRIP) * sizeof *products);
        }
        run runs[BATCH];
        int run_count = 0;
        for (int64_t i = 0; i < count; i++) {
            const hb_slot slot = slots[hb_slot_of(slots, panel->slot_count, entries[i].column)];
            const float weight = entries[i].value * index->scale;
            __builtin_prefetch(postings + slot.start);
            __builtin_prefetch(postings + slot.start + slot.count);
            terms[in_head] = (term){slot.start * (slot.count == HB_IN_HEAD) * HB_STRIP, weight};
            in_head += slot.count == HB_IN_HEAD;
            runs[run_count] = (run){slot.start, slot.start + slot.count, weight};
            run_count += slot.count > 0;
        }
        for (const run *own = runs; own < runs + run_count; own++) {
            for (int32_t p = own->begin; p < own->end; p++) {
                products[postings[p].row] += own->weight * postings[p].value;
            }
        }
    }
    return in_head;
}

/* Returns whether any of a strip's products passes, and only then stores them. */
static inline bool add_head(const float *restrict strip, const term *terms, int count,
                            const float *restrict halves, const hb_sparse_query *query,
                            float *restrict products) {
    vector sums[VECTORS];
#pragma GCC unroll 8
    for (int v = 0; v < VECTORS; v++) {
        sums[v] = ((vector *)products)[v];
    }
    for (int t = 0; t < count; t++) {
        const vector *column = (const vector *)(strip + terms[t].offset);
#pragma GCC unroll 8
        for (int v = 0; v < VECTORS; v++) {
            sums[v] += terms[t].weight * column[v];
        }
    }
    mask fail = ~(mask){0};
#pragma GCC unroll 8
    for (int v = 0; v < VECTORS; v++) {
        fail &= (mask)(sums[v] - query->weight * ((const vector *)halves)[v] < query->threshold);
    }
    if (!~(fail[0] & fail[1] & fail[2] & fail[3])) {
        return false;
    }
#pragma GCC unroll 8
    for (int v = 0; v < VECTORS; v++) {
        ((vector *)products)[v] = sums[v];
    }
    return true;
}

static inline void prefetch(const float *values, int64_t count) {
    for (int64_t i = 0; i < count; i += LINE_FLOATS) {
        __builtin_prefetch(values + i, 0, 2);
    }
}

HB_VECTORISED static void sift_panel(const hb_sparse_arguments *search, const hb_index_panel *panel,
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
    /* A strip is read in no order that the processor could foresee, so each query asks for part of the next.
     */
    const int64_t strip_size = panel->head_count * HB_STRIP, share = strip_size / count;
    for (int64_t first = 0; first < panel->rows; first += HB_STRIP) {
        const float *strip = index->head + hb_head_of_row(panel, first);
        const float *halves = index->halves + panel->first + first;
        for (int64_t q = 0; q < count; q++) {
            float *own = products + q * stride + first;
            if (first + HB_STRIP < panel->rows) {
                prefetch(strip + strip_size + q * share, share);
                prefetch(own + HB_STRIP, HB_STRIP);
            }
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

void hb_sparse_neighbours_on_host(const hb_tile *tile, const void *arguments) {
    const hb_sparse_arguments *search = arguments;
    void *scratch = tile->scratch;
    const hb_sparse_tile own = hb_take_sparse_tile(tile, search->k, &scratch);
    for (int64_t r = 0; r < own.count; r++) {
        hb_start_query(search, &own, r);
    }
    for (int64_t panel = 0; panel < search->index.panel_count; panel++) {
        for (int64_t r = 0; r < own.count; r += HB_SIFTED_AT_ONCE) {
            sift_panel(search, &search->index.panels[panel], own.queries + r,
                       hb_min(HB_SIFTED_AT_ONCE, own.count - r), scratch);
        }
    }
    for (int64_t r = 0; r < own.count; r++) {
        hb_settle_query(search, &own.queries[r]);
    }
}
