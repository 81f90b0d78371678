#include "results/compare/compare.h"
#include "results/tests/testing.h"

typedef struct {
    hb_fixture a, b;
} fixtures;

static fixtures two_runs(hb_arena *arena) {
    return (fixtures){hb_fixture_begin(arena, "none", "a"), hb_fixture_begin(arena, "none", "b")};
}

/* As `compare --json` prints it. */
static hb_value compared(const fixtures *both) {
    hb_arena *arena = both->a.arena;
    hb_comparison comparison = hb_compare_runs(arena, hb_fixture_run(&both->a), hb_fixture_run(&both->b));
    hb_find_differences(arena, &comparison);
    return hb_object(NULL, hb_comparison_values(arena, &comparison));
}

static void assert_number(hb_value document, const char *path, double expected) {
    const double found = hb_value_number(hb_member(document, path));
    HB_REQUIRE(fabs(found - expected) <= 1e-12 * expected, "%s is %g, not %g", path, found, expected);
}

static void assert_text(hb_value document, const char *path, const char *expected) {
    const char *found = hb_value_text(hb_member(document, path));
    HB_REQUIRE(hb_same(found, expected), "%s is %s, not %s", path, hb_or(found, "no text"), expected);
}

static void ratios_have_intervals_and_a_geometric_mean(void **state) {
    const fixtures both = two_runs(*state);
    hb_fixture_add(&both.a, "single", 9, 1, 11, "{}");
    hb_fixture_add(&both.b, "single", 9, 2, 11, "{'dataset': '/elsewhere/blobs'}");
    hb_fixture_add(&both.a, "peer", 9, 1, 3, "{'contender': 'x', 'status': 'approximate'}");
    hb_fixture_add(&both.b, "peer", 9, 8, 3, "{'contender': 'x'}");
    hb_value result = compared(&both);
    assert_number(result, "matched/0/time/ratio", 2);
    assert_number(result, "matched/0/time/low", 2.0 / 11);
    assert_number(result, "matched/0/time/high", 22);
    assert_text(result, "matched/0/time/interval_kind", "within-process");
    assert_number(result, "geometric_mean/ratio", 4);
    assert_number(result, "geometric_mean/high", sqrt(22 * 24));
    assert_text(result, "geometric_mean/interval_kind", "range");
    assert_number(result, "variant_means/peer/ratio", 8);
    assert_int_equal(hb_member(result, "unmatched").members.count, 0);
}

static void a_time_out_gives_a_bound_that_stays_out_of_the_mean(void **state) {
    static const char late[] = "{'status': 'timeout', 'seconds_at_least': 60}";
    const fixtures both = two_runs(*state);
    hb_fixture_add(&both.a, "single", 1, 2, 1, "{}");
    hb_fixture_add(&both.b, "single", 1, 0, 0, late);
    hb_fixture_add(&both.a, "single", 2, 0, 0, late);
    hb_fixture_add(&both.b, "single", 2, 6, 1, "{}");
    hb_fixture_add(&both.a, "single", 3, 0, 0, late);
    hb_fixture_add(&both.b, "single", 3, 0, 0, late);
    hb_value result = compared(&both);
    assert_number(result, "matched/0/time/ratio", 30);
    assert_text(result, "matched/0/time/bound", "lower");
    assert_int_equal(hb_member(result, "matched/0/time/high").kind, HB_VALUE_NULL);
    assert_number(result, "matched/1/time/ratio", 0.1);
    assert_text(result, "matched/1/time/bound", "upper");
    assert_int_equal(hb_member(result, "matched/1/time/low").kind, HB_VALUE_NULL);
    assert_text(result, "unmatched/1/why", "timeout in both");
    assert_int_equal(hb_member(result, "geometric_mean").kind, HB_VALUE_NULL);
}

static void add_counts(const hb_fixture *fixture, const char *variant, int ranks, int threads) {
    char fields[64];
    snprintf(fields, sizeof fields, "{'ranks': %d, 'threads': %d}", ranks, threads);
    hb_fixture_add(fixture, variant, 9, 1, 1, fields);
}

static void unequal_counts_are_paired_only_where_there_is_no_choice(void **state) {
    const fixtures both = two_runs(*state);
    add_counts(&both.a, "openmp", 1, 2);
    add_counts(&both.a, "openmp", 1, 1);
    add_counts(&both.b, "openmp", 1, 1);
    add_counts(&both.b, "openmp", 1, 16);
    add_counts(&both.a, "mpi", 2, 1);
    add_counts(&both.a, "mpi", 1, 2);
    add_counts(&both.b, "mpi", 1, 16);
    add_counts(&both.b, "mpi", 2, 8);
    hb_value result = compared(&both);
    assert_number(result, "matched/0/b/threads", 16);
    assert_number(result, "matched/1/b/threads", 1);
    assert_number(result, "matched/2/b/ranks", 2);
    assert_number(result, "matched/3/b/ranks", 1);

    add_counts(&both.b, "openmp", 1, 8);
    result = compared(&both);
    assert_int_equal(hb_member(result, "matched").members.count, 3);
    assert_int_equal(hb_member(result, "unmatched").members.count, 3);
    assert_text(result, "unmatched/0/cause", "placement");
}

