#include "harness/execute/sweep.h"

#include "core/files.h"
#include "harness/execute/concurrent.h"
#include "harness/execute/hosts.h"
#include "harness/execute/processes.h"
#include "harness/execute/slow_gpus.h"
#include "harness/execute/turns.h"
#include "harness/machine/build.h"
#include "harness/machine/host.h"
#include "harness/machine/warnings.h"
#include "harness/plan/cases.h"
#include "results/compare/roofline.h"

#include <errno.h>
#include <unistd.h>

static const double default_timeout = 3600;

static hb_status describe(hb_sweep *sweep, hb_run_record *run, hb_build **build) {
    sweep->run = run;
    hb_concurrent_run_present(); /* others learn of this run before its first case */
    HB_TRY(hb_host_describe(sweep->arena, &sweep->host));
    return hb_build_describe(sweep->arena, build);
}

hb_status hb_sweep_begin(hb_sweep *sweep, const char *db, hb_run_record *run) {
    hb_arena *arena = sweep->arena;
    sweep->resumable = !hb_same(db, HB_NO_DATABASE);
    HB_TRY(describe(sweep, run, &run->build));
    run->directory = hb_real_path(arena, ".");
    run->version = hb_version;
    run->git_commit = hb_git_commit;
    run->libraries = run->build->libraries;
    HB_ADD(arena, run->hosts, sweep->host);
    bool built_in = false;
    HB_EACH (one, run->cases) {
        built_in |= !one->plan.program;
    }
    HB_TRY(built_in ? hb_warnings_of_machine(arena, &run->warnings) : HB_OK);
    HB_TRY(hb_store_open(arena, db, HB_STORE_WRITE, &sweep->store));
    if (sweep->with_ceilings && hb_driver_add_ceilings(arena, &sweep->driver, sweep->host) != HB_OK) {
        HB_ADD(arena, run->warnings, hb_copy_text(arena, hb_error()));
    }
    return hb_store_begin_run(arena, sweep->store, run);
}

static hb_cases pending_cases(const hb_sweep *sweep, const char *paper) {
    hb_cases pending = {0};
    HB_EACH (one, sweep->run->cases) {
        if (hb_case_is(one, HB_CASE_PENDING) && (!paper || hb_same(one->plan.paper, paper))) {
            HB_ADD(sweep->arena, pending, one);
        }
    }
    return pending;
}

hb_status hb_sweep_resume(hb_sweep *sweep, hb_run_record *run) {
    hb_build *build;
    sweep->resumable = true;
    HB_TRY(describe(sweep, run, &build));
    if (!hb_same(hb_run_build_id(run), build->build_id)) {
        return HB_FAIL(HB_BAD_INPUT, "run %s was begun by another build of hetbench; start a new run",
                       run->run_id);
    }
    if (!hb_same(hb_run_host(run)->hardware_id, sweep->host->hardware_id)) {
        return HB_FAIL(HB_BAD_INPUT, "run %s was begun on other hardware (%s); start a new run", run->run_id,
                       hb_or(hb_run_host(run)->hostname, ""));
    }
    /* The run's relative paths start there. If the folder is gone, the data's hash still decides. */
    if (chdir(hb_or(run->directory, "")) != 0) {
        hb_tell("cannot return to %s: %s", hb_or(run->directory, ""), strerror(errno));
    }
    const hb_cases pending = pending_cases(sweep, NULL);
    HB_TRY(hb_prepare_again(sweep->arena, sweep->driver.scratch, pending));
    return pending.count ? hb_store_add_host(sweep->store, run->run_id, sweep->host) : HB_OK;
}

