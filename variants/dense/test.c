/* Dense algebra on the host and on `sim`, or with `gpu` in the argument on GPU 0. Results are exact by hand.
 */
#include "core/testing.h"
#include "variants/dense.h"
#include "variants/exec.h"

static hb_exec_options options = {.threads = 1};
static hb_exec *exec;

static int open_device(void **state) {
    (void)state;
    return hb_exec_open(&options, &exec) != HB_OK || hb_dense_open(exec) != HB_OK;
}

static int close_device(void **state) {
    (void)state;
    hb_exec_close(exec);
    return 0;
}

/* Both take the values a column after another. */
#define MATRIX(rows, cols, ...) upload(rows, cols, (const double[(rows) * (cols)]){__VA_ARGS__})
#define assert_matrix(matrix, ...) expect(matrix, (const double[]){__VA_ARGS__})

static hb_dense upload(int64_t rows, int64_t cols, const double *values) {
    double *data;
    assert_ok(HB_DEVICE_NEW(exec, data, rows * cols));
    assert_ok(hb_upload(exec, data, values, rows * cols * (int64_t)sizeof *data));
    return hb_dense_of(data, rows, cols);
}

static double entry(hb_dense matrix, int64_t row, int64_t col) {
    double value;
    assert_ok(hb_download(exec, &value, hb_dense_part(matrix, row, col, 1, 1).data, sizeof value));
    return value;
}

static void expect(hb_dense matrix, const double *values) {
    for (int64_t i = 0; i < matrix.rows * matrix.cols; i++) {
        assert_near(entry(matrix, i % matrix.rows, i / matrix.rows), values[i], 1e-14);
    }
}

static int32_t download_failure(const int32_t *failure) {
    int32_t value;
    assert_ok(hb_download(exec, &value, failure, sizeof value));
    return value;
}

static void products_take_parts_and_transposes(void **state) {
    (void)state;
    const hb_dense a = hb_dense_part(MATRIX(3, 3, 0, 1, 2, 0, 3, 4, 0, 5, 6), 1, 0, 2, 3);
    const hb_dense c = MATRIX(2, 2, NAN, NAN, NAN, NAN), x = MATRIX(3, 1, 1, 0, -1), y = MATRIX(2, 1, 1, 2);
    assert_ok(hb_gemm(exec, 1, a, hb_transposed(a), 0, c));
    assert_matrix(c, 35, 44, 44, 56);
    assert_ok(hb_syrk(exec, -1, a, 1, c));
    assert_matrix(c, 0, 0, 44, 0);
    assert_ok(hb_syr2k(exec, 1, y, hb_dense_part(a, 0, 1, 2, 1), 1, c));
    assert_matrix(c, 6, 10, 44, 16);
    assert_ok(hb_symv(exec, c, y.data, x.data));
    assert_matrix(x, 27, 42, -1);
    assert_ok(hb_gemm(exec, 2, hb_transposed(a), y, -1, x));
    assert_matrix(x, -17, -20, 35);
    assert_ok(hb_gemm(exec, 1, hb_dense_part(a, 0, 0, 2, 0), hb_dense_part(x, 0, 0, 0, 1), 3, y));
    assert_matrix(y, 3, 6);
    hb_dense_copy(exec, hb_dense_of(y.data, 1, 2), hb_diagonal(c));
    assert_matrix(y, 6, 16);
}

static void a_large_symmetric_product_reads_one_triangle(void **state) {
    (void)state;
    enum { ORDER = 301 };
    HB_SCOPED_ARENA(scratch);
    double *lower, x[ORDER], y[ORDER], expected[ORDER] = {0};
    assert_ok(HB_NEW(&scratch, lower, ORDER * ORDER));
    for (int at = 0; at < ORDER * ORDER; at++) {
        const int i = at % ORDER, j = at / ORDER, value = (i * j + i + j) % 17;
        lower[at] = i >= j ? (double)value : NAN;
        expected[i] += value * j + (i == j ? i : 0);
        x[i] = i;
    }
    const hb_dense sums = upload(ORDER, 1, x);
    assert_ok(hb_symv(exec, upload(ORDER, ORDER, lower), upload(ORDER, 1, x).data, sums.data));
    assert_ok(hb_download(exec, y, sums.data, sizeof y));
    assert_memory_equal(y, expected, sizeof y);
}

static void cholesky_solves_or_names_the_minor(void **state) {
    (void)state;
    int32_t *failure;
    assert_ok(HB_DEVICE_NEW(exec, failure, 1));
    const hb_dense l = MATRIX(2, 2, 4, 2, 99, 10), column = MATRIX(2, 1, 2, 7), row = MATRIX(1, 2, 2, 7);
    assert_ok(hb_potrf(exec, l, failure));
    assert_int_equal(download_failure(failure), 0);
    assert_ok(hb_trsm(exec, HB_LEFT, l, column));
    assert_matrix(column, 1, 2);
    assert_ok(hb_trsm(exec, HB_RIGHT, hb_transposed(l), row));
    assert_matrix(row, 1, 2);
    assert_ok(hb_potrf(exec, MATRIX(2, 2, 1, 2, 2, 1), failure));
    assert_int_equal(download_failure(failure), 2);
}

