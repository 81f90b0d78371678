#include "plots/folder.h"

#include "core/files.h"
#include "core/fingerprint.h"

#include <sys/stat.h>
#include <unistd.h>

static const char manifest[] = ".hetbench-figures";

static const char *path_of(const hb_report_folder *folder, const char *file) {
    return hb_format(folder->arena, "%s/%s", folder->path, file);
}

static double modified_at(const char *path) {
    struct stat about;
    return stat(path, &about) == 0 ? (double)about.st_mtim.tv_sec + 1e-9 * (double)about.st_mtim.tv_nsec : 0;
}

/* Without a checksum, as release 0.1.0 listed its scripts, a file is edited if it is newer than the page. */
static bool is_edited(const hb_report_folder *folder, const char *file, const char *checksum) {
    const char *path = path_of(folder, file), *found = hb_file_fingerprint(folder->arena, path);
    return found && (checksum ? !hb_same(found, checksum)
                              : modified_at(path) > modified_at(path_of(folder, "index.html")));
}

static void remove_file(const hb_report_folder *folder, const char *file) {
    static const char *const made_by_script[] = {"svg", "png", "pdf", "dat"};
    const char *dot = strrchr(file, '.');
    unlink(path_of(folder, file));
    for (size_t i = 0; hb_same(dot, ".gp") && i < HB_COUNT(made_by_script); i++) {
        unlink(
            path_of(folder, hb_format(folder->arena, "%.*s.%s", (int)(dot - file), file, made_by_script[i])));
    }
}

hb_report_folder *hb_folder_clear(hb_arena *arena, const char *path, bool force) {
    hb_report_folder *folder = HB_MAKE(arena, hb_report_folder, arena, path, .force = force);
    char *lines;
    size_t size;
    if (hb_read_file(arena, path_of(folder, manifest), &lines, &size) != HB_OK) {
        return folder;
    }
    for (char *line; (line = strsep(&lines, "\n"));) {
        const char *name = strsep(&line, " "), *checksum = line,
                   *file = checksum ? name : hb_format(arena, "%s.gp", name);
        if (!*name || strchr(name, '/')) {
            continue;
        }
        if (!force && is_edited(folder, file, checksum)) {
            hb_map_at(arena, &folder->files, file)->value = (void *)hb_or(checksum, "unknown");
            HB_ADD(arena, folder->kept, file);
        } else {
            remove_file(folder, file);
        }
    }
    return folder;
}

hb_status hb_folder_put(hb_report_folder *folder, const char *file, hb_string_buffer *text,
                        hb_file_outcome *outcome) {
    hb_arena *arena = folder->arena;
    fflush(text->stream);
    const char *path = path_of(folder, file), *checksum = hb_fingerprint(arena, text->text, text->size);
    const char *found = folder->force ? NULL : hb_file_fingerprint(arena, path);
    if (found && !hb_same(found, checksum)) {
        *outcome = hb_same(hb_map_get(&folder->files, file), checksum) ? HB_FILE_EDITED : HB_FILE_TAKEN;
        hb_texts_include(arena, &folder->kept, file);
        return HB_OK;
    }
    *outcome = HB_FILE_WRITTEN;
    hb_map_at(arena, &folder->files, file)->value = (void *)checksum;
    return hb_string_buffer_save(text, path);
}

hb_status hb_folder_close(const hb_report_folder *folder) {
    hb_string_buffer *lines = hb_string_buffer_open(folder->arena);
    HB_EACH (entry, folder->files) {
        fprintf(lines->stream, "%s %s\n", entry->key, (const char *)entry->value);
    }
    return hb_string_buffer_save(lines, path_of(folder, manifest));
}
