/* The starting centres: the first k rows, Arthur and Vassilvitskii's k-means++, or merged cells (ward.h). */
#include "algos/kmeans/start.h"
#include "algos/kmeans/candidates.h"
#include "algos/kmeans/kernels.h"
#include "algos/kmeans/kmeans.h"
#include "algos/kmeans/ward.h"

#include <string.h>

static const hb_kernel widen = {"k-means widen", hb_kmeans_widen_on_host,
                                HB_IF_CUDA(hb_kmeans_widen_on_cuda)};

/* Makes the given rows the centres from number `first` on, in `start` and on the device. */
static hb_status set_centres(hb_exec *exec, hb_lloyd *lloyd, const int64_t *rows, int64_t count,
                             int64_t first, float *start) {
    float *fetched = start + first * lloyd->cols;
    HB_TRY(hb_rows_fetch(exec, (hb_operand){.rows = lloyd->search.queries}, rows, count, fetched));
    return hb_lloyd_set_centres(exec, lloyd, fetched, first, count);
}

hb_status hb_lloyd_first_rows(hb_exec *exec, const hb_lloyd *lloyd, float *start) {
    int64_t *rows;
    HB_TRY(HB_HOST_NEW(exec, rows, lloyd->k));
    for (int64_t i = 0; i < lloyd->k; i++) {
        rows[i] = i;
    }
    HB_TRY(hb_rows_fetch(exec, (hb_operand){.rows = lloyd->search.queries}, rows, lloyd->k, start));
    hb_free(exec, rows);
    return HB_OK;
}

/* Resident rows need not pass through the host, which for many centres takes as long as several iterations.
 */
