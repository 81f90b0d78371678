/* The work is on a run's named values, so that it also reaches the fields that this release does not know. */
#include "results/exchange/redact.h"

#include "results/model/record.h"

#include <ctype.h>
#include <stdlib.h>

/* Fields, by what they hold. */
static const char *const places[] = {"directory", "out", "uuid", NULL};
static const char *const commands[] = {"command", "contender", "launcher", "options", "program", NULL};
static const char *const files[] = {"dataset", "data", "suite",       "file", "binary",
                                    "labels",  "test", "test-labels", NULL};
static const char *const prose[] = {"reason", "warnings", "tag", NULL};

typedef struct {
    hb_arena *arena;
    hb_redactor *redactor;
    hb_texts folders; /* that the run names, each with its last slash. They may hold spaces. */
    hb_texts users, commands;
} run_redaction;

static bool is_among(const char *const *names, const char *name) {
    return hb_position(names, name) >= 0;
}

static const char *numbered(hb_redactor *redactor, hb_map *seen, const char *text, const char *prefix) {
    if (!hb_map_get(seen, text)) {
        hb_map_at(redactor->arena, seen, hb_copy_text(redactor->arena, text))->value =
            hb_format(redactor->arena, "%s%zu", prefix, seen->count + 1);
    }
    return hb_map_get(seen, text);
}

static const char *file_name(hb_redactor *redactor, const char *path) {
    if (!hb_map_get(&redactor->files, path)) {
        const char *kept = hb_copy_text(redactor->arena, path), *name = basename(kept);
        const int uses = ++*(int *)hb_map_ensure(redactor->arena, &redactor->file_names, name, sizeof(int));
        hb_map_at(redactor->arena, &redactor->files, kept)->value =
            hb_format(redactor->arena, uses > 1 ? "%s (%d)" : "%s", name, uses);
    }
    return hb_map_get(&redactor->files, path);
}

static bool loses_folder(const run_redaction *work, const char *field, const char *text) {
    return is_among(files, field) && (*text == '/' || work->redactor->level == HB_REDACT_NAMES);
}

static void note_folder(run_redaction *work, const char *path, size_t length) {
    const char *folder = hb_format(work->arena, "%.*s/", (int)length, path);
    const char *home = hb_or(hb_after(folder, "/home/"), hb_after(folder, "/Users/"));
    if (length) {
        hb_texts_include(work->arena, &work->folders, folder);
    }
    if (home && *home) {
        hb_texts_include(work->arena, &work->users,
                         hb_format(work->arena, "%.*s", (int)strcspn(home, "/"), home));
    }
}

/* Collects what other texts of the run may mention. `field` names the value, or the array that holds it. */
static void survey(run_redaction *work, const char *field, hb_value value) {
    HB_EACH (member, hb_value_members(value)) {
        survey(work, hb_or(member.name, field), member);
    }
    const char *text = hb_or(hb_value_text(value), "");
    if (*text == '/' && (hb_same(field, "directory") || hb_same(field, "folder"))) {
        note_folder(work, text, strlen(text));
    } else if (strchr(text, '/') && loses_folder(work, field, text)) {
        note_folder(work, text, (size_t)(strrchr(text, '/') - text));
    } else if (*text && hb_same(field, "hostname")) {
        numbered(work->redactor, &work->redactor->hosts, text, "host");
    } else if (*text && (hb_same(field, "contender") || hb_same(field, "launcher"))) {
        hb_texts_include(work->arena, &work->commands, text);
    }
}

/* The length of the longest of these that the text begins with, as a whole word unless it is a folder. */
static size_t match(hb_texts candidates, const char *text) {
    size_t longest = 0;
    HB_EACH (candidate, candidates) {
        const char *rest = hb_after(text, candidate);
        if (rest && rest > text + longest && (rest[-1] == '/' || !isalnum((unsigned char)*rest))) {
            longest = (size_t)(rest - text);
        }
    }
    return longest;
}

/* The length of the folders that the text begins with. The system's own, which warnings name, tell nothing.
 */
static size_t folder_length(const run_redaction *work, const char *text) {
    static const char *system[] = {"/sys/", "/proc/", "/dev/", "/etc/"};
    const size_t known = match(work->folders, text);
    if (!known && (*text != '/' || match((hb_texts){system, .count = HB_COUNT(system)}, text))) {
        return 0;
    }
    const char *slash = memrchr(text + known, '/', strcspn(text + known, " \t\n'\",;:"));
    return slash && slash > text ? (size_t)(slash + 1 - text) : known;
}

