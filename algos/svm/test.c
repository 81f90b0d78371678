#include "algos/svm/testing.h"

/* The context is the first answer seen, which starts empty. */
static void expect_the_same_model(const hb_problem *whole, const hb_answer *answer, void *context) {
    hb_answer *first = context;
    *first = first->array_count ? *first : *answer;
    const double count = hb_answer_metric(first, "pivot_count");
    assert_near(hb_answer_metric(answer, "pivot_count"), count, 0);
    assert_memory_equal(array_of(answer, "pivots"), array_of(first, "pivots"),
                        (size_t)count * sizeof(int64_t));
    const double *ours = array_of(answer, "decision"), *theirs = array_of(first, "decision");
    for (int64_t i = 0; i < hb_problem_queries(whole)->rows * hb_svm_outputs(whole); i++) {
        assert_near(ours[i], theirs[i], 1e-4 * (1 + fabs(theirs[i])));
    }
}

/* Designs differ on a GPU alone. */
static void conform_in_every_design(hb_problem problem, hb_trial trial) {
    hb_exec_options setups[HB_MAX_SETUPS];
    const bool gpu = hb_test_setups(false, setups) && !setups[0].sim;
    hb_answer first = {0};
    trial.expect = expect_the_same_model;
    trial.context = &first;
    for (int design = HB_SVM_TUNED; design <= (gpu ? HB_SVM_PLAIN : HB_SVM_TUNED); design++) {
        problem.params.values[HB_SVM_DESIGN] = design;
        hb_conform(&hb_svm, problem, trial);
    }
}

static void conform(const char *data, const char *params) {
    conform_in_every_design(problem_of(data, params), (hb_trial){0});
}

static void every_variant_takes_the_same_pivots(void **state) {
    (void)state;
    conform("blobs:rows=703,cols=9,classes=2,spread=0.4,test=50", "rank=139");
    conform("blobs:rows=400,cols=30,classes=2", "rank=33 gamma=10"); /* every residual stays 1 */
    conform("blobs:rows=400,cols=2,classes=2", "rank=40 C=100");     /* the candidates are neighbours */
    conform("blobs:rows=400,cols=3,classes=2", "rank=1");
}

static void several_classes_share_one_factor(void **state) {
    (void)state;
    conform("iris", "kernel=linear");
    conform("iris", "kernel=linear multiclass=ovr");
}

static void several_classes_in_a_truncated_factor(void **state) {
    (void)state;
    conform("blobs:rows=300,cols=6,classes=4,test=41", "kernel=poly rank=25 predict=psvm");
    conform("blobs:rows=100,cols=6,classes=3,test=41", "rank=10 predict=psvm multiclass=ovr");
    double range[] = {0.96, 1};
    hb_conform(&hb_svm, problem_of("iris", "C=10 rank=20"),
               (hb_trial){.expect = expect_accuracy, .context = range});
}

static void rows_far_from_the_origin(void **state) {
    (void)state;
    hb_problem problem = problem_of("blobs:rows=200,cols=6,classes=2", "rank=50 gamma=0.1");
    for (int i = 0; i < 200 * 6; i++) {
        ((float *)problem.train.values)[i] += 1e6f;
    }
    conform_in_every_design(problem, (hb_trial){0});
}

static void one_row_ten_million_times_longer(void **state) {
    (void)state;
    hb_problem problem = problem_of("blobs:rows=2000,cols=4,classes=2", "kernel=linear iters=40");
    ((float *)problem.train.values)[28] = 1e7f;
    hb_conform(&hb_svm, problem, (hb_trial){0});
    problem.params.values[HB_SVM_BASIS] = HB_SVM_PIVOTS;
    hb_conform(&hb_svm, problem, (hb_trial){0});
}

static void expect_finite(const hb_problem *whole, const hb_answer *answer, void *context) {
    (void)context;
    const double *decisions = array_of(answer, "decision");
    for (int64_t i = 0; i < whole->train.rows * hb_svm_outputs(whole); i++) {
        assert_true(isfinite(decisions[i]));
    }
    assert_true(isfinite(hb_answer_metric(answer, "objective")));
    assert_near(hb_answer_metric(answer, "converged"), !answer->unconverged[0], 0);
}

