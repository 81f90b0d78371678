/* The k nearest sparse references, on the host: the second sieve, and the measurements. */
#include "algos/search/sparse/filter.h"

#include <string.h>

static void insert(hb_ranking list, int64_t k, double distance, int64_t index) {
    if (!hb_nearer(distance, index, list.distances[k - 1], list.indices[k - 1])) {
        return;
    }
    int64_t place = k - 1;
    for (; place > 0 && hb_nearer(distance, index, list.distances[place - 1], list.indices[place - 1]);
         place--) {
        list.distances[place] = list.distances[place - 1];
        list.indices[place] = list.indices[place - 1];
    }
    list.distances[place] = distance;
    list.indices[place] = index;
}

/* Measures the candidates that are still in doubt. The list is then exact, and the tightest limits there are.
 */
void hb_settle_query(const hb_sparse_arguments *search, hb_sparse_query *query) {
    const hb_matrix *references = &search->index.rows;
    for (int64_t i = 0; i < query->count; i++) {
        const int64_t index = query->candidates.indices[i];
        if (!hb_beyond_limits(search, query, query->candidates.distances[i], index)) {
            const hb_sparse_row reference = hb_matrix_row(references, index - references->first);
            insert(query->found, search->k, hb_sparse_distance(query->row, reference), index);
        }
    }
    query->count = 0;
    memcpy(query->limits.distances, query->found.distances, (size_t)search->k * sizeof(double));
    memcpy(query->limits.indices, query->found.indices, (size_t)search->k * sizeof(int64_t));
}

void hb_offer_reference(const hb_sparse_arguments *search, hb_sparse_query *query, int64_t reference,
                        float product) {
    const hb_distance_bounds bounds = hb_bound_distance(&search->index, query, reference, product);
    const int64_t index = search->index.rows.first + reference;
    if (index == query->self || hb_beyond_limits(search, query, bounds.lower, index)) {
        return;
    }
    query->candidates.distances[query->count] = bounds.lower;
    query->candidates.indices[query->count++] = index;
    insert(query->limits, search->k, bounds.upper, index);
    if (query->count == hb_sparse_room(search->k)) {
        hb_settle_query(search, query);
    }
    hb_set_threshold(search, query);
}
