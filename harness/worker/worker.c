/* hetbench worker: one case, in a process of its own, or one process for each rank. */
#include "datasets/formats/packed.h"
#include "harness/command.h"
#include "harness/contenders/choice.h"
#include "harness/machine/blas.h"
#include "harness/machine/warnings.h"
#include "harness/meters/sharing.h"
#include "harness/plan/opencl.h"
#include "harness/plan/params.h"
#include "harness/plan/staging.h"
#include "harness/system/lease.h"
#include "harness/system/programs.h"
#include "harness/worker/contender.h"
#include "harness/worker/job.h"
#include "harness/worker/protocol.h"
#include "harness/worker/remote.h"

#include <math.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

hb_status hb_job_warn(hb_job *job, const char *text) {
    return hb_json_append(json_object_get(job->outcome, "warnings"), hb_json_string(text));
}

hb_status hb_job_run(const hb_job *job, hb_arena *arena, hb_answer *answer, hb_timing *timing) {
    return job->contender ? hb_contender_run(job->contender, timing)
                          : hb_algorithm_run(job->algorithm, job->exec, &job->shard, arena, answer, timing);
}

static hb_status read_job(hb_job *job) {
    if (hb_json_load(job->arena, job->folder, HB_JOB_FILE, &job->planned) != HB_OK) {
        return HB_FAIL(HB_FAILED, "%s; --scratch must name a folder that every host sees", hb_error());
    }
    job->plan = json_object_get(job->planned, "plan");
    job->deadline = job->started + fmin(hb_json_number(job->planned, "seconds_left"), INFINITY);
    HB_TRY(hb_json_own(job->arena, json_pack("{s[]}", "warnings"), &job->outcome));
    HB_TRY(hb_case_problem(job->planned, &job->algorithm, &job->shard));
    return hb_case_variant(job->planned, &job->variant);
}

static hb_status map_rows(const hb_job *job, hb_arena *arena, int rank, int ranks, hb_dataset *dataset) {
    char *path;
    HB_TRY(hb_staged_path(arena, job->scratch, job->planned, &path));
    return hb_packed_map(arena, path, rank, ranks, dataset);
}

static hb_status choose_gpu(hb_job *job) {
    int count;
    hb_gpu *gpu;
    HB_TRY(hb_gpu_count(&count));
    HB_TRY(HB_NEW(job->arena, gpu, 1));
    const bool given = json_object_get(job->plan, "gpu");
    job->gpu_index = given ? (int)hb_json_integer(job->plan, "gpu") : job->comm.host_rank % count;
    job->gpu = gpu;
    return hb_gpu_describe(job->gpu_index, gpu);
}

/* An OpenCL device that CUDA knows too is metered and watched as that GPU. */
static hb_status choose_opencl(hb_job *job, hb_opencl_options *options) {
    hb_opencl_device device;
    hb_gpu *gpu;
    int count;
    HB_TRY(hb_planned_opencl(job->planned, options, &device));
    HB_TRY(HB_NEW(job->arena, gpu, 1));
    for (int index = 0; !job->gpu && hb_gpu_count(&count) == HB_OK && index < count; index++) {
        HB_TRY(hb_gpu_describe(index, gpu));
        job->gpu = strcmp(gpu->uuid, device.uuid) == 0 ? gpu : NULL;
    }
    return HB_OK;
}

static void close_exec(void *exec) {
    hb_exec_close(exec);
}

static hb_status open_exec(hb_job *job, const hb_exec_options *options) {
    if (!options->opencl.binary) {
        return hb_exec_open(options, &job->exec);
    }
    char *marker;
    json_t *loading;
    HB_TRY(hb_arena_printf(job->arena, &marker, "%s/" HB_LOADING_FILE, job->folder));
    HB_TRY(hb_json_own(job->arena, json_pack("{ss}", "binary", options->opencl.binary), &loading));
    HB_TRY(hb_json_save(job->folder, HB_LOADING_FILE, loading));
    const hb_status status = hb_exec_open(options, &job->exec);
    unlink(marker);
    return status;
}

static hb_status open_contender(hb_job *job, hb_arena *session) {
    bool uses_gpu;
    HB_TRY(hb_contender_open(job, session, &uses_gpu));
    if (!uses_gpu) {
        return hb_json_set(job->outcome, "device", json_null());
    }
    if (choose_gpu(job) != HB_OK) {
        job->gpu = NULL;
        return hb_job_warn(job, "The contender's GPU was not metered; build hetbench with CUDA.");
    }
    return hb_json_optional(job->planned, "device")
               ? HB_OK
               : hb_json_set(job->outcome, "device", hb_json_string(job->gpu->name));
}

static hb_status set_up(hb_job *job, hb_arena *session) {
    const int ranks = (int)hb_json_integer(job->planned, "ranks");
    if (job->comm.ranks != ranks) {
        return HB_FAIL(HB_FAILED,
                       "asked for %d ranks, but the launcher started a group of %d; it needs {ranks}, "
                       "and must belong to the MPI that hetbench was built with",
                       ranks, job->comm.ranks);
    }
    hb_dataset shard;
    HB_TRY(map_rows(job, session, job->comm.rank, ranks, &shard));
    hb_problem_use(&job->shard, job->algorithm, job->planned, &shard);
    if (hb_json_optional(job->planned, "contender")) {
        return open_contender(job, session);
    }

    const bool sim = json_is_true(json_object_get(job->plan, "sim"));
    hb_opencl_options opencl = {0};
    if (job->variant->device == HB_DEVICE_OPENCL) {
        HB_TRY(choose_opencl(job, &opencl));
    } else if (job->variant->device == HB_DEVICE_CUDA && !sim) {
        HB_TRY(choose_gpu(job));
    }
    hb_place *places;
    HB_TRY(hb_places_gather(session, &job->comm, job->gpu, &places));
    const hb_exec_options options = {.variant = job->variant,
                                     .comm = job->comm,
                                     .threads = (int)hb_json_integer(job->planned, "threads"),
                                     .gpu = job->gpu_index,
                                     .gpu_sharers = hb_places_on_gpu(places, ranks, &places[job->comm.rank]),
                                     .sim = sim,
                                     .opencl = opencl,
                                     .sim_seed = job->shard.seed,
                                     .device_memory = hb_json_integer(job->planned, "device_memory")};
    HB_TRY(open_exec(job, &options));
    return hb_arena_own(session, job->exec, close_exec);
}

