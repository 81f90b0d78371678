#include "results/statistics.h"
#include "results/testing.h"

#define assert_field(record, name, expected) assert_near(hb_json_number(record, name), expected, 1e-12)
#define assert_unmeasured(record, name) assert_true(json_is_null(json_object_get(record, name)))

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

static void a_speedup_needs_two_good_answers_to_one_problem(void **state) {
    const hb_trial trial = hb_trial_begin(*state, "none", "");
    hb_trial_add(&trial, "cuda", 100, 1, 7, "{}");
    assert_unmeasured(hb_trial_case(&trial, 1), "speedup");
    hb_trial_add(&trial, "single", 100, 10, 7, "{}");
    hb_trial_add(&trial, "openmp", 100, 2, 5, "{}");
    hb_trial_add(&trial, "mpi", 100, 2, 7, "{'status': 'unconverged'}");
    hb_trial_add(&trial, "cuda", 200, 1, 7, "{}");

    const json_t *fast = hb_trial_case(&trial, 1), *few = hb_trial_case(&trial, 3);
    assert_field(fast, "speedup", 10);
    assert_field(fast, "speedup_low", 10.0 / 7);
    assert_field(fast, "speedup_high", 70);
    assert_field(fast, "speedup_is_lower_bound", 0);
    assert_field(json_array_get(json_object_get(fast, "phases"), 0), "seconds", 2);
    assert_field(few, "speedup", 40.0 / 6);
    assert_field(few, "seconds_max", 10);
    assert_unmeasured(few, "seconds_low");
    assert_unmeasured(few, "speedup_low");
    assert_unmeasured(few, "compute_seconds");
    assert_unmeasured(few, "joules");
    assert_unmeasured(hb_trial_case(&trial, 4), "speedup");
    assert_unmeasured(hb_trial_case(&trial, 5), "speedup");

    hb_trial_add(&trial, "single", 200, 10, 7, "{'status': 'wrong'}");
    assert_unmeasured(hb_trial_case(&trial, 5), "speedup");
}

static void a_baseline_that_timed_out_gives_a_lower_bound(void **state) {
    const hb_trial trial = hb_trial_begin(*state, "none", "");
    hb_trial_add(&trial, "single", 100, 0, 0, "{'status': 'timeout', 'seconds_at_least': 56}");
    hb_trial_add(&trial, "cuda", 100, 1, 7, "{}");
    assert_unmeasured(hb_trial_case(&trial, 1), "seconds");
    assert_unmeasured(hb_trial_case(&trial, 1), "samples");
    const json_t *fast = hb_trial_case(&trial, 2);
    assert_field(fast, "speedup", 14);
    assert_field(fast, "speedup_low", 8);
    assert_field(fast, "speedup_is_lower_bound", 1);
    assert_unmeasured(fast, "speedup_high");
}

static void six_processes_count_once_each(void **state) {
    const hb_trial trial = hb_trial_begin(*state, "none", "");
    hb_trial_add(&trial, "single", 1, 1, 6, "{}");
    hb_trial_add(
        &trial, "cuda", 1, 0, 0,
        "{'timings': [{'seconds': 1}, {'seconds': 1}, {'seconds': 0.5}, {'seconds': 2, 'process': 1},"
        "{'seconds': 3, 'process': 2}, {'seconds': 4, 'process': 3}, {'seconds': 5, 'process': 4},"
        "{'seconds': 6, 'process': 5}]}");
    assert_string_equal(hb_json_text(hb_trial_case(&trial, 1), "interval_kind"), "within-process");
    assert_string_equal(hb_json_text(hb_trial_case(&trial, 2), "interval_kind"), "between-processes");
    assert_field(hb_trial_case(&trial, 2), "seconds", 3.5);
    assert_field(hb_trial_case(&trial, 2), "seconds_low", 1);
}

static void a_node_meter_replaces_the_others_of_its_host(void **state) {
    const hb_trial trial = hb_trial_begin(*state, "none", "");
    hb_trial_add(&trial, "mpi-cuda", 1, 1, 1,
                 "{'energy': [{'source': 'rapl', 'covers': 'cpu', 'joules': 1, 'hostname': 'a'},"
                 "{'source': 'nvml', 'covers': 'gpu', 'joules': 2, 'hostname': 'a'},"
                 "{'source': 'nvml', 'covers': 'gpu', 'joules': 4, 'hostname': 'b'},"
                 "{'source': 'hwmon', 'covers': 'node', 'joules': 8, 'hostname': 'b'}]}");
    const json_t *record = hb_trial_case(&trial, 1);
    assert_field(record, "cpu_joules", 1);
    assert_field(record, "gpu_joules", 6);
    assert_field(record, "joules", 11);
    assert_string_equal(hb_json_text(record, "energy_source"), "gpu:nvml+cpu:rapl+node:hwmon");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_interval_has_the_binomial_ranks),
        cmocka_unit_test(the_stopping_rule_needs_six_close_samples),
        hb_folder_test(a_speedup_needs_two_good_answers_to_one_problem),
        hb_folder_test(a_baseline_that_timed_out_gives_a_lower_bound),
        hb_folder_test(six_processes_count_once_each),
        hb_folder_test(a_node_meter_replaces_the_others_of_its_host),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
