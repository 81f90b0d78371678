/* The interior-point method, one row at a time. With H = diag(y)·G and margins m = Hw + y·b, it seeks
 *
 *     w = Hᵀα      yᵀα = 0      m - 1 = λ - ξ      α·λ = (C - α)·ξ = μ → 0
 *
 * Eliminating each row's own unknowns from Newton's step leaves Δα = W·(z - Δm), with W = 1 / (λ/α + ξ/(C -
 * α)), and a system in (Δw, Δb) whose matrix is I + HᵀWH bordered by the bias: Woodbury's identity. Every
 * sweep has one shape, so that it reads G once: a product with the row g, then its own arithmetic, then two
 * weighted sums of g.
 *
 * Several machines can take their steps together, as a batch. Each then has a segment of the rows.
 *
 * HᵀWH only steers the steps, so it need not be exact. In a mixed sweep, only the heavy rows add to it in
 * float64: those whose W·K(x, x) is above a threshold. The light rows add to it from float16 on CUDA, or
 * float32 on the host. */
#pragma once

#include "algos/svm/columns.h"

HB_BEGIN_C

typedef struct {
    double y, alpha;
    double slack;        /* C - α, kept apart because that difference cancels */
    double lower, upper; /* λ and ξ */
    double margin, damping;
    double predicted, corrected; /* Δm by Mehrotra's two directions */
} hb_svm_row;

typedef enum {
    HB_SWEEP_START,
    HB_SWEEP_WEIGH,   /* W, for the border; the predictor's right-hand side. Also folds HᵀWH. */
    HB_SWEEP_PREDICT, /* the corrector's additions to it: for each unit of μ, and of second order */
    HB_SWEEP_CORRECT, /* y·α and y·Δα, which give Hᵀα after a step of any length */
    HB_SWEEP_ADVANCE, /* takes the step, and measures the new point */
    HB_SWEEP_KEEP,    /* writes y·α */
} hb_svm_stage;

/* A sweep folds its two weighted sums of g, then these sums. The first two are the weights'. */
enum {
    HB_SUM_BALANCE = 0,   /* advance: yᵀα */
    HB_SUM_ALPHA = 1,     /* advance */
    HB_SUM_PRODUCTS = 2,  /* advance: α·λ + (C - α)·ξ. predict: the same of their changes */
    HB_SUM_HINGE = 3,     /* advance: max(0, 1 - m) */
    HB_SUM_VIOLATORS = 4, /* advance: y, over the rows with m < 1 */
    HB_SVM_SUMS
};

/* It also folds the largest of these, which are reciprocals so that 0 stands for "no limit". */
enum {
    HB_PEAK_STEP = 0,  /* predict and correct: 1 / the longest feasible step */
    HB_PEAK_ABOVE = 0, /* advance: 1 / how far b can rise before a row's margin crosses 1 */
    HB_PEAK_BELOW = 1, /* likewise, fall */
    HB_SVM_PEAKS
};

extern const hb_merge hb_svm_merge_peaks;

typedef struct {
    double sums[HB_SVM_SUMS], peaks[HB_SVM_PEAKS];
} hb_svm_terms;

enum { HB_SVM_MOST_BATCH = 64 };
enum {
    HB_SVM_MOST_FUSED_RANK = 2048
}; /* of the CUDA kernel that does a whole sweep, and alone can do a mixed one */

typedef struct {
    int64_t begin, end;
    int32_t positive_class;
    double target; /* the corrector's μ */
    double step;
} hb_svm_segment;

/* The directions, and each of the folds, hold a part for each segment in turn. */
typedef struct {
    hb_svm_stage stage;
    hb_svm_design design;
    int64_t rank;             /* the columns of G that this sweep reads */
    const double *directions; /* weigh: (w, b). predict and correct: (Δw, Δb) */
    double c;
    double outlying; /* K(x, x) beyond which α starts lower */
    double heavy;    /* the threshold of a mixed sweep, else 0 */
    int threads;     /* on the host: more than 1 if the kernel is to share out the segments */
    int count;
    hb_svm_segment segments[HB_SVM_MOST_BATCH];
} hb_svm_sweep;

enum { HB_SWEEP_STATE, HB_SWEEP_FACTOR, HB_SWEEP_LABELS, HB_SWEEP_RESIDUALS, HB_SWEEP_DUALS };
enum { HB_SWEEP_SUMS, HB_SWEEP_PEAKS, HB_SWEEP_MATRIX };

HB_INLINE int64_t hb_svm_sum_count(int64_t rank) {
    return 2 * rank + HB_SVM_SUMS;
}

/* A segment's rows in a tile, counted from the tile's first. */
typedef struct {
    int64_t first, rows;
} hb_svm_extent;

