/* Holds each form of the host's product that this processor runs to the filter's bound. The conformance tests
 * reach only the widest. */
#include "algos/search/dense/host_product.h"
#include "core/random.h"
#include "core/testing.h"

enum { REFERENCES = 29, ROOM = 30, MOST_COLS = 301, ROWS = REFERENCES + HB_PANEL_QUERIES };

typedef struct {
    _Alignas(64) float staging[HB_MOST_LANES * (MOST_COLS + 1)];
    int16_t queries[HB_PANEL_QUERIES * (MOST_COLS + 1)];
    hb_panel panel;
    int32_t packed[ROOM * (MOST_COLS + 3) / 2];
    float values[ROWS * MOST_COLS], shift[MOST_COLS], bias[ROOM], slack[ROOM];
    hb_references set;
    float scores[HB_PANEL_QUERIES][REFERENCES];
    int admitted;
} trial;

/* Rows of every size, among them the centre itself and one that is clamped. Every third has equal values,
 * whose rounding errors all point one way. */
static void fill(trial *test, int64_t cols) {
    static const float sizes[] = {1, 30, 1e-3f, 1, 0, 1e-24f, 1, 1e30f};
    for (int64_t c = 0; c < cols; c++) {
        test->shift[c] = c == 1 ? 0.5f : 0;
    }
    for (int64_t i = 0; i < ROWS * cols; i++) {
        const int64_t row = i / cols;
        const hb_random bits = hb_random_draw(1, HB_RANDOM_ALGORITHM, 0, (uint64_t)(row % 3 ? i : row));
        const float value = (float)(hb_random_uniform(bits, 0) - 0.5) * sizes[row % 8];
        test->values[i] = value + test->shift[i % cols] / 4;
    }
    test->set = (hb_references){.frame = {test->shift, 4, cols},
                                .values = test->values,
                                .count = REFERENCES,
                                .step = 1,
                                .packed = test->packed,
                                .bias = test->bias,
                                .slack = test->slack};
    hb_pack_references_on_host(&(hb_tile){.rows = ROOM}, &test->set);
}

static void record(void *context, int64_t query, int64_t position, float score) {
    trial *test = context;
    assert_in_range(query, 0, test->panel.count - 1);
    assert_in_range(position, 0, REFERENCES - 1);
    assert_true(score >= test->panel.thresholds[query]);
    test->scores[query][position] = score;
    test->admitted++;
}

/* Returns how many references score at least the query's second best. */
static int check_query(const trial *test, const hb_leaders *top, int64_t query) {
    const int64_t cols = test->set.frame.cols;
    const hb_bounds own = hb_host_bounds(test->panel.norms[query], hb_slack_share(cols));
    int above_second = 0, at_least_second = 0;
    for (int64_t reference = 0; reference < REFERENCES; reference++) {
        const double distance = hb_direct_distance(&test->set, test->panel.rows[query], reference);
        const double quick = hb_quick_distance(&test->set, test->panel.rows[query], reference);
        assert_false(hb_surely_farther(distance, quick, cols) || hb_surely_farther(quick, distance, cols));
        const float score = test->scores[query][reference];
        const double least = (double)own.base - score, half = hb_in_frame(&test->set.frame, distance);
        assert_true(least <= half);
        assert_true(half <= least + 2 * ((double)own.slack + test->slack[reference]));
        assert_true(score <= top->best[query]);
        above_second += score > top->second[query];
        at_least_second += score >= top->second[query];
    }
    assert_true(test->scores[query][top->nearest[query]] == top->best[query]);
    assert_true(above_second <= 1 && at_least_second >= 2);
    return at_least_second;
}

static void check_panel(const hb_product *product, trial *test, int64_t count) {
    hb_panel *panel = &test->panel;
    *panel = (hb_panel){.count = count, .packed = test->queries};
    for (int64_t query = 0; query < count; query++) {
        panel->rows[query] = test->values + (REFERENCES + query) * test->set.frame.cols;
        panel->thresholds[query] = -INFINITY;
    }
    hb_leaders top;
    product->pack(&test->set.frame, panel, test->staging);
    product->lead(&test->set, panel, &top);
    test->admitted = 0;
    product->sift(&test->set, 0, 2 * HB_GROUP_REFERENCES, panel, record, test);
    product->sift(&test->set, 2 * HB_GROUP_REFERENCES, REFERENCES, panel, record, test);
    assert_int_equal(test->admitted, count * REFERENCES);

    int expected = 0;
    for (int64_t query = 0; query < count; query++) {
        expected += check_query(test, &top, query);
        panel->thresholds[query] = top.second[query];
    }
    test->admitted = 0;
    product->sift(&test->set, 0, REFERENCES, panel, record, test);
    assert_int_equal(test->admitted, expected);
}

static void check_form(int lanes) {
    const hb_product *product = hb_host_product(lanes);
    if (lanes > 4 && product == hb_host_product(lanes / 2)) {
        skip();
    }
    static trial test;
    const int64_t widths[] = {1, 2, 3, 4, 7, 32, 130, 256, MOST_COLS}, counts[] = {1, 9, 17, 48, 49, 64};
    for (size_t width = 0; width < HB_COUNT(widths); width++) {
        fill(&test, widths[width]);
        for (size_t count = 0; count < HB_COUNT(counts); count++) {
            check_panel(product, &test, counts[count]);
        }
    }
}

static void the_portable_form_keeps_the_bound(void **state) {
    (void)state;
    check_form(4);
}

static void avx2_keeps_the_bound(void **state) {
    (void)state;
    check_form(8);
}

static void avx512_keeps_the_bound(void **state) {
    (void)state;
    check_form(16);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_portable_form_keeps_the_bound),
                                       cmocka_unit_test(avx2_keeps_the_bound),
                                       cmocka_unit_test(avx512_keeps_the_bound)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
