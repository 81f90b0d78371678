/* From the rows to a symmetric eigenproblem: the scatter matrices, and the Cholesky reduction. */
#include "algos/lda/kernels.h"
#include "algos/lda/steps.h"

#include <string.h>

enum { OWN_TILE_ROWS = 256, SHARED_TILE_ROWS = 2048, FEW_BYTES = 96 << 20, MOST_CUDA_ROWS = 1 << 30 };
enum { LEAST_RESIDUE_COLS = 1024, LEAST_RESIDUE_ROWS = 2048 }; /* below these, float64 is as fast */

/* Where the scatter about the centres is within this factor of S_w, it is as good as that about the means. */
static const double harmless_excess = 4;
static const double float64_error = 1e-12; /* ample, for sums over any number of rows */

static const hb_kernel scatter_rows = {"LDA scatter", hb_lda_scatter_on_host,
                                       HB_IF_CUDA(hb_lda_scatter_on_cuda)};
static const hb_kernel recentre_columns = {"LDA means", hb_lda_recentre_on_host,
                                           HB_IF_CUDA(hb_lda_recentre_on_cuda)};

/* The parts of the model's `summary`, each as long as a row. The classes' sizes and potrf's failure follow.
 */
enum { SUMMED, DIAGONAL, TOTALS, ROOTS, SUMMARY_PARTS };

static int64_t summary_values(const hb_lda_model *model) {
    return SUMMARY_PARTS * model->cols + model->classes + 1;
}

/* One allocation holds all of the model's device arrays. */
hb_status hb_lda_open_model(hb_exec *exec, hb_lda_model *model) {
    const int64_t cols = model->cols, classes = model->classes, components = model->components;
    const int64_t counts[] = {cols * cols,       cols * classes,        (cols + 1) * classes,
                              cols * components, cols * components,     cols,
                              components,        summary_values(model), hb_divide_up(cols * classes, 2)};
    int64_t starts[HB_COUNT(counts) + 1] = {0};
    for (size_t i = 0; i < HB_COUNT(counts); i++) {
        starts[i + 1] = starts[i] + hb_round_up(counts[i], 32);
    }
    double *all;
    HB_TRY(HB_DEVICE_NEW(exec, all, starts[HB_COUNT(counts)]));
    model->within = hb_dense_of(all, cols, cols);
    model->offsets = hb_dense_of(all + starts[1], cols, classes);
    model->reduced = hb_dense_of(all + starts[2], cols, classes);
    model->vectors = hb_dense_of(all + starts[3], cols, components);
    model->directions = all + starts[4];
    model->mean = all + starts[5];
    model->lengths = all + starts[6];
    model->summary = all + starts[7];
    model->device_sizes = model->summary + SUMMARY_PARTS * cols;
    model->centres = (float *)(all + starts[8]);
    HB_TRY(HB_HOST_NEW(exec, model->eigenvalues, cols));
    return HB_HOST_NEW(exec, model->sizes, classes);
}

/* The sums go to the model's `reduced`, which is idle until S_w is factored. */
static hb_pass summing_pass(hb_exec *exec, hb_rows *points, hb_rows *labels, const hb_lda_model *model,
                            hb_lda_scattering *arguments) {
    *arguments = (hb_lda_scattering){model->cols, model->classes, .centres = model->centres};
    return (hb_pass){
        .kernel = &scatter_rows,
        HB_ARGUMENTS(*arguments),
        .operands = {[HB_LDA_POINTS] = {.rows = points, .access = HB_READ},
                     [HB_LDA_LABELS] = {.rows = labels, .access = HB_READ}},
        .folds = {[HB_LDA_SUMS] = {&hb_sum, model->reduced.data, (model->cols + 1) * model->classes}},
        .scratch_bytes_per_row = hb_on_cuda(exec) ? 0 : model->cols * (int64_t)sizeof(double),
        .tile_rows = hb_on_cuda(exec) ? MOST_CUDA_ROWS : OWN_TILE_ROWS};
}

