#include "algos/lda/tridiagonal.h"
#include "core/random.h"
#include "core/sort.h"

#include <cblas.h>
#include <float.h>
#include <string.h>

enum { MOST_SWEEPS = 30, LEAST_SOLVES = 2, MOST_SOLVES = 12 };

/* Inverse iteration leaves vectors orthogonal to about DBL_EPSILON / gap. Closer ones are made so. */
static const double close_gap = 1e-3;

static double without_noise(double value) {
    return fabs(value) <= DBL_EPSILON ? 0 : value;
}

double hb_tridiagonal_normalise(hb_tridiagonal *matrix) {
    double norm = DBL_MIN;
    for (int64_t i = 0; i < matrix->order; i++) {
        const double before = i ? matrix->beside[i - 1] : 0;
        norm = fmax(norm, fabs(before) + fabs(matrix->diagonal[i]) + fabs(matrix->beside[i]));
    }
    for (int64_t i = 0; i < matrix->order; i++) {
        matrix->diagonal[i] /= norm;
        matrix->beside[i] = without_noise(matrix->beside[i] / norm);
    }
    return norm;
}

/* One QR step on the unreduced block from `first` to `last`, with Wilkinson's shift: a rotation makes a
 * bulge at the top, and the rest chase it off the bottom. */
static void sweep(double *diagonal, double *beside, int64_t first, int64_t last) {
    const double half = (diagonal[last - 1] - diagonal[last]) / 2, corner = beside[last - 1];
    const double shift = diagonal[last] - corner * corner / (half + copysign(hypot(half, corner), half));
    double kept = diagonal[first] - shift, bulge = beside[first];
    for (int64_t i = first; i < last; i++) {
        const double length = hypot(kept, bulge);
        const double cosine = length > 0 ? kept / length : 1, sine = length > 0 ? bulge / length : 0;
        if (i > first) {
            beside[i - 1] = length;
        }
        const double mixed = sine * (diagonal[i + 1] - diagonal[i]) + 2 * cosine * beside[i];
        diagonal[i] += sine * mixed;
        diagonal[i + 1] -= sine * mixed;
        kept = beside[i] = cosine * mixed - beside[i];
        bulge = sine * beside[i + 1];
        beside[i + 1] *= cosine;
    }
}

bool hb_tridiagonal_values(const hb_tridiagonal *matrix, double *values, double *work) {
    const size_t bytes = (size_t)matrix->order * sizeof *values;
    double *beside = memcpy(work, matrix->beside, bytes);
    memcpy(values, matrix->diagonal, bytes);
    int64_t sweeps_left = MOST_SWEEPS * matrix->order;
    for (int64_t last = matrix->order - 1; last > 0;) {
        int64_t first = last;
        while (first > 0 && (beside[first - 1] = without_noise(beside[first - 1])) != 0) {
            first--;
        }
        if (first == last) {
            last--;
        } else if (sweeps_left-- > 0) {
            sweep(values, beside, first, last);
        } else {
            return false;
        }
    }
    hb_sort_falling(values, matrix->order);
    return true;
}

/* The rest's eigenvalues are within its Gershgorin discs. */
int64_t hb_tridiagonal_leading_block(const hb_tridiagonal *matrix, double least) {
    int64_t order = matrix->order;
    for (int64_t i = order - 1; i > 0 && least > close_gap; i--) {
        if (!(fabs(matrix->beside[i - 1]) + matrix->diagonal[i] + fabs(matrix->beside[i]) < least / 2)) {
            break;
        }
        order = matrix->beside[i - 1] == 0 ? i : order;
    }
    return order;
}

/* Gaussian elimination of the shifted matrix, with rows exchanged: U has three diagonals. */
typedef struct {
    double *reciprocal, *upper, *uppermost, *multiplier, *exchanged;
} factors;

