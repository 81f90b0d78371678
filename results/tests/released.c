/* What release 0.1.0 stored must open whole. */
#include "results/claims/evaluate.h"
#include "results/compare/compare.h"
#include "results/exchange/exchange.h"
#include "results/model/identity.h"
#include "results/tests/testing.h"

#include <zlib.h>

#define RELEASED HB_SOURCES "/harness/tests/released/version-1"
#define REFERENCE HB_SOURCES "/harness/tests/released/h200.json.gz"

/* These all say that there is none. */
static bool is_nothing(hb_value value) {
    return value.kind == HB_VALUE_NULL || (value.kind == HB_VALUE_BOOLEAN && !value.integer) ||
           (value.kind >= HB_VALUE_ARRAY && !value.members.count);
}

/* Everything in `old` is in `now` too. With `but_intervals`, the ends of intervals may have moved. */
static void assert_kept(hb_value old, hb_value now, const char *path, bool but_intervals) {
    static const char *const ends[] = {"seconds_low", "seconds_high", "speedup_low", "speedup_high", NULL};
    HB_SCOPED_ARENA(scratch);
    if (is_nothing(old) && is_nothing(now)) {
        return;
    }
    if (old.kind < HB_VALUE_ARRAY) {
        HB_REQUIRE(hb_value_equal(old, now) ||
                       (but_intervals && hb_position(ends, old.name) >= 0 && old.kind == now.kind),
                   "%s was %s, and is %s", path, hb_value_typed(&scratch, old),
                   hb_value_typed(&scratch, now));
        return;
    }
    HB_REQUIRE(now.kind == old.kind &&
                   (old.kind == HB_VALUE_OBJECT || now.members.count == old.members.count),
               "%s has changed its shape", path);
    for (size_t i = 0; i < old.members.count; i++) {
        const hb_value member = old.members.items[i];
        const char *step = hb_or(member.name, hb_format(&scratch, "%zu", i));
        assert_kept(member, member.name ? hb_values_get(now.members, step) : now.members.items[i],
                    hb_join(&scratch, path, "/", step), but_intervals);
    }
}

static int next_byte(void *file) {
    return gzgetc((gzFile)file);
}

/* Returns the first run. */
static hb_run_record *assert_opens_whole(hb_arena *arena, const char *path, const char *export) {
    hb_store *store;
    hb_texts ids;
    hb_value old;
    hb_runs runs = {0};
    hb_values now = {0};
    assert_ok(hb_open_results(arena, path, &store));
    assert_ok(hb_store_run_ids(arena, store, &ids));
    HB_EACH (id, ids) {
        hb_run_record *run;
        assert_ok(hb_store_read_run(arena, store, id, &run));
        HB_ADD(arena, runs, run);
        HB_ADD(arena, now, hb_record_value(arena, NULL, &hb_run_record_type, run));
    }
    HB_REQUIRE(runs.count, "%s has no run", path);
    gzFile file = gzopen(export, "rbe");
    assert_ok(hb_json_read(arena, next_byte, file, &old));
    gzclose(file);
    /* An import works the statistics out afresh. */
    assert_kept(hb_member(old, "runs"), hb_array_of(NULL, now), "runs", hb_same(path, export));
    return runs.items[0];
}

static void copy_database(hb_arena *arena, const char *path) {
    size_t size;
    const char *bytes = hb_file_bytes(arena, RELEASED ".db", &size);
    FILE *file = fopen(path, "w");
    HB_REQUIRE(file && fwrite(bytes, 1, size, file) == size, "cannot write %s", path);
    fclose(file);
}

static int version_of(hb_arena *arena, const char *path) {
    enum { LAST_BYTE_OF_VERSION = 63 };
    return hb_text_of(arena, path)[LAST_BYTE_OF_VERSION];
}

