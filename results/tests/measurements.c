#include "core/random.h"
#include "results/statistics/estimate.h"
#include "results/statistics/summary.h"
#include "results/tests/testing.h"

#define assert_about(value, expected) assert_near(value, expected, 1e-12)
#define assert_unmeasured(value) assert_true(isnan(value))

static void the_interval_has_the_binomial_ranks(void **state) {
    (void)state;
    static const int ranks[][2] = {{6, 1}, {8, 1}, {9, 2}, {12, 3}, {20, 6}, {100, 40}, {2000, 956}};
    static double samples[2000];
    for (size_t i = 0; i < HB_COUNT(ranks); i++) {
        const int count = ranks[i][0];
        for (int j = 0; j < count; j++) {
            samples[j] = count - j;
        }
        const hb_summary summary = hb_summarise(samples, count);
        assert_near(summary.median, (count + 1) / 2.0, 0);
        assert_near(summary.low, ranks[i][1], 0);
        assert_near(summary.high, count + 1 - ranks[i][1], 0);
    }
}

static void the_stopping_rule_needs_six_close_samples(void **state) {
    (void)state;
    double samples[] = {1, 1, 1, 1, 1, 1.02};
    assert_true(isnan(hb_summarise(samples, 0).median));
    assert_false(hb_summary_is_within(hb_summarise(samples, 5), 0.03));
    assert_true(hb_summary_is_within(hb_summarise(samples, 6), 0.03));
    assert_false(hb_summary_is_within(hb_summarise(samples, 6), 0.01));
}

/* The share of intervals that hold the true median, and their mean width, for a first-order autoregression.
 */
static double coverage(int count, double correlation, double *width) {
    enum { SERIES = 4000 };
    double samples[100];
    int covered = 0;
    *width = 0;
    for (uint32_t series = 0; series < SERIES; series++) {
        double level = 0;
        for (int i = 0; i < count; i++) {
            const double shock = hb_random_normal(hb_random_draw(1, HB_RANDOM_DATA, series, (uint64_t)i));
            level = i ? correlation * level + sqrt(1 - correlation * correlation) * shock : shock;
            samples[i] = exp(0.05 * level);
        }
        const hb_summary summary = hb_summarise_series((hb_reals){samples, .count = (size_t)count}, true);
        covered += summary.low <= 1 && summary.high >= 1;
        *width += log(summary.high / summary.low) / 0.05 / SERIES;
    }
    return (double)covered / SERIES;
}

static void intervals_allow_for_correlated_samples(void **state) {
    (void)state;
    static const int counts[] = {6, 7, 8, 9, 10, 11, 12, 13, 15, 17, 20, 30, 50, 100};
    for (size_t i = 0; i < HB_COUNT(counts); i++) {
        double width;
        const double covered = coverage(counts[i], 0.5, &width);
        print_message("%d samples: %.3f covered, %.2f deviations wide\n", counts[i], covered, width);
        assert_true(covered >= 0.92);
        assert_true(width < 12 / sqrt(counts[i])); /* a wide enough interval would cover anything */
    }
}

static void a_handed_phase_is_left_out_of_the_baseline(void **state) {
    const hb_fixture fixture = hb_fixture_begin(*state, "none", "");
    hb_fixture_add(&fixture, "single", 100, 8, 1, "{}");
    hb_fixture_add(&fixture, "peer", 100, 1, 1, "{'contender': 'x', 'given_phase': 'assign'}");
    assert_about(hb_fixture_case(&fixture, 2)->derived.speedup, 4);
    assert_about(hb_time_ratio(hb_fixture_case(&fixture, 1), hb_fixture_case(&fixture, 2)).value, 4);
}

static void a_disturbed_case_has_no_speedup_and_gives_none(void **state) {
    const hb_fixture fixture = hb_fixture_begin(*state, "none", "");
    for (int rows = 1; rows <= 2; rows++) {
        hb_fixture_add(&fixture, "single", rows, 8, 1, rows == 1 ? "{'disturbed': true}" : "{}");
        hb_fixture_add(&fixture, "openmp", rows, 1, 1, rows == 2 ? "{'disturbed': true}" : "{}");
        assert_unmeasured(hb_fixture_case(&fixture, 2 * rows)->derived.speedup);
    }
}

