/* Series in place of libm, whose last bit varies between versions and processors. They also vectorise. */
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>

static inline float hb_series_log(float x) {
    int32_t bits;
    memcpy(&bits, &x, sizeof bits);
    const int32_t exponent = (bits - 0x3f3504f3) >> 23; /* leaves x between √½ and √2 */
    bits -= exponent * (1 << 23);
    memcpy(&x, &bits, sizeof x);
    const float t = (x - 1) / (x + 1), s = t * t;
    return (float)exponent * (float)M_LN2 +
           2 * t * (1 + s * (1.F / 3 + s * (1.F / 5 + s * (1.F / 7 + s * (1.F / 9)))));
}

/* x is clamped to ±40, so that the result and its square are finite. */
static inline float hb_series_exp(float x) {
    x = x < -40 ? -40 : x;
    x = x > 40 ? 40 : x;
    const int32_t biased = (int32_t)(x * (float)M_LOG2E + 127.5F), bits = biased * (1 << 23);
    const float r = x - (float)(biased - 127) * (float)M_LN2;
    float power_of_two;
    memcpy(&power_of_two, &bits, sizeof bits);
    return power_of_two *
           (1 + r * (1 + r * (1.F / 2 + r * (1.F / 6 + r * (1.F / 24 + r * (1.F / 120 + r * (1.F / 720)))))));
}

/* The sine and cosine of an angle within ±π/4. */
static inline void hb_series_sincos(float x, float *sine, float *cosine) {
    const float s = x * x;
    *sine = x * (1 - s * (1.F / 6 - s * (1.F / 120 - s * (1.F / 5040 - s * (1.F / 362880)))));
    *cosine = 1 - s * (1.F / 2 - s * (1.F / 24 - s * (1.F / 720 - s * (1.F / 40320))));
}
