/* Dirichlet-process clustering as the harness sees it. The loop is in sweeps.c. */
#include "algos/dirichlet/sweeps.h"

static const char *const methods[] = {[HB_METHOD_GIBBS] = "gibbs", [HB_METHOD_MAHOUT] = "mahout", NULL};
static const char *const joins[] = {[HB_JOIN_TOUCHING] = "touching", [HB_JOIN_NONE] = "none", NULL};

static const hb_param_spec params[] = {
    [HB_DIRICHLET_MAX_CLUSTERS] = {.name = "max_clusters",
                                   .kind = HB_PARAM_INTEGER,
                                   .preset = "64",
                                   .least = 1,
                                   .most = 1 << 20,
                                   .help = "where the stick-breaking is cut off"},
    [HB_DIRICHLET_ALPHA] = {.name = "alpha",
                            .kind = HB_PARAM_REAL,
                            .preset = "1",
                            .least = 1e-12,
                            .most = 1e12,
                            .help = "the concentration: larger values favour more clusters"},
    [HB_DIRICHLET_ITERS] = {.name = "iters",
                            .kind = HB_PARAM_INTEGER,
                            .preset = "50",
                            .least = 1,
                            .most = 1e9,
                            .help = "the number of sweeps"},
    [HB_DIRICHLET_METHOD] = {.name = "method",
                             .kind = HB_PARAM_CHOICE,
                             .preset = "gibbs",
                             .choices = methods,
                             .help = "the blocked Gibbs sampler, or the loop of Apache Mahout 0.6"},
    [HB_DIRICHLET_JOIN] = {.name = "join",
                           .kind = HB_PARAM_CHOICE,
                           .preset = "touching",
                           .neutral = "none",
                           .choices = joins,
                           .help =
                               "for gibbs: which of the mixture's components are joined into one cluster"},
    {0},
};

/* Mahout's loop joins nothing, so it poses one problem whatever `join` says. */
static hb_status prepare(hb_problem *whole) {
    double *values = whole->params.values;
    if (values[HB_DIRICHLET_METHOD] == HB_METHOD_MAHOUT) {
        values[HB_DIRICHLET_JOIN] = HB_JOIN_NONE;
    }
    return HB_OK;
}

static hb_status run(hb_exec *exec, const hb_problem *shard, hb_answer *answer) {
    hb_mapper mapper;
    HB_TRY(hb_mapper_open(exec, shard, &mapper));
    return hb_chain_run(&mapper, shard, answer);
}

const hb_algorithm hb_dirichlet = {
    .name = "dirichlet",
    .summary = "A Dirichlet-process mixture of Gaussians, which finds the number of clusters",
    .revision = 1,
    .role = HB_CLUSTERER,
    .params = params,
    .prepare = prepare,
    .run = run,
    .textbook = hb_dirichlet_textbook,
    .check = hb_dirichlet_check,
    .outside = &hb_dirichlet_outside,
};
