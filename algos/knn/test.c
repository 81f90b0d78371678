#include "algos/conformance.h"
#include "algos/knn/knn.h"

#include <stdio.h>

typedef struct {
    const int64_t *indices;
    const double *distances;
} lists;

static lists lists_of(const hb_problem *whole, const hb_answer *answer) {
    const int64_t queries = hb_problem_queries(whole)->rows, k = (int64_t)whole->params.values[HB_KNN_K];
    return (lists){hb_answer_array(answer, "neighbors", HB_INT64, queries, k),
                   hb_answer_array(answer, "distances", HB_FLOAT64, queries, k)};
}

static void conform(const char *data, const char *params) {
    hb_conform(&hb_knn, hb_test_dataset(&hb_knn, data, params), (hb_trial){0});
}

static void widths_and_list_lengths_of_every_kind(void **state) {
    (void)state;
    const int widths[] = {1, 17, 64, 96, 128, 130, 300};
    for (size_t i = 0; i < HB_COUNT(widths); i++) {
        char data[64];
        snprintf(data, sizeof data, "blobs:rows=1100,cols=%d,classes=4,test=75", widths[i]);
        conform(data, i % 2 ? "k=1" : "k=10");
    }
    conform("blobs:rows=3000,cols=4,test=40", "k=128");
    hb_conform(
        &hb_knn, hb_test_dataset(&hb_knn, "blobs:rows=300,cols=4,test=9", "k=300"),
        (hb_trial){.opencl_refusal = "k is 300, but the OpenCL kernels were compiled for at most 128"});
    conform("blobs:rows=2,cols=3,classes=2,test=1", "k=2"); /* leaves ranks without queries or references */
}

static void expect_small_differences_of_large_values(const hb_problem *whole, const hb_answer *answer,
                                                     void *context) {
    (void)context;
    const lists found = lists_of(whole, answer);
    for (int query = 0; query < 32; query++) {
        assert_memory_equal(found.indices + query * 4, ((int64_t[]){3, 2, 1, 0}), 4 * sizeof(int64_t));
        assert_memory_equal(found.distances + query * 4, ((double[]){0, 2, 25, 180000}), 4 * sizeof(double));
    }
}

static void small_differences_of_large_values(void **state) {
    (void)state;
    static const float rows[] = {20300, 20300, 20003, 20004, 20001, 20001, 20000, 20000};
    float queries[64];
    for (int i = 0; i < 64; i++) {
        queries[i] = 20000;
    }
    hb_problem problem = hb_test_problem(&hb_knn, hb_matrix_of(rows, NULL, 4, 2), 0, "k=4");
    problem.test = hb_matrix_of(queries, NULL, 32, 2);
    hb_conform(&hb_knn, problem, (hb_trial){.expect = expect_small_differences_of_large_values});
}

static void expect_itself_first(const hb_problem *whole, const hb_answer *answer, void *context) {
    (void)context;
    for (int64_t row = 0; row < whole->train.rows; row++) {
        assert_near(lists_of(whole, answer).distances[row * 10], 0, 0);
    }
}

static void conform_rescaled(float scale, float offset, float outlier) {
    hb_problem problem = hb_test_dataset(&hb_knn, "blobs:rows=750,cols=12,classes=5", "");
    float *values = (float *)problem.train.values;
    for (int i = 0; i < 750 * 12; i++) {
        values[i] = values[i] * scale + offset;
    }
    values[375 * 12] += outlier;
    hb_conform(&hb_knn, problem, (hb_trial){.expect = expect_itself_first});
}

static void values_beyond_float16(void **state) {
    (void)state;
    conform_rescaled(1, 1e6f, 0);
    conform_rescaled(1e-6f, 0, 0);
    conform_rescaled(3e37f, 0, 0);
    conform_rescaled(1, 0, 1e9f);
    conform("blobs:rows=2000,cols=12,classes=2,spread=3000,test=50", "k=3"); /* too close to filter */
}

static void expect_the_first_ten(const hb_problem *whole, const hb_answer *answer, void *context) {
    (void)context;
    for (int i = 0; i < 20 * 10; i++) {
        assert_int_equal(lists_of(whole, answer).indices[i], i % 10);
    }
}

static void ties_go_to_the_lower_index(void **state) {
    (void)state;
    static float rows[5000 * 3];
    for (int i = 0; i < 5000 * 3; i++) {
        rows[i] = 0.3f;
    }
    hb_problem problem = hb_test_problem(&hb_knn, hb_matrix_of(rows, NULL, 5000, 3), 0, "k=10");
    problem.test = hb_matrix_of(rows, NULL, 20, 3);
    hb_conform(&hb_knn, problem, (hb_trial){.expect = expect_the_first_ten});

    problem =
        hb_test_dataset(&hb_knn, "digits", "k=6"); /* whole numbers, so equal distances and tied votes */
    problem.test = hb_matrix_of(problem.train.values, NULL, 300, 64);
    hb_conform(&hb_knn, problem, (hb_trial){0});
}

static void neither_set_has_to_fit_on_the_device(void **state) {
    (void)state;
    hb_conform(&hb_knn, hb_test_dataset(&hb_knn, "blobs:rows=2048,cols=16,test=1100", "k=3"),
               (hb_trial){.device_memory = 65536});
}

static void impossible_problems_are_refused(void **state) {
    (void)state;
    hb_problem problem = hb_test_dataset(&hb_knn, "iris", "k=151");
    assert_fails(hb_knn.prepare(&problem), HB_BAD_INPUT, "k is 151, but there are only 150 rows");
    problem = hb_test_dataset(&hb_knn, "iris", "");
    problem.test = hb_matrix_of(problem.train.values, NULL, 5, 3);
    assert_fails(hb_knn.prepare(&problem), HB_BAD_INPUT, "3 columns, but the training rows have 4");
}

