#include "results/statistics/summary.h"

#include "core/sort.h"

#include <math.h>

/* The number of samples below the true median is Binomial(count, 1/2). The k-th sample from each end bounds
 * the interval, for the largest k at which fewer than k fall below it at most `risk` of the time. */
int64_t hb_bounding_rank(int64_t count, double risk) {
    double log_mass = -(double)count * M_LN2; /* 2^-count itself underflows */
    double tail = exp(log_mass);
    int64_t k = 0;
    while (tail <= risk) {
        k++;
        log_mass += log((double)(count - k + 1) / (double)k);
        tail += exp(log_mass);
    }
    return k;
}

hb_summary hb_summarise(double *samples, int64_t count) {
    hb_summary summary = {NAN, NAN, NAN, NAN, NAN};
    if (count == 0) {
        return summary;
    }
    hb_sort_rising(samples, count);
    summary.median = samples[(count - 1) / 2] / 2 + samples[count / 2] / 2;
    summary.least = samples[0];
    summary.most = samples[count - 1];
    const int64_t k = hb_bounding_rank(count, 0.025);
    if (k > 0) {
        summary.low = samples[k - 1];
        summary.high = samples[count - k];
    }
    return summary;
}

/* The correlation between the sides of the median on which neighbours lie. */
static double side_correlation(hb_reals series, double median) {
    double sum = 0;
    for (size_t i = 1; i < series.count; i++) {
        const double product = (series.items[i - 1] - median) * (series.items[i] - median);
        sum += (product > 0) - (product < 0);
    }
    return sum / (double)series.count;
}

/* A few samples cannot show their own correlation, and one process's often have an autocorrelation of 0.5. So
 * that much is always allowed for, which is a side correlation of a third. The count of samples below the
 * true median then varies more than a binomial count, by the factor of a first-order autoregression. */
hb_summary hb_summarise_series(hb_reals series, bool one_process) {
    enum { FEWEST_WITHIN_RANGE = 10 };
    HB_SCOPED_ARENA(scratch);
    const int64_t count = (int64_t)series.count;
    double *sorted = count ? hb_duplicate(&scratch, series.items, series.count * sizeof *sorted) : NULL;
    hb_summary summary = hb_summarise(sorted, count);
    const double n = (double)count, measured = side_correlation(series, summary.median);
    if (count < HB_FEWEST_FOR_INTERVAL ||
        (!one_process && (count < FEWEST_WITHIN_RANGE || measured < 1 / sqrt(n)))) {
        return summary;
    }
    const double correlation = fmin(fmax(measured, one_process ? 1.0 / 3 : 0), 0.9);
    const double variance = 1.15 * (1 + correlation) / (1 - correlation) * n / 4;
    const int64_t k = hb_max((int64_t)((n + 1) / 2 - 1.96 * sqrt(variance)), 1);
    summary.low = sorted[k - 1];
    summary.high = sorted[count - k];
    if (count < FEWEST_WITHIN_RANGE && summary.least > 0) { /* even their range misses the median too often */
        const double spread = sorted[count - 2] / sorted[1]; /* which one stalled sample leaves alone */
        const double reach = pow(spread, 0.15 * (double)(FEWEST_WITHIN_RANGE - count));
        summary.low /= reach;
        summary.high *= reach;
    }
    return summary;
}

bool hb_summary_is_within(hb_summary summary, double fraction) {
    return summary.low >= summary.median * (1 - fraction) && summary.high <= summary.median * (1 + fraction);
}
