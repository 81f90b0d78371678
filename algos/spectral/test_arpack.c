/* Our Lanczos against ARPACK's, on graphs whose eigenvalues are distinct: ARPACK misses repeated ones. */
#include "algos/spectral/testing.h"

#include <arpack.h>

enum { BASIS = 40, WORK = BASIS * (BASIS + 8), MOST_RESTARTS = 1000 };

/* Rising values, and column-major vectors. */
static void solve_by_arpack(const hb_plain_graph *graph, int k, double *values, double *vectors) {
    const int rows = (int)graph->rows;
    const double tolerance = 1e-12;
    double *residual, *basis, *exchanged, work[WORK];
    assert_ok(HB_NEW(hb_test_arena(), residual, rows));
    assert_ok(HB_NEW(hb_test_arena(), basis, graph->rows * BASIS));
    assert_ok(HB_NEW(hb_test_arena(), exchanged, 3 * graph->rows));
    int request = 0, info = 0, places[11], selected[BASIS] = {0};
    int settings[11] = {[0] = 1, [2] = MOST_RESTARTS, [6] = 1}; /* exact shifts, on an ordinary problem */
    for (;;) {
        dsaupd_c(&request, "I", rows, "LA", k, tolerance, residual, BASIS, basis, rows, settings, places,
                 exchanged, work, WORK, &info);
        if (abs(request) != 1) {
            break;
        }
        for (int row = 0; row < rows; row++) {
            hb_plain_row_product(graph, row, exchanged + places[0] - 1, 1, exchanged + places[1] - 1 + row);
        }
    }
    assert_int_equal(info, 0);
    dseupd_c(1, "A", selected, values, vectors, rows, 0, "I", rows, "LA", k, tolerance, residual, BASIS,
             basis, rows, settings, places, exchanged, work, WORK, &info);
    assert_int_equal(info, 0);
}

static void expect_arpacks_pairs(const hb_problem *whole, const hb_answer *answer, void *context) {
    (void)context;
    const int64_t k = hb_k_of(whole), rows = whole->train.rows;
    const hb_plain_graph graph = hb_graph_of_answer(whole, answer);
    const double *ours = hb_answer_array(answer, "eigenvectors", HB_FLOAT64, rows, k);
    double values[BASIS], *vectors;
    assert_ok(HB_NEW(hb_test_arena(), vectors, rows * k));
    solve_by_arpack(&graph, (int)k, values, vectors);
    for (int64_t i = 0; i < k; i++) {
        double cosine = 0;
        for (int64_t row = 0; row < rows; row++) {
            cosine += ours[row * k + i] * vectors[(k - 1 - i) * rows + row];
        }
        assert_near(hb_eigenvalues_of(whole, answer)[i], values[k - 1 - i], 1e-9);
        assert_near(fabs(cosine), 1, 1e-6);
    }
}

static void agrees_with_arpack(void **state) {
    (void)state;
    const hb_trial trial = {.expect = expect_arpacks_pairs, .large = true};
    hb_conform(&hb_spectral, hb_test_dataset(&hb_spectral, "digits", "k=10"), trial);
    hb_conform(&hb_spectral, hb_test_dataset(&hb_spectral, "blobs:rows=1000,cols=6,classes=3", "k=6 t=9"),
               trial);
}

HB_CONFORMANCE_MAIN(cmocka_unit_test(agrees_with_arpack))
