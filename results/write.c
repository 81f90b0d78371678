/* Recording a run as it goes. Each public function is one transaction. */
#include "results/records.h"

#include <inttypes.h>

static hb_status add_cases(hb_store *store, const char *run_id, json_t *cases) {
    HB_SCOPED_ARENA(scratch);
    json_t *key, *last;
    HB_TRY(hb_record_key(&scratch, run_id, 0, &key));
    HB_TRY(hb_sql_first(&scratch, store, "last_case", key, &last));
    json_int_t case_id = json_integer_value(json_object_get(last, "case_id"));
    for (size_t i = 0; i < json_array_size(cases); i++) {
        json_t *record = json_array_get(cases, i);
        json_object_set_new(key, "case_id", json_integer(++case_id));
        json_object_set_new(record, "case_id", json_integer(case_id));
        if (hb_json_is(record, "status", "")) {
            json_object_set_new(record, "status", json_string("pending"));
        }
        HB_TRY(hb_record_put_case(store, key, record));
    }
    return HB_OK;
}

static hb_status begin_run(hb_store *store, json_t *run) {
    HB_SCOPED_ARENA(scratch);
    json_t *now, *hosts, *cases;
    HB_TRY(hb_sql_first(&scratch, store, "now", NULL, &now));
    json_object_set(run, "run_id", json_object_get(now, "new_run_id"));
    json_object_set(run, "started_at", json_object_get(now, "time"));
    HB_TRY(hb_record_insert_run(store, run));
    HB_TRY(hb_record_list(run, "hosts", &hosts));
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        HB_TRY(hb_record_insert_host(store, hb_json_text(run, "run_id"), json_array_get(hosts, i)));
    }
    HB_TRY(hb_record_list(run, "cases", &cases));
    return add_cases(store, hb_json_text(run, "run_id"), cases);
}

static hb_status finish_case(hb_store *store, const char *run_id, int64_t case_id, const json_t *outcome) {
    HB_SCOPED_ARENA(scratch);
    json_t *key, *record, *now;
    HB_TRY(hb_record_key(&scratch, run_id, case_id, &key));
    HB_TRY(hb_sql_first(&scratch, store, "case", key, &record));
    if (!hb_json_is(record, "status", "pending")) {
        return HB_FAIL(HB_FAILED,
                       "case %" PRId64 " of run %s is not pending: is another process resuming it?", case_id,
                       run_id);
    }
    json_object_update(record, (json_t *)outcome);
    if (hb_json_is(record, "status", "pending")) {
        return HB_FAIL(HB_FAILED, "case %" PRId64 " ended without a status", case_id);
    }
    HB_TRY(hb_sql_first(&scratch, store, "now", NULL, &now));
    json_object_set(record, "finished_at", json_object_get(now, "time"));
    return hb_record_put_case(store, key, record);
}

hb_status hb_store_begin_run(hb_store *store, json_t *run) {
    HB_TRY(hb_sql_begin(store, HB_STORE_WRITE));
    return hb_sql_end(store, begin_run(store, run));
}

hb_status hb_store_add_cases(hb_store *store, const char *run_id, json_t *cases) {
    HB_TRY(hb_sql_begin(store, HB_STORE_WRITE));
    return hb_sql_end(store, add_cases(store, run_id, cases));
}

hb_status hb_store_add_host(hb_store *store, const char *run_id, const json_t *host) {
    HB_TRY(hb_sql_begin(store, HB_STORE_WRITE));
    return hb_sql_end(store, hb_record_insert_host(store, run_id, host));
}

hb_status hb_store_finish_case(hb_store *store, const char *run_id, int64_t case_id, const json_t *outcome) {
    HB_TRY(hb_sql_begin(store, HB_STORE_WRITE));
    return hb_sql_end(store, finish_case(store, run_id, case_id, outcome));
}

hb_status hb_store_warn(hb_store *store, const char *run_id, int64_t case_id, const char *warning) {
    HB_SCOPED_ARENA(scratch);
    json_t *change;
    HB_TRY(hb_record_key(&scratch, run_id, case_id, &change));
    json_object_set_new(change, "warning", json_string(warning));
    return hb_sql_query(&scratch, store, "warn", change, NULL);
}
