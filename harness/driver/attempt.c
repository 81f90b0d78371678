#include "harness/driver/attempt.h"

#include "harness/contenders/choice.h"
#include "harness/driver/neighbours.h"
#include "harness/system/launcher.h"
#include "harness/system/log.h"
#include "harness/system/process.h"
#include "harness/system/scratch.h"
#include "harness/worker/protocol.h"
#include "harness/worker/remote.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

static const double tick_seconds = 0.1;

/* A worker, from its start to its end. */
typedef struct {
    char *folder, *log, *running;
    char **words;
    bool launched;     /* through the MPI launcher */
    bool shares_cores; /* with its OpenCL device */
    bool stopped;      /* by the driver */
    int wait_status;
    double first_run_seconds; /* how long the first run had lasted by then, or NaN */
} worker;

hb_status hb_driver_open(hb_arena *arena, const char *scratch_parent, hb_driver *driver) {
    *driver = (hb_driver){.program = realpath("/proc/self/exe", NULL)};
    if (!driver->program) {
        return HB_FAIL(HB_FAILED, "cannot find this program's file: %s", strerror(errno));
    }
    HB_TRY(hb_arena_own(arena, driver->program, free));
    stat(driver->program, &driver->program_file);
    hb_launcher_set_environment();
    return hb_scratch_open(arena, scratch_parent, &driver->scratch);
}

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

static hb_status write_job(hb_arena *arena, const hb_driver *driver, json_t *planned,
                           const hb_attempt *attempt, worker *child) {
    HB_TRY(hb_arena_printf(arena, &child->folder, "%s/case-XXXXXX", driver->scratch));
    if (!mkdtemp(child->folder)) {
        return HB_FAIL(HB_FAILED, "cannot write to %s: %s", driver->scratch, strerror(errno));
    }
    HB_TRY(hb_arena_own(arena, child->folder, remove_folder));
    HB_TRY(hb_arena_printf(arena, &child->log, "%s/log", child->folder));
    HB_TRY(hb_arena_printf(arena, &child->running, "%s/" HB_RUNNING_FILE, child->folder));
    json_t *job;
    HB_TRY(hb_json_own(arena, json_copy(planned), &job));
    const double seconds = attempt->hurry ? fmin(attempt->timeout, attempt->budget) : attempt->timeout;
    HB_TRY(hb_json_set(job, "seconds_left", hb_json_measured(seconds)));
    HB_TRY(hb_json_set(job, "checked_hash", hb_json_string(attempt->checked_hash)));
    HB_TRY(child->launched ? hb_origin_describe(job) : HB_OK);
    return hb_json_save(child->folder, HB_JOB_FILE, job);
}

static hb_status write_command(hb_arena *arena, const hb_driver *driver, const json_t *planned,
                               const char *out, worker *child) {
    HB_TRY(HB_NEW(arena, child->words, 5));
    child->words[0] = driver->program;
    child->words[1] = "worker";
    child->words[2] = child->folder;
    if (out) {
        HB_TRY(hb_arena_printf(arena, &child->words[3], "--out=%s", out));
    }
    child->shares_cores =
        hb_json_is(json_object_get(json_object_get(planned, "plan"), "opencl"), "kind", "cpu");
    if (!child->launched) {
        return HB_OK;
    }
    return hb_launcher_words(arena, hb_json_optional(json_object_get(planned, "plan"), "launcher"),
                             (int)hb_json_integer(planned, "ranks"), (int)hb_json_integer(planned, "threads"),
                             child->words, &child->words);
}

/* OpenMP's threads spin while they wait, which would take the cores from an OpenCL device that is this CPU.
 */
static hb_status start(const worker *child, pid_t *pid) {
    static const char policy[] = "OMP_WAIT_POLICY";
    const bool passive = child->shares_cores && !getenv(policy);
    if (passive) {
        setenv(policy, "passive", 0);
    }
    const hb_status status = hb_process_start(child->words, child->log, pid);
    if (passive) {
        unsetenv(policy);
    }
    return status;
}

static hb_status supervise(hb_driver *driver, double seconds, worker *child) {
    pid_t pid;
    HB_TRY(start(child, &pid));
    driver->shared |= hb_neighbours_present();
    const double deadline = hb_now() + seconds;
    double first_seen = NAN; /* by this host's clock, since rank 0 may be on another */
    while (!child->stopped && !hb_process_wait(pid, fmin(tick_seconds, deadline - hb_now()))) {
        const double now = hb_now();
        if (access(child->running, F_OK) == 0) {
            first_seen = fmin(first_seen, hb_now());
            child->first_run_seconds = now > first_seen ? now - first_seen : NAN;
        } else if (!(child->first_run_seconds > seconds / 3)) {
            child->first_run_seconds = NAN; /* it was a warm-up; a longer one leaves no time for another */
        }
        child->stopped = now >= deadline;
        driver->shared |= hb_neighbours_present();
        hb_progress_tick(&driver->progress);
    }
    hb_session_end(pid);
    hb_scratch_watch(0);
    if (!hb_process_wait(pid, 1) || waitpid(pid, &child->wait_status, 0) != pid) {
        child->wait_status = -1; /* stuck in the kernel, as under a dead GPU */
    }
    return HB_OK;
}

