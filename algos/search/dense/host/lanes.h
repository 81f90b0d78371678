/* The few vector operations that C cannot say, for HB_LANES lanes of 32 bits: 16 is AVX-512 with VNNI, 8 is
 * AVX2, and 4 is NEON or plain C. Private to product.c. */
#pragma once

#include "core/base.h"

#include <math.h>
#include <string.h>

#ifndef HB_LANES
#define HB_LANES 4
#endif

typedef float floats __attribute__((vector_size(4 * HB_LANES), may_alias));
typedef int32_t words __attribute__((vector_size(4 * HB_LANES), may_alias));
typedef uint32_t bits __attribute__((vector_size(4 * HB_LANES)));
typedef uint16_t halves __attribute__((vector_size(2 * HB_LANES), may_alias));
typedef float floating __attribute__((may_alias)); /* a float among packed words */

#ifdef __clang__ /* given a number, it would unroll in part, before inlining has shown the loop's length */
#define UNROLLED _Pragma("clang loop unroll(full)")
#else
#define UNROLLED _Pragma("GCC unroll 32")
#endif
#define LANEWISE static inline __attribute__((always_inline))

LANEWISE floats all(float value) {
    return value - (floats){0};
}

LANEWISE float sum_of(floats values) {
    typedef float quad __attribute__((vector_size(16)));
    const union {
        floats whole;
        quad quads[HB_LANES / 4];
    } parts = {values};
    quad sums = parts.quads[0];
    UNROLLED for (int i = 1; i < HB_LANES / 4; i++) {
        sums += parts.quads[i];
    }
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

#if HB_LANES > 4
#include <immintrin.h>

#if HB_LANES == 16
#define WIDE(name) _mm512_##name
#else
#define WIDE(name) _mm256_##name
#endif

#define multiply_add WIDE(fmadd_ps)
#define multiply_subtract WIDE(fmsub_ps)
#define square_roots WIDE(sqrt_ps)
#define larger WIDE(max_ps)
#define smaller WIDE(min_ps)
#define interleave_low WIDE(unpacklo_ps)
#define interleave_high WIDE(unpackhi_ps)
#endif

#if HB_LANES == 16

/* Each word is a pair of int16, and each lane gains both products. Here and below, GCC would copy the sums
 * between registers around an intrinsic, and spill them. */
LANEWISE words add_products(words sums, words a, words b) {
    __asm__("vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
    return sums;
}

/* A bit for each lane. */
LANEWISE uint64_t lanes_at_least(floats a, floats b) {
    return _mm512_cmp_ps_mask(a, b, _CMP_GE_OQ);
}

LANEWISE words where_greater(floats a, floats b, words yes, words no) {
    return (words)_mm512_mask_blend_epi32(_mm512_cmp_ps_mask(a, b, _CMP_GT_OQ), (__m512i)no, (__m512i)yes);
}

/* Four values from every fourth row. */
LANEWISE floats load_quads(const float *const *rows, int64_t column) {
    floats quads = _mm512_castps128_ps512(_mm_loadu_ps(rows[0] + column));
    quads = _mm512_insertf32x4(quads, _mm_loadu_ps(rows[4] + column), 1);
    quads = _mm512_insertf32x4(quads, _mm_loadu_ps(rows[8] + column), 2);
    return _mm512_insertf32x4(quads, _mm_loadu_ps(rows[12] + column), 3);
}

#elif HB_LANES == 8

LANEWISE words add_products(words sums, words a, words b) {
    words products;
    __asm__("vpmaddwd %3, %2, %1; vpaddd %1, %0, %0" : "+x"(sums), "=&x"(products) : "x"(a), "x"(b));
    return sums;
}

LANEWISE uint64_t lanes_at_least(floats a, floats b) {
    return (uint64_t)_mm256_movemask_ps((floats)(a >= b));
}

LANEWISE words where_greater(floats a, floats b, words yes, words no) {
    return (words)_mm256_blendv_ps((floats)no, (floats)yes, (floats)(a > b));
}

LANEWISE floats load_quads(const float *const *rows, int64_t column) {
    return _mm256_loadu2_m128(rows[4] + column, rows[0] + column);
}

#else

#ifdef __aarch64__
#include <arm_neon.h>

#define multiply_add(a, b, c) vfmaq_f32(c, a, b)
#define square_roots vsqrtq_f32
#define larger vmaxnmq_f32
#define smaller vminnmq_f32

/* The low halves of the four words, then their high halves. */
LANEWISE int16x8_t part_halves(words pairs) {
    const uint8x16_t order = {0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15};
    return (int16x8_t)vqtbl1q_u8((uint8x16_t)pairs, order);
}

LANEWISE words add_products(words sums, words a, words b) {
    const int16x8_t x = part_halves(a), y = part_halves(b);
    return vmlal_high_s16(vmlal_s16(sums, vget_low_s16(x), vget_low_s16(y)), x, y);
}

LANEWISE uint64_t lanes_at_least(floats a, floats b) {
    return vaddvq_u32(vcgeq_f32(a, b) & (uint32x4_t){1, 2, 4, 8});
}

#else

/* The other forms round it only once. */
LANEWISE floats multiply_add(floats a, floats b, floats c) {
    return a * b + c;
}

LANEWISE floats square_roots(floats values) {
    return (floats){sqrtf(values[0]), sqrtf(values[1]), sqrtf(values[2]), sqrtf(values[3])};
}

LANEWISE words low_half(words pairs) {
    return (words)((bits)pairs << 16) >> 16;
}

LANEWISE words add_products(words sums, words a, words b) {
    return sums + low_half(a) * low_half(b) + (a >> 16) * (b >> 16);
}

LANEWISE uint64_t lanes_at_least(floats a, floats b) {
    const words flags = (a >= b) & (words){1, 2, 4, 8};
    return (uint64_t)(flags[0] | flags[1] | flags[2] | flags[3]);
}

LANEWISE floats larger(floats a, floats b) {
    return (floats)(((words)a & (a > b)) | ((words)b & ~(a > b)));
}

LANEWISE floats smaller(floats a, floats b) {
    return (floats)(((words)b & (a > b)) | ((words)a & ~(a > b)));
}

#endif

LANEWISE floats multiply_subtract(floats a, floats b, floats c) {
    return multiply_add(a, b, -c);
}

LANEWISE words where_greater(floats a, floats b, words yes, words no) {
    return (yes & (a > b)) | (no & ~(a > b));
}

LANEWISE floats load_quads(const float *const *rows, int64_t column) {
    floats quad;
    memcpy(&quad, rows[0] + column, sizeof quad);
    return quad;
}

LANEWISE floats interleave_low(floats a, floats b) {
    return (floats){a[0], b[0], a[1], b[1]};
}

LANEWISE floats interleave_high(floats a, floats b) {
    return (floats){a[2], b[2], a[3], b[3]};
}

#endif
