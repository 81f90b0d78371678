/* Long lists of wide rows share many of their references, and reading a row for each pair would take most of
 * the time. So the slots are put into *groups* with similar lists, and the pairs of a group that have the
 * same reference into *bundles*. A bundle's reference is read once. */
#pragma once

#include "algos/search/dense/cuda/candidates.cuh"

constexpr int MOST_GROUP_LISTS = 128, MOST_BUNDLED = 8;

struct BundledPair {
    unsigned member : 8; /* of the group */
    unsigned entry : 24; /* in its list */
};

struct Bundle {
    unsigned first : 28; /* of the group's pairs */
    unsigned size : 4;
};

struct GroupCounts {
    int pairs;
    int bundles[MOST_BUNDLED + 1], placed[MOST_BUNDLED + 1]; /* of each size */

    __device__ __forceinline__ int bundles_above(int size) const {
        int sum = 0;
        for (int larger = 1; larger <= MOST_BUNDLED; larger++) {
            sum += larger > size ? bundles[larger] : 0;
        }
        return sum;
    }
};

/* Each group has its lists' room in `pairs` and in `bundles`. The largest bundles come first, so that
 * those of a block take about equally long. */
struct Bundling {
    int groups, group_lists;
    int *order; /* the lists, group after group */
    GroupCounts *counts;
    BundledPair *pairs;
    Bundle *bundles;
};

/* bundles.cu. The first says whether a search of so many queries may gain by bundles, and the second adds
 * their scratch to its pass. */
bool hb_bundles_pay(const hb_references &set, int64_t queries);
void hb_plan_bundles(const hb_neighbour_arguments &search, int64_t room_per_row, hb_pass *pass);
Bundling hb_make_bundles(const hb_tile *tile, const Batch &batch);

/* measure_bundles.cu */
bool hb_bundles_fit(const hb_tile *tile); /* in its shared memory */
hb_status hb_measure_bundles(const hb_tile *tile, const Batch &batch);
