/* The report of a reproduction, from constructed samples. */
#include "plots/report/report.h"
#include "results/tests/study.h"

static const char claim[] =
    "{'id': 'fast', 'says': 'It is fast', 'measure': 'speedup', 'threshold': 4, 'at': 'best',"
    "'subject': {'variant': 'cuda'}, 'baseline': {'variant': 'single'}}";

static const char on_gpu[] =
    "{'device': 'A GPU', 'per_rank': [{'rank': 0, 'peak_device_bytes': 2097152}], 'phases': [{'name': 'map',"
    "'operations': 3e9, 'bytes': 6e9, 'arithmetic': 'float32'}]}";

static hb_study two_sizes(hb_arena *arena, const char *figure) {
    const hb_study study = hb_study_begin(arena, claim);
    HB_ADD(arena, study.paper->figures, hb_changed(arena, &hb_paper_figure_type, NULL, figure));
    hb_study_add(&study, "single", 100, 8, "{}");
    hb_study_add(&study, "cuda", 100, 4, on_gpu);
    hb_study_add(&study, "single", 900, 0, "{'status': 'timeout', 'seconds_at_least': 60}");
    hb_study_repeat(&study, hb_study_add(&study, "cuda", 900, 4, on_gpu), 5, 10, "{}");
    hb_study_add(&study, "cuda", 900, 0,
                 "{'status': 'failed', 'out_of_memory': true, 'device_memory': 1024}");
    return study;
}

static size_t figures_drawn(const hb_study *study) {
    hb_figures figures;
    study->run->hosts.items[0]->ceilings =
        hb_changed(study->arena, &hb_ceilings_type, NULL, "{'gpus': [{'float32': 1e10, 'memory': 4e9}]}");
    assert_ok(hb_write_report(study->arena, &(hb_report_subject){.run = study->run}, ".", &figures));
    return figures.count;
}

static void each_kind_has_its_own_figures(void **state) {
    const hb_study study = two_sizes(
        *state,
        "{'id': 'f', 'along': 'rows', 'baseline': {'variant': 'single'}, 'claim': 'fast', 'phase': ['map'],"
        "'kind': ['time', 'speedup', 'share', 'phase-speedup', 'memory', 'energy']}");
    assert_int_equal(figures_drawn(&study), 6);
    static const char *const expected[][2] = {
        {"p-f-time.dat", "100 8 8 8 0 1\n900 60 60 nan 1 0\n"},
        {"p-f-time.dat", "900 7.5 5 10 0 0\n"}, /* from the fresh processes */
        {"p-f-time.svg", "cuda exceeds the cap"},
        {"p-f-speedup.dat", "100 2 2 2 0 1\n900 8 6 nan 1 0\n"},
        {"p-f-speedup.svg", "fast: 4×, reproduced"},
        {"p-f-speedup.svg", "A GPU"},
        {"p-f-share.dat", "100 75 75 75 0 1\n"},
        {"p-f-phase-speedup.dat", "100 2 2 2 0 1\n\n"},
        {"p-f-memory.dat", "900 2 2 2 0 0\n"},
        {"summary.md",
         "| at least 6.00× (between processes): cuda on 900 × 4. The best of 2 problems; the rest gave "
         "2.00×. | single: over 60.0 s | reproduced | It ran on A GPU. [p-f-time](p-f-time.png)"},
        {"summary.md", "nothing for these: p-f-energy."},
        {"summary.md", "| map | 3.00 s | 1.00 of 10.0 GFLOP/s, float32 | 2.00 of 4.00 GB/s | 50.0% |"}};
    for (size_t i = 0; i < HB_COUNT(expected); i++) {
        hb_assert_holds(hb_text_of(*state, expected[i][0]), expected[i][1]);
    }
}

static void the_report_opens_with_a_tally_and_each_verdict_carries_its_grade(void **state) {
    const hb_study study = two_sizes(
        *state, "{'id': 'f', 'kind': ['speedup'], 'baseline': {'variant': 'single'}, 'along': 'rows',"
                "'show': [{'variant': 'cuda'}], 'claim': 'fast', 'note': ['Mind the gap.']}");
    hb_study_amend(&study, "{'claimed': [4, 4.5], 'hardware': 'GTX 480'}");
    hb_study_add(&study, "textbook", 100, 80, "{'warnings': ['not in the figure']}");
    HB_ADD(*state, study.run->cases.items[0]->outcome.warnings, "It was hot.");
    assert_int_equal(figures_drawn(&study), 3);
    static const char *const expected[][2] = {
        {"summary.md", "## Claims\n\n**1 reproduced with substitutes**\n\n![Each claim against its "
                       "measurement](claims.png)"},
        {"summary.md", "| fast | It is fast | 6.00× or more | reproduced (other hardware) |"},
        {"summary.md", "(claimed 4–4.5×, threshold 4×)"},
        {"summary.md", "the paper's range: 1 above."},
        {"summary.md", "| fast | 100 × 4 | textbook | 80.0 s | 20.0× (one sample) |"},
        {"summary.md", "(p-f.png)\n\n- single: It was hot.\n- Mind the gap.\n"},
        {"index.html", "<a href=\"#claim-p-fast\">"},
        {"index.html", "<tr id=\"claim-p-fast\"><td>fast<a class=\"figure\" href=\"#figure-p-f\">"},
        {"index.html", "<figure id=\"figure-p-f\""},
        {"claims.dat", "\n1 2 1.5 nan 1 0\n"},
        {"claims.gp", "claimed_high[1] = [1.125"},
        {"p-f.gp", "range_high = 4.5"},
        {"p-f.svg", "rests on one sample"}};
    for (size_t i = 0; i < HB_COUNT(expected); i++) {
        hb_assert_holds(hb_text_of(*state, expected[i][0]), expected[i][1]);
    }
}

static void a_papers_text_stays_text(void **state) {
    const hb_study study = two_sizes(
        *state, "{'id': '', 'kind': ['speedup'], 'at': 'smallest', 'baseline': {'variant': 'single'}}");
    hb_paper_figure *figure = study.paper->figures.items[0];
    figure->id = "../" HB_HOSTILE;
    figure->title = figure->claim = study.claim->id = study.claim->says = HB_HOSTILE;
    study.paper->note = study.paper->citation = study.paper->title = HB_HOSTILE;
    HB_ADD(*state, study.claim->differs, HB_HOSTILE);
    assert_int_equal(figures_drawn(&study), 2);
    assert_int_equal(access("ran", F_OK), -1);
    assert_null(strstr(hb_text_of(*state, "index.html"), "<script>"));
    assert_null(strstr(hb_text_of(*state, "summary.md"), "<script"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        hb_folder_test(each_kind_has_its_own_figures),
        hb_folder_test(the_report_opens_with_a_tally_and_each_verdict_carries_its_grade),
        hb_folder_test(a_papers_text_stays_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
