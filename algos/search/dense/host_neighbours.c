/* The k nearest references, on the host. The product passes over all that miss a query's threshold. What is
 * left waits as a candidate, known only by its bounds; most are ruled out by later ones before they cost a
 * direct measurement. */
#include "algos/search/dense/host_product.h"

#include <stdlib.h>

enum { MOST_QUERIES = 1024, MOST_SCRATCH_BYTES = 32 << 20 };
enum { CHUNK_BYTES = 128 << 10 }; /* of references: they stay in cache while a tile's panels meet them */

typedef struct {
    float score;
    int32_t position;
} candidate;

typedef struct {
    double distance;
    int64_t index;
} neighbour;

typedef struct {
    const float *values;
    int64_t self; /* the reference to leave out, if any */
    hb_bounds bounds;
    float *threshold; /* a reference that scores less is not among the k nearest */
    float *floors;    /* a heap, least first, of the k best scores that references are sure to be worth */
    int64_t count;
    candidate *candidates;
    int64_t *indices;
    double *distances;
} query_state;

typedef struct {
    const hb_neighbour_arguments *arguments;
    int64_t room;
    neighbour *measured;
    query_state *queries; /* the current panel's */
} selection;

/* How many candidates a query can hold before they are pruned. */
static int64_t room_for(int64_t k) {
    return 3 * k + 32;
}

/* The heap is padded so that every parent has two children. */
static int64_t heap_size(int64_t k) {
    return k + 1;
}

void hb_plan_neighbours_on_host(const hb_neighbour_arguments *arguments, hb_pass *pass) {
    const int64_t cols = arguments->references.frame.cols, room = room_for(arguments->k);
    const int64_t panel_bytes = (int64_t)sizeof(hb_panel) + hb_panel_bytes(cols);
    pass->scratch_bytes += panel_bytes + hb_staging_bytes(cols) + room * (int64_t)sizeof(neighbour);
    pass->scratch_bytes_per_row = hb_divide_up(panel_bytes, HB_PANEL_QUERIES) + (int64_t)sizeof(query_state) +
                                  room * (int64_t)sizeof(candidate) +
                                  heap_size(arguments->k) * (int64_t)sizeof(float);
    pass->tile_rows = hb_max(1, hb_min(MOST_QUERIES, MOST_SCRATCH_BYTES / pass->scratch_bytes_per_row));
}

/* The slack allows for rounding a threshold. */
static void raise_threshold(query_state *query, float score) {
    *query->threshold = score > *query->threshold ? score : *query->threshold;
}

static void heed_list(const hb_neighbour_arguments *arguments, query_state *query) {
    const double reach = hb_in_frame(&arguments->references.frame, query->distances[arguments->k - 1]);
    raise_threshold(query, nextafterf((float)(query->bounds.base - reach), -INFINITY));
}

static void replace_least(float *heap, int64_t k, float value) {
    int64_t place = 0;
    for (int64_t child = 1; child < k; child = 2 * place + 1) {
        child += heap[child + 1] < heap[child];
        if (heap[child] >= value) {
            break;
        }
        heap[place] = heap[child];
        place = child;
    }
    heap[place] = value;
}

static void prune(query_state *query) {
    const float threshold = *query->threshold;
    int64_t kept = 0;
    for (int64_t i = 0; i < query->count; i++) {
        query->candidates[kept] = query->candidates[i];
        kept += query->candidates[i].score >= threshold;
    }
    query->count = kept;
}

static int nearest_first(const void *left, const void *right) {
    const neighbour *a = left, *b = right;
    return hb_nearer(b->distance, b->index, a->distance, a->index) -
           hb_nearer(a->distance, a->index, b->distance, b->index);
}

/* Merges sorted neighbours into the query's list, from its far end. */
static void merge(query_state *query, int64_t k, const neighbour *sorted, int64_t count) {
    for (int64_t old = k - 1, added = count - 1; added >= 0;) {
        const int64_t place = old + added + 1;
        const neighbour entrant = sorted[added];
        const bool old_is_farther = old >= 0 && hb_nearer(entrant.distance, entrant.index,
                                                          query->distances[old], query->indices[old]);
        if (place < k) {
            query->distances[place] = old_is_farther ? query->distances[old] : entrant.distance;
            query->indices[place] = old_is_farther ? query->indices[old] : entrant.index;
        }
        old -= old_is_farther;
        added -= !old_is_farther;
    }
}

static void measure(const selection *job, query_state *query) {
    const hb_references *set = &job->arguments->references;
    const double farthest = query->distances[job->arguments->k - 1];
    int64_t count = 0;
    for (int64_t i = 0; i < query->count; i++) {
        hb_prefetch_reference(set, query->candidates[hb_min(i + 2, query->count - 1)].position);
        const int64_t reference = hb_reference_at(set, query->candidates[i].position);
        if (farthest == INFINITY ||
            !hb_surely_farther(hb_quick_distance(set, query->values, reference), farthest, set->frame.cols)) {
            job->measured[count++] =
                (neighbour){hb_direct_distance(set, query->values, reference), set->first + reference};
        }
    }
    qsort(job->measured, (size_t)count, sizeof *job->measured, nearest_first);
    merge(query, job->arguments->k, job->measured, count);
    query->count = 0;
    heed_list(job->arguments, query);
}

