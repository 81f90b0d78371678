#include "core/files.h"

#include <errno.h>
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
