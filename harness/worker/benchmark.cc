#include "harness/worker/benchmark.h"

#include <algorithm>
#include <benchmark/benchmark.h>
#include <vector>

namespace {

struct Batch : benchmark::BenchmarkReporter {
    hb_timed_work *work = nullptr;
    void *context = nullptr;
    hb_status status = HB_OK;
    std::vector<double> seconds;

    bool ReportContext(const Context & /*machine*/) override {
        return true;
    }

    void ReportRuns(const std::vector<Run> &runs) override {
        for (const Run &run : runs) {
            if (run.run_type == Run::RT_Iteration) {
                seconds.push_back(run.real_accumulated_time);
            }
        }
    }
};

Batch *current; // a registered function is given no context

// A failure is kept here, not passed to SkipWithError: 1.7 aborts on one failed repetition among good ones.
void measure_case(benchmark::State &state) {
    while (state.KeepRunning()) {
        double seconds = 0;
        if (current->status == HB_OK) {
            current->status = current->work(current->context, &seconds);
        }
        state.SetIterationTime(seconds);
    }
}

auto *const registered = benchmark::RegisterBenchmark("case", measure_case) -> UseManualTime()
                             -> Iterations(1) -> ReportAggregatesOnly(false);

} // namespace

hb_status hb_benchmark_repeat(hb_timed_work *work, void *context, int count, double *seconds) {
    Batch batch;
    batch.work = work;
    batch.context = context;
    current = &batch;
    registered->Repetitions(count);
    benchmark::RunSpecifiedBenchmarks(&batch, "all");
    current = nullptr;
    HB_TRY(batch.status);
    if (batch.seconds.size() != static_cast<size_t>(count)) {
        return HB_FAIL(HB_FAILED, "Google Benchmark gave %zu of %d samples; unset any BENCHMARK_ variables",
                       batch.seconds.size(), count);
    }
    std::copy(batch.seconds.begin(), batch.seconds.end(), seconds);
    return HB_OK;
}
