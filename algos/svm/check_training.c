/* Verifies training from the pivots P alone. They define the kernel K(·, P)·K(P, P)⁻¹·K(P, ·); for it, any
 * (β, b) bounds the optimum from above and any feasible α from below. The error is the relative gap. With
 * basis=features, the centred row takes the place of K(·, P), and K(P, P) is the identity. With
 * basis=support, β is yα itself, so both bounds hold for the exact kernel. */
#include "algos/checking.h"
#include "algos/svm/inspection.h"
#include "variants/threads.h"

#include <cblas.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { BLOCK_ROWS = 32, PANEL_ROWS = 512 }; /* for a thread, and for all, in one triangular solve */
enum { CACHED_VALUES = 1 << 15 };
static const double tolerance = 1e-7;
static const double rounding = 1e-15;  /* of a sum, against the sizes of its terms */
static const double most_doubt = 1e-3; /* the most of a gap that is put down to rounding */
static const double explained = 1e-9;  /* a residual that counts as none, as a share of K(x, x) */

typedef struct {
    double hinge, worst_violation, alphas, balance;
    double lengths; /* √K(x, x), over the rows that may add to the hinge loss */
    double rows, positives;
    double norm; /* Σ yα·K(x, P)β, for basis=support */
} machine_sums;

/* A thread's. Rows are summed a class at a time, so it needs a part only for each column of the duals. */
typedef struct {
    double *wide, *values; /* `values` has room for two blocks of rows */
    double *products;
    machine_sums *sums;
    double residual_trace, residual_squares, kernel_trace;
    int64_t infeasible, unexplained, passed_over;
} share;

typedef struct {
    const hb_svm_inspection *seen;
    int64_t count;
    double *centre;    /* with basis=features; with basis=pivots, the next two */
    double *triangle;  /* K(P, P), then its Cholesky factor. A dependent pivot's diagonal is infinite. */
    double *diagonals; /* of K(P, P) */
    int64_t first;     /* of the panel being factored */
    double *beta;      /* machines × terms */
    double *products;  /* K(P, X)·yα, likewise */
    double *norms;     /* βᵀK(P, P)β for each machine */
    double *sizes;     /* Σ |β|·√K(p, p), likewise */
    machine_sums *sums;
    int64_t *rows;    /* of the class being summed */
    hb_sample sample; /* of the rows whose residuals are worked out */
    share *shares;    /* for each thread */
} audit;

/* Fills a thread's values with K(row, P), for each of a block of rows in turn, and `diagonals` with
 * K(row, row). Dense pivots come a few at a time, and stay in the cache for the whole block. */
static void compare_with_pivots(const audit *work, const int64_t *rows, int64_t count, const share *own,
                                double *diagonals) {
    const hb_svm_inspection *seen = work->seen;
    const hb_matrix *train = &seen->whole->train;
    const int64_t terms = work->count,
                  few = hb_matrix_is_sparse(train) ? terms : hb_max(BLOCK_ROWS, CACHED_VALUES / train->cols);
    for (int64_t i = 0; i < count; i++) {
        diagonals[i] = 1;
        for (int64_t c = 0; work->centre && c < terms; c++) {
            own->values[i * terms + c] = hb_svm_entry(train, rows[i], c) - work->centre[c];
        }
        if (!work->centre) {
            hb_svm_inspect_row(seen, train, rows[i], rows + i, 1, own->wide, diagonals + i);
        }
    }
    for (int64_t first = 0; !work->centre && first < terms; first += few) {
        for (int64_t i = 0; i < count; i++) {
            hb_svm_inspect_row(seen, train, rows[i], seen->pivots + first, hb_min(few, terms - first),
                               own->wide, own->values + i * terms + first);
        }
    }
}

/* Replaces each row x by L⁻¹x, in its first `count` entries. */
static void solve_forwards(const audit *work, double *x, int64_t rows, int64_t count) {
    if (work->triangle && count) {
        cblas_dtrsm(CblasRowMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, (int)rows, (int)count, 1,
                    work->triangle, (int)work->count, x, (int)work->count);
    }
}

