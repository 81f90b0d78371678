/* JSON records to and from SQL rows. Private to results/. */
#pragma once

#include "core/embedded.h"
#include "results/store.h"

#include <sqlite3.h>

#define HB_SQLITE_MAGIC "SQLite format 3" /* with its NUL, the first bytes of any database */

struct hb_store {
    sqlite3 *database;
    char *path; /* as the user gave it */
    bool on_network;
};

extern const hb_embedded hb_results_files[];

/* Sets the message from SQLite's last failure. */
hb_status hb_sql_failure(const hb_store *store);

/* Runs statements that have no parameters. */
hb_status hb_sql_script(hb_store *store, const char *statements);

/* Runs the statement of that name in queries.sql. `rows` becomes an array of objects, or may be NULL. */
hb_status hb_sql_query(hb_arena *arena, hb_store *store, const char *name, const json_t *parameters,
                       json_t **rows);

/* The first row of that statement, or NULL. */
hb_status hb_sql_first(hb_arena *arena, hb_store *store, const char *name, const json_t *parameters,
                       json_t **row);

/* [{name, type, required}] for a table or a view. */
hb_status hb_sql_columns(hb_arena *arena, hb_store *store, const char *table, json_t **columns);

/* Inserts a record, with the fields of `key` laid over it, after checking its types against the columns'. */
hb_status hb_sql_insert(hb_store *store, const char *table, const json_t *key, const json_t *record);

/* The same for each of an array's records, with its index as `position`. */
hb_status hb_sql_insert_list(hb_store *store, const char *table, const json_t *key, const json_t *records);

hb_status hb_sql_begin(hb_store *store, hb_store_mode mode);

/* Commits if the work succeeded, else rolls back and returns its status. */
hb_status hb_sql_end(hb_store *store, hb_status work);