static void enormous_kernels_end_with_finite_answers(void **state) {
    (void)state;
    static const float rows[] = {1, 80000, 3, 80000};
    static const int32_t labels[] = {0, 1};
    const hb_trial trial = {.expect = expect_finite, .may_not_converge = true};
    const hb_matrix pair = hb_matrix_of(rows, labels, 2, 2);
    hb_conform(&hb_svm, hb_test_problem(&hb_svm, pair, 2, "kernel=poly degree=2"), trial);
    hb_conform(&hb_svm, hb_test_problem(&hb_svm, pair, 2, "kernel=poly degree=2 gamma=0.5"), trial);
}

static void expect_to_give_up(const hb_problem *whole, const hb_answer *answer, void *context) {
    expect_finite(whole, answer, context);
    HB_REQUIRE(strstr(answer->unconverged, "did not converge: after 2 iterations"), "%s",
               answer->unconverged);
}

static void a_solver_that_stops_early_says_so(void **state) {
    (void)state;
    hb_conform(&hb_svm, problem_of("iris", "iters=2 rank=10"),
               (hb_trial){.expect = expect_to_give_up, .may_not_converge = true});
}

static void streams_a_factor_four_times_its_cap(void **state) {
    (void)state;
    conform_in_every_design(problem_of("blobs:rows=2048,cols=5,classes=2,test=300", "rank=32 predict=psvm"),
                            (hb_trial){.device_memory = 2048 * 32 * sizeof(double) / 4});
}

static void a_rank_holds_only_its_share_of_the_factor(void **state) {
    (void)state;
    enum { ROWS = 6000, RANK = 32, FACTOR_BYTES = ROWS * RANK * sizeof(double) };
    hb_problem whole = problem_of("blobs:rows=6000,cols=2,classes=2", "rank=32 iters=1");
    assert_ok(hb_svm.prepare(&whole));
    hb_exec_options setups[HB_MAX_SETUPS];
    for (int i = 0, count = hb_test_setups(false, setups); i < count; i++) {
        const hb_comm *comm = &setups[i].comm;
        hb_problem shard = whole;
        shard.train = hb_matrix_shard(whole.train, comm->rank, comm->ranks);
        shard.test = hb_matrix_shard(whole.test, comm->rank, comm->ranks);
        hb_exec *exec;
        hb_answer answer;
        hb_timing timing;
        setups[i].tile_rows = 256;
        assert_ok(hb_exec_open(&setups[i], &exec));
        assert_ok(hb_algorithm_run(&hb_svm, exec, &shard, hb_test_arena(), &answer, &timing));
        hb_exec_close(exec);
        const hb_variant *variant = setups[i].variant;
        if (variant->device == HB_DEVICE_HOST ||
            variant->feed == HB_FEED_RING) { /* the factor is on the host */
            const int64_t share = FACTOR_BYTES / comm->ranks;
            assert_in_range(timing.peak_host_bytes, share, share * 3 / 2 + (400 << 10));
        }
    }
}

/* An iteration has four sweeps and one factorisation. Ranks also agree on each of its two directions. */
static void an_iteration_takes_few_round_trips(void **state) {
    (void)state;
    hb_problem whole = problem_of("blobs:rows=300,cols=4,classes=2,spread=0.3", "rank=16");
    assert_ok(hb_svm.prepare(&whole));
    hb_exec_options setups[HB_MAX_SETUPS];
    for (int i = 0, count = hb_test_setups(true, setups); i < count; i++) {
        const hb_comm *comm = &setups[i].comm;
        if (setups[i].variant->device == HB_DEVICE_HOST || setups[i].variant->feed == HB_FEED_RING) {
            continue;
        }
        hb_problem shard = whole;
        shard.train = hb_matrix_shard(whole.train, comm->rank, comm->ranks);
        hb_exec *exec;
        hb_timing timings[3];
        assert_ok(hb_exec_open(&setups[i], &exec));
        for (int run = 0; run < 3; run++) {
            shard.params.values[HB_SVM_ITERS] = 1 + run;
            assert_ok(
                hb_algorithm_run(&hb_svm, exec, &shard, hb_test_arena(), &(hb_answer){0}, &timings[run]));
        }
        hb_exec_close(exec);
        assert_int_equal(timings[2].round_trips - timings[1].round_trips, comm->ranks > 1 ? 7 : 4);
    }
}

