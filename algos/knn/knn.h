#pragma once

#include "algos/algorithm.h"
#include "algos/search/check.h"

/* Positions in the list of parameters. */
enum { HB_KNN_K, HB_KNN_DESIGN };

enum { HB_KNN_KB, HB_KNN_CU }; /* the designs */

extern const hb_algorithm hb_knn;
extern const struct hb_outside hb_knn_outside;

hb_status hb_knn_on_opencl(hb_exec *exec, const hb_problem *whole, hb_answer *answer);
hb_status hb_knn_textbook(const hb_problem *whole, hb_answer *answer);
hb_status hb_knn_check(const hb_problem *whole, const hb_answer *answer, int threads, hb_verdict *verdict);

/* False, with the verdict rejected, unless the answer has its arrays. */
bool hb_knn_find_arrays(const hb_problem *whole, const hb_answer *answer, hb_neighbour_lists *lists,
                        const int32_t **predicted, hb_verdict *verdict);

/* The queries whose label is not their list's majority. */
typedef struct {
    int64_t count, first;
} hb_knn_outvoted;

hb_status hb_knn_recount(const hb_problem *whole, const hb_neighbour_lists *lists, const int32_t *predicted,
                         hb_knn_outvoted *outvoted);
