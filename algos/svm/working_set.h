/* One machine's working set: the rows whose duals may move, among them all of its support vectors. Every rank
 * keeps the same one, on the host. */
#pragma once

#include "algos/svm/smo.h"

typedef enum { HB_SET_RUNNING, HB_SET_CONVERGED, HB_SET_ABANDONED } hb_svm_set_status;

typedef struct {
    int64_t index; /* the machine's */
    double c;
    int most_members, most_rounds;

    /* The machine's rows have places: the negative ones first. Each kind is a run of all rows in order of
     * class, but the negative ones skip the positive class if they reach it. */
    const int64_t *by_class;
    int64_t rows, negatives, first_negative, first_positive;
    double *margins; /* by place; -infinity for support vectors */

    int members, steps_left;
    int64_t *places;
    double *duals, *gradients;

    double tolerance, bias;
    hb_svm_outcome outcome;
    hb_svm_set_status status;
} hb_svm_working_set;

static inline int64_t hb_svm_row_at(const hb_svm_working_set *set, int64_t place) {
    if (place >= set->negatives) {
        return set->by_class[set->first_positive + place - set->negatives];
    }
    const int64_t at = set->first_negative + place;
    return set->by_class[at < set->first_positive ? at : at + set->rows - set->negatives];
}

static inline double hb_svm_sign_at(const hb_svm_working_set *set, int64_t place) {
    return place < set->negatives ? -1 : 1;
}

/* Takes a sample of the rows as members. */
void hb_svm_start_set(hb_svm_working_set *set);

/* Given each row's g·w, `stride` apart, measures the duality gap. Then ends the set, or renews its members.
 */
void hb_svm_review_set(hb_svm_working_set *set, const double *values, int64_t stride);
