#include "datasets/blobs.h"

#include "core/number.h"
#include "core/random.h"
#include "datasets/buffer.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    int64_t rows, cols, classes, seed, test;
    double spread;
} blobs_settings;

/* A draw's step is one of these plus the number of its group of four columns, and its index is the row. So a
   value depends on neither the threads nor the number of rows or columns. */
enum { CENTRES = 0, TRAIN = 1 << 28, TEST = 2 << 28, CLASS_OF_ROW = 1 << 27 };

enum { BATCH = 256, MAX_CLASSES = 1 << 24 };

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

static void draw_row(const blobs_settings *settings, uint32_t stream, int64_t row, float *values) {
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

static hb_status draw_split(hb_arena *arena, const blobs_settings *settings, const float *centres,
                            uint32_t stream, hb_split *split) {
    const int64_t rows = split->rows, cols = split->cols;
    const float spread = (float)settings->spread;
    float *values;
    HB_TRY(HB_NEW(arena, values, rows * cols));
    HB_TRY(HB_NEW(arena, split->labels.ids, rows));
#pragma omp parallel for if (rows * cols > 1 << 18)
    for (int64_t row = 0; row < rows; row++) {
        const hb_random random = hb_random_draw(settings->seed, HB_RANDOM_DATA, stream + CLASS_OF_ROW, row);
        const int32_t label = (int32_t)((uint64_t)random.words[0] * settings->classes >> 32);
        split->labels.ids[row] = label;
        draw_row(settings, stream, row, values + row * cols);
        for (int64_t col = 0; col < cols; col++) {
            values[row * cols + col] += spread * centres[label * cols + col];
        }
    }
    split->values = values;
    return HB_OK;
}

static hb_status set(blobs_settings *settings, const char *name, const char *text) {
    const struct {
        const char *name;
        int64_t *value;
    } counts[] = {{"rows", &settings->rows},
                  {"cols", &settings->cols},
                  {"classes", &settings->classes},
                  {"seed", &settings->seed},
                  {"test", &settings->test}};
    for (size_t i = 0; i < HB_COUNT(counts); i++) {
        if (strcmp(name, counts[i].name) == 0) {
            return hb_parse_count(text, counts[i].value);
        }
    }
    if (strcmp(name, "spread") == 0) {
        return hb_parse_real(text, &settings->spread);
    }
    return HB_FAIL(HB_BAD_INPUT, "no such setting; blobs has rows, cols, classes, spread, seed and test");
}

static hb_status parse(const char *text, blobs_settings *settings) {
    HB_SCOPED_ARENA(scratch);
    char *rest;
    HB_TRY(hb_arena_printf(&scratch, &rest, "%s", text));
    strsep(&rest, ":");
    while (rest && *rest) {
        char *value = strsep(&rest, ",");
        const char *name = strsep(&value, "=");
        name += strspn(name, " ");
        HB_TRY(hb_about(name, set(settings, name, value ? value : "")));
    }
    return HB_OK;
}

static hb_status check(const blobs_settings *settings) {
    if (settings->rows < 1) {
        return HB_FAIL(HB_BAD_INPUT, "rows must be 1 or more");
    }
    if (settings->cols < 1 || settings->cols > HB_MAX_COLUMNS) {
        return HB_FAIL(HB_BAD_INPUT, "cols must be from 1 to %d", HB_MAX_COLUMNS);
    }
    if (settings->classes < 1 || settings->classes > MAX_CLASSES) {
        return HB_FAIL(HB_BAD_INPUT, "classes must be from 1 to %d", MAX_CLASSES);
    }
    if (settings->spread < 0 || settings->spread > 1e30) {
        return HB_FAIL(HB_BAD_INPUT, "spread must be from 0 to 1e30");
    }
    const double rows = (double)settings->rows + (double)settings->test + (double)settings->classes;
    return hb_check_memory(rows * (double)(settings->cols + 1) * sizeof(float));
}

hb_status hb_blobs_generate(hb_arena *arena, const char *text, const hb_dataset_request *request,
                            hb_split *train, hb_split *test) {
    blobs_settings settings = {.rows = request->default_rows ? request->default_rows : 10000,
                               .cols = 128,
                               .classes = 16,
                               .spread = 1,
                               .seed = 1};
    HB_TRY(parse(text, &settings));
    settings.cols = request->cols ? request->cols : settings.cols;
    HB_TRY(check(&settings));

    HB_SCOPED_ARENA(scratch);
    float *centres;
    const char **names;
    HB_TRY(HB_NEW(&scratch, centres, settings.classes * settings.cols));
    HB_TRY(HB_NEW(arena, names, settings.classes));
    for (int64_t label = 0; label < settings.classes; label++) {
        char *name;
        HB_TRY(hb_arena_printf(arena, &name, "%" PRId64, label));
        names[label] = name;
        draw_row(&settings, CENTRES, label, centres + label * settings.cols);
    }
    *train = *test = (hb_split){.format = "generator",
                                .cols = settings.cols,
                                .labels = {.names = names, .name_count = (int32_t)settings.classes}};
    train->rows = settings.rows;
    test->rows = settings.test;
    HB_TRY(draw_split(arena, &settings, centres, TRAIN, train));
    return test->rows ? draw_split(arena, &settings, centres, TEST, test) : HB_OK;
}
