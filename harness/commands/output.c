#include "harness/commands/output.h"

#include "core/files.h"

#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

static const char marker[] = ".hetbench";

static hb_status check_folder(const char *option, const char *path, bool force) {
    if (!path || !*path) {
        return HB_FAIL(HB_BAD_INPUT, "--%s DIR is needed: the folder to write", option);
    }
    DIR *folder = opendir(path);
    if (!folder) {
        return errno == ENOENT ? HB_OK : HB_FAIL(HB_BAD_INPUT, "--%s %s: %s", option, path, strerror(errno));
    }
    bool empty = true, own = false;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        empty &= hb_same(entry->d_name, ".") || hb_same(entry->d_name, "..");
        own |= hb_same(entry->d_name, marker);
    }
    closedir(folder);
    return empty || own || force
               ? HB_OK
               : HB_FAIL(HB_BAD_INPUT, "--%s %s holds files that hetbench did not write%s", option, path,
                         hb_same(option, "out") ? "; --force writes there" : "");
}

/* Permissions do not tell, least of all for root. So a folder is made in it, or in the nearest one above it,
 * and removed. */
static hb_status check_writable(const char *path) {
    HB_SCOPED_ARENA(scratch);
    char *existing = hb_copy_text(&scratch, path);
    while (access(existing, F_OK) != 0 && errno == ENOENT && !hb_same(existing, ".")) {
        existing = dirname(existing);
    }
    char *probe = hb_format(&scratch, "%s/%s-XXXXXX", existing, marker);
    return mkdtemp(probe) && rmdir(probe) == 0
               ? HB_OK
               : HB_FAIL(hb_status_of_creating(errno), "--out: cannot write to %s: %s", path,
                         strerror(errno));
}

hb_status hb_output_check(const hb_call *call) {
    HB_TRY(check_folder("out", call->out, call->force));
    return check_writable(call->out);
}

hb_status hb_own_folder(const char *option, const char *path, bool force) {
    HB_TRY(check_folder(option, path, force));
    HB_SCOPED_ARENA(scratch);
    char *mark = hb_format(&scratch, "%s/%s", path, marker);
    HB_TRY(hb_make_parents(mark));
    FILE *file = fopen(mark, "a");
    if (!file || fclose(file) != 0) {
        return HB_FAIL(hb_status_of_creating(errno), "cannot write to %s: %s", path, strerror(errno));
    }
    return HB_OK;
}

hb_status hb_output_create(const hb_call *call) {
    return hb_own_folder("out", call->out, call->force);
}

hb_status hb_output_page(hb_call *call, hb_texts inputs, const char **page) {
    *page = hb_format(&call->arena, "%s/index.html", call->out);
    HB_TRY(hb_spare_inputs(*page, inputs));
    HB_TRY(hb_spare_inputs(hb_format(&call->arena, "%s/summary.md", call->out), inputs));
    return hb_output_create(call);
}

hb_status hb_output_drawn(const hb_call *call, const char *page, hb_status status) {
    if (status == HB_UNAVAILABLE) {
        hb_tell("%s", hb_error());
    } else if (status != HB_OK) {
        return status;
    }
    if (!call->json) {
        printf("Report: %s\n", page);
    }
    return HB_OK;
}

hb_status hb_output_file_open(hb_arena *arena, hb_texts inputs, hb_output_file *file) {
    if (!file->path) {
        return HB_OK;
    }
    HB_TRY(hb_spare_inputs(file->path, inputs));
    file->stream = fopen(file->path, "we");
    if (!file->stream) {
        return HB_FAIL(HB_BAD_INPUT, "cannot write %s: %s", file->path, strerror(errno));
    }
    HB_TRY(hb_arena_own_file(arena, file->stream));
    const hb_status status =
        hb_spare_inputs(file->path, inputs); /* a database may not have existed until now */
    file->stream = status == HB_OK ? file->stream : NULL;
    return status;
}

hb_status hb_output_file_flush(const hb_output_file *file) {
    return fflush(file->stream) == 0 && !ferror(file->stream)
               ? HB_OK
               : HB_FAIL(HB_FAILED, "cannot write %s: %s", file->path, strerror(errno));
}
