/* The conformance test: runs a problem on every variant of one target, and holds each to `textbook`.
 *
 * A test program takes its target as an argument, and optionally a pattern of test names:
 *
 *     sim      single, openmp, and cuda and streaming on the `sim` device
 *     gpu      cuda and streaming on GPU 0
 *     gpu-once  the same, but no streaming of a single tile, which repeats cuda's launches; for racecheck
 *     mpi-sim  under mpirun: mpi, and mpi-cuda and mpi-streaming on `sim`
 *     mpi-gpu  under mpirun: mpi-cuda and mpi-streaming on GPU 0
 *     opencl   each design on the default OpenCL device
 *     opencl-binary  the same, from a saved binary
 *
 * A target that this machine lacks is skipped. Two kinds of test run only where the pattern asks for them:
 * large_* takes seconds, and CI runs it on fewer builds; slow_* is too heavy for CI. */
#pragma once

#include "algos/algorithm.h"
#include "core/testing.h"

#define HB_CONFORMANCE_MAIN(...)                                                                             \
    int main(int argc, char **argv) {                                                                        \
        struct CMUnitTest tests[] = {__VA_ARGS__};                                                           \
        return hb_conformance_main(argc, argv, tests, HB_COUNT(tests));                                      \
    }

int hb_conformance_main(int argc, char **argv, struct CMUnitTest *tests, size_t count);

/* Lasts until the test ends. */
hb_arena *hb_test_arena(void);

/* Problems with seed 1. `params` is NAME=VALUE words; `data` is what --data takes. A dataset that is not
 * installed skips the test. */
hb_problem hb_test_problem(const hb_algorithm *algorithm, hb_matrix train, int classes, const char *params);
hb_problem hb_test_dataset(const hb_algorithm *algorithm, const char *data, const char *params);

/* The same rows, without their zeros. */
hb_matrix hb_test_sparse_twin(hb_matrix dense);

/* The target's variants, with ragged tiles unless `whole_tiles`. Returns how many, at most HB_MAX_SETUPS. */
enum { HB_MAX_SETUPS = 4 };
int hb_test_setups(bool whole_tiles, hb_exec_options *setups);

typedef struct {
    /* Further assertions on each answer, the textbook's too. */
    void (*expect)(const hb_problem *whole, const hb_answer *answer, void *context);
    void *context;
    bool large; /* too large for the textbook, or for small tiles: the variants must agree instead */
    bool may_not_converge;
    bool sparse_twin;      /* after the textbook, the problem's sparse twin takes its place */
    int64_t device_memory; /* a cap that the streaming variants must keep, and the resident ones must fail
                              under */
    const char *opencl_refusal; /* words of the error, where the problem is beyond the compiled limits */
} hb_trial;

/* Every answer must pass the algorithm's check, agree with the others, and meet the trial's expectation. */
void hb_conform(const hb_algorithm *algorithm, hb_problem whole, hb_trial trial);

/* For tests of a check: prepares the problem, and gives the textbook's answer. */
hb_answer hb_test_textbook(const hb_algorithm *algorithm, hb_problem *whole);

/* The check rejects this answer, for a reason that holds these words. */
void hb_assert_rejected(const hb_algorithm *algorithm, const hb_problem *whole, const hb_answer *answer,
                        const char *words);