static void a_speedup_needs_two_good_answers_to_one_problem(void **state) {
    const hb_fixture fixture = hb_fixture_begin(*state, "none", "");
    hb_fixture_add(&fixture, "cuda", 100, 1, 11, "{}");
    assert_unmeasured(hb_fixture_case(&fixture, 1)->derived.speedup);
    hb_fixture_add(&fixture, "single", 100, 10, 11, "{}");
    hb_fixture_add(&fixture, "openmp", 100, 2, 5, "{}");
    hb_fixture_add(&fixture, "mpi", 100, 2, 11, "{'status': 'unconverged'}");
    hb_fixture_add(&fixture, "cuda", 200, 1, 11, "{}");

    const hb_case *fast = hb_fixture_case(&fixture, 1), *few = hb_fixture_case(&fixture, 3);
    assert_about(fast->derived.speedup, 10);
    assert_about(fast->derived.speedup_low, 10.0 / 11);
    assert_about(fast->derived.speedup_high, 110);
    assert_about(fast->derived.speedup_is_lower_bound, 0);
    assert_about(fast->outcome.phases.items[0]->seconds, 3);
    assert_about(few->derived.speedup, 10);
    assert_about(few->outcome.seconds_max, 10);
    assert_unmeasured(few->outcome.seconds_low);
    assert_unmeasured(few->derived.speedup_low);
    assert_unmeasured(few->outcome.compute_seconds);
    assert_unmeasured(few->derived.joules);
    assert_unmeasured(hb_fixture_case(&fixture, 4)->derived.speedup);
    assert_unmeasured(hb_fixture_case(&fixture, 5)->derived.speedup);

    hb_fixture_add(&fixture, "single", 200, 10, 11, "{'status': 'wrong'}");
    assert_unmeasured(hb_fixture_case(&fixture, 5)->derived.speedup);
}

static void a_baseline_that_timed_out_gives_a_lower_bound(void **state) {
    const hb_fixture fixture = hb_fixture_begin(*state, "none", "");
    hb_fixture_add(&fixture, "single", 100, 0, 0, "{'status': 'timeout', 'seconds_at_least': 66}");
    hb_fixture_add(&fixture, "cuda", 100, 1, 11, "{}");
    assert_unmeasured(hb_fixture_case(&fixture, 1)->outcome.seconds);
    assert_int_equal(hb_fixture_case(&fixture, 1)->outcome.samples, HB_NONE);
    const hb_case *fast = hb_fixture_case(&fixture, 2);
    assert_about(fast->derived.speedup, 11);
    assert_about(fast->derived.speedup_low, 6);
    assert_about(fast->derived.speedup_is_lower_bound, 1);
    assert_unmeasured(fast->derived.speedup_high);
}

static void six_processes_count_once_each(void **state) {
    const hb_fixture fixture = hb_fixture_begin(*state, "none", "");
    hb_fixture_add(&fixture, "single", 1, 1, 6, "{}");
    hb_fixture_add(
        &fixture, "cuda", 1, 0, 0,
        "{'timings': [{'seconds': 1}, {'seconds': 1}, {'seconds': 0.5}, {'seconds': 2, 'process': 1},"
        "{'seconds': 3, 'process': 2}, {'seconds': 4, 'process': 3}, {'seconds': 5, 'process': 4},"
        "{'seconds': 6, 'process': 5}]}");
    assert_int_equal(hb_fixture_case(&fixture, 1)->outcome.interval_kind, HB_INTERVAL_WITHIN_PROCESS);
    assert_int_equal(hb_fixture_case(&fixture, 2)->outcome.interval_kind, HB_INTERVAL_BETWEEN_PROCESSES);
    assert_about(hb_fixture_case(&fixture, 2)->outcome.seconds, 3.5);
    assert_about(hb_fixture_case(&fixture, 2)->outcome.seconds_low, 1);
}

static void a_node_meter_replaces_the_others_of_its_host(void **state) {
    const hb_fixture fixture = hb_fixture_begin(*state, "none", "");
    hb_fixture_add(&fixture, "mpi-cuda", 1, 1, 1,
                   "{'energy': [{'source': 'rapl', 'covers': 'cpu', 'joules': 1, 'hostname': 'a'},"
                   "{'source': 'nvml', 'covers': 'gpu', 'joules': 2, 'hostname': 'a'},"
                   "{'source': 'nvml', 'covers': 'gpu', 'joules': 4, 'hostname': 'b'},"
                   "{'source': 'hwmon', 'covers': 'node', 'joules': 8, 'hostname': 'b'}]}");
    const hb_case *record = hb_fixture_case(&fixture, 1);
    assert_about(record->derived.cpu_joules, 1);
    assert_about(record->derived.gpu_joules, 6);
    assert_about(record->derived.joules, 11);
    assert_string_equal(record->derived.energy_source, "gpu:nvml+cpu:rapl+node:hwmon");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_interval_has_the_binomial_ranks),
        cmocka_unit_test(the_stopping_rule_needs_six_close_samples),
        cmocka_unit_test(intervals_allow_for_correlated_samples),
        hb_folder_test(a_handed_phase_is_left_out_of_the_baseline),
        hb_folder_test(a_disturbed_case_has_no_speedup_and_gives_none),
        hb_folder_test(a_speedup_needs_two_good_answers_to_one_problem),
        hb_folder_test(a_baseline_that_timed_out_gives_a_lower_bound),
        hb_folder_test(six_processes_count_once_each),
        hb_folder_test(a_node_meter_replaces_the_others_of_its_host),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
