#include "harness/benchmark/google.h"

#include "results/exchange/label.h"

#include <algorithm>
#include <benchmark/benchmark.h>
#include <vector>

struct hb_batch {
    benchmark::State &state;
};

namespace {

auto *add(const char *name, hb_batch_function *function, void *context) {
    const auto call = [=](benchmark::State &state) {
        hb_batch batch{state};
        function(&batch, context);
    };
    return benchmark::RegisterBenchmark(name, call)->UseManualTime();
}

// The console's reporter, without the labels' details.
struct BriefReporter : benchmark::BenchmarkReporter {
    BenchmarkReporter *console = nullptr;

    bool ReportContext(const Context &context) override {
        return console->ReportContext(context);
    }

    void ReportRuns(const std::vector<Run> &runs) override {
        std::vector<Run> brief = runs;
        for (Run &run : brief) {
            run.report_label = run.report_label.substr(0, run.report_label.find(HB_LABEL_MARK));
        }
        console->ReportRuns(brief);
    }

    void Finalize() override {
        console->Finalize();
    }
};

struct TimeCollector : benchmark::BenchmarkReporter {
    std::vector<double> seconds;

    bool ReportContext(const Context & /*context*/) override {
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

void print_help() {
    benchmark::PrintDefaultHelp();
    puts("          [<parameter>=<value> ...]");
}

} // namespace

void hb_google_register(const char *name, hb_batch_function *function, void *context) {
    add(name, function, context);
}

void hb_google_read_flags(int *count, char **arguments) {
    benchmark::Initialize(count, arguments, print_help);
}

size_t hb_google_run() {
    BriefReporter brief;
    brief.console = benchmark::CreateDefaultDisplayReporter(); // which Google Benchmark keeps
    const bool is_console = dynamic_cast<benchmark::ConsoleReporter *>(brief.console) != nullptr;
    return benchmark::RunSpecifiedBenchmarks(is_console ? &brief : brief.console);
}

size_t hb_google_repeat(hb_batch_function *function, void *context, int count, double *seconds) {
    TimeCollector collector;
    add("case", function, context)->Iterations(1)->Repetitions(count)->ReportAggregatesOnly(false);
    benchmark::RunSpecifiedBenchmarks(&collector, "all");
    benchmark::ClearRegisteredBenchmarks();
    const size_t stored = std::min(collector.seconds.size(), static_cast<size_t>(count));
    std::copy_n(collector.seconds.begin(), stored, seconds);
    return stored;
}

int64_t hb_batch_start(hb_batch *batch) {
    batch->state.KeepRunningBatch(batch->state.max_iterations);
    return batch->state.max_iterations;
}

void hb_batch_stop(hb_batch *batch, double seconds) {
    batch->state.SetIterationTime(seconds);
    batch->state.KeepRunning();
}

void hb_batch_pause(hb_batch *batch) {
    batch->state.PauseTiming();
}

void hb_batch_resume(hb_batch *batch) {
    batch->state.ResumeTiming();
}

void hb_batch_rate(hb_batch *batch, const char *name, double amount) {
    batch->state.counters[name] = benchmark::Counter(amount, benchmark::Counter::kIsIterationInvariantRate);
}

void hb_batch_fail(hb_batch *batch, const char *reason) {
    batch->state.SkipWithError(reason);
}

void hb_batch_label(hb_batch *batch, const char *summary, const char *details) {
    batch->state.SetLabel(std::string(summary) + HB_LABEL_MARK + details);
}
