/* Columns whose values float32 would merge. */
#include "core/random.h"
#include "datasets/tests/support.h"
#include "datasets/transforms/normalize.h"
#include "datasets/transforms/sparse.h"

#include <stdio.h>

typedef double column(int row);

static double uniform(int row) {
    return hb_random_uniform(hb_random_draw(1, HB_RANDOM_CHECK, 0, row), 0);
}

static double seconds(int row) {
    return 1700000000 + row;
}
static double hours(int row) {
    return 1700000000 + 3600.0 * row;
}
static double microseconds(int row) {
    return 1.7e15 + 3 * row;
}
static double fractions_of_seconds(int row) {
    return 1.7e9 + row / 1000.0;
}
static double degrees(int row) {
    return -122.4194 + 1e-3 * uniform(row);
}
static double seconds_or_none(int row) {
    return row % 3 ? seconds(row) : row % 2 ? 0 : -1;
}
static double bursts_a_year_apart(int row) {
    return seconds(row) + row % 2 * 3e7;
}
static double bursts_decades_apart(int row) {
    return seconds(row) + (row % 3 == 0) * 9e8;
}

static double normal(int row) {
    return 50 + hb_random_normal(hb_random_draw(1, HB_RANDOM_CHECK, 0, row));
}
static double cents(int row) {
    return 1000 + floor(100 * uniform(row)) / 100;
}
static double rounding_noise(int row) {
    return (row + row % 5 * 0.1) - row;
}
static double saturated(int row) {
    return tanh(40 * uniform(row) - 20);
}
static double serial_numbers(int row) {
    return floor(1e9 * uniform(row));
}
static double fill_values(int row) {
    return row % 100 ? uniform(row) : 9.97e36;
}
static double constant(int row) {
    return 123456789 + 0 * row;
}

/* Rows `first` on. The column comes second, after a 7 and before `zeros` more columns, which only LIBSVM has.
 */
static const char *save(const char *name, column *value, int first, int rows, int zeros) {
    FILE *file = fopen(name, "w");
    if (strstr(name, ".npy")) {
        fprintf(file, "\x93NUMPY\1%c%c%c{'descr':'<f8','fortran_order':False,'shape':(%9d,2)}", 0, 59, 0,
                rows);
    }
    fputs(strstr(name, ".csv") ? "seven,when\n" : "", file);
    for (int row = first; row < first + rows; row++) {
        if (strstr(name, ".npy")) {
            fwrite((double[]){7, value(row)}, sizeof(double), 2, file);
        } else if (strstr(name, ".csv")) {
            fprintf(file, "7,%.17g\n", value(row));
        } else if (value(row) != 0) {
            fprintf(file, "0 1:7 2:%.17g %d:0\n", value(row), 3 + zeros);
        } else {
            fputs("0 1:7\n", file);
        }
    }
    fclose(file);
    return name;
}

static void assert_kept(const hb_matrix *matrix, column *value, int first, double tolerance) {
    HB_REQUIRE(matrix->origin && matrix->origin[0] == 0, "%.17g has no origin", value(first + 1));
    for (int row = 0; row < matrix->rows; row++) {
        const double expected = value(first + row);
        assert_near(matrix->values[row * matrix->cols + 1] + matrix->origin[1], expected,
                    fabs(expected) <= 1 ? 128 : tolerance);
    }
}

static void close_values_keep_their_digits_in_every_format(void **state) {
    (void)state;
    const struct {
        column *value;
        double tolerance;
    } cases[] = {
        {seconds, 0},     {hours, 0},           {microseconds, 0},       {fractions_of_seconds, 3e-7},
        {degrees, 1e-10}, {seconds_or_none, 0}, {bursts_a_year_apart, 0}};
    const char *const names[][2] = {{"t.csv", "u.csv"}, {"t.npy", "u.npy"}, {"t.svm", "u.svm"}};
    for (size_t i = 0; i < HB_COUNT(cases); i++) {
        for (size_t format = 0; format < HB_COUNT(names); format++) {
            hb_dataset dataset = LOAD(.data = save(names[format][0], cases[i].value, 0, 2000, i % 2 * 90),
                                      .test = save(names[format][1], cases[i].value, 2000, 1 + (int)i, 0));
            assert_ok(hb_dataset_make_dense(&arena, &dataset));
            assert_kept(&dataset.train, cases[i].value, 0, cases[i].tolerance);
            assert_kept(&dataset.test, cases[i].value, 2000, cases[i].tolerance);
        }
        assert_string_equal(hb_dataset_hash((hb_dataset[]){LOAD(.data = "t.csv")}).text,
                            hb_dataset_hash((hb_dataset[]){LOAD(.data = "t.npy")}).text);
    }
}

