/* The `curve` generator: noisy points along one smooth closed curve. Each class is an arc of it. */
#include "datasets/generators/kind.h"

/* A column is a Fourier series in the angle along the curve, with random coefficients. */
enum { HARMONICS = 4, TERMS = 2 * HARMONICS };

/* The cosine and sine of each multiple of an angle, over that multiple. The angle is a share of a turn. */
static void evaluate_terms(float turn, float terms[TERMS]) {
    float sine, cosine;
    hb_series_sincos((turn - 0.5F) * (float)M_PI_2, &sine, &cosine);
    for (int doubling = 0; doubling < 2; doubling++) {
        const float doubled = 2 * sine * cosine;
        cosine = 1 - 2 * sine * sine;
        sine = doubled;
    }
    float x = 1, y = 0;
    for (int multiple = 1; multiple <= HARMONICS; multiple++) {
        const float turned = x * cosine - y * sine;
        y = x * sine + y * cosine;
        x = turned;
        *terms++ = x / (float)multiple;
        *terms++ = y / (float)multiple;
    }
}

static void draw_row(const hb_generator_settings *settings, const float *coefficients, hb_row_key key,
                     int32_t label, float *values) {
    const int64_t cols = settings->cols;
    const double along = hb_word_uniform(hb_draw_for_row(settings, key, HB_DRAW_PLACE).words[0]);
    float terms[TERMS];
    evaluate_terms((float)((label + along) / (double)settings->classes), terms);
    hb_draw_normals(settings->seed, key.stream, key.row, cols, values);
    for (int term = 0; term < TERMS; term++) {
        const float weight = (float)settings->spread * terms[term];
#pragma omp simd
        for (int64_t col = 0; col < cols; col++) {
            values[col] += weight * coefficients[term * cols + col];
        }
    }
}

static hb_status draw(hb_arena *arena, const hb_generator_settings *settings, uint32_t stream,
                      hb_split *split) {
    HB_SCOPED_ARENA(scratch);
    const int64_t rows = split->rows, cols = split->cols;
    float *coefficients, *values;
    HB_TRY(HB_NEW(&scratch, coefficients, TERMS * cols));
    HB_TRY(HB_NEW(arena, values, rows * cols));
    for (int term = 0; term < TERMS; term++) {
        hb_draw_normals(settings->seed, HB_DRAW_SHARED, term, cols, coefficients + term * cols);
    }
#pragma omp parallel for if (rows * cols > 1 << 18)
    for (int64_t row = 0; row < rows; row++) {
        draw_row(settings, coefficients, hb_row_key_of(settings, stream, row), split->labels.ids[row],
                 values + row * cols);
    }
    split->values = values;
    return HB_OK;
}

static hb_status prepare(hb_generator_settings *settings, double *bytes) {
    *bytes = hb_dense_bytes(settings, TERMS);
    return HB_OK;
}

const hb_generator hb_curve = {.name = "curve",
                               .own_settings = "spread, ",
                               .defaults = {.cols = 128, .classes = 16, .spread = 100},
                               .most_cols = HB_MAX_COLUMNS,
                               .prepare = prepare,
                               .draw = draw};
