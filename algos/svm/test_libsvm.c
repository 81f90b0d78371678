#include "algos/svm/test_libsvm.h"
#include "algos/conformance.h"

#include <svm.h>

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

hb_libsvm_answer hb_ask_libsvm(const hb_problem *whole) {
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
    struct svm_model *model = svm_train(&problem, &settings);

    const hb_matrix *queries = hb_problem_queries(whole);
    struct svm_node **nodes = nodes_of(queries);
    hb_libsvm_answer answer = {.objective = objective_of(model)};
    assert_ok(HB_NEW(hb_test_arena(), answer.decisions, queries->rows));
    for (int64_t q = 0; q < queries->rows; q++) {
        svm_predict_values(model, nodes[q], &answer.decisions[q]);
        answer.decisions[q] *= model->label[0] == 1 ? 1 : -1; /* LIBSVM's are positive for its first label */
    }
    svm_free_and_destroy_model(&model);
    return answer;
}
