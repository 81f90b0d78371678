/* The nearest centre, on the host. The product tracks each query's best two scores. Queries whose two are
 * within the bound go through it again together, and the centres that reach their thresholds are measured. */
#include "algos/search/dense/host_product.h"

typedef struct {
    int32_t row;
    float threshold;
} doubt;

typedef struct {
    hb_panel panel;
    const hb_references *centres;
    const hb_product *product;
    const float *rows;
    int32_t *nearest;
    void *staging;
    const doubt *doubts;            /* the panel's */
    double least[HB_PANEL_QUERIES]; /* the quick distance to each one's nearest so far */
} assignment;

void hb_plan_nearest_on_host(const hb_references *centres, hb_pass *pass) {
    pass->tile_rows = 16 * HB_PANEL_QUERIES; /* enough that its doubts fill a panel */
    pass->scratch_bytes += hb_panel_bytes(centres->frame.cols) + hb_staging_bytes(centres->frame.cols);
    pass->scratch_bytes_per_row = sizeof(int32_t) + sizeof(doubt);
}

/* Centres come in rising order, so a tie stays with the lower. */
static void challenge(void *context, int64_t query, int64_t centre, float score) {
    (void)score;
    assignment *job = context;
    const int64_t cols = job->centres->frame.cols;
    const float *row = job->panel.rows[query];
    int32_t *nearest = &job->nearest[job->doubts[query].row];
    const double distance = hb_quick_distance(job->centres, row, centre), least = job->least[query];
    if (hb_surely_farther(least, distance, cols) ||
        (!hb_surely_farther(distance, least, cols) &&
         hb_direct_distance(job->centres, row, centre) < hb_direct_distance(job->centres, row, *nearest))) {
        job->least[query] = distance;
        *nearest = (int32_t)centre;
    }
}

static void settle(assignment *job, const doubt *doubts, int64_t count) {
    hb_panel *panel = &job->panel;
    job->doubts = doubts;
    panel->count = count;
    for (int64_t query = 0; query < count; query++) {
        panel->rows[query] = job->rows + doubts[query].row * job->centres->frame.cols;
        panel->thresholds[query] = doubts[query].threshold;
        job->least[query] = INFINITY;
    }
    job->product->pack(&job->centres->frame, panel, job->staging);
    job->product->sift(job->centres, 0, job->centres->count, panel, challenge, job);
}

/* Gives these rows their best-scoring centres, and returns how many of them are in doubt. */
static int64_t assign(assignment *job, int64_t first, int64_t count, doubt *doubts) {
    const hb_references *centres = job->centres;
    hb_panel *panel = &job->panel;
    panel->count = count;
    for (int64_t query = 0; query < count; query++) {
        panel->rows[query] = job->rows + (first + query) * centres->frame.cols;
    }
    hb_leaders top;
    job->product->pack(&centres->frame, panel, job->staging);
    job->product->lead(centres, panel, &top);
    const float share = hb_slack_share(centres->frame.cols);
    int64_t doubted = 0;
    for (int64_t query = 0; query < count; query++) {
        const float slack = hb_host_bounds(panel->norms[query], share).slack;
        const float threshold = top.best[query] - 2 * (slack + centres->slack[top.nearest[query]]);
        job->nearest[first + query] = top.nearest[query];
        doubts[doubted] = (doubt){(int32_t)(first + query), threshold};
        doubted += top.second[query] >= threshold;
    }
    return doubted;
}

const int32_t *hb_nearest_on_host(const hb_tile *tile, const hb_references *centres) {
    void *scratch = tile->scratch;
    assignment job = {.centres = centres,
                      .product = hb_host_product(HB_MOST_LANES),
                      .rows = tile->views[HB_SEARCH_QUERIES].data};
    job.nearest = hb_take(&scratch, tile->rows, sizeof(int32_t));
    doubt *doubts = hb_take(&scratch, tile->rows, sizeof(doubt));
    job.panel.packed = hb_take(&scratch, hb_panel_bytes(centres->frame.cols), 1);
    job.staging = scratch;

    int64_t doubted = 0;
    for (int64_t first = 0; first < tile->rows; first += HB_PANEL_QUERIES) {
        doubted += assign(&job, first, hb_min(HB_PANEL_QUERIES, tile->rows - first), doubts + doubted);
    }
    for (int64_t first = 0; first < doubted; first += HB_PANEL_QUERIES) {
        settle(&job, doubts + first, hb_min(HB_PANEL_QUERIES, doubted - first));
    }
    return job.nearest;
}
