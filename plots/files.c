#include "plots/files.h"

#include "core/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static void close_draft(void *item) {
    hb_draft *draft = item;
    fclose(draft->stream);
    free(draft->text);
}

hb_status hb_draft_open(hb_arena *arena, hb_draft **draft) {
    HB_TRY(HB_NEW(arena, *draft, 1));
    (*draft)->stream = open_memstream(&(*draft)->text, &(*draft)->size);
    return (*draft)->stream ? hb_arena_own(arena, *draft, close_draft)
                            : HB_FAIL(HB_NO_MEMORY, "out of host memory");
}

hb_status hb_draft_save(hb_draft *draft, const char *folder, const char *name, const char *extension) {
    HB_SCOPED_ARENA(scratch);
    char *path;
    HB_TRY(hb_arena_printf(&scratch, &path, "%s/%s%s", folder, name, extension));
    FILE *file = fflush(draft->stream) == 0 ? fopen(path, "we") : NULL;
    const bool written = file && fwrite(draft->text, 1, draft->size, file) == draft->size;
    if (!file || fclose(file) != 0 || !written) {
        return HB_FAIL(HB_FAILED, "cannot write %s: %s", path, strerror(errno));
    }
    return HB_OK;
}

hb_status hb_text_load(hb_arena *arena, const char *folder, const char *name, const char *extension,
                       char **text) {
    char *path;
    HB_TRY(hb_arena_printf(arena, &path, "%s/%s%s", folder, name, extension));
    size_t size;
    return hb_read_file(arena, path, text, &size) == HB_OK ? HB_OK : HB_FAILED;
}
