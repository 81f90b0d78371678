#include "algos/awkward_rows.h"
#include "algos/conformance.h"
#include "algos/dirichlet/dirichlet.h"
#include "algos/score.h"
#include "core/random.h"

#include <stdio.h>

static hb_problem problem_of(const char *data, const char *params) {
    return hb_test_dataset(&hb_dirichlet, data, params);
}

static void conform(const char *data, const char *params) {
    hb_conform(&hb_dirichlet, problem_of(data, params), (hb_trial){0});
}

static void widths_and_cluster_counts_of_every_kind(void **state) {
    (void)state;
    const int widths[] = {1, 3, 17, 32, 33, 130};
    for (size_t i = 0; i < HB_COUNT(widths); i++) {
        char data[64];
        snprintf(data, sizeof data, "blobs:rows=703,cols=%d,classes=4", widths[i]);
        conform(data, i % 2 ? "max_clusters=7 iters=10" : "max_clusters=67 iters=3");
        conform(data,
                i % 2 ? "method=mahout max_clusters=65 iters=2" : "method=mahout max_clusters=9 iters=4");
    }
    conform("blobs:rows=90,cols=3", "max_clusters=1 iters=10");
    conform("blobs:rows=90,cols=3", "alpha=1e-12 iters=10");
    conform("blobs:rows=90,cols=3", "alpha=1e12 iters=10");
    conform("blobs:rows=1,cols=3,classes=1", "iters=10");
    conform("blobs:rows=2,cols=3,classes=2", "iters=1"); /* leaves a third rank no rows */
    conform("blobs:rows=2,cols=3,classes=2", "iters=2 method=mahout");
}

static void real_data_with_constant_and_discrete_columns(void **state) {
    (void)state;
    conform("iris", "iters=20");
    conform("digits", "max_clusters=16 iters=10");
    conform("digits", "max_clusters=16 iters=4 method=mahout");
}

static double ari_of(const hb_problem *whole, const hb_answer *answer) {
    const hb_matrix *points = &whole->train;
    hb_cluster_scores scores;
    assert_ok(hb_score_clusters(hb_answer_array(answer, "labels", HB_INT32, points->rows, 0), points->labels,
                                points->rows, &scores));
    return scores.ari;
}

static bool recovers(const hb_problem *whole, const hb_answer *answer) {
    return hb_answer_metric(answer, "clusters") == whole->classes && ari_of(whole, answer) >= 0.95;
}

static void expect_recovery(const hb_problem *whole, const hb_answer *answer, void *context) {
    (void)context;
    HB_REQUIRE(recovers(whole, answer), "%g clusters for %d classes, with an ARI of %.3f",
               hb_answer_metric(answer, "clusters"), whole->classes, ari_of(whole, answer));
}

/* On CUDA these are screened. Heavy tails put rows below the floor, and a fill value overflows a square. */
static void tight_groups_in_many_columns(void **state) {
    (void)state;
    hb_conform(&hb_dirichlet,
               problem_of("blobs:rows=900,cols=40,classes=12,spread=25,widths=0.5", "iters=15"),
               (hb_trial){.expect = expect_recovery});
    conform("blobs:rows=900,cols=21,classes=30,spread=40,tails=3", "max_clusters=70 iters=6");
    const hb_problem problem =
        problem_of("blobs:rows=500,cols=16,classes=6,spread=25", "max_clusters=16 iters=10");
    ((float *)problem.train.values)[77] = 1e25f;
    hb_conform(&hb_dirichlet, problem, (hb_trial){0});
}

static void expect_two_sample_variances(const hb_problem *whole, const hb_answer *answer, void *context) {
    const double deviation = *(const double *)context;
    expect_recovery(whole, answer, NULL);
    const double *variances = hb_answer_array(answer, "variances", HB_FLOAT64, 2, 1);
    const int32_t *labels = hb_answer_array(answer, "labels", HB_INT32, whole->train.rows, 0);
    for (int group = 0; group < 2; group++) {
        double sum = 0, squares = 0;
        for (int64_t row = group; row < whole->train.rows; row += 2) {
            const double offset = whole->train.values[row] - 12000.0 * group;
            sum += offset;
            squares += offset * offset;
        }
        const double count = (double)whole->train.rows / 2;
        assert_near(variances[labels[group]], squares / count - sum * sum / (count * count),
                    1e-9 * deviation * deviation);
    }
}

