#include "results/claims/judge.h"

#include "results/claims/hearing.h"
#include "results/claims/needs.h"

/* For a capacity claim, the cases without a cap are only there to compare answers with. */
static hb_status list_sides(hb_arena *arena, const hb_hearing *hearing, json_t **sides) {
    HB_TRY(hb_json_own(arena, json_array(), sides));
    for (size_t i = 0; i < json_array_size(hearing->selected); i++) {
        json_t *record = json_array_get(hearing->selected, i);
        if (!hb_json_is(hearing->claim, "measure", "capacity") ||
            hb_json_number(record, "device_memory") > 0) {
            json_array_append(*sides, record);
        }
    }
    return HB_OK;
}

static hb_status find_pairs(hb_arena *arena, const json_t *paper, hb_hearing *hearing) {
    const json_t *claim = hearing->claim;
    json_t *sides;
    HB_TRY(hb_select_cases(arena, hearing->cases, paper, claim, &hearing->selected));
    HB_TRY(list_sides(arena, hearing, &sides));
    HB_TRY(HB_NEW(arena, hearing->pairs, (int64_t)json_array_size(sides) + 1));
    for (size_t i = 0; i < json_array_size(sides); i++) {
        const json_t *subject = json_array_get(sides, i), *baseline = hb_case_baseline(sides, claim, subject);
        if (!hb_case_matches(subject, json_object_get(claim, "subject")) ||
            !(baseline || hb_json_is(claim, "measure", "share"))) {
            continue;
        }
        size_t place = hearing->count++;
        for (; place > 0 && hb_case_size(hearing->pairs[place - 1].subject) > hb_case_size(subject);
             place--) {
            hearing->pairs[place] = hearing->pairs[place - 1];
        }
        hearing->pairs[place] = (hb_pair){subject, baseline};
    }
    return HB_OK;
}

hb_status hb_claim_check(const json_t *cases, const json_t *paper, const json_t *claim) {
    HB_SCOPED_ARENA(scratch);
    hb_hearing hearing = {.cases = cases, .claim = claim};
    HB_TRY(find_pairs(&scratch, paper, &hearing));
    if (!hearing.count) {
        return HB_FAIL(HB_BAD_INPUT, "its experiments have no case of the subject%s%s",
                       json_object_get(claim, "baseline") ? " with a baseline on the same problem" : "",
                       hb_json_is(claim, "measure", "capacity") ? ", both under device-memory" : "");
    }
    if (hb_json_is(claim, "at", "growing") &&
        hb_case_size(hearing.pairs[0].subject) == hb_case_size(hearing.pairs[hearing.count - 1].subject)) {
        return HB_FAIL(HB_BAD_INPUT, "at = growing needs two sizes");
    }
    return HB_OK;
}

static const json_t *find_status(const hb_hearing *hearing, const char *status) {
    for (size_t i = 0; i < 2 * hearing->count; i++) {
        const json_t *side = i % 2 ? hearing->pairs[i / 2].baseline : hearing->pairs[i / 2].subject;
        if (hb_json_is(side, "status", status)) {
            return side;
        }
    }
    return NULL;
}

/* Keeps the pairs that had the hardware. If none had, all stay as stand-ins, and this returns what was
 * missing. */
static json_t *apply_needs(hb_hearing *hearing, const json_t *hosts) {
    json_t *unmet = NULL;
    size_t kept = 0;
    for (size_t i = 0; i < hearing->count; i++) {
        const json_t *subject = hearing->pairs[i].subject;
        const bool ran =
            !hb_json_is(subject, "status", "skipped") && !hb_json_is(subject, "status", "pending");
        json_decref(unmet);
        unmet = ran ? hb_needs_unmet(json_object_get(hearing->claim, "needs"), hosts, subject) : NULL;
        if (!unmet) {
            hearing->pairs[kept++] = hearing->pairs[i];
        }
    }
    if (!kept) {
        return unmet;
    }
    hearing->count = kept;
    json_decref(unmet);
    return NULL;
}

