/* A panel of columns comes to the host, which builds a reflector from each. The device multiplies the rest of
 * the matrix by that reflector, and meanwhile the host works out what the panel's earlier reflectors, not yet
 * applied, change in that product. After the panel the device applies them all at once:
 *
 *     A = A − V·Wᵀ − W·Vᵀ
 */
#include "algos/lda/reduction.h"
#include "algos/lda/steps.h"
#include "variants/vectors.h"

#include <math.h>
#include <string.h>

/* Wider panels make the update more efficient, but V and W should stay in one core's cache. */
enum { PANEL = 16 };

typedef struct {
    int64_t first, rows, width; /* it starts at A's entry (first, first), and reaches the bottom */
    /* On the host. */
    double *v, *w;    /* v holds A's columns until they become reflectors, and then a spare one */
    double *product;  /* of the rest of the matrix and a reflector */
    double *overlaps; /* of all panels */
} panel_state;

HB_VECTORISED static double dot(const double *x, const double *y, int64_t length) {
    enum { LANES = 32 }; /* independent sums hide an addition's latency */
    double lanes[LANES] = {0}, sum = 0;
    int64_t i = 0;
    for (; i + LANES <= length; i += LANES) {
#pragma GCC unroll 32
        for (int lane = 0; lane < LANES; lane++) {
            lanes[lane] += x[i + lane] * y[i + lane];
        }
    }
#pragma omp simd reduction(+ : sum)
    for (int lane = 0; lane < LANES; lane++) {
        sum += lanes[lane];
    }
    for (; i < length; i++) {
        sum += x[i] * y[i];
    }
    return sum;
}

/* z = z − a·x − b·y */
HB_VECTORISED static void subtract_two(double *z, double a, const double *x, double b, const double *y,
                                       int64_t length) {
#pragma omp simd
    for (int64_t i = 0; i < length; i++) {
        z[i] -= a * x[i] + b * y[i];
    }
}

/* Takes an earlier reflector's v and w out of this one's w, and out of the next column, reading them once. */
HB_VECTORISED static void subtract_earlier(double *w, double *next, const double *earlier_v,
                                           const double *earlier_w, const double overlaps[2],
                                           int64_t length) {
    const double along_v = overlaps[0], along_w = overlaps[1], first_v = earlier_v[0], first_w = earlier_w[0];
#pragma omp simd
    for (int64_t i = 0; i < length; i++) {
        const double x = earlier_v[i], y = earlier_w[i];
        w[i] -= along_w * x + along_v * y;
        next[i] -= first_w * x + first_v * y;
    }
}

/* Replaces x by the v with (I − v·vᵀ)·x = (image, 0, ..., 0), and returns that image. */
static double build_reflector(double *x, int64_t length) {
    const double norm = sqrt(dot(x, x, length));
    if (norm < 1e-140) { /* nothing to reflect, and its squares would lose their digits */
        memset(x, 0, (size_t)length * sizeof *x);
        return 0;
    }
    const double image = -copysign(norm, x[0]), scale = 1 / sqrt(norm * (norm + fabs(x[0])));
    x[0] -= image;
#pragma omp simd
    for (int64_t i = 0; i < length; i++) {
        x[i] *= scale;
    }
    return image;
}

/* Given column j's reflector, finds its w = A·v − (vᵀ·A·v / 2)·v, and brings column j + 1 up to date. All of
 * these vectors start below row j. */
static hb_status follow_reflector(hb_exec *exec, const hb_reduction *reduction, const panel_state *panel,
                                  int64_t j) {
    const int64_t rows = panel->rows, length = rows - j - 1, column = panel->first + j;
    const hb_dense a = reduction->reflectors,
                   product = hb_dense_of(reduction->spare.data + j * rows, length, 1);
    HB_TRY(hb_symv(exec, hb_dense_part(a, column + 1, column + 1, length, length),
                   hb_dense_part(a, column + 1, column, length, 1).data, product.data));
    HB_TRY(hb_prefetch(exec, product.data, length * (int64_t)sizeof(double)));

    double *v = panel->v + j * rows + j + 1, *w = panel->w + j * rows + j + 1, *next = v + rows;
    for (int64_t i = 0; i < j; i++) {
        const double *earlier_v = v - (j - i) * rows, *earlier_w = w - (j - i) * rows;
        const double overlaps[2] = {dot(earlier_v, v, length), dot(earlier_w, v, length)};
        panel->overlaps[(panel->first + i) * PANEL + j] = overlaps[0];
        subtract_earlier(w, next, earlier_v, earlier_w, overlaps, length);
    }

    HB_TRY(hb_lda_download(exec, panel->product, product));
    subtract_two(w, -1, panel->product, (dot(w, v, length) + dot(panel->product, v, length)) / 2, v, length);
    subtract_two(next, w[0], v, v[0], w, length);
    return HB_OK;
}

