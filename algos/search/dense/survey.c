/* Takes the sample, and chooses zone 0's frame. Outliers must not move it. */
#include "algos/search/dense/survey.h"
#include "core/sort.h"
#include "variants/vectors.h"

#include <string.h>

enum { FEWEST_ROWS = 32, MOST_ROWS = 2048, CENTRING_ROWS = 64, MOST_TRIMMINGS = 4 };
enum { GLIMPSED_COLS = 64, FIRST_GLIMPSED_ROWS = 256 };

static const double share_of_time = 0.02;     /* of the search's, for each of the survey's two costs */
static const double outlier_factor = 100;     /* times the median squared distance from the centre */
static const double largest_factor = 0x1p100; /* keeps scale and shift well inside float32 */

int64_t hb_scattering_step(int64_t count) {
    for (int64_t step = hb_max(1, (int64_t)(0.6180339887 * (double)count));; step++) {
        int64_t a = count, b = step;
        while (b) {
            const int64_t rest = a % b;
            a = b;
            b = rest;
        }
        if (a == 1) {
            return step;
        }
    }
}

/* The survey compares all pairs of the sample, and goes through each row's values a few times. */
static int64_t sample_size(const hb_survey_request *request, int64_t cols, double budget) {
    const double operations = budget / request->costs.survey;
    const double rows = fmin(sqrt(operations), operations / (4 * (double)cols + 256));
    return hb_min(request->workload.count, (int64_t)fmin(fmax(rows, FEWEST_ROWS), MOST_ROWS));
}

/* However small the search, the survey may take as long as a few launches. */
static double first_budget(const hb_survey_request *request) {
    const hb_workload *work = &request->workload;
    const double search = ((double)work->queries + request->costs.row) * (double)work->references +
                          (double)work->queries * request->costs.row;
    return (share_of_time * search + request->costs.launch) * (work->centres ? 3 : 1);
}

HB_VECTORISED static void add_row(double *restrict sum, const float *restrict row, int64_t cols,
                                  double weight) {
#pragma omp simd
    for (int64_t c = 0; c < cols; c++) {
        sum[c] += weight * row[c];
    }
}

HB_VECTORISED static double distance_from(const double *centre, const float *row, int64_t cols) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t c = 0; c < cols; c++) {
        sum += (row[c] - centre[c]) * (row[c] - centre[c]);
    }
    return sum;
}

typedef struct {
    double typical, largest; /* squared distances from the centre */
} spread;

/* The mean of the first rows, taken again without those that lie far from it. */
static spread find_centre(const hb_sample_of_rows *sample, double *centre) {
    const int64_t count = hb_min(sample->count, CENTRING_ROWS), cols = sample->cols;
    double distances[CENTRING_ROWS] = {0}, sorted[CENTRING_ROWS] = {0};
    spread found = {0};
    for (int64_t trimming = 0, kept = count, before = 0; trimming < MOST_TRIMMINGS && kept != before;
         trimming++) {
        memset(centre, 0, (size_t)cols * sizeof *centre);
        for (int64_t r = 0; r < count; r++) {
            if (distances[r] <= outlier_factor * found.typical) {
                add_row(centre, sample->rows + r * cols, cols, 1 / (double)kept);
            }
        }
        for (int64_t r = 0; r < count; r++) {
            sorted[r] = distances[r] = distance_from(centre, sample->rows + r * cols, cols);
        }
        hb_sort_rising(sorted, count);
        int64_t middle = count / 2;
        while (sorted[middle] == 0 && middle + 1 < count) {
            middle++;
        }
        found = (spread){sorted[middle], sorted[count - 1]};
        before = kept;
        for (kept = 0; kept < count && sorted[kept] <= outlier_factor * found.typical;) {
            kept++;
        }
    }
    return found;
}

/* Heavy tails get more headroom, at the price of precision near the centre. */
static float choose_scale(const double *centre, int64_t cols, spread found) {
    double scale = 1, farthest_centre = 1;
    if (found.typical > 0) {
        const double usual = HB_TYPICAL_LENGTH / sqrt(found.typical);
        scale = fmin(usual, fmax(usual / 16, 2 * HB_TYPICAL_LENGTH / sqrt(found.largest)));
    }
    for (int64_t c = 0; c < cols; c++) {
        farthest_centre = fabs(centre[c]) > farthest_centre ? fabs(centre[c]) : farthest_centre;
    }
    return ldexpf(1, ilogb(fmax(fmin(scale, largest_factor / farthest_centre), 1 / largest_factor)));
}

