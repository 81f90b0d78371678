/* The `noise` generator: uniform values, in which all rows are about equally far apart. */
#include "datasets/generators/kind.h"

static hb_status draw(hb_arena *arena, const hb_generator_settings *settings, uint32_t stream,
                      hb_split *split) {
    const int64_t rows = split->rows, cols = split->cols;
    float *values;
    HB_TRY(HB_NEW(arena, values, rows * cols));
#pragma omp parallel for if (rows * cols > 1 << 18)
    for (int64_t row = 0; row < rows; row++) {
        const hb_row_key key = hb_row_key_of(settings, stream, row);
        for (int64_t first = 0; first < cols; first += 4) {
            const hb_random random = hb_draw_for_row(settings, key, (uint32_t)(first / 4));
            for (int64_t i = 0; i < hb_min(4, cols - first); i++) {
                values[row * cols + first + i] = hb_word_uniform(random.words[i]);
            }
        }
    }
    split->values = values;
    return HB_OK;
}

static hb_status prepare(hb_generator_settings *settings, double *bytes) {
    *bytes = hb_dense_bytes(settings, 0);
    return HB_OK;
}

const hb_generator hb_noise = {.name = "noise",
                               .own_settings = "",
                               .defaults = {.cols = 128, .classes = 2},
                               .most_cols = HB_MAX_COLUMNS,
                               .prepare = prepare,
                               .draw = draw};
