/* Each verdict, from constructed samples. */
#include "results/claims/grade.h"
#include "results/tests/study.h"

#include <math.h>

static const char speedup[] = "{'measure': 'speedup', 'threshold': 4, 'subject': {'variant': 'cuda'},"
                              "'baseline': {'variant': 'single'}}";

static const hb_evaluation *evaluation_of(const hb_study *study) {
    return hb_evaluate_claim(study->arena, study->run, study->paper, study->claim);
}

/* Returns the first point's estimate. */
static hb_estimate expect(const hb_study *study, const char *verdict, const char *reason) {
    const hb_evaluation *result = evaluation_of(study);
    assert_string_equal(hb_claim_verdict_names[result->verdict], verdict);
    hb_assert_holds(hb_or(result->reason, ""), reason);
    return result->points.count ? result->points.items[0].estimate : HB_NO_ESTIMATE;
}

/* A case and its repeat, whose six processes take from `least` to `most`. */
static void add_side(const hb_study *study, const char *variant, int rows, double least, double most) {
    hb_study_repeat(study, hb_study_add(study, variant, rows, least, "{}"), least, most, "{}");
}

static hb_study race(hb_arena *arena, double least, double most) {
    const hb_study study = hb_study_begin(arena, speedup);
    add_side(&study, "cuda", 100, 1, 2);
    add_side(&study, "single", 100, least, most);
    return study;
}

static void the_interval_decides(void **state) {
    hb_study study = race(*state, 8, 10);
    const hb_estimate point = expect(&study, "reproduced", "");
    assert_float_equal(point.value, 6, 1e-6);
    assert_true(point.low == 4 && point.high == 10);
    assert_int_equal(point.kind, HB_INTERVAL_BETWEEN_PROCESSES);
    study = race(*state, 7.9, 10);
    expect(&study, "inconclusive", "holds the threshold");
    study = race(*state, 3, 4);
    expect(&study, "inconclusive", "holds the threshold");
    study = race(*state, 3, 3.9);
    expect(&study, "not reproduced", "");
}

static void a_time_out_is_a_bound(void **state) {
    static const char cut_short[] = "{'status': 'timeout', 'seconds_at_least': 9}";
    hb_study study = hb_study_begin(*state, speedup);
    add_side(&study, "cuda", 100, 1, 2);
    hb_study_add(&study, "single", 100, 0, cut_short);
    const hb_estimate point = expect(&study, "reproduced", "");
    assert_true(point.low == 4.5 && isinf(point.high));
    study.claim->threshold = 1000;
    expect(&study, "inconclusive", "holds the threshold");

    study = hb_study_begin(*state, speedup);
    hb_study_add(&study, "cuda", 100, 0, cut_short);
    add_side(&study, "single", 100, 10, 20);
    expect(&study, "not reproduced", "");
}

static void only_verified_answers_count(void **state) {
    static const char *const outcomes[][3] = {
        {"{'status': 'wrong', 'reason': 'row 7'}", "inconclusive", "cuda (wrong): row 7"},
        {"{'status': 'failed', 'reason': 'signal 11'}", "inconclusive", "signal 11"},
        {"{'disturbed': true}", "inconclusive", "cuda was disturbed"},
        {"{'unchecked': true}", "inconclusive", "cuda is not verified"},
        {"{'status': 'pending'}", "inconclusive", "yet to be measured"},
        {"{'status': 'skipped', 'reason': 'no driver'}", "not testable here", "cuda cannot run: no driver"}};
    for (size_t i = 0; i < HB_COUNT(outcomes); i++) {
        const hb_study study = hb_study_begin(*state, speedup);
        hb_study_add(&study, "cuda", 100, 1, outcomes[i][0]);
        add_side(&study, "single", 100, 100, 100);
        assert_int_equal(expect(&study, outcomes[i][1], outcomes[i][2]).kind, HB_INTERVAL_NONE);
    }
}

