/* The map step as a pass: packs the model into float32, and turns the folded sums into moments. */
#include "algos/dirichlet/kernels.h"
#include "algos/dirichlet/strips.h"
#include "variants/exec.h"
#include "variants/threads.h"
#include "variants/vectors.h"

#include <float.h>
#include <string.h>

enum { VALUES_IN_TASK = 4096, PACKED_COLS = 16, LEAST_SCREENED_COLS = 12, MANY_COLS = 64 };

static const hb_kernel label_and_sum = {"Dirichlet map", hb_dirichlet_map_on_host,
                                        HB_IF_CUDA(hb_dirichlet_map_on_cuda)};

typedef struct {
    hb_rows *points, *labels;
    int64_t rows, cols;
    char *model, *host_model; /* laid out by parts_of, so that one copy uploads it */
    double *tallies, *host_tallies;
    double *peaks;  /* each cluster's score at its mean */
    double highest; /* of them. Scores leave it out, to keep their digits. */
    bool may_expand, may_screen;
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
    parts.bytes = parts.centres + clusters * cols * size;
    return parts;
}

/* Units are powers of two, and a column is shifted only where its values are close enough to their mean for
 * the subtraction to be exact. So a tight cluster near 0 keeps its digits beside a distant one. A
 * deviation becomes 2^90, which leaves the slopes room for clusters that are 10^57 times narrower, as they
 * are beside a fill value. It becomes less where the mean would otherwise overflow. */
static void pack_frame(const pass_state *state, const hb_moments *whole, float *units, float *shifts) {
    for (int64_t c = 0; c < state->cols; c++) {
        const double deviation = sqrt(whole->scatters[c] / (double)state->rows);
        const double size = fmax(deviation, 0x1p-34 * fabs(whole->means[c]));
        units[c] = deviation > 0 ? ldexpf(1, (int)hb_max(-126, hb_min(126, 90 - ilogb(size)))) : 1;
        shifts[c] = fabs(whole->means[c]) > 8 * deviation ? (float)(-whole->means[c] * units[c]) : 0;
    }
}

static float within(double value, double limit) {
    return (float)(value < -limit ? -limit : value > limit ? limit : value);
}

static float bounded(double value) {
    return within(value, HB_FARTHEST);
}

/* What the threads that pack a model or unpack its sums share. */
typedef struct {
    const pass_state *state;
    const hb_map_request *request;
    model_parts parts;
} packing;

static float *part_at(const packing *job, int64_t offset) {
    return (float *)(job->state->host_model + offset);
}

/* A group's terms in up to PACKED_COLS columns. Raises `steepest` to its slopes. */
HB_VECTORISED static void pack_group(const packing *job, int64_t group, int64_t first, int count,
                                     double *steepest) {
    const hb_mixture *model = job->request->model;
    const int64_t cols = job->state->cols;
    const float *units = part_at(job, job->parts.units) + first,
                *shifts = part_at(job, job->parts.shifts) + first;
    float slopes[HB_GROUP][PACKED_COLS] = {{0}}, offsets[HB_GROUP][PACKED_COLS] = {{0}};
    double inverses[PACKED_COLS];
    for (int c = 0; c < count; c++) {
        inverses[c] = 1 / (double)units[c];
    }
    for (int64_t k = group * HB_GROUP; k < hb_min((group + 1) * HB_GROUP, model->clusters); k++) {
        const double *means = model->means + k * cols + first,
                     *variances = model->variances + k * cols + first;
        const int64_t place = hb_term_place(k % HB_GROUP);
#pragma omp simd
        for (int c = 0; c < count; c++) {
            const double slope = sqrt(M_LOG2E / 2 / variances[c]);
            slopes[place][c] = bounded(slope * inverses[c]);
            offsets[place][c] = bounded(-(means[c] * units[c] + shifts[c]) * slopes[place][c]);
            steepest[c] = slope > steepest[c] ? slope : steepest[c];
        }
    }
    float *terms = part_at(job, 0) + (group * cols + first) * 2 * HB_GROUP;
    for (int c = 0; c < count; c++, terms += 2 * HB_GROUP) {
        for (int place = 0; place < HB_GROUP; place++) {
            terms[place] = slopes[place][c];
            terms[HB_GROUP + place] = offsets[place][c];
        }
    }
}