static void the_check_rejects_spoiled_answers(void **state) {
    (void)state;
    hb_problem longer = hb_test_dataset(&hb_knn, "blobs:rows=200,cols=3,classes=2,test=1", "k=4"),
               problem = longer;
    const hb_answer more = hb_test_textbook(&hb_knn, &longer);
    problem.params.values[HB_KNN_K] = 3;
    const hb_answer answer = hb_test_textbook(&hb_knn, &problem);
    int64_t *indices = (int64_t *)lists_of(&problem, &answer).indices;
    double *distances = (double *)lists_of(&problem, &answer).distances;

    *(int32_t *)hb_answer_array(&answer, "labels", HB_INT32, 1, 0) ^= 1;
    hb_assert_rejected(&hb_knn, &problem, &answer, "majority");
    indices[2] = lists_of(&longer, &more).indices[3];
    hb_assert_rejected(&hb_knn, &problem, &answer, "direct differences do not");
    distances[2] = lists_of(&longer, &more).distances[3];
    hb_assert_rejected(&hb_knn, &problem, &answer, "1 nearer references are missing");
    indices[2] = indices[1];
    distances[2] = distances[1];
    hb_assert_rejected(&hb_knn, &problem, &answer, "repeats");
    indices[2] = 200;
    hb_assert_rejected(&hb_knn, &problem, &answer, "cannot be a neighbour");
    hb_assert_rejected(&hb_knn, &problem, &more, "wrong type or shape");
}

/* Rows 1 and 2 are a near tie, and row 3 is not. */
static void expect_verdict(int64_t first, int64_t second, double ties, const char *words) {
    static const float rows[] = {1, 2, 2.000002f, 2.0001f}, query[] = {0};
    hb_problem problem = hb_test_problem(&hb_knn, hb_matrix_of(rows, NULL, 4, 1), 0, "k=3");
    problem.test = hb_matrix_of(query, NULL, 1, 1);
    hb_answer answer = hb_test_textbook(&hb_knn, &problem);
    answer.ties = ties;
    const int64_t listed[] = {0, first, second};
    for (int i = 0; i < 3; i++) {
        ((int64_t *)lists_of(&problem, &answer).indices)[i] = listed[i];
        ((double *)lists_of(&problem, &answer).distances)[i] = (double)rows[listed[i]] * rows[listed[i]];
    }
    hb_verdict verdict;
    assert_ok(hb_algorithm_check(&hb_knn, &problem, &answer, 1, &verdict));
    HB_REQUIRE(words ? strstr(verdict.wrong, words) != NULL : !verdict.wrong[0], "the verdict is \"%s\"",
               verdict.wrong);
}

static void float32_answers_may_differ_only_in_near_ties(void **state) {
    (void)state;
    expect_verdict(2, 1, 0, "out of order");
    expect_verdict(2, 1, HB_FLOAT32_TIES, NULL);
    expect_verdict(3, 1, HB_FLOAT32_TIES, "out of order");
    expect_verdict(1, 1, HB_FLOAT32_TIES, "repeats");
    expect_verdict(1, 3, HB_FLOAT32_TIES, "1 nearer references are missing");
}

/* The values are scikit-learn's. */
static void expect_fashion_mnist(const hb_problem *whole, const hb_answer *answer, void *context) {
    (void)context;
    const lists found = lists_of(whole, answer);
    assert_memory_equal(found.indices, ((int64_t[]){18094, 53939, 18352, 52468, 15081}), 5 * sizeof(int64_t));
    assert_memory_equal(found.distances, ((double[]){232610, 465111, 501971, 532363, 580701}),
                        5 * sizeof(double));
    if (whole->test.rows < 10000) {
        return;
    }
    const int32_t *labels = hb_answer_array(answer, "labels", HB_INT32, 10000, 0);
    double sum = 0;
    int right = 0;
    for (int i = 0; i < 50000; i++) {
        sum += found.distances[i];
        right += i < 10000 && labels[i] == whole->test.labels[i];
    }
    assert_near(sum, 53912335336, 0);
    assert_int_equal(right, 8554);
}

static void large_first_queries_of_fashion_mnist(void **state) {
    (void)state;
    hb_problem problem = hb_test_dataset(&hb_knn, "fashion-mnist", "k=5");
    problem.test.rows = problem.test.total = 32;
    hb_conform(&hb_knn, problem, (hb_trial){.expect = expect_fashion_mnist});
}

static void slow_fashion_mnist(void **state) {
    (void)state;
    hb_conform(&hb_knn, hb_test_dataset(&hb_knn, "fashion-mnist", "k=5"),
               (hb_trial){.expect = expect_fashion_mnist, .large = true});
}

static void slow_more_values_than_32_bits_count(void **state) {
    (void)state;
    hb_conform(&hb_knn, hb_test_dataset(&hb_knn, "blobs:rows=17e6,cols=128,test=16", "k=3"),
               (hb_trial){.large = true});
}

HB_CONFORMANCE_MAIN(cmocka_unit_test(widths_and_list_lengths_of_every_kind),
                    cmocka_unit_test(small_differences_of_large_values),
                    cmocka_unit_test(values_beyond_float16), cmocka_unit_test(ties_go_to_the_lower_index),
                    cmocka_unit_test(neither_set_has_to_fit_on_the_device),
                    cmocka_unit_test(impossible_problems_are_refused),
                    cmocka_unit_test(the_check_rejects_spoiled_answers),
                    cmocka_unit_test(float32_answers_may_differ_only_in_near_ties),
                    cmocka_unit_test(large_first_queries_of_fashion_mnist),
                    cmocka_unit_test(slow_fashion_mnist),
                    cmocka_unit_test(slow_more_values_than_32_bits_count))
