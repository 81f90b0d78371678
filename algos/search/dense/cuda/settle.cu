/* Settles the rows whose nearest centre is in doubt, by measuring their candidates in float64. */
#include "algos/search/dense/cuda/nearest.cuh"

#include <cub/block/block_scan.cuh>
#include <type_traits>

namespace {

constexpr int FEW_CANDIDATES = 32; /* more than these take a whole block */
constexpr int AT_ONCE = 4;         /* candidates that are measured in one reading of the row */

/* A centre, and its squared distance summed in any order. */
struct Measured {
    double distance;
    int centre;
};

/* Only near ties need the definition's order. */
__device__ __forceinline__ Measured nearer(const hb_references &centres, const float *row, Measured a,
                                           Measured b) {
    const int64_t cols = centres.frame.cols;
    if (b.centre < 0 || hb_surely_farther(b.distance, a.distance, cols)) {
        return a;
    }
    if (a.centre < 0 || hb_surely_farther(a.distance, b.distance, cols)) {
        return b;
    }
    const auto *values = (const double *)centres.values;
    return hb_nearer(direct_distance(row, values + a.centre * cols, cols), a.centre,
                     direct_distance(row, values + b.centre * cols, cols), b.centre)
               ? a
               : b;
}

DEVICE double squares(float x, double y) {
    return (x - y) * (x - y);
}

DEVICE double squares(float2 x, double2 y) {
    return squares(x.x, y.x) + squares(x.y, y.y);
}

/* This lane's parts of a row's squared distances from `count` centres. It has DEPTH loads of the row in
 * flight, of WIDTH columns each, which are not kept in cache. */
template <int WIDTH, int DEPTH>
DEVICE void add_squares(const hb_references &centres, const float *row, const int (&numbers)[AT_ONCE],
                        int count, int lanes, double (&sums)[AT_ONCE]) {
    using Floats = std::conditional_t<WIDTH == 1, float, float2>;
    using Doubles = std::conditional_t<WIDTH == 1, double, double2>;
    const int loads = (int)centres.frame.cols / WIDTH;
    for (int first = threadIdx.x & (lanes - 1); first < loads; first += DEPTH * lanes) {
        Floats own[DEPTH];
#pragma unroll
        for (int i = 0; i < DEPTH; i++) {
            own[i] = first + i * lanes < loads ? __ldcs((const Floats *)row + first + i * lanes) : Floats{};
        }
#pragma unroll
        for (int centre = 0; centre < AT_ONCE && centre < count; centre++) {
            const Doubles *values =
                (const Doubles *)centres.values + (int64_t)numbers[centre] * loads + first;
#pragma unroll
            for (int i = 0; i < DEPTH; i++) {
                sums[centre] +=
                    squares(own[i], first + i * lanes < loads ? __ldg(values + i * lanes) : Doubles{});
            }
        }
    }
}

/* How many centres a slot must measure: its whole list, if its candidates overflowed. */
DEVICE int measures_of(const Settlement &job, int slot, int room) {
    const int listed = job.candidates.counts[slot];
    return listed > room ? hb_list_length(&job.labels.centres, job.queries.zone(job.doubts.row(slot)))
                         : listed;
}

/* A group of lanes measures every `stride`-th of them. */
template <int WIDTH, int DEPTH>
DEVICE Measured measure(const Settlement &job, int lanes, int slot, int room, int first, int stride) {
    const hb_references &centres = job.labels.centres;
    const int row = job.doubts.row(slot), zone = job.queries.zone(row), listed = job.candidates.counts[slot];
    const int lane = threadIdx.x & (lanes - 1), count = measures_of(job, slot, room);
    const unsigned group = HB_ALL_LANES >> (HB_WARP - lanes) << (threadIdx.x % HB_WARP - lane);
    const float *values = job.queries.values + row * centres.frame.cols;
    Measured best = {INFINITY, -1};
    for (int next = first; next < count; next += AT_ONCE * stride) {
        int numbers[AT_ONCE], taken = 0;
        double sums[AT_ONCE] = {};
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++) {
            const int place = min(next + i * stride, count - 1);
            taken += next + i * stride < count;
            numbers[i] =
                centres
                    .members[listed > room ? centres.frame.zones[zone].first + place
                                           : job.candidates.entries[(int64_t)slot * room + place].position];
        }
        add_squares<WIDTH, DEPTH>(centres, values, numbers, taken, lanes, sums);
#pragma unroll
        for (int i = 0; i < AT_ONCE && i < taken; i++) {
            best = nearer(centres, values, best, {group_sum(sums[i], lanes, group), numbers[i]});
        }
    }
    if (centres.measured && first == 0 && lane == 0) {
        atomicAdd((unsigned long long *)centres.measured, (unsigned long long)count);
    }
    return best;
}

