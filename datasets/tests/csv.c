#include "core/random.h"
#include "datasets/formats/csv/lexer.h"
#include "datasets/formats/text.h"
#include "datasets/split.h"
#include "datasets/tests/support.h"

#include <stdio.h>

static const float clean[] = {1.5F, -2, 3.25F, 40, 5, 0.5F};

static void tables_as_people_save_them_give_the_clean_result(void **state) {
    (void)state;
    const char *const texts[] = {
        "x,y,kind\n1.5,-2,b\n3.25,40,a\n5,0.5,b\n",
        "1.5,-2,b\n3.25,40,a\n5,0.5,b",
        "x;y;kind\n1,5;-2;b\n3,25;40;a\n5;0,5;b\n",
        "1,5;-2;b\n3,25;40;a\n5;0,5;b\n",
        "x\ty\tkind\n1.5\t-2\tb\n3.25\t40\ta\n5\t0.5\tb\n",
        "# x y kind\n 1.5   -2 b\n3.25 4e1 a \n+5. .5 b\n",
        "# x,y,kind\n1.5,-2,b\n3.25,40,a\n5,0.5,b\n",
        "\"x, in\nmm\",\"y\",\"kind\"\n\"1,5\",\"-2\",\"b\"\n\"3,25\",\" 40 \",a\n5,\"0,5\",b\n",
        "\xef\xbb\xbf\"x\",y,kind\r\n1.5,-2,b\r\n3.25,40,a\r\n5,0.5,b\r\n",
        "\ufeff1.5,-2,b\r3.25,40,a\r5,0.5,b\r",
        "Survey, second try\nYear,2024\n\nx,y,kind\n\n1.5,-2,b\n,,\n3.25,40,a\n5,0.5,b\n\n \n",
        "sep=;\nSurvey;;\n;;\nx;y;kind\n1,5;-2;b\n3,25;40;a\n5;0,5;b\n",
        " x , y , kind\n 1.5 ,\t−2 , b\n3.25\xc2\xa0, 40, a\n5, 0.5, b \n",
        ",x,y,kind,\n,1.5,-2,b,\n,3.25,40,a,\n,5,0.5,b,\n",
        "kind,x,\xb5m\nb,1.5,-2\na,3.25,40\nb,5,0.5\n",
        "2019,2020,Label\n1.5,-2,b\n3.25,40,a\n5,0.5,b\n",
        "0,1,2\n1.5,-2.0,b\n3.25,40,a\n5,0.5,b\n",
        ",0,1,2\n0,1.5,-2,b\n1,3.25,40,a\n2,5,0.5,b\n",
        "\"\",\"x\",\"y\",\"kind\"\n\"1\",1.5,-2,\"b\"\n\"2\",3.25,40,\"a\"\n\"3\",5,0.5,\"b\"\n",
        "\"x\" \"y\" \"kind\"\n\"1\" 1.5 -2 \"b\"\n\"2\" 3.25 40 \"a\"\n\"3\" 5 0.5 \"b\"\n",
    };
    for (size_t i = 0; i < HB_COUNT(texts); i++) {
        const hb_dataset dataset = LOAD(.data = write_text("t.csv", texts[i]));
        HB_REQUIRE(dataset.train.rows == 3 && dataset.train.cols == 2, "%s: %s", texts[i], dataset.notes[0]);
        assert_values(&dataset.train, 3, 2, clean);
        assert_labels(&dataset, &dataset.train, "b a b");
    }
}

