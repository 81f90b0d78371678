/* Constructed runs, and a folder to keep them in, for the tests of results/ and plots/. */
#pragma once

#include "core/testing.h"
#include "results/json.h"
#include "results/model/record.h"
#include "results/store/store.h"

#include <ftw.h>
#include <sqlite3.h>
#include <unistd.h>

#define HB_HOSTILE "=<script>'\"`touch ran`$(touch ran)'); DROP TABLE runs;-- a_b|%s%n\\@x&#x;\033[2J\n日本"

/* Each test runs in an empty folder of its own, with an arena as its state. */
static inline int hb_enter_folder(void **state) {
    char folder[] = "/tmp/hetbench-test-XXXXXX";
    *state = calloc(1, sizeof(hb_arena));
    return *state && mkdtemp(folder) ? chdir(folder) : -1;
}

static inline int hb_remove_entry(const char *path, const struct stat *file, int kind, struct FTW *walk) {
    (void)file, (void)kind, (void)walk;
    return remove(path);
}

static inline int hb_leave_folder(void **state) {
    char folder[256];
    hb_arena_release(*state);
    free(*state);
    return getcwd(folder, sizeof folder) ? nftw(folder, hb_remove_entry, 8, FTW_DEPTH | FTW_PHYS) : -1;
}

#define hb_folder_test(test) cmocka_unit_test_setup_teardown(test, hb_enter_folder, hb_leave_folder)

/* JSON written with ' for ". */
static inline hb_value hb_parsed(hb_arena *arena, const char *text) {
    char *copy = hb_copy_text(arena, text);
    hb_value value;
    for (char *quote; (quote = strchr(copy, '\''));) {
        *quote = '"';
    }
    assert_ok(hb_json_parse(arena, copy, &value));
    return value;
}

/* A new record with the fields of `record`, or of a blank one, and those of a JSON object laid over them. */
static inline void *hb_changed(hb_arena *arena, const hb_record_type *type, const void *record,
                               const char *fields) {
    hb_values values = record ? hb_record_values(arena, type, record, 0) : (hb_values){0};
    hb_values_update(arena, &values, hb_parsed(arena, fields).members);
    void *changed;
    assert_ok(hb_record_read(arena, type, hb_object(NULL, values), &changed));
    return changed;
}

/* The member at a path such as "matched/0/time". */
static inline hb_value hb_member(hb_value value, const char *path) {
    HB_SCOPED_ARENA(scratch);
    for (char *rest = hb_copy_text(&scratch, path); rest;) {
        const char *step = strsep(&rest, "/");
        const hb_values members = hb_value_members(value);
        size_t position = value.kind == HB_VALUE_ARRAY ? strtoul(step, NULL, 10) : 0;
        while (value.kind == HB_VALUE_OBJECT && position < members.count &&
               !hb_same(members.items[position].name, step)) {
            position++;
        }
        HB_REQUIRE(position < members.count, "there is no %s", path);
        value = members.items[position];
    }
    return value;
}

static inline void hb_put_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    HB_REQUIRE(file, "cannot write %s", path);
    fputs(text, file);
    fclose(file);
}

/* A file's bytes, with a NUL after them. */
static inline char *hb_file_bytes(hb_arena *arena, const char *path, size_t *size) {
    struct stat about;
    HB_REQUIRE(stat(path, &about) == 0, "%s is missing", path);
    char *bytes = calloc((size_t)about.st_size + 1, 1);
    assert_ok(hb_arena_own(arena, bytes, free));
    FILE *file = fopen(path, "r");
    HB_REQUIRE(file, "cannot read %s", path);
    *size = fread(bytes, 1, (size_t)about.st_size, file);
    fclose(file);
    return bytes;
}

static inline void hb_assert_holds(const char *text, const char *words) {
    HB_REQUIRE(text && strstr(text, words), "\"%s\" is missing from:\n%.4000s", words, hb_or(text, ""));
}

static inline const char *hb_text_of(hb_arena *arena, const char *path) {
    size_t size;
    return hb_file_bytes(arena, path, &size);
}

/* A run that is being stored. */
typedef struct {
    hb_arena *arena;
    hb_store *store;
    hb_run_record *run;
    const char *dataset;
} hb_fixture;

