/* The filter's product on the host. Private to algos/search/.
 *
 * A row in the frame is stretched to the length HB_LENGTH and rounded to int16, and keeps the `unit` that
 * undoes the stretch. Two such rows multiply exactly in 32 bits, at twice the rate of float32.
 *
 * Vectors run across queries, and references are broadcast. So a query's leaders or threshold are one lane of
 * a register, and scores are consumed where they are made. */
#pragma once

#include "algos/search/dense/filter.h"

#define HB_LENGTH 32000.0f

/* Adding this to a float leaves the nearest integer in its low bits. */
#define HB_ROUNDER 0x1.8p23f

/* Added to a squared norm, so that a row at the centre has a length to stretch. */
#define HB_LEAST_NORM 1e-30f

/* References are packed in groups: for each pair of columns a word from each, then their units. Positions
 * after the last reference have a bias of minus infinity. */
enum { HB_GROUP_REFERENCES = 6, HB_PANEL_QUERIES = 64, HB_MOST_LANES = 16 };

static inline int64_t hb_column_pairs(int64_t cols) {
    return (cols + 1) / 2;
}

static inline int64_t hb_host_packed_bytes(int64_t cols) {
    return (hb_column_pairs(cols) + 1) * (int64_t)sizeof(int32_t);
}

/* Rounding moves a row by at most √cols / 2, a share r of its length, and so a product by at most
 * (2r + r²)|x||y|. The rest covers float32's errors: in the norm, in centring, stretching and scoring, and in
 * rounding a threshold. */
static inline float hb_slack_share(int64_t cols) {
    const float r = sqrtf((float)cols) / (2 * HB_LENGTH);
    return r + r * r + (0.75f * (float)cols + 24) * 0x1p-24f;
}

static inline hb_bounds hb_host_bounds(float norm_squared, float slack_share) {
    return hb_bounds_of(norm_squared, slack_share * norm_squared, norm_squared >= HB_CLAMP * HB_CLAMP);
}

/* Up to HB_PANEL_QUERIES queries. The caller sets all but the units and norms. */
typedef struct {
    _Alignas(64) float units[HB_PANEL_QUERIES];
    float norms[HB_PANEL_QUERIES];      /* squared */
    float thresholds[HB_PANEL_QUERIES]; /* for `sift`, after `pack` */
    const float *rows[HB_PANEL_QUERIES];
    int64_t count;
    void *packed; /* hb_panel_bytes, on a 64-byte line */
} hb_panel;

static inline int64_t hb_panel_bytes(int64_t cols) {
    return HB_PANEL_QUERIES * hb_column_pairs(cols) * (int64_t)sizeof(int32_t);
}

static inline int64_t hb_staging_bytes(int64_t cols) {
    return HB_MOST_LANES * 2 * hb_column_pairs(cols) * (int64_t)sizeof(float);
}

typedef struct {
    _Alignas(64) float best[HB_PANEL_QUERIES];
    float second[HB_PANEL_QUERIES];
    int32_t nearest[HB_PANEL_QUERIES];
} hb_leaders;

/* Takes a reference that has reached the threshold of a panel's query, and may raise that threshold. */
typedef void hb_admit(void *context, int64_t query, int64_t position, float score);

typedef struct {
    void (*pack)(const hb_frame *frame, hb_panel *panel, void *staging);
    /* Each query's two best scores, and the best one's position. Meanwhile it fetches the rows that follow.
     */
    void (*lead)(const hb_references *set, const hb_panel *panel, hb_leaders *leaders);
    /* Goes through the positions from `first`, which starts a group, to before `end`. */
    void (*sift)(const hb_references *set, int64_t first, int64_t end, const hb_panel *panel, hb_admit *admit,
                 void *context);
} hb_product;

extern const hb_product hb_product_4, hb_product_8, hb_product_16;

/* The widest form that this processor runs, of at most so many lanes. */
const hb_product *hb_host_product(int most_lanes);

/* Starts to fetch a float32 reference's values: scattered rows are beyond the processor's own foresight. */
void hb_prefetch_reference(const hb_references *set, int64_t position);

/* A squared distance summed in vectors, which is several times faster than the definition's order. */
double hb_quick_distance(const hb_references *references, const float *query, int64_t reference);

/* Whether the first distance is the larger in whatever order each is summed. */
static inline bool hb_surely_farther(double distance, double other, int64_t cols) {
    return distance > other * (1 + (double)cols * 0x1p-50) + 1e-300;
}
