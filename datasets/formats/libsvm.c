/* Only at the end is it known how wide the rows are, where their indices start and whether they stay sparse.
 * Until then the values are kept in one run, and their indices as gaps of mostly one byte. */
#include "datasets/formats/libsvm.h"

#include "datasets/classes.h"
#include "datasets/formats/text.h"
#include "datasets/transforms/sparse.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { BLOCK_BYTES = 1 << 16, LONGEST_GAP_BYTES = 4, SHORTEST_PAIR_BYTES = 4 };

static const char blanks[] = " \t", field_ends[] = " \t#", digits[] = "0123456789";

static char *skip_blanks(char *text) {
    while (*text == ' ' || *text == '\t') {
        text++;
    }
    return text;
}

static char *skip_mark(char *text) {
    return text + (strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
}

static bool ends_field(char next) {
    return next == ' ' || next == '\t' || !next || next == '#';
}

/* 1 for a line that is LIBSVM's, -1 for one that is not, and 0 for one that could be anything. */
static int vote(char *line) {
    char *label = skip_blanks(line);
    const size_t length = strcspn(label, field_ends);
    const char *pair = skip_blanks(label + length);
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
    HB_TRY(hb_stream_peek(stream, BLOCK_BYTES));
    HB_TRY(hb_arena_printf(&scratch, &rest, "%.*s", (int)stream->head->size, stream->head->bytes));
    int balance = 0, lines = 0;
    for (rest = skip_mark(rest); rest;) {
        const int one = vote(strsep(&rest, "\r\n"));
        balance += one;
        lines += one != 0;
    }
    /* Labels alone are test rows without features, if they cannot be a table of the right width. */
    *is_libsvm = lines ? balance >= 0 : file->train && file->train->indices && file->train->cols > 1;
    return HB_OK;
}

typedef struct {
    hb_buffer *values;
    hb_buffer *gaps; /* from each non-zero's index to the next's, 7 bits to a byte; 0 ends a row */
    hb_label_list *labels;
    int64_t rows, line, largest_index;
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
    float value;
    hb_notation notation;
    *next += hb_text_read_float(label, false, &value, &notation);
    if (notation == HB_NOT_A_NUMBER || !ends_field(**next) || !isfinite(value)) {
        return refuse(reader, line, label,
                      **next == ':'   ? "is a feature; a row starts with its label, or 0 if that is unknown"
                      : **next == ',' ? "is a list of labels; a row may have only one"
                                      : "is not a number, as a label in LIBSVM text must be");
    }
    const char after = **next;
    **next = 0;
    HB_TRY(hb_label_list_add(reader->labels, label));
    **next = after;
    *next = skip_blanks(*next);
    if (strncmp(*next, "qid:", 4) == 0) {
        reader->has_queries = true;
        *next = skip_blanks(*next + strcspn(*next, field_ends));
    }
    return HB_OK;
}

/* Reads index:value and the blanks after it. Returns what is wrong with it, or NULL. */
static inline const char *read_pair(char **text, int64_t previous, int64_t *index, float *value) {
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
    next = skip_blanks(next + 1);
    next += hb_text_read_float(next, false, value, &notation);
    if (notation == HB_NOT_A_NUMBER || !ends_field(*next)) {
        return "lacks a finite number after the colon";
    }
    *text = skip_blanks(next);
    return isfinite(*value) ? NULL : "is beyond float32";
}

static hb_status take_line(libsvm_reader *reader, char *line, size_t length) {
    line = skip_mark(line);
    char *next = skip_blanks(line);
    if (ends_field(*next)) {
        return HB_OK;
    }
    HB_TRY(take_label(reader, line, &next));
    const size_t most_pairs = length / SHORTEST_PAIR_BYTES;
    HB_TRY(hb_buffer_reserve(reader->values, most_pairs * sizeof(float)));
    HB_TRY(hb_buffer_reserve(reader->gaps, most_pairs * LONGEST_GAP_BYTES + 1));
    float *values = (float *)(reader->values->bytes + reader->values->size);
    uint8_t *gaps = (uint8_t *)reader->gaps->bytes + reader->gaps->size;
    int64_t index = -1;
    for (int64_t kept = -1; !ends_field(*next);) {
        char *pair = next;
        float value;
        const char *fault = read_pair(&next, index, &index, &value);
        if (fault) {
            return refuse(reader, line, pair, fault);
        }
        reader->has_index_0 |= index == 0;
        if (value != 0) {
            int64_t gap = index - kept;
            for (; gap >= 128; gap >>= 7) {
                *gaps++ = (uint8_t)(gap | 128);
            }
            *gaps++ = (uint8_t)gap;
            *values++ = value;
            kept = index;
        }
    }
    *gaps++ = 0;
    reader->values->size = (size_t)((char *)values - reader->values->bytes);
    reader->gaps->size = (size_t)((char *)gaps - reader->gaps->bytes);
    reader->largest_index = hb_max(reader->largest_index, index);
    reader->rows++;
    return HB_OK;
}

/* Takes the lines that end in the text, and leaves it holding the rest. No line ends before `fresh`. */
static hb_status take_lines(libsvm_reader *reader, hb_buffer *text, size_t fresh, bool last) {
    char *line = text->bytes, *stop = text->bytes + text->size;
    memset(stop, 0, HB_TEXT_PADDING);
    for (char *end = line + fresh; line < stop; line = end, reader->line++) {
        end += strcspn(end, "\r\n");
        if (end < stop && !*end) {
            return HB_FAIL(HB_BAD_INPUT, "line %" PRId64 ": a NUL byte, so this is not text", reader->line);
        }
        if (!last && end + (*end == '\r') >= stop) {
            break;
        }
        const size_t length = (size_t)(end - line);
        end += *end == '\r' && end[1] == '\n' ? 2 : *end != 0;
        line[length] = 0;
        HB_TRY(take_line(reader, line, length));
    }
    text->size = (size_t)(stop - line);
    if (line != text->bytes) {
        memmove(text->bytes, line, text->size);
    }
    return HB_OK;
}

static hb_status read_rows(libsvm_reader *reader, hb_stream *stream) {
    HB_SCOPED_ARENA(scratch);
    hb_buffer *text;
    int64_t last_row_at = 0;
    HB_TRY(hb_buffer_new(&scratch, &text));
    for (size_t got = BLOCK_BYTES; got == BLOCK_BYTES;) {
        const size_t fresh = text->size - (text->size != 0); /* a return may be waiting for its line feed */
        const int64_t rows = reader->rows;
        HB_TRY(hb_buffer_reserve(text, BLOCK_BYTES + HB_TEXT_PADDING));
        HB_TRY(hb_stream_read_some(stream, text->bytes + text->size, BLOCK_BYTES, &got));
        text->size += got;
        HB_TRY(take_lines(reader, text, fresh, got < BLOCK_BYTES));
        HB_TRY(hb_stream_check_progress(stream, reader->rows > rows, reader->line, &last_row_at));
    }
    return reader->rows ? HB_OK : HB_FAIL(HB_BAD_INPUT, "there are no rows, only comments and blank lines");
}

static inline int64_t next_gap(const uint8_t **gaps) {
    int64_t gap = 0;
    for (int shift = 0; shift == 0 || (*gaps)[-1] >= 128; shift += 7) {
        gap |= (int64_t)(*(*gaps)++ & 127) << shift;
    }
    return gap;
}

/* Grows the values to the result's size and moves them to its end. Filling the result from its start then
   never overtakes them, so no second copy is needed. */
static hb_status make_room(hb_buffer *values, size_t size, const float **moved) {
    const size_t packed = values->size;
    HB_TRY(hb_buffer_reserve(values, size - packed));
    values->size = size;
    char *bytes = hb_buffer_finish(values);
    *moved = memmove(bytes + size - packed, bytes, packed);
    return HB_OK;
}

static hb_status finish_sparse(hb_arena *arena, const libsvm_reader *reader, hb_split *split) {
    int64_t *offsets, count = 0;
    const float *value;
    const uint8_t *gaps = (const uint8_t *)reader->gaps->bytes;
    HB_TRY(hb_check_memory((double)reader->values->size + (double)split->rows * sizeof *offsets));
    HB_TRY(make_room(reader->values, 2 * reader->values->size, &value));
    HB_TRY(HB_NEW(arena, offsets, split->rows + 1));
    hb_entry *entries = (hb_entry *)reader->values->bytes;
    for (int64_t row = 0; row < split->rows; row++) {
        for (int64_t column = reader->has_index_0 ? -1 : -2, gap; (gap = next_gap(&gaps));) {
            hb_entry entry = {.column = (int32_t)(column += gap)};
            memcpy(&entry.value, value++, sizeof entry.value); /* from memory that entries will overwrite */
            entries[count++] = entry;
        }
        offsets[row + 1] = count;
    }
    split->offsets = offsets;
    split->entries = entries;
    return HB_OK;
}

static hb_status finish_dense(const libsvm_reader *reader, hb_split *split) {
    const float *value;
    const uint8_t *gaps = (const uint8_t *)reader->gaps->bytes;
    HB_TRY(make_room(reader->values, split->rows * split->cols * sizeof(float), &value));
    float *values = (float *)reader->values->bytes, *next = values;
    for (int64_t row = 0; row < split->rows; row++) {
        for (int64_t gap, missing = !reader->has_index_0; (gap = next_gap(&gaps)); missing = 0) {
            for (gap -= missing; gap > 1; gap--) {
                *next++ = 0;
            }
            *next++ = *value++;
        }
        while (next < values + (row + 1) * split->cols) {
            *next++ = 0;
        }
    }
    split->values = values;
    return HB_OK;
}

hb_status hb_libsvm_read(hb_arena *arena, hb_stream *stream, hb_split *split) {
    HB_SCOPED_ARENA(scratch);
    libsvm_reader reader = {.line = 1};
    HB_TRY(hb_buffer_new(arena, &reader.values));
    HB_TRY(hb_buffer_new(&scratch, &reader.gaps));
    HB_TRY(hb_label_list_new(arena, &reader.labels));
    HB_TRY(read_rows(&reader, stream));
    *split = (hb_split){.format = "libsvm",
                        .rows = reader.rows,
                        .cols = hb_max(reader.largest_index + reader.has_index_0, 1),
                        .indices = reader.has_index_0 ? HB_INDICES_FROM_0 : HB_INDICES_FROM_1,
                        .labels = hb_label_list_finish(reader.labels)};
    HB_TRY(hb_arena_printf(arena, (char **)&split->note,
                           "features: indices %d to %" PRId64 "; label: the first field of each line%s",
                           !reader.has_index_0, split->cols - reader.has_index_0,
                           reader.has_queries ? "; ignored: qid" : ""));
    return hb_stays_sparse((int64_t)(reader.values->size / sizeof(float)), split->rows, split->cols)
               ? finish_sparse(arena, &reader, split)
               : finish_dense(&reader, split);
}