HB_INLINE hb_svm_extent hb_svm_extent_in(const hb_tile *tile, const hb_svm_segment *segment) {
    const int64_t first = hb_min(hb_max(segment->begin - tile->first, 0), tile->rows);
    const hb_svm_extent extent = {first, hb_max(hb_min(segment->end - tile->first, tile->rows) - first, 0)};
    return extent;
}

/* A light row is narrowed to √(W / threshold)·g times this, so its entries stay within float16's range. */
#define HB_SVM_NARROW_SCALE 0x1p14

/* What a row's g is multiplied by for narrowing, or 0 if it is heavy. */
HB_INLINE double hb_svm_narrowing(double heavy, const hb_svm_row *row, double weight) {
    return weight * row->damping < heavy * HB_SVM_DAMPING ? HB_SVM_NARROW_SCALE * sqrt(weight / heavy) : 0;
}

/* Turns a sum of narrowed rows' products into its part of HᵀWH. */
HB_INLINE double hb_svm_widening(double heavy) {
    return heavy / (HB_SVM_NARROW_SCALE * HB_SVM_NARROW_SCALE);
}

/* The scratch of a sweep that weighs, and the most rows that it should take at once. */
typedef struct {
    int64_t bytes, bytes_per_row, tile_rows;
} hb_svm_needs;

/* Each thread's part, where the kernel shares out the segments. */
static inline int64_t hb_svm_thread_bytes(hb_svm_needs needs) {
    return hb_round_up(needs.bytes + needs.tile_rows * needs.bytes_per_row, 64);
}

hb_svm_needs hb_svm_needs_on_host(const hb_svm_sweep *sweep);
hb_svm_needs hb_svm_needs_on_cuda(const hb_svm_sweep *sweep);

/* Whether this GPU and this build can sum HᵀWH on float64 tensor cores, as a mixed sweep's heavy rows need.
 */
bool hb_svm_has_tensor_gram(void);

/* A Newton matrix is column-major, of order rank + 1, and lives in its lower triangle. */
typedef struct {
    int64_t rank;
    const double *sums; /* of HB_SWEEP_WEIGH */
    double *matrices;
} hb_svm_border;

/* Turns one column of HᵀWH into the Newton matrix's. The diagonal grows by its own rounding error, so that
 * the matrix stays positive definite. */
HB_INLINE void hb_svm_border_column(const hb_svm_border *border, int64_t item) {
    const int64_t rank = border->rank, column = item % (rank + 1);
    double *values = border->matrices + item * (rank + 1);
    const double *sums = border->sums + item / (rank + 1) * hb_svm_sum_count(rank);
    values[rank] = sums[column < rank ? column : 2 * rank];
    values[column] = values[column] * (1 + 1e-14) + (column < rank);
}

typedef struct {
    double weight, per_alpha, per_slack;
} hb_svm_barrier;

typedef struct {
    double alpha, lower, upper;
} hb_svm_change;

HB_INLINE hb_svm_barrier hb_svm_barrier_at(const hb_svm_row *row) {
    hb_svm_barrier barrier;
    barrier.per_alpha = 1 / row->alpha;
    barrier.per_slack = 1 / row->slack;
    barrier.weight = 1 / (row->lower * barrier.per_alpha + row->upper * barrier.per_slack + row->damping);
    return barrier;
}

/* The change that aims α·λ and (C - α)·ξ at these two values, given Δm. */
HB_INLINE hb_svm_change hb_svm_aim(const hb_svm_row *row, hb_svm_barrier barrier, double at_lower,
                                   double at_upper, double margin_change) {
    const double lower = at_lower * barrier.per_alpha, upper = at_upper * barrier.per_slack;
    hb_svm_change change;
    change.alpha = barrier.weight * (1 - row->margin + lower - upper - margin_change);
    change.lower = lower - row->lower * (1 + change.alpha * barrier.per_alpha);
    change.upper = upper - row->upper * (1 - change.alpha * barrier.per_slack);
    return change;
}

HB_INLINE hb_svm_change hb_svm_corrected(const hb_svm_segment *segment, const hb_svm_row *row,
                                         hb_svm_barrier barrier) {
    const hb_svm_change guess = hb_svm_aim(row, barrier, 0, 0, row->predicted);
    return hb_svm_aim(row, barrier, segment->target - guess.alpha * guess.lower,
                      segment->target + guess.alpha * guess.upper, row->corrected);
}

HB_INLINE double hb_svm_step_peak(const hb_svm_row *row, hb_svm_barrier barrier, hb_svm_change change) {
    return fmax(fmax(-change.alpha * barrier.per_alpha, change.alpha * barrier.per_slack),
                fmax(-change.lower / row->lower, -change.upper / row->upper));
}

