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
    assert_ok(hb_symv(exec, 1, c, y.data, 1, x.data));
    assert_matrix(x, 27, 42, -1);
    assert_ok(hb_gemm(exec, 2, hb_transposed(a), y, -1, x));
    assert_matrix(x, -17, -20, 35);
    assert_ok(hb_gemm(exec, 1, hb_dense_part(a, 0, 0, 2, 0), hb_dense_part(x, 0, 0, 0, 1), 3, y));
    assert_matrix(y, 3, 6);
    hb_dense_copy(exec, hb_dense_of(y.data, 1, 2), hb_diagonal(c));
    assert_matrix(y, 6, 16);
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
        cmocka_unit_test(cholesky_solves_or_names_the_minor),
        cmocka_unit_test(the_largest_eigenpairs_come_first),
    };
    return cmocka_run_group_tests_name(variant, tests, open_device, close_device);
}

int main(int argc, char **argv) {
    options.sim = argc < 2 || !strstr(argv[1], "gpu");
    assert_ok(hb_comm_open(false, &options.comm));
    return test_on("cuda") | (options.sim ? test_on("single") : 0);
}
