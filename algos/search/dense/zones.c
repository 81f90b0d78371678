/* Finds the tight clusters and the identical rows in a sample, and keeps those that repay their cost.
 *
 * A *crowd* is a row of the sample with others that are close to it, compared with its distance from the
 * centre. The tightest crowds are found first. Most data has none, and a *sketch* of each row in a few
 * columns shows that cheaply: it keeps distances roughly as they are. */
#include "algos/search/dense/survey.h"
#include "variants/vectors.h"

#include <string.h>

enum {
    LEAST_CROWD = 3,
    LEAST_PIECE_QUERIES = 512,
    MOST_REFUSALS = 4,
    ABANDON_COLS = 32,
    MOST_COLS = 1 << 17
};

static const float closeness[] = {0, 1.0f / 256, 1.0f / 32, 1.0f / 4}; /* 0 finds identical rows */
static const float sketch_allowance = 3;    /* how much longer a squared distance may look in the sketch */
static const float most_magnification = 64; /* of a zone's scale over zone 0's, so that all rows still fit */

typedef struct {
    const hb_survey_request *request;
    const hb_sample_of_rows *sample;
    hb_survey *survey;
    float *sketches;  /* a column at a time */
    float *gaps;      /* each row's least squared distance to a later one, by the sketches */
    float *distances; /* from the row in hand, likewise */
    float *centre;
    int32_t *crowd, *near;
    bool *taken;
    int refusals;   /* of zones whose lists had no room */
    double gain;    /* of the zones so far */
    double zoned;   /* the share of the sample in them */
    bool close;     /* some rows are close, but not identical */
    double repeats; /* the share of all pairs of rows that are identical, and not common */
} explorer;

HB_VECTORISED static float distance_in_frame(const float *row, const float *shift, float scale, int64_t cols,
                                             float most) {
    float sum = 0;
    for (int64_t first = 0, run = ABANDON_COLS; first < cols; first += run, run *= 2) {
        const int64_t end = hb_min(first + run, cols);
#pragma omp simd reduction(+ : sum)
        for (int64_t c = first; c < end; c++) {
            sum += (row[c] * scale - shift[c]) * (row[c] * scale - shift[c]);
        }
        if (!(sum <= most)) {
            return INFINITY;
        }
    }
    return sum;
}

float hb_distance_in_frame(const float *row, const float *shift, float scale, int64_t cols, float most) {
    return distance_in_frame(row, shift, scale, cols, most);
}

/* Folds the columns together, each with a sign of its own. */
HB_VECTORISED static void sketch_rows(const hb_sample_of_rows *sample, float *signs, float *sketches) {
    const int64_t cols = sample->cols;
    for (int64_t c = 0; c < cols; c++) {
        signs[c] = (uint32_t)((uint64_t)c * (uint64_t)c * 0x9e3779b9U) >> 31 ? -1.0f : 1.0f;
    }
    for (int64_t r = 0; r < sample->count; r++) {
        const float *row = sample->rows + r * cols;
        float sketch[HB_SKETCH_COLS] = {0};
        int64_t c = 0;
        for (; c + HB_SKETCH_COLS <= cols; c += HB_SKETCH_COLS) {
#pragma omp simd
            for (int i = 0; i < HB_SKETCH_COLS; i++) {
                sketch[i] += signs[c + i] * row[c + i];
            }
        }
        for (int i = 0; i < HB_SKETCH_COLS; i++) {
            sketches[i * sample->count + r] = sketch[i] + (c + i < cols ? signs[c + i] * row[c + i] : 0);
        }
    }
}

/* Fills `distances` from row `first` on, and returns the least. */
HB_VECTORISED static float compare_sketches(const explorer *state, int64_t row, int64_t first) {
    const int64_t count = state->sample->count;
    const float *sketches = state->sketches;
    float *distances = state->distances, own[HB_SKETCH_COLS], least = INFINITY;
    for (int i = 0; i < HB_SKETCH_COLS; i++) {
        own[i] = sketches[i * count + row];
    }
#pragma omp simd reduction(min : least)
    for (int64_t other = first; other < count; other++) {
        float sum = 0;
#pragma GCC unroll 8
        for (int i = 0; i < HB_SKETCH_COLS; i++) {
            sum += (sketches[i * count + other] - own[i]) * (sketches[i * count + other] - own[i]);
        }
        distances[other] = sum;
        least = sum < least ? sum : least;
    }
    return least;
}

