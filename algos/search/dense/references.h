/* The references as the product meets them, and the kernels of the dense search. Private to algos/search/.
 *
 * The filter's errors grow with a row's distance from the centre, so one centre cannot serve tight clusters.
 * A *zone* is a ball around such a cluster, with a frame of its own. Each query belongs to the first zone
 * that holds it, or else to zone 0, which is all of space.
 *
 * Each zone has a *list* of references, packed in its frame. If a zone holds as many references as a query
 * wants, its queries' nearest lie within three radii of its centre, and it lists only those. If it does not,
 * it lists all the references where it has the room, and otherwise leaves its queries to zone 0. */
#pragma once

#include "algos/search/dense/filter.h"
#include "algos/search/search.h"

HB_BEGIN_C

enum { HB_MOST_ZONES = 256 };

#define HB_LISTED_RADII 3.1f /* the tenth covers float32's errors in a distance */

/* The frame holds a value x as x * scale - shift[column]. */
typedef struct hb_zone {
    float scale;         /* a power of two. For centres it is no less than zone 0's. */
    float radius;        /* in the frame */
    int32_t first, room; /* its list's positions */
} hb_zone;

/* What preparing the references found out about a zone. It starts as zeros. */
typedef struct hb_zone_stats {
    int32_t held, listed;    /* the references within one radius, and within HB_LISTED_RADII */
    float longest, rounding; /* as in hb_filter */
    float largest_move;      /* of any centre; kept in zone 0 */
    int32_t noted;           /* on CUDA: the blocks that have raised it */
} hb_zone_stats;

/* Of identical references, only the first `wanted` can be in an answer. */
typedef enum { HB_NO_COPY, HB_SPARE_COPY, HB_LAST_NEEDED_COPY } hb_copy_role;

HB_INLINE bool hb_is_spare(const hb_references *set, int64_t reference) {
    return set->copies && set->copies[reference] == HB_SPARE_COPY;
}

/* Where only the copies of common rows are looked for, the roles are followed by that step's own memory. */
enum { HB_COMMON_TABLE_BYTES = 8 << 10 };

/* Shifts are padded with zeros. */
HB_INLINE int64_t hb_shift_stride(int64_t cols) {
    return hb_round_up(cols, 32);
}

HB_INLINE const float *hb_shift_of(const hb_frame *frame, int zone) {
    return frame->shifts + zone * hb_shift_stride(frame->cols);
}

HB_INLINE bool hb_lists_few(const hb_references *set, int zone) {
    return zone > 0 && set->stats[zone].held >= set->wanted &&
           set->stats[zone].listed <= set->frame.zones[zone].room;
}

/* 0 for a zone that leaves its queries to zone 0. */
HB_INLINE int32_t hb_list_length(const hb_references *set, int zone) {
    return hb_lists_few(set, zone)                                  ? set->stats[zone].listed
           : zone == 0 || set->frame.zones[zone].room >= set->count ? (int32_t)set->count
                                                                    : 0;
}

HB_INLINE int hb_zone_of_position(const hb_frame *frame, int64_t position) {
    int zone = 0;
    for (int half = frame->zone_count > 1 ? HB_MOST_ZONES / 2 : 0; half > 0; half /= 2) {
        zone += zone + half < frame->zone_count && frame->zones[zone + half].first <= position ? half : 0;
    }
    return zone;
}

/* A step near count / golden ratio that shares no factor with count. */
int64_t hb_scattering_step(int64_t count);

/* The step scatters the rows, so that any run of places is a fair sample, even of sorted data. */
HB_INLINE int32_t hb_scattered(const hb_references *set, int64_t place) {
    return (int32_t)((uint64_t)place * (uint64_t)set->step % (uint64_t)set->count);
}

HB_INLINE hb_filter hb_filter_of(const hb_references *set, int zone, hb_errors errors, hb_traits query) {
    const hb_filter filter = {errors, query, set->stats[zone].longest, set->stats[zone].rounding};
    return filter;
}

/* The threshold that passes what is no farther than a squared distance in the data's own units. */
HB_INLINE float hb_threshold_in_data(const hb_filter *filter, const hb_zone *zone, double distance) {
    return hb_threshold_within(filter, (float)(sqrt(distance) * zone->scale) * HB_ROUND_UP + FLT_MIN);
}

/* Hamerly's bound. A row keeps its centre until that centre and its fastest rival have together moved by the
 * row's *lead*: its distance to the second nearest less that to the nearest. A centre's *drift* sums such
 * moves, in zone 0's units, and a row's *expiry* is the drift at which its lead is used up. No lead counts as
 * more than HB_LONGEST_LEAD, so no move has to either. */
#define HB_LONGEST_LEAD 256.0f

HB_INLINE bool hb_label_stands(const hb_references *centres, int32_t nearest, float expiry) {
    return expiry > centres->drift[nearest];
}

/* No centre that the zone's list leaves out is nearer to the zone's middle than this. */
HB_INLINE float hb_reach(const hb_references *centres, int zone) {
    return hb_lists_few(centres, zone) ? 3 * centres->frame.zones[zone].radius : INFINITY;
}

