#include "harness/driver/agreement.h"

#include "harness/worker/signature.h"

#include <inttypes.h>

/* Whether a variant of ours has given the right answer to the planned case's problem. */
static bool solves(const json_t *other, const json_t *planned) {
    return hb_json_is(other, "status", "ok") && !hb_json_optional(other, "contender") &&
           hb_json_is(other, "problem_id", hb_json_text(planned, "problem_id"));
}

const char *hb_checked_hash(const json_t *cases, const json_t *planned) {
    for (size_t i = 0; i < json_array_size(cases); i++) {
        if (solves(json_array_get(cases, i), planned)) {
            return hb_json_optional(json_array_get(cases, i), "answer_hash");
        }
    }
    return NULL;
}

hb_status hb_require_agreement(const json_t *cases, const json_t *planned, json_t *outcome) {
    if (hb_json_optional(planned, "contender")) {
        return HB_OK; /* its assessment has compared it with an answer of ours */
    }
    const hb_signature own = hb_signature_of(outcome);
    for (size_t i = 0; hb_json_is(outcome, "status", "ok") && i < json_array_size(cases); i++) {
        const json_t *other = json_array_get(cases, i);
        if (!solves(other, planned)) {
            continue;
        }
        const hb_signature expected = hb_signature_of(other);
        if (!hb_signatures_agree(&expected, &own)) {
            HB_TRY(hb_json_set(json_object_get(outcome, "summary"), "verified", json_false()));
            return hb_json_merge(
                outcome,
                json_pack("{ss so}", "status", "wrong", "reason",
                          json_sprintf("the answer differs from that of %s (case %" PRId64 ")",
                                       hb_json_text(other, "variant"), hb_json_integer(other, "case_id"))));
        }
    }
    return HB_OK;
}
