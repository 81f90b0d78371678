/* What holds for every algorithm in the registry. */
#include "algos/conformance.h"

static void conform_all(const char *data) {
    for (int i = 0; hb_algorithms[i]; i++) {
        hb_conform(hb_algorithms[i], hb_test_dataset(hb_algorithms[i], data, ""), (hb_trial){0});
    }
}

/* 186 rows leave the streaming variants on `sim` a last tile of one row. */
static void every_algorithm_conforms_with_its_defaults(void **state) {
    (void)state;
    conform_all("blobs:rows=186,cols=5,classes=3,spread=2,test=40");
}

static void parameters_are_checked_and_round_trip(void **state) {
    (void)state;
    static const char *const shapes[] = {"round", "square", NULL};
    static const hb_param_spec specs[] = {
        {.name = "count", .kind = HB_PARAM_INTEGER, .preset = "2", .least = 1, .most = 1e6},
        {.name = "rate", .kind = HB_PARAM_REAL, .least = 0, .most = 1},
        {.name = "shape", .kind = HB_PARAM_CHOICE, .preset = "square", .choices = shapes},
        {0},
    };
    hb_params params = hb_params_defaults(specs);
    char text[HB_PARAM_TEXT];
    assert_true(isnan(params.values[1]));
    assert_string_equal(hb_params_format(&params, 2, text), "square");
    assert_fails(hb_params_parse(&params, "size", "1"), HB_BAD_INPUT, "'size'");
    assert_fails(hb_params_parse(&params, "count", "0"), HB_BAD_INPUT,
                 "count: 0 is not between 1 and 1000000");
    assert_fails(hb_params_parse(&params, "count", "1.5"), HB_BAD_INPUT, "count");
    assert_fails(hb_params_parse(&params, "rate", "nan"), HB_BAD_INPUT, "rate");
    assert_fails(hb_params_parse(&params, "shape", "oval"), HB_BAD_INPUT, "'oval' is none of round, square");
    assert_ok(hb_params_parse(&params, "rate", "0.1"));
    assert_string_equal(hb_params_format(&params, 1, text), "0.1");
    params.values[1] = 0.1 + 0.2;
    assert_ok(hb_params_parse(&params, "rate", hb_params_format(&params, 1, text)));
    assert_true(params.values[1] == 0.1 + 0.2);
}

static void signatures_tell_answers_apart(void **state) {
    (void)state;
    const hb_signature one = {7, 100, 1e-6};
    assert_true(hb_signatures_agree(&one, &(hb_signature){7, 100.00001, 1e-6}));
    assert_false(hb_signatures_agree(&one, &(hb_signature){9, 100, 1e-6}));
    assert_false(hb_signatures_agree(&one, &(hb_signature){7, 100.001, 1e-6}));
    assert_false(hb_signatures_agree(&one, &(hb_signature){7, NAN, 1e-6}));
}

HB_CONFORMANCE_MAIN(cmocka_unit_test(every_algorithm_conforms_with_its_defaults),
                    cmocka_unit_test(parameters_are_checked_and_round_trip),
                    cmocka_unit_test(signatures_tell_answers_apart))
