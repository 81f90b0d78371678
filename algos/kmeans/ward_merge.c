/* Cells merge only with their listed neighbours, the cheapest pair first. Lists go stale as cells merge, so
 * this goes in stages, each with fresh lists. Every sum has a fixed order, so that all ranks merge alike. */
#include "algos/kmeans/ward.h"
#include "core/arena.h"
#include "variants/vectors.h"

#include <string.h>

enum { LISTED = 8, PREFETCHED_COLS = 128, LINE_COLS = 16 };
enum { SMALL_STAGE = 1 << 19 }; /* values to compare, up to which every cell lists all the others */

/* A cost is the bits of a double that is not negative. They order alike, and compare without a branch. */
#define NO_COST INT64_MAX

/* A cell's merge with one partner. The cost stands until either has absorbed another cell. */
typedef struct {
    int64_t cost;
    int32_t partner;
    int32_t absorbed; /* by the partner, when the cost was taken */
} offer;

typedef struct {
    int32_t into;     /* the cell that this one is part of */
    int32_t absorbed; /* how many merges it has survived */
    int32_t listed;   /* the offers in its list */
    int32_t visit;    /* the last that came upon it */
} cell_state;

/* A node of a tournament, which holds the cheaper of the two below it. The leaves are the cells. */
typedef struct {
    int64_t cost, cell;
} entrant;

typedef struct {
    int64_t cols, width;
    double *sizes; /* 0 once a cell is merged into another */
    float *means;
    cell_state *states;
    offer *lists; /* room for `width` in each cell's, the cheapest first */
    offer *found; /* one cell's partners */
    entrant *tournament;
    int64_t leaves;   /* a power of two. Node 1 is the winner. */
    int64_t isolated; /* cells that have merged with all that they list */
    int32_t visits;
} stage;

HB_VECTORISED static double distance_between(const float *a, const float *b, int64_t cols) {
    enum { LANES = 16 };
    double lanes[LANES] = {0}, sum = 0;
    int64_t c = 0;
    for (; c + LANES <= cols; c += LANES) {
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++) {
            const double difference = (double)a[c + lane] - b[c + lane];
            lanes[lane] += difference * difference;
        }
    }
    for (int lane = 0; c && lane < LANES / 4; lane++) {
        sum += (lanes[lane] + lanes[lane + 4]) + (lanes[lane + 8] + lanes[lane + 12]);
    }
    for (; c < cols; c++) {
        sum += ((double)a[c] - b[c]) * ((double)a[c] - b[c]);
    }
    return sum;
}

static int64_t cost_of(const stage *cells, int64_t cell, int64_t other, double distance) {
    const double own = cells->sizes[cell], theirs = cells->sizes[other],
                 cost = own * theirs / (own + theirs) * distance;
    int64_t bits;
    memcpy(&bits, &cost, sizeof bits);
    return bits;
}

/* Of equal costs, the lower cell's wins. */
static void enter(entrant *tournament, int64_t node, entrant own) {
    for (; node > 0; node >>= 1) {
        const entrant rival = tournament[node ^ 1];
        tournament[node] = own;
        own.cell ^= (own.cell ^ rival.cell) & -(int64_t)(rival.cost - (node & 1) < own.cost);
        own.cost = hb_min(own.cost, rival.cost);
    }
}

/* The place of the cheapest offer, or with a sign of -1 of the dearest. The lower partner is the cheaper. */
static inline int32_t extreme_of(const offer *offers, int32_t count, int sign) {
    int64_t least = INT64_MAX, chosen = INT64_MAX;
    for (int32_t i = 0; i < count; i++) {
        least = hb_min(least, sign * offers[i].cost);
    }
    for (int32_t i = 0; i < count; i++) {
        const int64_t key = (int64_t)sign * offers[i].partner * ((int64_t)1 << 31) + i;
        chosen = hb_min(chosen, sign * offers[i].cost == least ? key : INT64_MAX);
    }
    return (int32_t)(chosen & INT32_MAX);
}

