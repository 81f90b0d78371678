// An ordinary Google Benchmark program, which knows nothing of hetbench.
#include <benchmark/benchmark.h>
#include <cstdlib>

namespace {

// It reports a microsecond for each unit of its argument.
template <typename Item>
void steady(benchmark::State &state) {
    const double factor = std::getenv("SLOWER") ? 1.5 : 1;
    while (state.KeepRunning()) {
        state.SetIterationTime(1e-6 * factor * static_cast<double>(state.range(0)));
    }
    state.SetBytesProcessed(state.iterations() * state.range(0) * static_cast<int64_t>(sizeof(Item)));
    state.counters["score"] = 7 / factor;
}

void refuses(benchmark::State &state) {
    state.SkipWithError("no input file");
}

void crashes(benchmark::State & /*state*/) {
    std::abort();
}

} // namespace

BENCHMARK_TEMPLATE(steady, char (*)[2])->ArgName("size")->Arg(8)->Arg(80)->UseManualTime();
BENCHMARK(refuses);
BENCHMARK(crashes);

BENCHMARK_MAIN();