static void bad_tables_are_refused_at_their_line_and_column(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"x,y\n1,2\n3,\n", "t.csv: line 3, column 2 (\"y\"): the cell is empty"},
        {"x,y\r\n\r\n1,2\r\n,4\r\n", "line 4, column 1 (\"x\"): the cell is empty"},
        {"1,,3\n", "line 1, column 2: the cell is empty"},
        {"x,y\n1,NA\n3,NA\n", "line 2, column 2 (\"y\"): \"NA\" is a missing"},
        {"?,2\n3,4\n", "line 1, column 1: \"?\" is a missing"},
        {"1,2\nnan,4\n", "line 2, column 1: \"nan\""},
        {"1,2\n3,-inf\n", "line 2, column 2: \"-inf\""},
        {"1,2\n3,1e39\n", "line 2, column 2: \"1e39\" is beyond float32"},
        {"1,2,3\n4,5\n6,7,8\n", "line 2, column 3: the row ends after 2 of 3"},
        {"x,y\n1,2\n3,4,5\n", "line 3, column 3: \"5\" lies outside"},
        {"1,2\n3,4,5\n6,7,8\n", "line 2, column 3"},
        {"x,a,b\n1,p,q\n2,r,s\n", "line 2, column 2 (\"a\"): \"p\" is not a number; only the label"},
        {"1,oops\n3,4\n5,6\n", "line 1, column 2: \"oops\""},
        {"x,y\n#DIV/0!,2\n3,4\n5,6\n", "line 2, column 1 (\"x\"): \"#DIV/0!\""},
        {"x,y,z\nbad,worse,1\n3,4,5\n6,7,8\n", "line 2, column 1"},
        {"x,k\n1,\"two\nlines\"\n2,a\n3,\n", "line 5, column 2 (\"k\"): the label is missing"},
        {"x,k\n1,caf\xe9\n", "line 2, column 2 (\"k\"): the label is not UTF-8"},
        {"x,k\n1,a\n2,\"b\n3,c\n", "line 3, column 2: the quote is never closed"},
        {"x;y\n1.500;2,5\n", "line 2, column 2 (\"y\"): this number has a comma"},
        {"x,y\n\"1,500\",2\n", "could mark decimals or thousands"},
        {"x,class,target\n1,2,3\n", "choose with --label-column"},
        {"x,y\n", "no row of numbers"},
        {"label\n1\n2\n", "no column is left"},
        {"", "t.csv: the file is empty"},
        {"\n \n", "blank lines"},
        {"\xff\xfex", "UTF-16"},
        {"\xd0\xcf\x11\xe0", "workbook"},
        {"PAR1\x15\4", "this is a Parquet file"},
        {"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n", "Git LFS pointer"},
        {"x;y\n950;1\n1.200;2\n12.500;3\n",
         "line 3, column 1 (\"x\"): the point could mark decimals or thousands; give --decimal"},
        {"x;y\n1.200,5;1\n2;2\n", "thousands separators need --decimal"},
    };
    for (size_t i = 0; i < HB_COUNT(cases); i++) {
        assert_refused(cases[i][1], .data = write_text("t.csv", cases[i][0]));
    }
    assert_refused("UTF-16", .data = write_bytes("t.csv", "x\0,\0y\0", 6));
    assert_refused("folder", .data = ".");
    assert_refused("absent.csv: no such file", .data = "absent.csv");
}

static void the_label_is_chosen_by_name_then_heading_then_text_then_place(void **state) {
    (void)state;
    write_text("t.csv", "id,Class,a,b\np,7,1,2\nq,8,3,4\n");
    hb_dataset dataset = LOAD(.data = "t.csv", .ignore_columns = "id", .last_column_is_label = true);
    assert_labels(&dataset, &dataset.train, "7 8");
    assert_noted(&dataset,
                 "features: columns 3-4 (\"a\" to \"b\"); label: column 2 (\"Class\"), by its heading; "
                 "ignored: column 1 (\"id\")");
    dataset = LOAD(.data = "t.csv", .label_column = "a", .ignore_columns = "id,b");
    assert_labels(&dataset, &dataset.train, "1 3");
    assert_values(&dataset.train, 2, 1, (float[]){7, 8});
    dataset = LOAD(.data = "t.csv", .label_index = 1);
    assert_labels(&dataset, &dataset.train, "p q");
    assert_int_equal(LOAD(.data = "t.csv", .label_column = "none", .ignore_columns = "id").train.cols, 3);
    assert_refused("\"z\"; line 1 has \"id\", \"Class\"", .data = "t.csv", .label_column = "z");
    assert_refused("no column is headed \"z\"", .data = "t.csv", .ignore_columns = "z");
    assert_refused("is 5, and there are 4", .data = "t.csv", .label_index = 5);

    dataset = LOAD(.data = write_text("t.csv", ",x,y\n0,1,2\n1,3,4\n"));
    assert_values(&dataset.train, 2, 2, (float[]){1, 2, 3, 4});
    assert_null(dataset.train.labels);
    assert_noted(&dataset, "row numbers: column 1");
    dataset = LOAD(.data = "t.csv", .last_column_is_label = true);
    assert_labels(&dataset, &dataset.train, "2 4");
}

static void classes_go_by_value_or_else_by_bytes_and_stay_text(void **state) {
    (void)state;
    hb_dataset dataset = LOAD(.data = write_text("t.csv", "x,label\n0,10\n0,+1\n0,-1\n0,1.0\n0,9\n"));
    assert_memory_equal(dataset.train.labels, ((int32_t[]){3, 1, 0, 1, 2}), 5 * sizeof(int32_t));
    assert_labels(&dataset, &dataset.train, "10 1 -1 1 9");
    dataset = LOAD(.data = write_text("$(x) `y`.csv", "0,猫\n0,=A1\n0,\"<b>\"\"%s\"\n0,target\n0,target\n"));
    assert_memory_equal(dataset.train.labels, ((int32_t[]){3, 1, 0, 2, 2}), 5 * sizeof(int32_t));
    assert_labels(&dataset, &dataset.train, "猫 =A1 <b>\"%s target target");
    assert_noted(&dataset, "only one row: 3 of 4");
    assert_string_equal(dataset.name, "$(x) `y`.csv");
}

