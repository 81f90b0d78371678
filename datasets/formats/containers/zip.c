#include "datasets/formats/containers/container.h"

#include <string.h>

static hb_status list(hb_arena *arena, const hb_file *file, hb_members *members) {
    hb_stream stream;
    HB_TRY(hb_stream_open_zip(arena, file->path, file->bundled, &stream));
    for (int count = 0; count <= HB_MAX_MEMBERS; count++) {
        const char *name;
        HB_TRY(hb_stream_next_member(&stream, &name));
        if (!name) {
            return HB_OK;
        }
        if (strcmp(name, "[Content_Types].xml") == 0 || strcmp(name, "mimetype") == 0) {
            return HB_FAIL(HB_BAD_INPUT, "this is a spreadsheet workbook; save the sheet as CSV");
        }
        /* macOS adds a hidden twin of each file. */
        HB_TRY(*basename(name) == '.' ? HB_OK : hb_buffer_append(members->names, name, strlen(name) + 1));
    }
    return HB_FAIL(HB_BAD_INPUT, "there are more than %d members", HB_MAX_MEMBERS);
}

static hb_status open_member(hb_arena *arena, const hb_file *file, const char *name, hb_stream *stream) {
    const char *found;
    HB_TRY(hb_stream_open_zip(arena, file->path, file->bundled, stream));
    do {
        HB_TRY(hb_stream_next_member(stream, &found));
    } while (found && strcmp(found, name) != 0);
    return found ? hb_stream_start_member(stream) : HB_FAIL(HB_BAD_INPUT, "the archive has no such member");
}

const hb_container hb_zip = {NULL, list, open_member};
