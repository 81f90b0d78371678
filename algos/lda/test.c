#include "algos/classifier_testing.h"
#include "algos/lda/kernels.h"
#include "algos/lda/lda.h"

#include <cblas.h>
#include <lapacke.h>

typedef struct {
    int count;
    const double *eigenvalues; /* the first `count`; NaN where any will do */
    double tolerance;          /* relative to the largest, or to 1 if that is more */
    const int32_t *labels;
    double accuracy; /* or 0 */
} expectation;

static double *array_of(const hb_problem *whole, const hb_answer *answer, const char *name) {
    const int64_t components = (int64_t)whole->params.values[HB_LDA_COMPONENTS];
    double *vector = hb_answer_array(answer, name, HB_FLOAT64, components, 0);
    return vector ? vector : hb_answer_array(answer, name, HB_FLOAT64, whole->train.cols, components);
}

static int32_t *labels_of(const hb_problem *whole, const hb_answer *answer) {
    return hb_answer_array(answer, "labels", HB_INT32, hb_problem_queries(whole)->rows, 0);
}

static void meet(const hb_problem *whole, const hb_answer *answer, void *context) {
    const expectation *expected = context;
    const hb_matrix *queries = hb_problem_queries(whole);
    const double *eigenvalues = array_of(whole, answer, "eigenvalues");
    const int32_t *labels = labels_of(whole, answer);
    for (int i = 0; i < expected->count; i++) {
        if (!isnan(expected->eigenvalues[i])) {
            assert_near(eigenvalues[i], expected->eigenvalues[i],
                        expected->tolerance * fmax(1, expected->eigenvalues[0]));
        }
    }
    if (expected->labels) {
        assert_memory_equal(labels, expected->labels, (size_t)queries->rows * sizeof *labels);
    }
    if (expected->accuracy > 0) {
        int64_t right = 0;
        for (int64_t row = 0; row < queries->rows; row++) {
            right += labels[row] == queries->labels[row];
        }
        assert_near((double)right / (double)queries->rows, expected->accuracy, 5e-5);
    }
}

static void conform_by_each_method(hb_problem problem, expectation expected, hb_trial trial) {
    trial.expect = meet;
    trial.context = &expected;
    for (int method = HB_LDA_HESSENBERG; method <= HB_LDA_LOWRANK; method++) {
        problem.params.values[HB_LDA_METHOD] = method;
        hb_conform(&hb_lda, problem, trial);
    }
}

/* Every method on every variant must give the textbook's eigenvalues and labels. */
static void agree(hb_problem problem, double tolerance) {
    const hb_answer answer = hb_test_textbook(&hb_lda, &problem);
    const expectation expected = {(int)problem.params.values[HB_LDA_COMPONENTS],
                                  array_of(&problem, &answer, "eigenvalues"), tolerance,
                                  .labels = labels_of(&problem, &answer)};
    conform_by_each_method(problem, expected, (hb_trial){0});
}

static hb_problem dataset(const char *data, const char *params) {
    return hb_test_dataset(&hb_lda, data, params);
}

static hb_problem table(const float *values, const int32_t *labels, int rows, int cols, int classes) {
    return hb_test_problem(&hb_lda, hb_matrix_of(values, labels, rows, cols), classes, "");
}

/* Column `to` becomes scale × column `from` + offset. */
static void rewrite_column(hb_problem *problem, int to, int from, float scale, float offset) {
    float *values = (float *)problem->train.values;
    for (int64_t row = 0; row < problem->train.rows; row++) {
        values[row * problem->train.cols + to] = scale * values[row * problem->train.cols + from] + offset;
    }
}

/* The values here and for Fashion-MNIST are SciPy's and scikit-learn's. */
static void iris_in_any_units_and_digits(void **state) {
    (void)state;
    const expectation iris = {2, (const double[]){32.191929, 0.285391}, 2e-7, .accuracy = 0.98};
    hb_problem problem = dataset("iris", "");
    conform_by_each_method(problem, iris, (hb_trial){0});
    rewrite_column(&problem, 1, 1, 1e6f, 0);
    conform_by_each_method(problem, iris, (hb_trial){0});
    const double digits[] = {7.584634, 4.790965, 4.449814, NAN, NAN, NAN, NAN, NAN, 0.546349};
    conform_by_each_method(dataset("digits", ""), (expectation){9, digits, .tolerance = 2e-7}, (hb_trial){0});
}

