/* A .npy file is a signature, a version, a Python dictionary that describes the array, and the values. */
#include "datasets/formats/npy.h"

#include "datasets/split.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_HEADER_BYTES = 1 << 16, WRITTEN_HEADER_BYTES = 128, LONGEST_TEXT = 1 << 16, PREFIX_BYTES = 10 };

static const char signature[] = "\x93NUMPY";

bool hb_is_npy(const hb_stream *stream) {
    return hb_stream_starts_with(stream, signature, sizeof signature - 1);
}

/* What follows `'key':`, or "" if the dictionary lacks the key. */
static const char *value_of(const char *dictionary, const char *key) {
    const char *found = strstr(dictionary, key), *colon = found ? strchr(found, ':') : NULL;
    return colon ? colon + 1 + strspn(colon + 1, " ") : "";
}

static hb_status parse_type(const char *text, hb_array_layout *layout) {
    char order, kind = 0, digits[8] = "", quote;
    const bool parsed = sscanf(text, "%*1['\"]%c%c%7[0-9]%c", &order, &kind, digits, &quote) == 4 &&
                        quote == *text && strchr("<>|=", order);
    const int count = parsed ? (int)strtol(digits, NULL, 10) : 0;
    layout->kind = (char)(kind == 'b' ? 'u' : kind);
    layout->width = kind == 'U' ? 4 * count : count;
    layout->big_endian = parsed && order == '>';
    if (kind == 'O') {
        return HB_FAIL(
            HB_BAD_INPUT,
            "the array holds pickled Python objects; save it with astype(float), or labels with astype(str)");
    }
    const bool known = hb_array_is_text(layout) ? count <= LONGEST_TEXT
                                                : strchr("biuf", kind) && !digits[1] &&
                                                      strchr(kind == 'f' ? "248" : "1248", *digits);
    return count && known
               ? HB_OK
               : HB_FAIL(HB_BAD_INPUT,
                         "the array does not hold plain integers or floats; save it with astype(float)");
}

static bool parse_shape(const char *text, hb_array_layout *layout) {
    if (*text != '(') {
        return false;
    }
    text += 1 + strspn(text + 1, " ");
    while (isdigit((unsigned char)*text) && layout->dimensions < (int)HB_COUNT(layout->shape)) {
        char *rest;
        layout->shape[layout->dimensions++] = strtoll(text, &rest, 10);
        text = rest + strspn(rest, "L, "); /* Python 2 wrote 3L */
    }
    return *text == ')';
}

hb_status hb_npy_read_header(hb_stream *stream, hb_array_layout *layout) {
    if (!hb_is_npy(stream)) {
        return HB_FAIL(HB_BAD_INPUT, "this is not a .npy file");
    }
    *layout = (hb_array_layout){0};
    unsigned char start[8];
    uint32_t length = 0;
    HB_TRY(hb_stream_read(stream, start, sizeof start));
    if (start[6] < 1 || start[6] > 3) {
        return HB_FAIL(HB_BAD_INPUT, "this is .npy version %d; versions 1 to 3 are read", start[6]);
    }
    HB_TRY(hb_stream_read(stream, &length, start[6] == 1 ? 2 : 4));
    if (length > MAX_HEADER_BYTES) {
        return HB_FAIL(HB_BAD_INPUT, "the .npy header is damaged: it claims %" PRIu32 " bytes", length);
    }
    HB_SCOPED_ARENA(scratch);
    char *dictionary;
    HB_TRY(HB_NEW(&scratch, dictionary, length + 1));
    HB_TRY(hb_stream_read(stream, dictionary, length));
    const char *order = value_of(dictionary, "fortran_order");
    layout->column_major = strncmp(order, "True", 4) == 0;
    if ((!layout->column_major && strncmp(order, "False", 5) != 0) ||
        !parse_shape(value_of(dictionary, "shape"), layout)) {
        return HB_FAIL(HB_BAD_INPUT, "the .npy header is damaged: it lacks an order or a shape");
    }
    return parse_type(value_of(dictionary, "descr"), layout);
}

hb_status hb_read_npy(hb_arena *arena, hb_stream *stream, hb_npy_type type, hb_npy_array *array) {
    hb_array_layout layout;
    HB_TRY(hb_npy_read_header(stream, &layout));
    return hb_array_read(arena, stream, &layout, type, array);
}

hb_status hb_npy_read(hb_arena *arena, const char *path, hb_npy_type type, hb_npy_array *array) {
    HB_SCOPED_ARENA(scratch);
    hb_stream stream;
    HB_TRY(hb_about(path, hb_stream_open(&scratch, path, &stream)));
    return hb_about(path, hb_read_npy(arena, &stream, type, array));
}

static bool write_array(FILE *file, const hb_npy_array *array) {
    static const char *const types[] = {
        [HB_NPY_INT32] = "<i4", [HB_NPY_INT64] = "<i8", [HB_NPY_FLOAT32] = "<f4", [HB_NPY_FLOAT64] = "<f8"};
    const int length = WRITTEN_HEADER_BYTES - PREFIX_BYTES;
    const size_t count = (size_t)(array->rows * (array->dimensions == 2 ? array->cols : 1));
    char cols[24] = "", dictionary[WRITTEN_HEADER_BYTES];
    if (array->dimensions == 2) {
        snprintf(cols, sizeof cols, " %" PRId64, array->cols);
    }
    snprintf(dictionary, sizeof dictionary,
             "{'descr': '%s', 'fortran_order': False, 'shape': (%" PRId64 ",%s), }", types[array->type],
             array->rows, cols);
    return fprintf(file, "%s%c%c%c%c%-*s\n", signature, 1, 0, length, 0, length - 1, dictionary) > 0 &&
           (!count || fwrite(array->values, hb_npy_width(array->type), count, file) == count);
}

hb_status hb_npy_write(const char *path, const hb_npy_array *array) {
    HB_SCOPED_ARENA(scratch);
    char *partial;
    HB_TRY(hb_arena_printf(&scratch, &partial, "%s.%d.partial", path, (int)getpid()));
    FILE *file = fopen(partial, "wbxe");
    if (!file) {
        return HB_FAIL(hb_status_of_creating(errno), "cannot write %s: %s", path, strerror(errno));
    }
    const bool written = write_array(file, array);
    if (fclose(file) == 0 && written && rename(partial, path) == 0) {
        return HB_OK;
    }
    const int cause = errno;
    unlink(partial);
    return HB_FAIL(cause == EISDIR ? HB_BAD_INPUT : hb_status_of_writing(cause), "cannot write %s: %s", path,
                   strerror(cause));
}
