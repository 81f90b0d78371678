/* Seeded random tables, written in every format and style, must come back bit for bit. */
#include "core/random.h"
#include "datasets/tests/support.h"
#include "datasets/transforms/sparse.h"

#include <stdio.h>

typedef struct {
    uint32_t seed;
    uint64_t draws;
    int rows, cols;
    float *values;
    int32_t *labels;
} table;

static uint32_t draw(table *data) {
    return hb_random_draw(data->seed, HB_RANDOM_CHECK, 0, data->draws++).words[0];
}

static float draw_value(table *data, bool bytes) {
    const uint32_t bits = draw(data);
    float value;
    memcpy(&value, &bits, sizeof value);
    return bytes || !isfinite(value) || value == 0 ? (float)(bits % 255 + 1) : value;
}

/* The first and last columns are in use, since LIBSVM text shows its width by nothing else. */
static table draw_table(uint32_t seed, bool bytes) {
    table data = {.seed = seed};
    data.cols = 1 + (int)(draw(&data) % (seed % 8 ? 40 : 9000));
    data.rows = 3 + (int)(draw(&data) % (12000 / data.cols));
    const uint32_t one_in = 1U << draw(&data) % 9;
    assert_ok(HB_NEW(&arena, data.values, (int64_t)data.rows * data.cols));
    assert_ok(HB_NEW(&arena, data.labels, data.rows));
    for (int i = 0; i < data.rows * data.cols; i++) {
        const bool used = i == 0 || i == data.cols - 1 || draw(&data) % one_in == 0;
        data.values[i] = used ? draw_value(&data, bytes) : 0;
        data.labels[i / data.cols] = i < 3 * data.cols ? i / data.cols : (int32_t)(draw(&data) % 3);
    }
    return data;
}

/* The style changes from row to row, so that the shortcut and libcsv take turns. */
static void write_csv(FILE *file, table *data) {
    const char *const styles[] = {"", "", "", " ", "\"", "\xc2\xa0"}, delimiter = ",;\t|"[draw(data) % 4];
    for (int row = 0; row < data->rows; row++) {
        const char *around = styles[draw(data) % HB_COUNT(styles)];
        const bool long_form = draw(data) % 4 == 0;
        for (int col = 0; col < data->cols; col++) {
            fprintf(file, long_form ? "%s%.18e%s%c" : "%s%.9g%s%c", around,
                    data->values[row * data->cols + col], around, delimiter);
        }
        fprintf(file, "%sclass_%d%s%s", around, data->labels[row], around,
                (const char *[]){"\n", "\n", "\r\n", "\r", "\n\n"}[draw(data) % 5]);
    }
}

static void write_libsvm(FILE *file, table *data) {
    const int first = (int)(draw(data) % 2);
    for (int row = 0; row < data->rows; row++) {
        const uint32_t style = draw(data);
        fprintf(file, style & 1 ? "%+d%s" : "%d.0%s", data->labels[row] - 1, style & 2 ? " qid:3" : "");
        for (int col = 0; col < data->cols; col++) {
            const float value = data->values[row * data->cols + col];
            if (value != 0 || style % 64 < 4) {
                fprintf(file, "%c%d:%.9g", style & 64 ? ' ' : '\t', col + first, value);
            }
        }
        fputs((const char *[]){"\n", " \n", "\r\n", " # 9:9\n\n"}[draw(data) % 4], file);
    }
}

static void put(FILE *file, const void *bytes, int width, bool big_endian) {
    for (int i = 0; i < width; i++) {
        fputc(((const char *)bytes)[big_endian ? width - 1 - i : i], file);
    }
}

static void put_values(FILE *file, const table *data, int width, bool big_endian, bool by_columns,
                       bool lengths) {
    for (int i = 0; i < data->rows * data->cols; i++) {
        const float value = data->values[by_columns ? i % data->rows * data->cols + i / data->rows : i];
        put(file, &data->cols, lengths && i % data->cols == 0 ? 4 : 0, false);
        put(file,
            width == 1   ? (void *)&(uint8_t){(uint8_t)value}
            : width == 4 ? (void *)&value
                         : &(double){value},
            width, big_endian);
    }
}