enum { WIDE = 70, CLASSES = 6 };

/* Hands LAPACK S_b and S_w whole, as its generalised solver takes them. */
static void expect_what_lapack_finds(const hb_problem *whole, const hb_answer *answer, void *context) {
    (void)context;
    double means[CLASSES + 1][WIDE + 1] = {{0}}, between[WIDE][WIDE] = {{0}}, within[WIDE][WIDE] = {{0}};
    double values[WIDE], *mean = means[CLASSES];
    const hb_matrix *train = &whole->train;
    for (int64_t at = 0; at < train->rows * WIDE; at++) {
        means[train->labels[at / WIDE]][at % WIDE] += train->values[at];
        means[train->labels[at / WIDE]][WIDE] += at % WIDE == 0;
        mean[at % WIDE] += train->values[at] / (double)train->rows;
    }
    for (int64_t row = 0; row < train->rows; row++) {
        const double *sum = means[train->labels[row]], size = sum[WIDE];
        const float *x = train->values + row * WIDE;
        for (int i = 0; i < WIDE; i++) {
            for (int j = i; j < WIDE; j++) {
                within[i][j] += (x[i] - sum[i] / size) * (x[j] - sum[j] / size);
                between[i][j] += (sum[i] / size - mean[i]) * (sum[j] / size - mean[j]);
            }
        }
    }
    assert_int_equal(
        LAPACKE_dsygv(LAPACK_COL_MAJOR, 1, 'V', 'L', WIDE, *between, WIDE, *within, WIDE, values), 0);
    const double *directions = array_of(whole, answer, "directions");
    for (int i = 0; i < CLASSES - 1; i++) {
        const double *vector = between[WIDE - 1 - i],
                     sign = copysign(1, vector[cblas_idamax(WIDE, vector, 1)]);
        assert_near(array_of(whole, answer, "eigenvalues")[i], values[WIDE - 1 - i], 1e-10);
        for (int c = 0; c < WIDE; c++) {
            assert_near(directions[c * (CLASSES - 1) + i], sign * vector[c], 1e-11);
        }
    }
}

static void every_method_agrees_with_lapack(void **state) {
    (void)state;
    const char *const params[] = {"ridge=0 method=hessenberg", "ridge=0 method=library",
                                  "ridge=0 method=lowrank"};
    for (size_t i = 0; i < HB_COUNT(params); i++) {
        hb_conform(&hb_lda, dataset("blobs:rows=300,cols=70,classes=6", params[i]),
                   (hb_trial){.expect = expect_what_lapack_finds});
    }
}

static void shapes_of_every_kind(void **state) {
    (void)state;
    agree(dataset("blobs:rows=703,cols=1,classes=3", ""), 1e-12); /* ends on a tile of one row */
    agree(dataset("blobs:rows=1403,cols=2,classes=2,test=75", ""), 1e-12);
    agree(dataset("blobs:rows=1500,cols=5,classes=200", ""), 1e-12);
    agree(dataset("blobs:rows=600,cols=32,classes=32,spread=0.2", "components=3"), 1e-12);
    agree(dataset("blobs:rows=600,cols=33,classes=40,test=2", "ridge=0.5"), 1e-12);
    agree(dataset("blobs:rows=30,cols=4,classes=25,test=50", ""), 1e-12); /* leaves some classes empty */
}

static void no_scatter_within_the_classes(void **state) {
    (void)state;
    const int32_t labels[] = {0, 1, 1};
    const expectation expected = {1, (const double[]){1e10}, 1e-12, .labels = labels};
    conform_by_each_method(table((const float[]){0, 2, 2}, labels, 3, 1, 2), expected, (hb_trial){0});
    /* Two rows leave a third rank none, and the pooled covariance no degree of freedom. */
    conform_by_each_method(table((const float[]){0, 2}, labels, 2, 1, 2), expected, (hb_trial){0});
}

