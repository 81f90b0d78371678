/* The basis holds the components' eigenvectors, then a block X that is wider than the pairs still wanted,
 * then as many columns R. A round filters X, makes it orthonormal, and turns it into Ritz vectors, with their
 * residuals in R (Zhou, Saad, Tiago and Chelikowsky, 2006).
 *
 * The wanted pairs converge by their distance from the first eigenvalue beyond the block, however close they
 * are to each other. A random block sees every copy of a repeated eigenvalue, so no second search is due. */
#include "algos/spectral/chebyshev.h"
#include "algos/spectral/filter.h"
#include "algos/spectral/spectral.h"

#include <lapacke.h>
#include <string.h>

enum { LEAST_SPARE = 6, LEAST_DEGREE = 8, MOST_DEGREE = 2000 };
static const double tolerance = HB_SPECTRAL_RESIDUAL / 4;
static const double round_gain = 30;    /* by which a round aims to shrink the residuals */
static const double most_growth = 1e10; /* at eigenvalue 1, whose vectors' rounding must not swamp the rest */
static const hb_polynomial the_graph = {.degree = 1, .centre = 0, .radius = 1};

typedef struct {
    hb_exec *exec;
    hb_basis *basis;
    hb_filter filter;
    int locked, wanted, width; /* X starts at column `locked`, and R at `locked + width` */
    hb_noise noise;
    double *values, *residuals; /* for each column of X, by falling value */
    double *small;              /* Xᵀ M X, then its eigenvectors */
    hb_products products;       /* for Gram-Schmidt, and to carry any small matrix to and from the device */
} solver;

static hb_status download_products(const solver *solve, int64_t count) {
    return hb_download(solve->exec, solve->products.host, solve->products.device,
                       count * (int64_t)sizeof(double));
}

/* A column that is new, or that the earlier ones span, is filled with noise. */
static hb_status orthonormalise_block(solver *solve, bool fresh) {
    hb_phase(solve->exec, "orthogonalise");
    for (int column = solve->locked; column < solve->locked + solve->width; column++) {
        double length = 0;
        if (!fresh) {
            HB_TRY(hb_basis_orthonormalise(solve->basis, column, &solve->products, &length));
        }
        for (; length == 0; solve->noise.round++) {
            HB_TRY(hb_basis_randomise(solve->basis, column, solve->noise));
            HB_TRY(hb_basis_orthonormalise(solve->basis, column, &solve->products, &length));
        }
    }
    return HB_OK;
}

/* Leaves the eigenpairs of Xᵀ R in `values` and `small`, where R = M X. They come from the matrix's negative,
 * since LAPACK's values rise. */
static hb_status solve_projection(solver *solve) {
    const int64_t width = solve->width, pitch = 2 * width;
    const hb_comm *comm = &hb_exec_options_of(solve->exec)->comm;
    for (int64_t j = 0; j < width; j++) { /* only the lower triangle: row j of it is R[j]ᵀ X[j, width) */
        HB_TRY(hb_basis_project(solve->basis, solve->locked + j, solve->locked + width + j,
                                solve->products.device + j * pitch));
    }
    HB_TRY(download_products(solve, width * pitch));
    for (int64_t j = 0; j < width; j++) {
        for (int64_t i = j; i < width; i++) {
            solve->small[j * width + i] = -solve->products.host[j * pitch + i - j];
        }
    }
    const int info =
        LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'L', solve->width, solve->small, solve->width, solve->values);
    if (info) {
        return HB_FAIL(HB_FAILED, "the eigensolver: LAPACK's dsyevd failed with code %d", info);
    }
    for (int64_t j = 0; j < width; j++) {
        solve->values[j] = fmin(-solve->values[j], 1);
    }
    /* On unlike processors LAPACK rounds differently, which can flip a vector's sign on some ranks' rows. */
    hb_comm_broadcast(comm, solve->values, width * (int64_t)sizeof(double), 0);
    hb_comm_broadcast(comm, solve->small, width * width * (int64_t)sizeof(double), 0);
    return HB_OK;
}

/* Rayleigh and Ritz: [X R] = [X Q, M X Q - X Q Θ], with residuals for the wanted pairs alone. */
static hb_status find_ritz_pairs(solver *solve) {
    const int64_t width = solve->width, height = 2 * width, kept = width + solve->wanted,
                  first_residual = solve->locked + width;
    hb_phase(solve->exec, "multiply");
    HB_TRY(hb_filter_apply(&solve->filter, the_graph, solve->locked, first_residual, width));

    hb_phase(solve->exec, "restart");
    HB_TRY(solve_projection(solve));
    double *rotation = solve->products.host;
    for (int64_t j = 0; j < kept; j++) {
        const double *vector = solve->small + j % width * width;
        for (int64_t i = 0; i < width; i++) {
            rotation[j * height + i] = j < width ? vector[i] : -solve->values[j - width] * vector[i];
            rotation[j * height + width + i] = j < width ? 0 : vector[i];
        }
    }
    HB_TRY(hb_upload(solve->exec, solve->products.device, rotation, kept * height * (int64_t)sizeof(double)));
    HB_TRY(
        hb_basis_rotate(solve->basis, solve->locked, solve->locked + height, kept, solve->products.device));
    for (int64_t j = 0; j < solve->wanted; j++) {
        HB_TRY(hb_basis_project(solve->basis, first_residual + j, first_residual + j,
                                solve->products.device + j));
    }
    HB_TRY(download_products(solve, solve->wanted));
    for (int64_t j = 0; j < solve->wanted; j++) {
        solve->residuals[j] = sqrt(solve->products.host[j]);
    }
    return HB_OK;
}

