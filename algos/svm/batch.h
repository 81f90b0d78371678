/* A batch: machines that are trained together, each on its own segment of one array's rows. */
#pragma once

#include "algos/svm/compress.h"
#include "algos/svm/solve.h"

/* One machine's training. */
typedef struct {
    int64_t machine;
    int64_t rows;           /* on all ranks */
    hb_svm_segment segment; /* this rank's, in the batch's arrays */
    double *point;          /* (w, b), on the host */
    hb_svm_outcome outcome;
    int stalls; /* of the interior-point method */
} hb_svm_task;

typedef struct {
    const hb_svm_training *run;
    hb_rows *factor, *labels, *residuals; /* the run's own, or local copies of the tasks' rows */
    bool local;
    int64_t rank;
    int count;
    hb_svm_task *tasks;
} hb_svm_batch;

/* An array with a row for each of the batch's. */
static inline hb_status hb_svm_batch_rows(const hb_svm_batch *batch, int64_t width, size_t size,
                                          hb_rows **rows) {
    const hb_shape shape = {hb_rows_shape(batch->labels)->total, width, size, false};
    return (batch->local ? hb_rows_create_local : hb_rows_create)(batch->run->exec, shape, rows);
}

/* rounds.c: puts in the model those machines that working sets can finish, and marks their outcomes as
 * converged. The tasks with the most rows come first. A batch takes about `budget` bytes at most. */
hb_status hb_svm_try_working_sets(hb_svm_training *run, hb_answer *answer, hb_svm_task *tasks, int64_t count,
                                  int64_t budget);

/* Likewise with the exact kernel, for every machine, and adds the model's terms. */
hb_status hb_svm_train_exactly(hb_svm_training *run, hb_answer *answer, hb_svm_task *tasks, int64_t count,
                               int64_t budget);

/* Lists the rows in order of class, in `by_class` unless that is NULL. Class c's start at starts[c]. */
static inline void hb_svm_sort_by_class(const int32_t *labels, int64_t rows, int classes, int64_t *starts,
                                        int64_t *by_class) {
    memset(starts, 0, (size_t)(classes + 1) * sizeof *starts);
    for (int64_t r = 0; r < rows; r++) {
        starts[labels[r]]++;
    }
    for (int c = 1; c <= classes; c++) {
        starts[c] += starts[c - 1];
    }
    for (int64_t r = rows - 1; r >= 0; r--) {
        const int64_t place = --starts[labels[r]];
        if (by_class) {
            by_class[place] = r;
        }
    }
}

/* newton.c: fills in each task's point and outcome, and creates `duals`, with each row's y·α. */
hb_status hb_svm_optimise(const hb_svm_batch *batch, hb_rows **duals);

/* compress.c */

/* The device memory that a compression keeps for each task. */
static inline int64_t hb_svm_compression_bytes(int64_t rank, int64_t order) {
    return order * (rank + order) * (int64_t)sizeof(double);
}

/* Puts L in place of a local batch's factor, unless one does not exist; `order` is then 0. */
hb_status hb_svm_compress(hb_svm_batch *batch, hb_svm_compression *compression);

/* Turns the tasks' points into those for G, and frees the compression. */
hb_status hb_svm_expand(hb_svm_batch *batch, const hb_svm_compression *compression);
