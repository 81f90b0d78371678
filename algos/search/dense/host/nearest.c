/* The nearest centre, on the host. Rows whose labels still stand are left alone. For the others the product
 * tracks the best two scores. Where those are too close to call, the rows go through it again together, and
 * the centres that pass their thresholds are measured. */
#include "algos/search/dense/host/product.h"
#include "variants/vectors.h"

typedef struct {
    int32_t row;
    float threshold;
} doubt;

typedef struct {
    hb_panel panel;
    const hb_references *centres;
    const hb_product *product;
    hb_errors errors;
    int zone;
    const float *rows;
    int32_t *nearest;
    float *expiry;
    void *staging;
    const doubt *doubts;            /* the panel's */
    double least[HB_PANEL_QUERIES]; /* the quick distance to each one's nearest so far */
    int64_t measured;
} assignment;

void hb_plan_nearest_on_host(const hb_references *centres, hb_pass *pass) {
    const int64_t cols = centres->frame.cols;
    /* Enough that a tile's doubts fill a panel, and so do its rows in each zone. */
    pass->tile_rows = HB_PANEL_QUERIES * hb_max(16, hb_min(centres->frame.zone_count, 64));
    pass->scratch_bytes = hb_panel_bytes(cols) + hb_staging_bytes(cols) + HB_SCRATCH_PADDING;
    pass->scratch_bytes_per_row = 2 * sizeof(int32_t) + sizeof(doubt);
}

static void challenge(void *context, int64_t query, int64_t position, float estimate) {
    (void)estimate;
    assignment *job = context;
    const hb_references *centres = job->centres;
    const float *row = job->panel.rows[query];
    const int32_t centre = centres->members[position];
    int32_t *nearest = &job->nearest[job->doubts[query].row];
    const double distance = hb_quick_distance(centres, row, centre), least = job->least[query];
    job->measured++;
    if (hb_surely_farther(least, distance, centres->frame.cols) ||
        (!hb_surely_farther(distance, least, centres->frame.cols) &&
         hb_nearer(hb_direct_distance(centres, row, centre), centre,
                   hb_direct_distance(centres, row, *nearest), *nearest))) {
        job->least[query] = distance;
        *nearest = centre;
    }
}

static void settle(assignment *job, const doubt *doubts, int64_t count) {
    hb_panel *panel = &job->panel;
    job->doubts = doubts;
    panel->count = count;
    for (int64_t query = 0; query < count; query++) {
        panel->rows[query] = job->rows + doubts[query].row * job->centres->frame.cols;
        job->least[query] = INFINITY;
    }
    job->product->pack(&job->centres->frame, job->zone, panel, job->staging);
    for (int64_t query = 0; query < count; query++) {
        hb_set_panel_threshold(panel, query, doubts[query].threshold);
    }
    job->product->sift(hb_positions_of(job->centres, job->zone), panel, challenge, job);
}

/* Each query's lead, in zone 0's scale. With few centres these bounds would cost more than the product, if
 * they were taken row by row. */
HB_VECTORISED static void take_leads(const assignment *job, const hb_leaders *top, int64_t count,
                                     float *restrict leads) {
    const hb_panel *panel = &job->panel;
    const hb_filter shared = hb_panel_filter(job->centres, job->zone, job->errors, panel, 0);
    const float reach = hb_reach(job->centres, job->zone), factor = hb_unmagnified(job->centres, job->zone);
    const int64_t cols = job->centres->frame.cols;
    for (int64_t query = 0; query < count; query++) {
        hb_filter filter = shared;
        filter.query = hb_traits_from(panel->norms[query], panel->residuals[query], cols);
        leads[query] = factor * hb_lead(&filter, reach, hb_estimate_of(panel, query, top->best[query]),
                                        hb_estimate_of(panel, query, top->second[query]));
    }
}

/* For a query with no sure lead. The threshold is the tighter bound, and may yet show that it has no rival.
 */
static bool has_rival(const assignment *job, const hb_leaders *top, int64_t query, float *threshold) {
    const hb_panel *panel = &job->panel;
    const hb_filter filter = hb_panel_filter(job->centres, job->zone, job->errors, panel, query);
    *threshold = hb_threshold_for_rivals(&filter, hb_estimate_of(panel, query, top->best[query]));
    return hb_estimate_of(panel, query, top->second[query]) <= *threshold;
}

