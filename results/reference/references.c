#include "results/reference/references.h"

#include "core/embedded.h"

#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/mman.h>

extern const hb_embedded hb_shipped_scores[], hb_shipped_runs[];

typedef struct {
    const hb_embedded *shipped;
    const char *path; /* of a site's own */
} source;

/* The first file of a name keeps it, so that no site's file changes what a shipped name means. */
static void add_source(hb_arena *arena, hb_map *sources, const char *file, source from) {
    const char *name = hb_format(arena, "%.*s", (int)(strstr(file, ".json") - file), file);
    hb_map_entry *entry = hb_map_at(arena, sources, name);
    entry->value = entry->value ? entry->value : hb_duplicate(arena, &from, sizeof from);
}

static void add_shipped(hb_arena *arena, hb_map *sources, const hb_embedded *files) {
    for (const hb_embedded *file = files; file->name; file++) {
        add_source(arena, sources, file->name, (source){.shipped = file});
    }
}

static hb_map find_sources(hb_arena *arena, hb_reference_choice choice) {
    hb_map sources = {0};
    add_shipped(arena, &sources, hb_shipped_scores);
    if (choice == HB_ALL_REFERENCES) {
        add_shipped(arena, &sources, hb_shipped_runs);
    }
    const char *folder = getenv("HETBENCH_REFERENCES");
    if (folder && *folder) {
        glob_t found = {0};
        glob(hb_format(arena, "%s/*.json{,.gz}", folder), GLOB_BRACE, NULL, &found);
        for (size_t i = 0; i < found.gl_pathc; i++) {
            const char *path = hb_copy_text(arena, found.gl_pathv[i]);
            add_source(arena, &sources, basename(path), (source){.path = path});
        }
        globfree(&found);
    }
    return sources;
}

hb_texts hb_reference_names(hb_arena *arena, hb_reference_choice choice) {
    hb_texts names = {0};
    HB_EACH (entry, find_sources(arena, choice)) {
        HB_ADD(arena, names, entry->key);
    }
    return names;
}

bool hb_reference_is_shipped(const char *name) {
    HB_SCOPED_ARENA(scratch);
    const hb_map sources = find_sources(&scratch, HB_ALL_REFERENCES);
    const source *from = hb_map_get(&sources, name);
    return from && from->shipped;
}

static void close_file(void *file) {
    fclose(file);
}

hb_status hb_reference_path(hb_arena *arena, const char *name, const char **path) {
    const hb_map sources = find_sources(arena, HB_ALL_REFERENCES);
    const source *from = hb_map_get(&sources, name);
    if (!from) {
        return HB_FAIL(HB_BAD_INPUT, "no reference is named '%s'; `hetbench list references` names them",
                       name);
    }
    *path = from->path;
    if (!from->shipped) {
        return HB_OK;
    }
    FILE *copy = fdopen(memfd_create(name, MFD_CLOEXEC), "w");
    HB_TRY(copy ? hb_arena_own(arena, copy, close_file) : HB_OK);
    if (!copy || fwrite(from->shipped->text, from->shipped->size, 1, copy) != 1 || fflush(copy) != 0) {
        return HB_FAIL(HB_FAILED, "cannot unpack the reference %s: %s", name, strerror(errno));
    }
    *path = hb_format(arena, "/proc/self/fd/%d", fileno(copy));
    return HB_OK;
}
