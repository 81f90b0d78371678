#include "datasets/formats/csv/preview.h"

#include "datasets/formats/csv/lexer.h"
#include "datasets/formats/text.h"

#include <inttypes.h>
#include <string.h>

enum { FIRST_PEEK_BYTES = 1 << 16, ENOUGH_LINES = 16, FEED_BYTES = 1 << 12 };

typedef struct {
    hb_arena *arena;
    hb_lexer lexer;
    hb_preview *preview;
    hb_buffer *cells; /* of the current record */
    char *texts;      /* room for the cells to come, which together are no longer than the head */
    int64_t filled;
    int64_t number_bytes; /* how much of the text this delimiter explains as numbers */
} trial;

static hb_cell_kind kind_of(const char *text) {
    double value;
    const hb_notation notation = hb_text_to_number(text, &value);
    if (notation != HB_NOT_A_NUMBER || hb_text_to_grouped_number(text, '.', &value) ||
        hb_text_to_grouped_number(text, ',', &value)) {
        return notation == HB_BOOLEAN ? HB_CELL_BOOLEAN : HB_CELL_NUMBER;
    }
    return !*text ? HB_CELL_EMPTY : hb_text_is_missing(text) ? HB_CELL_MISSING : HB_CELL_TEXT;
}

static hb_status keep_cell(void *context, const char *text) {
    trial *self = context;
    if (self->lexer.column >= HB_MAX_COLUMNS) {
        return HB_FAIL(HB_BAD_INPUT, "line %" PRId64 ": more than %d columns", self->lexer.line,
                       HB_MAX_COLUMNS);
    }
    if (self->preview->count == HB_PREVIEW_RECORDS) {
        return HB_OK;
    }
    const hb_cell cell = {self->texts, kind_of(text)};
    self->texts = stpcpy(self->texts, text) + 1;
    self->filled += cell.kind != HB_CELL_EMPTY;
    if (cell.kind == HB_CELL_NUMBER ||
        cell.kind == HB_CELL_BOOLEAN) { /* 5 100 is rather two numbers than one */
        self->number_bytes += (int64_t)strlen(text) + !strchr(text, ' ');
    }
    return hb_buffer_append(self->cells, &cell, sizeof cell);
}

static hb_status keep_record(void *context) {
    trial *self = context;
    if (!self->filled) {
        self->cells->size = 0;
        return HB_OK;
    }
    self->preview->records[self->preview->count++] =
        (hb_record){hb_buffer_finish(self->cells), self->lexer.column, self->filled, self->lexer.line};
    self->filled = 0;
    return hb_buffer_new(self->arena, &self->cells);
}

static hb_status split_head(hb_arena *arena, const hb_buffer *head, bool whole_file, hb_preview *preview,
                            int64_t *number_bytes) {
    trial self = {.arena = arena, .preview = preview};
    self.lexer = (hb_lexer){.on_cell = keep_cell, .on_line_end = keep_record, .context = &self};
    preview->count = 0;
    HB_TRY(hb_check_memory(2 * (double)head->size)); /* libcsv has a copy of the longest cell */
    HB_TRY(HB_NEW(arena, self.texts, (int64_t)head->size + 1));
    HB_TRY(hb_buffer_new(arena, &self.cells));
    HB_TRY(hb_lexer_start(arena, preview->delimiter, &self.lexer));
    for (size_t at = preview->start; at < head->size && preview->count < HB_PREVIEW_RECORDS;
         at += FEED_BYTES) {
        HB_TRY(hb_lexer_feed(&self.lexer, head->bytes + at, hb_min(FEED_BYTES, (int64_t)(head->size - at))));
    }
    /* A quote left open is for the real pass to report: here the delimiter may be the wrong one. */
    const hb_status finished = whole_file ? hb_lexer_finish(&self.lexer) : HB_OK;
    *number_bytes = self.number_bytes;
    return preview->count ? HB_OK : finished;
}

/* Reads further ahead while lines are so long that too few have been seen. */
static hb_status peek_lines(hb_stream *stream, bool *whole_file) {
    for (size_t size = FIRST_PEEK_BYTES;; size *= 2) {
        HB_TRY(hb_stream_peek(stream, size));
        const char *text = stream->head->bytes;
        int64_t lines = 0;
        for (size_t at = 1; at < stream->head->size; at++) {
            lines += (text[at] == '\n' || text[at] == '\r') && text[at - 1] != '\n' && text[at - 1] != '\r';
        }
        *whole_file = stream->head->size < size;
        if (*whole_file || lines >= (size < HB_MAX_LINE_BYTES / 8 ? ENOUGH_LINES : 2)) {
            return HB_OK;
        }
        if (size >= HB_MAX_LINE_BYTES) {
            return lines ? HB_OK
                         : HB_FAIL(HB_BAD_INPUT, "no row ends within the first %d MiB",
                                   HB_MAX_LINE_BYTES >> 20);
        }
    }
}

/* The right delimiter is the one that leaves the most text as numbers, which tells 1,5;2,5 from 1.5,a;b. */
hb_status hb_preview_read(hb_arena *arena, hb_stream *stream, const hb_file *file, hb_preview *preview) {
    bool whole_file;
    HB_TRY(peek_lines(stream, &whole_file));
    preview->start = hb_stream_starts_with(stream, "\xef\xbb\xbf", 3) ? 3 : 0;
    char best = ',';
    int64_t most = -1, number_bytes;
    const char *delimiters = file->labels_only ? ",;\t|" : ",;\t| ";
    /* Decimal commas can stand between commas only in quotes. */
    const bool commas_are_marks = hb_option_is(file->request->decimal, "comma");
    for (const char *next =
             delimiters + (commas_are_marks && !memchr(stream->head->bytes, '"', stream->head->size));
         *next; next++) {
        HB_SCOPED_ARENA(scratch);
        preview->delimiter = *next;
        if (most >= 0 && !memchr(stream->head->bytes, *next, stream->head->size)) {
            continue;
        }
        HB_TRY(split_head(&scratch, stream->head, whole_file, preview, &number_bytes));
        if (number_bytes > most) {
            most = number_bytes;
            best = *next;
        }
    }
    preview->delimiter = best;
    HB_TRY(split_head(arena, stream->head, whole_file, preview, &number_bytes));
    return preview->count ? HB_OK : HB_FAIL(HB_BAD_INPUT, "the file is empty but for blank lines");
}

bool hb_preview_is_text_column(const hb_preview *preview, int first, int64_t column) {
    int balance = 0;
    for (int i = first; i < preview->count; i++) {
        const hb_cell_kind kind = hb_cell_at(&preview->records[i], column).kind;
        balance += (kind == HB_CELL_TEXT) - (kind == HB_CELL_NUMBER);
    }
    return balance > 0;
}

bool hb_preview_recurs(const hb_preview *preview, int index, int64_t column) {
    const char *text = hb_cell_at(&preview->records[index], column).text;
    for (int i = index + 1; i < preview->count; i++) {
        if (strcmp(hb_cell_at(&preview->records[i], column).text, text) == 0) {
            return true;
        }
    }
    return false;
}
