/* Spectral clustering in plain float64 loops, on the textbook's KNN and k-means. */
#include "algos/kmeans/kmeans.h"
#include "algos/kmeans/start.h"
#include "algos/knn/knn.h"
#include "algos/spectral/report.h"
#include "algos/spectral/spectral.h"
#include "algos/spectral/subspace.h"

#include <math.h>
#include <string.h>

/* A row's t + 1 nearest hold the row itself, unless copies with lower indices fill them. */
static hb_status find_neighbours(const hb_matrix *points, int64_t t, int64_t *neighbours, double *squared) {
    HB_SCOPED_ARENA(scratch);
    hb_problem search = {.train = *points, .params = hb_params_defaults(hb_knn.params)};
    hb_answer found = {.arena = &scratch};
    search.params.values[HB_KNN_K] = (double)(t + 1);
    HB_TRY(hb_knn_textbook(&search, &found));
    const int64_t *indices = hb_answer_array(&found, "neighbors", HB_INT64, points->rows, t + 1);
    const double *distances = hb_answer_array(&found, "distances", HB_FLOAT64, points->rows, t + 1);
    for (int64_t row = 0; row < points->rows; row++) {
        for (int64_t from = row * (t + 1), to = row * t; to < (row + 1) * t; from++) {
            if (indices[from] != row) {
                neighbours[to] = indices[from];
                squared[to++] = distances[from];
            }
        }
    }
    return HB_OK;
}

/* With k components or more, the k - 1 largest have a vector each, and the rest share the last. */
static hb_status take_components(const hb_plain_graph *graph, hb_plain_eigenpairs *pairs) {
    const int64_t k = pairs->k;
    HB_SCOPED_ARENA(scratch);
    int64_t *sizes, *column_of;
    double *volumes;
    HB_TRY(HB_NEW(&scratch, sizes, graph->components));
    HB_TRY(HB_NEW(&scratch, column_of, graph->components));
    HB_TRY(HB_NEW(&scratch, volumes, k));
    for (int64_t row = 0; row < graph->rows; row++) {
        sizes[graph->component_of[row]]++;
        column_of[graph->component_of[row]] = k - 1;
    }
    for (int64_t column = 0; column < k; column++) {
        int64_t largest = 0;
        for (int64_t component = 1; component < graph->components; component++) {
            largest = sizes[component] > sizes[largest] ? component : largest;
        }
        column_of[largest] = column;
        sizes[largest] = 0;
        pairs->values[column] = 1;
    }
    for (int64_t row = 0; row < graph->rows; row++) {
        volumes[column_of[graph->component_of[row]]] += graph->degrees[row];
    }
    for (int64_t row = 0; row < graph->rows; row++) {
        const int64_t column = column_of[graph->component_of[row]];
        pairs->vectors[row * k + column] = sqrt(graph->degrees[row] / volumes[column]);
    }
    pairs->converged = true;
    return HB_OK;
}

static void normalise_rows(const double *vectors, int64_t rows, int64_t k, float *embedding) {
    for (int64_t row = 0; row < rows; row++) {
        double length = 0;
        for (int64_t i = row * k; i < (row + 1) * k; i++) {
            length = hypot(length, vectors[i]);
        }
        for (int64_t i = row * k; length > 0 && i < (row + 1) * k; i++) {
            embedding[i] = (float)(vectors[i] / length);
        }
    }
}

static hb_status run_kmeans(const hb_matrix *embedding, uint64_t seed, double iters, int32_t *labels,
                            double *inertia) {
    HB_SCOPED_ARENA(scratch);
    hb_problem problem = {.train = *embedding, .seed = seed, .params = hb_params_defaults(hb_kmeans.params)};
    hb_answer answer = {.arena = &scratch};
    problem.params.values[HB_KMEANS_K] = (double)embedding->cols;
    problem.params.values[HB_KMEANS_ITERS] = iters;
    problem.params.values[HB_KMEANS_INIT] = HB_INIT_PLUS_PLUS;
    HB_TRY(hb_kmeans_textbook(&problem, &answer));
    memcpy(labels, hb_answer_array(&answer, "labels", HB_INT32, embedding->rows, 0),
           (size_t)embedding->rows * sizeof *labels);
    *inertia = hb_answer_metric(&answer, "inertia");
    return HB_OK;
}

static hb_status cluster(hb_matrix embedding, uint64_t seed, int32_t *labels) {
    double best = INFINITY, inertia;
    int best_start = 0;
    for (int start = 0; start < HB_SPECTRAL_STARTS && hb_better_start(0, best); start++) {
        HB_TRY(run_kmeans(&embedding, hb_seed_of_start(seed, start), HB_TRIAL_ITERS, labels, &inertia));
        if (hb_better_start(inertia, best)) {
            best = inertia;
            best_start = start;
        }
    }
    return run_kmeans(&embedding, hb_seed_of_start(seed, best_start), HB_SETTLING_ITERS, labels, &inertia);
}

hb_status hb_spectral_textbook(const hb_problem *whole, hb_answer *answer) {
    const double *params = whole->params.values;
    const int64_t rows = whole->train.rows, k = (int64_t)params[HB_SPECTRAL_K],
                  t = (int64_t)params[HB_SPECTRAL_T];
    hb_plain_eigenpairs pairs = {
        .k = k, .most_restarts = (int64_t)params[HB_SPECTRAL_RESTARTS], .seed = whole->seed};
    int32_t *labels;
    float *embedding;
    int64_t *neighbours;
    double *squared;
    HB_TRY(hb_answer_add_array(answer, "labels", HB_INT32, rows, 0, &labels));
    HB_TRY(hb_answer_add_array(answer, "eigenvalues", HB_FLOAT64, k, 0, &pairs.values));
    HB_TRY(hb_answer_add_array(answer, "embedding", HB_FLOAT32, rows, k, &embedding));
    HB_TRY(hb_answer_add_array(answer, "eigenvectors", HB_FLOAT64, rows, k, &pairs.vectors));
    HB_TRY(hb_answer_add_array(answer, "neighbors", HB_INT64, rows, t, &neighbours));
    HB_TRY(hb_answer_add_array(answer, "distances", HB_FLOAT64, rows, t, &squared));

    HB_SCOPED_ARENA(scratch);
    hb_plain_graph graph;
    HB_TRY(find_neighbours(&whole->train, t, neighbours, squared));
    HB_TRY(hb_plain_graph_of(&scratch, rows, t, neighbours, squared, &graph));
    HB_TRY(graph.components >= k ? take_components(&graph, &pairs) : hb_subspace_iteration(&graph, &pairs));
    normalise_rows(pairs.vectors, rows, k, embedding);
    HB_TRY(cluster(hb_matrix_of(embedding, NULL, rows, k), whole->seed, labels));

    hb_spectral_outcome outcome = {.components = graph.components, .converged = pairs.converged};
    for (int64_t row = 0; row < rows; row++) {
        outcome.duplicates += squared[row * t] == 0;
    }
    hb_spectral_report(whole, outcome, answer);
    return HB_OK;
}
