/* Where, when and how a run was made. */
#include "plots/layout.h"
#include "plots/words.h"

#include <string.h>

hb_status hb_layout_heading(hb_arena *arena, const json_t *run, const char **heading) {
    json_t *words;
    HB_TRY(hb_json_own(arena, json_sprintf("Run %s", hb_json_text(run, "run_id")), &words));
    hb_words_add(words, " on ", "%s", hb_json_text(hb_run_host(run), "hostname"));
    hb_words_add(words, ", tagged ", "%s", hb_json_text(run, "tag"));
    *heading = json_string_value(words);
    return HB_OK;
}

static void add_facts(json_t *sections, const char *title, json_t *facts) {
    json_t *rows = json_array(), *value;
    const char *name;
    json_object_foreach(facts, name, value) {
        const char *suffix = json_is_number(value) ? strstr(name, "_bytes") : NULL;
        json_t *words = json_string(suffix ? hb_quantity_bytes(json_number_value(value)).text : "");
        hb_words_add_value(words, "", suffix ? NULL : value);
        if (json_string_length(words) > 0) {
            json_array_append_new(
                rows, json_pack("[s%O]", name, suffix ? (size_t)(suffix - name) : strlen(name), words));
        }
        json_decref(words);
    }
    json_array_append_new(
        sections, json_pack("{sss[ss]so}", "title", title, "headings", "field", "value", "rows", rows));
}

/* As a POSIX shell reads it back. */
static void add_quoted(json_t *line, const char *word) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
    if (*word && strspn(word, plain) == strlen(word)) {
        hb_words_add(line, " ", "%s", word);
        return;
    }
    hb_words_add(line, " ", "'");
    for (const char *quote; (quote = strchr(word, '\'')); word = quote + 1) {
        hb_words_add(line, "", "%.*s'\\''", (int)(quote - word), word);
    }
    hb_words_add(line, "", "%s'", word);
}

hb_status hb_layout_provenance(hb_arena *arena, const json_t *run, json_t **sections) {
    HB_TRY(hb_json_own(arena, json_array(), sections));
    const json_t *hosts = json_object_get(run, "hosts");
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        add_facts(*sections, i == 0 ? "Machine" : "Further machine", json_array_get(hosts, i));
    }

    static const char *const shown[] = {"started_at", "directory", "version", "git_commit", "libraries"};
    json_t *facts, *line;
    HB_TRY(hb_json_own(arena, json_object(), &facts));
    for (size_t i = 0; i < HB_COUNT(shown); i++) {
        json_object_set(facts, shown[i], json_object_get(run, shown[i]));
    }
    json_object_update(facts, json_object_get(run, "build"));
    add_facts(*sections, "Run and build", facts);

    const json_t *command = json_object_get(run, "command");
    HB_TRY(hb_json_own(arena, json_string(""), &line));
    for (size_t i = 0; i < json_array_size(command); i++) {
        const char *word = json_string_value(json_array_get(command, i));
        add_quoted(line, word ? word : "");
    }
    if (json_string_length(line) > 0) {
        json_array_append_new(*sections, json_pack("{sssO}", "title", "To repeat this run", "code", line));
    }
    return HB_OK;
}
