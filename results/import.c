#include "core/files.h"
#include "results/exchange.h"
#include "results/records.h"

#include <string.h>

static hb_status parse_export(hb_arena *arena, const char *path, const char *text, size_t size,
                              json_t **document) {
    if (strlen(text) < size) {
        return HB_FAIL(HB_BAD_INPUT, "%s is neither a database nor UTF-8 text: is it compressed, or UTF-16?",
                       path);
    }
    const char mark[] = "\xEF\xBB\xBF";
    json_error_t error;
    json_t *parsed = json_loads(text + (strncmp(text, mark, 3) == 0 ? 3 : 0), JSON_REJECT_DUPLICATES, &error);
    if (!parsed) {
        return HB_FAIL(HB_BAD_INPUT, "%s:%d:%d: not a JSON export: %s", path, error.line, error.column,
                       error.text);
    }
    HB_TRY(hb_json_own(arena, parsed, document));
    const double version = hb_json_number(parsed, "format_version");
    if (version > HB_EXPORT_VERSION) {
        return HB_FAIL(HB_BAD_INPUT,
                       "%s has format version %g, newer than this hetbench's %d: update hetbench", path,
                       version, HB_EXPORT_VERSION);
    }
    if (json_object_get(parsed, "run_id") && json_object_get(parsed, "cases")) { /* from `run --json` */
        json_object_del(parsed, "format_version");
        HB_TRY(hb_json_own(arena, json_pack("{s[O]}", "runs", parsed), document));
    }
    if (version != HB_EXPORT_VERSION || !json_is_array(json_object_get(*document, "runs"))) {
        return HB_FAIL(HB_BAD_INPUT,
                       "%s is not from `hetbench export`: it needs \"format_version\" and \"runs\"", path);
    }
    return HB_OK;
}

hb_status hb_import_read(hb_arena *arena, const char *path, json_t **runs) {
    HB_SCOPED_ARENA(scratch);
    char *text;
    size_t size;
    json_t *document;
    HB_TRY(hb_read_file(&scratch, path, &text, &size));
    if (strcmp(text, HB_SQLITE_MAGIC) == 0) {
        hb_store *source;
        HB_TRY(hb_store_open(&scratch, strcmp(path, "none") == 0 ? "./none" : path, HB_STORE_READ, &source));
        HB_TRY(hb_export_json(arena, source, NULL, &document));
    } else {
        HB_TRY(parse_export(arena, path, text, size, &document));
    }
    *runs = json_object_get(document, "runs");
    return HB_OK;
}

/* Whether two copies of a finished case record one measurement, whatever was later said of it. */
static bool same_measurement(const json_t *ours, const json_t *theirs) {
    const json_t *a = json_object_get(ours, "timings"), *b = json_object_get(theirs, "timings");
    for (size_t i = 0; i < json_array_size(a); i++) {
        if (hb_json_number(json_array_get(a, i), "seconds") !=
            hb_json_number(json_array_get(b, i), "seconds")) {
            return false;
        }
    }
    return json_array_size(a) == json_array_size(b) &&
           (json_array_size(a) > 0 || hb_json_is(ours, "status", hb_json_text(theirs, "status")));
}

static hb_status merge_case(hb_store *store, const char *run_id, const json_t *theirs,
                            hb_import_counts *counts) {
    HB_SCOPED_ARENA(scratch);
    json_t *key, *ours;
    HB_TRY(hb_json_own(&scratch,
                       json_pack("{sssO?}", "run_id", run_id, "case_id", json_object_get(theirs, "case_id")),
                       &key));
    HB_TRY(hb_sql_first(&scratch, store, "case", key, &ours));
    if (!ours) {
        counts->cases_added++;
        return hb_record_put_case(store, key, theirs);
    }
    const bool finished_here = !hb_json_is(ours, "status", "pending");
    const bool finished_there = !hb_json_is(theirs, "status", "pending");
    HB_TRY(hb_record_read_lists(store, ours));
    if (finished_here && finished_there && !same_measurement(ours, theirs)) {
        return HB_FAIL(HB_BAD_INPUT,
                       "%s holds a different measurement of it, so both copies of the run were "
                       "resumed: import into another --db to keep both",
                       store->path);
    }
    if (finished_here ? hb_json_is(theirs, "status", "wrong") && !hb_json_is(ours, "status", "wrong")
                      : finished_there) {
        counts->cases_updated++;
        return hb_record_put_case(store, key, theirs);
    }
    counts->cases_known++;
    return HB_OK;
}