static void compare_pivots(void *context, int64_t begin, int64_t end, int thread) {
    const audit *work = context;
    const hb_svm_inspection *seen = work->seen;
    for (int64_t j = begin; j < end; j++) {
        hb_svm_inspect_row(seen, &seen->whole->train, seen->pivots[j], seen->pivots, j + 1,
                           work->shares[thread].wide, work->triangle + j * work->count);
    }
}

/* While the triangle still holds K(P, P). `products` is free for K(P, P)·β. */
static void measure_models(const audit *work) {
    const hb_svm_inspection *seen = work->seen;
    const int64_t count = work->count;
    for (int64_t at = 0; at < seen->machines * count; at++) {
        const int64_t m = at / count, j = at % count;
        work->beta[at] = seen->beta[j * seen->machines + m];
        work->sizes[m] += fabs(work->beta[at]) * (work->centre     ? fabs(work->centre[j])
                                                  : work->triangle ? sqrt(work->triangle[j * (count + 1)])
                                                                   : 0);
    }
    if (work->triangle && count) {
        cblas_dsymm(CblasRowMajor, CblasRight, CblasLower, (int)seen->machines, (int)count, 1, work->triangle,
                    (int)count, work->beta, (int)count, 0, work->products, (int)count);
    }
    for (int64_t m = 0; m < seen->machines; m++) {
        work->norms[m] = hb_svm_inspect_dot(work->beta + m * count,
                                            (work->centre ? work->beta : work->products) + m * count, count);
    }
    memset(work->products, 0, (size_t)(seen->machines * count) * sizeof *work->products);
}

static void solve_panel(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const audit *work = context;
    solve_forwards(work, work->triangle + (work->first + begin) * work->count, end - begin, work->first);
}

static void factor_pivots(audit *work) {
    const int64_t count = work->count;
    for (int64_t j = 0; j < count; j++) {
        work->diagonals[j] = work->triangle[j * (count + 1)];
    }
    for (work->first = 0; work->first < count; work->first += PANEL_ROWS) {
        const int64_t first = work->first, rows = hb_min(PANEL_ROWS, count - first);
        double *panel = work->triangle + first * count;
        hb_parallel_for(work->seen->threads, rows, BLOCK_ROWS, solve_panel, work);
        cblas_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, (int)rows, (int)first, -1, panel, (int)count, 1,
                    panel + first, (int)count);
        for (int64_t i = 0; i < rows; i++) {
            double *row = panel + i * count + first;
            for (int64_t j = 0; j < i; j++) {
                const double *earlier = panel + j * count + first;
                row[j] = (row[j] - hb_svm_inspect_dot(row, earlier, j)) / earlier[j];
            }
            const double left = row[i] - hb_svm_inspect_dot(row, row, i),
                         diagonal = work->diagonals[first + i];
            row[i] = left > HB_SVM_NEGLIGIBLE / 10 * diagonal ? sqrt(left) : INFINITY;
        }
    }
}

static void sum_rows(void *context, int64_t begin, int64_t end, int thread) {
    const audit *work = context;
    const hb_svm_inspection *seen = work->seen;
    share *own = &work->shares[thread];
    double diagonals[BLOCK_ROWS];
    compare_with_pivots(work, work->rows + begin, end - begin, own, diagonals);
    for (int64_t i = 0; i < end - begin; i++) {
        const int64_t row = work->rows[begin + i], label = seen->whole->train.labels[row];
        const double length = sqrt(diagonals[i]), *values = own->values + i * work->count;
        for (int64_t column = 0; column < seen->outputs; column++) {
            const int64_t m = hb_svm_machine_of(seen->whole, label, column);
            const double dual = seen->duals[row * seen->outputs + column];
            if (m < 0) {
                own->infeasible += dual != 0;
                continue;
            }
            const bool positive =
                hb_svm_by_pairs(seen->whole) ? label > column : label == (seen->outputs == 1 ? 1 : column);
            const double y = positive ? 1 : -1, *beta = work->beta + m * work->count;
            const double shift = work->centre ? hb_svm_inspect_dot(work->centre, beta, work->count) : 0;
            const double value = hb_svm_inspect_dot(values, beta, work->count);
            const double violation = 1 - y * (value + (shift + seen->bias[m]));
            machine_sums *sums = &own->sums[column];
            sums->norm += dual * value;
            sums->lengths += violation > -most_doubt ? length : 0;
            sums->hinge += violation < 0 ? 0 : violation;
            sums->worst_violation = fmax(sums->worst_violation, violation);
            sums->alphas += y * dual;
            sums->balance += dual;
            sums->rows++;
            sums->positives += positive;
            own->infeasible += !(y * dual >= 0 && y * dual <= seen->whole->params.values[HB_SVM_C]);
            cblas_daxpy((int)work->count, dual, values, 1, own->products + column * work->count, 1);
        }
    }
}