static void singular_and_badly_scaled_data(void **state) {
    (void)state;
    agree(dataset("blobs:rows=20,cols=67,classes=4,test=30,spread=3", ""), 1e-4);

    hb_problem problem = dataset("blobs:rows=200,cols=9,classes=4", "");
    rewrite_column(&problem, 0, 0, 0, 0.1f);
    rewrite_column(&problem, 1, 2, 2, 0);
    rewrite_column(&problem, 3, 3, 1, 1e6f);
    rewrite_column(&problem, 4, 4, 1e-42f, 0);
    rewrite_column(&problem, 5, 5, 3e37f, 0);
    ((int32_t *)problem.train.labels)[7] = problem.classes++; /* a class of one row */
    agree(problem, 1e-9);

    for (int64_t row = 0; row < problem.train.rows; row++) { /* gives one class away: an eigenvalue of 1e10 */
        ((float *)problem.train.values)[row * 9 + 6] = problem.train.labels[row] == 1 ? 1 : 0;
    }
    agree(problem, 1e-12);
}

/* Each class is a cross of rows one step to either side of its centre, so S_w = 2·classes·I. */
static hb_problem crosses(int classes, int cols, float (*centre)(int label, int column)) {
    const int rows = 2 * cols * classes;
    float *values;
    int32_t *labels;
    assert_ok(HB_NEW(hb_test_arena(), values, rows * cols));
    assert_ok(HB_NEW(hb_test_arena(), labels, rows));
    for (int row = 0; row < rows; row++) {
        labels[row] = row % classes;
        const int arm = row / classes;
        for (int c = 0; c < cols; c++) {
            values[row * cols + c] = centre(labels[row], c) + (float)((c == arm) - (c == arm - cols));
        }
    }
    return hb_test_problem(&hb_lda, hb_matrix_of(values, labels, rows, cols), classes, "ridge=0");
}

static float simplex(int label, int column) {
    return column == 3 * label + 1 ? 3 : 0;
}

static float line(int label, int column) {
    return (float)(label * (1 + column % 2));
}

static float point(int label, int column) {
    (void)label;
    return (float)column;
}

static void repeated_and_zero_eigenvalues(void **state) {
    (void)state;
    const double equal[] = {39.6, 39.6, 39.6, 39.6, 39.6, 39.6, 39.6, 39.6, 39.6};
    conform_by_each_method(crosses(10, 44, simplex), (expectation){9, equal, .tolerance = 1e-13},
                           (hb_trial){0});
    conform_by_each_method(crosses(5, 6, line),
                           (expectation){4, (const double[]){180, 0, 0, 0}, .tolerance = 1e-13},
                           (hb_trial){0});
    conform_by_each_method(crosses(3, 4, point), (expectation){2, (const double[]){0, 0}, .tolerance = 1e-15},
                           (hb_trial){0});
}

/* The classes have equal scatter, but the second has twice the rows. With a pooled variance of 6 / 4, that
 * moves the boundary from 2 down to 2 − 1.5·ln(2) / 4 = 1.740. */
static void priors_move_the_boundary(void **state) {
    (void)state;
    hb_problem problem =
        table((const float[]){-1, 1, 3, 5, 3, 5}, (const int32_t[]){0, 0, 1, 1, 1, 1}, 6, 1, 2);
    problem.test = hb_matrix_of((const float[]){1.73f, 1.75f}, (const int32_t[]){-1, 1}, 2, 1);
    conform_by_each_method(problem, (expectation){.labels = (const int32_t[]){0, 1}}, (hb_trial){0});
}

/* The cap leaves room for cuSOLVER's workspace, which is over 600 KB however small the matrix. */
static void streams_four_times_its_cap(void **state) {
    (void)state;
    conform_by_each_method(dataset("blobs:rows=65536,cols=16,classes=4", ""), (expectation){0},
                           (hb_trial){.device_memory = 65536 * 16});
}

static void impossible_problems_are_refused(void **state) {
    (void)state;
    hb_problem problem = dataset("iris", "components=3");
    assert_fails(hb_lda.prepare(&problem), HB_BAD_INPUT, "3 classes in 4 columns give at most 2");
    assert_fails(hb_params_parse(&problem.params, "ridge", "-1"), HB_BAD_INPUT, "ridge");
    problem.train.rows = problem.train.total = 50;
    assert_fails(hb_lda.prepare(&problem), HB_BAD_INPUT, "one class");
    problem.train.labels = NULL;
    assert_fails(hb_lda.prepare(&problem), HB_BAD_INPUT, "needs class labels");
}