static void pack_columns(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const packing *job = context;
    for (int64_t first = begin; first < end; first += PACKED_COLS) {
        const int count = (int)hb_min(PACKED_COLS, end - first);
        double steepest[PACKED_COLS] = {0};
        for (int64_t group = 0; group * HB_GROUP < job->request->model->clusters; group++) {
            pack_group(job, group, first, count, steepest);
        }
        for (int c = 0; c < count; c++) {
            part_at(job, job->parts.middles)[first + c] = (float)job->request->whole->means[first + c];
            part_at(job, job->parts.gains)[first + c] = bounded(steepest[c]);
        }
    }
}

HB_VECTORISED static void pack_clusters(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const packing *job = context;
    const hb_mixture *model = job->request->model;
    const int64_t cols = job->state->cols;
    for (int64_t k = begin; k < end; k++) {
        const double *means = model->means + k * cols;
        float *centres = part_at(job, job->parts.centres) + k * cols;
        hb_log_sum volume = {0, 1};
        for (int64_t first = 0; first < cols; first += HB_STRIP_COLS) {
            hb_add_logarithms(&volume, model->variances + k * cols + first, hb_strip_cols(cols, first));
        }
        for (int64_t c = 0; c < cols; c++) {
            centres[c] = within(means[c], FLT_MAX);
        }
        job->state->peaks[k] = (model->log_weights[k] - hb_log_total(volume) / 2) * M_LOG2E;
    }
}

static void pack(pass_state *state, packing *job, int threads) {
    const int64_t clusters = job->request->model->clusters;
    const model_parts parts = job->parts;
    pack_frame(state, job->request->whole, part_at(job, parts.units), part_at(job, parts.shifts));
    memset(part_at(job, parts.middles), 0, (size_t)(parts.units - parts.middles));
    hb_parallel_for(threads, state->cols, hb_round_up(hb_divide_up(VALUES_IN_TASK, clusters), PACKED_COLS),
                    pack_columns, job);
    hb_parallel_for(threads, clusters, hb_divide_up(VALUES_IN_TASK, state->cols), pack_clusters, job);
    state->highest = -INFINITY;
    for (int64_t k = 0; k < clusters; k++) {
        state->highest = fmax(state->highest, state->peaks[k]);
    }
    for (int64_t k = 0; k < hb_round_up(clusters, HB_GROUP); k++) {
        part_at(job, parts.biases)[k] = k < clusters ? bounded(state->peaks[k] - state->highest) : -INFINITY;
    }
}

/* Where a typical row is well within the expanded form's bound, clusters are wide. Then only many columns
 * leave a row few candidates, unless its best cluster is all that is asked. */
static hb_score_form choose_form(const packing *job) {
    const int64_t cols = job->state->cols;
    double typical = (double)cols; /* for the highest score */
    for (int64_t c = 0; c < cols; c++) {
        const double gain = part_at(job, job->parts.gains)[c];
        if (!(gain > 1 / HB_FARTHEST && gain < HB_FARTHEST)) {
            return HB_FORM_DIRECT;
        }
        typical += gain * gain * job->request->whole->scatters[c] / (double)job->state->rows;
    }
    const bool wide = typical <= 0.6 * hb_expansion_bound(cols);
    if (wide && job->request->mode == HB_MAP_DRAW) {
        return HB_FORM_EXPANDED;
    }
    if (wide && job->request->mode == HB_MAP_MEASURE && cols < MANY_COLS) {
        return HB_FORM_DIRECT;
    }
    return job->state->may_screen && job->request->model->clusters > 1 ? HB_FORM_SCREENED : HB_FORM_DIRECT;
}