static void each_case_left_out_has_its_reason(void **state) {
    static const char *const rows[][3] = {
        {"{'status': 'wrong', 'reason': 'row 7'}", "status", "wrong in B: row 7"},
        {"{'status': 'skipped', 'reason': 'no GPU'}", "status", "skipped in B: no GPU"},
        {"{'status': 'timeout', 'timings': []}", "status", "timeout in B"},
        {"{'disturbed': true}", "disturbed", "disturbed by other programs in B"},
        {"{'signature': {'hash': '2', 'value': 0, 'tolerance': 0}}", "answer", "A's answer differs from B's"},
        {"{'variant': 'streaming'}", "variant", "B lacks this variant"},
        {"{'device_memory': 1024}", "variant", "B lacks this design or memory cap"},
        {"{'params': {'design': 'plain'}}", "variant", "B lacks this design or memory cap"},
        {"{'problem_id': 'q', 'data_hash': 'other'}", "data", "B has other data under this name"},
        {"{'problem_id': 'q', 'params': {'k': 9, 'alpha': 0.1}}", "params", "B has another k"},
        {"{'problem_id': 'q', 'params': {'k': 8.0, 'alpha': 0.1, 'z': 1}}", "params", "B has another z"},
        {"{'problem_id': 'q', 'seed': 2, 'data_hash': 'other'}", "params", "B has another seed"},
        {"{'problem_id': 'q', 'n_rows': 10}", "problem", "B lacks this problem"},
    };
    for (size_t i = 0; i < HB_COUNT(rows); i++) {
        const fixtures both = two_runs(*state);
        hb_fixture_add(&both.a, "cuda", 9, 1, 1, "{'signature': {'hash': '1', 'value': 0, 'tolerance': 0}}");
        hb_fixture_add(&both.b, "cuda", 9, 1, 1, rows[i][0]);
        hb_value result = compared(&both);
        assert_int_equal(hb_member(result, "matched").members.count, 0);
        assert_int_equal(hb_member(result, "unmatched").members.count, 2);
        assert_text(result, "unmatched/0/cause", rows[i][1]);
        assert_text(result, "unmatched/0/why", rows[i][2]);
    }
}

static void the_fastest_variants_meet_where_one_machine_has_no_gpu(void **state) {
    const fixtures both = two_runs(*state);
    hb_fixture_add(&both.a, "openmp", 9, 8, 1, "{}");
    hb_fixture_add(&both.a, "peer", 9, 1, 1, "{'contender': 'x'}");
    hb_fixture_add(&both.b, "openmp", 9, 4, 1, "{}");
    hb_fixture_add(&both.b, "streaming", 9, 1, 1, "{'status': 'wrong'}");
    hb_fixture_add(&both.b, "cuda", 9, 2, 1, "{'device': 'G'}");
    assert_number(compared(&both), "fastest_mean/ratio", 0.25);
}

static void a_repeat_in_fresh_processes_stands_for_its_case(void **state) {
    const fixtures both = two_runs(*state);
    hb_fixture_add(&both.a, "single", 9, 1, 1, "{}");
    hb_fixture_add(&both.b, "single", 9, 2, 1, "{}");
    hb_fixture_add(&both.b, "single", 9, 3, 1, "{'plan': {'repeats': 1}}");
    hb_value result = compared(&both);
    assert_number(result, "geometric_mean/ratio", 3);
    assert_int_equal(hb_member(result, "unmatched").members.count, 0);
}

#define GPU(joules) "{'source': 'nvml', 'covers': 'gpu', 'joules': " #joules "}"
#define CPU(source, joules) "{'source': '" source "', 'covers': 'cpu', 'joules': " #joules "}"
#define ON_GPU(readings) "{'device': 'G', 'energy': [" readings "]}"
#define ON_HOST(readings) "{'energy': [" readings "]}"

