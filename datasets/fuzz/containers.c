#include "datasets/fuzz/containers.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

hb_status hb_fuzz_zip(hb_arena *arena, hb_embedded *input) {
    enum { MOST_MEMBERS = 16, HEADER_BYTES = 512 };
    const size_t room = input->size + (size_t)MOST_MEMBERS * HEADER_BYTES;
    const char *next = input->text, *end = next + input->size;
    char *bytes;
    HB_TRY(HB_NEW(arena, bytes, (int64_t)room));
    struct archive *archive = archive_write_new();
    archive_write_set_format_zip(archive);
    archive_write_zip_set_compression_store(archive);
    archive_write_open_memory(archive, bytes, room, &input->size);
    for (int count = 0; next < end && count < MOST_MEMBERS; count++) {
        const char *feed = memchr(next, '\f', (size_t)(end - next)), *last = feed ? feed : end;
        const char *line = memchr(next, '\n', (size_t)(last - next)), *content = line ? line + 1 : last;
        char name[64];
        snprintf(name, sizeof name, "%.*s", line ? (int)(line - next) : 0, next);
        struct archive_entry *entry = archive_entry_new();
        archive_entry_set_filetype(entry, AE_IFREG);
        archive_entry_set_pathname(entry, *name ? name : "unnamed");
        archive_entry_set_size(entry, last - content);
        archive_write_header(archive, entry);
        archive_write_data(archive, content, (size_t)(last - content));
        archive_entry_free(entry);
        next = last + 1;
    }
    archive_write_free(archive);
    input->text = bytes;
    return HB_OK;
}

#ifdef HB_HDF5_LIBRARY

#include <fcntl.h>
#include <hdf5.h>
#include <unistd.h>

static void add_dataset(hid_t file, const char *name, hid_t type, hsize_t cols, hid_t storage,
                        const void *values) {
    const hid_t space = H5Screate_simple(2, (hsize_t[]){2, cols}, NULL);
    const hid_t dataset = H5Dcreate2(file, name, type, space, H5P_DEFAULT, storage, H5P_DEFAULT);
    H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
    H5Dclose(dataset);
}

static ssize_t make_sound_file(unsigned char *bytes, size_t room) {
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS), packed = H5Pcreate(H5P_DATASET_CREATE),
                text = H5Tcopy(H5T_C_S1);
    H5Pset_fapl_core(access, room, false);
    H5Pset_chunk(packed, 2, (hsize_t[]){1, 2});
    H5Pset_deflate(packed, 1);
    H5Tset_size(text, H5T_VARIABLE);
    const hid_t file = H5Fcreate("in memory", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    add_dataset(file, "train", H5T_NATIVE_DOUBLE, 2, packed, (double[]){1, 2, 3, 4});
    add_dataset(file, "test", H5T_NATIVE_FLOAT, 2, H5P_DEFAULT, (float[]){5, 6, 7, 8});
    add_dataset(file, "labels", text, 1, H5P_DEFAULT, (const char *[]){"ant", "bee"});
    H5Fflush(file, H5F_SCOPE_GLOBAL);
    const ssize_t size = H5Fget_file_image(file, bytes, room);
    H5Fclose(file);
    return size;
}

const char *hb_fuzz_hdf5(const hb_embedded *input) {
    static unsigned char sound[1 << 16], damaged[sizeof sound];
    static const char path[] = "fuzzed.h5";
    static ssize_t size;
    static int descriptor;
    if (!size) {
        size = make_sound_file(sound, sizeof sound);
        descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    }
    memcpy(damaged, sound, sizeof sound);
    const unsigned char *edits = (const unsigned char *)input->text;
    for (size_t i = 0; i + 2 < input->size; i += 3) {
        damaged[(edits[i] | edits[i + 1] << 8) % size] = edits[i + 2];
    }
    if (pwrite(descriptor, damaged, (size_t)size, 0) != size) {
        abort();
    }
    return path;
}

#else

const char *hb_fuzz_hdf5(const hb_embedded *input) {
    (void)input;
    abort();
}

#endif