static void write_npy(FILE *file, table *data) {
    const int version = 1 + (int)(draw(data) % 3), width = draw(data) % 2 ? 4 : 8;
    const bool big_endian = draw(data) % 2, by_columns = draw(data) % 2;
    char header[100];
    const int length =
        snprintf(header, sizeof header, "{'descr': '%cf%d', 'fortran_order': %s, 'shape': (%d, %d), }\n",
                 "<>"[big_endian], width, by_columns ? "True" : "False", data->rows, data->cols);
    fprintf(file, "\x93NUMPY%c%c", version, 0);
    put(file, &length, version == 1 ? 2 : 4, false);
    fputs(header, file);
    put_values(file, data, width, big_endian, by_columns, false);
}

static void write_idx(FILE *file, table *data) {
    const int width = draw(data) % 2 ? 4 : 8;
    put(file, width == 4 ? "\0\0\x0d\2" : "\0\0\x0e\2", 4, false);
    put(file, &data->rows, 4, true);
    put(file, &data->cols, 4, true);
    put_values(file, data, width, true, false, false);
}

static void write_fvecs(FILE *file, table *data) {
    put_values(file, data, 4, false, false, true);
}

static void write_bvecs(FILE *file, table *data) {
    put_values(file, data, 1, false, false, true);
}

static const struct {
    const char *name;
    void (*write)(FILE *, table *);
    bool labelled;
} formats[] = {{"t.csv", write_csv, true},      {"t.libsvm", write_libsvm, true},
               {"t.npy", write_npy, false},     {"t.idx", write_idx, false},
               {"t.fvecs", write_fvecs, false}, {"t.bvecs", write_bvecs, false}};

static const char *const filters[] = {"gzip", "bzip2", "xz", "zstd"};

/* Compresses with that filter, if there is one of that number. */
static const char *save(size_t format, table *data, size_t filter) {
    char *bytes;
    size_t size;
    FILE *file = open_memstream(&bytes, &size);
    formats[format].write(file, data);
    fclose(file);
    assert_ok(hb_arena_own(&arena, bytes, free));
    return filter < HB_COUNT(filters) ? write_compressed(formats[format].name, filters[filter], bytes, size)
                                      : write_bytes(formats[format].name, bytes, size);
}

static void random_tables_survive_every_format(void **state) {
    (void)state;
    int sparse = 0;
    for (uint32_t seed = 1; seed <= 32; seed++) {
        for (size_t format = 0; format < HB_COUNT(formats); format++) {
            table data = draw_table(seed, seed % 3 == 0 || formats[format].write == write_bvecs);
            hb_dataset dataset = LOAD(.data = save(format, &data, seed % 17));
            sparse += hb_matrix_is_sparse(&dataset.train);
            assert_string_equal(dataset.format, formats[format].name + 2);
            assert_ok(hb_dataset_make_dense(&arena, &dataset));
            assert_values(&dataset.train, data.rows, data.cols, data.values);
            if (formats[format].labelled) {
                assert_memory_equal(dataset.train.labels, data.labels, data.rows * sizeof(int32_t));
            }
            hb_arena_release(&arena);
        }
    }
    assert_in_range(sparse, 8, 24);
}

static void flip_bit(const char *path, long from_end) {
    FILE *file = fopen(path, "r+b");
    assert_int_equal(fseek(file, -from_end, SEEK_END), 0);
    const int byte = fgetc(file);
    assert_true(fseek(file, -from_end, SEEK_END) == 0 && fputc(byte ^ 1, file) != EOF && fclose(file) == 0);
}

static void a_wrong_gzip_checksum_is_refused(void **state) {
    (void)state;
    for (size_t format = 0; format < HB_COUNT(formats); format++) {
        table data = draw_table(1, true);
        flip_bit(save(format, &data, 0), 6);
        assert_refused("damaged (incorrect data check)", .data = formats[format].name);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_tables_survive_every_format),
        cmocka_unit_test(a_wrong_gzip_checksum_is_refused),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
