#include "harness/workloads/program/kernel_energy.h"

#include "core/system/scratch.h"
#include "harness/benchmark/protocol.h"
#include "harness/workloads/energy.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

static const double request_seconds = 0.02; /* long beside a trip through the pipes */

typedef struct {
    hb_process process;
    int requests, replies;
    double timeout;
    int64_t runs; /* of each request */
    hb_meter_reply total;
} kernel_loop;

/* With both ends open here, opening does not wait and writing raises no signal. */
static hb_status open_pipe(const char *name, int *pipe) {
    HB_SCOPED_ARENA(scratch);
    const char *path = hb_format(&scratch, "%s/%s", hb_scratch_path(), name);
    unlink(path);
    *pipe = mkfifo(path, 0600) == 0 ? open(path, O_RDWR | O_CLOEXEC) : -1;
    return *pipe >= 0 ? HB_OK : HB_FAIL(HB_FAILED, "cannot make the pipe %s: %s", path, strerror(errno));
}

static hb_status await_reply(const kernel_loop *loop, hb_meter_reply *reply) {
    const double deadline = hb_now() + loop->timeout;
    while (poll(&(struct pollfd){.fd = loop->replies, .events = POLLIN}, 1, 100) <= 0) {
        if (hb_process_wait(&loop->process, 0)) {
            return HB_FAIL(HB_FAILED, "the program ended while its energy was being measured");
        }
        if (hb_now() > deadline) {
            return HB_FAIL(HB_FAILED, "the program hung for %g s while its energy was being measured",
                           loop->timeout);
        }
    }
    return read(loop->replies, reply, sizeof *reply) == sizeof *reply
               ? HB_OK
               : HB_FAIL(HB_FAILED, "the program's reply was cut short");
}

static hb_status request_runs(void *context) {
    kernel_loop *loop = context;
    hb_meter_reply reply;
    if (write(loop->requests, &loop->runs, sizeof loop->runs) != sizeof loop->runs) {
        return HB_FAIL(HB_FAILED, "cannot write to the program: %s", strerror(errno));
    }
    HB_TRY(await_reply(loop, &reply));
    loop->total.seconds += reply.seconds;
    loop->total.timed_seconds += reply.timed_seconds;
    return HB_OK;
}

static void release(void *item) {
    kernel_loop *loop = item;
    close(loop->requests); /* which ends its loop */
    if (loop->process.pid) {
        hb_process_wait(&loop->process, 1);
        hb_watched_finish(&loop->process);
    }
    close(loop->replies);
}

hb_status hb_meter_kernel(hb_arena *arena, hb_launch launch, const hb_gpu *gpu, double timeout,
                          double deadline, hb_case *one) {
    HB_SCOPED_ARENA(scratch);
    kernel_loop *loop = HB_MAKE(&scratch, kernel_loop, .requests = -1, .replies = -1, .timeout = timeout,
                                .runs = (int64_t)ceil(request_seconds / one->outcome.seconds));
    HB_TRY(hb_arena_own(&scratch, loop, release));
    HB_TRY(open_pipe(HB_METER_REQUESTS, &loop->requests));
    HB_TRY(open_pipe(HB_METER_REPLIES, &loop->replies));
    HB_ADD(&scratch, launch.variables, hb_format(&scratch, HB_METER_VARIABLE "=%s", hb_scratch_path()));
    HB_TRY(hb_watched_start(launch, &loop->process));
    hb_meter_reply warmed_up;
    HB_TRY(await_reply(loop, &warmed_up));

    hb_comm self;
    HB_TRY(hb_comm_open(false, &self));
    const hb_energy_work work = {.run = request_runs,
                                 .context = loop,
                                 .seconds = (double)loop->runs * one->outcome.seconds,
                                 .gpu = gpu};
    HB_TRY(hb_meter_case(arena, &self, work, deadline, one));
    /* No meter is quick enough to leave out the pauses, so they are taken to draw the same power as the runs.
     */
    HB_EACH (reading, one->outcome.energy) {
        const double timed_share =
            hb_same(reading->source, "estimate") ? 1 : loop->total.timed_seconds / loop->total.seconds;
        reading->joules *= timed_share / (double)loop->runs;
    }
    return HB_OK;
}
