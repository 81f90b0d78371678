/* Subspace iteration with Chebyshev steps, in plain loops (Rutishauser, 1970). It moves a whole block of
 * vectors, so it finds repeated eigenvalues without any of the care that Lanczos needs: a good oracle. */
#include "algos/spectral/subspace.h"
#include "algos/spectral/spectral.h"
#include "core/random.h"

#include <string.h>

enum { SPARE_VECTORS = 8, DEGREE = 12, MOST_SWEEPS = 60 };

typedef struct {
    const hb_plain_graph *graph;
    int64_t rows, width;
    double *block;            /* `width` vectors, one after another */
    double *small, *rotation; /* width × width */
    double *work;             /* two vectors */
} subspace;

static double *vector_at(const subspace *space, int64_t number) {
    return space->block + number * space->rows;
}

static double value_at(const subspace *space, int64_t number) {
    return space->small[number * space->width + number];
}

static double dot(const double *x, const double *y, int64_t count) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++) {
        sum += x[i] * y[i];
    }
    return sum;
}

static void multiply(const subspace *space, const double *x, double *product) {
    for (int64_t row = 0; row < space->rows; row++) {
        hb_plain_row_product(space->graph, row, x, 1, product + row);
    }
}

/* Gram-Schmidt, twice. */
static void orthonormalise(const subspace *space) {
    for (int64_t step = 0; step < 2 * space->width; step++) {
        double *x = vector_at(space, step / 2);
        for (int64_t earlier = 0; earlier < step / 2; earlier++) {
            const double *y = vector_at(space, earlier), overlap = dot(x, y, space->rows);
            for (int64_t row = 0; row < space->rows; row++) {
                x[row] -= overlap * y[row];
            }
        }
        const double length = sqrt(dot(x, x, space->rows));
        for (int64_t row = 0; row < space->rows; row++) {
            x[row] /= length;
        }
    }
}

static void turn(double *x, double *y, int64_t count, int64_t stride, double angle) {
    const double cosine = cos(angle), sine = sin(angle);
    for (int64_t i = 0; i < count * stride; i += stride) {
        const double turned = cosine * x[i] + sine * y[i];
        y[i] = cosine * y[i] - sine * x[i];
        x[i] = turned;
    }
}

/* Jacobi's method. Each turn takes the angle that puts the larger value first, so they end sorted. The rows
 * of `rotation` become the eigenvectors. */
static void diagonalise(const subspace *space) {
    const int64_t width = space->width;
    double *small = space->small;
    for (int64_t i = 0; i < width * width; i++) {
        space->rotation[i] = i % (width + 1) == 0;
    }
    bool turned = true;
    for (int sweep = 0; turned && sweep < MOST_SWEEPS; sweep++) {
        turned = false;
        for (int64_t i = 0; i < width; i++) {
            for (int64_t j = i + 1; j < width; j++) {
                const double lead = value_at(space, i) - value_at(space, j), coupling = small[i * width + j];
                if (lead < 0 || fabs(coupling) > 1e-14) {
                    const double angle = atan2(2 * coupling, lead) / 2;
                    turn(small + i * width, small + j * width, width, 1, angle);
                    turn(small + i, small + j, width, width, angle);
                    turn(space->rotation + i * width, space->rotation + j * width, width, 1, angle);
                    turned = true;
                }
            }
        }
    }
}

/* Turns the block into its Ritz vectors. */
static void rayleigh_ritz(const subspace *space) {
    const int64_t width = space->width;
    for (int64_t i = 0; i < width; i++) {
        multiply(space, vector_at(space, i), space->work);
        for (int64_t j = 0; j <= i; j++) {
            space->small[i * width + j] = space->small[j * width + i] =
                dot(vector_at(space, j), space->work, space->rows);
        }
    }
    diagonalise(space);
    for (int64_t row = 0; row < space->rows; row++) {
        for (int64_t i = 0; i < width; i++) {
            space->work[i] = vector_at(space, i)[row];
        }
        for (int64_t i = 0; i < width; i++) {
            vector_at(space, i)[row] = dot(space->rotation + i * width, space->work, width);
        }
    }
}

static bool have_converged(const subspace *space, int64_t k) {
    for (int64_t i = 0; i < k; i++) {
        multiply(space, vector_at(space, i), space->work);
        for (int64_t row = 0; row < space->rows; row++) {
            space->work[row] -= value_at(space, i) * vector_at(space, i)[row];
        }
        if (!(sqrt(dot(space->work, space->work, space->rows)) <= HB_SPECTRAL_RESIDUAL)) {
            return false;
        }
    }
    return true;
}

/* x = T(M) x, for the Chebyshev polynomial that stays within ±1 from -1 to `cut`. */
static void filter(const subspace *space, double cut, double *x) {
    const double centre = (cut - 1) / 2, radius = (cut + 1) / 2;
    double *product = space->work, *previous = product + space->rows;
    for (int degree = 1; degree <= DEGREE; degree++) {
        multiply(space, x, product);
        for (int64_t row = 0; row < space->rows; row++) {
            const double mapped = (product[row] - centre * x[row]) / radius;
            const double next = degree == 1 ? mapped : 2 * mapped - previous[row];
            previous[row] = x[row];
            x[row] = next;
        }
    }
}

hb_status hb_subspace_iteration(const hb_plain_graph *graph, hb_plain_eigenpairs *pairs) {
    const int64_t k = pairs->k, rows = graph->rows, width = hb_min(2 * k + SPARE_VECTORS, rows);
    subspace space = {.graph = graph, .rows = rows, .width = width};
    HB_SCOPED_ARENA(scratch);
    HB_TRY(HB_NEW(&scratch, space.block, width * rows));
    HB_TRY(HB_NEW(&scratch, space.small, width * width));
    HB_TRY(HB_NEW(&scratch, space.rotation, width * width));
    HB_TRY(HB_NEW(&scratch, space.work, 2 * rows));
    for (int64_t i = 0; i < width * rows; i++) {
        space.block[i] = hb_random_normal(hb_random_draw(pairs->seed, HB_RANDOM_ALGORITHM, 0, (uint64_t)i));
    }
    for (int64_t restarts = 0;; restarts++) {
        orthonormalise(&space);
        rayleigh_ritz(&space);
        pairs->converged = have_converged(&space, k);
        if (pairs->converged || restarts == pairs->most_restarts) {
            break;
        }
        /* The cut must stay below the k-th value, even if that repeats beyond the block. */
        const double cut = fmax(-0.8, fmin(value_at(&space, width - 1), value_at(&space, k - 1) - 1e-3));
        for (int64_t i = 0; i < width; i++) {
            filter(&space, cut, vector_at(&space, i));
        }
    }
    for (int64_t i = 0; i < k; i++) {
        pairs->values[i] = value_at(&space, i);
        for (int64_t row = 0; row < rows; row++) {
            pairs->vectors[row * k + i] = vector_at(&space, i)[row];
        }
    }
    return HB_OK;
}
