#include "harness/workloads/builtin/worker/worker.h"

#include "core/system/lease.h"
#include "core/system/process.h"
#include "datasets/formats/packed.h"
#include "harness/machine/blas.h"
#include "harness/machine/warnings.h"
#include "harness/workloads/builtin/staging.h"
#include "harness/workloads/builtin/worker/answer_files.h"
#include "harness/workloads/builtin/worker/remote.h"

#include <stdlib.h>
#include <sys/utsname.h>

enum { ABORT_STATUS = 3 };
static const double default_tolerance = 0.01;

static hb_status map_rows(const hb_job *job, hb_arena *arena, int rank, int ranks, hb_dataset *dataset) {
    return hb_packed_map(arena, hb_staged_path(arena, job->scratch, job->one), rank, ranks, dataset);
}

/* `session` takes the shard and the device. */
static hb_status measure(hb_job *job, hb_arena *session, hb_hosts *hosts) {
    hb_case *one = job->one;
    if (job->comm.ranks != one->ranks) {
        return HB_FAIL(HB_FAILED,
                       "asked for %d ranks, but the launcher started a group of %d; it needs {ranks}, "
                       "and must belong to the MPI that hetbench was built with",
                       (int)one->ranks, job->comm.ranks);
    }
    hb_dataset shard;
    HB_TRY(map_rows(job, session, job->comm.rank, job->comm.ranks, &shard));
    job->shard = hb_problem_with(&job->known, one, &shard);
    job->shard.guessed = one->plan.guessed;
    HB_TRY(job->runner->open(job, session));
    one->outcome.setup_seconds = hb_now() - job->started;
    HB_TRY(hb_job_sample(job));

    const hb_variant *variant = job->known.variant;
    const hb_case_setting setting = {.threads = (int)one->threads,
                                     .host_blas = variant->device == HB_DEVICE_HOST && !variant->textbook &&
                                                  !one->command,
                                     .gpu = job->gpu};
    HB_TRY(hb_warnings_of_case(job->arena, &job->comm, &setting, &one->outcome.warnings));
    HB_TRY(hb_job_meter(job));
    HB_TRY(hb_remote_hosts(job->arena, &job->comm, job->order.origin, hosts));
    return job->runner->collect ? job->runner->collect(job) : HB_OK;
}

static hb_status conclude(hb_job *job, hb_hosts hosts) {
    const double given = job->one->plan.tolerance;
    const hb_case *checked = job->order.checked;
    const hb_tolerance tolerance = {.most_error = isnan(given) ? default_tolerance : given,
                                    .checked_hash =
                                        checked ? strtoull(checked->outcome.answer_hash, NULL, 16) : 0};
    hb_dataset whole;
    HB_TRY(map_rows(job, job->arena, 0, 1, &whole));
    HB_TRY(hb_job_judge(job, &whole, job->one->command ? &tolerance : NULL));
    HB_TRY(job->out ? hb_write_answer(job, &whole) : HB_OK);
    return hb_event_send(job->folder, &(hb_event){HB_EVENT_FINISHED, .finished = job->one, .hosts = hosts});
}

static hb_status report(const hb_job *job, hb_status status) {
    if (status == HB_OK) {
        return HB_OK;
    }
    struct utsname system;
    if ((!job->one || hb_is_remote(job->order.origin)) && uname(&system) == 0) {
        hb_set_error("on %s: %s", system.nodename, hb_error());
    }
    if (job->comm.ranks > 1) {
        hb_set_error("rank %d: %s", job->comm.rank, hb_error());
    }
    const char *message = hb_copy_text(job->arena, hb_error());
    if (hb_event_send(job->folder, &(hb_event){HB_EVENT_FAILED, .text = message, .status = status}) !=
        HB_OK) {
        hb_tell("%s", message); /* the log is then all that the driver has, and an abort skips main */
    }
    return HB_FAIL(status, "%s", message);
}

/* When memory runs out, the kernel should end this case before the driver or anyone else's work. */
static void offer_to_die_first(void) {
    FILE *file = fopen("/proc/self/oom_score_adj", "we");
    if (file) {
        fputs("1000", file);
        fclose(file);
    }
}

static hb_status settle_in(hb_job *job, int count, char *const *arguments) {
    hb_lease_bind(job->scratch);
    offer_to_die_first();
    hb_order *order;
    if (hb_order_read(job->arena, job->folder, &order) != HB_OK) {
        return HB_FAIL(HB_FAILED, "%s; --scratch must name a folder that every host sees", hb_error());
    }
    job->order = *order;
    job->one = order->planned;
    job->deadline = job->started + fmin(order->seconds_left, INFINITY);
    job->runner = job->one->command ? &hb_contender_runner : &hb_variant_runner;
    HB_TRY(hb_builtin_case_read(job->one, &job->known));
    bool changed;
    HB_TRY(hb_origin_adopt(order->origin, job->out && *job->out != '/', &changed));
    /* New variables may load another OpenBLAS, so its kernel is judged only after they have. */
    return changed || hb_blas_correct() ? hb_restart("worker", count, arguments) : HB_OK;
}

static hb_status work(hb_job *job, int count, char *const *arguments) {
    HB_TRY(report(job, settle_in(job, count, arguments)));
    HB_TRY(report(job, hb_comm_open(job->known.variant->mpi, &job->comm)));
    HB_SCOPED_ARENA(session);
    hb_hosts hosts = {0};
    const hb_status status = report(job, measure(job, &session, &hosts));
    if (status != HB_OK) {
        hb_comm_abort(&job->comm, ABORT_STATUS);
    }
    hb_arena_release(&session);
    hb_comm_close(&job->comm); /* before the check, whose cores the other ranks would spin on */
    HB_TRY(status);
    return job->comm.rank == 0 ? report(job, conclude(job, hosts)) : HB_OK;
}

hb_status hb_worker_run(hb_arena *arena, const char *folder, const char *out, int count,
                        char *const *arguments) {
    hb_job job = {.arena = arena,
                  .folder = folder,
                  .scratch = hb_format(arena, "%s/..", folder),
                  .out = out,
                  .started = hb_now()};
    const hb_status status = work(&job, count, arguments);
    hb_arena_release(&job.first_arena);
    hb_arena_release(&job.last_arena);
    return status;
}
