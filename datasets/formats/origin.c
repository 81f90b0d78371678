/* A gap is the difference between two successive values of the sorted column. A column's blur is the mean
 * relative change of its gaps in rounding, where each counts as at most 1. */
#include "datasets/formats/origin.h"

#include "core/sort.h"

#include <math.h>

static const double tolerable_blur = 0.05, tolerable_merges = 0.1;

/* Relative differences that are ignored. Sums leave 0.30000000000000004 beside 0.3, and cancellation leaves
   more. A needless origin does no harm, so it takes a smaller difference than a refusal. */
static const double noise_for_origin = 0x1p-44, noise_for_refusal = 0x1p-32;

static bool is_whole(double value) {
    return value == floor(value) && fabs(value) < 0x1p63;
}

static bool differ(double a, double b, double noise) {
    return a != b && (fabs(a - b) > noise * fabs(a) || (is_whole(a) && is_whole(b)));
}

bool hb_values_differ(double a, double b) {
    return differ(a, b, noise_for_refusal);
}

/* Keeps the sorted values that differ from the last one kept, and returns their number. */
static int64_t keep_distinct(double *values, int64_t count, double noise) {
    int64_t kept = 1;
    for (int64_t i = 1; i < count; i++) {
        if (differ(values[kept - 1], values[i], noise)) {
            values[kept++] = values[i];
        }
    }
    return kept;
}

static double rounded_gap(const double *upper, double origin) {
    return (double)(float)(upper[0] - origin) - (float)(upper[-1] - origin);
}

static double blur(const double *values, int64_t count, double origin) {
    double sum = 0;
    for (int64_t i = 1; i < count; i++) {
        sum += fmin(fabs(rounded_gap(values + i, origin) / (values[i] - values[i - 1]) - 1), 1);
    }
    return sum / (double)hb_max(count - 1, 1);
}

static bool is_exact(const double *values, int64_t count, double origin) {
    bool exact = true;
    for (int64_t i = 0; exact && i < count; i++) {
        exact = (float)(values[i] - origin) == values[i] - origin;
    }
    return exact;
}

/* Whether many gaps vanish. One that is small beside most of the others decides no row's neighbours. */
static bool merges(const double *values, int64_t count, double origin) {
    int64_t vanished = 0, far_larger = 0;
    double mean_log = 0;
    for (int64_t i = 1; i < count; i++) {
        if (rounded_gap(values + i, origin) == 0) {
            vanished++;
            mean_log += ilogb(values[i] - values[i - 1]);
        }
    }
    const double large = ldexp(64, (int)(mean_log / (double)hb_max(vanished, 1)));
    for (int64_t i = 1; i < count; i++) {
        far_larger += values[i] - values[i - 1] > large;
    }
    return vanished >= 2 && (double)vanished > tolerable_merges * (double)count && 2 * far_larger < count;
}

hb_origin_choice hb_origin_choose(double *values, int64_t count, bool partial) {
    if (is_exact(values, count, 0)) {
        return (hb_origin_choice){0};
    }
    hb_sort_rising(values, count);
    count = keep_distinct(values, count, noise_for_origin);
    bool whole = true;
    for (int64_t i = 0; whole && i < count; i++) {
        whole = is_whole(values[i]);
    }
    /* The median ignores outliers, and the middle of the range serves two groups. Both keep numbers whole. */
    const double low = values[0], high = values[count - 1], median = values[count / 2];
    const double middle = whole ? floor((low + high) / 2) : (low + high) / 2;
    const double before = blur(values, count, 0);
    const bool far_and_whole = whole && (count > 1 || partial) && high - low < fmin(fabs(low), fabs(high));
    if (before <= tolerable_blur && !far_and_whole) {
        return (hb_origin_choice){0};
    }
    const double best = blur(values, count, middle) < blur(values, count, median) ? middle : median;
    const bool helps = (before > tolerable_blur && blur(values, count, best) <= before / 3) ||
                       (far_and_whole && is_exact(values, count, best));
    const double origin = helps ? best : 0;
    count = keep_distinct(values, count, noise_for_refusal);
    /* An origin that helps less is still better than a refusal. */
    return merges(values, count, origin) ? (hb_origin_choice){best, merges(values, count, best)}
                                         : (hb_origin_choice){origin, false};
}
