/* LDA in plain loops, whatever the method: the scatter matrices, Cholesky, Householder's reduction a column
 * at a time, and the QR algorithm with every rotation kept. Matrices are row-major. */
#include "algos/lda/lda.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

typedef struct {
    int64_t n, classes, components; /* n is the number of columns */
    double *sizes, *means, *mean;
    double *within;  /* S_w, then L */
    double *offsets; /* a row √size·(class mean − mean) for each class, then L⁻¹ times that */
    double *a;       /* L⁻¹·S_b·L⁻ᵀ, on its way to being diagonal */
    double *basis;   /* a row for each of its eigenvectors */
    double *v, *w;
} book;

static void find_means(book *b, const hb_matrix *train) {
    for (int64_t r = 0; r < train->rows; r++) {
        b->sizes[train->labels[r]]++;
        for (int64_t i = 0; i < b->n; i++) {
            b->means[train->labels[r] * b->n + i] += train->values[r * b->n + i];
            b->mean[i] += train->values[r * b->n + i];
        }
    }
    for (int64_t i = 0; i < b->n; i++) {
        b->mean[i] /= (double)train->rows;
        for (int64_t k = 0; k < b->classes; k++) {
            b->means[k * b->n + i] /= fmax(b->sizes[k], 1);
            b->offsets[k * b->n + i] = sqrt(b->sizes[k]) * (b->means[k * b->n + i] - b->mean[i]);
        }
    }
}

/* The deviations also give back the digits that the offsets lost, where the means were rounded far from 0. */
static void find_scatter(book *b, const hb_matrix *train) {
    for (int64_t r = 0; r < train->rows; r++) {
        for (int64_t i = 0; i < b->n; i++) {
            b->v[i] = train->values[r * b->n + i] - b->means[train->labels[r] * b->n + i];
            b->offsets[train->labels[r] * b->n + i] += b->v[i] / sqrt(b->sizes[train->labels[r]]);
            for (int64_t j = 0; j <= i; j++) {
                b->within[i * b->n + j] += b->v[i] * b->v[j];
            }
        }
    }
}

static double inner(const double *x, const double *y, int64_t length) {
    double sum = 0;
    for (int64_t i = 0; i < length; i++) {
        sum += x[i] * y[i];
    }
    return sum;
}

/* x = L⁻¹·x, over the first `length` entries. */
static void substitute(const book *b, double *x, int64_t length) {
    for (int64_t i = 0; i < length; i++) {
        x[i] = (x[i] - inner(b->within + i * b->n, x, i)) / b->within[i * b->n + i];
    }
}

static hb_status make_symmetric_problem(book *b, double ridge) {
    const int64_t n = b->n;
    for (int64_t i = 0; i < n; i++) {
        double *row = b->within + i * n, total = row[i];
        for (int64_t k = 0; k < b->classes; k++) {
            total += b->offsets[k * n + i] * b->offsets[k * n + i];
        }
        substitute(b, row, i);
        const double diagonal = row[i] + ridge * (total > 0 ? total : 1);
        const double pivot = diagonal - inner(row, row, i);
        HB_TRY(hb_lda_accept_pivot(i, pivot, diagonal, total));
        row[i] = sqrt(pivot);
    }
    for (double *offset = b->offsets; offset < b->offsets + b->classes * n; offset += n) {
        substitute(b, offset, n);
        for (int64_t i = 0; i < n; i++) {
            for (int64_t j = 0; j < n; j++) {
                b->a[i * n + j] += offset[i] * offset[j];
            }
        }
    }
    return HB_OK;
}

/* A = H·A·H and basis = H·basis, with the H = I − 2·v·vᵀ that clears column k below its subdiagonal. */
static void reflect(book *b, int64_t k) {
    const int64_t n = b->n;
    double *v = b->v, *w = b->w;
    for (int64_t i = 0; i < n; i++) {
        v[i] = i > k ? b->a[k * n + i] : 0;
    }
    v[k + 1] += copysign(sqrt(inner(v, v, n)), v[k + 1]);
    const double length = sqrt(inner(v, v, n));
    for (int64_t i = 0; i < n; i++) {
        v[i] = length > 1e-140 ? v[i] / length : 0;
        w[i] = 0;
    }
    for (int64_t i = k + 1; i < n; i++) {
        for (int64_t j = 0; j < n; j++) {
            w[j] += 2 * v[i] * b->basis[i * n + j];
        }
    }
    for (int64_t i = k + 1; i < n; i++) {
        for (int64_t j = 0; j < n; j++) {
            b->basis[i * n + j] -= v[i] * w[j];
        }
    }
    for (int64_t i = k; i < n; i++) {
        w[i] = 2 * inner(b->a + i * n + k, v + k, n - k);
    }
    const double along = 2 * inner(v + k, w + k, n - k);
    for (int64_t i = k; i < n; i++) {
        for (int64_t j = k; j < n; j++) {
            b->a[i * n + j] -= v[i] * w[j] + w[i] * v[j] - along * (v[i] * v[j]);
        }
    }
}

static void rotate(double *x, double *y, int64_t length, int64_t stride, double angle) {
    const double cosine = cos(angle), sine = sin(angle);
    for (int64_t i = 0; i < length * stride; i += stride) {
        const double turned = cosine * x[i] + sine * y[i];
        y[i] = cosine * y[i] - sine * x[i];
        x[i] = turned;
    }
}