static void test_rows_follow_the_training_rows(void **state) {
    (void)state;
    hb_dataset_request request = {.data = write_text("t.csv", "x,y,z\n1,2,5\n3,4,6\n"),
                                  .test = write_text("u.csv", "7,8,6\n9,9,4\n"),
                                  .last_column_is_label = true};
    hb_dataset dataset = load_request(request);
    assert_labels(&dataset, &dataset.test, "6 -");
    assert_noted(&dataset, "count as errors: 1");
    write_text("u.csv", "x,y\n7,8\n");
    dataset = load_request(request);
    assert_values(&dataset.test, 1, 2, (float[]){7, 8});
    assert_null(dataset.test.labels);
    write_text("u.csv", "w,y\n7,8\n");
    assert_fails(try_request(request), HB_BAD_INPUT, "feature 1 is \"w\" in the test rows, and \"x\"");
    write_text("u.csv", "1,2,3,4\n");
    assert_fails(try_request(request), HB_BAD_INPUT, "have 3 features, and the training rows 2");
}

static void labels_come_from_a_file_of_their_own(void **state) {
    (void)state;
    const char *const cases[][2] = {{"big cat\ndog 2\n", "big cat dog 2"},
                                    {"pet\ncat\ndog\n", "cat dog"},
                                    {"y\n2\n1\n", "2 1"},
                                    {",pet\n0,cat\n1,dog\n", "cat dog"},
                                    {"0\n0\n1\n", "0 1"},
                                    {"id,pet\n7,cat\n9,dog\n", "cat dog"},
                                    {"1.1\n1.10\n", "1.1 1.10"},
                                    {"True\nFalse\n", "True False"},
                                    {"2\n1", "2 1"}};
    write_text("t.csv", "1,2\n3,4\n");
    for (size_t i = 0; i < HB_COUNT(cases); i++) {
        const hb_dataset dataset =
            LOAD(.data = "t.csv", .labels = write_text("y.txt", cases[i][0]), .test = "t.csv",
                 .test_labels = "y.txt", .last_column_is_label = true);
        assert_int_equal(dataset.train.cols, 2);
        assert_labels(&dataset, &dataset.train, cases[i][1]);
        assert_labels(&dataset, &dataset.test, cases[i][1]);
    }
    assert_refused("3 labels for 2 rows", .data = "t.csv", .labels = write_text("y.txt", "a\nb\na\n"));
    assert_refused("one column, not 2", .data = "t.csv", .labels = "t.csv");
    assert_refused("--test-labels needs", .data = "t.csv", .test_labels = "y.txt");
}

static void the_decimal_mark_can_be_given(void **state) {
    (void)state;
    const char *const cases[][2] = {{"x;y\n950;0,5\n1.200;-1.234.567,5\n", "comma"},
                                    {"950;0,5\n1 200;-1\u202f234\u202f567,5\n", "comma"},
                                    {"x,y\n950,\"0,5\"\n1.200,\"-1234567,5\"\n", "comma"},
                                    {"x,y\n950,0.5\n\"1,200\",\"-1,234,567.5\"\n", "point"},
                                    {"x;y\n950.000;.5\n1'200;-1'234'567.5\n", "point"}};
    for (size_t i = 0; i < HB_COUNT(cases); i++) {
        const hb_matrix rows = LOAD(.data = write_text("t.csv", cases[i][0]), .decimal = cases[i][1]).train;
        assert_values(&rows, 2, 2, (float[]){950, 0.5F, 1200, -1234567.5F});
    }
    const hb_matrix column = LOAD(.data = write_text("t.csv", "x\n5,5\n4,25\n"), .decimal = "comma").train;
    assert_values(&column, 2, 1, (float[]){5.5F, 4.25F});
    assert_int_equal(LOAD(.data = "t.csv", .decimal = "point").train.cols, 2);
    assert_near(LOAD(.data = write_text("t.csv", "1.200;0.25\n")).train.values[0], 1.2, 1e-6);
    assert_refused("column 2: \"0.25\" is not a number with this --decimal", .data = "t.csv",
                   .decimal = "comma");
    assert_refused("not point or comma", .data = "t.csv", .decimal = ",");
}

