/* What defines an SVM problem and its answer, for the solver, the textbook and the check alike. */
#pragma once

#include "algos/algorithm.h"

HB_BEGIN_C

/* Positions in the list of parameters. */
enum {
    HB_SVM_C,
    HB_SVM_KERNEL,
    HB_SVM_GAMMA,
    HB_SVM_DEGREE,
    HB_SVM_COEF0,
    HB_SVM_RANK,
    HB_SVM_PREDICT,
    HB_SVM_ITERS,
    HB_SVM_DESIGN,
    HB_SVM_MULTICLASS,
    HB_SVM_RESIDUAL,
    HB_SVM_BASIS,
    HB_SVM_METHOD,
};

typedef enum { HB_SVM_RBF, HB_SVM_LINEAR, HB_SVM_POLY } hb_svm_kind;
typedef enum { HB_SVM_BY_PIVOTS, HB_SVM_BY_PSVM } hb_svm_rule;
typedef enum { HB_SVM_TUNED, HB_SVM_CUBLAS, HB_SVM_PLAIN } hb_svm_design;
typedef enum { HB_SVM_ONE_AGAINST_ONE, HB_SVM_ONE_AGAINST_REST } hb_svm_multiclass;
typedef enum { HB_SVM_PIVOTS, HB_SVM_FEATURES, HB_SVM_SUPPORT } hb_svm_basis;
typedef enum { HB_SVM_INTERIOR, HB_SVM_SMO } hb_svm_method;

typedef struct {
    hb_svm_kind kind;
    int degree;
    double gamma, coef0;
} hb_svm_kernel;

hb_svm_kernel hb_svm_kernel_of(const hb_problem *problem);

/* A machine tells two sets of rows apart. Two classes make one. More make one for each pair, in the order (0,
 * 1), (0, 2), ..., (1, 2), ..., or else one for each class against the rest. */
enum { HB_SVM_REST = -1 };

typedef struct {
    int32_t negative, positive; /* classes; the first may be HB_SVM_REST */
} hb_svm_machine;

static inline bool hb_svm_by_pairs(const hb_problem *problem) {
    return problem->classes > 2 && problem->params.values[HB_SVM_MULTICLASS] == HB_SVM_ONE_AGAINST_ONE;
}

/* The values that a row has in `decision`, and in `duals`. */
static inline int64_t hb_svm_outputs(const hb_problem *problem) {
    return problem->classes == 2 ? 1 : problem->classes;
}

static inline int64_t hb_svm_machines(const hb_problem *problem) {
    return hb_svm_by_pairs(problem) ? (int64_t)problem->classes * (problem->classes - 1) / 2
                                    : hb_svm_outputs(problem);
}

hb_svm_machine hb_svm_machine_at(const hb_problem *problem, int64_t index);

/* The machine that a row of this class has its dual in this column for, or -1. */
static inline int64_t hb_svm_machine_of(const hb_problem *problem, int64_t label, int64_t column) {
    if (!hb_svm_by_pairs(problem)) {
        return column;
    }
    const int64_t low = hb_min(label, column), high = hb_max(label, column);
    return low == high ? -1 : low * (2 * (int64_t)problem->classes - low - 1) / 2 + high - low - 1;
}

/* The column of `duals` that holds this machine's value for a row of this class, or -1 if it takes no such
 * rows. For a pair, that is the other class. */
static inline int64_t hb_svm_dual_column(const hb_problem *problem, hb_svm_machine machine, int32_t label) {
    if (!hb_svm_by_pairs(problem)) {
        return problem->classes == 2 ? 0 : machine.positive;
    }
    return label == machine.positive ? machine.negative : label == machine.negative ? machine.positive : -1;
}

/* A machine with no rows on one side is not trained. This bias alone makes the empty side lose. */
static inline double hb_svm_untrained_bias(const hb_problem *problem, bool has_positives) {
    return (has_positives ? 1 : -1) * (hb_svm_by_pairs(problem) ? 1 : 1e30);
}

/* The most columns that the factor can have. */
int64_t hb_svm_most_pivots(const hb_problem *problem);

/* The factor may also end at this many columns, or twice, four times, ... as many, if the share of K's trace
 * that it leaves out is then within the parameter `residual`. */
enum { HB_SVM_FIRST_RANK = 1024 };

static inline bool hb_svm_may_end_at(int64_t rank) {
    return rank >= HB_SVM_FIRST_RANK && (rank & (rank - 1)) == 0;
}

/* With basis=features, the linear kernel's factor is the rows themselves, less a centre. A few evenly spaced
 * rows give each column's centre, their median, and its scale, their mean distance from that. A row's squared
 * length in those scales stands for its K(x, x) in the solver's safeguards. */
enum { HB_SVM_SAMPLE_ROWS = 127 };

static inline bool hb_svm_by_features(const hb_problem *problem) {
    return problem->params.values[HB_SVM_BASIS] == HB_SVM_FEATURES;
}

/* With basis=support there is no factor. The kernel is exact, the pivots are the machines' support vectors in
 * order of row, and β holds their duals. */
static inline bool hb_svm_by_support(const hb_problem *problem) {
    return problem->params.values[HB_SVM_BASIS] == HB_SVM_SUPPORT;
}

static inline bool hb_svm_by_pivots(const hb_problem *problem) {
    return problem->params.values[HB_SVM_BASIS] == HB_SVM_PIVOTS;
}

