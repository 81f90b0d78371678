/* Cells merge only with their listed neighbours, the cheapest pair first. Lists go stale as cells merge, so
 * this goes in stages, each with fresh lists. Every sum has a fixed order, so that all ranks merge alike. */
#include "algos/kmeans/ward.h"
#include "algos/checking.h"
#include "algos/kmeans/candidates.h"
#include "core/arena.h"
#include "variants/vectors.h"

enum { LISTED = 8 };
enum { SMALL_STAGE = 1 << 19 }; /* values to compare, up to which every cell lists all the others */

typedef struct {
    double cost;
    int32_t cell, partner;
    double partner_size; /* when the cost was taken: it grows if the partner has merged since */
} offer;

typedef struct {
    int64_t cols, width;
    double *sizes; /* 0 once a cell is merged into another */
    float *means;
    int32_t *into;            /* the cell that each is part of */
    int64_t *lists;           /* `width` neighbours for each cell, ended early by -1 */
    int64_t *seen, visits;    /* for each cell, the last visit that came upon it */
    offer *found, *heap;      /* a cell's partners; each cell's cheapest */
    int64_t offers, isolated; /* in the heap; cells that have merged with all that they list */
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

static bool is_cheaper(offer a, offer b) {
    return a.cost < b.cost ||
           (a.cost == b.cost && (a.cell != b.cell ? a.cell < b.cell : a.partner < b.partner));
}

static void push(stage *cells, offer added) {
    int64_t place = cells->offers++;
    for (; place > 0 && is_cheaper(added, cells->heap[(place - 1) / 2]); place = (place - 1) / 2) {
        cells->heap[place] = cells->heap[(place - 1) / 2];
    }
    cells->heap[place] = added;
}

static offer pop(stage *cells) {
    const offer cheapest = cells->heap[0], last = cells->heap[--cells->offers];
    int64_t place = 0;
    for (int64_t child; (child = 2 * place + 1) < cells->offers; place = child) {
        child += child + 1 < cells->offers && is_cheaper(cells->heap[child + 1], cells->heap[child]);
        if (!is_cheaper(cells->heap[child], last)) {
            break;
        }
        cells->heap[place] = cells->heap[child];
    }
    cells->heap[place] = last;
    return cheapest;
}

static int32_t whole_of(const stage *cells, int64_t part) {
    int32_t cell = (int32_t)part;
    while (cells->into[cell] != cell) {
        cell = cells->into[cell] = cells->into[cells->into[cell]];
    }
    return cell;
}

/* Adds to `found` the cells in one list that this visit has not seen yet. */
static int64_t weigh_list(stage *cells, int32_t cell, int32_t lister, int64_t count) {
    const int64_t *list = cells->lists + lister * cells->width, cols = cells->cols;
    for (int64_t i = 0; i < cells->width && list[i] >= 0; i++) {
        const int32_t other = whole_of(cells, list[i]);
        if (cells->seen[other] != cells->visits) {
            cells->seen[other] = cells->visits;
            const double own = cells->sizes[cell], theirs = cells->sizes[other],
                         distance =
                             distance_between(cells->means + cell * cols, cells->means + other * cols, cols);
            cells->found[count++] = (offer){own * theirs / (own + theirs) * distance, cell, other, theirs};
        }
    }
    return count;
}

/* Offers the cell's cheapest merge. It takes over the list of `absorbed`, and keeps the cheapest of both. */
static void make_offer(stage *cells, int32_t cell, int32_t absorbed) {
    offer *found = cells->found;
    cells->seen[cell] = ++cells->visits;
    int64_t count = weigh_list(cells, cell, absorbed, weigh_list(cells, cell, cell, 0)), cheapest = 0;
    while (count > cells->width) {
        int64_t dearest = 0;
        for (int64_t i = 1; i < count; i++) {
            dearest = is_cheaper(found[dearest], found[i]) ? i : dearest;
        }
        found[dearest] = found[--count];
    }
    for (int64_t i = 0; i < cells->width; i++) {
        cells->lists[cell * cells->width + i] = i < count ? found[i].partner : -1;
        cheapest = i < count && is_cheaper(found[i], found[cheapest]) ? i : cheapest;
    }
    if (count) {
        push(cells, found[cheapest]);
    } else {
        cells->isolated++;
    }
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
    cells->into[partner] = cell;
}

/* Merging never makes a third cell's offer cheaper, so stale offers can wait until they come up. An isolated
 * cell may have a cheap merge that no list shows, so the stage ends while there is still a merge left for
 * each. */
static void merge_cheapest(stage *cells, int64_t count, int64_t least, int64_t k) {
    for (int32_t cell = 0; cell < count; cell++) {
        cells->into[cell] = cell;
    }
    for (int32_t cell = 0; cell < count; cell++) {
        make_offer(cells, cell, cell);
    }
    while (cells->offers && count > least && count - k > cells->isolated) {
        const offer next = pop(cells);
        if (cells->sizes[next.cell] == 0) {
            continue;
        }
        const bool stands = cells->sizes[next.partner] == next.partner_size;
        if (stands) {
            absorb(cells, next.cell, next.partner);
            count--;
        }
        make_offer(cells, next.cell, stands ? next.partner : next.cell);
    }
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
        HB_TRY(HB_NEW(&scratch, cells.into, count));
        HB_TRY(HB_NEW(&scratch, cells.lists, count * cells.width));
        HB_TRY(HB_NEW(&scratch, cells.seen, count));
        HB_TRY(HB_NEW(&scratch, cells.found, 2 * cells.width));
        HB_TRY(HB_NEW(&scratch, cells.heap, count));
        for (int64_t i = 0; complete && i < count * cells.width; i++) {
            cells.lists[i] = (i / cells.width + 1 + i % cells.width) % count;
        }
        if (!complete) {
            HB_TRY(source->find_neighbours(source->state, means, count, cells.width, cells.lists));
        }
        merge_cheapest(&cells, count, complete ? k : hb_max(k, count / 3), k);
        count = drop_empty(sizes, means, count, source->cols);
    }
    return HB_OK;
}

