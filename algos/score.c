#include "algos/score.h"

#include "core/arena.h"

#include <math.h>
#include <stdlib.h>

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

static int compare_keys(const void *a, const void *b) {
    const uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

/* Groups are the runs of sorted keys that are equal under the mask. */
static grouping measure(const uint64_t *keys, int64_t rows, uint64_t mask) {
    grouping groups = {0, 0};
    for (int64_t start = 0, end = 0; start < rows; start = end) {
        while (end < rows && ((keys[end] ^ keys[start]) & mask) == 0) {
            end++;
        }
        const double size = (double)(end - start), share = size / (double)rows;
        groups.pairs += size * (size - 1) / 2;
        groups.entropy -= share * log(share);
    }
    return groups;
}

static void sort_pairs(const int32_t *major, const int32_t *minor, int64_t rows, uint64_t *keys) {
    for (int64_t row = 0; row < rows; row++) {
        keys[row] = (uint64_t)(uint32_t)major[row] << 32 | (uint32_t)minor[row];
    }
    qsort(keys, (size_t)rows, sizeof *keys, compare_keys);
}

hb_status hb_score_clusters(const int32_t *labels, const int32_t *classes, int64_t rows,
                            hb_cluster_scores *scores) {
    HB_SCOPED_ARENA(scratch);
    const uint64_t major = (uint64_t)UINT32_MAX << 32;
    uint64_t *keys;
    HB_TRY(HB_NEW(&scratch, keys, rows));
    sort_pairs(labels, classes, rows, keys);
    const grouping found = measure(keys, rows, major), joint = measure(keys, rows, UINT64_MAX);
    sort_pairs(classes, labels, rows, keys);
    const grouping known = measure(keys, rows, major);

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
