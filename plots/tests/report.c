#include "plots/report/report.h"
#include "plots/figures/series.h"
#include "plots/format.h"
#include "results/tests/testing.h"

static const char streamed[] =
    "{'energy': [{'source': 'estimate', 'covers': 'cpu', 'joules': 2}], 'warnings': ['a debug build'], "
    "'spans': ["
    "{'phase': 'assign', 'stage': 'upload', 'tile': 0, 'start': 0.001, 'end': 0.002},"
    "{'phase': 'assign', 'stage': 'compute', 'tile': 0, 'start': 0.002, 'end': 0.004}]}";

static const char *table_of(const hb_fixture *fixture) {
    FILE *file = fopen("table.txt", "w");
    hb_print_run(file, hb_fixture_run(fixture));
    fclose(file);
    return hb_text_of(fixture->arena, "table.txt");
}

static size_t figures_drawn(const hb_fixture *fixture) {
    hb_figures figures;
    assert_ok(
        hb_write_report(fixture->arena, &(hb_report_subject){.run = hb_fixture_run(fixture)}, ".", &figures));
    return figures.count;
}

static hb_series_sets sets_of(const hb_fixture *fixture) {
    return hb_sort_into_sets(fixture->arena, hb_points_of(fixture->arena, hb_fixture_run(fixture)->cases));
}

static hb_fixture two_sizes(hb_arena *arena) {
    const hb_fixture fixture = hb_fixture_begin(arena, "none", "nightly");
    hb_fixture_add(&fixture, "single", 100, 1, 11, "{}");
    hb_fixture_add(&fixture, "streaming", 100, 0.01, 11, streamed);
    hb_fixture_add(&fixture, "cuda", 100, 0, 0, "{'status': 'skipped', 'reason': 'no driver'}");
    hb_fixture_add(&fixture, "single", 900, 0, 0, "{'status': 'timeout', 'seconds_at_least': 60}");
    hb_fixture_add(&fixture, "streaming", 900, 0.1, 3, streamed);
    hb_fixture_add(&fixture, "mpi", 900, 1, 3, "{'status': 'wrong', 'reason': 'row 7 is misplaced'}");
    return fixture;
}

static void quantities_have_three_digits(void **state) {
    assert_string_equal(hb_quantity(*state, 0.012345, "s"), "12.3 ms");
    assert_string_equal(hb_quantity(*state, 0.99999, "s"), "1.00 s");
    assert_string_equal(hb_quantity(*state, 1234.4, "J"), "1234 J");
    assert_string_equal(hb_quantity(*state, 0.05, "×"), "0.0500×");
    assert_string_equal(hb_quantity(*state, NAN, "s"), "");
    assert_string_equal(hb_quantity_range(*state, 9e-6, 2e-5, "s"), "9.00–20.0 µs");
}

static void the_table_says_what_each_figure_rests_on(void **state) {
    const hb_fixture fixture = two_sizes(*state);
    const char *table = table_of(&fixture);
    static const char *const expected[] = {"rows=100",
                                           "60.0 ms",
                                           "10.0–110 ms",
                                           "100× (9.09–1100×)",
                                           "single, which took 6.00 s",
                                           "range 100–300 ms",
                                           "at least 300×",
                                           "timed out after 60.0 s",
                                           "mpi (wrong): row 7 is misplaced",
                                           "cuda: no driver",
                                           "kmeans on streaming: a debug build",
                                           "2.00 J cpu:estimate"};
    for (size_t i = 0; i < HB_COUNT(expected); i++) {
        hb_assert_holds(table, expected[i]);
    }
}

static void a_warning_names_just_the_cases_that_drew_it(void **state) {
    const hb_fixture fixture = hb_fixture_begin(*state, "none", "");
    hb_fixture_add(&fixture, "single", 9, 1, 1, "{'warnings': ['hot']}");
    hb_fixture_add(&fixture, "single", 9, 1, 1, "{'warnings': ['hot'], 'algorithm': 'knn'}");
    hb_fixture_add(&fixture, "openmp", 9, 1, 1, "{'warnings': ['hot'], 'algorithm': 'svm'}");
    hb_assert_holds(table_of(&fixture), "  kmeans, knn on single; svm on openmp: hot\n");
}

static void a_contender_is_shown_with_its_error_and_against_ours(void **state) {
    const hb_fixture fixture = two_sizes(*state);
    assert_null(strstr(table_of(&fixture), "Contenders"));
    hb_fixture_add(&fixture, "peer", 100, 2, 11,
                   "{'contender': 'x', 'status': 'approximate', 'error': 0.004}");
    hb_fixture_add(&fixture, "exact", 100, 4, 11, "{'contender': 'x', 'error': 0}");
    const char *table = table_of(&fixture);
    hb_assert_holds(table, "0.500× (0.0455–5.50×), error 0.004");
    hb_assert_holds(table, "0.250× (0.0227–2.75×), error 0\n");
    hb_assert_holds(
        table, "kmeans blobs 100×4  peer       12.0 s    single  6.00 s    2.00×  0.182–22.0 within-process");
}

static void a_setting_with_one_size_is_drawn_beside_a_sweep(void **state) {
    const hb_fixture fixture = two_sizes(*state);
    const size_t before = figures_drawn(&fixture);
    hb_fixture_add(&fixture, "openmp", 900, 1, 1, "{'params': {'method': 'other'}}");
    assert_true(figures_drawn(&fixture) > before);
    hb_series_sets sets = sets_of(&fixture);
    assert_int_equal(sets.count, 2);
    assert_null(sets.items[1]->axis);
    hb_assert_holds(sets.items[1]->setting, "rows=900");
}

