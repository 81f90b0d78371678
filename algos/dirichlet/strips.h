/* Sums over a cluster's columns, in vectors. They take a fixed number of lanes, whatever the processor's, so
 * that all ranks round alike. */
#pragma once

#include "core/base.h"

#include <math.h>
#include <string.h>

enum { HB_LANES = 8, HB_STRIP_COLS = 64 }; /* a strip is the columns whose terms are made at once */

/* Of a normal, positive value: returns the mantissa, from 1 to 2. */
static inline double hb_split_value(double value, int64_t *exponent) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    *exponent = (int64_t)(bits >> 52) - 1023;
    bits -= (uint64_t)*exponent << 52;
    memcpy(&value, &bits, sizeof bits);
    return value;
}

/* Such a value's logarithm to within 10^-8, by a series, since libm's does not vectorise. */
static inline double hb_rough_log(double value) {
    int64_t exponent;
    const double mantissa = hb_split_value(value, &exponent);
    const double t = (mantissa - M_SQRT2) / (mantissa + M_SQRT2), s = t * t;
    return ((int32_t)exponent + 0.5) * M_LN2 +
           2 * t * (1 + s * (1.0 / 3 + s * (1.0 / 5 + s * (1.0 / 7 + s * (1.0 / 9)))));
}

/* Of a strip's terms. */
static inline double hb_strip_sum(const double *terms, int count) {
    double lanes[HB_LANES] = {0}, sum = 0;
    int i = 0;
    for (; i + HB_LANES <= count; i += HB_LANES) {
#pragma omp simd
        for (int lane = 0; lane < HB_LANES; lane++) {
            lanes[lane] += terms[i + lane];
        }
    }
    for (; i < count; i++) {
        sum += terms[i];
    }
    return sum + (((lanes[0] + lanes[4]) + (lanes[2] + lanes[6])) +
                  ((lanes[1] + lanes[5]) + (lanes[3] + lanes[7])));
}

/* A sum of logarithms that takes only one. It starts as {0, 1}. */
typedef struct {
    int64_t exponent;
    double mantissa;
} hb_log_sum;

/* Adds a strip's factors, which are normal and positive. */
static inline void hb_add_logarithms(hb_log_sum *total, const double *factors, int count) {
    double lanes[HB_LANES] = {1, 1, 1, 1, 1, 1, 1, 1}, product = total->mantissa;
    int64_t exponents[HB_LANES] = {0}, exponent;
    int i = 0;
    for (; i + HB_LANES <= count; i += HB_LANES) {
#pragma omp simd
        for (int lane = 0; lane < HB_LANES; lane++) {
            int64_t own;
            lanes[lane] *= hb_split_value(factors[i + lane], &own);
            exponents[lane] += own;
        }
    }
    for (; i < count; i++) {
        product *= hb_split_value(factors[i], &exponent);
        total->exponent += exponent;
    }
    product *=
        ((lanes[0] * lanes[4]) * (lanes[2] * lanes[6])) * ((lanes[1] * lanes[5]) * (lanes[3] * lanes[7]));
    total->mantissa = hb_split_value(product, &exponent);
    total->exponent += exponent;
    for (int lane = 0; lane < HB_LANES; lane++) {
        total->exponent += exponents[lane];
    }
}

static inline double hb_log_total(hb_log_sum total) {
    return (double)total.exponent * M_LN2 + log(total.mantissa);
}

/* Of the strip that begins at this column. */
static inline int hb_strip_cols(int64_t cols, int64_t first) {
    return (int)hb_min(HB_STRIP_COLS, cols - first);
}
