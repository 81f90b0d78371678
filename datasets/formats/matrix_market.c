#include "datasets/formats/matrix_market.h"

#include "datasets/formats/coordinates.h"
#include "datasets/formats/lines.h"
#include "datasets/formats/text.h"

#include <inttypes.h>

static const char banner[] = "%%MatrixMarket";

bool hb_is_matrix_market(const hb_stream *stream) {
    const size_t mark = hb_stream_starts_with(stream, "\xef\xbb\xbf", 3) ? 3 : 0;
    return stream->head->size >= mark + strlen(banner) &&
           strncasecmp(stream->head->bytes + mark, banner, strlen(banner)) == 0;
}

typedef struct {
    hb_buffer *coordinates;
    bool has_banner;
    bool listed;  /* lines give their row and column. Otherwise the values come column by column. */
    bool pattern; /* lines give no value, which is 1 */
    int mirror;   /* 1 or -1 if a value off the diagonal also stands, times this, for its mirror image */
    int64_t rows, cols, promised, seen;
    int64_t row, column; /* of the next value, unless they are listed */
} market_reader;

static hb_status take_banner(market_reader *reader, char *line) {
    const char *words[5] = {0};
    for (size_t i = 0; i < HB_COUNT(words); i++) {
        words[i] = strtok_r(i ? NULL : line, " \t", &line);
    }
    reader->has_banner = true;
    reader->listed = hb_option_is(words[2], "coordinate");
    reader->pattern = reader->listed && hb_option_is(words[3], "pattern");
    reader->mirror = hb_option_is(words[4], "symmetric") - hb_option_is(words[4], "skew-symmetric");
    const bool real = hb_option_is(words[3], "real") || hb_option_is(words[3], "double") ||
                      hb_option_is(words[3], "integer") || hb_option_is(words[3], "unsigned-integer");
    if (!hb_option_is(words[1], "matrix") || (!reader->listed && !hb_option_is(words[2], "array")) ||
        (!real && !reader->pattern) || (!reader->mirror && !hb_option_is(words[4], "general"))) {
        return HB_FAIL(HB_BAD_INPUT,
                       "the banner must name a matrix; coordinate or array; real, integer or pattern; and "
                       "general, symmetric or skew-symmetric");
    }
    return HB_OK;
}

static hb_status take_numbers(char *text, int count, double *numbers) {
    int found = 0;
    for (; found < count && *text; found++) {
        hb_notation notation;
        char *end = text + hb_text_read_number(text, false, &numbers[found], &notation);
        if (notation == HB_NOT_A_NUMBER || (*end && *end != ' ' && *end != '\t')) {
            text[strcspn(text, " \t")] = 0;
            return HB_FAIL(HB_BAD_INPUT, "\"%s\" is not a finite number", hb_text_quotable(text));
        }
        text = hb_skip_blanks(end);
    }
    return found == count && (!*text || *text == '%')
               ? HB_OK
               : HB_FAIL(HB_BAD_INPUT, "the line must have %d numbers", count);
}

static bool is_count(double value, double least, double most) {
    return value >= least && value <= most && value == (double)(int64_t)value;
}

static hb_status take_shape(market_reader *reader, char *text) {
    double numbers[3] = {0};
    HB_TRY(take_numbers(text, 2 + reader->listed, numbers));
    if (!is_count(numbers[0], 0, 0x1p53) || !is_count(numbers[1], 0, 0x1p53) ||
        !is_count(numbers[2], 0, 0x1p53) || (reader->mirror && numbers[0] != numbers[1])) {
        return HB_FAIL(HB_BAD_INPUT,
                       "the shape must be whole numbers, and square if the matrix is symmetric");
    }
    const int64_t rows = reader->rows = (int64_t)numbers[0], cols = reader->cols = (int64_t)numbers[1];
    HB_TRY(hb_coordinates_check_shape(rows, cols));
    reader->promised = reader->listed   ? (int64_t)numbers[2]
                       : reader->mirror ? rows * (rows + reader->mirror) / 2
                                        : rows * cols;
    reader->row = reader->mirror < 0;
    return HB_OK;
}

static hb_status take_value(market_reader *reader, char *text) {
    double numbers[3] = {(double)reader->row + 1, (double)reader->column + 1, 1};
    HB_TRY(reader->listed ? take_numbers(text, 3 - reader->pattern, numbers)
                          : take_numbers(text, 1, numbers + 2));
    if (reader->seen++ == reader->promised) {
        return HB_FAIL(HB_BAD_INPUT, "the file goes on after the %" PRId64 " values that its header promises",
                       reader->promised);
    }
    if (!is_count(numbers[0], 1, (double)reader->rows) || !is_count(numbers[1], 1, (double)reader->cols)) {
        return HB_FAIL(HB_BAD_INPUT,
                       "the row must be from 1 to %" PRId64 ", and the column from 1 to %" PRId64,
                       reader->rows, reader->cols);
    }
    if (++reader->row == reader->rows) {
        reader->column++;
        reader->row = reader->mirror ? reader->column + (reader->mirror < 0) : 0;
    }
    const int32_t row = (int32_t)numbers[0] - 1, column = (int32_t)numbers[1] - 1;
    const hb_coordinate both[] = {{row, column, numbers[2]}, {column, row, reader->mirror * numbers[2]}};
    return hb_buffer_append(reader->coordinates, both,
                            reader->mirror && row != column ? sizeof both : sizeof *both);
}

static hb_status take_line(void *context, char *line, size_t length, int64_t number, bool *progress) {
    (void)length;
    market_reader *reader = context;
    line = hb_skip_blanks(line);
    if (reader->has_banner && (!*line || *line == '%')) {
        return HB_OK;
    }
    *progress = true;
    const hb_status status = reader->rows         ? take_value(reader, line)
                             : reader->has_banner ? take_shape(reader, line)
                                                  : take_banner(reader, line);
    return status == HB_OK ? HB_OK : HB_FAIL(status, "line %" PRId64 ": %s", number, hb_error());
}

hb_status hb_matrix_market_read(hb_arena *arena, hb_stream *stream, const hb_file *file, hb_split *split) {
    HB_SCOPED_ARENA(scratch);
    market_reader reader = {0};
    HB_TRY(hb_buffer_new(&scratch, &reader.coordinates));
    HB_TRY(hb_lines_read(stream, take_line, &reader));
    if (!reader.rows || reader.seen < reader.promised) {
        return HB_FAIL(HB_BAD_INPUT, "the file is cut off after %" PRId64 " values", reader.seen);
    }
    split->rows = reader.rows;
    split->cols = reader.cols;
    return hb_coordinates_finish(arena, reader.coordinates, file, split);
}
