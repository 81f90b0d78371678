/* Sparse rows, on every variant of the algorithms that keep them so. Each must answer as for the dense twin.
 */
#include "algos/conformance.h"
#include "algos/knn/knn.h"
#include "algos/outside.h"
#include "algos/spectral/spectral.h"
#include "algos/svm/testing.h"
#include "core/random.h"

typedef enum {
    COUNTS,  /* whole numbers, with many exact ties */
    UNIT,    /* the counts at unit length, whose ties rounding decides */
    WEIGHTS, /* fractions of either sign */
} weighting;

typedef struct {
    int rows, cols, words; /* a row has up to twice `words`, and may have none */
    weighting values;
    int test;
} corpus;

/* A word's frequency falls with its number, and each of two classes has words of its own. */
static hb_matrix texts(corpus shape, int rows, uint32_t stream) {
    float *values;
    int32_t *labels;
    assert_ok(HB_NEW(hb_test_arena(), values, (int64_t)rows * shape.cols));
    assert_ok(HB_NEW(hb_test_arena(), labels, rows));
    for (int r = 0; r < rows; r++) {
        float *row = values + (int64_t)r * shape.cols;
        const uint32_t length = hb_random_draw(stream, HB_RANDOM_DATA, 0, r).words[0] % (2 * shape.words + 1);
        labels[r] = r % 2;
        for (uint32_t i = 1; i <= length; i++) {
            const hb_random draw = hb_random_draw(stream, HB_RANDOM_DATA, i, r);
            const int word = (int)pow(shape.cols, hb_random_uniform(draw, 0));
            row[i % 3 || !labels[r] ? word - 1 : shape.cols - word] +=
                shape.values == WEIGHTS ? (float)(hb_random_uniform(draw, 1) - 0.3) : 1;
        }
        double norm = 0;
        for (int c = 0; c < shape.cols; c++) {
            norm += (double)row[c] * row[c];
        }
        for (int c = 0; shape.values == UNIT && norm > 0 && c < shape.cols; c++) {
            row[c] = (float)(row[c] / sqrt(norm));
        }
    }
    return hb_matrix_of(values, labels, rows, shape.cols);
}

static hb_problem problem_on(const hb_algorithm *algorithm, corpus shape, const char *params) {
    hb_problem problem = hb_test_problem(algorithm, texts(shape, shape.rows, 1), 2, params);
    problem.test = shape.test ? texts(shape, shape.test, 2) : problem.test;
    return problem;
}

/* The context is the first answer seen, which is the dense textbook's. */
static void expect_the_twins_answer(const hb_problem *whole, const hb_answer *answer, void *context) {
    hb_answer *twin = context;
    *twin = twin->array_count ? *twin : *answer;
    const hb_array *distances = hb_answer_find(twin, "distances"), *pivots = hb_answer_find(twin, "pivots");
    if (distances) {
        assert_memory_equal(array_of(answer, "distances"), distances->data,
                            (size_t)(distances->rows * distances->cols) * sizeof(double));
        return;
    }
    assert_int_equal(hb_answer_find(answer, "pivots")->rows, pivots->rows);
    assert_memory_equal(array_of(answer, "pivots"), pivots->data, (size_t)pivots->rows * sizeof(int64_t));
    const double *ours = array_of(answer, "decision"), *theirs = array_of(twin, "decision");
    for (int64_t row = 0; row < hb_problem_queries(whole)->rows; row++) {
        assert_near(ours[row], theirs[row], 1e-4 * (1 + fabs(theirs[row])));
    }
}

static void conform_under(const hb_algorithm *algorithm, hb_problem dense, int64_t cap) {
    hb_answer twin = {0};
    hb_conform(algorithm, dense,
               (hb_trial){expect_the_twins_answer, &twin, .sparse_twin = true, .device_memory = cap});
}

static void conform(const hb_algorithm *algorithm, corpus shape, const char *params) {
    conform_under(algorithm, problem_on(algorithm, shape, params), 0);
}