/* Low enough for all but the rarest clusters' rows, whose squared deviations are about chi-squared. The first
 * sweep's model fits them less well, since it comes from a few rows of each cluster. */
static float choose_floor(const packing *job) {
    const pass_state *state = job->state;
    const hb_mixture *model = job->request->model;
    const double cols = (double)state->cols, rare = log(fmax(1e-4, 8 / (double)state->rows));
    double lowest = 0;
    for (int64_t k = 0; k < model->clusters; k++) {
        lowest = model->log_weights[k] > rare ? fmin(lowest, state->peaks[k] - state->highest) : lowest;
    }
    const double squares = (cols + 5 * sqrt(2 * cols) + 10) * (job->request->sweep == 1 ? 4 : 1);
    return bounded(lowest - M_LOG2E / 2 * squares - HB_FLOOR_MARGIN);
}

/* Adds what the scores leave out, which is the same for every row and cluster. */
static double unpack_likelihood(const pass_state *state) {
    const double constant = state->highest * M_LN2 - (double)state->cols * log(2 * M_PI) / 2;
    return state->host_tallies[0] * M_LN2 + (double)state->rows * constant;
}

HB_VECTORISED static void unpack_moments(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const packing *job = context;
    const pass_state *state = job->state;
    const hb_moments *moments = job->request->moments;
    const int64_t cols = state->cols;
    for (int64_t k = begin; k < end; k++) {
        const double *sums = state->host_tallies + k * hb_tally_width(cols), *squares = sums + cols;
        const double count = moments->counts[k] = sums[2 * cols];
        const double rounding = fmin(4 * count * DBL_EPSILON, 1e-8);
        const double rows = fmax(count, 1);
        const float *centres = part_at(job, job->parts.centres) + k * cols;
        double *means = moments->means + k * cols, *scatters = moments->scatters + k * cols;
#pragma omp simd
        for (int64_t c = 0; c < cols; c++) {
            const double step = sums[c] / rows, scatter = squares[c] - step * sums[c],
                         mean = centres[c] + step;
            /* Equal values leave only rounding in the scatter, and their mean is a float32. */
            const bool all_equal =
                (scatter <= rounding * squares[c]) &
                (fabs((float)mean - mean) <= DBL_EPSILON * fabs(mean) + rounding * fabs(step));
            const double common = fabs(mean) <= rounding * fabs(step) ? 0 : (double)(float)mean;
            means[c] = all_equal ? common : mean;
            scatters[c] = (all_equal | (scatter < 0)) ? 0 : scatter;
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
    const int threads = hb_exec_options_of(exec)->threads;
    packing job = {state, request, parts};
    pack(state, &job, threads);
    const hb_score_form form = state->may_expand ? choose_form(&job) : HB_FORM_DIRECT;
    HB_TRY(hb_upload(exec, state->model, state->host_model, parts.bytes));

    const hb_map_arguments arguments = {
        .mode = request->mode,
        .form = form,
        .floor = form == HB_FORM_SCREENED ? choose_floor(&job) : 0,
        .seed = request->seed,
        .sweep = request->sweep,
        .clusters = clusters,
        .cols = cols,
        .terms = (const float *)state->model,
        .biases = (const float *)(state->model + parts.biases),
        .units = (const float *)(state->model + parts.units),
        .shifts = (const float *)(state->model + parts.shifts),
        .centres = (const float *)(state->model + parts.centres),
        .middles = (const float *)(state->model + parts.middles),
        .gains = (const float *)(state->model + parts.gains),
    };
    const hb_pass pass = {
        .kernel = &label_and_sum,
        HB_ARGUMENTS(arguments),
        .operands = {[HB_MAP_POINTS] = {.rows = state->points, .access = HB_READ},
                     [HB_MAP_LABELS] = {.rows = measure ? NULL : state->labels, .access = HB_WRITE}},
        .folds = {{&hb_sum, state->tallies, folded}},
        .scratch_bytes = hb_on_cuda(exec) ? hb_form_bytes(form, clusters, cols)
                                          : HB_MAP_STRIP * cols * (int64_t)sizeof(float),
        .scratch_bytes_per_row = hb_form_row_bytes(form, clusters),
    };
    const double values = (double)state->rows * (double)cols;
    hb_work(exec, form == HB_FORM_DIRECT ? HB_ARITHMETIC_FLOAT32 : HB_ARITHMETIC_FLOAT16,
            4 * values * (double)clusters, sizeof(float) * values);
    HB_TRY(hb_run(exec, &pass));
    HB_TRY(hb_download(exec, state->host_tallies, state->tallies, folded * (int64_t)sizeof(double)));
    if (measure) {
        *request->log_likelihood = unpack_likelihood(state);
    } else {
        hb_parallel_for(threads, clusters, hb_divide_up(VALUES_IN_TASK, cols), unpack_moments, &job);
    }
    return HB_OK;
}

static hb_status fetch(const hb_mapper *mapper, const int64_t *rows, int64_t count, float *values) {
    const pass_state *state = mapper->state;
    return hb_rows_fetch(mapper->exec, (hb_operand){.rows = state->points}, rows, count, values);
}

static hb_status fetch_labels(const hb_mapper *mapper, const int64_t *rows, int64_t count, int32_t *labels) {
    const pass_state *state = mapper->state;
    return hb_rows_fetch(mapper->exec, (hb_operand){.rows = state->labels}, rows, count, labels);
}

static hb_status add_labels(const hb_mapper *mapper, const char *name, hb_answer *answer) {
    const pass_state *state = mapper->state;
    return hb_answer_gather(mapper->exec, answer, name, HB_INT32, 0, (hb_operand){.rows = state->labels});
}

/* The tensor cores' forms each keep a copy of the model, and are left out where that would crowd out the
 * rows. */
static void allow_forms(hb_exec *exec, int64_t clusters, pass_state *state) {
    state->may_expand = hb_on_cuda(exec) &&
                        hb_form_bytes(HB_FORM_SCREENED, clusters, state->cols) <= hb_device_room(exec) / 2;
#if HB_HAVE_CUDA
    state->may_screen = state->may_expand && state->cols >= LEAST_SCREENED_COLS && hb_dirichlet_has_screen();
#endif
}

hb_status hb_mapper_open(hb_exec *exec, const hb_problem *shard, hb_mapper *mapper) {
    const int64_t clusters = (int64_t)shard->params.values[HB_DIRICHLET_MAX_CLUSTERS];
    const int64_t cols = shard->train.cols, model_bytes = parts_of(clusters, cols).bytes;
    pass_state *state;
    HB_TRY(HB_HOST_NEW(exec, state, 1));
    *state = (pass_state){.rows = shard->train.total, .cols = cols};
    *mapper = (hb_mapper){map, fetch, fetch_labels, add_labels, exec, state};
    HB_TRY(hb_rows_input(exec, &shard->train, &state->points));

    hb_phase(exec, "start");
    HB_TRY(hb_rows_create(exec, (hb_shape){state->rows, 1, sizeof(int32_t), false}, &state->labels));
    HB_TRY(HB_DEVICE_NEW(exec, state->model, model_bytes));
    HB_TRY(HB_DEVICE_NEW(exec, state->tallies, clusters * hb_tally_width(cols)));
    allow_forms(exec, clusters, state);
    HB_TRY(HB_HOST_NEW(exec, state->host_model, model_bytes));
    memset(state->host_model, 0, (size_t)model_bytes);
    HB_TRY(HB_HOST_NEW(exec, state->peaks, clusters));
    return HB_HOST_NEW(exec, state->host_tallies, clusters * hb_tally_width(cols));
}
