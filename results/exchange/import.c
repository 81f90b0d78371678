/* An export can be far larger than memory should hold, so its outermost object and its array of runs are
 * walked here, and only one run at a time is parsed. */
#include "results/exchange/benchmarks.h"
#include "results/exchange/exchange.h"
#include "results/json.h"
#include "results/model/record.h"
#include "results/reference/references.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <zlib.h>

typedef struct {
    const char *path;
    gzFile file; /* which reads a plain file too */
    int line, column, last;
    hb_store *store;
    hb_values fields; /* of the outermost object, but for its runs */
    bool has_runs;
} export_reader;

static int next_byte(void *context) {
    export_reader *in = context;
    in->last = gzgetc(in->file);
    in->line += in->last == '\n';
    in->column = in->last == '\n' ? 0 : in->column + 1;
    return in->last;
}

static void give_back(export_reader *in) {
    gzungetc(in->last, in->file);
    in->line -= in->last == '\n';
    in->column--;
}

/* Takes the next byte after any white space, if it is this one. */
static bool accept(export_reader *in, int byte) {
    while (isspace(next_byte(in))) {
    }
    const bool found = in->last == byte;
    if (!found) {
        give_back(in);
    }
    return found;
}

static hb_status malformed(const export_reader *in, const char *why) {
    return HB_FAIL(HB_BAD_INPUT, "%s:%d:%d: not a JSON export: %s", in->path, in->line, in->column, why);
}

static hb_status read_value(hb_arena *arena, export_reader *in, hb_value *value) {
    if ((in->has_runs ? hb_json_read : hb_report_json)(arena, next_byte, in, value) != HB_OK) {
        return malformed(in, hb_error());
    }
    if (value->kind < HB_VALUE_TEXT) {
        give_back(in); /* only the byte after a number or a word shows that it has ended */
    }
    return HB_OK;
}

static hb_status check_version(const export_reader *in) {
    const double version = hb_value_number(hb_values_get(in->fields, "format_version"));
    return version > HB_JSON_VERSION
               ? HB_FAIL(HB_BAD_INPUT,
                         "%s has format version %g, newer than this hetbench's %d: update hetbench", in->path,
                         version, HB_JSON_VERSION)
               : HB_OK;
}

static hb_status store_run(hb_arena *arena, const export_reader *in, hb_value value) {
    hb_run_record *run;
    hb_status status = hb_record_read(arena, &hb_run_record_type, value, &run);
    if (status != HB_OK) {
        hb_set_error("run %s, %s", hb_or(run->run_id, "without an id"), hb_error());
    }
    status = status == HB_OK ? hb_store_merge_run(in->store, run, &(hb_merge_counts){0}) : status;
    return status == HB_OK ? HB_OK : HB_FAIL(status, "%s: %s; nothing was imported", in->path, hb_error());
}

/* Google Benchmark's or nvbench's. */
static hb_status store_report(hb_arena *arena, const export_reader *in) {
    struct stat file = {0};
    hb_run_record *run;
    stat(in->path, &file);
    hb_status status = hb_report_run(arena, in->fields, file.st_mtime, &run);
    status = status == HB_OK ? hb_store_merge_run(in->store, run, &(hb_merge_counts){0}) : status;
    return status == HB_OK ? HB_OK : HB_FAIL(status, "%s: %s; nothing was imported", in->path, hb_error());
}

static hb_status read_runs(export_reader *in) {
    in->has_runs = true;
    if (accept(in, ']')) {
        return HB_OK;
    }
    do {
        HB_SCOPED_ARENA(scratch);
        hb_value run;
        HB_TRY(read_value(&scratch, in, &run));
        HB_TRY(store_run(&scratch, in, run));
    } while (accept(in, ','));
    return accept(in, ']') ? HB_OK : malformed(in, "']' expected");
}

static hb_status read_field(hb_arena *arena, export_reader *in) {
    hb_value name, value;
    HB_TRY(read_value(arena, in, &name));
    if (name.kind != HB_VALUE_TEXT || !accept(in, ':')) {
        return malformed(in, "a name and ':' expected");
    }
    if (hb_same(name.text, "runs") && accept(in, '[')) {
        return read_runs(in);
    }
    HB_TRY(read_value(arena, in, &value));
    hb_values_set(arena, &in->fields, hb_named(name.text, value));
    return check_version(in);
}

static hb_status not_an_export(const export_reader *in) {
    return HB_FAIL(HB_BAD_INPUT,
                   "%s is not from `hetbench export`: it needs \"format_version\" and \"runs\", or Google "
                   "Benchmark's or nvbench's \"benchmarks\"",
                   in->path);
}

