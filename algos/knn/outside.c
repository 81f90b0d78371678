/* Measures another program's lists against the exact ones. Among equally near rows, any choice is right. */
#include "algos/outside.h"
#include "algos/checking.h"
#include "algos/knn/knn.h"
#include "core/sort.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
    hb_neighbour_lists lists;
    const double *exact;       /* the distances of the true lists */
    double *query, *distances; /* one query as float64, and its listed rows' true distances */
    int64_t *listed_by;        /* for each reference: 1 + the last query that listed it */
    int64_t missed;
    double offset, total,
        lengths; /* sums of the distances' errors, the distances, and the queries' squares */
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
        sums->total += sums->distances[i];
    }
    sums->offset += fmax(misstated, misplaced);
    return true;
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
    const double off = sums.offset / (sums.total > 0 ? sums.total : sums.lengths > 0 ? sums.lengths : 1);
    hb_assess(assessment, off, HB_OUTSIDE_ROUNDING,
              "the distances are %.3g from the listed rows' squared distances in rising order, relatively",
              off);
    if (whole->classes) {
        hb_knn_outvoted outvoted;
        HB_TRY(hb_knn_recount(whole, &sums.lists, predicted, &outvoted));
        hb_assess_share(assessment, outvoted.count, queries, "labels are not their neighbours' majority");
    }
    return HB_OK;
}

const hb_outside hb_knn_outside = {
    .arrays = (const hb_array_spec[]){{"neighbors", HB_INT64, .cols = "k"},
                                      {.name = "distances", .type = HB_FLOAT64},
                                      {"labels", HB_INT32, .vector = true},
                                      {0}},
    .assess = assess,
};
