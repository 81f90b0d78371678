/* Measures another program's mixture: its labels against ours, and any weights, means and variances against
 * its own labels. */
#include "algos/outside.h"
#include "algos/dirichlet/dirichlet.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

/* The weights, means and variances of the labels, as an answer. */
static hb_status find_moments(const hb_matrix *points, const int32_t *labels, int64_t clusters,
                              hb_answer *moments) {
    const int64_t cols = points->cols;
    double *weights, *means, *variances;
    HB_TRY(hb_answer_add_array(moments, "weights", HB_FLOAT64, clusters, 0, &weights));
    HB_TRY(hb_answer_add_array(moments, "means", HB_FLOAT64, clusters, cols, &means));
    HB_TRY(hb_answer_add_array(moments, "variances", HB_FLOAT64, clusters, cols, &variances));
    for (int64_t row = 0; row < points->rows; row++) {
        const double count = ++weights[labels[row]];
        for (int64_t c = 0, i = labels[row] * cols; c < cols; c++, i++) { /* Welford's update */
            const double value = points->values[row * cols + c], step = value - means[i];
            means[i] += step / count;
            variances[i] += (step * (value - means[i]) - variances[i]) / count;
        }
    }
    for (int64_t k = 0; k < clusters; k++) {
        weights[k] /= (double)points->rows;
    }
    return HB_OK;
}

/* Each column has its own unit, so that a wide or distant column cannot hide the others' errors. */
static void assess_columns(hb_assessment *assessment, const hb_answer *moments, const char *name) {
    const hb_array *given = hb_answer_find(assessment->answer, name),
                   *means = hb_answer_find(moments, "means");
    if (!given || *assessment->verdict->wrong) {
        return;
    }
    const bool squared = strcmp(name, "variances") == 0;
    const double *theirs = given->data, *ours = hb_answer_find(moments, name)->data, *centres = means->data,
                 *weights = hb_answer_find(moments, "weights")->data,
                 *variances = hb_answer_find(moments, "variances")->data;
    for (int64_t c = 0; c < means->cols; c++) {
        double mean = 0, variance = 0, within = 0, error = 0;
        for (int64_t k = 0; k < means->rows; k++) {
            mean += weights[k] * centres[k * means->cols + c];
        }
        for (int64_t k = 0, i = c; k < means->rows; k++, i += means->cols) {
            const double beyond_rounding = fdim(fabs(theirs[i] - ours[i]), FLT_EPSILON * fabs(ours[i]));
            within += weights[k] * variances[i];
            variance += weights[k] * (variances[i] + (centres[i] - mean) * (centres[i] - mean));
            error += weights[k] * beyond_rounding * beyond_rounding;
        }
        const double unit =
            squared ? hb_likelihood_variance(within, variance) : sqrt(variance > 0 ? variance : 1);
        hb_assess(assessment, sqrt(error) / unit, HB_OUTSIDE_ROUNDING,
                  "column %" PRId64 " of %s.npy is %.3g from the right values, relatively", c, name,
                  sqrt(error) / unit);
    }
}

static hb_status assess(hb_assessment *assessment) {
    static const char *const names[] = {"weights", "means", "variances"};
    const hb_matrix *points = &assessment->whole->train;
    int64_t clusters = (int64_t)assessment->whole->params.values[HB_DIRICHLET_MAX_CLUSTERS];
    for (size_t i = 0; i < HB_COUNT(names); i++) {
        const hb_array *given = hb_answer_find(assessment->answer, names[i]);
        clusters = given ? hb_min(clusters, given->rows) : clusters;
    }
    HB_TRY(hb_assess_labels(assessment, HB_CLUSTERER, clusters));
    if (*assessment->verdict->wrong) {
        return HB_OK;
    }
    HB_SCOPED_ARENA(scratch);
    hb_answer moments = {.arena = &scratch};
    HB_TRY(find_moments(points, hb_answer_array(assessment->answer, "labels", HB_INT32, points->rows, 0),
                        clusters, &moments));
    for (size_t i = 0; i < HB_COUNT(names); i++) {
        hb_assess_array(assessment, &moments, names[i]);
    }
    assess_columns(assessment, &moments, "means");
    assess_columns(assessment, &moments, "variances");
    return HB_OK;
}

const hb_outside hb_dirichlet_outside = {
    .arrays = (const hb_array_spec[]){{"labels", HB_INT32, .vector = true},
                                      {"weights", HB_FLOAT64, .vector = true},
                                      {"means", HB_FLOAT64, .points = true},
                                      {.name = "variances", .type = HB_FLOAT64},
                                      {"last_model", HB_FLOAT64, .own = true, .rows = "max_clusters",
                                       .points = true, .point_start = HB_LAST_MEANS},
                                      {"draws", HB_INT32, .vector = true},
                                      {"history", HB_INT64, .own = true, .rows = "iters"},
                                      {0}},
    .metrics = (const char *const[]){"clusters", "log_likelihood", NULL},
    .assess = assess,
};
