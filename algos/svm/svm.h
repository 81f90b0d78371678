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
};

typedef enum { HB_SVM_RBF, HB_SVM_LINEAR, HB_SVM_POLY } hb_svm_kind;
typedef enum { HB_SVM_BY_PIVOTS, HB_SVM_BY_PSVM } hb_svm_rule;
typedef enum { HB_SVM_TUNED, HB_SVM_CUBLAS, HB_SVM_PLAIN } hb_svm_design;

typedef struct {
    hb_svm_kind kind;
    int degree;
    double gamma, coef0;
} hb_svm_kernel;

hb_svm_kernel hb_svm_kernel_of(const hb_problem *problem);

/* Two classes make one machine, which is positive for the second. More make one each, against the rest. */
static inline int hb_svm_machines(const hb_problem *problem) {
    return problem->classes == 2 ? 1 : problem->classes;
}

static inline int hb_svm_positive_class(const hb_problem *problem, int machine) {
    return problem->classes == 2 ? 1 : machine;
}

/* The most columns that the factor can have. */
int64_t hb_svm_most_pivots(const hb_problem *problem);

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

/* The interior-point method. */
#define HB_SVM_TOLERANCE 1e-9   /* of the duality gap and of yᵀα, both relative */
#define HB_SVM_TO_BOUNDARY 0.99 /* the share of the longest feasible step that is taken */
/* Added to the barrier's curvature, as a share of the row's K(x, x). It keeps W small enough for I to survive
 * in I + HᵀWH. It damps steps, and does not move the optimum. */
#define HB_SVM_DAMPING 1e-13

/* α starts at C/2, or lower for a row whose K(x, x) is over this many times the geometric mean. Such a row
 * ends with a large margin or a small α, and would block every step on its way there. */
#define HB_SVM_OUTLYING 16

/* What training gives, in host memory that the answer owns. */
typedef struct {
    int64_t pivot_count;
    int64_t *pivots;
    double *beta; /* pivots × machines */
    double *bias;
    double residual_trace, objective;
    int64_t iterations;
} hb_svm_model;

typedef struct {
    double objective, gap; /* the gap is relative */
    int64_t iterations;
    bool converged;
} hb_svm_outcome;

/* Adds the model's arrays to the answer, zeroed. */
hb_status hb_svm_model_open(const hb_problem *problem, int64_t pivot_count, hb_answer *answer,
                            hb_svm_model *model);

/* Counts in one machine's outcome, and tells the answer if it did not converge. */
void hb_svm_model_count(const hb_problem *problem, const hb_svm_outcome *outcome, hb_answer *answer,
                        hb_svm_model *model);

/* Adds the metrics to the answer. */
void hb_svm_model_close(const hb_svm_model *model, hb_answer *answer);

/* The columns of the arrays that have one for each machine: a lone machine's are vectors. */
static inline int64_t hb_svm_array_cols(const hb_problem *problem) {
    return problem->classes == 2 ? 0 : problem->classes;
}

extern const hb_algorithm hb_svm;
extern const struct hb_outside hb_svm_outside;

hb_status hb_svm_run(hb_exec *exec, const hb_problem *shard, hb_answer *answer);
hb_status hb_svm_textbook(const hb_problem *whole, hb_answer *answer);
hb_status hb_svm_check(const hb_problem *whole, const hb_answer *answer, int threads, hb_verdict *verdict);

HB_END_C
