/* One claim while it is judged. Private to results/claims/. */
#pragma once

#include "results/claims/estimate.h"
#include "results/claims/selection.h"

/* From the worst to the best. A claim of several points gets the worst of theirs. */
typedef enum { HB_NOT_TESTABLE, HB_NOT_REPRODUCED, HB_INCONCLUSIVE, HB_REPRODUCED } hb_ruling;

/* The two sides of a claim on one problem. A share has no baseline. */
typedef struct {
    const json_t *subject, *baseline;
} hb_pair;

typedef struct {
    const json_t *cases, *claim;
    json_t *selected;
    hb_pair *pairs; /* by rising size */
    size_t count;
    hb_ruling ruling;
    json_t *result;
} hb_hearing;

/* Lowers the ruling to this one. Takes over the reason, which may be NULL. */
void hb_hearing_rule(hb_hearing *hearing, hb_ruling ruling, json_t *reason);

/* How many pairs have the size of this one. */
size_t hb_hearing_ties(const hb_hearing *hearing, size_t pair);

/* Adds to the result's points, and returns the new one. */
json_t *hb_hearing_add_point(hb_hearing *hearing, hb_pair pair, hb_estimate estimate);

/* A new string: the case's variant, status and reason. */
json_t *hb_case_fate(const json_t *record);

void hb_hear_capacity(hb_hearing *hearing);

/* The other measures. With `afresh`, only cases that were repeated in fresh processes count. */
void hb_hear_figures(hb_hearing *hearing, bool afresh);
