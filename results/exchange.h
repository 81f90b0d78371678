/* Results out of one database and into another. */
#pragma once

#include "results/store.h"

#include <stdio.h>

enum { HB_EXPORT_VERSION = 1 };

/* {format_version, runs}: one run, or all of them if `run_id` is NULL. */
hb_status hb_export_json(hb_arena *arena, hb_store *store, const char *run_id, json_t **document);

/* The `measurements` view, likewise. Text that a spreadsheet would take for a formula gets a leading '. */
hb_status hb_export_csv(hb_store *store, const char *run_id, FILE *out);

/* A run as Google Benchmark writes one. `left_out` counts the cases that have no verified time. */
hb_status hb_export_gbench(hb_arena *arena, const json_t *run, json_t **document, int64_t *left_out);

/* The array of runs in a JSON export or a database. */
hb_status hb_import_read(hb_arena *arena, const char *path, json_t **runs);

typedef struct {
    int64_t runs_added;
    int64_t cases_added;
    int64_t cases_updated; /* pending here and finished there, or since found wrong */
    int64_t cases_known;
} hb_import_counts;

/* Merges runs into the store, all or nothing. `files` is [{path, runs}]. */
hb_status hb_import_merge(hb_store *store, const json_t *files, hb_import_counts *counts);

/* As hb_store_open_run for reading, but a JSON export, too, means its latest run. */
hb_status hb_open_named_run(hb_arena *arena, const char *database, const char *reference, hb_store **store,
                            const char **run_id);

/* The whole of that run. */
hb_status hb_read_named_run(hb_arena *arena, const char *database, const char *reference, json_t **run);
