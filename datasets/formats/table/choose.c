#include "datasets/formats/table/choose.h"

#include "datasets/formats/table/follow.h"
#include "datasets/formats/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

enum { LISTED_HEADINGS = 12 };

/* With fewer rows, values may count or all differ by chance. */
enum { TELLING_ROWS = 10 };

/* The column of exactly that heading, else the first that differs only in case, else NULL. */
static hb_column *find(const hb_table *table, const char *name) {
    hb_column *found = NULL;
    for (hb_column *column = table->columns; *name && column < table->columns + table->width; column++) {
        if (strcmp(column->heading, name) == 0) {
            return column;
        }
        found = !found && strcasecmp(column->heading, name) == 0 ? column : found;
    }
    return found;
}

static hb_status no_such_column(const hb_table *table, const char *name) {
    if (!table->header_line) {
        return HB_FAIL(HB_BAD_INPUT,
                       "no column is headed \"%s\": there is no header; name a column by its number", name);
    }
    hb_set_error("no column is headed \"%s\"; line %" PRId64 " has", name, table->header_line);
    for (int64_t i = 0; i < hb_min(table->width, LISTED_HEADINGS); i++) {
        hb_set_error("%s%s \"%s\"", hb_error(), i ? "," : "", hb_text_quotable(table->columns[i].heading));
    }
    return HB_FAIL(HB_BAD_INPUT, "%s%s", hb_error(), table->width > LISTED_HEADINGS ? ", ..." : "");
}

/* A heading wins over a number. *keep_all is set by the name `none`. */
static hb_status ignore_columns(const hb_file *file, bool by_number, hb_table *table, bool *keep_all) {
    HB_SCOPED_ARENA(scratch);
    char *rest;
    HB_TRY(hb_arena_printf(&scratch, &rest, "%s",
                           file->request->ignore_columns ? file->request->ignore_columns : ""));
    while (rest && *rest) {
        const char *name = strsep(&rest, ",");
        name += strspn(name, " ");
        hb_column *column = find(table, name);
        const int64_t number = name[strspn(name, "0123456789")] ? 0 : strtoll(name, NULL, 10);
        if (column && column->slot >= 0) {
            continue; /* a feature of the training rows, which have another column of this name or number */
        }
        if (column || (by_number && number >= 1 && number <= table->width)) {
            (column ? column : &table->columns[number - 1])->role = HB_COLUMN_IGNORED;
        } else if (strcmp(name, "none") == 0) {
            *keep_all = true;
        } else if (!file->train) {
            return number
                       ? HB_FAIL(HB_BAD_INPUT, "--ignore-columns has %s, and there are %" PRId64 " columns",
                                 name, table->width)
                       : no_such_column(table, name);
        }
    }
    return HB_OK;
}

static hb_status take_label(hb_table *table, hb_column *column, const char *reason) {
    if (column) {
        column->role = HB_COLUMN_LABEL;
        table->label = column;
        table->label_reason = reason;
    }
    return HB_OK;
}

static hb_status take_asked_label(const hb_file *file, hb_table *table) {
    const hb_dataset_request *request = file->request;
    /* Test rows may come without labels: then they have no column to spare. */
    const bool unlabelled = file->train && hb_table_count(table, HB_COLUMN_FEATURE) == file->train->cols;
    if (request->label_column) {
        hb_column *column = find(table, request->label_column);
        return column || unlabelled ? take_label(table, column, "as asked")
                                    : no_such_column(table, request->label_column);
    }
    if (!request->label_index || unlabelled) {
        return HB_OK;
    }
    if (request->label_index < 1 || request->label_index > table->width) {
        return HB_FAIL(HB_BAD_INPUT, "--label-index is %" PRId64 ", and there are %" PRId64 " columns",
                       request->label_index, table->width);
    }
    return take_label(table, &table->columns[request->label_index - 1], "as asked");
}

static bool is_one_of(const char *heading, const char *const *names) {
    while (*names && strcasecmp(heading, *names) != 0) {
        names++;
    }
    return *names != NULL;
}

/* As in user_id, Sample ID or PassengerId, but not grid or ACID. */
static bool ends_in_id(const char *heading) {
    const size_t length = strlen(heading);
    if (length < 3 || strcasecmp(heading + length - 2, "id") != 0) {
        return false;
    }
    const unsigned char before = heading[length - 3];
    return strchr("_ .-", before) || (islower(before) && heading[length - 2] == 'I');
}

