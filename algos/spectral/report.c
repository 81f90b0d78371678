#include "algos/spectral/report.h"
#include "algos/spectral/spectral.h"

#include <inttypes.h>
#include <stdio.h>

void hb_spectral_report(const hb_problem *problem, hb_spectral_outcome outcome, hb_answer *answer) {
    const double *values = problem->params.values;
    hb_answer_add_metric(answer, "components", HB_METRIC_INTEGER, (double)outcome.components);
    hb_answer_add_metric(answer, "converged", HB_METRIC_BOOLEAN, outcome.converged);
    int written = 0;
    if ((double)outcome.components > values[HB_SPECTRAL_K]) {
        written =
            snprintf(answer->warning, sizeof answer->warning,
                     "the graph has %" PRId64 " connected components, more than k = %.0f, so the smallest "
                     "share a cluster; raise k or t",
                     outcome.components, values[HB_SPECTRAL_K]);
    }
    if (outcome.duplicates) {
        snprintf(answer->warning + written, sizeof answer->warning - (size_t)written,
                 "%s%" PRId64 " rows are duplicates, and their copies count among their t neighbours",
                 written ? ". " : "", outcome.duplicates);
    }
    if (!outcome.converged) {
        snprintf(
            answer->unconverged, sizeof answer->unconverged,
            "the eigensolver did not converge on the %.0f largest eigenpairs within %.0f restarts; raise "
            "restarts, or t",
            values[HB_SPECTRAL_K], values[HB_SPECTRAL_RESTARTS]);
    }
}
