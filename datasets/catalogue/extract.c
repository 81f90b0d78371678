#include "datasets/catalogue/extract.h"

#include "core/arena.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { BLOCK_BYTES = 1 << 18 };

static void release(void *archive) {
    archive_read_free(archive);
}

static hb_status failure(struct archive *archive) {
    const char *cause = archive_error_string(archive);
    return HB_FAIL(HB_FAILED, "cannot unpack it (%s)", cause ? cause : "it is cut off or damaged");
}

static hb_status write_member(struct archive *archive, const char *folder, const char *name) {
    HB_SCOPED_ARENA(scratch);
    char *path;
    HB_TRY(hb_arena_printf(&scratch, &path, "%s/%s", folder, name));
    const int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0) {
        return HB_FAIL(HB_FAILED, "cannot unpack %s: %s", name,
                       errno == EEXIST ? "two members have that name" : strerror(errno));
    }
    const int result = archive_read_data_into_fd(archive, file);
    if (close(file) != 0) {
        return HB_FAIL(HB_FAILED, "cannot unpack %s: %s", name, strerror(errno));
    }
    return result == ARCHIVE_OK ? HB_OK : failure(archive);
}

hb_status hb_extract(const char *path, const char *const *names, int count, const char *folder) {
    HB_SCOPED_ARENA(scratch);
    bool *found;
    HB_TRY(HB_NEW(&scratch, found, count));
    struct archive *archive = archive_read_new();
    HB_TRY(archive ? hb_arena_own(&scratch, archive, release) : HB_FAIL(HB_NO_MEMORY, "out of host memory"));
    archive_read_support_filter_all(archive);
    archive_read_support_format_tar(archive);
    archive_read_support_format_zip(archive);
    HB_TRY(archive_read_open_filename(archive, path, BLOCK_BYTES) == ARCHIVE_OK ? HB_OK : failure(archive));
    struct archive_entry *member;
    for (int result; (result = archive_read_next_header(archive, &member)) != ARCHIVE_EOF;) {
        HB_TRY(result == ARCHIVE_OK || result == ARCHIVE_WARN ? HB_OK : failure(archive));
        const char *name = archive_entry_pathname(member);
        for (int i = 0; name && archive_entry_filetype(member) == AE_IFREG && i < count; i++) {
            if (strcmp(basename(name), names[i]) == 0) {
                HB_TRY(write_member(archive, folder, names[i]));
                found[i] = true;
            }
        }
    }
    for (int i = 0; i < count; i++) {
        HB_TRY(found[i] ? HB_OK : HB_FAIL(HB_FAILED, "it does not hold %s", names[i]));
    }
    return HB_OK;
}