/* The heading suggests it, and the values, which are whole numbers or words that hardly recur, bear it out.
 */
static bool identifies_rows(const hb_table *table, const hb_column *column) {
    static const char *const sure[] = {"id", "rownames", "row.names", "rowid", "row_id", NULL};
    static const char *const likely[] = {"index", "idx", "row", "name", "#", NULL};
    const int rows = table->record_count;
    const bool is_sure = is_one_of(column->heading, sure);
    if (!is_sure &&
        (rows < TELLING_ROWS || !(is_one_of(column->heading, likely) || ends_in_id(column->heading)))) {
        return false;
    }
    const hb_column_survey survey = hb_table_survey(table, column);
    return survey.whole + survey.texts == rows &&
           (10 * survey.distinct >= 9 * rows || (is_sure && column == table->columns && !column->is_text));
}

/* Columns that are left out unasked must leave the test rows as many features as the training rows have. */
static int64_t spare_features(const hb_file *file, const hb_table *table) {
    return hb_table_count(table, HB_COLUMN_FEATURE) -
           (file->train && !file->labels_only ? file->train->cols : 1);
}

static void leave_out_identifiers(const hb_file *file, hb_table *table) {
    int64_t spare = spare_features(file, table);
    for (hb_column *column = table->columns; spare > 0 && column < table->columns + table->width; column++) {
        if (column->role == HB_COLUMN_FEATURE && column->slot < 0 && identifies_rows(table, column)) {
            column->role = HB_COLUMN_ROW_NUMBER;
            spare--;
        }
    }
}

/* Only a count from 0 or 1 in the first column: years and time stamps rise by one too. */
static void leave_out_counter(const hb_file *file, hb_table *table) {
    static const char *const coordinates[] = {"t", "time", NULL};
    hb_column *first = table->columns, *end = first + table->width;
    while (first < end && first->role != HB_COLUMN_FEATURE) {
        first++;
    }
    if (first == end || first->slot >= 0 || table->record_count < TELLING_ROWS ||
        spare_features(file, table) + file->labels_only < 1 || is_one_of(first->heading, coordinates) ||
        strcmp(first->heading, "x") == 0) { /* R heads row numbers with a capital X */
        return;
    }
    const double start = hb_text_to_double(hb_cell_at(table->records, first - table->columns).text);
    if ((start == 0 || start == 1) && hb_table_survey(table, first).counts) {
        first->role = HB_COLUMN_COUNTER;
        table->counter = first;
    }
}

/* The number of values in a column of whole numbers or booleans that recur as classes do, or else 0. */
static int count_classes(const hb_table *table, const hb_column *column) {
    const hb_column_survey survey = hb_table_survey(table, column);
    const int rows = table->record_count;
    return survey.whole + survey.booleans == rows && 2 * survey.distinct <= rows ? survey.distinct : 0;
}

/* Text that is not last may as well be a sex, a date or a name, beside a label that is a number. */
static bool is_doubtful_label(const hb_table *table, const hb_column *text, const hb_column *last) {
    enum { MANY = 5 };
    if (!table->records) {
        return true;
    }
    const int rows = table->record_count, distinct = hb_table_survey(table, text).distinct;
    const unsigned char initial = *hb_cell_at(table->records, text - table->columns).text;
    if (isdigit(initial) || initial == '$' || (rows >= TELLING_ROWS && 2 * distinct > rows)) {
        return true;
    }
    /* Many classes in front of columns that are all counts: then the last is no different from its neighbour.
     */
    const int last_classes = count_classes(table, last);
    return last_classes > 1 && !(text == table->columns && distinct >= MANY && last_classes >= MANY &&
                                 count_classes(table, last - 1) >= MANY);
}

static hb_status take_text_label(const hb_file *file, hb_table *table, hb_column *text,
                                 const hb_column *last) {
    if (text == last || file->train || file->request->labels || !is_doubtful_label(table, text, last)) {
        return take_label(table, text, "the only text");
    }
    const int64_t index = text - table->columns;
    return HB_FAIL(HB_BAD_INPUT,
                   "%s is text, but may not be the label. If it is, give --label-index %" PRId64
                   "; if not, leave it out with --ignore-columns %" PRId64,
                   hb_table_name(table, index).text, index + 1, index + 1);
}

