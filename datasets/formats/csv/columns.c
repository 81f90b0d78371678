/* Which column of a table is the label, and which are left out. */
#include "datasets/formats/csv/layout.h"
#include "datasets/formats/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LISTED_HEADINGS = 12 };

bool hb_is_label_heading(const char *heading) {
    return strcasecmp(heading, "label") == 0 || strcasecmp(heading, "class") == 0 ||
           strcasecmp(heading, "target") == 0;
}

/* The column of exactly that heading, else the first that differs only in case, else NULL. */
static hb_column *find(const hb_layout *layout, const char *name) {
    hb_column *found = NULL;
    for (hb_column *column = layout->columns; *name && column < layout->columns + layout->width; column++) {
        if (strcmp(column->heading, name) == 0) {
            return column;
        }
        found = !found && strcasecmp(column->heading, name) == 0 ? column : found;
    }
    return found;
}

static hb_status no_such_column(const hb_layout *layout, const char *name) {
    if (!layout->header_line) {
        return HB_FAIL(HB_BAD_INPUT, "no column is headed \"%s\": there is no header", name);
    }
    hb_set_error("no column is headed \"%s\"; line %" PRId64 " has", name, layout->header_line);
    for (int64_t i = 0; i < hb_min(layout->width, LISTED_HEADINGS); i++) {
        hb_set_error("%s%s \"%s\"", hb_error(), i ? "," : "", hb_text_quotable(layout->columns[i].heading));
    }
    return HB_FAIL(HB_BAD_INPUT, "%s%s", hb_error(), layout->width > LISTED_HEADINGS ? ", ..." : "");
}

static hb_status ignore_columns(const hb_file *file, hb_layout *layout) {
    HB_SCOPED_ARENA(scratch);
    char *rest;
    HB_TRY(hb_arena_printf(&scratch, &rest, "%s",
                           file->request->ignore_columns ? file->request->ignore_columns : ""));
    while (rest && *rest) {
        const char *name = strsep(&rest, ",");
        hb_column *column = find(layout, name + strspn(name, " "));
        if (column) {
            column->role = HB_COLUMN_IGNORED;
        } else if (!file->train) {
            return no_such_column(layout, name);
        }
    }
    return HB_OK;
}

static int64_t count_features(const hb_layout *layout) {
    int64_t count = 0;
    for (int64_t i = 0; i < layout->width; i++) {
        count += layout->columns[i].role == HB_COLUMN_FEATURE;
    }
    return count;
}

static hb_status take_label(hb_layout *layout, hb_column *column, const char *reason) {
    if (column) {
        column->role = HB_COLUMN_LABEL;
        layout->label_reason = reason;
    }
    return HB_OK;
}

static hb_status infer_label(const hb_file *file, hb_layout *layout, bool last_resort) {
    hb_column *headed = NULL, *text = NULL, *last = NULL;
    for (hb_column *column = layout->columns; column < layout->columns + layout->width; column++) {
        if (column->role != HB_COLUMN_FEATURE) {
            continue;
        }
        if (hb_is_label_heading(column->heading) && headed) {
            return HB_FAIL(HB_BAD_INPUT,
                           "line %" PRId64 ": \"%s\" or \"%s\" could be the label; choose with "
                           "--label-column, and leave the other out with --ignore-columns",
                           layout->header_line, headed->heading, column->heading);
        }
        headed = hb_is_label_heading(column->heading) ? column : headed;
        /* With a second column of text the reader stops at that one, whichever is taken here. */
        text = column->is_text && !text ? column : text;
        last = column;
    }
    if (headed || text) {
        return take_label(layout, headed ? headed : text, headed ? "by its heading" : "the only text");
    }
    layout->unmarked = true;
    return take_label(layout, last_resort || file->labels_only ? last : NULL, "the last column");
}

static hb_status choose_label(const hb_file *file, hb_layout *layout) {
    const hb_dataset_request *request = file->request;
    /* Test rows may come without labels: then they have no column to spare. */
    const bool unlabelled = file->train && count_features(layout) == file->train->cols;
    if (request->label_column && strcmp(request->label_column, "none") == 0) {
        return HB_OK;
    }
    if (request->label_column) {
        hb_column *column = find(layout, request->label_column);
        return column || unlabelled ? take_label(layout, column, "as asked")
                                    : no_such_column(layout, request->label_column);
    }
    if (request->label_index && !unlabelled) {
        if (request->label_index < 1 || request->label_index > layout->width) {
            return HB_FAIL(HB_BAD_INPUT, "--label-index is %" PRId64 ", and there are %" PRId64 " columns",
                           request->label_index, layout->width);
        }
        return take_label(layout, &layout->columns[request->label_index - 1], "as asked");
    }
    return infer_label(file, layout,
                       file->train
                           ? file->train->labels.ids && count_features(layout) == file->train->cols + 1
                           : request->last_column_is_label && !request->labels);
}

hb_status hb_layout_choose_columns(const hb_file *file, hb_layout *layout) {
    HB_TRY(ignore_columns(file, layout));
    HB_TRY(choose_label(file, layout));
    layout->features = count_features(layout);
    if (file->labels_only && (layout->features || !layout->label_reason)) {
        return HB_FAIL(HB_BAD_INPUT, "labels must be one column, not %" PRId64, layout->width);
    }
    if (!file->labels_only && !layout->features) {
        return HB_FAIL(HB_BAD_INPUT, "no column is left for the features");
    }
    return HB_OK;
}

/* Writes `columns 1-3 ("a" to "c"), 5 ("e")`. */
static void list_columns(FILE *note, const hb_layout *layout, hb_column_role role, const char *title) {
    const hb_column *columns = layout->columns;
    for (int64_t first = 0, runs = 0; first < layout->width; first++) {
        if (columns[first].role != role) {
            continue;
        }
        int64_t last = first;
        while (last + 1 < layout->width && columns[last + 1].role == role) {
            last++;
        }
        fprintf(note, "%s%s %" PRId64, runs ? "," : title,
                runs           ? ""
                : last > first ? " columns"
                               : " column",
                first + 1);
        if (last > first) {
            fprintf(note, "-%" PRId64, last + 1);
        }
        if (*columns[first].heading) {
            fprintf(note, " (\"%s%s%s\")", hb_text_quotable(columns[first].heading),
                    last > first ? "\" to \"" : "",
                    last > first ? hb_text_quotable(columns[last].heading) : "");
        }
        first = last;
        runs++;
    }
}

hb_status hb_layout_describe(hb_arena *arena, const hb_layout *layout, const char **note) {
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (!stream) {
        return HB_FAIL(HB_NO_MEMORY, "out of host memory");
    }
    list_columns(stream, layout, HB_COLUMN_FEATURE, "features:");
    list_columns(stream, layout, HB_COLUMN_LABEL, "; label:");
    fprintf(stream, "%s%s", layout->label_reason ? ", " : "; no label column",
            layout->label_reason ? layout->label_reason : "");
    list_columns(stream, layout, HB_COLUMN_IGNORED, "; ignored:");
    list_columns(stream, layout, HB_COLUMN_ROW_NUMBER, "; left out as row numbers:");
    if (layout->header_line) {
        fprintf(stream, "; header: line %" PRId64, layout->header_line);
    }
    if (layout->title_rows) {
        fprintf(stream, "; title rows skipped: %d", layout->title_rows);
    }
    if (layout->unit_rows) {
        fprintf(stream, "; rows skipped under the header: %d", layout->unit_rows);
    }
    fclose(stream);
    *note = text;
    return text ? hb_arena_own(arena, text, free) : HB_FAIL(HB_NO_MEMORY, "out of host memory");
}