static void tight_groups_far_apart(void **state) {
    (void)state;
    enum { ROWS = 400 };
    float values[ROWS];
    int32_t classes[ROWS];
    double deviations[] = {1, 0.01, 0};
    for (size_t i = 0; i < HB_COUNT(deviations); i++) {
        for (int row = 0; row < ROWS; row++) {
            classes[row] = row % 2;
            values[row] =
                (float)(12000 * classes[row] +
                        deviations[i] * hb_random_normal(hb_random_draw(1, HB_RANDOM_DATA, 0, row)));
        }
        const hb_trial trial = {.expect = expect_two_sample_variances, .context = &deviations[i]};
        hb_conform(&hb_dirichlet,
                   hb_test_problem(&hb_dirichlet, hb_matrix_of(values, classes, ROWS, 1), 2, ""), trial);
        hb_conform(&hb_dirichlet,
                   hb_test_problem(&hb_dirichlet, hb_matrix_of(values, classes, 10, 1), 2, "iters=15"),
                   trial);
    }
}

/* Every other column gets `odd_scale` in place of `scale`. */
static hb_problem rescaled(hb_problem problem, float scale, float odd_scale, float offset) {
    float *values = (float *)problem.train.values;
    for (int64_t i = 0; i < problem.train.rows * problem.train.cols; i++) {
        values[i] = values[i] * (i % problem.train.cols % 2 ? odd_scale : scale) + offset;
    }
    return problem;
}

static const char five_blobs[] = "blobs:rows=800,cols=6,classes=5,spread=10";

static void any_shift_or_scale(void **state) {
    (void)state;
    const float changes[][3] = {{1, 1, -1e6f},     {1e-6f, 1e6f, 0}, {1e-42f, 1e-42f, 0},
                                {3e36f, 3e36f, 0}, {1, 0, 0},        {1e25f, 0, 1e30f}};
    for (size_t i = 0; i < HB_COUNT(changes); i++) {
        const float *change = changes[i];
        hb_conform(
            &hb_dirichlet,
            rescaled(problem_of(five_blobs, "max_clusters=16 iters=15"), change[0], change[1], change[2]),
            (hb_trial){.expect = expect_recovery});
        hb_conform(&hb_dirichlet,
                   rescaled(problem_of(five_blobs, "max_clusters=16 iters=4 method=mahout"), change[0],
                            change[1], change[2]),
                   (hb_trial){0});
    }
}

static void an_outlier_gets_a_cluster_of_its_own(void **state) {
    (void)state;
    hb_problem problem = problem_of("blobs:rows=3000,cols=6,classes=5,spread=10", "max_clusters=16 iters=25");
    ((float *)problem.train.values)[400 * 6] = 1e9f;
    problem.classes++;
    hb_conform(&hb_dirichlet, problem, (hb_trial){.expect = expect_recovery});
}

static double normal_at(uint64_t seed, int64_t index) {
    return hb_random_normal(hb_random_draw(seed, HB_RANDOM_DATA, 0, (uint64_t)index));
}

/* Unit groups on a grid in the first two columns. Any further ones hold noise. */
static hb_problem grid_problem(int across, int down, double gap, int group_rows, int cols, uint64_t seed) {
    const int groups = across * down, rows = groups * group_rows;
    float *values;
    int32_t *classes;
    assert_ok(HB_NEW(hb_test_arena(), values, rows * cols));
    assert_ok(HB_NEW(hb_test_arena(), classes, rows));
    for (int i = 0; i < rows * cols; i++) {
        const int group = classes[i / cols] = i / cols / group_rows, place = i % cols == 0   ? group % across
                                                                             : i % cols == 1 ? group / across
                                                                                             : 0;
        values[i] = (float)(gap * place + normal_at(seed, i));
    }
    hb_problem problem =
        hb_test_problem(&hb_dirichlet, hb_matrix_of(values, classes, rows, cols), groups, "");
    problem.seed = seed;
    return problem;
}

static void expect_an_ari_of_nine_tenths(const hb_problem *whole, const hb_answer *answer, void *context) {
    (void)context;
    HB_REQUIRE(ari_of(whole, answer) >= 0.9, "%g clusters for %d classes, with an ARI of %.3f",
               hb_answer_metric(answer, "clusters"), whole->classes, ari_of(whole, answer));
}

static void near_groups_stay_apart(void **state) {
    (void)state;
    const hb_trial trial = {.expect = expect_an_ari_of_nine_tenths, .large = true};
    for (uint64_t seed = 1; seed <= 3; seed++) {
        hb_conform(&hb_dirichlet, grid_problem(3, 3, 5, 100, 2, seed), trial);
        hb_conform(&hb_dirichlet, grid_problem(4, 4, 6, 40, 2, seed), trial);
    }
    hb_conform(&hb_dirichlet, grid_problem(6, 1, 6, 100, 3, 1), trial);
}

