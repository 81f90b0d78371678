/* The `blobs` generator: Gaussian clouds round random centres, which further settings bend into the shapes
 * of real data. */
#include "datasets/generators/kind.h"

/* What all rows have in common. */
typedef struct {
    const hb_generator_settings *settings;
    float *centres, *widths;  /* for each class */
    float *spectrum, *scales; /* for each column */
    float deviation;          /* of a value, taken over all classes */
    float threshold;          /* above which a value becomes a one */
} blob_model;

static hb_status make_model(hb_arena *arena, const hb_generator_settings *settings, blob_model *model) {
    const int64_t cols = settings->cols;
    *model = (blob_model){.settings = settings};
    HB_TRY(HB_NEW(arena, model->centres, settings->classes * cols));
    HB_TRY(HB_NEW(arena, model->widths, settings->classes));
    HB_TRY(HB_NEW(arena, model->spectrum, cols));
    HB_TRY(HB_NEW(arena, model->scales, cols));
    for (int64_t label = 0; label < settings->classes; label++) {
        float normal;
        hb_draw_normals(settings->seed, HB_DRAW_SHARED, label, cols, model->centres + label * cols);
        hb_draw_normals(settings->seed, HB_DRAW_SHARED + HB_DRAW_SCALE, label, 1, &normal);
        model->widths[label] = hb_series_exp((float)settings->widths * normal);
    }
    double variance = 0;
    for (int64_t col = 0; col < cols; col++) {
        const hb_random random = hb_draw_for_row(settings, (hb_row_key){HB_DRAW_SHARED, col}, HB_DRAW_PLACE);
        model->scales[col] =
            hb_series_exp((float)(settings->scales * M_LN10) * hb_word_uniform(random.words[0]));
        model->spectrum[col] = hb_series_exp((float)(-settings->decay / 2) * hb_series_log((float)(col + 1)));
        variance += (double)model->spectrum[col] * model->spectrum[col] / (double)cols;
    }
    model->deviation = (float)sqrt(variance * (1 + settings->spread * settings->spread));
    model->threshold = model->deviation * (float)hb_normal_threshold(settings->ones);
    return HB_OK;
}

/* The factor that turns a normal row into one of Student's t distribution. */
static float tail_factor(const hb_generator_settings *settings, hb_row_key key) {
    float normals[HB_MOST_TAIL_DEGREES], square = 1e-12F;
    hb_draw_normals(settings->seed, key.stream + HB_DRAW_SCALE, key.row, settings->tails, normals);
    for (int64_t i = 0; i < settings->tails; i++) {
        square += normals[i] * normals[i];
    }
    return sqrtf((float)settings->tails / square);
}

/* A fixed rotation, so that the principal axes are not the columns: the butterflies of Walsh and Hadamard's
   transform, without those that would reach past the last column. */
static void rotate(float *values, int64_t cols) {
    for (int64_t stride = 1; stride < cols; stride *= 2) {
        for (int64_t first = 0; first + stride < cols; first += 2 * stride) {
            float *left = values + first, *right = left + stride;
            const int64_t pairs = hb_min(stride, cols - first - stride);
#pragma omp simd
            for (int64_t i = 0; i < pairs; i++) {
                const float sum = left[i] + right[i], difference = left[i] - right[i];
                left[i] = sum * (float)M_SQRT1_2;
                right[i] = difference * (float)M_SQRT1_2;
            }
        }
    }
}

static void multiply(float *values, const float *factors, int64_t cols) {
#pragma omp simd
    for (int64_t col = 0; col < cols; col++) {
        values[col] *= factors[col];
    }
}

static void make_unit(float *values, int64_t cols) {
    double square = 0;
    for (int64_t col = 0; col < cols; col++) {
        square += (double)values[col] * values[col];
    }
    const double factor = square > 0 ? 1 / sqrt(square) : 1;
    for (int64_t col = 0; col < cols; col++) {
        values[col] = (float)(values[col] * factor);
    }
}

static void reshape(const blob_model *model, float *values) {
    const hb_generator_settings *settings = model->settings;
    const int64_t cols = settings->cols;
    if (settings->decay > 0) {
        multiply(values, model->spectrum, cols);
        rotate(values, cols);
    }
    if (settings->ones > 0) {
        for (int64_t col = 0; col < cols; col++) {
            values[col] = (float)(values[col] > model->threshold);
        }
    }
    if (settings->skew > 0) {
        const float factor = (float)settings->skew / model->deviation;
#pragma omp simd
        for (int64_t col = 0; col < cols; col++) {
            values[col] = hb_series_exp(factor * values[col]);
        }
    }
    if (settings->scales > 0) {
        multiply(values, model->scales, cols);
    }
    if (settings->unit) {
        make_unit(values, cols);
    }
}

static void draw_row(const blob_model *model, hb_row_key key, int32_t label, float *values) {
    const hb_generator_settings *settings = model->settings;
    const int64_t cols = settings->cols;
    const float *centre = model->centres + label * cols, spread = (float)settings->spread;
    const float width = model->widths[label] * (settings->tails ? tail_factor(settings, key) : 1);
    hb_draw_normals(settings->seed, key.stream, key.row, cols, values);
#pragma omp simd
    for (int64_t col = 0; col < cols; col++) {
        values[col] = width * values[col] + spread * centre[col];
    }
    reshape(model, values);
}

static hb_status draw(hb_arena *arena, const hb_generator_settings *settings, uint32_t stream,
                      hb_split *split) {
    HB_SCOPED_ARENA(scratch);
    const int64_t rows = split->rows, cols = split->cols;
    blob_model model;
    float *values;
    HB_TRY(make_model(&scratch, settings, &model));
    HB_TRY(HB_NEW(arena, values, rows * cols));
#pragma omp parallel for if (rows * cols > 1 << 18)
    for (int64_t row = 0; row < rows; row++) {
        draw_row(&model, hb_row_key_of(settings, stream, row), split->labels.ids[row], values + row * cols);
    }
    split->values = values;
    return HB_OK;
}

static hb_status prepare(hb_generator_settings *settings, double *bytes) {
    if (settings->ones > 0 && settings->skew > 0) {
        return HB_FAIL(HB_BAD_INPUT, "give ones or skew, not both");
    }
    if (settings->scales > 0 && settings->spread > 1e20) {
        return HB_FAIL(HB_BAD_INPUT, "with scales, spread must be from 0 to 1e20");
    }
    *bytes = hb_dense_bytes(settings, settings->classes + 2);
    return HB_OK;
}

const hb_generator hb_blobs = {.name = "blobs",
                               .own_settings = "spread, widths, tails, decay, ones, skew, scales, unit, ",
                               .defaults = {.cols = 128, .classes = 16, .spread = 1},
                               .most_cols = HB_MAX_COLUMNS,
                               .prepare = prepare,
                               .draw = draw};
