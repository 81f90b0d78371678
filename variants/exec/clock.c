/* Times a run, its phases and the ring's stages. Marks are events in the device's queues, read afterwards,
 * so timing a phase never makes the host wait for the device. */
#include "variants/exec/internal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TRACED_IN_PHASE = 64, QUEUED_STAGES = 3 };

_Static_assert(HB_EVENT_TRACE + HB_TRACED_TILES * QUEUED_STAGES * 2 <= HB_EVENTS, "too few events");

static void mark(hb_exec *exec) {
    hb_clock *clock = &exec->clock;
    exec->device->record(exec->device, HB_QUEUE_COMPUTE, HB_EVENT_MARKS + clock->marks);
    clock->mark_phase[clock->marks++] = clock->phase;
}

/* Ends the current stretch, and credits each stretch to its phase. */
static hb_status read_marks(hb_exec *exec) {
    hb_clock *clock = &exec->clock;
    mark(exec);
    const int last = clock->marks - 1;
    const hb_status status = exec->device->await(exec->device, HB_EVENT_MARKS + last);
    for (int i = 0; i < last; i++) {
        clock->timing.phases[clock->mark_phase[i]].seconds +=
            exec->device->seconds(exec->device, HB_EVENT_MARKS + i, HB_EVENT_MARKS + i + 1);
    }
    clock->marks = 0;
    return status;
}

static int find_phase(const hb_timing *timing, const char *name) {
    int phase = 0;
    while (phase < timing->phase_count && strcmp(timing->phases[phase].name, name) != 0) {
        phase++;
    }
    return phase;
}

void hb_phase(hb_exec *exec, const char *name) {
    hb_clock *clock = &exec->clock;
    const int phase = find_phase(&clock->timing, name);
    if (phase == HB_MAX_PHASES) {
        abort(); /* an algorithm's phases are fixed in its code */
    }
    if (phase == clock->timing.phase_count) {
        clock->timing.phases[clock->timing.phase_count++].name = name;
    } else if (phase == clock->phase) {
        return;
    }
    if (clock->marks == HB_MARKS - 1) {
        const hb_status status = read_marks(exec);
        clock->failure = clock->failure != HB_OK ? clock->failure : status;
    }
    clock->phase = phase;
    mark(exec);
}

void hb_work(hb_exec *exec, hb_arithmetic arithmetic, double operations, double bytes) {
    hb_phase_time *phase = &exec->clock.timing.phases[exec->clock.phase];
    if (operations > phase->operations) {
        phase->arithmetic = arithmetic; /* that of the phase's largest step */
    }
    phase->operations += operations;
    phase->bytes += bytes;
}

int hb_trace_tile(hb_exec *exec) {
    static const char *const names[HB_STAGES] = {"stage", "upload", "compute", "download", "merge"};
    hb_clock *clock = &exec->clock;
    if (clock->traced_tiles == HB_TRACED_TILES || clock->traced_in_phase[clock->phase] == TRACED_IN_PHASE) {
        return -1;
    }
    const int number = clock->traced_in_phase[clock->phase]++;
    for (int stage = 0; stage < HB_STAGES; stage++) {
        clock->spans[clock->traced_tiles * HB_STAGES + stage] = (hb_span){
            .phase = clock->timing.phases[clock->phase].name, .stage = names[stage], .tile = number};
    }
    return clock->traced_tiles++;
}

static int trace_event(int tile, hb_stage stage, bool end) {
    return HB_EVENT_TRACE + (tile * QUEUED_STAGES + (int)(stage - HB_STAGE_UPLOAD)) * 2 + end;
}

void hb_trace(hb_exec *exec, int tile, hb_stage stage, bool end) {
    static const hb_queue queues[HB_STAGES] = {[HB_STAGE_UPLOAD] = HB_QUEUE_UPLOAD,
                                               [HB_STAGE_COMPUTE] = HB_QUEUE_COMPUTE,
                                               [HB_STAGE_DOWNLOAD] = HB_QUEUE_DOWNLOAD};
    if (tile < 0) {
        return;
    }
    if (stage == HB_STAGE || stage == HB_STAGE_MERGE) {
        hb_span *span = &exec->clock.spans[tile * HB_STAGES + (int)stage];
        *(end ? &span->end : &span->start) = hb_now() - exec->clock.began;
    } else {
        exec->device->record(exec->device, queues[stage], trace_event(tile, stage, end));
    }
}

static void read_trace(hb_exec *exec) {
    hb_clock *clock = &exec->clock;
    for (int tile = 0; tile < clock->traced_tiles; tile++) {
        for (hb_stage stage = HB_STAGE_UPLOAD; stage <= HB_STAGE_DOWNLOAD; stage++) {
            hb_span *span = &clock->spans[tile * HB_STAGES + (int)stage];
            span->start =
                exec->device->seconds(exec->device, HB_EVENT_ORIGIN, trace_event(tile, stage, false));
            span->end = exec->device->seconds(exec->device, HB_EVENT_ORIGIN, trace_event(tile, stage, true));
        }
    }
    clock->timing.spans = clock->spans;
    clock->timing.span_count = clock->traced_tiles * HB_STAGES;
}

hb_status hb_exec_begin(hb_exec *exec) {
    hb_use_threads(exec->options.threads);
    HB_TRY(hb_synchronise(exec));
    memset(&exec->clock, 0, offsetof(hb_clock, spans));
    hb_comm_barrier(&exec->options.comm);
    exec->clock.began = hb_now();
    exec->device->record(exec->device, HB_QUEUE_COMPUTE, HB_EVENT_ORIGIN);
    hb_phase(exec, HB_UPLOAD);
    return exec->device->await(exec->device, HB_EVENT_MARKS);
}

static double phase_seconds(const hb_timing *timing, const char *name) {
    const int phase = find_phase(timing, name);
    return phase < timing->phase_count ? timing->phases[phase].seconds : 0;
}

hb_status hb_exec_end(hb_exec *exec, hb_timing *timing) {
    HB_TRY(exec->clock.failure);
    HB_TRY(read_marks(exec));
    const double seconds = hb_now() - exec->clock.began;
    hb_comm_barrier(&exec->options.comm);
    read_trace(exec);
    *timing = exec->clock.timing;
    timing->seconds = seconds;
    timing->compute_seconds =
        hb_streams(exec) || timing->overlapped
            ? NAN
            : seconds - phase_seconds(timing, HB_UPLOAD) - phase_seconds(timing, HB_DOWNLOAD);
    timing->peak_device_bytes = exec->memory.peak_device_bytes;
    timing->peak_host_bytes = exec->memory.peak_host_bytes;
    return HB_OK;
}
