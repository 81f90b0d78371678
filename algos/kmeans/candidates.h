/* The rows that `init=ward` draws as candidates for the centres, and the kernel that draws them.
 *
 * Candidates come in batches, as in k-means|| (Bahmani and others, 2012). The first is spread evenly over the
 * rows. For each later one, every row enters one of the batch's places at random, with its squared distance
 * from the candidates so far over an exponential variate of its own. The largest entry takes the place: a
 * fold that tiles cannot affect. */
#pragma once

#include "algos/search/search.h"
#include "core/random.h"

#include <string.h>

HB_BEGIN_C

/* More batches follow only while there are fewer than k different candidates. */
enum { HB_BATCHES = 4, HB_LEAST_BATCH = 32 };

HB_INLINE int64_t hb_batch_places(int64_t k) {
    return hb_max(k, HB_LEAST_BATCH);
}

/* A row leaves its candidate only for one that is nearer by more than the order of a sum can explain. */
#define HB_CLEARLY_NEARER (1 - 1e-10)

/* An entry is its key's exponent and leading digits, then its row. 0 leaves a place empty. */
enum { HB_ENTRY_ROW_BITS = 40 };
#define HB_ENTRY_ROW_MASK ((1ULL << HB_ENTRY_ROW_BITS) - 1)

HB_INLINE uint64_t hb_entry_of(double key, int64_t row) {
    uint64_t bits;
    memcpy(&bits, &key, sizeof bits);
    return key > 0 ? (bits << 1 & ~HB_ENTRY_ROW_MASK) | (uint64_t)row : 0;
}

typedef struct {
    hb_references batch; /* the newest candidates */
    const float *rows;   /* the same, before they were widened */
    int32_t first;       /* how many came before them */
    uint32_t round;      /* the number of the batch that is being drawn, from 1 */
    uint64_t seed;
    int64_t places;
} hb_candidate_arguments;

/* Gives the row's place, and its entry, or 0 if that cannot beat the one that it reads in `entries`. */
HB_INLINE uint64_t hb_enter_batch(const hb_candidate_arguments *draw, const uint64_t *entries, int64_t row,
                                  double distance, int64_t *place) {
    const hb_random bits = hb_random_draw(draw->seed, HB_RANDOM_ALGORITHM, draw->round, (uint64_t)row);
    const double uniform = hb_random_uniform(bits, 0);
    *place = (int64_t)((uint64_t)bits.words[2] * (uint64_t)draw->places >> 32);
    const uint64_t leader = entries[*place];
    if (hb_entry_of(2 * distance / (1 - uniform), row) < leader) { /* -log(u) >= 1 - u */
        return 0;
    }
    const uint64_t entry = hb_entry_of(distance / -log(uniform), row);
    return entry > leader ? entry : 0;
}

/* Each row's nearest candidate and its squared distance. The fold is an entry for each place. */
enum { HB_CANDIDATE_LABELS = HB_SEARCH_OPERANDS, HB_CANDIDATE_DISTANCES };

void hb_kmeans_candidates_on_host(const hb_tile *tile, const void *arguments);
hb_status hb_kmeans_candidates_on_cuda(const hb_tile *tile, const void *arguments);

HB_END_C