/* How much nearer the best centre is than any other, in the zone's scale, or NaN if nothing bounds that.
 * `best` and `second` are the two least estimates in the zone's list. */
HB_BOUND float hb_lead(const hb_filter *filter, float reach, float best, float second) {
    const float own = hb_farthest(filter, best), horizon = own + HB_LONGEST_LEAD;
    const float rival = hb_lesser(hb_closest(filter, hb_lesser(second, 0.5f * horizon * horizon)),
                                  reach - hb_query_length(filter) - filter->query.rounding);
    return hb_either(own == INFINITY, NAN, hb_lesser(rival - own * HB_ROUND_UP, HB_LONGEST_LEAD));
}

/* Turns a length in the zone's scale into one in zone 0's. */
HB_INLINE float hb_unmagnified(const hb_references *centres, int zone) {
    return zone ? centres->frame.zones[0].scale / centres->frame.zones[zone].scale : 1;
}

HB_INLINE float hb_expiry_after(const hb_references *centres, int zone, int32_t nearest, float lead) {
    if (!centres->drift || lead != lead || (centres->copies && centres->copies[nearest] != HB_NO_COPY)) {
        return 0;
    }
    return (centres->drift[nearest] + lead * hb_unmagnified(centres, zone)) * HB_ROUND_DOWN;
}

HB_INLINE float hb_expiry(const hb_references *centres, int zone, const hb_filter *filter, int32_t nearest,
                          float best, float second) {
    return hb_expiry_after(centres, zone, nearest, hb_lead(filter, hb_reach(centres, zone), best, second));
}

/* A centre's move as drift, from its squared length. NaN stands for a centre that has come or gone. */
HB_INLINE float hb_move_of(const hb_references *centres, double squared) {
    const float move = (float)(sqrt(squared) * centres->frame.zones[0].scale) * HB_ROUND_UP;
    return squared == 0 ? 0 : move < HB_LONGEST_LEAD ? move + FLT_MIN : HB_LONGEST_LEAD;
}

HB_INLINE float hb_drifted(float drift, float move) {
    return move > 0 ? (drift + move) * HB_ROUND_UP : drift;
}

typedef struct {
    hb_references centres;
    int64_t reserved; /* centres that there is room for */
    double *previous; /* the first value of a centre that was not in use is NaN */
} hb_move_note;

/* What CUDA needs to choose a zone's frame itself. */
enum { HB_CENTRING_ROWS = 16 };

typedef struct {
    int32_t count, places[HB_CENTRING_ROWS]; /* some of its rows, as for hb_scattered */
    float most_radius;                       /* in the data's own units */
    int32_t first, room;                     /* as in hb_zone */
} hb_crowd;

typedef struct {
    hb_references references;
    const hb_crowd *crowds; /* for the zones after the first */
} hb_centring;

/* A search, as far as it decides how the references are best held. */
typedef struct {
    hb_rows *typical; /* its rows `first` to before `first + count` show what the data is like */
    int64_t first, count;
    int64_t queries, references, wanted;
    bool centres; /* the references will change many times, and the queries never */
    bool split;   /* with one zone, the product would be the finer one of cuda/split.cuh */
} hb_workload;

/* Chooses the zones, and makes room for the lists. The set starts as zeros, but for its values, `first`,
 * `count` and `step`. Those of centres may be set later. */
hb_status hb_references_open(hb_exec *exec, const hb_workload *workload, hb_references *set);

/* The same on CUDA without a survey, for a set that has its float32 values. There is then only zone 0, or no
 * zone at all for a filter that needs no frame. */
hb_status hb_references_open_unsurveyed(hb_exec *exec, int64_t queries, bool framed, hb_references *set);

void hb_references_close(hb_exec *exec, hb_references *set);

/* Fills the lists. `note`, unless NULL, also has the centres' moves added to their drift. */
hb_status hb_references_prepare(hb_exec *exec, hb_references *set, const hb_move_note *note);

/* The most scratch that any step of a search needs for each reference. */
enum { HB_SCRATCH_PER_REFERENCE = 24 };

/* The device bytes that a position takes. */
int64_t hb_position_bytes(const hb_exec *exec, int64_t cols);

void hb_declare_product(hb_exec *exec, int64_t queries, const hb_references *set);

typedef struct {
    hb_references references;
    int64_t k;
    bool others;
    bool first_block;         /* the lists of neighbours hold nothing yet */
    int threads;              /* on the host: how many share the references, for want of queries to share */
    int64_t spare_candidates; /* on CUDA: room for so many beyond each query's usual share */
    bool symmetric;           /* on CUDA: one tile holds the queries, and they are the references */
    bool bundled;             /* on CUDA: the scratch has room for cuda/bundles.cuh */
    int *unfinished; /* on CUDA: if set, counts the queries that need a second attempt, and they get none */

    /* On CUDA: unless this flag on the host is NULL, the kernel sets it and gives up if more than so many
     * references pass the filter beyond those that are wanted. */
    bool *abandoned;
    int64_t most_excess;
} hb_neighbour_arguments;

