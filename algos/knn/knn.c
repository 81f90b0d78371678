/* k nearest neighbours by brute force, and a majority vote. The kernels are the shared search's. */
#include "algos/knn/knn.h"
#include "algos/search/search.h"
#include "variants/threads.h"

#include <inttypes.h>
#include <string.h>

static const hb_param_spec params[] = {
    [HB_KNN_K] = {.name = "k",
                  .kind = HB_PARAM_INTEGER,
                  .preset = "10",
                  .least = 1,
                  .most = 1 << 28,
                  .help = "the number of neighbours"},
    {0},
};

static hb_status prepare(hb_problem *whole) {
    const int64_t k = (int64_t)whole->params.values[HB_KNN_K], cols = hb_problem_queries(whole)->cols;
    if (k > whole->train.total) {
        return HB_FAIL(HB_BAD_INPUT, "k is %" PRId64 ", but there are only %" PRId64 " rows", k,
                       whole->train.total);
    }
    if (cols != whole->train.cols) {
        return HB_FAIL(HB_BAD_INPUT,
                       "the test rows have %" PRId64 " columns, but the training rows have %" PRId64, cols,
                       whole->train.cols);
    }
    return HB_OK;
}

typedef struct {
    int64_t k, classes;
    const int64_t *neighbours;
    const int32_t *known;
    int32_t *predicted;
    int32_t *votes; /* classes for each thread, zero between queries */
} election;

static void count_votes(void *context, int64_t begin, int64_t end, int thread) {
    const election *poll = context;
    int32_t *votes = poll->votes + thread * poll->classes;
    for (int64_t query = begin; query < end; query++) {
        const int64_t *neighbours = poll->neighbours + query * poll->k;
        int32_t winner = 0;
        for (int64_t i = 0; i < poll->k; i++) {
            const int32_t label = poll->known[neighbours[i]];
            votes[label]++;
            if (votes[label] > votes[winner] || (votes[label] == votes[winner] && label < winner)) {
                winner = label;
            }
        }
        poll->predicted[query] = winner;
        for (int64_t i = 0; i < poll->k; i++) {
            votes[poll->known[neighbours[i]]] = 0;
        }
    }
}

/* Rank 0 votes, since it holds every list. */
static hb_status vote(hb_exec *exec, const hb_problem *shard, hb_rows *labels, hb_answer *answer) {
    const hb_exec_options *options = hb_exec_options_of(exec);
    const int64_t queries = hb_problem_queries(shard)->total;
    int32_t *known;
    HB_TRY(HB_HOST_NEW(exec, known, options->comm.rank == 0 ? shard->train.total : 0));
    HB_TRY(hb_rows_gather(exec, (hb_operand){.rows = labels}, known));
    if (options->comm.rank > 0) {
        return HB_OK;
    }
    election poll = {.k = (int64_t)shard->params.values[HB_KNN_K],
                     .classes = hb_round_up(shard->classes, 16),
                     .known = known};
    poll.neighbours = hb_answer_array(answer, "neighbors", HB_INT64, queries, poll.k);
    HB_TRY(hb_answer_add_array(answer, "labels", HB_INT32, queries, 0, &poll.predicted));
    HB_TRY(HB_HOST_NEW(exec, poll.votes, options->threads * poll.classes));
    memset(poll.votes, 0, (size_t)(options->threads * poll.classes) * sizeof *poll.votes);
    hb_parallel_for(options->threads, queries, 512, count_votes, &poll);
    return HB_OK;
}

static hb_status run(hb_exec *exec, const hb_problem *shard, hb_answer *answer) {
    const int64_t k = (int64_t)shard->params.values[HB_KNN_K];
    hb_rows *references, *labels = NULL;
    HB_TRY(hb_rows_input(exec, &shard->train, &references));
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

    hb_phase(exec, HB_DOWNLOAD);
    HB_TRY(hb_answer_gather(exec, answer, "neighbors", HB_INT64, k, (hb_operand){.rows = found.indices}));
    HB_TRY(hb_answer_gather(exec, answer, "distances", HB_FLOAT64, k, (hb_operand){.rows = found.distances}));
    if (!labels) {
        return HB_OK;
    }
    hb_phase(exec, "vote");
    return vote(exec, shard, labels, answer);
}

const hb_algorithm hb_knn = {
    .name = "knn",
    .summary = "exact k nearest neighbours, and a majority vote",
    .role = HB_SEARCHER,
    .params = params,
    .prepare = prepare,
    .run = run,
    .textbook = hb_knn_textbook,
    .check = hb_knn_check,
};
