#include "results/statistics/slowdown.h"
#include "core/random.h"
#include "core/testing.h"

enum { CASES = 6, GATES = 400, PAIRS = 200 };
static const double threshold = 0.05;

static hb_slowdown_test test;

static void feed(int count, double ratio) {
    for (int i = 0; i < count; i++) {
        assert_int_equal(test.finding, HB_UNDECIDED);
        hb_slowdown_add(&test, log(ratio));
    }
}

static void six_pairs_are_the_fewest_that_pass(void **state) {
    (void)state;
    hb_slowdown_begin(&test, threshold, 0);
    feed(6, 1.049);
    assert_int_equal(test.finding, HB_NO_SLOWDOWN);

    hb_slowdown_begin(&test, threshold, 0);
    feed(5, 0.5);
    hb_slowdown_end(&test);
    assert_int_equal(test.finding, HB_UNCLEAR);
    assert_true(isnan(test.change.high));
}

static void a_slowdown_needs_fresh_pairs(void **state) {
    (void)state;
    hb_slowdown_begin(&test, threshold, 0);
    feed(6, 2);
    feed(8, 1.051);
    assert_int_equal(test.finding, HB_SLOWDOWN);
    assert_near(exp(test.change.median), 1.051, 1e-12);

    hb_slowdown_begin(&test, threshold, 0);
    feed(6, 2);
    feed(8, 1);
    assert_int_equal(test.finding, HB_UNCLEAR);

    hb_slowdown_begin(&test, threshold, 0);
    feed(13, 1.5);
    hb_slowdown_end(&test);
    assert_int_equal(test.finding, HB_SUSPECTED);
    assert_near(exp(test.change.low), 1.5, 1e-12);
}

static void three_pairs_show_a_doubling(void **state) {
    (void)state;
    const struct {
        double ratio;
        int pairs;
        hb_finding finding;
    } rows[] = {{2, 3, HB_SLOWDOWN},
                {97, 3, HB_SLOWDOWN},
                {97, 2, HB_SUSPECTED},
                {1.4, 3, HB_SUSPECTED},
                {1, 3, HB_UNCLEAR}};
    for (size_t i = 0; i < HB_COUNT(rows); i++) {
        hb_slowdown_begin(&test, threshold, 0);
        feed(rows[i].pairs, rows[i].ratio);
        hb_slowdown_end(&test);
        assert_int_equal(test.finding, rows[i].finding);
    }
}

static void a_slowdown_first_seen_at_the_end_is_unconfirmed(void **state) {
    (void)state;
    hb_slowdown_begin(&test, threshold, 0);
    feed(2, 0.9);
    feed(10, 1.5); /* twelve samples are the fewest whose interval sheds two from each end */
    assert_false(test.suspected);
    hb_slowdown_end(&test);
    assert_int_equal(test.finding, HB_SUSPECTED);
}

static void an_interval_that_holds_zero_and_the_threshold_ends_unclear(void **state) {
    (void)state;
    hb_slowdown_begin(&test, threshold, 0);
    for (int i = 0; i < HB_MOST_PAIRS; i++) {
        feed(1, i % 2 ? 0.9 : 1.4);
    }
    assert_int_equal(test.finding, HB_UNCLEAR);
}

static void the_spread_between_runs_widens_the_interval(void **state) {
    (void)state;
    double seconds[] = {1, 1.02, 1.1, 1.05, 1.01, 1.03};
    assert_true(isinf(hb_run_spread(&(hb_reals){seconds, .count = 5}, 1)));
    const double spread = hb_run_spread(&(hb_reals){seconds, .count = 6}, 1);
    assert_near(spread, log(1.1), 1e-12);

    const struct {
        double spread, ratio;
        int samples;
        hb_finding finding;
    } rows[] = {{spread, 1.09, 6, HB_UNCLEAR},     {spread, 1, 6, HB_UNCLEAR},
                {spread, 0.95, 6, HB_NO_SLOWDOWN}, {spread, 1.11, 14, HB_SLOWDOWN},
                {INFINITY, 9, 6, HB_SLOWDOWN},     {INFINITY, 1.4, 6, HB_SUSPECTED},
                {INFINITY, 1.2, 6, HB_UNCLEAR},    {INFINITY, 0.1, 6, HB_UNCLEAR}};
    for (size_t i = 0; i < HB_COUNT(rows); i++) {
        hb_slowdown_begin(&test, threshold, rows[i].spread);
        feed(rows[i].samples, rows[i].ratio);
        assert_int_equal(test.finding, rows[i].finding);
    }
}

