#include "datasets/formats/lines.h"

#include "datasets/formats/text.h"

#include <inttypes.h>

enum { BLOCK_BYTES = 1 << 16 };

typedef struct {
    hb_line_reader *read;
    void *context;
    int64_t number;
    bool progress;
} line_loop;

/* Takes the lines that end in the text, and leaves it holding the rest. No line ends before `fresh`. */
static hb_status take_lines(line_loop *loop, hb_buffer *text, size_t fresh, bool last) {
    char *line = text->bytes, *stop = text->bytes + text->size;
    memset(stop, 0, HB_TEXT_PADDING);
    for (char *end = line + fresh; line < stop; line = end, loop->number++) {
        end += strcspn(end, "\r\n");
        if (end < stop && !*end) {
            return HB_FAIL(HB_BAD_INPUT, "line %" PRId64 ": a NUL byte, so this is not text", loop->number);
        }
        if (!last && end + (*end == '\r') >= stop) {
            break;
        }
        line = hb_skip_byte_order_mark(line);
        const size_t length = (size_t)(end - line);
        end += *end == '\r' && end[1] == '\n' ? 2 : *end != 0;
        line[length] = 0;
        HB_TRY(loop->read(loop->context, line, length, loop->number, &loop->progress));
    }
    text->size = (size_t)(stop - line);
    if (line != text->bytes) {
        memmove(text->bytes, line, text->size);
    }
    return HB_OK;
}

hb_status hb_lines_read(hb_stream *stream, hb_line_reader *read, void *context) {
    HB_SCOPED_ARENA(scratch);
    line_loop loop = {read, context, .number = 1};
    hb_buffer *text;
    int64_t last_row_at = 0;
    HB_TRY(hb_buffer_new(&scratch, &text));
    for (size_t got = BLOCK_BYTES; got == BLOCK_BYTES; loop.progress = false) {
        const size_t fresh = text->size - (text->size != 0); /* a return may be waiting for its line feed */
        HB_TRY(hb_buffer_reserve(text, BLOCK_BYTES + HB_TEXT_PADDING));
        HB_TRY(hb_stream_read_some(stream, text->bytes + text->size, BLOCK_BYTES, &got));
        text->size += got;
        HB_TRY(take_lines(&loop, text, fresh, got < BLOCK_BYTES));
        HB_TRY(hb_stream_check_progress(stream, loop.progress, loop.number, &last_row_at));
    }
    return HB_OK;
}
