/* The program's text. It needs no OpenCL, so any build can hand it to a board's compiler. */
#include "variants/opencl_devices.h"

#include <xxhash.h>

hb_status hb_opencl_source(hb_arena *arena, const hb_opencl_options *options, char **text, uint32_t *id) {
    char *joined = "";
    if (options->most_k) {
        HB_TRY(hb_arena_printf(arena, &joined, "#define MAX_K %d\n", options->most_k));
    }
    *id = 0;
    for (const hb_embedded *file = options->files; file->name; file++) {
        HB_TRY(hb_arena_printf(arena, &joined, "%s\n%s", joined, file->text));
        *id = XXH32(file->text, file->size, *id);
    }
    return hb_arena_printf(arena, text,
                           "/* Build options: " HB_OPENCL_BUILD_OPTIONS
                           ". Allow no relaxed or reordered arithmetic. */\n"
                           "#define SOURCE_ID 0x%08xu\n%s",
                           *id, joined);
}