static void the_origin_is_noted_hashed_and_removed_by_normalising(void **state) {
    (void)state;
    const hb_dataset whole = LOAD(.data = save("t.csv", seconds, 0, 3, 0)),
                     later = LOAD(.data = save("u.csv", seconds, 9, 3, 0));
    assert_noted(&whole, "1700000001 from column 2 (\"when\")");
    assert_values(&later.train, 3, 2, whole.train.values);
    assert_string_not_equal(hb_dataset_hash(&whole).text, hb_dataset_hash(&later).text);
    hb_dataset scaled = whole, unit = whole;
    assert_ok(hb_dataset_normalize(&arena, HB_NORMALIZE_MINMAX, &whole, &scaled));
    assert_ok(hb_dataset_normalize(&arena, HB_NORMALIZE_UNIT, &whole, &unit));
    assert_values(&scaled.train, 3, 2, (float[]){0, 0, 0, 0.5F, 0, 1});
    assert_true(!scaled.train.origin && !unit.train.origin && unit.train.values[1] == 1);
    assert_refused("different offsets", .data = "t.csv", .test = "blobs:cols=2");
}

static void test_rows_get_the_origin_whatever_their_format(void **state) {
    (void)state;
    save("t.csv", seconds, 0, 3, 0);
    const char *const tests[] = {"1 1:7 2:1700000005\n", "1 0:7 1:1700000005\n",
                                 "when,seven\n1700000005,7\n"};
    for (size_t i = 0; i < HB_COUNT(tests); i++) {
        const hb_matrix test = LOAD(.data = "t.csv", .test = write_text("u", tests[i])).test;
        assert_values(&test, 1, 2, (float[]){7, 4});
    }
    const hb_dataset widened =
        LOAD(.data = save("t.svm", seconds, 0, 3, 0), .test = write_text("u", "1 0:9 2:1700000005\n"));
    assert_values(&widened.test, 1, 4, (float[]){9, 0, 4, 0});
    assert_true(widened.train.origin[2] == seconds(1) && widened.train.values[2] == -1);
    assert_refused("the test rows have 1 features", .data = "t.csv", .test = write_text("u", "5\n"));
}

static void columns_that_float32_holds_well_are_left_alone(void **state) {
    (void)state;
    column *const cases[] = {uniform,   normal,         cents,       rounding_noise,
                             saturated, serial_numbers, fill_values, constant};
    for (size_t i = 0; i < 2 * HB_COUNT(cases); i++) {
        const hb_matrix rows = LOAD(.data = save("t.npy", cases[i / 2], 0, i % 2 ? 20 : 50000, 0)).train;
        HB_REQUIRE(!rows.origin && rows.values[3] == (float)cases[i / 2](1), "case %zu has an origin", i);
    }
}

static double drifting(int row) {
    return seconds(row) + (row > 600000) * 9e8;
}

static void a_column_that_no_origin_serves_is_refused_by_name(void **state) {
    (void)state;
    assert_refused("t.csv: column 2 (\"when\"): float32 cannot tell",
                   .data = save("t.csv", bursts_decades_apart, 0, 2000, 0));
    assert_int_equal(LOAD(.data = "t.csv", .ignore_columns = "when").train.cols, 1);
    assert_refused("t.npy: column 2: float32 cannot tell", .data = save("t.npy", drifting, 0, 1000000, 0));
    const hb_matrix beyond_the_held_rows = LOAD(.data = save("t.npy", seconds, 0, 1000000, 0)).train;
    assert_kept(&beyond_the_held_rows, seconds, 0, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(close_values_keep_their_digits_in_every_format),
        cmocka_unit_test(the_origin_is_noted_hashed_and_removed_by_normalising),
        cmocka_unit_test(test_rows_get_the_origin_whatever_their_format),
        cmocka_unit_test(columns_that_float32_holds_well_are_left_alone),
        cmocka_unit_test(a_column_that_no_origin_serves_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
