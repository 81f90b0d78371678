/* Chooses the frame from a few evenly spaced rows. Any frame gives the right answer; a good one keeps the
 * filter tight. So outliers must not move it. */
#include "algos/search/dense/filter.h"
#include "core/sort.h"

#include <string.h>

enum { SAMPLED_ROWS = 64, TRIMMINGS = 3 };

static const double outlier_factor = 100;     /* times the median squared distance from the centre */
static const double typical_norm = 64;        /* leaves float16 room for rows 500 times as far out */
static const double largest_factor = 0x1p100; /* keeps scale and shift well inside float32 */

typedef struct {
    float *rows;
    int64_t count, cols;
    double *centre;
    double distances[SAMPLED_ROWS]; /* squared, from the centre */
} row_sample;

/* Moves the centre to the mean of the rows within `reach`, and returns a typical squared distance from it. */
static double centre_on(row_sample *sample, double reach) {
    memset(sample->centre, 0, (size_t)sample->cols * sizeof *sample->centre);
    double kept = 0;
    for (int64_t r = 0; r < sample->count; r++) {
        const double weight = sample->distances[r] <= reach;
        kept += weight;
        for (int64_t c = 0; c < sample->cols; c++) {
            sample->centre[c] += weight * sample->rows[r * sample->cols + c];
        }
    }
    for (int64_t c = 0; c < sample->cols; c++) {
        sample->centre[c] /= kept;
    }
    double sorted[SAMPLED_ROWS] = {0};
    for (int64_t r = 0; r < sample->count; r++) {
        for (int64_t c = 0; c < sample->cols; c++) {
            const double difference = sample->rows[r * sample->cols + c] - sample->centre[c];
            sorted[r] += difference * difference;
        }
        sample->distances[r] = sorted[r];
    }
    hb_sort_rising(sorted, sample->count);
    int64_t typical = sample->count / 2;
    while (sorted[typical] == 0 && typical + 1 < sample->count) {
        typical++;
    }
    return sorted[typical];
}

static float choose_scale(const row_sample *sample, double distance_squared) {
    double scale = distance_squared > 0 ? typical_norm / sqrt(distance_squared) : 1;
    for (int64_t c = 0; c < sample->cols; c++) {
        scale = fmin(scale, largest_factor / fmax(1, fabs(sample->centre[c])));
    }
    return ldexpf(1, ilogb(fmax(scale, 1 / largest_factor)));
}

hb_status hb_choose_frame(hb_exec *exec, hb_rows *typical, hb_frame *frame) {
    const hb_shape *shape = hb_rows_shape(typical);
    row_sample sample = {.count = hb_min(SAMPLED_ROWS, shape->total), .cols = shape->width};
    int64_t indices[SAMPLED_ROWS];
    for (int64_t i = 0; i < sample.count; i++) {
        indices[i] = (int64_t)((__int128)shape->total * i / sample.count);
    }
    HB_TRY(HB_HOST_NEW(exec, sample.rows, sample.count * sample.cols));
    HB_TRY(HB_HOST_NEW(exec, sample.centre, sample.cols));
    HB_TRY(hb_rows_fetch(exec, (hb_operand){.rows = typical}, indices, sample.count, sample.rows));

    double distance_squared = 0;
    for (int trimming = 0; trimming < TRIMMINGS; trimming++) {
        distance_squared = centre_on(&sample, outlier_factor * distance_squared);
    }
    const float scale = choose_scale(&sample, distance_squared);
    float *host_shift = sample.rows, *shift;
    for (int64_t c = 0; c < sample.cols; c++) {
        host_shift[c] = (float)(sample.centre[c] * scale);
    }
    HB_TRY(HB_DEVICE_NEW(exec, shift, sample.cols));
    HB_TRY(hb_upload(exec, shift, host_shift, sample.cols * (int64_t)sizeof *shift));
    hb_free(exec, sample.rows);
    hb_free(exec, sample.centre);
    *frame = (hb_frame){shift, scale, sample.cols};
    return HB_OK;
}
