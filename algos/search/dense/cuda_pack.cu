/* Puts rows into the frame as float16, and bounds the error that this and the product will make. Four lanes
 * take a row, reading 128 consecutive bytes at a time. */
#include "algos/search/dense/cuda_product.cuh"

namespace {

constexpr int PIECE_COLS = HB_CHUNK_COLS / QUAD;
constexpr float NEVER = -1e38f; /* a padding reference's bias. Finite, since scores get index bits. */

/* Rounding x and y by dx and dy moves their product by at most |dx||y| + |x||dy| + |dx||dy|, and
 * |dx||y| <= (|dx|²/t + t|y|²)/2 for any t; t = 2^-12 is near the usual |dx|/|x|, where this is tight. Tensor
 * cores truncate as they add, so each column may cost 2^-23; that and the norm's rounding make the term in
 * `cols`. The constant covers centring, the index bits, and rounding a threshold. */
__device__ __forceinline__ float slack_for(float norm_squared, float residual_squared, int64_t cols) {
    return 1.01f * 0x1p11f * residual_squared +
           (0x1p-13f + (1.5f * (float)cols + 48) * 0x1p-23f) * norm_squared;
}

template <typename Value>
__device__ __forceinline__ void read_piece(const hb_frame &frame, const Value *row, int64_t first,
                                           float (&values)[PIECE_COLS]) {
    if constexpr (sizeof(Value) == sizeof(float)) {
        if (frame.cols % 4 == 0 && first + PIECE_COLS <= frame.cols) {
#pragma unroll
            for (int i = 0; i < PIECE_COLS; i += 4) {
                const float4 x = *(const float4 *)(row + first + i),
                             shift = *(const float4 *)(frame.shift + first + i);
                values[i] = x.x * frame.scale - shift.x;
                values[i + 1] = x.y * frame.scale - shift.y;
                values[i + 2] = x.z * frame.scale - shift.z;
                values[i + 3] = x.w * frame.scale - shift.w;
            }
            return;
        }
    }
#pragma unroll
    for (int i = 0; i < PIECE_COLS; i++) {
        values[i] =
            first + i < frame.cols ? (float)(row[first + i] * frame.scale - frame.shift[first + i]) : 0;
    }
}

/* Calls store(chunk, words) with this lane's piece of each chunk, if `wanted`. A NULL row is packed as zeros.
 * The whole warp must call it. */
template <typename Value, typename Store>
__device__ __forceinline__ hb_bounds pack_row(const hb_frame &frame, const Value *row, bool wanted,
                                              Store store) {
    float norm_squared = 0, residual_squared = 0;
    int clamped = 0;
    const int64_t padded = hb_round_up(frame.cols, HB_CHUNK_COLS);
    for (int64_t first = threadIdx.x % QUAD * PIECE_COLS; wanted && first < padded; first += HB_CHUNK_COLS) {
        float values[PIECE_COLS] = {};
        if (row) {
            read_piece(frame, row, first, values);
        }
        unsigned words[PIECE_COLS / 2] = {};
#pragma unroll
        for (int i = 0; i < PIECE_COLS; i++) {
            const float value = fminf(fmaxf(values[i], -HB_CLAMP), HB_CLAMP);
            const __half rounded = __float2half_rn(value);
            const float residual = value - __half2float(rounded);
            clamped |= value != values[i];
            norm_squared += value * value;
            residual_squared += residual * residual;
            words[i / 2] |= (unsigned)__half_as_ushort(rounded) << (i % 2 * 16);
        }
        store(first / HB_CHUNK_COLS, words);
    }
    norm_squared = hb_lane_sum<QUAD>(norm_squared);
    return hb_bounds_of(norm_squared,
                        slack_for(norm_squared, hb_lane_sum<QUAD>(residual_squared), frame.cols),
                        hb_lane_sum<QUAD>(clamped));
}

__global__ void pack_queries(const hb_frame frame, const float *queries, int64_t count, uint4 *packed,
                             hb_bounds *bounds) {
    const int64_t row = hb_thread_index() / QUAD, chunks = hb_divide_up(frame.cols, HB_CHUNK_COLS);
    const hb_bounds found =
        pack_row(frame, queries + row * frame.cols, row < count, [&](int64_t chunk, const unsigned *words) {
            packed[(row * chunks + chunk) * QUAD + threadIdx.x % QUAD] =
                make_uint4(words[0], words[1], words[2], words[3]);
        });
    if (row < count && threadIdx.x % QUAD == 0) {
        bounds[row] = found;
    }
}

template <typename Value>
__global__ void pack_references(const hb_references set, int64_t begin, int64_t end) {
    const int64_t position = begin + hb_thread_index() / QUAD,
                  chunks = hb_divide_up(set.frame.cols, HB_CHUNK_COLS);
    const Value *row = position < set.count
                           ? (const Value *)set.values + hb_reference_at(&set, position) * set.frame.cols
                           : nullptr;
    const int64_t piece = position / HB_REFERENCE_TILE * chunks * TILE_PIECES +
                          position % HB_REFERENCE_TILE / GROUP * HB_WARP + position % GROUP;
    const hb_bounds found =
        pack_row(set.frame, row, position < end, [&](int64_t chunk, const unsigned *words) {
#pragma unroll
            for (int block = 0; block < QUAD; block++) { /* each takes one word of every lane's piece */
                ((unsigned *)
                     set.packed)[(piece + chunk * TILE_PIECES + block * GROUP) * QUAD + threadIdx.x % QUAD] =
                    words[block];
            }
        });
    if (position < end && threadIdx.x % QUAD == 0) {
        set.bias[position] = row ? -found.base : NEVER;
        set.slack[position] = found.slack;
    }
}

unsigned blocks_for(const hb_tile *tile) {
    return (unsigned)hb_divide_up(tile->rows * QUAD, HB_BLOCK);
}

} // namespace

void hb_pack_queries_on_cuda(const hb_tile *tile, const hb_frame *frame) {
    const hb_view *views = tile->views;
    if (views[HB_SEARCH_PACKED].stale) {
        pack_queries<<<blocks_for(tile), HB_BLOCK, 0, tile->cuda->stream>>>(
            *frame, (const float *)views[HB_SEARCH_QUERIES].data, tile->rows,
            (uint4 *)views[HB_SEARCH_PACKED].data, (hb_bounds *)views[HB_SEARCH_BOUNDS].data);
    }
}

hb_status hb_pack_references_on_cuda(const hb_tile *tile, const void *references) {
    const auto &set = *(const hb_references *)references;
    const auto kernel = set.float64 ? pack_references<double> : pack_references<float>;
    kernel<<<blocks_for(tile), HB_BLOCK, 0, tile->cuda->stream>>>(set, tile->first, tile->first + tile->rows);
    return HB_OK;
}
