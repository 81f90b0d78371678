#include "harness/execute/worker_process.h"

#include "core/system/log.h"
#include "core/system/scratch.h"
#include "core/system/words.h"
#include "harness/execute/agreement.h"
#include "harness/execute/concurrent.h"
#include "harness/workloads/builtin/placement.h"
#include "harness/workloads/builtin/worker/remote.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <sys/wait.h>

static const double tick_seconds = 0.1;

/* A worker, from its start to its end. Times are by this host's clock, since rank 0 may be on another. */
typedef struct {
    char *folder;
    const char *log;
    bool launched; /* through the MPI launcher */
    hb_process process;

    size_t events_read;
    const char *loading;
    const hb_event *failed, *finished;
    double first_started, cpu_at_start;  /* when its first run began, or NaN */
    double first_seconds, shortest;      /* of its runs; NaN until one has ended */
    double running_seconds, cpu_seconds; /* from the start of the first run until the worker was stopped */
} worker;

/* Workers start from the program's path, so a rebuild would put two builds' times in one run. */
static hb_status check_program(const hb_driver *driver) {
    struct stat now;
    if (stat(driver->program, &now) != 0 || now.st_ino != driver->program_file.st_ino ||
        now.st_mtime != driver->program_file.st_mtime) {
        return HB_FAIL(HB_FAILED, "%s was replaced during the run", driver->program);
    }
    return HB_OK;
}

static void remove_folder(void *path) {
    hb_remove_tree(path);
}

static hb_status send_order(hb_arena *arena, const hb_driver *driver, hb_order order, worker *child) {
    child->folder = hb_format(arena, "%s/case-XXXXXX", driver->scratch);
    if (!mkdtemp(child->folder)) {
        return HB_FAIL(HB_FAILED, "cannot write to %s: %s", driver->scratch, strerror(errno));
    }
    HB_TRY(hb_arena_own(arena, child->folder, remove_folder));
    child->log = hb_format(arena, "%s/log", child->folder);
    HB_TRY(child->launched ? hb_origin_describe(arena, &order.origin) : HB_OK);
    return hb_order_send(child->folder, &order);
}

static hb_status start(hb_arena *arena, const hb_driver *driver, const hb_case *one, const char *out,
                       worker *child) {
    hb_launch launch = {.output_path = child->log, .errors_path = child->log};
    if (child->launched) {
        HB_TRY(hb_split_and_fill(
            arena, hb_or(one->plan.launcher, HB_DEFAULT_LAUNCHER),
            HB_VALUES(arena, hb_integer("ranks", one->ranks), hb_integer("threads", one->threads)),
            &launch.words));
    }
    HB_EACH (word, HB_WORDS(driver->program, "worker", child->folder)) {
        HB_ADD(arena, launch.words, word);
    }
    if (out) {
        HB_ADD(arena, launch.words, hb_format(arena, "--out=%s", out));
    }
    /* OpenMP's threads spin while they wait, which would take the cores from an OpenCL device that is this
     * CPU. */
    if (one->plan.opencl && hb_same(one->plan.opencl->kind, "cpu") && !getenv("OMP_WAIT_POLICY")) {
        HB_ADD(arena, launch.variables, "OMP_WAIT_POLICY=passive");
    }
    return hb_watched_start(launch, &child->process);
}

static void listen_to(hb_arena *arena, worker *child) {
    HB_EACH (event, hb_events_read(arena, child->folder, &child->events_read)) {
        switch (event->kind) {
        case HB_EVENT_LOADING:
        case HB_EVENT_LOADED:
            child->loading = event->text;
            break;
        case HB_EVENT_STARTED:
            if (child->process.pid) {
                hb_session_survey(child->process.pid, &child->cpu_at_start);
                child->first_started = hb_now();
            }
            break;
        case HB_EVENT_RAN:
            child->first_seconds = fmax(child->first_seconds, event->seconds);
            child->shortest = event->seconds;
            break;
        case HB_EVENT_FAILED:
            child->failed = child->failed ? child->failed : event;
            break;
        case HB_EVENT_FINISHED:
            child->finished = event;
        }
    }
}

static void supervise(hb_arena *arena, hb_driver *driver, double deadline, worker *child) {
    bool exited;
    do {
        driver->shared |= hb_concurrent_run_present();
        exited = hb_process_wait(&child->process, fmin(tick_seconds, deadline - hb_now()));
        listen_to(arena, child);
        hb_progress_tick(&driver->progress);
    } while (!exited && hb_now() < deadline);
    if (!exited) {
        child->running_seconds = hb_now() - child->first_started;
        hb_session_survey(child->process.pid, &child->cpu_seconds);
        child->cpu_seconds -= child->cpu_at_start;
    }
    hb_watched_finish(&child->process);
    listen_to(arena, child);
}

