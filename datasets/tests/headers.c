/* Which of a table's first rows are titles, header, units and data. */
#include "datasets/tests/support.h"

static const char *write_table(const char *name, const char *top, const char *rows) {
    char *text;
    assert_ok(hb_arena_printf(&arena, &text, "%s%s", top, rows));
    return write_text(name, text);
}

/* `top` must leave the result as it is for the rows alone. */
static hb_dataset assert_skipped(const char *top, const char *rows, const char *note) {
    const hb_dataset clean = LOAD(.data = write_text("clean.csv", rows), .last_column_is_label = true);
    const hb_dataset dataset = LOAD(.data = write_table("t.csv", top, rows), .last_column_is_label = true);
    HB_REQUIRE(strcmp(hb_dataset_hash(&dataset).text, hb_dataset_hash(&clean).text) == 0, "%s: %s", top,
               dataset.notes[0]);
    assert_noted(&dataset, note);
    return dataset;
}

static const char points[] = "5.1,3.5\n4.9,3.0\n4.7,3.2\n";
static const char flowers[] = "5.1,3.5,1.4,a\n4.9,3.0,1.4,b\n4.7,3.2,1.3,a\n4.6,3.1,1.5,b\n";
static const char counts[] = "5,3,4,a\n4,3,1,b\n7,2,3,a\n6,1,5,b\n5,6,4,a\n"
                             "4,9,7,b\n6,4,4,a\n5,0,2,b\n4,4,9,a\n9,1,5,b\n";

static void a_bad_first_row_is_refused_like_any_other(void **state) {
    (void)state;
    const char *const cases[][3] = {
        {"x,y\n#DIV/0!,#DIV/0!\n", points, "line 2, column 1 (\"x\"): \"#DIV/0!\" is not a number"},
        {"x,y\n#NAME?,\n", points, "line 2, column 1"},
        {"x,y\nErr:502,null\n", points, "line 2, column 1"},
        {"None,None\n", points, "line 1, column 1"},
        {"x,y,z,kind\nNone,None,None,c\n", flowers, "line 2, column 1 (\"x\"): \"None\""},
        {"x,y,z,kind\n-,-,-,c\n", flowers, "line 2, column 1"},
        {"#VALUE!,#VALUE!,1.4,c\n", flowers, "line 1, column 1"},
        {"x,y,z,kind\nlost,lost,lost,a\n", flowers, "line 2, column 1"},
        {"x,y,z,kind\n,,,a\n", flowers, "line 2, column 1 (\"x\"): the cell is empty"},
        {",x,y\n0,lost,lost\n", "1,4.9,3.0\n2,4.7,3.2\n", "line 2, column 2"},
        {",2,3,4,a\n", "5,1,7,2,a\n", "line 1, column 1: the cell is empty"},
        {"0,1,2,None\n", "5.1,3.5,1.4,7\n4.9,3.0,1.4,8\n", "line 1, column 4"},
    };
    for (size_t i = 0; i < HB_COUNT(cases); i++) {
        assert_refused(cases[i][2], .data = write_table("t.csv", cases[i][0], cases[i][1]));
    }
    assert_skipped("x,y,z,a\n", flowers, "header: line 1");
    assert_skipped("x,y\n---,---\n", points, "header: line 1");
    const hb_dataset dataset = LOAD(.data = write_text("t.csv", "1,None\n2,-\n3,None\n"));
    assert_labels(&dataset, &dataset.train, "None - None");
}

static void units_are_skipped_and_leave_the_header_its_place(void **state) {
    (void)state;
    const char *const tops[] = {"x,y,z,kind\nin,in,in,text\n", "x,y,z,kind\nm,s,g,\n",
                                "x,y,z,kind\n,s,g,text\n", "x,y,z,kind\ncm,-,s,text\n",
                                "x,y,z,kind\n[m],[s],[g],[]\n"};
    write_table("u.csv", "x,y,z,kind\n", flowers);
    for (size_t i = 0; i < HB_COUNT(tops); i++) {
        assert_skipped(tops[i], flowers, "header: line 1; rows skipped under the header: 1");
        assert_int_equal(LOAD(.data = "t.csv", .test = "u.csv", .ignore_columns = "x").test.cols, 2);
    }
    /* These could be a title and a header, until a name is asked for. */
    assert_skipped("x,y,z,kind\nm,s,g,text\n", flowers, "header: line 2");
    assert_int_equal(LOAD(.data = "t.csv", .ignore_columns = "Y,z").train.cols, 1);
    assert_int_equal(LOAD(.data = "u.csv", .test = "t.csv").test.rows, 4);
}

