#include "results/claims/grade.h"

#include "results/claims/selection.h"

enum { HARDWARE, DATA, BASELINE, SIZE, NONE };

const char *const hb_substitute_names[] = {"hardware", "data", "baseline", "size", "none", NULL};

static bool ran_on(const hb_run_record *run, const hb_case *one, const char *hardware) {
    return strcasestr(hb_or(one->device, hb_or(hb_run_host(run)->cpu.model, "")), hardware);
}

hb_texts hb_find_substitutes(hb_arena *arena, const hb_run_record *run, const hb_evaluation *result,
                             hb_claim_points pairs) {
    const hb_claim *claim = result->claim;
    const hb_paper *paper = result->paper;
    const char *hardware = hb_or(claim->hardware, paper->hardware);
    bool shown[NONE] = {[HARDWARE] = result->substitute_hardware};
    HB_EACH (pair, pairs) {
        shown[HARDWARE] |= hardware && !ran_on(run, pair.subject, hardware);
        shown[DATA] |= hb_case_generated_for(pair.subject) != NULL;
    }
    hb_texts found = {0};
    for (int kind = 0; kind < NONE; kind++) {
        const char *name = hb_substitute_names[kind];
        if (shown[kind] || hb_texts_have(claim->substitutes, name) ||
            hb_texts_have(paper->substitutes, name)) {
            HB_ADD(arena, found, name);
        }
    }
    /* A file that admits to a difference, and does not say of what kind, is no evidence of a direct test. */
    if (!found.count && result->differs.count && !claim->substitutes.count && !paper->substitutes.count) {
        HB_ADD(arena, found, "other");
    }
    return found;
}

const char *hb_grade(hb_arena *arena, const hb_evaluation *result) {
    return result->substitutes.count ? hb_join_all(arena, result->substitutes, ", ") : "direct";
}
