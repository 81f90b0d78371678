/* How many runs are timed. Rank 0 decides and the other ranks follow, so their counts cannot diverge. */
#include "harness/worker/benchmark.h"
#include "harness/worker/protocol.h"
#include "harness/worker/record.h"
#include "results/statistics.h"

#include <fcntl.h>
#include <math.h>
#include <unistd.h>

enum { FEWEST_FOR_INTERVAL = 6, MOST_SAMPLES = 1000 };
static const double default_sampling_seconds = 5, wanted_precision = 0.03, slow_seconds = 0.1;

typedef struct {
    hb_job *job;
    hb_recorder recorder;
    double *samples;
    int count;
    double run_seconds; /* of the last run, with all that surrounds its timed part */
    double first_seconds, shortest_seconds;
} sampler;

/* Rank 0 says whether there is another run. Its `go` is returned on every rank. */
static bool agree(const hb_job *job, bool go) {
    hb_comm_broadcast(&job->comm, &go, sizeof go, 0);
    return go;
}

static hb_status run_once(sampler *state) {
    hb_job *job = state->job;
    const double start = hb_now();
    hb_timing timing;
    hb_arena_release(&job->answer_arena);
    HB_TRY(hb_job_run(job, &job->answer_arena, &job->answer, &timing));
    hb_recorder_gather(&state->recorder, &timing);
    state->run_seconds = hb_now() - start;
    return HB_OK;
}

/* A first run may be slow only because it is the first, and then is no bound for a case that times out. */
static hb_status note_time(sampler *state, double seconds) {
    if (!state->first_seconds) {
        state->first_seconds = state->shortest_seconds = seconds;
    }
    if (state->first_seconds < slow_seconds || seconds >= state->shortest_seconds) {
        return HB_OK;
    }
    HB_SCOPED_ARENA(scratch);
    json_t *note;
    state->shortest_seconds = seconds;
    HB_TRY(hb_json_own(&scratch, json_pack("{sf}", "seconds", seconds), &note));
    return hb_json_save(state->job->folder, HB_SHORTEST_FILE, note);
}

static hb_status lead_once(void *context, double *seconds) {
    sampler *state = context;
    agree(state->job, true);
    HB_TRY(run_once(state));
    HB_TRY(hb_recorder_keep(&state->recorder, seconds));
    return note_time(state, *seconds);
}

static hb_status take_samples(sampler *state, int count) {
    HB_TRY(hb_benchmark_repeat(lead_once, state, count, state->samples + state->count));
    state->count += count;
    return HB_OK;
}

/* The marker lets the driver say how long a run that timed out had lasted. */
static hb_status take_first_sample(sampler *state) {
    char *marker;
    HB_TRY(hb_arena_printf(state->job->arena, &marker, "%s/" HB_RUNNING_FILE, state->job->folder));
    close(creat(marker, 0600));
    const hb_status status = take_samples(state, 1);
    unlink(marker);
    return status;
}

/* The interval is looked at each time the samples have grown by half. */
static hb_status sample_until_precise(sampler *state, double end) {
    HB_TRY(state->count ? HB_OK : take_samples(state, 1));
    while (!hb_summary_is_within(hb_summarise(state->samples, state->count), wanted_precision)) {
        const int wanted = (int)hb_min(hb_max(FEWEST_FOR_INTERVAL, state->count * 3 / 2), MOST_SAMPLES);
        const double count = fmin(wanted - state->count, (end - hb_now()) / state->run_seconds);
        if (count < 1) {
            break;
        }
        HB_TRY(take_samples(state, (int)count));
    }
    return HB_OK;
}

static hb_status lead(sampler *state) {
    hb_job *job = state->job;
    /* OpenCL runtimes finish compiling a kernel when it first runs, so there even `fit` warms up. */
    const bool compiles_late = job->out && job->variant->device == HB_DEVICE_OPENCL;
    const int reps = (int)hb_max(hb_json_integer(job->plan, "reps"), compiles_late);
    HB_TRY(HB_NEW(job->arena, state->samples, hb_max(reps, MOST_SAMPLES)));
    HB_TRY(take_first_sample(state));
    if (!reps && job->out) {
        return HB_OK;
    }
    /* Half of the time that is left stays for the energy loop and the check. */
    const double available = (job->deadline - hb_now()) / 2;
    if (!reps && state->run_seconds > available) {
        return hb_job_warn(job,
                           "The only sample had no warm-up, for lack of time; raise --timeout or --budget.");
    }
    const double limit = hb_json_number(job->plan, "warm-up-limit");
    if (job->variant->device == HB_DEVICE_HOST && !job->contender && state->run_seconds > limit) {
        char *warning;
        HB_TRY(hb_arena_printf(job->arena, &warning, "Runs of more than %g s had no warm-up (warm-up-limit).",
                               limit));
        HB_TRY(hb_job_warn(job, warning));
    } else {
        state->count = 0;
        hb_recorder_forget(&state->recorder);
    }
    if (reps) {
        return reps > state->count ? take_samples(state, reps - state->count) : HB_OK;
    }
    const double given = hb_json_number(job->plan, "sampling-time");
    return sample_until_precise(state,
                                hb_now() + fmin(isnan(given) ? default_sampling_seconds : given, available));
}

hb_status hb_job_sample(hb_job *job) {
    sampler state = {.job = job};
    HB_TRY(hb_recorder_open(job, &state.recorder));
    if (job->comm.rank != 0) {
        while (agree(job, false)) {
            HB_TRY(run_once(&state));
        }
        return HB_OK;
    }
    HB_TRY(lead(&state));
    agree(job, false);
    job->median = hb_summarise(state.samples, state.count).median;
    return hb_recorder_finish(&state.recorder);
}