static void titles_leave_the_header_its_place(void **state) {
    (void)state;
    assert_skipped("2020,,,\nx,y,z,kind\n", flowers, "header: line 2; title rows skipped: 1");
    assert_skipped("Survey\n2020\nx,y\n", points, "header: line 3");
    assert_skipped("Survey, second try\nx,y\n", points, "header: line 2");
    assert_skipped("sepal,sepal,petal,all\nlength,width,length,kind\n", flowers, "header: line 2");
    assert_noted((hb_dataset[]){LOAD(.data = write_text("t.csv", "a, b, c\n,x,y\n0,1,2\n1,3,4\n"))},
                 "row numbers: column 1");
    assert_refused("line 1, column 2: the cell is empty", .data = write_table("t.csv", "2020,\n", points));
    assert_refused("line 2, column 2", .data = write_table("t.csv", "x,y\n2020,\nm,s\n", points));
}

static void ordered_numbers_beside_a_word_are_a_header(void **state) {
    (void)state;
    const char *const tops[] = {"0,1,2,kind\n", "400,410,420,kind\n", "3,2,1,kind\n"};
    for (size_t i = 0; i < HB_COUNT(tops); i++) {
        assert_skipped(tops[i], flowers, "header: line 1");
        assert_skipped(tops[i], counts, "header: line 1");
    }
    assert_skipped("400.0,410.0,420.0,kind\n", counts, "header: line 1");
    assert_skipped("0,1,y\n", "5.1,3.5,0\n4.9,3.0,1\n", "header: line 1");
    assert_skipped("401,403,404,407,409,410,412,415,y\n", "0.5,0.2,1,4,2,6,3,1,0\n1,4,2,6,3,1,0,2,1\n",
                   "header: line 1");
    const char *const indexed[] = {",0,1,kind\n0,5,3,a\n1,4,2,b\n", ",400,410,420\n0,5,3,a\n1,4,2,b\n"};
    for (size_t i = 0; i < HB_COUNT(indexed); i++) {
        const hb_dataset dataset = LOAD(.data = write_text("t.csv", indexed[i]));
        assert_values(&dataset.train, 2, 2, (float[]){5, 3, 4, 2});
    }
    assert_int_equal(LOAD(.data = write_text("t.csv", ",0,kind\n0,5,a\n1,4,b\n")).train.rows, 2);
    assert_int_equal(LOAD(.data = write_text("t.csv", ",0\n0,5\n1,4\n")).train.cols, 1);
}

static void a_first_row_that_may_be_data_is_kept(void **state) {
    (void)state;
    const struct {
        const char *top, *rest;
        int rows;
    } cases[] = {
        {"0,1,2,a\n", flowers, 5},                /* its class recurs */
        {"400,410,430,rare\n", flowers, 5},       /* in no order */
        {"1,2,3,rare\n4,5,6,a\n", counts, 12},    /* another row is in order too */
        {"0,1,a\n", "1,0,b\n1,1,b\n", 3},         /* too few rows to tell */
        {"x,y,z,kind\n0,1,2,rare\n", flowers, 5}, /* under a header */
        {"1,2,3\n", "0.5,0.2,1\n", 2},            /* no word */
    };
    for (size_t i = 0; i < HB_COUNT(cases); i++) {
        assert_int_equal(LOAD(.data = write_table("t.csv", cases[i].top, cases[i].rest)).train.rows,
                         cases[i].rows);
    }
}

static void numbers_alone_are_a_header_or_need_the_option(void **state) {
    (void)state;
    const char *const rows = "5,3,4,1,0\n4,3,1,8,1\n7,2,3,3,0\n6,1,5,2,1\n5,6,4,0,0\n"
                             "4,9,7,7,1\n6,4,4,2,0\n5,0,2,9,1\n4,4,9,1,0\n9,1,5,6,1\n";
    assert_skipped("0,1,2,3,4\n", rows, "header: line 1");
    assert_int_equal(LOAD(.data = "t.csv", .header = "no").train.rows, 11);
    const char *const tops[] = {"2019,2020,2021,2022,2023\n", "1990,2000,2005,2010,2012\n", "1,2,3,4,5\n"};
    for (size_t i = 0; i < HB_COUNT(tops); i++) {
        assert_refused("line 1: these numbers could be headings or data; give --header",
                       .data = write_table("t.csv", tops[i], rows));
        assert_int_equal(LOAD(.data = "t.csv", .header = "yes").train.rows, 10);
        assert_int_equal(LOAD(.data = "t.csv", .header = "no").train.rows, 11);
    }
    assert_int_equal(LOAD(.data = write_table("t.csv", "Survey\nx,y\n", points), .header = "yes").train.rows,
                     3);
    assert_refused("line 1, column 1", .data = "t.csv", .header = "no");
    assert_refused("not yes or no", .data = "t.csv", .header = "1");
}

