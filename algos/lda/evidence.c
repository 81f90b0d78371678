#include "algos/lda/evidence.h"
#include "variants/threads.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>

enum { BLOCK_ROWS = 256, LEAST_STRIP = 16, PANEL = 128, PANEL_ROWS = 2048 };

void hb_lda_multiply(bool transpose, const double *a, const double *b, int rows, int cols, int inner,
                     double beta, double *c) {
    cblas_dgemm(CblasRowMajor, transpose ? CblasTrans : CblasNoTrans, CblasNoTrans, rows, cols, inner, 1, a,
                transpose ? rows : inner, b, cols, beta, c, cols);
}

static void average_columns(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const hb_lda_evidence *evidence = context;
    const hb_matrix *train = &evidence->whole->train;
    const int64_t cols = train->cols;
    for (int64_t row = 0; row < train->rows; row++) {
        double *sum = evidence->means + train->labels[row] * cols;
        for (int64_t c = begin; c < end; c++) {
            sum[c] += train->values[row * cols + c];
        }
    }
    for (int64_t c = begin; c < end; c++) {
        double total = 0;
        for (int label = 0; label < evidence->classes; label++) {
            total += evidence->means[label * cols + c];
        }
        evidence->mean[c] = total / (double)train->rows;
        for (int label = 0; label < evidence->classes; label++) {
            const double size = evidence->sizes[label];
            double *mean = &evidence->means[label * cols + c];
            *mean = size > 0 ? *mean / size : evidence->mean[c];
            evidence->offsets[label * cols + c] = sqrt(size) * (*mean - evidence->mean[c]);
        }
    }
    /* The deviations give back the digits that the offsets lost, where the means were rounded far from 0. */
    for (int64_t row = 0; row < train->rows; row++) {
        const int64_t at = train->labels[row] * cols;
        const double weight = 1 / sqrt(evidence->sizes[train->labels[row]]);
        for (int64_t c = begin; c < end; c++) {
            evidence->offsets[at + c] += weight * (train->values[row * cols + c] - evidence->means[at + c]);
        }
    }
}

/* Rows less their classes' means. */
static void deviations_of(const hb_lda_evidence *evidence, int64_t begin, int64_t end, double *deviations) {
    const hb_matrix *train = &evidence->whole->train;
    for (int64_t row = begin; row < end; row++, deviations += train->cols) {
        const double *mean = evidence->means + train->labels[row] * train->cols;
        for (int64_t c = 0; c < train->cols; c++) {
            deviations[c] = train->values[row * train->cols + c] - mean[c];
        }
    }
}

/* Each thread has its own part of each array. */
typedef struct {
    const hb_lda_evidence *evidence;
    double *deviations, *images, *products, *squares;
} sweep_state;

/* With D a block's deviations, S_w·V is the sum of Dᵀ·(D·V). */
static void multiply_block(void *context, int64_t begin, int64_t end, int thread) {
    const sweep_state *sweep = context;
    const int cols = sweep->evidence->cols, components = sweep->evidence->components,
              rows = (int)(end - begin);
    const int64_t part = thread;
    double *deviations = sweep->deviations + part * BLOCK_ROWS * cols,
           *squares = sweep->squares + part * cols;
    double *images = sweep->images + part * BLOCK_ROWS * components;
    deviations_of(sweep->evidence, begin, end, deviations);
    for (const double *row = deviations; row < deviations + (int64_t)rows * cols; row += cols) {
        for (int c = 0; c < cols; c++) {
            squares[c] += row[c] * row[c];
        }
    }
    hb_lda_multiply(false, deviations, sweep->evidence->directions, rows, components, cols, 0, images);
    hb_lda_multiply(true, deviations, images, cols, components, rows, 1,
                    sweep->products + part * cols * components);
}

static hb_status multiply_by_within(hb_lda_evidence *evidence) {
    HB_SCOPED_ARENA(scratch);
    const int64_t cols = evidence->cols, components = evidence->components, threads = evidence->threads;
    sweep_state sweep = {.evidence = evidence};
    HB_TRY(HB_NEW(&scratch, sweep.deviations, threads * BLOCK_ROWS * cols));
    HB_TRY(HB_NEW(&scratch, sweep.images, threads * BLOCK_ROWS * components));
    HB_TRY(HB_NEW(&scratch, sweep.products, threads * cols * components));
    HB_TRY(HB_NEW(&scratch, sweep.squares, threads * cols));
    hb_parallel_for(evidence->threads, evidence->whole->train.rows, BLOCK_ROWS, multiply_block, &sweep);
    for (int64_t c = 0; c < cols; c++) {
        double *product = evidence->within + c * components, squares = 0;
        for (int64_t thread = 0; thread < threads; thread++) {
            squares += sweep.squares[thread * cols + c];
            cblas_daxpy((int)components, 1, sweep.products + (thread * cols + c) * components, 1, product, 1);
        }
        const double *offsets = evidence->offsets + c;
        const double total = squares + cblas_ddot(evidence->classes, offsets, (int)cols, offsets, (int)cols);
        evidence->ridges[c] = evidence->whole->params.values[HB_LDA_RIDGE] * (total == 0 ? 1 : total);
        evidence->diagonal[c] = squares + evidence->ridges[c];
        cblas_daxpy((int)components, evidence->ridges[c], evidence->directions + c * components, 1, product,
                    1);
    }
    return HB_OK;
}

