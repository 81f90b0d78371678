#include "results/reference/scoring.h"

#include "results/exchange/exchange.h"
#include "results/reference/gap.h"

#include <inttypes.h>

hb_status hb_read_references(hb_arena *arena, hb_reference_choice choice, hb_reference_list *references) {
    *references = (hb_reference_list){0};
    HB_EACH (name, hb_reference_names(arena, choice)) {
        hb_run_record *run;
        HB_TRY(hb_read_named_run(arena, HB_NO_DATABASE, hb_join(arena, HB_REFERENCE_PREFIX, "", name), &run));
        HB_ADD(arena, *references, {name, run});
    }
    return HB_OK;
}

static hb_status read_base(hb_arena *arena, int64_t version, const char *database, const char *name,
                           hb_reference *read) {
    hb_run_record *base;
    HB_TRY(hb_read_named_run(arena, database, name, &base));
    if (base->plan.score_version != version) {
        return HB_FAIL(HB_BAD_INPUT, "--reference: %s is no run of version %" PRId64 " of the score suite",
                       name, version);
    }
    /* A report shows this name, and no folders. */
    *read = (hb_reference){
        hb_or(hb_after(name, HB_REFERENCE_PREFIX), hb_after(name, "tag:") ? name : basename(name)), base};
    return HB_OK;
}

/* The reference that is 100. It is named, so that adding another moves nobody's score. */
static const char unit[] = "h200";

hb_status hb_scoring_open(hb_arena *arena, int64_t version, const char *database, const char *base,
                          hb_scoring *scoring) {
    hb_reference_list all;
    HB_TRY(hb_read_references(arena, HB_REFERENCES_FOR_SCORES, &all));
    *scoring = (hb_scoring){.base_is_given = base, .price = NAN};
    HB_EACH (reference, all) {
        if (reference.run->plan.score_version == version) {
            HB_ADD(arena, scoring->references, reference);
            scoring->base = hb_same(reference.name, unit) ? reference : scoring->base;
        }
    }
    return base ? read_base(arena, version, database, base, &scoring->base) : HB_OK;
}

static hb_value scores_value(hb_arena *arena, const hb_run_record *run, const hb_scoring *scoring, bool own) {
    hb_values scores = {0};
    HB_EACH (score, hb_score_run(arena, run, scoring->base)) {
        hb_values values = hb_score_values(arena, score, own ? scoring->price : NAN);
        if (own) {
            HB_ADD(arena, values,
                   hb_gap_value(arena, "model", hb_find_gap(arena, run, score.variant, scoring->references)));
        }
        if (!score.reason) {
            HB_ADD(arena, scores, hb_object(score.variant, values));
        }
    }
    return hb_object("scores", scores);
}

hb_values hb_scoring_values(hb_arena *arena, const hb_run_record *run, const hb_scoring *scoring) {
    hb_values references = {0}, reasons = {0};
    HB_EACH (reference, scoring->references) {
        HB_ADD(arena, references,
               hb_object(NULL, HB_VALUES(arena, hb_text("name", reference.name),
                                         scores_value(arena, reference.run, scoring, false))));
    }
    HB_EACH (score, hb_score_run(arena, run, scoring->base)) {
        if (score.reason) {
            HB_ADD(arena, reasons, hb_text(score.variant, score.reason));
        }
    }
    return HB_VALUES(arena, hb_integer("score_version", run->plan.score_version),
                     scores_value(arena, run, scoring, true), hb_object("unscored", reasons),
                     hb_array_of("references", references));
}
