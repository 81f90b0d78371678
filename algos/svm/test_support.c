/* The tests of basis=support. */
#include "algos/svm/testing.h"

static void expect_the_same_model(const hb_problem *whole, const hb_answer *answer, void *context) {
    const double *ours = array_of(answer, "decision"), *theirs = array_of(context, "decision");
    assert_near(hb_answer_metric(answer, "objective"), hb_answer_metric(context, "objective"),
                -1e-7 * hb_answer_metric(context, "objective"));
    for (int64_t i = 0; i < hb_problem_queries(whole)->rows * hb_svm_outputs(whole); i++) {
        assert_near(ours[i], theirs[i], 1e-3);
    }
}

/* Holds every variant to the textbook's interior-point method on a complete factor. */
static void conform_to_full_rank(hb_problem problem, int64_t device_memory) {
    hb_problem factored = problem;
    factored.params.values[HB_SVM_RANK] = (double)problem.train.rows;
    hb_answer expected = hb_test_textbook(&hb_svm, &factored);
    problem.params.values[HB_SVM_BASIS] = HB_SVM_SUPPORT;
    hb_conform(
        &hb_svm, problem,
        (hb_trial){.expect = expect_the_same_model, .context = &expected, .device_memory = device_memory});
}

/* The first has enough rows for projected gradients on CUDA. */
void hb_svm_support_vectors_give_the_full_rank_model(void **state) {
    (void)state;
    conform_to_full_rank(problem_of("blobs:rows=300,cols=67,classes=2,spread=0.3,test=20", ""), 0);
    conform_to_full_rank(problem_of("blobs:rows=150,cols=9,classes=4,unequal=1,test=20", "C=10"), 0);
    conform_to_full_rank(problem_of("blobs:rows=90,cols=5,classes=3,test=20", "multiclass=ovr"), 0);
    conform_to_full_rank(problem_of("blobs:rows=90,cols=8,classes=2,duplicates=0.5", "kernel=poly coef0=1"),
                         0);
    static const float two_rows[] = {1, 2, 3, 5};
    static const int32_t two_labels[] = {0, 1};
    conform_to_full_rank(hb_test_problem(&hb_svm, hb_matrix_of(two_rows, two_labels, 2, 2), 2, ""), 0);
    hb_problem gapped = problem_of("blobs:rows=60,cols=3,classes=3,test=20", "");
    for (int r = 0; r < 60; r++) {
        ((int32_t *)gapped.train.labels)[r] *= 2;
    }
    gapped.classes = 6;
    conform_to_full_rank(gapped, 0);
}

/* The cap leaves room for a few dozen active members, and none for the test rows. Most support vectors are at
 * C in the first, and free in the second. */
void hb_svm_support_vectors_may_outnumber_a_working_set(void **state) {
    (void)state;
    conform_to_full_rank(problem_of("blobs:rows=250,cols=12,classes=2,spread=0.2,test=6000", ""), 256 << 10);
    conform_to_full_rank(problem_of("blobs:rows=100,cols=100,classes=2,spread=0.2,test=800", "C=3"),
                         256 << 10);
}

/* The cap makes the sets so small that they take more rounds than `iters`. */
void hb_svm_small_sets_get_more_rounds(void **state) {
    (void)state;
    hb_conform(&hb_svm,
               problem_of("blobs:rows=250,cols=12,classes=2,spread=0.2,test=6000", "basis=support iters=4"),
               (hb_trial){.device_memory = 256 << 10});
}

static void expect_few_rounds(const hb_problem *whole, const hb_answer *answer, void *context) {
    (void)whole;
    (void)context;
    assert_true(hb_answer_metric(answer, "iterations") <= 60);
}

/* Most rows are the same, so the lowest margins are always of one class. */
void hb_svm_support_vectors_come_from_both_sides(void **state) {
    (void)state;
    hb_conform(&hb_svm, problem_of("blobs:rows=600,cols=17,classes=2,ones=0.01,test=4000", "basis=support"),
               (hb_trial){.expect = expect_few_rounds, .device_memory = 256 << 10});
}

/* In the second, every row is a support vector. */
void large_svm_support_vectors_in_several_rounds(void **state) {
    (void)state;
    hb_conform(&hb_svm, problem_of("blobs:rows=6600,cols=20,classes=3,tails=3,test=20", ""),
               (hb_trial){.large = true});
    hb_conform(&hb_svm,
               problem_of("blobs:rows=4300,cols=4,classes=2,spread=0,test=20", "basis=support C=0.01"),
               (hb_trial){.large = true});
}

void hb_svm_the_check_holds_support_vectors_to_the_exact_kernel(void **state) {
    (void)state;
    hb_problem problem = problem_of("blobs:rows=80,cols=5,classes=2,test=10", "basis=support");
    hb_answer answer = hb_test_textbook(&hb_svm, &problem);
    double *beta = array_of(&answer, "beta"), *duals = array_of(&answer, "duals");
    const int64_t *pivots = array_of(&answer, "pivots");
    for (int64_t j = 0; j < hb_answer_find(&answer, "pivots")->rows; j++) {
        beta[j] *= 0.999;
    }
    hb_assert_rejected(&hb_svm, &problem, &answer, "not the support vectors");
    for (int64_t j = 0; j < hb_answer_find(&answer, "pivots")->rows; j++) {
        duals[pivots[j]] = beta[j];
    }
    hb_assert_rejected(&hb_svm, &problem, &answer, "duality gap");
}

static bool is_exact(const char *data, const char *params) {
    hb_problem problem = problem_of(data, params);
    assert_ok(hb_svm.prepare(&problem));
    return hb_svm_by_support(&problem);
}

void hb_svm_few_support_vectors_need_no_factor(void **state) {
    (void)state;
    const char *apart = "blobs:rows=5000,cols=16,classes=3";
    assert_true(is_exact(apart, ""));
    assert_true(is_exact(apart, "C=10"));
    const char *const others[] = {"rank=2048",    "residual=0.2", "method=interior",
                                  "design=plain", "predict=psvm", "kernel=poly",
                                  "C=100"};
    for (size_t i = 0; i < HB_COUNT(others); i++) {
        assert_false(is_exact(apart, others[i]));
    }
    assert_false(is_exact("blobs:rows=8000,cols=4,classes=2,spread=0.7", ""));
    assert_false(is_exact("blobs:rows=3000,cols=16,classes=3", ""));
    assert_false(is_exact("blobs:rows=8000,cols=8,classes=2,spread=0.1", ""));
    assert_false(is_exact("blobs:rows=8000,cols=8,classes=2,spread=5", "gamma=10"));
    const char *many = "blobs:rows=30000,cols=16,classes=2,spread=3";
    assert_true(is_exact(many, "C=0.01"));
    assert_false(is_exact(many, "gamma=1e-8")); /* every row is a support vector */
    assert_false(is_exact(many, "C=1e-5"));
    const char *overlapping = "blobs:rows=5000,cols=16,classes=2,spread=0.3";
    assert_true(is_exact(overlapping, ""));
    hb_problem copies = problem_of(overlapping, "");
    for (int r = 100; r < 5000; r++) { /* of 100 rows, with any labels */
        memcpy((float *)copies.train.values + 16 * r, copies.train.values + 16 * (r % 100),
               16 * sizeof(float));
    }
    assert_ok(hb_svm.prepare(&copies));
    assert_false(hb_svm_by_support(&copies));
    hb_problem sparse = problem_of("topics:rows=50,cols=500,nonzeros=20", "basis=support");
    assert_fails(hb_svm.prepare(&sparse), HB_BAD_INPUT, "basis=support needs dense rows");
}
