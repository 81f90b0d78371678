/* One pass over the text. Each cell goes straight into the result, so the text is never held. */
#include "datasets/formats/csv/read.h"

#include "datasets/formats/csv/layout.h"
#include "datasets/formats/csv/lexer.h"
#include "datasets/formats/csv/plain.h"
#include "datasets/formats/labels.h"
#include "datasets/formats/rows.h"
#include "datasets/formats/table/choose.h"
#include "datasets/formats/text.h"

#include <inttypes.h>

enum { BLOCK_BYTES = 1 << 19 };

typedef struct {
    int64_t line, column; /* line 0 means never */
} place;

typedef struct {
    hb_lexer lexer;
    hb_layout layout;
    char decimal_mark, group_mark; /* 0 unless --decimal gives them */
    double *row;                   /* a value for each slot */
    double first_count;
    hb_row_list *values;
    hb_label_list *labels;
    int64_t rows, taken;                    /* the latter counts the current row's cells */
    place first_use[HB_DOUBTFUL_COMMA + 1]; /* of each notation */
    unsigned notations;                     /* a bit for each that has a first use */
} table_reader;

/* Puts the place before the message. */
static hb_status at(const table_reader *reader, place where, hb_status status) {
    return HB_FAIL(status, "line %" PRId64 ", %s: %s", where.line,
                   hb_table_name(reader->layout.table, where.column).text, hb_error());
}

static hb_status refuse_feature(const table_reader *reader, const hb_column *column, const char *text) {
    double value;
    const char *advice = column->is_text
                             ? "; only the label may be text: choose it with --label-column, and leave "
                               "other text out with --ignore-columns"
                             : "";
    if (reader->decimal_mark && strchr(text, reader->group_mark)) {
        advice = " with this --decimal";
    } else if (hb_text_to_grouped_number(text, '.', &value) || hb_text_to_grouped_number(text, ',', &value)) {
        advice = "; thousands separators need --decimal point or --decimal comma";
    }
    const hb_status status = hb_text_refuse_number(text);
    return HB_FAIL(status, "%s%s", hb_error(), advice);
}

