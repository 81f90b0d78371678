/* Which of a table's columns are features, which is the label, and how test rows follow. */
#include "datasets/tests/support.h"

#include <stdio.h>

/* In the pattern of a row, X and Y are features, and L is the label as a number and K as a word. I counts
   from 0, N from 1 and T from 2001, and S is a serial number in no order. B and b are one boolean as a word
   and as a digit. */
static const char *write_rows(const char *name, const char *header, const char *pattern, int rows) {
    FILE *file = fopen(name, "w");
    fputs(header, file);
    for (int row = 0; row < rows; row++) {
        const int numbers[] = {row % 3, row, row + 1, row + 2001, 1000 + row * 37 % 1009, row % 2};
        for (const char *next = pattern; *next; next++) {
            const char *const letters = "LINTSb", *number = strchr(letters, *next);
            if (number) {
                fprintf(file, "%d", numbers[number - letters]);
            } else if (*next == 'X' || *next == 'Y') {
                fprintf(file, "%d.5", row * (*next == 'X' ? 7 : 5) % 23);
            } else if (*next == 'K' || *next == 'B') {
                fputs(*next == 'K' ? (const char *[]){"ant", "bee", "cat"}[row % 3]
                      : row % 2    ? "True"
                                   : "FALSE",
                      file);
            } else {
                fputc(*next, file);
            }
        }
        fputc('\n', file);
    }
    fclose(file);
    return name;
}

static void assert_same(hb_dataset_request request, hb_dataset_request clean, const char *about) {
    request.last_column_is_label = clean.last_column_is_label = true;
    const hb_dataset dataset = load_request(request), expected = load_request(clean);
    HB_REQUIRE(strcmp(hb_dataset_hash(&dataset).text, hb_dataset_hash(&expected).text) == 0, "%s: %s", about,
               dataset.notes[request.test != NULL]);
}

static void columns_that_identify_rows_are_left_out(void **state) {
    (void)state;
    const char *const cases[][2] = {{"Id,x,y,z\n", "N,X,Y,L"},
                                    {"rownames,x,y,z\n", "S,X,Y,L"},
                                    {"", "I,X,Y,L"},
                                    {"", "N,X,Y,K"},
                                    {"Sample,x,y,z\n", "N,X,Y,L"},
                                    {"x,PassengerId,y,z\n", "X,T,Y,L"},
                                    {"user_id,x,y,z\n", "uS,X,Y,L"},
                                    {"x,y,z,ID\n", "X,Y,L,S"},
                                    {"index,name,x,y,z\n", "S,pS,X,Y,K"},
                                    {",Id,x,y,z\n", "I,N,X,Y,L"}};
    const hb_dataset_request clean = {.data = write_rows("clean.csv", "", "X,Y,L", 300)};
    for (size_t i = 0; i < HB_COUNT(cases); i++) {
        assert_same((hb_dataset_request){.data = write_rows("t.csv", cases[i][0], cases[i][1], 300)}, clean,
                    cases[i][1]);
    }
    assert_noted((hb_dataset[]){LOAD(.data = write_rows("t.csv", "", "I,X,Y,K", 300))}, "counts the rows");
    assert_int_equal(LOAD(.data = "t.csv", .ignore_columns = "none").train.cols, 3);
    FILE *file = fopen("t.csv", "a");
    assert_true(fputs("0,1.5,2.5,ant\n", file) >= 0 && fclose(file) == 0);
    assert_refused("line 301, column 1: the column counted the rows until here", .data = "t.csv");
    assert_int_equal(LOAD(.data = "t.csv", .ignore_columns = "1").train.rows, 301);
}

static void features_that_only_look_like_identifiers_stay(void **state) {
    (void)state;
    const char *const cases[][2] = {{"", "T,Y,K"},           {"x,y,z\n", "I,Y,K"},
                                    {"x,y,z\n", "X,I,K"},    {"index,y,z\n", "X,Y,K"},
                                    {"acid,y,z\n", "S,Y,K"}, {"shop_id,y,z\n", "L,Y,K"}};
    for (size_t i = 0; i < HB_COUNT(cases); i++) {
        assert_int_equal(LOAD(.data = write_rows("t.csv", cases[i][0], cases[i][1], 50)).train.cols, 2);
    }
    assert_int_equal(LOAD(.data = write_rows("t.csv", "", "I,K", 50)).train.cols, 1);
}

