#include "datasets/catalogue/catalogue.h"

#include "datasets/catalogue/file.h"
#include "datasets/formats/file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

extern const hb_embedded hb_dataset_files[];

static const char *setting(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

hb_status hb_catalogue_cache(hb_arena *arena, char **cache) {
    static const char *const places[][2] = {
        {"HETBENCH_CACHE", ""}, {"XDG_CACHE_HOME", "/hetbench"}, {"HOME", "/.cache/hetbench"}};
    for (size_t i = 0; i < HB_COUNT(places); i++) {
        if (setting(places[i][0])) {
            return hb_arena_printf(arena, cache, "%s%s", setting(places[i][0]), places[i][1]);
        }
    }
    return HB_FAIL(HB_BAD_INPUT, "set HETBENCH_CACHE to a folder for datasets");
}

int hb_catalogue_files(const hb_catalogue_entry *entry, const char *names[HB_CATALOGUE_FILES]) {
    const char *const all[HB_CATALOGUE_FILES] = {entry->data, entry->labels, entry->test, entry->test_labels};
    int count = 0;
    for (size_t i = 0; i < HB_COUNT(all); i++) {
        bool fresh = all[i];
        for (int j = 0; fresh && j < count; j++) {
            fresh = strcmp(names[j], all[i]) != 0;
        }
        if (fresh) {
            names[count++] = all[i];
        }
    }
    return count;
}

static bool has_files(const char *folder, const hb_catalogue_entry *entry) {
    HB_SCOPED_ARENA(scratch);
    const char *names[HB_CATALOGUE_FILES];
    for (int i = hb_catalogue_files(entry, names); i-- > 0;) {
        char *path;
        if (hb_arena_printf(&scratch, &path, "%s/%s", folder, names[i]) != HB_OK || access(path, R_OK) != 0) {
            return false;
        }
    }
    return true;
}

static hb_status say_missing(hb_arena *arena, hb_catalogue_entry *entry, const char *cached) {
    char *fixes = "";
    if (entry->package) {
        HB_TRY(hb_arena_printf(arena, &fixes, "run `apt-get install %s`, or ", entry->package));
    }
    if (entry->source) {
        HB_TRY(hb_arena_printf(arena, &fixes, "%srun `hetbench data get %s`, or ", fixes, entry->name));
    }
    return hb_arena_printf(arena, (char **)&entry->missing, "not installed; %sput its files in %s", fixes,
                           entry->package || entry->source ? cached : entry->folder);
}

hb_status hb_catalogue_locate(hb_arena *arena, hb_catalogue_entry *entry) {
    entry->missing = NULL;
    if (entry->folder ? has_files(entry->folder, entry) : !entry->source) {
        return HB_OK;
    }
    char *cache, *cached;
    const bool has_cache = hb_catalogue_cache(arena, &cache) == HB_OK;
    HB_TRY(hb_arena_printf(arena, &cached, "%s/%s", has_cache ? cache : "$HETBENCH_CACHE", entry->name));
    if (!has_cache || !has_files(cached, entry)) {
        return say_missing(arena, entry, cached);
    }
    entry->folder = cached;
    return HB_OK;
}

hb_status hb_catalogue_list(hb_arena *arena, const hb_catalogue_entry **entries, int *count) {
    hb_buffer *buffer;
    HB_TRY(hb_buffer_new(arena, &buffer));
    HB_TRY(hb_catalogue_add_text(arena, hb_embedded_find(hb_dataset_files, "catalogue.ini")->text, buffer));
    if (setting("HETBENCH_CATALOGUE")) {
        HB_TRY(hb_catalogue_add_file(arena, setting("HETBENCH_CATALOGUE"), buffer));
    }
    hb_catalogue_entry *list = hb_buffer_finish(buffer);
    *entries = list;
    *count = (int)(buffer->size / sizeof *list);
    for (int i = 0; i < *count; i++) {
        HB_TRY(hb_catalogue_locate(arena, &list[i]));
    }
    return HB_OK;
}

hb_status hb_catalogue_find(hb_arena *arena, const char *name, const hb_catalogue_entry **entry) {
    const hb_catalogue_entry *entries;
    int count;
    HB_TRY(hb_catalogue_list(arena, &entries, &count));
    *entry = NULL;
    for (int i = 0; i < count; i++) {
        *entry = strcmp(entries[i].name, name) == 0 ? &entries[i] : *entry;
    }
    return HB_OK;
}

hb_status hb_catalogue_generator(hb_arena *arena, const char *data, int64_t rows, const char **generator) {
    const hb_catalogue_entry *entry;
    char *text;
    *generator = data;
    if (!hb_is_stand_in(data)) {
        return HB_OK;
    }
    HB_TRY(hb_catalogue_find(arena, data + strlen(HB_STAND_IN), &entry));
    if (!entry || !entry->stand_in) {
        return HB_FAIL(HB_BAD_INPUT, "%s: the catalogue has no such stand-in", data);
    }
    const char *settings = strchr(entry->stand_in, ':');
    HB_TRY(hb_arena_printf(arena, &text, "%s%srows=%" PRId64 ",cols=%" PRId64 ",test=%" PRId64,
                           entry->stand_in, settings ? "," : ":", rows ? rows : entry->rows, entry->cols,
                           entry->test_rows));
    HB_TRY(entry->classes ? hb_arena_printf(arena, &text, "%s,classes=%" PRId64, text, entry->classes)
                          : HB_OK);
    *generator = text;
    return HB_OK;
}

hb_status hb_catalogue_check(const hb_catalogue_entry *entry, const hb_dataset *dataset) {
    if (dataset->train.cols != entry->cols) {
        return HB_FAIL(HB_BAD_INPUT, "the files have %" PRId64 " columns, and %s has %" PRId64,
                       dataset->train.cols, entry->name, entry->cols);
    }
    if (entry->classes && dataset->class_count != entry->classes) {
        return HB_FAIL(HB_BAD_INPUT, "the files have %d classes, and %s has %" PRId64, dataset->class_count,
                       entry->name, entry->classes);
    }
    const hb_data_hash hash = hb_dataset_hash(dataset);
    if (entry->hash && strcasecmp(hash.text, entry->hash) != 0) {
        return HB_FAIL(HB_BAD_INPUT, "the files' values have the hash %s, and %s has %s", hash.text,
                       entry->name, entry->hash);
    }
    return HB_OK;
}

static hb_status read_split(hb_arena *arena, const hb_catalogue_entry *entry, const char *data,
                            const char *labels, const hb_split *train, hb_split *split) {
    const int64_t rows = train ? entry->test_rows : entry->rows;
    hb_dataset_request request = {.label_index = entry->label_index,
                                  .ignore_columns = entry->ignore_columns,
                                  .header = entry->header,
                                  .decimal = entry->decimal,
                                  .encoding = entry->encoding,
                                  .last_column_is_label = entry->classes && !labels};
    hb_file file = {.path = data, .request = &request, .train = train};
    char *path;
    if (entry->folder) {
        HB_TRY(hb_arena_printf(arena, &path, "%s/%s", entry->folder, data));
        file.path = path;
    } else {
        file.bundled = hb_embedded_find(hb_dataset_files, data);
    }
    HB_TRY(hb_file_read(arena, &file, split));
    if (split->table && split->cols < entry->cols && !request.ignore_columns) {
        request.ignore_columns = "none"; /* the entry's width says that row numbers are a feature */
        HB_TRY(hb_file_read(arena, &file, split));
    }
    split->note = NULL; /* the user had no say in these columns */
    const bool may_be_narrower = split->indices != HB_NO_INDICES && entry->test; /* than the other file */
    if (split->rows != rows || (may_be_narrower ? split->cols > entry->cols : split->cols != entry->cols)) {
        return HB_FAIL(HB_BAD_INPUT,
                       "%s: this is %" PRId64 " by %" PRId64 ", and %s is %" PRId64 " by %" PRId64, file.path,
                       split->rows, split->cols, entry->name, rows, entry->cols);
    }
    if (!labels) {
        return HB_OK;
    }
    HB_TRY(hb_arena_printf(arena, &path, "%s/%s", entry->folder, labels));
    return hb_file_read_labels(arena, &(hb_file){path, .request = &request}, split);
}

hb_status hb_catalogue_read(hb_arena *arena, const hb_catalogue_entry *entry, hb_split *train,
                            hb_split *test) {
    if (entry->missing) {
        return HB_FAIL(HB_UNAVAILABLE, "%s: %s", entry->name, entry->missing);
    }
    HB_TRY(read_split(arena, entry, entry->data, entry->labels, NULL, train));
    return entry->test ? read_split(arena, entry, entry->test, entry->test_labels, train, test) : HB_OK;
}
