#include "datasets/formats/arff.h"

#include "datasets/formats/labels.h"
#include "datasets/formats/lines.h"
#include "datasets/formats/rows.h"
#include "datasets/formats/table/choose.h"
#include "datasets/formats/text.h"

#include <inttypes.h>
#include <stdlib.h>

enum { LONGEST_PREAMBLE = 1 << 20 };

hb_status hb_is_arff(hb_stream *stream, bool *is_arff) {
    for (size_t size = 1 << 12;; size *= 16) {
        HB_SCOPED_ARENA(scratch);
        char *text;
        HB_TRY(hb_stream_peek(stream, size));
        HB_TRY(hb_arena_printf(&scratch, &text, "%.*s", (int)stream->head->size, stream->head->bytes));
        for (text = hb_skip_byte_order_mark(text); *(text += strspn(text, " \t\r\n")) == '%';) {
            text += strcspn(text, "\r\n");
        }
        *is_arff = strncasecmp(text, "@relation", 9) == 0 || strncasecmp(text, "@attribute", 10) == 0;
        if (strlen(text) > 10 || stream->head->size < size || size >= LONGEST_PREAMBLE) {
            return HB_OK;
        }
    }
}

typedef struct {
    const char *omitted; /* what a sparse row means by leaving it out: a nominal attribute's first value */
    bool nominal;
} attribute;

typedef struct {
    hb_arena *arena, *scratch;
    const hb_file *file;
    hb_table *table;
    hb_buffer *columns, *attributes;
    hb_buffer *filled; /* the columns, as int64, that a sparse row cannot leave at zero */
    hb_row_list *rows; /* NULL until @data */
    hb_label_list *labels;
    int64_t row_count;
    bool sparse;    /* by the first row, since the stored rows are all of one kind */
    bool reordered; /* the features are not in their slots' order */

    /* Of the current row. */
    hb_buffer *word;
    double *values;
    int32_t *indices;
    int64_t count;
} arff_reader;

/* Takes a word, quoted or else ending before one of `ends`, and the blanks after it. The word lasts until the
   next call. NULL if a quote is left open. */
static const char *take_word(const arff_reader *reader, char **text, const char *ends) {
    char *next = hb_skip_blanks(*text), *word = reader->word->bytes, *end = word;
    const char quote = (char)(*next == '\'' || *next == '"' ? *next++ : 0);
    for (; *next && (quote ? *next != quote : !strchr(ends, *next)); next++) {
        next += quote && *next == '\\' && next[1];
        *end++ = *next;
    }
    if (quote && *next++ != quote) {
        return NULL;
    }
    while (!quote && end > word && (end[-1] == ' ' || end[-1] == '\t')) {
        end--;
    }
    *end = 0;
    *text = hb_skip_blanks(next);
    return word;
}

/* A nominal attribute is text unless all its values are numbers, as in {0,1}. */
static hb_status take_values(const arff_reader *reader, char *text, hb_column *column, attribute *declared) {
    declared->nominal = true;
    for (bool first = true; *text != '}'; first = false) {
        double number;
        text++;
        const char *value = take_word(reader, &text, ",}");
        if (!value || !*text) {
            return HB_FAIL(HB_BAD_INPUT, "the list of values is never closed");
        }
        column->is_text |= *value && hb_text_to_number(value, &number) == HB_NOT_A_NUMBER;
        HB_TRY(first ? hb_arena_printf(reader->scratch, (char **)&declared->omitted, "%s", value) : HB_OK);
    }
    return HB_OK;
}

static bool starts_with(const char *text, const char *word) {
    return strncasecmp(text, word, strlen(word)) == 0;
}

static hb_status take_attribute(arff_reader *reader, char *text) {
    const char *name = take_word(reader, &text, " \t{");
    hb_column column = {0};
    attribute declared = {.omitted = "0"};
    if (!name || reader->table->width++ == HB_MAX_COLUMNS) {
        return name ? HB_FAIL(HB_BAD_INPUT, "more than %d columns", HB_MAX_COLUMNS)
                    : HB_FAIL(HB_BAD_INPUT, "the quote is never closed");
    }
    HB_TRY(hb_arena_printf(reader->arena, (char **)&column.heading, "%s", name));
    if (*text == '{') {
        HB_TRY(take_values(reader, text, &column, &declared));
    } else if (starts_with(text, "string") || starts_with(text, "date")) {
        column.is_text = true;
        declared.omitted = "";
    } else if (!starts_with(text, "numeric") && !starts_with(text, "real") && !starts_with(text, "integer")) {
        return HB_FAIL(HB_BAD_INPUT,
                       "the type \"%s\" is not numeric, real, integer, string, date or a list of values",
                       hb_text_quotable(text));
    }
    HB_TRY(hb_buffer_append(reader->attributes, &declared, sizeof declared));
    return hb_buffer_append(reader->columns, &column, sizeof column);
}

