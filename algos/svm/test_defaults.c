/* The tests of what the defaults choose: pairs of classes, the basis, the rank and the precision. */
#include "algos/svm/sweep.h"
#include "algos/svm/testing.h"

static void expect_accuracy_of(hb_problem problem, double least, double most) {
    hb_conform(&hb_svm, problem, (hb_trial){.expect = expect_accuracy, .context = (double[]){least, most}});
}

/* No line parts a middle class from the rest. The 300 pairs take several batches. */
void hb_svm_classes_on_a_grid_are_told_apart_in_pairs(void **state) {
    (void)state;
    hb_problem problem = problem_of("blobs:rows=250,cols=2,classes=25,spread=0", "kernel=linear");
    for (int r = 0; r < 250; r++) {
        const div_t place = div(problem.train.labels[r], 5);
        ((float *)problem.train.values)[2 * r] += (float)(7 * place.quot);
        ((float *)problem.train.values)[2 * r + 1] += (float)(7 * place.rem);
    }
    expect_accuracy_of(problem, 0.98, 1);
    problem.params.values[HB_SVM_MULTICLASS] = HB_SVM_ONE_AGAINST_REST;
    expect_accuracy_of(problem, 0, 0.6);
}

static void expect_same_decisions(const hb_problem *whole, const hb_answer *answer, void *context) {
    const double *ours = array_of(answer, "decision"), *theirs = array_of(context, "decision");
    for (int64_t i = 0; i < hb_problem_queries(whole)->rows * hb_svm_outputs(whole); i++) {
        assert_near(ours[i], theirs[i], 1e-4);
    }
}

/* Pairs have rows on both sides of the rank, and some rows repeat. */
void hb_svm_small_pairs_are_compressed(void **state) {
    (void)state;
    const char *const params[] = {"rank=64", "rank=70 predict=psvm C=10"};
    for (size_t i = 0; i < HB_COUNT(params); i++) {
        hb_problem problem = problem_of("blobs:rows=165,cols=6,classes=5,spread=0.6,test=30", params[i]);
        memcpy((float *)problem.train.values, problem.train.values + 60, 60 * sizeof(float));
        hb_answer textbook = hb_test_textbook(&hb_svm, &problem);
        hb_conform(&hb_svm, problem, (hb_trial){.expect = expect_same_decisions, .context = &textbook});
    }
}

static void expect_no_empty_class(const hb_problem *whole, const hb_answer *answer, void *context) {
    (void)context;
    for (int64_t q = 0; q < whole->test.rows; q++) {
        assert_int_equal(((const int32_t *)array_of(answer, "labels"))[q] % 2, 1);
    }
}

void hb_svm_classes_without_rows_never_win(void **state) {
    (void)state;
    for (int strategy = HB_SVM_ONE_AGAINST_ONE; strategy <= HB_SVM_ONE_AGAINST_REST; strategy++) {
        hb_problem problem = problem_of("blobs:rows=40,cols=3,classes=3,test=30", "kernel=linear");
        for (int r = 0; r < 40; r++) {
            ((int32_t *)problem.train.labels)[r] = 2 * problem.train.labels[r] + 1;
        }
        problem.classes = 7;
        problem.params.values[HB_SVM_MULTICLASS] = strategy;
        hb_conform(&hb_svm, problem, (hb_trial){.expect = expect_no_empty_class});
    }
}

void hb_svm_a_shift_changes_no_linear_decision(void **state) {
    (void)state;
    for (int classes = 2; classes <= 3; classes++) {
        hb_problem problem =
            problem_of(classes == 2 ? "blobs:rows=300,cols=3,classes=2" : "blobs:rows=90,cols=3,classes=3",
                       "kernel=linear");
        float *values = (float *)problem.train.values;
        for (int64_t r = 0; r < problem.train.rows; r++) {
            values[3 * r] = roundf(values[3 * r]); /* which the shift leaves exact */
        }
        hb_problem near = problem;
        hb_answer unshifted = hb_test_textbook(&hb_svm, &near);
        assert_false(hb_svm_by_features(&near));
        for (int64_t r = 0; r < problem.train.rows; r++) {
            values[3 * r] += 5e6f;
        }
        problem.params.values[HB_SVM_PREDICT] = classes == 2 ? HB_SVM_BY_PIVOTS : HB_SVM_BY_PSVM;
        hb_conform(&hb_svm, problem,
                   (hb_trial){.expect = expect_same_decisions, .context = &unshifted, .sparse_twin = true});
    }
}

void hb_svm_badly_scaled_columns_choose_their_basis(void **state) {
    (void)state;
    hb_problem problem = problem_of("blobs:rows=400,cols=5,classes=2", "kernel=linear");
    float *values = (float *)problem.train.values;
    for (int i = 0; i < 400 * 5; i++) {
        values[i] = expf(2 * values[i]) * (i % 5 == 1 ? 1e5f : 0.1f);
    }
    hb_problem poly = problem, narrow = problem;
    expect_accuracy_of(problem, 0.7, 1);
    poly.params.values[HB_SVM_KERNEL] = HB_SVM_POLY;
    hb_conform(&hb_svm, poly, (hb_trial){0});

    hb_answer answer = hb_test_textbook(&hb_svm, &problem);
    ((double *)array_of(&answer, "beta"))[0] *= 1.01;
    hb_assert_rejected(&hb_svm, &problem, &answer, "duality gap");
    narrow.params.values[HB_SVM_RANK] = 4;
    assert_fails(hb_svm.prepare(&narrow), HB_BAD_INPUT, "feature 2 reaches");
    poly.params.values[HB_SVM_BASIS] = HB_SVM_FEATURES;
    assert_fails(hb_svm.prepare(&poly), HB_BAD_INPUT, "basis=features needs kernel=linear");
}

