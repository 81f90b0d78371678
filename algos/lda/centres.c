/* A first guess at each class's mean, from a few rows, so that one pass can find both the means and S_w. */
#include "algos/lda/steps.h"

#include <string.h>

/* All of the first candidates are sampled, so a large class gets many rows and a good centre. A later one is
 * sampled only if it is the first of its class. */
enum { FIRST_CANDIDATES = 64, CANDIDATES_PER_CLASS = 24 };
enum { MOST_HOST_VALUES = 1 << 15 }; /* of centres that are sooner uploaded than gathered on the device */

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

/* Of a class's sampled rows, which must be among the first. A running mean keeps a constant column exact. */
static void average(const sample *drawn, const float *rows, int64_t cols, int32_t label, float *centre) {
    for (int64_t i = 0, count = 0; i < hb_min(drawn->count, FIRST_CANDIDATES); i++) {
        const float *row = rows + i * cols;
        if (drawn->labels[i] == label && count++ == 0) {
            memcpy(centre, row, (size_t)cols * sizeof *row);
        } else if (drawn->labels[i] == label) {
            const double share = 1 / (double)count;
            for (int64_t c = 0; c < cols; c++) {
                centre[c] = (float)(centre[c] + share * ((double)row[c] - centre[c]));
            }
        }
    }
}

/* Counts each class's sampled rows, and gives it one. A class that has none borrows the first. */
static hb_status choose_rows(hb_exec *exec, const sample *drawn, const hb_lda_model *model,
                             int64_t **chosen) {
    HB_TRY(HB_HOST_NEW(exec, *chosen, model->classes));
    for (int64_t label = 0; label < model->classes; label++) {
        (*chosen)[label] = drawn->rows[0];
        model->sizes[label] = 0;
    }
    for (int64_t i = 0; i < drawn->count; i++) {
        (*chosen)[drawn->labels[i]] = drawn->rows[i];
        model->sizes[drawn->labels[i]]++;
    }
    return HB_OK;
}

/* Of many classes, most have one sampled row, which need not pass through the host. */
hb_status hb_lda_sample_centres(hb_exec *exec, hb_rows *points, hb_rows *labels, hb_lda_model *model) {
    const int64_t cols = model->cols, classes = model->classes, row_bytes = cols * (int64_t)sizeof(float);
    const bool on_device = classes * cols > MOST_HOST_VALUES && !hb_rows_are_late(points);
    const hb_operand all = {.rows = points};
    sample drawn;
    int64_t *chosen;
    float *rows;
    HB_TRY(draw_sample(exec, labels, model, &drawn));
    HB_TRY(choose_rows(exec, &drawn, model, &chosen));
    const int64_t first = hb_min(drawn.count, FIRST_CANDIDATES);
    HB_TRY(HB_HOST_NEW(exec, rows, (first + (on_device ? 1 : classes)) * cols));
    float *centres = rows + first * cols;
    HB_TRY(on_device ? hb_rows_fetch_to_device(exec, all, chosen, classes, model->centres)
                     : hb_rows_fetch(exec, all, chosen, classes, centres));
    HB_TRY(hb_rows_fetch(exec, all, drawn.rows, first, rows));
    for (int32_t label = 0; label < classes; label++) {
        if (model->sizes[label] > 1) {
            average(&drawn, rows, cols, label, on_device ? centres : centres + label * cols);
            HB_TRY(on_device ? hb_upload(exec, model->centres + label * cols, centres, row_bytes) : HB_OK);
        }
    }
    HB_TRY(on_device ? HB_OK : hb_upload(exec, model->centres, centres, classes * row_bytes));
    hb_free(exec, rows);
    return HB_OK;
}
