#include "harness/workloads/program/process.h"

#include "core/system/log.h"
#include "core/system/scratch.h"
#include "harness/machine/load.h"
#include "harness/machine/usage.h"
#include "harness/workloads/program/orphans.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OUTPUT, ERRORS, EXIT, PIPES };
enum { READ_END, WRITE_END };
enum { LAST_WORDS = 300, MOST_BYTES = HB_MOST_OUTPUT_MIB << 20 };

static const double child_grace_seconds = 0.5; /* for a launcher's helpers, which end just after it */

/* Exec begins by unmapping the child's copy of hetbench and its libraries, which is no part of the program's
 * time. It takes up to about this long. If hetbench hears of the end later than that, it was itself kept
 * waiting. */
static const double most_unmapping_seconds = 0.4e-3;

typedef struct {
    int pipes[PIPES][2];
    int counters[2];
    hb_string_buffer *streams[EXIT];
    pid_t pid;
    double exited; /* by hb_now */
} watch;

static void shut(int *descriptor) {
    if (*descriptor > 0) {
        close(*descriptor);
    }
    *descriptor = -1;
}

static void release(void *item) {
    watch *seen = item;
    for (int end = READ_END; end <= WRITE_END; end++) {
        shut(&seen->counters[end]);
        for (int pipe = 0; pipe < PIPES; pipe++) {
            shut(&seen->pipes[pipe][end]);
        }
    }
}

