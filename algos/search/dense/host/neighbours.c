/* The k nearest references, on the host. Usually each thread has tiles of queries to itself. Where those are
 * too few, the threads take one tile together, each with a *slice* of the references and lists of its own. */
#include "algos/search/dense/host/shortlist.h"
#include "variants/threads.h"

enum { MOST_QUERIES = 1024, MOST_SCRATCH_BYTES = 32 << 20 };
enum { TILES_PER_THREAD = 4 };    /* so that a thread on a faster core can take more */
enum { CHUNK_BYTES = 256 << 10 }; /* of references: they stay in cache while a tile's panels meet them */
enum { REFERENCES_PER_NEIGHBOUR = 200 }; /* a slice with fewer spends more on its lists than on the product */

/* A tile's queries, sorted by zone. */
typedef struct {
    const hb_tile *tile;
    const hb_neighbour_arguments *arguments;
    const hb_product *product;
    int32_t *rows, starts[HB_MOST_ZONES + 1];
    char *scratch; /* the slices' */
} worklist;

/* One slice's scratch. Queries are in the worklist's order. */
typedef struct {
    hb_measurer measurer;
    hb_panel *panels;
    char *packed;
    void *staging;
    hb_shortlist *lists;
    hb_candidate *candidates;
    float *heaps;
    int64_t *indices; /* these two only where there are several slices */
    double *distances;
    hb_panel *panel; /* the one that is being sifted, and its queries' lists */
    hb_shortlist *panel_lists;
} slice;

static int64_t slice_bytes(const hb_neighbour_arguments *arguments) {
    const int64_t cols = arguments->references.frame.cols;
    return hb_round_up((int64_t)sizeof(hb_panel) + hb_panel_bytes(cols) + hb_staging_bytes(cols) +
                           hb_shortlist_room(arguments->k) * (int64_t)sizeof(hb_neighbour) +
                           2 * HB_SCRATCH_PADDING,
                       64);
}

static int64_t slice_bytes_per_row(const hb_neighbour_arguments *arguments) {
    const int64_t k = arguments->k, cols = arguments->references.frame.cols;
    return hb_round_up(hb_divide_up((int64_t)sizeof(hb_panel) + hb_panel_bytes(cols), HB_PANEL_QUERIES) +
                           (int64_t)sizeof(hb_shortlist) +
                           hb_shortlist_room(k) * (int64_t)sizeof(hb_candidate) +
                           (k + 1) * (int64_t)sizeof(float) +
                           (arguments->threads > 1 ? k * (int64_t)sizeof(hb_neighbour) : 0),
                       64);
}

void hb_plan_neighbours_on_host(hb_neighbour_arguments *arguments, int64_t queries, int threads,
                                hb_pass *pass) {
    const bool long_slices = arguments->references.count / threads > REFERENCES_PER_NEIGHBOUR * arguments->k;
    const bool shared = queries < threads * (long_slices ? HB_PANEL_QUERIES : 1);
    arguments->threads = shared ? threads : 1;
    pass->threaded_blas = shared;
    pass->scratch_bytes = arguments->threads * slice_bytes(arguments) + HB_SCRATCH_PADDING;
    pass->scratch_bytes_per_row =
        arguments->threads * slice_bytes_per_row(arguments) + 2 * (int64_t)sizeof(int32_t) + 1;
    pass->tile_rows = hb_max(1, hb_min(MOST_QUERIES, MOST_SCRATCH_BYTES / slice_bytes_per_row(arguments)));
    if (threads > 1 && !shared) {
        const int64_t panels = hb_max(queries / (threads * TILES_PER_THREAD * HB_PANEL_QUERIES),
                                      arguments->references.frame.zone_count);
        pass->tile_rows = hb_min(pass->tile_rows, panels * HB_PANEL_QUERIES);
    }
}

static slice slice_of(const worklist *queries, int64_t number) {
    const hb_neighbour_arguments *arguments = queries->arguments;
    const int64_t rows = queries->tile->rows, k = arguments->k, cols = arguments->references.frame.cols;
    const int64_t panels = hb_divide_up(rows, HB_PANEL_QUERIES), own_rows = arguments->threads > 1 ? rows : 0;
    void *scratch =
        queries->scratch + number * (slice_bytes(arguments) + rows * slice_bytes_per_row(arguments));
    slice own = {.measurer = {.set = &arguments->references, .k = k}};
    own.measurer.sorted = hb_take(&scratch, hb_shortlist_room(k), sizeof(hb_neighbour));
    own.panels = hb_take(&scratch, panels, sizeof(hb_panel));
    own.packed = hb_take(&scratch, panels * hb_panel_bytes(cols), 1);
    own.staging = hb_take(&scratch, hb_staging_bytes(cols), 1);
    own.lists = hb_take(&scratch, rows, sizeof(hb_shortlist));
    own.candidates = hb_take(&scratch, rows * hb_shortlist_room(k), sizeof(hb_candidate));
    own.heaps = hb_take(&scratch, rows * (k + 1), sizeof(float));
    own.indices = hb_take(&scratch, own_rows * k, sizeof(int64_t));
    own.distances = hb_take(&scratch, own_rows * k, sizeof(double));
    return own;
}