/* Lists in `near` the rows that the sketches allow within this squared distance of the row in hand. */
static int64_t list_near(const explorer *state, float most) {
    int64_t count = 0;
    for (int32_t other = 0; other < state->sample->count; other++) {
        state->near[count] = other;
        count += state->distances[other] <= sketch_allowance * most;
    }
    return count;
}

/* A row's squared distance from a point, or any greater value if that exceeds `most`. */
static float distance_within(const explorer *state, const float *point, int64_t other, float most) {
    const int64_t cols = state->sample->cols;
    const float *row = state->sample->rows + other * cols;
    if (cols > HB_SKETCH_COLS) {
        return hb_distance_in_frame(row, point, 1, cols, most);
    }
    float sum = 0;
    for (int64_t c = 0; c < cols; c++) {
        sum += (row[c] - point[c]) * (row[c] - point[c]);
    }
    return sum;
}

static int64_t gather_crowd(const explorer *state, int64_t leader, float reach) {
    const float *own = state->sample->rows + leader * state->sample->cols, most = reach * reach;
    int64_t size = 0;
    compare_sketches(state, leader, 0);
    for (int64_t i = 0, count = list_near(state, most); i < count; i++) {
        const int32_t other = state->crowd[size] = state->near[i];
        size += !state->taken[other] && distance_within(state, own, other, most) <= most;
    }
    return size;
}

typedef struct {
    float farthest; /* of a crowd's rows from its centre */
    float typical;  /* half the mean squared distance between two of them */
} extent;

/* Also sets the centre. */
HB_VECTORISED static extent centre_crowd(const explorer *state, int64_t size) {
    const int64_t cols = state->sample->cols;
    float *centre = state->centre, farthest = 0, sum = 0;
    memset(centre, 0, (size_t)cols * sizeof *centre);
    for (int64_t i = 0; i < size; i++) {
        const float *row = state->sample->rows + state->crowd[i] * cols, weight = 1 / (float)size;
#pragma omp simd
        for (int64_t c = 0; c < cols; c++) {
            centre[c] += weight * row[c];
        }
    }
    for (int64_t i = 0; i < size; i++) {
        const float *row = state->sample->rows + state->crowd[i] * cols;
        const float squared = hb_distance_in_frame(row, centre, 1, cols, FLT_MAX);
        farthest = fmaxf(farthest, squared);
        sum += squared;
    }
    return (extent){sqrtf(farthest), sum / (float)(size - 1)};
}

/* The logarithm of the share of a normal cloud's squared distances that are below `ratio` times their mean.
 * It is half of Chernoff's bound, which is near enough in few columns and in many. */
static double log_share_below(double ratio, double cols) {
    return ratio < 1 ? cols / 2 * (log(ratio) + 1 - ratio) - M_LN2 : -M_LN2 / ratio;
}

/* Roughly what share of a crowd's references would pass zone 0's filter, beyond the share that is wanted. */
static double confusion(const explorer *state, float length, float typical, double wanted) {
    const hb_survey_request *request = state->request;
    const double cols = (double)hb_rows_shape(request->workload.typical)->width, log_wanted = log(wanted);
    double nearest = 1; /* the last wanted one's estimate, over the typical one */
    double factor = 0x1p-8;
    for (int halving = 0; halving < 11; halving++, factor = sqrt(factor)) {
        nearest *= log_share_below(nearest * factor, cols) > log_wanted ? factor : 1;
    }
    const hb_filter filter = {
        request->errors, {length, length * request->rounding}, length, request->rounding};
    const float threshold = hb_threshold_for_rivals(&filter, (float)nearest * typical);
    return exp(log_share_below(threshold / typical, cols)) - exp(log_share_below(nearest, cols));
}

/* The rows that are tested against the zones in one search. Queries that stay are tested only once. */
static double probed_rows(const hb_workload *work) {
    return (double)work->queries / (work->centres ? 10 : 1) + (double)work->references;
}

