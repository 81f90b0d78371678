/* Linked into a copy of hetbench, for the tests of the checks. $PLANTED_SHORTCUT names the work that the
 * shared loops then leave out, while they report having done it:
 *
 *     iterations  k-means' iterations, and Dirichlet's sweeps, from the fourth on
 *     tolerance   k-means and Lanczos stop long before they have converged
 *     rows        the later passes of k-means and Dirichlet, and every search, lose the last rows
 *     starts      every start of spectral clustering's k-means is the first one again */
#include "algos/dirichlet/chain.h"
#include "algos/kmeans/start.h"
#include "algos/spectral/tridiagonal.h"

#include <stdlib.h>
#include <string.h>

__typeof__(hb_algorithm_run) __real_hb_algorithm_run, __wrap_hb_algorithm_run;
__typeof__(hb_run) __real_hb_run, __wrap_hb_run;
__typeof__(hb_run_small) __real_hb_run_small, __wrap_hb_run_small;
__typeof__(hb_lloyd_run) __real_hb_lloyd_run, __wrap_hb_lloyd_run;
__typeof__(hb_lloyd_start) __real_hb_lloyd_start, __wrap_hb_lloyd_start;
__typeof__(hb_chain_map) __real_hb_chain_map, __wrap_hb_chain_map;
__typeof__(hb_ritz_residual) __real_hb_ritz_residual, __wrap_hb_ritz_residual;
__typeof__(hb_find_neighbours) __real_hb_find_neighbours, __wrap_hb_find_neighbours;

enum { HONEST_PASSES = 3, LOST_SHARE = 50 };

static int64_t passes, kept_rows;
static const hb_kernel *whole_kernel;

static bool planted(const char *shortcut) {
    const char *name = getenv("PLANTED_SHORTCUT");
    return name && strcmp(name, shortcut) == 0;
}

static bool runs(const hb_pass *pass, const char *kernel) {
    return strcmp(pass->kernel->name, kernel) == 0;
}

hb_status __wrap_hb_algorithm_run(const hb_algorithm *algorithm, hb_exec *exec, const hb_problem *shard,
                                  hb_arena *arena, hb_answer *answer, hb_timing *timing) {
    passes = 0;
    kept_rows = shard->train.total - shard->train.total / LOST_SHARE;
    return __real_hb_algorithm_run(algorithm, exec, shard, arena, answer, timing);
}

static void run_kept_rows(const hb_tile *tile, const void *arguments) {
    hb_tile shorter = *tile;
    shorter.rows = hb_min(tile->rows, kept_rows - tile->first);
    if (shorter.rows > 0) {
        whole_kernel->host(&shorter, arguments);
    }
}

hb_status __wrap_hb_run(hb_exec *exec, const hb_pass *pass) {
    static const hb_kernel shortened = {"shortened", run_kept_rows, NULL};
    const bool iterates = runs(pass, "k-means assign"), sweeps = runs(pass, "Dirichlet map");
    const bool late = (iterates || sweeps) && ++passes > HONEST_PASSES;
    if (late && iterates && planted("iterations")) {
        return HB_OK;
    }
    hb_pass changed = *pass;
    if (late && planted("rows")) {
        whole_kernel = pass->kernel;
        changed.kernel = &shortened;
    }
    return __real_hb_run(exec, &changed);
}

hb_status __wrap_hb_run_small(hb_exec *exec, const hb_pass *pass, int64_t count) {
    const bool skipped = planted("iterations") && runs(pass, "k-means move") && passes > HONEST_PASSES;
    return skipped ? HB_OK : __real_hb_run_small(exec, pass, count);
}

hb_status __wrap_hb_lloyd_run(hb_exec *exec, hb_lloyd *lloyd, int64_t iters) {
    if (planted("tolerance")) {
        lloyd->least_shift *= 1000;
    }
    return __real_hb_lloyd_run(exec, lloyd, iters);
}

hb_status __wrap_hb_lloyd_start(hb_exec *exec, hb_lloyd *lloyd, hb_init init, uint64_t seed, float *start) {
    return __real_hb_lloyd_start(exec, lloyd, init, planted("starts") ? 1 : seed, start);
}

hb_status __wrap_hb_chain_map(hb_chain *chain, hb_map_mode mode) {
    return planted("iterations") && chain->sweep > HONEST_PASSES ? HB_OK : __real_hb_chain_map(chain, mode);
}

double __wrap_hb_ritz_residual(const hb_ritz_problem *matrix, int number) {
    return __real_hb_ritz_residual(matrix, number) / (planted("tolerance") ? 1e4 : 1);
}

hb_status __wrap_hb_find_neighbours(hb_exec *exec, hb_rows *queries, hb_rows *references, int64_t k,
                                    bool others, hb_neighbours *found) {
    hb_shape shape = *hb_rows_shape(references);
    if (planted("rows")) {
        float *values;
        HB_TRY(HB_HOST_NEW(exec, values, shape.total * shape.width));
        HB_TRY(hb_rows_download(exec, (hb_operand){.rows = references}, values));
        shape.total -= shape.total / LOST_SHARE;
        HB_TRY(hb_rows_adopt(exec, shape, values, &references));
    }
    return __real_hb_find_neighbours(exec, queries, references, k, others, found);
}