static hb_status start_data(arff_reader *reader) {
    hb_table *table = reader->table;
    const attribute *attributes = (const attribute *)reader->attributes->bytes;
    if (!table->width) {
        return HB_FAIL(HB_BAD_INPUT, "no @attribute comes before @data");
    }
    table->columns = hb_buffer_finish(reader->columns);
    table->last_is_nominal = attributes[table->width - 1].nominal;
    HB_TRY(hb_table_choose(reader->file, table));
    for (int64_t i = 0, slot = 0; i < table->width; i++) {
        const hb_column *column = &table->columns[i];
        const bool feature = column->role == HB_COLUMN_FEATURE;
        if (feature && column->is_text) {
            return HB_FAIL(HB_BAD_INPUT,
                           "%s is text; only the label may be: choose it with --label-column, and "
                           "leave other text out with --ignore-columns",
                           hb_table_name(table, i).text);
        }
        reader->reordered |= feature && column->slot != slot++;
        if (column->role == HB_COLUMN_LABEL || (feature && strcmp(attributes[i].omitted, "0") != 0)) {
            HB_TRY(hb_buffer_append(reader->filled, &i, sizeof i));
        }
    }
    HB_TRY(hb_buffer_append(reader->filled, &(int64_t){INT64_MAX}, sizeof(int64_t)));
    HB_TRY(HB_NEW(reader->scratch, reader->values, table->features));
    HB_TRY(HB_NEW(reader->scratch, reader->indices, table->features));
    return hb_row_list_new(reader->arena, reader->scratch, reader->file, &reader->rows);
}

static hb_status take_declaration(arff_reader *reader, char *text, int64_t line) {
    if (starts_with(text, "@attribute")) {
        reader->table->header_line = reader->table->header_line ? reader->table->header_line : line;
        return take_attribute(reader, text + strlen("@attribute"));
    }
    if (starts_with(text, "@data")) {
        return start_data(reader);
    }
    /* KEEL's files have these two as well. */
    return starts_with(text, "@relation") || starts_with(text, "@input") || starts_with(text, "@output")
               ? HB_OK
               : HB_FAIL(HB_BAD_INPUT, "\"%s\" is not @relation, @attribute or @data",
                         hb_text_quotable(text));
}

static inline void store(arff_reader *reader, const hb_column *column, double value) {
    if (reader->sparse) {
        reader->indices[reader->count] = column->slot;
    }
    reader->values[reader->sparse ? reader->count++ : column->slot] = value;
}

static hb_status take_text(arff_reader *reader, int64_t index, const char *text) {
    const hb_column *column = &reader->table->columns[index];
    hb_status status = text ? HB_OK : HB_FAIL(HB_BAD_INPUT, "the quote is never closed");
    double value;
    if (text && column->role == HB_COLUMN_LABEL) {
        status = hb_label_list_add(reader->labels, text);
    } else if (text && column->role == HB_COLUMN_FEATURE) {
        if (hb_text_to_number(text, &value) == HB_NOT_A_NUMBER || !hb_fits_float32(value)) {
            status = hb_text_refuse_number(text);
        } else {
            store(reader, column, value);
        }
    }
    return status == HB_OK ? HB_OK : hb_about(hb_table_name(reader->table, index).text, status);
}

static inline bool ends_cell(char next) {
    return next == ',' || !next || next == ' ' || next == '\t' || next == '}';
}

static inline hb_status take_cell(arff_reader *reader, int64_t index, char **text) {
    const hb_column *column = &reader->table->columns[index];
    if (column->role == HB_COLUMN_FEATURE) {
        double value;
        hb_notation notation;
        char *end = *text + hb_text_read_number(*text, false, &value, &notation);
        if (notation != HB_NOT_A_NUMBER && ends_cell(*end) && hb_fits_float32(value)) {
            store(reader, column, value);
            *text = hb_skip_blanks(end);
            return HB_OK;
        }
    }
    return take_text(reader, index, take_word(reader, text, ",}%\t"));
}

