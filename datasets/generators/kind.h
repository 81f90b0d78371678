/* What each kind of generator is given, and must provide. */
#pragma once

#include "datasets/generators/draws.h"
#include "datasets/split.h"

enum { HB_MOST_TAIL_DEGREES = 64 };

/* docs/data.md says what each means. */
typedef struct {
    int64_t rows, cols, classes, seed, test;
    double unequal, duplicates;
    int64_t originals;
    double spread, widths, decay, skew, scales, ones;
    int64_t tails, unit;
    int64_t nonzeros; /* -1 if not given */
} hb_generator_settings;

typedef struct {
    const char *name;
    const char *own_settings; /* beside those that all generators have, each followed by ", " */
    hb_generator_settings defaults;
    int64_t most_cols;

    /* Completes the settings, and says how much memory the values will take. */
    hb_status (*prepare)(hb_generator_settings *settings, double *bytes);

    /* Gives values to a split that has its shape and labels. `stream` is HB_DRAW_TRAIN or HB_DRAW_TEST. */
    hb_status (*draw)(hb_arena *arena, const hb_generator_settings *settings, uint32_t stream,
                      hb_split *split);
} hb_generator;

extern const hb_generator hb_blobs, hb_curve, hb_noise, hb_topics;

/* What a row's draws are keyed on. */
typedef struct {
    uint32_t stream;
    int64_t row;
} hb_row_key;

/* A duplicate has the key of one of the first training rows, and so gets that row's class and values. */
static inline hb_row_key hb_row_key_of(const hb_generator_settings *settings, uint32_t stream, int64_t row) {
    if (settings->duplicates > 0 && (stream == HB_DRAW_TEST || row >= settings->originals)) {
        const hb_random random = hb_random_draw(settings->seed, HB_RANDOM_DATA, stream + HB_DRAW_CLASS, row);
        if (hb_word_uniform(random.words[1]) < settings->duplicates) {
            return (hb_row_key){HB_DRAW_TRAIN,
                                (int64_t)((uint64_t)random.words[2] * settings->originals >> 32)};
        }
    }
    return (hb_row_key){stream, row};
}

static inline hb_random hb_draw_for_row(const hb_generator_settings *settings, hb_row_key key,
                                        uint32_t step) {
    return hb_random_draw(settings->seed, HB_RANDOM_DATA, key.stream + step, key.row);
}

/* The bytes of dense training and test rows, and of `more` rows besides. */
static inline double hb_dense_bytes(const hb_generator_settings *settings, int64_t more) {
    return ((double)settings->rows + (double)settings->test + (double)more) * (double)settings->cols *
           sizeof(float);
}