/* Matrix m has entries 1 / (1 + |i - j| + m) and a diagonal of 3, but for the last, which is indefinite. */
static void try_batch(int64_t order, int64_t count) {
    HB_SCOPED_ARENA(scratch);
    double *matrices, *vectors;
    int32_t *failures;
    assert_ok(HB_NEW(&scratch, matrices, count * order * order));
    assert_ok(HB_NEW(&scratch, vectors, count * order));
    assert_ok(HB_DEVICE_NEW(exec, failures, count));
    for (int64_t at = 0; at < count * order * order; at++) {
        const int64_t i = at % order, j = at / order % order, m = at / order / order;
        const double value = i == j ? 3 : 1 / (double)(1 + llabs(i - j) + m);
        matrices[at] = i >= j ? value : NAN;
        vectors[m * order + i] += value * (double)j;
    }
    matrices[count * order * order - 1] = -1;
    const hb_dense l = upload(order * order, count, matrices), x = upload(order, count, vectors);
    assert_ok(hb_potrf_batch(exec, l.data, order, count, failures));
    assert_ok(hb_potrs_batch(exec, l.data, order, count - 1, x.data));
    assert_ok(hb_download(exec, vectors, x.data, count * order * (int64_t)sizeof *vectors));
    for (int64_t at = 0; at < (count - 1) * order; at++) {
        assert_near(vectors[at], at % order, 1e-11);
    }
    assert_int_equal(download_failure(failures), 0);
    assert_int_equal(download_failure(failures + count - 1), order);
}

static void batches_of_any_order_are_factored_and_solved(void **state) {
    (void)state;
    const int64_t orders[] = {1, 31, 32, 65, 130, 225};
    for (size_t i = 0; i < HB_COUNT(orders); i++) {
        try_batch(orders[i], i == 4 ? 2 : 4);
    }
}

/* Multiplies a known X by L on one side, and solves for it again. Both are parts of taller matrices. */
static void try_solve(int64_t order, int64_t count, hb_side side, bool transposed) {
    HB_SCOPED_ARENA(scratch);
    const bool left = side == HB_LEFT;
    const int64_t rows = left ? order : count, cols = left ? count : order;
    double *triangle, *b;
    assert_ok(HB_NEW(&scratch, triangle, (order + 1) * order));
    assert_ok(HB_NEW(&scratch, b, (rows + 1) * cols));
    for (int64_t at = 0; at < order * order; at++) {
        const int64_t i = at % order, j = at / order;
        const double value = i == j ? 3 : 1 / (double)(1 + 2 * i + j);
        const int64_t to = left == transposed ? j : i, from = i + j - to;
        triangle[i + j * (order + 1)] = i >= j ? value : NAN;
        for (int64_t k = 0; i >= j && k < count; k++) {
            b[left ? to + k * (rows + 1) : k + to * (rows + 1)] += value * (double)(from - k);
        }
    }
    const hb_dense l = hb_dense_part(upload(order + 1, order, triangle), 0, 0, order, order);
    const hb_dense x = hb_dense_part(upload(rows + 1, cols, b), 0, 0, rows, cols);
    assert_ok(hb_trsm(exec, side, transposed ? hb_transposed(l) : l, x));
    assert_ok(hb_download(exec, b, x.data, (rows + 1) * cols * (int64_t)sizeof *b));
    for (int64_t at = 0; at < (rows + 1) * cols; at++) {
        const int64_t i = at % (rows + 1), j = at / (rows + 1);
        assert_near(b[at], i == rows ? 0 : left ? i - j : j - i, 1e-9);
    }
}

static void triangles_solve_on_either_side_and_transposed(void **state) {
    (void)state;
    for (int way = 0; way < 4; way++) {
        try_solve(64, 1, way / 2 ? HB_RIGHT : HB_LEFT, way % 2);
        try_solve(131, 70, way / 2 ? HB_RIGHT : HB_LEFT, way % 2);
    }
    try_solve(3, 17000, HB_LEFT, true); /* which a GPU leaves to cuBLAS */
}

static void the_largest_eigenpairs_come_first(void **state) {
    (void)state;
    int32_t *failure;
    assert_ok(HB_DEVICE_NEW(exec, failure, 1));
    const hb_dense a = MATRIX(3, 3, 3, 1, 0, 99, 3, 0, 99, 99, -7), values = MATRIX(3, 1, 0);
    assert_ok(hb_syev(exec, a, 2, values.data, failure));
    assert_int_equal(download_failure(failure), 0);
    assert_matrix(hb_dense_of(values.data, 2, 1), 2, 4);
    assert_near(entry(a, 0, 0) * entry(a, 1, 0), -0.5, 1e-14);
    assert_near(entry(a, 0, 1) * entry(a, 1, 1), 0.5, 1e-14);
}

static int test_on(const char *variant) {
    if (hb_variant_find(variant, &options.variant) != HB_OK ||
        hb_variant_available(options.variant, options.sim) != HB_OK) {
        return HB_TEST_SKIPPED;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_take_parts_and_transposes),
        cmocka_unit_test(a_large_symmetric_product_reads_one_triangle),
        cmocka_unit_test(cholesky_solves_or_names_the_minor),
        cmocka_unit_test(batches_of_any_order_are_factored_and_solved),
        cmocka_unit_test(triangles_solve_on_either_side_and_transposed),
        cmocka_unit_test(the_largest_eigenpairs_come_first),
    };
    return cmocka_run_group_tests_name(variant, tests, open_device, close_device);
}

int main(int argc, char **argv) {
    options.sim = argc < 2 || !strstr(argv[1], "gpu");
    assert_ok(hb_comm_open(false, &options.comm));
    return test_on("cuda") | (options.sim ? test_on("single") : 0);
}
