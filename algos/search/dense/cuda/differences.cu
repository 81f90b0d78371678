/* Some lanes share each of a few references, and read them once for a few queries. */
#include "algos/search/dense/cuda/differences.cuh"

namespace {

constexpr int ROWS = 4; /* for which a lane uses each value of a query */

struct Comparison : Scan {
    int references, lanes;
};

__device__ __forceinline__ float add_squares(float sum, float x, float y) {
    return fmaf(x - y, x - y, sum);
}

__device__ __forceinline__ float add_squares(float sum, float4 x, float4 y) {
    return add_squares(add_squares(add_squares(add_squares(sum, x.x, y.x), x.y, y.y), x.z, y.z), x.w, y.w);
}

/* A lane's part of the sums. It reads a few pieces of each reference before it uses the first. */
template <int QUERIES, typename Piece>
__device__ __forceinline__ void sum_squares(const Comparison &job, const int (&references)[ROWS],
                                            const int (&queries)[QUERIES], float (&sums)[QUERIES][ROWS]) {
    constexpr int AT_ONCE = sizeof(Piece) == sizeof(float) ? 4 : 2;
    const int pieces = (int)(job.sweep.set.frame.cols * sizeof(float) / sizeof(Piece));
    for (int first = threadIdx.x & (job.lanes - 1); first < pieces; first += AT_ONCE * job.lanes) {
        Piece values[AT_ONCE][ROWS];
#pragma unroll
        for (int i = 0; i < AT_ONCE * ROWS; i++) {
            const Piece *row = (const Piece *)job.sweep.set.values + (int64_t)references[i % ROWS] * pieces;
            const int piece = first + i / ROWS * job.lanes;
            values[i / ROWS][i % ROWS] = piece < pieces ? __ldg(row + piece) : Piece{};
        }
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++) {
            const int piece = first + i * job.lanes;
            if (piece >= pieces) {
                break;
            }
#pragma unroll
            for (int query = 0; query < QUERIES; query++) {
                const Piece own =
                    __ldg((const Piece *)job.queries.values + (int64_t)queries[query] * pieces + piece);
#pragma unroll
                for (int row = 0; row < ROWS; row++) {
                    sums[query][row] = add_squares(sums[query][row], own, values[i][row]);
                }
            }
        }
    }
}

/* The estimates are of the places from `first` on, `stride` apart. */
__device__ __forceinline__ void deal(const Comparison &job, int list, int first, int stride,
                                     const float (&estimates)[ROWS]) {
    int *buckets = job.minima.values + (int64_t)list * job.minima.buckets;
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
        if (const int place = first + row * stride; place < job.references && job.minima.whole) {
            buckets[place] =
                hb_is_spare(&job.sweep.set, place) ? INFINITE_BITS : __float_as_int(estimates[row]);
        } else if (place < job.references) {
            atomicMin(buckets + (place & (job.minima.buckets - 1)), __float_as_int(estimates[row]));
        }
    }
}

__device__ __forceinline__ void append(const Comparison &job, int list, int first, int stride,
                                       const float (&estimates)[ROWS], float threshold, int room) {
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
        if (const int place = first + row * stride;
            estimates[row] < threshold && place < job.references && !hb_is_spare(&job.sweep.set, place)) {
            if (const int entry = atomicAdd(job.candidates.counts + list, 1); entry < room) {
                job.candidates.entries[(int64_t)list * room + entry] = {__float_as_int(estimates[row]),
                                                                        place};
            }
        }
    }
}

/* blockIdx.x chooses the queries, so that the blocks which read the same references run together. */
template <int QUERIES, typename Piece>
__global__ void __launch_bounds__(HB_BLOCK, QUERIES > 4 ? 2 : 3) compare_rows(const Comparison job) {
    const Worklist &worklist = job.sweep.worklist;
    const int first_list = blockIdx.x * QUERIES, lane = threadIdx.x % HB_WARP, stride = HB_WARP / job.lanes;
    const int room = job.minima.values ? 0 : job.candidates.room(worklist), warp_rows = ROWS * stride;
    int queries[QUERIES];
#pragma unroll
    for (int i = 0; i < QUERIES; i++) {
        queries[i] = worklist.row(min(worklist.begin + first_list + i, worklist.end - 1));
    }
    for (int start = (blockIdx.y * HB_BLOCK + threadIdx.x) / HB_WARP * warp_rows; start < job.references;
         start += gridDim.y * HB_BLOCK / HB_WARP * warp_rows) {
        const int first = start + (lane >> (__ffs(job.lanes) - 1));
        int references[ROWS];
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
            const int place = min(first + row * stride, job.references - 1);
            references[row] =
                job.minima.values && !job.minima.whole ? hb_scattered(&job.sweep.set, place) : place;
        }
        float sums[QUERIES][ROWS] = {};
        sum_squares<QUERIES, Piece>(job, references, queries, sums);
        for (int distance = job.lanes / 2; distance > 0; distance /= 2) {
#pragma unroll
            for (int i = 0; i < QUERIES * ROWS; i++) {
                sums[i / ROWS][i % ROWS] += __shfl_xor_sync(HB_ALL_LANES, sums[i / ROWS][i % ROWS], distance);
            }
        }
#pragma unroll
        for (int i = 0; i < QUERIES; i++) {
            if ((lane & (job.lanes - 1)) || worklist.begin + first_list + i >= worklist.end) {
                break;
            }
            float least = GREATEST_SUM;
#pragma unroll
            for (float &sum : sums[i]) {
                sum = fminf(sum, GREATEST_SUM);
                least = fminf(least, sum);
            }
            if (job.minima.values) {
                deal(job, first_list + i, first, stride, sums[i]);
            } else if (const float threshold = __ldg(job.candidates.thresholds + queries[i]);
                       least < threshold) {
                append(job, first_list + i, first, stride, sums[i], threshold, room);
            }
        }
    }
}

template <int QUERIES>
void launch(const hb_tile *tile, Comparison job) {
    const int64_t cols = job.sweep.set.frame.cols, lane_cols = cols % 4 ? 6 : 12;
    const int64_t across = hb_divide_up(job.sweep.worklist.end - job.sweep.worklist.begin, QUERIES);
    const int64_t resident = hb_max(1, (QUERIES > 4 ? 2 : 3) * tile->cuda->multiprocessors / across);
    const auto blocks = [&] { return hb_divide_up((int64_t)job.references * job.lanes, ROWS * HB_BLOCK); };
    /* More lanes read longer runs, and fill the GPU, but their sums must be joined. */
    job.lanes = 1;
    while (job.lanes < HB_WARP && 2 * job.lanes * (blocks() < resident ? 4 : lane_cols) <= cols) {
        job.lanes *= 2;
    }
    const auto kernel = cols % 4 ? compare_rows<QUERIES, float> : compare_rows<QUERIES, float4>;
    kernel<<<dim3((unsigned)across, (unsigned)hb_min(blocks(), resident)), HB_BLOCK, 0, tile->cuda->stream>>>(
        job);
}

} // namespace

void hb_scan_differences(const hb_tile *tile, const Scan &scan) {
    const int slots = scan.sweep.worklist.end - scan.sweep.worklist.begin;
    const Comparison job = {scan, sampled_references((int)scan.sweep.set.count, scan.sweep.ratio), 0};
    (slots <= 4 ? launch<4> : launch<8>)(tile, job);
}