static void empty_list(int64_t *indices, double *distances, int64_t k) {
    for (int64_t i = 0; i < k; i++) {
        indices[i] = INT64_MAX;
        distances[i] = INFINITY;
    }
}

static const float *query_at(const worklist *queries, int64_t place) {
    return (const float *)queries->tile->views[HB_SEARCH_QUERIES].data +
           queries->rows[place] * queries->arguments->references.frame.cols;
}

static void start_list(const worklist *queries, slice *own, int zone, int64_t place, hb_filter filter) {
    const hb_neighbour_arguments *arguments = queries->arguments;
    const hb_tile *tile = queries->tile;
    const int64_t k = arguments->k, row = queries->rows[place];
    hb_shortlist *list = &own->lists[place];
    *list = (hb_shortlist){.values = query_at(queries, place),
                           .self = arguments->others ? tile->first + row - arguments->references.first : -1,
                           .zone = &arguments->references.frame.zones[zone],
                           .filter = filter,
                           .least = own->heaps + place * (k + 1),
                           .candidates = own->candidates + place * hb_shortlist_room(k),
                           .indices = (int64_t *)tile->views[HB_SEARCH_INDICES].data + row * k,
                           .distances = (double *)tile->views[HB_SEARCH_DISTANCES].data + row * k};
    hb_shortlist_start(&own->measurer, list, list->distances[k - 1]);
    if (arguments->threads > 1) {
        list->indices = own->indices + place * k;
        list->distances = own->distances + place * k;
        empty_list(list->indices, list->distances, k);
    }
}

static void admit(void *context, int64_t query, int64_t position, float estimate) {
    slice *own = context;
    hb_shortlist *list = &own->panel_lists[query];
    hb_shortlist_add(&own->measurer, list, (hb_candidate){estimate, own->measurer.set->members[position]});
    hb_set_panel_threshold(own->panel, query, list->threshold);
}

static int64_t pack_panels(const worklist *queries, slice *own, int zone) {
    const hb_references *set = own->measurer.set;
    const hb_errors errors = queries->product->errors(set->frame.cols);
    int64_t panels = 0;
    for (int64_t first = queries->starts[zone]; first < queries->starts[zone + 1];
         first += HB_PANEL_QUERIES) {
        hb_panel *panel = &own->panels[panels];
        panel->count = hb_min(HB_PANEL_QUERIES, queries->starts[zone + 1] - first);
        panel->packed = own->packed + panels++ * hb_panel_bytes(set->frame.cols);
        for (int64_t i = 0; i < panel->count; i++) {
            panel->rows[i] = query_at(queries, first + i);
        }
        queries->product->pack(&set->frame, zone, panel, own->staging);
        for (int64_t i = 0; i < panel->count; i++) {
            start_list(queries, own, zone, first + i, hb_panel_filter(set, zone, errors, panel, i));
            hb_set_panel_threshold(panel, i, own->lists[first + i].threshold);
        }
    }
    return panels;
}

static void sift_zone(const worklist *queries, slice *own, int64_t number, int zone) {
    const hb_product *product = queries->product;
    const hb_positions list = hb_positions_of(own->measurer.set, zone);
    const int64_t panels = pack_panels(queries, own, zone), slices = queries->arguments->threads,
                  groups = hb_divide_up(list.end - list.first, product->group),
                  end = list.first + groups * (number + 1) / slices * product->group,
                  chunk = hb_round_up(hb_divide_up(CHUNK_BYTES, product->packed_bytes(list.cols)),
                                      product->group);
    for (int64_t first = list.first + groups * number / slices * product->group; first < end;
         first += chunk) {
        for (int64_t panel = 0; panel < panels; panel++) {
            own->panel = &own->panels[panel];
            own->panel_lists = own->lists + queries->starts[zone] + panel * HB_PANEL_QUERIES;
            product->sift((hb_positions){list.packed, list.cols, first, hb_min(first + chunk, end)},
                          own->panel, admit, own);
        }
    }
}

/* With nothing packed, each query is the centre of its own frame, where the estimate is a float32 sum of
 * squares. A panel's room holds the queries' shifts. */
