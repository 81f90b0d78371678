#include "datasets/tests/support.h"

#include <omp.h>

static void blobs_noise_is_standard_normal_and_uncorrelated(void **state) {
    (void)state;
    const hb_matrix noise = LOAD(.data = "blobs:rows=50k,cols=10,spread=0").train;
    double moments[5] = {0}, neighbours = 0, below_one = 0;
    const int count = 500000;
    for (int i = 0; i < count; i++) {
        for (int power = 1; power <= 4; power++) {
            moments[power] += pow(noise.values[i], power) / count;
        }
        neighbours += noise.values[i] * noise.values[(i + 1) % count];
        below_one += noise.values[i] < 1;
    }
    assert_near(moments[1], 0, 0.005);
    assert_near(moments[2], 1, 0.007);
    assert_near(moments[3], 0, 0.02);
    assert_near(moments[4], 3, 0.05);
    assert_near(neighbours / count, 0, 0.005);
    assert_near(below_one / count, 0.841345, 0.002);
}

static void noise_is_uniform(void **state) {
    (void)state;
    enum { ROWS = 20000, COLS = 5, BINS = 10 };
    const hb_matrix noise = LOAD(.data = "noise:rows=20k,cols=5").train;
    int counts[COLS][BINS] = {0};
    for (int i = 0; i < ROWS * COLS; i++) {
        assert_true(noise.values[i] >= 0 && noise.values[i] < 1);
        counts[i % COLS][(int)(noise.values[i] * (double)BINS)]++;
    }
    for (int i = 0; i < COLS * BINS; i++) {
        assert_in_range(counts[i / BINS][i % BINS], 1800, 2200);
    }
}

static void blobs_lie_round_centres_of_the_given_spread(void **state) {
    (void)state;
    const hb_dataset blobs = LOAD(.data = "blobs:rows=40,cols=4000,classes=3,spread=5,test=1");
    assert_int_equal(blobs.class_count, 3);
    for (int row = 0; row < 40; row++) {
        double distance = 0;
        for (int col = 0; col < 4000; col++) {
            distance += pow(blobs.train.values[row * 4000 + col] - blobs.test.values[col], 2) / 4000;
        }
        const double expected = blobs.train.labels[row] == blobs.test.labels[0] ? 2 : 2 + 2 * 25;
        assert_near(distance, expected, 0.1 * expected);
    }
}

static void every_kind_has_one_hash_on_any_number_of_threads(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"blobs:rows=3k,cols=100,decay=1,unit=1,test=5", "415dc4e194dce193"},
        {"blobs:rows=3k,cols=100,spread=25,unequal=1,widths=1,tails=3", "4728c820044b86a4"},
        {"blobs:rows=3k,cols=100,skew=1,scales=4,duplicates=0.3,originals=7", "ada777041ce2a4e6"},
        {"blobs:rows=3k,cols=100,ones=0.1", "372b655f614526b5"},
        {"curve:rows=3k,cols=100,test=5", "3172b680dfa020ca"},
        {"noise:rows=3k,cols=100,test=5", "355ba63e0709d31d"}};
    for (size_t i = 0; i < 2 * HB_COUNT(cases); i++) {
        omp_set_num_threads(i % 2 ? 1 : 3);
        const hb_dataset dataset = LOAD(.data = cases[i / 2][0]);
        const hb_data_hash hash = hb_dataset_hash(&dataset);
        assert_string_equal(hash.text, cases[i / 2][1]);
    }
}

static double product(const hb_matrix *rows, int64_t a, int64_t b) {
    double sum = 0;
    for (int64_t col = 0; col < rows->cols; col++) {
        sum += (double)rows->values[a * rows->cols + col] * rows->values[b * rows->cols + col];
    }
    return sum;
}

/* A row's mean square is the sum of the eigenvalues, and two rows' squared product that of their squares. */
static void decay_sets_the_eigenvalues_and_unit_the_length(void **state) {
    (void)state;
    const hb_matrix rows = LOAD(.data = "blobs:rows=40k,cols=11,spread=0,decay=1").train,
                    unit = LOAD(.data = "blobs:rows=9,cols=11,decay=1,unit=1").train;
    double sum = 0, squares = 0;
    for (int64_t row = 0; row < rows.rows; row++) {
        sum += product(&rows, row, row) / 40000;
        squares += pow(product(&rows, row, (row + 1) % rows.rows), 2) / 40000;
    }
    for (int i = 1; i <= 11; i++) {
        sum -= 1.0 / i;
        squares -= 1.0 / (i * i);
    }
    assert_near(sum, 0, 0.04);
    assert_near(squares, 0, 0.07);
    assert_near(product(&unit, 8, 8), 1, 1e-6);
}