static void the_best_point_is_measured_afresh(void **state) {
    const hb_study study = hb_study_begin(*state, speedup);
    study.claim->at = HB_AT_BEST;
    const hb_case *subject = hb_study_add(&study, "cuda", 100, 1, "{}");
    const hb_case *baseline = hb_study_add(&study, "single", 100, 50, "{}");
    hb_study_add(&study, "cuda", 200, 1, "{}");
    hb_study_add(&study, "single", 200, 2, "{}");
    expect(&study, "inconclusive", "fresh processes");
    const hb_cases wanted = evaluation_of(&study)->to_repeat;
    assert_true(wanted.count == 2 && wanted.items[0] == subject && wanted.items[1] == baseline);
    hb_study_repeat(&study, subject, 1, 1, "{}");
    hb_study_repeat(&study, baseline, 3, 3, "{}");
    expect(&study, "not reproduced", "");

    hb_study_add(&study, "cuda", 400, 1, "{}");
    hb_study_add(&study, "single", 400, 0, "{'status': 'timeout', 'seconds_at_least': 2}");
    expect(&study, "inconclusive", "may be the best");
}

static void a_side_that_slowed_between_the_rounds_decides_nothing(void **state) {
    static const struct {
        double subject[2], baseline[2]; /* the seconds of each round */
        const char *verdict, *reason;
    } runs[] = {{{1, 1}, {3, 6}, "inconclusive", "single took 100% longer than in the first round"},
                {{1, 1}, {4, 8}, "reproduced", ""},
                {{2, 1}, {5, 5}, "reproduced", ""},
                {{1, 3}, {5, 5}, "inconclusive", "cuda took 200% longer than in the first round"},
                {{2, 3}, {5, 5}, "not reproduced", ""},
                {{1, 1}, {6, 3}, "not reproduced", ""}};
    for (size_t i = 0; i < HB_COUNT(runs); i++) {
        const hb_study study = hb_study_begin(*state, speedup);
        const double *ours = runs[i].subject, *theirs = runs[i].baseline;
        hb_study_repeat(&study, hb_study_add(&study, "cuda", 100, ours[0], "{}"), ours[1], ours[1], "{}");
        hb_study_repeat(&study, hb_study_add(&study, "single", 100, theirs[0], "{}"), theirs[1], theirs[1],
                        "{}");
        assert_float_equal(expect(&study, runs[i].verdict, runs[i].reason).value, theirs[1] / ours[1], 1e-6);
    }
}

static void the_worst_of_several_points_counts(void **state) {
    const hb_study study = race(*state, 8, 10);
    add_side(&study, "cuda", 50, 1, 2);
    add_side(&study, "single", 50, 5, 6);
    expect(&study, "inconclusive", "");
    add_side(&study, "cuda", 20, 1, 2);
    add_side(&study, "single", 20, 1, 2);
    expect(&study, "not reproduced", "");
    study.claim->at = HB_AT_LARGEST;
    expect(&study, "reproduced", "");
}

static void every_problem_of_the_largest_size_counts(void **state) {
    for (int weak = 0; weak < 2; weak++) {
        const hb_study study = hb_study_begin(*state, speedup);
        for (int i = 0; i < 4; i++) { /* two sizes, with two values of k each */
            const char *k = i % 2 ? "{'params': {'k': 2}}" : "{}";
            const int rows = i < 2 ? 100 : 900;
            const double slow = i < 2 ? 5 : i % 2 == weak ? 3 : 9;
            hb_study_repeat(&study, hb_study_add(&study, "cuda", rows, 1, k), 1, 1, "{}");
            hb_study_repeat(&study, hb_study_add(&study, "single", rows, slow, k), slow, slow, "{}");
        }
        study.claim->at = HB_AT_LARGEST;
        expect(&study, "not reproduced", "");
        study.claim->at = HB_AT_GROWING;
        expect(&study, "not reproduced", "");
    }
}

