#include "results/statistics.h"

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

bool hb_summary_is_within(hb_summary summary, double fraction) {
    return summary.low >= summary.median * (1 - fraction) && summary.high <= summary.median * (1 + fraction);
}
