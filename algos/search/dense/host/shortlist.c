#include "algos/search/dense/host/shortlist.h"

#include <stdlib.h>

enum { FEW = 32 }; /* values that are best kept in order by passing over them all */

static void lower_threshold(hb_shortlist *list, float threshold) {
    list->threshold = threshold < list->threshold ? threshold : list->threshold;
}

void hb_shortlist_start(const hb_measurer *measurer, hb_shortlist *list, double reach) {
    for (int64_t i = 0; i <= measurer->k; i++) {
        list->least[i] =
            i < measurer->k ? INFINITY : -INFINITY; /* the last gives every parent two children */
    }
    list->threshold = hb_threshold_in_data(&list->filter, list->zone, reach);
    list->margin = INFINITY;
    list->count = 0;
}

/* A small heap is fully sorted, since that takes no branch that could be mispredicted. */
static void replace_greatest(float *heap, int64_t k, float value) {
    if (k <= FEW) {
        for (int64_t i = 0; i < k; i++) {
            heap[i] = hb_lesser(heap[i], hb_greater(heap[i + 1], value));
        }
        return;
    }
    int64_t place = 0;
    for (int64_t child = 1; child < k; child = 2 * place + 1) {
        child += heap[child + 1] > heap[child];
        if (heap[child] <= value) {
            break;
        }
        heap[place] = heap[child];
        place = child;
    }
    heap[place] = value;
}

static void renew_margin(hb_shortlist *list) {
    const float threshold = hb_threshold_for_rivals(&list->filter, list->least[0]);
    list->margin = threshold < FLT_MAX ? threshold * HB_ROUND_UP - list->least[0] : INFINITY;
    lower_threshold(list, threshold);
}

static void prune(hb_shortlist *list) {
    renew_margin(list);
    int64_t kept = 0;
    for (int64_t i = 0; i < list->count; i++) {
        list->candidates[kept] = list->candidates[i];
        kept += list->candidates[i].estimate <= list->threshold;
    }
    list->count = kept;
}

static int nearest_first(const void *left, const void *right) {
    const hb_neighbour *a = left, *b = right;
    return hb_nearer(b->distance, b->index, a->distance, a->index) -
           hb_nearer(a->distance, a->index, b->distance, b->index);
}

static void sort_neighbours(hb_neighbour *neighbours, int64_t count) {
    if (count > FEW) {
        qsort(neighbours, (size_t)count, sizeof *neighbours, nearest_first);
        return;
    }
    for (int64_t next = 1; next < count; next++) {
        const hb_neighbour entrant = neighbours[next];
        int64_t place = next;
        for (; place > 0 && hb_nearer(entrant.distance, entrant.index, neighbours[place - 1].distance,
                                      neighbours[place - 1].index);
             place--) {
            neighbours[place] = neighbours[place - 1];
        }
        neighbours[place] = entrant;
    }
}

/* From the list's far end. */
void hb_merge_neighbours(int64_t *indices, double *distances, int64_t k, const hb_neighbour *sorted,
                         int64_t count) {
    for (int64_t old = k - 1, added = count - 1; added >= 0;) {
        const int64_t place = old + added + 1;
        const hb_neighbour entrant = sorted[added];
        const bool old_is_farther =
            old >= 0 && hb_nearer(entrant.distance, entrant.index, distances[old], indices[old]);
        if (place < k) {
            distances[place] = old_is_farther ? distances[old] : entrant.distance;
            indices[place] = old_is_farther ? indices[old] : entrant.index;
        }
        old -= old_is_farther;
        added -= !old_is_farther;
    }
}

static void measure(hb_measurer *measurer, hb_shortlist *list) {
    const hb_references *set = measurer->set;
    const int64_t last = measurer->k - 1;
    int64_t kept = 0;
    for (int64_t first = 0; first < list->count; first += HB_MEASURED_AT_ONCE) {
        int32_t references[HB_MEASURED_AT_ONCE];
        double distances[HB_MEASURED_AT_ONCE];
        for (int64_t i = 0; i < HB_MEASURED_AT_ONCE; i++) {
            references[i] = list->candidates[hb_min(first + i, list->count - 1)].reference;
            hb_prefetch_reference(
                set, list->candidates[hb_min(first + i + HB_MEASURED_AT_ONCE, list->count - 1)].reference);
        }
        hb_direct_distances(set, list->values, references, distances);
        for (int64_t i = 0; i < hb_min(HB_MEASURED_AT_ONCE, list->count - first); i++) {
            const hb_neighbour found = {distances[i], set->first + references[i]};
            measurer->sorted[kept] = found;
            kept += hb_nearer(found.distance, found.index, list->distances[last], list->indices[last]);
        }
    }
    sort_neighbours(measurer->sorted, kept);
    hb_merge_neighbours(list->indices, list->distances, measurer->k, measurer->sorted, kept);
    measurer->measured += list->count;
    list->count = 0;
    lower_threshold(list, hb_threshold_in_data(&list->filter, list->zone, list->distances[last]));
}

void hb_shortlist_add(hb_measurer *measurer, hb_shortlist *list, hb_candidate candidate) {
    if (candidate.reference == list->self) {
        return;
    }
    list->candidates[list->count++] = candidate;
    if (candidate.estimate < list->least[0]) {
        replace_greatest(list->least, measurer->k, candidate.estimate);
        /* A margin from much farther out is safe, but too wide. */
        if (list->margin > list->least[0] / 64 && list->least[0] < INFINITY) {
            renew_margin(list);
        }
        lower_threshold(list, list->least[0] + list->margin);
    }
    const int64_t room = hb_shortlist_room(measurer->k);
    if (list->count == room) {
        prune(list);
        if (list->count > room / 2) { /* too many near ties for the bounds to part */
            measure(measurer, list);
        }
    }
}

void hb_shortlist_finish(hb_measurer *measurer, hb_shortlist *list) {
    prune(list);
    measure(measurer, list);
}
