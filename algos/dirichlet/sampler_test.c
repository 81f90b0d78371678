/* The sampler's steps, apart from the start and burn-in: one sweep from a given model, and the exact
 * posterior.
 */
#include "algos/conformance.h"
#include "algos/dirichlet/steps.h"
#include "variants/exec.h"

#include <stdio.h>

/* Gets a new chain, and whether this is rank 0. */
typedef void (*trial)(hb_chain *chain, bool leads, void *context);

static void try_textbook(const hb_problem *whole, trial run, void *context) {
    hb_mapper mapper;
    hb_chain chain;
    assert_ok(hb_textbook_mapper_open(hb_test_arena(), whole, &mapper));
    assert_ok(hb_chain_open(hb_test_arena(), &mapper, whole, &chain));
    run(&chain, true, context);
}

static void try_variants(const hb_problem *whole, trial run, void *context) {
    hb_exec_options setups[HB_MAX_SETUPS];
    const int count = hb_test_setups(false, setups);
    for (int i = 0; i < count; i++) {
        hb_problem shard = *whole;
        shard.train = hb_matrix_shard(whole->train, setups[i].comm.rank, setups[i].comm.ranks);
        hb_exec *exec;
        hb_mapper mapper;
        hb_chain chain;
        hb_timing timing;
        assert_ok(hb_exec_open(&setups[i], &exec));
        assert_ok(hb_exec_begin(exec));
        assert_ok(hb_mapper_open(exec, &shard, &mapper));
        assert_ok(hb_chain_open(hb_test_arena(), &mapper, &shard, &chain));
        run(&chain, setups[i].comm.rank == 0, context);
        assert_ok(hb_exec_end(exec, &timing));
        hb_exec_release(exec);
        hb_exec_close(exec);
    }
}

/* NULL on other ranks than 0. */
static const int32_t *labels_of(const hb_chain *chain, hb_arena *arena) {
    hb_answer answer = {.arena = arena};
    assert_ok(chain->mapper->add_labels(chain->mapper, "labels", &answer));
    return hb_answer_array(&answer, "labels", HB_INT32, chain->rows, 0);
}

typedef struct {
    hb_map_mode mode;
    bool measured;       /* the chain knows the columns' moments, by which CUDA chooses its form of scores */
    const float *values; /* all rows, for a model that is made from them */
    const int32_t *labels; /* the textbook's */
    hb_moments moments;
} sweep_record;

static void compare_a_sweep(hb_chain *chain, bool leads, sweep_record *expected) {
    chain->sweep = 3;
    assert_ok(hb_chain_map(chain, expected->mode));
    const int32_t *labels = labels_of(chain, hb_test_arena());
    if (!expected->labels) {
        expected->labels = labels;
        expected->moments = chain->moments;
        return;
    }
    int flipped = 0;
    for (int64_t row = 0; leads && row < chain->rows; row++) {
        flipped += labels[row] != expected->labels[row];
    }
    assert_in_range(flipped, 0, 2);
    for (int64_t i = 0; leads && !flipped && i < chain->clusters * chain->cols; i++) {
        const double count = expected->moments.counts[i / chain->cols];
        assert_near(chain->moments.counts[i / chain->cols], count, 0);
        assert_near(count * chain->moments.means[i], count * expected->moments.means[i], 1e-9);
        assert_near(chain->moments.scatters[i], expected->moments.scatters[i],
                    fmax(1e-9, 1e-13 * expected->moments.scatters[i]));
    }
}

/* The clusters overlap, so that a row's label depends on every score and on its random number. */
static void sweep_from_a_given_model(hb_chain *chain, bool leads, void *context) {
    sweep_record *expected = context;
    hb_sequence sequence = hb_sequence_of(7, 0, HB_FOR_START, 0);
    if (expected->measured) {
        assert_ok(hb_chain_start(chain));
    }
    for (int64_t k = 0; k < chain->clusters; k++) {
        chain->model.log_weights[k] = -3 * hb_next_uniform(&sequence);
        for (int64_t c = 0, i = k * chain->cols; c < chain->cols; c++, i++) {
            chain->model.means[i] = (hb_next_uniform(&sequence) - 0.5) * 4 / sqrt((double)chain->cols);
            chain->model.variances[i] = 2 + hb_next_uniform(&sequence) / 2;
        }
    }
    compare_a_sweep(chain, leads, expected);
}

