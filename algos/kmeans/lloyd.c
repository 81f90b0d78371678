#include "algos/kmeans/lloyd.h"
#include "algos/kmeans/candidates.h"
#include "algos/kmeans/kernels.h"

#include <string.h>

static const hb_kernel search_only = {"k-means search", hb_kmeans_search_on_host,
                                      HB_IF_CUDA(hb_kmeans_search_on_cuda)};
static const hb_kernel assign_and_sum = {"k-means assign", hb_kmeans_assign_on_host,
                                         HB_IF_CUDA(hb_kmeans_assign_on_cuda)};
static const hb_kernel move_centres = {"k-means move", hb_kmeans_move_on_host,
                                       HB_IF_CUDA(hb_kmeans_move_on_cuda)};
static const hb_kernel take_means = {"k-means means", hb_kmeans_means_on_host,
                                     HB_IF_CUDA(hb_kmeans_means_on_cuda)};
static const hb_kernel assign_and_measure = {"k-means finish", hb_kmeans_finish_on_host,
                                             HB_IF_CUDA(hb_kmeans_finish_on_cuda)};

hb_status hb_lloyd_open(hb_exec *exec, hb_rows *points, int64_t k, hb_lloyd *lloyd) {
    const hb_shape *shape = hb_rows_shape(points);
    const int64_t changes = hb_changes_count(k, shape->width);
    *lloyd = (hb_lloyd){.k = k, .cols = shape->width};
    HB_TRY(hb_search_open(exec, points, hb_batch_places(k), &lloyd->search));
    HB_TRY(HB_DEVICE_NEW(exec, lloyd->centres, k * lloyd->cols));
    HB_TRY(HB_DEVICE_NEW(exec, lloyd->changes, changes));
    HB_TRY(HB_DEVICE_NEW(exec, lloyd->totals, changes));
    HB_TRY(HB_DEVICE_NEW(exec, lloyd->report, k + 1));
    HB_TRY(hb_rows_create_narrow(exec, (hb_shape){shape->total, 1, sizeof(int32_t), false}, &lloyd->labels));
    return HB_HOST_NEW(exec, lloyd->host_report, k + 1);
}

typedef enum { ASSIGN, FINISH, MOVE, SEARCHING_STEPS = MOVE } step;

static void enter(hb_exec *exec, hb_lloyd *lloyd, step next) {
    static const char *const phases[] = {[ASSIGN] = "assign", [FINISH] = "finish", [MOVE] = "move"};
    if (lloyd->searched_rows) {
        hb_phase(exec, phases[next]);
        lloyd->search.references.searched = next < SEARCHING_STEPS ? lloyd->searched_rows + next : NULL;
    }
}

hb_status hb_lloyd_begin_phases(hb_exec *exec, hb_lloyd *lloyd) {
    HB_TRY(HB_DEVICE_NEW(exec, lloyd->searched_rows, SEARCHING_STEPS));
    hb_device_fill(exec, lloyd->searched_rows, 0, SEARCHING_STEPS * sizeof *lloyd->searched_rows);
    return HB_OK;
}

hb_status hb_lloyd_end_phases(hb_exec *exec, hb_lloyd *lloyd) {
    int64_t own[SEARCHING_STEPS];
    hb_phase(exec, HB_DOWNLOAD);
    HB_TRY(hb_download(exec, own, lloyd->searched_rows, sizeof own));
    double rows[] = {(double)own[ASSIGN], (double)own[FINISH]};
    hb_comm_sum(&hb_exec_options_of(exec)->comm, rows, SEARCHING_STEPS);
    for (step searching = ASSIGN; searching < SEARCHING_STEPS; searching++) {
        if (rows[searching] > 0) {
            enter(exec, lloyd, searching);
            hb_declare_search(exec, &lloyd->search, (int64_t)rows[searching]);
        }
    }
    hb_phase(exec, HB_DOWNLOAD);
    hb_free(exec, lloyd->searched_rows);
    lloyd->searched_rows = lloyd->search.references.searched = NULL;
    return HB_OK;
}

