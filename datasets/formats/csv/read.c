/* One pass over the text. Each cell goes straight into the result, so the text is never held. */
#include "datasets/formats/csv/read.h"

#include "datasets/classes.h"
#include "datasets/formats/csv/layout.h"
#include "datasets/formats/csv/lexer.h"
#include "datasets/formats/csv/plain.h"
#include "datasets/formats/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { BLOCK_BYTES = 1 << 19 };

typedef struct {
    int64_t line, column; /* line 0 means never */
} place;

typedef struct {
    hb_lexer lexer;
    hb_layout layout;
    hb_buffer *values; /* has room for the current row past its size */
    hb_label_list *labels;
    int64_t rows;
    int64_t taken, features;                /* of the current row: cells dealt with, and values stored */
    place first_use[HB_DOUBTFUL_COMMA + 1]; /* of each notation */
    unsigned notations;                     /* a bit for each that has a first use */
} table_reader;

/* Puts the place before the message. */
static hb_status at(const table_reader *reader, place where, hb_status status) {
    const char *heading =
        where.column < reader->layout.width ? reader->layout.columns[where.column].heading : "";
    return HB_FAIL(status, "line %" PRId64 ", column %" PRId64 "%s%s%s: %s", where.line, where.column + 1,
                   *heading ? " (\"" : "", hb_text_quotable(heading), *heading ? "\")" : "", hb_error());
}

static hb_status refuse_feature(const hb_column *column, const char *text) {
    if (!*text) {
        return HB_FAIL(HB_BAD_INPUT, "the cell is empty");
    }
    if (hb_text_is_missing(text)) {
        return HB_FAIL(HB_BAD_INPUT, "\"%s\" is a missing or infinite value; fill it in or drop the row",
                       text);
    }
    if (!isnan(hb_text_to_double(text))) {
        return HB_FAIL(HB_BAD_INPUT, "\"%s\" is beyond float32", hb_text_quotable(text));
    }
    return HB_FAIL(HB_BAD_INPUT, "\"%s\" is not a number%s", hb_text_quotable(text),
                   column->is_text ? "; only the label may be text: choose it with --label-column, and leave "
                                     "other text out with --ignore-columns"
                                   : "");
}

static inline hb_status take(table_reader *reader, int64_t index, const char *text) {
    const hb_column_role role =
        index < reader->layout.width ? reader->layout.columns[index].role : HB_COLUMN_MARGIN;
    if (role == HB_COLUMN_FEATURE) {
        float *value = (float *)(reader->values->bytes + reader->values->size) + reader->features++;
        const hb_notation notation = hb_text_to_float(text, value);
        if (notation == HB_NOT_A_NUMBER || !isfinite(*value)) {
            return refuse_feature(&reader->layout.columns[index], text);
        }
        if (!reader->first_use[notation].line) {
            reader->first_use[notation] = (place){reader->lexer.line, index};
            reader->notations |= 1U << notation;
        }
    } else if (role == HB_COLUMN_LABEL) {
        return hb_label_list_add(reader->labels, text);
    } else if (role == HB_COLUMN_MARGIN && *text) {
        return HB_FAIL(HB_BAD_INPUT, "\"%s\" lies outside the table's %" PRId64 " columns",
                       hb_text_quotable(text), reader->layout.width);
    }
    return HB_OK;
}

/* Empty cells at the start of a row wait, since a row that has no others is a blank line. */
static hb_status on_cell(void *context, const char *text) {
    table_reader *reader = context;
    if (reader->lexer.line < reader->layout.first_line || (!*text && !reader->taken)) {
        return HB_OK;
    }
    for (; reader->taken <= reader->lexer.column; reader->taken++) {
        const hb_status status =
            take(reader, reader->taken, reader->taken == reader->lexer.column ? text : "");
        if (status != HB_OK) {
            return at(reader, (place){reader->lexer.line, reader->taken}, status);
        }
    }
    return HB_OK;
}

static hb_status keep_row(table_reader *reader) {
    const size_t row_bytes = reader->layout.features * sizeof(float);
    reader->rows++;
    reader->values->size += row_bytes;
    return hb_buffer_reserve(reader->values, row_bytes);
}

static hb_status on_line_end(void *context) {
    table_reader *reader = context;
    if (!reader->taken) {
        return HB_OK;
    }
    if (reader->taken < reader->layout.width) {
        hb_set_error("the row ends after %" PRId64 " of %" PRId64 " columns", reader->taken,
                     reader->layout.width);
        return at(reader, (place){reader->lexer.line, reader->taken}, HB_BAD_INPUT);
    }
    reader->taken = reader->features = 0;
    return keep_row(reader);
}