/* The mean eigenvalue of what a Ritz vector has yet to lose: the Rayleigh quotient of its residual. */
static hb_status locate_error(solver *solve, int pair, double *location) {
    const int64_t column = solve->locked + solve->width + pair;
    HB_TRY(hb_filter_apply(&solve->filter, the_graph, column, column + 1, 1));
    HB_TRY(hb_basis_project(solve->basis, column, column + 1, solve->products.device));
    HB_TRY(download_products(solve, 1));
    *location = solve->products.host[0] / (solve->residuals[pair] * solve->residuals[pair]);
    return HB_OK;
}

/* Damps the spectrum from -1 up to the block's least value. Where the error lies far below that, as it does
 * when an eigenvalue repeats beyond the block, a lower edge gains as much with a lower degree. */
static hb_polynomial design_filter(const solver *solve, int worst, double location) {
    const double last = solve->values[solve->wanted - 1],
                 gap = fmax(fabs(solve->values[worst] - location) / 16, tolerance / 16),
                 edge = fmax(fmin(solve->values[solve->width - 1], last - gap), -1 + tolerance),
                 centre = (edge - 1) / 2, radius = (edge + 1) / 2;
    const double gain = fmin(round_gain, 2 * solve->residuals[worst] / tolerance),
                 needed = acosh(gain) / acosh(fmax((last - centre) / radius, 1)),
                 safe = acosh(most_growth) / acosh((1 - centre) / radius);
    return (hb_polynomial){(int)fmax(1, fmin(fmin(fmax(ceil(needed), LEAST_DEGREE), safe), MOST_DEGREE)),
                           centre, radius};
}

static hb_status iterate(solver *solve, int64_t most_rounds, bool *converged) {
    for (int64_t round = 0;; round++) {
        HB_TRY(orthonormalise_block(solve, round == 0));
        HB_TRY(find_ritz_pairs(solve));
        int worst = 0, settled = 0;
        for (int pair = 0; pair < solve->wanted; pair++) {
            worst = solve->residuals[pair] > solve->residuals[worst] ? pair : worst;
            settled += settled == pair && solve->residuals[pair] <= tolerance;
        }
        *converged = settled == solve->wanted;
        if (*converged || round == most_rounds) {
            return HB_OK;
        }
        double location;
        hb_phase(solve->exec, "multiply");
        HB_TRY(locate_error(solve, worst, &location));
        hb_polynomial polynomial = design_filter(solve, worst, location);
        hb_comm_broadcast(&hb_exec_options_of(solve->exec)->comm, &polynomial, sizeof polynomial, 0);
        const int64_t skipped = settled / HB_PANEL * HB_PANEL, first = solve->locked + skipped;
        HB_TRY(hb_filter_apply(&solve->filter, polynomial, first, first, solve->width - skipped));
    }
}

static hb_status allocate(solver *solve) {
    hb_exec *exec = solve->exec;
    const int64_t width = solve->width, products = hb_max(4 * width * width, solve->locked + width);
    HB_TRY(HB_HOST_NEW(exec, solve->values, width));
    HB_TRY(HB_HOST_NEW(exec, solve->residuals, width));
    HB_TRY(HB_HOST_NEW(exec, solve->small, width * width));
    memset(solve->small, 0, (size_t)(width * width) * sizeof *solve->small);
    HB_TRY(HB_HOST_NEW(exec, solve->products.host, products));
    HB_TRY(HB_DEVICE_NEW(exec, solve->products.device, products));
    hb_device_fill(exec, solve->products.device, 0, products * (int64_t)sizeof(double));
    return HB_OK;
}

hb_status hb_chebyshev(hb_exec *exec, const hb_graph *graph, const hb_components *components, int k,
                       int64_t most_rounds, uint64_t seed, hb_eigenpairs *pairs) {
    const int locked = (int)components->columns, wanted = k - locked;
    const int64_t width = hb_round_up(wanted + hb_max(LEAST_SPARE, wanted / 4), HB_PANEL);
    solver solve = {.exec = exec,
                    .basis = &pairs->basis,
                    .locked = locked,
                    .wanted = wanted,
                    .width = (int)hb_min(width, graph->total - locked),
                    .noise = {.seed = seed}};
    HB_TRY(hb_basis_open(exec, graph, components, locked + 2 * solve.width + 1, &pairs->basis));
    HB_TRY(allocate(&solve));
    hb_phase(exec, "graph");
    HB_TRY(hb_basis_attach(&pairs->basis, graph));
    HB_TRY(hb_filter_open(&pairs->basis, &solve.filter));
    HB_TRY(iterate(&solve, most_rounds, &pairs->converged));
    hb_filter_close(&solve.filter);
    hb_free(exec, solve.products.device);
    HB_TRY(HB_HOST_NEW(exec, pairs->values, k));
    for (int i = 0; i < k; i++) {
        pairs->values[i] = i < locked ? 1 : solve.values[i - locked];
    }
    return HB_OK;
}
