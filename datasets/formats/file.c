#include "datasets/formats/file.h"

#include "datasets/formats/containers/members.h"
#include "datasets/formats/containers/scipy.h"
#include "datasets/formats/detect.h"
#include "datasets/formats/table/table.h"
#include "datasets/formats/text.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

size_t hb_file_path_length(const char *path) {
    if (access(path, F_OK) == 0 || errno != ENOENT) {
        return strlen(path);
    }
    for (const char *colon = path; (colon = strchr(colon, ':')); colon++) {
        char file[PATH_MAX];
        snprintf(file, sizeof file, "%.*s", (int)(colon - path), path);
        if (access(file, F_OK) == 0) {
            return (size_t)(colon - path);
        }
    }
    return 0;
}

hb_status hb_check_text_options(const char *header, const char *decimal) {
    if (header && !hb_option_is(header, "yes") && !hb_option_is(header, "no")) {
        return HB_FAIL(HB_BAD_INPUT, "--header: '%s' is not yes or no", header);
    }
    if (decimal && !hb_option_is(decimal, "point") && !hb_option_is(decimal, "comma")) {
        return HB_FAIL(HB_BAD_INPUT, "--decimal: '%s' is not point or comma", decimal);
    }
    return HB_OK;
}

/* A heading shows only as one label too many. It is pandas' 0, or a word that is never used again. */
static bool starts_with_heading(const hb_split *labels, int64_t rows) {
    if (labels->rows != rows + 1 || !labels->table || labels->table->header_line) {
        return false;
    }
    bool heading = isnan(hb_text_to_double(labels->labels.names[0]));
    for (int64_t row = 1; heading && row < labels->rows; row++) {
        heading = labels->labels.ids[row] != 0;
    }
    return heading || strcmp(labels->labels.names[0], "0") == 0;
}

static hb_status attach_labels(const hb_split *labels, hb_split *split) {
    const bool headed = starts_with_heading(labels, split->rows);
    if (!labels->labels.ids) {
        return HB_FAIL(HB_BAD_INPUT, "labels must be an array or a column of text");
    }
    if (labels->rows - headed != split->rows) {
        return HB_FAIL(HB_BAD_INPUT, "there are %" PRId64 " labels for %" PRId64 " rows", labels->rows,
                       split->rows);
    }
    split->labels = labels->labels;
    split->labels.ids += headed;
    return HB_OK;
}

static hb_status read_member(hb_arena *arena, const hb_container *container, const hb_file *file,
                             const char *name, hb_split *split) {
    HB_SCOPED_ARENA(scratch);
    hb_stream stream;
    HB_TRY(hb_about(name, container->open(&scratch, file, name, &stream)));
    HB_TRY(hb_about(name, hb_detect_and_read(arena, &stream, name, file, split)));
    split->format = container->format                   ? container->format
                    : strcmp(split->format, "npy") == 0 ? "npz"
                                                        : split->format;
    return HB_OK;
}

static hb_status add_note(hb_arena *arena, hb_split *split, const char *title, const char *text) {
    return text ? hb_arena_printf(arena, (char **)&split->note, "%s%s%s%s", split->note ? split->note : "",
                                  split->note ? "; " : "", title, hb_text_quotable(text))
                : HB_OK;
}

static hb_status add_member_labels(hb_arena *arena, const hb_container *container, const hb_file *file,
                                   const char *name, hb_split *split) {
    const hb_file of_labels = {file->path, file->bundled,
                               &(hb_dataset_request){.encoding = file->request->encoding},
                               .labels_only = true};
    hb_split labels = {0};
    if (read_member(arena, container, &of_labels, name, &labels) != HB_OK ||
        hb_about(name, attach_labels(&labels, split)) != HB_OK) {
        return HB_FAIL(HB_BAD_INPUT, "%s; to read the rows alone, name their member as FILE:NAME",
                       hb_error());
    }
    return add_note(arena, split, "labels: member ", name);
}

