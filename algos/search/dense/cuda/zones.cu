/* Finds which zones rows lie in. Zones are small, so a row's first columns rule most of them out. */
#include "algos/search/dense/cuda/queries.cuh"

namespace {

constexpr int LANE_COLS = 4, USUAL_LANES = 8, WORDS = HB_BLOCK / HB_WARP;

/* A row as one of its `lanes` sees it. */
template <typename Value, int MOST_LANES = USUAL_LANES>
struct Probe {
    const Value *values;
    int cols, lanes;
    Value head[LANE_COLS] = {};

    __device__ __forceinline__ Probe(const Value *row, int64_t width, int sharers)
        : values(row), cols((int)width), lanes(sharers) {
        read(own_column(), head);
    }

    __device__ __forceinline__ int own_column() const {
        return (threadIdx.x & (lanes - 1)) * LANE_COLS;
    }

    __device__ __forceinline__ void read(int column, Value (&four)[LANE_COLS]) const {
#pragma unroll
        for (int i = 0; i < LANE_COLS; i++) {
            four[i] = column + i < cols ? __ldg(values + column + i) : 0;
        }
    }

    static __device__ __forceinline__ float squares(const Value (&four)[LANE_COLS], const float *shift,
                                                    float scale) {
        const float4 centre = __ldg((const float4 *)shift);
        const float x = (float)(four[0] * scale - centre.x), y = (float)(four[1] * scale - centre.y),
                    z = (float)(four[2] * scale - centre.z), w = (float)(four[3] * scale - centre.w);
        return x * x + y * y + z * z + w * w;
    }

    /* The squared distance from a zone's centre, or some value above `most`. If `hasty`, it may instead be
     * any value up to `most` where the first columns suggest that. The whole warp must call it. */
    __device__ __forceinline__ float distance(const hb_frame &frame, int zone, float most,
                                              bool hasty = false) const {
        constexpr int RUN = MOST_LANES * LANE_COLS, RUNS_AT_ONCE = 3;
        const float *shift = hb_shift_of(&frame, zone), scale = frame.zones[zone].scale;
        float sum = group_sum(squares(head, shift + own_column(), scale), lanes);
        for (int first = RUN; first < cols; first += RUNS_AT_ONCE * RUN) {
            const bool open = sum <= most && !(hasty && sum * (float)cols < most * (float)first);
            if (!__any_sync(HB_ALL_LANES, open)) {
                break;
            }
            float more = 0;
#pragma unroll
            for (int run = 0; run < RUNS_AT_ONCE; run++) {
                const int column = first + run * RUN + own_column();
                if (open && column < cols) {
                    Value four[LANE_COLS] = {};
                    read(column, four);
                    more += squares(four, shift + column, scale);
                }
            }
            sum += hb_lane_sum<MOST_LANES>(more);
        }
        return sum;
    }
};

/* A list may hold more than it must, and `held` need only reach `wanted`. So a wide row is read to its end
 * only if it comes so early that the zone may not yet have enough, judging by its room. That is a few times
 * as large as needed. */
__device__ __forceinline__ float least_hasty_room(const hb_references &set, int place) {
    return 8 * (float)(set.wanted + 8) * (float)set.count / (float)place;
}

/* A block takes HB_BLOCK references, marks each zone's in shared memory, and reserves their places at once.
 */
template <typename Value, bool WIDE>
__global__ void __launch_bounds__(HB_BLOCK) enlist(const hb_references set, int lanes, int block_rows) {
    __shared__ unsigned marks[HB_MOST_ZONES][WORDS];
    __shared__ int held[HB_MOST_ZONES], references[HB_BLOCK];
    const int first = blockIdx.x * block_rows, rows = min(block_rows, (int)set.count - first);
    held[threadIdx.x] = 0;
    references[threadIdx.x] = hb_scattered(&set, first + min((int)threadIdx.x, rows - 1));
    for (int word = 0; word < WORDS; word++) {
        marks[threadIdx.x][word] = 0;
    }
    __syncthreads();
    const float hasty_room = least_hasty_room(set, first);
    for (int row = threadIdx.x / lanes; row < block_rows; row += HB_BLOCK / lanes) {
        const Probe<Value> probe((const Value *)set.values + references[row] * set.frame.cols, set.frame.cols,
                                 lanes);
        for (int zone = 1 + blockIdx.y; zone < set.frame.zone_count; zone += gridDim.y) {
            const float radius = set.frame.zones[zone].radius, reach = HB_LISTED_RADII * radius;
            const bool hasty = WIDE && (float)set.frame.zones[zone].room > hasty_room;
            const float distance = probe.distance(set.frame, zone, reach * reach, hasty);
            if (distance <= reach * reach && row < rows && probe.own_column() == 0) {
                atomicOr(&marks[zone][row / HB_WARP], 1U << row % HB_WARP);
                atomicAdd(&held[zone], !hasty && distance <= radius * radius);
            }
        }
    }
    __syncthreads();
    const int zone = threadIdx.x;
    int listed = 0;
    for (const unsigned word : marks[zone]) {
        listed += __popc(word);
    }
    if (listed) {
        atomicAdd(&set.stats[zone].held, held[zone]);
        const int place = atomicAdd(&set.stats[zone].listed, listed);
        held[zone] = place + listed <= set.frame.zones[zone].room ? set.frame.zones[zone].first + place : 0;
    }
    __syncthreads();
    const int word = threadIdx.x / HB_WARP;
    const unsigned bit = 1U << threadIdx.x % HB_WARP;
    for (int own = 1 + blockIdx.y; own < set.frame.zone_count; own += gridDim.y) {
        if (marks[own][word] & bit && held[own]) { /* `held` now says where this block's begin, if they fit */
            int position = held[own] + __popc(marks[own][word] & (bit - 1));
            for (int earlier = 0; earlier < word; earlier++) {
                position += __popc(marks[own][earlier]);
            }
            set.members[position] = references[threadIdx.x];
        }
    }
}

template <int MOST_LANES>
__global__ void __launch_bounds__(HB_BLOCK)
    find_zones(const hb_references set, const Queries queries, int lanes) {
    const int64_t number = hb_thread_index() >> (__ffs(lanes) - 1), row = hb_min(number, queries.count - 1);
    const Probe<float, MOST_LANES> probe(queries.values + row * set.frame.cols, set.frame.cols, lanes);
    int found = 0;
    for (int zone = 1; zone < set.frame.zone_count && __any_sync(HB_ALL_LANES, !found); zone++) {
        const float radius = set.frame.zones[zone].radius, most = found ? -1 : radius * radius;
        if (probe.distance(set.frame, zone, most) <= most && hb_list_length(&set, zone) > 0) {
            found = zone;
        }
    }
    if (number == row && probe.own_column() == 0) {
        queries.zones[row] = (uint8_t)found;
    }
}

int lanes_for(int64_t cols, int most = USUAL_LANES) {
    int lanes = 1;
    while (lanes < most && lanes * LANE_COLS < cols) {
        lanes *= 2;
    }
    return lanes;
}

} // namespace

