#include "harness/execute/agreement.h"

#include "results/model/identity.h"

#include <inttypes.h>

static bool solves(const hb_case *other, const hb_case *one) {
    return hb_case_is(other, HB_CASE_OK) && !other->command && hb_same(other->problem_id, one->problem_id);
}

const hb_case *hb_checked_case(hb_cases cases, const hb_case *one) {
    HB_EACH (other, cases) {
        if (solves(other, one) && other->outcome.answer_hash &&
            (one->command || other->case_id == one->plan.repeats ||
             (one->plan.processes > 1 && other->case_id == one->case_id))) {
            return other;
        }
    }
    return NULL;
}

void hb_require_agreement(hb_arena *arena, hb_cases cases, hb_case *one) {
    HB_EACH (other, cases) {
        if (hb_case_is(one, HB_CASE_OK) && solves(other, one) && hb_answers_differ(other, one)) {
            hb_values_set(arena, &one->outcome.summary, hb_boolean("verified", false));
            one->outcome.status = HB_CASE_WRONG;
            one->outcome.reason = hb_format(arena, "the answer differs from that of %s (case %" PRId64 ")",
                                            other->variant, other->case_id);
        }
    }
}

bool hb_seen_to_work(hb_cases cases, const hb_case *one) {
    bool seen = false;
    HB_EACH (other, cases) {
        seen |= hb_case_counts(other) && !other->outcome.unchecked &&
                hb_same(other->workload, one->workload) && hb_same(other->variant, one->variant) &&
                hb_same(hb_case_design(other), hb_case_design(one));
    }
    return seen;
}
