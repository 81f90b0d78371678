/* The basis starts with locked eigenvectors, at first the components'. A round runs Lanczos from a random
 * vector orthogonal to them, until the Ritz pairs that belong among the k largest converge, and locks those.
 *
 * One starting vector sees one copy of a repeated eigenvalue, so rounds go on until one shows that nothing is
 * left above the k-th. It need not converge for that. Its newest vector is p(M) v, for the unit start v and a
 * polynomial p that rises beyond the Ritz values. An eigenvector u with a value above the k-th therefore has
 * |u·v| <= 1 / p(k-th), and a random v has |u·v| below ε / √rows with a chance of about ε. */
#include "algos/spectral/lanczos.h"
#include "algos/spectral/spectral.h"
#include "algos/spectral/tridiagonal.h"

#include <string.h>

enum { SPARE_COLUMNS = 16 };
static const double chance_of_a_miss = 1e-5;

typedef struct {
    hb_exec *exec;
    hb_eigenpairs *pairs;
    int k, locked;
    int columns; /* for the locked vectors and V; v takes one more */
    int64_t restarts_left;
    hb_ritz_problem matrix;
    double growth;                      /* p(the bar), or 0 once a Ritz value has passed it */
    double *products, *device_products; /* the recurrence's three, then one for each column */
    double *rotation, *device_rotation;
    hb_recurrence *steps, *device_steps; /* the second only where the GPU takes many steps at once */
} solver;

enum { RECURRENCE = 3 };

static hb_status orthonormalise(const solver *solve, int column, double *length) {
    const hb_products products = {solve->products, solve->device_products, RECURRENCE};
    return hb_basis_orthonormalise(&solve->pairs->basis, column, &products, length);
}

/* What a Ritz value must exceed to displace a locked one. Nearer values are equal as far as we can tell. */
static double bar(const solver *solve, int place) {
    return place < solve->locked ? solve->pairs->values[place] + HB_SPECTRAL_RESIDUAL : -INFINITY;
}

/* β vⱼ₊₁ = M vⱼ - α vⱼ - β' vⱼ₋₁. Fills `count` of the solver's steps, or as far as a β of 0. */
static hb_status take_steps(solver *solve, int *count) {
    hb_basis *basis = &solve->pairs->basis;
    const int newest = solve->locked + solve->matrix.size;
    hb_phase(solve->exec, "multiply");
#if HB_HAVE_CUDA
    if (solve->device_steps) {
        *count = solve->columns - newest;
        HB_TRY(hb_basis_extend_on_gpu(basis, newest, *count, solve->device_steps));
        return hb_download(solve->exec, solve->steps, solve->device_steps,
                           *count * (int64_t)sizeof(hb_recurrence));
    }
#endif
    *count = 1;
    HB_TRY(hb_basis_multiply(basis, newest));

    hb_phase(solve->exec, "orthogonalise");
    HB_TRY(hb_basis_project(basis, newest - 1, newest + 1, solve->device_products));
    HB_TRY(hb_basis_subtract(basis, newest - 1, newest + 1, solve->device_products, 1));
    HB_TRY(orthonormalise(solve, newest + 1, &solve->steps->beta));
    solve->steps->alpha = solve->products[1];
    return HB_OK;
}

/* Adds steps to the matrix, but none after the one whose growth reaches `proof`. */
static hb_status extend(solver *solve, double proof) {
    hb_ritz_problem *matrix = &solve->matrix;
    int count;
    HB_TRY(take_steps(solve, &count));
    for (const hb_recurrence *step = solve->steps; step < solve->steps + count; step++) {
        matrix->alphas[matrix->size] = step->alpha;
        matrix->betas[matrix->size++] = step->beta;
        solve->growth *=
            fmax(0, hb_last_pivot(matrix, bar(solve, solve->k - 1))) / fmax(step->beta, HB_NEGLIGIBLE);
        if (solve->growth >= proof || step->beta == 0) {
            break;
        }
    }
    return HB_OK;
}

/* How many Ritz values belong among the k largest. */
static int count_entrants(const solver *solve) {
    int count = 0;
    while (count < hb_min(solve->k, solve->matrix.size) &&
           hb_ritz_value(&solve->matrix, count) > bar(solve, solve->k - 1 - count)) {
        count++;
    }
    return count;
}

/* Later vectors inherit a part of each locked one's residual, so each gets a share of the tolerance. */
static bool have_converged(const solver *solve, int entrants) {
    for (int i = 0; i < entrants; i++) {
        if (!(hb_ritz_residual(&solve->matrix, i) <= HB_SPECTRAL_RESIDUAL / (2 * sqrt(solve->k)))) {
            return false;
        }
    }
    return true;
}

static hb_status rotate(solver *solve, int begin, int end, int kept) {
    HB_TRY(hb_upload(solve->exec, solve->device_rotation, solve->rotation,
                     (int64_t)(end - begin) * kept * (int64_t)sizeof(double)));
    return hb_basis_rotate(&solve->pairs->basis, begin, end, kept, solve->device_rotation);
}

