/* Pivoted incomplete Cholesky, a block of columns for each pass over the factor. */
#include "algos/svm/factor.h"
#include "variants/dense.h"
#include "variants/vectors.h"

#include <cblas.h>

enum { STRETCH = 32 };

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

    /* The block's candidates. Dense ones are compared on the device, unless G is streamed from the host. */
    bool compares_on_device;
    int64_t count, indices[HB_SVM_CANDIDATES];
    hb_svm_residual entries[HB_SVM_CANDIDATES];
    double *remainder; /* K - GGᵀ among them */
    double *fresh;     /* their part of the block's columns of G, a column after another */

    int64_t taken, chosen[HB_SVM_CANDIDATES]; /* the candidates that became pivots, in order */
} factoring;

/* Moves a host array's first `count` values, of eight bytes each, to a larger one. */
static hb_status enlarge(hb_exec *exec, void *pointer, int64_t count, int64_t new_count) {
    double *old, *enlarged;
    memcpy(&old, pointer, sizeof old);
    HB_TRY(HB_HOST_NEW(exec, enlarged, new_count));
    if (count) {
        memcpy(enlarged, old, (size_t)count * sizeof *old);
    }
    hb_free(exec, old);
    memcpy(pointer, &enlarged, sizeof enlarged);
    return HB_OK;
}

/* Makes room for more columns. The factor is empty or full. */
static hb_status grow(factoring *work, int64_t capacity) {
    hb_exec *exec = work->exec;
    hb_svm_factor *factor = work->factor;
    const int64_t total = work->shard->train.total, block = hb_min(capacity, HB_SVM_CANDIDATES);
    const int64_t width = hb_round_up(capacity, hb_on_cuda(exec) ? 4 : 1); /* for aligned loads */
    factor->capacity = capacity;
    HB_TRY(factor->rank
               ? hb_rows_widen(exec, &factor->rows, width)
               : hb_rows_create(exec, (hb_shape){total, width, sizeof(double), false}, &factor->rows));
    HB_TRY(enlarge(exec, &factor->pivots, factor->rank, capacity));
    HB_TRY(enlarge(exec, &factor->block_sizes, factor->blocks, capacity));
    HB_TRY(enlarge(exec, &factor->inverses, factor->inverse_values, block * capacity));
    hb_free(exec, work->device_known);
    return HB_DEVICE_NEW(exec, work->device_known,
                         (work->compares_on_device ? hb_min(total, HB_SVM_CANDIDATES) : block) * capacity);
}

static hb_status open_factoring(factoring *work) {
    hb_exec *exec = work->exec;
    const int64_t total = work->shard->train.total, cols = hb_dense_cols(&work->shard->train);
    const int64_t most = hb_min(total, HB_SVM_CANDIDATES);
    const int64_t block = work->compares_on_device ? most : hb_min(work->factor->capacity, most);
    HB_TRY(
        hb_rows_create(exec, (hb_shape){total, 1, sizeof(hb_svm_residual), false}, &work->factor->residuals));
    HB_TRY(HB_DEVICE_NEW(exec, work->device_found, 1));
    HB_TRY(HB_DEVICE_NEW(exec, work->device_points, block * cols));
    HB_TRY(HB_DEVICE_NEW(exec, work->device_inverse, block * block));
    HB_TRY(HB_HOST_NEW(exec, work->remainder, most * most));
    return HB_HOST_NEW(exec, work->fresh, most * most);
}

static void close_factoring(const factoring *work) {
    const void *memory[] = {work->device_found,   work->device_points, work->device_known,
                            work->device_inverse, work->remainder,     work->fresh};
    for (size_t i = 0; i < HB_COUNT(memory); i++) {
        hb_free(work->exec, memory[i]);
    }
}

