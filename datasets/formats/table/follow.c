#include "datasets/formats/table/follow.h"

#include "datasets/formats/text.h"

#include <inttypes.h>
#include <stdlib.h>

static void adopt(const hb_column *twin, hb_table *test, hb_column *column) {
    column->role = twin->role == HB_COLUMN_COUNTER ? HB_COLUMN_ROW_NUMBER : twin->role;
    column->slot = twin->role == HB_COLUMN_FEATURE ? twin->slot : -1;
    if (twin->role == HB_COLUMN_LABEL) {
        test->label = column;
        test->label_reason = "as in the training rows";
    }
}

/* Equal headings stay in their order, so that they pair up from left to right. */
static int by_heading(const void *left, const void *right) {
    const hb_column *a = *(hb_column *const *)left, *b = *(hb_column *const *)right;
    const int order = strcasecmp(a->heading, b->heading);
    return order ? order : (a > b) - (a < b);
}

/* The columns that hold values, sorted. */
static hb_status sort_columns(hb_arena *arena, const hb_table *table, hb_column ***sorted, int64_t *count) {
    HB_TRY(hb_arena_alloc(arena, table->width, sizeof(hb_column *), sorted));
    *count = 0;
    for (hb_column *column = table->columns; column < table->columns + table->width; column++) {
        if (column->role != HB_COLUMN_MARGIN && (*column->heading || column->role != HB_COLUMN_ROW_NUMBER)) {
            (*sorted)[(*count)++] = column;
        }
    }
    qsort(*sorted, (size_t)*count, sizeof(hb_column *), by_heading);
    return HB_OK;
}

static hb_status follow_headings(const hb_table *train, hb_table *test, hb_following *following) {
    HB_SCOPED_ARENA(scratch);
    hb_column **theirs, **ours;
    int64_t their_count, our_count;
    HB_TRY(sort_columns(&scratch, train, &theirs, &their_count));
    HB_TRY(sort_columns(&scratch, test, &ours, &our_count));
    /* The first pass only looks for every feature. */
    for (int pass = 0; pass < 2; pass++) {
        for (int64_t i = 0, next = 0; i < their_count; i++) {
            while (next < our_count && strcasecmp(ours[next]->heading, theirs[i]->heading) < 0) {
                next++;
            }
            const bool found = next < our_count && strcasecmp(ours[next]->heading, theirs[i]->heading) == 0;
            if (!found && theirs[i]->role == HB_COLUMN_FEATURE) {
                return HB_OK;
            }
            if (found && pass) {
                adopt(theirs[i], test, ours[next]);
            }
            next += found;
        }
    }
    *following = HB_FOLLOWS_HEADINGS;
    return HB_OK;
}

static bool could_be(const hb_column *twin, const hb_table *test, const hb_column *column) {
    if (twin->role == HB_COLUMN_ROW_NUMBER || twin->role == HB_COLUMN_COUNTER) {
        const hb_column_survey survey = hb_table_survey(test, column);
        return survey.whole + survey.texts == test->record_count &&
               10 * survey.distinct >= 9 * test->record_count;
    }
    return twin->role == HB_COLUMN_IGNORED || twin->is_text == column->is_text;
}

/* Pairs the test table's columns with the training table's, less those whose role has its bit in `absent`.
   Says whether they fit, and gives them their roles if `apply`. */
static bool follow_places(const hb_table *train, hb_table *test, unsigned absent, bool apply) {
    hb_column *column = test->columns, *end = column + test->width;
    while (column < end && column->role == HB_COLUMN_MARGIN) {
        column++;
    }
    for (const hb_column *twin = train->columns; twin < train->columns + train->width; twin++) {
        if ((absent | 1U << HB_COLUMN_MARGIN) & 1U << twin->role) {
            continue;
        }
        if (column == end || !could_be(twin, test, column)) {
            return false;
        }
        if (apply) {
            adopt(twin, test, column);
        }
        column++;
    }
    return column == end;
}

hb_status hb_table_follow(const hb_table *train, hb_table *test, hb_following *following) {
    enum {
        LABEL = 1U << HB_COLUMN_LABEL,
        NUMBERS = 1U << HB_COLUMN_ROW_NUMBER | 1U << HB_COLUMN_COUNTER,
        OTHERS = NUMBERS | 1U << HB_COLUMN_IGNORED,
    };
    static const unsigned absences[] = {0, LABEL, NUMBERS, NUMBERS | LABEL, OTHERS, OTHERS | LABEL};
    *following = HB_FOLLOWS_NOTHING;
    if (test->header_line) {
        return train->header_line ? follow_headings(train, test, following) : HB_OK;
    }
    for (size_t i = 0; i < HB_COUNT(absences) && *following == HB_FOLLOWS_NOTHING; i++) {
        if (follow_places(train, test, absences[i], false) && follow_places(train, test, absences[i], true)) {
            *following = HB_FOLLOWS_PLACES;
        }
    }
    return HB_OK;
}

static bool has_heading(const hb_table *table, const char *heading) {
    for (int64_t i = 0; i < table->width; i++) {
        if (strcasecmp(table->columns[i].heading, heading) == 0) {
            return true;
        }
    }
    return false;
}

hb_status hb_table_check_headings(const hb_table *train, const hb_table *test) {
    if (!train || !test || !train->header_line || !test->header_line) {
        return HB_OK;
    }
    HB_SCOPED_ARENA(scratch);
    const char **ours;
    HB_TRY(HB_NEW(&scratch, ours, test->features));
    for (const hb_column *column = test->columns; column < test->columns + test->width; column++) {
        if (column->role == HB_COLUMN_FEATURE) {
            ours[column->slot] = column->heading;
        }
    }
    for (const hb_column *column = train->columns; column < train->columns + train->width; column++) {
        if (column->role != HB_COLUMN_FEATURE || strcasecmp(column->heading, ours[column->slot]) == 0) {
            continue;
        }
        /* "# training rows" and "# test rows" may differ. */
        if ((train->commented || test->commented) && !has_heading(train, ours[column->slot])) {
            return HB_OK;
        }
        return HB_FAIL(HB_BAD_INPUT, "feature %d is \"%s\" in the test rows, and \"%s\" in the training rows",
                       column->slot + 1, hb_text_quotable(ours[column->slot]),
                       hb_text_quotable(column->heading));
    }
    return HB_OK;
}
