/* Small definitions that C and CUDA sources share. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#ifdef __cplusplus
#define HB_BEGIN_C extern "C" {
#define HB_END_C }
#else
#define HB_BEGIN_C
#define HB_END_C
#endif

/* Marks a header function that host code and CUDA kernels both call. */
#ifdef __CUDACC__
#define HB_INLINE static inline __host__ __device__
#else
#define HB_INLINE static inline
#endif

#define HB_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define HB_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

HB_INLINE int64_t hb_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

HB_INLINE int64_t hb_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

HB_INLINE int64_t hb_divide_up(int64_t value, int64_t divisor) {
    return (value + divisor - 1) / divisor;
}

HB_INLINE int64_t hb_round_up(int64_t value, int64_t multiple) {
    return hb_divide_up(value, multiple) * multiple;
}

/* Seconds on a clock that never steps. */
static inline double hb_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
