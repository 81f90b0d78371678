/* Runs a built-in variant on its device. */
#include "harness/machine/meters/sharing.h"
#include "harness/workloads/builtin/opencl.h"
#include "harness/workloads/builtin/worker/job.h"

#include <unistd.h>

hb_status hb_job_choose_gpu(hb_job *job) {
    int count;
    hb_gpu gpu;
    HB_TRY(hb_gpu_count(&count));
    job->gpu_index = job->one->plan.gpu >= 0 ? (int)job->one->plan.gpu : job->comm.host_rank % count;
    HB_TRY(hb_gpu_describe(job->gpu_index, &gpu));
    job->gpu = hb_duplicate(job->arena, &gpu, sizeof gpu);
    return HB_OK;
}

/* An OpenCL device that CUDA knows too is metered and watched as that GPU. */
static hb_status choose_opencl(hb_job *job, hb_opencl_options *options) {
    hb_opencl_device device;
    int count;
    HB_TRY(hb_planned_opencl(job->one, options, &device));
    for (int index = 0; !job->gpu && hb_gpu_count(&count) == HB_OK && index < count; index++) {
        hb_gpu gpu;
        HB_TRY(hb_gpu_describe(index, &gpu));
        job->gpu = hb_same(gpu.uuid, device.uuid) ? hb_duplicate(job->arena, &gpu, sizeof gpu) : NULL;
    }
    return HB_OK;
}

static void close_exec(void *exec) {
    hb_exec_close(exec);
}

static hb_status open_variant(hb_job *job, hb_arena *session) {
    const hb_case *one = job->one;
    hb_exec_options options = {.variant = job->known.variant,
                               .comm = job->comm,
                               .threads = (int)one->threads,
                               .sim = one->plan.sim,
                               .sim_seed = job->shard.seed,
                               .device_memory = hb_max(one->device_memory, 0)};
    if (options.variant->device == HB_DEVICE_OPENCL) {
        HB_TRY(choose_opencl(job, &options.opencl));
    } else if (options.variant->device == HB_DEVICE_CUDA && !options.sim) {
        HB_TRY(hb_job_choose_gpu(job));
    }
    hb_place *places;
    HB_TRY(hb_places_gather(session, &job->comm, job->gpu, &places));
    options.gpu = job->gpu_index;
    options.gpu_sharers = hb_places_on_gpu(places, job->comm.ranks, &places[job->comm.rank]);

    const char *binary = options.opencl.binary;
    hb_exec *exec;
    HB_TRY(binary ? hb_event_send(job->folder, &(hb_event){HB_EVENT_LOADING, .text = binary}) : HB_OK);
    HB_TRY(hb_exec_open(&options, &exec));
    hb_exec_overlap(exec, !job->out || one->plan.reps > 0); /* a lone run must give its own phases */
    job->opened = exec;
    job->process = getpid();
    HB_TRY(hb_arena_own(session, exec, close_exec));
    return binary ? hb_event_send(job->folder, &(hb_event){.kind = HB_EVENT_LOADED}) : HB_OK;
}

static hb_status run_variant(const hb_job *job, hb_arena *arena, hb_answer *answer, hb_timing *timing) {
    return hb_algorithm_run(job->known.algorithm, job->opened, &job->shard, arena, answer, timing);
}

const hb_runner hb_variant_runner = {open_variant, run_variant, NULL};