/* Gives an extend pass its kernel and scratch. It is fused where the design, the GPU and the room allow. */
static hb_pass extending_pass(const factoring *work, hb_svm_extend_arguments *arguments) {
    hb_pass pass = hb_svm_comparing_pass(&extend_factor, &arguments->pivots);
#if HB_HAVE_CUDA
    if (hb_on_cuda(work->exec) && !hb_svm_reads_rows(&arguments->pivots)) {
        pass.scratch_bytes_per_row = 0;
    } else if (hb_on_cuda(work->exec) && arguments->pivots.design == HB_SVM_TUNED && work->taken &&
               !hb_rows_are_sparse(work->points)) {
        const int64_t bytes = hb_svm_fused_bytes(arguments);
        arguments->fused = bytes <= hb_device_room(work->exec) / 8 && bytes > 0;
        pass = arguments->fused ? (hb_pass){.kernel = &extend_factor, .scratch_bytes = bytes} : pass;
    }
#endif
    pass.arguments = arguments;
    pass.argument_bytes = sizeof *arguments;
    pass.scratch_bytes += sizeof(hb_svm_leaders); /* on CUDA, for each thousand rows or more */
    pass.scratch_bytes_per_row += 1;
    pass.tile_rows = hb_svm_copied_rows(work->exec, pass.scratch_bytes_per_row);
    return pass;
}

/* Adds the columns of the pivots just taken, and finds the next candidates. */
static hb_status extend(factoring *work) {
    hb_svm_factor *factor = work->factor;
    const int64_t taken = work->taken, done = factor->rank;
    hb_svm_extend_arguments arguments = {hb_svm_references_of(work->shard, work->device_points, taken), done,
                                         work->device_known, .inverse = work->device_inverse};
    arguments.pivots.index = work->device_index;
    hb_pass pass = extending_pass(work, &arguments);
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

/* Gives the device these rows' features, and their rows of G so far. */
static hb_status send_rows(factoring *work, const int64_t *indices, int64_t count) {
    const hb_operand known = {.rows = work->factor->rows, .columns = work->factor->rank};
    HB_TRY(known.columns ? hb_rows_fetch_to_device(work->exec, known, indices, count, work->device_known)
                         : HB_OK);
    return hb_rows_are_sparse(work->points)
               ? index_rows(work, indices, count, true, &work->device_index)
               : hb_rows_fetch_to_device(work->exec, (hb_operand){.rows = work->points}, indices, count,
                                         work->device_points);
}

static int64_t comparison_bytes(const hb_svm_references *candidates) {
    const hb_pass sizes = hb_svm_comparing_pass(NULL, candidates);
    return sizes.scratch_bytes + candidates->count * sizes.scratch_bytes_per_row;
}

/* The last block's inverse is no longer needed, so the remainder takes its place. */
static hb_status find_remainder_on_device(factoring *work) {
    const int64_t count = work->count, done = work->factor->rank;
    const hb_dense known = hb_dense_of(work->device_known, done, count);
    double *remainder = work->device_inverse;
    HB_TRY(send_rows(work, work->indices, count));
    HB_TRY(hb_svm_compare_mutually(work->exec, hb_svm_references_of(work->shard, work->device_points, count),
                                   remainder));
    HB_TRY(done
               ? hb_gemm(work->exec, -1, hb_transposed(known), known, 1, hb_dense_of(remainder, count, count))
               : HB_OK);
    return hb_download(work->exec, work->remainder, remainder, count * count * (int64_t)sizeof(double));
}

static hb_status find_remainder_on_host(const factoring *work) {
    hb_exec *exec = work->exec;
    const int64_t count = work->count, done = work->factor->rank;
    hb_svm_references candidates = hb_svm_references_of(work->shard, NULL, count);
    const int64_t bytes = count * (done * (int64_t)sizeof(double) + candidates.cols * (int64_t)sizeof(float));
    char *memory;
    HB_TRY(HB_HOST_NEW(exec, memory, bytes + comparison_bytes(&candidates)));
    void *scratch = memory;
    double *known = hb_take(&scratch, count * done, sizeof *known);
    float *features = hb_take(&scratch, count * candidates.cols, sizeof *features);
    hb_svm_comparison comparison = hb_svm_take_comparison(&scratch, count, &candidates);
    comparison.values = work->remainder;
    if (hb_rows_are_sparse(work->points)) {
        hb_sparse_index *index = &candidates.index;
        HB_TRY(index_rows(work, work->indices, count, false, index));
        comparison.sparse = (hb_view){.data = (void *)index->rows.entries, .offsets = index->rows.offsets};
        hb_svm_sparse_norms_on_host(&comparison, count);
        hb_svm_compare_sparse_on_host(&comparison, count, &candidates);
        hb_free(exec, index->memory);
    } else {
        HB_TRY(hb_rows_fetch(exec, (hb_operand){.rows = work->points}, work->indices, count, features));
        candidates.points = features;
        hb_svm_compare_on_host(&comparison, features, count, &candidates);
    }
    if (done) {
        HB_TRY(hb_rows_fetch(exec, (hb_operand){.rows = work->factor->rows, .columns = done}, work->indices,
                             count, known));
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)count, (int)count, (int)done, -1, known,
                    (int)done, known, (int)done, 1, work->remainder, (int)count);
    }
    hb_free(exec, memory);
    return HB_OK;
}