/* Keeps one of each set of equal rows, at the front, and returns how many. `table` has twice as many slots.
 */
static int64_t drop_repeats(float *rows, int64_t count, int64_t cols, int64_t *table) {
    const size_t bytes = (size_t)cols * sizeof *rows;
    int64_t kept = 0;
    memset(table, -1, (size_t)(2 * count) * sizeof *table);
    for (float *row = rows; row < rows + count * cols; row += cols) {
        for (int64_t c = 0; c < cols; c++) {
            row[c] += 0.0f; /* makes -0 the same bits as 0 */
        }
        int64_t slot = (int64_t)((hb_hash(row, (int64_t)bytes) >> 1) % (uint64_t)(2 * count));
        while (table[slot] >= 0 && memcmp(rows + table[slot] * cols, row, bytes) != 0) {
            slot = (slot + 1) % (2 * count);
        }
        if (table[slot] < 0) {
            table[slot] = kept;
            memmove(rows + kept++ * cols, row, bytes);
        }
    }
    return kept;
}

/* Only rows that differ from every candidate enter a draw, so an empty batch means that there are no more. */
static hb_status draw_candidates(const hb_cell_source *source, int64_t k, uint64_t seed, float *candidates,
                                 int64_t *count) {
    const int64_t places = hb_batch_places(k);
    HB_SCOPED_ARENA(scratch);
    int64_t *rows, *table, drawn = hb_min(places, source->rows);
    uint64_t *entries;
    HB_TRY(HB_NEW(&scratch, rows, places));
    HB_TRY(HB_NEW(&scratch, table, 2 * places));
    HB_TRY(HB_NEW(&scratch, entries, places));
    for (int64_t i = 0; i < drawn; i++) {
        const double within = hb_random_uniform(hb_random_draw(seed, HB_RANDOM_ALGORITHM, 0, (uint64_t)i), 0);
        rows[i] =
            hb_min((int64_t)(((double)i + within) / (double)drawn * (double)source->rows), source->rows - 1);
    }
    *count = 0;
    for (uint32_t round = 1; drawn && (round <= HB_BATCHES || *count < k); round++) {
        float *batch = candidates + *count * source->cols;
        HB_TRY(source->fetch(source->state, rows, drawn, batch));
        const int64_t different = drop_repeats(batch, drawn, source->cols, table);
        HB_TRY(source->draw(source->state, batch, *count, different, round, entries));
        *count += different;
        drawn = 0;
        for (int64_t place = 0; place < places; place++) {
            rows[drawn] = (int64_t)(entries[place] & HB_ENTRY_ROW_MASK);
            drawn += entries[place] != 0;
        }
    }
    return HB_OK;
}

hb_status hb_ward_start(const hb_cell_source *source, int64_t k, uint64_t seed, float *centres) {
    const int64_t cols = source->cols, most = hb_min(HB_BATCHES * hb_batch_places(k), 2 * source->rows);
    HB_SCOPED_ARENA(scratch);
    float *means;
    double *sizes;
    int64_t count;
    HB_TRY(HB_NEW(&scratch, means, most * cols));
    HB_TRY(HB_NEW(&scratch, sizes, most));
    HB_TRY(draw_candidates(source, k, seed, means, &count));
    HB_TRY(source->measure(source->state, count, sizes, means));
    HB_TRY(hb_ward_merge(source, sizes, means, count, k));
    for (int64_t centre = 0; centre < k; centre++) { /* with too few different rows, the last one repeats */
        memcpy(centres + centre * cols, means + hb_min(centre, count - 1) * cols,
               (size_t)cols * sizeof *means);
    }
    return HB_OK;
}
