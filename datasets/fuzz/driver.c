/* A libFuzzer target, built once for each parser with HB_FUZZ_PARSER as its name. Any input must either be
 * refused with a message, or give rows that keep every promise of core/matrix.h. */
#include "datasets/classes.h"
#include "datasets/formats/file.h"
#include "datasets/formats/npy.h"
#include "datasets/fuzz/containers.h"
#include "datasets/generators/generator.h"
#include "datasets/transforms/sparse.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#define REQUIRE(condition) ((condition) ? (void)0 : (fputs("broken: " #condition "\n", stderr), abort()))

static bool parser_is(const char *name) {
    return strcmp(HB_FUZZ_PARSER, name) == 0;
}

/* Linked in place of datasets/memory.c: a small memory keeps each input quick, and the refusals in reach. */
hb_status hb_check_memory(double bytes) {
    return bytes > (parser_is("settings") ? 1 << 15 : 1 << 22) ? HB_FAIL(HB_BAD_INPUT, "too large") : HB_OK;
}

static void check_rows(const hb_matrix *matrix, int32_t classes) {
    REQUIRE(matrix->rows > 0 && matrix->cols > 0 && !matrix->values != !matrix->offsets);
    for (int64_t i = 0; matrix->values && i < matrix->rows * matrix->cols; i++) {
        REQUIRE(isfinite(matrix->values[i]));
    }
    for (int64_t row = 0; row < matrix->rows; row++) {
        REQUIRE(!matrix->labels || (matrix->labels[row] >= HB_UNSEEN_CLASS && matrix->labels[row] < classes));
    }
    for (int64_t row = 0; matrix->offsets && row < matrix->rows; row++) {
        REQUIRE(matrix->offsets[row] <= matrix->offsets[row + 1]);
        for (int64_t at = matrix->offsets[row], previous = -1; at < matrix->offsets[row + 1]; at++) {
            const hb_entry entry = matrix->entries[at];
            REQUIRE(entry.column > previous && entry.column < matrix->cols && isfinite(entry.value));
            previous = entry.column;
        }
    }
}

static hb_status join(hb_arena *arena, hb_split *train, hb_split *test) {
    HB_TRY(test->rows ? hb_splits_make_alike(arena, train, test) : HB_OK);
    hb_dataset dataset = {.train = hb_split_matrix(train), .test = hb_split_matrix(test)};
    HB_TRY(hb_classes_assign(arena, &train->labels, &test->labels, &dataset));
    check_rows(&dataset.train, dataset.class_count);
    if (test->rows) {
        REQUIRE(test->cols == train->cols && !test->offsets == !train->offsets);
        check_rows(&dataset.test, dataset.class_count);
    }
    return HB_OK;
}

static const char *file_name(unsigned choices) {
    static const char *const by_name[] = {"a.bvecs", "a.fvecs", "a.fbin", "a.u8bin", "a.i8bin"};
    return parser_is("vecs") ? by_name[choices % HB_COUNT(by_name)] : "file";
}

/* The bits of `choices` stand for options. A form feed parts a text's training rows from its test rows. */
static hb_status read_files(hb_arena *arena, unsigned choices, const char *text, size_t size) {
    const bool is_text = parser_is("csv") || parser_is("libsvm") || parser_is("arff") || parser_is("mtx");
    const char *feed = is_text ? memchr(text, '\f', size) : NULL;
    const char *const options[8][3] = {
        [1] = {"yes"},         [2] = {"no"},           [3] = {NULL, "point"},
        [4] = {NULL, "comma"}, [5] = {[2] = "UTF-16"}, [6] = {[2] = "Windows-1252"}};
    const hb_dataset_request request = {.last_column_is_label = choices & 1,
                                        .label_index = choices & 2 ? 2 : 0,
                                        .label_column = (choices & 6) == 4 ? "y" : NULL,
                                        .ignore_columns = choices & 8 ? (choices & 1 ? "1" : "id") : NULL,
                                        .header = options[choices >> 5][0],
                                        .decimal = options[choices >> 5][1],
                                        .encoding = options[choices >> 5][2]};
    hb_embedded bytes = {.text = text, .size = feed ? (size_t)(feed - text) : size};
    hb_file file = {file_name(choices), &bytes, &request, .labels_only = choices & 16};
    if (parser_is("zip") && choices < 128) {
        HB_TRY(hb_fuzz_zip(arena, &bytes));
    } else if (parser_is("hdf5")) {
        file.path = hb_fuzz_hdf5(&bytes);
        file.bundled = NULL;
    }
    hb_split train, test = {0};
    HB_TRY(hb_file_read(arena, &file, &train));
    if (file.labels_only) {
        REQUIRE(train.rows > 0 &&
                (!train.labels.ids || train.labels.ids[train.rows - 1] < train.labels.name_count));
        return HB_OK;
    }
    if (feed || train.has_test) {
        bytes = feed ? (hb_embedded){.text = feed + 1, .size = size - bytes.size - 1} : bytes;
        file.train = &train;
        HB_TRY(hb_file_read(arena, &file, &test));
    }
    return join(arena, &train, &test);
}

/* Answers come as .npy too, and are read as any of four types. */
static hb_status read_answer(hb_arena *arena, hb_npy_type type, const char *text, size_t size) {
    hb_stream stream;
    hb_npy_array array;
    HB_TRY(hb_stream_open_embedded(arena, &(hb_embedded){.text = text, .size = size}, &stream));
    return hb_read_npy(arena, &stream, type, &array);
}

static hb_status generate(hb_arena *arena, unsigned choices, const char *settings) {
    static const char *const kinds[] = {"blobs", "topics", "curve", "noise"};
    char *text;
    hb_split train, test;
    HB_TRY(hb_arena_printf(arena, &text, "%s:%s", kinds[choices % HB_COUNT(kinds)], settings));
    HB_TRY(hb_generate(arena, text, &(hb_dataset_request){.cols = choices >> 4, .default_rows = 3}, &train,
                       &test));
    return join(arena, &train, &test);
}

/* The first byte holds the choices. A signature goes before the rest, so that no input misses its parser. */
static hb_status run(hb_arena *arena, unsigned choices, const uint8_t *bytes, size_t size) {
    const size_t lead = parser_is("npy") ? 6 : parser_is("idx") ? 2 : 0;
    char *text;
    HB_TRY(HB_NEW(arena, text, (int64_t)(lead + size + 1)));
    memcpy(text, parser_is("npy") ? "\x93NUMPY" : "\0\0", lead);
    memcpy(text + lead, bytes, size);
    if (parser_is("settings")) {
        return generate(arena, choices, text);
    }
    return parser_is("npy") && choices & 32 ? read_answer(arena, choices & 3, text, lead + size)
                                            : read_files(arena, choices, text, lead + size);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    HB_SCOPED_ARENA(arena);
    hb_set_error("%s", "");
    const hb_status status = size ? run(&arena, bytes[0], bytes + 1, size - 1) : HB_OK;
    REQUIRE(status == HB_OK || (status == HB_BAD_INPUT && *hb_error()));
    return 0;
}