static hb_status compare_candidates(factoring *work) {
    const uint64_t *keys = work->found.leaders.keys;
    for (work->count = 0; work->count < HB_SVM_CANDIDATES && keys[work->count]; work->count++) {
        work->indices[work->count] = hb_svm_row_of_key(keys[work->count]);
    }
    HB_TRY(hb_rows_fetch(work->exec, (hb_operand){.rows = work->factor->residuals}, work->indices,
                         work->count, work->entries));
    return work->compares_on_device ? find_remainder_on_device(work) : find_remainder_on_host(work);
}

/* x = x - Σ multiples[j]·(row j), for `count` rows. A stretch of x stays in registers meanwhile. */
HB_VECTORISED static void subtract_rows(double *x, int64_t length, const double *multiples,
                                        const double *rows, int64_t stride, int64_t count) {
    int64_t first = 0;
    for (; first + STRETCH <= length; first += STRETCH) {
        double own[STRETCH];
        memcpy(own, x + first, sizeof own);
        for (int64_t j = 0; j < count; j++) {
#pragma omp simd
            for (int i = 0; i < STRETCH; i++) {
                own[i] -= multiples[j] * rows[j * stride + first + i];
            }
        }
        memcpy(x + first, own, sizeof own);
    }
    for (int64_t j = 0; first < length && j < count; j++) {
#pragma omp simd
        for (int64_t i = first; i < length; i++) {
            x[i] -= multiples[j] * rows[j * stride + i];
        }
    }
}

/* Finishes a pivot's column, and returns the best key that it leaves. */
HB_VECTORISED static uint64_t take_pivot(factoring *work, int64_t pivot, double *column) {
    const double root = sqrt(work->entries[pivot].residual), scale = 1 / root;
    const int64_t count = work->count;
    uint64_t best = 0;
    for (int64_t i = 0; i < count; i++) {
        column[i] *= scale;
    }
    column[pivot] = root;
#pragma omp simd reduction(max : best)
    for (int64_t i = 0; i < count; i++) {
        work->entries[i].residual -= column[i] * column[i];
        const uint64_t key = hb_svm_key(work->entries[i], work->indices[i]);
        best = key > best ? key : best;
    }
    return best;
}

/* The candidate with this key. */
static int64_t candidate_of(const factoring *work, uint64_t key) {
    const int64_t row = hb_svm_row_of_key(key);
    int64_t i = 0;
    while (work->indices[i] != row) {
        i++;
    }
    return i;
}

/* Greedy Cholesky among the candidates. Those that earlier pivots mostly explain wait for a later block:
 * taking them would waste columns, and magnify rounding errors in the other rows. */
