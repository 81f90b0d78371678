/* The filter's product on the host. Private to algos/search/.
 *
 * Vectors run across queries, and references are broadcast. So a query's leaders or threshold are one lane of
 * a register, and results are consumed where they are made. A result is a *score*, x'·y' - |y'|²/2: the
 * query's half norm less the estimate. */
#pragma once

#include "algos/search/dense/references.h"

enum { HB_PANEL_QUERIES = 64, HB_MOST_LANES = 16, HB_PADDED_COLS = 32 };

#define HB_HOST_LIMIT 0x1p40f /* values in a frame are clamped to it */

/* Up to HB_PANEL_QUERIES queries of one zone. The caller sets the rows, `count`, `packed` and the thresholds.
 */
typedef struct {
    _Alignas(64) float units[HB_PANEL_QUERIES];
    float norms[HB_PANEL_QUERIES], residuals[HB_PANEL_QUERIES]; /* |x'|² and |x - x'|² */
    float least_scores[HB_PANEL_QUERIES];                       /* for `sift`: see hb_set_panel_threshold */
    const float *rows[HB_PANEL_QUERIES];
    int64_t count;
    void *packed; /* hb_panel_bytes, on a 64-byte line */
} hb_panel;

HB_BOUND float hb_estimate_of(const hb_panel *panel, int64_t query, float score) {
    const float estimate = 0.5f * panel->norms[query] - score;
    return hb_either(estimate > 0, estimate, 0);
}

static inline void hb_set_panel_threshold(hb_panel *panel, int64_t query, float threshold) {
    panel->least_scores[query] = 0.5f * panel->norms[query] - threshold;
}

static inline int64_t hb_staged_row_bytes(int64_t cols) {
    return hb_round_up(cols, HB_PADDED_COLS) * (int64_t)sizeof(float);
}

static inline int64_t hb_panel_bytes(int64_t cols) {
    return HB_PANEL_QUERIES * hb_staged_row_bytes(cols) / 2;
}

static inline int64_t hb_staging_bytes(int64_t cols) {
    return HB_MOST_LANES * hb_staged_row_bytes(cols);
}

/* Positions of one list, from `first`, which starts a group, to before `end`. */
typedef struct {
    const void *packed;
    int64_t cols, first, end;
} hb_positions;

typedef struct {
    _Alignas(64) float best[HB_PANEL_QUERIES];
    float second[HB_PANEL_QUERIES];
    int32_t position[HB_PANEL_QUERIES];
} hb_leaders;

/* The rows of the next panel. */
typedef struct {
    const float *values;
    const int32_t *rows;
    int64_t count;
} hb_upcoming;

/* Takes a reference that has passed the threshold of a panel's query, and may lower that threshold. */
typedef void hb_admit(void *context, int64_t query, int64_t position, float estimate);

typedef struct {
    int64_t group; /* references that are packed together */
    int64_t (*packed_bytes)(int64_t cols);
    hb_errors (*errors)(int64_t cols);
    float (*usual_rounding)(int64_t cols);
    /* Takes a row in the frame, with zeros up to hb_staged_row_bytes, and may overwrite it. One that is not
     * `real` passes no threshold. */
    hb_traits (*pack_reference)(float *values, int64_t cols, bool real, void *packed, int64_t position);
    void (*pack)(const hb_frame *frame, int zone, hb_panel *panel, void *staging);
    /* Each query's two best scores, and the best one's position. Meanwhile it fetches the upcoming rows. */
    void (*lead)(hb_positions list, const hb_panel *panel, hb_upcoming upcoming, hb_leaders *leaders);
    void (*sift)(hb_positions list, const hb_panel *panel, hb_admit *admit, void *context);
} hb_product;

/* The forms of the product, from the slowest: portable C, AVX2, AVX-512 with VNNI, and AMX. */
extern const hb_product hb_product_4, hb_product_8, hb_product_16, hb_product_amx;
enum { HB_PORTABLE_FORM, HB_AVX2_FORM, HB_AVX512_FORM, HB_AMX_FORM, HB_FORMS };

/* NULL if this processor cannot run the form. */
const hb_product *hb_product_form(int form);

/* The fastest for so many references of this width. */
const hb_product *hb_host_product(int64_t cols, int64_t references);

/* The one that a set was opened for. */
static inline const hb_product *hb_product_of(const hb_references *set) {
    return hb_host_product(set->frame.cols, set->frame.zones[0].room);
}

static inline hb_positions hb_positions_of(const hb_references *set, int zone) {
    const int64_t first = set->frame.zones[zone].first;
    return (hb_positions){set->packed, set->frame.cols, first, first + hb_list_length(set, zone)};
}

static inline hb_filter hb_panel_filter(const hb_references *set, int zone, hb_errors errors,
                                        const hb_panel *panel, int64_t query) {
    return hb_filter_of(set, zone, errors,
                        hb_traits_from(panel->norms[query], panel->residuals[query], set->frame.cols));
}

/* lists.c */

uint8_t hb_zone_of_query(const hb_references *set, const float *query);

/* Sorts rows by their zones. Zone z's end up from starts[z] to before starts[z + 1]. */
void hb_sort_by_zone(const hb_frame *frame, const uint8_t *zones, const int32_t *rows, int64_t count,
                     int32_t *sorted, int32_t *starts);

/* distances.c */

/* Starts to fetch a float32 reference's values: scattered rows are beyond the processor's own foresight. */
void hb_prefetch_reference(const hb_references *set, int64_t reference);

/* A squared distance as it is defined. */
double hb_direct_distance(const hb_references *set, const float *query, int64_t reference);

/* The same for several float32 references side by side, which takes hardly longer. */
enum { HB_MEASURED_AT_ONCE = 4 };
void hb_direct_distances(const hb_references *set, const float *query, const int32_t *references,
                         double *distances);

/* A squared distance summed in vectors, which is several times faster than the definition's order. */
double hb_quick_distance(const hb_references *set, const float *query, int64_t reference);

static inline void hb_count_measured(const hb_references *set, int64_t pairs) {
    if (set->measured) {
        __atomic_fetch_add(set->measured, pairs, __ATOMIC_RELAXED);
    }
}
