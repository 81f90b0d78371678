/* Sequential minimal optimisation of the duals in a working set, with Fan, Chen and Lin's second-order choice
 * of pairs. A dual here is y·α, which lies between its floor and C more, and its gradient is y less the row's
 * value. A step raises the dual with the highest gradient, and lowers by as much the one that then gains
 * most. */
#pragma once

#include "algos/svm/sweep.h"

HB_BEGIN_C

enum { HB_SVM_MOST_MEMBERS = 4096 }; /* of a working set */

typedef struct {
    int64_t first;  /* its members' place in the vectors */
    int64_t square; /* its matrix's place among the squares */
    int members, most_steps;
    double tolerance; /* of the difference between a pair's gradients */
} hb_svm_subproblem;

/* An item for each subproblem. */
typedef struct {
    double *squares; /* the members' kernel values; the host's kernel reads the lower triangles */
    double *steps, *duals, *gradients;
    const double *floors;
    double c;
    bool descends; /* on CUDA: whether the matrices are likely to suit projected gradients */
    hb_svm_subproblem subproblems[HB_SVM_MOST_BATCH];
} hb_svm_smo;

/* On CUDA the scratch holds a counter for each subproblem, and two values for each member. */
HB_INLINE int64_t hb_svm_descent_bytes(int64_t subproblems, int64_t members) {
    return (subproblems + 2 * members) * (int64_t)sizeof(double);
}

/* Keys order the members by a value's leading bits, and 0 stands for none. Each step shifts the gradients so
 * that the highest was 0, which keeps their differences in those bits. */
HB_INLINE uint32_t hb_svm_member_key(float value, int member) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return ((bits >> 31 ? ~bits : bits | UINT32_C(1) << 31) & -(uint32_t)HB_SVM_MOST_MEMBERS) |
           (uint32_t)member;
}

HB_INLINE int hb_svm_member_of_key(uint32_t key) {
    return (int)(key % HB_SVM_MOST_MEMBERS);
}

/* The objective's second derivative along a pair's step. Equal rows have none. */
HB_INLINE double hb_svm_curvature(double diagonal, double other_diagonal, double product) {
    const double curvature = diagonal + other_diagonal - 2 * product;
    return curvature > 1e-12 ? curvature : 1e-12;
}

/* A dual after a step towards a bound, which it reaches exactly. */
HB_INLINE double hb_svm_moved_dual(double dual, double step, double bound) {
    return step == bound - dual ? bound : dual + step;
}

/* Each row's g·w, for several machines. */
typedef struct {
    int64_t rank, machines;
    const double *points; /* machines × rank */
} hb_svm_projection;

enum { HB_PROJECT_FACTOR, HB_PROJECT_VALUES };

void hb_svm_smo_on_host(const hb_tile *tile, const void *arguments);
void hb_svm_project_on_host(const hb_tile *tile, const void *arguments);

/* See descent_cuda.cu. */
hb_status hb_svm_descend_on_cuda(const hb_tile *tile, const hb_svm_smo *job);
hb_status hb_svm_smo_on_cuda(const hb_tile *tile, const void *arguments);
hb_status hb_svm_project_on_cuda(const hb_tile *tile, const void *arguments);

HB_END_C