static inline hb_status take(table_reader *reader, int64_t index, const char *text) {
    const hb_table *table = reader->layout.table;
    const hb_column_role role = index < table->width ? table->columns[index].role : HB_COLUMN_MARGIN;
    if (role <= HB_COLUMN_COUNTER) {
        double *value = &reader->row[table->columns[index].slot];
        hb_notation notation = hb_text_to_number(text, value);
        if (reader->decimal_mark && (notation == HB_NOT_A_NUMBER || strchr(text, reader->group_mark))) {
            notation =
                hb_text_to_grouped_number(text, reader->decimal_mark, value) ? HB_NO_MARK : HB_NOT_A_NUMBER;
        }
        if (notation == HB_NOT_A_NUMBER || !hb_fits_float32(*value)) {
            return refuse_feature(reader, &table->columns[index], text);
        }
        if (!reader->first_use[notation].line) {
            reader->first_use[notation] = (place){reader->lexer.line, index};
            reader->notations |= 1U << notation;
        }
    } else if (role == HB_COLUMN_LABEL) {
        return hb_label_list_add(reader->labels, text);
    } else if (role == HB_COLUMN_MARGIN && *text) {
        return HB_FAIL(HB_BAD_INPUT, "\"%s\" lies outside the table's %" PRId64 " columns",
                       hb_text_quotable(text), reader->layout.table->width);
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
    const hb_table *table = reader->layout.table;
    reader->first_count = reader->rows ? reader->first_count : reader->row[table->features];
    if (table->counter && reader->row[table->features] != reader->first_count + (double)reader->rows) {
        hb_set_error(
            "the column counted the rows until here; give its number to --ignore-columns to leave it "
            "out, or `none` to keep it");
        return at(reader, (place){reader->lexer.line, table->counter - table->columns}, HB_BAD_INPUT);
    }
    reader->rows++;
    return hb_row_list_add(reader->values, (hb_file_row){reader->row, .count = table->features});
}

static hb_status on_line_end(void *context) {
    table_reader *reader = context;
    if (!reader->taken) {
        return HB_OK;
    }
    if (reader->taken < reader->layout.table->width) {
        hb_set_error("the row ends after %" PRId64 " of %" PRId64 " columns", reader->taken,
                     reader->layout.table->width);
        return at(reader, (place){reader->lexer.line, reader->taken}, HB_BAD_INPUT);
    }
    reader->taken = 0;
    return keep_row(reader);
}

/* Whatever has a place to report, such as a bad label or a notation's first use, is left to the lexer. */
static hb_status take_plain_rows(table_reader *reader, char delimiter, char **text) {
    for (;;) {
        hb_plain_row row = {.features = reader->row};
        char *next = hb_plain_row_read(reader->layout.table, delimiter, *text, &row);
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
    const place *uses = reader->first_use, point = uses[uses[HB_POINT].line ? HB_POINT : HB_DOUBTFUL_POINT],
                comma = uses[uses[HB_COMMA].line ? HB_COMMA : HB_DOUBTFUL_COMMA];
    const place doubtful = uses[delimiter == ';' ? HB_DOUBTFUL_POINT : HB_DOUBTFUL_COMMA];
    if (point.line && comma.line) {
        hb_set_error("this number has a comma, and line %" PRId64 ", column %" PRId64 " has a point",
                     point.line, point.column + 1);
    } else if (doubtful.line && !uses[HB_POINT].line && !uses[HB_COMMA].line) {
        hb_set_error("the %s could mark decimals or thousands", point.line ? "point" : "comma");
    } else {
        return HB_OK;
    }
    hb_set_error("%s; give --decimal point or --decimal comma", hb_error());
    return at(reader, comma.line ? comma : point, HB_BAD_INPUT);
}

static hb_status describe(hb_arena *arena, const hb_layout *layout, char **note) {
    const int64_t counts[] = {layout->table->header_line, layout->title_rows, layout->unit_rows};
    const char *const names[] = {"header: line", "title rows skipped:", "rows skipped under the header:"};
    HB_TRY(hb_table_describe(arena, layout->table, note));
    for (size_t i = 0; i < HB_COUNT(counts); i++) {
        HB_TRY(counts[i] ? hb_arena_printf(arena, note, "%s; %s %" PRId64, *note, names[i], counts[i])
                         : HB_OK);
    }
    return HB_OK;
}

hb_status hb_csv_read(hb_arena *arena, hb_stream *stream, const hb_file *file, hb_split *split) {
    HB_SCOPED_ARENA(scratch);
    hb_preview preview;
    table_reader reader = {.lexer = {.on_cell = on_cell, .on_line_end = on_line_end, .context = &reader}};
    if (file->request->decimal) {
        reader.decimal_mark = hb_option_is(file->request->decimal, "comma") ? ',' : '.';
        reader.group_mark = reader.decimal_mark == ',' ? '.' : ',';
    }
    char mark[3];
    HB_TRY(hb_preview_read(&scratch, stream, file, &preview));
    HB_TRY(hb_layout_find(arena, &preview, file, &reader.layout));
    hb_table *table = reader.layout.table;
    HB_TRY(hb_table_choose(file, table));
    table->records = NULL;

    HB_TRY(HB_NEW(&scratch, reader.row, table->features + 1));
    HB_TRY(hb_row_list_new(arena, &scratch, file, &reader.values));
    HB_TRY(hb_label_list_new(arena, &reader.labels));
    HB_TRY(hb_lexer_start(&scratch, preview.delimiter, &reader.lexer));
    HB_TRY(hb_stream_read(stream, mark, preview.start));
    HB_TRY(read_rows(&reader, preview.delimiter, stream));
    HB_TRY(reader.decimal_mark ? HB_OK : check_marks(&reader, preview.delimiter));

    split->cols = table->features;
    split->table = table;
    split->labels = hb_label_list_finish(reader.labels);
    HB_TRY(describe(arena, &reader.layout, (char **)&split->note));
    return hb_row_list_finish(reader.values, split);
}
