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
    double squares = 0, our_squares = 0;
    for (int64_t row = 0; row < rows; row++) {
        const int64_t other =
            hb_random_draw(assessment->whole->seed, HB_RANDOM_CHECK, 0, (uint64_t)row).words[0] % rows;
        squares += pow(product(theirs, k, row, other) - product(ours, k, row, other), 2);
        our_squares += pow(product(ours, k, row, other), 2);
    }
    const double error = sqrt(squares / fmax(our_squares, 1));
    hb_assess(assessment, error, HB_OUTSIDE_ROUNDING,
              "the products of the embedding's rows are %.3g from hetbench's, relatively", error);
}

/* All the eigenvalues lie near 1, so only their distances from 1 tell right ones from wrong. Where ours are
 * all 1, the values themselves are the unit. */
static void assess_eigenvalues(hb_assessment *assessment, int64_t k) {
    const double *theirs = hb_answer_array(assessment->answer, "eigenvalues", HB_FLOAT64, k, 0),
                 *ours = hb_answer_array(assessment->reference, "eigenvalues", HB_FLOAT64, k, 0);
    if (!theirs) {
        hb_verdict_reject(assessment->verdict, "eigenvalues.npy has the wrong shape");
        return;
    }
    double differences = 0, gaps = 0;
    for (int64_t i = 0; i < k; i++) {
        const double difference = fabs(theirs[i] - ours[i]);
        differences += difference <= HB_SPECTRAL_RESIDUAL ? 0 : difference * difference;
        gaps += (1 - ours[i]) * (1 - ours[i]);
    }
    const double error = sqrt(differences / (gaps > 0 ? gaps : (double)k));
    hb_assess(assessment, error, HB_OUTSIDE_ROUNDING,
              "the eigenvalues' distances from 1 are %.3g from the right ones, relatively", error);
}

static hb_status assess(hb_assessment *assessment) {
    const int64_t k = (int64_t)assessment->whole->params.values[HB_SPECTRAL_K];
    if (hb_answer_find(assessment->answer, "eigenvalues")) {
        assess_eigenvalues(assessment, k);
    }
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