static void expect_singular(hb_problem problem, const char *words) {
    hb_answer answer = {.arena = hb_test_arena()};
    assert_ok(hb_lda.prepare(&problem));
    assert_fails(hb_lda.textbook(&problem, &answer), HB_BAD_INPUT, words);
    hb_exec_options setups[HB_MAX_SETUPS];
    for (int i = hb_test_setups(false, setups) - 1; i >= 0; i--) {
        hb_problem shard = problem;
        shard.train = hb_matrix_shard(problem.train, setups[i].comm.rank, setups[i].comm.ranks);
        hb_exec *exec;
        assert_ok(hb_exec_open(&setups[i], &exec));
        const hb_status status =
            hb_algorithm_run(&hb_lda, exec, &shard, answer.arena, &answer, &(hb_timing){0});
        hb_exec_close(exec);
        assert_fails(status, HB_BAD_INPUT, words);
    }
}

static void without_a_ridge_singular_data_is_refused(void **state) {
    (void)state;
    expect_singular(dataset("digits", "ridge=0"), "feature 1 is constant");
    hb_problem problem = dataset("iris", "ridge=0");
    rewrite_column(&problem, 2, 0, 1, 0);
    expect_singular(problem, "feature 3 is constant or depends on those before it; raise ridge");
}

static void the_check_rejects_spoiled_answers(void **state) {
    (void)state;
    hb_problem problem = dataset("iris", "");
    hb_answer answer = hb_test_textbook(&hb_lda, &problem);
    const int32_t wrong_labels[] = {2, 3, -1};
    for (size_t i = 0; i < HB_COUNT(wrong_labels); i++) {
        labels_of(&problem, &answer)[5] = wrong_labels[i];
        hb_assert_rejected(&hb_lda, &problem, &answer, "1 of 150 checked rows");
    }
    array_of(&problem, &answer, "eigenvalues")[1] *= 1.00001;
    hb_assert_rejected(&hb_lda, &problem, &answer, "eigenvalue 1 is given as");

    /* A small turn within their plane keeps the directions orthonormal and their eigenvalues right. */
    answer = hb_test_textbook(&hb_lda, &problem);
    double *directions = array_of(&problem, &answer, "directions");
    cblas_drot(4, directions, 2, directions + 1, 2, cos(1e-5), sin(1e-5));
    hb_assert_rejected(&hb_lda, &problem, &answer, "no eigenvector");
    cblas_dscal(4, 1.00001, directions, 2);
    hb_assert_rejected(&hb_lda, &problem, &answer, "directions 0 and 0");
    directions[0] = NAN;
    hb_assert_rejected(&hb_lda, &problem, &answer, "not finite");
    hb_assert_rejected(&hb_lda, &problem, &(hb_answer){0}, "missing");
}

static void the_check_rejects_true_eigenpairs_that_are_not_the_leading_ones(void **state) {
    (void)state;
    hb_problem both = dataset("iris", ""), one = dataset("iris", "components=1");
    const hb_answer whole = hb_test_textbook(&hb_lda, &both), answer = hb_test_textbook(&hb_lda, &one);
    double *eigenvalues = array_of(&both, &whole, "eigenvalues");
    double *directions = array_of(&both, &whole, "directions");
    *array_of(&one, &answer, "eigenvalues") = eigenvalues[1];
    cblas_dcopy(4, directions + 1, 2, array_of(&one, &answer, "directions"), 1);
    hb_assert_rejected(&hb_lda, &one, &answer, "was missed");

    cblas_dswap(1, eigenvalues, 1, eigenvalues + 1, 1);
    cblas_dswap(4, directions, 2, directions + 1, 2);
    hb_assert_rejected(&hb_lda, &both, &whole, "do not descend");
}