/* Gives a panel of these rows their best-scoring centres, and returns how many of them are in doubt. */
static int64_t assign(assignment *job, const int32_t *rows, int64_t remaining, doubt *doubts) {
    const hb_references centres = *job->centres;
    const int64_t count = hb_min(HB_PANEL_QUERIES, remaining);
    const float *values = job->rows;
    hb_panel *panel = &job->panel;
    panel->count = count;
    for (int64_t query = 0; query < count; query++) {
        panel->rows[query] = values + rows[query] * centres.frame.cols;
    }
    hb_leaders top;
    float leads[HB_PANEL_QUERIES];
    job->product->pack(&job->centres->frame, job->zone, panel, job->staging);
    job->product->lead(hb_positions_of(job->centres, job->zone), panel,
                       (hb_upcoming){values, rows + count, remaining - count}, &top);
    take_leads(job, &top, count, leads);
    int64_t doubted = 0;
    for (int64_t query = 0; query < count; query++) {
        const int32_t row = rows[query], nearest = centres.members[top.position[query]];
        job->nearest[row] = nearest;
        if (leads[query] > 0) {
            job->expiry[row] = hb_expiry_after(&centres, 0, nearest, leads[query]);
        } else {
            job->expiry[row] = 0;
            doubts[doubted].row = row;
            doubted += has_rival(job, &top, query, &doubts[doubted].threshold);
        }
    }
    return doubted;
}

static void search_zone(assignment *job, const int32_t *rows, int64_t count, doubt *doubts) {
    int64_t doubted = 0;
    for (int64_t first = 0; first < count; first += HB_PANEL_QUERIES) {
        doubted += assign(job, rows + first, count - first, doubts + doubted);
    }
    for (int64_t first = 0; first < doubted; first += HB_PANEL_QUERIES) {
        settle(job, doubts + first, hb_min(HB_PANEL_QUERIES, doubted - first));
    }
}

static int64_t list_expired(const hb_references *centres, const int32_t *nearest, const float *expiry,
                            int64_t rows, int32_t *restrict expired) {
    int64_t count = 0;
#pragma GCC unroll 4
    for (int32_t row = 0; row < rows; row++) {
        expired[count] = row;
        count += !hb_label_stands(centres, nearest[row], expiry[row]);
    }
    return count;
}

const int32_t *hb_nearest_on_host(const hb_tile *tile, const hb_references *centres) {
    const int64_t cols = centres->frame.cols;
    const hb_product *product = hb_product_of(centres);
    const bool stale = tile->views[HB_SEARCH_NEAREST].stale;
    uint8_t *zones = tile->views[HB_SEARCH_ZONES].data;
    void *scratch = tile->scratch;
    assignment job = {.centres = centres,
                      .product = product,
                      .errors = product->errors(cols),
                      .rows = tile->views[HB_SEARCH_QUERIES].data,
                      .nearest = tile->views[HB_SEARCH_NEAREST].data,
                      .expiry = tile->views[HB_SEARCH_EXPIRY].data};
    int32_t *expired = hb_take(&scratch, tile->rows, sizeof(int32_t)),
            *sorted = hb_take(&scratch, tile->rows, sizeof(int32_t)), starts[HB_MOST_ZONES + 1];
    doubt *doubts = hb_take(&scratch, tile->rows, sizeof(doubt));
    job.panel.packed = hb_take(&scratch, hb_panel_bytes(cols), 1);
    job.staging = scratch;

    for (int32_t row = 0; stale && row < tile->rows; row++) {
        zones[row] = centres->frame.zone_count > 1 ? hb_zone_of_query(centres, job.rows + row * cols) : 0;
        expired[row] = row;
    }
    const int64_t count =
        stale ? tile->rows : list_expired(centres, job.nearest, job.expiry, tile->rows, expired);
    hb_sort_by_zone(&centres->frame, zones, expired, count, sorted, starts);
    for (job.zone = 0; job.zone < centres->frame.zone_count; job.zone++) {
        search_zone(&job, sorted + starts[job.zone], starts[job.zone + 1] - starts[job.zone], doubts);
    }
    hb_count_measured(centres, job.measured);
    if (centres->searched) {
        __atomic_fetch_add(centres->searched, count, __ATOMIC_RELAXED);
    }
    return job.nearest;
}
