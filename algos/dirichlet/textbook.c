/* The map step in plain float64 loops. The steps that touch no row are plain float64 already, and have no
 * second version: the test against the exact posterior is their oracle. */
#include "algos/dirichlet/draws.h"
#include "algos/dirichlet/sweeps.h"

#include <string.h>

typedef struct {
    hb_matrix points;
    int32_t *labels;
    double *constants, *scores; /* for each cluster */
} plain_state;

/* Sets each cluster's log of weight times density, and returns the first of the largest. */
static int32_t score(const plain_state *state, const hb_mixture *model, int64_t row) {
    const int64_t cols = state->points.cols;
    int32_t best = 0;
    for (int32_t k = 0; k < model->clusters; k++) {
        double sum = 0;
        for (int64_t c = 0; c < cols; c++) {
            const double difference = state->points.values[row * cols + c] - model->means[k * cols + c];
            sum += difference * difference / model->variances[k * cols + c];
        }
        state->scores[k] = state->constants[k] - sum / 2;
        best = state->scores[k] > state->scores[best] ? k : best;
    }
    return best;
}

static int32_t draw(const double *masses, const hb_map_request *request, int64_t row) {
    int32_t label = 0;
    double total = 0;
    for (int32_t first = 0; first < request->model->clusters; first += HB_GROUP) {
        const int64_t end = hb_min(first + HB_GROUP, request->model->clusters);
        const hb_row_draw uniforms = hb_draw_for_row(request->seed, request->sweep, row, first / HB_GROUP);
        double mass = 0;
        for (int32_t k = first; k < end; k++) {
            mass += masses[k];
        }
        total += mass;
        if (uniforms.takeover * total < mass) {
            double target = uniforms.within * mass;
            for (label = first; label < end - 1 && target >= masses[label]; label++) {
                target -= masses[label];
            }
        }
    }
    return label;
}

static void take_moments(const plain_state *state, int64_t clusters, hb_moments *moments) {
    const int64_t rows = state->points.rows, cols = state->points.cols;
    memset(moments->counts, 0, (size_t)clusters * sizeof(double));
    memset(moments->means, 0, (size_t)(clusters * cols) * sizeof(double));
    memset(moments->scatters, 0, (size_t)(clusters * cols) * sizeof(double));
    for (int64_t row = 0; row < rows; row++) {
        moments->counts[state->labels[row]]++;
        for (int64_t c = 0; c < cols; c++) {
            moments->means[state->labels[row] * cols + c] += state->points.values[row * cols + c];
        }
    }
    for (int64_t i = 0; i < clusters * cols; i++) {
        moments->means[i] /= fmax(moments->counts[i / cols], 1);
    }
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t c = 0, i = state->labels[row] * cols; c < cols; c++, i++) {
            const double difference = state->points.values[row * cols + c] - moments->means[i];
            moments->scatters[i] += difference * difference;
        }
    }
}

static hb_status map(const hb_mapper *mapper, const hb_map_request *request) {
    const plain_state *state = mapper->state;
    const hb_mixture *model = request->model;
    for (int64_t k = 0; k < model->clusters; k++) {
        state->constants[k] = model->log_weights[k];
        for (int64_t c = 0; c < state->points.cols; c++) {
            state->constants[k] -= log(2 * M_PI * model->variances[k * state->points.cols + c]) / 2;
        }
    }
    double log_likelihood = 0;
    for (int64_t row = 0; row < state->points.rows; row++) {
        const int32_t best = score(state, model, row);
        const double top = state->scores[best];
        double mass = 0;
        for (int64_t k = 0; k < model->clusters; k++) {
            mass += state->scores[k] = exp(state->scores[k] - top);
        }
        log_likelihood += top + log(mass);
        if (request->mode != HB_MAP_MEASURE) {
            state->labels[row] = request->mode == HB_MAP_BEST ? best : draw(state->scores, request, row);
        }
    }
    if (request->mode == HB_MAP_MEASURE) {
        *request->log_likelihood = log_likelihood;
    } else {
        take_moments(state, model->clusters, request->moments);
    }
    return HB_OK;
}

static hb_status fetch(const hb_mapper *mapper, const int64_t *rows, int64_t count, float *values) {
    const hb_matrix *points = &((const plain_state *)mapper->state)->points;
    for (int64_t i = 0; i < count; i++) {
        memcpy(values + i * points->cols, points->values + rows[i] * points->cols,
               (size_t)points->cols * sizeof *values);
    }
    return HB_OK;
}

static hb_status fetch_labels(const hb_mapper *mapper, const int64_t *rows, int64_t count, int32_t *labels) {
    const plain_state *state = mapper->state;
    for (int64_t i = 0; i < count; i++) {
        labels[i] = state->labels[rows[i]];
    }
    return HB_OK;
}

static hb_status add_labels(const hb_mapper *mapper, const char *name, hb_answer *answer) {
    const plain_state *state = mapper->state;
    int32_t *labels;
    HB_TRY(hb_answer_add_array(answer, name, HB_INT32, state->points.rows, 0, &labels));
    memcpy(labels, state->labels, (size_t)state->points.rows * sizeof *labels);
    return HB_OK;
}

hb_status hb_textbook_mapper_open(hb_arena *arena, const hb_problem *whole, hb_mapper *mapper) {
    const int64_t clusters = (int64_t)whole->params.values[HB_DIRICHLET_MAX_CLUSTERS];
    plain_state *state;
    HB_TRY(HB_NEW(arena, state, 1));
    state->points = whole->train;
    *mapper = (hb_mapper){map, fetch, fetch_labels, add_labels, NULL, state};
    HB_TRY(HB_NEW(arena, state->labels, whole->train.rows));
    HB_TRY(HB_NEW(arena, state->constants, clusters));
    return HB_NEW(arena, state->scores, clusters);
}

hb_status hb_dirichlet_textbook(const hb_problem *whole, hb_answer *answer) {
    HB_SCOPED_ARENA(scratch);
    hb_mapper mapper;
    HB_TRY(hb_textbook_mapper_open(&scratch, whole, &mapper));
    return hb_chain_run(&mapper, whole, answer);
}
