/* Sums each cluster's count and moments over a block's rows. The rows are sorted by label, and a warp adds a
 * run of them in registers. Its lanes form teams, each of which takes a row at a time, and a lane takes WIDTH
 * consecutive columns. */
#pragma once

#include "algos/cuda_grouping.cuh"
#include "algos/dirichlet/kernels.h"

namespace tally {

using order = hb_grouping<1>;

/* Places in the order. */
struct range {
    int begin, end;
};

/* Where the first place's cluster ends. */
static __device__ __forceinline__ int end_of_run(const order &sorted, range places) {
    const int cluster = sorted.key(places.begin);
    for (int first = places.begin;; first += HB_WARP) {
        const int place = first + threadIdx.x % HB_WARP;
        const unsigned others =
            __ballot_sync(HB_ALL_LANES, place >= places.end || sorted.key(place) != cluster);
        if (others) {
            return first + __ffs(others) - 1;
        }
    }
}

template <int WIDTH>
struct piece {
    float values[WIDTH];
};

/* Where a lane's columns lie from its first: side by side for one load, or a warp apart where rows are not
 * aligned for that. Those beyond the row repeat an earlier one. */
template <int WIDTH, bool APART>
struct spacing {
    int left; /* the row's columns from the lane's first on */

    __device__ __forceinline__ piece<WIDTH> load(const float *values) const {
        if constexpr (WIDTH == 1) {
            return {__ldg(values)};
        } else if constexpr (APART) {
            const auto at = [&](int j) { return __ldg(values + (j * HB_WARP < left ? j * HB_WARP : 0)); };
            return {at(0), at(1), at(2), at(3)};
        } else {
            const float4 four = __ldg((const float4 *)values);
            return {four.x, four.y, four.z, four.w};
        }
    }
};

template <int WIDTH>
struct sums {
    double differences[WIDTH], squares[WIDTH];

