/* Benchmarks of kernels in C, C++ and CUDA, run by Google Benchmark.
 *
 *     static void saxpy(hetbench_state *state) {
 *         const int64_t n = hetbench_integer(state, "n", 1 << 20);
 *         float *x = ..., *y = ...;
 *         while (hetbench_next(state)) {
 *             my_saxpy(n, 2.0f, x, y);
 *         }
 *         hetbench_work(state, 2.0 * n, 12.0 * n);
 *         hetbench_answer(state, "y", y, HETBENCH_FLOAT32, n);
 *     }
 *
 *     int main(int argc, char **argv) {
 *         hetbench_register("saxpy", saxpy);
 *         return hetbench_main(argc, argv);
 *     }
 *
 * A run is one pass through the loop, and only runs are timed. A benchmark is called several times, with as
 * many runs as Google Benchmark wants, so it frees what it allocates. Use a state from one thread only. */
#ifndef HETBENCH_H
#define HETBENCH_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct hetbench_state hetbench_state;

typedef enum {
    HETBENCH_FLOAT32,
    HETBENCH_FLOAT64,
    HETBENCH_INT32,
    HETBENCH_INT64,
    HETBENCH_BYTES
} hetbench_type;

void hetbench_register(const char *name, void (*function)(hetbench_state *state));

/* Runs the benchmarks. It takes Google Benchmark's flags, and parameters as NAME=VALUE.
 * Returns 0, or 1 if a benchmark failed, or 2 for a wrong argument. */
int hetbench_main(int argc, char **argv);

/* A parameter, from the command line or else from the suite's `param`. Integers may be written as 2k or 1e6.
 * A value of the wrong kind fails the benchmark, and gives the default. A text lasts as long as the program.
 */
int64_t hetbench_integer(hetbench_state *state, const char *name, int64_t otherwise);
double hetbench_real(hetbench_state *state, const char *name, double otherwise);
const char *hetbench_text(hetbench_state *state, const char *name, const char *otherwise);

/* Whether to make another run. The first is an untimed warm-up. Loop until it returns false. */
bool hetbench_next(hetbench_state *state);

/* Begins a part of the run, which lasts until the next one or the end of the run. */
void hetbench_phase(hetbench_state *state, const char *name);

/* What lies between the two is not timed. A kernel that updates its inputs resets them here. */
void hetbench_pause(hetbench_state *state);
void hetbench_resume(hetbench_state *state);

/* Call it before the loop, to time by CUDA events on this cudaStream_t, with the L2 cache flushed before each
 * run. NULL is the legacy default stream. */
void hetbench_cuda_stream(hetbench_state *state, void *stream);

/* The arithmetic operations of one run, and the bytes that it moves to and from memory. */
void hetbench_work(hetbench_state *state, double operations, double bytes);

/* Which ceiling the operations are held against: "float64", "float32", "tf32" or "float16".
 * The default is the type of the first floating-point answer. */
void hetbench_arithmetic(hetbench_state *state, const char *kind);

/* A result that other implementations must match: integers and bytes exactly, and reals within the suite's
 * tolerance. Call it after the loop, once for each array. A NaN fails the benchmark. After
 * hetbench_cuda_stream, `values` may be in the GPU's memory. */
void hetbench_answer(hetbench_state *state, const char *name, const void *values, hetbench_type type,
                     int64_t count);

/* Fails the benchmark. It need not finish its loop then, and hetbench_next returns false. */
void hetbench_fail(hetbench_state *state, const char *reason);

#ifdef __cplusplus
}
#endif

#endif
