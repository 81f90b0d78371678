#include "datasets/formats/csv/lexer.h"

#include <inttypes.h>
#include <string.h>

static void release(void *parser) {
    csv_free(parser);
}

hb_status hb_lexer_start(hb_arena *arena, char delimiter, hb_lexer *lexer) {
    HB_TRY(HB_NEW(arena, lexer->parser, 1));
    csv_init(lexer->parser, CSV_REPALL_NL | CSV_APPEND_NULL);
    csv_set_delim(lexer->parser, delimiter);
    lexer->line = 1;
    return hb_arena_own(arena, lexer->parser, release);
}

/* The length of the space, no-break space or byte-order mark that these bytes start with, or 0. */
static size_t padding(const char *text, size_t size) {
    if (size >= 1 && (*text == ' ' || *text == '\t')) {
        return 1;
    }
    if (size >= 2 && memcmp(text, "\xc2\xa0", 2) == 0) {
        return 2;
    }
    return size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

/* libcsv trims only plain spaces, and only outside quotes. */
static char *trim(char *text, size_t *size) {
    for (size_t skip; (skip = padding(text, *size));) {
        text += skip;
        *size -= skip;
    }
    for (size_t tail = 1; tail <= 3 && tail <= *size; tail++) {
        if (padding(text + *size - tail, tail) == tail) {
            *size -= tail;
            tail = 0;
        }
    }
    text[*size] = 0;
    return text;
}

static void take_cell(void *bytes, size_t size, void *context) {
    hb_lexer *lexer = context;
    char *text = bytes;
    if (lexer->status != HB_OK) {
        return;
    }
    if (size && ((signed char)text[0] <= ' ' || (signed char)text[size - 1] <= ' ')) {
        text = trim(text, &size);
    }
    if (!size && lexer->parser->delim_char == ' ') {
        return;
    }
    lexer->status = lexer->on_cell(lexer->context, text);
    lexer->column++;
    for (const char *next = text; lexer->seen_quote && (next = strchr(next, '\n')); next++) {
        lexer->quoted_lines++;
    }
}

static void take_line_end(int terminator, void *context) {
    hb_lexer *lexer = context;
    const bool second_of_pair = terminator == '\n' && lexer->after_return && !lexer->column;
    lexer->after_return = terminator == '\r';
    lexer->between_records = terminator == '\n';
    if (lexer->status != HB_OK || second_of_pair) {
        return;
    }
    lexer->status = lexer->on_line_end(lexer->context);
    lexer->line += 1 + lexer->quoted_lines;
    lexer->column = lexer->quoted_lines = 0;
}

hb_status hb_lexer_feed(hb_lexer *lexer, const char *text, size_t size) {
    lexer->between_records = false;
    lexer->seen_quote = lexer->seen_quote || memchr(text, '"', size);
    const char *nul = memchr(text, 0, size);
    const size_t clean = nul ? (size_t)(nul - text) : size;
    /* libcsv grows a cell by a fixed step, which would make a long one cost its length squared. */
    csv_set_blk_size(lexer->parser, size + 1 + csv_get_buffer_size(lexer->parser) / 4);
    const size_t parsed = csv_parse(lexer->parser, text, clean, take_cell, take_line_end, lexer);
    HB_TRY(lexer->status);
    if (parsed < size) {
        return HB_FAIL(HB_BAD_INPUT, "line %" PRId64 ": %s", lexer->line,
                       parsed < clean ? csv_strerror(csv_error(lexer->parser))
                                      : "a NUL byte, so this is not text");
    }
    return HB_OK;
}

hb_status hb_lexer_finish(hb_lexer *lexer) {
    csv_set_opts(lexer->parser, csv_get_opts(lexer->parser) | CSV_STRICT | CSV_STRICT_FINI);
    if (csv_fini(lexer->parser, take_cell, take_line_end, lexer) != 0) {
        return HB_FAIL(HB_BAD_INPUT, "line %" PRId64 ", column %" PRId64 ": the quote is never closed",
                       lexer->line, lexer->column + 1);
    }
    return lexer->status;
}
