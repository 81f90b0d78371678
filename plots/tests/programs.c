/* Users' programs, whose cases have no rows or columns. */
#include "plots/report/report.h"
#include "results/tests/testing.h"

static void add_program(const hb_fixture *fixture, const char *variant, int n, double seconds,
                        const char *params, const char *fields) {
    hb_fixture_add(fixture, variant, n, seconds / 2, 3,
                   hb_format(fixture->arena,
                             "{'algorithm': 'lu', 'dataset': '', 'n_rows': null, 'n_cols': null, 'phases': "
                             "[], 'contender': './lu',"
                             "'baseline': 'serial', 'params': {%s}, %s}",
                             params, fields));
}

static const char *names_drawn(hb_arena *arena, hb_report_subject subject) {
    hb_figures figures;
    const char *names = "";
    assert_ok(hb_write_report(arena, &subject, ".", &figures));
    HB_EACH (figure, figures) {
        names = hb_join(arena, names, " ", figure->name);
    }
    return names;
}

static void figures_follow_parameters_threads_tuning_and_metrics(void **state) {
    const hb_fixture fixture = hb_fixture_begin(*state, "none", "");
    for (int n = 512; n <= 1024; n *= 2) {
        add_program(&fixture, "serial", n, n, hb_format(*state, "'n': %d", n),
                    "'metrics': [{'name': 'rate', 'unit': 'GB/s', 'value': 1}]");
        for (int i = 0; i < 4; i++) {
            const int threads = i < 2 ? 2 : 8, block = i % 2 ? 64 : 16;
            add_program(&fixture, "omp", n, (double)n / threads / (block == 64 ? 1 : 0.5),
                        hb_format(*state, "'n': %d, 'block': %d", n, block),
                        hb_format(*state,
                                  "'threads': %d, 'tuning': ['block'], 'unchecked': true, 'metrics': "
                                  "[{'name': 'rate', 'unit': 'GB/s', 'value': %d},"
                                  "{'name': 'page_faults', 'value': 7}]",
                                  threads, threads));
        }
    }
    assert_string_equal(
        names_drawn(*state, (hb_report_subject){.run = hb_fixture_run(&fixture)}),
        "lu-time lu-speedup lu-rate lu-time-by-threads lu-speedup-by-threads lu-rate-by-threads "
        "lu-time-by-block lu-speedup-by-block lu-rate-by-block");
    static const char *const expected[][2] = {
        {"lu-time.gp", "axis = \"n\""},
        {"lu-time-by-threads.gp", "setting = \"n=1024\""},
        {"lu-time-by-threads.gp", "[\"omp, block=16\", \"omp, block=64\"]"},
        {"lu-time-by-block.gp", "[\"omp, 2 threads\", \"omp, 8 threads\"]"},
        {"lu-time-by-block.dat", "16 256 128 384 0 0\n64 128 64 192 0 0\n"},
        {"lu-rate.svg", "rate (GB/s)"},
        {"lu-rate.gp", "places[5] = [2, 6, 4, 3, 8]"},
        {"summary.md",
         "| omp, block=16, 8 threads | ok, not verified | 256 s | range 128–384 s | 3 | 4.00× | 8 GB/s |  |"},
        {"summary.md", "| 8.00× | 8 GB/s | best |"},
        {"summary.md", "- omp: The answer is not verified"}};
    for (size_t i = 0; i < HB_COUNT(expected); i++) {
        hb_assert_holds(hb_text_of(*state, expected[i][0]), expected[i][1]);
    }
}

static void a_disturbed_point_stays_on_its_curve_and_leaves_the_best_open(void **state) {
    const hb_fixture fixture = hb_fixture_begin(*state, "none", "");
    for (int block = 1; block <= 2; block++) {
        add_program(&fixture, "omp", 1, block, hb_format(*state, "'n': 1, 'block': %d", block),
                    hb_format(*state, "'tuning': ['block'], 'disturbed': %d", block == 2));
    }
    assert_string_equal(names_drawn(*state, (hb_report_subject){.run = hb_fixture_run(&fixture)}),
                        "lu-time lu-time-by-block");
    hb_assert_holds(hb_text_of(*state, "lu-time-by-block.dat"), "\n1 1 0.5 1.5 0 0\n2 2 1 3 0 2\n");
    hb_assert_holds(hb_text_of(*state, "lu-time-by-block.svg"), ">!<");
    assert_null(strstr(hb_text_of(*state, "summary.md"), "| best |"));
}

static void a_second_parameter_gets_its_axis_even_from_zero(void **state) {
    const hb_fixture fixture = hb_fixture_begin(*state, "none", "");
    for (int i = 0; i < 4; i++) {
        add_program(&fixture, "serial", i + 1, i + 1,
                    hb_format(*state, "'n': %d, 'level': %d", 1 + i / 2, 9 * (i % 2)), "'ranks': 1");
    }
    assert_string_equal(names_drawn(*state, (hb_report_subject){.run = hb_fixture_run(&fixture)}),
                        "lu-time lu-time-2 lu-time-by-n");
    hb_assert_holds(hb_text_of(*state, "lu-time.dat"), "\n0 1 0.5 1.5 0 0\n9 2 1 3 0 0\n");
}

static void a_history_follows_the_programs_commits_over_changing_hosts(void **state) {
    enum { COMMITS = 12 };
    hb_report_subject subject = {0};
    hb_fixture fixture;
    for (int i = 0; i < COMMITS; i++) {
        const int commit = i * 5 % COMMITS; /* measured out of order */
        fixture = hb_fixture_begin_with(
            *state, "all.db", "",
            hb_format(*state, "{'hosts': [{'machine_id': 'm%d', 'hardware_id': 'h', 'hostname': 'runner'}]}",
                      i));
        add_program(&fixture, "serial", 1,
                    commit == 2  ? 1.5
                    : commit < 7 ? 1
                                 : 1.1,
                    "'n': 1",
                    hb_format(*state,
                              "'code_commit': 'c%d', 'metrics': [{'name': 'peak_host_bytes', 'unit': "
                              "'B', 'value': %d}]",
                              commit, commit < 9 ? 2 << 24 : 3 << 24));
        HB_ADD(*state, subject.commit_order, hb_format(*state, "c%d", i));
    }
    assert_ok(hb_store_read_outlines(*state, fixture.store, &subject.runs));
    assert_string_equal(names_drawn(*state, subject), "lu-history lu-history-peak-memory");
    hb_assert_holds(hb_text_of(*state, "lu-history.svg"), "+10% at c7");
    hb_assert_holds(hb_text_of(*state, "summary.md"),
                    "|\n| lu | serial | time | c6 | c7 | 1.00 s | 1.10 s | +10% |\n"
                    "| lu | serial | peak memory | c8 | c9 | 32 MiB | 48 MiB | +50% |\n\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        hb_folder_test(figures_follow_parameters_threads_tuning_and_metrics),
        hb_folder_test(a_disturbed_point_stays_on_its_curve_and_leaves_the_best_open),
        hb_folder_test(a_second_parameter_gets_its_axis_even_from_zero),
        hb_folder_test(a_history_follows_the_programs_commits_over_changing_hosts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