static void impossible_problems_are_refused(void **state) {
    (void)state;
    hb_problem problem = problem_of("iris", "kernel=poly degree=50 gamma=100");
    assert_fails(hb_svm.prepare(&problem), HB_BAD_INPUT, "polynomial kernel exceeds");
    assert_fails(hb_svm.prepare(&problem), HB_BAD_INPUT, "scale the features down");
    problem.classes = 1;
    assert_fails(hb_svm.prepare(&problem), HB_BAD_INPUT, "one class");
    problem.classes = 0;
    problem.train.labels = NULL;
    assert_fails(hb_svm.prepare(&problem), HB_BAD_INPUT, "needs labels");
    const char *const bad[][2] = {{"C", "0"},    {"gamma", "-1"}, {"degree", "0"},
                                  {"rank", "0"}, {"coef0", "-1"}, {"kernel", "sigmoid"}};
    for (size_t i = 0; i < HB_COUNT(bad); i++) {
        assert_fails(hb_params_parse(&problem.params, bad[i][0], bad[i][1]), HB_BAD_INPUT, bad[i][0]);
    }
}

static void reject_with(const hb_problem *problem, const hb_answer *answer, double *place, double value,
                        const char *words) {
    const double right = *place;
    *place = value;
    hb_assert_rejected(&hb_svm, problem, answer, words);
    *place = right;
}

static void the_check_rejects_spoiled_answers(void **state) {
    (void)state;
    hb_problem problem = two_classes_of("iris", 1, 2, "rank=8");
    hb_answer answer = hb_test_textbook(&hb_svm, &problem);
    double *decision = array_of(&answer, "decision"), *duals = array_of(&answer, "duals");
    double *beta = array_of(&answer, "beta"), *bias = array_of(&answer, "bias");
    reject_with(&problem, &answer, &decision[7], decision[7] * 1.000001, "1 of 100 checked rows");
    reject_with(&problem, &answer, &decision[7], -decision[7], "row 7's label");
    reject_with(&problem, &answer, &duals[0], -1.5, "outside");
    reject_with(&problem, &answer, &duals[0], duals[0] < -0.5 ? -0.1 : -0.9, "duals sum to");
    reject_with(&problem, &answer, &beta[3], beta[3] + 0.01, "duality gap");
    reject_with(&problem, &answer, bias, NAN, "duality gap");
    reject_with(&problem, &answer, &answer.metrics[0].value, answer.metrics[0].value * 1.00001, "objective");
    reject_with(&problem, &answer, &answer.metrics[3].value, 0, "residual_trace");
    reject_with(&problem, &answer, &problem.params.values[HB_SVM_RANK], 9, "stops at 8 pivots");
    reject_with(&problem, &answer, &problem.params.values[HB_SVM_RANK], 7, "more than the rank");
    reject_with(&problem, &answer, &problem.params.values[HB_SVM_PREDICT], HB_SVM_BY_PSVM, "not the model's");
    *(int64_t *)array_of(&answer, "pivots") = 100;
    hb_assert_rejected(&hb_svm, &problem, &answer, "no training row");
    hb_assert_rejected(&hb_svm, &problem, &(hb_answer){0}, "missing");

    hb_problem pairs = problem_of("iris", "rank=8");
    answer = hb_test_textbook(&hb_svm, &pairs);
    decision = array_of(&answer, "decision");
    reject_with(&pairs, &answer, &decision[0], decision[0] + 1, "1 of 150 checked rows");
    reject_with(&pairs, &answer, &decision[1], decision[1] + 1e-6, "1 of 150 checked rows");
    reject_with(&pairs, &answer, array_of(&answer, "duals"), 1e-3, "outside");
    reject_with(&pairs, &answer, (double *)array_of(&answer, "bias") + 2, 7, "duality gap");

    problem.params.values[HB_SVM_ITERS] = 5;
    answer = hb_test_textbook(&hb_svm, &problem);
    hb_assert_rejected(&hb_svm, &problem, &answer, "duality gap");
}

