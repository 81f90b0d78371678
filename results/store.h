/* The results database.
 *
 * Runs, hosts and cases are JSON objects of one shape in workers, here, in exports and in `run --json`.
 * Starred fields are required. Leave out, or make null, what was not measured. Other fields are kept too.
 *
 * run    tag, command [words], directory, version, git_commit, build {}, libraries {}, plan {} (for
 *        --resume), warnings [text], hosts [host] (the driver's first), cases [case]
 * host   machine_id*, hardware_id*, hostname, ceilings {}, and whatever else describes it
 * case   planned: algorithm*, dataset*, variant*, problem_id, data_hash, n_rows, n_cols, seed, params {},
 *          threads, ranks, device, device_memory, contender (its command), plan {} (for its worker)
 *        finished: status*, reason, error, checked_rows, signature {}, summary {}, warnings [text],
 *          setup_seconds, machine_id (rank 0's host, if not the driver's), seconds_at_least (of a time-out:
 *          how long one timed run had been going, without set-up), and
 *          timings  [{seconds*, compute_seconds, process (from 0), phase_seconds {name: seconds},
 *                     rank_seconds [seconds]}], one for each sample
 *          phases   [{name*, seconds (by default the median of the timings'), operations, bytes, arithmetic}]
 *          per_rank [{rank*, machine_id, hostname, device, seconds, peak_host_bytes, peak_device_bytes}]
 *          spans    [{phase*, stage*, tile*, start*, end*, rank}]
 *          energy   [{source* (nvml, rapl, hwmon, estimate), covers* (gpu, cpu, dram, board, node),
 *                     joules* (of one run), idle_watts, device, machine_id, hostname}], one for each meter
 *
 * A case that is read back also has the statistics of the `measurements` view. See docs/results.md.
 */
#pragma once

#include "results/json.h"

typedef struct hb_store hb_store;

typedef enum { HB_STORE_READ, HB_STORE_WRITE } hb_store_mode;

/* The arena closes it. The path "none" is an empty database in memory. Writing creates a missing file. */
hb_status hb_store_open(hb_arena *arena, const char *path, hb_store_mode mode, hb_store **store);

/* Opens the database that holds a RUN: an id, tag:TEXT or latest (or NULL) in the database at `path`, or
 * another database file, meaning its latest. Creates nothing. */
hb_status hb_store_open_run(hb_arena *arena, const char *path, const char *reference, hb_store_mode mode,
                            hb_store **store, const char **run_id);

/* Advice for whoever writes to this database (it lies on a network file system), or NULL. */
const char *hb_store_advice(const hb_store *store);

/* Sets run_id and started_at in `run`, numbers its cases as below, and stores it all in one transaction. */
hb_status hb_store_begin_run(hb_store *store, json_t *run);

/* Sets case_id (from 1, within the run) in each case of the array, and `pending` where it has no status. */
hb_status hb_store_add_cases(hb_store *store, const char *run_id, json_t *cases);

/* Records a host, unless the run has one of that machine_id. */
hb_status hb_store_add_host(hb_store *store, const char *run_id, const json_t *host);

/* Lays the outcome's fields over those of a pending case, in one transaction. */
hb_status hb_store_finish_case(hb_store *store, const char *run_id, int64_t case_id, const json_t *outcome);

/* Adds a warning to a finished case, unless it has it. */
hb_status hb_store_warn(hb_store *store, const char *run_id, int64_t case_id, const char *warning);

/* A whole run, with its hosts and its cases. */
hb_status hb_store_read_run(hb_arena *arena, hb_store *store, const char *run_id, json_t **run);

/* Every run, oldest first, but that its cases lack their timings and other lists. */
hb_status hb_store_read_outlines(hb_arena *arena, hb_store *store, json_t **runs);

/* [{run_id, started_at, tag, git_commit, host, cases, ok, pending}], oldest first. */
hb_status hb_store_list_runs(hb_arena *arena, hb_store *store, json_t **runs);