static void energy_is_compared_like_with_like(void **state) {
    static const char *const rows[][3] = {
        {ON_GPU(GPU(1) "," CPU("rapl", 3)), ON_GPU(GPU(5) "," CPU("rapl", 3)), "gpu:nvml+cpu:rapl"},
        {ON_GPU(GPU(1) "," CPU("rapl", 3)), ON_GPU(GPU(2)), "gpu:nvml"},
        {ON_GPU(GPU(1) "," CPU("rapl", 3)), ON_HOST(CPU("rapl", 6)), NULL},
        {ON_HOST(CPU("rapl", 3)), ON_HOST(CPU("estimate", 6)), NULL},
        {ON_HOST(CPU("rapl", 3)), "{}", NULL},
    };
    for (size_t i = 0; i < HB_COUNT(rows); i++) {
        const fixtures both = two_runs(*state);
        hb_fixture_add(&both.a, "peer", 9, 1, 1, rows[i][0]);
        hb_fixture_add(&both.b, "peer", 9, 1, 1, rows[i][1]);
        hb_value result = compared(&both);
        assert_int_equal(hb_member(result, "energy_means").members.count, rows[i][2] != NULL);
        if (rows[i][2]) {
            assert_text(result, "matched/0/energy/covers", rows[i][2]);
            assert_number(result, "matched/0/energy/ratio", 2);
        } else {
            assert_int_equal(hb_member(result, "matched/0/energy").kind, HB_VALUE_NULL);
        }
    }
}

static void only_what_differs_is_listed(void **state) {
    fixtures both = two_runs(*state);
    assert_true(hb_value_equal(hb_member(compared(&both), "differences"),
                               hb_parsed(*state, "{'hardware': [], 'software': []}")));
    both.b = hb_fixture_begin_with(
        *state, "none", "",
        "{'libraries': {'mpi': '5'}, 'hosts': [{'machine_id': 'm2', 'hardware_id': 'h2',"
        "'cpu': {'model': 'Xeon'}, 'gpus': [{'name': 'G', 'uuid': 'u', 'driver': '580'}]}]}");
    assert_true(
        hb_value_equal(hb_member(compared(&both), "differences"),
                       hb_parsed(*state, "{'hardware': [{'name': 'gpus.0.name', 'a': null, 'b': 'G'}],"
                                         "'software': [{'name': 'libraries.mpi', 'a': null, 'b': '5'},"
                                         "{'name': 'gpus.0.driver', 'a': null, 'b': '580'}]}")));
}

#define TIMED(whole, compute) "'timings': [{'seconds': " #whole ", 'compute_seconds': " #compute "}]"

static void a_contender_meets_the_tuned_variant_with_equal_means(void **state) {
    const hb_fixture fixture = hb_fixture_begin(*state, "none", "");
    hb_fixture_add(&fixture, "single", 9, 40, 1, "{}");
    hb_fixture_add(&fixture, "openmp", 9, 10, 1, "{'threads': 4}");
    hb_fixture_add(&fixture, "cuda", 9, 0, 0,
                   "{'device': 'G', 'params': {'design': 'plain'}," TIMED(9, 9) "}");
    hb_fixture_add(&fixture, "cuda", 9, 0, 0,
                   "{'device': 'G', 'params': {'design': 'tuned'}," TIMED(4, 1) "}");
    hb_fixture_add(&fixture, "host", 9, 20, 1, "{'contender': 'x', 'threads': 4}");
    hb_fixture_add(&fixture, "apart", 9, 0, 0,
                   "{'contender': 'x', 'device': 'G', 'phases': [{'name': 'upload'}]," TIMED(6, 3) "}");
    hb_fixture_add(&fixture, "whole", 9, 0, 0, "{'contender': 'x', 'device': 'G'," TIMED(6, 6) "}");
    hb_fixture_add(&fixture, "wider", 9, 1, 1, "{'contender': 'x', 'threads': 8}");
    hb_fixture_add(&fixture, "liar", 9, 1, 1, "{'contender': 'x', 'status': 'wrong'}");
    const hb_value pairs =
        hb_contenders_value(*state, hb_compare_contenders(*state, hb_fixture_run(&fixture)));
    assert_int_equal(pairs.members.count, 3);
    assert_number(pairs, "0/time/ratio", 2);
    assert_number(pairs, "1/time/ratio", 3);
    assert_text(pairs, "1/measure", "compute_seconds");
    assert_number(pairs, "2/time/ratio", 1.5);
    assert_text(pairs, "2/measure", "seconds");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        hb_folder_test(ratios_have_intervals_and_a_geometric_mean),
        hb_folder_test(a_time_out_gives_a_bound_that_stays_out_of_the_mean),
        hb_folder_test(unequal_counts_are_paired_only_where_there_is_no_choice),
        hb_folder_test(each_case_left_out_has_its_reason),
        hb_folder_test(the_fastest_variants_meet_where_one_machine_has_no_gpu),
        hb_folder_test(a_repeat_in_fresh_processes_stands_for_its_case),
        hb_folder_test(energy_is_compared_like_with_like),
        hb_folder_test(only_what_differs_is_listed),
        hb_folder_test(a_contender_meets_the_tuned_variant_with_equal_means),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