HB_INLINE void hb_svm_advance(const hb_svm_segment *segment, hb_svm_row *row, hb_svm_change change,
                              hb_svm_terms *terms) {
    row->alpha += segment->step * change.alpha;
    row->slack -= segment->step * change.alpha;
    row->lower += segment->step * change.lower;
    row->upper += segment->step * change.upper;
    row->margin += segment->step * row->corrected;
    const bool violates = row->margin < 1, above = violates == (row->y > 0);
    const double nearness = 1 / fmax(fabs(1 - row->margin), 1e-300);
    terms->sums[HB_SUM_BALANCE] = row->y * row->alpha;
    terms->sums[HB_SUM_ALPHA] = row->alpha;
    terms->sums[HB_SUM_PRODUCTS] = row->alpha * row->lower + row->slack * row->upper;
    terms->sums[HB_SUM_HINGE] = violates ? 1 - row->margin : 0;
    terms->sums[HB_SUM_VIOLATORS] = violates ? row->y : 0;
    terms->peaks[HB_PEAK_ABOVE] = above ? nearness : 0;
    terms->peaks[HB_PEAK_BELOW] = above ? 0 : nearness;
}

/* A row's part in any sweep from weigh to advance. `product` is (g, 1)·direction. */
HB_INLINE hb_svm_terms hb_svm_visit(hb_svm_stage stage, const hb_svm_segment *segment, hb_svm_row *row,
                                    double product) {
    const hb_svm_barrier barrier = hb_svm_barrier_at(row);
    hb_svm_terms terms = {{0}, {0}};
    if (stage == HB_SWEEP_WEIGH) {
        row->margin =
            row->y * product; /* afresh, or it would keep the rounding errors of early, long steps */
        terms.sums[0] = barrier.weight;
        terms.sums[1] = row->y * (row->alpha + barrier.weight * (1 - row->margin));
    } else if (stage == HB_SWEEP_PREDICT) {
        row->predicted = row->y * product;
        const hb_svm_change change = hb_svm_aim(row, barrier, 0, 0, row->predicted);
        terms.sums[0] = row->y * barrier.weight * (barrier.per_alpha - barrier.per_slack);
        terms.sums[1] = -row->y * barrier.weight * change.alpha *
                        (change.lower * barrier.per_alpha + change.upper * barrier.per_slack);
        terms.sums[HB_SUM_PRODUCTS] = change.alpha * (change.lower - change.upper);
        terms.peaks[HB_PEAK_STEP] = hb_svm_step_peak(row, barrier, change);
    } else if (stage == HB_SWEEP_CORRECT) {
        row->corrected = row->y * product;
        const hb_svm_change change = hb_svm_corrected(segment, row, barrier);
        terms.sums[0] = row->y * row->alpha;
        terms.sums[1] = row->y * change.alpha;
        terms.peaks[HB_PEAK_STEP] = hb_svm_step_peak(row, barrier, change);
    } else {
        hb_svm_advance(segment, row, hb_svm_corrected(segment, row, barrier), &terms);
    }
    return terms;
}

HB_INLINE void hb_svm_add_terms(hb_svm_terms *total, const hb_svm_terms *terms) {
    for (int i = 0; i < HB_SVM_SUMS; i++) {
        total->sums[i] += terms->sums[i];
    }
    for (int i = 0; i < HB_SVM_PEAKS; i++) {
        total->peaks[i] = fmax(total->peaks[i], terms->peaks[i]);
    }
}

/* A row's part in start or keep, which fold nothing. */
HB_INLINE void hb_svm_start_or_keep(const hb_svm_sweep *sweep, int32_t positive_class, const hb_tile *tile,
                                    int64_t r) {
    hb_svm_row *row = (hb_svm_row *)tile->views[HB_SWEEP_STATE].data + r;
    if (sweep->stage == HB_SWEEP_START) {
        const int32_t label = ((const int32_t *)tile->views[HB_SWEEP_LABELS].data)[r];
        const double y = label == positive_class ? 1 : -1;
        const double diagonal = ((const hb_svm_residual *)tile->views[HB_SWEEP_RESIDUALS].data)[r].diagonal;

        const double share = 0.5 / fmax(1.0, sqrt(diagonal / sweep->outlying)), rest = 1 - share;
        const hb_svm_row start = {
            y, share * sweep->c, rest * sweep->c, 0.5 / share, 0.5 / rest, 0, HB_SVM_DAMPING * diagonal, 0,
            0};
        *row = start;
    } else {
        ((double *)tile->views[HB_SWEEP_DUALS].data)[r] = row->y * fmin(row->alpha, sweep->c);
    }
}

void hb_svm_sweep_on_host(const hb_tile *tile, const void *arguments);
void hb_svm_start_or_keep_on_host(const hb_tile *tile, const void *arguments);
void hb_svm_border_on_host(const hb_tile *tile, const void *arguments);

hb_status hb_svm_sweep_on_cuda(const hb_tile *tile, const void *arguments);
hb_status hb_svm_start_or_keep_on_cuda(const hb_tile *tile, const void *arguments);
hb_status hb_svm_border_on_cuda(const hb_tile *tile, const void *arguments);

HB_END_C