/* Returns the squared length. */
HB_VECTORISED static float move_into_frame(float *restrict row, const float *restrict shift, float scale,
                                           int64_t cols) {
    float length = 0;
#pragma omp simd reduction(+ : length)
    for (int64_t c = 0; c < cols; c++) {
        row[c] = row[c] * scale - shift[c];
        length += row[c] * row[c];
    }
    return length;
}

static hb_status fetch_sample(hb_exec *exec, const hb_workload *work, hb_sample_of_rows *sample) {
    const int64_t step = hb_scattering_step(work->count);
    int64_t indices[MOST_ROWS];
    for (int64_t i = 0; i < sample->count; i++) {
        indices[i] = work->first + (int64_t)((__int128)i * step % work->count);
    }
    HB_TRY(HB_HOST_NEW(exec, sample->rows, sample->count * sample->cols));
    HB_TRY(HB_HOST_NEW(exec, sample->lengths, sample->count));
    const hb_operand middle = {.rows = work->typical,
                               .first_column = (hb_rows_shape(work->typical)->width - sample->cols) / 2,
                               .columns = sample->cols};
    return hb_rows_fetch(exec, middle, indices, sample->count, sample->rows);
}

static int64_t surveyed_cols(const hb_survey_request *request) {
    return request->glimpse ? GLIMPSED_COLS : hb_rows_shape(request->workload.typical)->width;
}

static hb_status survey_sample(hb_exec *exec, const hb_survey_request *request, int64_t size,
                               hb_survey *survey) {
    const int64_t cols = surveyed_cols(request), stride = hb_shift_stride(cols);
    hb_sample_of_rows sample = {.count = size, .cols = cols};
    double *centre;
    HB_TRY(fetch_sample(exec, &request->workload, &sample));
    HB_TRY(HB_HOST_NEW(exec, centre, cols));
    HB_TRY(HB_HOST_NEW(exec, survey->shifts, hb_min(HB_MOST_ZONES, sample.count + 1) * stride));

    const float scale = choose_scale(centre, cols, find_centre(&sample, centre));
    for (int64_t c = 0; c < stride; c++) {
        survey->shifts[c] = c < cols ? (float)(centre[c] * scale) : 0;
    }
    survey->zone_count = 1;
    survey->listed_share = 1;
    survey->common_rows = survey->crowded = false;
    survey->zones[0] =
        (hb_zone){scale, INFINITY, 0, (int32_t)hb_round_up(request->workload.references, request->group)};
    for (int64_t r = 0; r < sample.count; r++) {
        sample.lengths[r] = move_into_frame(sample.rows + r * cols, survey->shifts, scale, cols);
    }
    HB_TRY(hb_add_zones(exec, request, &sample, survey));
    hb_free(exec, centre);
    hb_free(exec, sample.rows);
    hb_free(exec, sample.lengths);
    return HB_OK;
}

/* Most data has no crowds, and a small sample shows that. Where it shows some, a larger one finds more. */
hb_status hb_take_survey(hb_exec *exec, const hb_survey_request *request, hb_survey *survey) {
    const hb_workload *work = &request->workload;
    const int64_t cols = surveyed_cols(request),
                  affordable = sample_size(request, cols, first_budget(request)),
                  size = request->glimpse ? hb_min(affordable, FIRST_GLIMPSED_ROWS) : affordable;
    HB_TRY(survey_sample(exec, request, size, survey));
    const double unzoned_pairs = survey->unzoned * (double)work->queries * (double)work->references;
    const int64_t larger =
        request->glimpse && survey->crowded
            ? affordable
            : hb_min(sample_size(request, cols, request->second_look * unzoned_pairs), MOST_ROWS / 2);
    if (larger < 2 * size) {
        return HB_OK;
    }
    hb_free(exec, survey->shifts);
    return survey_sample(exec, request, larger, survey);
}
