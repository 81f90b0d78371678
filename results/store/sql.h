/* Values to and from SQL rows. Private to results/store/. */
#pragma once

#include "core/embedded.h"
#include "results/model/record.h"
#include "results/store/store.h"

#include <sqlite3.h>

enum { HB_DATABASE_VERSION = 2, HB_APPLICATION_ID = 0x48455442 /* "HETB" */ };

struct hb_store {
    hb_arena *arena;
    sqlite3 *database;
    const char *path; /* as the user gave it */
    bool on_network;
    int depth;         /* of the transactions that have begun */
    hb_map statements; /* those that have been prepared, by name */
};

extern const hb_embedded hb_store_files[];

/* Sets the message from SQLite's last failure. */
hb_status hb_sql_failure(const hb_store *store);

/* Runs statements that have no parameters. */
hb_status hb_sql_script(hb_store *store, const char *statements);

/* Runs the statement of that name in queries.sql. `rows` gets an object for each row, or may be NULL. */
hb_status hb_sql_query(hb_arena *arena, hb_store *store, const char *name, hb_values parameters,
                       hb_values *rows);

/* The same for the first row's columns, of which there are none without a row. */
hb_status hb_sql_first(hb_arena *arena, hb_store *store, const char *name, hb_values parameters,
                       hb_values *row);

/* The names of a table's or a view's columns. */
hb_status hb_sql_columns(hb_arena *arena, hb_store *store, const char *table, hb_texts *names);

/* Inserts a row. The values that have no column go into `extra`, as a JSON object. */
hb_status hb_sql_insert(hb_store *store, const char *table, hb_values values);

/* Brings the database from its version to HB_DATABASE_VERSION, within the caller's transaction. */
hb_status hb_migrate(hb_store *store, int version);

/* Copies a database. HB_FAILED with SQLite's words. */
hb_status hb_copy_database(sqlite3 *from, sqlite3 *to);

/* Saves the file of a database that is about to be migrated, beside it. */
hb_status hb_back_up(const hb_store *store, const char *name, int version);

/* A case's lists, each of which has a table. */
typedef struct {
    const char *field, *table;
} hb_case_list;

static const hb_case_list hb_case_lists[] = {{"metrics", "case_metrics"}, {"timings", "timings"},
                                             {"phases", "phases"},        {"per_rank", "per_rank"},
                                             {"spans", "spans"},          {"energy", "energy"}};
