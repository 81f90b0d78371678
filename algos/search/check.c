#include "algos/search/check.h"
#include "algos/checking.h"
#include "algos/search/sparse/check.h"
#include "variants/threads.h"
#include "variants/vectors.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

/* Dense queries are searched in groups, one to a vector lane, against two references at a time. */
enum { WIDTH = 8, VECTORS = 4, LANES = WIDTH * VECTORS, PAIR = 2 };
enum { SPARSE_ROWS = 16384 }; /* sparse references that stay in cache while a group passes */

typedef float vector __attribute__((vector_size(WIDTH * sizeof(float)), aligned(sizeof(float)), may_alias));
typedef uint32_t mask __attribute__((vector_size(WIDTH * sizeof(uint32_t))));

static const double distance_tolerance = 1e-12; /* float64 sums, taken in another order */

typedef struct {
    int64_t missed, missed_query;
    const char *fault;
    int64_t faulty_query;
    double *wide;   /* LANES dense queries as float64 */
    float *columns; /* the same, a column at a time */
    double *bounds; /* a sparse query's, for SPARSE_ROWS references */
} finding;

typedef struct {
    const hb_neighbour_lists *lists;
    hb_sample sample;
    finding *findings; /* for each thread */
    hb_sieve sieve;    /* where the rows are sparse */
} inspection;

static double distance_to(const hb_neighbour_lists *lists, hb_checked_query query, int64_t reference) {
    const hb_matrix *references = lists->references;
    return query.wide ? hb_defined_distance(query.wide, references->values + reference * references->cols,
                                            references->cols)
                      : hb_defined_sparse_distance(query.sparse, hb_matrix_row(references, reference));
}

/* Where near ties may come in either order, the order does not show a repeat. */
static bool listed_earlier(const int64_t *indices, int64_t position) {
    bool found = false;
    for (int64_t i = 0; i < position; i++) {
        found |= indices[i] == indices[position];
    }
    return found;
}

static const char *fault_in_list(const hb_neighbour_lists *lists, int64_t query, double *wide) {
    const int64_t *indices = lists->indices + query * lists->k;
    const hb_checked_query values = hb_check_query(lists->queries, query, wide);
    double previous = -1;
    for (int64_t i = 0; i < lists->k; i++) {
        if (indices[i] < 0 || indices[i] >= lists->references->rows ||
            (lists->others && indices[i] == query)) {
            return "holds an index that cannot be a neighbour";
        }
        const double distance = distance_to(lists, values, indices[i]);
        if (!(fabs(lists->distances[query * lists->k + i] - distance) <=
              fmax(distance_tolerance, lists->ties) * distance)) {
            return "gives a distance that direct differences do not";
        }
        if (lists->ties > 0 ? distance * (1 + lists->ties) < previous || listed_earlier(indices, i)
                            : distance < previous || (distance == previous && indices[i] <= indices[i - 1])) {
            return "is out of order, or repeats a neighbour";
        }
        previous = fmax(previous, distance);
    }
    return NULL;
}

static void read_lists(void *context, int64_t begin, int64_t end, int thread) {
    const inspection *seen = context;
    finding *found = &seen->findings[thread];
    for (int64_t query = begin; query < end && !found->fault; query++) {
        found->fault = fault_in_list(seen->lists, query, found->wide);
        found->faulty_query = query;
    }
}

/* Which lanes may have either reference within their limit, by float32 differences. */
HB_VECTORISED static uint32_t within_limits(const float *columns, const float *const references[PAIR],
                                            int64_t cols, const float *limits) {
    vector sums[PAIR][VECTORS] = {0};
    for (int64_t c = 0; c < cols; c++) {
#pragma GCC unroll 8
        for (int i = 0; i < PAIR * VECTORS; i++) {
            const vector difference =
                ((const vector *)columns)[c * VECTORS + i / PAIR] - references[i % PAIR][c];
            sums[i % PAIR][i / PAIR] += difference * difference;
        }
    }
    const mask bits = {1, 2, 4, 8, 16, 32, 64, 128};
    mask close = {0};
#pragma GCC unroll 8
    for (int i = 0; i < PAIR * VECTORS; i++) {
        close |=
            (mask)(sums[i % PAIR][i / PAIR] <= ((const vector *)limits)[i / PAIR]) & bits << i / PAIR * WIDTH;
    }
    return close[0] | close[1] | close[2] | close[3] | close[4] | close[5] | close[6] | close[7];
}

typedef struct {
    int64_t query;
    hb_checked_query values;
    int64_t last;           /* its farthest listed neighbour */
    double reach;           /* and that one's distance */
    int64_t listed, nearer; /* the references before that one: in the list, and in all */
} lane_state;

/* Where ties are allowed, only what is clearly nearer than the list's farthest has to be in it. */
static lane_state open_lane(const hb_neighbour_lists *lists, int64_t query, double *wide) {
    const hb_checked_query values = hb_check_query(lists->queries, query, wide);
    const int64_t *indices = lists->indices + query * lists->k, last = indices[lists->k - 1];
    if (lists->ties == 0) {
        return (lane_state){query, values, last, distance_to(lists, values, last), lists->k - 1, 0};
    }
    lane_state state = {.query = query, .values = values, .last = -1};
    for (int64_t i = 0; i < lists->k; i++) {
        state.reach = fmax(state.reach, distance_to(lists, values, indices[i]) / (1 + lists->ties));
    }
    for (int64_t i = 0; i < lists->k; i++) {
        state.listed += distance_to(lists, values, indices[i]) < state.reach;
    }
    return state;
}