/* Merges the entrants into the locked pairs, from the smallest up. */
static hb_status lock(solver *solve, int entrants) {
    const hb_ritz_problem *matrix = &solve->matrix;
    const int height = solve->locked + matrix->size, count = (int)hb_min(solve->k, solve->locked + entrants);
    double *values = solve->pairs->values;
    memset(solve->rotation, 0, (size_t)height * (size_t)count * sizeof *solve->rotation);
    for (int place = count - 1, old = count - entrants - 1, entrant = entrants - 1; place >= 0; place--) {
        double *column = solve->rotation + (int64_t)place * height;
        const double value = entrant >= 0 ? fmin(hb_ritz_value(matrix, entrant), 1) : INFINITY;
        if (old >= 0 && values[old] < value) {
            values[place] = values[old];
            column[old--] = 1;
        } else {
            values[place] = value;
            memcpy(column + solve->locked, hb_ritz_vector(matrix, entrant--),
                   (size_t)matrix->size * sizeof *column);
        }
    }
    solve->locked = count;
    return rotate(solve, 0, height, count);
}

/* Keeping some unwanted Ritz vectors widens the gap that the wanted ones converge by. */
static hb_status restart(solver *solve, int entrants) {
    const int size = solve->matrix.size, kept = entrants + (size - entrants) * 2 / 5;
    solve->restarts_left--;
    HB_TRY(hb_ritz_restart(&solve->matrix, kept, solve->rotation));
    return rotate(solve, solve->locked, solve->locked + size + 1, kept + 1);
}

/* Sets `finished` unless another round is due. */
static hb_status run_round(solver *solve, hb_noise noise, bool *finished) {
    hb_ritz_problem *matrix = &solve->matrix;
    const double proof = sqrt((double)solve->pairs->basis.total) / chance_of_a_miss;
    double length;
    hb_phase(solve->exec, "orthogonalise");
    HB_TRY(hb_basis_randomise(&solve->pairs->basis, solve->locked, noise));
    HB_TRY(orthonormalise(solve, solve->locked, &length));
    matrix->size = 0;
    solve->growth = 1;
    *finished = true;
    while (length > 0) { /* else the locked vectors span everything */
        HB_TRY(extend(solve, proof));
        if (solve->growth >= proof) {
            break;
        }
        const bool invariant = matrix->betas[matrix->size - 1] == 0;
        if (!invariant && solve->locked + matrix->size < solve->columns) {
            continue;
        }
        hb_phase(solve->exec, "restart");
        HB_TRY(hb_ritz_solve(matrix));
        const int entrants = count_entrants(solve);
        if (entrants && have_converged(solve, entrants)) {
            *finished = false;
            return lock(solve, entrants);
        }
        if (invariant) {
            break;
        }
        if (solve->restarts_left == 0) {
            solve->pairs->converged = false;
            return lock(solve, entrants);
        }
        HB_TRY(restart(solve, entrants));
    }
    return HB_OK;
}

static hb_status allocate(solver *solve) {
    hb_exec *exec = solve->exec;
    const int64_t products = RECURRENCE + solve->columns + 1,
                  rotation = (int64_t)(solve->columns + 1) * solve->columns;
    HB_TRY(hb_ritz_open(exec, solve->columns, &solve->matrix));
    HB_TRY(HB_HOST_NEW(exec, solve->products, products));
    HB_TRY(HB_HOST_NEW(exec, solve->steps, solve->columns));
    HB_TRY(HB_HOST_NEW(exec, solve->rotation, rotation));
    HB_TRY(HB_DEVICE_NEW(exec, solve->device_products, products));
    hb_device_fill(exec, solve->device_products, 0, products * (int64_t)sizeof(double));
    return HB_DEVICE_NEW(exec, solve->device_rotation, rotation);
}

hb_status hb_lanczos(hb_exec *exec, const hb_graph *graph, const hb_components *components, int k,
                     int64_t most_restarts, uint64_t seed, hb_eigenpairs *pairs) {
    solver solve = {.exec = exec,
                    .pairs = pairs,
                    .k = k,
                    .locked = (int)components->columns,
                    .columns = (int)hb_min(2 * k + SPARE_COLUMNS, graph->total),
                    .restarts_left = most_restarts};
    *pairs = (hb_eigenpairs){.converged = true};
    HB_TRY(HB_HOST_NEW(exec, pairs->values, k));
    for (int i = 0; i < solve.locked; i++) {
        pairs->values[i] = 1;
    }
    if (solve.locked == k) { /* no eigenvalue exceeds 1 */
        return hb_basis_open(exec, graph, components, k, &pairs->basis);
    }
    HB_TRY(hb_basis_open(exec, graph, components, solve.columns + 1, &pairs->basis));
    HB_TRY(allocate(&solve));
    hb_phase(exec, "graph");
    HB_TRY(hb_basis_attach(&pairs->basis, graph));
#if HB_HAVE_CUDA
    if (hb_steps_suit_gpu(&pairs->basis, graph)) {
        HB_TRY(HB_DEVICE_NEW(exec, solve.device_steps, solve.columns));
        hb_device_fill(exec, solve.device_steps, 0, solve.columns * (int64_t)sizeof(hb_recurrence));
    }
#endif
    bool finished = false;
    for (uint32_t round = 0; !finished; round++) {
        HB_TRY(run_round(&solve, (hb_noise){seed, round}, &finished));
    }
    hb_free(exec, solve.device_steps);
    hb_free(exec, solve.device_products);
    hb_free(exec, solve.device_rotation);
    return HB_OK;
}
