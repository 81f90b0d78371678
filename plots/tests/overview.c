#include "plots/report/report.h"
#include "results/tests/testing.h"

static const char elsewhere[] = "{'hosts': [{'machine_id': 'm2', 'hardware_id': 'h2', 'hostname': 'node2'}]}";
static const char metered[] = "{'energy': [{'source': 'rapl', 'covers': 'cpu', 'joules': 2}]}";

/* The names of the figures, each followed by a space. */
static const char *draw(const hb_fixture *latest, bool with_run, bool apart) {
    hb_report_subject subject = {.run = with_run ? hb_fixture_run(latest) : NULL, .apart = apart};
    hb_figures figures;
    const char *names = "";
    assert_ok(hb_store_read_outlines(latest->arena, latest->store, &subject.runs));
    assert_ok(hb_write_report(latest->arena, &subject, ".", &figures));
    HB_EACH (figure, figures) {
        names = hb_format(latest->arena, "%s%s ", names, figure->name);
    }
    return names;
}

static void machines_meet_on_shared_problems_with_their_newest_results(void **state) {
    hb_fixture fixture = hb_fixture_begin(*state, "all.db", "");
    hb_fixture_add(&fixture, "single", 100, 9, 1, "{}");
    hb_fixture_add(&fixture, "openmp", 100, 5, 1, "{}");
    hb_fixture_add(&fixture, "single", 900, 7, 1, "{}");
    fixture = hb_fixture_begin(*state, "all.db", "");
    hb_fixture_add(&fixture, "single", 100, 1, 1, metered);
    hb_fixture_add(&fixture, "openmp", 100, 1, 1, "{'status': 'wrong'}");
    fixture = hb_fixture_begin_with(*state, "all.db", "", elsewhere);
    fixture.dataset = "/other/path";
    hb_fixture_add(&fixture, "single", 100, 3, 1, metered);
    hb_fixture_add(&fixture, "cuda", 100, 2, 1,
                   "{'energy': [{'source': 'nvml', 'covers': 'gpu', 'joules': 2}]}");
    hb_fixture_add(&fixture, "single", 900, 4, 1, "{'problem_id': 'other data'}");

    assert_string_equal(draw(&fixture, false, false),
                        "kmeans-blobs-time-compared kmeans-blobs-energy-compared ");
    hb_assert_holds(hb_text_of(*state, "kmeans-blobs-time-compared.gp"),
                    "[\"single · node1\", \"single · node2\", \"cuda · node2\"]");
    assert_null(strstr(hb_text_of(*state, "kmeans-blobs-energy-compared.gp"), "nvml"));
    const char *summary = hb_text_of(*state, "summary.md");
    hb_assert_holds(summary, "| kmeans blobs 100×4 | single | 1.00 s | 3.00 s |");
    hb_assert_holds(summary, "| openmp | wrong |  |");
    assert_null(strstr(summary, "900×4"));
}

static void a_history_follows_one_machine_over_commits(void **state) {
    static const char *const commits[] = {"{'git_commit': 'ccc'}", "{'git_commit': 'aaa'}",
                                          "{'git_commit': 'ccc'}", "{'git_commit': 'aaa-dirty'}"};
    hb_fixture fixture = hb_fixture_begin_with(*state, "all.db", "", elsewhere);
    hb_fixture_add(&fixture, "single", 100, 50, 1, "{}");
    for (size_t i = 0; i < HB_COUNT(commits); i++) {
        fixture = hb_fixture_begin_with(*state, "all.db", "", commits[i]);
        hb_fixture_add(&fixture, "single", 100, 8.0 / (double)(1 << i), 1, "{}");
        hb_fixture_add(&fixture, "single", 900, 1, 1,
                       i < 3 ? "{}" : "{'problem_id': 'new', 'status': 'failed'}");
    }
    assert_string_equal(
        draw(&fixture, true, false),
        "kmeans-blobs-time kmeans-blobs-phases kmeans-blobs-time-compared kmeans-blobs-history ");
    hb_assert_holds(hb_text_of(*state, "kmeans-blobs-history.dat"),
                    "1 1 1 1 0 0\n2 2 2 2 0 0\n3 0.5 0.5 0.5 0 0\n");
    hb_assert_holds(hb_text_of(*state, "kmeans-blobs-history.svg"), ">aaa+<");
    hb_assert_holds(hb_text_of(*state, "summary.md"),
                    "| 0.250× (one sample; 1 case) | aaa | kmeans on single: failed |");
}

static void a_long_history_lists_its_newest_commits(void **state) {
    hb_fixture fixture;
    for (int i = 1; i <= 42; i++) {
        char fields[32];
        snprintf(fields, sizeof fields, "{'git_commit': 'c%d'}", i);
        fixture = hb_fixture_begin_with(*state, "all.db", "", fields);
        hb_fixture_add(&fixture, "single", 100, i, 1, "{}");
    }
    assert_string_equal(draw(&fixture, false, false), "kmeans-blobs-history ");
    hb_assert_holds(hb_text_of(*state, "kmeans-blobs-history.dat"), "\n42 42 42 42 0 0\n");
    hb_assert_holds(hb_text_of(*state, "summary.md"), "not listed: 2.");
}

static void two_runs_of_one_host_go_by_their_tags_which_stay_text(void **state) {
    hb_fixture fixture = hb_fixture_begin(*state, "all.db", "before");
    hb_fixture_add(&fixture, "single", 100, 1, 1, "{}");
    fixture = hb_fixture_begin(*state, "all.db", HB_HOSTILE);
    hb_fixture_add(&fixture, "single", 100, 2, 1, "{}");
    assert_string_equal(draw(&fixture, false, true), "kmeans-blobs-time-compared ");
    assert_int_equal(access("ran", F_OK), -1);
    const char *page = hb_text_of(*state, "index.html");
    hb_assert_holds(page, "single · before");
    hb_assert_holds(strstr(page, "<h2>Comparison"), "<td>2.00×</td>");
    assert_null(strstr(page, "<script>"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        hb_folder_test(machines_meet_on_shared_problems_with_their_newest_results),
        hb_folder_test(a_history_follows_one_machine_over_commits),
        hb_folder_test(a_long_history_lists_its_newest_commits),
        hb_folder_test(two_runs_of_one_host_go_by_their_tags_which_stay_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
