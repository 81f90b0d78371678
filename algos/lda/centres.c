/* A first guess at each class's mean, from a few rows, so that one pass can find both the means and S_w. */
#include "algos/lda/steps.h"

#include <string.h>

/* All of the first candidates are sampled, so a large class gets many rows and a good centre. A later one is
 * sampled only if it is the first of its class. */
enum { FIRST_CANDIDATES = 64, CANDIDATES_PER_CLASS = 24 };

typedef struct {
    int64_t count, *rows;
    int32_t *labels;
} sample;

/* Multiples of the golden ratio cover sorted rows evenly, and keep step with no period in the classes. */
static hb_status draw_sample(hb_exec *exec, hb_rows *labels, const hb_lda_model *model, sample *drawn) {
    const int64_t candidates = hb_min(model->rows, FIRST_CANDIDATES + CANDIDATES_PER_CLASS * model->classes);
    bool *seen;
    HB_TRY(HB_HOST_NEW(exec, drawn->rows, candidates));
    HB_TRY(HB_HOST_NEW(exec, drawn->labels, candidates));
    HB_TRY(HB_HOST_NEW(exec, seen, model->classes));
    memset(seen, 0, (size_t)model->classes * sizeof *seen);
    for (int64_t i = 0; i < candidates; i++) {
        const uint64_t fraction = (uint64_t)i * UINT64_C(0x9e3779b97f4a7c15);
        drawn->rows[i] = (int64_t)((unsigned __int128)fraction * (uint64_t)model->rows >> 64);
    }
    HB_TRY(hb_rows_fetch(exec, (hb_operand){.rows = labels}, drawn->rows, candidates, drawn->labels));
    drawn->count = 0;
    for (int64_t i = 0; i < candidates; i++) {
        if (i < FIRST_CANDIDATES || !seen[drawn->labels[i]]) {
            seen[drawn->labels[i]] = true;
            drawn->rows[drawn->count] = drawn->rows[i];
            drawn->labels[drawn->count++] = drawn->labels[i];
        }
    }
    return HB_OK;
}

/* A running mean keeps a constant column exact. A class that the sample lacks borrows its first row. */
hb_status hb_lda_sample_centres(hb_exec *exec, hb_rows *points, hb_rows *labels, hb_lda_model *model) {
    const int64_t cols = model->cols;
    sample drawn;
    float *rows, *centres;
    HB_TRY(draw_sample(exec, labels, model, &drawn));
    HB_TRY(HB_HOST_NEW(exec, rows, (drawn.count + model->classes) * cols));
    HB_TRY(hb_rows_fetch(exec, (hb_operand){.rows = points}, drawn.rows, drawn.count, rows));
    centres = rows + drawn.count * cols;
    memset(model->sizes, 0, (size_t)model->classes * sizeof *model->sizes);
    for (int64_t i = 0; i < drawn.count; i++) {
        const float *row = rows + i * cols;
        float *centre = centres + drawn.labels[i] * cols;
        const double share = 1 / ++model->sizes[drawn.labels[i]];
        if (share == 1) {
            memcpy(centre, row, (size_t)cols * sizeof *row);
            continue;
        }
        for (int64_t c = 0; c < cols; c++) {
            centre[c] = (float)(centre[c] + share * ((double)row[c] - centre[c]));
        }
    }
    for (int64_t label = 0; label < model->classes; label++) {
        if (model->sizes[label] == 0) {
            memcpy(centres + label * cols, rows, (size_t)cols * sizeof *rows);
        }
    }
    HB_TRY(hb_upload(exec, model->centres, centres, model->classes * cols * (int64_t)sizeof *centres));
    hb_free(exec, rows);
    return HB_OK;
}
