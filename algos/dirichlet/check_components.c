/* Judges the components of the last model by the rows that were drawn for them: they must differ from each
 * other, and those that share a label must touch. */
#include "algos/checking.h"
#include "algos/dirichlet/check.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_ROWS = 1 << 15 };

/* Between two components' means, in the sum of their deviations on that line. A join allows half of it. */
static const double widest_gap = 8;

typedef struct {
    const hb_mixture_claim *claim;
    int64_t count, cols;
    double *weights, *means, *variances;
    hb_sample sample;
    int32_t *first, *next; /* each component's places in the sample, as a list that counts from 1 */
} components;

static const double *model_of(const hb_mixture_claim *claim, int64_t k) {
    return claim->last_model + k * (HB_LAST_MEANS + 2 * claim->problem->train.cols);
}

int64_t hb_labelled_components(const hb_mixture_claim *claim) {
    int64_t count = 0;
    for (int64_t k = 0; k < (int64_t)claim->problem->params.values[HB_DIRICHLET_MAX_CLUSTERS]; k++) {
        count += model_of(claim, k)[HB_LAST_LABEL] >= 0;
    }
    return count;
}

/* A component without rows keeps the model's mean. */
static void measure(const components *all) {
    const hb_matrix *points = &all->claim->problem->train;
    for (int64_t row = 0; row < points->rows; row++) {
        const int64_t k = all->claim->draws[row];
        const double *centre = model_of(all->claim, k) + HB_LAST_MEANS;
        all->weights[k]++;
        for (int64_t c = 0, i = k * all->cols; c < all->cols; c++, i++) {
            const double difference = points->values[row * all->cols + c] - centre[c];
            all->means[i] += difference;
            all->variances[i] += difference * difference;
        }
    }
    for (int64_t k = 0; k < all->count; k++) {
        for (int64_t c = 0, i = k * all->cols; c < all->cols; c++, i++) {
            const double rows = fmax(all->weights[k], 1), offset = all->means[i] / rows;
            all->means[i] = model_of(all->claim, k)[HB_LAST_MEANS + c] + offset;
            all->variances[i] = fdim(all->variances[i] / rows, offset * offset);
        }
        all->weights[k] /= (double)points->rows;
    }
    for (int32_t place = 1; place <= all->sample.count; place++) {
        const int32_t k = all->claim->draws[hb_sample_row(&all->sample, place - 1)];
        all->next[place] = all->first[k];
        all->first[k] = place;
    }
}

/* The model's variance counts the steps in which a column is recorded. */
static double variance_of(const components *all, int64_t k, int64_t column) {
    return fmax(all->variances[k * all->cols + column],
                model_of(all->claim, k)[HB_LAST_MEANS + all->cols + column]);
}

/* Of a component's rows times `slopes`, and no less than for uncorrelated columns. */
static double deviation_along(const components *all, int64_t k, const double *slopes) {
    double squares = 0, rows = 0, least = 0;
    for (int32_t place = all->first[k]; place > 0; place = all->next[place], rows++) {
        const float *row =
            all->claim->problem->train.values + hb_sample_row(&all->sample, place - 1) * all->cols;
        double along = 0;
        for (int64_t c = 0; c < all->cols; c++) {
            along += (row[c] - all->means[k * all->cols + c]) * slopes[c];
        }
        squares += along * along;
    }
    for (int64_t c = 0; c < all->cols; c++) {
        least += slopes[c] * slopes[c] * variance_of(all, k, c);
    }
    return sqrt(fmax(squares / fmax(rows, 1), least));
}

static bool touch(const components *all, int64_t a, int64_t b, double *slopes) {
    double gap = 0;
    for (int64_t c = 0; c < all->cols; c++) {
        const double difference = all->means[b * all->cols + c] - all->means[a * all->cols + c];
        slopes[c] = difference / (variance_of(all, a, c) + variance_of(all, b, c));
        gap += difference * slopes[c];
    }
    return gap <= widest_gap * (deviation_along(all, a, slopes) + deviation_along(all, b, slopes));
}

/* From the first component with the label, each other one must be reached through ones that touch. */
static bool is_connected(const components *all, int64_t label, int64_t *members, double *slopes) {
    int64_t count = 0, reached = 1;
    for (int64_t k = 0; k < all->count; k++) {
        if (model_of(all->claim, k)[HB_LAST_LABEL] == (double)label) {
            members[count++] = k;
        }
    }
    for (int64_t from = 0; from < reached; from++) {
        for (int64_t i = reached; i < count; i++) {
            const int64_t k = members[i];
            if (touch(all, members[from], k, slopes)) {
                members[i] = members[reached];
                members[reached++] = k;
            }
        }
    }
    return reached >= count;
}

/* Labels that ignore the data are plausible under their own moments, since all clusters then look alike. But
 * burn-in merges such clusters: those that it leaves save about as many nats on the rows as their labels
 * cost. */
void hb_judge_differences(const hb_mixture_claim *claim, int64_t count, const double *weights,
                          const double *variances, hb_verdict *verdict) {
    const hb_matrix *points = &claim->problem->train;
    double cost = 0, saving = 0;
    for (int64_t k = 0; k < count; k++) {
        for (int64_t c = 0; weights[k] > 0 && c < points->cols; c++) {
            const double overall = claim->column_variances[c], own = variances[k * points->cols + c];
            saving += overall > 0 ? weights[k] * log(overall / hb_likelihood_variance(own, overall)) / 2 : 0;
        }
        cost -= weights[k] > 0 ? weights[k] * log(weights[k]) : 0;
    }
    if (!(saving >= cost / 10 - 0.01 - 20 / (double)points->rows)) {
        hb_verdict_reject(verdict, "the clusters are alike: labels cost %.3g nats a row, and save %.3g", cost,
                          saving);
    }
}

hb_status hb_judge_joins(const hb_mixture_claim *claim, bool burnt_in, hb_verdict *verdict) {
    const hb_problem *problem = claim->problem;
    if (!hb_dirichlet_joins(problem)) {
        hb_verdict_reject(verdict, "components share a label, though none were to be joined");
        return HB_OK;
    }
    components all = {claim, (int64_t)problem->params.values[HB_DIRICHLET_MAX_CLUSTERS], problem->train.cols,
                      .sample = {hb_min(problem->train.rows, MOST_ROWS), problem->train.rows, problem->seed}};
    HB_SCOPED_ARENA(scratch);
    int64_t *members;
    double *slopes;
    HB_TRY(HB_NEW(&scratch, all.weights, all.count));
    HB_TRY(HB_NEW(&scratch, all.means, all.count * all.cols));
    HB_TRY(HB_NEW(&scratch, all.variances, all.count * all.cols));
    HB_TRY(HB_NEW(&scratch, all.first, all.count));
    HB_TRY(HB_NEW(&scratch, all.next, 1 + all.sample.count));
    HB_TRY(HB_NEW(&scratch, members, all.count));
    HB_TRY(HB_NEW(&scratch, slopes, all.cols));
    measure(&all);
    if (burnt_in) {
        hb_judge_differences(claim, all.count, all.weights, all.variances, verdict);
    }
    for (int64_t label = 0; label < claim->clusters; label++) {
        if (!is_connected(&all, label, members, slopes)) {
            hb_verdict_reject(verdict, "cluster %" PRId64 " joins components that lie far apart", label);
        }
    }
    return HB_OK;
}
