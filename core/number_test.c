#include "core/number.h"
#include "core/testing.h"

static int64_t parsed(hb_status (*parse)(const char *, int64_t *), const char *text) {
    int64_t value;
    assert_ok(parse(text, &value));
    return value;
}

static void counts_take_exponents_and_powers_of_a_thousand(void **state) {
    (void)state;
    assert_int_equal(parsed(hb_parse_count, "0"), 0);
    assert_int_equal(parsed(hb_parse_count, "50k"), 50000);
    assert_int_equal(parsed(hb_parse_count, "1e6"), 1000000);
    assert_int_equal(parsed(hb_parse_count, "1.1M"), 1100000);
    assert_int_equal(parsed(hb_parse_count, "9223372036854775807"), INT64_MAX);
    const char *const bad[] = {"", "-1", "1.5", "12x", "1kk", "nan", "inf", "1e19"};
    for (size_t i = 0; i < HB_COUNT(bad); i++) {
        int64_t value;
        assert_fails(hb_parse_count(bad[i], &value), HB_BAD_INPUT, bad[i]);
    }
}

static void sizes_take_powers_of_1024(void **state) {
    (void)state;
    int64_t bytes;
    assert_int_equal(parsed(hb_parse_size, "4096"), 4096);
    assert_int_equal(parsed(hb_parse_size, "1.5G"), 3 << 29);
    assert_int_equal(parsed(hb_parse_size, "512MiB"), 1 << 29);
    assert_int_equal(parsed(hb_parse_size, "2kb"), 2048);
    assert_fails(hb_parse_size("1.5X", &bytes), HB_BAD_INPUT, "\"1.5X\" is not a size");
}

static void reals_are_finite_and_read_whole(void **state) {
    (void)state;
    double value;
    assert_ok(hb_parse_real("-2.5e-1", &value));
    assert_near(value, -0.25, 0);
    assert_fails(hb_parse_real("1e999", &value), HB_BAD_INPUT, "1e999");
    assert_fails(hb_parse_real("0,5", &value), HB_BAD_INPUT, "0,5");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_take_exponents_and_powers_of_a_thousand),
        cmocka_unit_test(sizes_take_powers_of_1024),
        cmocka_unit_test(reals_are_finite_and_read_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