/* A column of True and False is the label before a last column that cannot hold classes. */
static hb_column *last_resort(const hb_table *table, hb_column *last) {
    hb_column *boolean = NULL;
    int booleans = 0;
    for (hb_column *column = table->columns; table->records && column < last; column++) {
        if (column->role == HB_COLUMN_FEATURE &&
            hb_cell_at(table->records, column - table->columns).kind == HB_CELL_BOOLEAN) {
            boolean = column;
            booleans++;
        }
    }
    const hb_column_survey survey = booleans == 1 ? hb_table_survey(table, last) : (hb_column_survey){0};
    return booleans == 1 && survey.whole + survey.booleans < table->record_count ? boolean : last;
}

static hb_status infer_label(const hb_file *file, hb_table *table) {
    hb_column *headed = NULL, *text = NULL, *last = NULL;
    int64_t texts = 0;
    for (hb_column *column = table->columns; column < table->columns + table->width; column++) {
        if (column->role != HB_COLUMN_FEATURE || column->slot >= 0) {
            continue;
        }
        if (hb_is_label_heading(column->heading) && headed) {
            return HB_FAIL(HB_BAD_INPUT,
                           "line %" PRId64 ": \"%s\" or \"%s\" could be the label; choose with "
                           "--label-column, and leave the other out with --ignore-columns",
                           table->header_line, headed->heading, column->heading);
        }
        headed = hb_is_label_heading(column->heading) ? column : headed;
        text = column->is_text ? column : text;
        texts += column->is_text;
        last = column;
    }
    if (headed) {
        return take_label(table, headed, "by its heading");
    }
    if (table->last_is_nominal && last == &table->columns[table->width - 1] && !file->request->labels) {
        return take_label(table, last, "the last attribute");
    }
    if (text) { /* with more columns of text, the reader stops at the first */
        return texts == 1 ? take_text_label(file, table, text, last)
                          : take_label(table, text, "the last text");
    }
    const bool needed = file->train ? file->train->labels.ids && spare_features(file, table) >= 1
                                    : file->request->last_column_is_label && !file->request->labels;
    hb_column *label = last && (needed || file->labels_only) ? last_resort(table, last) : NULL;
    table->unmarked = true;
    return take_label(table, label, label == last ? "the last column" : "the only one of true and false");
}

static hb_status choose_roles(const hb_file *file, hb_following following, hb_table *table) {
    const hb_dataset_request *request = file->request;
    bool keep_all = false;
    HB_TRY(ignore_columns(file, following == HB_FOLLOWS_NOTHING, table, &keep_all));
    if (!table->label && !hb_option_is(request->label_column, "none")) {
        HB_TRY(take_asked_label(file, table));
    }
    if (!keep_all) {
        leave_out_identifiers(file, table);
    }
    if (!table->label && !request->label_column) {
        HB_TRY(infer_label(file, table));
    }
    if (!keep_all) {
        leave_out_counter(file, table);
    }
    return HB_OK;
}

hb_status hb_table_choose(const hb_file *file, hb_table *table) {
    hb_following following = HB_FOLLOWS_NOTHING;
    for (int64_t i = 0; i < table->width; i++) {
        table->columns[i].slot = -1;
    }
    if (file->train && file->train->table && !file->labels_only) {
        HB_TRY(hb_table_follow(file->train->table, table, &following));
    }
    HB_TRY(following == HB_FOLLOWS_PLACES ? HB_OK : choose_roles(file, following, table));
    table->features = following == HB_FOLLOWS_NOTHING ? 0 : file->train->table->features;
    for (hb_column *column = table->columns; column < table->columns + table->width; column++) {
        if (column->role == HB_COLUMN_FEATURE && column->slot < 0) {
            column->slot = (int32_t)table->features++;
        }
    }
    if (table->counter) {
        table->columns[table->counter - table->columns].slot = (int32_t)table->features;
    }
    if (file->labels_only && (table->features || !table->label)) {
        return HB_FAIL(HB_BAD_INPUT, "labels must be one column, not %" PRId64, table->width);
    }
    if (!file->labels_only && !table->features) {
        return HB_FAIL(HB_BAD_INPUT, "no column is left for the features");
    }
    return HB_OK;
}