/* As in GPU-c99f1f20-e29b-8800-5175-e2a6a548d43d. */
static size_t uuid_length(const char *text) {
    enum { DIGITS_AND_HYPHENS = 36 };
    const char *rest = hb_or(hb_after(text, "GPU-"), hb_after(text, "MIG-"));
    return rest && strspn(rest, "0123456789abcdef-") >= DIGITS_AND_HYPHENS
               ? (size_t)(rest - text) + DIGITS_AND_HYPHENS
               : 0;
}

/* What takes the place of the `length` bytes that the text begins with, or NULL. */
static const char *replacement(const run_redaction *work, const char *text, bool names_too, size_t *length) {
    hb_redactor *redactor = work->redactor;
    if (names_too && (*length = match(work->commands, text))) {
        return "the command";
    }
    if ((*length = folder_length(work, text))) {
        return "";
    }
    if ((*length = uuid_length(text))) {
        return numbered(redactor, &redactor->uuids, hb_format(work->arena, "%.*s", (int)*length, text),
                        "GPU-");
    }
    HB_EACH (host, names_too ? redactor->hosts : (hb_map){0}) {
        if ((*length = match((hb_texts){&host->key, .count = 1}, text))) {
            return host->value;
        }
    }
    return names_too && (*length = match(work->users, text)) ? "user" : NULL;
}

static const char *redact_text(const run_redaction *work, const char *field, const char *text) {
    const bool anonymous = work->redactor->level == HB_REDACT_NAMES,
               names_too = anonymous && is_among(prose, field);
    if (anonymous && hb_same(field, "hostname")) {
        return hb_or(hb_map_get(&work->redactor->hosts, text), "");
    }
    if (loses_folder(work, field, text)) {
        return file_name(work->redactor, text);
    }
    const char *done = "", *rest = text;
    for (const char *at = text; *at;) {
        size_t length;
        const bool starts_word = at == text || (!isalnum((unsigned char)at[-1]) && !strchr("./<)", at[-1]));
        const char *other = starts_word ? replacement(work, at, names_too, &length) : NULL;
        if (other) {
            done = hb_format(work->arena, "%s%.*s%s", done, (int)(at - rest), rest, other);
            rest = at + length;
        }
        at = other ? rest : at + 1;
    }
    return hb_join(work->arena, done, "", rest);
}

/* A workload's own names, for parameters, phases and metrics, are not those of fields. */
static bool holds_own_names(const char *field) {
    static const char *const names[] = {"params", "summary", "phase_seconds", "subject", "baseline",
                                        "show",   NULL};
    return is_among(names, field);
}

static hb_value redact_value(const run_redaction *work, const char *field, hb_value value) {
    if (work->redactor->level == HB_REDACT_NAMES && is_among(commands, field)) {
        /* An external program is known by having a command, so it keeps an empty one. */
        return value.kind == HB_VALUE_TEXT && hb_same(field, "contender") ? hb_text(value.name, "")
                                                                          : hb_null(value.name);
    }
    if (is_among(places, field) && value.kind == HB_VALUE_TEXT) {
        return hb_null(value.name);
    }
    if (value.kind == HB_VALUE_TEXT) {
        return hb_text(value.name, redact_text(work, field, value.text));
    }
    if (value.kind >= HB_VALUE_ARRAY) {
        value.members = hb_values_copy(work->arena, value.members);
        for (hb_value *member = value.members.items;
             member && member < value.members.items + value.members.count; member++) {
            *member =
                redact_value(work, holds_own_names(field) ? field : hb_or(member->name, field), *member);
        }
    }
    return value;
}

hb_run_record *hb_redact(hb_arena *arena, hb_redactor *redactor, const hb_run_record *run) {
    hb_run_record *copy = (hb_run_record *)run;
    if (!run || redactor->level == HB_REDACT_NOTHING) {
        return copy;
    }
    run_redaction work = {arena, .redactor = redactor};
    const hb_value whole = hb_record_value(arena, NULL, &hb_run_record_type, run);
    survey(&work, NULL, whole);
    if (hb_record_read(arena, &hb_run_record_type, redact_value(&work, NULL, whole), &copy) != HB_OK) {
        abort(); /* no field that is required has gone, and none has changed its type */
    }
    hb_run_link_repeats(copy);
    return copy;
}

hb_status hb_anonymous_copy(hb_arena *arena, hb_store *from, hb_texts run_ids, hb_store **copy) {
    hb_redactor redactor = {arena, .level = HB_REDACT_NAMES};
    HB_TRY(hb_store_open(arena, HB_NO_DATABASE, HB_STORE_WRITE, copy));
    HB_EACH (id, run_ids) {
        HB_SCOPED_ARENA(scratch);
        hb_run_record *run;
        HB_TRY(hb_store_read_run(&scratch, from, id, &run));
        HB_TRY(hb_store_merge_run(*copy, hb_redact(&scratch, &redactor, run), &(hb_merge_counts){0}));
    }
    return HB_OK;
}