/* The context is the most mixed iterations that any variant took, as a share of all. */
static void note_mixed_share(const hb_problem *whole, const hb_answer *answer, void *context) {
    (void)whole;
    double *most = context;
    *most =
        fmax(*most, hb_answer_metric(answer, "mixed_iterations") / hb_answer_metric(answer, "iterations"));
}

void hb_svm_light_rows_need_no_float64(void **state) {
    (void)state;
    hb_exec_options setups[HB_MAX_SETUPS];
    bool mixes = hb_test_setups(false, setups) && setups[0].comm.rank == 0; /* rank 0 sees the answers */
#if HB_HAVE_CUDA
    mixes = mixes && (setups[0].sim || hb_svm_has_tensor_gram());
#endif
    double share = 0;
    const hb_trial trial = {.expect = note_mixed_share, .context = &share};
    hb_conform(&hb_svm, problem_of("blobs:rows=600,cols=9,classes=3,spread=0.4", "rank=131"), trial);
    assert_near(share, mixes, 0);
    share = 0; /* Here the rows are nearly parallel, and narrowing loses their differences. */
    hb_problem problem =
        problem_of("blobs:rows=300,cols=130,classes=2,spread=0.1", "kernel=linear basis=pivots");
    for (int i = 0; i < 300 * 130; i++) {
        ((float *)problem.train.values)[i] += 300;
    }
    hb_conform(&hb_svm, problem, trial);
    HB_REQUIRE(share < 1, "no iteration was in float64");
}

/* Most rows are all zeros, and lie on the margin. */
void hb_svm_copies_on_the_margin_converge(void **state) {
    (void)state;
    hb_conform(&hb_svm, problem_of("blobs:rows=4000,cols=4,ones=0.03,unequal=3,classes=2,test=20", ""),
               (hb_trial){0});
    hb_conform(&hb_svm, problem_of("blobs:rows=4000,cols=4,ones=0.03,unequal=3,classes=3,test=20", ""),
               (hb_trial){0});
}

static void conform_on_awkward_tables(int first, int end) {
    const char *const params[] = {"",
                                  "kernel=linear",
                                  "kernel=poly",
                                  "kernel=poly coef0=1 degree=2",
                                  "kernel=linear multiclass=ovr",
                                  "method=smo",
                                  "kernel=poly method=smo"};
    for (int seed = first; seed < end; seed++) {
        hb_problem problem = hb_test_awkward_problem(&hb_svm, seed, params[seed % HB_COUNT(params)]);
        problem.params.values[HB_SVM_C] = pow(100, hb_test_choice(seed, 100, 3) - 1);
        hb_conform(&hb_svm, problem, (hb_trial){.may_not_converge = true, .sparse_twin = seed % 4 == 0});
        if (seed % HB_COUNT(params) == 0) {
            problem.params.values[HB_SVM_BASIS] = HB_SVM_SUPPORT;
            hb_conform(&hb_svm, problem, (hb_trial){.may_not_converge = true});
        }
    }
}

void hb_svm_awkward_tables_converge_or_say_so(void **state) {
    (void)state;
    conform_on_awkward_tables(0, 21);
}

void slow_svm_many_awkward_tables(void **state) {
    (void)state;
    conform_on_awkward_tables(21, 2000);
}

static void expect_pivot_count(const hb_problem *whole, const hb_answer *answer, void *context) {
    (void)whole;
    assert_near(hb_answer_metric(answer, "pivot_count"), *(const int *)context, 0);
}

void large_svm_the_default_rank_follows_the_spectrum(void **state) {
    (void)state;
    hb_problem text = problem_of("topics:rows=1300,cols=5000,nonzeros=20,test=20", "C=0.01");
    hb_problem smooth = problem_of("blobs:rows=1300,cols=8,classes=2,test=20", "iters=1");
    hb_conform(&hb_svm, text,
               (hb_trial){.expect = expect_pivot_count, .context = &(int){1300}, .large = true});
    hb_conform(
        &hb_svm, smooth,
        (hb_trial){
            .expect = expect_pivot_count, .context = &(int){1024}, .large = true, .may_not_converge = true});

    text = problem_of("topics:rows=2000,cols=5000,nonzeros=20,test=20", "iters=1");
    assert_ok(hb_svm.prepare(&text));
    hb_problem hasty = text;
    hasty.params.values[HB_SVM_RESIDUAL] = 1;
    const hb_answer answer = hb_test_run_once(&hb_svm, &hasty);
    hb_assert_rejected(&hb_svm, &text, &answer, "stops at 1024 pivots");
}
