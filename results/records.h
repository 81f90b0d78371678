/* Whole runs and cases to and from their tables, inside the caller's transaction. Private to results/. */
#pragma once

#include "results/sql.h"

/* {run_id, case_id}: the parameters of most queries. */
hb_status hb_record_key(hb_arena *arena, const char *run_id, int64_t case_id, json_t **key);

/* The record's array of that name; NULL, which Jansson treats as empty, if it has none. */
hb_status hb_record_list(const json_t *record, const char *name, json_t **list);

/* The run's own row, without its hosts and cases. */
hb_status hb_record_insert_run(hb_store *store, const json_t *run);

/* Does nothing if the run has that host. */
hb_status hb_record_insert_host(hb_store *store, const char *run_id, const json_t *host);

/* Stores a case and its lists in place of any of that key, and works out its statistics afresh. */
hb_status hb_record_put_case(hb_store *store, const json_t *key, const json_t *record);

/* Adds its timings, phases and other lists to a case's row. */
hb_status hb_record_read_lists(hb_store *store, json_t *record);

/* Sets the fields of a case that follow from its timings. */
hb_status hb_record_summarise(json_t *record);