static void a_contender_may_be_approximate(void **state) {
    const hb_study study = hb_study_begin(*state, speedup);
    add_side(&study, "cuda", 100, 1, 2);
    hb_study_repeat(&study, hb_study_add(&study, "single", 100, 9, "{'status': 'approximate'}"), 9, 9, "{}");
    expect(&study, "reproduced", "");
}

static void needs_are_those_of_the_cases_that_are_judged(void **state) {
    hb_study study = race(*state, 1, 1);
    hb_study_amend(&study, "{'needs': {'hosts': 2}}");
    hb_study_repeat(
        &study,
        hb_study_add(&study, "cuda", 100, 0.1,
                     "{'per_rank': [{'rank': 0, 'hostname': 'a'}, {'rank': 1, 'hostname': 'b'}]}"),
        0.1, 0.1, "{}");
    expect(&study, "reproduced", "");

    study = hb_study_begin(*state, speedup);
    hb_study_amend(&study, "{'needs': {'hosts': 2}}");
    hb_study_add(&study, "cuda", 100, 0, "{'status': 'timeout', 'seconds_at_least': 9, 'per_rank': []}");
    add_side(&study, "single", 100, 1, 1);
    expect(&study, "not testable here", "needs 2 hosts");
}

static void growth_needs_both_ends(void **state) {
    static const struct {
        double seconds;
        const char *verdict;
    } large[] = {{21, "reproduced"}, {12, "inconclusive"}, {4, "not reproduced"}};
    for (size_t i = 0; i < HB_COUNT(large); i++) {
        const hb_study study = race(*state, 10, 10);
        study.claim->at = HB_AT_GROWING;
        assert_fails(hb_claim_check(study.run->cases, study.paper, study.claim), HB_BAD_INPUT, "two sizes");
        add_side(&study, "cuda", 900, 1, i == 1 ? 2 : 1);
        add_side(&study, "single", 900, large[i].seconds, large[i].seconds);
        expect(&study, large[i].verdict, "");
    }
}

static void substitute_hardware_decides_nothing(void **state) {
    static const char *const needs[][2] = {{"{'hosts': 4}", "needs 4 hosts, and ran on 1"},
                                           {"{'cores': 16}", "had 8"},
                                           {"{'fpga': true}", "an FPGA"}};
    for (size_t i = 0; i < HB_COUNT(needs); i++) {
        const hb_study study = race(*state, 8, 10);
        hb_study_amend(&study, hb_format(*state, "{'needs': %s}", needs[i][0]));
        assert_true(expect(&study, "not testable here", needs[i][1]).value == 8);
        assert_true(evaluation_of(&study)->substitute_hardware);
    }
    const hb_study study = race(*state, 8, 10);
    hb_study_amend(&study, "{'needs': {'hosts': 2, 'cores': 16, 'fpga': true}}");
    hb_case *subject = study.run->cases.items[0];
    subject->plan.opencl = HB_MAKE(*state, hb_opencl_plan, .kind = "accelerator");
    HB_ADD(*state, subject->outcome.per_rank, HB_MAKE(*state, hb_rank_record, .hostname = "b"));
    expect(&study, "reproduced", "");
}

