#include "results/exchange/exchange.h"
#include "results/tests/testing.h"

static const char *written(hb_arena *arena, hb_store *store,
                           hb_status (*export)(hb_store *, hb_texts, FILE *), const char *path) {
    hb_texts ids;
    FILE *file = fopen(path, "w");
    assert_ok(hb_store_run_ids(arena, store, &ids));
    assert_ok(export(store, ids, file));
    fclose(file);
    return hb_text_of(arena, path);
}

static const char *exported(hb_arena *arena, hb_store *store, const char *path) {
    return written(arena, store, hb_export_json, path);
}

static const char *as_csv(hb_arena *arena, hb_store *store) {
    return written(arena, store, hb_export_csv, "view.csv");
}

static hb_status import_file(hb_store *store, const char *path, hb_merge_counts *counts) {
    HB_SCOPED_ARENA(scratch);
    hb_store *source;
    *counts = (hb_merge_counts){0};
    HB_TRY(hb_open_results(&scratch, path, &source));
    return hb_import(source, store, counts);
}

static void nothing_is_lost_or_doubled(void **state) {
    const hb_fixture fixture = hb_fixture_begin(*state, "source.db", HB_HOSTILE);
    hb_fixture_add(&fixture, "single", 9, 1.0 / 3, 7,
                   "{'summary': {'inertia': 0.30000000000000004}, 'novel': [1]}");
    hb_fixture_add(
        &fixture, "streaming", 9, 1e-7, 2,
        "{'spans': [{'phase': 'p', 'stage': 'upload', 'tile': 0, 'start': 0, 'end': 1}], 'warnings': ['w'],"
        "'per_rank': [{'rank': 0, 'peak_host_bytes': 9007199254740993}],"
        "'energy': [{'source': 'nvml', 'covers': 'gpu', 'joules': 2, 'name': 'GPU-0'}]}");
    hb_fixture_plan(&fixture, "mpi", 9);
    const char *original = exported(*state, fixture.store, "source.json");
    assert_true(hb_values_have(hb_fixture_case(&fixture, 1)->extra, "novel"));
    hb_assert_holds(original, "9007199254740993");

    const char *const sources[] = {"source.json", "source.db"};
    for (size_t i = 0; i < 2; i++) {
        hb_store *store;
        hb_merge_counts counts;
        assert_ok(hb_store_open(*state, "none", HB_STORE_WRITE, &store));
        assert_ok(import_file(store, sources[i], &counts));
        assert_true(counts.runs_added == 1 && counts.cases_added == 3);
        assert_ok(import_file(store, sources[1 - i], &counts));
        assert_true(counts.runs_added == 0 && counts.cases_known == 3);
        assert_string_equal(exported(*state, store, "copy.json"), original);
        assert_string_equal(as_csv(*state, store), as_csv(*state, fixture.store));
    }
}

static void a_later_copy_advances_a_run_and_an_earlier_one_does_not(void **state) {
    const hb_fixture fixture = hb_fixture_begin(*state, "source.db", "");
    hb_fixture_add(&fixture, "single", 9, 1, 1, "{}");
    hb_fixture_plan(&fixture, "mpi", 9);
    hb_fixture_plan(&fixture, "cuda", 9);
    exported(*state, fixture.store, "early.json");
    hb_fixture_finish(&fixture, 2, 1, 1, "{}");
    hb_run_sql("source.db", "UPDATE cases SET status = 'wrong' WHERE case_id = 1");

    hb_fixture copy = fixture;
    hb_merge_counts counts;
    assert_ok(hb_store_open(*state, "none", HB_STORE_WRITE, &copy.store));
    assert_ok(import_file(copy.store, "early.json", &counts));
    assert_ok(import_file(copy.store, "source.db", &counts));
    assert_int_equal(counts.cases_updated, 2);
    assert_ok(import_file(copy.store, "early.json", &counts));
    assert_string_equal(exported(*state, copy.store, "copy.json"),
                        exported(*state, fixture.store, "late.json"));

    hb_fixture_finish(&fixture, 3, 1, 1, "{}");
    hb_fixture_finish(&copy, 3, 2, 1, "{}");
    assert_fails(import_file(copy.store, "source.db", &counts), HB_BAD_INPUT, "different measurement");
}

