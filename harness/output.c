#include "harness/output.h"
#include "core/files.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

static const char marker[] = ".hetbench";

hb_status hb_output_check(const hb_call *call) {
    if (!call->out || !*call->out) {
        return HB_FAIL(HB_BAD_INPUT, "--out DIR is needed: the folder to write");
    }
    DIR *folder = opendir(call->out);
    if (!folder) {
        return errno == ENOENT ? HB_OK : HB_FAIL(HB_BAD_INPUT, "--out %s: %s", call->out, strerror(errno));
    }
    bool empty = true, own = false;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        empty &= strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0;
        own |= strcmp(entry->d_name, marker) == 0;
    }
    closedir(folder);
    if (!empty && !own && !call->force) {
        return HB_FAIL(HB_BAD_INPUT, "--out %s holds files that hetbench did not write; --force writes there",
                       call->out);
    }
    return HB_OK;
}

hb_status hb_output_create(const hb_call *call) {
    HB_TRY(hb_output_check(call));
    HB_SCOPED_ARENA(scratch);
    char *path;
    HB_TRY(hb_arena_printf(&scratch, &path, "%s/%s", call->out, marker));
    HB_TRY(hb_make_parents(path));
    FILE *file = fopen(path, "a");
    if (!file || fclose(file) != 0) {
        return HB_FAIL(hb_status_of_creating(errno), "cannot write to %s: %s", call->out, strerror(errno));
    }
    return HB_OK;
}

hb_status hb_output_spares(const char *path, const char *const *inputs, size_t count) {
    struct stat output, input;
    if (stat(path, &output) != 0) {
        return HB_OK;
    }
    for (size_t i = 0; i < count; i++) {
        if (inputs[i] && stat(inputs[i], &input) == 0 && input.st_dev == output.st_dev &&
            input.st_ino == output.st_ino) {
            return HB_FAIL(HB_BAD_INPUT, "writing %s would overwrite the input %s", path, inputs[i]);
        }
    }
    return HB_OK;
}