/* Moves a thread's sums over one class to their machines. */
static void take_sums(const audit *work, int64_t label, const share *own) {
    for (int64_t column = 0; column < work->seen->outputs; column++) {
        const int64_t m = hb_svm_machine_of(work->seen->whole, label, column);
        machine_sums *part = &own->sums[column];
        if (part->rows == 0) {
            continue;
        }
        machine_sums *all = &work->sums[m];
        all->hinge += part->hinge;
        all->lengths += part->lengths;
        all->worst_violation = fmax(all->worst_violation, part->worst_violation);
        all->alphas += part->alphas;
        all->balance += part->balance;
        all->norm += part->norm;
        all->rows += part->rows;
        all->positives += part->positives;
        *part = (machine_sums){0};
        for (int64_t j = 0; j < work->count; j++) {
            work->products[m * work->count + j] += own->products[column * work->count + j];
            own->products[column * work->count + j] = 0;
        }
    }
}

static void sum_classes(audit *work) {
    const hb_problem *whole = work->seen->whole;
    const bool pairs = hb_svm_by_pairs(whole); /* otherwise a column has one machine, whatever the class */
    for (int32_t label = 0; label < (pairs ? whole->classes : 1); label++) {
        int64_t count = 0;
        for (int64_t row = 0; row < whole->train.rows; row++) {
            work->rows[count] = row;
            count += !pairs || whole->train.labels[row] == label;
        }
        hb_parallel_for(work->seen->threads, count, BLOCK_ROWS, sum_rows, work);
        for (int thread = 0; thread < work->seen->threads; thread++) {
            take_sums(work, label, &work->shares[thread]);
        }
    }
}

/* Follows a row's residual through its entries g of the factor. No pivot is taken while another row's
 * residual is more than a block's range above its own. The residual is what remains of the row after a
 * weighted sum of the pivots, so it has the rounding error of that sum's terms. Residuals too small to move a
 * margin do not count. */
static void follow_residual(const audit *work, double diagonal, const double *g, const double *weights,
                            share *own) {
    double residual = diagonal, size = 0;
    for (int64_t j = 0; j < work->count; j++) {
        size += fabs(weights[j]) * sqrt(work->diagonals[j]);
    }
    const double harmless =
        tolerance / (work->seen->whole->params.values[HB_SVM_C] * (double)work->sample.total);
    const double doubt = explained * diagonal + rounding * size * size + harmless;
    bool passed_over = false;
    for (int64_t j = 0; j < work->count; j++) {
        const double root = work->triangle[j * (work->count + 1)];
        passed_over |= residual - doubt >
                       1.01 * (1 << HB_SVM_BLOCK_OCTAVES) * (root * root + explained * work->diagonals[j]);
        residual -= g[j] * g[j];
    }
    own->residual_trace += residual;
    own->residual_squares += residual * residual;
    own->kernel_trace += diagonal;
    own->unexplained += !(residual <= doubt);
    own->passed_over += passed_over;
}

static void find_residuals(void *context, int64_t begin, int64_t end, int thread) {
    const audit *work = context;
    share *own = &work->shares[thread];
    double diagonals[BLOCK_ROWS];
    int64_t sampled[BLOCK_ROWS];
    for (int64_t i = 0; i < end - begin; i++) {
        sampled[i] = hb_sample_row(&work->sample, begin + i);
    }
    compare_with_pivots(work, sampled, end - begin, own, diagonals);
    solve_forwards(work, own->values, end - begin, work->count);
    const int rows = (int)(end - begin), count = (int)work->count, stride = (int)hb_max(count, 1);
    double *weights =
        memcpy(own->values + BLOCK_ROWS * work->count, own->values, (size_t)rows * count * sizeof *weights);
    cblas_dtrsm(CblasRowMajor, CblasRight, CblasLower, CblasNoTrans, CblasNonUnit, rows, count, 1,
                work->triangle, stride, weights, stride);
    for (int64_t i = 0; i < rows; i++) {
        follow_residual(work, diagonals[i], own->values + i * count, weights + i * count, own);
    }
}

