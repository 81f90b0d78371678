#include "core/arena.h"
#include "core/matrix.h"
#include "core/random.h"
#include "core/testing.h"
#include "core/value.h"

static void a_message_can_wrap_the_last_one(void **state) {
    (void)state;
    hb_set_error("line %d", 3);
    assert_fails(HB_FAIL(HB_BAD_INPUT, "a.csv: %s", hb_error()), HB_BAD_INPUT, "a.csv: line 3");
}

static int released;

static void note_release(void *digit) {
    released = released * 10 + *(int *)digit;
}

static void an_arena_releases_newest_first_on_leaving_its_scope(void **state) {
    (void)state;
    int digits[] = {1, 2};
    {
        HB_SCOPED_ARENA(arena);
        assert_ok(hb_arena_own(&arena, &digits[0], note_release));
        assert_ok(hb_arena_own(&arena, &digits[1], note_release));
        double *values;
        assert_fails(HB_NEW(&arena, values, -1), HB_NO_MEMORY, "out of host memory");
    }
    assert_int_equal(released, 21);
}

static void shards_cover_the_rows_evenly(void **state) {
    (void)state;
    const int64_t totals[] = {0, 2, 7, INT64_C(1) << 62};
    for (size_t i = 0; i < HB_COUNT(totals); i++) {
        int64_t next = 0;
        for (int rank = 0; rank < 5; rank++) {
            const hb_matrix shard = hb_matrix_shard(hb_matrix_of(NULL, NULL, totals[i], 1), rank, 5);
            assert_int_equal(shard.first, next);
            assert_in_range(shard.rows, totals[i] / 5, totals[i] / 5 + 1);
            next += shard.rows;
        }
        assert_int_equal(next, totals[i]);
    }
}

static void normal_draws_have_unit_moments(void **state) {
    (void)state;
    enum { DRAWS = 100000 };
    double sum = 0, squares = 0;
    for (int i = 0; i < DRAWS; i++) {
        const double value = hb_random_normal(hb_random_draw(1, HB_RANDOM_DATA, 0, i));
        sum += value;
        squares += value * value;
    }
    assert_near(sum / DRAWS, 0, 0.01);
    assert_near(squares / DRAWS, 1, 0.02);
}

static void a_map_keeps_the_order_of_its_keys(void **state) {
    (void)state;
    HB_SCOPED_ARENA(arena);
    hb_map counts = {0};
    assert_null(hb_map_get(&counts, "9"));
    for (int i = 0; i < 30; i++) {
        ++*(int *)hb_map_ensure(&arena, &counts, hb_format(&arena, "%d", 9 - i % 10), sizeof(int));
    }
    hb_texts keys = {0};
    HB_EACH (entry, counts) {
        HB_ADD(&arena, keys, entry->key);
        assert_int_equal(*(int *)hb_map_get(&counts, entry->key), 3);
    }
    assert_string_equal(hb_join_all(&arena, keys, ","), "9,8,7,6,5,4,3,2,1,0");
}

static void values_are_equal_by_content(void **state) {
    (void)state;
    HB_SCOPED_ARENA(arena);
    const hb_value first = hb_object(NULL, HB_VALUES(&arena, hb_integer("k", 2), hb_text("init", "first")));
    hb_values second = HB_VALUES(&arena, hb_text("init", "first"), hb_real("k", 2));
    assert_true(hb_value_equal(first, hb_object("other name", second)));
    hb_values_set(&arena, &second, hb_text("k", "2"));
    assert_false(hb_value_equal(first, hb_object(NULL, second)));
    assert_false(hb_value_equal(first, hb_object(NULL, hb_values_without(&arena, second, "k"))));
    assert_int_equal(hb_real("x", NAN).kind, HB_VALUE_NULL);
    assert_string_equal(hb_value_typed(&arena, hb_real(NULL, 0.1)), "0.1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_message_can_wrap_the_last_one),
        cmocka_unit_test(an_arena_releases_newest_first_on_leaving_its_scope),
        cmocka_unit_test(shards_cover_the_rows_evenly),
        cmocka_unit_test(normal_draws_have_unit_moments),
        cmocka_unit_test(a_map_keeps_the_order_of_its_keys),
        cmocka_unit_test(values_are_equal_by_content),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