/* The logarithm of a process's time: normal noise, and one process in twenty takes twice as long. */
static double process(double noise, int gate, uint64_t index) {
    const hb_random luck = hb_random_draw(7, HB_RANDOM_DATA, (uint32_t)gate, index);
    const hb_random stall = hb_random_draw(8, HB_RANDOM_DATA, (uint32_t)gate, index);
    return noise * hb_random_normal(luck) + (hb_random_uniform(stall, 0) < 0.05 ? M_LN2 : 0);
}

/* The share of gates in which any of the cases shows a slowdown. */
static double alarms(int cases, double noise, double slowdown) {
    int count = 0;
    for (int gate = 0; gate < GATES; gate++) {
        bool alarm = false;
        for (uint64_t first = 0; first < (uint64_t)cases * PAIRS; first += PAIRS) {
            hb_slowdown_begin(&test, threshold, 0);
            for (uint64_t pair = first; pair < first + PAIRS && test.finding == HB_UNDECIDED; pair++) {
                hb_slowdown_add(&test, log1p(slowdown) + process(noise, gate, 2 * pair) -
                                           process(noise, gate, 2 * pair + 1));
            }
            hb_slowdown_end(&test);
            alarm |= test.finding == HB_SLOWDOWN;
        }
        count += alarm;
    }
    print_message("%d cases, noise %g, slowdown %g: %d alarms in %d gates\n", cases, noise, slowdown, count,
                  GATES);
    return (double)count / GATES;
}

static void at_most_one_gate_in_forty_cries_wolf(void **state) {
    (void)state;
    assert_true(alarms(CASES, 0.02, 0) <= 1.0 / 40);
    assert_true(alarms(CASES, 0.1, 0) <= 1.0 / 40);
    assert_true(alarms(CASES, 0.3, 0) <= 1.0 / 40);
}

static void nine_gates_in_ten_catch_a_tenth_more_time(void **state) {
    (void)state;
    assert_true(alarms(1, 0.02, 0.1) >= 0.9);
    assert_true(alarms(1, 0.1, 0.1) >= 0.9);
}

static void replays_see_less_in_more_noise_or_fewer_pairs(void **state) {
    (void)state;
    double log_ratios[100];
    hb_gate_noise noise = {log_ratios, HB_COUNT(log_ratios), threshold, 40};
    memset(log_ratios, 0, sizeof log_ratios);
    assert_near(hb_alarm_rate(&noise, 0, 10), 0, 0);
    assert_near(hb_least_visible_slowdown(&noise), 0.06, 1e-12);

    for (size_t i = 0; i < HB_COUNT(log_ratios); i++) {
        log_ratios[i] = process(0.1, 0, 2 * i) - process(0.1, 0, 2 * i + 1);
    }
    const double visible = hb_least_visible_slowdown(&noise);
    assert_true(visible > 0.1 && visible < 0.3);
    noise.pairs = 18;
    assert_true(hb_least_visible_slowdown(&noise) > visible);
    noise.pairs = 13;
    assert_true(hb_least_visible_slowdown(&noise) > 0.8); /* too few to confirm less than a doubling */
    noise.pairs = 2;
    assert_true(isnan(hb_least_visible_slowdown(&noise)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(six_pairs_are_the_fewest_that_pass),
        cmocka_unit_test(a_slowdown_needs_fresh_pairs),
        cmocka_unit_test(three_pairs_show_a_doubling),
        cmocka_unit_test(a_slowdown_first_seen_at_the_end_is_unconfirmed),
        cmocka_unit_test(an_interval_that_holds_zero_and_the_threshold_ends_unclear),
        cmocka_unit_test(the_spread_between_runs_widens_the_interval),
        cmocka_unit_test(at_most_one_gate_in_forty_cries_wolf),
        cmocka_unit_test(nine_gates_in_ten_catch_a_tenth_more_time),
        cmocka_unit_test(replays_see_less_in_more_noise_or_fewer_pairs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
