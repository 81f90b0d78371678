#include "core/random.h"
#include "datasets/formats/npy.h"
#include "datasets/tests/support.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    char bytes[512];
    size_t size;
} file_bytes;

static const float counting[] = {1, 2, 3, 4, 5, 6, 7, 8};

static file_bytes npy(int version, const char *type, const char *order, const char *shape, const void *values,
                      size_t size) {
    file_bytes file = {"\x93NUMPY", version == 1 ? 10 : 12};
    const int length = snprintf(file.bytes + file.size, 200,
                                "{'descr': %s, 'fortran_order': %s, 'shape': %s, }\n", type, order, shape);
    file.bytes[6] = (char)version;
    file.bytes[8] = (char)length;
    memcpy(file.bytes + file.size + length, values, size);
    file.size += length + size;
    return file;
}

static const char *save(file_bytes file) {
    return write_bytes("a.npy", file.bytes, file.size);
}

static void every_npy_type_and_byte_order_gives_the_same_values(void **state) {
    (void)state;
    const struct {
        const char *type;
        const void *values;
        float second;
    } cases[] = {
        {"i1", (int8_t[]){1, -2}, -2},
        {"u1", (uint8_t[]){1, 200}, 200},
        {"i2", (int16_t[]){1, -2}, -2},
        {"u2", (uint16_t[]){1, 60000}, 60000},
        {"i4", (int32_t[]){1, -2}, -2},
        {"u4", (uint32_t[]){1, 1U << 31}, 0x1p31F},
        {"i8", (int64_t[]){1, -2}, -2},
        {"u8", (uint64_t[]){1, UINT64_C(1) << 63}, 0x1p63F},
        {"f4", (float[]){1, -2.5F}, -2.5F},
        {"f8", (double[]){1, -2.5}, -2.5F},
        {"f2", (uint16_t[]){0x3c00, 0xc100}, -2.5F},
        {"b1", (bool[]){true, false}, 0},
    };
    for (size_t i = 0; i < 2 * HB_COUNT(cases); i++) {
        const size_t big_endian = i % 2, width = cases[i / 2].type[1] - '0';
        char type[8], bytes[16];
        snprintf(type, sizeof type, "'%c%s'", big_endian ? '>' : '<', cases[i / 2].type);
        for (size_t byte = 0; byte < 2 * width; byte++) {
            bytes[byte] = ((const char *)cases[i / 2].values)[big_endian ? byte ^ (width - 1) : byte];
        }
        const hb_dataset dataset =
            LOAD(.data = save(npy(1 + (int)i % 3, type, "False", "(2,)", bytes, 2 * width)));
        assert_values(&dataset.train, 2, 1, (float[]){1, cases[i / 2].second});
    }
}

static void fortran_order_and_further_axes_are_flattened_by_rows(void **state) {
    (void)state;
    hb_dataset dataset = LOAD(.data = save(npy(1, "'|u1'", "True", "(2L, 3L)", "\1\4\2\5\3\6", 6)));
    assert_values(&dataset.train, 2, 3, counting);
    dataset = LOAD(.data = save(npy(1, "'|u1'", "True", "(2, 2, 2)", "\1\5\3\7\2\6\4\10", 8)));
    assert_values(&dataset.train, 2, 4, counting);
}

