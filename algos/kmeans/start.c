/* The starting centres: the first k rows, or Arthur and Vassilvitskii's k-means++. */
#include "algos/kmeans/start.h"
#include "algos/kmeans/kernels.h"
#include "algos/kmeans/kmeans.h"

#include <string.h>

/* Makes the given rows the centres from number `first` on, in `start` and on the device. */
static hb_status set_centres(hb_exec *exec, hb_lloyd *lloyd, const int64_t *rows, int64_t count,
                             int64_t first, float *start) {
    float *fetched = start + first * lloyd->cols;
    HB_TRY(hb_rows_fetch(exec, (hb_operand){.rows = lloyd->search.queries}, rows, count, fetched));
    return hb_lloyd_set_centres(exec, lloyd, fetched, first, count);
}

static hb_status start_from_first(hb_exec *exec, hb_lloyd *lloyd, float *start) {
    int64_t *rows;
    HB_TRY(HB_HOST_NEW(exec, rows, lloyd->k));
    for (int64_t i = 0; i < lloyd->k; i++) {
        rows[i] = i;
    }
    HB_TRY(set_centres(exec, lloyd, rows, lloyd->k, 0, start));
    hb_free(exec, rows);
    return HB_OK;
}

static void merge_draws(void *into, const void *from, int64_t count) {
    (void)count;
    *(hb_draw *)into = hb_better_draw(*(hb_draw *)into, *(const hb_draw *)from);
}

static hb_status start_plus_plus(hb_exec *exec, hb_lloyd *lloyd, uint64_t seed, float *start) {
    static const hb_kernel draw = {"k-means++ draw", hb_kmeans_draw_on_host,
                                   HB_IF_CUDA(hb_kmeans_draw_on_cuda)};
    static const hb_draw nobody = {-1, 0};
    static const hb_merge best_draw = {sizeof(hb_draw), &nobody, merge_draws};
    hb_rows *points = lloyd->search.queries, *distances;
    const int64_t total = hb_rows_shape(points)->total, values = total * lloyd->cols;
    hb_draw *winner;
    HB_TRY(HB_DEVICE_NEW(exec, winner, 1));
    HB_TRY(hb_rows_create(exec, (hb_shape){total, 1, sizeof(double), false}, &distances));

    hb_draw drawn = {.row = (int64_t)(hb_random_uniform(hb_random_draw(seed, HB_RANDOM_ALGORITHM, 0, 0), 0) *
                                      (double)total)};
    HB_TRY(set_centres(exec, lloyd, &drawn.row, 1, 0, start));
    for (uint32_t round = 1; round < lloyd->k; round++) {
        const hb_draw_arguments arguments = {lloyd->centres + (round - 1) * lloyd->cols, lloyd->cols, seed,
                                             round};
        const hb_pass pass = {
            .kernel = &draw,
            HB_ARGUMENTS(arguments),
            .operands = {[HB_DRAW_POINTS] = {.rows = points, .access = HB_READ},
                         [HB_DRAW_DISTANCES] = {.rows = distances,
                                                .access = round == 1 ? HB_WRITE : HB_UPDATE}},
            .folds = {{&best_draw, winner, 1}},
            .scratch_bytes = hb_on_cuda(exec) ? HB_DRAW_BLOCKS * sizeof(hb_draw) : 0,
        };
        hb_work(exec, HB_ARITHMETIC_FLOAT64, 3 * (double)values, 4 * (double)values);
        HB_TRY(hb_run(exec, &pass));
        HB_TRY(hb_download(exec, &drawn, winner, sizeof drawn));
        HB_TRY(set_centres(exec, lloyd, &drawn.row, 1, round, start));
    }
    hb_rows_free(exec, distances);
    hb_free(exec, winner);
    return HB_OK;
}

hb_status hb_lloyd_start(hb_exec *exec, hb_lloyd *lloyd, hb_init init, uint64_t seed, float *start) {
    return init == HB_INIT_FIRST ? start_from_first(exec, lloyd, start)
                                 : start_plus_plus(exec, lloyd, seed, start);
}

hb_status hb_kmeans_start(hb_exec *exec, hb_lloyd *lloyd, const hb_problem *problem, int64_t number,
                          float *start) {
    if (problem->centres.rows) {
        memcpy(start, problem->centres.values, (size_t)(lloyd->k * lloyd->cols) * sizeof *start);
        return hb_lloyd_set_centres(exec, lloyd, start, 0, lloyd->k);
    }
    return hb_lloyd_start(exec, lloyd, (hb_init)problem->params.values[HB_KMEANS_INIT],
                          hb_kmeans_seed(problem, number), start);
}