/* `fields` are laid over those of a usual run. */
static inline hb_fixture hb_fixture_begin_with(hb_arena *arena, const char *path, const char *tag,
                                               const char *fields) {
    hb_run_record *usual = hb_changed(
        arena, &hb_run_record_type, NULL,
        "{'run_id': '', 'started_at': '', 'git_commit': 'abc', 'command': ['hetbench', 'run', '--tag'],"
        "'hosts': [{'machine_id': 'm1', 'hardware_id': 'h1', 'hostname': 'node1', 'cpu': {'model': "
        "'Xeon'}}]}");
    usual->tag = tag;
    HB_ADD(arena, usual->command, tag);
    hb_fixture fixture = {arena, .run = hb_changed(arena, &hb_run_record_type, usual, fields),
                          .dataset = "blobs"};
    assert_ok(hb_store_open(arena, path, HB_STORE_WRITE, &fixture.store));
    assert_ok(hb_store_begin_run(arena, fixture.store, fixture.run));
    return fixture;
}

static inline hb_fixture hb_fixture_begin(hb_arena *arena, const char *path, const char *tag) {
    return hb_fixture_begin_with(arena, path, tag, "{}");
}

/* Plans k-means on that many rows, and returns the case's id. */
static inline int64_t hb_fixture_plan(const hb_fixture *fixture, const char *variant, int rows) {
    hb_arena *arena = fixture->arena;
    hb_case *one =
        hb_changed(arena, &hb_case_type, NULL,
                   "{'algorithm': 'kmeans', 'dataset': '', 'variant': '', 'status': 'pending', 'n_cols': 4,"
                   "'seed': 1, 'threads': 1, 'ranks': 1, 'params': {'k': 8, 'alpha': 0.1}}");
    one->variant = variant;
    one->dataset = fixture->dataset;
    one->n_rows = rows;
    one->problem_id = hb_format(arena, "p%d", rows);
    assert_ok(hb_store_add_cases(arena, fixture->store, fixture->run, (hb_cases){&one, .count = 1}));
    return one->case_id;
}

/* Finishes a case as `ok`, unless `fields` says otherwise, with samples of 1, 2, 3... times `unit`. */
static inline void hb_fixture_finish(const hb_fixture *fixture, int64_t id, double unit, int samples,
                                     const char *fields) {
    hb_arena *arena = fixture->arena;
    hb_case *one = hb_changed(arena, &hb_case_type, hb_run_case(fixture->run, id),
                              "{'status': 'ok', 'phases': [{'name': 'assign'}]}");
    for (int i = samples; i > 0; i--) {
        hb_sample_record *sample = HB_RECORD(arena, hb_sample_record);
        sample->seconds = unit * i;
        sample->phase_seconds = HB_VALUES(arena, hb_real("assign", unit * i / 2));
        HB_ADD(arena, one->outcome.timings, sample);
    }
    assert_ok(hb_store_finish_case(arena, fixture->store, hb_changed(arena, &hb_case_type, one, fields)));
}

static inline void hb_fixture_add(const hb_fixture *fixture, const char *variant, int rows, double unit,
                                  int samples, const char *fields) {
    hb_fixture_finish(fixture, hb_fixture_plan(fixture, variant, rows), unit, samples, fields);
}

/* As the database now has it. */
static inline hb_run_record *hb_fixture_run(const hb_fixture *fixture) {
    hb_run_record *run;
    assert_ok(hb_store_read_run(fixture->arena, fixture->store, fixture->run->run_id, &run));
    return run;
}

static inline const hb_case *hb_fixture_case(const hb_fixture *fixture, int64_t id) {
    const hb_case *one = hb_run_case(hb_fixture_run(fixture), id);
    HB_REQUIRE(one, "there is no case %d", (int)id);
    return one;
}

/* Changes a database behind the store's back. */
static inline void hb_run_sql(const char *path, const char *statements) {
    sqlite3 *database;
    assert_int_equal(sqlite3_open(path, &database), SQLITE_OK);
    assert_int_equal(sqlite3_exec(database, statements, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(database);
}