static void only_like_problems_share_a_figure(void **state) {
    const hb_fixture fixture = hb_fixture_begin(*state, "none", "");
    hb_fixture_add(&fixture, "openmp", 100, 1, 1, "{'params': {'k': 9}, 'threads': 4}");
    hb_fixture_add(&fixture, "openmp", 100, 1, 1, "{'params': {'k': 3}}");
    hb_series_sets sets = sets_of(&fixture);
    assert_int_equal(sets.count, 1);
    assert_string_equal(sets.items[0]->axis, "k");
    assert_string_equal(sets.items[0]->points.items[0].label, "openmp, 1 thread");
    assert_string_equal(sets.items[0]->points.items[1].label, "openmp, 4 threads");

    hb_fixture_add(&fixture, "openmp", 200, 1, 1, "{'params': {'k': 3}}");
    sets = sets_of(&fixture);
    assert_int_equal(sets.count, 2);
    assert_string_equal(sets.items[1]->axis, "rows");
    assert_int_equal(sets.items[1]->points.count, 2);
}

static void a_report_has_every_figure_and_replaces_the_last(void **state) {
    const hb_fixture fixture = two_sizes(*state);
    assert_int_equal(figures_drawn(&fixture), 5);
    hb_assert_holds(hb_text_of(*state, "kmeans-blobs-time.dat"),
                    "100 0.06 0.01 0.11 0 0\n900 0.2 0.1 0.3 0 0\n");
    hb_assert_holds(hb_text_of(*state, "kmeans-blobs-speedup.dat"), "900 300 nan nan 1 0\n");
    hb_assert_holds(hb_text_of(*state, "kmeans-blobs-timeline.dat"), "3 0 2 4\n");
    assert_null(strstr(hb_text_of(*state, "kmeans-blobs-time.svg"), ">mpi<"));
    hb_assert_holds(hb_text_of(*state, "kmeans-blobs-phases.png"), "PNG");
    hb_assert_holds(hb_text_of(*state, "kmeans-blobs-energy.pdf"), "%PDF");
    static const char *const expected[] = {"<svg", "Xeon", "a debug build", "hetbench run --tag nightly"};
    for (size_t i = 0; i < HB_COUNT(expected); i++) {
        hb_assert_holds(hb_text_of(*state, "index.html"), expected[i]);
    }
    hb_assert_holds(hb_text_of(*state, "summary.md"), "| streaming | ok | 60.0 ms |");

    const hb_fixture empty = hb_fixture_begin(*state, "none", "");
    hb_put_file("mine.png", "kept");
    assert_int_equal(figures_drawn(&empty), 0);
    assert_int_equal(access("kmeans-blobs-time.png", F_OK), -1);
    assert_int_equal(access("mine.png", F_OK), 0);
}

static void hostile_text_stays_text(void **state) {
    hb_fixture fixture = hb_fixture_begin(*state, "none", HB_HOSTILE);
    fixture.dataset = "../" HB_HOSTILE;
    hb_fixture_add(&fixture, "single", 100, 1, 1, "{}");
    hb_fixture_add(&fixture, HB_HOSTILE, 100, 1, 1, streamed);
    assert_int_equal(figures_drawn(&fixture), 5);
    assert_int_equal(access("ran", F_OK), -1);
    const char *page = hb_text_of(*state, "index.html");
    assert_null(strstr(page, "<script>"));
    assert_null(strstr(page, "&#x;"));
    hb_assert_holds(strstr(page, "<svg"), "on ../=&lt;script>'\"`touch ran`$(touch ran)");
    hb_assert_holds(page, "--tag '=&lt;script&gt;'\\''&quot;`touch ran`");
    hb_assert_holds(hb_text_of(*state, "summary.md"), "a\\_b\\|%s");
    assert_null(strchr(table_of(&fixture), '\033'));
}

static void without_gnuplot_the_rest_is_written(void **state) {
    const hb_fixture fixture = two_sizes(*state);
    const char *search_path = hb_copy_text(*state, getenv("PATH"));
    hb_figures figures;
    setenv("PATH", ".", 1);
    const hb_status status =
        hb_write_report(*state, &(hb_report_subject){.run = hb_fixture_run(&fixture)}, ".", &figures);
    setenv("PATH", search_path, 1);
    assert_fails(status, HB_UNAVAILABLE, "install gnuplot");
    hb_assert_holds(hb_text_of(*state, "index.html"), "install gnuplot");
    hb_assert_holds(hb_text_of(*state, "summary.md"), "60.0 ms");
    hb_assert_holds(hb_text_of(*state, "kmeans-blobs-energy.gp"), "plot");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        hb_folder_test(quantities_have_three_digits),
        hb_folder_test(the_table_says_what_each_figure_rests_on),
        hb_folder_test(a_warning_names_just_the_cases_that_drew_it),
        hb_folder_test(a_contender_is_shown_with_its_error_and_against_ours),
        hb_folder_test(only_like_problems_share_a_figure),
        hb_folder_test(a_setting_with_one_size_is_drawn_beside_a_sweep),
        hb_folder_test(a_report_has_every_figure_and_replaces_the_last),
        hb_folder_test(hostile_text_stays_text),
        hb_folder_test(without_gnuplot_the_rest_is_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
