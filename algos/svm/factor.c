/* Pivoted incomplete Cholesky, a block of columns for each pass over the factor. */
#include "algos/svm/factor.h"

#include <cblas.h>
#include <lapacke.h>

static const hb_kernel extend_factor = {"SVM factor", hb_svm_extend_on_host,
                                        HB_IF_CUDA(hb_svm_extend_on_cuda)};

typedef struct {
    hb_svm_leaders leaders;
    double sums[HB_EXTEND_SUM_COUNT];
} survey;

typedef struct {
    hb_exec *exec;
    const hb_problem *shard;
    hb_svm_factor *factor;
    hb_rows *points;
    survey found, *device_found;
    float *device_points;
    hb_sparse_index device_index; /* in their place, where the rows are sparse */
    double *device_known, *device_inverse;

    /* The block's candidates, and what has been fetched or worked out for each. */
    int64_t count, indices[HB_SVM_CANDIDATES];
    hb_svm_residual entries[HB_SVM_CANDIDATES];
    float *features;
    hb_sparse_index index;
    double *known, *fresh; /* their rows of G: the columns so far, and this block's */
    void *scratch;

    int64_t taken, chosen[HB_SVM_CANDIDATES]; /* the candidates that became pivots, in order */
} factoring;

/* Moves a host array to a larger one: `rows` rows of `bytes` each. */
static hb_status enlarge(hb_exec *exec, void *pointer, int64_t rows, int64_t bytes, int64_t new_rows,
                         int64_t new_bytes) {
    char *old, *enlarged;
    memcpy(&old, pointer, sizeof old);
    HB_TRY(hb_host_alloc(exec, new_rows, (size_t)new_bytes, &enlarged));
    for (int64_t row = 0; row < rows; row++) {
        memcpy(enlarged + row * new_bytes, old + row * bytes, (size_t)bytes);
    }
    hb_free(exec, old);
    memcpy(pointer, &enlarged, sizeof enlarged);
    return HB_OK;
}

/* Makes room for more columns. The factor is empty or full. */
static hb_status grow(factoring *work, int64_t capacity) {
    hb_exec *exec = work->exec;
    hb_svm_factor *factor = work->factor;
    const int64_t total = work->shard->train.total, rank = factor->rank, size = sizeof(double);
    const int64_t point_bytes = hb_dense_cols(&work->shard->train) * (int64_t)sizeof(float);
    factor->capacity = capacity;
    HB_TRY(rank ? hb_rows_widen(exec, &factor->rows, capacity)
                : hb_rows_create(exec, (hb_shape){total, capacity, sizeof(double), false}, &factor->rows));
    HB_TRY(enlarge(exec, &factor->pivots, rank, size, capacity, size));
    HB_TRY(enlarge(exec, &factor->points, rank, point_bytes, capacity, point_bytes));
    HB_TRY(enlarge(exec, &factor->triangle, rank, rank * size, capacity, capacity * size));
    HB_TRY(enlarge(exec, &work->known, 0, 0, hb_min(total, HB_SVM_CANDIDATES), capacity * size));
    hb_free(exec, work->device_known);
    return HB_DEVICE_NEW(exec, work->device_known, hb_min(capacity, HB_SVM_CANDIDATES) * capacity);
}

static hb_status open_factoring(factoring *work) {
    hb_exec *exec = work->exec;
    const int64_t total = work->shard->train.total, cols = hb_dense_cols(&work->shard->train);
    const int64_t block = hb_min(work->factor->capacity, HB_SVM_CANDIDATES);
    const hb_svm_references all = hb_svm_references_of(work->shard, NULL, hb_min(total, HB_SVM_CANDIDATES));
    const hb_pass sizes = hb_svm_comparing_pass(NULL, &all);
    HB_TRY(
        hb_rows_create(exec, (hb_shape){total, 1, sizeof(hb_svm_residual), false}, &work->factor->residuals));
    HB_TRY(HB_DEVICE_NEW(exec, work->device_found, 1));
    HB_TRY(HB_DEVICE_NEW(exec, work->device_points, block * cols));
    HB_TRY(HB_DEVICE_NEW(exec, work->device_inverse, block * block));
    HB_TRY(HB_HOST_NEW(exec, work->features, all.count * cols));
    HB_TRY(HB_HOST_NEW(exec, work->fresh, all.count * HB_SVM_CANDIDATES));
    return hb_host_alloc(exec, sizes.scratch_bytes + all.count * sizes.scratch_bytes_per_row, 1,
                         &work->scratch);
}

static void close_factoring(const factoring *work) {
    const void *memory[] = {work->device_found, work->device_points, work->device_known, work->device_inverse,
                            work->features,     work->known,         work->fresh,        work->scratch};
    for (size_t i = 0; i < HB_COUNT(memory); i++) {
        hb_free(work->exec, memory[i]);
    }
}

