#include "datasets/tests/support.h"

#include "datasets/formats/npy.h"

#include <archive.h>
#include <archive_entry.h>
#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

#ifdef HB_HDF5_LIBRARY
#include <hdf5.h>
#endif

hb_arena arena;

static char folder[] = "datasets-test-XXXXXX";

int enter_folder(void **state) {
    (void)state;
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *file, int type, struct FTW *walk) {
    (void)file, (void)type, (void)walk;
    return remove(path);
}

int leave_folder(void **state) {
    (void)state;
    hb_arena_release(&arena);
    return chdir("..") || nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *write_bytes(const char *name, const void *bytes, size_t size) {
    FILE *file = fopen(name, "wb");
    HB_REQUIRE(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0, "cannot write %s", name);
    return name;
}

const char *write_text(const char *name, const char *text) {
    return write_bytes(name, text, strlen(text));
}

const char *write_compressed(const char *name, const char *filter, const void *bytes, size_t size) {
    struct archive *archive = archive_write_new();
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_filetype(entry, AE_IFREG);
    assert_int_equal(archive_write_add_filter_by_name(archive, filter), ARCHIVE_OK);
    assert_int_equal(archive_write_set_format_raw(archive), ARCHIVE_OK);
    assert_int_equal(archive_write_open_filename(archive, name), ARCHIVE_OK);
    assert_int_equal(archive_write_header(archive, entry), ARCHIVE_OK);
    assert_int_equal(archive_write_data(archive, bytes, size), size);
    assert_int_equal(archive_write_free(archive), ARCHIVE_OK);
    archive_entry_free(entry);
    return name;
}

const char *write_zip(const char *name, ...) {
    struct archive *archive = archive_write_new();
    assert_true(archive_write_set_format_zip(archive) == ARCHIVE_OK &&
                archive_write_open_filename(archive, name) == ARCHIVE_OK);
    va_list members;
    va_start(members, name);
    for (const char *member; (member = va_arg(members, const char *));) {
        struct archive_entry *entry = archive_entry_new();
        FILE *file = fopen(member, "rb");
        char bytes[4096];
        archive_entry_set_filetype(entry, AE_IFREG);
        archive_entry_set_pathname(entry, member);
        assert_true(file && archive_write_header(archive, entry) == ARCHIVE_OK);
        for (size_t got; (got = fread(bytes, 1, sizeof bytes, file));) {
            assert_int_equal(archive_write_data(archive, bytes, got), got);
        }
        fclose(file);
        archive_entry_free(entry);
    }
    va_end(members);
    assert_int_equal(archive_write_free(archive), ARCHIVE_OK);
    return name;
}

const char *write_npy_file(const char *name, int64_t rows, int64_t cols, const double *values) {
    assert_ok(
        hb_npy_write(name, &(hb_npy_array){HB_NPY_FLOAT64, cols ? 2 : 1, rows, hb_max(cols, 1), values}));
    return name;
}

#ifdef HB_HDF5_LIBRARY
const char *write_hdf5(const char *name, bool add, const char *dataset, bool wide, int64_t rows, int64_t cols,
                       const double *values) {
    const hid_t file = add ? H5Fopen(name, H5F_ACC_RDWR, H5P_DEFAULT)
                           : H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    const hid_t space = H5Screate_simple(cols ? 2 : 1, (hsize_t[]){rows, cols}, NULL),
                storage = H5Pcreate(H5P_DATASET_CREATE);
    assert_true(H5Pset_chunk(storage, cols ? 2 : 1, (hsize_t[]){hb_divide_up(rows, 3), cols}) >= 0 &&
                H5Pset_deflate(storage, 1) >= 0);
    const hid_t made = H5Dcreate2(file, dataset, wide ? H5T_IEEE_F64BE : H5T_IEEE_F32LE, space, H5P_DEFAULT,
                                  storage, H5P_DEFAULT);
    assert_true(H5Dwrite(made, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0);
    assert_true(H5Dclose(made) >= 0 && H5Pclose(storage) >= 0 && H5Sclose(space) >= 0 && H5Fclose(file) >= 0);
    return name;
}
#endif

hb_dataset load_request(hb_dataset_request request) {
    hb_dataset dataset;
    assert_ok(hb_dataset_load(&arena, &request, &dataset));
    return dataset;
}

hb_status try_request(hb_dataset_request request) {
    HB_SCOPED_ARENA(scratch);
    hb_dataset dataset;
    return hb_dataset_load(&scratch, &request, &dataset);
}

void assert_values(const hb_matrix *matrix, int64_t rows, int64_t cols, const float *values) {
    assert_int_equal(matrix->rows, rows);
    assert_int_equal(matrix->cols, cols);
    assert_memory_equal(matrix->values, values, rows * cols * sizeof *values);
}

void assert_labels(const hb_dataset *dataset, const hb_matrix *matrix, const char *expected) {
    char *text = "";
    for (int64_t row = 0; matrix->labels && row < matrix->rows; row++) {
        const int32_t label = matrix->labels[row];
        assert_ok(hb_arena_printf(&arena, &text, "%s%s%s", text, row ? " " : "",
                                  label == HB_UNSEEN_CLASS ? "-" : dataset->classes[label]));
    }
    assert_string_equal(text, expected);
}

void assert_noted(const hb_dataset *dataset, const char *words) {
    for (int32_t i = 0; i < dataset->note_count; i++) {
        if (strstr(dataset->notes[i], words)) {
            return;
        }
    }
    fail_msg("no note has \"%s\"; the first is \"%s\"", words, dataset->note_count ? dataset->notes[0] : "");
}