static void hear(hb_hearing *hearing, const json_t *hosts) {
    json_t *unmet = apply_needs(hearing, hosts);
    const json_t *claim = hearing->claim, *skipped = find_status(hearing, "skipped");
    const bool stand_in = unmet;
    if (stand_in) {
        hb_hearing_rule(hearing, HB_NOT_TESTABLE, unmet);
    }
    if (skipped) {
        hb_hearing_rule(hearing, HB_NOT_TESTABLE,
                        json_sprintf("%s cannot run: %s", hb_json_text(skipped, "variant"),
                                     hb_json_text(skipped, "reason")));
        return;
    }
    if (!hearing->count || find_status(hearing, "pending")) {
        hb_hearing_rule(hearing, HB_INCONCLUSIVE, json_string("its cases are yet to be measured"));
        return;
    }
    if (hb_json_is(claim, "measure", "capacity")) {
        hb_hear_capacity(hearing);
    } else {
        hb_hear_figures(hearing, !stand_in && !hb_json_is(claim, "measure", "memory"));
    }
    json_object_set_new(
        hearing->result, "stand_in",
        json_boolean(stand_in && json_array_size(json_object_get(hearing->result, "points"))));
}

static void name_stand_ins(const hb_hearing *hearing, json_t *differs) {
    for (size_t i = 0; i < hearing->count; i++) {
        const char *set = hb_case_stands_in_for(hearing->pairs[i].subject);
        json_t *sentence = set ? json_sprintf("A generated stand-in takes the place of %s.", set) : NULL;
        if (sentence && !hb_json_holds(differs, sentence)) {
            json_array_append(differs, sentence);
        }
        json_decref(sentence);
    }
}

hb_status hb_claim_judge(hb_arena *arena, const json_t *run, const json_t *paper, const json_t *claim,
                         json_t **verdict) {
    static const char *const names[] = {"not testable here", "not reproduced", "inconclusive", "reproduced"};
    HB_SCOPED_ARENA(scratch);
    HB_TRY(hb_json_own(arena,
                       json_pack("{ss ss ss ss so sn sn sb sb s[] s[] s[]}", "id", hb_json_text(claim, "id"),
                                 "paper", hb_json_text(paper, "name"), "says", hb_json_text(claim, "says"),
                                 "measure", hb_json_text(claim, "measure"), "threshold",
                                 hb_json_measured(hb_json_number(claim, "threshold")), "verdict", "reason",
                                 "indicative", hb_json_is(paper, "scale", "quick"), "stand_in", false,
                                 "points", "differs", "to_repeat"),
                       verdict));
    json_array_extend(json_object_get(*verdict, "differs"), json_object_get(claim, "differs"));
    json_array_extend(json_object_get(*verdict, "differs"), json_object_get(paper, "differs"));
    hb_hearing hearing = {
        .cases = json_object_get(run, "cases"), .claim = claim, .ruling = HB_REPRODUCED, .result = *verdict};
    HB_TRY(find_pairs(&scratch, paper, &hearing));
    name_stand_ins(&hearing, json_object_get(*verdict, "differs"));
    hear(&hearing, json_object_get(run, "hosts"));
    json_object_set_new(*verdict, "verdict", json_string(names[hearing.ruling]));
    return HB_OK;
}

hb_status hb_claims_judge(hb_arena *arena, const json_t *run, json_t **verdicts) {
    const json_t *papers = hb_run_papers(run);
    HB_TRY(hb_json_own(arena, json_array(), verdicts));
    for (size_t i = 0; i < json_array_size(papers); i++) {
        const json_t *paper = json_array_get(papers, i), *claims = json_object_get(paper, "claims");
        for (size_t j = 0; j < json_array_size(claims); j++) {
            json_t *verdict;
            HB_TRY(hb_claim_judge(arena, run, paper, json_array_get(claims, j), &verdict));
            json_object_del(verdict, "to_repeat");
            json_array_append(*verdicts, verdict);
        }
    }
    return HB_OK;
}
