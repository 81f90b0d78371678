/* Verifies a KNN answer: its lists, then its votes. */
#include "algos/checking.h"
#include "algos/knn/knn.h"

#include <inttypes.h>

hb_status hb_knn_recount(const hb_problem *whole, const hb_neighbour_lists *lists, const int32_t *predicted,
                         hb_knn_outvoted *outvoted) {
    HB_SCOPED_ARENA(scratch);
    int64_t *votes;
    HB_TRY(HB_NEW(&scratch, votes, whole->classes));
    *outvoted = (hb_knn_outvoted){0};
    for (int64_t query = 0; query < lists->queries->rows; query++) {
        const int64_t *neighbours = lists->indices + query * lists->k;
        const int32_t claimed = predicted[query];
        for (int64_t i = 0; i < lists->k; i++) {
            votes[whole->train.labels[neighbours[i]]]++;
        }
        const int64_t support = claimed >= 0 && claimed < whole->classes ? votes[claimed] : 0;
        bool beaten = false;
        for (int64_t i = 0; i < lists->k; i++) {
            const int32_t rival = whole->train.labels[neighbours[i]];
            beaten |= votes[rival] > support || (votes[rival] == support && rival < claimed);
            votes[rival] = 0;
        }
        if (beaten && !outvoted->count++) {
            outvoted->first = query;
        }
    }
    return HB_OK;
}

/* Lists that may differ in their ties share only the sum of their distances. */
static hb_signature signature_of(const hb_neighbour_lists *lists) {
    const int64_t count = lists->queries->rows * lists->k;
    hb_signature signature = {.tolerance = lists->ties > 0 ? lists->ties : HB_REORDERING};
    for (int64_t i = 0; i < count; i++) {
        signature.value += lists->distances[i];
    }
    signature.hash = lists->ties > 0 ? 0 : hb_hash(lists->indices, count * (int64_t)sizeof *lists->indices);
    return signature;
}

bool hb_knn_find_arrays(const hb_problem *whole, const hb_answer *answer, hb_neighbour_lists *lists,
                        const int32_t **predicted, hb_verdict *verdict) {
    const hb_matrix *queries = hb_problem_queries(whole);
    const int64_t k = (int64_t)whole->params.values[HB_KNN_K];
    *lists = (hb_neighbour_lists){
        .queries = queries,
        .references = &whole->train,
        .k = k,
        .indices = hb_answer_array(answer, "neighbors", HB_INT64, queries->rows, k),
        .distances = hb_answer_array(answer, "distances", HB_FLOAT64, queries->rows, k),
        .ties = answer->ties,
    };
    *predicted = hb_answer_array(answer, "labels", HB_INT32, queries->rows, 0);
    if (!lists->indices || !lists->distances || (whole->classes && !*predicted)) {
        hb_verdict_reject(verdict,
                          "neighbors, distances or labels are missing, or have the wrong type or shape");
        return false;
    }
    return true;
}

hb_status hb_knn_check(const hb_problem *whole, const hb_answer *answer, int threads, hb_verdict *verdict) {
    hb_neighbour_lists lists;
    const int32_t *predicted;
    if (!hb_knn_find_arrays(whole, answer, &lists, &predicted, verdict)) {
        return HB_OK;
    }
    HB_TRY(hb_check_neighbours(&lists, whole->seed, threads, verdict));
    verdict->signature = signature_of(&lists);
    if (verdict->checked_rows < lists.queries->rows && !verdict->wrong[0]) {
        hb_verdict_cover(verdict,
                         "every list's distances and order, and that none nearer is missing for %" PRId64
                         " of %" PRId64 " queries",
                         verdict->checked_rows, lists.queries->rows);
    }
    if (!whole->classes || verdict->wrong[0]) {
        return HB_OK;
    }
    hb_knn_outvoted outvoted;
    HB_TRY(hb_knn_recount(whole, &lists, predicted, &outvoted));
    if (outvoted.count) {
        hb_verdict_reject(verdict,
                          "query %" PRId64 " has the label %d, which is not its neighbours' majority",
                          outvoted.first, predicted[outvoted.first]);
    }
    return HB_OK;
}