static void merge_shares(const audit *work) {
    share *all = work->shares;
    for (const share *own = all + 1; own < all + work->seen->threads; own++) {
        all->residual_trace += own->residual_trace;
        all->residual_squares += own->residual_squares;
        all->kernel_trace += own->kernel_trace;
        all->infeasible += own->infeasible;
        all->unexplained += own->unexplained;
        all->passed_over += own->passed_over;
    }
}

/* Whether the sample's residuals, less six standard errors, are within the share that `residual` allows. */
static bool may_end_early(const audit *work) {
    const hb_svm_inspection *seen = work->seen;
    const double allowed = seen->whole->params.values[HB_SVM_RESIDUAL];
    if (!(allowed > 0) || !hb_svm_may_end_at(work->count)) {
        return false;
    }
    double trace = 0;
    for (int64_t row = 0; row < seen->whole->train.rows; row++) {
        double diagonal;
        hb_svm_inspect_row(seen, &seen->whole->train, row, &row, 1, work->shares->wide, &diagonal);
        trace += diagonal;
    }
    const double least = work->shares->residual_trace - 6 * sqrt(work->shares->residual_squares);
    return least / (double)work->sample.count <= allowed * trace / (double)work->sample.total;
}

static void judge_factor(const audit *work, double residual_trace, hb_verdict *verdict) {
    const share *all = work->shares;
    if (all->unexplained && work->count < hb_svm_most_pivots(work->seen->whole) && !may_end_early(work)) {
        hb_verdict_reject(verdict,
                          "the factor stops at %" PRId64 " pivots, but its residual is not negligible",
                          work->count);
    }
    if (all->passed_over) {
        hb_verdict_reject(verdict,
                          "the choice of pivots passed over %" PRId64 " rows with far larger residuals",
                          all->passed_over);
    }
    if (work->sample.count == work->sample.total &&
        !(fabs(residual_trace - all->residual_trace) <= explained * all->kernel_trace)) {
        hb_verdict_reject(verdict, "residual_trace is given as %.10g, but is %.10g", residual_trace,
                          all->residual_trace);
    }
}

/* The primal objective of (β, b), or of its multiple that violates no margin, which is better where C dwarfs
 * α. */
static double upper_bound(double norm, double c, const machine_sums *sums) {
    const double as_given = norm / 2 + c * sums->hinge, least_margin = 1 - sums->worst_violation;
    const double stretched = norm / 2 / (least_margin * least_margin);
    return least_margin > 0 && stretched < as_given ? stretched : as_given;
}

/* Returns the dual objective, and adds to `doubt` how far rounding errors can have moved it. Nearly dependent
 * pivots make β's terms cancel, as a large centre does the bias, and C magnifies the error in each margin. */
static double judge_machine(const audit *work, int64_t m, double *doubt, hb_verdict *verdict) {
    const machine_sums *sums = &work->sums[m];
    const double c = work->seen->whole->params.values[HB_SVM_C], size = work->sizes[m];
    if (sums->positives == 0 || sums->positives == sums->rows) {
        if (size != 0 || work->norms[m] != 0 || sums->alphas != 0 ||
            work->seen->bias[m] != hb_svm_untrained_bias(work->seen->whole, sums->positives > 0)) {
            hb_verdict_reject(verdict,
                              "machine %" PRId64 " has no rows on one side, and should be its bias alone", m);
        }
        return 0;
    }
    const double *w = work->products + m * work->count;
    const bool exact = hb_svm_by_support(work->seen->whole);
    const double primal = upper_bound(exact ? sums->norm : work->norms[m], c, sums),
                 dual = sums->alphas - (exact ? sums->norm : hb_svm_inspect_dot(w, w, work->count)) / 2;
    const double own_doubt =
        fmin(rounding * size * ((work->centre ? 0 : size) + c * sums->lengths), most_doubt * fabs(dual));
    const double gap = fabs(primal - dual) / fmax(fabs(primal), fabs(dual));
    if (!(fabs(sums->balance) <= tolerance * sums->alphas)) {
        hb_verdict_reject(verdict, "the duals sum to %.3g, not to 0", sums->balance);
    }
    if (!(gap <= tolerance + own_doubt / fabs(dual))) {
        hb_verdict_reject(verdict, "the relative duality gap is %.3g", gap);
    }
    verdict->error = gap <= verdict->error || isnan(verdict->error) ? verdict->error : gap;
    *doubt += own_doubt;
    return dual;
}

