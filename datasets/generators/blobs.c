/* The `blobs` generator: Gaussian clouds of unit variance round random centres. */
#include "core/random.h"
#include "datasets/generators/generator.h"

#include <string.h>

enum { BATCH = 256 };

/* The series below stand in for libm, whose last bit varies between versions and processors and would change
   the data's hash. They also vectorise. */
static inline float logarithm(float x) {
    int32_t bits;
    memcpy(&bits, &x, sizeof bits);
    const int32_t exponent = (bits - 0x3f3504f3) >> 23; /* leaves x between √½ and √2 */
    bits -= exponent * (1 << 23);
    memcpy(&x, &bits, sizeof x);
    const float t = (x - 1) / (x + 1), s = t * t;
    return (float)exponent * (float)M_LN2 +
           2 * t * (1 + s * (1.F / 3 + s * (1.F / 5 + s * (1.F / 7 + s * (1.F / 9)))));
}

/* Two standard normal values from each two words (Box and Muller). */
static void make_normal(const uint32_t *words, int64_t pairs, float *normal) {
#pragma omp simd
    for (int64_t i = 0; i < pairs; i++) {
        const float uniform = ((float)(int32_t)(words[2 * i] >> 1) + 0.5F) * 0x1p-31F;
        const float radius = sqrtf(-2 * logarithm(uniform));
        /* x is half of an angle within a half turn; the word's last bit picks which half turn. */
        const float x = (float)(int32_t)(words[2 * i + 1] | 1) * (float)(M_PI_4 * 0x1p-31), s = x * x;
        const float sine = x * (1 - s * (1.F / 6 - s * (1.F / 120 - s * (1.F / 5040 - s * (1.F / 362880)))));
        const float cosine = 1 - s * (1.F / 2 - s * (1.F / 24 - s * (1.F / 720 - s * (1.F / 40320))));
        const float side = (float)(1 - 2 * (int32_t)(words[2 * i + 1] & 1));
        normal[2 * i] = radius * side * (1 - 2 * sine * sine);
        normal[2 * i + 1] = radius * 2 * sine * cosine;
    }
}

/* A step serves four columns, so a value does not depend on how many columns there are. */
static void draw_row(const hb_generator_settings *settings, uint32_t stream, int64_t row, float *values) {
    uint32_t words[BATCH] = {0};
    for (int64_t first = 0; first < settings->cols; first += BATCH) {
        const int64_t count = hb_min(BATCH, settings->cols - first), draws = hb_divide_up(count, 4);
        float normal[BATCH];
        for (int64_t i = 0; i < draws; i++) {
            const hb_random random =
                hb_random_draw(settings->seed, HB_RANDOM_DATA, stream + (uint32_t)(first / 4 + i), row);
            memcpy(&words[4 * i], random.words, sizeof random.words);
        }
        make_normal(words, 2 * draws, normal);
        memcpy(values + first, normal, count * sizeof *values);
    }
}

static hb_status draw(hb_arena *arena, const hb_generator_settings *settings, uint32_t stream,
                      hb_split *split) {
    HB_SCOPED_ARENA(scratch);
    const int64_t rows = split->rows, cols = split->cols;
    const float spread = (float)settings->spread;
    float *centres, *values;
    HB_TRY(HB_NEW(&scratch, centres, settings->classes * cols));
    HB_TRY(HB_NEW(arena, values, rows * cols));
    for (int64_t label = 0; label < settings->classes; label++) {
        draw_row(settings, HB_DRAW_SHARED, label, centres + label * cols);
    }
#pragma omp parallel for if (rows * cols > 1 << 18)
    for (int64_t row = 0; row < rows; row++) {
        const float *centre = centres + split->labels.ids[row] * cols;
        draw_row(settings, stream, row, values + row * cols);
        for (int64_t col = 0; col < cols; col++) {
            values[row * cols + col] += spread * centre[col];
        }
    }
    split->values = values;
    return HB_OK;
}

static hb_status prepare(hb_generator_settings *settings, double *bytes) {
    if (settings->spread < 0 || settings->spread > 1e30) {
        return HB_FAIL(HB_BAD_INPUT, "spread must be from 0 to 1e30");
    }
    const double rows = (double)settings->rows + (double)settings->test + (double)settings->classes;
    *bytes = rows * (double)settings->cols * sizeof(float);
    return HB_OK;
}

const hb_generator hb_blobs = {.name = "blobs",
                               .own_setting = "spread",
                               .defaults = {.cols = 128, .classes = 16, .seed = 1, .spread = 1},
                               .most_cols = HB_MAX_COLUMNS,
                               .prepare = prepare,
                               .draw = draw};
