/* Recording a run as it goes, and merging one from elsewhere. */
#include "results/statistics/estimate.h"
#include "results/store/sql.h"

#include <inttypes.h>

static hb_values key_of(hb_arena *arena, const hb_case *one) {
    return HB_VALUES(arena, hb_text("run_id", one->run_id), hb_integer("case_id", one->case_id));
}

/* Stores a case and its lists in place of any with its key. */
static hb_status put_case(hb_store *store, hb_case *one) {
    HB_SCOPED_ARENA(scratch);
    hb_outcome_summarise(&one->outcome);
    const hb_values key = key_of(&scratch, one),
                    whole = hb_record_values(&scratch, &hb_case_type, one, HB_DERIVED);
    hb_values own = whole;
    for (size_t i = 0; i < HB_COUNT(hb_case_lists); i++) {
        own = hb_values_without(&scratch, own, hb_case_lists[i].field);
    }
    HB_TRY(hb_sql_query(&scratch, store, "delete_case", key, NULL));
    HB_TRY(hb_sql_insert(store, "cases", own));
    for (size_t i = 0; i < HB_COUNT(hb_case_lists); i++) {
        int64_t position = 0;
        HB_EACH (item, hb_values_get(whole, hb_case_lists[i].field).members) {
            hb_values_update(&scratch, &item.members, key);
            hb_values_set(&scratch, &item.members, hb_integer("position", position++));
            HB_TRY(hb_sql_insert(store, hb_case_lists[i].table, item.members));
        }
    }
    return HB_OK;
}

hb_status hb_store_add_host(hb_store *store, const char *run_id, const hb_host *host) {
    HB_SCOPED_ARENA(scratch);
    hb_values key = HB_VALUES(&scratch, hb_text("run_id", run_id)), known = {0};
    HB_TRY(hb_store_begin(store, HB_STORE_WRITE));
    const hb_status status = hb_sql_query(&scratch, store, "hosts", key, &known);
    bool is_new = status == HB_OK;
    HB_EACH (row, known) {
        is_new &= !hb_same(hb_value_text(hb_values_get(row.members, "machine_id")), host->machine_id);
    }
    hb_values row = hb_record_values(&scratch, &hb_host_type, host, 0);
    HB_ADD(&scratch, key, hb_integer("position", (int64_t)known.count));
    hb_values_update(&scratch, &row, key);
    return hb_store_end(store, is_new ? hb_sql_insert(store, "hosts", row) : status);
}

static hb_status insert_run(hb_store *store, hb_run_record run) {
    HB_SCOPED_ARENA(scratch);
    run.cases = (hb_cases){0};
    const hb_values row = hb_record_values(&scratch, &hb_run_record_type, &run, 0);
    return hb_sql_insert(store, "runs",
                         hb_values_without(&scratch, hb_values_without(&scratch, row, "cases"), "hosts"));
}

static hb_status add_hosts(hb_store *store, const hb_run_record *run) {
    HB_EACH (host, run->hosts) {
        HB_TRY(hb_store_add_host(store, run->run_id, host));
    }
    return HB_OK;
}

static hb_status put_case_of(hb_store *store, const hb_run_record *run, hb_case *one) {
    one->run_id = run->run_id;
    one->outcome.machine_id = hb_or(one->outcome.machine_id, hb_run_host(run)->machine_id);
    return put_case(store, one);
}

static hb_status number_cases(hb_store *store, const hb_run_record *run, hb_cases cases) {
    HB_SCOPED_ARENA(scratch);
    hb_values last;
    HB_TRY(hb_sql_first(&scratch, store, "last_case", HB_VALUES(&scratch, hb_text("run_id", run->run_id)),
                        &last));
    int64_t case_id = last.items[0].integer;
    HB_EACH (one, cases) {
        one->case_id = ++case_id;
        HB_TRY(put_case_of(store, run, one));
    }
    return HB_OK;
}

static hb_status begin_run(hb_arena *arena, hb_store *store, hb_run_record *run) {
    hb_values now;
    HB_TRY(hb_sql_first(arena, store, "now", (hb_values){0}, &now));
    run->run_id = hb_values_get(now, "new_run_id").text;
    run->started_at = hb_values_get(now, "time").text;
    HB_TRY(insert_run(store, *run));
    HB_TRY(add_hosts(store, run));
    return number_cases(store, run, run->cases);
}

hb_status hb_store_begin_run(hb_arena *arena, hb_store *store, hb_run_record *run) {
    HB_TRY(hb_store_begin(store, HB_STORE_WRITE));
    return hb_store_end(store, begin_run(arena, store, run));
}