static void shares_and_memory(void **state) {
    hb_study study = hb_study_begin(
        *state, "{'measure': 'share', 'phase': 'map', 'threshold': 0.5, 'subject': {'variant': 'single'}}");
    add_side(&study, "single", 100, 1, 2);
    assert_float_equal(expect(&study, "reproduced", "").value, 0.75, 1e-6);
    study.claim->phase = "reduce";
    expect(&study, "not reproduced", "");
    study.claim->phase = "mop";
    expect(&study, "inconclusive", "no phase mop");

    study = hb_study_begin(*state, "{'measure': 'memory', 'threshold': 2, 'subject': {'variant': 'mpi'},"
                                   "'baseline': {'variant': 'mpi', 'ranks': 1.0}}");
    hb_study_add(&study, "mpi", 100, 1, "{'per_rank': [{'rank': 0, 'peak_host_bytes': 100}]}");
    hb_study_add(
        &study, "mpi", 100, 1,
        "{'ranks': 2, 'per_rank': [{'rank': 0, 'peak_host_bytes': 10}, {'rank': 1, 'peak_host_bytes': 50}]}");
    assert_true(expect(&study, "reproduced", "").value == 2);
    hb_study_add(&study, "mpi", 100, 1, "{'ranks': 4, 'per_rank': [{'rank': 0, 'peak_host_bytes': 51}]}");
    expect(&study, "not reproduced", "");
}

static void energy_needs_a_meter_on_each_device(void **state) {
    static const char board[] = "{'energy': [{'source': 'hwmon', 'covers': 'board', 'joules': 1}, {'source': "
                                "'rapl', 'covers': 'cpu', 'joules': 99}]}";
    static const char gpu[] = "{'energy': [{'source': 'nvml', 'covers': 'gpu', 'joules': 5}]}";
    const hb_study study = hb_study_begin(*state, speedup);
    study.claim->measure = HB_MEASURE_ENERGY;
    hb_study_repeat(&study, hb_study_add(&study, "cuda", 100, 1, board), 1, 1, board);
    hb_case *baseline = hb_study_add(&study, "single", 100, 1,
                                     "{'energy': [{'source': 'rapl', 'covers': 'cpu', 'joules': 5}]}");
    expect(&study, "not testable here", "needs a meter");
    baseline->outcome.energy.items[0]->covers = "gpu";
    hb_study_repeat(&study, baseline, 1, 1, gpu);
    assert_true(expect(&study, "reproduced", "").value == 5);
}

static void capacity_is_yes_or_no(void **state) {
    static const char fits[] = "{'device_memory': 9}", wrong[] = "{'device_memory': 9, 'status': 'wrong'}";
    static const char full[] = "{'device_memory': 9, 'status': 'failed', 'out_of_memory': true}";
    static const char crash[] = "{'device_memory': 9, 'status': 'failed', 'reason': 'signal 11'}";
    static const char *const trials[][5] = {
        /* streaming, cuda, cuda without the cap */
        {fits, full, "{}", "reproduced", ""},
        {full, full, "{}", "not reproduced", "streaming (failed)"},
        {wrong, full, "{}", "not reproduced", "streaming (wrong)"},
        {crash, full, "{}", "inconclusive", "signal 11"},
        {fits, fits, "{}", "inconclusive", "fits under the cap"},
        {fits, crash, "{}", "inconclusive", "signal 11"},
        {fits, full, "{'status': 'wrong'}", "inconclusive", "cuda (wrong)"}};
    for (size_t i = 0; i < HB_COUNT(trials); i++) {
        const hb_study study = hb_study_begin(
            *state,
            "{'measure': 'capacity', 'subject': {'variant': 'streaming'}, 'baseline': {'variant': 'cuda'}}");
        hb_study_add(&study, "streaming", 100, 1, trials[i][0]);
        hb_study_add(&study, "cuda", 100, 1, trials[i][1]);
        hb_study_add(&study, "cuda", 100, 1, trials[i][2]);
        expect(&study, trials[i][3], trials[i][4]);
    }
}

static void the_baseline_is_the_fastest_on_the_same_problem(void **state) {
    const hb_study study = hb_study_begin(*state, speedup);
    add_side(&study, "cuda", 100, 1, 1);
    hb_study_add(&study, "single", 200, 0.1, "{}");
    hb_study_add(&study, "single", 100, 0.1, "{'params': {'k': 2}}");
    assert_fails(hb_claim_check(study.run->cases, study.paper, study.claim), HB_BAD_INPUT, "same problem");
    add_side(&study, "single", 100, 9, 9);
    add_side(&study, "single", 100, 3, 3);
    assert_true(expect(&study, "not reproduced", "").value == 3);
}