/* Shears the groups of a grid, so that each lies along the diagonal of its columns. */
static hb_problem sheared_problem(int cols, int group_rows, uint64_t seed) {
    const hb_problem problem = grid_problem(3, 1, 14, group_rows, cols, seed);
    for (int64_t i = 0; i < problem.train.rows * cols; i++) {
        ((float *)problem.train.values)[i] += (float)(4 * normal_at(seed + 100, i / cols));
    }
    return problem;
}

static void expect_more_clusters_than_classes(const hb_problem *whole, const hb_answer *answer,
                                              void *context) {
    (void)context;
    assert_true(hb_answer_metric(answer, "clusters") > 2 * whole->classes);
}

static void correlated_columns_leave_a_group_whole(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 2; seed++) {
        hb_problem problem = sheared_problem(5, 400, seed);
        hb_conform(&hb_dirichlet, problem,
                   (hb_trial){.expect = expect_an_ari_of_nine_tenths, .large = seed > 1});
        problem.params.values[HB_DIRICHLET_JOIN] = HB_JOIN_NONE;
        hb_conform(&hb_dirichlet, problem,
                   (hb_trial){.expect = expect_more_clusters_than_classes, .large = true});
    }
}

/* The sample holds a row or two of each rare group, which show no valley. */
static void large_rare_groups_are_not_joined(void **state) {
    (void)state;
    hb_problem problem = grid_problem(1, 1, 0, 60000, 32, 1);
    for (int64_t row = 0; row < problem.train.rows; row += 250) {
        const int32_t group = ((int32_t *)problem.train.labels)[row] = (int32_t)(1 + row / 250 % 2);
        ((float *)problem.train.values)[row * 32] += 60;
        ((float *)problem.train.values)[row * 32 + 1] += 24 * (float)group;
    }
    problem.classes = 3;
    problem.params.values[HB_DIRICHLET_MAX_CLUSTERS] = 16;
    hb_conform(&hb_dirichlet, problem, (hb_trial){.expect = expect_recovery, .large = true});
}

static void expect_an_ari_of_seven_tenths(const hb_problem *whole, const hb_answer *answer, void *context) {
    (void)context;
    HB_REQUIRE(ari_of(whole, answer) >= 0.7, "the ARI is %.3f", ari_of(whole, answer));
}

/* Burn-in's sample has 18 rows of each component, with which the joins run on from group to group. */
static void large_shallow_valleys_stop_the_joins(void **state) {
    (void)state;
    hb_conform(&hb_dirichlet,
               problem_of("blobs:decay=1,unit=1,rows=20000,cols=32,classes=28", "max_clusters=57 iters=20"),
               (hb_trial){.expect = expect_an_ari_of_seven_tenths, .large = true});
}

static void small_groups_in_many_columns_stay_apart(void **state) {
    (void)state;
    hb_conform(&hb_dirichlet, problem_of("blobs:rows=900,cols=32,classes=30,spread=1.1", ""),
               (hb_trial){.expect = expect_an_ari_of_nine_tenths, .large = true});
}

static void expect_two_clusters(const hb_problem *whole, const hb_answer *answer, void *context) {
    (void)context;
    assert_near(hb_answer_metric(answer, "clusters"), 2, 0);
    assert_true(ari_of(whole, answer) > 0.73); /* the true model's labels reach 0.77 */
}

static void overlapping_groups_with_a_valley_stay_apart(void **state) {
    (void)state;
    hb_conform(&hb_dirichlet, grid_problem(2, 1, 3.1, 1000, 2, 1),
               (hb_trial){.expect = expect_two_clusters, .large = true});
}

static void an_unrelated_rating_makes_no_clusters(void **state) {
    (void)state;
    const float ratings[][2] = {{5, 1}, {2, 1}, {3, 0.707f}}; /* levels, and their step */
    for (size_t i = 0; i < HB_COUNT(ratings); i++) {
        for (int groups = 1; groups <= 2; groups++) {
            const hb_problem problem = grid_problem(groups, 1, 10, 1000, 3, 1);
            for (int row = 0; row < problem.train.rows; row++) {
                ((float *)problem.train.values)[row * 3 + 1] =
                    (float)(1 + row % (int)ratings[i][0]) * ratings[i][1];
                ((float *)problem.train.values)[row * 3 + 2] = (float)(row / 7 % (int)ratings[i][0]);
            }
            hb_conform(&hb_dirichlet, problem, (hb_trial){.expect = expect_recovery, .large = true});
        }
    }
}