static void a_database_is_read_unchanged(void **state) {
    size_t size, later;
    copy_database(*state, "old.db");
    assert_opens_whole(*state, "old.db", RELEASED ".json");
    const char *before = hb_file_bytes(*state, RELEASED ".db", &size),
               *after = hb_file_bytes(*state, "old.db", &later);
    assert_int_equal(size, later);
    assert_memory_equal(before, after, size);
    assert_int_equal(access("old.db.v1.bak", F_OK), -1);
}

static void the_first_write_migrates_it_after_a_backup(void **state) {
    copy_database(*state, "old.db");
    hb_put_file("old.db.v1.bak", "an earlier backup");
    for (int i = 0; i < 2; i++) {
        hb_store *store;
        assert_ok(hb_store_open(*state, "old.db", HB_STORE_WRITE, &store));
    }
    assert_int_equal(version_of(*state, "old.db"), 2);
    assert_int_equal(version_of(*state, "old.db.v1-2.bak"), 1);
    assert_string_equal(hb_text_of(*state, "old.db.v1.bak"), "an earlier backup");
    assert_int_equal(access("old.db.v1-3.bak", F_OK), -1);
    assert_opens_whole(*state, "old.db", RELEASED ".json");
    assert_opens_whole(*state, "old.db.v1-2.bak", RELEASED ".json");

    const hb_fixture fixture = hb_fixture_begin(*state, "old.db", "");
    hb_fixture_add(&fixture, "single", 9, 1, 1,
                   "{'metrics': [{'name': 'rate', 'unit': 'GB/s', 'value': 7}]}");
    assert_near(hb_case_metric(hb_fixture_case(&fixture, 1), "rate")->value, 7, 0);
}

static void an_export_pairs_with_its_database_and_with_todays_cases(void **state) {
    const hb_run_record *exported = assert_opens_whole(*state, RELEASED ".json", RELEASED ".json");
    copy_database(*state, "old.db");
    const hb_run_record *stored = assert_opens_whole(*state, "old.db", RELEASED ".json");
    const hb_comparison comparison = hb_compare_runs(*state, exported, stored);
    assert_int_equal(comparison.matched.count, hb_cases_count(stored->cases, HB_CASE_OK) +
                                                   hb_cases_count(stored->cases, HB_CASE_APPROXIMATE));
    assert_near(comparison.geometric_mean.ratio.value, 1, 1e-12);

    hb_case today = *stored->cases.items[0];
    today.params = hb_parsed(*state, "{'k': 3, 'iters': 20, 'init': 'first', 'starts': 1}").members;
    hb_identify_problem(*state, &today, HB_VALUES(*state, hb_integer("starts", 1)), false);
    assert_string_equal(today.problem_id, stored->cases.items[0]->problem_id);
    hb_identify_problem(*state, &today, HB_VALUES(*state, hb_integer("starts", 2)), false);
    assert_string_not_equal(today.problem_id, stored->cases.items[0]->problem_id);
}

static void the_reference_keeps_its_cases_and_verdicts(void **state) {
    const hb_run_record *run = assert_opens_whole(*state, REFERENCE, REFERENCE);
    hb_texts verdicts = {0};
    HB_EACH (result, hb_evaluate_claims(*state, run)) {
        HB_ADD(*state, verdicts,
               hb_format(*state, "%s %s", result->claim->id, hb_claim_verdict_names[result->verdict]));
    }
    assert_string_equal(
        hb_join_all(*state, verdicts, "; "),
        "svm-cublas reproduced; svm-speedup not testable here; svm-memory reproduced; svm-capacity "
        "reproduced; "
        "lda-single inconclusive; lda-multicore reproduced; dirichlet-map reproduced; dirichlet-growth "
        "reproduced; "
        "knn-speedup not testable here; knn-energy not testable here; kmeans-speedup not testable here; "
        "kmeans-energy not testable here; spectral-speedup reproduced; spectral-capacity reproduced");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        hb_folder_test(a_database_is_read_unchanged),
        hb_folder_test(the_first_write_migrates_it_after_a_backup),
        hb_folder_test(an_export_pairs_with_its_database_and_with_todays_cases),
        hb_folder_test(the_reference_keeps_its_cases_and_verdicts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
