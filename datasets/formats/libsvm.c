#include "datasets/formats/libsvm.h"

#include "datasets/formats/labels.h"
#include "datasets/formats/lines.h"
#include "datasets/formats/rows.h"
#include "datasets/formats/text.h"

#include <inttypes.h>

enum { PEEK_BYTES = 1 << 16, SHORTEST_PAIR_BYTES = 4 };

static const char blanks[] = " \t", field_ends[] = " \t#", digits[] = "0123456789";

static bool ends_field(char next) {
    return next == ' ' || next == '\t' || !next || next == '#';
}

/* 1 for a line that is LIBSVM's, -1 for one that is not, and 0 for one that could be anything. */
static int vote(char *line) {
    char *label = hb_skip_blanks(line);
    const size_t length = strcspn(label, field_ends);
    const char *pair = hb_skip_blanks(label + length);
    if (ends_field(*pair)) {
        label[length] = 0;
        return length && (strchr(label, ',') || isnan(hb_text_to_double(label))) ? -1 : 0;
    }
    const size_t index = strncmp(pair, "qid", 3) == 0 ? 3 : strspn(pair, digits);
    /* A table may have a time of day after a space. */
    return index && pair[index] == ':' && strcspn(pair, ",;|") >= strcspn(pair, field_ends) &&
                   (strcspn(label, ",;|") >= length || strspn(label, "0123456789,") == length)
               ? 1
               : -1;
}

hb_status hb_is_libsvm(hb_stream *stream, const hb_file *file, bool *is_libsvm) {
    HB_SCOPED_ARENA(scratch);
    char *rest;
    HB_TRY(hb_stream_peek(stream, PEEK_BYTES));
    HB_TRY(hb_arena_printf(&scratch, &rest, "%.*s", (int)stream->head->size, stream->head->bytes));
    int balance = 0, lines = 0;
    for (rest = hb_skip_byte_order_mark(rest); rest;) {
        const int one = vote(strsep(&rest, "\r\n"));
        balance += one;
        lines += one != 0;
    }
    /* Labels alone are test rows without features, if they cannot be a table of the right width. */
    *is_libsvm = lines ? balance >= 0 : file->train && file->train->indices && file->train->cols > 1;
    return HB_OK;
}

typedef struct {
    hb_row_list *rows;
    hb_label_list *labels;
    hb_buffer *values, *indices; /* of the current row */
    int64_t line, largest_index;
    bool has_index_0, has_queries;
} libsvm_reader;

/* Columns count bytes, as editors do on such a line. */
static hb_status refuse(const libsvm_reader *reader, const char *line, char *field, const char *fault) {
    field[strcspn(field, blanks)] = 0;
    return HB_FAIL(HB_BAD_INPUT, "line %" PRId64 ", column %td: \"%s\" %s", reader->line, field - line + 1,
                   hb_text_quotable(field), fault);
}

static hb_status take_label(libsvm_reader *reader, char *line, char **next) {
    char *label = *next;
    double value;
    hb_notation notation;
    *next += hb_text_read_number(label, false, &value, &notation);
    if (notation == HB_NOT_A_NUMBER || notation == HB_BOOLEAN || !ends_field(**next) ||
        !hb_fits_float32(value)) {
        return refuse(reader, line, label,
                      **next == ':'   ? "is a feature; a row starts with its label, or 0 if that is unknown"
                      : **next == ',' ? "is a list of labels; a row may have only one"
                                      : "is not a number, as a label in LIBSVM text must be");
    }
    const char after = **next;
    **next = 0;
    HB_TRY(hb_label_list_add(reader->labels, label));
    **next = after;
    *next = hb_skip_blanks(*next);
    if (strncmp(*next, "qid:", 4) == 0) {
        reader->has_queries = true;
        *next = hb_skip_blanks(*next + strcspn(*next, field_ends));
    }
    return HB_OK;
}

/* Reads index:value and the blanks after it. Returns what is wrong with it, or NULL. */
static inline const char *read_pair(char **text, int64_t previous, int64_t *index, double *value) {
    char *start = *text + (**text == '+'), *next = start;
    for (*index = 0; (unsigned)(*next - '0') < 10; next++) {
        *index = hb_min(*index * 10 + (*next - '0'), HB_MAX_SPARSE_COLUMNS);
    }
    if (next == start || *next != ':') {
        return "is not index:value, with an index of 0 or more";
    }
    if (*index == HB_MAX_SPARSE_COLUMNS) {
        _Static_assert(HB_MAX_SPARSE_COLUMNS == 134217728, "the message states the limit");
        return "has an index above 134217727, the largest that is read";
    }
    if (*index <= previous) {
        return "is out of order; the indices in a row must rise";
    }
    hb_notation notation;
    next = hb_skip_blanks(next + 1);
    next += hb_text_read_number(next, false, value, &notation);
    if (notation == HB_NOT_A_NUMBER || !ends_field(*next)) {
        return "lacks a finite number after the colon";
    }
    *text = hb_skip_blanks(next);
    return hb_fits_float32(*value) ? NULL : "is beyond float32";
}

static hb_status take_line(void *context, char *line, size_t length, int64_t number, bool *progress) {
    libsvm_reader *reader = context;
    char *next = hb_skip_blanks(line);
    if (ends_field(*next)) {
        return HB_OK;
    }
    *progress = true;
    reader->line = number;
    HB_TRY(take_label(reader, line, &next));
    const size_t most_pairs = length / SHORTEST_PAIR_BYTES + 1;
    HB_TRY(hb_buffer_reserve(reader->values, most_pairs * sizeof(double)));
    HB_TRY(hb_buffer_reserve(reader->indices, most_pairs * sizeof(int32_t)));
    double *values = (double *)reader->values->bytes;
    int32_t *indices = (int32_t *)reader->indices->bytes;
    int64_t index = -1, count = 0;
    for (; !ends_field(*next); count++) {
        char *pair = next;
        const char *fault = read_pair(&next, index, &index, &values[count]);
        if (fault) {
            return refuse(reader, line, pair, fault);
        }
        indices[count] = (int32_t)index;
    }
    reader->has_index_0 |= count && indices[0] == 0;
    reader->largest_index = hb_max(reader->largest_index, index);
    return hb_row_list_add(reader->rows, (hb_file_row){values, indices, count});
}

hb_status hb_libsvm_read(hb_arena *arena, hb_stream *stream, const hb_file *file, hb_split *split) {
    HB_SCOPED_ARENA(scratch);
    libsvm_reader reader = {0};
    HB_TRY(hb_row_list_new(arena, &scratch, file, &reader.rows));
    HB_TRY(hb_buffer_new(&scratch, &reader.values));
    HB_TRY(hb_buffer_new(&scratch, &reader.indices));
    HB_TRY(hb_label_list_new(arena, &reader.labels));
    HB_TRY(hb_lines_read(stream, take_line, &reader));
    if (!reader.line) {
        return HB_FAIL(HB_BAD_INPUT, "there are no rows, only comments and blank lines");
    }
    split->cols = hb_max(reader.largest_index + reader.has_index_0, 1);
    split->indices = reader.has_index_0 ? HB_INDICES_FROM_0 : HB_INDICES_FROM_1;
    split->labels = hb_label_list_finish(reader.labels);
    HB_TRY(hb_arena_printf(arena, (char **)&split->note,
                           "features: indices %d to %" PRId64 "; label: the first field of each line%s",
                           !reader.has_index_0, split->cols - reader.has_index_0,
                           reader.has_queries ? "; ignored: qid" : ""));
    return hb_row_list_finish(reader.rows, split);
}
