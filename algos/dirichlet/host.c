/* The map step's tile kernel for the host. Vectors run across a strip of rows, so that scoring, exponentials
 * and the draw all fill them at any width, and nothing is summed across lanes. */
#include "algos/dirichlet/kernels.h"
#include "variants/vectors.h"

#include <string.h>

enum { STRIP = HB_MAP_STRIP };

/* fmaxf's care for NaN keeps it from vectorising. */
static inline float larger(float a, float b) {
    return a > b ? a : b;
}

/* A short strip repeats its last row. */
HB_VECTORISED static void transpose(const hb_map_arguments *map, const float *restrict rows, int64_t count,
                                    float *restrict strip) {
    const int64_t cols = map->cols;
    for (int64_t r = 0; r < STRIP; r++) {
        const float *row = rows + hb_min(r, count - 1) * cols;
        for (int64_t c = 0; c < cols; c++) {
            strip[c * STRIP + r] = row[c];
        }
    }
    for (int64_t c = 0; c < cols; c++) {
        const float unit = map->units[c], shift = map->shifts[c];
        for (int r = 0; r < STRIP; r++) {
            strip[c * STRIP + r] = strip[c * STRIP + r] * unit + shift;
        }
    }
}

/* Takes two clusters at a time, which is what sixteen registers hold. */
HB_VECTORISED static void score(const hb_map_arguments *map, int64_t group, int64_t members,
                                const float *restrict strip, float scores[restrict HB_GROUP][STRIP]) {
    const int64_t cols = map->cols;
    for (int64_t k = 0; k < members; k += 2) {
        const float *term = map->terms + group * cols * 2 * HB_GROUP + hb_term_place(k);
        const float *biases = map->biases + group * HB_GROUP + k;
        float first[STRIP], second[STRIP];
#pragma GCC unroll 32
        for (int r = 0; r < STRIP; r++) {
            first[r] = biases[0];
            second[r] = biases[1];
        }
        for (const float *values = strip; values < strip + cols * STRIP; values += STRIP) {
#pragma omp simd
            for (int r = 0; r < STRIP; r++) {
                const float a = values[r] * term[0] + term[HB_GROUP];
                const float b = values[r] * term[1] + term[HB_GROUP + 1];
                first[r] -= a * a;
                second[r] -= b * b;
            }
            term += 2 * HB_GROUP;
        }
#pragma omp simd
        for (int r = 0; r < STRIP; r++) {
            scores[k][r] = larger(first[r], -HB_FARTHEST);
            scores[k + 1][r] = larger(second[r], -HB_FARTHEST);
        }
    }
}

/* 2^x for x from -100 to 0, to float32's precision. libm's does not vectorise. */
static inline float power_of_two(float x) {
    const float rounded = x + 0x1.8p23f; /* its low bits are now the nearest integer */
    const float f = (x - (rounded - 0x1.8p23f)) * (float)M_LN2;
    uint32_t bits;
    memcpy(&bits, &rounded, sizeof bits);
    bits = (bits + 127) << 23;
    float scale;
    memcpy(&scale, &bits, sizeof scale);
    return scale * (1 + f * (1 + f * (1.f / 2 + f * (1.f / 6 + f * (1.f / 24 + f * (1.f / 120 + f / 720))))));
}

/* Each row's choice within one group. Leaves running sums of probability in place of the scores. */
HB_VECTORISED static void pick(hb_map_mode mode, int64_t members, float scores[restrict HB_GROUP][STRIP],
                               const hb_row_draw *restrict draws, hb_choice *restrict picks) {
    float tops[STRIP], masses[STRIP] = {0}, targets[STRIP];
    int32_t labels[STRIP] = {0};
    memcpy(tops, scores[0], sizeof tops);
    for (int64_t k = 1; k < members; k++) {
#pragma omp simd
        for (int r = 0; r < STRIP; r++) {
            tops[r] = larger(scores[k][r], tops[r]);
        }
    }
    for (int64_t k = 0; k < members; k++) {
#pragma omp simd
        for (int r = 0; r < STRIP; r++) {
            const float gap = scores[k][r] - tops[r];
            masses[r] += mode == HB_MAP_BEST ? (float)(gap == 0) : power_of_two(larger(gap, -100));
            scores[k][r] = masses[r];
        }
    }
    for (int r = 0; r < STRIP; r++) {
        targets[r] = mode == HB_MAP_BEST ? 0 : draws[r].within * masses[r];
    }
    for (int64_t k = 0; k < members - 1; k++) {
#pragma omp simd
        for (int r = 0; r < STRIP; r++) {
            labels[r] += scores[k][r] <= targets[r];
        }
    }
    for (int r = 0; r < STRIP; r++) {
        picks[r] = (hb_choice){tops[r], masses[r], labels[r]};
    }
}

static void choose(const hb_map_arguments *map, const float *strip, int64_t first_row, hb_choice *choices) {
    _Alignas(64) float scores[HB_GROUP][STRIP];
    hb_row_draw draws[STRIP];
    hb_choice picks[STRIP];
    for (int64_t group = 0; group * HB_GROUP < map->clusters; group++) {
        const int64_t members = hb_min(HB_GROUP, map->clusters - group * HB_GROUP);
        for (int r = 0; r < STRIP; r++) {
            draws[r] = hb_draw_for_row(map->seed, map->sweep, first_row + r, group);
        }
        score(map, group, members, strip, scores);
        pick(map->mode, members, scores, draws, picks);
        for (int r = 0; r < STRIP; r++) {
            picks[r].label += (int32_t)(group * HB_GROUP);
            choices[r] = group ? hb_choose(choices[r], picks[r], map->mode, draws[r].takeover) : picks[r];
        }
    }
}

HB_VECTORISED static void tally(const hb_map_arguments *map, const float *rows, const int32_t *labels,
                                int64_t count, double *tallies) {
    const int64_t cols = map->cols;
    for (int64_t r = 0; r < count; r++) {
        const float *centre = map->centres + labels[r] * cols;
        double *sums = tallies + labels[r] * hb_tally_width(cols);
#pragma omp simd
        for (int64_t c = 0; c < cols; c++) {
            const double difference = (double)rows[r * cols + c] - centre[c];
            sums[c] += difference;
            sums[cols + c] += difference * difference;
        }
        sums[2 * cols]++;
    }
}

void hb_dirichlet_map_on_host(const hb_tile *tile, const void *arguments) {
    const hb_map_arguments *map = arguments;
    int32_t *labels = tile->views[HB_MAP_LABELS].data;
    double *fold = tile->folds[0];
    for (int64_t begin = 0; begin < tile->rows; begin += STRIP) {
        const int64_t count = hb_min(STRIP, tile->rows - begin);
        const float *rows = (const float *)tile->views[HB_MAP_POINTS].data + begin * map->cols;
        hb_choice choices[STRIP] = {0};
        transpose(map, rows, count, tile->scratch);
        choose(map, tile->scratch, tile->first + begin, choices);
        if (map->mode == HB_MAP_MEASURE) {
            for (int64_t r = 0; r < count; r++) {
                *fold += (double)choices[r].top + log2f(choices[r].mass);
            }
        } else {
            for (int64_t r = 0; r < count; r++) {
                labels[begin + r] = choices[r].label;
            }
            tally(map, rows, labels + begin, count, fold);
        }
    }
}