static hb_status take_dense_row(arff_reader *reader, char **text) {
    const int64_t width = reader->table->width;
    for (int64_t index = 0; index < width; index++) {
        if (!**text || **text == '%') {
            return HB_FAIL(HB_BAD_INPUT, "the row ends after %" PRId64 " of %" PRId64 " columns", index,
                           width);
        }
        HB_TRY(take_cell(reader, index, text));
        *text = hb_skip_blanks(*text + (**text == ','));
    }
    return HB_OK;
}

static hb_status take_sparse_row(arff_reader *reader, char **text) {
    const attribute *attributes = (const attribute *)reader->attributes->bytes;
    const int64_t *filled = (const int64_t *)reader->filled->bytes, width = reader->table->width;
    *text = hb_skip_blanks(*text + 1);
    for (int64_t previous = -1, index = 0; index < width; previous = index) {
        char *end = *text;
        for (index = *end == '}' ? width : 0; (unsigned)(*end - '0') < 10; end++) {
            index = hb_min(10 * index + *end - '0', width);
        }
        if (**text != '}' && (end == *text || index <= previous || index == width)) {
            return HB_FAIL(HB_BAD_INPUT,
                           "a sparse row needs rising indices from 0 to %" PRId64
                           ", each with a value, and a closing }",
                           width - 1);
        }
        for (; *filled <= index; filled++) {
            HB_TRY(*filled < index ? take_text(reader, *filled, attributes[*filled].omitted) : HB_OK);
        }
        *text = hb_skip_blanks(end + (index == width));
        HB_TRY(index < width ? take_cell(reader, index, text) : HB_OK);
        *text = hb_skip_blanks(*text + (**text == ','));
    }
    return HB_OK;
}

static hb_status take_row(arff_reader *reader, char *text) {
    const int64_t features = reader->table->features;
    reader->sparse = reader->row_count++ ? reader->sparse : *text == '{' && !reader->reordered;
    reader->count = 0;
    if (*text == '{' && !reader->sparse) {
        memset(reader->values, 0, features * sizeof *reader->values);
    }
    HB_TRY(*text == '{' ? take_sparse_row(reader, &text) : take_dense_row(reader, &text));
    if (*text && *text != '%') {
        return HB_FAIL(HB_BAD_INPUT, "\"%s\" follows the row's %" PRId64 " columns%s", hb_text_quotable(text),
                       reader->table->width, *text == '{' ? "; rows cannot have weights" : "");
    }
    return hb_row_list_add(reader->rows, reader->sparse
                                             ? (hb_file_row){reader->values, reader->indices, reader->count}
                                             : (hb_file_row){reader->values, NULL, features});
}

static hb_status take_line(void *context, char *line, size_t length, int64_t number, bool *progress) {
    arff_reader *reader = context;
    line = hb_skip_blanks(line);
    if (!*line || *line == '%') {
        return HB_OK;
    }
    *progress = true;
    HB_TRY(hb_buffer_reserve(reader->word, length + 1));
    const hb_status status = reader->rows ? take_row(reader, line) : take_declaration(reader, line, number);
    return status == HB_OK || starts_with(line, "@data")
               ? status
               : HB_FAIL(status, "line %" PRId64 ": %s", number, hb_error());
}

hb_status hb_arff_read(hb_arena *arena, hb_stream *stream, const hb_file *file, hb_split *split) {
    HB_SCOPED_ARENA(scratch);
    arff_reader reader = {arena, &scratch, .file = file};
    HB_TRY(HB_NEW(arena, reader.table, 1));
    HB_TRY(hb_buffer_new(arena, &reader.columns));
    HB_TRY(hb_buffer_new(&scratch, &reader.attributes));
    HB_TRY(hb_buffer_new(&scratch, &reader.filled));
    HB_TRY(hb_buffer_new(&scratch, &reader.word));
    HB_TRY(hb_label_list_new(arena, &reader.labels));
    HB_TRY(hb_lines_read(stream, take_line, &reader));
    if (!reader.row_count) {
        return HB_FAIL(HB_BAD_INPUT, reader.rows ? "no row follows @data" : "there is no @data");
    }
    split->cols = reader.table->features;
    split->table = reader.table;
    split->labels = hb_label_list_finish(reader.labels);
    HB_TRY(hb_table_describe(arena, reader.table, (char **)&split->note));
    return hb_row_list_finish(reader.rows, split);
}
