#include "harness/benchmark/repeat.h"

#include "harness/benchmark/google.h"

typedef struct {
    hb_timed_work *work;
    void *context;
    hb_status status;
} repetitions;

static void run_once(hb_batch *batch, void *context) {
    repetitions *all = context;
    double seconds = 0;
    hb_batch_start(batch);
    all->status = all->status == HB_OK ? all->work(all->context, &seconds) : all->status;
    hb_batch_stop(batch, seconds);
}

hb_status hb_benchmark_repeat(hb_timed_work *work, void *context, int count, double *seconds) {
    repetitions all = {work, context, HB_OK};
    const size_t taken = hb_google_repeat(run_once, &all, count, seconds);
    HB_TRY(all.status);
    return taken == (size_t)count
               ? HB_OK
               : HB_FAIL(HB_FAILED, "Google Benchmark gave %zu of %d samples; unset any BENCHMARK_ variables",
                         taken, count);
}
