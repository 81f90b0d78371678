/* Verifies a spectral clustering step by step: its neighbours against the data, its eigenpairs against the
 * graph of those neighbours, and its labels against the eigenvectors. */
#include "algos/search/check.h"
#include "algos/kmeans/plain_start.h"
#include "algos/kmeans/replay.h"
#include "algos/spectral/check_spectrum.h"
#include "algos/spectral/spectral.h"
#include "variants/threads.h"

#include <inttypes.h>
#include <math.h>

static const double float32_rounding = 1e-6; /* of values up to 1 */
static const double tie = 1e-9;              /* between squared distances to two means */
static const double start_slack = 1e-4;      /* of an inertia, for a tie that went the other way */

typedef struct {
    int64_t rows, k;
    const int32_t *labels;
    const float *embedding;
    double *means;
    hb_sample sample;
    int64_t *strays; /* for each thread: 1 + a row that is nearer another mean, or 0 */
} clustering;

static void check_embedding(const clustering *seen, const double *vectors, hb_verdict *verdict) {
    for (int64_t row = 0; row < seen->rows; row++) {
        double squared = 0;
        for (int64_t i = row * seen->k; i < (row + 1) * seen->k; i++) {
            squared += vectors[i] * vectors[i];
        }
        const double scale = squared > 0 ? 1 / sqrt(squared) : 0;
        for (int64_t i = row * seen->k; i < (row + 1) * seen->k; i++) {
            if (!(fabs(seen->embedding[i] - vectors[i] * scale) <= float32_rounding)) {
                hb_verdict_reject(
                    verdict, "row %" PRId64 " of the embedding is not the eigenvectors' at unit length", row);
                return;
            }
        }
    }
}

static void find_means(const clustering *seen, int64_t *sizes, hb_verdict *verdict) {
    const int64_t k = seen->k;
    for (int64_t row = 0; row < seen->rows; row++) {
        const int32_t label = seen->labels[row];
        if (label < 0 || label >= k) {
            hb_verdict_reject(verdict, "the label of row %" PRId64 " is %d, which is no cluster", row, label);
            return;
        }
        sizes[label]++;
        for (int64_t c = 0; c < k; c++) {
            seen->means[label * k + c] += seen->embedding[row * k + c];
        }
    }
    for (int64_t i = 0; i < k * k; i++) {
        const int64_t cluster = i / k;
        if (sizes[cluster] == 0) { /* the embedding has k independent rows, so no cluster need be */
            hb_verdict_reject(verdict, "cluster %" PRId64 " is empty", cluster);
            return;
        }
        seen->means[i] /= (double)sizes[cluster];
    }
}

static void find_strays(void *context, int64_t begin, int64_t end, int thread) {
    const clustering *seen = context;
    const int64_t k = seen->k;
    for (int64_t i = begin; i < end; i++) {
        const int64_t row = hb_sample_row(&seen->sample, i);
        const float *point = seen->embedding + row * k;
        const double own = hb_rough_distance(seen->means + seen->labels[row] * k, point, k);
        for (int64_t cluster = 0; cluster < k; cluster++) {
            if (!(own <= hb_rough_distance(seen->means + cluster * k, point, k) + tie)) {
                seen->strays[thread] = 1 + row;
            }
        }
    }
}

/* k-means ran until it settled, so each row is nearest to the mean of its own cluster. */
static hb_status check_labels(hb_arena *arena, clustering *seen, int threads, hb_verdict *verdict) {
    int64_t *sizes;
    HB_TRY(HB_NEW(arena, sizes, seen->k));
    HB_TRY(HB_NEW(arena, seen->means, seen->k * seen->k));
    HB_TRY(HB_NEW(arena, seen->strays, threads));
    find_means(seen, sizes, verdict);
    if (verdict->wrong[0]) {
        return HB_OK;
    }
    hb_parallel_for(threads, seen->sample.count, 1024, find_strays, seen);
    for (int thread = 0; thread < threads; thread++) {
        if (seen->strays[thread]) {
            hb_verdict_reject(verdict,
                              "row %" PRId64 " is nearer to the mean of another cluster than to its own",
                              seen->strays[thread] - 1);
        }
    }
    return HB_OK;
}

/* Any start can settle, but the answer is the best of several. So none of those that there is time to repeat
 * may beat it. */
