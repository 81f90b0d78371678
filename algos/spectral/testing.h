/* What spectral clustering's test programs share. */
#pragma once

#include "algos/conformance.h"
#include "algos/spectral/plain_graph.h"
#include "algos/spectral/spectral.h"

static inline int64_t hb_k_of(const hb_problem *whole) {
    return (int64_t)whole->params.values[HB_SPECTRAL_K];
}

static inline double *hb_eigenvalues_of(const hb_problem *whole, const hb_answer *answer) {
    return hb_answer_array(answer, "eigenvalues", HB_FLOAT64, hb_k_of(whole), 0);
}

/* The context is the expected values. */
static inline void hb_expect_eigenvalues(const hb_problem *whole, const hb_answer *answer, void *context) {
    for (int64_t i = 0; i < hb_k_of(whole); i++) {
        assert_near(hb_eigenvalues_of(whole, answer)[i], ((const double *)context)[i], 1e-6);
    }
}

static inline hb_plain_graph hb_graph_of_answer(const hb_problem *whole, const hb_answer *answer) {
    const int64_t rows = whole->train.rows, t = (int64_t)whole->params.values[HB_SPECTRAL_T];
    hb_plain_graph graph;
    assert_ok(hb_plain_graph_of(hb_test_arena(), rows, t,
                                hb_answer_array(answer, "neighbors", HB_INT64, rows, t),
                                hb_answer_array(answer, "distances", HB_FLOAT64, rows, t), &graph));
    return graph;
}

/* Rows whose 4 nearest are exactly their neighbours on a torus, or whose 2 are on a ring if `across` is 1.
 * Place i on a circle has ones in columns i and i + 1, so it shares one with each neighbour. */
static inline hb_problem hb_torus_problem(int around, int across, const char *params) {
    const int rows = around * across, cols = around + across;
    float *values;
    assert_ok(HB_NEW(hb_test_arena(), values, (int64_t)rows * cols));
    for (int row = 0; row < rows; row++) {
        float *point = values + row * cols;
        point[row % around] = point[(row + 1) % around] = 1;
        point[around + row / around] = point[around + (row / around + 1) % across] = 1;
    }
    return hb_test_problem(&hb_spectral, hb_matrix_of(values, NULL, rows, cols), 0, params);
}