static hb_status recentre(hb_exec *exec, const hb_lda_model *model, double *within) {
    const int64_t cols = model->cols;
    const hb_lda_recentring job = {.rows = model->rows,
                                   .cols = cols,
                                   .classes = model->classes,
                                   .ridge = model->ridge,
                                   .sums = model->reduced.data,
                                   .within = within,
                                   .centres = model->centres,
                                   .mean = model->mean,
                                   .offsets = model->offsets.data,
                                   .sizes = model->device_sizes,
                                   .summed = model->summary + SUMMED * cols,
                                   .diagonal = model->summary + DIAGONAL * cols,
                                   .totals = model->summary + TOTALS * cols};
    return hb_run_small(exec, &(hb_pass){.kernel = &recentre_columns, HB_ARGUMENTS(job)}, cols);
}

hb_status hb_lda_find_centres(hb_exec *exec, hb_rows *points, hb_rows *labels, hb_lda_model *model) {
    const double values = (double)model->rows * (double)model->cols;
    hb_lda_scattering arguments;
    const hb_pass pass = summing_pass(exec, points, labels, model, &arguments);
    hb_work(exec, HB_ARITHMETIC_FLOAT64, values, sizeof(float) * values);
    hb_device_fill(exec, model->centres, 0, model->classes * model->cols * (int64_t)sizeof(float));
    HB_TRY(hb_run(exec, &pass));
    model->passes++;
    return recentre(exec, model, NULL);
}

/* Turns the pass into one by residues, if that pays and every rank can. */
static bool choose_residues(hb_exec *exec, const hb_lda_model *model, hb_pass *pass) {
    hb_pass sized = *pass;
    bool unable = true;
#if HB_HAVE_CUDA
    if (hb_on_cuda(exec) && model->cols >= LEAST_RESIDUE_COLS) {
        hb_lda_size_residues(model->cols, &sized);
        const int64_t least = sized.scratch_bytes + LEAST_RESIDUE_ROWS * sized.scratch_bytes_per_row;
        unable = least > hb_device_room(exec) / 2 || !hb_lda_has_residues();
        hb_comm_bitwise_or(&hb_exec_options_of(exec)->comm, &unable, sizeof unable);
    }
#else
    (void)exec, (void)model;
#endif
    *pass = unable ? *pass : sized;
    return !unable;
}

/* Threads scale best with an S_w each, but share one where the copies would pass half of the data's size. */
static hb_status scatter_on_host(hb_exec *exec, int64_t rows, hb_lda_scattering *arguments, hb_pass *pass) {
    static const hb_kernel unpack = {"LDA unpack", hb_lda_unpack_on_host, NULL};
    const int threads = hb_exec_options_of(exec)->threads;
    const int64_t cols = arguments->cols, triangle = cols * (cols + 1) / 2;
    const int64_t copies_bytes = threads * (triangle + OWN_TILE_ROWS * cols) * (int64_t)sizeof(double);
    if (copies_bytes > hb_max(FEW_BYTES, rows * cols * (int64_t)sizeof(float) / 2)) {
        pass->threaded_blas = true;
        pass->tile_rows = SHARED_TILE_ROWS;
        arguments->threads = threads;
        return hb_run(exec, pass);
    }
    double *packed, *within = pass->folds[HB_LDA_SCATTER].data;
    HB_TRY(HB_DEVICE_NEW(exec, packed, triangle));
    pass->folds[HB_LDA_SCATTER] = (hb_fold){&hb_sum, packed, triangle};
    HB_TRY(hb_run(exec, pass));
    const hb_lda_unpacking unpacking = {cols, packed, within};
    hb_device_fill(exec, within, 0,
                   cols * cols * (int64_t)sizeof(double)); /* all threads take the page faults */
    HB_TRY(hb_run_small(exec, &(hb_pass){.kernel = &unpack, HB_ARGUMENTS(unpacking)}, 1));
    hb_free(exec, packed);
    return HB_OK;
}