static hb_status check_starts(const clustering *seen, uint64_t seed, int threads, hb_verdict *verdict) {
    const hb_matrix embedding = hb_matrix_of(seen->embedding, NULL, seen->rows, seen->k);
    const hb_plain_starter starter = {&embedding, seen->k, threads, hb_rough_distance};
    const double inertia = hb_inertia_of(&embedding, seen->labels, seen->means, threads),
                 start_passes = hb_plain_start_cost(HB_INIT_PLUS_PLUS, seen->k, &embedding) /
                                hb_replay_row_cost(seen->k, seen->k);
    HB_SCOPED_ARENA(scratch);
    hb_replay replay;
    HB_TRY(hb_replay_open(&scratch, &embedding, seen->k, threads, &replay));
    double passes = hb_replay_affordable_passes(&replay) / 2;
    for (int start = 0; start < HB_SPECTRAL_STARTS && hb_better_start(0, inertia); start++) {
        passes -= start_passes + 1;
        if (passes >= 1) {
            HB_TRY(hb_plain_start(starter, HB_INIT_PLUS_PLUS, hb_seed_of_start(seed, start), replay.centres));
        }
        bool settled = false;
        for (int iteration = 0; !settled && iteration < HB_TRIAL_ITERS; iteration++) {
            if (--passes < 0) {
                hb_verdict_cover(verdict, "%d of k-means' %d starts", start, HB_SPECTRAL_STARTS);
                return HB_OK;
            }
            settled = !hb_replay_step(&replay, iteration == 0).moved;
        }
        const double reached = hb_replay_finish(&replay);
        if (hb_better_start(reached * (1 + start_slack), inertia)) {
            hb_verdict_reject(verdict, "the clusters' inertia is %.9g, but k-means' start %d reaches %.9g",
                              inertia, start, reached);
            break;
        }
    }
    return HB_OK;
}

/* Vectors of a repeated eigenvalue may differ between right answers, and with them the labels. The graph and
 * the eigenvalues may not. */
static hb_signature signature_of(const hb_neighbour_lists *lists, const hb_claimed_spectrum *claim) {
    double mean = 0;
    for (int64_t i = 0; i < claim->k; i++) {
        mean += claim->values[i] / (double)claim->k;
    }
    const int64_t bytes = claim->graph->rows * lists->k * (int64_t)sizeof *lists->indices;
    return (hb_signature){hb_hash(lists->indices, bytes), 1 + mean, HB_SPECTRAL_RESIDUAL};
}

hb_status hb_spectral_check(const hb_problem *whole, const hb_answer *answer, int threads,
                            hb_verdict *verdict) {
    const int64_t rows = whole->train.rows, k = (int64_t)whole->params.values[HB_SPECTRAL_K],
                  t = (int64_t)whole->params.values[HB_SPECTRAL_T];
    const hb_neighbour_lists lists = {
        .queries = &whole->train,
        .references = &whole->train,
        .k = t,
        .others = true,
        .indices = hb_answer_array(answer, "neighbors", HB_INT64, rows, t),
        .distances = hb_answer_array(answer, "distances", HB_FLOAT64, rows, t),
    };
    hb_plain_graph graph;
    const hb_claimed_spectrum claim = {&graph, k, hb_answer_array(answer, "eigenvalues", HB_FLOAT64, k, 0),
                                       hb_answer_array(answer, "eigenvectors", HB_FLOAT64, rows, k)};
    clustering seen = {
        .rows = rows,
        .k = k,
        .labels = hb_answer_array(answer, "labels", HB_INT32, rows, 0),
        .embedding = hb_answer_array(answer, "embedding", HB_FLOAT32, rows, k),
        .sample = hb_sample_rows(rows, (double)(k * k), threads, whole->seed),
    };
    if (!lists.indices || !lists.distances || !claim.values || !claim.vectors || !seen.labels ||
        !seen.embedding) {
        hb_verdict_reject(verdict, "labels, eigenvalues, embedding, eigenvectors, neighbors or distances are "
                                   "missing, or have the wrong type or shape");
        return HB_OK;
    }
    HB_TRY(hb_check_neighbours(&lists, whole->seed, threads, verdict));
    if (verdict->wrong[0]) {
        verdict->error = NAN; /* a residual means nothing on the wrong graph */
        return HB_OK;
    }
    if (verdict->checked_rows < rows) {
        hb_verdict_cover(verdict, "that no neighbour is missing for %" PRId64 " of %" PRId64 " rows",
                         verdict->checked_rows, rows);
    }
    HB_SCOPED_ARENA(scratch);
    HB_TRY(hb_plain_graph_of(&scratch, rows, t, lists.indices, lists.distances, &graph));
    const double components = hb_answer_metric(answer, "components");
    if (components != (double)graph.components) {
        hb_verdict_reject(verdict, "the graph has %" PRId64 " components, not %g", graph.components,
                          components);
    }
    HB_TRY(hb_check_spectrum(&claim, whole->seed, threads, verdict));
    check_embedding(&seen, claim.vectors, verdict);
    verdict->signature = signature_of(&lists, &claim);
    HB_TRY(check_labels(&scratch, &seen, threads, verdict));
    if (seen.sample.count < rows) {
        hb_verdict_cover(verdict, "the labels of %" PRId64 " of %" PRId64 " rows", seen.sample.count, rows);
    }
    return verdict->wrong[0] ? HB_OK : check_starts(&seen, whole->seed, threads, verdict);
}
