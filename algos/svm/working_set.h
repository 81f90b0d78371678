/* One machine's working set. Its members are all of its support vectors, and the rows that may become such.
 * Every rank keeps the same one, on the host. */
#pragma once

#include "algos/svm/smo.h"

typedef enum { HB_SET_RUNNING, HB_SET_CONVERGED, HB_SET_ABANDONED } hb_svm_set_status;

typedef struct {
    int64_t index; /* the machine's */
    double c;
    int most_active, most_rounds;
    bool persists; /* is never given up, since no other method could take over */

    /* The machine's rows have places: the negative ones first. Each kind is a run of all rows in order of
     * class, but the negative ones skip the positive class if they reach it. */
    const int64_t *by_class;
    int64_t rows, negatives, first_negative, first_positive;
    double *values;  /* by place: the machine's function, without its bias */
    double *margins; /* likewise; -infinity for support vectors */

    int64_t members, *places;
    double *duals, *changes; /* the latter by the last round */

    /* The members whose duals may move in a round: all, unless a set that persists has too many. */
    int active, joined, steps_left;
    int64_t *picks;
    int64_t *joiners; /* the places of those that became active last, of too many */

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

/* A member's; see smo.h. Without the bias, gradients that nearly agree would have the same key. */
static inline double hb_svm_gradient_of(const hb_svm_working_set *set, int64_t member) {
    return hb_svm_sign_at(set, set->places[member]) - set->bias - set->values[set->places[member]];
}

static inline double hb_svm_floor_of(const hb_svm_working_set *set, int64_t member) {
    return set->places[member] < set->negatives ? -set->c : 0;
}

/* Takes a sample of the rows as members. */
void hb_svm_start_set(hb_svm_working_set *set);

/* From the values, measures the duality gap. Then ends the set, or renews its members. */
void hb_svm_review_set(hb_svm_working_set *set);
