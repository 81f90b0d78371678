/* What the harness knows of an algorithm. */
#pragma once

#include "algos/params.h"
#include "algos/verdict.h"
#include "core/matrix.h"
#include "variants/pass.h"
#include "variants/session.h"

HB_BEGIN_C

typedef struct {
    hb_matrix train;
    hb_matrix test; /* the rows to predict; all zero to predict the training rows */
    int classes;    /* 0 without labels */
    uint64_t seed;
    hb_params params;
    hb_matrix centres; /* k-means' starting centres, whole on every rank; all zero to choose them by `init` */

    /* Whether `prepare` chose a method by a guess from the rows. Training on new rows would have to make that
     * guess, so each timed run makes it again. */
    bool guessed;
} hb_problem;

/* The rows that a classifier's `labels` are for. */
static inline const hb_matrix *hb_problem_queries(const hb_problem *problem) {
    return problem->test.total ? &problem->test : &problem->train;
}

typedef enum {
    HB_CLUSTERER,  /* ignores labels; its `labels` are the training rows' clusters */
    HB_SEARCHER,   /* predicts classes if there are labels, and works without */
    HB_CLASSIFIER, /* needs labels */
} hb_role;

typedef struct {
    const char *name;
    const char *summary;
    int revision; /* 0 at first. Raise it when a default or an answer changes. */
    hb_role role;
    bool
        labels_test_rows; /* a clusterer that gets the rows of --test, though not a dataset's own test rows */
    bool takes_centres;   /* starts from those of --centres */
    const hb_param_spec *params;
    bool dense;  /* uses variants/dense.h, or cuBLAS in its kernels */
    bool sparse; /* takes sparse rows as they are; otherwise the harness makes them dense */

    /* Refuses what is impossible (HB_BAD_INPUT), and sets the parameters that depend on the data. */
    hb_status (*prepare)(hb_problem *whole);

    /* The loop of passes. Every rank calls it, with its shards of the training and test rows. */
    hb_status (*run)(hb_exec *exec, const hb_problem *shard, hb_answer *answer);

    /* In place of `run` on the `opencl` variant. NULL where the algorithm, or this build, has no such design.
     */
    hb_status (*opencl)(hb_exec *exec, const hb_problem *whole, hb_answer *answer);

    hb_status (*textbook)(const hb_problem *whole, hb_answer *answer);

    /* A wrong answer is a verdict, not a failure. Uses up to `threads` threads. */
    hb_status (*check)(const hb_problem *whole, const hb_answer *answer, int threads, hb_verdict *verdict);

    const struct hb_outside *outside; /* for contenders and `verify`: see algos/outside.h */
} hb_algorithm;

/* The registry, ended by NULL. */
extern const hb_algorithm *const hb_algorithms[];

hb_status hb_algorithm_find(const char *name, const hb_algorithm **algorithm);

/* HB_UNAVAILABLE, with the reason, if the algorithm does not exist as this variant. */
hb_status hb_algorithm_has(const hb_algorithm *algorithm, const hb_variant *variant);

/* For `prepare`: refuses a k above the number of training rows. */
hb_status hb_require_k_rows(const hb_problem *whole, int64_t k);

/* One timed run of a prepared problem on exec's variant. `arena` owns the answer's arrays.
 * A failure may be this rank's alone: follow it with hb_comm_abort. */
hb_status hb_algorithm_run(const hb_algorithm *algorithm, hb_exec *exec, const hb_problem *shard,
                           hb_arena *arena, hb_answer *answer, hb_timing *timing);

/* Checks any program's answer to a prepared problem. */
hb_status hb_algorithm_check(const hb_algorithm *algorithm, const hb_problem *whole, const hb_answer *answer,
                             int threads, hb_verdict *verdict);

/* For `run`: adds per-row state to rank 0's answer, as an array of `cols` columns (0 for a vector). */
hb_status hb_answer_gather(hb_exec *exec, hb_answer *answer, const char *name, hb_type type, int64_t cols,
                           hb_operand operand);

HB_END_C
