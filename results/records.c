#include "results/records.h"

/* Each is a field of a case, a table, and the query that reads it. */
static const char *const case_lists[] = {"timings", "phases", "per_rank", "spans", "energy"};

hb_status hb_record_key(hb_arena *arena, const char *run_id, int64_t case_id, json_t **key) {
    return hb_json_own(arena, json_pack("{sssI}", "run_id", run_id, "case_id", (json_int_t)case_id), key);
}

hb_status hb_record_list(const json_t *record, const char *name, json_t **list) {
    *list = json_object_get(record, name);
    if (*list && !json_is_null(*list) && !json_is_array(*list)) {
        return HB_FAIL(HB_BAD_INPUT, "\"%s\" must be an array", name);
    }
    return HB_OK;
}

hb_status hb_record_insert_run(hb_store *store, const json_t *run) {
    HB_SCOPED_ARENA(scratch);
    json_t *row;
    HB_TRY(hb_json_own(&scratch, json_copy((json_t *)run), &row));
    json_object_del(row, "hosts");
    json_object_del(row, "cases");
    return hb_sql_insert(store, "runs", NULL, row);
}

hb_status hb_record_insert_host(hb_store *store, const char *run_id, const json_t *host) {
    HB_SCOPED_ARENA(scratch);
    json_t *key, *known;
    HB_TRY(hb_json_own(&scratch, json_pack("{ss}", "run_id", run_id), &key));
    HB_TRY(hb_sql_query(&scratch, store, "hosts", key, &known));
    for (size_t i = 0; i < json_array_size(known); i++) {
        if (hb_json_is(json_array_get(known, i), "machine_id", hb_json_text(host, "machine_id"))) {
            return HB_OK;
        }
    }
    json_object_set_new(key, "position", json_integer((json_int_t)json_array_size(known)));
    return hb_sql_insert(store, "hosts", key, host);
}

/* A case's own row: without its lists, and without what a view derives. */
static hb_status row_of_case(hb_arena *arena, hb_store *store, const json_t *record, json_t **row) {
    json_t *derived;
    HB_TRY(hb_json_own(arena, json_copy((json_t *)record), row));
    HB_TRY(hb_sql_columns(arena, store, "case_figures", &derived));
    for (size_t i = 0; i < json_array_size(derived); i++) {
        json_object_del(*row, hb_json_text(json_array_get(derived, i), "name"));
    }
    for (size_t i = 0; i < HB_COUNT(case_lists); i++) {
        json_object_del(*row, case_lists[i]);
    }
    return HB_OK;
}

hb_status hb_record_put_case(hb_store *store, const json_t *key, const json_t *record) {
    HB_SCOPED_ARENA(scratch);
    json_t *whole, *row;
    HB_TRY(hb_json_own(&scratch, json_deep_copy(record), &whole));
    HB_TRY(hb_record_summarise(whole));
    HB_TRY(row_of_case(&scratch, store, whole, &row));
    HB_TRY(hb_sql_query(&scratch, store, "delete_case", key, NULL));
    HB_TRY(hb_sql_insert(store, "cases", key, row));
    for (size_t i = 0; i < HB_COUNT(case_lists); i++) {
        json_t *list;
        HB_TRY(hb_record_list(whole, case_lists[i], &list));
        HB_TRY(hb_sql_insert_list(store, case_lists[i], key, list));
    }
    return hb_sql_query(&scratch, store, "default_host", key, NULL);
}

hb_status hb_record_read_lists(hb_store *store, json_t *record) {
    HB_SCOPED_ARENA(scratch);
    for (size_t i = 0; i < HB_COUNT(case_lists); i++) {
        json_t *list;
        HB_TRY(hb_sql_query(&scratch, store, case_lists[i], record, &list));
        for (size_t j = 0; j < json_array_size(list); j++) {
            json_t *item = json_array_get(list, j);
            json_object_del(item, "run_id");
            json_object_del(item, "case_id");
            json_object_del(item, "position");
        }
        json_object_set(record, case_lists[i], list);
    }
    return HB_OK;
}