static void factor(const hb_tridiagonal *matrix, double shift, const factors *lu) {
    double left = matrix->diagonal[0] - shift, right = matrix->beside[0]; /* the row in hand */
    for (int64_t i = 0; i < matrix->order; i++) {
        const bool more = i + 1 < matrix->order;
        const double next[3] = {matrix->beside[i], more ? matrix->diagonal[i + 1] - shift : 0,
                                more ? matrix->beside[i + 1] : 0};
        const double held[3] = {fabs(left) < DBL_EPSILON && next[0] == 0 ? copysign(DBL_EPSILON, left) : left,
                                right, 0};
        const bool exchange = fabs(next[0]) > fabs(held[0]);
        const double *pivot = exchange ? next : held, *other = exchange ? held : next;
        lu->exchanged[i] = exchange;
        lu->reciprocal[i] = 1 / pivot[0];
        lu->upper[i] = pivot[1];
        lu->uppermost[i] = pivot[2];
        lu->multiplier[i] = other[0] / pivot[0];
        left = other[1] - lu->multiplier[i] * pivot[1];
        right = other[2] - lu->multiplier[i] * pivot[2];
    }
}

static void solve(const factors *lu, int64_t order, double *x) {
    for (int64_t i = 0; i + 1 < order; i++) {
        const bool exchange = lu->exchanged[i] != 0;
        const double pivot = x[i + exchange], other = x[i + !exchange];
        x[i] = pivot;
        x[i + 1] = other - lu->multiplier[i] * pivot;
    }
    double after = 0, after_next = 0;
    for (int64_t i = order - 1; i >= 0; i--) {
        x[i] = (x[i] - lu->uppermost[i] * after_next - lu->upper[i] * after) * lu->reciprocal[i];
        after_next = after;
        after = x[i];
    }
}

/* Against the `count` vectors that lie before x. Twice, since most of x may cancel the first time. */
static void orthonormalise(double *x, int order, int64_t count) {
    for (int round = 0; round < 2; round++) {
        for (const double *earlier = x - count * order; earlier < x; earlier += order) {
            cblas_daxpy(order, -cblas_ddot(order, earlier, 1, x, 1), earlier, 1, x, 1);
        }
    }
    cblas_dscal(order, 1 / cblas_dnrm2(order, x, 1), x, 1);
}

static double residual(const hb_tridiagonal *matrix, double value, const double *x) {
    double sum = 0;
    for (int64_t i = 0; i < matrix->order; i++) {
        const double entry = (i ? matrix->beside[i - 1] * x[i - 1] : 0) +
                             (matrix->diagonal[i] - value) * x[i] +
                             (i + 1 < matrix->order ? matrix->beside[i] * x[i + 1] : 0);
        sum += entry * entry;
    }
    return sqrt(sum);
}

void hb_random_vector(uint64_t seed, int64_t number, int64_t length, double *vector) {
    hb_random random = {{0}};
    for (int64_t i = 0; i < length; i++) {
        if (i % 4 == 0) {
            random = hb_random_draw(seed, HB_RANDOM_ALGORITHM, (uint32_t)number, (uint64_t)i);
        }
        vector[i] = (random.words[i % 4] + 0.5) * 0x1p-31 - 1;
    }
}

bool hb_tridiagonal_vectors(const hb_tridiagonal *matrix, const double *values, int64_t count, uint64_t seed,
                            double *vectors, double *work) {
    const int64_t order = matrix->order;
    const factors lu = {work, work + order, work + 2 * order, work + 3 * order, work + 4 * order};
    const double tolerance = DBL_EPSILON * (64 + 8 * (double)order);
    double shift = INFINITY;
    for (int64_t i = 0, first_close = 0; i < count; i++) {
        /* One shift for equal eigenvalues would favour the same vector every time. Shifts that step away
         * from them amplify their whole space alike, and orthogonalising picks out what is new. */
        shift = fmin(values[i], shift - 4 * DBL_EPSILON);
        while (values[first_close] - values[i] > close_gap) {
            first_close++;
        }
        double *x = vectors + i * order;
        factor(matrix, shift, &lu);
        hb_random_vector(seed, i, order, x);
        for (int solves = 0; solves < LEAST_SOLVES || !(residual(matrix, values[i], x) <= tolerance);
             solves++) {
            if (solves == MOST_SOLVES) {
                return false;
            }
            solve(&lu, order, x);
            orthonormalise(x, (int)order, i - first_close);
        }
    }
    return true;
}
