#include "algos/kmeans/lloyd.h"
#include "algos/kmeans/kernels.h"

static const hb_kernel assign_and_sum = {"k-means assign", hb_kmeans_assign_on_host,
                                         HB_IF_CUDA(hb_kmeans_assign_on_cuda)};
static const hb_kernel move_centres = {"k-means move", hb_kmeans_move_on_host,
                                       HB_IF_CUDA(hb_kmeans_move_on_cuda)};
static const hb_kernel assign_and_measure = {"k-means finish", hb_kmeans_finish_on_host,
                                             HB_IF_CUDA(hb_kmeans_finish_on_cuda)};

hb_status hb_lloyd_open(hb_exec *exec, hb_rows *points, int64_t k, hb_lloyd *lloyd) {
    const hb_shape *shape = hb_rows_shape(points);
    const int64_t changes = hb_changes_count(k, shape->width);
    *lloyd = (hb_lloyd){.k = k, .cols = shape->width};
    HB_TRY(hb_search_open(exec, points, points, &lloyd->search));
    HB_TRY(hb_search_reserve(exec, &lloyd->search, k));
    HB_TRY(hb_rows_create(exec, (hb_shape){shape->total, 1, sizeof(int32_t), false}, &lloyd->labels));
    HB_TRY(HB_DEVICE_NEW(exec, lloyd->centres, k * lloyd->cols));
    HB_TRY(HB_DEVICE_NEW(exec, lloyd->changes, changes));
    HB_TRY(HB_DEVICE_NEW(exec, lloyd->totals, changes));
    HB_TRY(HB_DEVICE_NEW(exec, lloyd->report, k + 1));
    return HB_HOST_NEW(exec, lloyd->host_report, k + 1);
}

static void enter(hb_exec *exec, const hb_lloyd *lloyd, const char *phase) {
    if (lloyd->own_phases) {
        hb_phase(exec, phase);
    }
}

/* One pass over the rows, which folds `count` doubles into lloyd->changes. */
static hb_status sweep(hb_exec *exec, hb_lloyd *lloyd, const hb_kernel *kernel, int64_t count, bool search,
                       bool afresh) {
    if (search) {
        HB_TRY(hb_search_set_centres(exec, &lloyd->search, lloyd->centres, lloyd->k));
        hb_declare_search(exec, &lloyd->search);
    }
    const hb_assign_arguments arguments = {lloyd->search.references, search, afresh};
    hb_pass pass = hb_nearest_pass(exec, &lloyd->search);
    pass.kernel = kernel;
    pass.arguments = &arguments;
    pass.argument_bytes = sizeof arguments;
    pass.operands[HB_KMEANS_LABELS] = (hb_operand){.rows = lloyd->labels,
                                                   .access = !search  ? HB_READ
                                                             : afresh ? HB_WRITE
                                                                      : HB_UPDATE};
    pass.folds[0] = (hb_fold){&hb_sum, lloyd->changes, count};
    return hb_run(exec, &pass);
}

/* label = argmin |x - centre|², if `search`; then centre = the mean of its rows. */
static hb_status iterate(hb_exec *exec, hb_lloyd *lloyd, bool search, bool afresh) {
    const int64_t changes = hb_changes_count(lloyd->k, lloyd->cols);
    enter(exec, lloyd, "assign");
    HB_TRY(sweep(exec, lloyd, &assign_and_sum, changes, search, afresh));

    enter(exec, lloyd, "move");
    const hb_move_arguments arguments = {lloyd->k,      lloyd->cols,    afresh,       lloyd->changes,
                                         lloyd->totals, lloyd->centres, lloyd->report};
    hb_work(exec, HB_ARITHMETIC_FLOAT64, 2 * (double)changes, 4 * sizeof(double) * (double)changes);
    HB_TRY(hb_run_small(exec, &(hb_pass){.kernel = &move_centres, HB_ARGUMENTS(arguments)}, lloyd->k));
    return hb_download(exec, lloyd->host_report, lloyd->report, (lloyd->k + 1) * (int64_t)sizeof(double));
}

static int64_t clusters_reporting(const hb_lloyd *lloyd, double value) {
    int64_t count = 0;
    for (int64_t cluster = 0; cluster < lloyd->k; cluster++) {
        count += lloyd->host_report[cluster] == value;
    }
    return count;
}

/* inertia = the sum of |x - centre|², after a last assignment if the centres have moved since. */
static hb_status finish(hb_exec *exec, hb_lloyd *lloyd, bool moved) {
    const double values = (double)hb_rows_shape(lloyd->labels)->total * (double)lloyd->cols;
    enter(exec, lloyd, "finish");
    HB_TRY(sweep(exec, lloyd, &assign_and_measure, lloyd->k + 1, moved, true));
    hb_work(exec, HB_ARITHMETIC_FLOAT64, 3 * values, sizeof(float) * values);
    HB_TRY(hb_download(exec, lloyd->host_report, lloyd->changes, (lloyd->k + 1) * (int64_t)sizeof(double)));
    lloyd->empty_clusters = clusters_reporting(lloyd, 0);
    lloyd->inertia = lloyd->host_report[lloyd->k];
    return HB_OK;
}

hb_status hb_lloyd_run(hb_exec *exec, hb_lloyd *lloyd, int64_t iters) {
    bool moved = true;
    for (lloyd->iterations = 0; moved && lloyd->iterations < iters; lloyd->iterations++) {
        HB_TRY(iterate(exec, lloyd, true, lloyd->iterations == 0));
        moved = lloyd->host_report[lloyd->k] > 0;
        if (clusters_reporting(lloyd, HB_DRIFTED)) {
            HB_TRY(iterate(exec, lloyd, false, true));
        }
    }
    return finish(exec, lloyd, moved);
}
