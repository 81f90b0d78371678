#include "core/files.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static void close_file(void *file) {
    fclose(file);
}

hb_status hb_arena_own_file(hb_arena *arena, FILE *file) {
    return hb_arena_own(arena, file, close_file);
}

hb_status hb_make_parents(char *path) {
    hb_status status = HB_OK;
    for (char *slash = path; status == HB_OK && *slash; slash++) {
        if (*slash != '/' || slash == path) {
            continue;
        }
        *slash = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST) {
            status = HB_FAIL(hb_status_of_creating(errno), "cannot create %s: %s", path, strerror(errno));
        }
        *slash = '/';
    }
    return status;
}

hb_status hb_read_file(hb_arena *arena, const char *path, char **text, size_t *size) {
    HB_SCOPED_ARENA(scratch);
    FILE *file = fopen(path, "rbe");
    if (!file) {
        return HB_FAIL(HB_BAD_INPUT, "%s: %s", path, strerror(errno));
    }
    HB_TRY(hb_arena_own_file(&scratch, file));
    size_t room = 0;
    *text = NULL;
    const ssize_t length = getdelim(text, &room, '\0', file);
    const int cause = errno;
    HB_TRY(hb_arena_own(arena, *text, free));
    if (length <= 0) {
        return HB_FAIL(HB_BAD_INPUT, "%s: %s", path, feof(file) ? "the file is empty" : strerror(cause));
    }
    *size = (size_t)length;
    return HB_OK;
}

const char *hb_real_path(hb_arena *arena, const char *path) {
    char real[PATH_MAX];
    return realpath(path, real) ? hb_copy_text(arena, real) : path;
}

hb_status hb_spare_inputs(const char *path, hb_texts inputs) {
    struct stat output, file;
    if (stat(path, &output) != 0) {
        return HB_OK;
    }
    HB_EACH (input, inputs) {
        if (input && stat(input, &file) == 0 && file.st_dev == output.st_dev &&
            file.st_ino == output.st_ino) {
            return HB_FAIL(HB_BAD_INPUT, "writing %s would overwrite the input %s", path, input);
        }
    }
    return HB_OK;
}
