#include "algos/knn/vote.h"
#include "algos/knn/knn.h"
#include "variants/exec.h"
#include "variants/threads.h"

enum { MOST_COUNTERS = 8192, COUNTERS_BYTES = 32 << 20 };

/* `votes` has room for each class, and may hold anything. */
static int32_t majority(const int64_t *neighbours, int64_t k, const int32_t *known, int32_t *votes) {
    int32_t winner = known[neighbours[0]];
    for (int64_t i = 0; i < k; i++) {
        votes[known[neighbours[i]]] = 0;
    }
    for (int64_t i = 0; i < k; i++) {
        const int32_t label = known[neighbours[i]];
        votes[label]++;
        if (votes[label] > votes[winner] || (votes[label] == votes[winner] && label < winner)) {
            winner = label;
        }
    }
    return winner;
}

hb_status hb_vote_open(hb_exec *exec, const hb_problem *problem, const int32_t *known, hb_answer *answer,
                       hb_vote *vote) {
    const int64_t queries = hb_problem_queries(problem)->total;
    *vote = (hb_vote){.threads = hb_exec_options_of(exec)->threads,
                      .k = (int64_t)problem->params.values[HB_KNN_K],
                      .classes = hb_round_up(problem->classes, 16),
                      .known = known};
    vote->neighbours = hb_answer_array(answer, "neighbors", HB_INT64, queries, vote->k);
    HB_TRY(hb_answer_add_array(answer, "labels", HB_INT32, queries, 0, &vote->predicted));
    return HB_HOST_NEW(exec, vote->votes, vote->threads * vote->classes);
}

static void count_votes(void *context, int64_t begin, int64_t end, int thread) {
    const hb_vote *vote = context;
    for (int64_t query = vote->first + begin; query < vote->first + end; query++) {
        vote->predicted[query] = majority(vote->neighbours + query * vote->k, vote->k, vote->known,
                                          vote->votes + thread * vote->classes);
    }
}

void hb_vote_count(hb_vote *vote, int64_t first, int64_t count) {
    vote->first = first;
    hb_parallel_for(vote->threads, count, 512, count_votes, vote);
}

hb_status hb_vote_on_rank_0(hb_exec *exec, const hb_problem *shard, hb_rows *classes, hb_answer *answer) {
    const bool votes = hb_exec_options_of(exec)->comm.rank == 0;
    int32_t *known;
    HB_TRY(HB_HOST_NEW(exec, known, votes ? shard->train.total : 0));
    HB_TRY(hb_rows_gather(exec, (hb_operand){.rows = classes}, known));
    if (votes) {
        hb_vote vote;
        HB_TRY(hb_vote_open(exec, shard, known, answer, &vote));
        hb_vote_count(&vote, 0, hb_problem_queries(shard)->total);
    }
    return HB_OK;
}

static void vote_on_host(const hb_tile *tile, const void *arguments) {
    const hb_vote_arguments *vote = arguments;
    const int64_t *neighbours = tile->views[HB_VOTE_NEIGHBOURS].data;
    int32_t *winners = tile->views[HB_VOTE_WINNERS].data;
    for (int64_t query = 0; query < tile->rows; query++) {
        winners[query] = majority(neighbours + query * vote->k, vote->k, vote->known, tile->scratch);
    }
}

hb_status hb_vote_on_rows(hb_exec *exec, const hb_problem *shard, hb_rows *neighbours, hb_rows *classes,
                          hb_rows **winners) {
    static const hb_kernel count = {"vote", vote_on_host, HB_IF_CUDA(hb_vote_on_cuda)};
    const hb_shape *lists = hb_rows_shape(neighbours);
    hb_block known;
    HB_TRY(hb_rows_create(exec, (hb_shape){lists->total, 1, sizeof(int32_t), false}, winners));
    HB_TRY(hb_blocks_open(exec, (hb_operand){.rows = classes}, shard->train.total, &known));
    HB_TRY(hb_blocks_next(exec, &known));
    const int64_t counter_bytes = shard->classes * (int64_t)sizeof(int32_t),
                  room = hb_on_cuda(exec) ? hb_min(COUNTERS_BYTES, hb_device_room(exec)) : 0;
    const hb_vote_arguments arguments = {
        lists->width, shard->classes,
        hb_max(1, hb_min(hb_min(MOST_COUNTERS, lists->total), room / counter_bytes)), known.data};
    const hb_pass pass = {.kernel = &count,
                          HB_ARGUMENTS(arguments),
                          .operands = {[HB_VOTE_NEIGHBOURS] = {.rows = neighbours, .access = HB_READ},
                                       [HB_VOTE_WINNERS] = {.rows = *winners, .access = HB_WRITE}},
                          .scratch_bytes = arguments.counters * counter_bytes};
    return hb_run(exec, &pass);
}
