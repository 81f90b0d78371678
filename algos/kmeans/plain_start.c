#include "algos/kmeans/plain_start.h"
#include "algos/checking.h"
#include "algos/kmeans/candidates.h"
#include "algos/kmeans/kmeans.h"
#include "algos/kmeans/ward.h"
#include "core/random.h"
#include "variants/threads.h"

enum { GRAIN = 1024 };

static void widen(const float *values, int64_t count, double *wide) {
    for (int64_t i = 0; i < count; i++) {
        wide[i] = values[i];
    }
}

static double uniform(uint64_t seed, int64_t round, int64_t row) {
    return hb_random_uniform(hb_random_draw(seed, HB_RANDOM_ALGORITHM, (uint32_t)round, (uint64_t)row), 0);
}

typedef struct {
    hb_plain_starter starter;
    uint64_t seed;
    int64_t round;
    const double *newest;
    double *nearest, *keys; /* for each row */
} drawing;

static void enter_rows(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const drawing *draw = context;
    const hb_matrix *points = draw->starter.points;
    for (int64_t row = begin; row < end; row++) {
        const double distance =
            draw->starter.distance(draw->newest, points->values + row * points->cols, points->cols);
        draw->nearest[row] = draw->round == 1 ? distance : fmin(draw->nearest[row], distance);
        draw->keys[row] = draw->nearest[row] / -log(uniform(draw->seed, draw->round, row));
    }
}

static hb_status start_plus_plus(hb_plain_starter starter, uint64_t seed, double *centres) {
    const hb_matrix *points = starter.points;
    const int64_t cols = points->cols;
    HB_SCOPED_ARENA(scratch);
    drawing draw = {.starter = starter, .seed = seed};
    HB_TRY(HB_NEW(&scratch, draw.nearest, points->rows));
    HB_TRY(HB_NEW(&scratch, draw.keys, points->rows));
    widen(points->values + (int64_t)(uniform(seed, 0, 0) * (double)points->rows) * cols, cols, centres);
    for (draw.round = 1; draw.round < starter.k; draw.round++) {
        draw.newest = centres + (draw.round - 1) * cols;
        hb_parallel_for(starter.threads, points->rows, GRAIN, enter_rows, &draw);
        int64_t winner = 0;
        for (int64_t row = 0; row < points->rows; row++) {
            winner = draw.keys[row] > draw.keys[winner] ? row : winner;
        }
        widen(points->values + winner * cols, cols, centres + draw.round * cols);
    }
    return HB_OK;
}

/* The cells of `init=ward`. Merging them is plain float64 already, and has no second version. */
typedef struct {
    hb_plain_starter starter;
    uint64_t seed;
    int32_t *labels;
    double *distances; /* for each row */
    double *wide;      /* the newest candidates, or the cells' sums, or their means */
    int64_t first, count;
    hb_matrix cells; /* whose neighbours are being listed */
    int64_t width, *lists;
    double *listed; /* their distances */
} plain_cells;

static hb_status fetch_rows(void *state, const int64_t *rows, int64_t count, float *values) {
    const hb_matrix *points = ((const plain_cells *)state)->starter.points;
    for (int64_t i = 0; i < count * points->cols; i++) {
        values[i] = points->values[rows[i / points->cols] * points->cols + i % points->cols];
    }
    return HB_OK;
}

/* Near ties are settled by the distance as it is defined. */
static void move_rows(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const plain_cells *own = context;
    const int64_t cols = own->starter.points->cols;
    for (int64_t row = begin; row < end; row++) {
        const float *point = own->starter.points->values + row * cols;
        int64_t nearest = 0;
        double least = INFINITY;
        for (int64_t i = 0; i < own->count; i++) {
            const double distance = own->starter.distance(own->wide + i * cols, point, cols);
            const bool nearer = fabs(distance - least) > HB_REORDERING * distance
                                    ? distance < least
                                    : hb_defined_distance(own->wide + i * cols, point, cols) <
                                          hb_defined_distance(own->wide + nearest * cols, point, cols);
            nearest = nearer ? i : nearest;
            least = nearer ? distance : least;
        }
        if (own->first == 0 || least < own->distances[row] * HB_CLEARLY_NEARER) {
            own->distances[row] = least;
            own->labels[row] = (int32_t)(own->first + nearest);
        }
    }
}

static hb_status draw_batch(void *state, const float *candidates, int64_t first, int64_t count,
                            uint32_t round, uint64_t *entries) {
    plain_cells *own = state;
    const hb_matrix *points = own->starter.points;
    const uint64_t places = (uint64_t)hb_batch_places(own->starter.k);
    own->first = first;
    own->count = count;
    widen(candidates, count * points->cols, own->wide);
    hb_parallel_for(own->starter.threads, points->rows, GRAIN, move_rows, own);
    memset(entries, 0, places * sizeof *entries);
    for (int64_t row = 0; row < points->rows; row++) {
        const hb_random bits = hb_random_draw(own->seed, HB_RANDOM_ALGORITHM, round, (uint64_t)row);
        const uint64_t place = bits.words[2] * places >> 32,
                       entry = hb_entry_of(own->distances[row] / -log(hb_random_uniform(bits, 0)), row);
        entries[place] = entry > entries[place] ? entry : entries[place];
    }
    return HB_OK;
}

