/* The posterior of the labels favours one cluster for two groups that overlap, since a row that could be in
 * either still pays for its label. What tells two such groups from the halves of one is a valley in the
 * density between them. This looks for it in the chain's sample of the rows. */
#include "algos/dirichlet/steps.h"
#include "variants/vectors.h"

enum { LEAST_ROWS = 24, STRIP = 256 };
static const double least_distance = 2; /* in deviations. Nearer normal densities leave no valley. */
static const double significance = 2.5; /* in standard errors of the counts */

/* Of the two clusters on average, in one column. */
static double precision_of(const hb_chain *chain, int64_t a, int64_t b, int64_t column) {
    const hb_moments *moments = &chain->moments;
    const int64_t i = a * chain->cols + column, j = b * chain->cols + column;
    return 1 / ((moments->scatters[i] / moments->counts[a] + moments->scatters[j] / moments->counts[b]) / 2 +
                hb_least_variance(&chain->priors[column], moments->means[i]));
}

enum { AT_A, BETWEEN, AT_B, WINDOWS };

/* Counts the rows in a tube from one mean to the other: in a third of that distance about each, and between.
 */
HB_VECTORISED static void count_rows(const hb_chain *chain, int64_t a, int64_t b, double squared_distance,
                                     double counts[WINDOWS]) {
    const int64_t cols = chain->cols, rows = chain->sample_rows;
    const double *from = chain->moments.means + a * cols, *to = chain->moments.means + b * cols;
    const double squared_radius = (double)(cols - 1) + sqrt(2 * (double)cols);
    for (int64_t first = 0; first < rows; first += STRIP) {
        const int64_t count = hb_min(STRIP, rows - first);
        double products[STRIP] = {0}, squares[STRIP] = {0};
        for (int64_t c = 0; c < cols; c++) {
            const double precision = precision_of(chain, a, b, c), origin = from[c], gap = to[c] - origin;
            const float *values = chain->sample + c * rows + first;
#pragma omp simd
            for (int64_t r = 0; r < count; r++) {
                products[r] += (values[r] - origin) * precision * gap;
                squares[r] += (values[r] - origin) * precision * (values[r] - origin);
            }
        }
        for (int64_t r = 0; r < count; r++) {
            const double along = products[r] / squared_distance;
            const bool inside = squares[r] - along * products[r] <= squared_radius;
            for (int window = 0; window < WINDOWS; window++) {
                counts[window] += inside & (fabs(along - window / 2.0) < 1.0 / 6);
            }
        }
    }
}

bool hb_valley_between(const hb_chain *chain, int64_t a, int64_t b) {
    const hb_moments *moments = &chain->moments;
    if (fmin(moments->counts[a], moments->counts[b]) * (double)chain->sample_rows <
        LEAST_ROWS * (double)chain->rows) {
        return false;
    }
    double squared_distance = 0, counts[WINDOWS] = {0};
    for (int64_t c = 0; c < chain->cols; c++) {
        const double gap = moments->means[b * chain->cols + c] - moments->means[a * chain->cols + c];
        squared_distance += gap * gap * precision_of(chain, a, b, c);
    }
    if (!(squared_distance >= least_distance * least_distance)) {
        return false;
    }
    count_rows(chain, a, b, squared_distance, counts);
    const double peak = fmin(counts[AT_A], counts[AT_B]);
    return peak - counts[BETWEEN] > significance * sqrt(peak + counts[BETWEEN]);
}
