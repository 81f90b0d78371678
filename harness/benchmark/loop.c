/* The timed loop.
 *
 * Reading a clock or recording an event takes as long as a short kernel does. So phases are timed in only a
 * few runs, and on the host the clock is not read between the others. */
#include "harness/benchmark/protocol.h"
#include "harness/benchmark/state.h"

#include "core/files.h"

#include <errno.h>
#include <stdlib.h>

/* The host queues this many events before it waits, so that the GPU never waits for a launch. */
enum { MOST_QUEUED = 256 };

static const hb_interval untimed = {.owner = HB_UNTIMED};

static bool is_measuring(const hetbench_state *state) {
    return state->stage == HB_TIMING || state->stage == HB_METERING;
}

void hetbench_fail(hetbench_state *state, const char *reason) {
    state->failure = hb_or(state->failure, hb_copy_text(state->arena, hb_or(reason, "failed")));
    state->quick_runs = 0;
}

void hetbench_cuda_stream(hetbench_state *state, void *stream) {
    if (state->stage != HB_BEFORE_LOOP) {
        hetbench_fail(state, "hetbench_cuda_stream must come before the loop");
    } else {
        hb_state_check(state, hb_cuda_open(state->arena, stream, &state->watch.cuda));
    }
}

void hetbench_phase(hetbench_state *state, const char *name) {
    if (state->interval.sampled) {
        state->interval.owner = hb_stopwatch_phase(&state->watch, name);
        if (!state->paused) {
            hb_stopwatch_mark(&state->watch, state->interval);
        }
    }
}

void hetbench_pause(hetbench_state *state) {
    if (is_measuring(state) && !state->paused) {
        hb_stopwatch_mark(&state->watch, untimed);
        hb_batch_pause(state->batch);
        state->paused = true;
    }
}

/* On a GPU, what was reset during the pause would otherwise still be in the cache. */
static void open_interval(hetbench_state *state) {
    if (state->watch.cuda && state->stage == HB_TIMING) {
        hb_cuda_flush_cache(state->watch.cuda);
    }
    hb_stopwatch_mark(&state->watch, state->interval);
}

void hetbench_resume(hetbench_state *state) {
    if (state->paused) {
        state->paused = false;
        hb_batch_resume(state->batch);
        open_interval(state);
    }
}

static void begin_timed_run(hetbench_state *state) {
    const int64_t since_sampled = (state->runs - state->runs_left--) % state->sampling_stride;
    if (state->watch.cuda && !state->paused) {
        hb_stopwatch_mark(&state->watch, untimed);
    }
    if (state->watch.queued.count >= MOST_QUEUED) {
        hb_state_check(state, hb_stopwatch_settle(&state->watch));
    }
    state->interval = (hb_interval){HB_NO_PHASE, .sampled = since_sampled == 0};
    if (!state->paused) {
        open_interval(state);
    }
    if (!state->watch.cuda && since_sampled) {
        state->quick_runs = hb_min(state->runs_left, state->sampling_stride - 1 - since_sampled);
        state->runs_left -= state->quick_runs;
    }
}

static void end_runs(hetbench_state *state) {
    hb_stopwatch_mark(&state->watch, untimed);
    state->interval = untimed;
    hb_state_check(state, hb_stopwatch_settle(&state->watch));
}

static hb_status open_pipe(hetbench_state *state, const char *name, const char *mode, FILE **pipe) {
    const char *path = hb_format(state->arena, "%s/%s", getenv(HB_METER_VARIABLE), name);
    *pipe = fopen(path, mode);
    return *pipe ? hb_arena_own_file(state->arena, *pipe)
                 : HB_FAIL(HB_FAILED, "%s: %s", path, strerror(errno));
}

/* Answers the meters' last request, and begins the runs of their next. Returns whether there are any. */
static bool serve_meters(hetbench_state *state) {
    end_runs(state);
    const hb_meter_reply reply = {hb_now() - state->requested_at, state->watch.seconds};
    int64_t runs;
    if (state->failure || fwrite(&reply, sizeof reply, 1, state->replies) != 1 ||
        fflush(state->replies) != 0 || fread(&runs, sizeof runs, 1, state->requests) != 1 || runs <= 0) {
        return false;
    }
    state->quick_runs = runs - 1;
    state->watch.seconds = 0;
    state->requested_at = hb_now();
    state->interval = (hb_interval){.owner = HB_NO_PHASE};
    if (!state->paused) {
        open_interval(state);
    }
    return true;
}

static void start_measuring(hetbench_state *state) {
    const bool metered = getenv(HB_METER_VARIABLE) &&
                         hb_state_check(state, open_pipe(state, HB_METER_REQUESTS, "re", &state->requests)) &&
                         hb_state_check(state, open_pipe(state, HB_METER_REPLIES, "we", &state->replies));
    hb_state_check(state, hb_stopwatch_settle(&state->watch));
    state->stage = metered ? HB_METERING : HB_TIMING;
    state->runs = state->runs_left = hb_batch_start(state->batch);
    /* An odd stride sees both halves of a kernel that alternates. */
    state->sampling_stride = (int64_t)sqrt((double)state->runs) | 1;
}

static void stop_measuring(hetbench_state *state) {
    end_runs(state);
    if (state->paused) {
        hb_batch_resume(state->batch);
    }
    /* Given a long time, Google Benchmark asks for no further batch. */
    hb_batch_stop(state->batch, state->stage == HB_METERING ? 3600 : state->watch.seconds);
    state->paused = false;
    state->stage = HB_AFTER_LOOP;
}

__attribute__((noinline)) static bool next_slowly(hetbench_state *state) {
    if (state->stage == HB_BEFORE_LOOP && !state->failure) {
        state->stage = HB_WARMING_UP;
        return true;
    }
    if (state->stage < HB_TIMING) {
        start_measuring(state);
    }
    if (state->stage == HB_TIMING && state->runs_left > 0 && !state->failure) {
        begin_timed_run(state);
        return true;
    }
    if (state->stage == HB_METERING && serve_meters(state)) {
        return true;
    }
    if (is_measuring(state)) {
        stop_measuring(state);
    } else if (!state->failure) {
        hetbench_fail(state, "hetbench_next was called after its loop had ended; a benchmark has one loop");
    }
    return false;
}

bool hetbench_next(hetbench_state *state) {
    if (state->quick_runs > 0) {
        state->quick_runs--;
        return true;
    }
    return next_slowly(state);
}

void hb_loop_finish(hetbench_state *state) {
    if (state->stage != HB_AFTER_LOOP) {
        hetbench_fail(state, "the benchmark returned before hetbench_next gave false");
        state->watch.cuda = NULL; /* its stream may be gone */
        next_slowly(state);
    } else if (!state->requests && !(state->watch.seconds > 0)) {
        hetbench_fail(state, "no time was measured");
    }
}