static void every_format_is_read_under_every_compression_and_refused_when_cut(void **state) {
    (void)state;
    const char *const filters[] = {"gzip", "bzip2", "xz", "zstd"};
    const struct {
        const char *name, *format;
        file_bytes file;
    } cases[] = {
        {"a.z", "npy", npy(1, "'<f4'", "False", "(2, 2)", counting, 16)},
        {"a.z", "idx", {"\0\0\x08\3\0\0\0\2\0\0\0\1\0\0\0\2\1\2\3\4", 20}},
        {"a.z", "idx", {"\0\0\x0b\2\0\0\0\2\0\0\0\2\0\1\0\2\0\3\0\4", 20}},
        {"a.bvecs.z", "bvecs", {"\2\0\0\0\1\2\2\0\0\0\3\4", 12}},
        {"a.fvecs", "fvecs", {"\2\0\0\0\0\0\x80\x3f\0\0\0\x40\2\0\0\0\0\0\x40\x40\0\0\x80\x40", 24}},
    };
    for (size_t i = 0; i < HB_COUNT(cases); i++) {
        const char *name = cases[i].name, *bytes = cases[i].file.bytes;
        const size_t size = cases[i].file.size;
        hb_dataset dataset = LOAD(.data = write_bytes(name, bytes, size));
        assert_values(&dataset.train, 2, 2, counting);
        assert_string_equal(dataset.format, cases[i].format);
        assert_refused("cut off", .data = write_bytes(name, bytes, size - 1));
        for (size_t filter = 0; filter < HB_COUNT(filters); filter++) {
            struct stat file;
            dataset = LOAD(.data = write_compressed(name, filters[filter], bytes, size));
            assert_values(&dataset.train, 2, 2, counting);
            assert_int_equal(stat(name, &file) || truncate(name, file.st_size - 5), 0);
            assert_refused("cut off", .data = name);
        }
    }
}

static void labels_may_be_text(void **state) {
    (void)state;
    const file_bytes files[] = {npy(1, "'<U2'", "False", "(2,)", (uint32_t[]){0xe9, 0, 'a', 'b'}, 16),
                                npy(1, "'>U2'", "False", "(2, 1)", "\0\0\0\xe9\0\0\0\0\0\0\0a\0\0\0b", 16),
                                npy(1, "'|S2'", "False", "(2,)", "éab", 4)};
    for (size_t i = 0; i < HB_COUNT(files); i++) {
        const hb_dataset dataset = LOAD(.data = write_text("t.csv", "1\n2\n"), .labels = save(files[i]));
        assert_labels(&dataset, &dataset.train, "é ab");
    }
}

static void an_fbin_file_may_begin_as_gzip_does(void **state) {
    (void)state;
    static uint32_t words[2 + 0x8b1f] = {0x8b1f, 1};
    assert_int_equal(LOAD(.data = write_bytes("a.fbin", words, sizeof words)).train.rows, 0x8b1f);
    assert_refused("header promises", .data = write_bytes("a.fbin", words, sizeof words - 1));
    assert_near(LOAD(.data = write_bytes("a.i8bin", "\1\0\0\0\1\0\0\0\xfe", 9)).train.values[0], -2, 0);
}

static void false_headers_and_bad_values_are_refused(void **state) {
    (void)state;
    const file_bytes huge = npy(1, "'<f4'", "False", "(4000000000000, 4000000000000)", counting, 8);
    assert_refused("header promises", .data = save(huge));
    assert_refused("the memory holds", .data = write_compressed("a.gz", "gzip", huge.bytes, huge.size));
    assert_refused("header promises", .data = write_bytes("a", "\0\0\x08\1\xff\xff\xff\xff", 8));
    assert_refused("claims -1 columns", .data = write_bytes("a.fvecs", "\xff\xff\xff\xff", 4));
    assert_refused("row 2 has 1 columns", .data = write_bytes("a.bvecs", "\2\0\0\0\1\2\1\0\0\0\3", 11));
    assert_refused("version 4", .data = save(npy(4, "'<f4'", "False", "(1,)", counting, 4)));
    assert_refused("damaged", .data = save(npy(1, "'<f4'", "False", "(-1,)", counting, 4)));
    assert_refused("goes on after", .data = save(npy(1, "'<f4'", "False", "(1,)", counting, 8)));
    assert_refused("no rows", .data = save(npy(1, "'<f4'", "False", "(0, 3)", counting, 0)));
    assert_refused("pickled Python objects", .data = save(npy(1, "'|O'", "False", "(1,)", counting, 8)));
    assert_refused("which only labels may be", .data = save(npy(1, "'<U1'", "False", "(1,)", counting, 4)));
    assert_refused("a.npy: row 1, column 2: the value is NaN",
                   .data = save(npy(1, "'<f4'", "False", "(1, 2)", (float[]){0, NAN}, 8)));
    assert_refused("row 2, column 1: the value is infinite or beyond float32",
                   .data = save(npy(1, "'<f8'", "False", "(2,)", (double[]){0, 1e39}, 16)));
    assert_refused("are for CSV", .data = save(npy(1, "'<f4'", "False", "(1, 2)", counting, 8)),
                   .label_index = 1);
}

