#include "datasets/tests/support.h"

#include <archive.h>
#include <archive_entry.h>
#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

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
