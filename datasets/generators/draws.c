#include "datasets/generators/draws.h"

enum { BATCH = 256 };

/* Two standard normal values from each two words (Box and Muller). */
static void make_normal(const uint32_t *words, int64_t pairs, float *normal) {
#pragma omp simd
    for (int64_t i = 0; i < pairs; i++) {
        const float uniform = ((float)(int32_t)(words[2 * i] >> 1) + 0.5F) * 0x1p-31F;
        const float radius = sqrtf(-2 * hb_series_log(uniform));
        /* These are of half an angle within a half turn; the word's last bit picks which half turn. */
        float sine, cosine;
        hb_series_sincos((float)(int32_t)(words[2 * i + 1] | 1) * (float)(M_PI_4 * 0x1p-31), &sine, &cosine);
        const float side = (float)(1 - 2 * (int32_t)(words[2 * i + 1] & 1));
        normal[2 * i] = radius * side * (1 - 2 * sine * sine);
        normal[2 * i + 1] = radius * 2 * sine * cosine;
    }
}

void hb_draw_normals(uint64_t seed, uint32_t step, int64_t row, int64_t count, float *values) {
    uint32_t words[BATCH] = {0};
    for (int64_t first = 0; first < count; first += BATCH) {
        const int64_t batch = hb_min(BATCH, count - first), draws = hb_divide_up(batch, 4);
        float normal[BATCH];
        for (int64_t i = 0; i < draws; i++) {
            const hb_random random =
                hb_random_draw(seed, HB_RANDOM_DATA, step + (uint32_t)(first / 4 + i), row);
            memcpy(&words[4 * i], random.words, sizeof random.words);
        }
        make_normal(words, 2 * draws, normal);
        memcpy(values + first, normal, batch * sizeof *values);
    }
}

/* Bisection on the Taylor series of the normal distribution function. */
double hb_normal_threshold(double share) {
    double middle = 0;
    for (int halvings = 0; halvings < 40; halvings++) {
        double integral = 0, term = middle;
        for (int n = 0; n < 100; n++) {
            integral += term / (2 * n + 1);
            term *= -middle * middle / (2 * n + 2);
        }
        middle += ldexp(0.5 - integral / sqrt(2 * M_PI) > share ? 3 : -3, -halvings);
    }
    return middle;
}
