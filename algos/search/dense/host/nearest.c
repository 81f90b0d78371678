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

typedef struct {
    float threshold[HB_PANEL_QUERIES], second[HB_PANEL_QUERIES], lead[HB_PANEL_QUERIES];
} panel_bounds;

/* With few centres these bounds would cost more than the product, if they were taken row by row. */
HB_VECTORISED __attribute__((flatten)) static void bound_panel(const assignment *job, const hb_leaders *top,
                                                               panel_bounds *restrict bounds) {
    const hb_panel *panel = &job->panel;
    const hb_filter shared = hb_panel_filter(job->centres, job->zone, job->errors, panel, 0);
    const float reach = hb_reach(job->centres, job->zone);
    const int64_t cols = job->centres->frame.cols, count = panel->count;
    for (int64_t query = 0; query < count; query++) {
        hb_filter filter = shared;
        filter.query = hb_traits_from(panel->norms[query], panel->residuals[query], cols);
        const float best = hb_estimate_of(panel, query, top->best[query]),
                    second = hb_estimate_of(panel, query, top->second[query]);
        bounds->threshold[query] = hb_threshold_for_rivals(&filter, best);
        bounds->second[query] = second;
        bounds->lead[query] = hb_lead(&filter, reach, best, second);
    }
}

/* Gives these rows their best-scoring centres, and returns how many of them are in doubt. */
static int64_t assign(assignment *job, const int32_t *rows, int64_t count, doubt *doubts) {
    const hb_references *centres = job->centres;
    hb_panel *panel = &job->panel;
    panel->count = count;
    for (int64_t query = 0; query < count; query++) {
        panel->rows[query] = job->rows + rows[query] * centres->frame.cols;
    }
    hb_leaders top;
    job->product->pack(&centres->frame, job->zone, panel, job->staging);
    job->product->lead(hb_positions_of(centres, job->zone), panel, &top);
    panel_bounds bounds = {0};
    bound_panel(job, &top, &bounds);
    int64_t doubted = 0;
    for (int64_t query = 0; query < count; query++) {
        const float second = bounds.second[query], threshold = bounds.threshold[query];
        const int32_t row = rows[query], nearest = centres->members[top.position[query]];
        job->nearest[row] = nearest;
        job->expiry[row] =
            second > threshold ? hb_expiry_after(centres, job->zone, nearest, bounds.lead[query]) : 0;
        doubts[doubted] = (doubt){row, threshold};
        doubted += second <= threshold;
    }
    return doubted;
}

static void search_zone(assignment *job, const int32_t *rows, int64_t count, doubt *doubts) {
    int64_t doubted = 0;
    for (int64_t first = 0; first < count; first += HB_PANEL_QUERIES) {
        doubted += assign(job, rows + first, hb_min(HB_PANEL_QUERIES, count - first), doubts + doubted);
    }
    for (int64_t first = 0; first < doubted; first += HB_PANEL_QUERIES) {
        settle(job, doubts + first, hb_min(HB_PANEL_QUERIES, doubted - first));
    }
}

const int32_t *hb_nearest_on_host(const hb_tile *tile, const hb_references *centres) {
    const int64_t cols = centres->frame.cols;
    const hb_product *product = hb_host_product(cols);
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

    int64_t count = 0;
    for (int32_t row = 0; row < tile->rows; row++) {
        if (stale) {
            zones[row] = hb_zone_of_query(centres, job.rows + row * cols);
        }
        expired[count] = row;
        count += stale || !hb_label_stands(centres, job.nearest[row], job.expiry[row]);
    }
    hb_sort_by_zone(&centres->frame, zones, expired, count, sorted, starts);
    for (job.zone = 0; job.zone < centres->frame.zone_count; job.zone++) {
        search_zone(&job, sorted + starts[job.zone], starts[job.zone + 1] - starts[job.zone], doubts);
    }
    hb_count_measured(centres, job.measured);
    return job.nearest;
}