static hb_status prepare_search(hb_exec *exec, hb_lloyd *lloyd) {
    HB_TRY(hb_search_set_centres(exec, &lloyd->search, lloyd->centres, lloyd->k));
    if (!lloyd->searched_rows) {
        hb_declare_search(exec, &lloyd->search, hb_rows_shape(lloyd->labels)->total);
    }
    return HB_OK;
}

/* Keeps a device busy while the host reads the report. It changes no label, so the report may still end the
 * run. Where the rows are streamed or on the host, a pass of its own would cost more than it saves. */
static hb_status search_ahead(hb_exec *exec, void *context) {
    hb_lloyd *lloyd = context;
    const hb_variant *variant = hb_exec_options_of(exec)->variant;
    lloyd->searched = variant->device == HB_DEVICE_CUDA && variant->feed == HB_FEED_RESIDENT;
    if (!lloyd->searched) {
        return HB_OK;
    }
    enter(exec, lloyd, ASSIGN);
    HB_TRY(prepare_search(exec, lloyd));
    hb_pass pass = hb_nearest_pass(exec, &lloyd->search);
    pass.kernel = &search_only;
    pass.arguments = &lloyd->search.references;
    pass.argument_bytes = sizeof lloyd->search.references;
    return hb_run(exec, &pass);
}

/* One pass over the rows, which folds `count` doubles into lloyd->changes. */
static hb_status sweep(hb_exec *exec, hb_lloyd *lloyd, const hb_kernel *kernel, int64_t count, bool search,
                       bool afresh) {
    const hb_label_source source = !search           ? HB_FROM_LABELS
                                   : lloyd->searched ? HB_FROM_LAST_SEARCH
                                                     : HB_FROM_NEW_SEARCH;
    lloyd->searched = false;
    HB_TRY(source == HB_FROM_NEW_SEARCH ? prepare_search(exec, lloyd) : HB_OK);
    const hb_assign_arguments arguments = {lloyd->search.references, source, afresh};
    hb_pass pass = hb_nearest_pass(exec, &lloyd->search);
    pass.kernel = kernel;
    pass.arguments = &arguments;
    pass.argument_bytes = sizeof arguments;
    pass.operands[HB_KMEANS_LABELS] = (hb_operand){.rows = lloyd->labels,
                                                   .access = !search  ? HB_READ
                                                             : afresh ? HB_WRITE
                                                                      : HB_UPDATE};
    if (source != HB_FROM_NEW_SEARCH) {
        pass.scratch_bytes = pass.scratch_bytes_per_row = 0;
    }
    pass.folds[0] = (hb_fold){&hb_sum, lloyd->changes, count};
    return hb_run(exec, &pass);
}

/* label = argmin |x - centre|², if `search`; then centre = the mean of its rows. */
static hb_status iterate(hb_exec *exec, hb_lloyd *lloyd, bool search, bool afresh) {
    const int64_t changes = hb_changes_count(lloyd->k, lloyd->cols);
    enter(exec, lloyd, ASSIGN);
    HB_TRY(sweep(exec, lloyd, &assign_and_sum, changes, search, afresh));

    enter(exec, lloyd, MOVE);
    const hb_move_arguments arguments = {lloyd->k,      lloyd->cols,    afresh,       lloyd->changes,
                                         lloyd->totals, lloyd->centres, lloyd->report};
    hb_work(exec, HB_ARITHMETIC_FLOAT64, 2 * (double)changes, 4 * sizeof(double) * (double)changes);
    HB_TRY(hb_run_small(exec, &(hb_pass){.kernel = &move_centres, HB_ARGUMENTS(arguments)}, lloyd->k));
    return hb_download_beside(exec, lloyd->host_report, lloyd->report,
                              (lloyd->k + 1) * (int64_t)sizeof(double), search_ahead, lloyd);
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
    enter(exec, lloyd, FINISH);
    HB_TRY(sweep(exec, lloyd, &assign_and_measure, lloyd->k + 1, moved, true));
    hb_work(exec, HB_ARITHMETIC_FLOAT64, 3 * values, sizeof(float) * values);
    HB_TRY(hb_download(exec, lloyd->host_report, lloyd->changes, (lloyd->k + 1) * (int64_t)sizeof(double)));
    lloyd->search.references.searched = NULL; /* another start declares its own searches */
    lloyd->outcome.empty_clusters = clusters_reporting(lloyd, 0);
    lloyd->outcome.inertia = lloyd->host_report[lloyd->k];
    return HB_OK;
}

