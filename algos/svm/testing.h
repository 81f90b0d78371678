/* What the SVM's test files share. */
#pragma once

#include "algos/classifier_testing.h"
#include "algos/svm/svm.h"

static inline hb_problem problem_of(const char *data, const char *params) {
    return hb_test_dataset(&hb_svm, data, params);
}

static inline void *array_of(const hb_answer *answer, const char *name) {
    const hb_array *array = hb_answer_find(answer, name);
    HB_REQUIRE(array, "the answer has no %s", name);
    return array->data;
}

static inline double accuracy_of(const hb_problem *whole, const hb_answer *answer) {
    const hb_matrix *queries = hb_problem_queries(whole);
    const int32_t *labels = array_of(answer, "labels");
    int64_t right = 0;
    for (int64_t q = 0; q < queries->rows; q++) {
        right += labels[q] == queries->labels[q];
    }
    return (double)right / (double)queries->rows;
}

/* The rows of two classes, as classes 0 and 1. */
static inline hb_matrix pair_of(hb_matrix all, int first, int second) {
    float *values;
    int32_t *labels;
    int64_t rows = 0;
    assert_ok(HB_NEW(hb_test_arena(), values, all.rows * all.cols));
    assert_ok(HB_NEW(hb_test_arena(), labels, all.rows));
    for (int64_t r = 0; r < all.rows; r++) {
        if (all.labels[r] == first || all.labels[r] == second) {
            memcpy(values + rows * all.cols, all.values + r * all.cols, (size_t)all.cols * sizeof *values);
            labels[rows++] = all.labels[r] == second;
        }
    }
    return hb_matrix_of(values, labels, rows, all.cols);
}

static inline hb_problem two_classes_of(const char *data, int first, int second, const char *params) {
    hb_problem problem = problem_of(data, params);
    problem.train = pair_of(problem.train, first, second);
    problem.test = problem.test.rows ? pair_of(problem.test, first, second) : problem.test;
    problem.classes = 2;
    return problem;
}

static inline void expect_accuracy(const hb_problem *whole, const hb_answer *answer, void *context) {
    const double *range = context, accuracy = accuracy_of(whole, answer);
    HB_REQUIRE(accuracy >= range[0] && accuracy <= range[1], "the accuracy is %.4f", accuracy);
}

/* In test_libsvm.c. */
void hb_svm_pairs_vote_as_libsvms_do(void **state);
void hb_svm_full_rank_is_libsvm_at_every_c(void **state);
void hb_svm_repeated_rows_and_one_sorted_column(void **state);
void hb_svm_a_huge_c_has_libsvms_accuracy(void **state);
void hb_svm_fewer_rows_than_ranks_and_nothing_to_factor(void **state);

/* In test_defaults.c. */
void hb_svm_classes_on_a_grid_are_told_apart_in_pairs(void **state);
void hb_svm_small_pairs_are_compressed(void **state);
void hb_svm_classes_without_rows_never_win(void **state);
void hb_svm_a_shift_changes_no_linear_decision(void **state);
void hb_svm_badly_scaled_columns_choose_their_basis(void **state);
void hb_svm_light_rows_need_no_float64(void **state);
void hb_svm_copies_on_the_margin_converge(void **state);
void hb_svm_awkward_tables_converge_or_say_so(void **state);
void large_svm_the_default_rank_follows_the_spectrum(void **state);
void slow_svm_many_awkward_tables(void **state);

/* In test_smo.c. */
void hb_svm_smo_finds_few_support_vectors_in_few_rounds(void **state);
void hb_svm_smo_takes_the_middle_bias(void **state);
void hb_svm_smo_leaves_many_support_vectors_to_the_interior_point_method(void **state);
void hb_svm_smo_keeps_a_cap(void **state);
void hb_svm_smo_is_the_default_for_large_rbf_problems(void **state);

/* In test_support.c. */
void hb_svm_support_vectors_give_the_full_rank_model(void **state);
void hb_svm_support_vectors_may_outnumber_a_working_set(void **state);
void hb_svm_small_sets_get_more_rounds(void **state);
void hb_svm_support_vectors_come_from_both_sides(void **state);
void large_svm_support_vectors_in_several_rounds(void **state);
void hb_svm_the_check_holds_support_vectors_to_the_exact_kernel(void **state);
void hb_svm_few_support_vectors_need_no_factor(void **state);
