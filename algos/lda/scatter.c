/* From the rows to a symmetric eigenproblem: the scatter matrices, and the Cholesky reduction. */
#include "algos/lda/kernels.h"
#include "algos/lda/steps.h"

#include <math.h>

enum { OWN_TILE_ROWS = 256, SHARED_TILE_ROWS = 2048, FEW_BYTES = 32 << 20, SMALL_BYTES = 128 << 20 };
enum { UNSPLIT_COLS = 2048, MOST_SPLITS = 256 };

static const hb_kernel sum_classes = {"LDA class sums", hb_lda_sum_on_host, HB_IF_CUDA(hb_lda_sum_on_cuda)};
static const hb_kernel sum_scatter = {"LDA scatter", hb_lda_scatter_on_host,
                                      HB_IF_CUDA(hb_lda_scatter_on_cuda)};

/* Packs the class means over the sums that they come from. A constant column's means are exact. */
static void divide_sums(hb_lda_model *model, double *sums, double *mean) {
    const int64_t cols = model->cols;
    for (int64_t c = 0; c < cols; c++) {
        mean[c] = 0;
    }
    for (int64_t label = 0; label < model->classes; label++) {
        const double *sum = sums + label * (cols + 1);
        const double size = sum[cols], divisor = fmax(size, 1);
        model->sizes[label] = size;
        for (int64_t c = 0; c < cols; c++) {
            mean[c] += sum[c];
            sums[label * cols + c] = sum[c] / divisor;
        }
    }
    for (int64_t c = 0; c < cols; c++) {
        mean[c] /= (double)model->rows;
    }
}

/* Turns the class means into B. */
static void weigh_offsets(hb_lda_model *model, double *means, const double *mean) {
    for (int64_t c = 0; c < model->cols; c++) {
        model->between[c] = 0;
    }
    for (int64_t label = 0; label < model->classes; label++) {
        double *offset = means + label * model->cols;
        const double weight = sqrt(model->sizes[label]);
        for (int64_t c = 0; c < model->cols; c++) {
            offset[c] = weight * (offset[c] - mean[c]);
            model->between[c] += offset[c] * offset[c];
        }
    }
}

/* Leaves the class means in the model's `reduced`, which is idle until S_w is factored. */
static hb_status find_means(hb_exec *exec, hb_pass pass, hb_lda_model *model) {
    const hb_dense sums = hb_dense_of(model->reduced.data, model->cols + 1, model->classes);
    pass.kernel = &sum_classes;
    pass.folds[0] = (hb_fold){&hb_sum, sums.data, sums.rows * sums.cols};
    HB_TRY(hb_run(exec, &pass));

    double *means, *mean;
    HB_TRY(HB_HOST_NEW(exec, means, sums.rows * sums.cols));
    HB_TRY(HB_HOST_NEW(exec, mean, model->cols));
    HB_TRY(hb_lda_download(exec, means, sums));
    divide_sums(model, means, mean);
    HB_TRY(hb_lda_upload(exec, model->reduced, means));
    HB_TRY(hb_lda_upload(exec, hb_dense_of(model->mean, model->cols, 1), mean));
    weigh_offsets(model, means, mean);
    HB_TRY(hb_lda_upload(exec, model->offsets, means));
    hb_free(exec, means);
    return HB_OK;
}

/* A narrow S_w has too few blocks to fill a GPU, so a tile's rows are split among partial matrices. */
static void plan_for_cuda(hb_exec *exec, int64_t rows, hb_lda_arguments *arguments, hb_pass *pass) {
    const int64_t row_bytes = pass->scratch_bytes_per_row, matrix_bytes = arguments->cols * row_bytes;
    const int64_t affordable = hb_min(SMALL_BYTES, hb_device_room(exec) / 4) / matrix_bytes;
    const int64_t splits = hb_min(hb_min(MOST_SPLITS, rows / HB_LDA_SPLIT_ROWS), affordable);
    if (arguments->cols < UNSPLIT_COLS && splits > 1) {
        arguments->splits = (int)splits;
        pass->scratch_bytes = splits * (matrix_bytes + row_bytes) + HB_SCRATCH_PADDING;
    }
    pass->tile_rows = hb_divide_up(HB_LDA_CUDA_TILE_BYTES, row_bytes);
}

