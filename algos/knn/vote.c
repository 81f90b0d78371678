#include "algos/knn/vote.h"
#include "algos/knn/knn.h"
#include "variants/exec.h"
#include "variants/threads.h"

#include <string.h>

hb_status hb_vote_open(hb_exec *exec, const hb_problem *problem, const int32_t *known, hb_answer *answer,
                       hb_vote *vote) {
    const int64_t queries = hb_problem_queries(problem)->total;
    *vote = (hb_vote){.threads = hb_exec_options_of(exec)->threads,
                      .k = (int64_t)problem->params.values[HB_KNN_K],
                      .classes = hb_round_up(problem->classes, 16),
                      .known = known};
    vote->neighbours = hb_answer_array(answer, "neighbors", HB_INT64, queries, vote->k);
    HB_TRY(hb_answer_add_array(answer, "labels", HB_INT32, queries, 0, &vote->predicted));
    HB_TRY(HB_HOST_NEW(exec, vote->votes, vote->threads * vote->classes));
    memset(vote->votes, 0, (size_t)(vote->threads * vote->classes) * sizeof *vote->votes);
    return HB_OK;
}

static void count_votes(void *context, int64_t begin, int64_t end, int thread) {
    const hb_vote *vote = context;
    int32_t *votes = vote->votes + thread * vote->classes;
    for (int64_t query = vote->first + begin; query < vote->first + end; query++) {
        const int64_t *neighbours = vote->neighbours + query * vote->k;
        int32_t winner = 0;
        for (int64_t i = 0; i < vote->k; i++) {
            const int32_t label = vote->known[neighbours[i]];
            votes[label]++;
            if (votes[label] > votes[winner] || (votes[label] == votes[winner] && label < winner)) {
                winner = label;
            }
        }
        vote->predicted[query] = winner;
        for (int64_t i = 0; i < vote->k; i++) {
            votes[vote->known[neighbours[i]]] = 0;
        }
    }
}

void hb_vote_count(hb_vote *vote, int64_t first, int64_t count) {
    vote->first = first;
    hb_parallel_for(vote->threads, count, 512, count_votes, vote);
}
