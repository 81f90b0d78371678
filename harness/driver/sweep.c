#include "harness/driver/sweep.h"

#include "harness/command.h"
#include "harness/driver/ceilings.h"
#include "harness/driver/hosts.h"
#include "harness/driver/neighbours.h"
#include "harness/driver/processes.h"
#include "harness/driver/stragglers.h"
#include "harness/machine/build.h"
#include "harness/machine/host.h"
#include "harness/machine/warnings.h"
#include "harness/plan/staging.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

static const double default_timeout = 3600;

static hb_status describe(hb_sweep *sweep, json_t **build) {
    hb_neighbours_present(); /* others learn of this run before its first case */
    HB_TRY(hb_host_describe(&sweep->host));
    HB_TRY(hb_json_own(sweep->arena, sweep->host, &sweep->host));
    HB_TRY(hb_build_describe(build));
    return hb_json_own(sweep->arena, *build, build);
}

hb_status hb_sweep_begin(hb_sweep *sweep, const char *db, json_t *run) {
    sweep->cases = json_object_get(run, "cases");
    sweep->resumable = strcmp(db, "none") != 0;
    json_t *build;
    HB_TRY(describe(sweep, &build));
    char *directory = getcwd(NULL, 0);
    json_t *provenance =
        json_pack("{so ss ss? sO sO? s[O] s[]}", "directory", hb_json_string(directory), "version",
                  hb_version, "git_commit", hb_git_commit, "build", build, "libraries",
                  json_object_get(build, "libraries"), "hosts", sweep->host, "warnings");
    free(directory);
    HB_TRY(hb_json_merge(run, provenance));
    HB_TRY(hb_warnings_of_machine(json_object_get(run, "warnings")));
    HB_TRY(hb_store_open(sweep->arena, db, HB_STORE_WRITE, &sweep->store));
    if (sweep->with_ceilings && hb_driver_add_ceilings(&sweep->driver, sweep->host) != HB_OK) {
        HB_TRY(hb_json_append(json_object_get(run, "warnings"), hb_json_string(hb_error())));
    }
    HB_TRY(hb_store_begin_run(sweep->store, run));
    sweep->run_id = hb_json_text(run, "run_id");
    return HB_OK;
}

static hb_status list_pending(const hb_sweep *sweep, const char *paper, json_t **pending) {
    HB_TRY(hb_json_own(sweep->arena, json_array(), pending));
    for (size_t i = 0; i < json_array_size(sweep->cases); i++) {
        json_t *planned = json_array_get(sweep->cases, i);
        if (hb_json_is(planned, "status", "pending") &&
            (!paper || hb_json_is(json_object_get(planned, "plan"), "paper", paper))) {
            HB_TRY(hb_json_append(*pending, json_incref(planned)));
        }
    }
    return HB_OK;
}

hb_status hb_sweep_resume(hb_sweep *sweep, json_t *run) {
    sweep->cases = json_object_get(run, "cases");
    sweep->resumable = true;
    json_t *build, *pending;
    HB_TRY(describe(sweep, &build));
    if (!hb_json_is(json_object_get(run, "build"), "build_id", hb_json_text(build, "build_id"))) {
        return HB_FAIL(HB_BAD_INPUT, "run %s was begun by another build of hetbench; start a new run",
                       sweep->run_id);
    }
    const json_t *first_host = json_array_get(json_object_get(run, "hosts"), 0);
    if (!hb_json_is(first_host, "hardware_id", hb_json_text(sweep->host, "hardware_id"))) {
        return HB_FAIL(HB_BAD_INPUT, "run %s was begun on other hardware (%s); start a new run",
                       sweep->run_id, hb_json_text(first_host, "hostname"));
    }
    /* The run's relative paths start there. If the folder is gone, the data's hash still decides. */
    if (chdir(hb_json_text(run, "directory")) != 0) {
        hb_tell("cannot return to %s: %s", hb_json_text(run, "directory"), strerror(errno));
    }
    HB_TRY(list_pending(sweep, NULL, &pending));
    HB_TRY(hb_stage_data(sweep->driver.scratch, pending));
    return json_array_size(pending) ? hb_store_add_host(sweep->store, sweep->run_id, sweep->host) : HB_OK;
}

static hb_status finish_case(hb_sweep *sweep, json_t *planned, json_t *outcome) {
    if (sweep->driver.shared) {
        HB_TRY(json_object_get(outcome, "warnings") ? HB_OK : hb_json_set(outcome, "warnings", json_array()));
        HB_TRY(hb_json_append(json_object_get(outcome, "warnings"), json_string(HB_NEIGHBOUR_WARNING)));
    }
    HB_TRY(hb_hosts_record(sweep->store, sweep->run_id, sweep->host, outcome));
    HB_TRY(hb_store_finish_case(sweep->store, sweep->run_id, hb_json_integer(planned, "case_id"), outcome));
    return hb_json_merge(planned, json_pack("{sO sO? sO?}", "status", json_object_get(outcome, "status"),
                                            "signature", json_object_get(outcome, "signature"), "answer_hash",
                                            json_object_get(outcome, "answer_hash")));
}

hb_status hb_sweep_measure(hb_sweep *sweep, const char *paper) {
    json_t *pending;
    HB_TRY(list_pending(sweep, paper, &pending));
    hb_progress *progress = &sweep->driver.progress;
    *progress = (hb_progress){.total = json_array_size(pending)};
    if (!paper) {
        hb_tell("run %s: %zu of %zu cases to measure", sweep->run_id, progress->total,
                json_array_size(sweep->cases));
    } else if (progress->total && hb_now() < sweep->deadline) {
        hb_tell("run %s, paper %s: %zu cases to measure", sweep->run_id, paper, progress->total);
    }
    for (size_t i = 0; i < progress->total && hb_now() < sweep->deadline; i++) {
        HB_SCOPED_ARENA(arena);
        json_t *planned = json_array_get(pending, i);
        const double timeout = hb_json_number(json_object_get(planned, "plan"), "timeout");
        const bool first = sweep->attempts++ == 0;
        /* Later cases wait for a resume rather than be cut short. The first would fare no better then. */
        hb_attempt attempt = {.timeout = isnan(timeout) ? default_timeout : timeout,
                              .budget = sweep->deadline - hb_now(),
                              .hurry = first};
        sweep->driver.shared = false;
        hb_progress_begin(progress, planned);
        hb_status status = hb_attempt_processes(&arena, &sweep->driver, sweep->cases, planned, &attempt);
        if (status == HB_OK && attempt.outcome) {
            status = finish_case(sweep, planned, attempt.outcome);
        }
        hb_progress_end(progress, status == HB_OK ? attempt.outcome : NULL);
        if (status != HB_OK) {
            return sweep->resumable ? HB_FAIL(status, "%s; to go on, run with --resume %s and the same --db",
                                              hb_error(), sweep->run_id)
                                    : status;
        }
        if (first && !attempt.outcome) {
            hb_tell("%s needs a longer --budget than this", progress->label);
        }
    }
    const bool several_gpus = json_array_size(json_object_get(sweep->host, "gpus")) > 1;
    return several_gpus && progress->done ? hb_flag_slow_gpus(sweep->store, sweep->run_id) : HB_OK;
}