/* A shifted QR step on rows `top` to `end` of the tridiagonal matrix. */
static void step(book *b, int64_t top, int64_t end) {
    const int64_t n = b->n;
    double *a = b->a;
    const double gap = (a[(end - 1) * (n + 1)] - a[end * (n + 1)]) / 2;
    const double shift = a[end * (n + 1)] + gap - copysign(hypot(gap, a[end * n + end - 1]), gap);
    for (int64_t i = top; i < end; i++) {
        const int64_t from = hb_max(top, i - 1), length = hb_min(end, i + 2) - from + 1;
        const double angle = atan2(a[(i + 1) * n + from], a[i * n + from] - (i == top ? shift : 0));
        rotate(a + i * n + from, a + (i + 1) * n + from, length, 1, angle);
        rotate(a + from * n + i, a + from * n + i + 1, length, n, angle);
        rotate(b->basis + i * n, b->basis + (i + 1) * n, n, 1, angle);
    }
}

static bool diagonalise(book *b) {
    const int64_t n = b->n;
    const double negligible = DBL_EPSILON * sqrt(inner(b->a, b->a, n * n)) + 1e-140;
    for (int64_t i = 0; i < n; i++) {
        b->basis[i * n + i] = 1;
    }
    for (int64_t k = 0; k + 2 < n; k++) {
        reflect(b, k);
    }
    int64_t end = n - 1;
    for (int64_t steps = 0; end > 0 && steps < 60 * n; steps++) {
        int64_t top = end;
        while (top > 0 && fabs(b->a[top * n + top - 1]) > negligible) {
            top--;
        }
        if (top == end) {
            end--;
        } else {
            step(b, top, end);
        }
    }
    return end == 0;
}

/* Takes the largest eigenvalue that is left, and its direction L⁻ᵀ·u. */
static double take_direction(book *b, double *direction) {
    const int64_t n = b->n;
    int64_t best = 0;
    for (int64_t i = 0; i < n; i++) {
        best = b->a[i * n + i] > b->a[best * n + best] ? i : best;
    }
    double *u = b->basis + best * n, peak = 0;
    for (int64_t i = n - 1; i >= 0; i--) {
        u[i] /= b->within[i * n + i];
        for (int64_t j = 0; j < i; j++) {
            u[j] -= b->within[i * n + j] * u[i];
        }
        peak = fabs(u[i]) >= fabs(peak) ? u[i] : peak;
    }
    for (int64_t i = 0; i < n; i++) {
        direction[i * b->components] = copysign(1, peak) * u[i];
    }
    const double value = b->a[best * n + best];
    b->a[best * n + best] = -INFINITY;
    return fmax(value, 0);
}

static void project(const book *b, const double *x, const double *directions, double *image) {
    for (int64_t j = 0; j < b->components; j++) {
        image[j] = 0;
    }
    for (int64_t i = 0; i < b->n; i++) {
        for (int64_t j = 0; j < b->components; j++) {
            image[j] += (x[i] - b->mean[i]) * directions[i * b->components + j];
        }
    }
}

static void classify(book *b, const hb_problem *whole, const double *directions, int32_t *labels) {
    const hb_matrix *queries = hb_problem_queries(whole);
    double *centres = b->offsets, freedom = (double)whole->train.rows;
    for (int64_t k = 0; k < b->classes; k++) {
        project(b, b->means + k * b->n, directions, centres + k * b->n);
        freedom -= b->sizes[k] > 0;
    }
    for (int64_t r = 0; r < queries->rows; r++) {
        for (int64_t i = 0; i < b->n; i++) {
            b->v[i] = queries->values[r * b->n + i];
        }
        project(b, b->v, directions, b->w);
        double least = INFINITY;
        for (int32_t k = 0; k < b->classes; k++) {
            double cost = -2 * log(b->sizes[k]) / fmax(freedom, 1);
            for (int64_t j = 0; j < b->components; j++) {
                cost += (b->w[j] - centres[k * b->n + j]) * (b->w[j] - centres[k * b->n + j]);
            }
            if (cost < least) {
                least = cost;
                labels[r] = k;
            }
        }
    }
}

hb_status hb_lda_textbook(const hb_problem *whole, hb_answer *answer) {
    HB_SCOPED_ARENA(scratch);
    const int64_t n = whole->train.cols, classes = whole->classes;
    book b = {n, classes, .components = (int64_t)whole->params.values[HB_LDA_COMPONENTS]};
    HB_TRY(HB_NEW(&scratch, b.sizes, classes));
    HB_TRY(HB_NEW(&scratch, b.means, classes * n));
    HB_TRY(HB_NEW(&scratch, b.offsets, classes * n));
    HB_TRY(HB_NEW(&scratch, b.within, n * n));
    HB_TRY(HB_NEW(&scratch, b.a, n * n));
    HB_TRY(HB_NEW(&scratch, b.basis, n * n));
    HB_TRY(HB_NEW(&scratch, b.mean, n));
    HB_TRY(HB_NEW(&scratch, b.v, n));
    HB_TRY(HB_NEW(&scratch, b.w, n));
    double *eigenvalues, *directions;
    int32_t *labels;
    HB_TRY(hb_answer_add_array(answer, "eigenvalues", HB_FLOAT64, b.components, 0, &eigenvalues));
    HB_TRY(hb_answer_add_array(answer, "directions", HB_FLOAT64, n, b.components, &directions));
    HB_TRY(hb_answer_add_array(answer, "labels", HB_INT32, hb_problem_queries(whole)->rows, 0, &labels));

    find_means(&b, &whole->train);
    find_scatter(&b, &whole->train);
    HB_TRY(make_symmetric_problem(&b, whole->params.values[HB_LDA_RIDGE]));
    if (!diagonalise(&b)) {
        snprintf(answer->unconverged, sizeof answer->unconverged, "the QR iteration did not converge");
    }
    for (int64_t j = 0; j < b.components; j++) {
        eigenvalues[j] = take_direction(&b, directions + j);
    }
    classify(&b, whole, directions, labels);
    return HB_OK;
}
