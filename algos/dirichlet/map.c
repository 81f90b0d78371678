/* The map step as a pass: packs the model into float32, and turns the folded sums into moments. */
#include "algos/dirichlet/kernels.h"
#include "variants/exec.h"

#include <float.h>
#include <string.h>

static const hb_kernel label_and_sum = {"Dirichlet map", hb_dirichlet_map_on_host,
                                        HB_IF_CUDA(hb_dirichlet_map_on_cuda)};

typedef struct {
    hb_rows *points, *labels;
    int64_t rows, cols;
    char *model, *host_model; /* laid out by parts_of, so that one copy uploads it */
    double *tallies, *host_tallies;
    double *peaks;  /* each cluster's score at its mean */
    double highest; /* of them. Scores leave it out, to keep their digits. */
} pass_state;

typedef struct {
    int64_t biases, middles, gains, units, shifts, centres,
        bytes; /* offsets in bytes; the terms come first */
} model_parts;

static model_parts parts_of(int64_t clusters, int64_t cols) {
    const int64_t padded = hb_round_up(clusters, HB_GROUP), size = sizeof(float);
    model_parts parts = {.biases = 2 * padded * cols * size};
    parts.middles = parts.biases + padded * size;
    parts.gains = parts.middles + hb_round_up(cols, HB_CHUNK) * size;
    parts.units = parts.gains + hb_round_up(cols, HB_CHUNK) * size;
    parts.shifts = parts.units + cols * size;
    parts.centres = parts.shifts + cols * size;
    parts.bytes = parts.centres + clusters * cols * (int64_t)sizeof(double);
    return parts;
}

/* Units are powers of two, and a column is shifted only where its values are close enough to their mean for
 * the subtraction to be exact. So a tight cluster near 0 keeps its digits beside a distant one. A
 * deviation becomes 2^90, which leaves the slopes room for clusters that are 10^57 times narrower, as they
 * are beside a fill value. */
static void pack_frame(const pass_state *state, const hb_moments *whole, float *units, float *shifts) {
    for (int64_t c = 0; c < state->cols; c++) {
        const double deviation = sqrt(whole->scatters[c] / (double)state->rows);
        units[c] = deviation > 0 ? ldexpf(1, (int)hb_max(-126, hb_min(126, 90 - ilogb(deviation)))) : 1;
        shifts[c] = fabs(whole->means[c]) > 8 * deviation ? (float)(-whole->means[c] * units[c]) : 0;
    }
}

static float bounded(double value) {
    return (float)(value < -HB_FARTHEST ? -HB_FARTHEST : value > HB_FARTHEST ? HB_FARTHEST : value);
}

static void pack(pass_state *state, const hb_map_request *request, model_parts parts) {
    const hb_mixture *model = request->model;
    const int64_t cols = state->cols;
    float *terms = (float *)state->host_model, *biases = (float *)(state->host_model + parts.biases);
    float *units = (float *)(state->host_model + parts.units),
          *shifts = (float *)(state->host_model + parts.shifts);
    pack_frame(state, request->whole, units, shifts);
    memset(terms, 0, (size_t)parts.biases);
    state->highest = -INFINITY;
    for (int64_t k = 0; k < model->clusters; k++) {
        float *term = terms + k / HB_GROUP * cols * 2 * HB_GROUP + hb_term_place(k % HB_GROUP);
        double bias = model->log_weights[k] * M_LOG2E;
        for (int64_t c = 0; c < cols; c++, term += 2 * HB_GROUP) {
            const double variance = model->variances[k * cols + c];
            term[0] = bounded(sqrt(M_LOG2E / 2 / variance) / units[c]);
            term[HB_GROUP] = bounded(-(model->means[k * cols + c] * units[c] + shifts[c]) * term[0]);
            bias -= log2(variance) / 2;
        }
        state->peaks[k] = bias;
        state->highest = fmax(state->highest, bias);
    }
    for (int64_t k = 0; k < model->clusters; k++) {
        biases[k] = bounded(state->peaks[k] - state->highest);
    }
    for (int64_t k = model->clusters; k % HB_GROUP; k++) {
        biases[k] = -INFINITY;
    }
    memcpy(state->host_model + parts.centres, model->means, (size_t)(parts.bytes - parts.centres));
}

/* Returns whether the expanded form is worth trying: whether a typical row is well within its bound. */
static bool pack_expansion(const pass_state *state, const hb_map_request *request, model_parts parts) {
    const hb_mixture *model = request->model;
    const int64_t cols = state->cols;
    float *middles = (float *)(state->host_model + parts.middles),
          *gains = (float *)(state->host_model + parts.gains);
    double typical = (double)cols; /* for the highest score */
    memset(middles, 0, (size_t)(parts.units - parts.middles));
    for (int64_t c = 0; c < cols; c++) {
        double least = INFINITY;
        for (int64_t k = 0; k < model->clusters; k++) {
            const double variance = model->variances[k * cols + c];
            least = variance < least ? variance : least;
        }
        const double gain = sqrt(M_LOG2E / 2 / least);
        if (!(gain > 1 / HB_FARTHEST && gain < HB_FARTHEST)) {
            return false;
        }
        middles[c] = (float)request->whole->means[c];
        gains[c] = (float)gain;
        typical += gain * gain * request->whole->scatters[c] / (double)state->rows;
    }
    return typical <= 0.6 * hb_expansion_bound(cols);
}

/* Adds what the scores leave out, which is the same for every row and cluster. */
static double unpack_likelihood(const pass_state *state) {
    const double constant = state->highest * M_LN2 - (double)state->cols * log(2 * M_PI) / 2;
    return state->host_tallies[0] * M_LN2 + (double)state->rows * constant;
}