static void admit(void *context, int64_t place, int64_t position, float score) {
    const selection *job = context;
    const hb_references *set = &job->arguments->references;
    query_state *query = &job->queries[place];
    if (query->self >= 0 && hb_reference_at(set, position) == query->self) {
        return;
    }
    query->candidates[query->count++] = (candidate){score, (int32_t)position};
    const float least = score - 2 * (query->bounds.slack + set->slack[position]);
    if (least > query->floors[0]) {
        replace_least(query->floors, job->arguments->k, least);
        raise_threshold(query, query->floors[0]);
    }
    if (query->count == job->room) {
        prune(query);
        if (query->count > job->room / 2) { /* too many near ties for the bounds to part */
            measure(job, query);
        }
    }
}

static void start_query(const hb_tile *tile, const hb_neighbour_arguments *arguments, int64_t r,
                        query_state *query) {
    const int64_t k = arguments->k;
    query->self = arguments->others ? tile->first + r - arguments->references.first : -1;
    query->indices = (int64_t *)tile->views[HB_SEARCH_INDICES].data + r * k;
    query->distances = (double *)tile->views[HB_SEARCH_DISTANCES].data + r * k;
    for (int64_t i = 0; arguments->first_block && i < k; i++) {
        query->indices[i] = INT64_MAX;
        query->distances[i] = INFINITY;
    }
    for (int64_t i = 0; i < heap_size(k); i++) {
        query->floors[i] = i < k ? -INFINITY : INFINITY;
    }
    *query->threshold = -INFINITY;
    heed_list(arguments, query);
}

/* Packs the tile's rows into panels, and returns their states. */
static query_state *start_tile(const hb_tile *tile, const selection *job, const hb_product *product,
                               hb_panel *panels, void *scratch) {
    const hb_frame *frame = &job->arguments->references.frame;
    const int64_t rows = tile->rows, heap = heap_size(job->arguments->k);
    query_state *queries = hb_take(&scratch, rows, sizeof(query_state));
    candidate *candidates = hb_take(&scratch, rows * job->room, sizeof(candidate));
    float *floors = hb_take(&scratch, rows * heap, sizeof(float));
    void *staging = hb_take(&scratch, hb_staging_bytes(frame->cols), 1);
    for (int64_t first = 0; first < rows; first += HB_PANEL_QUERIES) {
        hb_panel *panel = &panels[first / HB_PANEL_QUERIES];
        panel->count = hb_min(HB_PANEL_QUERIES, rows - first);
        panel->packed = hb_take(&scratch, hb_panel_bytes(frame->cols), 1);
        for (int64_t i = 0; i < panel->count; i++) {
            panel->rows[i] = (const float *)tile->views[HB_SEARCH_QUERIES].data + (first + i) * frame->cols;
        }
        product->pack(frame, panel, staging);
        for (int64_t i = 0, r = first; i < panel->count; i++, r++) {
            queries[r] = (query_state){.values = panel->rows[i],
                                       .bounds = hb_host_bounds(panel->norms[i], hb_slack_share(frame->cols)),
                                       .threshold = &panel->thresholds[i],
                                       .floors = floors + r * heap,
                                       .candidates = candidates + r * job->room};
            start_query(tile, job->arguments, r, &queries[r]);
        }
    }
    return queries;
}

void hb_neighbours_on_host(const hb_tile *tile, const void *arguments) {
    const hb_product *product = hb_host_product(HB_MOST_LANES);
    const hb_neighbour_arguments *search = arguments;
    const hb_references *set = &search->references;
    const int64_t panel_count = hb_divide_up(tile->rows, HB_PANEL_QUERIES);
    void *scratch = tile->scratch;
    selection job = {search, .room = room_for(search->k)};
    job.measured = hb_take(&scratch, job.room, sizeof(neighbour));
    hb_panel *panels = hb_take(&scratch, panel_count, sizeof(hb_panel));
    query_state *queries = start_tile(tile, &job, product, panels, scratch);

    const int64_t chunk =
        hb_round_up(hb_divide_up(CHUNK_BYTES, hb_host_packed_bytes(set->frame.cols)), HB_GROUP_REFERENCES);
    for (int64_t first = 0; first < set->count; first += chunk) {
        for (int64_t panel = 0; panel < panel_count; panel++) {
            job.queries = queries + panel * HB_PANEL_QUERIES;
            product->sift(set, first, hb_min(first + chunk, set->count), &panels[panel], admit, &job);
        }
    }
    for (int64_t r = 0; r < tile->rows; r++) {
        prune(&queries[r]);
        measure(&job, &queries[r]);
    }
}
