#include "datasets/formats/stream.h"
#include "datasets/tests/support.h"
#include "datasets/transforms/sparse.h"

static hb_dataset load_dense(const char *train, const char *test) {
    hb_dataset dataset =
        LOAD(.data = write_text("train", train), .test = test ? write_text("test", test) : NULL);
    assert_ok(hb_dataset_make_dense(&arena, &dataset));
    return dataset;
}

static void files_as_tools_write_them_give_the_clean_result(void **state) {
    (void)state;
    const char *const texts[] = {
        "1 1:0.5 3:-2\n-1\n1 2:4\n",
        "+1 1:.5 3:-2e0 \n-1 \n1.0 2:+4",
        "1 0:0.5 2:-2\n-1\n1 1:4\n",
        "# Column indices are one-based\n#\n1 1:0.5 3:-2 # a, b; c\n-1#none\n\n  \n1 2:4#5:1\n",
        "1 qid:7 1:0.5 3:-2\n-1 qid:7\n1 qid:8 2:4\n",
        "\xef\xbb\xbf+1\t1:0.5\t3:-2\r\n-1\r\n  1  2: 4\r\n\r\n",
        "1 1:0.5 2:0 3:-2\r-1 1:-0.0\r1 002:4 3:1e-60\r",
    };
    for (size_t i = 0; i < HB_COUNT(texts); i++) {
        const hb_dataset dataset = load_dense(texts[i], NULL);
        assert_string_equal(dataset.format, "libsvm");
        assert_values(&dataset.train, 3, 3, (float[]){0.5F, 0, -2, 0, 0, 0, 0, 4, 0});
        assert_labels(&dataset, &dataset.train, "1 -1 1");
        assert_noted(&dataset, i == 2 ? "indices 0 to 2" : "indices 1 to 3");
    }
    const hb_dataset table = LOAD(.data = write_text("t.csv", "20240101 12:30,1\n20240102 12:30,2\n"));
    assert_string_equal(table.format, "csv");
}

static void faults_are_refused_at_their_line_and_column(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"1 3:1 2:1", "column 7: \"2:1\" is out of order"},
        {"1 3:1 3:1", "column 7: \"3:1\" is out of order"},
        {"1 -3:1", "column 3: \"-3:1\" is not index:value"},
        {"1 3:1 4", "column 7: \"4\" is not index:value"},
        {"1 3:1 qid:2", "column 7: \"qid:2\" is not index:value"},
        {"1 3:", "column 3: \"3:\" lacks a finite number"},
        {"1 3:nan", "column 3: \"3:nan\" lacks a finite number"},
        {"1 3:1,5", "column 3: \"3:1,5\" lacks a finite number"},
        {"1 3:1e39", "column 3: \"3:1e39\" is beyond float32"},
        {"1 134217728:1", "column 3: \"134217728:1\" has an index above"},
        {"1 99999999999999999999999:1", "column 3: \"99999999999999999999999:1\" has an index above"},
        {"1,2 3:1", "column 1: \"1,2\" is a list of labels"},
        {" 2:1 3:1", "column 2: \"2:1\" is a feature"},
        {"spam 3:1", "column 1: \"spam\" is not a number"},
    };
    for (size_t i = 0; i < HB_COUNT(cases); i++) {
        char *text, *words;
        assert_ok(hb_arena_printf(&arena, &text, "1 1:1\r\n\r\n%s", cases[i][0]));
        assert_ok(hb_arena_printf(&arena, &words, "t.svm: line 3, %s", cases[i][1]));
        assert_refused(words, .data = write_text("t.svm", text));
    }
    assert_refused("are for CSV", .data = write_text("t.svm", "1 1:1\n"), .label_index = 1);
}

static void training_and_test_files_share_their_width_and_first_index(void **state) {
    (void)state;
    const struct {
        const char *train, *test;
        float values[2][3];
    } cases[] = {
        {"1 1:1 3:3", "1 2:2", {{1, 0, 3}, {0, 2, 0}}}, {"1 1:1", "1 3:2", {{1, 0, 0}, {0, 0, 2}}},
        {"1 0:1 2:3", "1 1:2", {{1, 0, 3}, {0, 2, 0}}}, {"1 2:1", "1 0:2", {{0, 0, 1}, {2, 0, 0}}},
        {"1 3:1", "1", {{0, 0, 1}, {0, 0, 0}}},         {"1,2,3", "1 2:2", {{1, 2, 3}, {0, 2, 0}}},
        {"1 3:1", "4,5,6,1", {{0, 0, 1}, {4, 5, 6}}},
    };
    for (size_t i = 0; i < HB_COUNT(cases); i++) {
        const hb_dataset dataset = load_dense(cases[i].train, cases[i].test);
        assert_values(&dataset.train, 1, 3, cases[i].values[0]);
        assert_values(&dataset.test, 1, 3, cases[i].values[1]);
    }
    const hb_dataset wide =
        LOAD(.data = write_text("a", "1 1:1 2:1"), .test = write_text("b", "1 0:2 3000000:5"));
    assert_true(wide.train.cols == 3000001 && wide.train.entries[1].column == 2);
    assert_noted(&wide, "widened to the other file's 3000001 columns, from index 0");
    assert_refused("have 3000001 features, and the training rows 4", .data = "iris", .test = "b");
}

static void rows_stay_sparse_below_a_tenth_full(void **state) {
    (void)state;
    assert_non_null(LOAD(.data = write_text("t.svm", "1 10:1\n")).train.values);
    assert_non_null(LOAD(.data = write_text("t.svm", "1 1:0 11:1\n")).train.offsets);
    assert_int_equal(LOAD(.data = write_text("t.svm", "1 134217727:1\n")).train.cols, 134217727);
}

/* The text is read in blocks of 64 KiB, and a line break may lie across two. */
static void lines_are_counted_across_blocks(void **state) {
    (void)state;
    for (int padding = 65525; padding < 65535; padding++) {
        char *text;
        assert_ok(hb_arena_printf(&arena, &text, "1 1:1%*s\r\n1 2:1\r\n1 x", padding, ""));
        assert_refused("line 3, column 3", .data = write_text("t.svm", text));
    }
}

static void endless_lines_and_binary_tails_are_refused(void **state) {
    (void)state;
    const size_t size = HB_MAX_LINE_BYTES + (1 << 20);
    char *text;
    assert_ok(HB_NEW(&arena, text, size));
    memset(stpcpy(text, "1 1:1\n1 1:1"), ' ', 1000);
    assert_refused("line 2: a NUL byte", .data = write_bytes("t.svm", text, 2000));
    memset(text + 1000, ' ', size - 1000);
    assert_refused("line 2: no row ends within 64 MiB",
                   .data = write_compressed("t.zst", "zstd", text, size));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_as_tools_write_them_give_the_clean_result),
        cmocka_unit_test(faults_are_refused_at_their_line_and_column),
        cmocka_unit_test(training_and_test_files_share_their_width_and_first_index),
        cmocka_unit_test(rows_stay_sparse_below_a_tenth_full),
        cmocka_unit_test(lines_are_counted_across_blocks),
        cmocka_unit_test(endless_lines_and_binary_tails_are_refused),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
