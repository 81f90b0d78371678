/* Measures another program's lists against the exact ones. Among equally near rows, any choice is right. */
#include "algos/outside.h"
#include "algos/checking.h"
#include "algos/knn/knn.h"
#include "core/sort.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct {
    hb_neighbour_lists lists;
    const double *exact;       /* the distances of the true lists */
    double *query, *distances; /* one query as float64, and its listed rows' true distances */
    int64_t *listed_by;        /* for each reference: 1 + the last query that listed it */
    int64_t missed;
    double *offsets, *totals; /* for each query: the sums of its distances' errors, and of its distances */
    double lengths;           /* the sum of the queries' squares */
} comparison;

/* False if the list holds something other than k different rows. */
static bool compare_list(comparison *sums, int64_t query) {
    const hb_neighbour_lists *lists = &sums->lists;
    const int64_t k = lists->k, cols = hb_dense_cols(lists->queries);
    const double *claimed = lists->distances + query * k, *exact = sums->exact + query * k;
    const hb_checked_query values = hb_check_query(lists->queries, query, sums->query);
    sums->lengths += hb_sparse_norm(values.sparse);
    for (int64_t c = 0; c < cols; c++) {
        sums->lengths += sums->query[c] * sums->query[c];
    }
    double misstated = 0, misplaced = 0;
    for (int64_t i = 0; i < k; i++) {
        const int64_t row = lists->indices[query * k + i];
        if (row < 0 || row >= lists->references->rows || sums->listed_by[row] == 1 + query) {
            return false;
        }
        sums->listed_by[row] = 1 + query;
        sums->distances[i] =
            values.wide ? hb_rough_distance(values.wide, lists->references->values + row * cols, cols)
                        : hb_defined_sparse_distance(values.sparse, hb_matrix_row(lists->references, row));
        misstated += fabs(claimed[i] - sums->distances[i]);
    }
    hb_sort_rising(sums->distances, k);
    for (int64_t i = 0, found = 0; i < k; i++) {
        const bool listed = sums->distances[found] <= exact[i] * (1 + HB_FLOAT32_TIES);
        found += listed;
        sums->missed += !listed;
        misplaced += fabs(claimed[i] - sums->distances[i]);
        sums->totals[query] += sums->distances[i];
    }
    sums->offsets[query] = fmax(misstated, misplaced);
    return true;
}

/* The mean error of a list over its own distances, so that a far query cannot hide the others' errors. A list
 * that is nearer than the median one has that as its unit, since rounding does not shrink with it. */
static hb_status relative_offset(const comparison *sums, int64_t queries, double *offset) {
    HB_SCOPED_ARENA(scratch);
    double *sorted;
    HB_TRY(HB_NEW(&scratch, sorted, queries));
    memcpy(sorted, sums->totals, (size_t)queries * sizeof *sorted);
    hb_sort_rising(sorted, queries);
    int64_t zeros = 0;
    while (zeros < queries && sorted[zeros] == 0) {
        zeros++;
    }
    const double least = zeros < queries     ? sorted[(zeros + queries) / 2]
                         : sums->lengths > 0 ? sums->lengths / (double)queries
                                             : 1;
    *offset = 0;
    for (int64_t query = 0; query < queries; query++) {
        *offset += sums->offsets[query] / fmax(sums->totals[query], least) / (double)queries;
    }
    return HB_OK;
}

static hb_status assess_votes(hb_assessment *assessment, const comparison *sums, const int32_t *predicted) {
    const int64_t queries = sums->lists.queries->rows;
    hb_knn_outvoted outvoted;
    HB_TRY(hb_knn_recount(assessment->whole, &sums->lists, predicted, &outvoted));
    hb_assess_share(assessment, outvoted.count, queries, "labels are not their neighbours' majority");
    if (!outvoted.count && !sums->missed) {
        return HB_OK; /* exact, whichever of the equally near rows it chose */
    }
    const int32_t *ours = hb_answer_array(assessment->reference, "labels", HB_INT32, queries, 0);
    return hb_assess_by_class(assessment, predicted, ours, ours);
}

static hb_status assess(hb_assessment *assessment) {
    const hb_problem *whole = assessment->whole;
    comparison sums = {0};
    const int32_t *predicted;
    if (!hb_knn_find_arrays(whole, assessment->answer, &sums.lists, &predicted, assessment->verdict)) {
        return HB_OK;
    }
    const int64_t queries = sums.lists.queries->rows, k = sums.lists.k;
    sums.exact = hb_answer_array(assessment->reference, "distances", HB_FLOAT64, queries, k);
    HB_SCOPED_ARENA(scratch);
    HB_TRY(HB_NEW(&scratch, sums.query, hb_dense_cols(&whole->train)));
    HB_TRY(HB_NEW(&scratch, sums.distances, k));
    HB_TRY(HB_NEW(&scratch, sums.listed_by, whole->train.rows));
    HB_TRY(HB_NEW(&scratch, sums.offsets, queries));
    HB_TRY(HB_NEW(&scratch, sums.totals, queries));
    for (int64_t query = 0; query < queries; query++) {
        if (!compare_list(&sums, query)) {
            hb_verdict_reject(assessment->verdict,
                              "the list of query %" PRId64 " repeats a row, or holds an index that is none",
                              query);
            return HB_OK;
        }
    }
    assessment->verdict->checked_rows = queries;
    hb_assess_share(assessment, sums.missed, queries * k, "true neighbours are missing");
    double off;
    HB_TRY(relative_offset(&sums, queries, &off));
    hb_assess(assessment, off, HB_OUTSIDE_ROUNDING,
              "the distances are %.3g from the listed rows' squared distances in rising order, relatively",
              off);
    return whole->classes ? assess_votes(assessment, &sums, predicted) : HB_OK;
}

const hb_outside hb_knn_outside = {
    .arrays = (const hb_array_spec[]){{"neighbors", HB_INT64, .cols = "k"},
                                      {.name = "distances", .type = HB_FLOAT64},
                                      {"labels", HB_INT32, .vector = true},
                                      {0}},
    .assess = assess,
};
