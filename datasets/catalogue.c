#include "datasets/catalogue.h"

#include "core/number.h"
#include "datasets/buffer.h"
#include "datasets/file.h"

#include <ini.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

extern const hb_embedded hb_dataset_files[];

typedef struct {
    hb_arena *arena;
    hb_buffer *entries;
    hb_catalogue_entry *current;
} catalogue_parser;

static hb_status copy(hb_arena *arena, const char *text, const char **field) {
    return hb_arena_printf(arena, (char **)field, "%s", text);
}

static hb_status set_key(catalogue_parser *parser, const char *section, const char *key, const char *value) {
    if (!parser->current || strcmp(parser->current->name, section) != 0) {
        hb_catalogue_entry fresh = {0};
        HB_TRY(copy(parser->arena, section, &fresh.name));
        HB_TRY(hb_buffer_append(parser->entries, &fresh, sizeof fresh));
        parser->current = (hb_catalogue_entry *)(parser->entries->bytes + parser->entries->size) - 1;
    }
    hb_catalogue_entry *entry = parser->current;
    const struct {
        const char *key, **text;
        int64_t *count;
    } fields[] = {
        {"description", &entry->description, NULL},
        {"credit", &entry->credit, NULL},
        {"data", &entry->data, NULL},
        {"labels", &entry->labels, NULL},
        {"test", &entry->test, NULL},
        {"test_labels", &entry->test_labels, NULL},
        {"folder", &entry->folder, NULL},
        {"package", &entry->package, NULL},
        {"rows", NULL, &entry->rows},
        {"test_rows", NULL, &entry->test_rows},
        {"cols", NULL, &entry->cols},
        {"classes", NULL, &entry->classes},
    };
    for (size_t i = 0; i < HB_COUNT(fields); i++) {
        if (strcmp(key, fields[i].key) == 0) {
            return fields[i].text ? copy(parser->arena, value, fields[i].text)
                                  : hb_parse_count(value, fields[i].count);
        }
    }
    return HB_FAIL(HB_FAILED, "no such key");
}

static int on_key(void *parser, const char *section, const char *key, const char *value) {
    return set_key(parser, section, key, value) == HB_OK;
}

static bool has_files(const char *folder, const hb_catalogue_entry *entry) {
    HB_SCOPED_ARENA(scratch);
    const char *const names[] = {entry->data, entry->labels, entry->test, entry->test_labels};
    for (size_t i = 0; i < HB_COUNT(names); i++) {
        char *path;
        if (names[i] && (hb_arena_printf(&scratch, &path, "%s/%s", folder, names[i]) != HB_OK ||
                         access(path, R_OK) != 0)) {
            return false;
        }
    }
    return true;
}

hb_status hb_catalogue_locate(hb_arena *arena, hb_catalogue_entry *entry) {
    entry->missing = NULL;
    if (!entry->folder || has_files(entry->folder, entry)) {
        return HB_OK;
    }
    const char *cache = getenv("HETBENCH_CACHE");
    char *cached;
    HB_TRY(
        hb_arena_printf(arena, &cached, "%s/%s", cache && *cache ? cache : "$HETBENCH_CACHE", entry->name));
    if (has_files(cached, entry)) {
        entry->folder = cached;
        return HB_OK;
    }
    return hb_arena_printf(arena, (char **)&entry->missing,
                           "not installed; run `apt-get install %s`, or put that package's files in %s",
                           entry->package, cached);
}

hb_status hb_catalogue_list(hb_arena *arena, const hb_catalogue_entry **entries, int *count) {
    catalogue_parser parser = {.arena = arena};
    HB_TRY(hb_buffer_new(arena, &parser.entries));
    const int line =
        ini_parse_string(hb_embedded_find(hb_dataset_files, "catalogue.ini")->text, on_key, &parser);
    if (line) {
        return HB_FAIL(HB_FAILED, "catalogue.ini: cannot read line %d", line);
    }
    hb_catalogue_entry *list = hb_buffer_finish(parser.entries);
    *entries = list;
    *count = (int)(parser.entries->size / sizeof *list);
    for (int i = 0; i < *count; i++) {
        HB_TRY(hb_catalogue_locate(arena, &list[i]));
    }
    return HB_OK;
}

static hb_status read_split(hb_arena *arena, const hb_catalogue_entry *entry, const char *data,
                            const char *labels, int64_t rows, hb_split *split) {
    hb_file file = {.path = data, .request = &(hb_dataset_request){.last_column_is_label = !labels}};
    char *path;
    if (entry->folder) {
        HB_TRY(hb_arena_printf(arena, &path, "%s/%s", entry->folder, data));
        file.path = path;
    } else {
        file.bundled = hb_embedded_find(hb_dataset_files, data);
    }
    HB_TRY(hb_file_read(arena, &file, split));
    split->note = NULL; /* the user had no say in these columns */
    if (split->rows != rows || split->cols != entry->cols) {
        return HB_FAIL(HB_BAD_INPUT,
                       "%s: this is %" PRId64 " by %" PRId64 ", and %s is %" PRId64 " by %" PRId64, file.path,
                       split->rows, split->cols, entry->name, rows, entry->cols);
    }
    if (!labels) {
        return HB_OK;
    }
    HB_TRY(hb_arena_printf(arena, &path, "%s/%s", entry->folder, labels));
    return hb_file_read_labels(arena, path, split);
}

hb_status hb_catalogue_read(hb_arena *arena, const hb_catalogue_entry *entry, hb_split *train,
                            hb_split *test) {
    if (entry->missing) {
        return HB_FAIL(HB_UNAVAILABLE, "%s: %s", entry->name, entry->missing);
    }
    HB_TRY(read_split(arena, entry, entry->data, entry->labels, entry->rows, train));
    return entry->test ? read_split(arena, entry, entry->test, entry->test_labels, entry->test_rows, test)
                       : HB_OK;
}