static hb_status record(hb_exec *exec, hb_lloyd *lloyd, int64_t iteration, int64_t moved) {
    if (iteration == lloyd->history_room) {
        int64_t *longer;
        lloyd->history_room = 2 * iteration + 64;
        HB_TRY(HB_HOST_NEW(exec, longer, lloyd->history_room * HB_HISTORY_WIDTH));
        memset(longer, 0, (size_t)lloyd->history_room * HB_HISTORY_WIDTH * sizeof *longer);
        if (lloyd->history) {
            memcpy(longer, lloyd->history, (size_t)iteration * HB_HISTORY_WIDTH * sizeof *longer);
            hb_free(exec, lloyd->history);
        }
        lloyd->history = longer;
    }
    int64_t *entry = lloyd->history + iteration * HB_HISTORY_WIDTH;
    entry[HB_HISTORY_MOVED] = moved;
    entry[HB_HISTORY_LABEL_SUM] = 0;
    for (int64_t cluster = 0; cluster < lloyd->k; cluster++) {
        entry[HB_HISTORY_LABEL_SUM] += cluster * (int64_t)lloyd->host_report[cluster];
    }
    return HB_OK;
}

bool hb_lloyd_step_is_small(hb_lloyd *lloyd, const double *centres) {
    double shift = 0;
    for (int64_t i = 0; i < lloyd->k * lloyd->cols; i++) {
        shift += (centres[i] - lloyd->earlier_centres[i]) * (centres[i] - lloyd->earlier_centres[i]);
        lloyd->earlier_centres[i] = centres[i];
    }
    return shift < lloyd->least_shift;
}

hb_status hb_lloyd_run(hb_exec *exec, hb_lloyd *lloyd, int64_t iters) {
    const int64_t centre_bytes = lloyd->k * lloyd->cols * (int64_t)sizeof(double);
    hb_lloyd_outcome *outcome = &lloyd->outcome;
    int64_t moved = 0;
    if (lloyd->least_shift > 0) {
        HB_TRY(hb_download(exec, lloyd->earlier_centres, lloyd->centres, centre_bytes));
    }
    for (*outcome = (hb_lloyd_outcome){0}; !outcome->converged && outcome->iterations < iters;
         outcome->iterations++) {
        HB_TRY(iterate(exec, lloyd, true, outcome->iterations == 0));
        moved = (int64_t)lloyd->host_report[lloyd->k];
        if (clusters_reporting(lloyd, HB_DRIFTED)) {
            HB_TRY(iterate(exec, lloyd, false, true));
        }
        HB_TRY(record(exec, lloyd, outcome->iterations, moved));
        outcome->converged = moved == 0;
        if (moved && lloyd->least_shift > 0) {
            HB_TRY(hb_download(exec, lloyd->host_centres, lloyd->centres, centre_bytes));
            outcome->converged = hb_lloyd_step_is_small(lloyd, lloyd->host_centres);
        }
    }
    return finish(exec, lloyd, moved > 0);
}

hb_status hb_lloyd_label(hb_exec *exec, hb_lloyd *lloyd) {
    return finish(exec, lloyd, true);
}