static void scan(const worklist *queries, slice *own, int64_t number) {
    const hb_references *set = own->measurer.set;
    const int64_t cols = set->frame.cols, rows = queries->tile->rows, slices = queries->arguments->threads;
    const float scale = set->frame.zones[0].scale, far = 0.5f * HB_HOST_LIMIT * HB_HOST_LIMIT;
    float *shifts = (float *)own->packed;
    for (int64_t place = 0; place < rows; place++) {
        hb_filter filter = {.errors = {0, (float)(cols + 8) * 0x1p-23f, 1e-30f, 1e-15f, HB_HOST_LIMIT},
                            .longest = INFINITY,
                            .rounding = 0x1p-23f};
        for (int64_t c = 0; c < cols; c++) {
            shifts[place * cols + c] = query_at(queries, place)[c] * scale;
            filter.query.length = isinf(shifts[place * cols + c]) ? HB_HOST_LIMIT : filter.query.length;
        }
        start_list(queries, own, 0, place, filter);
    }
    for (int64_t reference = set->count * number / slices; reference < set->count * (number + 1) / slices;
         reference++) {
        const float *row = (const float *)set->values + reference * cols;
        for (int64_t place = 0; place < rows; place++) {
            hb_shortlist *list = &own->lists[place];
            const float half =
                0.5f * hb_distance_in_frame(row, shifts + place * cols, scale, cols, 2 * list->threshold);
            const float estimate = half < far ? half : far;
            if (estimate <= list->threshold) {
                hb_shortlist_add(&own->measurer, list, (hb_candidate){estimate, (int32_t)reference});
            }
        }
    }
}

static void search_slice(void *context, int64_t number, int64_t end, int thread) {
    (void)end;
    (void)thread;
    const worklist *queries = context;
    const hb_references *set = &queries->arguments->references;
    slice own = slice_of(queries, number);
    if (!set->packed) {
        scan(queries, &own, number);
    }
    for (int zone = 0; set->packed && zone < set->frame.zone_count; zone++) {
        sift_zone(queries, &own, number, zone);
    }
    for (int64_t place = 0; place < queries->tile->rows; place++) {
        hb_shortlist_finish(&own.measurer, &own.lists[place]);
    }
    hb_count_measured(set, own.measurer.measured);
}

static void merge_slices(void *context, int64_t begin, int64_t end, int thread) {
    const worklist *queries = context;
    const int64_t k = queries->arguments->k;
    hb_neighbour *sorted = slice_of(queries, thread).measurer.sorted;
    for (int64_t number = 0; number < queries->arguments->threads; number++) {
        const slice own = slice_of(queries, number);
        for (int64_t place = begin; place < end; place++) {
            for (int64_t i = 0; i < k; i++) {
                sorted[i] = (hb_neighbour){own.distances[place * k + i], own.indices[place * k + i]};
            }
            const int64_t start = queries->rows[place] * k;
            hb_merge_neighbours((int64_t *)queries->tile->views[HB_SEARCH_INDICES].data + start,
                                (double *)queries->tile->views[HB_SEARCH_DISTANCES].data + start, k, sorted,
                                k);
        }
    }
}

void hb_neighbours_on_host(const hb_tile *tile, const void *arguments) {
    const hb_neighbour_arguments *search = arguments;
    const hb_references *set = &search->references;
    void *scratch = tile->scratch;
    worklist queries = {.tile = tile, .arguments = search, .product = hb_product_of(set)};
    int32_t *rows = hb_take(&scratch, tile->rows, sizeof(int32_t));
    uint8_t *zones = hb_take(&scratch, tile->rows, sizeof(uint8_t));
    queries.rows = hb_take(&scratch, tile->rows, sizeof(int32_t));
    queries.scratch = scratch;
    for (int32_t row = 0; row < tile->rows; row++) {
        rows[row] = row;
        zones[row] =
            hb_zone_of_query(set, (const float *)tile->views[HB_SEARCH_QUERIES].data + row * set->frame.cols);
    }
    hb_sort_by_zone(&set->frame, zones, rows, tile->rows, queries.rows, queries.starts);
    if (search->first_block) {
        empty_list(tile->views[HB_SEARCH_INDICES].data, tile->views[HB_SEARCH_DISTANCES].data,
                   tile->rows * search->k);
    }
    if (search->threads == 1) {
        search_slice(&queries, 0, 1, 0);
        return;
    }
    hb_parallel_for(search->threads, search->threads, 1, search_slice, &queries);
    hb_parallel_for(search->threads, tile->rows, 8, merge_slices, &queries);
}