/* Adds the columns of the pivots just taken, and finds the next candidates. */
static hb_status extend(factoring *work) {
    hb_svm_factor *factor = work->factor;
    const int64_t taken = work->taken, done = factor->rank;
    hb_svm_extend_arguments arguments = {hb_svm_references_of(work->shard, work->device_points, taken), done,
                                         work->device_known, work->device_inverse};
    arguments.pivots.index = work->device_index;
    hb_pass pass = hb_svm_comparing_pass(&extend_factor, &arguments.pivots);
    pass.arguments = &arguments;
    pass.argument_bytes = sizeof arguments;
    pass.scratch_bytes += sizeof(hb_svm_leaders); /* on CUDA, for each thousand rows or more */
    pass.scratch_bytes_per_row += 1;
    pass.tile_rows = hb_svm_copied_rows(work->exec, pass.scratch_bytes_per_row);
    pass.operands[HB_EXTEND_POINTS] = (hb_operand){.rows = work->points, .access = HB_READ};
    pass.operands[HB_EXTEND_RESIDUALS] =
        (hb_operand){work->factor->residuals, .access = taken ? HB_UPDATE : HB_WRITE};
    pass.operands[HB_EXTEND_KNOWN] = (hb_operand){done ? factor->rows : NULL, HB_READ, 0, done};
    pass.operands[HB_EXTEND_FRESH] = (hb_operand){taken ? factor->rows : NULL, HB_WRITE, done, taken};
    pass.folds[HB_EXTEND_LEADERS] = (hb_fold){&hb_svm_merge_leaders, &work->device_found->leaders, 1};
    pass.folds[HB_EXTEND_SUMS] = (hb_fold){&hb_sum, work->device_found->sums, HB_EXTEND_SUM_COUNT};

    const double rows = (double)work->shard->train.total, cols = (double)arguments.pivots.cols;
    hb_work(work->exec, HB_ARITHMETIC_FLOAT64, rows * (double)taken * (2 * cols + (double)(2 * done + taken)),
            rows * (sizeof(float) * cols + sizeof(double) * (double)(done + taken)));
    HB_TRY(hb_run(work->exec, &pass));
    factor->rank += taken;
    HB_TRY(hb_download(work->exec, &work->found, work->device_found, sizeof work->found));
    hb_free(work->exec, work->device_index.memory);
    return HB_OK;
}

static hb_status index_rows(const factoring *work, const int64_t *indices, int64_t count, bool for_kernels,
                            hb_sparse_index *index) {
    hb_matrix fetched;
    HB_TRY(hb_sparse_fetch(work->exec, work->points, indices, count, &fetched));
    return hb_svm_index(work->exec, &fetched, for_kernels, index);
}

static hb_status fetch_candidates(factoring *work) {
    const uint64_t *keys = work->found.leaders.keys;
    for (work->count = 0; work->count < HB_SVM_CANDIDATES && keys[work->count]; work->count++) {
        work->indices[work->count] = hb_svm_row_of_key(keys[work->count]);
    }
    const hb_operand known = {.rows = work->factor->rows, .columns = work->factor->rank};
    if (known.columns) {
        HB_TRY(hb_rows_fetch(work->exec, known, work->indices, work->count, work->known));
    }
    HB_TRY(hb_rows_are_sparse(work->points)
               ? index_rows(work, work->indices, work->count, false, &work->index)
               : hb_rows_fetch(work->exec, (hb_operand){.rows = work->points}, work->indices, work->count,
                               work->features));
    return hb_rows_fetch(work->exec, (hb_operand){.rows = work->factor->residuals}, work->indices,
                         work->count, work->entries);
}

/* K - GGᵀ among the candidates. */
static const double *remainder_of_candidates(const factoring *work) {
    const int count = (int)work->count, done = (int)work->factor->rank;
    hb_svm_references candidates = hb_svm_references_of(work->shard, work->features, count);
    void *scratch = work->scratch;
    hb_svm_comparison comparison = hb_svm_take_comparison(&scratch, count, &candidates);
    if (hb_rows_are_sparse(work->points)) {
        candidates.index = work->index;
        comparison.sparse =
            (hb_view){.data = (void *)work->index.rows.entries, .offsets = work->index.rows.offsets};
        hb_svm_sparse_norms_on_host(&comparison, count);
        hb_svm_compare_sparse_on_host(&comparison, count, &candidates);
        hb_free(work->exec, work->index.memory);
    } else {
        hb_svm_compare_on_host(&comparison, work->features, count, &candidates);
    }
    if (done) {
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, count, count, done, -1, work->known, done,
                    work->known, done, 1, comparison.values, count);
    }
    return comparison.values;
}

/* The candidate with the best key of at least `least`, or -1. */
static int64_t best_candidate(const factoring *work, uint64_t least) {
    int64_t best = -1;
    for (int64_t i = 0; i < work->count; i++) {
        const uint64_t key = hb_svm_key(work->entries[i], work->indices[i]);
        if (key >= least) {
            best = i;
            least = key;
        }
    }
    return best;
}

/* Greedy Cholesky among the candidates. Those that earlier pivots mostly explain wait for a later block:
 * taking them would waste columns, and magnify rounding errors in the other rows. */