static void text_before_a_numeric_label_needs_an_option(void **state) {
    (void)state;
    const char *const patterns[] = {"sexb,X,Y,L", "2024-01-0L,X,Y,L", "pS,X,Y,L", "X%,X,Y,L"};
    const hb_dataset_request clean = {.data = write_rows("clean.csv", "", "X,Y,L", 60)};
    for (size_t i = 0; i < HB_COUNT(patterns); i++) {
        assert_refused(
            "column 1 is text, but may not be the label. If it is, give --label-index 1; if not, leave it "
            "out with --ignore-columns 1",
            .data = write_rows("t.csv", "", patterns[i], 60));
        assert_same((hb_dataset_request){"t.csv", .ignore_columns = "1"}, clean, patterns[i]);
    }
    assert_same((hb_dataset_request){.data = write_rows("t.csv", "", "K,X,Y", 60)}, clean, "K,X,Y");
    assert_refused("has 4, and there are 3 columns", .data = "t.csv", .ignore_columns = "4");
}

static void true_and_false_are_1_and_0(void **state) {
    (void)state;
    assert_same((hb_dataset_request){.data = write_rows("t.csv", "a,x,c,z\n", "B,X,B,L", 300)},
                (hb_dataset_request){.data = write_rows("clean.csv", "", "b,X,b,L", 300)}, "features");
    assert_same((hb_dataset_request){.data = write_rows("t.csv", "", "B,X,Y", 30)},
                (hb_dataset_request){.data = write_rows("clean.csv", "", "X,Y,b", 30)}, "the label");
    assert_int_equal(LOAD(.data = write_rows("t.csv", "", "X,B", 30)).train.cols, 2);
}

static void test_columns_are_found_by_heading_or_by_place(void **state) {
    (void)state;
    const struct {
        const char *header, *pattern, *test_header, *test_pattern, *ignored;
    } cases[] = {{"x,y,z\n", "X,Y,L", "Z,Y,X\n", "L,Y,X", NULL},
                 {"x,y,z\n", "X,Y,L", "y,Id,x,z\n", "Y,T,X,L", NULL},
                 {"label,x,y\n", "L,X,Y", "", "L,X,Y", NULL},
                 {"x,class,y\n", "X,L,Y", "y,x\n", "Y,X", NULL},
                 {"label,x,y\n", "L,X,Y", "", "X,Y", NULL},
                 {"", "N,X,Y,L", "", "T,X,Y,L", NULL},
                 {"", "N,X,Y,L", "", "T,X,Y", NULL},
                 {"Id,x,y,z\n", "N,X,Y,L", "", "X,Y,L", NULL},
                 {"", "X,Y,L", "", "N,X,Y,L", NULL},
                 {"label,w,x,y\n", "L,S,X,Y", "", "S,X,Y", "2"},
                 {"w,x,y,z\n", "S,X,Y,L", "x,w,y,z\n", "X,S,Y,L", "1"},
                 {"", "X,Y,L", "target,x,y\n", "L,X,Y", NULL}};
    for (size_t i = 0; i < HB_COUNT(cases); i++) {
        const char *clean_test = strchr(cases[i].test_pattern, 'L') ? "X,Y,L" : "X,Y";
        assert_same(
            (hb_dataset_request){write_rows("t.csv", cases[i].header, cases[i].pattern, 40),
                                 .test = write_rows("u.csv", cases[i].test_header, cases[i].test_pattern, 20),
                                 .ignore_columns = cases[i].ignored},
            (hb_dataset_request){write_rows("clean.csv", "", "X,Y,L", 40),
                                 .test = write_rows("v.csv", "", clean_test, 20)},
            cases[i].test_pattern);
    }
}

static void test_classes_may_differ_in_letter_case(void **state) {
    (void)state;
    const hb_dataset dataset = LOAD(.data = write_text("t.csv", "1,Ant\n2,bee\n3,BEE\n"),
                                    .test = write_text("u.csv", "1,ANT\n2,BEE\n3,Bee\n"));
    assert_labels(&dataset, &dataset.test, "Ant BEE -");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_that_identify_rows_are_left_out),
        cmocka_unit_test(features_that_only_look_like_identifiers_stay),
        cmocka_unit_test(text_before_a_numeric_label_needs_an_option),
        cmocka_unit_test(true_and_false_are_1_and_0),
        cmocka_unit_test(test_columns_are_found_by_heading_or_by_place),
        cmocka_unit_test(test_classes_may_differ_in_letter_case),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
