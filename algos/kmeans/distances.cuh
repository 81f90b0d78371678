/* Squared distances from float32 rows to their own centres, at the speed of memory. A group of lanes shares
 * each row, reads it as widely as its length allows, and has several rows in flight. */
#pragma once

#include "algos/cuda_tools.cuh"

constexpr int HB_ROWS_AT_ONCE = 4;

template <typename T, int WIDTH>
struct alignas(sizeof(T) * WIDTH < 16 ? sizeof(T) * WIDTH : 16) hb_load {
    T values[WIDTH];
};

/* The columns in one load. */
static inline int hb_load_width(int64_t cols) {
    return cols % 4 == 0 ? 4 : cols % 2 == 0 ? 2 : 1;
}

/* A power of two, with few lanes left idle in a row's last step. */
static inline int hb_row_lanes(int64_t cols) {
    const int64_t loads = cols / hb_load_width(cols);
    int lanes = HB_WARP;
    while (lanes > 1 && 4 * hb_round_up(loads, lanes) > 5 * loads) {
        lanes /= 2;
    }
    return lanes;
}

/* This lane's part of each distance. */
template <int WIDTH, typename Centre>
static __device__ __forceinline__ void hb_distance_parts(const float *const (&rows)[HB_ROWS_AT_ONCE],
                                                         const Centre *const (&centres)[HB_ROWS_AT_ONCE],
                                                         int cols, int lanes,
                                                         double (&parts)[HB_ROWS_AT_ONCE]) {
#pragma unroll
    for (double &part : parts) {
        part = 0;
    }
    for (int c = (threadIdx.x & (lanes - 1)) * WIDTH; c < cols; c += lanes * WIDTH) {
        hb_load<float, WIDTH> own[HB_ROWS_AT_ONCE];
#pragma unroll
        for (int i = 0; i < HB_ROWS_AT_ONCE; i++) {
            own[i] = *(const hb_load<float, WIDTH> *)(rows[i] + c);
        }
#pragma unroll
        for (int i = 0; i < HB_ROWS_AT_ONCE; i++) {
            const auto centre = *(const hb_load<Centre, WIDTH> *)(centres[i] + c);
#pragma unroll
            for (int j = 0; j < WIDTH; j++) {
                const double difference = (double)own[i].values[j] - centre.values[j];
                parts[i] += difference * difference;
            }
        }
    }
}

/* The distance from each lane's row to its centre, for a warp whose lanes have consecutive rows. Those beyond
 * `rows` get the last row's. */
template <int WIDTH, typename Centre>
static __device__ __forceinline__ double hb_own_distance(const float *values, int64_t row, int64_t rows,
                                                         int cols, const Centre *centres, int centre) {
    constexpr int LANES = 8; /* a whole 32-byte sector each step, even for narrow rows */
    const int lane = threadIdx.x % LANES;
    double distance = 0;
#pragma unroll 1
    for (int first = 0; first < LANES; first += HB_ROWS_AT_ONCE) {
        const float *shared[HB_ROWS_AT_ONCE];
        const Centre *theirs[HB_ROWS_AT_ONCE];
        double parts[HB_ROWS_AT_ONCE];
#pragma unroll
        for (int i = 0; i < HB_ROWS_AT_ONCE; i++) {
            shared[i] = values + hb_min(row - lane + first + i, rows - 1) * cols;
            theirs[i] = centres + (int64_t)__shfl_sync(HB_ALL_LANES, centre, first + i, LANES) * cols;
        }
        hb_distance_parts<WIDTH>(shared, theirs, cols, LANES, parts);
#pragma unroll
        for (int i = 0; i < HB_ROWS_AT_ONCE; i++) {
            const double sum = hb_lane_sum<LANES>(parts[i]);
            distance = first + i == lane ? sum : distance;
        }
    }
    return distance;
}