static hb_status read_export(export_reader *in) {
    HB_SCOPED_ARENA(scratch);
    const bool marked =
        accept(in, 0xEF) && accept(in, 0xBB) && accept(in, 0xBF); /* UTF-8's byte-order mark */
    if (!accept(in, '{')) {
        return in->last == EOF && !marked ? HB_FAIL(HB_BAD_INPUT, "%s: the file is empty", in->path)
               : in->last >= 0xFE || !in->last
                   ? HB_FAIL(HB_BAD_INPUT, "%s is neither a database nor UTF-8 text: is it UTF-16?", in->path)
                   : not_an_export(in);
    }
    for (bool more = !accept(in, '}'); more;) {
        HB_TRY(read_field(&scratch, in));
        more = accept(in, ',');
        HB_TRY(more || accept(in, '}') ? HB_OK : malformed(in, "'}' expected"));
    }
    HB_TRY(accept(in, EOF) ? HB_OK : malformed(in, "the end of the file expected"));
    if (!in->has_runs && hb_report_format(in->fields)) {
        return store_report(&scratch, in);
    }
    const bool one_run = hb_values_have(in->fields, "run_id") && hb_values_have(in->fields, "cases");
    if (hb_value_number(hb_values_get(in->fields, "format_version")) != HB_JSON_VERSION ||
        !(one_run || in->has_runs)) {
        return not_an_export(in);
    }
    return one_run /* from `run --json` */
               ? store_run(&scratch, in,
                           hb_object(NULL, hb_values_without(&scratch, in->fields, "format_version")))
               : HB_OK;
}

hb_status hb_open_results(hb_arena *arena, const char *path, hb_store **store) {
    if (hb_is_database(path)) {
        return hb_store_open(arena, hb_same(path, HB_NO_DATABASE) ? "./" HB_NO_DATABASE : path, HB_STORE_READ,
                             store);
    }
    HB_TRY(hb_store_open(arena, HB_NO_DATABASE, HB_STORE_WRITE, store));
    export_reader in = {.path = path, .file = gzopen(path, "rbe"), .line = 1, .store = *store};
    if (!in.file) {
        return HB_FAIL(HB_BAD_INPUT, "%s: %s", path, strerror(errno));
    }
    hb_status status = hb_store_begin(*store, HB_STORE_WRITE);
    status = status == HB_OK ? hb_store_end(*store, read_export(&in)) : status;
    int error;
    const char *cause = gzerror(in.file, &error); /* it begins with the path */
    status = error ? HB_FAIL(HB_BAD_INPUT, "%s", cause) : status;
    gzclose(in.file);
    return status;
}

hb_status hb_import(hb_store *from, hb_store *to, hb_merge_counts *counts) {
    HB_SCOPED_ARENA(outer);
    hb_texts ids;
    HB_TRY(hb_store_run_ids(&outer, from, &ids));
    HB_EACH (id, ids) {
        HB_SCOPED_ARENA(scratch);
        hb_run_record *run;
        HB_TRY(hb_store_read_run(&scratch, from, id, &run));
        HB_TRY(hb_store_merge_run(to, run, counts));
    }
    return HB_OK;
}

hb_status hb_open_named_run(hb_arena *arena, const char *database, const char *reference, hb_store **store,
                            const char **run_id) {
    const char *name = hb_after(reference, HB_REFERENCE_PREFIX), *path = reference;
    HB_TRY(name ? hb_reference_path(arena, name, &path) : HB_OK);
    if (!name && (!reference || hb_after(reference, "tag:") ||
                  fnmatch("*.json?(.gz)", reference, FNM_EXTMATCH | FNM_CASEFOLD) != 0)) {
        return hb_store_open_run(arena, database, reference, HB_STORE_READ, store, run_id);
    }
    hb_texts ids;
    HB_TRY(hb_open_results(arena, path, store));
    HB_TRY(hb_store_run_ids(arena, *store, &ids));
    *run_id = ids.count ? ids.items[ids.count - 1] : NULL;
    return ids.count ? HB_OK : HB_FAIL(HB_BAD_INPUT, "%s holds no runs", reference);
}

hb_status hb_read_named_run(hb_arena *arena, const char *database, const char *reference,
                            hb_run_record **run) {
    HB_SCOPED_ARENA(scratch);
    const char *run_id;
    hb_store *store;
    HB_TRY(hb_open_named_run(&scratch, database, reference, &store, &run_id));
    return hb_store_read_run(arena, store, run_id, run);
}
