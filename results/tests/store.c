#include "results/tests/testing.h"

#include <signal.h>
#include <sys/wait.h>

/* Opening fails with these words, or with NULL succeeds; either way no byte changes. */
static void assert_untouched(hb_arena *arena, const char *path, hb_store_mode mode, const char *words) {
    size_t size, later;
    const char *before = hb_file_bytes(arena, path, &size), *id;
    {
        HB_SCOPED_ARENA(scratch);
        hb_store *store;
        hb_run_record *run;
        if (words) {
            assert_fails(hb_store_open(&scratch, path, mode, &store), HB_BAD_INPUT, words);
        } else {
            assert_ok(hb_store_open_run(&scratch, path, NULL, mode, &store, &id));
            assert_ok(hb_store_read_run(&scratch, store, id, &run));
        }
    }
    const char *after = hb_file_bytes(arena, path, &later);
    assert_int_equal(size, later);
    assert_memory_equal(before, after, size);
}

static void unfit_databases_are_refused_untouched(void **state) {
    hb_put_file("text.db", "rows,cols\n");
    hb_run_sql("foreign.db", "PRAGMA journal_mode = WAL; CREATE TABLE runs (x)");
    hb_fixture_begin(*state, "newer.db", "");
    hb_run_sql("newer.db", "PRAGMA user_version = 3");
    hb_fixture_begin(*state, "cut.db", "");
    assert_int_equal(truncate("cut.db", 9000), 0);
    for (hb_store_mode mode = HB_STORE_READ; mode <= HB_STORE_WRITE; mode++) {
        assert_untouched(*state, "text.db", mode, "not a hetbench database");
        assert_untouched(*state, "foreign.db", mode, "another program");
        assert_untouched(*state, "newer.db", mode, "newer");
        assert_untouched(*state, "cut.db", mode, "corrupt");
    }
    hb_fixture_begin(*state, "kept.db", "");
    assert_untouched(*state, "kept.db", HB_STORE_READ, NULL);
    assert_int_equal(chmod("kept.db", 0444), 0);
    assert_untouched(*state, "kept.db", HB_STORE_READ, NULL);
    assert_untouched(*state, "kept.db", HB_STORE_WRITE, "read-only");

    hb_store *store;
    assert_fails(hb_store_open(*state, "absent.db", HB_STORE_READ, &store), HB_BAD_INPUT, "absent.db");
    assert_int_equal(access("absent.db", F_OK), -1);
    assert_fails(hb_store_open(*state, ".", HB_STORE_WRITE, &store), HB_BAD_INPUT, "a folder");
}

static void assert_resolves(hb_arena *arena, const char *path, const char *reference, const char *expected) {
    hb_store *store;
    const char *id;
    assert_ok(hb_store_open_run(arena, path, reference, HB_STORE_READ, &store, &id));
    assert_string_equal(id, expected);
}

static void a_run_is_found_by_id_tag_age_or_file(void **state) {
    const char *path = "file:a?mode=memory", *id;
    const hb_fixture first = hb_fixture_begin(*state, path, HB_HOSTILE),
                     second = hb_fixture_begin(*state, path, HB_HOSTILE);
    const hb_fixture third = hb_fixture_begin(*state, path, "other");
    assert_resolves(*state, path, first.run->run_id, first.run->run_id);
    assert_resolves(*state, path, "tag:" HB_HOSTILE, second.run->run_id);
    assert_resolves(*state, path, "latest", third.run->run_id);
    assert_resolves(*state, "absent.db", path, third.run->run_id);
    hb_store *store;
    assert_fails(hb_store_open_run(*state, path, "tag:%", HB_STORE_READ, &store, &id), HB_BAD_INPUT, "tag:%");
    assert_fails(hb_store_open_run(*state, "none", NULL, HB_STORE_READ, &store, &id), HB_BAD_INPUT,
                 "no runs");
}