static hb_status store_case(hb_sweep *sweep, hb_hosts hosts, hb_case *one) {
    if (sweep->driver.shared) {
        hb_texts_include(sweep->arena, &one->outcome.warnings, HB_CONCURRENT_RUN_WARNING);
    }
    if (hb_rates_for(sweep->run, one) && hb_case_counts(one) && one->plan.program &&
        one->plan.program->has_work) {
        const hb_phase_record whole = hb_whole_run(one);
        hb_values_set(sweep->arena, &one->outcome.summary,
                      hb_real("ceiling_share", hb_roofline_of(sweep->run, one, &whole).share));
    }
    HB_TRY(hb_hosts_record(sweep->arena, sweep->store, sweep->host, hosts, one));
    HB_TRY(hb_store_finish_case(sweep->arena, sweep->store, one));
    hb_progress_end(&sweep->driver.progress, one);
    return HB_OK;
}

static hb_status measure_algorithm(hb_sweep *sweep, hb_case *one, hb_allowance allowance) {
    hb_attempt attempt;
    allowance.timeout = isnan(one->plan.timeout) ? allowance.timeout : one->plan.timeout;
    HB_TRY(hb_attempt_processes(sweep->arena, &sweep->driver, one, allowance, &attempt));
    if (!attempt.finished) {
        return HB_OK;
    }
    *one = *attempt.finished;
    return store_case(sweep, attempt.hosts, one);
}

/* Measures the first of the pending cases, and with it the other programs of its problem. */
static hb_status measure_programs(hb_sweep *sweep, hb_cases pending, hb_allowance allowance) {
    hb_cases rivals = {0};
    HB_EACH (one, pending) {
        if (hb_case_is(one, HB_CASE_PENDING) && hb_same(one->problem_id, pending.items[0]->problem_id)) {
            HB_ADD(sweep->arena, rivals, one);
        }
    }
    HB_TRY(hb_measure_programs(sweep->arena, &sweep->driver, rivals, allowance));
    HB_EACH (one, rivals) {
        HB_TRY(hb_case_is(one, HB_CASE_PENDING) ? HB_OK : store_case(sweep, (hb_hosts){0}, one));
    }
    return HB_OK;
}

hb_status hb_sweep_measure(hb_sweep *sweep, const char *paper) {
    const hb_run_record *run = sweep->run;
    const hb_cases pending = pending_cases(sweep, paper);
    hb_progress *progress = &sweep->driver.progress;
    *progress = (hb_progress){.total = pending.count};
    if (!paper) {
        hb_tell("run %s: %zu of %zu cases to measure", run->run_id, pending.count, run->cases.count);
    } else if (pending.count && hb_now() < sweep->deadline) {
        hb_tell("run %s, paper %s: %zu cases to measure", run->run_id, paper, pending.count);
    }
    for (size_t i = 0; i < pending.count && hb_now() < sweep->deadline; i++) {
        hb_case *one = pending.items[i];
        if (!hb_case_is(one, HB_CASE_PENDING)) {
            continue;
        }
        /* A case that the budget cuts short stays pending, and gets the whole budget when the run is resumed.
           The first one has the whole budget already, so it takes fewer samples instead. */
        const hb_allowance allowance = {default_timeout, sweep->deadline, .hurry = sweep->attempts++ == 0,
                                        run->cases};
        sweep->driver.shared = false;
        hb_progress_begin(progress, one);
        const hb_status status =
            one->plan.program
                ? measure_programs(sweep, (hb_cases){pending.items + i, .count = pending.count - i},
                                   allowance)
                : measure_algorithm(sweep, one, allowance);
        if (status != HB_OK || hb_case_is(one, HB_CASE_PENDING)) {
            hb_progress_end(progress, &(hb_case){0});
        }
        if (status != HB_OK) {
            return sweep->resumable ? HB_FAIL(status, "%s; to go on, run with --resume %s and the same --db",
                                              hb_error(), run->run_id)
                                    : status;
        }
        if (allowance.hurry && hb_case_is(one, HB_CASE_PENDING)) {
            hb_tell("%s needs a longer --budget than this", hb_progress_label(sweep->arena, one));
        }
    }
    return sweep->host->gpus.count > 1 && progress->done
               ? hb_flag_slow_gpus(sweep->store, sweep->host, run->cases)
               : HB_OK;
}