/* Trains on the first rows alone. The others get duals of 0. */
static hb_answer run_on_first_rows(hb_problem problem, int64_t rows) {
    const int64_t total = problem.train.rows;
    problem.train.rows = problem.train.total = rows;
    hb_answer answer = hb_test_run_once(&hb_svm, &problem);
    hb_array *duals = (hb_array *)hb_answer_find(&answer, "duals");
    double *padded;
    assert_ok(HB_NEW(hb_test_arena(), padded, total));
    duals->data = memcpy(padded, duals->data, (size_t)rows * sizeof *padded);
    duals->rows = total;
    return answer;
}

static void the_check_rejects_shortcuts_in_the_shared_loop(void **state) {
    (void)state;
    hb_problem problem = problem_of("blobs:rows=20k,cols=8,classes=2,spread=0.4,test=100", "rank=24");
    assert_ok(hb_svm.prepare(&problem));
    hb_answer answer = hb_test_run_once(&hb_svm, &problem);
    hb_verdict verdict;
    assert_ok(hb_algorithm_check(&hb_svm, &problem, &answer, 1, &verdict));
    assert_string_equal(verdict.wrong, "");
    HB_REQUIRE(strstr(verdict.covered, "pivots against 1000 of them"), "%s", verdict.covered);

    hb_problem hasty = problem; /* stops where a looser tolerance would */
    hasty.params.values[HB_SVM_ITERS] = hb_answer_metric(&answer, "iterations") - 4;
    answer = hb_test_run_once(&hb_svm, &hasty);
    hb_assert_rejected(&hb_svm, &problem, &answer, "duality gap");
    hasty = problem;
    hasty.params.values[HB_SVM_RANK]--;
    answer = hb_test_run_once(&hb_svm, &hasty);
    hb_assert_rejected(&hb_svm, &problem, &answer, "stops at 23 pivots");
    answer = run_on_first_rows(problem, 19980);
    hb_assert_rejected(&hb_svm, &problem, &answer, "duality gap");

    for (int64_t i = 19000 * 8; i < 20000 * 8; i++) { /* now the skipped rows hold the best pivots */
        ((float *)problem.train.values)[i] += 50;
    }
    problem.params.values[HB_SVM_RANK] = 64;
    problem.params.values[HB_SVM_GAMMA] = 0.01;
    answer = run_on_first_rows(problem, 19000);
    hb_assert_rejected(&hb_svm, &problem, &answer, "passed over");
}

static void large_iris_at_degree_seven(void **state) {
    (void)state;
    hb_conform(&hb_svm, problem_of("iris", "kernel=poly degree=7 gamma=4000"),
               (hb_trial){.expect = expect_finite, .may_not_converge = true});
}

static void large_several_blocks_and_tiles(void **state) {
    (void)state;
    conform_in_every_design(problem_of("blobs:rows=3001,cols=20,classes=2,spread=0.3", "rank=301"),
                            (hb_trial){.large = true});
}

/* LIBSVM reaches 0.867 with the whole kernel. */
static void slow_fashion_mnist_shirts(void **state) {
    (void)state;
    double range[] = {0.855, 1};
    hb_conform(&hb_svm, two_classes_of("fashion-mnist", 0, 6, ""),
               (hb_trial){.expect = expect_accuracy, .context = range, .large = true});
}

static void slow_a_rank_beyond_the_fused_kernels(void **state) {
    (void)state;
    conform_in_every_design(
        problem_of("blobs:rows=2500,cols=20,classes=2,spread=0.3", "rank=2100 method=interior"),
        (hb_trial){.large = true});
}

