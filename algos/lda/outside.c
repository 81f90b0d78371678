/* Measures another program's LDA. The check's error already says how far its pairs and labels are off. */
#include "algos/outside.h"
#include "algos/lda/lda.h"

#include <math.h>

static hb_status assess(hb_assessment *assessment) {
    hb_verdict strict = {.error = NAN};
    HB_TRY(hb_lda_check(assessment->whole, assessment->answer, (int)hb_max(assessment->threads, 1), &strict));
    assessment->verdict->checked_rows = strict.checked_rows;
    hb_assess(assessment, strict.error, *strict.wrong ? -1 : INFINITY, "%s", strict.wrong);
    if (*strict.wrong) {
        hb_assess_array(assessment, assessment->reference,
                        "eigenvalues"); /* the check stopped before asking if they are the largest */
        return hb_assess_labels(assessment, HB_CLASSIFIER, assessment->whole->classes);
    }
    return HB_OK;
}

const hb_outside hb_lda_outside = {
    .arrays = (const hb_array_spec[]){{"eigenvalues", HB_FLOAT64, .vector = true, .rows = "components"},
                                      {.name = "directions", .type = HB_FLOAT64},
                                      {"labels", HB_INT32, .vector = true},
                                      {0}},
    .assess = assess,
};