static bool place_zone(explorer *state, float radius, int64_t room) {
    const hb_survey_request *request = state->request;
    hb_survey *survey = state->survey;
    const int64_t cols = state->sample->cols, stride = hb_shift_stride(cols);
    const hb_zone *last = &survey->zones[survey->zone_count - 1];
    const int64_t first = (int64_t)last->first + last->room;
    if (first + room - survey->zones[0].room > request->most_positions) {
        state->refusals++;
        return false;
    }
    const float magnification =
        ldexpf(1, ilogbf(fmaxf(1, fminf(most_magnification, HB_TYPICAL_LENGTH / radius))));
    float *shift = survey->shifts + survey->zone_count * stride;
    for (int64_t c = 0; c < stride; c++) {
        shift[c] = c < cols ? (survey->shifts[c] + state->centre[c]) * magnification : 0;
    }
    survey->zones[survey->zone_count++] = (hb_zone){survey->zones[0].scale * magnification,
                                                    radius * magnification, (int32_t)first, (int32_t)room};
    return true;
}

/* Notes the rows of the latest zone. Its radius is stretched from the sample's columns to all of them. */
static void note_crowd(const explorer *state, int64_t size, float radius) {
    hb_survey *survey = state->survey;
    const hb_zone *zone = &survey->zones[survey->zone_count - 1];
    const float stretch =
        sqrtf((float)hb_rows_shape(state->request->workload.typical)->width / (float)state->sample->cols);
    hb_crowd *crowd = &survey->crowds[survey->zone_count - 2];
    *crowd = (hb_crowd){.count = (int32_t)hb_min(size, HB_CENTRING_ROWS),
                        .most_radius = radius * stretch / survey->zones[0].scale,
                        .first = zone->first,
                        .room = zone->room};
    memcpy(crowd->places, state->crowd, (size_t)crowd->count * sizeof *crowd->places);
}

/* The fewer rows the sample has of a crowd, the farther its other rows may lie. */
static void consider_zone(explorer *state, int64_t leader, int64_t size, float reach) {
    const hb_survey_request *request = state->request;
    const hb_workload *work = &request->workload;
    const extent crowd = centre_crowd(state, size);
    /* A glimpse is too rough to tell one closeness from the next, so the crowd may be only part of its
     * cluster. */
    const float widest =
        request->glimpse ? closeness[HB_COUNT(closeness) - 1] * sqrtf(state->sample->lengths[leader]) : reach;
    const float radius = fminf(crowd.farthest * (1.2f + 4 / (float)size), 1.1f * widest);
    const float listed_reach = HB_LISTED_RADII * radius;
    const float looked = request->glimpse ? fmaxf(listed_reach, widest) : listed_reach;
    double listed = 0, held = 0, around = 0;
    for (int64_t i = 0, count = list_near(state, looked * looked); i < count; i++) {
        const int32_t other = state->near[i];
        const float distance = distance_within(state, state->centre, other, looked * looked);
        around += distance <= looked * looked;
        listed += distance <= listed_reach * listed_reach;
        held += distance <= radius * radius;
        state->taken[other] |= distance <= radius * radius;
    }
    const double count = (double)state->sample->count,
                 share = (request->glimpse ? fmax(held, (double)size) : (double)size) / count;
    const double references = (double)work->references, pairs = (double)work->queries * references;
    const double wanted = (double)work->wanted / (share * references);
    if (!(radius > 0x1p-30f) || wanted > 1) {
        return;
    }
    /* A crowd with many rows around it is a piece of something long, such as a curve. Few of its rows are
     * about equally near, and it takes many columns to tell which rows to list. Only many queries repay that.
     */
    const bool piece = request->glimpse && held < 0.6 * around;
    if (piece && (double)work->queries * share < LEAST_PIECE_QUERIES) {
        return;
    }
    const float length = state->sample->lengths[leader];
    const double passed = piece ? 0 : share * confusion(state, sqrtf(length), crowd.typical, wanted);
    /* After a glimpse, rows are ruled out column by column, which takes longer for a wide zone. */
    const double probe = request->costs.probe +
                         (request->glimpse ? request->costs.row * listed_reach * listed_reach / length : 0);
    const double gain = pairs * share * (1 - listed / count + passed * request->costs.measure) -
                        probe * probed_rows(work) - request->costs.pack * listed / count * references;
    const double room = work->centres ? 1 : fmin(1, (listed + 3 * sqrt(listed) + 2) / count);
    if (gain > 0 &&
        place_zone(state, radius, hb_round_up((int64_t)ceil(room * references), request->group))) {
        note_crowd(state, size, radius);
        state->gain += gain;
        state->zoned += share;
        state->survey->listed_share -= share * (1 - listed / count);
    }
}