static hb_status allocate(hb_lda_evidence *evidence) {
    const int64_t cols = evidence->cols, classes = evidence->classes, components = evidence->components;
    hb_arena *arena = evidence->arena;
    HB_TRY(HB_NEW(arena, evidence->sizes, classes));
    HB_TRY(HB_NEW(arena, evidence->mean, cols));
    HB_TRY(HB_NEW(arena, evidence->means, classes * cols));
    HB_TRY(HB_NEW(arena, evidence->offsets, classes * cols));
    HB_TRY(HB_NEW(arena, evidence->ridges, cols));
    HB_TRY(HB_NEW(arena, evidence->diagonal, cols));
    HB_TRY(HB_NEW(arena, evidence->centres, classes * components));
    HB_TRY(HB_NEW(arena, evidence->within, cols * components));
    HB_TRY(HB_NEW(arena, evidence->between, cols * components));
    return HB_NEW(arena, evidence->gram, components * components);
}

hb_status hb_lda_gather_evidence(hb_lda_evidence *evidence) {
    const hb_matrix *train = &evidence->whole->train;
    const int cols = evidence->cols, classes = evidence->classes, components = evidence->components;
    HB_TRY(allocate(evidence));
    for (int64_t row = 0; row < train->rows; row++) {
        evidence->filled_classes += evidence->sizes[train->labels[row]]++ == 0;
    }
    hb_parallel_for(evidence->threads, cols, hb_round_up(hb_divide_up(cols, evidence->threads), LEAST_STRIP),
                    average_columns, evidence);
    HB_TRY(multiply_by_within(evidence));
    hb_lda_multiply(false, evidence->offsets, evidence->directions, classes, components, cols, 0,
                    evidence->centres);
    hb_lda_multiply(true, evidence->offsets, evidence->centres, cols, components, classes, 0,
                    evidence->between);
    hb_lda_multiply(true, evidence->directions, evidence->within, components, components, cols, 0,
                    evidence->gram);
    return HB_OK;
}

typedef struct {
    int cols, rows;
    double *deviations, *scatter;
} scatter_state;

/* Adds to some rows of S_w, from the diagonal on. */
static void add_panel(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const scatter_state *state = context;
    const int cols = state->cols;
    cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, (int)(end - begin), cols - (int)begin, state->rows,
                1, state->deviations + begin, cols, state->deviations + begin, cols, 1,
                state->scatter + begin * (cols + 1), cols);
}

/* They are the squared singular values of L⁻¹·offsetsᵀ. LAPACK reads these row-major arrays transposed. */
hb_status hb_lda_true_eigenvalues(const hb_lda_evidence *evidence, double **values) {
    const int64_t rows = evidence->whole->train.rows;
    const int cols = evidence->cols, classes = evidence->classes;
    scatter_state state = {.cols = cols};
    double *reduced;
    HB_TRY(HB_NEW(evidence->arena, state.deviations, hb_min(rows, PANEL_ROWS) * cols));
    HB_TRY(HB_NEW(evidence->arena, state.scatter, (int64_t)cols * cols));
    HB_TRY(HB_NEW(evidence->arena, reduced, (int64_t)cols * classes));
    HB_TRY(HB_NEW(evidence->arena, *values, cols));
    for (int64_t begin = 0; begin < rows; begin += PANEL_ROWS) {
        state.rows = (int)hb_min(PANEL_ROWS, rows - begin);
        deviations_of(evidence, begin, begin + state.rows, state.deviations);
        hb_parallel_for(evidence->threads, cols, PANEL, add_panel, &state);
    }
    cblas_daxpy(cols, 1, evidence->ridges, 1, state.scatter, cols + 1);
    const int layout = LAPACK_COL_MAJOR;
    if (LAPACKE_dlacpy(layout, 'A', cols, classes, evidence->offsets, cols, reduced, cols) ||
        LAPACKE_dpotrf(layout, 'L', cols, state.scatter, cols) ||
        LAPACKE_dtrtrs(layout, 'L', 'N', 'N', cols, classes, state.scatter, cols, reduced, cols) ||
        LAPACKE_dgesdd(layout, 'N', cols, classes, reduced, cols, *values, NULL, 1, NULL, 1)) {
        *values = NULL;
        return HB_OK;
    }
    for (int i = 0; i < evidence->components; i++) {
        (*values)[i] *= (*values)[i];
    }
    return HB_OK;
}
