/* A file's bytes, unpacked if it is compressed. It is read once from start to end, so a pipe will do.
 * Messages leave out the path, for the caller to add. */
#pragma once

#include "core/embedded.h"
#include "datasets/formats/buffer.h"

enum { HB_MAX_LINE_BYTES = 64 << 20 };

typedef struct {
    struct archive *archive;
    struct hb_decoder *decoder; /* NULL unless the text is being converted */
    hb_buffer *head;            /* the first bytes, as far as they have been peeked at */
    int64_t position;           /* bytes read */
    int64_t size;               /* of a plain file, else -1 */
} hb_stream;

hb_status hb_stream_open(hb_arena *arena, const char *path, hb_stream *stream);
hb_status hb_stream_open_embedded(hb_arena *arena, const hb_embedded *file, hb_stream *stream);

/* The same for an open file descriptor, which it takes over. */
hb_status hb_stream_open_descriptor(hb_arena *arena, int descriptor, hb_stream *stream);

/* Opens a zip archive, which must be a plain file or embedded. The stream has no bytes until a member is
 * started. */
hb_status hb_stream_open_zip(hb_arena *arena, const char *path, const hb_embedded *embedded,
                             hb_stream *stream);

/* Moves to the archive's next file. *name is NULL after the last, and otherwise lasts until the next call. */
hb_status hb_stream_next_member(hb_stream *stream, const char **name);
hb_status hb_stream_start_member(hb_stream *stream);

/* From here on, gives the text as UTF-8. Only before the first read. */
hb_status hb_stream_decode(hb_arena *arena, const char *encoding, hb_stream *stream);

/* Extends the head to `size` bytes, or to the end of a shorter file. Only before the first read. */
hb_status hb_stream_peek(hb_stream *stream, size_t size);

/* Whether the head opens with these bytes. Opening a stream peeks far enough for any signature. */
bool hb_stream_starts_with(const hb_stream *stream, const char *bytes, size_t size);

/* *got is less than size only at the end. */
hb_status hb_stream_read_some(hb_stream *stream, void *bytes, size_t size, size_t *got);

/* Fails if the file ends first. */
hb_status hb_stream_read(hb_stream *stream, void *bytes, size_t size);

/* For after each block of text: refuses a file in which no row has ended for HB_MAX_LINE_BYTES. */
hb_status hb_stream_check_progress(const hb_stream *stream, bool row_ended, int64_t line,
                                   int64_t *last_row_at);
