/* k nearest neighbours in plain float64 loops. */
#include "algos/checking.h"
#include "algos/knn/knn.h"

#include <string.h>

static double distance_between(const hb_matrix *queries, int64_t query, const hb_matrix *train, int64_t row) {
    if (hb_matrix_is_sparse(train)) {
        return hb_defined_sparse_distance(hb_matrix_row(queries, query), hb_matrix_row(train, row));
    }
    const float *x = queries->values + query * train->cols, *y = train->values + row * train->cols;
    double distance = 0;
    for (int64_t c = 0; c < train->cols; c++) {
        const double difference = (double)x[c] - y[c];
        distance += difference * difference;
    }
    return distance;
}

static void search(const hb_matrix *train, const hb_matrix *queries, int64_t query, int64_t k,
                   int64_t *indices, double *distances) {
    for (int64_t row = 0; row < train->rows; row++) {
        const double distance = distance_between(queries, query, train, row);
        int64_t place = hb_min(row, k);
        for (; place > 0 && distance < distances[place - 1]; place--) {
            if (place < k) {
                distances[place] = distances[place - 1];
                indices[place] = indices[place - 1];
            }
        }
        if (place < k) {
            distances[place] = distance;
            indices[place] = row;
        }
    }
}

static int32_t vote(const hb_problem *whole, const int64_t *indices, int64_t k, int64_t *votes) {
    memset(votes, 0, (size_t)whole->classes * sizeof *votes);
    for (int64_t i = 0; i < k; i++) {
        votes[whole->train.labels[indices[i]]]++;
    }
    int32_t winner = 0;
    for (int32_t label = 1; label < whole->classes; label++) {
        winner = votes[label] > votes[winner] ? label : winner;
    }
    return winner;
}

hb_status hb_knn_textbook(const hb_problem *whole, hb_answer *answer) {
    const hb_matrix *queries = hb_problem_queries(whole);
    const int64_t k = (int64_t)whole->params.values[HB_KNN_K];
    int64_t *indices, *votes;
    double *distances;
    int32_t *labels = NULL;
    HB_SCOPED_ARENA(scratch);
    HB_TRY(HB_NEW(&scratch, votes, whole->classes));
    HB_TRY(hb_answer_add_array(answer, "neighbors", HB_INT64, queries->rows, k, &indices));
    HB_TRY(hb_answer_add_array(answer, "distances", HB_FLOAT64, queries->rows, k, &distances));
    if (whole->classes) {
        HB_TRY(hb_answer_add_array(answer, "labels", HB_INT32, queries->rows, 0, &labels));
    }
    for (int64_t query = 0; query < queries->rows; query++) {
        search(&whole->train, queries, query, k, indices + query * k, distances + query * k);
        if (labels) {
            labels[query] = vote(whole, indices + query * k, k, votes);
        }
    }
    return HB_OK;
}
