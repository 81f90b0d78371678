#include "results/sql.h"

#include <math.h>
#include <string.h>

hb_status hb_sql_failure(const hb_store *store) {
    const char *cause = sqlite3_errmsg(store->database);
    switch (sqlite3_errcode(store->database)) {
    case SQLITE_CONSTRAINT:
        return HB_FAIL(HB_BAD_INPUT, "%s", cause);
    case SQLITE_ERROR: /* our own statements fail only where the tables have been altered */
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        return HB_FAIL(HB_BAD_INPUT, "%s is corrupt: %s", store->path, cause);
    case SQLITE_CANTOPEN:
    case SQLITE_READONLY:
        return HB_FAIL(HB_BAD_INPUT, "%s: %s", store->path, cause);
    default:
        return HB_FAIL(HB_FAILED, "%s: %s", store->path, cause);
    }
}

static hb_status check(const hb_store *store, int code) {
    return code == SQLITE_OK ? HB_OK : hb_sql_failure(store);
}

hb_status hb_sql_script(hb_store *store, const char *statements) {
    return check(store, sqlite3_exec(store->database, statements, NULL, NULL, NULL));
}

hb_status hb_sql_begin(hb_store *store, hb_store_mode mode) {
    /* A writer takes its lock at once: two that upgraded from reading would fail rather than wait. */
    return hb_sql_script(store, mode == HB_STORE_WRITE ? "BEGIN IMMEDIATE" : "BEGIN");
}

hb_status hb_sql_end(hb_store *store, hb_status work) {
    const hb_status status = work == HB_OK ? hb_sql_script(store, "COMMIT") : work;
    if (status != HB_OK) {
        sqlite3_exec(store->database, "ROLLBACK", NULL, NULL, NULL);
    }
    return status;
}

static hb_status bind_value(hb_arena *arena, hb_store *store, sqlite3_stmt *statement, int index,
                            const json_t *value) {
    if (!value || json_is_null(value)) {
        return HB_OK;
    }
    if (json_is_integer(value)) {
        return check(store, sqlite3_bind_int64(statement, index, json_integer_value(value)));
    }
    if (json_is_real(value)) {
        return check(store, sqlite3_bind_double(statement, index, json_real_value(value)));
    }
    const char *text = json_string_value(value);
    if (!text) {
        char *dumped;
        HB_TRY(hb_json_dump(arena, value, &dumped));
        text = dumped;
    }
    return check(store, sqlite3_bind_text(statement, index, text, -1, SQLITE_TRANSIENT));
}

static json_t *column_value(sqlite3_stmt *statement, int column) {
    switch (sqlite3_column_type(statement, column)) {
    case SQLITE_NULL:
        return json_null();
    case SQLITE_INTEGER:
        return json_integer(sqlite3_column_int64(statement, column));
    case SQLITE_FLOAT:
        return hb_json_measured(sqlite3_column_double(statement, column));
    default: {
        const char *type = sqlite3_column_decltype(statement, column);
        const char *text = (const char *)sqlite3_column_text(statement, column);
        return type && strncmp(type, "TEXT_", 5) == 0 ? json_loads(text, 0, NULL) : json_string(text);
    }
    }
}

static hb_status append_row(hb_store *store, sqlite3_stmt *statement, json_t *rows) {
    json_t *row = json_object();
    json_array_append_new(rows, row);
    for (int column = 0; column < sqlite3_column_count(statement); column++) {
        const char *name = sqlite3_column_name(statement, column);
        if (json_object_set_new(row, name, column_value(statement, column)) != 0) {
            return HB_FAIL(HB_BAD_INPUT, "%s is corrupt: a value of %s cannot be read", store->path, name);
        }
    }
    json_object_update_missing(row, json_object_get(row, "extra"));
    json_object_del(row, "extra");
    return HB_OK;
}

static void finalize(void *statement) {
    sqlite3_finalize(statement);
}

static hb_status execute(hb_store *store, const char *sql, const json_t *parameters, json_t *rows) {
    HB_SCOPED_ARENA(scratch);
    sqlite3_stmt *statement;
    HB_TRY(check(store, sqlite3_prepare_v2(store->database, sql, -1, &statement, NULL)));
    HB_TRY(hb_arena_own(&scratch, statement, finalize));
    for (int index = 1; index <= sqlite3_bind_parameter_count(statement); index++) {
        const char *name = sqlite3_bind_parameter_name(statement, index) + 1;
        HB_TRY(bind_value(&scratch, store, statement, index, json_object_get(parameters, name)));
    }
    int code;
    while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
        HB_TRY(append_row(store, statement, rows));
    }
    return code == SQLITE_DONE ? HB_OK : hb_sql_failure(store);
}

hb_status hb_sql_query(hb_arena *arena, hb_store *store, const char *name, const json_t *parameters,
                       json_t **rows) {
    char *heading;
    HB_TRY(hb_arena_printf(arena, &heading, "\n-- %s\n", name));
    const char *sql = strstr(hb_embedded_find(hb_results_files, "queries.sql")->text, heading);
    if (!sql) {
        return HB_FAIL(HB_FAILED, "queries.sql has no statement named %s", name);
    }
    if (rows) {
        HB_TRY(hb_json_own(arena, json_array(), rows));
    }
    return execute(store, sql, parameters, rows ? *rows : NULL);
}

