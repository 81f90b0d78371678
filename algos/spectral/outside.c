/* Measures another program's spectral clustering. Libraries weigh the graph in their own ways and often give
 * labels alone, so the eigenvalues and the embedding count only where they are given. */
#include "algos/outside.h"
#include "algos/spectral/spectral.h"
#include "core/random.h"

#include <math.h>

static double product(const float *embedding, int64_t k, int64_t a, int64_t b) {
    double sum = 0;
    for (int64_t c = 0; c < k; c++) {
        sum += (double)embedding[a * k + c] * embedding[b * k + c];
    }
    return sum;
}

/* An embedding may be rotated, which leaves the products of its rows as they are. */
static void assess_embedding(hb_assessment *assessment, int64_t k) {
    const int64_t rows = assessment->whole->train.rows;
    const float *theirs = hb_answer_array(assessment->answer, "embedding", HB_FLOAT32, rows, k),
                *ours = hb_answer_array(assessment->reference, "embedding", HB_FLOAT32, rows, k);
    if (!theirs) {
        hb_verdict_reject(assessment->verdict, "embedding.npy has the wrong shape");
        return;
    }
    double squares = 0;
    for (int64_t row = 0; row < rows; row++) {
        const int64_t other =
            hb_random_draw(assessment->whole->seed, HB_RANDOM_CHECK, 0, (uint64_t)row).words[0] % rows;
        squares += pow(product(theirs, k, row, other) - product(ours, k, row, other), 2);
    }
    const double error = sqrt(squares / (double)rows);
    hb_assess(assessment, error, HB_OUTSIDE_ROUNDING,
              "the products of the embedding's rows are %.3g from hetbench's", error);
}

static hb_status assess(hb_assessment *assessment) {
    const int64_t k = (int64_t)assessment->whole->params.values[HB_SPECTRAL_K];
    hb_assess_array(assessment, assessment->reference, "eigenvalues");
    if (hb_answer_find(assessment->answer, "embedding")) {
        assess_embedding(assessment, k);
    }
    return hb_assess_labels(assessment, HB_CLUSTERER, k);
}

const hb_outside hb_spectral_outside = {
    .arrays = (const hb_array_spec[]){{"labels", HB_INT32, .vector = true},
                                      {"eigenvalues", HB_FLOAT64, .vector = true, .rows = "k"},
                                      {"embedding", HB_FLOAT32, .cols = "k"},
                                      {"eigenvectors", HB_FLOAT64, .own = true},
                                      {"neighbors", HB_INT64, .own = true, .cols = "t"},
                                      {"distances", HB_FLOAT64, .own = true},
                                      {0}},
    .metrics = (const char *const[]){"components", "converged", NULL},
    .assess = assess,
};
