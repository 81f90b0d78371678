#include "core/testing.h"
#include "harness/workloads/sampling.h"
#include "results/model/record.h"

/* Samples a case of six repetitions, one to a batch. Batch N is disturbed where the pattern's Nth letter is
 * x, and the last letter holds from there on. Each disturbed sample takes 9 s, and each other 1 s. */
static hb_outcome sample(hb_arena *arena, const char *pattern) {
    hb_case *one = HB_RECORD(arena, hb_case);
    hb_sampling sampling = {0};
    one->plan.reps = 6;
    for (; hb_samples_wanted(&sampling, one, 1, INFINITY); pattern += pattern[1] != '\0') {
        const bool disturbed = *pattern == 'x';
        HB_ADD(arena, one->outcome.timings, HB_MAKE(arena, hb_sample_record, .seconds = disturbed ? 9 : 1));
        hb_sampling_add(&sampling, &one->outcome, 1, 1, disturbed, true);
    }
    hb_sampling_end(arena, &sampling, &one->outcome);
    assert_int_equal(one->outcome.samples, 6);
    return one->outcome;
}

static void a_passing_disturbance_leaves_no_trace(void **state) {
    (void)state;
    HB_SCOPED_ARENA(arena);
    const hb_outcome outcome = sample(&arena, "xxx.x.x.");
    assert_false(outcome.disturbed);
    assert_near(outcome.seconds_max, 1, 0);
    assert_int_equal(outcome.warnings.count, 0);
}

static void a_lasting_one_marks_the_case(void **state) {
    (void)state;
    HB_SCOPED_ARENA(arena);
    assert_true(sample(&arena, "x").disturbed);
    assert_true(sample(&arena, "....x").disturbed);
    assert_false(sample(&arena, ".....x").disturbed); /* one sample in six does not move a median */
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_passing_disturbance_leaves_no_trace),
        cmocka_unit_test(a_lasting_one_marks_the_case),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