/* Whatever has a place to report, such as a bad label or a notation's first use, is left to the lexer. */
static hb_status take_plain_rows(table_reader *reader, char delimiter, char **text) {
    for (;;) {
        hb_plain_row row = {.features = (float *)(reader->values->bytes + reader->values->size)};
        char *next = hb_plain_row_read(&reader->layout, delimiter, *text, &row);
        if (!next || row.notations & ~reader->notations ||
            (row.label && !hb_label_list_add_known(reader->labels, row.label, row.label_size))) {
            return HB_OK;
        }
        HB_TRY(keep_row(reader));
        reader->lexer.line++;
        *text = next;
    }
}

static hb_status take_block(table_reader *reader, char delimiter, char *text, const char *end) {
    while (text < end) {
        const char *line_feed = memchr(text, '\n', (size_t)(end - text));
        const size_t size = (size_t)((line_feed ? line_feed + 1 : end) - text);
        HB_TRY(hb_lexer_feed(&reader->lexer, text, size));
        text += size;
        if (reader->lexer.between_records && reader->rows) {
            HB_TRY(take_plain_rows(reader, delimiter, &text));
        }
    }
    return HB_OK;
}

static hb_status read_rows(table_reader *reader, char delimiter, hb_stream *stream) {
    HB_SCOPED_ARENA(scratch);
    hb_buffer *block;
    int64_t last_row_at = 0;
    HB_TRY(hb_buffer_new(&scratch, &block));
    HB_TRY(hb_buffer_reserve(block, BLOCK_BYTES + HB_TEXT_PADDING));
    for (size_t got = BLOCK_BYTES; got == BLOCK_BYTES;) {
        const int64_t rows = reader->rows;
        HB_TRY(hb_stream_read_some(stream, block->bytes, BLOCK_BYTES, &got));
        memset(block->bytes + got, 0, HB_TEXT_PADDING);
        HB_TRY(take_block(reader, delimiter, block->bytes, block->bytes + got));
        HB_TRY(hb_stream_check_progress(stream, reader->rows > rows, reader->lexer.line, &last_row_at));
    }
    return hb_lexer_finish(&reader->lexer);
}

/* A mark that groups thousands must not pass for a decimal mark. Semicolons go with decimal commas. */
static hb_status check_marks(const table_reader *reader, char delimiter) {
    const place point = reader->first_use[HB_POINT], comma = reader->first_use[HB_COMMA],
                doubtful = reader->first_use[HB_DOUBTFUL_COMMA];
    if (point.line && (comma.line || doubtful.line)) {
        hb_set_error("this number has a comma, and line %" PRId64 ", column %" PRId64 " has a point; "
                     "use one decimal mark and no thousands separators",
                     point.line, point.column + 1);
        return at(reader, comma.line ? comma : doubtful, HB_BAD_INPUT);
    }
    if (doubtful.line && !comma.line && delimiter != ';') {
        hb_set_error(
            "the comma could mark decimals or thousands; use decimal points and no thousands separators");
        return at(reader, doubtful, HB_BAD_INPUT);
    }
    return HB_OK;
}

static hb_status keep_headings(hb_arena *arena, const hb_layout *layout, hb_split *split) {
    char **headings;
    HB_TRY(HB_NEW(arena, headings, layout->features));
    split->headings = (const char **)headings;
    for (int64_t i = 0; i < layout->width; i++) {
        if (layout->columns[i].role == HB_COLUMN_FEATURE) {
            HB_TRY(hb_arena_printf(arena, headings++, "%s", layout->columns[i].heading));
        }
    }
    return HB_OK;
}

hb_status hb_csv_read(hb_arena *arena, hb_stream *stream, const hb_file *file, hb_split *split) {
    HB_SCOPED_ARENA(scratch);
    hb_preview preview;
    table_reader reader = {.lexer = {.on_cell = on_cell, .on_line_end = on_line_end, .context = &reader}};
    char mark[3];
    HB_TRY(hb_preview_read(&scratch, stream, !file->labels_only, &preview));
    HB_TRY(hb_layout_find(&scratch, &preview, file, &reader.layout));
    HB_TRY(hb_layout_choose_columns(file, &reader.layout));

    HB_TRY(hb_buffer_new(arena, &reader.values));
    HB_TRY(hb_buffer_reserve(reader.values, reader.layout.features * sizeof(float)));
    HB_TRY(hb_label_list_new(arena, &reader.labels));
    HB_TRY(hb_lexer_start(&scratch, preview.delimiter, &reader.lexer));
    HB_TRY(hb_stream_read(stream, mark, preview.start));
    HB_TRY(read_rows(&reader, preview.delimiter, stream));
    HB_TRY(check_marks(&reader, preview.delimiter));

    split->values = hb_buffer_finish(reader.values);
    split->rows = reader.rows;
    split->cols = reader.layout.features;
    split->unmarked = reader.layout.unmarked;
    split->commented = reader.layout.commented;
    split->labels = hb_label_list_finish(reader.labels);
    HB_TRY(hb_layout_describe(arena, &reader.layout, &split->note));
    return reader.layout.header_line ? keep_headings(arena, &reader.layout, split) : HB_OK;
}
