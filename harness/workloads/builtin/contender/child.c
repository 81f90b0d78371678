#include "harness/workloads/builtin/contender/child.h"

#include "core/system/log.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

enum { TICK_MILLISECONDS = 200, GRACE_SECONDS = 5 };

static void shut(int *descriptor) {
    if (*descriptor >= 0) {
        close(*descriptor);
    }
    *descriptor = -1;
}

/* False if it had to be killed. */
static bool reap(hb_child *child) {
    hb_process_wait(&child->process, GRACE_SECONDS);
    hb_process_finish(&child->process);
    return !child->process.stopped;
}

static void release(void *item) {
    hb_child *child = item;
    hb_process_finish(&child->process);
    shut(&child->to);
    shut(&child->from);
}

hb_status hb_child_start(hb_arena *arena, hb_texts words, const char *folder, hb_child **started) {
    hb_child *child = *started =
        HB_MAKE(arena, hb_child, .log = hb_format(arena, "%s/contender.log", folder));
    int input[2] = {-1, -1}, output[2] = {-1, -1};
    const hb_status status =
        pipe2(input, O_CLOEXEC) != 0 || pipe2(output, O_CLOEXEC) != 0
            ? HB_FAIL(HB_FAILED, "cannot start %s: %s", words.items[0], strerror(errno))
            : hb_process_start(
                  &(hb_launch){words, .input = input[0], .output = output[1], .errors_path = child->log},
                  &child->process);
    shut(&input[0]);
    shut(&output[1]);
    child->to = input[1];
    child->from = output[0];
    HB_TRY(hb_arena_own(arena, child, release));
    signal(SIGPIPE, SIG_IGN);
    return status == HB_OK ? HB_OK : HB_FAILED; /* HB_UNAVAILABLE would say that it had declined the case */
}

static hb_status explain(const hb_child *child, const char *when) {
    HB_SCOPED_ARENA(scratch);
    char log[HB_LOG_BYTES];
    hb_log_end(child->log, log);
    return HB_FAIL(HB_FAILED, "the contender %s %s", hb_process_ending(&scratch, &child->process),
                   hb_join(&scratch, when, ": ", log));
}

static hb_status explain_silence(hb_child *child) {
    return reap(child) ? explain(child, "before it had answered")
                       : HB_FAIL(HB_FAILED, "the contender closed its standard input or output");
}

static bool has_output(const hb_child *child, int milliseconds) {
    return poll(&(struct pollfd){.fd = child->from, .events = POLLIN}, 1, milliseconds) > 0;
}

/* A process that the child started may hold the pipe open after the child has died. */
static hb_status read_more(hb_child *child) {
    while (!has_output(child, TICK_MILLISECONDS)) {
        if (hb_process_wait(&child->process, 0) && !has_output(child, 0)) {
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
    shut(&child->to);
    return reap(child) && child->process.status != 0 ? explain(child, "after its answer") : HB_OK;
}
