/* Holds each form of the host's product that this processor runs to the filter's bounds. The conformance
 * tests reach only the fastest. */
#include "algos/search/dense/host/product.h"
#include "core/random.h"
#include "core/testing.h"

#include <string.h>

enum { REFERENCES = 77, ROOM = 96, MOST_COLS = 301, PADDED = 320, ROWS = REFERENCES + HB_PANEL_QUERIES };

typedef struct {
    _Alignas(64) float staging[HB_MOST_LANES * PADDED];
    int16_t queries[HB_PANEL_QUERIES * PADDED];
    int32_t packed[ROOM * (PADDED / 2 + 2)];
    hb_panel panel;
    float values[ROWS * MOST_COLS], shift[PADDED];
    hb_zone zone;
    hb_zone_stats stats;
    hb_references set;
    const hb_product *product;
    float estimates[HB_PANEL_QUERIES][REFERENCES];
    int admitted;
} trial;

static void pack_references(trial *test) {
    const int64_t cols = test->set.frame.cols;
    test->stats = (hb_zone_stats){0};
    for (int64_t position = 0; position < ROOM; position++) {
        memset(test->staging, 0, PADDED * sizeof(float));
        for (int64_t c = 0; position < REFERENCES && c < cols; c++) {
            const float value = test->values[position * cols + c] * test->zone.scale - test->shift[c];
            test->staging[c] = fmaxf(-HB_HOST_LIMIT, fminf(value, HB_HOST_LIMIT));
        }
        const hb_traits traits =
            test->product->pack_reference(test->staging, cols, position < REFERENCES, test->packed, position);
        test->stats.longest = fmaxf(test->stats.longest, traits.length);
        test->stats.rounding =
            fmaxf(test->stats.rounding, hb_relative_rounding(traits, test->product->errors(cols).tiny));
    }
}

/* Rows of every size, among them the centre itself, some that are clamped, and a tight cluster far out. Every
 * third has equal values, whose rounding errors all point one way. */
static void fill(trial *test, int64_t cols) {
    static const float sizes[] = {1, 30, 1e-3f, 1, 0, 1e-24f, 1e-2f, 1e30f},
                       offsets[8] = {[3] = 50, [6] = 50};
    for (int64_t c = 0; c < PADDED; c++) {
        test->shift[c] = c == 1 && c < cols ? 0.5f : 0;
    }
    for (int64_t i = 0; i < ROWS * cols; i++) {
        const int64_t row = i / cols;
        const hb_random bits = hb_random_draw(1, HB_RANDOM_ALGORITHM, 0, (uint64_t)(row % 3 ? i : row));
        const float value = (float)(hb_random_uniform(bits, 0) - 0.5) * sizes[row % 8] + offsets[row % 8];
        test->values[i] = value + test->shift[i % cols] / 4;
    }
    test->zone = (hb_zone){4, INFINITY, 0, ROOM};
    test->set = (hb_references){.frame = {cols, 1, &test->zone, test->shift},
                                .values = test->values,
                                .count = REFERENCES,
                                .packed = test->packed,
                                .stats = &test->stats};
    pack_references(test);
}

static void record(void *context, int64_t query, int64_t position, float estimate) {
    trial *test = context;
    assert_in_range(query, 0, test->panel.count - 1);
    assert_in_range(position, 0, REFERENCES - 1);
    test->estimates[query][position] = estimate;
    test->admitted++;
}

static void check_bounds(const trial *test, int64_t query) {
    const int64_t cols = test->set.frame.cols;
    const hb_filter filter = hb_panel_filter(&test->set, 0, test->product->errors(cols), &test->panel, query);
    const float *estimates = test->estimates[query];
    double squared[REFERENCES];
    for (int64_t reference = 0; reference < REFERENCES; reference++) {
        squared[reference] = hb_direct_distance(&test->set, test->panel.rows[query], reference);
        const double quick = hb_quick_distance(&test->set, test->panel.rows[query], reference),
                     distance = sqrt(squared[reference]) * test->zone.scale;
        assert_false(hb_surely_farther(squared[reference], quick, cols) ||
                     hb_surely_farther(quick, squared[reference], cols));
        assert_true(hb_closest(&filter, estimates[reference]) <= distance);
        assert_true(distance <= hb_farthest(&filter, estimates[reference]));
        assert_true(estimates[reference] < hb_threshold_in_data(&filter, &test->zone, squared[reference]));
    }
    for (int64_t reference = 0; reference < REFERENCES; reference++) {
        const float threshold = hb_threshold_for_rivals(&filter, estimates[reference]);
        bool missed = false;
        for (int64_t rival = 0; rival < REFERENCES; rival++) {
            missed |= squared[rival] <= squared[reference] && !(estimates[rival] < threshold);
        }
        assert_false(missed);
    }
}

