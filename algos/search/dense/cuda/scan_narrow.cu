/* The scan of narrow rows. A warp takes 32 of them straight from memory. A dot product does not care about
 * the order of its columns, so a lane takes four neighbouring ones. */
#include "algos/search/dense/cuda/scan.cuh"

namespace {

constexpr int RUNS = 4, RUN = 8, WARP_REFERENCES = RUNS * RUN; /* an instruction takes a run of references */
constexpr int BAND = 16;                                       /* and a band of queries */
constexpr int STEPS_AT_ONCE = 2, LANE_ESTIMATES = 2 * RUNS;

struct NarrowScan : Scan {
    int references;
};

/* Zeros beyond the row's end. */
template <bool ALIGNED>
__device__ __forceinline__ float4 load_four(const float *row, int column, int cols) {
    if constexpr (ALIGNED) {
        return column < cols ? __ldg((const float4 *)(row + column)) : make_float4(0, 0, 0, 0);
    } else {
        const auto at = [&](int c) { return c < cols ? __ldg(row + c) : 0.0f; };
        return make_float4(at(column), at(column + 1), at(column + 2), at(column + 3));
    }
}

/* Negated, as packed references are. */
__device__ __forceinline__ unsigned round_pair(float2 values, float2 shift, float scale, float &norm) {
    const __half2 rounded =
        __floats2half2_rn(fmaf(values.x, -scale, shift.x), fmaf(values.y, -scale, shift.y));
    const float2 exact = __half22float2(rounded);
    norm = fmaf(exact.x, exact.x, fmaf(exact.y, exact.y, norm));
    return *(const unsigned *)&rounded;
}

/* sums = -x'·y', and norms = a lane's part of |y'|² for its reference in each run */
template <int BANDS, bool ALIGNED>
__device__ __forceinline__ void multiply_rows(const NarrowScan &scan, const int (&references)[RUNS],
                                              const int (&queries)[2 * BANDS], float (&sums)[BANDS][RUNS][4],
                                              float (&norms)[RUNS]) {
    const hb_frame &frame = scan.sweep.set.frame;
    const int cols = (int)frame.cols, own = threadIdx.x % QUAD * 4;
    const float scale = frame.zones[0].scale;
    for (int first = 0; first < cols; first += STEPS_AT_ONCE * HB_STEP_COLS) {
        float4 values[STEPS_AT_ONCE][RUNS];
#pragma unroll
        for (int i = 0; i < STEPS_AT_ONCE * RUNS; i++) {
            const float *row =
                (const float *)scan.sweep.set.values + (int64_t)references[i / STEPS_AT_ONCE] * cols;
            values[i % STEPS_AT_ONCE][i / STEPS_AT_ONCE] =
                load_four<ALIGNED>(row, first + i % STEPS_AT_ONCE * HB_STEP_COLS + own, cols);
        }
#pragma unroll
        for (int step = 0; step < STEPS_AT_ONCE; step++) {
            const int column = first + step * HB_STEP_COLS + own;
            if (column - own >= cols) {
                break;
            }
            const float4 shift = __ldg((const float4 *)(frame.shifts + column));
            uint2 b[RUNS];
#pragma unroll
            for (int run = 0; run < RUNS; run++) {
                const float4 v = values[step][run];
                b[run].x =
                    round_pair(make_float2(v.x, v.y), make_float2(shift.x, shift.y), scale, norms[run]);
                b[run].y =
                    round_pair(make_float2(v.z, v.w), make_float2(shift.z, shift.w), scale, norms[run]);
            }
#pragma unroll
            for (int band = 0; band < BANDS; band++) {
                const uint2 *packed = (const uint2 *)scan.queries.packed + column / 4;
                const uint2 upper = __ldg(packed + queries[2 * band] * 2 * scan.sweep.query_pieces),
                            lower = __ldg(packed + queries[2 * band + 1] * 2 * scan.sweep.query_pieces);
#pragma unroll
                for (int run = 0; run < RUNS; run++) {
                    multiply(sums[band][run], make_uint4(upper.x, lower.x, upper.y, lower.y), b[run]);
                }
            }
        }
    }
}

__device__ __forceinline__ int place_of(int estimate) {
    return estimate / 2 * RUN + threadIdx.x % QUAD * 2 + estimate % 2;
}

__device__ __forceinline__ void deal(const NarrowScan &scan, int list, int first,
                                     const int (&estimates)[LANE_ESTIMATES], int least) {
    int *buckets = scan.minima.values + (int64_t)list * scan.minima.buckets;
    if (scan.minima.whole) {
#pragma unroll
        for (int i = 0; i < LANE_ESTIMATES; i++) {
            buckets[first + place_of(i)] = estimates[i];
        }
        return;
    }
    if (scan.references / LANE_ESTIMATES >= scan.minima.buckets) {
        atomicMin(buckets + ((first / LANE_ESTIMATES + threadIdx.x % QUAD) & (scan.minima.buckets - 1)),
                  least);
        return;
    }
#pragma unroll
    for (int i = 0; i < LANE_ESTIMATES; i++) {
        atomicMin(buckets + ((first + place_of(i)) & (scan.minima.buckets - 1)), estimates[i]);
    }
}

__device__ __forceinline__ void append(const NarrowScan &scan, int list, int first,
                                       const int (&estimates)[LANE_ESTIMATES], int threshold, int room) {
    int passed = 0;
#pragma unroll
    for (const int estimate : estimates) {
        passed += estimate < threshold;
    }
    int place = atomicAdd(scan.candidates.counts + list, passed);
#pragma unroll
    for (int i = 0; i < LANE_ESTIMATES; i++) {
        if (estimates[i] < threshold && place < room) {
            scan.candidates.entries[(int64_t)list * room + place++] = {estimates[i], first + place_of(i)};
        }
    }
}

/* blockIdx.x chooses the queries, so that the blocks which read the same references run together. */
template <int BANDS, bool ALIGNED>
__global__ void __launch_bounds__(HB_BLOCK, BANDS == 1 ? 3 : 2) scan_rows(const NarrowScan scan) {
    const Worklist &worklist = scan.sweep.worklist;
    const int lane = threadIdx.x % HB_WARP, first_list = blockIdx.x * BANDS * BAND + lane / QUAD;
    const int room = scan.minima.values ? 0 : scan.candidates.room(worklist);
    const float limit = hb_cuda_errors(1).limit, far = 0.5f * limit * limit;
    int queries[2 * BANDS];
#pragma unroll
    for (int i = 0; i < 2 * BANDS; i++) {
        queries[i] = worklist.row(min(worklist.begin + first_list + 8 * i, worklist.end - 1));
    }
    for (int first = (blockIdx.y * HB_BLOCK + threadIdx.x) / HB_WARP * WARP_REFERENCES;
         first < scan.references; first += gridDim.y * HB_BLOCK / HB_WARP * WARP_REFERENCES) {
        int references[RUNS];
        const int place = min(first + lane, scan.references - 1),
                  own =
                      scan.minima.values && !scan.minima.whole ? hb_scattered(&scan.sweep.set, place) : place;
#pragma unroll
        for (int run = 0; run < RUNS; run++) {
            references[run] = __shfl_sync(HB_ALL_LANES, own, run * RUN + lane / QUAD);
        }
        const bool counted = first + lane < scan.references && !hb_is_spare(&scan.sweep.set, own);
        float sums[BANDS][RUNS][4] = {}, norms[RUNS] = {}, half_norms[LANE_ESTIMATES];
        multiply_rows<BANDS, ALIGNED>(scan, references, queries, sums, norms);
        const unsigned counted_lanes = __ballot_sync(HB_ALL_LANES, counted);
#pragma unroll
        for (int run = 0; run < RUNS; run++) {
            const float half = 0.5f * hb_lane_sum<QUAD>(norms[run]);
            const float held = counted_lanes >> (run * RUN + lane / QUAD) & 1 ? fminf(half, far) : INFINITY;
            half_norms[2 * run] = __shfl_sync(HB_ALL_LANES, held, lane % QUAD * 2 * QUAD);
            half_norms[2 * run + 1] = __shfl_sync(HB_ALL_LANES, held, (lane % QUAD * 2 + 1) * QUAD);
        }
#pragma unroll
        for (int i = 0; i < 2 * BANDS; i++) {
            const int list = first_list + 8 * i;
            const float length = scan.queries.traits[queries[i]].length, half_norm = 0.5f * length * length;
            int estimates[LANE_ESTIMATES], least = INFINITE_BITS;
#pragma unroll
            for (int j = 0; j < LANE_ESTIMATES; j++) { /* a row too long to hold counts as at right angles */
                const float product = half_norms[j] < far ? sums[i / 2][j / 2][i % 2 * 2 + j % 2] : 0;
                estimates[j] = __float_as_int(half_norms[j] + half_norm + product);
                least = min(least, estimates[j]);
            }
            if (worklist.begin + list >= worklist.end) {
                continue;
            }
            if (scan.minima.values) {
                deal(scan, list, first, estimates, least);
            } else if (const int threshold = __float_as_int(__ldg(scan.candidates.thresholds + queries[i]));
                       least < threshold) {
                append(scan, list, first, estimates, threshold, room);
            }
        }
    }
}

template <int BANDS>
void launch(const hb_tile *tile, const NarrowScan &scan) {
    const int64_t across = hb_divide_up(scan.sweep.worklist.end - scan.sweep.worklist.begin, BANDS * BAND);
    const int64_t resident = (BANDS == 1 ? 3 : 2) * tile->cuda->multiprocessors;
    const dim3 grid((unsigned)across,
                    (unsigned)hb_min(hb_divide_up(scan.references, HB_BLOCK), hb_max(1, resident / across)));
    const auto kernel = scan.sweep.set.frame.cols % 4 ? scan_rows<BANDS, false> : scan_rows<BANDS, true>;
    kernel<<<grid, HB_BLOCK, 0, tile->cuda->stream>>>(scan);
}

} // namespace

void hb_scan_narrow_rows(const hb_tile *tile, const Scan &scan) {
    const int slots = scan.sweep.worklist.end - scan.sweep.worklist.begin;
    const NarrowScan narrow = {scan, sampled_references((int)scan.sweep.set.count, scan.sweep.ratio)};
    (slots <= BAND ? launch<1> : slots <= 2 * BAND ? launch<2> : launch<4>)(tile, narrow);
}