/* Members that are not asked for by name go by the usual names, and then the rows bring their labels along.
 */
static hb_status read_container(hb_arena *arena, const hb_container *container, const hb_file *file,
                                const char *asked, hb_split *split) {
    HB_SCOPED_ARENA(scratch);
    hb_members members = {0};
    HB_TRY(hb_buffer_new(&scratch, &members.names));
    HB_TRY(container->list(&scratch, file, &members));
    if (!asked && container == &hb_zip && hb_member_named(&members, "format.npy") &&
        hb_member_named(&members, "shape.npy")) {
        return hb_scipy_read(arena, file, split);
    }
    const bool has_test = hb_member_for(&members, HB_TEST_ROWS),
               testing = file->train && (has_test || hb_member_for(&members, HB_TEST_LABELS));
    const char *rows = hb_member_for(&members, testing ? HB_TEST_ROWS : HB_TRAIN_ROWS),
               *labels = hb_member_for(&members, testing ? HB_TEST_LABELS : HB_TRAIN_LABELS);
    const char *usual = file->labels_only ? labels : rows;
    const char *name = asked ? hb_member_named(&members, asked) : usual ? usual : hb_member_alone(&members);
    if (!name) {
        return hb_members_refuse(&members, file->path, asked);
    }
    HB_TRY(read_member(arena, container, file, name, split));
    HB_TRY(add_note(arena, split, "rows: member ", name));
    if (name == rows && !asked && !file->labels_only) {
        const bool wanted = !(file->train ? file->request->test_labels : file->request->labels) &&
                            !hb_option_is(file->request->label_column, "none");
        split->has_test = has_test && !testing;
        HB_TRY(labels && wanted && !split->labels.ids
                   ? add_member_labels(arena, container, file, labels, split)
                   : HB_OK);
    }
    return add_note(arena, split, "", members.note);
}

static hb_status read_any(hb_arena *arena, const hb_file *given, hb_split *split) {
    HB_SCOPED_ARENA(scratch);
    hb_file file = *given;
    const size_t length = file.bundled ? 0 : hb_file_path_length(file.path);
    const char *member = length && file.path[length] ? file.path + length + 1 : NULL;
    hb_stream stream;
    HB_TRY(member ? hb_arena_printf(&scratch, (char **)&file.path, "%.*s", (int)length, file.path) : HB_OK);
    HB_TRY(file.bundled ? hb_stream_open_embedded(&scratch, file.bundled, &stream)
                        : hb_stream_open(&scratch, file.path, &stream));
    const hb_container *container = hb_stream_starts_with(&stream, "PK\3\4", 4)        ? &hb_zip
                                    : hb_stream_starts_with(&stream, "\x89HDF\r\n", 6) ? &hb_hdf5
                                                                                       : NULL;
    if (!container) {
        return member ? HB_FAIL(HB_BAD_INPUT, "only zip archives and HDF5 files have members")
                      : hb_detect_and_read(arena, &stream, file.path, &file, split);
    }
    if (stream.size < 0 && !(file.bundled && container == &hb_zip)) {
        return HB_FAIL(HB_BAD_INPUT, "a zip archive or an HDF5 file cannot come compressed or through a "
                                     "pipe; save it as a plain file");
    }
    return read_container(arena, container, &file, member, split);
}

hb_status hb_file_read(hb_arena *arena, const hb_file *file, hb_split *split) {
    return hb_about(file->path, read_any(arena, file, split));
}

hb_status hb_file_read_labels(hb_arena *arena, const hb_file *file, hb_split *split) {
    const hb_file of_labels = {file->path, file->bundled,
                               &(hb_dataset_request){.encoding = file->request->encoding}, file->train,
                               .labels_only = true};
    hb_split labels = {0};
    HB_TRY(hb_file_read(arena, &of_labels, &labels));
    return hb_about(file->path, attach_labels(&labels, split));
}
