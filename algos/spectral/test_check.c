/* The check rejects each kind of spoiled answer. */
#include "algos/spectral/testing.h"

enum { ROWS = 150, K = 4, T = 16 };

typedef struct {
    hb_problem problem;
    hb_answer answer;
    double *vectors;
} specimen;

static specimen iris(void) {
    specimen made = {.problem = hb_test_dataset(&hb_spectral, "iris", "k=4")};
    made.answer = hb_test_textbook(&hb_spectral, &made.problem);
    made.vectors = hb_answer_array(&made.answer, "eigenvectors", HB_FLOAT64, ROWS, K);
    return made;
}

static void assert_rejected(const specimen *spoiled, const char *words) {
    hb_assert_rejected(&hb_spectral, &spoiled->problem, &spoiled->answer, words);
}

static void spoiled_labels_and_embedding(void **state) {
    (void)state;
    specimen spoiled = iris();
    int32_t *labels = hb_answer_array(&spoiled.answer, "labels", HB_INT32, ROWS, 0);
    labels[77] = (labels[77] + 1) % K;
    assert_rejected(&spoiled, "row 77 is nearer");
    labels[77] = K;
    assert_rejected(&spoiled, "no cluster");
    memset(labels, 0, ROWS * sizeof *labels);
    assert_rejected(&spoiled, "cluster 1 is empty");
    ((float *)hb_answer_array(&spoiled.answer, "embedding", HB_FLOAT32, ROWS, K))[9 * K] += 1e-4f;
    assert_rejected(&spoiled, "row 9 of the embedding");
    spoiled.answer = (hb_answer){0};
    assert_rejected(&spoiled, "missing");
}

static void spoiled_eigenpairs(void **state) {
    (void)state;
    specimen spoiled = iris();
    double *values = hb_eigenvalues_of(&spoiled.problem, &spoiled.answer);
    values[3] += 2e-6;
    assert_rejected(&spoiled, "eigenpair 3 has a residual");
    values[3] = values[2];
    for (int row = 0; row < ROWS; row++) {
        spoiled.vectors[row * K + 3] = spoiled.vectors[row * K + 2];
    }
    assert_rejected(&spoiled, "2 and 3 are not orthonormal");
    spoiled.vectors[1] = NAN;
    assert_rejected(&spoiled, "eigenpair 1 has a residual");
}

static void a_spoiled_graph(void **state) {
    (void)state;
    specimen spoiled = iris();
    spoiled.answer.metrics[0].value++;
    assert_rejected(&spoiled, "components");
    ((int64_t *)hb_answer_array(&spoiled.answer, "neighbors", HB_INT64, ROWS, T))[T] = 140;
    assert_rejected(&spoiled, "query 1");
}

/* Makes the answer for k + 1 one for k, of true eigenpairs, by leaving one out. */
static void assert_missed(hb_problem problem, int64_t left_out, const char *words) {
    specimen spoiled = {.answer = hb_test_textbook(&hb_spectral, &problem)};
    const int64_t wide = hb_k_of(&problem);
    double *values = hb_eigenvalues_of(&problem, &spoiled.answer),
           *vectors = hb_answer_array(&spoiled.answer, "eigenvectors", HB_FLOAT64, problem.train.rows, wide);
    memmove(values + left_out, values + left_out + 1, (size_t)(wide - 1 - left_out) * sizeof *values);
    for (int64_t from = 0, to = 0; from < problem.train.rows * wide; from++) {
        vectors[to] = vectors[from];
        to += from % wide != left_out;
    }
    for (hb_array *array = spoiled.answer.arrays; array->name; array++) {
        array->rows -= array->rows == wide;
        array->cols -= array->cols == wide;
    }
    problem.params.values[HB_SPECTRAL_K]--;
    spoiled.problem = problem;
    assert_rejected(&spoiled, words);
}

static void a_missing_copy_of_an_eigenvalue(void **state) {
    (void)state;
    assert_missed(hb_torus_problem(200, 1, "k=6 t=2"), 3, "an eigenvalue above 0.995562 is missing");
    assert_missed(hb_test_dataset(&hb_spectral, "iris", "k=4"), 1, "eigenvalue 1 must appear 2 times");
}

HB_CONFORMANCE_MAIN(cmocka_unit_test(spoiled_labels_and_embedding), cmocka_unit_test(spoiled_eigenpairs),
                    cmocka_unit_test(a_spoiled_graph), cmocka_unit_test(a_missing_copy_of_an_eigenvalue))