enum { HB_SEARCH_INDICES = HB_SEARCH_QUERIES + 1, HB_SEARCH_DISTANCES };

/* The host's kernels. Those that prepare the references take their hb_references, or an hb_move_note. */
void hb_note_moves_on_host(const hb_tile *tile, const void *arguments);
void hb_add_largest_move_on_host(const hb_tile *tile, const void *arguments);
void hb_find_copies_on_host(const hb_tile *tile, const void *references);
void hb_enlist_on_host(const hb_tile *tile, const void *references);
void hb_pack_references_on_host(const hb_tile *tile, const void *references);
void hb_neighbours_on_host(const hb_tile *tile, const void *arguments);
int64_t hb_copies_scratch_on_host(int64_t references);
void hb_plan_nearest_on_host(const hb_references *centres, hb_pass *pass);
void hb_plan_neighbours_on_host(hb_neighbour_arguments *arguments, int64_t queries, int threads,
                                hb_pass *pass);

/* A row's squared distance from a zone's centre in its frame, or infinity once that is seen to exceed `most`.
 */
float hb_distance_in_frame(const float *row, const float *shift, float scale, int64_t cols, float most);

/* On CUDA, a packed row is float16, in steps of 16 columns. The last six columns carry the norms. Lists come
 * in whole tiles. */
enum { HB_STEP_COLS = 16, HB_NORM_COLS = 6, HB_TILE_REFERENCES = 128 };

HB_INLINE int64_t hb_steps_of(int64_t cols) {
    return hb_divide_up(cols + HB_NORM_COLS, HB_STEP_COLS);
}

/* Wider queries do not fit in shared memory. They are read over and over, so they start on whole lines. */
enum { HB_MOST_HELD_STEPS = 20 };

HB_INLINE int64_t hb_query_steps(int64_t cols) {
    return hb_round_up(hb_steps_of(cols), hb_steps_of(cols) > HB_MOST_HELD_STEPS ? 4 : 1);
}

/* The limits of `few` in hb_references: the steps of a narrow row, those of all narrow centres together, and
 * the number of wider centres. */
enum { HB_FEW_STEPS = 4, HB_FEW_CENTRE_STEPS = 512, HB_FEW_WIDE_CENTRES = 32 };

/* Tensor cores truncate as they add, so each column may cost 2^-23 of the largest sum. The last step does the
 * same to the norms, which are themselves good to 2^-20. They align a subnormal factor as if it were 2^-14.
 */
HB_INLINE hb_errors hb_cuda_errors(int64_t cols) {
    const float product = (float)(cols + 2) * 0x1p-23f, norms = 36 * 0x1p-23f + 0x1p-13f * product;
    const hb_errors errors = {product, norms, norms, 0x1p-24f * sqrtf((float)cols), 32768};
    return errors;
}

/* On CUDA, rows count as wide from so many columns on. The scan takes them a chunk at a time. */
enum { HB_WIDE_COLS = 128, HB_CHUNK_COLS = 64 };

/* It sums each chunk's products and squares by themselves, and then adds those sums with rounding. */
HB_INLINE hb_errors hb_chunked_errors(int64_t cols) {
    const float chunks = (float)hb_divide_up(cols, HB_CHUNK_COLS) * 0x1.1p-24f;
    hb_errors errors = hb_cuda_errors(cols);
    errors.product = hb_cuda_errors(HB_CHUNK_COLS).product + chunks;
    errors.norms += 0.5f * HB_CHUNK_COLS * 0x1.1p-24f + chunks;
    return errors;
}

/* CUDA's kernels. Those that prepare the references do it all in one call, whatever the tile. */
hb_status hb_note_moves_on_cuda(const hb_tile *tile, const void *arguments);
hb_status hb_centre_frames_on_cuda(const hb_tile *tile, const void *arguments);
hb_status hb_find_copies_on_cuda(const hb_tile *tile, const void *references);
hb_status hb_find_common_copies_on_cuda(const hb_tile *tile, const void *references);
hb_status hb_enlist_on_cuda(const hb_tile *tile, const void *references);
hb_status hb_pack_references_on_cuda(const hb_tile *tile, const void *references);
hb_status hb_neighbours_on_cuda(const hb_tile *tile, const void *arguments);
int64_t hb_copies_scratch_on_cuda(int64_t references);
void hb_plan_nearest_on_cuda(const hb_references *centres, hb_pass *pass);
void hb_plan_neighbours_on_cuda(hb_neighbour_arguments *arguments, int64_t queries, int64_t room,
                                hb_pass *pass);

/* On CUDA, short lists in few columns can come from a tree of boxes. `pass` has the search's operands. If the
 * data does not suit a tree, the lists are left as they were. */
enum { HB_TREE_COLS = 4, HB_TREE_NEIGHBOURS = 32 };

hb_status hb_search_tree(hb_exec *exec, const hb_neighbour_arguments *search, hb_pass pass, bool *searched);

HB_END_C