/* A failure that a rank reported counts for more than how the processes then ended. */
static hb_status explain(hb_arena *arena, worker *child) {
    if (child->failed) {
        child->process.stopped = false;
        return HB_FAIL((hb_status)child->failed->status, "%s", child->failed->text);
    }
    if (child->finished && !child->process.stopped && child->process.status == 0) {
        return HB_OK;
    }
    char log[HB_LOG_BYTES];
    hb_log_start(child->log, log);
    const int status = child->process.status;
    hb_set_error("%s %s%s%s%s", child->launched ? "the launcher" : "the worker",
                 hb_process_ending(arena, &child->process),
                 !WIFSIGNALED(status)          ? " and no result"
                 : WTERMSIG(status) == SIGKILL ? ", perhaps for lack of memory"
                                               : "",
                 *log ? ": " : "", log);
    return child->loading && !child->process.stopped
               ? HB_FAIL(HB_BAD_INPUT, "%s crashed the OpenCL runtime, and may be cut off or damaged: %s",
                         child->loading, hb_error())
               : HB_FAILED;
}

/* A worker that lacked the room to say so leaves no message. */
static bool is_full(const char *folder) {
    struct statvfs disk;
    return statvfs(folder, &disk) == 0 && disk.f_blocks && !disk.f_bavail;
}

/* How long a run of a case that timed out is known to take, or NaN. A hang takes for ever too, so a run that
 * never ended counts only if it was computing, in code that is known to end. A device or a rank spins while
 * it waits. */
static double lower_bound(const worker *child, const hb_case *one, hb_allowance allowance) {
    if (!isnan(child->first_seconds)) {
        return child->first_seconds > allowance.timeout / 3
                   ? child->shortest
                   : NAN; /* or it was not the runs that took the time */
    }
    const bool computing = child->cpu_seconds > 0.1 * child->running_seconds;
    const bool plain = !one->command && !one->device && !child->launched;
    return computing && (plain || hb_seen_to_work(allowance.others, one)) ? child->running_seconds : NAN;
}

hb_status hb_attempt_case(hb_arena *arena, hb_driver *driver, hb_case *one, hb_allowance allowance,
                          const char *out, hb_attempt *attempt) {
    HB_SCOPED_ARENA(scratch);
    hb_builtin_case known;
    HB_TRY(hb_builtin_case_read(one, &known));
    worker child = {.launched = known.variant->mpi, .first_started = NAN, .first_seconds = NAN};
    const double budget = allowance.deadline - hb_now(), seconds = fmin(allowance.timeout, budget);
    HB_TRY(check_program(driver));
    HB_TRY(send_order(&scratch, driver,
                      (hb_order){one, hb_checked_case(allowance.others, one),
                                 .seconds_left = allowance.hurry ? seconds : allowance.timeout},
                      &child));
    *attempt =
        (hb_attempt){.failure = start(&scratch, driver, one, out, &child) == HB_OK ? HB_OK : HB_FAILED};
    if (attempt->failure == HB_OK) {
        supervise(arena, driver, hb_now() + seconds, &child);
        attempt->failure = explain(&scratch, &child);
    }
    const bool stopped = child.process.stopped;
    if (stopped && budget < allowance.timeout) {
        return HB_OK;
    }
    if (attempt->failure && !stopped &&
        ((attempt->failure == HB_NO_SPACE && !out) || is_full(driver->scratch))) {
        return HB_FAIL(HB_FAILED, "the scratch folder is full; free some space or use --scratch: %s",
                       hb_error());
    }
    hb_case *finished = attempt->finished = hb_duplicate(arena, one, sizeof *one);
    if (attempt->failure == HB_OK) {
        finished->outcome = child.finished->finished->outcome;
        finished->device = child.finished->finished->device;
        attempt->hosts = child.finished->hosts;
        hb_require_agreement(arena, allowance.others, finished);
    } else if (stopped) {
        hb_case_end(arena, finished, HB_CASE_TIMEOUT,
                    hb_format(&scratch, "not done after the time-out of %g s", allowance.timeout));
        finished->outcome.seconds_at_least = lower_bound(&child, one, allowance);
    } else {
        hb_case_end(arena, finished,
                    attempt->failure == HB_UNAVAILABLE && one->command ? HB_CASE_SKIPPED : HB_CASE_FAILED,
                    hb_error());
        finished->outcome.out_of_memory = attempt->failure == HB_NO_MEMORY;
    }
    return HB_OK;
}