static void text_in_another_encoding_is_converted(void **state) {
    (void)state;
    enum { ROWS = 30000 }; /* several blocks, whose ends fall within characters */
    char *text;
    assert_ok(HB_NEW(&arena, text, 2 + 10 * ROWS));
    memcpy(text, (char[]){'\xff', '\xfe'}, 2);
    for (int row = 0; row < ROWS; row++) {
        memcpy(text + 2 + 10 * row, (char[]){'7', 0, '\t', 0, '\x3d', '\xd8', '\x08', '\xdc', '\n', 0}, 10);
    }
    hb_dataset dataset =
        LOAD(.data = write_compressed("t.gz", "gzip", text, 2 + 10 * ROWS), .encoding = "UTF-16");
    assert_true(dataset.train.rows == ROWS && dataset.class_count == 1 &&
                dataset.train.values[ROWS - 1] == 7);
    assert_string_equal(dataset.classes[0], "🐈");
    assert_refused("--encoding UTF-16", .data = "t.gz");
    assert_refused("byte 17 is not valid UTF-16", .data = write_bytes("t.txt", text, 19),
                   .encoding = "UTF-16");
    write_text("t.csv", "1\n2\n");
    dataset =
        LOAD(.data = "t.csv", .labels = write_text("y.txt", "caf\xe9\n\x80\n"), .encoding = "Windows-1252");
    assert_labels(&dataset, &dataset.train, "café €");
    assert_refused("--encoding Windows-1252", .data = "t.csv", .labels = "y.txt");
    assert_refused("'Klingon' is unknown", .data = "t.csv", .encoding = "Klingon");
}

static float random_float(uint32_t step, uint64_t index) {
    const uint32_t bits = hb_random_draw(7, HB_RANDOM_CHECK, step, index).words[0];
    float value;
    memcpy(&value, &bits, sizeof value);
    return isfinite(value) ? value : 0;
}

static void numbers_are_rounded_as_strtod_rounds_them(void **state) {
    (void)state;
    for (int i = 0; i < 60000; i++) {
        /* Halfway between two doubles is where a shortcut would go wrong. */
        const float low = random_float(0, i);
        char text[400];
        double value;
        snprintf(text, sizeof text, i % 2 ? "%.*Le" : "%.*Lf", i % 23,
                 ((long double)low + nextafter(low, 0)) / 2);
        assert_int_not_equal(hb_text_to_number(text, &value), HB_NOT_A_NUMBER);
        HB_REQUIRE(value == strtod(text, NULL), "%s gave %.17g", text, value);
    }
}

static void whole_numbers_of_every_length_end_at_any_other_byte(void **state) {
    (void)state;
    for (int i = 0; i < 10 * 256; i++) {
        char text[32] = "9081726354";
        const int length = 1 + i / 256;
        double value, expected;
        hb_notation notation, expected_notation;
        text[length] = (char)i;
        assert_int_equal(hb_text_read_number(text, true, &value, &notation),
                         hb_text_read_any_number(text, true, &expected, &expected_notation));
        assert_true(notation == expected_notation && (notation == HB_NOT_A_NUMBER || value == expected));
    }
}

static void endless_lines_are_refused(void **state) {
    (void)state;
    const size_t size = HB_MAX_LINE_BYTES + (1 << 20);
    char *text;
    assert_ok(HB_NEW(&arena, text, size));
    memset(text, ',', HB_MAX_COLUMNS + 1);
    assert_refused("more than 1048576 columns", .data = write_text("t.csv", text));
    memset(text, '1', size);
    assert_refused("64 MiB", .data = write_compressed("t.zst", "zstd", text, size));
    for (int i = 1; i < 1000; i += 2) {
        text[i] = '\n';
    }
    assert_refused("line 501: no row ends within 64 MiB",
                   .data = write_compressed("t.zst", "zstd", text, size));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tables_as_people_save_them_give_the_clean_result),
        cmocka_unit_test(bad_tables_are_refused_at_their_line_and_column),
        cmocka_unit_test(the_label_is_chosen_by_name_then_heading_then_text_then_place),
        cmocka_unit_test(classes_go_by_value_or_else_by_bytes_and_stay_text),
        cmocka_unit_test(test_rows_follow_the_training_rows),
        cmocka_unit_test(labels_come_from_a_file_of_their_own),
        cmocka_unit_test(the_decimal_mark_can_be_given),
        cmocka_unit_test(text_in_another_encoding_is_converted),
        cmocka_unit_test(numbers_are_rounded_as_strtod_rounds_them),
        cmocka_unit_test(whole_numbers_of_every_length_end_at_any_other_byte),
        cmocka_unit_test(endless_lines_are_refused),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