static void fill_values_leave_the_groups_as_they_are(void **state) {
    (void)state;
    const hb_problem problem = grid_problem(2, 2, 8, 200, 3, 1);
    for (int i = 0; i < 800 * 3; i += 100) {
        ((float *)problem.train.values)[i] = 9.97e36f;
    }
    hb_conform(&hb_dirichlet, problem, (hb_trial){.expect = expect_an_ari_of_nine_tenths});
}

/* The start gives 64 seeds to 90 classes. */
static void splits_find_what_the_start_missed(void **state) {
    (void)state;
    hb_conform(&hb_dirichlet,
               problem_of("blobs:rows=1024,cols=4,classes=90,spread=300", "max_clusters=128 iters=25"),
               (hb_trial){.expect = expect_recovery});
}

/* `hb_conform` runs each seed on every variant. */
typedef struct {
    int variant, misses[HB_MAX_SETUPS];
} record;

static void count_mixed_answers(const hb_problem *whole, const hb_answer *answer, void *context) {
    const int32_t *labels = hb_answer_array(answer, "labels", HB_INT32, whole->train.rows, 0);
    int32_t class_of[64] = {0};
    bool mixed = false;
    for (int64_t row = 0; row < whole->train.rows; row++) {
        mixed |= class_of[labels[row]] && class_of[labels[row]] != whole->train.labels[row] + 1;
        class_of[labels[row]] = whole->train.labels[row] + 1;
    }
    record *seen = context;
    seen->misses[seen->variant++] += mixed;
}

/* Densities from standard normal models would all underflow here, and every seed would mix the groups.
 * Mahout's loop never splits, so about a third of the seeds still leave two groups in one cluster. */
static void mahout_separates_groups_far_from_the_origin(void **state) {
    (void)state;
    hb_problem problem = rescaled(problem_of(five_blobs, "method=mahout iters=12"), 100, 100, 1e5f);
    record seen = {0};
    for (problem.seed = 1; problem.seed <= 12; problem.seed++) {
        seen.variant = 0;
        hb_conform(&hb_dirichlet, problem,
                   (hb_trial){.expect = count_mixed_answers, .context = &seen, .large = true});
    }
    for (int variant = 0; variant < seen.variant; variant++) {
        assert_in_range(seen.misses[variant], 0, 7);
    }
}

static void expect_a_warning(const hb_problem *whole, const hb_answer *answer, void *context) {
    (void)whole, (void)context;
    assert_non_null(strstr(answer->warning, "raise max_clusters"));
}

static void too_few_clusters_get_a_warning(void **state) {
    (void)state;
    hb_conform(&hb_dirichlet, problem_of(five_blobs, "max_clusters=3 iters=10"),
               (hb_trial){.expect = expect_a_warning});
}

static void streams_four_times_its_cap(void **state) {
    (void)state;
    hb_conform(&hb_dirichlet, problem_of("blobs:rows=8192,cols=32", "max_clusters=8 iters=2"),
               (hb_trial){.device_memory = 8192 * 32});
}

/* The cap has no room for the copy of the model that tensor cores would read. */
static void streams_wide_rows_under_a_tight_cap(void **state) {
    (void)state;
    hb_conform(&hb_dirichlet, problem_of("blobs:rows=330,cols=1024,classes=3", "max_clusters=8 iters=2"),
               (hb_trial){.device_memory = 1300 << 10});
}

/* Recovery: each variant must succeed for nine seeds in ten. */
static void count_misses(const hb_problem *whole, const hb_answer *answer, void *context) {
    record *seen = context;
    seen->misses[seen->variant++] += !recovers(whole, answer);
}

static void recover_in_nine_seeds_of_ten(int rows, int cols, int classes, float scale, float offset) {
    char data[96];
    snprintf(data, sizeof data, "blobs:rows=%d,cols=%d,classes=%d,spread=%g", rows, cols, classes,
             cols > 16 ? 2 : 120.0 / (cols * cols) + 2.5);
    hb_problem problem = rescaled(problem_of(data, ""), scale, scale, offset);
    record seen = {0};
    for (problem.seed = 1; problem.seed <= 10; problem.seed++) {
        seen.variant = 0;
        hb_conform(&hb_dirichlet, problem,
                   (hb_trial){.expect = count_misses, .context = &seen, .large = true});
    }
    for (int variant = 0; variant < seen.variant; variant++) {
        HB_REQUIRE(seen.misses[variant] <= 1, "%s: %d seeds missed", data, seen.misses[variant]);
    }
}