static hb_status reduce_panel(hb_exec *exec, hb_reduction *reduction, const panel_state *panel) {
    const int64_t first = panel->first, rows = panel->rows, width = panel->width, rest = rows - width;
    const hb_dense a = hb_dense_part(reduction->reflectors, first, first, rows, rows);
    const hb_dense packed = hb_dense_of(reduction->spare.data, rows, width);
    hb_dense_copy(exec, packed, hb_dense_part(a, 0, 0, rows, width));
    HB_TRY(hb_lda_download(exec, panel->v, packed));
    /* The products go here. Clearing it once saves a GPU a kernel for each column. */
    hb_device_fill(exec, packed.data, 0, rows * width * (int64_t)sizeof(double));
    memset(panel->v + width * rows, 0, (size_t)rows * sizeof(double));
    memset(panel->w, 0, (size_t)(width * rows) * sizeof(double));
    for (int64_t j = 0; j < width; j++) {
        double *column = panel->v + j * rows;
        reduction->form.diagonal[first + j] = column[j];
        reduction->form.beside[first + j] = build_reflector(column + j + 1, rows - j - 1);
        memset(column, 0, (size_t)(j + 1) * sizeof *column);
        panel->overlaps[(first + j) * PANEL + j] = 1;
        HB_TRY(hb_lda_upload(exec, hb_dense_part(a, 0, j, rows, 1), column));
        if (j + 1 < rows) {
            HB_TRY(follow_reflector(exec, reduction, panel, j));
        }
    }
    if (rest == 0) {
        return HB_OK;
    }
    HB_TRY(hb_lda_upload(exec, packed, panel->w));
    return hb_syr2k(exec, -1, hb_dense_part(a, width, 0, rest, width),
                    hb_dense_part(packed, width, 0, rest, width), 1,
                    hb_dense_part(a, width, width, rest, rest));
}

hb_status hb_reduce(hb_exec *exec, hb_dense a, hb_reduction *reduction) {
    const int64_t order = a.rows;
    const double cube = pow((double)order, 3);
    hb_lda_work(exec, 4 * cube / 3, cube / 6 + cube / 3 / PANEL);
    *reduction = (hb_reduction){.form.order = order, .reflectors = a};
    HB_TRY(HB_HOST_NEW(exec, reduction->form.diagonal, order));
    HB_TRY(HB_HOST_NEW(exec, reduction->form.beside, order));
    HB_TRY(hb_lda_new_matrix(exec, PANEL, order, &reduction->overlaps));
    HB_TRY(hb_lda_new_matrix(exec, order, PANEL, &reduction->spare));
    panel_state panel = {0};
    HB_TRY(HB_HOST_NEW(exec, panel.v, order * (PANEL + 1)));
    HB_TRY(HB_HOST_NEW(exec, panel.w, order * PANEL));
    HB_TRY(HB_HOST_NEW(exec, panel.product, order));
    HB_TRY(HB_HOST_NEW(exec, panel.overlaps, PANEL * order));
    memset(panel.overlaps, 0, (size_t)(PANEL * order) * sizeof(double));
    for (; panel.first < order; panel.first += PANEL) {
        panel.rows = order - panel.first;
        panel.width = hb_min(PANEL, panel.rows);
        HB_TRY(reduce_panel(exec, reduction, &panel));
    }
    return hb_lda_upload(exec, reduction->overlaps, panel.overlaps);
}

hb_status hb_apply_reflectors(hb_exec *exec, const hb_reduction *reduction, hb_dense z, int64_t filled) {
    const int64_t order = z.rows;
    const double entries = (double)filled * (double)(2 * order - filled) / 2;
    hb_lda_work(exec, 4 * entries * (double)z.cols, entries);
    for (int64_t first = (filled - 1) / PANEL * PANEL; first >= 0; first -= PANEL) {
        const int64_t rows = order - first, width = hb_min(PANEL, rows);
        const hb_dense v = hb_dense_part(reduction->reflectors, first, first, rows, width);
        const hb_dense f = hb_dense_part(reduction->overlaps, 0, first, width, width);
        const hb_dense below = hb_dense_part(z, first, 0, rows, z.cols);
        const hb_dense along = hb_dense_of(reduction->spare.data, width, z.cols);
        HB_TRY(hb_gemm(exec, 1, hb_transposed(v), below, 0, along));
        HB_TRY(hb_trsm(exec, HB_LEFT, hb_transposed(f), along));
        HB_TRY(hb_gemm(exec, -1, v, along, 1, below));
    }
    return HB_OK;
}
