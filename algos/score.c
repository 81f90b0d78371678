#include "algos/score.h"

#include "core/arena.h"

#include <math.h>
#include <xxhash.h>

double hb_accuracy(const int32_t *labels, const int32_t *classes, int64_t rows) {
    int64_t right = 0;
    for (int64_t row = 0; row < rows; row++) {
        right += labels[row] == classes[row];
    }
    return rows ? (double)right / (double)rows : NAN;
}

typedef struct {
    double pairs; /* of rows in one group */
    double entropy;
} grouping;

typedef struct {
    uint64_t key;
    int64_t size;
} group;

/* Groups the rows that agree in both arrays, in one pass over a hash table. */
static hb_status measure(const int32_t *first, const int32_t *second, int64_t rows, grouping *result) {
    HB_SCOPED_ARENA(scratch);
    const int bits = 64 - __builtin_clzll(2 * (uint64_t)rows + 1);
    group *groups;
    int64_t *slots, count = 0; /* a slot holds a group's number, from 1 */
    HB_TRY(HB_NEW(&scratch, groups, rows + 1));
    HB_TRY(HB_NEW(&scratch, slots, INT64_C(1) << bits));
    for (int64_t row = 0; row < rows; row++) {
        const uint64_t key = (uint64_t)(uint32_t)first[row] << 32 | (uint32_t)second[row];
        uint64_t slot = XXH3_64bits(&key, sizeof key) >> (64 - bits);
        while (slots[slot] && groups[slots[slot]].key != key) {
            slot = (slot + 1) & ((UINT64_C(1) << bits) - 1);
        }
        slots[slot] = slots[slot] ? slots[slot] : ++count;
        groups[slots[slot]] = (group){key, groups[slots[slot]].size + 1};
    }
    *result = (grouping){0, 0};
    for (int64_t number = 1; number <= count; number++) {
        const double size = (double)groups[number].size, share = size / (double)rows;
        result->pairs += size * (size - 1) / 2;
        result->entropy -= share * log(share);
    }
    return HB_OK;
}

hb_status hb_score_clusters(const int32_t *labels, const int32_t *classes, int64_t rows,
                            hb_cluster_scores *scores) {
    grouping found, known, joint;
    HB_TRY(measure(labels, labels, rows, &found));
    HB_TRY(measure(classes, classes, rows, &known));
    HB_TRY(measure(labels, classes, rows, &joint));

    /* Equal groupings include all the cases in which a formula below would divide 0 by 0. */
    if (joint.pairs == found.pairs && joint.pairs == known.pairs) {
        *scores = (hb_cluster_scores){1, 1};
        return HB_OK;
    }
    const double chance = found.pairs * known.pairs / ((double)rows * (double)(rows - 1) / 2);
    const double information = fmax(found.entropy + known.entropy - joint.entropy, 0);
    scores->ari = (joint.pairs - chance) / ((found.pairs + known.pairs) / 2 - chance);
    scores->nmi = information / ((found.entropy + known.entropy) / 2);
    return HB_OK;
}