static void one_sweep_gives_the_same_labels_everywhere(void **state) {
    (void)state;
    const int shapes[][2] = {{1, 5}, {7, 64}, {32, 64}, {32, 129}, {45, 13}, {100, 200}};
    for (size_t i = 0; i < HB_COUNT(shapes); i++) {
        char data[64], params[32];
        snprintf(data, sizeof data, "blobs:rows=1403,cols=%d", shapes[i][0]);
        snprintf(params, sizeof params, "max_clusters=%d", shapes[i][1]);
        const hb_problem problem = hb_test_dataset(&hb_dirichlet, data, params);
        for (hb_map_mode mode = HB_MAP_DRAW; mode <= HB_MAP_BEST; mode++) {
            sweep_record expected = {.mode = mode};
            try_textbook(&problem, sweep_from_a_given_model, &expected);
            try_variants(&problem, sweep_from_a_given_model, &expected);
        }
    }
}

/* Every seventh row lies so far out that an expanded square would cancel, or overflow float16. */
static void rows_beyond_the_expanded_form_get_the_same_labels(void **state) {
    (void)state;
    const float distances[] = {8, 20, 300};
    for (size_t i = 0; i < HB_COUNT(distances); i++) {
        const hb_problem problem = hb_test_dataset(&hb_dirichlet, "blobs:rows=700,cols=20", "");
        for (int64_t row = 0; row < 700; row += 7) {
            for (int64_t c = 0; c < 20; c++) {
                ((float *)problem.train.values)[row * 20 + c] += row % 2 ? distances[i] : -distances[i];
            }
        }
        for (int measured = 0; measured < 2; measured++) {
            sweep_record expected = {.mode = HB_MAP_DRAW, .measured = measured};
            try_textbook(&problem, sweep_from_a_given_model, &expected);
            try_variants(&problem, sweep_from_a_given_model, &expected);
        }
    }
}

/* Column 0 gets the moments that it would have among 10^8 rows, if only one of them differed, in its last
 * bit. */
static void sweep_beside_a_nearly_constant_column(hb_chain *chain, bool leads, void *context) {
    chain->whole.means[0] = 1024;
    chain->whole.scatters[0] = (double)chain->rows * 0x1p-28 / 1e8;
    for (int64_t k = 0; k < chain->clusters; k++) {
        chain->model.log_weights[k] = 0;
        chain->model.means[2 * k] = 1024;
        chain->model.means[2 * k + 1] = (double)k - 2;
        chain->model.variances[2 * k] = chain->model.variances[2 * k + 1] = 1;
    }
    compare_a_sweep(chain, leads, context);
}

static void a_nearly_constant_column_does_not_overflow(void **state) {
    (void)state;
    const hb_problem problem = hb_test_dataset(&hb_dirichlet, "blobs:rows=200,cols=2", "max_clusters=5");
    for (int64_t row = 0; row < 200; row++) {
        ((float *)problem.train.values)[2 * row] = 1024;
    }
    sweep_record expected = {.mode = HB_MAP_BEST};
    try_textbook(&problem, sweep_beside_a_nearly_constant_column, &expected);
    try_variants(&problem, sweep_beside_a_nearly_constant_column, &expected);
}

/* Tight groups that two or more clusters each compete for. Every 50th row lies so far from its group that it
 * is below any floor. */
static hb_problem tight_problem(int cols, int groups, int clusters) {
    char data[96], params[32];
    snprintf(data, sizeof data, "blobs:rows=1403,cols=%d,classes=%d,spread=60", cols, groups);
    snprintf(params, sizeof params, "max_clusters=%d", clusters);
    const hb_problem problem = hb_test_dataset(&hb_dirichlet, data, params);
    for (int64_t row = 700; row < 1403; row += 50) {
        ((float *)problem.train.values)[row * cols + row % cols] += 25;
    }
    return problem;
}

/* Cluster k lies near row k. */
static void sweep_from_a_tight_model(hb_chain *chain, bool leads, void *context) {
    sweep_record *expected = context;
    hb_sequence sequence = hb_sequence_of(7, 0, HB_FOR_START, 0);
    assert_ok(hb_chain_start(chain));
    for (int64_t k = 0; k < chain->clusters; k++) {
        chain->model.log_weights[k] = -3 * hb_next_uniform(&sequence);
        for (int64_t c = 0, i = k * chain->cols; c < chain->cols; c++, i++) {
            chain->model.means[i] = expected->values[i];
            chain->model.variances[i] = 2 + hb_next_uniform(&sequence) / 2;
        }
    }
    compare_a_sweep(chain, leads, expected);
}