hb_status hb_store_add_cases(hb_arena *arena, hb_store *store, hb_run_record *run, hb_cases cases) {
    HB_TRY(hb_store_begin(store, HB_STORE_WRITE));
    HB_TRY(hb_store_end(store, number_cases(store, run, cases)));
    HB_EACH (one, cases) {
        HB_ADD(arena, run->cases, one);
    }
    hb_run_link_repeats(run);
    return HB_OK;
}

static hb_status finish_case(hb_arena *arena, hb_store *store, hb_case *one) {
    hb_values stored, now;
    HB_TRY(hb_sql_first(arena, store, "status", key_of(arena, one), &stored));
    if (!hb_same(hb_value_text(hb_values_get(stored, "status")), hb_case_status_names[HB_CASE_PENDING])) {
        return HB_FAIL(HB_FAILED,
                       "case %" PRId64 " of run %s is not pending: is another process resuming it?",
                       one->case_id, one->run_id);
    }
    HB_TRY(hb_sql_first(arena, store, "now", (hb_values){0}, &now));
    one->outcome.finished_at = hb_values_get(now, "time").text;
    return put_case(store, one);
}

hb_status hb_store_finish_case(hb_arena *arena, hb_store *store, hb_case *one) {
    HB_TRY(hb_store_begin(store, HB_STORE_WRITE));
    return hb_store_end(store, finish_case(arena, store, one));
}

hb_status hb_store_warn(hb_store *store, const hb_case *one, const char *warning) {
    HB_SCOPED_ARENA(scratch);
    hb_values change = key_of(&scratch, one);
    HB_ADD(&scratch, change, hb_text("warning", warning));
    return hb_sql_query(&scratch, store, "warn", change, NULL);
}

/* Whether two copies of a finished case record one measurement, whatever was later said of it. */
static bool same_measurement(const hb_outcome *ours, const hb_outcome *theirs) {
    bool same = ours->timings.count == theirs->timings.count &&
                (ours->timings.count || ours->status == theirs->status);
    for (size_t i = 0; same && i < ours->timings.count; i++) {
        same = ours->timings.items[i]->seconds == theirs->timings.items[i]->seconds;
    }
    return same;
}

static hb_status merge_case(hb_store *store, const hb_run_record *run, const hb_case *ours, hb_case *theirs,
                            hb_merge_counts *counts) {
    const bool finished_here = ours && !hb_case_is(ours, HB_CASE_PENDING);
    const bool finished_there = !hb_case_is(theirs, HB_CASE_PENDING);
    if (finished_here && finished_there && !same_measurement(&ours->outcome, &theirs->outcome)) {
        return HB_FAIL(HB_BAD_INPUT,
                       "%s holds a different measurement of it, so both copies of the run were "
                       "resumed: import into another --db to keep both",
                       store->path);
    }
    const bool newer = finished_here ? hb_case_is(theirs, HB_CASE_WRONG) && !hb_case_is(ours, HB_CASE_WRONG)
                                     : finished_there;
    ++*(!ours ? &counts->cases_added : newer ? &counts->cases_updated : &counts->cases_known);
    return !ours || newer ? put_case_of(store, run, theirs) : HB_OK;
}

static hb_status merge_run(hb_store *store, hb_run_record *run, hb_merge_counts *counts) {
    HB_SCOPED_ARENA(scratch);
    hb_values row;
    hb_run_record *known = &(hb_run_record){.started_at = run->started_at};
    HB_TRY(hb_sql_first(&scratch, store, "run", HB_VALUES(&scratch, hb_text("run_id", run->run_id)), &row));
    HB_TRY(row.count ? hb_store_read_run(&scratch, store, run->run_id, &known) : insert_run(store, *run));
    counts->runs_added += !row.count;
    if (!hb_same(known->started_at, run->started_at)) {
        return HB_FAIL(HB_BAD_INPUT, "%s holds a different run with the id %s", store->path, run->run_id);
    }
    HB_TRY(add_hosts(store, run));
    hb_map seen = {0};
    HB_EACH (theirs, run->cases) {
        hb_map_entry *earlier = hb_map_at(&scratch, &seen, hb_format(&scratch, "%" PRId64, theirs->case_id));
        const hb_case *ours = earlier->value ? earlier->value : hb_run_case(known, theirs->case_id);
        const hb_status status = merge_case(store, run, ours, theirs, counts);
        if (status != HB_OK) {
            return HB_FAIL(status, "run %s, case %zu: %s", run->run_id,
                           (size_t)(theirs_place - run->cases.items) + 1, hb_error());
        }
        earlier->value = theirs;
    }
    return HB_OK;
}

hb_status hb_store_merge_run(hb_store *store, hb_run_record *run, hb_merge_counts *counts) {
    HB_TRY(hb_store_begin(store, HB_STORE_WRITE));
    return hb_store_end(store, merge_run(store, run, counts));
}
