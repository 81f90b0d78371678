#include "harness/gate/files.h"

#include "core/files.h"
#include "harness/output.h"

#include <errno.h>
#include <string.h>

hb_status hb_gate_file_open(hb_arena *arena, const char *const *inputs, size_t count, const json_t *cases,
                            hb_gate_file *file) {
    if (!file->path) {
        return HB_OK;
    }
    HB_TRY(hb_output_spares(file->path, inputs, count));
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const char *name;
        json_t *value;
        json_object_foreach(json_object_get(json_object_get(json_array_get(cases, i), "plan"), "source"),
                            name, value) {
            HB_TRY(hb_output_spares(file->path, (const char *[]){json_string_value(value)}, 1));
        }
    }
    file->stream = fopen(file->path, "we");
    if (!file->stream) {
        return HB_FAIL(HB_BAD_INPUT, "cannot write %s: %s", file->path, strerror(errno));
    }
    HB_TRY(hb_arena_own_file(arena, file->stream));
    return hb_output_spares(file->path, inputs, count); /* a database may not have existed until now */
}

hb_status hb_gate_file_flush(const hb_gate_file *file) {
    return fflush(file->stream) == 0 && !ferror(file->stream)
               ? HB_OK
               : HB_FAIL(HB_FAILED, "cannot write %s: %s", file->path, strerror(errno));
}