/* Under the sanitizers this finds a read past what a damaged header describes. */
static void a_damaged_byte_gives_values_or_a_refusal(void **state) {
    (void)state;
    for (int i = 0; i < 500; i++) {
        const hb_random random = hb_random_draw(3, HB_RANDOM_CHECK, 0, i);
        file_bytes file = npy(2, "'<f4'", "True", "(2, 2, 2)", counting, sizeof counting);
        file.bytes[random.words[0] % file.size] = (char)random.words[1];
        assert_in_range(try_request((hb_dataset_request){.data = save(file)}), HB_OK, HB_BAD_INPUT);
    }
}

static void written_arrays_are_read_back(void **state) {
    (void)state;
    static uint32_t bits[2 * 3000 * 3];
    for (size_t i = 0; i < HB_COUNT(bits); i++) {
        bits[i] = hb_random_draw(5, HB_RANDOM_CHECK, 0, i).words[0];
    }
    for (hb_npy_type type = HB_NPY_INT32; type <= HB_NPY_FLOAT64; type++) {
        for (int dimensions = 1; dimensions <= 2; dimensions++) {
            const hb_npy_array written = {type, dimensions, 3000, dimensions == 2 ? 3 : 1, bits};
            hb_npy_array read;
            assert_ok(hb_npy_write("a.npy", &written));
            assert_ok(hb_npy_read(&arena, "a.npy", type, &read));
            assert_true(read.dimensions == dimensions && read.rows == 3000 && read.cols == written.cols);
            assert_memory_equal(read.values, bits, 3000 * read.cols * (type % 2 ? 8 : 4));
        }
    }
    assert_fails(hb_npy_write("absent/a.npy", &(hb_npy_array){0}), HB_BAD_INPUT, "absent/a.npy");
}

static void arrays_convert_only_where_integers_stay_whole(void **state) {
    (void)state;
    hb_npy_array read;
    assert_ok(hb_npy_write("y.npy", &(hb_npy_array){HB_NPY_INT64, 1, 2, 1, (int64_t[]){9, -7}}));
    assert_ok(hb_npy_read(&arena, "y.npy", HB_NPY_INT32, &read));
    assert_memory_equal(read.values, ((int32_t[]){9, -7}), 8);
    const hb_dataset dataset = LOAD(.data = "y.npy", .labels = "y.npy");
    assert_labels(&dataset, &dataset.train, "9 -7");
    assert_ok(hb_npy_write("y.npy", &(hb_npy_array){HB_NPY_FLOAT64, 1, 2, 1, (double[]){3e9, 0.5}}));
    assert_fails(hb_npy_read(&arena, "y.npy", HB_NPY_INT32, &read), HB_BAD_INPUT,
                 "3000000000 is not an integer");
    assert_fails(hb_npy_read(&arena, "y.npy", HB_NPY_INT64, &read), HB_BAD_INPUT, "0.5 is not an integer");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_npy_type_and_byte_order_gives_the_same_values),
        cmocka_unit_test(fortran_order_and_further_axes_are_flattened_by_rows),
        cmocka_unit_test(every_format_is_read_under_every_compression_and_refused_when_cut),
        cmocka_unit_test(labels_may_be_text),
        cmocka_unit_test(an_fbin_file_may_begin_as_gzip_does),
        cmocka_unit_test(false_headers_and_bad_values_are_refused),
        cmocka_unit_test(a_damaged_byte_gives_values_or_a_refusal),
        cmocka_unit_test(written_arrays_are_read_back),
        cmocka_unit_test(arrays_convert_only_where_integers_stay_whole),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