/* The child inherits the counter, which starts when it runs its program and sums all that it starts. */
static int open_counter(uint64_t event) {
    struct perf_event_attr wanted = {.type = PERF_TYPE_HARDWARE,
                                     .size = sizeof wanted,
                                     .config = event,
                                     .disabled = 1,
                                     .inherit = 1,
                                     .exclude_kernel = 1,
                                     .exclude_hv = 1,
                                     .enable_on_exec = 1};
    return (int)syscall(SYS_perf_event_open, &wanted, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static double read_counter(int counter) {
    uint64_t count = 0;
    return counter >= 0 && read(counter, &count, sizeof count) == sizeof count && count ? (double)count : NAN;
}

/* A thread of its own sees the exit at once, however busy the reader is. */
static void *await_exit(void *argument) {
    watch *seen = argument;
    siginfo_t info;
    while (waitid(P_PID, (id_t)seen->pid, &info, WEXITED | WNOWAIT) != 0 && errno == EINTR) {
    }
    seen->exited = hb_now();
    shut(&seen->pipes[EXIT][WRITE_END]);
    return NULL;
}

/* Takes what a pipe holds now. False once a stream that is kept has grown too large. */
static bool drain(watch *seen, int pipe, bool keep) {
    char bytes[1 << 16];
    FILE *stream = seen->streams[pipe]->stream;
    const ssize_t count = read(seen->pipes[pipe][READ_END], bytes, sizeof bytes);
    if (count <= 0) {
        shut(&seen->pipes[pipe][READ_END]);
        return true;
    }
    if (!keep && ftell(stream) > (long)sizeof bytes) {
        rewind(stream);
    }
    fwrite(bytes, 1, (size_t)count, stream);
    return ftell(stream) <= MOST_BYTES;
}

/* Reads until it has exited and its pipes are empty. False if it must be ended instead. */
static bool follow(watch *seen, const hb_invocation *run, double deadline, bool *flooded) {
    for (bool exited = false; !*flooded && hb_now() < deadline;) {
        struct pollfd ends[PIPES];
        for (int pipe = 0; pipe < PIPES; pipe++) {
            ends[pipe] = (struct pollfd){.fd = seen->pipes[pipe][READ_END], .events = POLLIN};
        }
        poll(ends, PIPES, exited ? 0 : (int)ceil(1e3 * fmax(0, fmin(deadline - hb_now(), 1))));
        if (exited && !ends[OUTPUT].revents && !ends[ERRORS].revents) {
            return true;
        }
        for (int pipe = 0; pipe < EXIT; pipe++) {
            *flooded |= ends[pipe].revents && !drain(seen, pipe, run->keep_output);
        }
        if (!exited && ends[EXIT].revents) {
            exited = true;
            deadline = hb_now() + child_grace_seconds; /* a child that it left may print for ever */
        }
    }
    return false;
}

static bool has_children(pid_t session) {
    double unused;
    const double deadline = hb_now() + child_grace_seconds;
    while (hb_session_survey(session, &unused)) {
        if (hb_now() > deadline) {
            return true;
        }
        usleep(10000);
    }
    return false;
}

static void collect_output(hb_arena *arena, const watch *seen, hb_command_result *result) {
    hb_string_buffer *output = seen->streams[OUTPUT], *errors = seen->streams[ERRORS];
    fflush(output->stream);
    fflush(errors->stream);
    const hb_string_buffer *telling = errors->size ? errors : output;
    const size_t shown = (size_t)hb_min((int64_t)telling->size, LAST_WORDS);
    char *last_words = hb_allocate(arena, shown + 1, 1);
    hb_flatten_output(telling->text + telling->size - shown, shown, last_words);
    result->last_words = last_words;
    result->errors_start = output->size;
    fputc('\n', output->stream);
    fwrite(errors->text, 1, errors->size, output->stream);
    fflush(output->stream);
    result->output = output->text;
    result->size = output->size;
}

/* Only its main thread can still be seen once it has exited. Where that did little of the work, the load on
 * the whole machine must tell. */
static bool was_disturbed(const hb_load *before, const hb_load *after, double cpu_seconds, int64_t cores) {
    return hb_kept_waiting(before, after, cpu_seconds) ||
           (after->running < cpu_seconds / 4 && hb_crowded_out(before, after, cpu_seconds, cores));
}

hb_status hb_run_command(hb_arena *arena, hb_invocation run, hb_command_result *result) {
    HB_SCOPED_ARENA(open);
    watch *seen = HB_MAKE(
        &open, watch,
        .counters = {open_counter(PERF_COUNT_HW_INSTRUCTIONS), open_counter(PERF_COUNT_HW_CPU_CYCLES)},
        .streams = {hb_string_buffer_open(arena), hb_string_buffer_open(arena)});
    HB_TRY(hb_arena_own(&open, seen, release));
    for (int pipe = 0; pipe < PIPES; pipe++) {
        if (pipe2(seen->pipes[pipe], O_CLOEXEC) != 0) {
            return HB_FAIL(HB_FAILED, "cannot make a pipe: %s", strerror(errno));
        }
    }
    run.launch.output = run.keep_output ? seen->pipes[OUTPUT][WRITE_END] : 0;
    run.launch.errors = seen->pipes[ERRORS][WRITE_END];
    *result = (hb_command_result){0};
    hb_process *process = &result->process;
    malloc_trim(0); /* what the child inherits counts towards its peak memory */
    const hb_texts earlier_children = hb_orphans_adopt(&open);
    const hb_load before = hb_load_now(0);
    const hb_status started = hb_watched_start(run.launch, process);
    if (started != HB_OK) {
        HB_SCOPED_ARENA(scratch);
        const char *cause = hb_copy_text(&scratch, hb_error());
        hb_orphans_end(earlier_children, 0);
        return HB_FAIL(started, "%s", cause);
    }
    seen->pid = process->pid;
    pthread_t waiter;
    if (pthread_create(&waiter, NULL, await_exit, seen) != 0) {
        hb_watched_finish(process);
        return HB_FAIL(HB_FAILED, "cannot start a thread");
    }
    shut(&seen->pipes[OUTPUT][WRITE_END]);
    shut(&seen->pipes[ERRORS][WRITE_END]);

    const bool ended =
        follow(seen, &run, process->started + run.timeout, &result->flooded) || hb_process_wait(process, 0);
    const hb_load after = hb_load_now(process->pid);
    if (ended) {
        result->left_children = has_children(process->pid);
    } else {
        hb_session_survey(process->pid, &result->cpu_seconds);
    }
    hb_watched_finish(process);
    if (process->status == -1) {
        pthread_cancel(waiter); /* the process is stuck in the kernel */
    }
    pthread_join(waiter, NULL);
    result->left_children |=
        hb_orphans_end(earlier_children, ended && !result->left_children ? child_grace_seconds : 0) && ended;
    result->lifetime = seen->exited - process->started;
    result->seconds =
        result->lifetime - fmin(process->seen_running - process->started, most_unmapping_seconds);
    result->cpu_seconds = fmax(result->cpu_seconds, hb_cpu_seconds(&process->usage));
    result->instructions = read_counter(seen->counters[0]);
    result->cycles = read_counter(seen->counters[1]);
    result->disturbed = was_disturbed(&before, &after, result->cpu_seconds, run.cores);
    collect_output(arena, seen, result);
    return HB_OK;
}

hb_status hb_run_to_success(hb_arena *arena, const char *who, hb_invocation run, hb_command_result *result) {
    HB_TRY(hb_run_command(arena, run, result));
    if (result->flooded) {
        return HB_FAIL(HB_FAILED, "%s printed more than %d MiB, which is too much to search", who,
                       HB_MOST_OUTPUT_MIB);
    }
    if (result->process.stopped) {
        return HB_FAIL(HB_FAILED, "%s was not done after the time-out of %g s", who, run.timeout);
    }
    if (result->process.status != 0) {
        return HB_FAIL(HB_FAILED, "%s %s", who,
                       hb_join(arena, hb_process_ending(arena, &result->process), ": ", result->last_words));
    }
    return result->left_children
               ? HB_FAIL(HB_FAILED, "%s left processes running, whose work its time leaves out", who)
               : HB_OK;
}