static void choose_pivots(factoring *work) {
    const double *remainder = remainder_of_candidates(work);
    const int64_t first_level = (int64_t)(work->found.leaders.keys[0] >> HB_SVM_INDEX_BITS);
    const uint64_t least = (uint64_t)hb_max(first_level - (HB_SVM_BLOCK_OCTAVES << HB_SVM_RESIDUAL_BITS), 1)
                           << HB_SVM_INDEX_BITS;
    int64_t pivot = 0;
    for (work->taken = 0; pivot >= 0 && work->factor->rank + work->taken < work->factor->capacity;) {
        const double root = sqrt(work->entries[pivot].residual);
        const double *own = work->fresh + pivot * HB_SVM_CANDIDATES;
        for (int64_t i = 0; i < work->count; i++) {
            double *row = work->fresh + i * HB_SVM_CANDIDATES;
            const double left =
                remainder[pivot * work->count + i] - cblas_ddot((int)work->taken, row, 1, own, 1);
            row[work->taken] = i == pivot ? root : left / root;
            work->entries[i].residual -= row[work->taken] * row[work->taken];
        }
        work->chosen[work->taken++] = pivot;
        pivot = best_candidate(work, least);
    }
    hb_svm_agree(work->exec, &work->taken, sizeof work->taken);
    hb_svm_agree(work->exec, work->chosen, sizeof work->chosen);
    hb_svm_agree(work->exec, work->fresh, work->count * HB_SVM_CANDIDATES * (int64_t)sizeof(double));
}

/* Appends the chosen candidates to the pivots, and gives the device what it needs for their columns. */
static hb_status adopt_pivots(factoring *work) {
    hb_svm_factor *factor = work->factor;
    const int64_t done = factor->rank, taken = work->taken, cols = hb_dense_cols(&work->shard->train);
    for (int64_t j = 0; j < taken; j++) {
        const int64_t candidate = work->chosen[j];
        double *row = factor->triangle + (done + j) * factor->capacity;
        factor->pivots[done + j] = work->indices[candidate];
        memcpy(factor->points + (done + j) * cols, work->features + candidate * cols,
               (size_t)cols * sizeof(float));
        memcpy(row, work->known + candidate * done, (size_t)done * sizeof *row);
        memcpy(row + done, work->fresh + candidate * HB_SVM_CANDIDATES, (size_t)(j + 1) * sizeof *row);
    }
    double *known = work->known, *inverse = work->fresh; /* the candidates' rows are no longer needed */
    memset(inverse, 0, (size_t)(taken * taken) * sizeof *inverse);
    for (int64_t j = 0; j < taken; j++) {
        const double *row = factor->triangle + (done + j) * factor->capacity;
        memcpy(known + j * done, row, (size_t)done * sizeof *row);
        memcpy(inverse + j * taken, row + done, (size_t)(j + 1) * sizeof *row);
    }
    LAPACKE_dtrtri_work(LAPACK_COL_MAJOR, 'U', 'N', (int)taken, inverse, (int)taken);
    HB_TRY(hb_rows_are_sparse(work->points)
               ? index_rows(work, factor->pivots + done, taken, true, &work->device_index)
               : hb_upload(work->exec, work->device_points, factor->points + done * cols,
                           taken * cols * (int64_t)sizeof(float)));
    HB_TRY(hb_upload(work->exec, work->device_known, known, taken * done * (int64_t)sizeof *known));
    return hb_upload(work->exec, work->device_inverse, inverse, taken * taken * (int64_t)sizeof *inverse);
}

hb_status hb_svm_factorise(hb_exec *exec, const hb_problem *shard, hb_rows *points, hb_svm_factor *factor) {
    const double share = shard->params.values[HB_SVM_RESIDUAL];
    const int64_t most = hb_svm_most_pivots(shard);
    factoring work = {.exec = exec, .shard = shard, .factor = factor, .points = points};
    *factor = (hb_svm_factor){0};
    HB_TRY(grow(&work, share > 0 ? hb_min(most, HB_SVM_FIRST_RANK) : most));
    HB_TRY(open_factoring(&work));
    HB_TRY(extend(&work));
    factor->typical_diagonal = exp(work.found.sums[HB_EXTEND_LOGARITHMS] / (double)shard->train.total);
    factor->kernel_trace = work.found.sums[HB_EXTEND_TRACE];
    while (factor->rank < most && work.found.leaders.keys[0]) {
        if (factor->rank == factor->capacity) {
            if (work.found.sums[HB_EXTEND_TRACE] <= share * factor->kernel_trace) {
                break;
            }
            if (grow(&work, hb_min(2 * factor->rank, most)) != HB_OK) {
                return HB_FAIL(HB_NO_MEMORY, "%s; a lower rank needs less", hb_error());
            }
        }
        hb_phase(exec, "pivots");
        HB_TRY(fetch_candidates(&work));
        choose_pivots(&work);
        HB_TRY(adopt_pivots(&work));
        hb_phase(exec, "factor");
        HB_TRY(extend(&work));
    }
    factor->residual_trace = work.found.sums[HB_EXTEND_TRACE];
    close_factoring(&work);
    return HB_OK;
}
