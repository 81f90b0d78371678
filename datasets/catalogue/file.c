#include "datasets/catalogue/file.h"

#include "core/ini.h"
#include "core/number.h"
#include "core/stand_in.h"
#include "datasets/catalogue/entry.h"
#include "datasets/dataset.h"
#include "datasets/formats/file.h"
#include "datasets/split.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    hb_arena *arena;
    hb_buffer *entries;
    const char *home; /* a user's file's folder, with its last slash; NULL for the built-in text */
    hb_catalogue_entry current;
    int line, section_line;
} reader;

/* These become parts of paths and addresses. Dot files in the cache are hetbench's own. */
static hb_status check_name(const char *name) {
    bool plain = isalnum((unsigned char)*name);
    for (const char *letter = name; *letter; letter++) {
        plain &= isalnum((unsigned char)*letter) || strchr("._+-", *letter);
    }
    return plain ? HB_OK
                 : HB_FAIL(HB_BAD_INPUT,
                           "'%s' must start with a letter or digit, and have only those and . _ + -", name);
}

static hb_status check_entry(const hb_catalogue_entry *entry) {
    if (!entry->data || !entry->rows || !entry->cols) {
        return HB_FAIL(HB_BAD_INPUT, "[%s] needs data, rows and cols", entry->name);
    }
    if (!entry->test != !entry->test_rows || (entry->test_labels && !entry->test)) {
        return HB_FAIL(HB_BAD_INPUT, "[%s]: test rows need both test and test_rows", entry->name);
    }
    if (entry->stand_in && (!hb_dataset_is_generator(entry->stand_in) || hb_is_stand_in(entry->stand_in))) {
        return HB_FAIL(HB_BAD_INPUT, "[%s]: the stand_in '%s' is not a generator", entry->name,
                       entry->stand_in);
    }
    return hb_check_text_options(entry->header, entry->decimal);
}

static hb_status end_section(reader *in) {
    hb_catalogue_entry *entry = &in->current, *list = (hb_catalogue_entry *)in->entries->bytes;
    if (!entry->name) {
        return HB_OK;
    }
    if (check_entry(entry) != HB_OK) {
        in->line = in->section_line;
        return HB_BAD_INPUT;
    }
    entry->description = entry->description ? entry->description : "";
    entry->credit = entry->credit ? entry->credit : "";
    if (in->home && (entry->folder ? *entry->folder != '/' : !entry->source)) {
        HB_TRY(hb_arena_printf(in->arena, (char **)&entry->folder, "%s%s%s", *in->home ? "" : "./", in->home,
                               entry->folder ? entry->folder : "."));
    }
    for (size_t i = 0; i < in->entries->size / sizeof *entry; i++) {
        if (strcmp(list[i].name, entry->name) == 0) {
            list[i] = *entry;
            return HB_OK;
        }
    }
    return hb_buffer_append(in->entries, entry, sizeof *entry);
}

static hb_status begin_section(void *context, const char *name) {
    reader *in = context;
    HB_TRY(end_section(in));
    in->current = (hb_catalogue_entry){.name = name};
    in->section_line = in->line;
    return hb_dataset_is_generator(name) ? HB_FAIL(HB_BAD_INPUT, "%s is a generator's name", name)
                                         : check_name(name);
}

static hb_status take_pair(void *context, const char *key, char *value) {
    hb_catalogue_entry *entry = &((reader *)context)->current;
    const struct {
        const char *key, **text;
        int64_t *count;
        bool file;
    } fields[] = {
        {"description", .text = &entry->description},
        {"credit", .text = &entry->credit},
        {"data", .text = &entry->data, .file = true},
        {"labels", .text = &entry->labels, .file = true},
        {"test", .text = &entry->test, .file = true},
        {"test_labels", .text = &entry->test_labels, .file = true},
        {"archive", .text = &entry->archive, .file = true},
        {"folder", .text = &entry->folder},
        {"package", .text = &entry->package},
        {"source", .text = &entry->source},
        {"hash", .text = &entry->hash},
        {"stand_in", .text = &entry->stand_in},
        {"ignore_columns", .text = &entry->ignore_columns},
        {"header", .text = &entry->header},
        {"decimal", .text = &entry->decimal},
        {"encoding", .text = &entry->encoding},
        {"label_index", .count = &entry->label_index},
        {"rows", .count = &entry->rows},
        {"test_rows", .count = &entry->test_rows},
        {"cols", .count = &entry->cols},
        {"classes", .count = &entry->classes},
    };
    if (!entry->name || !*value) {
        return HB_FAIL(HB_BAD_INPUT, entry->name ? "%s has no value" : "%s comes before any [name]", key);
    }
    for (size_t i = 0; i < HB_COUNT(fields); i++) {
        if (strcmp(key, fields[i].key) != 0) {
            continue;
        }
        if (fields[i].count) {
            return hb_about(key, hb_parse_count(value, fields[i].count));
        }
        *fields[i].text = value;
        return fields[i].file ? hb_about(key, check_name(value)) : HB_OK;
    }
    return HB_FAIL(HB_BAD_INPUT, "unknown key '%s'", key);
}

static hb_status add(reader *in, const char *path, char *text) {
    hb_status status = hb_ini_parse(text, &(hb_ini_handler){in, begin_section, take_pair}, &in->line);
    status = status == HB_OK ? end_section(in) : status;
    return status == HB_OK ? HB_OK : HB_FAIL(status, "%s:%d: %s", path, in->line, hb_error());
}

hb_status hb_catalogue_add_text(hb_arena *arena, const char *text, hb_buffer *entries) {
    char *copy;
    HB_TRY(hb_arena_printf(arena, &copy, "%s", text));
    return add(&(reader){.arena = arena, .entries = entries}, "the catalogue", copy);
}

hb_status hb_catalogue_add_file(hb_arena *arena, const char *path, hb_buffer *entries) {
    char *text, *home;
    const hb_status status = hb_ini_load(arena, path, &text);
    HB_TRY(status == HB_UNAVAILABLE ? HB_FAIL(HB_BAD_INPUT, "HETBENCH_CATALOGUE: %s: %s", path, hb_error())
                                    : status);
    HB_TRY(hb_arena_printf(arena, &home, "%.*s", (int)(basename(path) - path), path));
    return add(&(reader){.arena = arena, .entries = entries, .home = home}, path, text);
}
