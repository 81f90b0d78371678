/* Claims that a figure reaches a threshold: a speedup, a phase's share, or a saving of memory or energy. */
#include "results/claims/hearing.h"

#include <math.h>

static hb_estimate estimate_of(const json_t *claim, hb_pair pair) {
    if (hb_json_is(claim, "measure", "share")) {
        return hb_estimate_phase_share(pair.subject, hb_json_text(claim, "phase"));
    }
    hb_estimate (*const cost)(const json_t *) = hb_json_is(claim, "measure", "memory")   ? hb_estimate_memory
                                                : hb_json_is(claim, "measure", "energy") ? hb_estimate_energy
                                                                                         : hb_estimate_time;
    return hb_estimate_ratio(cost(pair.baseline), cost(pair.subject));
}

static void explain_absence(hb_hearing *hearing, hb_pair pair) {
    const json_t *claim = hearing->claim;
    const json_t *amiss = hb_case_counts(pair.subject) ? pair.baseline : pair.subject;
    if (amiss && !hb_case_counts(amiss)) {
        hb_hearing_rule(hearing, HB_INCONCLUSIVE, hb_case_fate(amiss));
    } else if (hb_json_is(claim, "measure", "energy")) {
        hb_hearing_rule(hearing, HB_NOT_TESTABLE, json_string("needs a meter on each side's device"));
    } else if (hb_json_is(claim, "measure", "share")) {
        hb_hearing_rule(hearing, HB_INCONCLUSIVE,
                        json_sprintf("no phase %s was timed", hb_json_text(claim, "phase")));
    } else {
        hb_hearing_rule(hearing, HB_INCONCLUSIVE, json_string("one side has no measurement"));
    }
}

static void compare(hb_hearing *hearing, hb_estimate estimate, double threshold) {
    if (estimate.basis <= HB_BASIS_RANGE) {
        hb_hearing_rule(hearing, HB_INCONCLUSIVE, json_string("the samples give no interval"));
    } else if (estimate.high < threshold) {
        hb_hearing_rule(hearing, HB_NOT_REPRODUCED, NULL);
    } else if (!(estimate.low >= threshold)) {
        hb_hearing_rule(hearing, HB_INCONCLUSIVE, json_string("the interval holds the threshold"));
    }
}

/* A side that timed out is a bound already, and is not run again. */
static const json_t *repeated(hb_hearing *hearing, const json_t *record, bool *ready) {
    if (!hb_case_counts(record)) {
        return record;
    }
    const json_t *repeat = hb_case_repeat(hearing->cases, record);
    if (!repeat) {
        json_array_append(json_object_get(hearing->result, "to_repeat"), json_object_get(record, "case_id"));
    }
    *ready = *ready && repeat && !hb_json_is(repeat, "status", "pending");
    return repeat;
}

static hb_estimate hear_pair(hb_hearing *hearing, hb_pair pair, bool afresh) {
    hb_estimate estimate = estimate_of(hearing->claim, pair);
    if (afresh && estimate.basis) {
        bool ready = true;
        const hb_pair fresh = {repeated(hearing, pair.subject, &ready),
                               repeated(hearing, pair.baseline, &ready)};
        if (!ready) {
            hb_hearing_rule(hearing, HB_INCONCLUSIVE,
                            json_string("it is yet to be measured in fresh processes"));
            return hb_estimate_exact(NAN);
        }
        pair = fresh;
        estimate = estimate_of(hearing->claim, pair);
    }
    if (estimate.basis) {
        hb_hearing_add_point(hearing, pair, estimate);
        compare(hearing, estimate, hb_json_number(hearing->claim, "threshold"));
    } else {
        explain_absence(hearing, pair);
    }
    return estimate;
}

/* The sweep only picks the point: its best figure is the one that noise flattered most. */
static void hear_best(hb_hearing *hearing, bool afresh) {
    size_t best = hearing->count - 1, unbounded = 0;
    double most = 0;
    for (size_t i = 0; i < hearing->count; i++) {
        const hb_estimate estimate = estimate_of(hearing->claim, hearing->pairs[i]);
        unbounded += !isfinite(estimate.high);
        if (estimate.value > most) {
            most = estimate.value;
            best = i;
        }
    }
    hear_pair(hearing, hearing->pairs[best], afresh);
    if (hearing->ruling == HB_NOT_REPRODUCED && unbounded) {
        hearing->ruling = HB_REPRODUCED;
        hb_hearing_rule(hearing, HB_INCONCLUSIVE, json_string("a size that did not finish may be the best"));
    }
}

/* Problems of one size are in the order of their plan, so the nth of the smallest goes with the nth of the
 * largest. */
static void hear_growth(hb_hearing *hearing, bool afresh) {
    const size_t smallest = hb_hearing_ties(hearing, 0),
                 largest = hb_hearing_ties(hearing, hearing->count - 1);
    const hb_pair *large_pairs = hearing->pairs + hearing->count - largest;
    hb_estimate small = {0}, large = {0};
    for (size_t i = 0; i < smallest || i < largest; i++) {
        small = i < smallest ? hear_pair(hearing, hearing->pairs[i], afresh) : small;
        large = i < largest ? hear_pair(hearing, large_pairs[i], afresh) : large;
        const hb_estimate growth = hb_estimate_ratio(large, small);
        if (growth.basis) {
            hb_hearing_add_point(hearing, (hb_pair){0}, growth);
        }
        compare(hearing, growth, 1);
    }
}

void hb_hear_figures(hb_hearing *hearing, bool afresh) {
    const json_t *claim = hearing->claim;
    if (hb_json_is(claim, "at", "best")) {
        hear_best(hearing, afresh);
    } else if (hb_json_is(claim, "at", "growing")) {
        hear_growth(hearing, afresh);
    } else {
        const size_t heard = hb_json_is(claim, "at", "largest") ? hb_hearing_ties(hearing, hearing->count - 1)
                                                                : hearing->count;
        for (size_t i = hearing->count - heard; i < hearing->count; i++) {
            hear_pair(hearing, hearing->pairs[i], afresh);
        }
    }
}
