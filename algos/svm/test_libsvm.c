/* The tests that hold a full rank to LIBSVM's answer. */
#include "algos/svm/testing.h"

#include <stdio.h>
#include <svm.h>

typedef struct {
    double objective;
    double *decisions; /* for each query, positive for the second class */
} libsvm_answer;

static void stay_silent(const char *text) {
    (void)text;
}

static struct svm_node **nodes_of(const hb_matrix *rows) {
    struct svm_node **starts, *nodes;
    assert_ok(hb_arena_alloc(hb_test_arena(), rows->rows, sizeof(void *), &starts));
    assert_ok(HB_NEW(hb_test_arena(), nodes, rows->rows * (rows->cols + 1)));
    for (int64_t r = 0; r < rows->rows; r++) {
        starts[r] = nodes;
        for (int c = 0; c < rows->cols; c++) {
            *nodes++ = (struct svm_node){c + 1, rows->values[r * rows->cols + c]};
        }
        *nodes++ = (struct svm_node){.index = -1};
    }
    return starts;
}

/* ½αᵀQα - Σα, where Qα comes from the decision values at the support vectors. */
static double objective_of(const struct svm_model *model) {
    double objective = 0;
    for (int i = 0; i < model->l; i++) {
        double value;
        svm_predict_values(model, model->SV[i], &value);
        objective += model->sv_coef[0][i] * (value + model->rho[0]) / 2 - fabs(model->sv_coef[0][i]);
    }
    return objective;
}

static struct svm_model *train_libsvm(const hb_problem *whole) {
    const hb_svm_kernel kernel = hb_svm_kernel_of(whole);
    const int types[] = {[HB_SVM_RBF] = RBF, [HB_SVM_LINEAR] = LINEAR, [HB_SVM_POLY] = POLY};
    const struct svm_parameter settings = {.svm_type = C_SVC,
                                           .kernel_type = types[kernel.kind],
                                           .degree = kernel.degree,
                                           .gamma = kernel.gamma,
                                           .coef0 = kernel.coef0,
                                           .cache_size = 16,
                                           .eps = 1e-7,
                                           .C = whole->params.values[HB_SVM_C],
                                           .shrinking = 1};
    struct svm_problem problem = {.l = (int)whole->train.rows, .x = nodes_of(&whole->train)};
    assert_ok(HB_NEW(hb_test_arena(), problem.y, problem.l));
    for (int i = 0; i < problem.l; i++) {
        problem.y[i] = whole->train.labels[i];
    }
    svm_set_print_string_function(stay_silent);
    return svm_train(&problem, &settings);
}

static libsvm_answer ask_libsvm(const hb_problem *whole) {
    struct svm_model *model = train_libsvm(whole);
    const hb_matrix *queries = hb_problem_queries(whole);
    struct svm_node **nodes = nodes_of(queries);
    libsvm_answer answer = {.objective = objective_of(model)};
    assert_ok(HB_NEW(hb_test_arena(), answer.decisions, queries->rows));
    for (int64_t q = 0; q < queries->rows; q++) {
        svm_predict_values(model, nodes[q], &answer.decisions[q]);
        answer.decisions[q] *= model->label[0] == 1 ? 1 : -1; /* LIBSVM's are positive for its first label */
    }
    svm_free_and_destroy_model(&model);
    return answer;
}

/* LIBSVM keeps its kernel in float32, which moves its answer in proportion to C. */
static void expect_libsvm(const hb_problem *whole, const hb_answer *answer, void *context) {
    const libsvm_answer *theirs = context;
    const double *decisions = array_of(answer, "decision");
    const double tolerance = 1e-4 + 2e-6 * whole->params.values[HB_SVM_C];
    assert_near(hb_answer_metric(answer, "objective"), theirs->objective, 1e-6 * fabs(theirs->objective));
    for (int64_t q = 0; q < hb_problem_queries(whole)->rows; q++) {
        assert_near(decisions[q], theirs->decisions[q], tolerance * (1 + fabs(decisions[q])));
    }
}

static void conform_to_libsvm(hb_problem problem) {
    assert_ok(hb_svm.prepare(&problem));
    libsvm_answer theirs = ask_libsvm(&problem);
    hb_conform(&hb_svm, problem, (hb_trial){.expect = expect_libsvm, .context = &theirs});
}

