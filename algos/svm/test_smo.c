/* The tests of working sets. */
#include "algos/svm/testing.h"

typedef struct {
    hb_answer textbook;
    double least_rounds, most_rounds; /* or iterations, for each machine */
} expectation;

/* The textbook has only the interior-point method, and its answer comes first. */
static void expect_the_textbooks_model(const hb_problem *whole, const hb_answer *answer, void *context) {
    expectation *expected = context;
    if (!expected->textbook.array_count) {
        expected->textbook = *answer;
        return;
    }
    const double *ours = array_of(answer, "decision"), *theirs = array_of(&expected->textbook, "decision");
    for (int64_t i = 0; i < hb_problem_queries(whole)->rows * hb_svm_outputs(whole); i++) {
        assert_near(ours[i], theirs[i], 1e-4);
    }
    const double rounds = hb_answer_metric(answer, "iterations") / (double)hb_svm_machines(whole);
    HB_REQUIRE(rounds >= expected->least_rounds && rounds <= expected->most_rounds, "%g iterations", rounds);
}

static void conform_in(hb_problem problem, double least_rounds, double most_rounds) {
    expectation expected = {.least_rounds = least_rounds, .most_rounds = most_rounds};
    problem.params.values[HB_SVM_METHOD] = HB_SVM_SMO;
    hb_conform(&hb_svm, problem, (hb_trial){.expect = expect_the_textbooks_model, .context = &expected});
}

/* The interior-point method takes nine iterations or more on each of these. */
void hb_svm_smo_finds_few_support_vectors_in_few_rounds(void **state) {
    (void)state;
    conform_in(problem_of("blobs:rows=700,cols=21,classes=2,test=20", "rank=61"), 2, 6);
    conform_in(problem_of("blobs:rows=400,cols=16,classes=4,unequal=1,test=20", "rank=48 C=10"), 2, 6);
    conform_in(problem_of("blobs:rows=300,cols=16,classes=3,test=20", "rank=48 multiclass=ovr"), 2, 6);
    conform_in(problem_of("blobs:rows=150,cols=8,classes=2,duplicates=0.5", "rank=60"), 2, 6);
}

/* With so small a C, every dual is at a bound. */
void hb_svm_smo_takes_the_middle_bias(void **state) {
    (void)state;
    hb_problem problem = problem_of("blobs:rows=60,cols=4,classes=2", "C=0.001");
    for (int r = 0; r < 60; r++) {
        ((int32_t *)problem.train.labels)[r] = r % 3 == 0;
    }
    conform_in(problem, 1, 6);
}

/* In the second problem two classes coincide, and the third lies apart. */
void hb_svm_smo_leaves_many_support_vectors_to_the_interior_point_method(void **state) {
    (void)state;
    conform_in(problem_of("blobs:rows=600,cols=6,classes=2,spread=0.1", "rank=24"), 7, 30);
    hb_problem problem = problem_of("blobs:rows=600,cols=6,classes=3,spread=0", "rank=24");
    for (int i = 0; i < 600 * 6; i++) {
        ((float *)problem.train.values)[i] += problem.train.labels[i / 6] == 1 ? 5 : 0;
    }
    conform_in(problem, 4, 8);
}

/* The factor is larger than the cap, and a set's matrix fits under it. */
void hb_svm_smo_keeps_a_cap(void **state) {
    (void)state;
    hb_conform(&hb_svm, problem_of("blobs:rows=2500,cols=12,classes=2,test=20", "rank=16 method=smo"),
               (hb_trial){.device_memory = 256 << 10});
}

static hb_svm_method default_method(const char *data, const char *params) {
    hb_problem problem = problem_of(data, params);
    assert_ok(hb_svm.prepare(&problem));
    return (hb_svm_method)problem.params.values[HB_SVM_METHOD];
}

void hb_svm_smo_is_the_default_for_large_rbf_problems(void **state) {
    (void)state;
    const char *data = "blobs:rows=600,cols=4,classes=2";
    assert_int_equal(default_method(data, ""), HB_SVM_SMO);
    assert_int_equal(default_method(data, "rank=511"), HB_SVM_INTERIOR);
    assert_int_equal(default_method(data, "C=1000"), HB_SVM_INTERIOR);
    assert_int_equal(default_method(data, "kernel=poly"), HB_SVM_INTERIOR);
    assert_int_equal(default_method("iris", ""), HB_SVM_INTERIOR);
}