static void the_check_rejects_shortcuts_in_the_shared_loop(void **state) {
    (void)state;
    hb_problem problem = dataset("blobs:rows=100k,cols=24,classes=5,spread=0.3,test=500", "");
    assert_ok(hb_lda.prepare(&problem));
    hb_problem hasty = problem;
    hasty.train.total = --hasty.train.rows; /* skips one row */
    hb_answer answer = hb_test_run_once(&hb_lda, &hasty);
    hb_assert_rejected(&hb_lda, &problem, &answer, "directions 0 and 0");

    hasty = problem; /* moves the scatter by as little as float32 sums would */
    hasty.params.values[HB_LDA_RIDGE] = 1e-6;
    answer = hb_test_run_once(&hb_lda, &hasty);
    hb_assert_rejected(&hb_lda, &problem, &answer, "directions 0 and 0");

    hasty = problem; /* classifies without the last direction */
    hasty.params.values[HB_LDA_COMPONENTS]--;
    const hb_answer rough = hb_test_run_once(&hb_lda, &hasty);
    answer = hb_test_run_once(&hb_lda, &problem);
    memcpy(labels_of(&problem, &answer), labels_of(&hasty, &rough), 500 * sizeof(int32_t));
    hb_assert_rejected(&hb_lda, &problem, &answer, "not in their nearest class");
}

/* The textbook has no such metric. */
static void expect_passes(const hb_problem *whole, const hb_answer *answer, void *context) {
    (void)whole;
    if (answer->metric_count) {
        assert_near(hb_answer_metric(answer, "passes"), *(const int *)context, 0);
    }
}

static void conform_in_passes(hb_problem problem, int passes, bool large) {
    hb_conform(&hb_lda, problem, (hb_trial){.expect = expect_passes, .context = &passes, .large = large});
}

/* Row 0 is always in the sample, and row 1 of so many is not. */
static void a_poor_centre_costs_a_second_pass_only_where_it_matters(void **state) {
    (void)state;
    hb_problem problem = dataset("blobs:rows=30k,cols=6,classes=3,test=20", "");
    float *values = (float *)problem.train.values;
    conform_in_passes(problem, 1, false);
    values[0] = 1e3f;
    conform_in_passes(problem, 1, false);
    ((int32_t *)problem.train.labels)[1] = problem.classes++;
    values[6 + 2] = 1e9f;
    conform_in_passes(problem, 2, false);
    conform_in_passes(dataset("blobs:rows=30,cols=20,classes=3", ""), 2, false);
}

static void many_classes_and_several_tiles_of_columns(void **state) {
    (void)state;
    const char *const shapes[] = {
        "blobs:rows=800,cols=95,classes=20,spread=0.1", "blobs:rows=800,cols=128,classes=57,spread=0.1",
        "blobs:rows=900,cols=161,classes=130,spread=0.1", "blobs:rows=900,cols=290,classes=200,spread=0.1"};
    for (size_t i = 0; i < HB_COUNT(shapes); i++) {
        conform_in_passes(dataset(shapes[i], "components=9"), 1, true);
    }
}

static void many_threads_share_one_scatter(void **state) {
    (void)state;
    hb_problem problem = dataset("blobs:rows=2100,cols=603,classes=3,spread=0.05,test=10", "");
    hb_exec_options options = {.threads = 40};
    hb_exec *exec;
    hb_answer answer;
    hb_timing timing;
    hb_verdict verdict;
    assert_ok(hb_lda.prepare(&problem));
    assert_ok(hb_variant_find("openmp", &options.variant));
    assert_ok(hb_comm_open(false, &options.comm));
    assert_ok(hb_exec_open(&options, &exec));
    assert_ok(hb_algorithm_run(&hb_lda, exec, &problem, hb_test_arena(), &answer, &timing));
    hb_exec_close(exec);
    assert_in_range(timing.peak_host_bytes, 1, 80 << 20);
    assert_ok(hb_algorithm_check(&hb_lda, &problem, &answer, 1, &verdict));
    assert_string_equal(verdict.wrong, "");
}

/* Wide enough for Hopper to sum S_w by residues. At the end the classes differ where two columns nearly
 * agree, so a direction is long. */