static void slow_more_values_than_32_bits_count(void **state) {
    (void)state;
    hb_conform(&hb_svm, problem_of("blobs:rows=17e6,cols=128,classes=2,spread=0.1", "kernel=linear C=0.001"),
               (hb_trial){.large = true});
}

HB_CONFORMANCE_MAIN(
    cmocka_unit_test(hb_svm_full_rank_is_libsvm_at_every_c),
    cmocka_unit_test(hb_svm_repeated_rows_and_one_sorted_column),
    cmocka_unit_test(hb_svm_pairs_vote_as_libsvms_do), cmocka_unit_test(hb_svm_a_huge_c_has_libsvms_accuracy),
    cmocka_unit_test(every_variant_takes_the_same_pivots), cmocka_unit_test(several_classes_share_one_factor),
    cmocka_unit_test(several_classes_in_a_truncated_factor),
    cmocka_unit_test(hb_svm_fewer_rows_than_ranks_and_nothing_to_factor),
    cmocka_unit_test(rows_far_from_the_origin), cmocka_unit_test(one_row_ten_million_times_longer),
    cmocka_unit_test(enormous_kernels_end_with_finite_answers),
    cmocka_unit_test(a_solver_that_stops_early_says_so),
    cmocka_unit_test(streams_a_factor_four_times_its_cap),
    cmocka_unit_test(a_rank_holds_only_its_share_of_the_factor),
    cmocka_unit_test(an_iteration_takes_few_round_trips), cmocka_unit_test(impossible_problems_are_refused),
    cmocka_unit_test(the_check_rejects_spoiled_answers),
    cmocka_unit_test(the_check_rejects_shortcuts_in_the_shared_loop),
    cmocka_unit_test(hb_svm_classes_on_a_grid_are_told_apart_in_pairs),
    cmocka_unit_test(hb_svm_small_pairs_are_compressed),
    cmocka_unit_test(hb_svm_classes_without_rows_never_win),
    cmocka_unit_test(hb_svm_a_shift_changes_no_linear_decision),
    cmocka_unit_test(hb_svm_badly_scaled_columns_choose_their_basis),
    cmocka_unit_test(hb_svm_light_rows_need_no_float64),
    cmocka_unit_test(hb_svm_copies_on_the_margin_converge),
    cmocka_unit_test(hb_svm_awkward_tables_converge_or_say_so),
    cmocka_unit_test(hb_svm_smo_finds_few_support_vectors_in_few_rounds),
    cmocka_unit_test(hb_svm_smo_takes_the_middle_bias),
    cmocka_unit_test(hb_svm_smo_leaves_many_support_vectors_to_the_interior_point_method),
    cmocka_unit_test(hb_svm_smo_keeps_a_cap),
    cmocka_unit_test(hb_svm_smo_is_the_default_for_large_rbf_problems),
    cmocka_unit_test(hb_svm_support_vectors_give_the_full_rank_model),
    cmocka_unit_test(hb_svm_support_vectors_may_outnumber_a_working_set),
    cmocka_unit_test(hb_svm_small_sets_get_more_rounds),
    cmocka_unit_test(hb_svm_support_vectors_come_from_both_sides),
    cmocka_unit_test(large_svm_support_vectors_in_several_rounds),
    cmocka_unit_test(hb_svm_the_check_holds_support_vectors_to_the_exact_kernel),
    cmocka_unit_test(hb_svm_few_support_vectors_need_no_factor),
    cmocka_unit_test(large_svm_the_default_rank_follows_the_spectrum),
    cmocka_unit_test(slow_svm_many_awkward_tables), cmocka_unit_test(large_iris_at_degree_seven),
    cmocka_unit_test(large_several_blocks_and_tiles), cmocka_unit_test(slow_fashion_mnist_shirts),
    cmocka_unit_test(slow_a_rank_beyond_the_fused_kernels),
    cmocka_unit_test(slow_more_values_than_32_bits_count))
