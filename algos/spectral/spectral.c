/* Spectral clustering on the t-nearest-neighbour graph: PSC's method, in PSCH's blocks. */
#include "algos/spectral/spectral.h"
#include "algos/kmeans/start.h"
#include "algos/spectral/chebyshev.h"
#include "algos/spectral/lanczos.h"
#include "algos/spectral/report.h"
#include "algos/spectral/starts.h"

#include <inttypes.h>
#include <string.h>

/* Lanczos is the faster where eigenvalues lie well apart, and then it needs no more restarts than this. */
enum { TRIAL_RESTARTS = 20 };

static const char *const solvers[] = {
    [HB_SOLVER_AUTO] = "auto", [HB_SOLVER_LANCZOS] = "lanczos", [HB_SOLVER_CHEBYSHEV] = "chebyshev", NULL};

static const hb_param_spec params[] = {
    [HB_SPECTRAL_K] = {.name = "k",
                       .kind = HB_PARAM_INTEGER,
                       .preset = "8",
                       .least = 1,
                       .most = 10000,
                       .help = "the number of clusters, and of eigenvectors"},
    [HB_SPECTRAL_T] = {.name = "t",
                       .kind = HB_PARAM_INTEGER,
                       .preset = "16",
                       .least = 1,
                       .most = 1 << 30,
                       .help = "how many nearest rows each row is joined to"},
    [HB_SPECTRAL_RESTARTS] = {.name = "restarts",
                              .kind = HB_PARAM_INTEGER,
                              .preset = "5000",
                              .least = 0,
                              .most = 1e9,
                              .help = "the most restarts before the eigensolver gives up"},
    [HB_SPECTRAL_SOLVER] = {.name = "solver",
                            .kind = HB_PARAM_CHOICE,
                            .preset = "auto",
                            .neutral = "lanczos",
                            .choices = solvers,
                            .help =
                                "the eigensolver: auto leaves Lanczos for Chebyshev filters if it is slow"},
    {0},
};

static hb_status prepare(hb_problem *whole) {
    const double *values = whole->params.values;
    const int64_t rows = whole->train.total;
    if (values[HB_SPECTRAL_T] >= (double)rows) {
        return HB_FAIL(HB_BAD_INPUT,
                       "t is %.0f, but each of the %" PRId64 " rows has only %" PRId64 " others",
                       values[HB_SPECTRAL_T], rows, rows - 1);
    }
    if (values[HB_SPECTRAL_K] > (double)rows) {
        return HB_FAIL(HB_BAD_INPUT,
                       "k is %.0f, but the graph of %" PRId64 " rows has only as many eigenvectors",
                       values[HB_SPECTRAL_K], rows);
    }
    return HB_OK;
}

typedef struct {
    hb_spectral_outcome outcome;
    const double *values;
    hb_rows *vectors, *embedding;
} spectrum;

static hb_status find_pairs(hb_exec *exec, const hb_problem *shard, const hb_graph *graph,
                            const hb_components *components, hb_eigenpairs *pairs) {
    const double *values = shard->params.values;
    const int k = (int)values[HB_SPECTRAL_K];
    const hb_spectral_solver solver = (hb_spectral_solver)values[HB_SPECTRAL_SOLVER];
    int64_t restarts = (int64_t)values[HB_SPECTRAL_RESTARTS];
    if (solver != HB_SOLVER_CHEBYSHEV || components->columns == k) {
        const int64_t tried = solver == HB_SOLVER_AUTO ? hb_min(restarts, TRIAL_RESTARTS) : restarts;
        HB_TRY(hb_lanczos(exec, graph, components, k, tried, shard->seed, pairs));
        restarts -= tried;
        if (pairs->converged || restarts == 0) {
            return HB_OK;
        }
        hb_basis_close(&pairs->basis);
    }
    return hb_chebyshev(exec, graph, components, k, restarts, shard->seed, pairs);
}

static hb_status find_spectrum(hb_exec *exec, const hb_problem *shard, const hb_neighbours *neighbours,
                               spectrum *found) {
    const int k = (int)shard->params.values[HB_SPECTRAL_K];
    hb_graph graph;
    hb_phase(exec, "graph");
    HB_TRY(hb_graph_build(exec, neighbours, &graph));

    hb_components components;
    hb_phase(exec, "components");
    HB_TRY(hb_find_components(exec, &graph, k, &components));

    hb_eigenpairs pairs;
    HB_TRY(find_pairs(exec, shard, &graph, &components, &pairs));
    found->outcome = (hb_spectral_outcome){components.count, graph.duplicates, pairs.converged};
    found->values = pairs.values;

    hb_phase(exec, "k-means");
    HB_TRY(hb_basis_embed(&pairs.basis, k, &found->vectors, &found->embedding));
    hb_basis_close(&pairs.basis);
    hb_free(exec, components.members);
    hb_rows_free(exec, components.device_members);
    hb_graph_free(exec, &graph);
    return HB_OK;
}

