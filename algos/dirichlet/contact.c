/* Projects two clusters' sampled rows on the line between their means, and judges their density along it. */
#include "algos/dirichlet/contact.h"
#include "variants/threads.h"
#include "variants/vectors.h"

enum { BLOCK = 16, STATIONS = 5, VALUES_IN_TASK = 1 << 14 };
static const double significance = 2.5; /* of a valley that forbids a join, in standard errors */

static int64_t block_values(const hb_grouped_sample *sample) {
    return sample->chain->cols * BLOCK;
}

/* From rows to columns. */
HB_VECTORISED static void turn_blocks(void *context, int64_t begin, int64_t end, int thread) {
    const hb_grouped_sample *sample = context;
    const hb_priors priors = sample->chain->priors;
    const int64_t cols = sample->chain->cols, values = block_values(sample);
    float *rows = sample->scratch + thread * values;
    for (float *block = sample->blocks + begin * values; block < sample->blocks + end * values;
         block += values) {
        for (int64_t first = 0; first < values; first += cols) {
#pragma omp simd
            for (int64_t c = 0; c < cols; c++) {
                rows[first + c] = hb_sample_value(&priors, c, block[first + c]);
            }
        }
        for (int64_t c = 0; c < cols; c++) {
            for (int i = 0; i < BLOCK; i++) {
                block[c * BLOCK + i] = rows[i * cols + c];
            }
        }
    }
}

/* Gives each sampled row a place in a block, and returns how many blocks there are. */
static int32_t deal_rows(const hb_grouped_sample *sample, const int32_t *labels, const int64_t *places,
                         int64_t *rows) {
    const hb_row_sample *drawn = &sample->chain->sample;
    int32_t blocks = 0;
    for (int64_t i = 0; i < drawn->count; i++) {
        const int64_t k = places[labels[i]];
        if (k < 0) { /* a faulty kernel left the row out of the moments, which is for the check to find */
            continue;
        }
        if (sample->counts[k]++ % BLOCK == 0) {
            sample->next[blocks] = sample->first[k];
            sample->first[k] = blocks++;
        }
        const int64_t place = (int64_t)sample->first[k] * BLOCK + sample->sizes[sample->first[k]]++;
        rows[place] = drawn->rows[i];
        sample->dithers[place] = drawn->dithers[i];
    }
    return blocks;
}

hb_status hb_group_sample(hb_arena *arena, const hb_chain *chain, int64_t used, const int64_t *places,
                          hb_grouped_sample *sample) {
    HB_SCOPED_ARENA(scratch);
    const int64_t count = chain->sample.count, most = count / BLOCK + used;
    int32_t *labels;
    int64_t *rows;
    *sample = (hb_grouped_sample){.chain = chain};
    HB_TRY(HB_NEW(&scratch, labels, count));
    HB_TRY(HB_NEW(&scratch, rows, most * BLOCK));
    HB_TRY(HB_NEW(arena, sample->counts, used));
    HB_TRY(HB_NEW(arena, sample->first, used));
    HB_TRY(HB_NEW(arena, sample->next, most));
    HB_TRY(HB_NEW(arena, sample->sizes, most));
    HB_TRY(HB_NEW(arena, sample->dithers, most * BLOCK));
    HB_TRY(hb_new_floats(arena, chain->threads * block_values(sample), &sample->scratch));
    HB_TRY(chain->mapper->fetch_labels(chain->mapper, chain->sample.rows, count, labels));
    memset(sample->first, -1, (size_t)used * sizeof *sample->first);
    const int64_t blocks = deal_rows(sample, labels, places, rows);
    HB_TRY(hb_new_floats(arena, blocks * block_values(sample), &sample->blocks));
    HB_TRY(chain->mapper->fetch(chain->mapper, rows, blocks * BLOCK, sample->blocks));
    hb_parallel_for(chain->threads, blocks, hb_divide_up(VALUES_IN_TASK, block_values(sample)), turn_blocks,
                    sample);
    return HB_OK;
}

void hb_regroup(const hb_grouped_sample *sample, int64_t a, int64_t b) {
    int32_t *end = &sample->first[a];
    while (*end >= 0) {
        end = &sample->next[*end];
    }
    *end = sample->first[b];
    sample->counts[a] += sample->counts[b];
}

