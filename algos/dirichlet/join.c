/* A group that is skewed, curved or has correlated columns takes several of the mixture's components. After
 * the last sweep, this joins the components that touch into one cluster (Hennig's "merging of Gaussian
 * mixture components").
 *
 * Two clusters touch if their rows in the sample, projected on the line between their means, run into each
 * other. A wrong join spoils more labels the larger the clusters are, so large ones must touch more plainly.
 */
#include "algos/dirichlet/steps.h"
#include "variants/threads.h"

enum { NEIGHBOURS = 5, STATIONS = 5, LEAST_ROWS = 8, STRIP = 256, VALUES_IN_TASK = 1 << 13 };
enum { WANTED_ROWS = 128, MOST_VALUES = 1 << 22 }; /* of the sample: for each component, and in all */
static const double significance = 2.5;            /* of a valley that forbids a join, in standard errors */
static const double least_contact = -1.3, contact_for_share = 4;

/* A component and one of its nearest. Both ends follow their components into joined clusters. */
typedef struct {
    int64_t a, b;
    double contact;
} edge;

typedef struct {
    hb_chain *chain;
    int64_t used;
    int32_t *first, *next; /* each cluster's rows in the sample, as a list that -1 ends */
    bool *sampled;         /* whether a component has enough rows there to be judged */
    int64_t *renewed;      /* the places of the edges that a join has changed */
    edge *edges;           /* NEIGHBOURS for each component */
} joining;

/* Rows on the line from one mean, at 0, to the other, at 1. */
typedef struct {
    double densities[STATIONS]; /* at even steps from 0 to 1; a row is shared between the two nearest */
    double width;               /* the sum of the two clusters' deviations */
} profile;

static void project(const hb_chain *chain, edge pair, const int32_t *rows, int count, double *products) {
    float stride = 0;
    for (int64_t c = 0; c < chain->cols; c++) {
        const hb_line line = hb_line_between(chain, pair.a, pair.b, c);
        const float *values = chain->sample.columns + c * chain->sample.count;
        const double slope = (double)line.gap * line.precision;
        for (int i = 0; i < count; i++) {
            products[i] += (values[rows[i]] - line.origin) * slope;
        }
        stride = line.stride > stride ? line.stride : stride;
    }
    for (int i = 0; i < count; i++) {
        products[i] += stride * chain->sample.dithers[rows[i]];
    }
}

static void add_rows(const joining *state, edge pair, int end, double squared_distance, profile *seen) {
    double squares = 0, total = 0;
    for (int32_t row = state->first[end ? pair.b : pair.a]; row >= 0;) {
        int32_t rows[STRIP];
        double products[STRIP] = {0};
        int count = 0;
        for (; row >= 0 && count < STRIP; row = state->next[row]) {
            rows[count++] = row;
        }
        project(state->chain, pair, rows, count, products);
        for (int i = 0; i < count; i++) {
            const double along = products[i] / squared_distance;
            squares += (along - end) * (along - end);
            for (int station = 0; station < STATIONS; station++) {
                const double share = 1 - fabs(along * (STATIONS - 1) - station);
                seen->densities[station] += share > 0 ? share : 0;
            }
        }
        total += count;
    }
    seen->width += sqrt(squares / total);
}

/* 0 for two adjacent parts of an even density, and less the more the clusters stand apart. It is the mean of
 * two logarithms: of the density at the deepest point between them, over a log-concave one's least; and of
 * their width, over that of even parts, cubed. The first is the more telling, the second the less noisy. */
static double contact_of(const joining *state, edge pair) {
    const double squared_distance = hb_squared_distance(state->chain, pair.a, pair.b, INFINITY);
    if (!(squared_distance > 0)) {
        return -INFINITY;
    }
    profile seen = {0};
    add_rows(state, pair, 0, squared_distance, &seen);
    add_rows(state, pair, 1, squared_distance, &seen);
    const double at_a = seen.densities[0] + 0.5, at_b = seen.densities[STATIONS - 1] + 0.5;
    double depth = 1;
    for (int station = 1; station < STATIONS - 1; station++) {
        const double expected = at_a * pow(at_b / at_a, station / (STATIONS - 1.0)),
                     found = seen.densities[station];
        if (expected - found > significance * sqrt((expected + found) * 2 / 3)) {
            return -INFINITY;
        }
        depth = fmin(depth, (found + 2) / expected); /* a few rows cannot show a valley */
    }
    return (log(depth) + 3 * log(seen.width * sqrt(3))) / 2;
}

/* While the neighbours are sought, an edge's contact holds minus the squared distance. */
static void find_neighbours(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const joining *state = context;
    for (int64_t k = begin; k < end; k++) {
        edge *edges = state->edges + k * NEIGHBOURS;
        for (int i = 0; i < NEIGHBOURS; i++) {
            edges[i] = (edge){k, k, -INFINITY};
        }
        for (int64_t other = 0; state->sampled[k] && other < state->used; other++) {
            if (other == k || !state->sampled[other]) {
                continue;
            }
            edge found = {k, other,
                          -hb_squared_distance(state->chain, k, other, -edges[NEIGHBOURS - 1].contact)};
            for (int i = 0; i < NEIGHBOURS; i++) {
                const edge held = edges[i];
                edges[i] = found.contact > held.contact ? found : held;
                found = found.contact > held.contact ? held : found;
            }
        }
    }
}

static bool has_an_earlier_twin(const joining *state, edge pair) {
    bool found = false;
    for (int i = 0; pair.b < pair.a && i < NEIGHBOURS; i++) {
        found |= state->edges[pair.b * NEIGHBOURS + i].b == pair.a;
    }
    return found;
}