static void count_if_nearer(const hb_neighbour_lists *lists, lane_state *state, int64_t row,
                            double distance) {
    const bool before = distance < state->reach || (distance == state->reach && row < state->last);
    state->nearer += before && !(lists->others && row == state->query);
}

static void search_dense(const hb_neighbour_lists *lists, lane_state *lanes, int64_t count, float *columns) {
    const int64_t cols = lists->queries->cols, rows = lists->references->rows;
    float limits[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        for (int64_t c = 0; c < cols; c++) {
            columns[c * LANES + lane] = lists->queries->values[lanes[lane].query * cols + c];
        }
        limits[lane] =
            lane < count ? (float)(lanes[lane].reach * (1 + (double)(cols + 8) * FLT_EPSILON) + FLT_MIN) : -1;
    }
    for (int64_t first = 0; first < rows; first += PAIR) {
        const float *const pair[PAIR] = {lists->references->values + first * cols,
                                         lists->references->values + hb_min(first + 1, rows - 1) * cols};
        for (uint32_t close = within_limits(columns, pair, cols, limits); close; close &= close - 1) {
            lane_state *state = &lanes[__builtin_ctz(close)];
            for (int64_t row = first; row < hb_min(first + PAIR, rows); row++) {
                count_if_nearer(lists, state, row, distance_to(lists, state->values, row));
            }
        }
    }
}

static void search_sparse(const inspection *seen, lane_state *lanes, int64_t count, double *bounds) {
    const hb_neighbour_lists *lists = seen->lists;
    for (int64_t first = 0; first < lists->references->rows; first += SPARSE_ROWS) {
        const int64_t rows = hb_min(SPARSE_ROWS, lists->references->rows - first);
        for (lane_state *state = lanes; state < lanes + count; state++) {
            const double reach = state->reach;
            hb_sieve_bound(&seen->sieve, state->values.sparse, first, rows, bounds);
            for (int64_t r = 0; r < rows; r++) {
                if (bounds[r] <= reach) {
                    const bool exact = hb_sieve_is_exact(&seen->sieve, first + r);
                    count_if_nearer(lists, state, first + r,
                                    exact ? bounds[r] : distance_to(lists, state->values, first + r));
                }
            }
        }
    }
}

/* A list is sorted and true, so it is complete if it holds every reference that comes before its last. */
static void search_group(void *context, int64_t begin, int64_t end, int thread) {
    const inspection *seen = context;
    const hb_neighbour_lists *lists = seen->lists;
    finding *found = &seen->findings[thread];
    lane_state lanes[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        const int64_t query = hb_sample_row(&seen->sample, hb_min(begin + lane, end - 1));
        lanes[lane] = open_lane(lists, query, found->wide + lane * hb_dense_cols(lists->queries));
    }
    if (hb_matrix_is_sparse(lists->queries)) {
        search_sparse(seen, lanes, end - begin, found->bounds);
    } else {
        search_dense(lists, lanes, end - begin, found->columns);
    }
    for (int lane = 0; lane < end - begin; lane++) {
        if (lanes[lane].nearer > lanes[lane].listed) {
            found->missed += hb_min(lanes[lane].nearer - lanes[lane].listed, lists->k);
            found->missed_query = lanes[lane].query;
        }
    }
}

hb_status hb_check_neighbours(const hb_neighbour_lists *lists, uint64_t seed, int threads,
                              hb_verdict *verdict) {
    const int64_t cols = hb_dense_cols(lists->queries);
    const bool sparse = hb_matrix_is_sparse(lists->queries);
    /* The dense sieve's float32 vectors are that much faster. */
    const double operations = (double)hb_stored_values(lists->references) / (sparse ? 1 : 4);
    inspection seen = {.lists = lists,
                       .sample = hb_sample_rows(lists->queries->rows, operations, threads, seed)};
    HB_SCOPED_ARENA(scratch);
    HB_TRY(HB_NEW(&scratch, seen.findings, threads));
    for (int thread = 0; thread < threads; thread++) {
        HB_TRY(HB_NEW(&scratch, seen.findings[thread].wide, LANES * cols));
        HB_TRY(HB_NEW(&scratch, seen.findings[thread].columns, LANES * cols));
        HB_TRY(HB_NEW(&scratch, seen.findings[thread].bounds, sparse ? SPARSE_ROWS : 0));
    }
    if (sparse) {
        HB_TRY(hb_sieve_open(&scratch, lists->queries, lists->references, &seen.sieve));
    }
    hb_parallel_for(threads, lists->queries->rows, 256, read_lists, &seen);
    for (int thread = 0; thread < threads; thread++) {
        if (seen.findings[thread].fault) {
            hb_verdict_reject(verdict, "the list of query %" PRId64 " %s", seen.findings[thread].faulty_query,
                              seen.findings[thread].fault);
            return HB_OK;
        }
    }
    hb_parallel_for(threads, seen.sample.count, LANES, search_group, &seen);
    int64_t missed = 0, example = 0;
    for (int thread = 0; thread < threads; thread++) {
        missed += seen.findings[thread].missed;
        example = hb_max(example, seen.findings[thread].missed_query);
    }
    verdict->checked_rows = seen.sample.count;
    verdict->error = (double)missed / (double)(seen.sample.count * lists->k);
    if (missed) {
        hb_verdict_reject(verdict,
                          "%" PRId64 " nearer references are missing from the %" PRId64
                          " checked lists, as for query %" PRId64,
                          missed, seen.sample.count, example);
    }
    return HB_OK;
}
