/* Reading runs back. */
#include "results/store/sql.h"

/* Drops the columns that only place a row, or only serve a view. */
static hb_value without_keys(hb_value row) {
    static const char *const keys[] = {"run_id", "case_id", "position", NULL};
    while (row.members.count && hb_position(keys, row.members.items[0].name) >= 0) {
        row.members = (hb_values){row.members.items + 1, .count = row.members.count - 1};
    }
    return row;
}

static hb_status add_list(hb_arena *arena, hb_store *store, const char *query, hb_values key,
                          const char *name, hb_values *record) {
    hb_values rows;
    HB_TRY(hb_sql_query(arena, store, query, key, &rows));
    for (size_t i = 0; i < rows.count; i++) {
        rows.items[i] = without_keys(rows.items[i]);
    }
    hb_values_set(arena, record, hb_array_of(name, rows));
    return HB_OK;
}

/* Each case gets the first `lists` of hb_case_lists. */
static hb_status read_run(hb_arena *arena, hb_store *store, const char *run_id, size_t lists,
                          hb_run_record **run) {
    const hb_values key = HB_VALUES(arena, hb_text("run_id", run_id));
    hb_values row, cases;
    HB_TRY(hb_sql_first(arena, store, "run", key, &row));
    if (!row.count) {
        return HB_FAIL(HB_BAD_INPUT, "%s has no run \"%s\"", store->path, run_id);
    }
    HB_TRY(add_list(arena, store, "hosts", key, "hosts", &row));
    HB_TRY(hb_sql_query(arena, store, "cases", key, &cases));
    for (size_t i = 0; i < cases.count; i++) {
        hb_values *one = &cases.items[i].members;
        *one = hb_values_without(arena, hb_values_without(arena, *one, "baseline_low"), "baseline_high");
        for (const hb_case_list *list = hb_case_lists; list < hb_case_lists + lists; list++) {
            HB_TRY(add_list(arena, store, list->table, *one, list->field, one));
        }
    }
    hb_values_set(arena, &row, hb_array_of("cases", cases));
    if (hb_record_read(arena, &hb_run_record_type, hb_object(NULL, row), run) != HB_OK) {
        return HB_FAIL(HB_BAD_INPUT, "%s is corrupt: run %s: %s", store->path, run_id, hb_error());
    }
    hb_run_link_repeats(*run);
    return HB_OK;
}

hb_status hb_store_read_run(hb_arena *arena, hb_store *store, const char *run_id, hb_run_record **run) {
    HB_TRY(hb_store_begin(store, HB_STORE_READ));
    return hb_store_end(store, read_run(arena, store, run_id, HB_COUNT(hb_case_lists), run));
}

static hb_status read_outlines(hb_arena *arena, hb_store *store, hb_runs *runs) {
    hb_texts ids;
    HB_TRY(hb_store_run_ids(arena, store, &ids));
    *runs = (hb_runs){0};
    HB_EACH (id, ids) {
        hb_run_record *run;
        HB_TRY(read_run(arena, store, id, 1, &run));
        HB_ADD(arena, *runs, run);
    }
    return HB_OK;
}

hb_status hb_store_read_outlines(hb_arena *arena, hb_store *store, hb_runs *runs) {
    HB_TRY(hb_store_begin(store, HB_STORE_READ));
    return hb_store_end(store, read_outlines(arena, store, runs));
}

static hb_status read_ids(hb_arena *arena, hb_store *store, const char *query, hb_texts *ids) {
    hb_values rows;
    HB_TRY(hb_sql_query(arena, store, query, (hb_values){0}, &rows));
    *ids = (hb_texts){0};
    HB_EACH (row, rows) {
        HB_ADD(arena, *ids, hb_value_typed(arena, row.members.items[0]));
    }
    return HB_OK;
}

hb_status hb_store_run_ids(hb_arena *arena, hb_store *store, hb_texts *ids) {
    return read_ids(arena, store, "run_ids", ids);
}

hb_status hb_store_calibrations(hb_arena *arena, hb_store *store, hb_texts *ids) {
    return read_ids(arena, store, "calibrations", ids);
}

hb_status hb_store_readings(hb_arena *arena, hb_store *store, hb_values *rows) {
    return hb_sql_query(arena, store, "readings", (hb_values){0}, rows);
}

hb_status hb_store_list_runs(hb_arena *arena, hb_store *store, hb_values *runs) {
    return hb_sql_query(arena, store, "list_runs", (hb_values){0}, runs);
}

hb_status hb_store_measurement_columns(hb_arena *arena, hb_store *store, hb_texts *names) {
    return hb_sql_columns(arena, store, "measurements", names);
}

hb_status hb_store_measurements(hb_arena *arena, hb_store *store, const char *run_id, hb_values *rows) {
    return hb_sql_query(arena, store, "measurements", HB_VALUES(arena, hb_text("run_id", run_id)), rows);
}
