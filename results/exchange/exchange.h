/* Results out of one database and into another. Each holds one run in memory at a time. */
#pragma once

#include "results/store/store.h"

/* Of exports, and of every document that `--json` prints. */
enum { HB_JSON_VERSION = 1 };

/* Writes these runs as an export. */
hb_status hb_export_json(hb_store *store, hb_texts run_ids, FILE *out);

/* Writes their rows of the `measurements` view. Text that a spreadsheet would take for a formula gets a
 * leading '. */
hb_status hb_export_csv(hb_store *store, hb_texts run_ids, FILE *out);

/* A run as Google Benchmark writes one. `left_out` counts the cases that have no verified time. */
hb_values hb_export_gbench(hb_arena *arena, const hb_run_record *run, int64_t *left_out);

/* Opens a database, or reads an export into a temporary one, which checks it and works out its statistics. */
hb_status hb_open_results(hb_arena *arena, const char *path, hb_store **store);

/* Merges all of one database's runs into another. */
hb_status hb_import(hb_store *from, hb_store *to, hb_merge_counts *counts);

/* As hb_store_open_run for reading, but an export, or reference:NAME, also means its latest run. */
hb_status hb_open_named_run(hb_arena *arena, const char *database, const char *reference, hb_store **store,
                            const char **run_id);

/* The whole of that run. */
hb_status hb_read_named_run(hb_arena *arena, const char *database, const char *reference,
                            hb_run_record **run);