/* `session` takes the shard and the device. */
static hb_status measure(hb_job *job, hb_arena *session) {
    HB_TRY(set_up(job, session));
    HB_TRY(hb_json_set(job->outcome, "setup_seconds", json_real(hb_now() - job->started)));
    HB_TRY(hb_job_sample(job));
    const hb_case_setting setting = {.threads = (int)hb_json_integer(job->planned, "threads"),
                                     .host_blas = job->variant->device == HB_DEVICE_HOST &&
                                                  !job->variant->textbook && !job->contender,
                                     .gpu = job->gpu};
    HB_TRY(hb_warnings_of_case(&job->comm, &setting, json_object_get(job->outcome, "warnings")));
    HB_TRY(hb_job_meter(job));
    HB_TRY(hb_job_record_hosts(job));
    return job->contender ? hb_contender_collect(job) : HB_OK;
}

static hb_status judge_contender(hb_job *job, const hb_dataset *whole) {
    static const double default_tolerance = 0.01;
    const double given = hb_json_number(job->plan, "tolerance");
    json_t *summary;
    if (hb_outside_read(&job->answer_arena, job->algorithm, job->outside_answer, &job->answer, &summary) !=
        HB_OK) {
        return HB_FAIL(HB_FAILED, "the contender's answer cannot be read: %s", hb_error());
    }
    return hb_job_judge_outside(job, whole,
                                (hb_leniency){.tolerance = isnan(given) ? default_tolerance : given});
}

static hb_status conclude(hb_job *job) {
    hb_dataset whole;
    HB_TRY(map_rows(job, job->arena, 0, 1, &whole));
    HB_TRY(job->contender ? judge_contender(job, &whole) : hb_job_judge(job, &whole));
    if (job->out) {
        HB_TRY(hb_job_write_answer(job, &whole));
    }
    return hb_json_save(job->folder, HB_OUTCOME_FILE, job->outcome);
}

static hb_status report(const hb_job *job, hb_status status) {
    if (status == HB_OK) {
        return HB_OK;
    }
    struct utsname system;
    if ((!job->planned || hb_is_remote(job->planned)) && uname(&system) == 0) {
        hb_set_error("on %s: %s", system.nodename, hb_error());
    }
    if (job->comm.ranks > 1) {
        hb_set_error("rank %d: %s", job->comm.rank, hb_error());
    }
    json_t *failure = json_pack("{si so}", "status", (int)status, "message", hb_json_string(hb_error()));
    if (hb_json_save(job->folder, HB_FAILURE_FILE, failure) != HB_OK) {
        hb_set_error("%s", hb_json_text(failure, "message"));
        hb_tell("%s", hb_error()); /* the log is then all that the driver has, and an abort skips main */
    }
    json_decref(failure);
    return status;
}

/* When memory runs out, the kernel should end this case before the driver or anyone else's work. */
static void offer_to_die_first(void) {
    FILE *file = fopen("/proc/self/oom_score_adj", "we");
    if (file) {
        fputs("1000", file);
        fclose(file);
    }
}

static hb_status settle_in(hb_job *job, const hb_call *call) {
    HB_TRY(hb_arena_printf(job->arena, &job->scratch, "%s/..", job->folder));
    hb_lease_bind(job->scratch);
    offer_to_die_first();
    HB_TRY(read_job(job));
    bool changed;
    HB_TRY(hb_origin_adopt(job->planned, job->out && *job->out != '/', &changed));
    /* New variables may load another OpenBLAS, so its kernel is judged only after they have. */
    return changed || hb_blas_correct() ? hb_restart("worker", call->argc - 1, call->argv + 1) : HB_OK;
}

static hb_status work(hb_job *job, const hb_call *call) {
    HB_TRY(report(job, settle_in(job, call)));
    HB_TRY(report(job, hb_comm_open(job->variant->mpi, &job->comm)));
    HB_SCOPED_ARENA(session);
    const hb_status status = report(job, measure(job, &session));
    if (status != HB_OK) {
        hb_comm_abort(&job->comm, HB_EXIT_UNMEASURED);
    }
    hb_arena_release(&session);
    hb_comm_close(&job->comm); /* before the check, whose cores the other ranks would spin on */
    HB_TRY(status);
    return job->comm.rank == 0 ? report(job, conclude(job)) : HB_OK;
}

hb_status hb_command_worker(hb_call *call) {
    static const hb_syntax syntax = {
        .usage = "FOLDER", .least_arguments = 1, .most_arguments = 1, .shared = HB_WITH_OUT};
    HB_TRY(hb_parse_options(call, &syntax, NULL));
    hb_job job = {.arena = &call->arena, .folder = call->arguments[0], .out = call->out, .started = hb_now()};
    const hb_status status = work(&job, call);
    hb_arena_release(&job.answer_arena);
    return status;
}