/* Whether predictions sum over all training rows. The other bases leave nothing out, so both rules give their
 * function. */
static inline bool hb_svm_by_all_rows(const hb_problem *problem) {
    return problem->params.values[HB_SVM_PREDICT] == HB_SVM_BY_PSVM && hb_svm_by_pivots(problem);
}

/* Returns how many. */
int64_t hb_svm_sample_rows(int64_t total, int64_t indices[HB_SVM_SAMPLE_ROWS]);

/* From the rows with these indices, or all of them if that is NULL. A constant column's `per_scale` is 0. */
void hb_svm_find_centre(const hb_matrix *rows, const int64_t *indices, int64_t count, double *centre,
                        double *per_scale);

HB_INLINE float hb_svm_sparse_entry(hb_sparse_row row, int64_t column) {
    int64_t low = 0;
    for (int64_t high = row.count; low < high;) {
        const int64_t middle = (low + high) / 2;
        if (row.entries[middle].column < column) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < row.count && row.entries[low].column == column ? row.entries[low].value : 0;
}

static inline double hb_svm_entry(const hb_matrix *rows, int64_t row, int64_t column) {
    return hb_matrix_is_sparse(rows) ? hb_svm_sparse_entry(hb_matrix_row(rows, row), column)
                                     : rows->values[row * rows->cols + column];
}

/* The choice of pivots. Rows rank by their residual rounded to a few bits, so that rounding errors cannot
 * reorder them. Ties go by the row's index times the golden ratio, which spreads them over sorted data. */
enum {
    HB_SVM_CANDIDATES = 128, /* the leading rows, from which a block's pivots come */
    HB_SVM_RESIDUAL_BITS = 10,
    HB_SVM_INDEX_BITS = 43,
    HB_SVM_BLOCK_OCTAVES = 2, /* a block ends when its best residual has halved this often */
};
#define HB_SVM_SCRAMBLE UINT64_C(0x4f1bbcdcbfb)
#define HB_SVM_NEGLIGIBLE 1e-12 /* a residual, as a share of the row's own K(x, x) */

#define HB_SVM_TOLERANCE 1e-9 /* of the duality gap and of yᵀα, both relative */

/* The interior-point method. */
#define HB_SVM_TO_BOUNDARY 0.99 /* the share of the longest feasible step that is taken */
/* Added to the barrier's curvature, as a share of the row's K(x, x). It keeps W small enough for I to survive
 * in I + HᵀWH. It damps steps, and does not move the optimum. */
#define HB_SVM_DAMPING 1e-13

/* α starts at C/2, or lower for a row whose K(x, x) is over this many times both the geometric mean and 1/C.
 * Such a row ends with a large margin or a small α, and would block every step on its way there. */
#define HB_SVM_OUTLYING 16

/* What training gives, in host memory that the answer owns. */
typedef struct {
    int64_t pivot_count;
    int64_t *pivots;
    int64_t terms; /* of a machine's function: the pivots, or with basis=features the columns */
    double *beta;  /* terms × machines */
    double *bias;
    double *duals; /* training rows × outputs */
    double residual_trace, objective;
    int64_t iterations, mixed_iterations;
} hb_svm_model;

typedef struct {
    double objective, gap;                /* the gap is relative */
    int64_t iterations, mixed_iterations; /* all, and those whose Newton matrix was not all in float64 */
    bool converged;
} hb_svm_outcome;

/* These add the model's arrays to the answer, zeroed: first the bias and the duals, and then the terms'. */
hb_status hb_svm_model_open(const hb_problem *problem, hb_answer *answer, hb_svm_model *model);
hb_status hb_svm_model_add_terms(const hb_problem *problem, int64_t terms, hb_answer *answer,
                                 hb_svm_model *model);

/* Adds the terms of basis=support, from all rows' duals and labels. */
hb_status hb_svm_model_add_support(const hb_problem *problem, const int32_t *labels, hb_answer *answer,
                                   hb_svm_model *model);

/* Counts in one machine's outcome, and tells the answer if it did not converge. */
void hb_svm_model_count(const hb_problem *problem, const hb_svm_outcome *outcome, hb_answer *answer,
                        hb_svm_model *model);

/* Adds the metrics to the answer. */
void hb_svm_model_close(const hb_svm_model *model, hb_answer *answer);

/* The columns of an array with so many values in a row: with two classes, arrays are vectors. */
static inline int64_t hb_svm_array_cols(const hb_problem *problem, int64_t values) {
    return problem->classes == 2 ? 0 : values;
}

extern const hb_algorithm hb_svm;
extern const struct hb_outside hb_svm_outside;

/* The faster basis for the RBF kernel, from a sample of this many dense training rows. */
enum { HB_SVM_GUESS_ROWS = 4096 };
hb_status hb_svm_guess_basis(const hb_problem *problem, hb_svm_basis *basis);

hb_status hb_svm_prepare(hb_problem *whole);
hb_status hb_svm_run(hb_exec *exec, const hb_problem *shard, hb_answer *answer);
hb_status hb_svm_textbook(const hb_problem *whole, hb_answer *answer);
hb_status hb_svm_check(const hb_problem *whole, const hb_answer *answer, int threads, hb_verdict *verdict);

HB_END_C
