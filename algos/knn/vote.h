/* The majority vote. Of classes with equal votes, the lowest wins. */
#pragma once

#include "algos/algorithm.h"

HB_BEGIN_C

/* Adds `labels` to an answer that has `neighbors`, given the training rows' `classes`. */
hb_status hb_vote_on_rank_0(hb_exec *exec, const hb_problem *shard, hb_rows *classes, hb_answer *answer);

/* The vote as a pass over each query's `neighbours`. All the classes must fit on the device. */
hb_status hb_vote_on_rows(hb_exec *exec, const hb_problem *shard, hb_rows *neighbours, hb_rows *classes,
                          hb_rows **winners);

/* That pass's arguments and operands. Its scratch has a count of each class for each counter. */
typedef struct {
    int64_t k, classes;
    int64_t counters; /* teams of threads that count at the same time */
    const int32_t *known;
} hb_vote_arguments;

enum { HB_VOTE_NEIGHBOURS, HB_VOTE_WINNERS };

hb_status hb_vote_on_cuda(const hb_tile *tile, const void *arguments);

/* The vote on the host's threads, for lists that are already in the answer. */
typedef struct {
    int threads;
    int64_t k, classes, first;
    const int64_t *neighbours;
    const int32_t *known;
    int32_t *predicted;
    int32_t *votes; /* classes for each thread */
} hb_vote;

/* Adds `labels` to an answer that has `neighbors`. `known` holds the classes of all training rows. */
hb_status hb_vote_open(hb_exec *exec, const hb_problem *problem, const int32_t *known, hb_answer *answer,
                       hb_vote *vote);

/* Labels so many queries, from `first` on. */
void hb_vote_count(hb_vote *vote, int64_t first, int64_t count);

HB_END_C
