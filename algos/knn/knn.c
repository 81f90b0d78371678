/* k nearest neighbours by brute force, and a majority vote. The kernels are the shared search's. */
#include "algos/knn/knn.h"
#include "algos/knn/vote.h"
#include "algos/opencl/program.h"
#include "algos/search/search.h"

#include <inttypes.h>

static const char *const designs[] = {[HB_KNN_KB] = "kb", [HB_KNN_CU] = "cu", NULL};

static const hb_param_spec params[] = {
    [HB_KNN_K] = {.name = "k",
                  .kind = HB_PARAM_INTEGER,
                  .preset = "10",
                  .least = 1,
                  .most = 1 << 28,
                  .help = "the number of neighbours"},
    [HB_KNN_DESIGN] = {.name = "design",
                       .kind = HB_PARAM_CHOICE,
                       .preset = "kb",
                       .choices = designs,
                       .variants = HB_ON_OPENCL,
                       .help = "on opencl, KB-KNN or CU-KNN"},
    {0},
};

static hb_status prepare(hb_problem *whole) {
    const int64_t k = (int64_t)whole->params.values[HB_KNN_K], cols = hb_problem_queries(whole)->cols;
    HB_TRY(hb_require_k_rows(whole, k));
    if (cols != whole->train.cols) {
        return HB_FAIL(HB_BAD_INPUT,
                       "the test rows have %" PRId64 " columns, but the training rows have %" PRId64, cols,
                       whole->train.cols);
    }
    return HB_OK;
}

static hb_status run(hb_exec *exec, const hb_problem *shard, hb_answer *answer) {
    const int64_t k = (int64_t)shard->params.values[HB_KNN_K];
    const bool late = hb_search_hides_upload(exec, shard->test.total, &shard->train, k);
    hb_rows *references, *labels = NULL;
    HB_TRY((late ? hb_rows_input_late : hb_rows_input)(exec, &shard->train, &references));
    hb_rows *queries = references;
    if (shard->test.total) {
        HB_TRY(hb_rows_input(exec, &shard->test, &queries));
    }
    if (shard->classes) {
        HB_TRY(hb_rows_adopt(exec, (hb_shape){shard->train.total, 1, sizeof(int32_t), false},
                             shard->train.labels, &labels));
    }

    hb_phase(exec, "search");
    hb_neighbours found;
    HB_TRY(hb_find_neighbours(exec, queries, references, k, false, &found));

    /* The vote goes where the lists are, and streamed ones are on the host. */
    hb_rows *winners = NULL;
    if (labels && hb_exec_options_of(exec)->variant->feed != HB_FEED_RING) {
        hb_phase(exec, "vote");
        HB_TRY(hb_vote_on_rows(exec, shard, found.indices, labels, &winners));
    }

    hb_phase(exec, HB_DOWNLOAD);
    HB_TRY(hb_answer_gather(exec, answer, "neighbors", HB_INT64, k, (hb_operand){.rows = found.indices}));
    HB_TRY(hb_answer_gather(exec, answer, "distances", HB_FLOAT64, k, (hb_operand){.rows = found.distances}));
    if (winners) {
        return hb_answer_gather(exec, answer, "labels", HB_INT32, 0, (hb_operand){.rows = winners});
    }
    if (!labels) {
        return HB_OK;
    }
    hb_phase(exec, "vote");
    return hb_vote_on_rank_0(exec, shard, labels, answer);
}

const hb_algorithm hb_knn = {
    .name = "knn",
    .summary = "exact k nearest neighbours, and a majority vote",
    .role = HB_SEARCHER,
    .params = params,
    .sparse = true,
    .prepare = prepare,
    .run = run,
    .opencl = HB_IF_OPENCL(hb_knn_on_opencl),
    .textbook = hb_knn_textbook,
    .check = hb_knn_check,
    .outside = &hb_knn_outside,
};
