/* What k-means's loop and its kernels agree on. */
#pragma once

#include "algos/search/search.h"
#include "core/random.h"

HB_BEGIN_C

/* A cluster's tally: the sums of its rows' columns, then these three. Sums are kept up to date by moving only
 * the rows whose label changed, which soon are few. Subtracting a row leaves its rounding error behind, so
 * the tally also knows how much has left it, and is summed afresh when that dwarfs what remains. */
enum {
    HB_TALLY_ROWS,
    HB_TALLY_MASS,     /* the sum of its rows' absolute values */
    HB_TALLY_DEPARTED, /* the same, of the rows that have left */
    HB_TALLY_EXTRA,
};

/* A pass folds k tallies of changes, then the number of rows that moved. */
HB_INLINE int64_t hb_changes_count(int64_t k, int64_t cols) {
    return k * (cols + HB_TALLY_EXTRA) + 1;
}

/* What the move step reports for a cluster in place of its size, if the tally must be summed afresh. */
#define HB_DRIFTED (-1.0)

HB_INLINE double hb_tally_report(const double *extra) {
    const bool drifted = extra[HB_TALLY_ROWS] > 0 && extra[HB_TALLY_DEPARTED] > 1024 * extra[HB_TALLY_MASS];
    return drifted ? HB_DRIFTED : extra[HB_TALLY_ROWS];
}

enum { HB_KMEANS_LABELS = HB_SEARCH_OPERANDS };

/* Where a pass gets its labels from. */
typedef enum { HB_FROM_LABELS, HB_FROM_NEW_SEARCH, HB_FROM_LAST_SEARCH } hb_label_source;

typedef struct {
    hb_references centres;
    hb_label_source source;
    bool afresh; /* counts every row as new to its cluster */
} hb_assign_arguments;

/* The pass's labels, once any search is done. */
static inline const int32_t *hb_new_labels(const hb_tile *tile, const hb_assign_arguments *assign) {
    const int operand = assign->source == HB_FROM_LABELS ? (int)HB_KMEANS_LABELS : (int)HB_SEARCH_NEAREST;
    return (const int32_t *)tile->views[operand].data;
}

typedef struct {
    int64_t k, cols;
    bool afresh;
    const double *changes;
    double *totals, *centres;
    double *report; /* each cluster's size or HB_DRIFTED, then the number of rows that moved */
} hb_move_arguments;

/* Turns tallies into sizes and means. Its items are the tallies. */
typedef struct {
    int64_t cols;
    const double *tallies;
    double *sizes;
    float *means;
} hb_means_arguments;

/* Takes every `step`-th column of one mean, from `first` on. */
HB_INLINE void hb_take_mean(const hb_means_arguments *groups, int64_t group, int first, int step) {
    const double *tally = groups->tallies + group * (groups->cols + HB_TALLY_EXTRA);
    const double size = groups->sizes[group] = tally[groups->cols + HB_TALLY_ROWS];
    for (int64_t c = first; c < groups->cols; c += step) {
        groups->means[group * groups->cols + c] = (float)(tally[c] / size);
    }
}

/* Makes float32 rows in device memory the centres. Its items are their values. */
typedef struct {
    const float *rows;
    double *centres;
} hb_widen_arguments;

/* k-means++ draws a row with probability in proportion to its squared distance from the centres so far. Each
 * row divides that by an exponential variate of its own, and the largest wins: a fold that tiles cannot
 * affect. */
typedef struct {
    double key;
    int64_t row;
} hb_draw;

HB_INLINE hb_draw hb_better_draw(hb_draw a, hb_draw b) {
    return a.key > b.key || (a.key == b.key && a.row < b.row) ? a : b;
}

typedef struct {
    const double *centre; /* the newest */
    int64_t cols;
    uint64_t seed;
    uint32_t round; /* how many centres there are */
} hb_draw_arguments;

HB_INLINE hb_draw hb_enter_draw(const hb_draw_arguments *arguments, hb_draw leader, int64_t row,
                                double distance) {
    const double uniform = hb_random_uniform(
        hb_random_draw(arguments->seed, HB_RANDOM_ALGORITHM, arguments->round, (uint64_t)row), 0);
    if (2 * distance < leader.key * (1 - uniform)) { /* -log(u) >= 1 - u, so most rows need no logarithm */
        return leader;
    }
    const hb_draw entry = {distance / -log(uniform), row};
    return hb_better_draw(leader, entry);
}

enum { HB_DRAW_POINTS, HB_DRAW_DISTANCES };
enum { HB_DRAW_BLOCKS = 1024 }; /* on CUDA, each leaves its winner in the scratch */

/* `finish` folds k values that are 0 for an empty cluster, then the inertia. */
void hb_kmeans_search_on_host(const hb_tile *tile, const void *centres);
void hb_kmeans_assign_on_host(const hb_tile *tile, const void *arguments);
void hb_kmeans_widen_on_host(const hb_tile *tile, const void *arguments);
void hb_kmeans_means_on_host(const hb_tile *tile, const void *arguments);
void hb_kmeans_move_on_host(const hb_tile *tile, const void *arguments);
void hb_kmeans_finish_on_host(const hb_tile *tile, const void *arguments);
void hb_kmeans_draw_on_host(const hb_tile *tile, const void *arguments);

hb_status hb_kmeans_search_on_cuda(const hb_tile *tile, const void *centres);
hb_status hb_kmeans_assign_on_cuda(const hb_tile *tile, const void *arguments);
hb_status hb_kmeans_tally_on_cuda(const hb_tile *tile, const hb_assign_arguments *assign);
hb_status hb_kmeans_widen_on_cuda(const hb_tile *tile, const void *arguments);
hb_status hb_kmeans_means_on_cuda(const hb_tile *tile, const void *arguments);
hb_status hb_kmeans_move_on_cuda(const hb_tile *tile, const void *arguments);
hb_status hb_kmeans_finish_on_cuda(const hb_tile *tile, const void *arguments);
hb_status hb_kmeans_draw_on_cuda(const hb_tile *tile, const void *arguments);

HB_END_C