static void neighbours_of_every_weighting(void **state) {
    (void)state;
    for (weighting values = COUNTS; values <= WEIGHTS; values++) {
        conform(&hb_knn, (corpus){2200, 150, 12, values, .test = 38}, "k=10");
        conform(&hb_knn, (corpus){500, 200, 1, values, .test = 38}, "k=70"); /* most share no column */
    }
    conform(&hb_knn, (corpus){200, 300, 200, WEIGHTS, .test = 9}, "k=200"); /* the head is full */
    conform(&hb_knn, (corpus){2, 5, 2, WEIGHTS, .test = 1}, "k=2");         /* leaves ranks without rows */
    conform(&hb_knn, (corpus){50, 5, 0, COUNTS, 0}, "k=3");                 /* nothing but empty rows */
}

/* More references tie than a query has room for. */
static void copies_go_by_their_index(void **state) {
    (void)state;
    hb_problem problem = problem_on(&hb_knn, (corpus){1200, 40, 6, WEIGHTS, .test = 12}, "k=4");
    float *values = (float *)problem.train.values;
    for (int i = 3 * 40; i < 1200 * 40; i++) {
        values[i] = values[i - 3 * 40];
    }
    memcpy((float *)problem.test.values, values, 3 * 40 * sizeof *values);
    conform_under(&hb_knn, problem, 0);
}

static void conform_rescaled(float scale, float first_column, float outlier, float test_scale) {
    hb_problem problem = problem_on(&hb_knn, (corpus){300, 40, 6, WEIGHTS, .test = 12}, "k=4");
    float *train = (float *)problem.train.values, *test = (float *)problem.test.values;
    for (int i = 0; i < 300 * 40; i++) {
        train[i] = train[i] * scale + (i % 40 ? 0 : first_column);
    }
    for (int i = 0; i < 12 * 40; i++) {
        test[i] = test[i] * test_scale + (i % 40 ? 0 : first_column);
    }
    train[150 * 40 + 1] += outlier;
    conform_under(&hb_knn, problem, 0);
}

static void values_whose_products_leave_float32(void **state) {
    (void)state;
    conform_rescaled(3e37f, 0, 0, 3e37f);
    conform_rescaled(1e-42f, 0, 0, 1e-42f);
    conform_rescaled(1, 1e6f, 0, 1);
    conform_rescaled(1e-3f, 0, 1e35f, 1e-3f);
    conform_rescaled(1e-9f, 0, 0, 1e30f);
}

static void spectral_clusters(void **state) {
    (void)state;
    conform(&hb_spectral, (corpus){186, 60, 15, UNIT, 0}, "k=2 t=8");
}

static void svm_kernels_and_rules(void **state) {
    (void)state;
    conform(&hb_svm, (corpus){300, 120, 10, WEIGHTS, .test = 38}, "rank=140");
    conform(&hb_svm, (corpus){186, 30, 5, COUNTS, 0}, "kernel=linear");
    conform(&hb_svm, (corpus){200, 90, 40, UNIT, .test = 20}, "kernel=poly coef0=1 rank=20 predict=psvm");
    conform(&hb_svm, (corpus){100, 30, 3, COUNTS, 0}, "gamma=40 rank=20"); /* takes differences */
    conform(&hb_svm, (corpus){2, 5, 2, WEIGHTS, .test = 1}, "");
    conform(&hb_svm, (corpus){10, 5, 0, COUNTS, 0}, "kernel=linear"); /* no pivots */
}

static void the_default_gamma_counts_the_zeros(void **state) {
    (void)state;
    static const float rows[] = {0, 0, 0, 4};
    hb_problem problem =
        hb_test_problem(&hb_svm, hb_test_sparse_twin(hb_matrix_of(rows, (int32_t[]){0, 1}, 2, 2)), 2, "");
    assert_ok(hb_svm.prepare(&problem));
    assert_near(problem.params.values[HB_SVM_GAMMA], 1.0 / (2 * 3), 1e-16);
    assert_ok(hb_params_parse(&problem.params, "kernel", "poly"));
    assert_ok(hb_params_parse(&problem.params, "gamma", "1e40"));
    assert_fails(hb_svm.prepare(&problem), HB_BAD_INPUT, "on training row 2");
}

static hb_problem sparse_problem_on(const hb_algorithm *algorithm, corpus shape, const char *params) {
    hb_problem problem = problem_on(algorithm, shape, params);
    problem.train = hb_test_sparse_twin(problem.train);
    problem.test = hb_test_sparse_twin(problem.test);
    return problem;
}

static void spread_columns(hb_matrix *rows, int32_t factor) {
    for (int64_t i = 0; i < hb_stored_values(rows); i++) {
        ((hb_entry *)rows->entries)[i].column *= factor;
    }
    rows->cols *= factor;
}