/* Threads scale best with an S_w each, but share one where the copies would pass half of the data's size. */
static hb_status scatter_on_host(hb_exec *exec, int64_t rows, hb_lda_arguments *arguments, hb_pass *pass,
                                 hb_dense within) {
    static const hb_kernel unpack = {"LDA unpack", hb_lda_unpack_on_host, NULL};
    const int threads = hb_exec_options_of(exec)->threads;
    const int64_t cols = arguments->cols, triangle = cols * (cols + 1) / 2;
    const int64_t copies_bytes = threads * (triangle + OWN_TILE_ROWS * cols) * (int64_t)sizeof(double);
    pass->threaded_blas = copies_bytes > hb_max(FEW_BYTES, rows * cols * (int64_t)sizeof(float) / 2);
    pass->tile_rows = pass->threaded_blas ? SHARED_TILE_ROWS : OWN_TILE_ROWS;
    arguments->threads = pass->threaded_blas ? threads : 1;

    double *packed;
    HB_TRY(HB_DEVICE_NEW(exec, packed, triangle));
    pass->folds[0] = (hb_fold){&hb_sum, packed, triangle};
    HB_TRY(hb_run(exec, pass));
    const hb_lda_unpacking unpacking = {cols, packed, within.data};
    hb_device_fill(exec, within.data, 0,
                   cols * cols * (int64_t)sizeof(double)); /* all threads take the page faults */
    HB_TRY(hb_run_small(exec, &(hb_pass){.kernel = &unpack, HB_ARGUMENTS(unpacking)}, 1));
    hb_free(exec, packed);
    return HB_OK;
}

static hb_status allocate(hb_exec *exec, hb_lda_model *model) {
    const int64_t cols = model->cols, classes = model->classes;
    HB_TRY(HB_HOST_NEW(exec, model->sizes, classes));
    HB_TRY(HB_HOST_NEW(exec, model->between, cols));
    HB_TRY(HB_DEVICE_NEW(exec, model->mean, cols));
    HB_TRY(hb_lda_new_matrix(exec, cols, cols, &model->within));
    HB_TRY(hb_lda_new_matrix(exec, cols, classes, &model->offsets));
    model->reduced = model->offsets;
    return HB_DEVICE_NEW(exec, model->reduced.data, (cols + 1) * classes); /* room for the class sums */
}

/* S_w = Σ (x − its class's mean)·(x − its class's mean)ᵀ. The means take a pass of their own, since sums of
 * raw products would cancel. */
hb_status hb_lda_scatter(hb_exec *exec, hb_rows *points, hb_rows *labels, hb_lda_model *model) {
    const double cols = (double)model->cols, values = (double)model->rows * cols;
    hb_phase(exec, "scatter");
    hb_work(exec, HB_ARITHMETIC_FLOAT64, values * (cols + 3), 2 * sizeof(float) * values);
    HB_TRY(allocate(exec, model));
    hb_lda_arguments arguments = {
        .cols = model->cols, .classes = model->classes, .means = model->reduced.data};
    hb_pass pass = {HB_ARGUMENTS(arguments),
                    .operands = {[HB_LDA_POINTS] = {.rows = points, .access = HB_READ},
                                 [HB_LDA_LABELS] = {.rows = labels, .access = HB_READ}}};
    HB_TRY(find_means(exec, pass, model));

    pass.kernel = &sum_scatter;
    pass.scratch_bytes_per_row = model->cols * (int64_t)sizeof(double);
    if (!hb_on_cuda(exec)) {
        return scatter_on_host(exec, hb_rows_count(points), &arguments, &pass, model->within);
    }
    pass.folds[0] = (hb_fold){&hb_sum, model->within.data, model->cols * model->cols};
    plan_for_cuda(exec, hb_rows_count(points), &arguments, &pass);
    return hb_run(exec, &pass);
}

/* S_w + ridge = L·Lᵀ turns S_b·v = λ·S_w·v into C·Cᵀ·u = λ·u, with C = L⁻¹·B and u = Lᵀ·v. */
hb_status hb_lda_cholesky(hb_exec *exec, double ridge, hb_lda_model *model) {
    const int64_t cols = model->cols;
    const double square = (double)cols * (double)cols;
    hb_phase(exec, "cholesky");
    hb_lda_work(exec, square * ((double)cols / 3 + (double)model->classes), square);
    const hb_dense row = hb_dense_of(model->reduced.data, 1, cols);
    double *diagonal;
    int32_t *failure, failed_at;
    HB_TRY(HB_HOST_NEW(exec, diagonal, 3 * cols));
    HB_TRY(HB_DEVICE_NEW(exec, failure, 1));
    double *totals = diagonal + cols, *roots = totals + cols;

    hb_dense_copy(exec, row, hb_diagonal(model->within));
    HB_TRY(hb_lda_download(exec, diagonal, row));
    for (int64_t c = 0; c < cols; c++) {
        totals[c] = diagonal[c] + model->between[c];
        diagonal[c] += ridge * (totals[c] > 0 ? totals[c] : 1);
    }
    HB_TRY(hb_lda_upload(exec, row, diagonal));
    hb_dense_copy(exec, hb_diagonal(model->within), row);

    HB_TRY(hb_potrf(exec, model->within, failure));
    hb_dense_copy(exec, row, hb_diagonal(model->within));
    HB_TRY(hb_lda_download(exec, roots, row));
    HB_TRY(hb_download(exec, &failed_at, failure, sizeof failed_at));
    for (int64_t c = 0; c < cols; c++) {
        HB_TRY(hb_lda_accept_pivot(c, c + 1 == failed_at ? 0 : roots[c] * roots[c], diagonal[c], totals[c]));
    }
    hb_dense_copy(exec, model->reduced, model->offsets);
    return hb_trsm(exec, HB_LEFT, model->within, model->reduced);
}
