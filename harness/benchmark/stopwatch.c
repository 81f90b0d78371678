#include "harness/benchmark/stopwatch.h"

int hb_stopwatch_phase(hb_stopwatch *watch, const char *name) {
    for (size_t i = 0; i < watch->phase_names.count; i++) {
        if (hb_same(watch->phase_names.items[i], name)) {
            return (int)i;
        }
    }
    HB_ADD(watch->arena, watch->phase_names, hb_copy_text(watch->arena, name));
    HB_ADD(watch->arena, watch->phase_seconds, 0);
    return (int)watch->phase_names.count - 1;
}

static void advance(hb_stopwatch *watch, double time, hb_interval next) {
    const double seconds = watch->last.owner == HB_UNTIMED ? 0 : time - watch->last_time;
    watch->seconds += seconds;
    watch->sampled_seconds += watch->last.sampled ? seconds : 0;
    if (watch->last.owner >= 0) {
        watch->phase_seconds.items[watch->last.owner] += seconds;
    }
    watch->last = next;
    watch->last_time = time;
}

void hb_stopwatch_mark(hb_stopwatch *watch, hb_interval next) {
    if (watch->cuda) {
        HB_ADD(watch->arena, watch->queued, next);
        hb_cuda_mark(watch->cuda);
    } else {
        advance(watch, hb_now(), next);
    }
}

hb_status hb_stopwatch_settle(hb_stopwatch *watch) {
    if (!watch->cuda) {
        return HB_OK;
    }
    HB_SCOPED_ARENA(scratch);
    const size_t count = watch->queued.count;
    double *times = hb_allocate(&scratch, count + 1, sizeof *times);
    watch->queued.count = 0;
    HB_TRY(hb_cuda_wait(watch->cuda, times));
    for (size_t i = 0; i < count; i++) {
        advance(watch, times[i], watch->queued.items[i]);
    }
    return HB_OK;
}
