#include "datasets/formats/file.h"

#include "datasets/classes.h"
#include "datasets/formats/array.h"
#include "datasets/formats/csv/read.h"
#include "datasets/formats/libsvm.h"
#include "datasets/formats/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef hb_status array_reader(hb_arena *, hb_stream *, hb_npy_type, hb_npy_array *);

static bool has_extension(const char *path, const char *extension) {
    const char *found = strcasestr(basename(path), extension);
    return found && (!found[strlen(extension)] || found[strlen(extension)] == '.');
}

/* Content decides, except for the formats that have no signature. NULL for text. */
static array_reader *find_array_reader(const char *path, const hb_stream *stream, const char **format) {
    const struct {
        bool matches;
        const char *format;
        array_reader *read;
    } readers[] = {
        {hb_is_npy(stream), "npy", hb_read_npy},
        {has_extension(path, ".fvecs"), "fvecs", hb_read_fvecs},
        {has_extension(path, ".bvecs"), "bvecs", hb_read_bvecs},
        {hb_is_idx(stream), "idx", hb_read_idx},
    };
    for (size_t i = 0; i < HB_COUNT(readers); i++) {
        if (readers[i].matches) {
            *format = readers[i].format;
            return readers[i].read;
        }
    }
    return NULL;
}

static hb_status check_is_text(const hb_stream *stream) {
    if (hb_stream_starts_with(stream, "\xff\xfe", 2) || hb_stream_starts_with(stream, "\xfe\xff", 2)) {
        return HB_FAIL(HB_BAD_INPUT, "the text is UTF-16; save it as CSV in UTF-8");
    }
    if (hb_stream_starts_with(stream, "PK\3\4", 4) || hb_stream_starts_with(stream, "\xd0\xcf\x11\xe0", 4)) {
        return HB_FAIL(HB_BAD_INPUT, "this is a spreadsheet workbook or a zip archive such as .npz; "
                                     "save the sheet as CSV, or unpack the archive");
    }
    if (memchr(stream->head->bytes, 0, stream->head->size)) {
        return HB_FAIL(HB_BAD_INPUT, "this is UTF-16 text or an unknown binary format; "
                                     "CSV and LIBSVM text in UTF-8, .npy, IDX, .fvecs and .bvecs are read");
    }
    return HB_OK;
}

static hb_status take_features(const hb_npy_array *array, hb_split *split) {
    split->values = array->values;
    split->cols = array->cols;
    if (array->cols < 1 || array->cols > HB_MAX_COLUMNS) {
        return HB_FAIL(HB_BAD_INPUT, "there are %" PRId64 " columns; from 1 to %d are read", array->cols,
                       HB_MAX_COLUMNS);
    }
    for (int64_t i = 0; i < array->rows * array->cols; i++) {
        if (!isfinite(split->values[i])) {
            return HB_FAIL(HB_BAD_INPUT, "row %" PRId64 ", column %" PRId64 ": the value is %s",
                           i / array->cols + 1, i % array->cols + 1,
                           isnan(split->values[i]) ? "NaN" : "infinite or beyond float32");
        }
    }
    return HB_OK;
}

static hb_status take_labels(hb_arena *arena, const hb_npy_array *array, hb_split *split) {
    if (array->cols != 1) {
        return HB_FAIL(HB_BAD_INPUT, "labels must be one column, not %" PRId64, array->cols);
    }
    hb_label_list *list;
    HB_TRY(hb_label_list_new(arena, &list));
    for (int64_t row = 0; row < array->rows; row++) {
        const hb_status status = hb_label_list_add_number(list, ((const double *)array->values)[row]);
        if (status != HB_OK) {
            return HB_FAIL(status, "row %" PRId64 ": %s", row + 1, hb_error());
        }
    }
    split->labels = hb_label_list_finish(list);
    return HB_OK;
}

static hb_status read_any(hb_arena *arena, const hb_file *file, hb_split *split) {
    HB_SCOPED_ARENA(scratch);
    hb_stream stream;
    HB_TRY(file->bundled ? hb_stream_open_embedded(&scratch, file->bundled, &stream)
                         : hb_stream_open(&scratch, file->path, &stream));
    *split = (hb_split){.format = "csv"};
    array_reader *read = find_array_reader(file->path, &stream, &split->format);
    if (!read) {
        bool is_libsvm;
        HB_TRY(check_is_text(&stream));
        HB_TRY(hb_is_libsvm(&stream, file, &is_libsvm));
        return is_libsvm ? hb_libsvm_read(arena, &stream, split) : hb_csv_read(arena, &stream, file, split);
    }
    hb_npy_array array;
    HB_TRY(file->labels_only ? read(&scratch, &stream, HB_NPY_FLOAT64, &array)
                             : read(arena, &stream, HB_NPY_FLOAT32, &array));
    split->rows = array.rows;
    if (!split->rows) {
        return HB_FAIL(HB_BAD_INPUT, "the array has no rows");
    }
    return file->labels_only ? take_labels(arena, &array, split) : take_features(&array, split);
}

hb_status hb_file_read(hb_arena *arena, const hb_file *file, hb_split *split) {
    return hb_about(file->path, read_any(arena, file, split));
}

/* Above a column of words, a heading shows only as one line too many whose word is never used again. */
static bool starts_with_heading(const hb_split *labels, int64_t rows) {
    bool heading =
        labels->rows == rows + 1 && labels->labels.names && isnan(hb_text_to_double(labels->labels.names[0]));
    for (int64_t row = 1; heading && row < labels->rows; row++) {
        heading = labels->labels.ids[row] != 0;
    }
    return heading;
}

hb_status hb_file_read_labels(hb_arena *arena, const char *path, hb_split *split) {
    hb_split read;
    HB_TRY(hb_file_read(
        arena, &(hb_file){.path = path, .request = &(hb_dataset_request){0}, .labels_only = true}, &read));
    if (starts_with_heading(&read, split->rows)) {
        read.labels.ids++;
    } else if (read.rows != split->rows) {
        return HB_FAIL(HB_BAD_INPUT, "%s: there are %" PRId64 " labels for %" PRId64 " rows", path, read.rows,
                       split->rows);
    }
    split->labels = read.labels;
    return HB_OK;
}