/* Leaves the best start's centres as lloyd's. */
static hb_status try_starts(hb_exec *exec, hb_rows *embedding, uint64_t seed, hb_lloyd *lloyd) {
#if HB_HAVE_CUDA
    if (hb_starts_suit_gpu(exec, embedding)) {
        return hb_try_starts_on_gpu(exec, embedding, seed, lloyd->centres);
    }
#endif
    const int64_t k = hb_rows_shape(embedding)->width, bytes = k * k * (int64_t)sizeof(double);
    double *best_centres, best = INFINITY;
    float *centres;
    HB_TRY(HB_HOST_NEW(exec, centres, k * k));
    HB_TRY(HB_DEVICE_NEW(exec, best_centres, k * k));
    for (int start = 0; start < HB_SPECTRAL_STARTS && hb_better_start(0, best); start++) {
        HB_TRY(hb_lloyd_start(exec, lloyd, HB_INIT_PLUS_PLUS, hb_seed_of_start(seed, start), centres));
        HB_TRY(hb_lloyd_run(exec, lloyd, HB_TRIAL_ITERS));
        if (hb_better_start(lloyd->outcome.inertia, best)) {
            best = lloyd->outcome.inertia;
            hb_device_copy(exec, best_centres, lloyd->centres, bytes);
        }
    }
    hb_device_copy(exec, lloyd->centres, best_centres, bytes);
    return HB_OK;
}

static hb_status cluster(hb_exec *exec, hb_rows *embedding, uint64_t seed, hb_lloyd *lloyd) {
    HB_TRY(hb_lloyd_open(exec, embedding, hb_rows_shape(embedding)->width, lloyd));
    HB_TRY(try_starts(exec, embedding, seed, lloyd));
    return hb_lloyd_run(exec, lloyd, HB_SETTLING_ITERS);
}

static hb_status run(hb_exec *exec, const hb_problem *shard, hb_answer *answer) {
    const int64_t k = (int64_t)shard->params.values[HB_SPECTRAL_K],
                  t = (int64_t)shard->params.values[HB_SPECTRAL_T];
    hb_rows *points;
    HB_TRY(hb_rows_input(exec, &shard->train, &points));

    hb_neighbours neighbours;
    hb_phase(exec, "neighbours");
    HB_TRY(hb_find_neighbours(exec, points, points, t, true, &neighbours));
    hb_rows_free(exec, points);

    spectrum found;
    hb_lloyd lloyd;
    HB_TRY(find_spectrum(exec, shard, &neighbours, &found));
    HB_TRY(cluster(exec, found.embedding, shard->seed, &lloyd));

    hb_phase(exec, HB_DOWNLOAD);
    double *eigenvalues;
    HB_TRY(hb_answer_gather(exec, answer, "labels", HB_INT32, 0, (hb_operand){.rows = lloyd.labels}));
    HB_TRY(hb_answer_add_array(answer, "eigenvalues", HB_FLOAT64, k, 0, &eigenvalues));
    memcpy(eigenvalues, found.values, (size_t)k * sizeof *eigenvalues);
    HB_TRY(hb_answer_gather(exec, answer, "embedding", HB_FLOAT32, k, (hb_operand){.rows = found.embedding}));
    HB_TRY(
        hb_answer_gather(exec, answer, "eigenvectors", HB_FLOAT64, k, (hb_operand){.rows = found.vectors}));
    HB_TRY(
        hb_answer_gather(exec, answer, "neighbors", HB_INT64, t, (hb_operand){.rows = neighbours.indices}));
    HB_TRY(hb_answer_gather(exec, answer, "distances", HB_FLOAT64, t,
                            (hb_operand){.rows = neighbours.distances}));
    hb_spectral_report(shard, found.outcome, answer);
    return HB_OK;
}

const hb_algorithm hb_spectral = {
    .name = "spectral",
    .summary = "spectral clustering of the nearest-neighbour graph, by its eigenvectors and k-means",
    .revision = 1,
    .role = HB_CLUSTERER,
    .params = params,
    .sparse = true,
    .prepare = prepare,
    .run = run,
    .textbook = hb_spectral_textbook,
    .check = hb_spectral_check,
    .outside = &hb_spectral_outside,
};
