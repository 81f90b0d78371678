/* The bounds that let an inexact product rule references out. Private to algos/search/.
 *
 * A query x and a reference y are put in one frame and rounded, to x' and y'. The product gives an *estimate*
 * of half their squared distance, |x'|²/2 + |y'|²/2 - x'·y'. It errs in two ways:
 *
 * - The arithmetic is off by a small share of the rows' squared lengths: hb_arithmetic_error.
 * - Rounding moved the rows, which changes their distance by at most |x - x'| + |y - y'|.
 *
 * The second is far the larger, but it shrinks with the distance, so near rows are told apart finely. The
 * bounds need nothing about a single reference, since one that is near x is also about as long as x. So a far
 * row loosens no bound but its own. Lengths and distances here are in the frame's units. */
#pragma once

#include "core/base.h"

#include <float.h>
#include <math.h>
#include <string.h>

HB_BEGIN_C

/* What a form of the product can get wrong. */
typedef struct {
    float product; /* times |x'||y'| */
    float norms;   /* times (|x'|² + |y'|²) / 2 */
    float least;   /* underflow in an estimate */
    float tiny;    /* underflow in a rounded row */
    float limit;   /* a longer row cannot be held. It is replaced by one of at least this length. */
} hb_errors;

typedef struct __attribute__((aligned(8))) {
    float length;   /* |x'| */
    float rounding; /* at least |x - x'| */
} hb_traits;

/* All that the bounds need to know, for one query and one list of references. */
typedef struct {
    hb_errors errors;
    hb_traits query;
    float longest;  /* no |y'| is greater */
    float rounding; /* |y - y'| <= rounding × |y'| + tiny */
} hb_filter;

#define HB_ROUND_UP                                                                                          \
    (1 + 0x1p-20f) /* covers float32's rounding in these bounds, and float64's in a distance */
#define HB_ROUND_DOWN (1 - 0x1p-20f)

/* The host takes these bounds for a vector of queries at once, so they hold no calls and no branches. */
#define HB_BOUND HB_INLINE __attribute__((always_inline))

/* `condition ? yes : no`, in a form that the host's compiler does not turn into a branch. */
HB_BOUND float hb_either(bool condition, float yes, float no) {
#ifdef __CUDA_ARCH__
    return condition ? yes : no;
#else
    uint32_t chosen, other;
    memcpy(&chosen, &yes, sizeof chosen);
    memcpy(&other, &no, sizeof other);
    const uint32_t mask = -(uint32_t)condition;
    chosen = (chosen & mask) | (other & ~mask);
    memcpy(&yes, &chosen, sizeof yes);
    return yes;
#endif
}

/* fminf and fmaxf, which on the host are calls. Only `b` may be NaN. */
HB_BOUND float hb_lesser(float a, float b) {
#ifdef __CUDA_ARCH__
    return fminf(a, b);
#else
    return b < a ? b : a;
#endif
}

HB_BOUND float hb_greater(float a, float b) {
#ifdef __CUDA_ARCH__
    return fmaxf(a, b);
#else
    return b > a ? b : a;
#endif
}

/* A row's traits, from the float32 sums of the squares of x' and of x - x'. Centring has rounded x too. */
HB_BOUND hb_traits hb_traits_from(float norm, float residual, int64_t cols) {
    const float length = sqrtf(norm);
    const hb_traits traits = {length,
                              sqrtf(residual) * (1.001f + (float)cols * 0x1p-24f) + 0x1p-22f * length};
    return traits;
}

/* The least `rounding` of a list that holds this reference. */
HB_INLINE float hb_relative_rounding(hb_traits reference, float tiny) {
    return reference.rounding > tiny ? (reference.rounding - tiny) / reference.length : 0;
}

HB_BOUND float hb_query_length(const hb_filter *filter) {
    return filter->query.length * (1 + filter->errors.norms);
}

HB_BOUND float hb_arithmetic_error(const hb_filter *filter, float reference_length) {
    const float x = hb_query_length(filter), y = reference_length;
    return filter->errors.product * x * y + filter->errors.norms * 0.5f * (x * x + y * y) +
           filter->errors.least;
}