static void large_recovery(void **state) {
    (void)state;
    recover_in_nine_seeds_of_ten(2000, 2, 8, 1, 0);
    recover_in_nine_seeds_of_ten(2000, 8, 20, 1e-5f, 1);
    recover_in_nine_seeds_of_ten(2000, 64, 10, 1e4f, -1e8f);
}

static void slow_recovery(void **state) {
    (void)state;
    recover_in_nine_seeds_of_ten(50000, 3, 12, 1e8f, 0);
    recover_in_nine_seeds_of_ten(50000, 16, 40, 1, 1e5f);
}

static void slow_recovery_of_a_million_narrow_rows(void **state) {
    (void)state;
    recover_in_nine_seeds_of_ten(1000000, 2, 8, 1e-3f, 10);
}

static void slow_recovery_of_a_million_wide_rows(void **state) {
    (void)state;
    recover_in_nine_seeds_of_ten(1000000, 64, 16, 1, 0);
}

static void slow_fashion_mnist(void **state) {
    (void)state;
    hb_conform(&hb_dirichlet, problem_of("fashion-mnist", "iters=10"), (hb_trial){.large = true});
    hb_conform(&hb_dirichlet, problem_of("fashion-mnist", "iters=10 method=mahout"),
               (hb_trial){.large = true});
}

static void slow_more_values_than_32_bits_count(void **state) {
    (void)state;
    hb_conform(&hb_dirichlet, problem_of("blobs:rows=17e6,cols=128,classes=4", "max_clusters=16 iters=4"),
               (hb_trial){.expect = expect_recovery, .large = true});
}

static void conform_on_awkward_rows(uint64_t first, uint64_t last) {
    for (uint64_t seed = first; seed <= last; seed++) {
        const char *params = seed % 4 ? "max_clusters=16 iters=15" : "method=mahout iters=3";
        hb_problem problem = hb_test_problem(&hb_dirichlet, hb_awkward_rows(seed), 0, params);
        problem.seed = seed;
        hb_conform(&hb_dirichlet, problem, (hb_trial){0});
    }
}

static void awkward_rows_pass_the_check(void **state) {
    (void)state;
    conform_on_awkward_rows(1, 16);
}

static void slow_awkward_rows_pass_the_check(void **state) {
    (void)state;
    conform_on_awkward_rows(17, 1000);
}

HB_CONFORMANCE_MAIN(
    cmocka_unit_test(awkward_rows_pass_the_check), cmocka_unit_test(slow_awkward_rows_pass_the_check),
    cmocka_unit_test(widths_and_cluster_counts_of_every_kind),
    cmocka_unit_test(real_data_with_constant_and_discrete_columns), cmocka_unit_test(tight_groups_far_apart),
    cmocka_unit_test(any_shift_or_scale), cmocka_unit_test(an_outlier_gets_a_cluster_of_its_own),
    cmocka_unit_test(near_groups_stay_apart), cmocka_unit_test(overlapping_groups_with_a_valley_stay_apart),
    cmocka_unit_test(correlated_columns_leave_a_group_whole),
    cmocka_unit_test(large_rare_groups_are_not_joined),
    cmocka_unit_test(small_groups_in_many_columns_stay_apart), cmocka_unit_test(tight_groups_in_many_columns),
    cmocka_unit_test(an_unrelated_rating_makes_no_clusters),
    cmocka_unit_test(fill_values_leave_the_groups_as_they_are),
    cmocka_unit_test(splits_find_what_the_start_missed),
    cmocka_unit_test(mahout_separates_groups_far_from_the_origin),
    cmocka_unit_test(too_few_clusters_get_a_warning), cmocka_unit_test(streams_four_times_its_cap),
    cmocka_unit_test(streams_wide_rows_under_a_tight_cap),
    cmocka_unit_test(large_shallow_valleys_stop_the_joins), cmocka_unit_test(large_recovery),
    cmocka_unit_test(slow_recovery), cmocka_unit_test(slow_recovery_of_a_million_narrow_rows),
    cmocka_unit_test(slow_recovery_of_a_million_wide_rows), cmocka_unit_test(slow_fashion_mnist),
    cmocka_unit_test(slow_more_values_than_32_bits_count))