static hb_status merge_cases(hb_store *store, const char *run_id, const json_t *cases,
                             hb_import_counts *counts) {
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const hb_status status = merge_case(store, run_id, json_array_get(cases, i), counts);
        if (status != HB_OK) {
            return HB_FAIL(status, "run %s, case %zu: %s", run_id, i + 1, hb_error());
        }
    }
    return HB_OK;
}

static hb_status merge_run(hb_store *store, const json_t *run, hb_import_counts *counts) {
    HB_SCOPED_ARENA(scratch);
    const char *run_id = hb_json_text(run, "run_id");
    json_t *known, *hosts, *cases;
    HB_TRY(hb_sql_first(&scratch, store, "run", run, &known));
    if (!known) {
        HB_TRY(hb_record_insert_run(store, run));
        counts->runs_added++;
    } else if (!hb_json_is(known, "started_at", hb_json_text(run, "started_at"))) {
        return HB_FAIL(HB_BAD_INPUT, "%s holds a different run with the id %s", store->path, run_id);
    }
    HB_TRY(hb_record_list(run, "hosts", &hosts));
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        HB_TRY(hb_record_insert_host(store, run_id, json_array_get(hosts, i)));
    }
    HB_TRY(hb_record_list(run, "cases", &cases));
    return merge_cases(store, run_id, cases, counts);
}

static hb_status merge_files(hb_store *store, const json_t *files, hb_import_counts *counts) {
    for (size_t file = 0; file < json_array_size(files); file++) {
        const char *path = hb_json_text(json_array_get(files, file), "path");
        const json_t *runs = json_object_get(json_array_get(files, file), "runs");
        for (size_t i = 0; i < json_array_size(runs); i++) {
            const hb_status status = merge_run(store, json_array_get(runs, i), counts);
            if (status != HB_OK) {
                return HB_FAIL(status, "%s: %s; nothing was imported", path, hb_error());
            }
        }
    }
    return HB_OK;
}

hb_status hb_import_merge(hb_store *store, const json_t *files, hb_import_counts *counts) {
    *counts = (hb_import_counts){0};
    HB_TRY(hb_sql_begin(store, HB_STORE_WRITE));
    return hb_sql_end(store, merge_files(store, files, counts));
}

/* An export goes through a database in memory, which checks it and works out its statistics. */
static hb_status open_export(hb_arena *arena, const char *path, hb_store **store, const char **run_id) {
    json_t *runs, *files;
    hb_import_counts counts;
    HB_TRY(hb_import_read(arena, path, &runs));
    HB_TRY(
        hb_json_own(arena, json_pack("[{so sO}]", "path", json_string_nocheck(path), "runs", runs), &files));
    HB_TRY(hb_store_open(arena, "none", HB_STORE_WRITE, store));
    HB_TRY(hb_import_merge(*store, files, &counts));
    HB_TRY(hb_store_list_runs(arena, *store, &runs));
    *run_id = hb_json_text(json_array_get(runs, json_array_size(runs) - 1), "run_id");
    return **run_id ? HB_OK : HB_FAIL(HB_BAD_INPUT, "%s holds no runs", path);
}

hb_status hb_open_named_run(hb_arena *arena, const char *database, const char *reference, hb_store **store,
                            const char **run_id) {
    const char *extension = reference && strncmp(reference, "tag:", 4) != 0 ? strrchr(reference, '.') : NULL;
    return extension && strcasecmp(extension, ".json") == 0
               ? open_export(arena, reference, store, run_id)
               : hb_store_open_run(arena, database, reference, HB_STORE_READ, store, run_id);
}

hb_status hb_read_named_run(hb_arena *arena, const char *database, const char *reference, json_t **run) {
    HB_SCOPED_ARENA(scratch);
    const char *run_id;
    hb_store *store;
    HB_TRY(hb_open_named_run(&scratch, database, reference, &store, &run_id));
    return hb_store_read_run(arena, store, run_id, run);
}