hb_status hb_lda_scatter(hb_exec *exec, hb_rows *points, hb_rows *labels, hb_lda_model *model) {
    const int64_t cols = model->cols;
    const double values = (double)model->rows * (double)cols;
    hb_lda_scattering arguments;
    hb_pass pass = summing_pass(exec, points, labels, model, &arguments);
    pass.folds[HB_LDA_SCATTER] = (hb_fold){&hb_sum, model->within.data, cols * cols};
    arguments.by_residues = model->passes == 0 && choose_residues(exec, model, &pass);
    model->error = arguments.by_residues ? HB_LDA_RESIDUE_ERROR : 0;
    /* No ceiling is measured for int8, which is twice as fast as float16, and there are ten moduli. */
    hb_work(exec, arguments.by_residues ? HB_ARITHMETIC_FLOAT16 : HB_ARITHMETIC_FLOAT64,
            values * (double)(cols + 3) * (arguments.by_residues ? 5 : 1), sizeof(float) * values);
    HB_TRY(hb_on_cuda(exec) ? hb_run(exec, &pass)
                            : scatter_on_host(exec, hb_rows_count(points), &arguments, &pass));
    model->passes++;
    HB_TRY(recentre(exec, model, model->within.data));
    const hb_dense sums = hb_dense_of(model->reduced.data, cols + 1, model->classes);
    return hb_syrk(exec, -1, hb_dense_part(sums, 0, 0, cols, model->classes), 1, model->within);
}

/* A pivot that the scatter's error could explain raises a doubt. Without such an error it may be refused. */
static hb_status judge_pivots(const double *summary, int32_t failed_at, hb_lda_model *model) {
    const int64_t cols = model->cols;
    const double *summed = summary + SUMMED * cols, *diagonal = summary + DIAGONAL * cols;
    for (int64_t c = 0; model->passes == 1 && c < cols; c++) {
        model->error =
            summed[c] <= harmless_excess * diagonal[c] ? model->error : fmax(model->error, float64_error);
    }
    for (int64_t c = 0; c < cols && !model->doubtful; c++) {
        const double root = c + 1 == failed_at ? 0 : summary[ROOTS * cols + c];
        model->doubtful = model->error > 0 && !(root * root > float64_error * summed[c]);
        if (!model->doubtful) {
            HB_TRY(hb_lda_accept_pivot(c, root * root, diagonal[c], summary[TOTALS * cols + c]));
        }
    }
    return HB_OK;
}

/* S_w + ridge = L·Lᵀ turns S_b·v = λ·S_w·v into C·Cᵀ·u = λ·u, with C = L⁻¹·B and u = Lᵀ·v. */
hb_status hb_lda_cholesky(hb_exec *exec, hb_lda_model *model) {
    const int64_t cols = model->cols, values = summary_values(model);
    const double square = (double)cols * (double)cols;
    hb_phase(exec, "cholesky");
    hb_lda_work(exec, square * ((double)cols / 3 + (double)model->classes), square);
    double *summary;
    int32_t failed_at;
    HB_TRY(HB_HOST_NEW(exec, summary, values));
    HB_TRY(hb_potrf(exec, model->within, (int32_t *)(model->summary + values - 1)));
    hb_dense_copy(exec, hb_dense_of(model->summary + ROOTS * cols, 1, cols), hb_diagonal(model->within));
    HB_TRY(hb_lda_download(exec, summary, hb_dense_of(model->summary, values, 1)));
    memcpy(model->sizes, summary + SUMMARY_PARTS * cols, (size_t)model->classes * sizeof *summary);
    memcpy(&failed_at, summary + values - 1, sizeof failed_at);
    HB_TRY(judge_pivots(summary, failed_at, model));
    hb_dense_copy(exec, model->reduced, model->offsets);
    return model->doubtful ? HB_OK : hb_trsm(exec, HB_LEFT, model->within, model->reduced);
}