static void the_grade_names_what_was_substituted(void **state) {
    static const char *const rows[][2] = {
        {"{}", "direct"},
        {"{'hardware': 'h200'}", "direct"},
        {"{'hardware': 'GTX 480'}", "hardware"},
        {"{'needs': {'hosts': 4}}", "hardware"},
        {"{'substitutes': ['size', 'baseline']}", "baseline, size"},
        {"{'differs': ['It was Java.']}", "other"},
        {"{'differs': ['The threshold is ours.'], 'substitutes': ['none']}", "direct"}};
    for (size_t i = 0; i < HB_COUNT(rows); i++) {
        const hb_study study = race(*state, 8, 10);
        study.run->cases.items[0]->device = "NVIDIA H200";
        hb_study_amend(&study, rows[i][0]);
        assert_string_equal(hb_grade(*state, evaluation_of(&study)), rows[i][1]);
        study.run->cases.items[0]->plan.source.data = "stand-in:covtype";
        hb_assert_holds(hb_grade(*state, evaluation_of(&study)), "data");
    }
}

static void one_sample_decides_nothing(void **state) {
    const hb_study study = hb_study_begin(*state, speedup);
    add_side(&study, "cuda", 100, 1, 2);
    hb_case *baseline = hb_study_repeat(&study, hb_study_add(&study, "single", 100, 99, "{}"), 99, 99, "{}");
    expect(&study, "reproduced", "");
    baseline->outcome.timings.count = 1;
    hb_outcome_summarise(&baseline->outcome);
    expect(&study, "inconclusive", "no interval");
    assert_true(hb_member(hb_evaluations_value(*state, hb_evaluate_claims(*state, study.run)),
                          "0/points/0/one_sample")
                    .integer);
}

static void a_speedup_has_its_range_of_baselines(void **state) {
    const hb_study study = race(*state, 9, 9);
    study.claim->at = HB_AT_LARGEST;
    assert_int_equal(evaluation_of(&study)->alternatives.count, 0);
    hb_study_add(&study, "textbook", 10, 100, "{}");
    hb_study_add(&study, "single", 10, 10, "{}");
    hb_study_add(&study, "openmp", 10, 5, "{'threads': 2}");
    hb_study_add(&study, "openmp", 10, 1, "{'threads': 8}");
    hb_study_add(&study, "cuda", 10, 2, "{'device': 'G'}")->outcome.timings.items[0]->compute_seconds = 0.5;
    assert_int_equal(evaluation_of(&study)->alternatives.count,
                     4); /* with the judged problem's only baseline */
    hb_study_add(&study, "openmp", 100, 3, "{}");
    hb_study_add(&study, "textbook", 100, 3, "{'status': 'wrong'}");
    const hb_alternatives found = evaluation_of(&study)->alternatives;
    const double speedups[] = {50, 5, 0.5, 6, 2};
    assert_int_equal(found.count, HB_COUNT(speedups));
    for (size_t i = 0; i < found.count; i++) {
        assert_near(found.items[i].speedup.value, speedups[i], 1e-9);
        assert_int_equal(found.items[i].is_own, hb_same(found.items[i].baseline->variant, "single"));
        assert_int_equal(found.items[i].is_judged, i >= 3);
        assert_true(i < 3 ? found.items[i].without_transfers.value == 4 * speedups[i]
                          : !found.items[i].without_transfers.kind);
    }
}

