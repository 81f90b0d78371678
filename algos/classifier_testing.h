/* What the tests of the SVM and of LDA share. */
#pragma once

#include "algos/conformance.h"
#include "core/random.h"

#include <stdio.h>

/* One run of the shared loop, on one core. */
static inline hb_answer hb_test_run_once(const hb_algorithm *algorithm, const hb_problem *whole) {
    hb_exec_options options = {0};
    hb_exec *exec;
    hb_answer answer;
    assert_ok(hb_variant_find("single", &options.variant));
    assert_ok(hb_comm_open(false, &options.comm));
    assert_ok(hb_exec_open(&options, &exec));
    assert_ok(hb_algorithm_run(algorithm, exec, whole, hb_test_arena(), &answer, &(hb_timing){0}));
    hb_exec_close(exec);
    return answer;
}

/* One of the numbers below `count`, the same for each seed and `what`. */
static inline int hb_test_choice(int seed, int what, int count) {
    return (int)(hb_random_draw((uint64_t)seed, HB_RANDOM_DATA, 1000, (uint64_t)what).words[0] %
                 (uint32_t)count);
}

/* A small problem whose columns the seed makes awkward: skewed, whole numbers with many ties, constant,
 * copies of another, in any units, or far from 0. Some rows may repeat others, whatever their classes. */
static inline hb_problem hb_test_awkward_problem(const hb_algorithm *algorithm, int seed,
                                                 const char *params) {
    enum { ROWS, COLS, CLASSES, SPREAD, UNITS, SHIFTS, REPEATS, COLUMNS };
    const int rows = 12 << hb_test_choice(seed, ROWS, 5), cols = 1 + hb_test_choice(seed, COLS, 8);
    char data[128];
    snprintf(data, sizeof data, "blobs:rows=%d,cols=%d,classes=%d,spread=%d.5,seed=%d", rows, cols,
             2 + hb_test_choice(seed, CLASSES, 3), hb_test_choice(seed, SPREAD, 3), seed);
    hb_problem problem = hb_test_dataset(algorithm, data, params);
    float *values = (float *)problem.train.values;
    for (int c = 0; c < cols; c++) {
        const int kind = hb_test_choice(seed, COLUMNS + 3 * c, 8);
        const double unit =
            pow(10, hb_test_choice(seed, COLUMNS + 3 * c + 1, 1 + 3 * hb_test_choice(seed, UNITS, 3)) - 1);
        const double shift =
            hb_test_choice(seed, SHIFTS, 3) ? 0 : 5 * pow(10, hb_test_choice(seed, COLUMNS + 3 * c + 2, 7));
        for (int r = 0; r < rows; r++) {
            const double x = values[r * cols + c];
            const double shaped[8] = {exp(x), exp(x), round(x), x > 0, 1, c ? values[r * cols] : x, x, x};
            values[r * cols + c] = (float)(kind == 5 ? shaped[kind] : shaped[kind] * unit + shift);
        }
    }
    for (int r = 2; r < rows && hb_test_choice(seed, REPEATS, 3) == 0; r += 3) {
        memcpy(values + r * cols, values + r % 2 * cols, (size_t)cols * sizeof *values);
    }
    return problem;
}
