/* Constructed runs, and a folder to keep them in, for the tests of results/ and plots/. */
#pragma once

#include "core/testing.h"
#include "results/store.h"

#include <ftw.h>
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
static inline json_t *hb_parsed(hb_arena *arena, const char *text) {
    char *copy;
    json_t *value;
    assert_ok(hb_arena_printf(arena, &copy, "%s", text));
    for (char *quote; (quote = strchr(copy, '\''));) {
        *quote = '"';
    }
    assert_ok(hb_json_own(arena, json_loads(copy, 0, NULL), &value));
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
    HB_REQUIRE(text && strstr(text, words), "\"%s\" is missing", words);
}

static inline const char *hb_text_of(hb_arena *arena, const char *path) {
    size_t size;
    return hb_file_bytes(arena, path, &size);
}

typedef struct {
    hb_arena *arena;
    hb_store *store;
    const char *id, *dataset;
} hb_trial;

/* `fields` are laid over those of a usual run. */
static inline hb_trial hb_trial_begin_with(hb_arena *arena, const char *path, const char *tag,
                                           const char *fields) {
    hb_trial trial = {.arena = arena, .dataset = "blobs"};
    json_t *run = hb_parsed(arena, "{'git_commit': 'abc', 'plan': {'reps': 6}, 'hosts': [{'machine_id': 'm1',"
                                   "'hardware_id': 'h1', 'hostname': 'node1', 'cpu': {'model': 'Xeon'}}]}");
    json_object_set_new(run, "tag", json_string(tag));
    json_object_set_new(run, "command", json_pack("[ssss]", "hetbench", "run", "--tag", tag));
    json_object_update(run, hb_parsed(arena, fields));
    assert_ok(hb_store_open(arena, path, HB_STORE_WRITE, &trial.store));
    assert_ok(hb_store_begin_run(trial.store, run));
    trial.id = hb_json_text(run, "run_id");
    return trial;
}

static inline hb_trial hb_trial_begin(hb_arena *arena, const char *path, const char *tag) {
    return hb_trial_begin_with(arena, path, tag, "{}");
}

/* Plans k-means on that many rows, and returns the case's id. */
static inline int64_t hb_trial_plan(const hb_trial *trial, const char *variant, int rows) {
    json_t *cases = hb_parsed(trial->arena, "[{'algorithm': 'kmeans', 'n_cols': 4, 'seed': 1, 'threads': 1,"
                                            "'ranks': 1, 'params': {'k': 8, 'alpha': 0.1}}]");
    json_t *record = json_array_get(cases, 0);
    json_object_update_new(record, json_pack("{sssssiso}", "variant", variant, "dataset", trial->dataset,
                                             "n_rows", rows, "problem_id", json_sprintf("p%d", rows)));
    assert_ok(hb_store_add_cases(trial->store, trial->id, cases));
    return json_integer_value(json_object_get(record, "case_id"));
}

/* Finishes a case as `ok`, unless `fields` says otherwise, with samples of 1, 2, 3... times `unit`. */
static inline void hb_trial_finish(const hb_trial *trial, int64_t id, double unit, int samples,
                                   const char *fields) {
    json_t *outcome =
        hb_parsed(trial->arena, "{'status': 'ok', 'timings': [], 'phases': [{'name': 'assign'}]}");
    for (int i = samples; i > 0; i--) {
        json_array_append_new(
            json_object_get(outcome, "timings"),
            json_pack("{sfs{sf}}", "seconds", unit * i, "phase_seconds", "assign", unit * i / 2));
    }
    json_object_update(outcome, hb_parsed(trial->arena, fields));
    assert_ok(hb_store_finish_case(trial->store, trial->id, id, outcome));
}

static inline void hb_trial_add(const hb_trial *trial, const char *variant, int rows, double unit,
                                int samples, const char *fields) {
    hb_trial_finish(trial, hb_trial_plan(trial, variant, rows), unit, samples, fields);
}

static inline json_t *hb_trial_run(const hb_trial *trial) {
    json_t *run;
    assert_ok(hb_store_read_run(trial->arena, trial->store, trial->id, &run));
    return run;
}

static inline json_t *hb_trial_case(const hb_trial *trial, int64_t id) {
    return json_array_get(json_object_get(hb_trial_run(trial), "cases"), (size_t)id - 1);
}
