#include "harness/contenders/child.h"

#include "harness/system/log.h"
#include "harness/system/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TICK_MILLISECONDS = 200, GRACE_SECONDS = 5 };

static void shut(int *descriptor) {
    if (*descriptor >= 0) {
        close(*descriptor);
    }
    *descriptor = -1;
}

/* False if it had to be killed. */
static bool reap(hb_child *child, double patience, int *status) {
    const double deadline = hb_now() + patience;
    bool ended;
    do {
        ended = hb_process_wait(child->pid, patience ? 0.01 : 0); /* other threads may take the SIGCHLD */
    } while (!ended && hb_now() < deadline);
    if (!ended) {
        kill(child->pid, SIGKILL);
    }
    waitpid(child->pid, status, 0);
    child->pid = 0;
    return ended;
}

static void release(void *item) {
    hb_child *child = item;
    if (child->pid) {
        reap(child, 0, NULL);
    }
    shut(&child->to);
    shut(&child->from);
}

static int spawn(hb_child *child, char *const *words, int input, int output) {
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, child->log, O_WRONLY | O_CREAT | O_APPEND, 0600);
    const int error = posix_spawnp(&child->pid, words[0], &files, NULL, words, environ);
    posix_spawn_file_actions_destroy(&files);
    child->pid = error ? 0 : child->pid;
    return error;
}

hb_status hb_child_start(hb_arena *arena, char *const *words, const char *folder, hb_child **child) {
    HB_TRY(HB_NEW(arena, *child, 1));
    HB_TRY(hb_arena_printf(arena, &(*child)->log, "%s/contender.log", folder));
    int input[2] = {-1, -1}, output[2] = {-1, -1};
    const int error = pipe2(input, O_CLOEXEC) != 0 || pipe2(output, O_CLOEXEC) != 0
                          ? errno
                          : spawn(*child, words, input[0], output[1]);
    shut(&input[0]);
    shut(&output[1]);
    (*child)->to = input[1];
    (*child)->from = output[0];
    HB_TRY(hb_arena_own(arena, *child, release));
    signal(SIGPIPE, SIG_IGN); /* only now, or the child would inherit it */
    return error ? HB_FAIL(HB_FAILED, "cannot start %s: %s", words[0], strerror(error)) : HB_OK;
}

static hb_status explain(const hb_child *child, int status, const char *when) {
    char log[HB_LOG_BYTES];
    hb_log_end(child->log, log);
    const char *colon = *log ? ": " : "";
    if (WIFSIGNALED(status)) {
        return HB_FAIL(HB_FAILED, "the contender was ended by signal %d (%s) %s%s%s", WTERMSIG(status),
                       strsignal(WTERMSIG(status)), when, colon, log);
    }
    return HB_FAIL(HB_FAILED, "the contender exited with status %d %s%s%s", WEXITSTATUS(status), when, colon,
                   log);
}

static hb_status explain_silence(hb_child *child) {
    int status = 0;
    return reap(child, GRACE_SECONDS, &status)
               ? explain(child, status, "before it had answered")
               : HB_FAIL(HB_FAILED, "the contender closed its standard input or output");
}

static bool has_output(const hb_child *child, int milliseconds) {
    return poll(&(struct pollfd){.fd = child->from, .events = POLLIN}, 1, milliseconds) > 0;
}

/* A process that the child started may hold the pipe open after the child has died. */
static hb_status read_more(hb_child *child) {
    while (!has_output(child, TICK_MILLISECONDS)) {
        if (hb_process_wait(child->pid, 0) && !has_output(child, 0)) {
            return explain_silence(child);
        }
    }
    const ssize_t count =
        read(child->from, child->unread + child->unread_bytes, sizeof child->unread - child->unread_bytes);
    if (count <= 0) {
        return explain_silence(child);
    }
    child->unread_bytes += (size_t)count;
    return HB_OK;
}

hb_status hb_child_listen(hb_child *child, char line[HB_LINE_BYTES]) {
    const char *end;
    while (!(end = memchr(child->unread, '\n', child->unread_bytes)) &&
           child->unread_bytes < sizeof child->unread) {
        HB_TRY(read_more(child));
    }
    const size_t length = end ? (size_t)(end - child->unread) : sizeof child->unread - 1;
    hb_flatten_output(child->unread, length, line);
    child->unread_bytes -= length + 1;
    memmove(child->unread, child->unread + length + 1, child->unread_bytes);
    return HB_OK;
}

hb_status hb_child_tell(hb_child *child, const char *request) {
    if (!child->unread_bytes && has_output(child, 0)) {
        HB_TRY(read_more(child));
    }
    if (child->unread_bytes) {
        char text[HB_LINE_BYTES + 1];
        hb_flatten_output(child->unread, child->unread_bytes, text);
        return HB_FAIL(HB_FAILED, "the contender printed '%.80s' before it was asked", text);
    }
    return dprintf(child->to, "%s\n", request) > 0 ? HB_OK : explain_silence(child);
}

hb_status hb_child_finish(hb_child *child) {
    int status = 0;
    shut(&child->to);
    return reap(child, GRACE_SECONDS, &status) && status != 0 ? explain(child, status, "after its answer")
                                                              : HB_OK;
}