hb_status hb_sql_first(hb_arena *arena, hb_store *store, const char *name, const json_t *parameters,
                       json_t **row) {
    json_t *rows;
    HB_TRY(hb_sql_query(arena, store, name, parameters, &rows));
    *row = json_array_get(rows, 0);
    return HB_OK;
}

hb_status hb_sql_columns(hb_arena *arena, hb_store *store, const char *table, json_t **columns) {
    json_t *parameters;
    HB_TRY(hb_json_own(arena, json_pack("{ss}", "table", table), &parameters));
    return hb_sql_query(arena, store, "columns", parameters, columns);
}

/* What the value would have to be to suit a column of this type, or NULL if it suits. */
static const char *unmet_type(const char *type, const json_t *value) {
    if (strcmp(type, "INTEGER") == 0) {
        const double real = json_real_value(value); /* other JSON writers may turn 1000 into 1e3 */
        return json_is_number(value) && real == floor(real) && fabs(real) < 0x1p63 ? NULL : "a whole number";
    }
    if (strcmp(type, "REAL") == 0) {
        return json_is_number(value) ? NULL : "a number";
    }
    if (strcmp(type, "TEXT_OBJECT") == 0) {
        return json_is_object(value) ? NULL : "an object";
    }
    if (strcmp(type, "TEXT_ARRAY") == 0) {
        return json_is_array(value) ? NULL : "an array";
    }
    return json_is_string(value) ? NULL : "text";
}

/* Moves the column's field from `fields` to `row`. */
static hb_status take_field(const char *table, const json_t *column, json_t *fields, json_t *row) {
    const char *name = hb_json_text(column, "name");
    json_t *value = json_object_get(fields, name);
    if (value && !json_is_null(value)) {
        const char *wanted = unmet_type(hb_json_text(column, "type"), value);
        if (wanted) {
            return HB_FAIL(HB_BAD_INPUT, "%s: \"%s\" must be %s", table, name, wanted);
        }
        json_object_set(row, name, value);
    } else if (hb_json_number(column, "required") == 1) {
        return HB_FAIL(HB_BAD_INPUT, "%s: \"%s\" is missing", table, name);
    }
    json_object_del(fields, name);
    return HB_OK;
}

typedef struct {
    const char *table;
    json_t *columns;
    char *sql;
} insertion;

static hb_status plan_insertion(hb_arena *arena, hb_store *store, const char *table, insertion *plan) {
    plan->table = table;
    HB_TRY(hb_sql_columns(arena, store, table, &plan->columns));
    char *values = "";
    for (size_t i = 0; i < json_array_size(plan->columns); i++) {
        HB_TRY(hb_arena_printf(arena, &values, "%s%s:%s", values, i ? "," : "",
                               hb_json_text(json_array_get(plan->columns, i), "name")));
    }
    return hb_arena_printf(arena, &plan->sql, "INSERT INTO %s VALUES (%s)", table, values);
}

static hb_status insert(hb_store *store, const insertion *plan, const json_t *key, const json_t *record) {
    if (!json_is_object(record)) {
        return HB_FAIL(HB_BAD_INPUT, "%s: each must be an object", plan->table);
    }
    HB_SCOPED_ARENA(scratch);
    json_t *fields, *row;
    HB_TRY(hb_json_own(&scratch, json_copy((json_t *)record), &fields));
    HB_TRY(hb_json_own(&scratch, json_object(), &row));
    json_object_update(fields, (json_t *)key);
    for (size_t i = 0; i < json_array_size(plan->columns); i++) {
        const json_t *column = json_array_get(plan->columns, i);
        if (!hb_json_is(column, "name", "extra")) {
            HB_TRY(take_field(plan->table, column, fields, row));
        }
    }
    if (json_object_size(fields) > 0) {
        json_object_set(row, "extra", fields);
    }
    return execute(store, plan->sql, row, NULL);
}

hb_status hb_sql_insert(hb_store *store, const char *table, const json_t *key, const json_t *record) {
    HB_SCOPED_ARENA(scratch);
    insertion plan;
    HB_TRY(plan_insertion(&scratch, store, table, &plan));
    return insert(store, &plan, key, record);
}

hb_status hb_sql_insert_list(hb_store *store, const char *table, const json_t *key, const json_t *records) {
    HB_SCOPED_ARENA(scratch);
    insertion plan;
    json_t *place;
    HB_TRY(plan_insertion(&scratch, store, table, &plan));
    HB_TRY(hb_json_own(&scratch, json_deep_copy(key), &place));
    for (size_t i = 0; i < json_array_size(records); i++) {
        json_object_set_new(place, "position", json_integer((json_int_t)i));
        HB_TRY(insert(store, &plan, place, json_array_get(records, i)));
    }
    return HB_OK;
}