static void choose_pivots(factoring *work) {
    const int64_t count = work->count;
    const int64_t first_level = (int64_t)(work->found.leaders.keys[0] >> HB_SVM_INDEX_BITS);
    const uint64_t least = (uint64_t)hb_max(first_level - (HB_SVM_BLOCK_OCTAVES << HB_SVM_RESIDUAL_BITS), 1)
                           << HB_SVM_INDEX_BITS;
    int64_t pivot = 0;
    for (work->taken = 0; pivot >= 0 && work->factor->rank + work->taken < work->factor->capacity;) {
        double *column = work->fresh + work->taken * count, multiples[HB_SVM_CANDIDATES];
        for (int64_t j = 0; j < work->taken; j++) {
            multiples[j] = work->fresh[j * count + pivot];
        }
        memcpy(column, work->remainder + pivot * count, (size_t)count * sizeof *column);
        subtract_rows(column, count, multiples, work->fresh, count, work->taken);
        work->chosen[work->taken++] = pivot;
        const uint64_t best = take_pivot(work, pivot, column);
        pivot = best >= least ? candidate_of(work, best) : -1;
    }
    hb_svm_agree(work->exec, &work->taken, sizeof work->taken);
    hb_svm_agree(work->exec, work->chosen, sizeof work->chosen);
    hb_svm_agree(work->exec, work->fresh, count * work->taken * (int64_t)sizeof(double));
}

/* Inverts the chosen candidates' triangle of the new columns, a row at a time. */
static void invert_triangle(const factoring *work, double *inverse) {
    const int64_t taken = work->taken;
    memset(inverse, 0, (size_t)(taken * taken) * sizeof *inverse);
    for (int64_t i = 0; i < taken; i++) {
        const double *entries = work->fresh + work->chosen[i];
        double *row = inverse + i * taken, multiples[HB_SVM_CANDIDATES];
        row[i] = 1 / entries[i * work->count];
        for (int64_t j = 0; j < i; j++) {
            multiples[j] = row[i] * entries[j * work->count];
        }
        for (int64_t first = 0; first < i; first += STRETCH) { /* earlier rows are 0 from here on */
            subtract_rows(row + first, hb_min(STRETCH, taken - first), multiples + first,
                          inverse + first * taken + first, taken, i - first);
        }
    }
}

/* Appends the chosen candidates to the pivots, and gives the device what it needs for their columns. */
static hb_status adopt_pivots(factoring *work) {
    hb_svm_factor *factor = work->factor;
    const int64_t taken = work->taken;
    double *inverse = factor->inverses + factor->inverse_values;
    for (int64_t j = 0; j < taken; j++) {
        factor->pivots[factor->rank + j] = work->indices[work->chosen[j]];
    }
    HB_TRY(send_rows(work, factor->pivots + factor->rank, taken));
    invert_triangle(work, inverse);
    factor->largest_diagonal = fmax(factor->largest_diagonal, work->entries[0].diagonal);
    factor->block_sizes[factor->blocks++] = taken;
    factor->inverse_values += taken * taken;
    return hb_upload(work->exec, work->device_inverse, inverse, taken * taken * (int64_t)sizeof *inverse);
}

hb_status hb_svm_factorise(hb_exec *exec, const hb_problem *shard, hb_rows *points, hb_svm_factor *factor) {
    const double share = shard->params.values[HB_SVM_RESIDUAL];
    const int64_t most = hb_svm_most_pivots(shard);
    factoring work = {.exec = exec, .shard = shard, .factor = factor, .points = points};
    work.compares_on_device =
        hb_exec_options_of(exec)->variant->feed == HB_FEED_RESIDENT && !hb_rows_are_sparse(points);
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
        HB_TRY(compare_candidates(&work));
        choose_pivots(&work);
        HB_TRY(adopt_pivots(&work));
        hb_phase(exec, "factor");
        HB_TRY(extend(&work));
    }
    factor->residual_trace = work.found.sums[HB_EXTEND_TRACE];
    close_factoring(&work);
    return HB_OK;
}
