#include "datasets/formats/detect.h"

#include "datasets/formats/arff.h"
#include "datasets/formats/arrays/readers.h"
#include "datasets/formats/arrays/to_split.h"
#include "datasets/formats/csv/read.h"
#include "datasets/formats/libsvm.h"
#include "datasets/formats/matrix_market.h"
#include "datasets/formats/npy.h"

#include <string.h>

/* A compression's extension may follow. */
static bool has_extension(const char *path, const char *extension) {
    const size_t length = strlen(extension);
    for (const char *dot = basename(path); (dot = strchr(dot, '.')); dot++) {
        if (strncasecmp(dot + 1, extension, length) == 0 && (!dot[1 + length] || dot[1 + length] == '.')) {
            return true;
        }
    }
    return false;
}

/* Leaves the split's format NULL if the stream is not an array. */
static hb_status read_array(hb_arena *arena, hb_stream *stream, const char *name, const hb_file *file,
                            hb_split *split) {
    static const struct {
        const char *extension;
        int width;
        char kind;
    } by_name[] = {
        {"fvecs", 4, 'f'}, {"bvecs", 1, 'u'}, {"fbin", 4, 'f'}, {"u8bin", 1, 'u'}, {"i8bin", 1, 'i'}};
    hb_array_layout layout;
    for (size_t i = 0; !hb_is_npy(stream) && i < HB_COUNT(by_name); i++) {
        if (has_extension(name, by_name[i].extension)) {
            split->format = by_name[i].extension;
            layout = (hb_array_layout){.kind = by_name[i].kind, .width = by_name[i].width};
            if (strstr(split->format, "vecs")) {
                return hb_vecs_to_split(arena, stream, &layout, file, split);
            }
            HB_TRY(hb_bin_read_header(stream, &layout));
            return hb_array_to_split(arena, stream, &layout, file, split);
        }
    }
    if (!hb_is_npy(stream) && !hb_is_idx(stream)) {
        return HB_OK;
    }
    split->format = hb_is_npy(stream) ? "npy" : "idx";
    HB_TRY((hb_is_npy(stream) ? hb_npy_read_header : hb_idx_read_header)(stream, &layout));
    return hb_array_to_split(arena, stream, &layout, file, split);
}

static hb_status refuse_other_formats(const hb_stream *stream) {
    static const char pickle[] = "a Python pickle; save the arrays with numpy.savez",
                      html[] = "a web page, not the data itself",
                      from_r[] = "an R data file; save the data frame with write.csv";
    static const char *const others[][2] = {
        {"PAR1\x15", "a Parquet file; convert it to CSV, as with pandas.read_parquet(FILE).to_csv(NEW)"},
        {"ARROW1",
         "an Arrow or Feather file; convert it to CSV, as with pandas.read_feather(FILE).to_csv(NEW)"},
        {"version https://git-lfs",
         "a Git LFS pointer, not the data itself; run `git lfs pull` in its repository"},
        {"\xd0\xcf\x11\xe0", "a spreadsheet workbook; save the sheet as CSV"},
        {"MATLAB 5.0 MAT", "a MATLAB file; save the matrix with writematrix"},
        {"MATLAB 7.3 MAT", "a MATLAB file; save the matrix with writematrix"},
        {"SQLite format 3", "an SQLite database; export the table as CSV"},
        {"PK\3\4", "a zip archive within another; unpack the outer one"},
        {"\x89HDF", "an HDF5 file within an archive; unpack it"},
        {"\x1f\x8b\x08", "compressed twice; unpack it once"},
        {"\x80\2", pickle},
        {"\x80\3", pickle},
        {"\x80\4\x95", pickle},
        {"\x80\5\x95", pickle},
        {"RDX2\n", from_r},
        {"RDX3\n", from_r},
        {"<!DOCTYPE html", html},
        {"<!doctype html", html},
        {"<html", html}};
    for (size_t i = 0; i < HB_COUNT(others); i++) {
        if (hb_stream_starts_with(stream, others[i][0], strlen(others[i][0]))) {
            return HB_FAIL(HB_BAD_INPUT, "this is %s", others[i][1]);
        }
    }
    return HB_OK;
}

static hb_status check_is_text(const hb_stream *stream) {
    if (hb_stream_starts_with(stream, "\xff\xfe", 2) || hb_stream_starts_with(stream, "\xfe\xff", 2)) {
        return HB_FAIL(HB_BAD_INPUT, "the text is UTF-16; give --encoding UTF-16");
    }
    if (memchr(stream->head->bytes, 0, stream->head->size)) {
        return HB_FAIL(
            HB_BAD_INPUT,
            "this is an unknown binary format, or text that needs --encoding, such as UTF-16LE. The formats "
            "are CSV, LIBSVM, ARFF, Matrix Market, .npy, .npz, HDF5, IDX, .fvecs, .bvecs, .fbin, .u8bin and "
            ".i8bin");
    }
    return HB_OK;
}

static hb_status read_text(hb_arena *arena, hb_stream *stream, const hb_file *file, hb_split *split) {
    bool is_arff, is_libsvm;
    if (hb_is_matrix_market(stream)) {
        split->format = "mtx";
        return hb_matrix_market_read(arena, stream, file, split);
    }
    HB_TRY(hb_is_arff(stream, &is_arff));
    if (is_arff) {
        split->format = "arff";
        return hb_arff_read(arena, stream, file, split);
    }
    HB_TRY(hb_is_libsvm(stream, file, &is_libsvm));
    split->format = is_libsvm ? "libsvm" : "csv";
    return (is_libsvm ? hb_libsvm_read : hb_csv_read)(arena, stream, file, split);
}

hb_status hb_detect_and_read(hb_arena *arena, hb_stream *stream, const char *name, const hb_file *file,
                             hb_split *split) {
    HB_SCOPED_ARENA(scratch);
    *split = (hb_split){0};
    HB_TRY(read_array(arena, stream, name, file, split));
    if (split->format) {
        return HB_OK;
    }
    HB_TRY(refuse_other_formats(stream));
    HB_TRY(file->request->encoding ? hb_stream_decode(&scratch, file->request->encoding, stream) : HB_OK);
    HB_TRY(check_is_text(stream));
    return read_text(arena, stream, file, split);
}