static void unpack_moments(const pass_state *state, const hb_mixture *model, hb_moments *moments) {
    const int64_t cols = state->cols;
    for (int64_t k = 0; k < model->clusters; k++) {
        const double *sums = state->host_tallies + k * hb_tally_width(cols), *squares = sums + cols;
        const double count = moments->counts[k] = sums[2 * cols];
        const double rounding = fmin(4 * count * DBL_EPSILON, 1e-8);
        for (int64_t c = 0; c < cols; c++) {
            const double step = count > 0 ? sums[c] / count : 0, scatter = squares[c] - step * sums[c];
            const double mean = model->means[k * cols + c] + step;
            /* Equal values leave only rounding in the scatter, and their mean is a float32. */
            const bool all_equal =
                count > 0 && scatter <= rounding * squares[c] &&
                fabs((float)mean - mean) <= DBL_EPSILON * fabs(mean) + rounding * fabs(step);
            const float common = fabs(mean) <= rounding * fabs(step) ? 0 : (float)mean;
            moments->means[k * cols + c] = all_equal ? common : mean;
            moments->scatters[k * cols + c] = all_equal || scatter < 0 ? 0 : scatter;
        }
    }
}

static hb_status map(const hb_mapper *mapper, const hb_map_request *request) {
    pass_state *state = mapper->state;
    hb_exec *exec = mapper->exec;
    const int64_t clusters = request->model->clusters, cols = state->cols;
    const bool measure = request->mode == HB_MAP_MEASURE;
    const int64_t folded = measure ? 1 : clusters * hb_tally_width(cols);
    const model_parts parts = parts_of(clusters, cols);
    pack(state, request, parts);
    const bool expands =
        hb_on_cuda(exec) && request->mode == HB_MAP_DRAW && pack_expansion(state, request, parts);
    HB_TRY(hb_upload(exec, state->model, state->host_model, parts.bytes));

    const hb_map_arguments arguments = {
        .mode = request->mode,
        .seed = request->seed,
        .sweep = request->sweep,
        .clusters = clusters,
        .cols = cols,
        .terms = (const float *)state->model,
        .biases = (const float *)(state->model + parts.biases),
        .units = (const float *)(state->model + parts.units),
        .shifts = (const float *)(state->model + parts.shifts),
        .centres = (const double *)(state->model + parts.centres),
        .middles = expands ? (const float *)(state->model + parts.middles) : NULL,
        .gains = expands ? (const float *)(state->model + parts.gains) : NULL,
    };
    const hb_pass pass = {
        .kernel = &label_and_sum,
        HB_ARGUMENTS(arguments),
        .operands = {[HB_MAP_POINTS] = {.rows = state->points, .access = HB_READ},
                     [HB_MAP_LABELS] = {.rows = measure ? NULL : state->labels, .access = HB_WRITE}},
        .folds = {{&hb_sum, state->tallies, folded}},
        .scratch_bytes = expands            ? hb_expanded_bytes(clusters, cols)
                         : hb_on_cuda(exec) ? 0
                                            : HB_MAP_STRIP * cols * (int64_t)sizeof(float),
    };
    const double values = (double)state->rows * (double)cols;
    hb_work(exec, expands ? HB_ARITHMETIC_FLOAT16 : HB_ARITHMETIC_FLOAT32, 4 * values * (double)clusters,
            sizeof(float) * values);
    HB_TRY(hb_run(exec, &pass));
    HB_TRY(hb_download(exec, state->host_tallies, state->tallies, folded * (int64_t)sizeof(double)));
    if (measure) {
        *request->log_likelihood = unpack_likelihood(state);
    } else {
        unpack_moments(state, request->model, request->moments);
    }
    return HB_OK;
}

static hb_status fetch(const hb_mapper *mapper, const int64_t *rows, int64_t count, float *values) {
    const pass_state *state = mapper->state;
    return hb_rows_fetch(mapper->exec, (hb_operand){.rows = state->points}, rows, count, values);
}

static hb_status add_labels(const hb_mapper *mapper, const char *name, hb_answer *answer) {
    const pass_state *state = mapper->state;
    return hb_answer_gather(mapper->exec, answer, name, HB_INT32, 0, (hb_operand){.rows = state->labels});
}

hb_status hb_mapper_open(hb_exec *exec, const hb_problem *shard, hb_mapper *mapper) {
    const int64_t clusters = (int64_t)shard->params.values[HB_DIRICHLET_MAX_CLUSTERS];
    const int64_t cols = shard->train.cols, model_bytes = parts_of(clusters, cols).bytes;
    pass_state *state;
    HB_TRY(HB_HOST_NEW(exec, state, 1));
    *state = (pass_state){.rows = shard->train.total, .cols = cols};
    *mapper = (hb_mapper){map, fetch, add_labels, exec, state};
    HB_TRY(hb_rows_input(exec, &shard->train, &state->points));

    hb_phase(exec, "start");
    HB_TRY(hb_rows_create(exec, (hb_shape){state->rows, 1, sizeof(int32_t), false}, &state->labels));
    HB_TRY(HB_DEVICE_NEW(exec, state->model, model_bytes));
    HB_TRY(HB_DEVICE_NEW(exec, state->tallies, clusters * hb_tally_width(cols)));
    HB_TRY(HB_HOST_NEW(exec, state->host_model, model_bytes));
    memset(state->host_model, 0, (size_t)model_bytes);
    HB_TRY(HB_HOST_NEW(exec, state->peaks, clusters));
    return HB_HOST_NEW(exec, state->host_tallies, clusters * hb_tally_width(cols));
}