static void large_residues_give_way_to_float64(void **state) {
    (void)state;
    hb_exec_options setups[HB_MAX_SETUPS];
    const bool gpu = hb_test_setups(false, setups) && !setups[0].sim;
    hb_problem problem = dataset("blobs:rows=2700,cols=1301,classes=3,spread=0.05,test=10", "");
    rewrite_column(&problem, 0, 0, 0, 7);
    rewrite_column(&problem, 1, 1, 1e-30f, 0);
    rewrite_column(&problem, 2, 2, 1e30f, 0);
    rewrite_column(&problem, 3, 3, 1, 1e6f);
    conform_in_passes(problem, 1, true);
    for (int64_t row = 0; row < problem.train.rows; row++) {
        float *x = (float *)problem.train.values + row * problem.train.cols;
        x[5] = x[4] + 0.01f * (x[5] + (float)problem.train.labels[row]);
    }
    bool by_residues = false;
#if HB_HAVE_CUDA
    by_residues = gpu && hb_lda_has_residues();
#endif
    conform_in_passes(problem, gpu && by_residues ? 2 : 1, true);
}

static void conform_on_awkward_tables(int first, int end) {
    for (int seed = first; seed < end; seed++) {
        hb_problem problem = hb_test_awkward_problem(&hb_lda, seed, "");
        problem.params.values[HB_LDA_METHOD] = seed % 3;
        hb_conform(&hb_lda, problem, (hb_trial){0});
    }
}

static void awkward_tables_pass_the_check(void **state) {
    (void)state;
    conform_on_awkward_tables(0, 30);
    conform_on_awkward_tables(2342, 2343); /* a tiny eigenvalue, and a column far from 0 */
}

static void slow_many_awkward_tables(void **state) {
    (void)state;
    conform_on_awkward_tables(30, 3000);
}

static void large_fashion_mnist(void **state) {
    (void)state;
    const double eigenvalues[] = {13.364310, 6.590697, NAN, NAN, NAN, NAN, NAN, NAN, 0.297203};
    expectation expected = {9, eigenvalues, 1e-7, .accuracy = 0.8151};
    hb_conform(&hb_lda, dataset("fashion-mnist", ""),
               (hb_trial){.expect = meet, .context = &expected, .large = true});
}

static void slow_thousands_of_columns(void **state) {
    (void)state;
    conform_by_each_method(dataset("blobs:rows=4500,cols=3001,classes=50,spread=0.1", ""), (expectation){0},
                           (hb_trial){.large = true});
}

static void slow_more_values_than_32_bits_count(void **state) {
    (void)state;
    hb_conform(&hb_lda, dataset("blobs:rows=17e6,cols=128,classes=4", ""), (hb_trial){.large = true});
}

HB_CONFORMANCE_MAIN(
    cmocka_unit_test(iris_in_any_units_and_digits), cmocka_unit_test(every_method_agrees_with_lapack),
    cmocka_unit_test(shapes_of_every_kind), cmocka_unit_test(no_scatter_within_the_classes),
    cmocka_unit_test(singular_and_badly_scaled_data), cmocka_unit_test(repeated_and_zero_eigenvalues),
    cmocka_unit_test(priors_move_the_boundary), cmocka_unit_test(streams_four_times_its_cap),
    cmocka_unit_test(impossible_problems_are_refused),
    cmocka_unit_test(without_a_ridge_singular_data_is_refused),
    cmocka_unit_test(the_check_rejects_spoiled_answers),
    cmocka_unit_test(the_check_rejects_true_eigenpairs_that_are_not_the_leading_ones),
    cmocka_unit_test(the_check_rejects_shortcuts_in_the_shared_loop),
    cmocka_unit_test(a_poor_centre_costs_a_second_pass_only_where_it_matters),
    cmocka_unit_test(many_classes_and_several_tiles_of_columns),
    cmocka_unit_test(large_residues_give_way_to_float64), cmocka_unit_test(many_threads_share_one_scatter),
    cmocka_unit_test(awkward_tables_pass_the_check), cmocka_unit_test(slow_many_awkward_tables),
    cmocka_unit_test(large_fashion_mnist), cmocka_unit_test(slow_thousands_of_columns),
    cmocka_unit_test(slow_more_values_than_32_bits_count))
