/* ARFF and Matrix Market text. */
#include "datasets/tests/support.h"

static const char *write_arff(const char *rows) {
    char *text;
    assert_ok(
        hb_arena_printf(&arena, &text,
                        "%% pets\n@RELATION 'a b'\n@attribute 'leg count' NUMERIC\n@attribute\ttail{1, 0}\n"
                        "@attribute name string\n@Attribute kind {'big cat',\"it\\\"s\", dog}\n\n@data\n%s",
                        rows));
    return write_text("t.arff", text);
}

static void dense_and_sparse_arff_rows_mean_the_same(void **state) {
    (void)state;
    const char *const cases[] = {
        "4,1,'Tom, Jr','big cat'\r\n%\n0 , 0 ,?, \"it\\\"s\" % odd\n'2.5'\t1\tRex\tdog",
        "{0 4,2 'Tom}'}\n{ 1 0 , 3 'it\"s' }\n{0 2.5,1 1,3 dog}\n",
        "4,1,Tom,big cat\n{1 0,3 'it\"s'}\n2.5,1,Rex,dog,\n", "{0 4}\n0,0,a,it\"s\n{0 2.5,3 dog}\n"};
    for (size_t i = 0; i < HB_COUNT(cases); i++) {
        const hb_dataset dataset = LOAD(.data = write_arff(cases[i]), .ignore_columns = "name");
        assert_values(&dataset.train, 3, 2, (float[]){4, 1, 0, 0, 2.5F, 1});
        assert_labels(&dataset, &dataset.train, "big cat it\"s dog");
    }
    const hb_dataset numbered =
        LOAD(.data = write_text("t", "@relation r\n@attribute x real\n@attribute y {1,2}\n@data\n5,2\n"),
             .test = write_text("u", "@relation r\n@attribute y {1,2}\n@attribute x real\n@data\n{1 6}\n"));
    assert_labels(&numbered, &numbered.train, "2");
    assert_values(&numbered.test, 1, 1, (float[]){6});
}

static void bad_arff_is_refused_at_its_line(void **state) {
    (void)state;
    const char *const cases[][2] = {{"?,1,a,dog\n", "line 9: column 1 (\"leg count\"): \"?\" is a missing"},
                                    {"1,1,a,?\n", "column 4 (\"kind\"): the label is missing"},
                                    {"1,1,a\n", "ends after 3 of 4"},
                                    {"1,1,'a,dog\n", "the quote is never closed"},
                                    {"1,1,a,dog,{5}\n", "rows cannot have weights"},
                                    {"{1 1,0 2}\n", "rising indices from 0 to 3"},
                                    {"{4 1}\n", "rising indices"},
                                    {"{0 1\n", "a closing }"},
                                    {"", "no row follows @data"}};
    for (size_t i = 0; i < HB_COUNT(cases); i++) {
        assert_refused(cases[i][1], .data = write_arff(cases[i][0]), .ignore_columns = "3");
    }
    assert_refused("column 3 (\"name\") is text", .data = "t.arff");
    assert_refused("line 2: the type \"relational\"",
                   .data = write_text("t", "@relation r\n@attribute bag relational\n"));
}

static const char *write_market(const char *rest) {
    char *text;
    assert_ok(hb_arena_printf(&arena, &text, "%%%%MatrixMarket matrix %s", rest));
    return write_text("t.mtx", text);
}

static void every_kind_of_matrix_market_is_read(void **state) {
    (void)state;
    const struct {
        const char *text;
        float values[4];
    } cases[] = {{"coordinate real general\n% a\n\n2 2 4\n2 1 3\n1 2 1.5\n1 1 1\n1 2 .5\n", {1, 2, 3, 0}},
                 {"array integer general\r\n2 2\r\n1\r\n3\r\n2\r\n0", {1, 2, 3, 0}},
                 {"Coordinate Pattern Symmetric\n2 2 2\n2 1\n2 2\n", {0, 1, 1, 1}},
                 {"array real symmetric\n2 2\n1\n2\n3\n", {1, 2, 2, 3}},
                 {"array real skew-symmetric\n2 2\n5\n", {0, -5, 5, 0}}};
    for (size_t i = 0; i < HB_COUNT(cases); i++) {
        const hb_matrix rows = LOAD(.data = write_market(cases[i].text)).train;
        assert_values(&rows, 2, 2, cases[i].values);
    }
}

static void bad_matrix_market_is_refused_at_its_line(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"coordinate complex general\n", "line 1: the banner must"},
        {"coordinate real general\n2 2 2\n1 1 1\n", "cut off after 1 values"},
        {"coordinate real general\n2 2 0\n1 1 1\n", "line 3: the file goes on"},
        {"coordinate real general\n2 2 1\n0 1 1\n", "the row must be from 1 to 2"},
        {"coordinate real general\n2 2 1\n1 1\n", "must have 3 numbers"},
        {"coordinate real general\n2 2 1\n2 1 1e39\n", "row 2, column 1: the value is infinite"},
        {"coordinate real general\n2 200000000 0\n", "134217728 columns"},
        {"array real symmetric\n2 3\n", "square"}};
    for (size_t i = 0; i < HB_COUNT(cases); i++) {
        assert_refused(cases[i][1], .data = write_market(cases[i][0]));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dense_and_sparse_arff_rows_mean_the_same),
        cmocka_unit_test(bad_arff_is_refused_at_its_line),
        cmocka_unit_test(every_kind_of_matrix_market_is_read),
        cmocka_unit_test(bad_matrix_market_is_refused_at_its_line),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
