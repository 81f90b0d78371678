/* The keys of the chain's random numbers. Sweeps count from 1, and the start is sweep 0. */
#pragma once

#include "core/random.h"

/* A row chooses among this many clusters at once. With more, each further group takes the row over with the
 * probability of its share of the mass so far, so no kernel has to keep more than one group's scores. */
enum { HB_GROUP = 64 };

typedef struct {
    float within, takeover; /* strictly between 0 and 1 */
} hb_row_draw;

HB_INLINE hb_row_draw hb_draw_for_row(uint64_t seed, uint32_t sweep, int64_t row, int64_t group) {
    const hb_random bits =
        hb_random_draw(seed, HB_RANDOM_ALGORITHM, sweep, (uint64_t)group << 48 | (uint64_t)row);
    const hb_row_draw draw = {((float)(bits.words[0] >> 9) + 0.5f) * 0x1p-23f,
                              ((float)(bits.words[1] >> 9) + 0.5f) * 0x1p-23f};
    return draw;
}

/* The other draws come in sequences, one for each use and cluster. */
typedef enum { HB_FOR_START, HB_FOR_STICK, HB_FOR_SHAPE, HB_FOR_SPLIT, HB_FOR_SAMPLE } hb_draw_use;

typedef struct {
    uint64_t seed;
    uint32_t sweep;
    uint64_t index;
} hb_sequence;

static inline hb_sequence hb_sequence_of(uint64_t seed, uint32_t sweep, hb_draw_use use, int64_t cluster) {
    const hb_sequence sequence = {seed, sweep, 1ULL << 63 | (uint64_t)use << 60 | (uint64_t)cluster << 40};
    return sequence;
}

static inline hb_random hb_next(hb_sequence *sequence) {
    return hb_random_draw(sequence->seed, HB_RANDOM_ALGORITHM, sequence->sweep, sequence->index++);
}

static inline double hb_next_uniform(hb_sequence *sequence) {
    return hb_random_uniform(hb_next(sequence), 0);
}