static double share_above(const char *data, double threshold) {
    const hb_matrix rows = LOAD(.data = data).train;
    double count = 0;
    for (int64_t i = 0; i < rows.rows * rows.cols; i++) {
        count += rows.values[i] > threshold;
    }
    return count / (double)(rows.rows * rows.cols);
}

static void values_have_the_distribution_that_was_asked_for(void **state) {
    (void)state;
    assert_near(share_above("blobs:rows=100k,cols=1,spread=0,tails=3", 3.182), 0.025, 0.002);
    assert_near(share_above("blobs:rows=100k,cols=1,spread=0,skew=2", exp(2)), 0.1587, 0.004);
    assert_near(share_above("blobs:rows=1k,cols=500,ones=0.1", 0.999), 0.1, 0.01);
    assert_near(share_above("blobs:rows=1k,cols=500,ones=0.1", 0), 0.1, 0.01);
    assert_near(share_above("blobs:rows=1,cols=20k,skew=1e-9,scales=4", 1000), 0.25, 0.01);
    assert_near(share_above("blobs:rows=50k,cols=1,classes=50k,spread=0,widths=3", 100), 0.0246, 0.003);
    assert_refused("tails must be from 0 to 64", .data = "blobs:tails=65");
    assert_refused("decay: no such setting", .data = "curve:decay=1");
}

static void classes_can_be_unequal_and_rows_equal(void **state) {
    (void)state;
    const hb_matrix unequal = LOAD(.data = "noise:rows=50k,cols=1,classes=3,unequal=1").train;
    const hb_dataset copies = LOAD(.data = "blobs:rows=50k,cols=2,duplicates=0.3,test=50k");
    double sizes[3] = {0}, equal[2] = {0};
    for (int64_t row = 0; row < 50000; row++) {
        sizes[unequal.labels[row]] += 1.0 / 50000;
        for (int part = 0; part < 2; part++) {
            const hb_matrix *rows = part ? &copies.test : &copies.train;
            equal[part] += (rows->values[2 * row + 1] == copies.train.values[1] &&
                            rows->labels[row] == copies.train.labels[0]) /
                           50000.0;
        }
    }
    for (int label = 0; label < 3; label++) {
        assert_near(sizes[label], 6.0 / 11 / (label + 1), 0.01);
    }
    assert_near(equal[0], 0.3, 0.01);
    assert_near(equal[1], 0.3, 0.01);
}

/* On a line, and only there, twice the rows halve the distance to the nearest one. */
static void a_curve_has_one_dimension(void **state) {
    (void)state;
    const hb_matrix rows = LOAD(.data = "curve:rows=1000,cols=16,spread=1e5").train;
    double distances[2] = {0};
    for (int64_t row = 0; row < 500; row++) {
        double least = INFINITY;
        for (int64_t other = 0; other < 1000; other++) {
            const double square =
                product(&rows, row, row) + product(&rows, other, other) - 2 * product(&rows, row, other);
            least = other == row ? least : fmin(least, square);
            distances[other / 500] += other % 500 == 499 ? sqrt(least) : 0;
        }
    }
    assert_near(distances[0] / distances[1], 2, 0.3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blobs_noise_is_standard_normal_and_uncorrelated),
        cmocka_unit_test(noise_is_uniform),
        cmocka_unit_test(blobs_lie_round_centres_of_the_given_spread),
        cmocka_unit_test(every_kind_has_one_hash_on_any_number_of_threads),
        cmocka_unit_test(decay_sets_the_eigenvalues_and_unit_the_length),
        cmocka_unit_test(values_have_the_distribution_that_was_asked_for),
        cmocka_unit_test(classes_can_be_unequal_and_rows_equal),
        cmocka_unit_test(a_curve_has_one_dimension),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
