#include "algos/knn/vote.h"
#include "algos/knn/knn.h"
#include "variants/exec.h"
#include "variants/threads.h"

#include <string.h>

hb_status hb_election_open(hb_exec *exec, const hb_problem *problem, const int32_t *known, hb_answer *answer,
                           hb_election *election) {
    const int64_t queries = hb_problem_queries(problem)->total;
    *election = (hb_election){.threads = hb_exec_options_of(exec)->threads,
                              .k = (int64_t)problem->params.values[HB_KNN_K],
                              .classes = hb_round_up(problem->classes, 16),
                              .known = known};
    election->neighbours = hb_answer_array(answer, "neighbors", HB_INT64, queries, election->k);
    HB_TRY(hb_answer_add_array(answer, "labels", HB_INT32, queries, 0, &election->predicted));
    HB_TRY(HB_HOST_NEW(exec, election->votes, election->threads * election->classes));
    memset(election->votes, 0, (size_t)(election->threads * election->classes) * sizeof *election->votes);
    return HB_OK;
}

static void count_votes(void *context, int64_t begin, int64_t end, int thread) {
    const hb_election *poll = context;
    int32_t *votes = poll->votes + thread * poll->classes;
    for (int64_t query = poll->first + begin; query < poll->first + end; query++) {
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

void hb_vote(hb_election *election, int64_t first, int64_t count) {
    election->first = first;
    hb_parallel_for(election->threads, count, 512, count_votes, election);
}
