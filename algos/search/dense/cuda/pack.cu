/* Puts rows into their frames as float16, and measures what the rounding did.
 *
 * References are negated. The last six columns of a query and a reference multiply to (|x'|² + |y'|²) / 2:
 * each has its own half norm in three parts, and the weights for the other's. So the product is the estimate.
 */
#include "algos/search/dense/cuda/items.cuh"

namespace {

constexpr float WEIGHTS[] = {0x1p14f, 0x1p3f, 0x1p-8f};

template <typename Value>
struct Row {
    const Value *values; /* NULL for zeros */
    const float *shift;
    float scale;
    int cols;

    __device__ __forceinline__ Row(const hb_frame &frame, int zone, const Value *row)
        : values(row), shift(hb_shift_of(&frame, zone)), scale(frame.zones[zone].scale),
          cols((int)frame.cols) {
    }

    __device__ __forceinline__ void read(int first, float (&piece)[PIECE_COLS]) const {
        if constexpr (sizeof(Value) == sizeof(float)) {
            if (values && cols % 4 == 0 && first + PIECE_COLS <= cols) {
#pragma unroll
                for (int i = 0; i < PIECE_COLS; i += 4) {
                    const float4 x = __ldg((const float4 *)(values + first + i)),
                                 centre = __ldg((const float4 *)(shift + first + i));
                    piece[i] = x.x * scale - centre.x;
                    piece[i + 1] = x.y * scale - centre.y;
                    piece[i + 2] = x.z * scale - centre.z;
                    piece[i + 3] = x.w * scale - centre.w;
                }
                return;
            }
        }
#pragma unroll
        for (int i = 0; i < PIECE_COLS; i++) {
            piece[i] = values && first + i < cols
                           ? (float)(__ldg(values + first + i) * scale - __ldg(shift + first + i))
                           : 0;
        }
    }
};

__device__ __forceinline__ unsigned word_of(__half2 pair) {
    return *(const unsigned *)&pair;
}

__device__ __forceinline__ uint4 last_piece(unsigned data, float half_norm, bool reference) {
    constexpr float weights[] = {WEIGHTS[0], WEIGHTS[1], WEIGHTS[2]};
    float columns[HB_NORM_COLS];
#pragma unroll
    for (int i = 0; i < 3; i++) {
        const float part = __half2float(__float2half_rn(half_norm * (1 / weights[i])));
        half_norm = part < INFINITY ? half_norm - part * weights[i] : 0;
        columns[i] = reference ? weights[i] : part;
        columns[i + 3] = reference ? part : weights[i];
    }
    return make_uint4(data, word_of(__floats2half2_rn(columns[0], columns[1])),
                      word_of(__floats2half2_rn(columns[2], columns[3])),
                      word_of(__floats2half2_rn(columns[4], columns[5])));
}

/* `lanes` share the row, and call store(piece, words). The whole warp must call it. A row that is too long
 * becomes one of the limit's length, at right angles to all others. One of zeros gets an infinite norm. */
template <typename Value, typename Store>
__device__ __forceinline__ hb_traits pack_row(const Row<Value> &row, bool reference, int lanes, Store store) {
    const int lane = threadIdx.x & (lanes - 1), last = 2 * (int)hb_steps_of(row.cols) - 1;
    const float sign = reference ? -1.0f : 1.0f, limit = hb_cuda_errors(1).limit;
    double norm = 0;
    float residual = 0;
    unsigned words[PIECE_COLS / 2] = {};
#pragma unroll 2
    for (int piece = lane; piece <= last; piece += lanes) {
        float values[PIECE_COLS], squares = 0;
        row.read(piece * PIECE_COLS, values);
#pragma unroll
        for (int i = 0; i < PIECE_COLS; i += 2) {
            const __half2 rounded = __floats2half2_rn(sign * values[i], sign * values[i + 1]);
            const float2 exact = __half22float2(rounded);
            const float low = sign * values[i] - exact.x, high = sign * values[i + 1] - exact.y;
            squares += exact.x * exact.x + exact.y * exact.y;
            residual += low * low + high * high;
            words[i / 2] = word_of(rounded);
        }
        norm += squares;
        if (piece < last) {
            store(piece, make_uint4(words[0], words[1], words[2], words[3]));
        }
    }
    float whole_norm = (float)group_sum(norm, lanes);
    residual = group_sum(residual, lanes);
    if (!(whole_norm < limit * limit)) {
        for (int piece = lane; piece < last; piece += lanes) {
            store(piece, make_uint4(0, 0, 0, 0));
        }
        whole_norm = limit * limit;
        residual = 0;
        words[0] = 0;
    }
    if (lane == (last & (lanes - 1))) {
        store(last, last_piece(words[0], row.values ? 0.5f * whole_norm : INFINITY, reference));
    }
    return hb_traits_from(whole_norm, residual, row.cols);
}

__global__ void __launch_bounds__(HB_BLOCK)
    pack_queries(const hb_frame frame, const Queries queries, int lanes) {
    const int64_t number = hb_thread_index() >> (__ffs(lanes) - 1), row = hb_min(number, queries.count - 1);
    uint4 *packed = queries.packed + row * 2 * hb_query_steps(frame.cols);
    const hb_traits traits =
        pack_row(Row<float>(frame, queries.zone((int)row), queries.values + row * frame.cols), false, lanes,
                 [&](int piece, uint4 words) {
                     if (number == row) {
                         packed[piece] = words;
                     }
                 });
    if (number == row && threadIdx.x % lanes == 0) {
        queries.traits[row] = traits;
    }
}

/* Lists come in whole tiles, so a warp's rows are all of one zone. */
template <typename Value>
__global__ void __launch_bounds__(HB_BLOCK)
    pack_references(const hb_references set, const int *order, int lanes) {
    const int position = (int)(hb_thread_index() >> (__ffs(lanes) - 1)),
              zone = hb_zone_of_position(&set.frame, position);
    const int place = position - set.frame.zones[zone].first, length = hb_list_length(&set, zone);
    if (place >= hb_round_up(length, HB_TILE_REFERENCES)) {
        return;
    }
    const Value *values = nullptr;
    if (place < length) {
        const bool listed = hb_lists_few(&set, zone);
        const int reference = listed  ? set.members[position]
                              : order ? order[place]
                                      : hb_scattered(&set, place);
        if (!listed && threadIdx.x % lanes == 0) {
            set.members[position] = reference;
        }
        if (!hb_is_spare(&set, reference)) {
            values = (const Value *)set.values + reference * set.frame.cols;
        }
    }
    constexpr int STEP_PIECES = TILE_STEP_BYTES / 16;
    uint4 *packed = (uint4 *)set.packed +
                    position / HB_TILE_REFERENCES * hb_steps_of(set.frame.cols) * STEP_PIECES +
                    position % HB_TILE_REFERENCES / 8 * 16 + position % 8;
    const hb_traits traits =
        pack_row(Row<Value>(set.frame, zone, values), true, lanes,
                 [&](int piece, uint4 words) { packed[piece / 2 * STEP_PIECES + piece % 2 * 8] = words; });
    float longest = traits.length,
          rounding = hb_relative_rounding(traits, hb_cuda_errors(set.frame.cols).tiny);
    for (int distance = lanes; distance < HB_WARP; distance *= 2) {
        longest = fmaxf(longest, __shfl_xor_sync(HB_ALL_LANES, longest, distance));
        rounding = fmaxf(rounding, __shfl_xor_sync(HB_ALL_LANES, rounding, distance));
    }
    if (threadIdx.x % HB_WARP == 0) {
        raise_to(&set.stats[zone].longest, longest);
        raise_to(&set.stats[zone].rounding, rounding);
    }
}

/* Four lanes read whole lines and write whole sectors. Few rows need more lanes to fill the GPU, though many
 * lanes scatter their writes. */
int lanes_for(const hb_tile *tile, int64_t rows, int64_t cols) {
    int lanes = hb_steps_of(cols) == 1 ? 2 : QUAD;
    while (lanes < HB_WARP && lanes < hb_steps_of(cols) &&
           rows * lanes < (lanes == QUAD ? 2048 : 512) * tile->cuda->multiprocessors) {
        lanes *= 2;
    }
    return lanes;
}

} // namespace

void hb_pack_queries(const hb_tile *tile, const hb_references &set, const Queries &queries) {
    const int lanes = lanes_for(tile, queries.count, set.frame.cols);
    pack_queries<<<(unsigned)hb_divide_up((int64_t)queries.count * lanes, HB_BLOCK), HB_BLOCK, 0,
                   tile->cuda->stream>>>(set.frame, queries, lanes);
}

void hb_repack_references(const hb_tile *tile, const hb_references &set, const int *order) {
    const int lanes = lanes_for(tile, set.count, set.frame.cols);
    const auto kernel = set.float64 ? pack_references<double> : pack_references<float>;
    kernel<<<(unsigned)(set.positions * lanes / HB_BLOCK), HB_BLOCK, 0, tile->cuda->stream>>>(set, order,
                                                                                              lanes);
}

hb_status hb_pack_references_on_cuda(const hb_tile *tile, const void *references) {
    hb_repack_references(tile, *(const hb_references *)references, nullptr);
    return HB_OK;
}