static void the_claims_own_baseline_is_from_its_experiments(void **state) {
    const hb_study study = hb_study_begin(*state, speedup);
    const char *judged = "{'plan': {'experiments': ['judged']}}";
    hb_study_amend(&study, "{'experiment': ['judged']}");
    hb_study_repeat(&study, hb_study_add(&study, "cuda", 100, 1, judged), 1, 1, "{}");
    hb_study_repeat(&study, hb_study_add(&study, "single", 100, 8, judged), 8, 8, "{}");
    hb_study_add(&study, "single", 100, 4, "{'plan': {'experiments': ['other']}}");
    const hb_alternatives found = evaluation_of(&study)->alternatives;
    assert_int_equal(found.count, 2);
    HB_EACH (other, found) {
        assert_near(other.speedup.value, other.is_own ? 8 : 4, 1e-9);
    }
}

static void a_time_out_must_leave_room_for_the_claim(void **state) {
    const hb_study study = hb_study_begin(*state, speedup);
    add_side(&study, "cuda", 100, 1, 2);
    hb_study_add(&study, "single", 100, 0,
                 "{'status': 'timeout', 'seconds_at_least': 5, 'plan': {'timeout': 6}}");
    expect(&study, "inconclusive", "");
    assert_near(evaluation_of(&study)->timeout_needed, 1 + 4 * 2, 1e-9);
    assert_ok(hb_claim_check(study.run->cases, study.paper, study.claim));
    study.claim->subject_seconds = 2;
    assert_fails(hb_claim_check(study.run->cases, study.paper, study.claim), HB_BAD_INPUT,
                 "takes 8 s, and its timeout is 6 s");
    study.claim->threshold = 2;
    assert_ok(hb_claim_check(study.run->cases, study.paper, study.claim));
    assert_true(isnan(evaluation_of(&study)->timeout_needed));
}

static void a_metric_is_claimed_in_its_own_direction(void **state) {
    static const char *const rows[][2] = {{"GB/s", "reproduced"}, {"ms", "not reproduced"}};
    for (size_t i = 0; i < HB_COUNT(rows); i++) {
        const hb_study study = hb_study_begin(
            *state, "{'measure': 'metric', 'metric': 'm', 'threshold': 5, 'subject': {'variant': 'a'}}");
        const char *fields = hb_format(*state, "{'metrics': [{'name': 'm', 'unit': '%s'}]}", rows[i][0]);
        hb_study_repeat(&study, hb_study_add(&study, "a", 1, 1, fields), 1, 1, "{}");
        HB_EACH (one, study.run->cases) {
            HB_EACH (sample, one->outcome.timings) {
                sample->metrics = HB_VALUES(*state, hb_real("m", 9));
            }
        }
        assert_near(expect(&study, rows[i][1], "").value, 9, 0);
        study.claim->threshold = 10;
        expect(&study, rows[1 - i][1], "");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        hb_folder_test(the_interval_decides),
        hb_folder_test(a_time_out_is_a_bound),
        hb_folder_test(only_verified_answers_count),
        hb_folder_test(the_best_point_is_measured_afresh),
        hb_folder_test(a_side_that_slowed_between_the_rounds_decides_nothing),
        hb_folder_test(the_worst_of_several_points_counts),
        hb_folder_test(every_problem_of_the_largest_size_counts),
        hb_folder_test(a_contender_may_be_approximate),
        hb_folder_test(needs_are_those_of_the_cases_that_are_judged),
        hb_folder_test(growth_needs_both_ends),
        hb_folder_test(substitute_hardware_decides_nothing),
        hb_folder_test(shares_and_memory),
        hb_folder_test(energy_needs_a_meter_on_each_device),
        hb_folder_test(capacity_is_yes_or_no),
        hb_folder_test(the_baseline_is_the_fastest_on_the_same_problem),
        hb_folder_test(the_grade_names_what_was_substituted),
        hb_folder_test(one_sample_decides_nothing),
        hb_folder_test(a_speedup_has_its_range_of_baselines),
        hb_folder_test(the_claims_own_baseline_is_from_its_experiments),
        hb_folder_test(a_time_out_must_leave_room_for_the_claim),
        hb_folder_test(a_metric_is_claimed_in_its_own_direction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