static hb_status explain_death(const worker *child) {
    char log[HB_LOG_BYTES];
    hb_log_start(child->log, log);
    const char *who = child->launched ? "the launcher" : "the worker", *colon = *log ? ": " : "";
    if (WIFSIGNALED(child->wait_status)) {
        const int number = WTERMSIG(child->wait_status);
        return HB_FAIL(HB_FAILED, "%s was ended by signal %d (%s)%s%s%s", who, number, strsignal(number),
                       number == SIGKILL ? ", perhaps for lack of memory" : "", colon, log);
    }
    return HB_FAIL(HB_FAILED, "%s exited with status %d and no result%s%s", who,
                   WEXITSTATUS(child->wait_status), colon, log);
}

/* A failure that a rank reported counts for more than how the processes then ended. */
static hb_status collect(hb_arena *arena, worker *child, json_t **outcome) {
    json_t *failure;
    if (hb_json_load(arena, child->folder, HB_FAILURE_FILE, &failure) == HB_OK) {
        child->stopped = false;
        return HB_FAIL((hb_status)hb_json_integer(failure, "status"), "%s", hb_json_text(failure, "message"));
    }
    if (!child->stopped && child->wait_status == 0 &&
        hb_json_load(arena, child->folder, HB_OUTCOME_FILE, outcome) == HB_OK) {
        return HB_OK;
    }
    json_t *loading;
    const bool in_loader =
        !child->stopped && hb_json_load(arena, child->folder, HB_LOADING_FILE, &loading) == HB_OK;
    const hb_status status = explain_death(child);
    return in_loader
               ? HB_FAIL(HB_BAD_INPUT, "%s crashed the OpenCL runtime, and may be cut off or damaged: %s",
                         hb_json_text(loading, "binary"), hb_error())
               : status;
}

/* Whether the last failure came from a full scratch disk, which would fail every later case too. A worker
 * that lacked the room to say so leaves no message. */
static bool lacked_room(const hb_driver *driver) {
    static const int causes[] = {ENOSPC, EDQUOT, EFBIG};
    for (size_t i = 0; i < HB_COUNT(causes); i++) {
        if (strstr(hb_error(), driver->scratch) && strstr(hb_error(), strerror(causes[i]))) {
            return true;
        }
    }
    struct statvfs disk;
    return statvfs(driver->scratch, &disk) == 0 && disk.f_blocks && !disk.f_bavail;
}

/* How long a run of a case that timed out is known to take, or NaN. */
static double lower_bound(const worker *child) {
    HB_SCOPED_ARENA(scratch);
    json_t *shortest;
    return !isnan(child->first_run_seconds) &&
                   hb_json_load(&scratch, child->folder, HB_SHORTEST_FILE, &shortest) == HB_OK
               ? fmin(child->first_run_seconds, hb_json_number(shortest, "seconds"))
               : child->first_run_seconds;
}

hb_status hb_attempt_case(hb_arena *arena, hb_driver *driver, json_t *planned, hb_attempt *attempt) {
    HB_SCOPED_ARENA(scratch);
    const hb_variant *variant;
    HB_TRY(hb_case_variant(planned, &variant));
    worker child = {.launched = variant->mpi, .first_run_seconds = NAN};
    HB_TRY(check_program(driver));
    HB_TRY(write_job(&scratch, driver, planned, attempt, &child));
    HB_TRY(write_command(&scratch, driver, planned, attempt->out, &child));
    attempt->outcome = NULL;
    attempt->failure = supervise(driver, fmin(attempt->timeout, attempt->budget), &child);
    if (attempt->failure == HB_OK) {
        attempt->failure = collect(arena, &child, &attempt->outcome);
    }
    if (attempt->failure == HB_OK || (child.stopped && attempt->budget < attempt->timeout)) {
        return HB_OK;
    }
    if (!child.stopped && lacked_room(driver)) {
        return HB_FAIL(HB_FAILED, "the scratch folder is full; free some space or use --scratch: %s",
                       hb_error());
    }
    const double at_least = child.stopped ? lower_bound(&child) : NAN;
    if (child.stopped) {
        hb_set_error("not done after the time-out of %g s", attempt->timeout);
    }
    const bool declined = attempt->failure == HB_UNAVAILABLE && hb_json_optional(planned, "contender");
    const char *status = child.stopped ? "timeout" : declined ? "skipped" : "failed";
    return hb_json_own(arena,
                       json_pack("{ss so so so*}", "status", status, "reason", hb_json_string(hb_error()),
                                 "seconds_at_least", hb_json_measured(at_least), "out_of_memory",
                                 attempt->failure == HB_NO_MEMORY ? json_true() : NULL),
                       &attempt->outcome);
}