hb_status hb_lloyd_set_centres(hb_exec *exec, hb_lloyd *lloyd, const float *rows, int64_t first,
                               int64_t count) {
    const int64_t values = count * lloyd->cols;
    double *wide;
    HB_TRY(HB_HOST_NEW(exec, wide, values));
    for (int64_t i = 0; i < values; i++) {
        wide[i] = rows[i];
    }
    HB_TRY(hb_upload(exec, lloyd->centres + first * lloyd->cols, wide, values * (int64_t)sizeof *wide));
    hb_free(exec, wide);
    return HB_OK;
}

/* The columns' variances add up to the inertia of a single cluster, over the rows. */
hb_status hb_lloyd_set_tolerance(hb_exec *exec, hb_lloyd *lloyd, double tolerance) {
    if (tolerance == 0) {
        return HB_OK;
    }
    hb_lloyd single = *lloyd;
    single.k = 1;
    hb_device_fill(exec, single.centres, 0, single.cols * (int64_t)sizeof(double));
    HB_TRY(iterate(exec, &single, true, true));
    HB_TRY(finish(exec, &single, true));
    const double values = (double)hb_rows_shape(lloyd->labels)->total * (double)lloyd->cols;
    lloyd->least_shift = tolerance * single.outcome.inertia / values;
    HB_TRY(HB_HOST_NEW(exec, lloyd->host_centres, lloyd->k * lloyd->cols));
    return HB_HOST_NEW(exec, lloyd->earlier_centres, lloyd->k * lloyd->cols);
}

hb_status hb_lloyd_predict(hb_exec *exec, const hb_lloyd *lloyd, hb_rows *others, hb_rows **labels) {
    hb_lloyd other;
    HB_TRY(hb_lloyd_open(exec, others, lloyd->k, &other));
    hb_device_copy(exec, other.centres, lloyd->centres, lloyd->k * lloyd->cols * (int64_t)sizeof(double));
    *labels = other.labels;
    return finish(exec, &other, true);
}

hb_status hb_lloyd_measure(hb_exec *exec, const hb_lloyd *lloyd, int64_t count, double *sizes, float *means) {
    const int64_t cols = lloyd->cols, changes = hb_changes_count(count, cols);
    hb_lloyd groups = *lloyd;
    hb_means_arguments arguments = {.cols = cols};
    groups.search.references.count = count;
    HB_TRY(HB_DEVICE_NEW(exec, groups.changes, changes));
    HB_TRY(HB_DEVICE_NEW(exec, arguments.sizes, count));
    HB_TRY(HB_DEVICE_NEW(exec, arguments.means, count * cols));
    arguments.tallies = groups.changes;
    HB_TRY(sweep(exec, &groups, &assign_and_sum, changes, false, true));
    HB_TRY(hb_run_small(exec, &(hb_pass){.kernel = &take_means, HB_ARGUMENTS(arguments)}, count));
    HB_TRY(hb_download(exec, means, arguments.means, count * cols * (int64_t)sizeof *means));
    HB_TRY(hb_download(exec, sizes, arguments.sizes, count * (int64_t)sizeof *sizes));
    hb_free(exec, groups.changes);
    hb_free(exec, arguments.sizes);
    hb_free(exec, arguments.means);
    return HB_OK;
}

void hb_lloyd_add_metrics(hb_lloyd_outcome outcome, hb_answer *answer) {
    hb_answer_add_metric(answer, "inertia", HB_METRIC_REAL, outcome.inertia);
    hb_answer_add_metric(answer, "iterations", HB_METRIC_INTEGER, (double)outcome.iterations);
    hb_answer_add_metric(answer, "empty_clusters", HB_METRIC_INTEGER, (double)outcome.empty_clusters);
    hb_answer_add_metric(answer, "converged", HB_METRIC_BOOLEAN, outcome.converged);
}
