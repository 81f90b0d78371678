/* Whole clusterings, on every variant: real data, hard inputs and memory caps. */
#include "algos/awkward_rows.h"
#include "algos/score.h"
#include "algos/spectral/testing.h"

static hb_cluster_scores scores_of(const hb_problem *whole, const hb_answer *answer) {
    hb_cluster_scores scores;
    assert_ok(hb_score_clusters(hb_answer_array(answer, "labels", HB_INT32, whole->train.rows, 0),
                                whole->train.labels, whole->train.rows, &scores));
    return scores;
}

/* The values are SciPy's. */
static void expect_digits(const hb_problem *whole, const hb_answer *answer, void *context) {
    (void)context;
    double values[] = {1,        0.995805, 0.991363, 0.988961, 0.984852,
                       0.983910, 0.973909, 0.969903, 0.966273, 0.952976};
    hb_expect_eigenvalues(whole, answer, values);
    assert_near(scores_of(whole, answer).nmi, 0.845, 0.025);
    assert_near(hb_answer_metric(answer, "converged"), 1, 0);
    assert_string_equal(answer->warning, "");
}

static void digits(void **state) {
    (void)state;
    hb_conform(&hb_spectral, hb_test_dataset(&hb_spectral, "digits", "k=10"),
               (hb_trial){.expect = expect_digits, .large = true});
}

static void large_digits_by_the_textbook_and_in_ragged_tiles(void **state) {
    (void)state;
    hb_conform(&hb_spectral, hb_test_dataset(&hb_spectral, "digits", "k=10"),
               (hb_trial){.expect = expect_digits});
}

static void expect_the_classes_as_components(const hb_problem *whole, const hb_answer *answer,
                                             void *context) {
    (void)context;
    assert_near(hb_answer_metric(answer, "components"), whole->classes, 0);
    assert_near(hb_eigenvalues_of(whole, answer)[whole->classes - 1], 1, 1e-12);
    assert_near(scores_of(whole, answer).ari, 1, 1e-12);
    assert_string_equal(answer->warning, "");
}

static void far_apart_blobs(void **state) {
    (void)state;
    const hb_trial trial = {.expect = expect_the_classes_as_components};
    hb_conform(&hb_spectral,
               hb_test_dataset(&hb_spectral, "blobs:rows=800,cols=8,classes=20,spread=50", "k=20 t=8"),
               trial);
    hb_conform(&hb_spectral, hb_test_dataset(&hb_spectral, "blobs:rows=50,cols=2,classes=1", "k=1"), trial);
}

/* The context is words that the warning must hold. */
static void expect_warning(const hb_problem *whole, const hb_answer *answer, void *context) {
    (void)whole;
    HB_REQUIRE(strstr(answer->warning, context), "\"%s\" lacks \"%s\"", answer->warning, (char *)context);
}

static void expect_the_largest_apart(const hb_problem *whole, const hb_answer *answer, void *context) {
    (void)context;
    expect_warning(whole, answer, "4 connected components, more than k = 2");
    const int32_t *labels = hb_answer_array(answer, "labels", HB_INT32, whole->train.rows, 0);
    for (int64_t row = 0; row < whole->train.rows; row++) {
        assert_int_equal(labels[row] == labels[1], whole->train.values[row] < 50);
    }
}

static void more_components_than_k(void **state) {
    (void)state;
    static const float rows[] = {100, 0, 200, 1, 300, 3, 101, 7, 201, 301};
    hb_conform(&hb_spectral, hb_test_problem(&hb_spectral, hb_matrix_of(rows, NULL, 10, 1), 0, "k=2 t=1"),
               (hb_trial){.expect = expect_the_largest_apart});
}

static void conform_with_copies(int copies, int distinct, const char *params, char *words) {
    hb_problem problem = hb_test_dataset(&hb_spectral, "blobs:rows=120,cols=1,classes=2", params);
    float *values = (float *)problem.train.values;
    for (int row = 0; row < copies; row++) {
        values[row] = values[row % distinct];
    }
    hb_conform(&hb_spectral, problem, (hb_trial){.expect = expect_warning, .context = words});
}

/* Where a row has more than t copies, the σ of most of them is 0. */
static void duplicated_rows(void **state) {
    (void)state;
    conform_with_copies(120, 1, "k=3 t=5", "120 rows are duplicates");
    conform_with_copies(120, 6, "k=3 t=5", "raise k or t. 120 rows are duplicates");
    conform_with_copies(40, 1, "k=4", "40 rows are duplicates");
}

static void expect_one_component(const hb_problem *whole, const hb_answer *answer, void *context) {
    (void)context;
    assert_near(hb_answer_metric(answer, "components"), 1, 0);
    assert_true(hb_eigenvalues_of(whole, answer)[1] < 0.99);
}

