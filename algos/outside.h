/* How an algorithm takes another program's answer. Its own check asks whether an answer is exact; an
 * assessment asks how far off it is, beside a checked answer of ours. */
#pragma once

#include "algos/algorithm.h"

HB_BEGIN_C

/* A relative error that float32 arithmetic leaves in a right answer. */
#define HB_OUTSIDE_ROUNDING 1e-6

typedef struct {
    const hb_problem *whole;
    const hb_answer *answer, *reference;
    int threads;
    bool any_start;              /* the program chose its own starting centres */
    hb_verdict *verdict;         /* rejects only an answer that cannot be measured */
    double worst;                /* the largest error that is more than rounding */
    char inexact[HB_NOTE_BYTES]; /* what that error is; empty if there is none */
} hb_assessment;

typedef struct {
    const char *name;        /* NULL ends a list */
    hb_type type;            /* what it is converted to */
    bool vector;             /* one column is as good */
    bool own;                /* only our method has it, so an answer that does is held to our check */
    const char *rows, *cols; /* the parameter that each extent shows, or NULL */
    bool points;             /* float64: each row holds a point among the data's rows, such as a centre */
    int point_start;         /* the column at which that point starts */
} hb_array_spec;

typedef struct hb_outside {
    const hb_array_spec *arrays;
    const char *const *metrics; /* those that are read from summary.json, ended by NULL */
    bool may_stop_at_iters; /* `"converged": false` is then no fault in a summary that gives `iterations` */

    /* Like `run`, for the arrays that a program needs to begin as we do. May be NULL. */
    hb_status (*start)(hb_exec *exec, const hb_problem *whole, hb_answer *answer);

    hb_status (*assess)(hb_assessment *assessment);
} hb_outside;

typedef enum { HB_TO_HELD_UNITS = -1, HB_TO_FILE_UNITS = 1 } hb_units;

/* Algorithms and contenders work on rows from which the origin (core/matrix.h) was subtracted, while an
 * answer's files are in the data file's units. This converts the arrays of points, into copies in `arena`. */
hb_status hb_answer_convert(hb_arena *arena, const hb_algorithm *algorithm, const hb_matrix *train,
                            hb_units units, hb_answer *answer);

/* Counts an error, in words that are kept if it is the worst above `rounding`. The verdict's error is the
 * largest of all. One that is not finite rejects the answer. */
void hb_assess(hb_assessment *assessment, double error, double rounding, const char *format, ...)
    HB_PRINTF(4);

/* The share of the checked rows that have some fault, such as "are not in order". */
void hb_assess_share(hb_assessment *assessment, int64_t faulty, int64_t checked, const char *fault);

/* If the answer has this float64 array: its distance from the right one, over the length of that. */
void hb_assess_array(hb_assessment *assessment, const hb_answer *right, const char *name);

/* For methods whose right answers differ. The error is how far a clusterer's ARI falls short of the
 * reference's, or a classifier's accuracy, over all rows and by class. Without known classes that bear on the
 * answer, the reference's labels stand for them. */
hb_status hb_assess_labels(hb_assessment *assessment, hb_role role, int64_t label_count);

/* The part of that which judges by class, so that a rare class counts as much as a common one. `classes` are
 * those of the queries, and all labels are below the problem's number of classes. */
hb_status hb_assess_by_class(hb_assessment *assessment, const int32_t *theirs, const int32_t *ours,
                             const int32_t *classes);

HB_END_C
