#include "results/store/sql.h"

#include "results/json.h"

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

hb_status hb_store_begin(hb_store *store, hb_store_mode mode) {
    /* A writer takes its lock at once: two that upgraded from reading would fail rather than wait. */
    HB_TRY(store->depth ? HB_OK : hb_sql_script(store, mode == HB_STORE_WRITE ? "BEGIN IMMEDIATE" : "BEGIN"));
    store->depth++;
    return HB_OK;
}

hb_status hb_store_end(hb_store *store, hb_status work) {
    if (--store->depth) {
        return work;
    }
    const hb_status status = work == HB_OK ? hb_sql_script(store, "COMMIT") : work;
    if (status != HB_OK) {
        sqlite3_exec(store->database, "ROLLBACK", NULL, NULL, NULL);
    }
    return status;
}

static int bind(hb_arena *arena, sqlite3_stmt *statement, int index, hb_value value) {
    switch (value.kind) {
    case HB_VALUE_NULL:
        return sqlite3_bind_null(statement, index);
    case HB_VALUE_BOOLEAN:
    case HB_VALUE_INTEGER:
        return sqlite3_bind_int64(statement, index, value.integer);
    case HB_VALUE_REAL:
        return sqlite3_bind_double(statement, index, value.real);
    default:
        return sqlite3_bind_text(statement, index,
                                 value.kind == HB_VALUE_TEXT ? hb_as_utf8(arena, value.text)
                                                             : hb_json_line(arena, value),
                                 -1, SQLITE_TRANSIENT);
    }
}

/* A column declared as TEXT_OBJECT or TEXT_ARRAY holds JSON. */
static hb_status read_column(hb_arena *arena, sqlite3_stmt *row, int column, hb_value *value) {
    switch (sqlite3_column_type(row, column)) {
    case SQLITE_NULL:
        *value = hb_null(NULL);
        return HB_OK;
    case SQLITE_INTEGER:
        *value = hb_integer(NULL, sqlite3_column_int64(row, column));
        return HB_OK;
    case SQLITE_FLOAT:
        *value = hb_real(NULL, sqlite3_column_double(row, column));
        return HB_OK;
    default:
        break;
    }
    const char *text = (const char *)sqlite3_column_text(row, column);
    if (hb_after(sqlite3_column_decltype(row, column), "TEXT_")) {
        return hb_json_parse(arena, text, value);
    }
    *value = hb_text(NULL, hb_copy_text(arena, text));
    return HB_OK;
}

static hb_status read_row(hb_arena *arena, const hb_store *store, sqlite3_stmt *row, hb_texts names,
                          hb_values *rows) {
    hb_values columns = {hb_allocate(arena, names.count, sizeof(hb_value)), .room = names.count}, extra = {0};
    for (size_t i = 0; i < names.count; i++) {
        hb_value value;
        if (read_column(arena, row, (int)i, &value) != HB_OK) {
            return HB_FAIL(HB_BAD_INPUT, "%s is corrupt: a value of %s cannot be read", store->path,
                           names.items[i]);
        }
        if (hb_same(names.items[i], "extra")) {
            extra = value.kind == HB_VALUE_OBJECT ? value.members : extra;
        } else {
            HB_ADD(arena, columns, hb_named(names.items[i], value));
        }
    }
    HB_EACH (value, extra) {
        if (!hb_values_have(columns, value.name)) {
            hb_values_set(arena, &columns, value);
        }
    }
    HB_ADD(arena, *rows, hb_object(NULL, columns));
    return HB_OK;
}

/* With its parameters bound. */
static hb_status execute(hb_arena *arena, hb_store *store, sqlite3_stmt *handle, hb_values *rows) {
    hb_texts names = {0};
    for (int i = 0; rows && i < sqlite3_column_count(handle); i++) {
        HB_ADD(arena, names, hb_copy_text(arena, sqlite3_column_name(handle, i)));
    }
    hb_status status = HB_OK;
    int code;
    while (status == HB_OK && (code = sqlite3_step(handle)) != SQLITE_DONE) {
        status = code != SQLITE_ROW ? hb_sql_failure(store)
                 : rows             ? read_row(arena, store, handle, names, rows)
                                    : HB_OK;
    }
    sqlite3_reset(handle);
    sqlite3_clear_bindings(handle);
    return status;
}

static void finalize(void *handle) {
    sqlite3_finalize(handle);
}

static hb_status prepare(hb_store *store, const char *name, const char *sql, sqlite3_stmt **handle) {
    HB_TRY(check(store, sqlite3_prepare_v2(store->database, sql, -1, handle, NULL)));
    HB_TRY(hb_arena_own(store->arena, *handle, finalize));
    hb_map_at(store->arena, &store->statements, hb_copy_text(store->arena, name))->value = *handle;
    return HB_OK;
}

hb_status hb_sql_query(hb_arena *arena, hb_store *store, const char *name, hb_values parameters,
                       hb_values *rows) {
    sqlite3_stmt *handle = hb_map_get(&store->statements, name);
    if (!handle) {
        const char *queries = hb_embedded_find(hb_store_files, "queries.sql")->text;
        HB_TRY(prepare(store, name, strstr(queries, hb_format(arena, "\n-- %s\n", name)), &handle));
    }
    for (int index = 1; index <= sqlite3_bind_parameter_count(handle); index++) {
        const hb_value value = hb_values_get(parameters, sqlite3_bind_parameter_name(handle, index) + 1);
        HB_TRY(check(store, bind(arena, handle, index, value)));
    }
    if (rows) {
        *rows = (hb_values){0};
    }
    return execute(arena, store, handle, rows);
}

hb_status hb_sql_first(hb_arena *arena, hb_store *store, const char *name, hb_values parameters,
                       hb_values *row) {
    hb_values rows;
    HB_TRY(hb_sql_query(arena, store, name, parameters, &rows));
    *row = rows.count ? rows.items[0].members : rows;
    return HB_OK;
}

hb_status hb_sql_columns(hb_arena *arena, hb_store *store, const char *table, hb_texts *names) {
    hb_values rows;
    HB_TRY(hb_sql_query(arena, store, "columns", HB_VALUES(arena, hb_text("table", table)), &rows));
    *names = (hb_texts){0};
    HB_EACH (row, rows) {
        HB_ADD(arena, *names, row.members.items[0].text);
    }
    return HB_OK;
}

hb_status hb_sql_insert(hb_store *store, const char *table, hb_values values) {
    HB_SCOPED_ARENA(scratch);
    const char *name = hb_format(&scratch, "insert into %s", table);
    sqlite3_stmt *handle = hb_map_get(&store->statements, name);
    if (!handle) {
        hb_texts columns;
        HB_TRY(hb_sql_columns(&scratch, store, table, &columns));
        const char *sql = hb_format(&scratch, "%s VALUES (:%s)", name, hb_join_all(&scratch, columns, ", :"));
        HB_TRY(prepare(store, name, sql, &handle));
    }
    hb_values extra = {0};
    HB_EACH (value, values) {
        const int index = sqlite3_bind_parameter_index(handle, hb_format(&scratch, ":%s", value.name));
        if (index && !hb_same(value.name, "extra")) {
            HB_TRY(check(store, bind(&scratch, handle, index, value)));
        } else {
            HB_ADD(&scratch, extra, value);
        }
    }
    const hb_value rest = extra.count ? hb_object(NULL, extra) : hb_null(NULL);
    HB_TRY(check(store, bind(&scratch, handle, sqlite3_bind_parameter_index(handle, ":extra"), rest)));
    return execute(&scratch, store, handle, NULL);
}