/* The outlier's only edge is to a row with 1,599 others of length 0, so its similarity is exp(-800). */
static void a_row_whose_similarities_all_underflow(void **state) {
    (void)state;
    static const float rows[1601] = {[1600] = 1};
    hb_conform(&hb_spectral, hb_test_problem(&hb_spectral, hb_matrix_of(rows, NULL, 1601, 1), 0, "k=2 t=1"),
               (hb_trial){.expect = expect_one_component});
}

static void the_scale_of_the_data_does_not_matter(void **state) {
    (void)state;
    hb_problem problem = hb_test_dataset(&hb_spectral, "blobs:rows=100,cols=4,classes=3", "k=3 t=7");
    const hb_answer answer = hb_test_textbook(&hb_spectral, &problem);
    for (int exponent = -100; exponent <= 200; exponent += 300) {
        for (int i = 0; i < 100 * 4; i++) {
            ((float *)problem.train.values)[i] = ldexpf(problem.train.values[i], exponent);
        }
        hb_conform(
            &hb_spectral, problem,
            (hb_trial){.expect = hb_expect_eigenvalues, .context = hb_eigenvalues_of(&problem, &answer)});
    }
}

static void impossible_parameters_are_refused(void **state) {
    (void)state;
    hb_problem problem = hb_test_dataset(&hb_spectral, "iris", "t=150");
    assert_fails(hb_spectral.prepare(&problem), HB_BAD_INPUT,
                 "t is 150, but each of the 150 rows has only 149");
    problem = hb_test_dataset(&hb_spectral, "iris", "k=151");
    assert_fails(hb_spectral.prepare(&problem), HB_BAD_INPUT, "k is 151, but the graph of 150 rows");
}

static void large_uneven_graph_under_a_cap_too_small_for_a_vector(void **state) {
    (void)state;
    hb_conform(&hb_spectral, hb_test_dataset(&hb_spectral, "blobs:rows=2500,cols=12,classes=2", "k=2 t=6"),
               (hb_trial){.device_memory = 36 << 10, .large = true});
}

static void expect_the_classes(const hb_problem *whole, const hb_answer *answer, void *context) {
    (void)context;
    assert_true(scores_of(whole, answer).ari > 0.95);
}

static void large_blobs_that_touch(void **state) {
    (void)state;
    hb_conform(&hb_spectral,
               hb_test_dataset(&hb_spectral, "blobs:rows=4000,cols=64,classes=16,spread=0.7", "k=16"),
               (hb_trial){.expect = expect_the_classes, .large = true});
}

/* The values are SciPy's, on scikit-learn's neighbours. */
static void slow_fashion_mnist(void **state) {
    (void)state;
    double values[] = {1,         0.9983732, 0.9961150, 0.9925011, 0.9914454,
                       0.9909630, 0.9866656, 0.9848024, 0.9807149, 0.9780916};
    hb_conform(&hb_spectral, hb_test_dataset(&hb_spectral, "fashion-mnist", "k=10"),
               (hb_trial){.expect = hb_expect_eigenvalues, .context = values, .large = true});
}

static void conform_on_awkward_rows(uint64_t first, uint64_t last) {
    for (uint64_t seed = first; seed <= last; seed++) {
        const char *params = seed % 2 ? "k=3" : "k=5 t=6 solver=chebyshev";
        hb_problem problem = hb_test_problem(&hb_spectral, hb_awkward_rows(seed), 0, params);
        problem.seed = seed;
        hb_conform(&hb_spectral, problem, (hb_trial){0});
    }
}

static void awkward_rows_pass_the_check(void **state) {
    (void)state;
    conform_on_awkward_rows(1, 10);
}

static void slow_awkward_rows_pass_the_check(void **state) {
    (void)state;
    conform_on_awkward_rows(11, 1000);
}

HB_CONFORMANCE_MAIN(cmocka_unit_test(awkward_rows_pass_the_check),
                    cmocka_unit_test(slow_awkward_rows_pass_the_check), cmocka_unit_test(digits),
                    cmocka_unit_test(far_apart_blobs), cmocka_unit_test(more_components_than_k),
                    cmocka_unit_test(duplicated_rows),
                    cmocka_unit_test(a_row_whose_similarities_all_underflow),
                    cmocka_unit_test(the_scale_of_the_data_does_not_matter),
                    cmocka_unit_test(impossible_parameters_are_refused),
                    cmocka_unit_test(large_uneven_graph_under_a_cap_too_small_for_a_vector),
                    cmocka_unit_test(large_digits_by_the_textbook_and_in_ragged_tiles),
                    cmocka_unit_test(large_blobs_that_touch), cmocka_unit_test(slow_fashion_mnist))