/* Lists the cheapest of the offers found, and enters the cheapest of all. */
static void make_offer(stage *cells, int32_t cell, int32_t count) {
    offer *found = cells->found, *list = cells->lists + cell * cells->width;
    for (; count > cells->width; count--) {
        found[extreme_of(found, count, -1)] = found[count - 1];
    }
    if (count) {
        const int32_t cheapest = extreme_of(found, count, 1);
        memcpy(list, found, (size_t)count * sizeof *list);
        list[cheapest] = found[0];
        list[0] = found[cheapest];
    }
    cells->states[cell].listed = count;
    cells->isolated += count == 0;
    enter(cells->tournament, cells->leaves + cell, (entrant){count ? list->cost : NO_COST, cell});
}

static int32_t whole_of(const stage *cells, int32_t cell) {
    cell_state *states = cells->states;
    while (states[cell].into != cell) {
        cell = states[cell].into = states[states[cell].into].into;
    }
    return cell;
}

static bool stands(const stage *cells, offer made) {
    const cell_state *partner = &cells->states[made.partner];
    return (partner->into == made.partner) & (partner->absorbed == made.absorbed);
}

/* Adds to `found` the cells in one list that this visit has not seen yet. */
static int32_t gather_partners(stage *cells, int32_t lister, bool has_moved, int32_t count) {
    const offer *list = cells->lists + lister * cells->width;
    for (int32_t i = 0; i < cells->states[lister].listed; i++) {
        const int32_t other = whole_of(cells, list[i].partner);
        cell_state *state = &cells->states[other];
        cells->found[count] =
            (offer){!has_moved && stands(cells, list[i]) ? list[i].cost : NO_COST, other, state->absorbed};
        count += state->visit != cells->visits;
        state->visit = cells->visits;
    }
    return count;
}

/* The cell takes over the list of `absorbed`, unless that is itself, and keeps the cheapest of both. */
static void renew_offer(stage *cells, int32_t cell, int32_t absorbed) {
    const int64_t cols = cells->cols;
    cells->states[cell].visit = ++cells->visits;
    int32_t count = gather_partners(cells, cell, absorbed != cell, 0);
    count = absorbed != cell ? gather_partners(cells, absorbed, true, count) : count;
    for (const offer *made = cells->found; made < cells->found + count; made++) {
        for (int64_t c = 0; made->cost == NO_COST && c < hb_min(cols, PREFETCHED_COLS); c += LINE_COLS) {
            __builtin_prefetch(cells->means + made->partner * cols + c);
        }
    }
    for (offer *made = cells->found; made < cells->found + count; made++) {
        if (made->cost == NO_COST) {
            made->cost = cost_of(
                cells, cell, made->partner,
                distance_between(cells->means + cell * cols, cells->means + made->partner * cols, cols));
        }
    }
    make_offer(cells, cell, count);
}

HB_VECTORISED static void absorb(stage *cells, int32_t cell, int32_t partner) {
    float *own = cells->means + cell * cells->cols;
    const float *theirs = cells->means + partner * cells->cols;
    const double share = cells->sizes[partner] / (cells->sizes[cell] + cells->sizes[partner]);
#pragma omp simd
    for (int64_t c = 0; c < cells->cols; c++) {
        own[c] = (float)(own[c] + share * ((double)theirs[c] - own[c]));
    }
    cells->sizes[cell] += cells->sizes[partner];
    cells->sizes[partner] = 0;
    cells->states[partner].into = cell;
    cells->states[cell].absorbed++;
}

/* Merging never makes a third cell's offer cheaper, so stale offers can wait until they come up. An isolated
 * cell may have a cheap merge that no list shows, so the stage ends while there is still a merge left for
 * each. */
