#include "datasets/formats/table/table.h"

#include "datasets/formats/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

bool hb_is_label_heading(const char *heading) {
    return strcasecmp(heading, "label") == 0 || strcasecmp(heading, "class") == 0 ||
           strcasecmp(heading, "target") == 0;
}

int64_t hb_table_count(const hb_table *table, hb_column_role role) {
    int64_t count = 0;
    for (int64_t i = 0; i < table->width; i++) {
        count += table->columns[i].role == role;
    }
    return count;
}

hb_column_survey hb_table_survey(const hb_table *table, const hb_column *column) {
    const int64_t index = column - table->columns;
    hb_column_survey survey = {.counts = true};
    double previous = 0;
    for (int row = 0; row < table->record_count; row++) {
        const hb_cell cell = hb_cell_at(&table->records[row], index);
        const double value = hb_text_to_double(cell.text);
        int earlier = 0;
        while (strcmp(hb_cell_at(&table->records[earlier], index).text, cell.text) != 0) {
            earlier++;
        }
        survey.distinct += earlier == row;
        survey.whole += value == floor(value);
        survey.booleans += cell.kind == HB_CELL_BOOLEAN;
        survey.texts += cell.kind == HB_CELL_TEXT;
        survey.counts &= !row || value == previous + 1;
        previous = value;
    }
    return survey;
}

hb_column_name hb_table_name(const hb_table *table, int64_t column) {
    const char *heading = table && column < table->width ? table->columns[column].heading : "";
    hb_column_name name;
    snprintf(name.text, sizeof name.text, "column %" PRId64 "%s%s%s", column + 1, *heading ? " (\"" : "",
             hb_text_quotable(heading), *heading ? "\")" : "");
    return name;
}

hb_column_name hb_feature_name(const hb_table *table, int64_t feature) {
    for (int64_t i = 0; table && i < table->width; i++) {
        if (table->columns[i].role == HB_COLUMN_FEATURE && table->columns[i].slot == feature) {
            return hb_table_name(table, i);
        }
    }
    return hb_table_name(NULL, feature);
}

/* Writes `columns 1-3 ("a" to "c"), 5 ("e")`. */
static void list_columns(FILE *note, const hb_table *table, hb_column_role role, const char *title) {
    const hb_column *columns = table->columns;
    for (int64_t first = 0, runs = 0; first < table->width; first++) {
        if (columns[first].role != role) {
            continue;
        }
        int64_t last = first;
        while (last + 1 < table->width && columns[last + 1].role == role) {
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

hb_status hb_table_describe(hb_arena *arena, const hb_table *table, char **note) {
    size_t size;
    FILE *stream = open_memstream(note, &size);
    if (!stream) {
        return HB_FAIL(HB_NO_MEMORY, "out of host memory");
    }
    list_columns(stream, table, HB_COLUMN_FEATURE, "features:");
    list_columns(stream, table, HB_COLUMN_LABEL, "; label:");
    fprintf(stream, "%s%s", table->label ? ", " : "; no label column",
            table->label ? table->label_reason : "");
    list_columns(stream, table, HB_COLUMN_IGNORED, "; ignored:");
    list_columns(stream, table, HB_COLUMN_ROW_NUMBER, "; left out as row numbers:");
    list_columns(stream, table, HB_COLUMN_COUNTER,
                 "; left out as it counts the rows (--ignore-columns none keeps it):");
    fclose(stream);
    return *note ? hb_arena_own(arena, *note, free) : HB_FAIL(HB_NO_MEMORY, "out of host memory");
}