#define RUN_WITH(cases)                                                                                      \
    "{\"format_version\": 1, \"runs\": [{\"run_id\": \"r\", \"started_at\": \"t\", \"cases\": " cases "}]}"
#define CASE_WITH(fields)                                                                                    \
    RUN_WITH("[{\"case_id\": 1, \"algorithm\": \"a\", \"dataset\": \"d\", \"variant\": \"v\"" fields "}]")

static void a_bad_file_is_named_and_imports_nothing(void **state) {
    static const char *const files[][2] = {
        {"", "empty"},
        {"{\"format_version\": 1,\n\"runs\": [", "bad.json:2:"},
        {"{\"format_version\": 2, \"runs\": []}", "newer"},
        {"[1]", "not from `hetbench export`"},
        {"{\"format_version\": 1, \"runs\": [7]}", "nothing was imported"},
        {RUN_WITH("7"), "must be an array"},
        {RUN_WITH("[7]"), "case 1"},
        {CASE_WITH(""), "\"status\" is missing"},
        {CASE_WITH(", \"status\": \"fine\""), "known"},
        {CASE_WITH(", \"status\": \"ok\", \"n_rows\": 1.5"), "whole number"},
        {CASE_WITH(", \"status\": \"ok\", \"timings\": [{\"seconds\": -1}]"), "seconds >= 0"},
    };
    hb_store *store;
    hb_merge_counts counts;
    assert_ok(hb_store_open(*state, "none", HB_STORE_WRITE, &store));
    for (size_t i = 0; i < HB_COUNT(files); i++) {
        hb_put_file("bad.json", files[i][0]);
        assert_fails(import_file(store, "bad.json", &counts), HB_BAD_INPUT, files[i][1]);
    }
    hb_put_file("good.json", "\xEF\xBB\xBF" CASE_WITH(", \"status\": \"ok\", \"n_rows\": 1e3") "\r\n");
    assert_ok(import_file(store, "good.json", &counts));
    assert_int_equal(counts.runs_added, 1);
}

static void csv_is_the_view_and_holds_no_formula(void **state) {
    const hb_fixture fixture = hb_fixture_begin(*state, "none", "=1+\"2\"");
    assert_string_equal(
        as_csv(*state, fixture.store),
        "run_id,case_id,tag,git_commit,started_at,machine_id,hardware_id,device,device_memory,problem_id,"
        "algorithm,dataset,data_hash,n_rows,n_cols,seed,params,variant,threads,ranks,status,reason,error,"
        "warnings,samples,seconds,seconds_low,seconds_high,compute_seconds,speedup,speedup_low,speedup_high,"
        "speedup_is_lower_bound,gpu_joules,cpu_joules,joules,energy_source,verified,disturbed,peak_host_"
        "bytes,code_commit\n");
    hb_fixture_add(&fixture, "openmp", 9, 0.1, 1, "{'warnings': []}");
    const char *csv = as_csv(*state, fixture.store);
    assert_non_null(strstr(csv, ",1,\"'=1+\"\"2\"\"\","));
    assert_non_null(strstr(
        csv, "\"{\"\"alpha\"\":0.1,\"\"k\"\":8}\",\"openmp\",1,1,\"ok\",,,,1,0.1,,,,,,,,,,,,1,0,,\"abc\"\n"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        hb_folder_test(nothing_is_lost_or_doubled),
        hb_folder_test(a_later_copy_advances_a_run_and_an_earlier_one_does_not),
        hb_folder_test(a_bad_file_is_named_and_imports_nothing),
        hb_folder_test(csv_is_the_view_and_holds_no_formula),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
