/* The eigensolvers, on every variant, against LAPACK and against spectra that are known exactly. */
#include "algos/spectral/testing.h"
#include "core/sort.h"

#include <lapacke.h>

static void conform_each_solver(hb_problem problem, hb_trial trial) {
    for (int solver = HB_SOLVER_LANCZOS; solver <= HB_SOLVER_CHEBYSHEV; solver++) {
        problem.params.values[HB_SPECTRAL_SOLVER] = solver;
        hb_conform(&hb_spectral, problem, trial);
    }
}

static void conform_to(hb_problem problem, double *values) {
    hb_sort_falling(values, problem.train.rows);
    conform_each_solver(problem, (hb_trial){.expect = hb_expect_eigenvalues, .context = values});
}

static double *lapack_eigenvalues(hb_problem problem) {
    const hb_answer answer = hb_test_textbook(&hb_spectral, &problem);
    const hb_plain_graph graph = hb_graph_of_answer(&problem, &answer);
    const int rows = (int)graph.rows;
    double *dense, *values;
    assert_ok(HB_NEW(hb_test_arena(), dense, graph.rows * rows));
    assert_ok(HB_NEW(hb_test_arena(), values, rows));
    for (int row = 0; row < rows; row++) {
        for (int64_t e = graph.starts[row]; e < graph.starts[row + 1]; e++) {
            dense[row * rows + graph.columns[e]] = graph.weights[e];
        }
    }
    assert_int_equal(LAPACKE_dsyev(LAPACK_COL_MAJOR, 'N', 'U', rows, dense, rows, values), 0);
    return values;
}

static void conform_to_lapack(const char *data, const char *params) {
    const hb_problem problem = hb_test_dataset(&hb_spectral, data, params);
    conform_to(problem, lapack_eigenvalues(problem));
}

static void agrees_with_lapack(void **state) {
    (void)state;
    conform_to_lapack("iris", "k=3");
    conform_to_lapack("blobs:rows=300,cols=2,classes=1", "k=5 t=6");
    conform_to_lapack("blobs:rows=200,cols=20,classes=4", "k=20 t=3");
}

static void bases_that_fill_the_space(void **state) {
    (void)state;
    conform_to_lapack("blobs:rows=2,cols=3,classes=2", "k=2 t=1"); /* leaves a third rank no rows */
    conform_to_lapack("blobs:rows=12,cols=3", "k=12 t=3");
    conform_to_lapack("blobs:rows=25,cols=3", "k=4 t=24");
    conform_to_lapack("blobs:rows=30,cols=3", "k=22 t=1");
}

/* Tight groups lie far out along the axes, each one row too small for its lists, so that every row has an
 * edge to the group at the origin. Those weigh so little that the eigenvalues crowd just below 1, and no
 * component tells of them. */
static void close_eigenvalues_in_a_connected_graph(void **state) {
    (void)state;
    enum { GROUPS = 6, SIZE = 24, ROWS = GROUPS * SIZE + 1 };
    float values[ROWS * GROUPS] = {0};
    for (int row = 0; row < ROWS; row++) {
        const int group = row % GROUPS, place = row / GROUPS;
        values[row * GROUPS + group] = (float)((group ? 10000 : 0) + place * (group + 2));
    }
    const hb_problem problem =
        hb_test_problem(&hb_spectral, hb_matrix_of(values, NULL, ROWS, GROUPS), 0, "k=7 t=24");
    double *expected = lapack_eigenvalues(problem);
    conform_to(problem, expected);
    assert_true(expected[1] < 1 - 1e-10 && expected[GROUPS - 1] > 1 - 1e-6);
}

static void conform_to_torus(int around, int across, const char *params) {
    double *values;
    assert_ok(HB_NEW(hb_test_arena(), values, (int64_t)around * across));
    for (int i = 0; i < around; i++) {
        for (int j = 0; j < across; j++) {
            const double ring = cos(2 * M_PI * i / around);
            values[i * across + j] = across == 1 ? ring : (ring + cos(2 * M_PI * j / across)) / 2;
        }
    }
    conform_to(hb_torus_problem(around, across, params), values);
}

static void a_ring_has_each_eigenvalue_twice(void **state) {
    (void)state;
    conform_to_torus(120, 1, "k=7 t=2");
    conform_to_torus(120, 1, "k=4 t=2"); /* parts a pair */
}