static hb_status measure_cells(void *state, int64_t count, double *sizes, float *means) {
    const plain_cells *own = state;
    const hb_matrix *points = own->starter.points;
    memset(sizes, 0, (size_t)count * sizeof *sizes);
    memset(own->wide, 0, (size_t)(count * points->cols) * sizeof *own->wide);
    for (int64_t row = 0; row < points->rows; row++) {
        sizes[own->labels[row]]++;
        for (int64_t c = 0; c < points->cols; c++) {
            own->wide[own->labels[row] * points->cols + c] += points->values[row * points->cols + c];
        }
    }
    for (int64_t i = 0; i < count * points->cols; i++) {
        means[i] = (float)(own->wide[i] / sizes[i / points->cols]);
    }
    return HB_OK;
}

static void list_cells(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const plain_cells *own = context;
    const int64_t cols = own->cells.cols;
    for (int64_t cell = begin, filled = 0; cell < end; cell++, filled = 0) {
        int64_t *list = own->lists + cell * own->width;
        double *listed = own->listed + cell * own->width;
        for (int64_t other = 0; other < own->cells.rows; other++) {
            const double distance =
                hb_defined_distance(own->wide + cell * cols, own->cells.values + other * cols, cols);
            if (other == cell || (filled == own->width && distance >= listed[filled - 1])) {
                continue;
            }
            filled += filled < own->width;
            int64_t place = filled - 1;
            for (; place > 0 && listed[place - 1] > distance; place--) {
                listed[place] = listed[place - 1];
                list[place] = list[place - 1];
            }
            listed[place] = distance;
            list[place] = other;
        }
    }
}

static hb_status list_neighbours(void *state, const float *points, int64_t count, int64_t width,
                                 int64_t *lists, double *distances) {
    plain_cells own = *(const plain_cells *)state;
    own.cells = hb_matrix_of(points, NULL, count, own.starter.points->cols);
    own.width = width;
    own.lists = lists;
    own.listed = distances;
    widen(points, count * own.cells.cols, own.wide);
    hb_parallel_for(own.starter.threads, count, 16, list_cells, &own);
    return HB_OK;
}

static hb_status start_by_merging(hb_plain_starter starter, uint64_t seed, double *centres) {
    const int64_t rows = starter.points->rows, cols = starter.points->cols;
    HB_SCOPED_ARENA(scratch);
    plain_cells own = {.starter = starter, .seed = seed};
    const hb_cell_source source = {rows, cols, &own, fetch_rows, draw_batch, measure_cells, list_neighbours};
    float *start;
    HB_TRY(HB_NEW(&scratch, own.labels, rows));
    HB_TRY(HB_NEW(&scratch, own.distances, rows));
    HB_TRY(HB_NEW(&scratch, own.wide, hb_min(HB_BATCHES * hb_batch_places(starter.k), rows) * cols));
    HB_TRY(HB_NEW(&scratch, start, starter.k * cols));
    HB_TRY(hb_ward_start(&source, starter.k, seed, start));
    widen(start, starter.k * cols, centres);
    return HB_OK;
}

hb_status hb_plain_start(hb_plain_starter starter, hb_init init, uint64_t seed, double *centres) {
    if (init == HB_INIT_FIRST) {
        widen(starter.points->values, starter.k * starter.points->cols, centres);
        return HB_OK;
    }
    return (init == HB_INIT_WARD ? start_by_merging : start_plus_plus)(starter, seed, centres);
}

hb_status hb_plain_kmeans_start(hb_plain_starter starter, const hb_problem *whole, int64_t number,
                                double *centres) {
    if (whole->centres.rows) {
        widen(whole->centres.values, starter.k * whole->centres.cols, centres);
        return HB_OK;
    }
    return hb_plain_start(starter, (hb_init)whole->params.values[HB_KMEANS_INIT],
                          hb_kmeans_seed(whole, number), centres);
}

/* A draw and a logarithm cost as much as 150 columns. The cells' lists take unvectorised distances. */
double hb_plain_start_cost(hb_init init, int64_t k, const hb_matrix *points) {
    const double cols = (double)points->cols,
                 cells = (double)hb_min(HB_BATCHES * hb_batch_places(k), points->rows);
    if (init == HB_INIT_WARD) {
        return cells * (2 * cols + 40) + 1.2 * cells * cells * (5 * cols + 20) / (double)points->rows;
    }
    return init == HB_INIT_FIRST ? 0 : (double)k * (2 * cols + 150);
}

double hb_mean_variance(const hb_matrix *points) {
    enum { SLAB = 256 }; /* columns at a time */
    double scatter = 0;
    for (int64_t first = 0; first < points->cols; first += SLAB) {
        const int64_t width = hb_min(SLAB, points->cols - first);
        double sums[SLAB] = {0};
        for (int64_t row = 0; row < points->rows; row++) {
            for (int64_t c = 0; c < width; c++) {
                sums[c] += points->values[row * points->cols + first + c];
            }
        }
        for (int64_t row = 0; row < points->rows; row++) {
            for (int64_t c = 0; c < width; c++) {
                const double difference =
                    points->values[row * points->cols + first + c] - sums[c] / (double)points->rows;
                scatter += difference * difference;
            }
        }
    }
    return scatter / ((double)points->rows * (double)points->cols);
}