void hb_svm_full_rank_is_libsvm_at_every_c(void **state) {
    (void)state;
    const char *const kernels[] = {"kernel=rbf", "kernel=linear", "kernel=poly coef0=1 degree=2"};
    for (int power = -2; power <= 3; power++) {
        char params[64];
        snprintf(params, sizeof params, "C=1e%d %s", power, kernels[(power + 2) % 3]);
        conform_to_libsvm(problem_of("blobs:rows=90,cols=5,classes=2,spread=0.5,test=40", params));
        /* Equal classes: at small C no row lies on the margin, and the bias is not unique. */
        snprintf(params, sizeof params, "C=1e%d predict=%s", power, power % 2 ? "psvm" : "pivots");
        conform_to_libsvm(two_classes_of("iris", 1, 2, params));
    }
}

void hb_svm_repeated_rows_and_one_sorted_column(void **state) {
    (void)state;
    enum { ROWS = 300 };
    static float values[ROWS];
    static int32_t labels[ROWS];
    for (int r = 0; r < ROWS; r++) {
        values[r] = (float)r / 10;
        labels[r] = r / 70 % 2 != (r % 11 == 0);
    }
    conform_to_libsvm(hb_test_problem(&hb_svm, hb_matrix_of(values, labels, ROWS, 1), 2, "C=10"));
    for (int r = 0; r < ROWS; r++) {
        values[r] = (float)(r % 14 * (r % 14) % 17);
        labels[r] = (r / 2 % 7 < 3) != (r % 13 == 0);
    }
    conform_to_libsvm(hb_test_problem(&hb_svm, hb_matrix_of(values, labels, ROWS / 2, 2), 2, "C=10"));
}

void hb_svm_a_huge_c_has_libsvms_accuracy(void **state) {
    (void)state;
    hb_problem problem = problem_of("blobs:rows=150,cols=4,classes=2,spread=0.5,test=200", "C=1e5");
    assert_ok(hb_svm.prepare(&problem));
    const libsvm_answer theirs = ask_libsvm(&problem);
    int right = 0;
    for (int q = 0; q < 200; q++) {
        right += (theirs.decisions[q] > 0) == problem.test.labels[q];
    }
    double range[] = {right / 200.0, right / 200.0};
    hb_conform(&hb_svm, problem, (hb_trial){.expect = expect_accuracy, .context = range});
}

void hb_svm_fewer_rows_than_ranks_and_nothing_to_factor(void **state) {
    (void)state;
    static const float rows[] = {1, 2, 3, 5}, zeros[6] = {0};
    static const int32_t labels[] = {0, 1, 1};
    conform_to_libsvm(hb_test_problem(&hb_svm, hb_matrix_of(rows, labels, 2, 2), 2, "predict=psvm"));
    conform_to_libsvm(hb_test_problem(&hb_svm, hb_matrix_of(zeros, labels, 3, 2), 2, "kernel=linear"));
    conform_to_libsvm(hb_test_problem(&hb_svm, hb_matrix_of(zeros, labels, 3, 2), 2, ""));
}

static void expect_labels(const hb_problem *whole, const hb_answer *answer, void *context) {
    assert_memory_equal(array_of(answer, "labels"), context, (size_t)whole->train.rows * sizeof(int32_t));
}

void hb_svm_pairs_vote_as_libsvms_do(void **state) {
    (void)state;
    for (int kind = HB_SVM_RBF; kind <= HB_SVM_LINEAR; kind++) {
        hb_problem problem = problem_of("iris", "");
        problem.params.values[HB_SVM_KERNEL] = kind;
        assert_ok(hb_svm.prepare(&problem));
        struct svm_model *model = train_libsvm(&problem);
        struct svm_node **nodes = nodes_of(&problem.train);
        int32_t labels[150];
        for (int r = 0; r < 150; r++) {
            labels[r] = (int32_t)svm_predict(model, nodes[r]);
        }
        svm_free_and_destroy_model(&model);
        hb_conform(&hb_svm, problem, (hb_trial){.expect = expect_labels, .context = labels});
    }
}