static void check_leaders(const trial *test, const hb_leaders *top, int64_t query) {
    const float best = hb_estimate_of(&test->panel, query, top->best[query]),
                second = hb_estimate_of(&test->panel, query, top->second[query]);
    int below_second = 0, up_to_second = 0;
    for (int64_t reference = 0; reference < REFERENCES; reference++) {
        assert_true(test->estimates[query][reference] >= best);
        below_second += test->estimates[query][reference] < second;
        up_to_second += test->estimates[query][reference] <= second;
    }
    assert_true(test->estimates[query][top->position[query]] == best);
    assert_true(below_second <= 1 && up_to_second >= 2);
}

static void check_panel(trial *test, int64_t count) {
    const hb_product *product = test->product;
    const hb_positions list = hb_positions_of(&test->set, 0);
    hb_panel *panel = &test->panel;
    *panel = (hb_panel){.count = count, .packed = test->queries};
    for (int64_t query = 0; query < count; query++) {
        panel->rows[query] = test->values + (REFERENCES + query) * list.cols;
    }
    product->pack(&test->set.frame, 0, panel, test->staging);
    for (int64_t query = 0; query < count; query++) {
        hb_set_panel_threshold(panel, query, FLT_MAX);
    }
    hb_leaders top;
    product->lead(list, panel, (hb_upcoming){0}, &top);
    test->admitted = 0;
    product->sift((hb_positions){list.packed, list.cols, 0, product->group}, panel, record, test);
    product->sift((hb_positions){list.packed, list.cols, product->group, list.end}, panel, record, test);
    assert_int_equal(test->admitted, count * REFERENCES);

    for (int64_t query = 0; query < count; query++) {
        check_bounds(test, query);
        check_leaders(test, &top, query);
        panel->least_scores[query] = top.best[query] > top.second[query] ? top.best[query] : INFINITY;
        test->admitted -= REFERENCES + (top.best[query] > top.second[query]);
    }
    product->sift(list, panel, record, test);
    assert_int_equal(test->admitted, 0);
}

static void check_form(int form) {
    static trial test;
    test.product = hb_product_form(form);
    if (!test.product) {
        skip();
    }
    const int64_t widths[] = {1, 2, 3, 4, 7, 32, 130, 256, MOST_COLS}, counts[] = {1, 9, 17, 48, 49, 64};
    for (size_t width = 0; width < HB_COUNT(widths); width++) {
        fill(&test, widths[width]);
        for (size_t count = 0; count < HB_COUNT(counts); count++) {
            check_panel(&test, counts[count]);
        }
    }
}

static void the_portable_form_keeps_the_bounds(void **state) {
    (void)state;
    check_form(HB_PORTABLE_FORM);
}

static void avx2_keeps_the_bounds(void **state) {
    (void)state;
    check_form(HB_AVX2_FORM);
}

static void avx512_keeps_the_bounds(void **state) {
    (void)state;
    check_form(HB_AVX512_FORM);
}

static void amx_keeps_the_bounds(void **state) {
    (void)state;
    check_form(HB_AMX_FORM);
}

static void the_room_of_a_list_chooses_the_form_that_its_length_did(void **state) {
    (void)state;
    for (int64_t cols = 1; cols < 1000; cols *= 2) {
        for (int64_t references = 1; references < 200; references++) {
            const hb_product *product = hb_host_product(cols, references);
            assert_ptr_equal(hb_host_product(cols, hb_round_up(references, product->group)), product);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_portable_form_keeps_the_bounds), cmocka_unit_test(avx2_keeps_the_bounds),
        cmocka_unit_test(avx512_keeps_the_bounds), cmocka_unit_test(amx_keeps_the_bounds),
        cmocka_unit_test(the_room_of_a_list_chooses_the_form_that_its_length_did)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