static void a_case_is_finished_whole_and_once(void **state) {
    const hb_fixture fixture = hb_fixture_begin(*state, "none", "");
    hb_fixture_plan(&fixture, "single", 1);
    hb_fixture_plan(&fixture, "cuda", 1);
    hb_case *spoiled = hb_changed(*state, &hb_case_type, hb_fixture_case(&fixture, 1),
                                  "{'status': 'ok', 'timings': [{'seconds': 1}, {'seconds': -1}]}");
    assert_fails(hb_store_finish_case(*state, fixture.store, spoiled), HB_BAD_INPUT, "seconds >= 0");
    assert_true(hb_case_is(hb_fixture_case(&fixture, 1), HB_CASE_PENDING));
    assert_int_equal(hb_fixture_case(&fixture, 1)->outcome.timings.count, 0);

    const hb_host *second =
        hb_changed(*state, &hb_host_type, NULL, "{'machine_id': 'm2', 'hardware_id': 'h2'}");
    assert_ok(hb_store_add_host(fixture.store, fixture.run->run_id, second));
    hb_fixture_finish(&fixture, 1, 1, 1, "{'machine_id': 'm2'}");
    assert_string_equal(hb_fixture_case(&fixture, 1)->derived.hardware_id, "h2");
    assert_string_equal(hb_fixture_case(&fixture, 2)->derived.hardware_id, "h1");
    assert_fails(hb_store_finish_case(*state, fixture.store, spoiled), HB_FAILED, "not pending");
    assert_true(hb_case_is(hb_fixture_case(&fixture, 1), HB_CASE_OK));
    assert_true(hb_case_is(hb_fixture_case(&fixture, 2), HB_CASE_PENDING));
    assert_string_equal(hb_fixture_case(&fixture, 2)->variant, "cuda");
}

static void a_warning_is_added_once(void **state) {
    const hb_fixture fixture = hb_fixture_begin(*state, "none", "");
    hb_fixture_add(&fixture, "single", 1, 1, 1, "{}");
    for (int i = 0; i < 2; i++) {
        assert_ok(hb_store_warn(fixture.store, hb_fixture_case(&fixture, 1), HB_HOSTILE));
    }
    assert_string_equal(hb_join_all(*state, hb_fixture_case(&fixture, 1)->outcome.warnings, ";"), HB_HOSTILE);
}

static void four_processes_create_and_share_one_file(void **state) {
    enum { WRITERS = 4, CASES = 5 };
    for (int i = 0; i < WRITERS; i++) {
        if (fork() == 0) {
            setenv("CMOCKA_TEST_ABORT", "1", 1);
            const hb_fixture fixture = hb_fixture_begin(*state, "shared.db", "");
            for (int rows = 1; rows <= CASES; rows++) {
                hb_fixture_add(&fixture, "single", rows, 1, 6, "{}");
            }
            _exit(0);
        }
    }
    for (int outcome; wait(&outcome) > 0;) {
        assert_int_equal(outcome, 0);
    }
    hb_store *store;
    hb_values runs;
    assert_ok(hb_store_open(*state, "shared.db", HB_STORE_READ, &store));
    assert_ok(hb_store_list_runs(*state, store, &runs));
    assert_int_equal(runs.count, WRITERS);
    for (size_t i = 0; i < WRITERS; i++) {
        assert_int_equal(hb_member(runs.items[i], "ok").integer, CASES);
    }
}

static void a_reader_sees_past_a_killed_writer(void **state) {
    const hb_fixture fixture = hb_fixture_begin(*state, "killed.db", "kept");
    if (fork() == 0) {
        sqlite3 *database;
        sqlite3_open("killed.db", &database);
        sqlite3_exec(database, "PRAGMA cache_size = 1; BEGIN; UPDATE runs SET tag = hex(zeroblob(500000))",
                     NULL, NULL, NULL);
        raise(SIGKILL);
    }
    wait(NULL);
    assert_int_equal(access("killed.db-journal", F_OK), 0);
    assert_resolves(*state, "killed.db", "tag:kept", fixture.run->run_id);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        hb_folder_test(unfit_databases_are_refused_untouched),
        hb_folder_test(a_run_is_found_by_id_tag_age_or_file),
        hb_folder_test(a_case_is_finished_whole_and_once),
        hb_folder_test(a_warning_is_added_once),
        hb_folder_test(four_processes_create_and_share_one_file),
        hb_folder_test(a_reader_sees_past_a_killed_writer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
