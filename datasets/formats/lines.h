/* Text, a line at a time. Lines end in a line feed, a carriage return or both. */
#pragma once

#include "datasets/formats/stream.h"

/* The line ends in a NUL, with HB_TEXT_PADDING readable bytes from there on, and may be changed. Its number
   counts from 1. A reader sets *progress if the line was not just blank or a comment. */
typedef hb_status hb_line_reader(void *context, char *line, size_t length, int64_t number, bool *progress);

/* Hands over each line of the stream, without any byte-order mark. */
hb_status hb_lines_read(hb_stream *stream, hb_line_reader *read, void *context);

static inline char *hb_skip_blanks(char *text) {
    while (*text == ' ' || *text == '\t') {
        text++;
    }
    return text;
}

static inline char *hb_skip_byte_order_mark(char *text) {
    return text + (text[0] == '\xef' && text[1] == '\xbb' && text[2] == '\xbf' ? 3 : 0);
}
