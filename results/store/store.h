/* The results database. docs/results.md describes it, and results/store/migrations/ defines it. */
#pragma once

#include "results/model/run.h"

typedef struct hb_store hb_store;

typedef enum { HB_STORE_READ, HB_STORE_WRITE } hb_store_mode;

/* The path of a database that is empty at first, and lasts only until it is closed. */
#define HB_NO_DATABASE "none"

/* The arena closes it. Writing creates a missing file, and migrates one of an earlier version after making a
 * copy of it. Reading changes no file. */
hb_status hb_store_open(hb_arena *arena, const char *path, hb_store_mode mode, hb_store **store);

/* Opens the database that holds a RUN: an id, tag:TEXT or latest (or NULL) in the database at `path`, or
 * another database file, meaning its latest. Creates nothing. */
hb_status hb_store_open_run(hb_arena *arena, const char *path, const char *reference, hb_store_mode mode,
                            hb_store **store, const char **run_id);

/* Whether a file begins as a database does. */
bool hb_is_database(const char *path);

/* Advice for whoever writes to this database (it lies on a network file system), or NULL. */
const char *hb_store_advice(const hb_store *store);

/* Each function that writes is one transaction, unless it stands between these two. The second commits if the
 * work succeeded; otherwise it rolls back, and returns the work's status. */
hb_status hb_store_begin(hb_store *store, hb_store_mode mode);
hb_status hb_store_end(hb_store *store, hb_status work);

/* Gives the run its id and start time, numbers its cases, and stores it. */
hb_status hb_store_begin_run(hb_arena *arena, hb_store *store, hb_run_record *run);

/* Numbers these cases after the run's, and adds them to it and to the database. */
hb_status hb_store_add_cases(hb_arena *arena, hb_store *store, hb_run_record *run, hb_cases cases);

/* Records a host, unless the run has one of that machine_id. */
hb_status hb_store_add_host(hb_store *store, const char *run_id, const hb_host *host);

/* Stores a case in place of its pending self, with the time and its statistics. */
hb_status hb_store_finish_case(hb_arena *arena, hb_store *store, hb_case *one);

/* Adds a warning to a finished case, unless it has it. */
hb_status hb_store_warn(hb_store *store, const hb_case *one, const char *warning);

typedef struct {
    int64_t runs_added, cases_added;
    int64_t cases_updated; /* pending here and finished there, or since found wrong */
    int64_t cases_known;
} hb_merge_counts;

/* Adds a run from elsewhere, or what the database lacks of it, and works its statistics out afresh. */
hb_status hb_store_merge_run(hb_store *store, hb_run_record *run, hb_merge_counts *counts);

hb_status hb_store_read_run(hb_arena *arena, hb_store *store, const char *run_id, hb_run_record **run);

/* Every run, oldest first. Of each case's lists it has only the metrics. */
hb_status hb_store_read_outlines(hb_arena *arena, hb_store *store, hb_runs *runs);

/* The ids of the runs that `gate --calibrate` made. */
hb_status hb_store_calibrations(hb_arena *arena, hb_store *store, hb_texts *ids);

/* The rows of the query `readings`, from which results/history/timeline.h makes timelines. */
hb_status hb_store_readings(hb_arena *arena, hb_store *store, hb_values *rows);

/* The ids of all runs, oldest first. */
hb_status hb_store_run_ids(hb_arena *arena, hb_store *store, hb_texts *ids);

/* An object for each run, oldest first, as `list runs` shows it. */
hb_status hb_store_list_runs(hb_arena *arena, hb_store *store, hb_values *runs);

/* The names of the `measurements` view's columns, and an object for each of a run's rows. */
hb_status hb_store_measurement_columns(hb_arena *arena, hb_store *store, hb_texts *names);
hb_status hb_store_measurements(hb_arena *arena, hb_store *store, const char *run_id, hb_values *rows);
