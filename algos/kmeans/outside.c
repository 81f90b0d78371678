/* Measures another program's k-means: its labels against its own centroids, and its inertia against ours. */
#include "algos/kmeans/claim.h"

#include <inttypes.h>
#include <math.h>

/* An inertia of 0 is no unit for what rounding the centroids to float32 leaves, which grows with the rows'
 * distance from the origin. */
static double unit_of_inertia(const hb_matrix *points, double expected) {
    double squares = 0;
    for (int64_t i = 0; expected == 0 && i < points->rows * points->cols; i++) {
        squares += (double)points->values[i] * points->values[i];
    }
    return expected > 0 ? expected : squares > 0 ? 1e-6 * squares : 1;
}

static hb_status assess_labels(hb_assessment *assessment, hb_kmeans_claim *claim, const hb_matrix *rows,
                               const int32_t *labels) {
    hb_mislabelled found;
    HB_TRY(hb_find_mislabelled(claim, rows, labels, &found));
    assessment->verdict->checked_rows += found.checked;
    hb_assess_share(assessment, found.count, found.checked,
                    "checked rows are not labelled with their nearest centroid");
    if (found.checked < rows->rows) {
        hb_verdict_cover(assessment->verdict, "the labels of %" PRId64 " of %" PRId64 " rows", found.checked,
                         rows->rows);
    }
    return HB_OK;
}

hb_status hb_kmeans_assess(hb_assessment *assessment) {
    const hb_problem *whole = assessment->whole;
    HB_SCOPED_ARENA(scratch);
    hb_kmeans_claim claim;
    HB_TRY(
        hb_read_claim(&scratch, whole, assessment->answer, assessment->threads, &claim, assessment->verdict));
    if (*assessment->verdict->wrong) {
        return HB_OK;
    }
    claim.ties = HB_FLOAT32_TIES;
    HB_TRY(assess_labels(assessment, &claim, &whole->train, claim.labels));
    if (whole->test.rows && claim.test_labels) {
        HB_TRY(assess_labels(assessment, &claim, &whole->test, claim.test_labels));
    } else if (hb_answer_find(assessment->answer, "test_labels")) {
        hb_verdict_cover(assessment->verdict, "the training rows, but not test_labels.npy");
    }

    const double inertia = claim.inertia, claimed = hb_answer_metric(assessment->answer, "inertia"),
                 expected = hb_answer_metric(assessment->reference, "inertia"),
                 unit = unit_of_inertia(&whole->train, expected);
    if (!isnan(claimed)) {
        hb_assess(assessment, fabs(claimed - inertia) / unit, HB_OUTSIDE_ROUNDING,
                  "the inertia is given as %.9g, but the labels and centroids give %.9g", claimed, inertia);
    }
    /* Libraries differ in their starts, and in what they do with an empty cluster. So a settled clustering is
     * right if it is no worse than ours. From a start that we do not know it may be worse, unless it wastes
     * clusters: one cluster of all the rows has settled too. */
    hb_settling settling;
    HB_TRY(hb_measure_settling(&claim, &settling));
    const bool uses_its_clusters =
        (double)settling.empty_clusters <= hb_answer_metric(assessment->reference, "empty_clusters");
    if (!(inertia <= expected || (assessment->any_start && uses_its_clusters)) ||
        settling.gain >= fabs(inertia - expected)) {
        hb_assess(assessment, fabs(inertia - expected) / unit, HB_OUTSIDE_ROUNDING,
                  "the inertia is %.9g, but Lloyd's iterations from the start give %.9g", inertia, expected);
        return HB_OK;
    }
    hb_assess(assessment, settling.gain / unit, HB_OUTSIDE_ROUNDING,
              "the centroids are not the means of their rows, which would give an inertia of %.9g, not %.9g",
              inertia - settling.gain, inertia);
    if (inertia - expected > HB_OUTSIDE_ROUNDING * unit) {
        hb_verdict_cover(
            assessment->verdict,
            "that the clustering has settled, but not its start: its inertia is %.4g times hetbench's",
            inertia / unit);
    }
    return HB_OK;
}