static void measure_edges(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const joining *state = context;
    for (edge *pair = state->edges + begin; pair < state->edges + end; pair++) {
        const bool idle = pair->a == pair->b || has_an_earlier_twin(state, *pair);
        pair->contact = idle ? -INFINITY : contact_of(state, *pair);
    }
}

/* NULL if no edge has the contact that its clusters' sizes ask for. */
static const edge *best_edge(const joining *state) {
    const double *counts = state->chain->moments.counts;
    const edge *best = NULL;
    double most = least_contact;
    for (const edge *pair = state->edges; pair < state->edges + state->used * NEIGHBOURS; pair++) {
        const double share = 2 / (1 / counts[pair->a] + 1 / counts[pair->b]) / (double)state->chain->rows;
        if (pair->a != pair->b && pair->contact - contact_for_share * share > most) {
            most = pair->contact - contact_for_share * share;
            best = pair;
        }
    }
    return best;
}

/* An edge must hold both for its components and for the whole clusters that they are now in. The first keeps
 * a bent cluster from taking what lies in its bend, and the second finds the valleys that only many rows
 * show. */
static void renew_edges(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const joining *state = context;
    for (int64_t i = begin; i < end; i++) {
        edge *pair = &state->edges[state->renewed[i]];
        pair->contact = fmin(pair->contact, contact_of(state, *pair));
    }
}

/* Of the edges between the same two clusters, one takes the best contact and the others go. */
static void note_renewal(const joining *state, int64_t place, int64_t *count) {
    edge *pair = &state->edges[place];
    for (int64_t i = 0; i < *count; i++) {
        edge *twin = &state->edges[state->renewed[i]];
        if (twin->a + twin->b == pair->a + pair->b) { /* both have the joined cluster at one end */
            twin->contact = fmax(twin->contact, pair->contact);
            pair->contact = -INFINITY;
            return;
        }
    }
    state->renewed[(*count)++] = place;
}

static int64_t edges_in_task(const joining *state) {
    return hb_divide_up(VALUES_IN_TASK * state->used,
                        state->chain->sample.count * (state->chain->cols + STATIONS));
}

static void join(joining *state, edge joined) {
    int32_t *end = &state->first[joined.a];
    while (*end >= 0) {
        end = &state->next[*end];
    }
    *end = state->first[joined.b];
    hb_absorb_cluster(state->chain, joined.a, joined.b);
    int64_t count = 0;
    for (int64_t place = 0; place < state->used * NEIGHBOURS; place++) {
        edge *pair = &state->edges[place];
        pair->a = pair->a == joined.b ? joined.a : pair->a;
        pair->b = pair->b == joined.b ? joined.a : pair->b;
        if ((pair->a == joined.a) != (pair->b == joined.a) && pair->contact > least_contact) {
            note_renewal(state, place, &count);
        }
    }
    hb_parallel_for(state->chain->threads, count, edges_in_task(state), renew_edges, state);
}

static hb_status list_rows(joining *state, const int64_t *places) {
    const hb_chain *chain = state->chain;
    HB_SCOPED_ARENA(scratch);
    int32_t *labels, *counts;
    HB_TRY(HB_NEW(&scratch, labels, chain->sample.count));
    HB_TRY(HB_NEW(&scratch, counts, state->used));
    HB_TRY(chain->mapper->fetch_labels(chain->mapper, chain->sample.rows, chain->sample.count, labels));
    for (int32_t row = (int32_t)chain->sample.count - 1; row >= 0; row--) {
        const int64_t k = places[labels[row]];
        if (k >=
            0) { /* else a faulty kernel left the row out of the moments, which is for the check to find */
            state->next[row] = counts[k]++ ? state->first[k] : -1;
            state->first[k] = row;
        }
    }
    for (int64_t k = 0; k < state->used; k++) {
        state->sampled[k] = counts[k] >= fmin(LEAST_ROWS, chain->moments.counts[k]);
    }
    return HB_OK;
}

static hb_status find_edges(hb_arena *arena, joining *state, const int64_t *places) {
    const hb_chain *chain = state->chain;
    HB_TRY(HB_NEW(arena, state->next, chain->sample.count));
    HB_TRY(list_rows(state, places));
    hb_parallel_for(chain->threads, state->used, hb_divide_up(VALUES_IN_TASK, state->used * chain->cols),
                    find_neighbours, state);
    hb_parallel_for(chain->threads, state->used * NEIGHBOURS, edges_in_task(state), measure_edges, state);
    return HB_OK;
}

hb_status hb_chain_join(hb_arena *arena, hb_chain *chain, int64_t used, int64_t *places) {
    HB_SCOPED_ARENA(scratch);
    joining state = {.chain = chain, .used = used};
    HB_TRY(HB_NEW(&scratch, state.first, used));
    HB_TRY(HB_NEW(&scratch, state.sampled, used));
    HB_TRY(HB_NEW(&scratch, state.edges, used * NEIGHBOURS));
    HB_TRY(HB_NEW(&scratch, state.renewed, used));
    HB_TRY(find_edges(&scratch, &state, places));

    /* Burn-in's sample shows whether anything may be joined, but has too few rows to show a shallow valley.
     */
    const int64_t wanted = hb_min(hb_min(WANTED_ROWS * used, MOST_VALUES / chain->cols), chain->rows);
    if (wanted > chain->sample.count && best_edge(&state)) {
        HB_TRY(hb_sample_again(arena, chain, wanted));
        HB_TRY(find_edges(&scratch, &state, places));
    }
    for (const edge *best; (best = best_edge(&state));) {
        for (int64_t k = 0; k < chain->clusters; k++) {
            places[k] = places[k] == best->b ? best->a : places[k];
        }
        join(&state, *best);
    }
    return HB_OK;
}
