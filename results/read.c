/* Reading runs back. */
#include "results/records.h"

static hb_status read_run(hb_arena *arena, hb_store *store, const char *run_id, bool with_lists,
                          json_t **run) {
    json_t *key, *hosts, *cases;
    HB_TRY(hb_record_key(arena, run_id, 0, &key));
    HB_TRY(hb_sql_first(arena, store, "run", key, run));
    if (!*run) {
        return HB_FAIL(HB_BAD_INPUT, "%s has no run \"%s\"", store->path, run_id);
    }
    HB_TRY(hb_sql_query(arena, store, "hosts", key, &hosts));
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        json_object_del(json_array_get(hosts, i), "run_id");
        json_object_del(json_array_get(hosts, i), "position");
    }
    HB_TRY(hb_sql_query(arena, store, "cases", key, &cases));
    for (size_t i = 0; with_lists && i < json_array_size(cases); i++) {
        HB_TRY(hb_record_read_lists(store, json_array_get(cases, i)));
    }
    json_object_set(*run, "hosts", hosts);
    json_object_set(*run, "cases", cases);
    return HB_OK;
}

hb_status hb_store_read_run(hb_arena *arena, hb_store *store, const char *run_id, json_t **run) {
    HB_TRY(hb_sql_begin(store, HB_STORE_READ));
    return hb_sql_end(store, read_run(arena, store, run_id, true, run));
}

static hb_status read_outlines(hb_arena *arena, hb_store *store, json_t **runs) {
    HB_TRY(hb_store_list_runs(arena, store, runs));
    for (size_t i = 0; i < json_array_size(*runs); i++) {
        json_t *run;
        HB_TRY(read_run(arena, store, hb_json_text(json_array_get(*runs, i), "run_id"), false, &run));
        json_array_set(*runs, i, run);
    }
    return HB_OK;
}

hb_status hb_store_read_outlines(hb_arena *arena, hb_store *store, json_t **runs) {
    HB_TRY(hb_sql_begin(store, HB_STORE_READ));
    return hb_sql_end(store, read_outlines(arena, store, runs));
}

hb_status hb_store_list_runs(hb_arena *arena, hb_store *store, json_t **runs) {
    return hb_sql_query(arena, store, "list_runs", NULL, runs);
}
