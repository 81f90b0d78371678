/* The majority vote, on the host's threads. */
#pragma once

#include "algos/algorithm.h"

typedef struct {
    int threads;
    int64_t k, classes, first;
    const int64_t *neighbours;
    const int32_t *known;
    int32_t *predicted;
    int32_t *votes; /* classes for each thread, zero between queries */
} hb_vote;

/* Adds `labels` to an answer that has `neighbors`. `known` holds the classes of all training rows. */
hb_status hb_vote_open(hb_exec *exec, const hb_problem *problem, const int32_t *known, hb_answer *answer,
                       hb_vote *vote);

/* Labels so many queries, from `first` on. */
void hb_vote_count(hb_vote *vote, int64_t first, int64_t count);
