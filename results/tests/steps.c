/* Finding steps in seeded series. */
#include "results/history/steps.h"
#include "core/random.h"
#include "core/testing.h"

enum { SERIES = 1000, LONGEST = 1000 };

/* Noise, steps and spikes are shares of the level. */
typedef struct {
    size_t length;
    double noise, later_noise; /* of the first half, and of the second */
    double spike;              /* at one random place */
    double steps[2];           /* at random places, the first in the first half if there are two */
    double gaps;               /* the share of the commits that were not measured */
} recipe;

static double uniform(uint32_t seed, uint64_t index) {
    return hb_random_uniform(hb_random_draw(2, HB_RANDOM_DATA, seed, index), 0);
}

/* Each level has at least four commits. `planted` gets the position of the first value after each step. */
static hb_reals series_of(hb_arena *arena, recipe made, uint32_t seed, hb_steps *planted) {
    const size_t count = (made.steps[0] != 0) + (made.steps[1] != 0),
                 part = made.length / (count ? count : 1);
    const size_t spike = (size_t)(uniform(seed, 2) * (double)made.length);
    hb_reals values = {0};
    double level = 0.02;
    for (size_t commit = 0, since = 0; commit < made.length; commit++, since++) {
        const size_t next = planted->count;
        if (next < count && commit == next * part + 4 + (size_t)(uniform(seed, next) * (double)(part - 7))) {
            level *= 1 + made.steps[next];
            since = 0;
            HB_ADD(arena, *planted, values.count);
        }
        const double noise = made.later_noise && 2 * commit >= made.length ? made.later_noise : made.noise;
        const double luck = hb_random_normal(hb_random_draw(1, HB_RANDOM_DATA, seed, commit));
        if (since < 4 || uniform(seed, 3 + commit) >= made.gaps) {
            HB_ADD(arena, values, level * (1 + noise * luck) * (commit == spike ? 1 + made.spike : 1));
        }
    }
    return values;
}

/* The share of the series in which the planted steps are found at their very places, and no others. */
static double exact(recipe made) {
    int right = 0;
    for (uint32_t seed = 0; seed < SERIES; seed++) {
        HB_SCOPED_ARENA(scratch);
        hb_steps planted = {0};
        const hb_steps found = hb_find_steps(&scratch, series_of(&scratch, made, seed, &planted));
        right += found.count == planted.count &&
                 (!found.count || !memcmp(found.items, planted.items, found.count * sizeof(size_t)));
    }
    print_message("%zu commits, noise %g then %g, spike %g, steps %g and %g, gaps %g: %d of %d exact\n",
                  made.length, made.noise, made.later_noise ? made.later_noise : made.noise, made.spike,
                  made.steps[0], made.steps[1], made.gaps, right, SERIES);
    return (double)right / SERIES;
}

static void noise_and_a_spike_are_no_step(void **state) {
    (void)state;
    assert_true(exact((recipe){20, 0.02, .spike = 0.15}) >= 0.99);
    assert_true(exact((recipe){20, .noise = 0.02}) >= 0.99);
    assert_true(exact((recipe){8, 0.02, .spike = 0.15}) >= 0.99);
    assert_true(exact((recipe){100, 0.02, .spike = 0.15}) >= 0.99);
}

static void a_step_is_placed_exactly(void **state) {
    (void)state;
    assert_true(exact((recipe){20, 0.02, .spike = 0.15, .steps = {0.1}}) >= 0.88);
    assert_true(exact((recipe){20, 0.02, .steps = {0.1}}) >= 0.95);
    assert_true(exact((recipe){20, 0.02, .steps = {-0.1}}) >= 0.95);
}

static void two_steps_are_found_across_gaps(void **state) {
    (void)state;
    assert_true(exact((recipe){40, 0.02, .spike = 0.15, .steps = {0.1, 0.1}}) >= 0.85);
    assert_true(exact((recipe){40, 0.02, .spike = 0.15, .steps = {0.1, -0.1}}) >= 0.85);
    assert_true(exact((recipe){60, 0.02, .spike = 0.15, .steps = {0.1, -0.1}, .gaps = 0.3}) >= 0.85);
}

static void a_change_of_noise_is_no_step_and_hides_none(void **state) {
    (void)state;
    assert_true(exact((recipe){60, 0.01, .later_noise = 0.05}) >= 0.98);
    assert_true(exact((recipe){60, 0.05, .later_noise = 0.01}) >= 0.98);
    assert_true(exact((recipe){100, 0.005, 0.05, .steps = {0.05, 0.4}}) >= 0.85);
}

static void exact_counts_have_steps_too(void **state) {
    (void)state;
    HB_SCOPED_ARENA(arena);
    double bytes[] = {100, 100, 100, 100.5, 100.5, 150, 150};
    for (size_t count = 0; count < HB_COUNT(bytes); count++) {
        assert_int_equal(hb_find_steps(&arena, (hb_reals){bytes, .count = count}).count, 0);
    }
    const hb_steps steps = hb_find_steps(&arena, (hb_reals){bytes, .count = HB_COUNT(bytes)});
    assert_true(steps.count == 1 && steps.items[0] == 5);
}

static void a_step_begins_at_a_value_just_under_its_level(void **state) {
    (void)state;
    HB_SCOPED_ARENA(arena);
    double bytes[] = {8, 8, 8, 8, 8, 8, 8, 8, 31.7, 32, 32, 32, 32, 32};
    const hb_steps steps = hb_find_steps(&arena, (hb_reals){bytes, .count = HB_COUNT(bytes)});
    assert_int_equal(steps.count, 1);
    assert_int_equal(steps.items[0], 8);
}

static void a_long_history_gets_few_false_steps(void **state) {
    (void)state;
    size_t found = 0;
    for (uint32_t seed = 0; seed < 100; seed++) {
        HB_SCOPED_ARENA(scratch);
        const recipe made = {LONGEST, 0.02, .spike = 0.15, .steps = {0.1, -0.1}};
        found += hb_find_steps(&scratch, series_of(&scratch, made, seed, &(hb_steps){0})).count;
    }
    assert_in_range(found, 200, 206);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noise_and_a_spike_are_no_step),
        cmocka_unit_test(a_step_is_placed_exactly),
        cmocka_unit_test(two_steps_are_found_across_gaps),
        cmocka_unit_test(a_change_of_noise_is_no_step_and_hides_none),
        cmocka_unit_test(exact_counts_have_steps_too),
        cmocka_unit_test(a_step_begins_at_a_value_just_under_its_level),
        cmocka_unit_test(a_long_history_gets_few_false_steps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