/* Whether a row that the sample has so often is frequent enough for the device's own sample to show it. */
static bool is_common(const explorer *state, int64_t size) {
    enum { LEAST_SIGHTINGS = 6, RAREST = 32 };
    const hb_survey_request *request = state->request;
    const int64_t count = state->sample->count;
    return request->finds_common_rows && size >= LEAST_SIGHTINGS && size * RAREST >= count &&
           size * request->workload.references > 4 * request->workload.wanted * count;
}

static void find_crowds(explorer *state, float close) {
    const hb_sample_of_rows *sample = state->sample;
    for (int64_t leader = 0; leader < sample->count && state->survey->zone_count < HB_MOST_ZONES &&
                             state->refusals < MOST_REFUSALS;
         leader++) {
        const float reach = close * sqrtf(sample->lengths[leader]);
        if (state->taken[leader] || !(reach < 0x1p20f) ||
            !(state->gaps[leader] <= sketch_allowance * reach * reach)) {
            continue;
        }
        const int64_t size = gather_crowd(state, leader, reach);
        state->close |= close > 0 && size > 1;
        if (size < (close > 0 ? LEAST_CROWD : 2)) {
            continue;
        }
        for (int64_t i = 0; i < size; i++) {
            state->taken[state->crowd[i]] = true;
        }
        if (close > 0) {
            state->survey->crowded = true;
            consider_zone(state, leader, size, reach);
        } else if (is_common(state, size)) {
            state->survey->common_rows = true;
        } else {
            state->repeats += (double)(size * (size - 1)) / (double)(sample->count * sample->count);
        }
    }
}

static void decide(const explorer *state) {
    const hb_survey_request *request = state->request;
    const hb_workload *work = &request->workload;
    const hb_costs *costs = &request->costs;
    const double references = (double)work->references, reading = costs->row * references;
    const double overhead = costs->launch + (request->may_skip_packing ? reading : 0);
    const double spare = state->repeats * references - sqrt(state->repeats) * (double)work->wanted;
    state->survey->copies = (double)work->queries * spare * costs->measure > 3 * reading + 2 * overhead;
    state->survey->unzoned = state->close ? 1 - state->zoned : 0;
    if (state->gain <= costs->row * probed_rows(work) + overhead) {
        state->survey->zone_count = 1;
        state->survey->listed_share = 1;
    }
}

hb_status hb_add_zones(hb_exec *exec, const hb_survey_request *request, const hb_sample_of_rows *sample,
                       hb_survey *survey) {
    const int64_t count = sample->count;
    explorer state = {.request = request, .sample = sample, .survey = survey};
    HB_TRY(HB_HOST_NEW(exec, state.sketches, (HB_SKETCH_COLS + 2) * count + sample->cols));
    HB_TRY(HB_HOST_NEW(exec, state.crowd, 2 * count));
    HB_TRY(HB_HOST_NEW(exec, state.taken, count));
    state.near = state.crowd + count;
    state.gaps = state.sketches + HB_SKETCH_COLS * count;
    state.distances = state.gaps + count;
    state.centre = state.distances + count;
    memset(state.taken, 0, (size_t)count * sizeof *state.taken);

    sketch_rows(sample, state.centre, state.sketches);
    for (int64_t row = 0; row < count; row++) {
        state.gaps[row] = compare_sketches(&state, row, row + 1);
    }
    for (size_t level = 0; level < (sample->cols <= MOST_COLS ? HB_COUNT(closeness) : 1); level++) {
        find_crowds(&state, closeness[level]);
    }
    decide(&state);
    hb_free(exec, state.sketches);
    hb_free(exec, state.crowd);
    hb_free(exec, state.taken);
    return HB_OK;
}
