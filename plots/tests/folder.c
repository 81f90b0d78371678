/* A report replaces the one before it, and never the user's work. */
#include "plots/report/report.h"
#include "results/tests/testing.h"

#include <utime.h>

/* Of a run whose one figure is the time. Returns that figure's name. */
static const char *report(hb_arena *arena, double seconds, hb_report_subject subject) {
    hb_figures figures;
    const hb_fixture fixture = hb_fixture_begin(arena, "none", "");
    hb_fixture_add(&fixture, "single", 100, seconds, 1, "{'phases': []}");
    subject.run = hb_fixture_run(&fixture);
    assert_ok(hb_write_report(arena, &subject, ".", &figures));
    assert_int_equal(figures.count, 1);
    return figures.items[0]->name;
}

static const char *edit(hb_arena *arena, const char *path, const char *old, const char *new) {
    const char *text = hb_text_of(arena, path), *at = strstr(text, old);
    HB_REQUIRE(at, "%s lacks %s", path, old);
    hb_put_file(path, hb_format(arena, "%.*s%s%s", (int)(at - text), text, new, at + strlen(old)));
    return hb_text_of(arena, path);
}

static void an_edited_script_draws_its_figure_until_that_changes(void **state) {
    const hb_report_subject usual = {0};
    report(*state, 1, usual);
    const char *mine = edit(*state, "kmeans-blobs-time.gp", "\"Time\"", "\"My heading\"");
    assert_string_equal(report(*state, 1, usual), "kmeans-blobs-time");
    hb_assert_holds(hb_text_of(*state, "index.html"), "My heading");

    for (int seconds = 2; seconds <= 3; seconds++) {
        assert_string_equal(report(*state, seconds, usual), "kmeans-blobs-time-new");
        assert_string_equal(hb_text_of(*state, "kmeans-blobs-time.gp"), mine);
        hb_assert_holds(hb_text_of(*state, "kmeans-blobs-time.dat"), "\n0 1 1 1 ");
        assert_null(strstr(hb_text_of(*state, "index.html"), "My heading"));
    }
    assert_string_equal(report(*state, 2, (hb_report_subject){.force = true}), "kmeans-blobs-time");
    assert_null(strstr(hb_text_of(*state, "kmeans-blobs-time.gp"), "My heading"));
    assert_int_equal(access("kmeans-blobs-time-new.svg", F_OK), -1);
}

static void a_file_that_no_report_wrote_is_the_users(void **state) {
    hb_put_file("kmeans-blobs-time.gp", "mine");
    hb_put_file("report.tex", "my paper");
    report(*state, 1, (hb_report_subject){.paper_style = true});
    const char *table = edit(*state, "table-results-kmeans-on-blobs.tex", "single", "ours");
    report(*state, 1, (hb_report_subject){0});
    assert_string_equal(hb_text_of(*state, "kmeans-blobs-time.gp"), "mine");
    assert_string_equal(hb_text_of(*state, "report.tex"), "my paper");
    assert_string_equal(hb_text_of(*state, "table-results-kmeans-on-blobs.tex"), table);
    assert_int_equal(access("report-new.tex", F_OK), -1);
}

static void scripts_listed_without_checksums_go_by_their_age(void **state) {
    hb_put_file(".hetbench-figures", "kmeans-blobs-time\nedited\n");
    hb_put_file("kmeans-blobs-time.gp", "old");
    hb_put_file("index.html", "old");
    hb_put_file("edited.gp", "mine");
    assert_int_equal(utime("kmeans-blobs-time.gp", &(struct utimbuf){1, 1}) |
                         utime("index.html", &(struct utimbuf){2, 2}),
                     0);
    for (int i = 0; i < 2; i++) {
        assert_string_equal(report(*state, 1, (hb_report_subject){0}), "kmeans-blobs-time");
        assert_string_equal(hb_text_of(*state, "edited.gp"), "mine");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        hb_folder_test(an_edited_script_draws_its_figure_until_that_changes),
        hb_folder_test(a_file_that_no_report_wrote_is_the_users),
        hb_folder_test(scripts_listed_without_checksums_go_by_their_age),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
