/* A group that is skewed, curved or has correlated columns takes several of the mixture's components. After
 * the last sweep, this joins the components that touch into one cluster (Hennig's "merging of Gaussian
 * mixture components").
 *
 * Two clusters touch if their rows in the sample, projected on the line between their means, run into each
 * other. A wrong join spoils more labels the larger the clusters are, so large ones must touch more plainly.
 */
#include "algos/dirichlet/contact.h"
#include "variants/threads.h"
#include "variants/vectors.h"

enum { NEIGHBOURS = 5, LEAST_ROWS = 8, VALUES_IN_TASK = 1 << 13 };
enum { WANTED_ROWS = 128, MOST_VALUES = 1 << 22 }; /* of the sample: for each component, and in all */
static const double least_contact = -1.3, contact_for_share = 4;

/* A component and one of its nearest. Both ends follow their components into joined clusters. */
typedef struct {
    int64_t a, b;
    double contact;
} edge;

typedef struct {
    hb_chain *chain;
    int64_t used;
    hb_grouped_sample sample;
    bool *sampled;    /* whether a component has enough rows there to be judged */
    int64_t *renewed; /* the places of the edges that a join has changed */
    edge *edges;      /* NEIGHBOURS for each component */
} joining;

HB_VECTORISED static double squared_distance_of(const hb_chain *chain, int64_t a, int64_t b, double limit) {
    const hb_pair pair = hb_pair_of(chain, a, b);
    return hb_squared_distance(&pair, limit);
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
                          -squared_distance_of(state->chain, k, other, -edges[NEIGHBOURS - 1].contact)};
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
    const joining *state = context;
    for (edge *pair = state->edges + begin; pair < state->edges + end; pair++) {
        const bool idle = pair->a == pair->b || has_an_earlier_twin(state, *pair);
        pair->contact = idle ? -INFINITY : hb_contact(&state->sample, pair->a, pair->b, thread);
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
    const joining *state = context;
    for (int64_t i = begin; i < end; i++) {
        edge *pair = &state->edges[state->renewed[i]];
        pair->contact = fmin(pair->contact, hb_contact(&state->sample, pair->a, pair->b, thread));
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

/* Of edges with about so many sampled rows each. */
static int64_t edges_in_task(const joining *state, int64_t rows) {
    return hb_divide_up(8 * VALUES_IN_TASK, (rows + 64) * (state->chain->cols + 8));
}

static void join(joining *state, edge joined) {
    hb_regroup(&state->sample, joined.a, joined.b);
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
    hb_parallel_for(state->chain->threads, count, edges_in_task(state, state->sample.counts[joined.a]),
                    renew_edges, state);
}

static hb_status find_edges(hb_arena *arena, joining *state, const int64_t *places) {
    const hb_chain *chain = state->chain;
    HB_TRY(hb_group_sample(arena, chain, state->used, places, &state->sample));
    for (int64_t k = 0; k < state->used; k++) {
        state->sampled[k] = state->sample.counts[k] >= fmin(LEAST_ROWS, chain->moments.counts[k]);
    }
    hb_parallel_for(chain->threads, state->used, hb_divide_up(VALUES_IN_TASK, state->used * chain->cols),
                    find_neighbours, state);
    hb_parallel_for(chain->threads, state->used * NEIGHBOURS,
                    edges_in_task(state, 2 * chain->sample.count / state->used), measure_edges, state);
    return HB_OK;
}

hb_status hb_chain_join(hb_arena *arena, hb_chain *chain, int64_t used, int64_t *places) {
    HB_SCOPED_ARENA(scratch);
    joining state = {.chain = chain, .used = used};
    HB_TRY(HB_NEW(&scratch, state.sampled, used));
    HB_TRY(HB_NEW(&scratch, state.edges, used * NEIGHBOURS));
    HB_TRY(HB_NEW(&scratch, state.renewed, used));
    HB_TRY(find_edges(&scratch, &state, places));

    /* Burn-in's sample shows whether anything may be joined, but has too few rows to show a shallow valley.
     */
    const int64_t wanted = hb_min(hb_min(WANTED_ROWS * used, MOST_VALUES / chain->cols), chain->rows);
    if (wanted > chain->sample.count && best_edge(&state)) {
        HB_TRY(hb_sample_open(arena, chain, wanted));
        hb_sample_draw(chain);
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
