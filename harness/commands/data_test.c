#include "datasets/formats/npy.h"
#include "datasets/tests/support.h"
#include "harness/command.h"

/* Runs `hetbench data WORDS`, with standard output going to the file "out". */
static hb_status run(const char *words) {
    char *argv[16] = {"data"}, *rest;
    hb_call call = {.argc = 1, .argv = argv};
    assert_ok(hb_arena_printf(&call.arena, &rest, "%s", words));
    while (rest) {
        argv[call.argc++] = strsep(&rest, " ");
    }
    FILE *console = stdout;
    stdout = fopen("out", "w");
    const hb_status status = hb_command_data(&call);
    fclose(stdout);
    stdout = console;
    hb_arena_release(&call.arena);
    return status;
}

static json_t *document_of(const char *words) {
    assert_ok(run(words));
    json_t *document = json_load_file("out", 0, NULL);
    assert_non_null(document);
    return document;
}

static void saved_parts_load_as_the_same_data(void **state) {
    (void)state;
    assert_ok(run("save iris x.npy --rows 60 --seed 3"));
    assert_ok(run("save iris y.npy --rows 60 --seed 3 --part labels"));
    json_t *original = document_of("info iris --rows 60 --seed 3 --json"),
           *saved = document_of("info x.npy --labels y.npy --json");
    assert_int_equal(json_integer_value(json_object_get(saved, "rows")), 60);
    assert_true(json_equal(json_object_get(original, "data_hash"), json_object_get(saved, "data_hash")));
    assert_string_equal(json_string_value(json_array_get(json_object_get(original, "classes"), 2)),
                        "virginica");
    json_decref(original);
    json_decref(saved);
}

static void mistakes_are_named_and_inputs_spared(void **state) {
    (void)state;
    hb_npy_array array;
    assert_ok(run("save blobs:test=7 x.npy --part test --cols 3"));
    assert_fails(run("save x.npy ./x.npy --rows 1"), HB_BAD_INPUT, "overwrite the input");
    assert_ok(hb_npy_read(&arena, "x.npy", HB_NPY_FLOAT32, &array));
    assert_true(array.rows == 7 && array.cols == 3);
    assert_fails(run("save iris x.csv"), HB_BAD_INPUT, "must end in .npy");
    assert_fails(run("save iris x.npy --part test"), HB_BAD_INPUT, "no part 'test'");
    assert_fails(run("info iris --rows 151"), HB_BAD_INPUT, "151 rows from iris, which has 150");
    assert_fails(run("show iris"), HB_BAD_INPUT, "'show'");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(saved_parts_load_as_the_same_data),
        cmocka_unit_test(mistakes_are_named_and_inputs_spared),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
