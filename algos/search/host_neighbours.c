/* The k nearest references, on the host. SGEMM scores a tile that stays in cache, and a vector comparison
 * passes over nearly all of it. What is left waits as a candidate, known only by its bounds; most are ruled
 * out by later ones before they cost a direct measurement. */
#include "algos/search/filter.h"
#include "variants/vectors.h"

#include <cblas.h>
#include <stdlib.h>

enum { REFERENCES_AT_ONCE = 512, SCANNED_AT_ONCE = 64 };

typedef struct {
    double key; /* the least score that it can be worth; once measured, its squared distance */
    float score;
    int32_t reference;
} candidate;

typedef struct {
    const float *values;
    int64_t self; /* the reference to leave out, if any */
    hb_bounds bounds;
    float threshold; /* a reference that scores less is not among the k nearest */
    int64_t count;
    candidate *candidates;
    int64_t *indices;
    double *distances;
} query_state;

int64_t hb_neighbours_host_scratch(const hb_neighbour_arguments *arguments) {
    const hb_references *set = &arguments->references;
    return (set->frame.cols + hb_min(set->count, REFERENCES_AT_ONCE)) * (int64_t)sizeof(float) +
           (int64_t)(sizeof(query_state) + sizeof(hb_bounds)) +
           hb_candidate_room(arguments->k) * (int64_t)sizeof(candidate);
}

static void raise_threshold(query_state *query, double score) {
    query->threshold = fmaxf(query->threshold, nextafterf((float)score, -INFINITY));
}

static void heed_list(const hb_neighbour_arguments *arguments, query_state *query) {
    raise_threshold(query, query->bounds.base -
                               hb_in_frame(&arguments->references.frame, query->distances[arguments->k - 1]));
}

/* The key that would stand at `rank` if the candidates were sorted downwards (Hoare's selection). */
static double key_at_rank(candidate *candidates, int64_t count, int64_t rank) {
    for (int64_t low = 0, high = count - 1; low < high;) {
        const double pivot = candidates[rank].key;
        int64_t i = low, j = high;
        while (i <= j) {
            if (candidates[i].key > pivot) {
                i++;
            } else if (candidates[j].key < pivot) {
                j--;
            } else {
                const candidate held = candidates[i];
                candidates[i++] = candidates[j];
                candidates[j--] = held;
            }
        }
        low = j < rank ? i : low;
        high = rank < i ? j : high;
    }
    return candidates[rank].key;
}

static void prune(int64_t k, query_state *query) {
    if (query->count > k) {
        raise_threshold(query, key_at_rank(query->candidates, query->count, k - 1));
    }
    int64_t kept = 0;
    for (int64_t i = 0; i < query->count; i++) {
        query->candidates[kept] = query->candidates[i];
        kept += query->candidates[i].score >= query->threshold;
    }
    query->count = kept;
}

static int nearest_first(const void *left, const void *right) {
    const candidate *a = left, *b = right;
    return hb_nearer(b->key, b->reference, a->key, a->reference) -
           hb_nearer(a->key, a->reference, b->key, b->reference);
}

/* Measures the candidates, and merges them into the query's list from its far end. */
static void measure(const hb_neighbour_arguments *arguments, query_state *query) {
    const hb_references *set = &arguments->references;
    candidate *candidates = query->candidates;
    for (int64_t i = 0; i < query->count; i++) {
        candidates[i].key = hb_direct_distance(set, query->values, candidates[i].reference);
    }
    qsort(candidates, (size_t)query->count, sizeof *candidates, nearest_first);
    for (int64_t old = arguments->k - 1, added = query->count - 1; added >= 0;) {
        const int64_t place = old + added + 1, index = set->first + candidates[added].reference;
        const bool old_is_farther =
            old >= 0 && hb_nearer(candidates[added].key, index, query->distances[old], query->indices[old]);
        if (place < arguments->k) {
            query->distances[place] = old_is_farther ? query->distances[old] : candidates[added].key;
            query->indices[place] = old_is_farther ? query->indices[old] : index;
        }
        old -= old_is_farther;
        added -= !old_is_farther;
    }
    query->count = 0;
    heed_list(arguments, query);
}