static hb_status start_from_first(hb_exec *exec, hb_lloyd *lloyd, float *start) {
    hb_block block;
    HB_TRY(hb_blocks_open(exec, (hb_operand){.rows = lloyd->search.queries}, lloyd->k, &block));
    HB_TRY(hb_blocks_next(exec, &block));
    const hb_widen_arguments arguments = {block.data, lloyd->centres};
    HB_TRY(hb_run_small(exec, &(hb_pass){.kernel = &widen, HB_ARGUMENTS(arguments)}, lloyd->k * lloyd->cols));
    hb_blocks_close(exec, &block);
    return start ? hb_lloyd_first_rows(exec, lloyd, start) : HB_OK;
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

typedef struct {
    hb_exec *exec;
    hb_lloyd *lloyd;
    uint64_t seed;
    hb_rows *distances;
    double *batch;
    float *uploaded; /* a batch on its way to being widened */
    uint64_t *entries;
} cell_passes;

static hb_status fetch_candidates(void *state, const int64_t *rows, int64_t count, float *values) {
    const cell_passes *cells = state;
    return hb_rows_fetch(cells->exec, (hb_operand){.rows = cells->lloyd->search.queries}, rows, count,
                         values);
}

static hb_status upload_rows(const cell_passes *cells, const float *rows, int64_t count, double *wide) {
    const int64_t values = count * cells->lloyd->cols;
    const hb_widen_arguments arguments = {.rows = cells->uploaded, .centres = wide};
    HB_TRY(hb_upload(cells->exec, cells->uploaded, rows, values * (int64_t)sizeof *rows));
    return hb_run_small(cells->exec, &(hb_pass){.kernel = &widen, HB_ARGUMENTS(arguments)}, values);
}

static void merge_entries(void *into, const void *from, int64_t count) {
    uint64_t *held = into;
    const uint64_t *others = from;
    for (int64_t place = 0; place < count; place++) {
        held[place] = others[place] > held[place] ? others[place] : held[place];
    }
}

static hb_status draw_batch(void *state, const float *candidates, int64_t first, int64_t count,
                            uint32_t round, uint64_t *entries) {
    static const hb_kernel draw = {"k-means candidates", hb_kmeans_candidates_on_host,
                                   HB_IF_CUDA(hb_kmeans_candidates_on_cuda)};
    static const hb_merge largest = {sizeof(uint64_t), NULL, merge_entries};
    const cell_passes *cells = state;
    hb_exec *exec = cells->exec;
    hb_lloyd *lloyd = cells->lloyd;
    HB_TRY(upload_rows(cells, candidates, count, cells->batch));
    HB_TRY(hb_search_set_centres(exec, &lloyd->search, cells->batch, count));
    hb_declare_search(exec, &lloyd->search, hb_rows_shape(lloyd->labels)->total);

    const hb_candidate_arguments arguments = {
        lloyd->search.references, cells->uploaded, (int32_t)first, round, cells->seed,
        hb_batch_places(lloyd->k)};
    const hb_access access = first ? HB_UPDATE : HB_WRITE;
    hb_pass pass = hb_nearest_pass(exec, &lloyd->search);
    pass.kernel = &draw;
    pass.arguments = &arguments;
    pass.argument_bytes = sizeof arguments;
    pass.operands[HB_CANDIDATE_LABELS] = (hb_operand){.rows = lloyd->labels, .access = access};
    pass.operands[HB_CANDIDATE_DISTANCES] = (hb_operand){.rows = cells->distances, .access = access};
    pass.folds[0] = (hb_fold){&largest, cells->entries, arguments.places};
    HB_TRY(hb_run(exec, &pass));
    return hb_download(exec, entries, cells->entries, arguments.places * (int64_t)sizeof *entries);
}

static hb_status measure_cells(void *state, int64_t count, double *sizes, float *means) {
    const cell_passes *cells = state;
    return hb_lloyd_measure(cells->exec, cells->lloyd, count, sizes, means);
}

static hb_status list_neighbours(void *state, const float *points, int64_t count, int64_t width,
                                 int64_t *lists, double *distances) {
    const cell_passes *cells = state;
    hb_exec *exec = cells->exec;
    const hb_comm *comm = &hb_exec_options_of(exec)->comm;
    const hb_matrix shard =
        hb_matrix_shard(hb_matrix_of(points, NULL, count, cells->lloyd->cols), comm->rank, comm->ranks);
    hb_rows *rows;
    hb_neighbours found;
    HB_TRY(hb_rows_adopt(exec, (hb_shape){count, shard.cols, sizeof(float), false}, shard.values, &rows));
    HB_TRY(hb_find_neighbours(exec, rows, rows, width, true, &found));
    HB_TRY(hb_rows_gather(exec, (hb_operand){.rows = found.indices}, lists));
    HB_TRY(hb_rows_gather(exec, (hb_operand){.rows = found.distances}, distances));
    hb_comm_broadcast(comm, lists, count * width * (int64_t)sizeof *lists, 0);
    hb_comm_broadcast(comm, distances, count * width * (int64_t)sizeof *distances, 0);
    hb_rows_free(exec, found.indices);
    hb_rows_free(exec, found.distances);
    hb_rows_free(exec, rows);
    return HB_OK;
}

static hb_status start_by_merging(hb_exec *exec, hb_lloyd *lloyd, uint64_t seed, float *start) {
    const int64_t total = hb_rows_shape(lloyd->labels)->total, places = hb_batch_places(lloyd->k);
    cell_passes cells = {.exec = exec, .lloyd = lloyd, .seed = seed, .batch = lloyd->centres};
    const hb_cell_source source = {total,      lloyd->cols,   &cells,         fetch_candidates,
                                   draw_batch, measure_cells, list_neighbours};
    if (places > lloyd->k) {
        HB_TRY(HB_DEVICE_NEW(exec, cells.batch, places * lloyd->cols));
    }
    HB_TRY(HB_DEVICE_NEW(exec, cells.uploaded, places * lloyd->cols));
    HB_TRY(HB_DEVICE_NEW(exec, cells.entries, places));
    HB_TRY(hb_rows_create(exec, (hb_shape){total, 1, sizeof(double), false}, &cells.distances));
    HB_TRY(hb_ward_start(&source, lloyd->k, seed, start));
    HB_TRY(upload_rows(&cells, start, lloyd->k, lloyd->centres));
    hb_rows_free(exec, cells.distances);
    hb_free(exec, cells.entries);
    hb_free(exec, cells.uploaded);
    hb_free(exec, places > lloyd->k ? cells.batch : NULL);
    return HB_OK;
}

hb_status hb_lloyd_start(hb_exec *exec, hb_lloyd *lloyd, hb_init init, uint64_t seed, float *start) {
    if (init == HB_INIT_WARD) {
        return start_by_merging(exec, lloyd, seed, start);
    }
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