hb_status hb_enlist_on_cuda(const hb_tile *tile, const void *references) {
    const auto &set = *(const hb_references *)references;
    const int lanes = lanes_for(set.frame.cols);
    const int block_rows =
        set.count < 8 * HB_BLOCK * tile->cuda->multiprocessors ? HB_BLOCK / lanes : HB_BLOCK;
    const auto kernel = set.float64                      ? enlist<double, false>
                        : set.frame.cols >= HB_WIDE_COLS ? enlist<float, true>
                                                         : enlist<float, false>;
    const int64_t blocks = hb_divide_up(set.count, block_rows); /* too few of them share out the zones too */
    const int64_t parts =
        hb_min(hb_divide_up(6 * tile->cuda->multiprocessors, blocks), set.frame.zone_count - 1);
    kernel<<<dim3((unsigned)blocks, (unsigned)parts), HB_BLOCK, 0, tile->cuda->stream>>>(set, lanes,
                                                                                         block_rows);
    return HB_OK;
}

void hb_find_zones(const hb_tile *tile, const hb_references &set, const Queries &queries) {
    const bool few = queries.count < 32 * tile->cuda->multiprocessors && set.frame.cols >= HB_WIDE_COLS;
    const int lanes = lanes_for(set.frame.cols, few ? HB_WARP : USUAL_LANES);
    const auto kernel = few ? find_zones<HB_WARP> : find_zones<USUAL_LANES>;
    kernel<<<(unsigned)hb_divide_up((int64_t)queries.count * lanes, HB_BLOCK), HB_BLOCK, 0,
             tile->cuda->stream>>>(set, queries, lanes);
}