static void admit(const hb_neighbour_arguments *arguments, query_state *query, int64_t position,
                  float score) {
    const hb_references *set = &arguments->references;
    const int64_t reference = hb_reference_at(set, position), room = hb_candidate_room(arguments->k);
    if (reference == query->self) {
        return;
    }
    const double least = score - 2 * ((double)query->bounds.slack + set->slack[position]);
    query->candidates[query->count++] = (candidate){least, score, (int32_t)reference};
    if (query->count == room) {
        prune(arguments->k, query);
        if (query->count > room / 2) { /* too many near ties for the bounds to part */
            measure(arguments, query);
        }
    }
}

HB_VECTORISED static void scan(const hb_neighbour_arguments *arguments, query_state *query,
                               const float *products, int64_t first, int64_t count) {
    const float *bias = arguments->references.bias + first;
    for (int64_t begin = 0; begin < count; begin += SCANNED_AT_ONCE) {
        const int64_t end = hb_min(begin + SCANNED_AT_ONCE, count);
        const float threshold = query->threshold;
        int passes = end - begin < SCANNED_AT_ONCE;
        if (!passes) {
#pragma omp simd reduction(| : passes)
            for (int i = 0; i < SCANNED_AT_ONCE; i++) {
                passes |= -(products[begin + i] + bias[begin + i] >= threshold);
            }
        }
        for (int64_t i = begin; passes && i < end; i++) {
            if (products[i] + bias[i] >= query->threshold) {
                admit(arguments, query, first + i, products[i] + bias[i]);
            }
        }
    }
}

static query_state start_query(const hb_tile *tile, const hb_neighbour_arguments *arguments, int64_t r,
                               hb_bounds bounds, candidate *candidates) {
    const int64_t k = arguments->k;
    query_state started = {
        .values = (const float *)tile->views[HB_SEARCH_QUERIES].data + r * arguments->references.frame.cols,
        .self = arguments->others ? tile->first + r - arguments->references.first : -1,
        .bounds = bounds,
        .threshold = -INFINITY,
        .candidates = candidates + r * hb_candidate_room(k),
        .indices = (int64_t *)tile->views[HB_SEARCH_INDICES].data + r * k,
        .distances = (double *)tile->views[HB_SEARCH_DISTANCES].data + r * k,
    };
    for (int64_t i = 0; arguments->first_block && i < k; i++) {
        started.indices[i] = INT64_MAX;
        started.distances[i] = INFINITY;
    }
    heed_list(arguments, &started);
    return started;
}

void hb_neighbours_on_host(const hb_tile *tile, const void *arguments) {
    const hb_neighbour_arguments *search = arguments;
    const hb_references *set = &search->references;
    const int64_t rows = tile->rows, cols = set->frame.cols;
    void *scratch = tile->scratch;
    query_state *queries = hb_take(&scratch, rows, sizeof(query_state));
    hb_bounds *bounds = hb_take(&scratch, rows, sizeof(hb_bounds));
    candidate *candidates = hb_take(&scratch, rows * hb_candidate_room(search->k), sizeof(candidate));
    float *packed = hb_take(&scratch, rows * cols, sizeof(float)), *products = scratch;

    hb_pack_queries_on_host(tile, &set->frame, packed, bounds);
    for (int64_t r = 0; r < rows; r++) {
        queries[r] = start_query(tile, search, r, bounds[r], candidates);
    }
    for (int64_t first = 0; first < set->count; first += REFERENCES_AT_ONCE) {
        const int count = (int)hb_min(REFERENCES_AT_ONCE, set->count - first);
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)rows, count, (int)cols, 1, packed,
                    (int)cols, (const float *)set->packed + first * cols, (int)cols, 0, products, count);
        for (int64_t r = 0; r < rows; r++) {
            scan(search, &queries[r], products + r * count, first, count);
        }
    }
    for (int64_t r = 0; r < rows; r++) {
        prune(search->k, &queries[r]);
        measure(search, &queries[r]);
    }
}