/* The last shape has too many candidates for a row. */
static void screening_leaves_the_same_labels(void **state) {
    (void)state;
    const int shapes[][3] = {{12, 20, 64},  {32, 40, 150},  {45, 9, 30}, {130, 30, 70},
                             {70, 90, 250}, {36, 120, 300}, {20, 3, 100}};
    for (size_t i = 0; i < HB_COUNT(shapes); i++) {
        const hb_problem problem = tight_problem(shapes[i][0], shapes[i][1], shapes[i][2]);
        for (hb_map_mode mode = HB_MAP_DRAW; mode <= HB_MAP_BEST; mode++) {
            sweep_record expected = {.mode = mode, .values = problem.train.values};
            try_textbook(&problem, sweep_from_a_tight_model, &expected);
            try_variants(&problem, sweep_from_a_tight_model, &expected);
        }
    }
}

/* Three groups of clusters with one shape: the labels must follow the weights, across groups too. */
static void draw_by_weights_alone(hb_chain *chain, bool leads, void *context) {
    (void)leads, (void)context;
    const double total = (double)(chain->clusters * (chain->clusters + 1)) / 2;
    for (int64_t k = 0; k < chain->clusters; k++) {
        chain->model.log_weights[k] = log((double)(k + 1) / total);
        chain->model.variances[k] = 1;
    }
    assert_ok(hb_chain_map(chain, HB_MAP_DRAW));
    double chi_squared = 0;
    for (int64_t k = 0; k < chain->clusters; k++) {
        const double expected = (double)chain->rows * exp(chain->model.log_weights[k]);
        chi_squared += pow(chain->moments.counts[k] - expected, 2) / expected;
    }
    assert_near(chi_squared, chain->clusters - 1, 4 * sqrt(2 * (double)chain->clusters));
}

static void draws_follow_the_weights(void **state) {
    (void)state;
    const hb_problem problem = hb_test_dataset(&hb_dirichlet, "blobs:rows=30000,cols=1", "max_clusters=150");
    try_textbook(&problem, draw_by_weights_alone, NULL);
    try_variants(&problem, draw_by_weights_alone, NULL);
}

enum { ROWS = 5, COLS = 2, CLUSTERS = 3, LABELLINGS = 243 };
static const float five_rows[ROWS * COLS] = {-1.2f, 0.3f, -0.8f, -0.4f, 0.1f, 0.9f, 1.5f, 2.4f, 2.2f, 1.1f};
static const double centres[COLS] = {0.5, 0}, strengths[COLS] = {0.4, 1}, scales[COLS] = {0.6, 1.5};
static const double alpha = 0.7;

/* The density of a cluster's values in one column, as a product of Student's predictive densities. */
static double log_marginal(const int *labels, int cluster, int column) {
    double mean = centres[column], strength = strengths[column], total = 0;
    double shape = HB_PRIOR_SHAPE, rate = HB_PRIOR_SHAPE * scales[column];
    for (int row = 0; row < ROWS; row++) {
        if (labels[row] == cluster) {
            const double gap = five_rows[row * COLS + column] - mean, width = 2 * rate * (1 + 1 / strength);
            total += lgamma(shape + 0.5) - lgamma(shape) - log(M_PI * width) / 2 -
                     (shape + 0.5) * log1p(gap * gap / width);
            rate += strength * gap * gap / (2 * (strength + 1));
            mean += gap / ++strength;
            shape += 0.5;
        }
    }
    return total;
}

/* Not normalised. A labelling's number has its labels as digits, the first row's lowest. */
static double exact_posterior(int labelling) {
    int labels[ROWS], counts[CLUSTERS] = {0}, later = ROWS;
    for (int row = 0; row < ROWS; row++, labelling /= CLUSTERS) {
        counts[labels[row] = labelling % CLUSTERS]++;
    }
    double total = 0;
    for (int k = 0; k < CLUSTERS; k++) {
        later -= counts[k];
        if (k < CLUSTERS - 1) { /* the stick's beta integral */
            total += lgamma(1 + counts[k]) + lgamma(alpha + later) - lgamma(1 + counts[k] + alpha + later);
        }
        for (int column = 0; column < COLS; column++) {
            total += log_marginal(labels, k, column);
        }
    }
    return exp(total);
}

