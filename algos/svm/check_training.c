/* Verifies training from the pivots P alone. They define the kernel K(·, P)·K(P, P)⁻¹·K(P, ·); for it, any
 * (β, b) bounds the optimum from above and any feasible α from below. The error is the relative gap. */
#include "algos/checking.h"
#include "algos/svm/inspection.h"
#include "variants/threads.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const double tolerance = 1e-7;
static const double rounding = 1e-15;  /* of a sum, against the sizes of its terms */
static const double most_doubt = 1e-3; /* the most of a gap that is put down to rounding */
static const double explained = 1e-9;  /* a residual that counts as none, as a share of K(x, x) */

typedef struct {
    double hinge, worst_violation, alphas, balance;
    double lengths; /* √K(x, x), over the rows that may add to the hinge loss */
} machine_sums;

typedef struct {
    double *wide, *values;
    double *products; /* K(P, X)·yα: machines × pivots */
    machine_sums *sums;
    double residual_trace, kernel_trace;
    int64_t infeasible, unexplained, passed_over;
} share;

typedef struct {
    const hb_svm_inspection *seen;
    int64_t count;
    double *triangle; /* K(P, P), then its Cholesky factor. A dependent pivot's diagonal is infinite. */
    double *beta;     /* machines × pivots */
    double *norms;    /* βᵀK(P, P)β for each machine */
    double *sizes;    /* Σ |β|·√K(p, p), likewise */
    hb_sample sample; /* of the rows whose residuals are worked out */
    share *shares;    /* for each thread */
} audit;

/* Fills the share's values with K(row, P), and returns K(row, row). */
static double compare_with_pivots(const audit *work, int64_t row, const share *own) {
    double diagonal;
    hb_svm_inspect_row(work->seen, &work->seen->whole->train, row, &row, 1, own->wide, &diagonal);
    hb_svm_inspect_row(work->seen, &work->seen->whole->train, row, work->seen->pivots, work->count, own->wide,
                       own->values);
    return diagonal;
}

/* Replaces x by L⁻¹x in its first `count` entries, and returns their squared norm. */
static double solve_forwards(const audit *work, double *x, int64_t count) {
    for (int64_t j = 0; j < count; j++) {
        const double *row = work->triangle + j * work->count;
        x[j] = (x[j] - hb_svm_inspect_dot(row, x, j)) / row[j];
    }
    return hb_svm_inspect_dot(x, x, count);
}

static void factor_pivots(const audit *work) {
    const hb_svm_inspection *seen = work->seen;
    for (int64_t j = 0; j < work->count; j++) {
        double *row = work->triangle + j * work->count;
        hb_svm_inspect_row(seen, &seen->whole->train, seen->pivots[j], seen->pivots, j + 1,
                           work->shares->wide, row);
        for (int64_t m = 0; m < seen->machines; m++) {
            double *beta = work->beta + m * work->count;
            beta[j] = seen->beta[j * seen->machines + m];
            work->norms[m] += beta[j] * (beta[j] * row[j] + 2 * hb_svm_inspect_dot(row, beta, j));
            work->sizes[m] += fabs(beta[j]) * sqrt(row[j]);
        }
        const double left = row[j] - solve_forwards(work, row, j);
        row[j] = left > HB_SVM_NEGLIGIBLE / 10 * row[j] ? sqrt(left) : INFINITY;
    }
}

static void sum_rows(void *context, int64_t begin, int64_t end, int thread) {
    const audit *work = context;
    const hb_svm_inspection *seen = work->seen;
    share *own = &work->shares[thread];
    for (int64_t row = begin; row < end; row++) {
        const double length = sqrt(compare_with_pivots(work, row, own));
        for (int m = 0; m < seen->machines; m++) {
            const double y = seen->whole->train.labels[row] == hb_svm_positive_class(seen->whole, m) ? 1 : -1;
            const double dual = seen->duals[row * seen->machines + m];
            const double f = hb_svm_inspect_dot(own->values, work->beta + m * work->count, work->count);
            const double violation = 1 - y * (f + seen->bias[m]);
            own->sums[m].lengths += violation > -most_doubt ? length : 0;
            own->sums[m].hinge += violation < 0 ? 0 : violation;
            own->sums[m].worst_violation = fmax(own->sums[m].worst_violation, violation);
            own->sums[m].alphas += y * dual;
            own->sums[m].balance += dual;
            if (!(y * dual >= 0 && y * dual <= seen->whole->params.values[HB_SVM_C])) {
                own->infeasible++;
            }
            for (int64_t j = 0; j < work->count; j++) {
                own->products[m * work->count + j] += dual * own->values[j];
            }
        }
    }
}

/* No pivot is taken while another row's residual is more than a block's range above its own. */
static bool was_passed_over(const audit *work, double diagonal, const double *g) {
    double residual = diagonal * (1 - explained);
    for (int64_t j = 0; j < work->count; j++) {
        const double root = work->triangle[j * (work->count + 1)];
        if (residual > 1.01 * (1 << HB_SVM_BLOCK_OCTAVES) * root * root) {
            return true;
        }
        residual -= g[j] * g[j];
    }
    return false;
}

