/* Runs without what tells where they were made, or by whom. */
#pragma once

#include "results/store/store.h"

typedef enum {
    HB_REDACT_NOTHING,
    HB_REDACT_PLACES, /* folders, and the UUIDs of devices */
    HB_REDACT_NAMES,  /* also host names, user names and commands */
} hb_redaction;

/* Start from {arena, level}. Over all the runs that it is given, what differed stays different: hosts become
 * host1 and host2, and two files of one name become "a.csv" and "a.csv (2)". */
typedef struct {
    hb_arena *arena;
    hb_redaction level;
    hb_map hosts, uuids, files; /* each with what takes its place */
    hb_map file_names;          /* how many files have had each */
} hb_redactor;

/* Returns a copy in `arena`, or the run itself where nothing is to be left out. */
hb_run_record *hb_redact(hb_arena *arena, hb_redactor *redactor, const hb_run_record *run);

/* Makes a temporary database of these runs, under HB_REDACT_NAMES. */
hb_status hb_anonymous_copy(hb_arena *arena, hb_store *from, hb_texts run_ids, hb_store **copy);