static void decimal_commas_under_one_heading_are_ambiguous(void **state) {
    (void)state;
    assert_refused("line 2: \"5,1\" under the one heading \"x\" could be one number or two",
                   .data = write_text("t.csv", "x\n5,1\n-4,9\n"));
    assert_refused("line 3: \"4,9\"", .data = write_text("t.csv", "x\n5\n4,9\n"));
    const char *const titles[] = {"Points,\n", "Points\n\n", "# points\n"};
    for (size_t i = 0; i < HB_COUNT(titles); i++) {
        assert_skipped(titles[i], "5,1\n4,9\n", "title rows skipped: 1");
    }
    assert_skipped("Points\n", "5,1\n4,-9\n", "title rows skipped: 1");
    assert_skipped("Points\n", points, "title rows skipped: 1");
    const hb_dataset dataset = LOAD(.data = write_text("t.csv", "x\n\"5,5\"\n4\n"));
    assert_values(&dataset.train, 2, 1, (float[]){5.5F, 4});
}

static void a_comment_with_a_word_for_each_column_is_a_header(void **state) {
    (void)state;
    const char *const rows = "1 2 0\n3 4 1\n";
    const hb_dataset dataset = LOAD(.data = write_table("t.txt", "# first run\n# x y label\n", rows));
    assert_values(&dataset.train, 2, 2, (float[]){1, 2, 3, 4});
    assert_labels(&dataset, &dataset.train, "0 1");
    const hb_matrix test = LOAD(.data = "t.txt", .test = write_table("u.txt", "# y x label\n", rows)).test;
    assert_values(&test, 2, 2, (float[]){2, 1, 4, 3});
    assert_skipped("x y z\n# made by hand\n", rows, "header: line 1");
    assert_skipped("# the rows of Monday\n", rows, "title rows skipped: 1");
    write_table("t.txt", "# the training rows\n", rows);
    assert_int_equal(LOAD(.data = "t.txt", .test = write_table("u.txt", "# the test rows\n", rows)).test.cols,
                     3);
}

static void row_names_and_saved_indices_are_left_out(void **state) {
    (void)state;
    const char *const texts[] = {
        "\"x\" \"y\" \"kind\"\n\"Mazda RX4\" 1 2 \"a\"\n\"Valiant\" 3 4 \"b\"\n",
        ",Unnamed: 0,x,y,kind\n0,0,1,2,a\n1,1,3,4,b\n",
        ",unnamed: 0.1,unnamed: 0,x,y,kind\n0,0,0,1,2,a\n1,1,1,3,4,b\n",
    };
    for (size_t i = 0; i < HB_COUNT(texts); i++) {
        const hb_dataset dataset = LOAD(.data = write_text("t.csv", texts[i]));
        assert_values(&dataset.train, 2, 2, (float[]){1, 2, 3, 4});
        assert_labels(&dataset, &dataset.train, "a b");
        assert_noted(&dataset, "left out as row numbers");
    }
    assert_refused("lies outside", .data = write_text("t.csv", "x,y\na,1,2\na,3,4\n"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_first_row_is_refused_like_any_other),
        cmocka_unit_test(units_are_skipped_and_leave_the_header_its_place),
        cmocka_unit_test(titles_leave_the_header_its_place),
        cmocka_unit_test(ordered_numbers_beside_a_word_are_a_header),
        cmocka_unit_test(a_first_row_that_may_be_data_is_kept),
        cmocka_unit_test(numbers_alone_are_a_header_or_need_the_option),
        cmocka_unit_test(decimal_commas_under_one_heading_are_ambiguous),
        cmocka_unit_test(a_comment_with_a_word_for_each_column_is_a_header),
        cmocka_unit_test(row_names_and_saved_indices_are_left_out),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