static void find_residuals(void *context, int64_t begin, int64_t end, int thread) {
    const audit *work = context;
    share *own = &work->shares[thread];
    for (int64_t i = begin; i < end; i++) {
        const double diagonal = compare_with_pivots(work, hb_sample_row(&work->sample, i), own);
        const double residual = diagonal - solve_forwards(work, own->values, work->count);
        own->passed_over += was_passed_over(work, diagonal, own->values);
        own->residual_trace += residual;
        own->kernel_trace += diagonal;
        own->unexplained += !(residual <= explained * diagonal);
    }
}

static void merge_shares(const audit *work) {
    share *all = work->shares;
    for (const share *own = all + 1; own < all + work->seen->threads; own++) {
        all->residual_trace += own->residual_trace;
        all->kernel_trace += own->kernel_trace;
        all->infeasible += own->infeasible;
        all->unexplained += own->unexplained;
        all->passed_over += own->passed_over;
        for (int64_t m = 0; m < work->seen->machines; m++) {
            all->sums[m].hinge += own->sums[m].hinge;
            all->sums[m].lengths += own->sums[m].lengths;
            all->sums[m].worst_violation = fmax(all->sums[m].worst_violation, own->sums[m].worst_violation);
            all->sums[m].alphas += own->sums[m].alphas;
            all->sums[m].balance += own->sums[m].balance;
        }
        for (int64_t i = 0; i < work->seen->machines * work->count; i++) {
            all->products[i] += own->products[i];
        }
    }
}

static void judge_factor(const audit *work, double residual_trace, hb_verdict *verdict) {
    const share *all = work->shares;
    if (all->unexplained && work->count < hb_svm_most_pivots(work->seen->whole)) {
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
 * pivots make β's terms cancel, and C magnifies the error in each margin. */
static double judge_machine(const audit *work, int64_t m, double *doubt, hb_verdict *verdict) {
    const machine_sums *sums = &work->shares->sums[m];
    const double c = work->seen->whole->params.values[HB_SVM_C], size = work->sizes[m];
    const double primal = upper_bound(work->norms[m], c, sums);
    const double dual =
        sums->alphas - solve_forwards(work, work->shares->products + m * work->count, work->count) / 2;
    const double own_doubt = fmin(rounding * size * (size + c * sums->lengths), most_doubt * fabs(dual));
    const double gap = fabs(primal - dual) / fmax(fabs(primal), fabs(dual));
    if (!(fabs(sums->balance) <= tolerance * sums->alphas)) {
        hb_verdict_reject(verdict, "the duals sum to %.3g, not to 0", sums->balance);
    }
    if (!(gap <= tolerance + own_doubt / fabs(dual))) {
        hb_verdict_reject(verdict, "the relative duality gap is %.3g", gap);
    }
    verdict->error = m > 0 && gap <= verdict->error ? verdict->error : gap;
    *doubt += own_doubt;
    return dual;
}

static void judge_machines(const audit *work, double objective, hb_verdict *verdict) {
    if (work->shares->infeasible) {
        hb_verdict_reject(verdict, "%" PRId64 " of the duals lie outside 0 <= alpha <= C",
                          work->shares->infeasible);
    }
    double total = 0, doubt = 0;
    for (int64_t m = 0; m < work->seen->machines; m++) {
        total -= judge_machine(work, m, &doubt, verdict);
    }
    verdict->signature = (hb_signature){.value = objective, .tolerance = tolerance + doubt / fabs(total)};
    if (!(fabs(objective - total) <= verdict->signature.tolerance * fabs(total))) {
        hb_verdict_reject(verdict, "the objective is given as %.10g, but is %.10g", objective, total);
    }
}

static hb_status open_audit(audit *work) {
    const hb_svm_inspection *seen = work->seen;
    HB_TRY(HB_NEW(seen->scratch, work->triangle, work->count * work->count));
    HB_TRY(HB_NEW(seen->scratch, work->beta, seen->machines * work->count));
    HB_TRY(HB_NEW(seen->scratch, work->norms, seen->machines));
    HB_TRY(HB_NEW(seen->scratch, work->sizes, seen->machines));
    HB_TRY(HB_NEW(seen->scratch, work->shares, seen->threads));
    for (share *own = work->shares; own < work->shares + seen->threads; own++) {
        HB_TRY(HB_NEW(seen->scratch, own->wide, seen->whole->train.cols));
        HB_TRY(HB_NEW(seen->scratch, own->values, work->count));
        HB_TRY(HB_NEW(seen->scratch, own->products, seen->machines * work->count));
        HB_TRY(HB_NEW(seen->scratch, own->sums, seen->machines));
    }
    return HB_OK;
}

hb_status hb_svm_inspect_training(const hb_svm_inspection *seen, const hb_answer *answer,
                                  hb_verdict *verdict) {
    const int64_t rows = seen->whole->train.rows;
    audit work = {seen, seen->pivot_count,
                  .sample = {hb_min(rows, HB_SVM_RESIDUAL_ROWS), rows, seen->whole->seed}};
    HB_TRY(open_audit(&work));
    factor_pivots(&work);
    hb_parallel_for(seen->threads, rows, 64, sum_rows, &work);
    hb_parallel_for(seen->threads, work.sample.count, 16, find_residuals, &work);
    merge_shares(&work);
    judge_factor(&work, hb_answer_metric(answer, "residual_trace"), verdict);
    judge_machines(&work, hb_answer_metric(answer, "objective"), verdict);
    return HB_OK;
}
