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

static void write_fbin(FILE *file, table *data) {
    put(file, &data->rows, 4, false);
    put(file, &data->cols, 4, false);
    put_values(file, data, 4, false, false, false);
}

static void write_arff(FILE *file, table *data) {
    fputs("% drawn\n@relation t\n", file);
    for (int col = 0; col < data->cols; col++) {
        fprintf(file, "@attribute 'x %d' real\n", col);
    }
    fputs("@attribute kind {'c 0', 'c 1', 'c 2'}\n@data\n", file);
    for (int row = 0; row < data->rows; row++) {
        const bool sparse = draw(data) % 2;
        const char *comma = draw(data) % 2 ? "," : " , ";
        fputs(sparse ? "{" : "", file);
        for (int col = 0; col < data->cols; col++) {
            const float value = data->values[row * data->cols + col];
            if (sparse && value != 0) {
                fprintf(file, "%d ", col);
            }
            if (!sparse || value != 0) {
                fprintf(file, "%.9g%s", value, comma);
            }
        }
        if (!sparse) {
            fprintf(file, "'c %d'\n", data->labels[row]);
        } else if (data->labels[row]) {
            fprintf(file, "%d \"c %d\"}\r\n", data->cols, data->labels[row]);
        } else {
            fputs("}\n", file);
        }
    }
}

/* The values go backwards, or column by column. */
static void write_matrix_market(FILE *file, table *data) {
    const int count = data->rows * data->cols;
    const hb_matrix matrix = hb_matrix_of(data->values, NULL, data->rows, data->cols);
    const bool listed = draw(data) % 4;
    fprintf(file, "%%%%MatrixMarket matrix %s real general\n%d %d", listed ? "coordinate" : "array",
            data->rows, data->cols);
    fprintf(file, listed ? " %d\n" : "\n%% %d are not zero\n", (int)hb_matrix_nonzeros(&matrix));
    for (int i = 0, back = count - 1; i < count; i++, back--) {
        if (!listed) {
            fprintf(file, "%.9g\n", data->values[i % data->rows * data->cols + i / data->rows]);
        } else if (data->values[back] != 0) {
            fprintf(file, "%d %d %.9g\n", back / data->cols + 1, back % data->cols + 1, data->values[back]);
        }
    }
}

static const struct {
    const char *name;
    void (*write)(FILE *, table *);
    bool labelled;
} formats[] = {
    {"t.csv", write_csv, true},    {"t.libsvm", write_libsvm, true}, {"t.npy", write_npy, false},
    {"t.idx", write_idx, false},   {"t.fvecs", write_fvecs, false},  {"t.bvecs", write_bvecs, false},
    {"t.fbin", write_fbin, false}, {"t.arff", write_arff, true},     {"t.mtx", write_matrix_market, false}};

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
            const char *path = save(format, &data, seed % 17);
            const bool zipped = seed % 17 == 4;
            hb_dataset dataset = LOAD(.data = zipped ? write_zip("t.zip", path, NULL) : path);
            sparse += hb_matrix_is_sparse(&dataset.train);
            assert_string_equal(dataset.format,
                                zipped && formats[format].write == write_npy ? "npz" : path + 2);
            assert_ok(hb_dataset_make_dense(&arena, &dataset));
            assert_values(&dataset.train, data.rows, data.cols, data.values);
            if (formats[format].labelled) {
                assert_memory_equal(dataset.train.labels, data.labels, data.rows * sizeof(int32_t));
            }
            hb_arena_release(&arena);
        }
    }
    assert_in_range(sparse, 24, 64);
}

/* As scipy.sparse.save_npz writes CSR, CSC and COO. */
static const char *write_scipy(const table *data, const char *format) {
    const bool by_column = strcmp(format, "csc") == 0, listed = strcmp(format, "coo") == 0;
    const int lines = by_column ? data->cols : data->rows, length = by_column ? data->rows : data->cols;
    double *values, *inner, *outer;
    int64_t count = 0;
    assert_ok(HB_NEW(&arena, values, 3 * ((int64_t)lines * length + 1)));
    inner = values + (int64_t)lines * length;
    outer = inner + (int64_t)lines * length;
    for (int line = 0; line < lines; line++) {
        for (int i = 0; i < length; i++) {
            values[count] = data->values[by_column ? i * data->cols + line : line * data->cols + i];
            inner[count] = i;
            outer[listed ? count : 0] = listed ? line : 0;
            count += values[count] != 0;
        }
        if (!listed) {
            outer[line + 1] = (double)count;
        }
    }
    char name[] = "\x93NUMPY\1\0\x30\0{'descr':'|S3','fortran_order':False,'shape':()}...";
    memcpy(name + sizeof name - 4, format, 4);
    return write_zip("t.npz", write_bytes("format.npy", name, sizeof name - 1),
                     write_npy_file("shape.npy", 2, 0, (double[]){data->rows, data->cols}),
                     write_npy_file("data.npy", count, 0, values),
                     write_npy_file(listed ? "col.npy" : "indices.npy", count, 0, inner),
                     write_npy_file(listed ? "row.npy" : "indptr.npy", listed ? count : lines + 1, 0, outer),
                     NULL);
}

static void assert_loads_as(const char *path, const table *data) {
    hb_dataset dataset = LOAD(.data = path);
    assert_ok(hb_dataset_make_dense(&arena, &dataset));
    assert_values(&dataset.train, data->rows, data->cols, data->values);
}

static void random_tables_survive_scipy_and_hdf5(void **state) {
    (void)state;
    for (uint32_t seed = 1; seed <= 18; seed++) {
        const table data = draw_table(seed, false);
        assert_loads_as(write_scipy(&data, (const char *[]){"csr", "csc", "coo"}[seed % 3]), &data);
#ifdef HB_HDF5_LIBRARY
        double *wide;
        assert_ok(HB_NEW(&arena, wide, (int64_t)data.rows * data.cols));
        for (int i = 0; i < data.rows * data.cols; i++) {
            wide[i] = data.values[i];
        }
        assert_loads_as(write_hdf5("t.h5", false, "points", seed % 2, data.rows, data.cols, wide), &data);
#endif
        hb_arena_release(&arena);
    }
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
        cmocka_unit_test(random_tables_survive_scipy_and_hdf5),
        cmocka_unit_test(a_wrong_gzip_checksum_is_refused),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