/* A row's place on the line from one mean, at 0, to the other, at 1, is Σ (value - origin) × slope, plus its
 * dither times the stride. See hb_line. */
typedef struct {
    float *origins, *slopes, stride;
} projection;

/* False if the means coincide. */
HB_VECTORISED static bool aim(const hb_pair *pair, projection *along) {
    const double squared_distance = hb_squared_distance(pair, INFINITY);
    if (!(squared_distance > 0)) {
        return false;
    }
    float stride = 0;
    for (int64_t first = 0; first < pair->cols; first += HB_STRIP_COLS) {
        const int cols = hb_strip_cols(pair->cols, first);
        hb_line line;
        stride = hb_draw_line(pair, first, stride, &line);
#pragma omp simd
        for (int i = 0; i < cols; i++) {
            along->origins[first + i] = line.origins[i];
            along->slopes[first + i] = (float)((double)line.gaps[i] * line.precisions[i] / squared_distance);
        }
    }
    along->stride = (float)(stride / squared_distance);
    return true;
}

/* Rows on that line. */
typedef struct {
    double densities[STATIONS]; /* at even steps from 0 to 1; a row is shared between the two nearest */
    double width;               /* the sum of the two clusters' deviations */
} profile;

/* Those of the cluster at this end. */
HB_VECTORISED static void add_rows(const hb_grouped_sample *sample, int64_t k, int end, projection along,
                                   profile *seen) {
    const int64_t cols = sample->chain->cols;
    float densities[STATIONS][BLOCK] = {{0}}, squares[BLOCK] = {0};
    for (int64_t block = sample->first[k]; block >= 0; block = sample->next[block]) {
        const float *values = sample->blocks + block * block_values(sample),
                    *dithers = sample->dithers + block * BLOCK;
        const int size = sample->sizes[block];
        float places[BLOCK] = {0};
        for (int64_t c = 0; c < cols; c++, values += BLOCK) {
#pragma omp simd
            for (int i = 0; i < BLOCK; i++) {
                places[i] += (values[i] - along.origins[c]) * along.slopes[c];
            }
        }
#pragma omp simd
        for (int i = 0; i < BLOCK; i++) {
            const float place = places[i] + along.stride * dithers[i], gap = place - (float)end;
            squares[i] += i >= size ? 0 : gap * gap;
            places[i] = i >= size ? -1 : place * (STATIONS - 1);
        }
        for (int station = 0; station < STATIONS; station++) {
#pragma omp simd
            for (int i = 0; i < BLOCK; i++) {
                const float share = 1 - fabsf(places[i] - (float)station);
                densities[station][i] += share > 0 ? share : 0;
            }
        }
    }
    double total = 0;
    for (int i = 0; i < BLOCK; i++) {
        total += squares[i];
        for (int station = 0; station < STATIONS; station++) {
            seen->densities[station] += densities[station][i];
        }
    }
    seen->width += sqrt(total / sample->counts[k]);
}

/* The mean of two logarithms: of the density at the deepest point between them, over a log-concave one's
 * least; and of their width, over that of even parts, cubed. The first is the more telling, the second the
 * less noisy. */
double hb_contact(const hb_grouped_sample *sample, int64_t a, int64_t b, int thread) {
    const hb_pair pair = hb_pair_of(sample->chain, a, b);
    float *line = sample->scratch + thread * block_values(sample);
    projection along = {line, line + pair.cols, 0};
    if (!aim(&pair, &along)) {
        return -INFINITY;
    }
    profile seen = {0};
    add_rows(sample, a, 0, along, &seen);
    add_rows(sample, b, 1, along, &seen);
    const double at_a = seen.densities[0] + 0.5, at_b = seen.densities[STATIONS - 1] + 0.5;
    double depth = 1;
    for (int station = 1; station < STATIONS - 1; station++) {
        const double expected = at_a * pow(at_b / at_a, station / (STATIONS - 1.0)),
                     found = seen.densities[station];
        if (expected - found > significance * sqrt((expected + found) * 2 / 3)) {
            return -INFINITY;
        }
        depth = fmin(depth, (found + 2) / expected); /* a few rows cannot show a valley */
    }
    return (log(depth) + 3 * log(seen.width * sqrt(3))) / 2;
}