/* Each group of lanes takes a slot. Those with many candidates are left for the whole block. */
template <int WIDTH, int DEPTH>
__global__ void __launch_bounds__(HB_BLOCK, 3) settle(const Settlement job, int lanes) {
    __shared__ Measured leaders[HB_BLOCK / QUAD];
    const hb_references &centres = job.labels.centres;
    const int groups = HB_BLOCK / lanes, group = threadIdx.x / lanes, end = job.doubts.used_end();
    const int room = job.candidates.room(job.doubts);
    const auto slot_at = [&](int place) { return job.order ? job.order[place] : place; };
    for (int first = blockIdx.x * groups; first < end; first += gridDim.x * groups) {
        const int own = slot_at(min(first + group, end - 1));
        const bool many = measures_of(job, own, room) > FEW_CANDIDATES;
        if (first + group < end && !many) {
            const Measured best = measure<WIDTH, DEPTH>(job, lanes, own, room, 0, 1);
            if (threadIdx.x % lanes == 0) {
                job.labels.nearest[job.doubts.row(own)] = best.centre;
            }
        }
        if (!__syncthreads_or(many)) {
            continue;
        }
        for (int place = first; place < min(first + groups, end); place++) {
            const int slot = slot_at(place);
            if (measures_of(job, slot, room) <= FEW_CANDIDATES) {
                continue;
            }
            const int row = job.doubts.row(slot);
            Measured best = measure<WIDTH, DEPTH>(job, lanes, slot, room, group, groups);
            for (int half = groups / 2; half > 0; half /= 2) {
                if (threadIdx.x % lanes == 0 && group >= half && group < 2 * half) {
                    leaders[group] = best;
                }
                __syncthreads();
                if (threadIdx.x % lanes == 0 && group < half) {
                    best = nearer(centres, job.queries.values + row * centres.frame.cols, best,
                                  leaders[group + half]);
                }
            }
            if (threadIdx.x == 0) {
                job.labels.nearest[row] = best.centre;
            }
            __syncthreads();
        }
    }
}

DEVICE int bin_of(const Settlement &job, int slot) {
    return job.labels.nearest[job.doubts.row(slot)] % DoubtBins::COUNT;
}

__global__ void __launch_bounds__(HB_BLOCK) count_doubts(const Settlement job) {
    const int lane = threadIdx.x % HB_WARP, end = job.doubts.used_end();
    for (int slot = (int)hb_thread_index(); slot - lane < end; slot += (int)hb_thread_count()) {
        const int place = take_place(job.bins->counts, slot < end ? bin_of(job, slot) : -1);
        if (slot < end) {
            job.places[slot] = place;
        }
    }
}

__global__ void __launch_bounds__(HB_BLOCK) order_doubts(const Settlement job) {
    using Scan = cub::BlockScan<int, HB_BLOCK>;
    constexpr int OWN = DoubtBins::COUNT / HB_BLOCK;
    __shared__ Scan::TempStorage storage;
    __shared__ int starts[HB_BLOCK][OWN];
    const int end = job.doubts.used_end();
    if ((int)blockIdx.x * HB_BLOCK >= end) {
        return;
    }
    int counts[OWN];
    memcpy(counts, job.bins->counts + threadIdx.x * OWN, sizeof counts);
    Scan(storage).ExclusiveSum(counts, starts[threadIdx.x]);
    __syncthreads();
    for (int slot = (int)hb_thread_index(); slot < end; slot += (int)hb_thread_count()) {
        const int bin = bin_of(job, slot);
        job.order[starts[bin / OWN][bin % OWN] + job.places[slot]] = slot;
    }
}

/* Wide centres would be read from the second cache over and over. Rows with the same label have much the same
 * candidates, so in that order a block finds them in the first. */
bool is_worth_ordering(const hb_tile *tile, const hb_references &centres) {
    const int64_t cols = centres.frame.cols;
    return cols >= 256 && tile->rows * cols >= 1 << 26 && centres.count * cols >= 1 << 17;
}

} // namespace

void hb_settle_doubts(const hb_tile *tile, Settlement job) {
    const int64_t cols = job.labels.centres.frame.cols;
    cudaStream_t stream = tile->cuda->stream;
    if (job.bins && is_worth_ordering(tile, job.labels.centres)) {
        const unsigned blocks = hb_grid(tile, tile->rows);
        count_doubts<<<blocks, HB_BLOCK, 0, stream>>>(job);
        order_doubts<<<blocks, HB_BLOCK, 0, stream>>>(job);
    } else {
        job.order = nullptr;
    }
    const int lanes = cols <= 32 ? 4 : cols <= 192 ? 8 : HB_WARP;
    const bool deep = cols > 4 * lanes;
    const auto kernel = cols % 2 ? (deep ? settle<1, 8> : settle<1, 2>) : deep ? settle<2, 6> : settle<2, 2>;
    kernel<<<hb_grid(tile, tile->rows * lanes), HB_BLOCK, 0, stream>>>(job, lanes);
}