    /* `place` is this team's first. `values` are the lane's columns of the block's first row, and `centre`
     * those of the cluster's. A team that has no row left takes the centre for one, which adds nothing. */
    template <bool APART>
    __device__ __forceinline__ void add(const order &sorted, range run, int teams, int place,
                                        const float *values, const float *centre, int cols,
                                        spacing<WIDTH, APART> columns) {
        constexpr int LOADS = WIDTH == 1 ? 32
                              : APART    ? 12
                                         : 16,
                      STEP = WIDTH == 1 ? 4 : 2; /* in flight; between branches */
        const piece<WIDTH> origin = columns.load(centre);
        const auto row_at = [&](int own) {
            return (const float *)((const char *)values + (uint64_t)(unsigned)sorted.row(own) * (4u * cols));
        };
        for (; run.begin < run.end; run.begin += LOADS * teams, place += LOADS * teams) {
            piece<WIDTH> loaded[LOADS];
#pragma unroll
            for (int first = 0; first < LOADS; first += 4) {
                if (run.begin + first * teams >= run.end) {
                    break;
                }
                const float *rows[4];
                if (run.begin + (first + 4) * teams <= run.end) {
#pragma unroll
                    for (int i = 0; i < 4; i++) {
                        rows[i] = row_at(place + (first + i) * teams);
                    }
                } else {
#pragma unroll
                    for (int i = 0, own = place + first * teams; i < 4; i++, own += teams) {
                        rows[i] = own < run.end ? row_at(own) : centre;
                    }
                }
#pragma unroll
                for (int i = 0; i < 4; i++) {
                    loaded[first + i] = columns.load(rows[i]);
                }
            }
#pragma unroll
            for (int i = 0; i < LOADS; i++) {
                if (i % STEP == 0 && run.begin + i * teams >= run.end) {
                    break;
                }
#pragma unroll
                for (int j = 0; j < WIDTH; j++) {
                    const double difference = (double)loaded[i].values[j] - origin.values[j];
                    differences[j] += difference;
                    squares[j] += difference * difference;
                }
            }
        }
    }
};

constexpr int PITCH = HB_WARP + 2; /* of a stage's rows, so that neither side meets a bank conflict */

/* Adds all teams' sums to the tally, so that the lanes of each atomic take consecutive columns. */
template <int WIDTH>
static __device__ __forceinline__ void flush(const sums<WIDTH> &own, int team_lanes, int columns, int cols,
                                             double2 *stage, double *tally) {
    const int lane = threadIdx.x % HB_WARP;
    __syncwarp();
#pragma unroll
    for (int j = 0; j < WIDTH; j++) {
        stage[j * PITCH + lane] = {own.differences[j], own.squares[j]};
    }
    __syncwarp();
    for (int column = lane; column < columns; column += HB_WARP) {
        double2 total = {};
#pragma unroll 4
        for (int from = column / WIDTH; from < HB_WARP; from += team_lanes) {
            const double2 part = stage[column % WIDTH * PITCH + from];
            total = {total.x + part.x, total.y + part.y};
        }
        atomicAdd(tally + column, total.x);
        atomicAdd(tally + cols + column, total.y);
    }
}

struct workspace {
    order sorted;
    double2 stages[HB_BLOCK / HB_WARP][4 * PITCH];
};

/* Takes the columns from `first` on that a team reaches. Lanes beyond the last column repeat it. */
template <int WIDTH, bool APART>
static __device__ __forceinline__ void add_places(const hb_map_arguments &map, workspace &shared,
                                                  range places, const float *values, int first, int team_bits,
                                                  double *tallies) {
    const int cols = (int)map.cols, lane = threadIdx.x % HB_WARP, team_lanes = 1 << team_bits;
    const int column = APART ? min(first + lane, cols - 1)
                             : min(first + (lane & (team_lanes - 1)) * WIDTH, cols - WIDTH),
              columns = min(team_lanes * WIDTH, cols - first);
    while (places.begin < places.end) {
        const int cluster = shared.sorted.key(places.begin);
        sums<WIDTH> own = {};
        const range run = {places.begin, end_of_run(shared.sorted, places)};
        own.add(shared.sorted, run, HB_WARP >> team_bits, run.begin + (lane >> team_bits), values + column,
                map.centres + (int64_t)cluster * cols + column, cols, spacing<WIDTH, APART>{cols - column});
        double *tally = tallies + cluster * hb_tally_width(cols);
        if constexpr (APART) {
#pragma unroll
            for (int j = 0; j < WIDTH; j++) {
                if (j * HB_WARP + lane < columns) {
                    atomicAdd(tally + column + j * HB_WARP, own.differences[j]);
                    atomicAdd(tally + cols + column + j * HB_WARP, own.squares[j]);
                }
            }
        } else {
            flush(own, team_lanes, columns, cols, shared.stages[threadIdx.x / HB_WARP], tally + first);
        }
        if (first + lane == 0) {
            atomicAdd(tally + 2 * cols, run.end - run.begin);
        }
        places.begin = run.end;
    }
}

template <int WIDTH, bool APART = false>
static __device__ __forceinline__ void add_sorted(const hb_map_arguments &map, workspace &shared,
                                                  const float *values, int rows, double *tallies) {
    constexpr int WARPS = HB_BLOCK / HB_WARP;
    const int cols = (int)map.cols, team_bits = APART ? 5 : min(32 - __clz(cols / WIDTH - 1), 5);
    const int warp = __shfl_sync(HB_ALL_LANES, threadIdx.x / HB_WARP, 0); /* so that branches are uniform */
    for (int first = blockIdx.y * HB_WARP * WIDTH; first < cols; first += gridDim.y * HB_WARP * WIDTH) {
        add_places<WIDTH, APART>(map, shared, {rows * warp / WARPS, rows * (warp + 1) / WARPS}, values, first,
                                 team_bits, tallies);
    }
}

constexpr int STRIP = 4 * HB_WARP; /* the most columns that a warp takes at once */

/* The whole block must call it. A kernel that does nothing else is ALONE: it has registers for columns that
 * lie apart, and the blocks along its grid's second axis share the strips. */
template <bool ALONE>
static __device__ __forceinline__ void add_rows(const hb_map_arguments &map, workspace &shared,
                                                const float *values, int rows, const int32_t *labels,
                                                double *tallies) {
    int keys[HB_THREAD_ROWS][1];
#pragma unroll
    for (int i = 0, row = threadIdx.x; i < HB_THREAD_ROWS; i++, row += HB_BLOCK) {
        keys[i][0] = row < rows ? labels[row] : -1;
    }
    shared.sorted.sort(keys);
    if (map.cols % 4 == 0 && (uintptr_t)values % sizeof(float4) == 0) {
        add_sorted<4>(map, shared, values, rows, tallies);
    } else if (ALONE && map.cols > HB_WARP) {
        add_sorted<4, true>(map, shared, values, rows, tallies);
    } else {
        add_sorted<1>(map, shared, values, rows, tallies);
    }
}

} // namespace tally