typedef struct {
    uint32_t sweeps;
    double most_distance; /* in total variation */
} posterior_trial;

static void visit_the_labellings(hb_chain *chain, bool leads, void *context) {
    const posterior_trial *wanted = context;
    double visits[LABELLINGS] = {0}, total = 0, distance = 0;
    chain->alpha = alpha;
    memcpy(chain->priors.centres, centres, sizeof centres);
    memcpy(chain->priors.strengths, strengths, sizeof strengths);
    memcpy(chain->priors.scales, scales, sizeof scales);
    for (chain->sweep = 0; chain->sweep < wanted->sweeps; chain->sweep++) {
        HB_SCOPED_ARENA(scratch);
        hb_chain_reduce(chain);
        assert_ok(hb_chain_map(chain, HB_MAP_DRAW));
        const int32_t *labels = labels_of(chain, &scratch);
        int labelling = 0;
        for (int row = ROWS - 1; leads && row >= 0; row--) {
            labelling = labelling * CLUSTERS + labels[row];
        }
        visits[labelling]++;
    }
    for (int labelling = 0; labelling < LABELLINGS; labelling++) {
        total += exact_posterior(labelling);
    }
    for (int labelling = 0; leads && labelling < LABELLINGS; labelling++) {
        distance += fabs(visits[labelling] / wanted->sweeps - exact_posterior(labelling) / total) / 2;
    }
    assert_near(distance, 0, wanted->most_distance);
}

static hb_problem five_row_problem(void) {
    return hb_test_problem(&hb_dirichlet, hb_matrix_of(five_rows, NULL, ROWS, COLS), 0, "max_clusters=3");
}

static void the_textbook_has_the_exact_posterior(void **state) {
    (void)state;
    const hb_problem problem = five_row_problem();
    try_textbook(&problem, visit_the_labellings, &(posterior_trial){200000, 0.02});
}

static void large_every_variant_has_the_exact_posterior(void **state) {
    (void)state;
    const hb_problem problem = five_row_problem();
    try_variants(&problem, visit_the_labellings, &(posterior_trial){10000, 0.09});
}

static void reduce_as_mahout(hb_chain *chain, bool leads, void *context) {
    (void)leads, (void)context;
    const double first_counts[] = {0, 9e5, 0}, second_counts[] = {1e5, 0, 1};
    for (int i = 0; i < CLUSTERS * COLS; i++) {
        chain->moments.means[i] = 1;
        chain->moments.scatters[i] = 18e5;
        chain->model.variances[i] = 7;
    }
    memcpy(chain->moments.counts, first_counts, sizeof first_counts);
    hb_chain_reduce(chain);
    for (int i = 0; i < CLUSTERS * COLS; i++) {
        chain->moments.means[i] = 3;
    }
    memcpy(chain->moments.counts, second_counts, sizeof second_counts);
    hb_chain_reduce(chain);
    const double weights[] = {0.1, 0.9, 0}, means[] = {3, 1, 3}, variances[] = {18, 2, 7};
    for (int k = 0; k < CLUSTERS; k++) {
        assert_near(exp(chain->model.log_weights[k]), weights[k], 0.002);
        assert_near(chain->model.means[k * COLS], means[k], 0);
        assert_near(chain->model.variances[k * COLS], variances[k], 0);
    }
}

static void mahout_accumulates_counts_and_keeps_empty_clusters(void **state) {
    (void)state;
    hb_problem problem = five_row_problem();
    problem.params.values[HB_DIRICHLET_METHOD] = HB_METHOD_MAHOUT;
    try_textbook(&problem, reduce_as_mahout, NULL);
}

HB_CONFORMANCE_MAIN(cmocka_unit_test(screening_leaves_the_same_labels),
                    cmocka_unit_test(rows_beyond_the_expanded_form_get_the_same_labels),
                    cmocka_unit_test(one_sweep_gives_the_same_labels_everywhere),
                    cmocka_unit_test(a_nearly_constant_column_does_not_overflow),
                    cmocka_unit_test(draws_follow_the_weights),
                    cmocka_unit_test(the_textbook_has_the_exact_posterior),
                    cmocka_unit_test(mahout_accumulates_counts_and_keeps_empty_clusters),
                    cmocka_unit_test(large_every_variant_has_the_exact_posterior))