static void merge_cheapest(stage *cells, int64_t count, int64_t least, int64_t k) {
    while (cells->tournament[1].cost != NO_COST && count > least && count - k > cells->isolated) {
        const int32_t cell = (int32_t)cells->tournament[1].cell;
        const offer next = cells->lists[cell * cells->width];
        const bool merges = stands(cells, next);
        if (merges) {
            absorb(cells, cell, next.partner);
            enter(cells->tournament, cells->leaves + next.partner, (entrant){NO_COST, next.partner});
            count--;
        }
        renew_offer(cells, cell, merges ? next.partner : cell);
    }
}

static void list_all_others(stage *cells, int64_t count) {
    const int64_t cols = cells->cols;
    for (int32_t cell = 0; cell < count; cell++) {
        for (int32_t i = 0; i < cells->width; i++) {
            const int32_t other = i + (i >= cell);
            const double distance =
                distance_between(cells->means + cell * cols, cells->means + other * cols, cols);
            cells->found[i] = (offer){cost_of(cells, cell, other, distance), other, 0};
        }
        make_offer(cells, cell, (int32_t)cells->width);
    }
}

static hb_status list_nearest(const hb_cell_source *source, stage *cells, int64_t count) {
    HB_SCOPED_ARENA(scratch);
    int64_t *others;
    double *distances;
    HB_TRY(HB_NEW(&scratch, others, count * LISTED));
    HB_TRY(HB_NEW(&scratch, distances, count * LISTED));
    HB_TRY(source->find_neighbours(source->state, cells->means, count, LISTED, others, distances));
    for (int32_t cell = 0; cell < count; cell++, others += LISTED, distances += LISTED) {
        for (int i = 0; i < LISTED; i++) {
            cells->found[i] = (offer){cost_of(cells, cell, others[i], distances[i]), (int32_t)others[i], 0};
        }
        make_offer(cells, cell, LISTED);
    }
    return HB_OK;
}

static hb_status open_stage(hb_arena *arena, int64_t count, stage *cells) {
    for (cells->leaves = 1; cells->leaves < count;) {
        cells->leaves *= 2;
    }
    HB_TRY(HB_NEW(arena, cells->states, count));
    HB_TRY(HB_NEW(arena, cells->lists, count * cells->width));
    HB_TRY(HB_NEW(arena, cells->found, 2 * cells->width + 1));
    HB_TRY(HB_NEW(arena, cells->tournament, 2 * cells->leaves));
    for (int32_t cell = 0; cell < count; cell++) {
        cells->states[cell].into = cell;
    }
    for (int64_t node = 0; node < 2 * cells->leaves; node++) {
        cells->tournament[node].cost = NO_COST;
    }
    return HB_OK;
}

static int64_t drop_empty(double *sizes, float *means, int64_t count, int64_t cols) {
    int64_t kept = 0;
    for (int64_t cell = 0; cell < count; cell++) {
        if (sizes[cell] > 0) {
            sizes[kept] = sizes[cell];
            memmove(means + kept++ * cols, means + cell * cols, (size_t)cols * sizeof *means);
        }
    }
    return kept;
}

hb_status hb_ward_merge(const hb_cell_source *source, double *sizes, float *means, int64_t count, int64_t k) {
    while (count > k) {
        const bool complete = count <= LISTED + 1 || count * count <= SMALL_STAGE / (source->cols + 16);
        HB_SCOPED_ARENA(scratch);
        stage cells = {
            .cols = source->cols, .width = complete ? count - 1 : LISTED, .sizes = sizes, .means = means};
        HB_TRY(open_stage(&scratch, count, &cells));
        if (complete) {
            list_all_others(&cells, count);
        } else {
            HB_TRY(list_nearest(source, &cells, count));
        }
        merge_cheapest(&cells, count, complete ? k : hb_max(k, count / 3), k);
        count = drop_empty(sizes, means, count, source->cols);
    }
    return HB_OK;
}