static void a_torus_has_them_four_and_eight_times(void **state) {
    (void)state;
    conform_to_torus(13, 13, "k=21 t=4");
}

/* A cube has one distinct eigenvalue more than it has dimensions, so each round soon ends in an invariant
 * subspace. */
static void conform_to_cube(int cols, const char *params, hb_trial trial) {
    const int rows = 1 << cols;
    float *corners;
    double *values;
    assert_ok(HB_NEW(hb_test_arena(), corners, (int64_t)rows * cols));
    assert_ok(HB_NEW(hb_test_arena(), values, rows));
    for (int i = 0; i < rows * cols; i++) {
        corners[i] = (float)(i / cols >> i % cols & 1);
        values[i / cols] = 1 - 2.0 * __builtin_popcount(i / cols) / cols;
    }
    hb_sort_falling(values, rows);
    trial.expect = hb_expect_eigenvalues;
    trial.context = values;
    conform_each_solver(hb_test_problem(&hb_spectral, hb_matrix_of(corners, NULL, rows, cols), 0, params),
                        trial);
}

static void a_cube_has_one_21_times(void **state) {
    (void)state;
    conform_to_cube(7, "k=30 t=7", (hb_trial){0});
}

/* The block of 16 vectors ends inside the 21 copies of the third value. */
static void a_value_repeats_beyond_the_block(void **state) {
    (void)state;
    conform_to_cube(7, "k=9 t=7", (hb_trial){0});
}

/* Half of this cap cannot hold one vector, so the product goes in column blocks. */
static void streams_under_a_cap_too_small_for_a_vector(void **state) {
    (void)state;
    conform_to_cube(12, "k=2 t=12", (hb_trial){.device_memory = 63 << 10, .large = true});
}

static void expect_no_convergence(const hb_problem *whole, const hb_answer *answer, void *context) {
    (void)context;
    assert_non_null(strstr(answer->unconverged, "restarts; raise"));
    assert_near(hb_answer_metric(answer, "converged"), 0, 0);
    assert_near(hb_eigenvalues_of(whole, answer)[hb_k_of(whole) - 1], 1, 0.2);
}

static void giving_up_is_reported(void **state) {
    (void)state;
    conform_each_solver(hb_torus_problem(200, 1, "k=4 t=2 restarts=1"),
                        (hb_trial){.expect = expect_no_convergence, .may_not_converge = true});
}

/* A long ring's first eigenvalues lie within 10⁻⁴ of each other. */
static void the_default_converges_where_lanczos_is_slow(void **state) {
    (void)state;
    enum { ROWS = 1500 };
    float *points;
    double values[5];
    assert_ok(HB_NEW(hb_test_arena(), points, 2 * ROWS));
    for (int row = 0; row < ROWS; row++) {
        points[2 * row] = (float)cos(2 * M_PI * row / ROWS);
        points[2 * row + 1] = (float)sin(2 * M_PI * row / ROWS);
    }
    for (int i = 0; i < 5; i++) {
        const int waves = (i + 1) / 2;
        values[i] = cos(2 * M_PI * waves / ROWS);
    }
    hb_problem problem =
        hb_test_problem(&hb_spectral, hb_matrix_of(points, NULL, ROWS, 2), 0, "k=5 t=2 restarts=35");
    hb_conform(&hb_spectral, problem,
               (hb_trial){.expect = hb_expect_eigenvalues, .context = values, .large = true});
    problem.params.values[HB_SPECTRAL_SOLVER] = HB_SOLVER_LANCZOS;
    hb_conform(&hb_spectral, problem,
               (hb_trial){.expect = expect_no_convergence, .large = true, .may_not_converge = true});
}

HB_CONFORMANCE_MAIN(cmocka_unit_test(the_default_converges_where_lanczos_is_slow),
                    cmocka_unit_test(a_value_repeats_beyond_the_block), cmocka_unit_test(agrees_with_lapack),
                    cmocka_unit_test(bases_that_fill_the_space),
                    cmocka_unit_test(close_eigenvalues_in_a_connected_graph),
                    cmocka_unit_test(a_ring_has_each_eigenvalue_twice),
                    cmocka_unit_test(a_torus_has_them_four_and_eight_times),
                    cmocka_unit_test(a_cube_has_one_21_times),
                    cmocka_unit_test(streams_under_a_cap_too_small_for_a_vector),
                    cmocka_unit_test(giving_up_is_reported))
