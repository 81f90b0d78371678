/* What two answers to one problem must share. */
#pragma once

#include "core/base.h"

#include <math.h>

/* All zero where answers may differ. */
typedef struct {
    uint64_t hash;           /* of the part that must be identical, or 0 */
    double value, tolerance; /* a metric that must agree to this relative tolerance */
} hb_signature;

static inline bool hb_signatures_agree(const hb_signature *a, const hb_signature *b) {
    if (a->hash && b->hash && a->hash != b->hash) {
        return false;
    }
    return fabs(a->value - b->value) <=
           fmax(a->tolerance, b->tolerance) * fmax(fabs(a->value), fabs(b->value));
}