static void judge_machines(const audit *work, double objective, hb_verdict *verdict) {
    if (work->shares->infeasible) {
        hb_verdict_reject(verdict, "%" PRId64 " of the duals lie outside 0 <= alpha <= C",
                          work->shares->infeasible);
    }
    double total = 0, doubt = 0;
    verdict->error = 0;
    solve_forwards(work, work->products, work->seen->machines, work->count);
    for (int64_t m = 0; m < work->seen->machines; m++) {
        total -= judge_machine(work, m, &doubt, verdict);
    }
    verdict->signature =
        (hb_signature){.value = objective, .tolerance = tolerance + (doubt > 0 ? doubt / fabs(total) : 0)};
    if (!(fabs(objective - total) <= verdict->signature.tolerance * fabs(total))) {
        hb_verdict_reject(verdict, "the objective is given as %.10g, but is %.10g", objective, total);
    }
}

static hb_status open_audit(audit *work) {
    const hb_svm_inspection *seen = work->seen;
    const hb_matrix *train = &seen->whole->train;
    if (hb_svm_by_features(seen->whole)) {
        int64_t sample[HB_SVM_SAMPLE_ROWS];
        HB_TRY(HB_NEW(seen->scratch, work->centre, 2 * work->count));
        hb_svm_find_centre(train, sample, hb_svm_sample_rows(train->rows, sample), work->centre,
                           work->centre + work->count);
    } else if (hb_svm_by_pivots(seen->whole)) {
        HB_TRY(HB_NEW(seen->scratch, work->triangle, work->count * work->count));
        HB_TRY(HB_NEW(seen->scratch, work->diagonals, work->count));
    }
    HB_TRY(HB_NEW(seen->scratch, work->beta, seen->machines * work->count));
    HB_TRY(HB_NEW(seen->scratch, work->products, seen->machines * work->count));
    HB_TRY(HB_NEW(seen->scratch, work->norms, seen->machines));
    HB_TRY(HB_NEW(seen->scratch, work->sizes, seen->machines));
    HB_TRY(HB_NEW(seen->scratch, work->sums, seen->machines));
    HB_TRY(HB_NEW(seen->scratch, work->rows, train->rows));
    HB_TRY(HB_NEW(seen->scratch, work->shares, seen->threads));
    for (share *own = work->shares; own < work->shares + seen->threads; own++) {
        HB_TRY(HB_NEW(seen->scratch, own->wide, train->cols));
        HB_TRY(HB_NEW(seen->scratch, own->values, 2 * BLOCK_ROWS * work->count));
        HB_TRY(HB_NEW(seen->scratch, own->products, seen->outputs * work->count));
        HB_TRY(HB_NEW(seen->scratch, own->sums, seen->outputs));
    }
    return HB_OK;
}

hb_status hb_svm_inspect_training(const hb_svm_inspection *seen, const hb_answer *answer,
                                  hb_verdict *verdict) {
    const int64_t rows = seen->whole->train.rows;
    audit work = {seen, seen->terms, .sample = {hb_min(rows, HB_SVM_RESIDUAL_ROWS), rows, seen->whole->seed}};
    HB_TRY(open_audit(&work));
    hb_parallel_for(seen->threads, work.triangle ? seen->pivot_count : 0, BLOCK_ROWS, compare_pivots, &work);
    measure_models(&work);
    sum_classes(&work);
    if (work.triangle) {
        factor_pivots(&work);
        hb_parallel_for(seen->threads, work.sample.count, BLOCK_ROWS, find_residuals, &work);
    }
    merge_shares(&work);
    judge_factor(&work, hb_answer_metric(answer, "residual_trace"), verdict);
    judge_machines(&work, hb_answer_metric(answer, "objective"), verdict);
    return HB_OK;
}
