/* A worker's timed runs. Rank 0 decides on each and the other ranks follow, so their counts cannot diverge.
 */
#include "core/system/process.h"
#include "harness/benchmark/repeat.h"
#include "harness/machine/load.h"
#include "harness/machine/usage.h"
#include "harness/workloads/builtin/worker/record.h"
#include "harness/workloads/sampling.h"

#include <unistd.h>

static const double batch_seconds = 0.1; /* long enough for the kernel's counters to show a disturbance */
static const double slow_seconds = 0.1;

typedef struct {
    hb_job *job;
    hb_recorder recorder;
    hb_sampling sampling;
    int64_t runs, phase_runs;
    double run_seconds; /* of the last run, with all that surrounds its timed part */
    double first_seconds, shortest_seconds;
} leader;

/* Rank 0 says whether there is another run. Its `go` is returned on every rank. */
static bool agree(const hb_job *job, bool go) {
    hb_comm_broadcast(&job->comm, &go, sizeof go, 0);
    return go;
}

/* A run that computed during its upload gives only `seconds`. The rest comes from one that does not. */
static hb_status time_phases(leader *state, hb_timing *timing) {
    const hb_job *job = state->job;
    bool overlapped = timing->overlapped;
    hb_comm_bitwise_or(&job->comm, &overlapped, sizeof overlapped);
    if (!overlapped) {
        return HB_OK;
    }
    HB_SCOPED_ARENA(scratch);
    hb_answer answer;
    const double seconds = timing->seconds;
    hb_exec_overlap(job->opened, false);
    HB_TRY(job->runner->run(job, &scratch, &answer, timing));
    hb_exec_overlap(job->opened, true);
    timing->seconds = seconds;
    state->phase_runs++;
    return HB_OK;
}

static hb_status run_once(leader *state) {
    hb_job *job = state->job;
    const double start = hb_now();
    hb_timing timing;
    hb_arena_release(&job->last_arena);
    HB_TRY(job->runner->run(job, state->runs ? &job->last_arena : &job->first_arena, &job->answer, &timing));
    job->first_answer = state->runs++ ? job->first_answer : job->answer;
    HB_TRY(time_phases(state, &timing));
    hb_recorder_gather(&state->recorder, &timing);
    state->run_seconds = hb_now() - start;
    return HB_OK;
}

/* A first run may be slow only because it is the first, so the driver hears of each shorter one. */
static hb_status note_time(leader *state, double seconds) {
    const bool news =
        state->runs == 1 || (state->first_seconds >= slow_seconds && seconds < state->shortest_seconds);
    if (!news) {
        return HB_OK;
    }
    state->first_seconds = fmax(state->first_seconds, seconds);
    state->shortest_seconds = seconds;
    return hb_event_send(state->job->folder, &(hb_event){HB_EVENT_RAN, .seconds = seconds});
}

static hb_status lead_once(void *context, double *seconds) {
    leader *state = context;
    agree(state->job, true);
    HB_TRY(run_once(state));
    *seconds = hb_recorder_keep(&state->recorder);
    return note_time(state, *seconds);
}

/* The other ranks on this host, and whatever a contender starts, are in the worker's session. */
static double session_seconds(const hb_job *job) {
    double seconds = 0;
    if (job->comm.ranks > 1 || job->one->command) {
        hb_session_survey(getsid(0), &seconds);
    }
    return seconds;
}

static hb_status take_batch(leader *state, size_t count, bool may_retake) {
    HB_SCOPED_ARENA(scratch);
    hb_job *job = state->job;
    hb_outcome *outcome = &job->one->outcome;
    double *seconds = hb_allocate(&scratch, count, sizeof *seconds);
    const double session_before = session_seconds(job);
    const hb_load before = hb_load_now(job->process);
    HB_TRY(hb_benchmark_repeat(lead_once, state, (int)count, seconds));
    const hb_load after = hb_load_now(job->process);
    for (size_t i = 0; i < count; i++) {
        outcome->timings.items[outcome->timings.count - count + i]->seconds = seconds[i];
    }
    const double own =
        fmax((after.running - before.running) * job->comm.ranks, session_seconds(job) - session_before);
    const bool in_time = hb_now() + 4 * (after.time - before.time) < job->deadline;
    hb_sampling_add(&state->sampling, outcome, count, after.time - before.time,
                    hb_kept_waiting(&before, &after, own), may_retake && in_time);
    return HB_OK;
}

static hb_status lead(leader *state) {
    hb_job *job = state->job;
    hb_case one = *job->one;
    /* OpenCL runtimes finish compiling a kernel when it first runs, so there even `fit` warms up. */
    one.plan.reps = hb_max(one.plan.reps, job->out && one.plan.opencl);
    HB_TRY(hb_event_send(job->folder, &(hb_event){.kind = HB_EVENT_STARTED}));
    HB_TRY(take_batch(state, 1, false));
    if (!one.plan.reps && job->out) {
        return HB_OK;
    }
    /* Half of the time that is left stays for the energy loop and the check. */
    const double available = (job->deadline - hb_now()) / 2, limit = one.plan.warm_up_limit;
    if (!one.plan.reps && state->run_seconds > available) {
        hb_job_warn(job, "The only sample had no warm-up, for lack of time; raise --timeout or --budget.");
        return HB_OK;
    }
    if (job->known.variant->device == HB_DEVICE_HOST && !one.command && state->run_seconds > limit) {
        hb_job_warn(job,
                    hb_format(job->arena, "Runs of more than %g s had no warm-up (warm-up-limit).", limit));
        state->sampling.seconds = 0;
    } else {
        job->one->outcome.timings.count = 0;
        state->sampling = (hb_sampling){0};
    }
    for (;;) {
        one.outcome = job->one->outcome;
        const size_t wanted = hb_samples_wanted(&state->sampling, &one, state->run_seconds,
                                                fmin(hb_sampling_time(&one), available));
        if (!wanted) {
            return HB_OK;
        }
        HB_TRY(
            take_batch(state, (size_t)fmin((double)wanted, ceil(batch_seconds / state->run_seconds)), true));
    }
}

hb_status hb_job_sample(hb_job *job) {
    leader state = {.job = job, .recorder = hb_recorder_open(job)};
    if (job->comm.rank != 0) {
        while (agree(job, false)) {
            HB_TRY(run_once(&state));
        }
        return HB_OK;
    }
    struct rusage before, after;
    getrusage(RUSAGE_SELF, &before);
    HB_TRY(lead(&state));
    getrusage(RUSAGE_SELF, &after);
    agree(job, false);
    hb_recorder_finish(&state.recorder);
    if (!job->one->command) {
        hb_add_usage(job->arena, &job->one->outcome, &before, &after,
                     (double)(state.runs + state.phase_runs));
    }
    hb_sampling_end(job->arena, &state.sampling, &job->one->outcome);
    return HB_OK;
}
