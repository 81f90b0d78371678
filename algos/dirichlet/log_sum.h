#pragma once

#include <math.h>

/* A sum of logarithms that takes few of them. It starts as {0, 1}. Factors are from 1e-200 to 1e200. */
typedef struct {
    double sum, product;
} hb_log_sum;

static inline void hb_add_logarithm(hb_log_sum *total, double factor) {
    if (total->product > 1e100 || total->product < 1e-100) {
        *total = (hb_log_sum){total->sum + log(total->product), 1};
    }
    total->product *= factor;
}

static inline double hb_log_total(hb_log_sum total) {
    return total.sum + log(total.product);
}