/* The most that |y'| can be, given a bound on it. Infinite if either row may have been too long to hold. */
HB_BOUND float hb_reference_length(const hb_filter *filter, float bound) {
    const float length = hb_lesser(filter->longest * (1 + filter->errors.norms), 1.01f * bound);
    return hb_either(hb_greater(length, filter->query.length) < 0.99f * filter->errors.limit, length,
                     INFINITY);
}

/* Likewise for a reference within this true distance of the query. */
HB_BOUND float hb_length_within(const hb_filter *filter, float distance) {
    const float unrounded = hb_query_length(filter) + filter->query.rounding + distance;
    return hb_reference_length(filter, (unrounded + filter->errors.tiny) * (1 + 2 * filter->rounding));
}

HB_BOUND float hb_reference_rounding(const hb_filter *filter, float length) {
    return filter->rounding * length + filter->errors.tiny;
}

/* The true distance of a reference with at most this estimate is at most the result. */
HB_BOUND float hb_farthest(const hb_filter *filter, float estimate) {
    const float blur = sqrtf(filter->errors.product + filter->errors.norms);
    const float apart = sqrtf(2 * (estimate + filter->errors.least));
    const float length = hb_reference_length(
        filter, hb_either(blur < 0.3f, (hb_query_length(filter) + apart) * (1 + 3 * blur), INFINITY));
    const float rounded = sqrtf(2 * (estimate + hb_arithmetic_error(filter, length)));
    return hb_either(length == INFINITY, INFINITY,
                     (rounded + filter->query.rounding + hb_reference_rounding(filter, length)) *
                         HB_ROUND_UP);
}

/* The true distance of a reference with at least this estimate is at least the result. */
HB_BOUND float hb_closest(const hb_filter *filter, float estimate) {
    const float length = hb_length_within(filter, sqrtf(2 * estimate));
    const float rounded =
        sqrtf(2 * hb_greater(0, estimate * HB_ROUND_DOWN - hb_arithmetic_error(filter, length)));
    return hb_either(length == INFINITY, 0,
                     rounded * HB_ROUND_DOWN - filter->query.rounding -
                         hb_reference_rounding(filter, length));
}

/* Estimates below a *threshold* pass. None is above FLT_MAX, so padding, whose estimate is infinite, never
 * does. This one passes every reference within a true distance. */
HB_INLINE float hb_threshold_within(const hb_filter *filter, float distance) {
    const float length = hb_length_within(filter, distance);
    if (length == INFINITY) {
        return FLT_MAX;
    }
    const float rounded = distance + filter->query.rounding + hb_reference_rounding(filter, length);
    return hb_lesser(FLT_MAX, (0.5f * rounded * rounded + hb_arithmetic_error(filter, length)) * HB_ROUND_UP);
}

/* This one passes every reference that is as near as one with the given estimate, which must not be negative.
 * Rounding x adds (x - x')·y to half of a squared distance. Only its differences between references matter,
 * so y may be taken from the origin or from x, whichever is nearer. */
HB_BOUND float hb_threshold_for_rivals(const hb_filter *filter, float estimate) {
    const float distance = hb_farthest(filter, estimate), length = hb_length_within(filter, distance);
    const float own = filter->query.rounding, theirs = hb_reference_rounding(filter, length);
    const float error = own * hb_lesser(length + theirs, distance) +
                        theirs * (distance + own + 1.5f * theirs) + hb_arithmetic_error(filter, length);
    return hb_either((distance == INFINITY) | (length == INFINITY), FLT_MAX,
                     hb_lesser(FLT_MAX, (estimate + 2.002f * error) * HB_ROUND_UP));
}

/* Whether the first neighbour comes before the second. */
HB_INLINE bool hb_nearer(double distance, int64_t index, double other_distance, int64_t other_index) {
    return distance < other_distance || (distance == other_distance && index < other_index);
}

/* Whether the first squared distance is the larger in whatever order each is summed. */
HB_INLINE bool hb_surely_farther(double distance, double other, int64_t cols) {
    return distance > other * (1 + (double)cols * 0x1p-50) + 1e-300;
}

HB_END_C