/* One dense row would take sixty times the cap. */
static void millions_of_columns_stream_under_a_cap(void **state) {
    (void)state;
    const hb_algorithm *algorithms[] = {&hb_knn, &hb_svm, &hb_svm};
    const char *params[] = {"k=3", "rank=16 gamma=0.3", "rank=16 gamma=0.3 predict=psvm"};
    for (size_t i = 0; i < HB_COUNT(algorithms); i++) {
        hb_problem problem =
            sparse_problem_on(algorithms[i], (corpus){1500, 100, 20, WEIGHTS, .test = 30}, params[i]);
        spread_columns(&problem.train, 10000);
        spread_columns(&problem.test, 10000);
        hb_conform(algorithms[i], problem, (hb_trial){.device_memory = 64 << 10});
    }
}

static hb_assessment assess(const hb_problem *problem, const hb_answer *answer, const hb_answer *reference) {
    static hb_verdict verdict;
    hb_assessment assessment = {problem, answer, reference, .threads = 1, .verdict = &verdict};
    assert_ok(hb_knn.outside->assess(&assessment));
    return assessment;
}

static void the_checks_reject_spoiled_answers(void **state) {
    (void)state;
    for (weighting values = COUNTS; values <= WEIGHTS; values++) {
        hb_problem longer = sparse_problem_on(&hb_knn, (corpus){90, 40, 9, values, .test = 1}, "k=90"),
                   problem = longer;
        problem.params.values[HB_KNN_K] = 3;
        const hb_answer all = hb_test_textbook(&hb_knn, &longer), right = hb_test_textbook(&hb_knn, &problem),
                        answer = hb_test_textbook(&hb_knn, &problem);
        assert_string_equal(assess(&problem, &answer, &right).inexact, "");
        for (int place = 3; place < 90; place += 86) {
            ((int64_t *)array_of(&answer, "neighbors"))[2] = ((int64_t *)array_of(&all, "neighbors"))[place];
            ((double *)array_of(&answer, "distances"))[2] = ((double *)array_of(&all, "distances"))[place];
            hb_assert_rejected(&hb_knn, &problem, &answer, "nearer references are missing");
        }
        assert_true(assess(&problem, &answer, &right).worst >= 1.0 / 3);
        ((double *)array_of(&answer, "distances"))[2] *= 1 + 1e-9;
        hb_assert_rejected(&hb_knn, &problem, &answer, "direct differences do not");
    }
    hb_problem problem = sparse_problem_on(&hb_svm, (corpus){60, 40, 9, WEIGHTS, 0}, "rank=8");
    const hb_answer answer = hb_test_textbook(&hb_svm, &problem);
    ((double *)array_of(&answer, "decision"))[7] *= 1.000001;
    hb_assert_rejected(&hb_svm, &problem, &answer, "1 of 60 checked rows");
    ((double *)array_of(&answer, "beta"))[3] += 0.01;
    hb_assert_rejected(&hb_svm, &problem, &answer, "duality gap");
}

/* On CUDA these panels take two launches, and the check takes them in two parts. */
static void large_many_panels(void **state) {
    (void)state;
    hb_problem problem = sparse_problem_on(&hb_knn, (corpus){18000, 300, 25, UNIT, .test = 1500}, "k=16");
    hb_conform(&hb_knn, problem, (hb_trial){.large = true});

    problem.test = hb_matrix_shard(problem.train, 179, 180); /* the last hundred rows */
    problem.train.rows = 17900;
    const hb_answer without_them = hb_test_textbook(&hb_knn, &problem);
    problem.train.rows = 18000;
    hb_assert_rejected(&hb_knn, &problem, &without_them, "nearer references are missing");
}

HB_CONFORMANCE_MAIN(cmocka_unit_test(neighbours_of_every_weighting),
                    cmocka_unit_test(copies_go_by_their_index),
                    cmocka_unit_test(values_whose_products_leave_float32),
                    cmocka_unit_test(spectral_clusters), cmocka_unit_test(svm_kernels_and_rules),
                    cmocka_unit_test(the_default_gamma_counts_the_zeros),
                    cmocka_unit_test(millions_of_columns_stream_under_a_cap),
                    cmocka_unit_test(the_checks_reject_spoiled_answers), cmocka_unit_test(large_many_panels))
