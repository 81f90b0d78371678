#include "variants/cuda_context.h"
#include "variants/exec/gather.h"

namespace {

constexpr int THREADS = 256;

/* The block's first axis runs along a row, and its second over rows. */
template <typename word>
__global__ void gather_rows(hb_gather gather, int64_t first, int64_t end) {
    const int64_t words = gather.row_bytes / (int64_t)sizeof(word);
    for (int64_t i = first + blockIdx.x * blockDim.y + threadIdx.y; i < end; i += gridDim.x * blockDim.y) {
        const int64_t row = gather.indices[i];
        const word *__restrict__ from = (const word *)(gather.from + row * gather.from_pitch);
        word *__restrict__ to = (word *)(gather.to + i * gather.row_bytes);
#pragma unroll 4
        for (int64_t w = threadIdx.x; w < words; w += blockDim.x) {
            to[w] = row < 0 ? word{} : from[w];
        }
    }
}

template <typename word>
void launch(const hb_tile *tile, const hb_gather &gather) {
    unsigned along = 1;
    while (along < THREADS && along * (int64_t)sizeof(word) < gather.row_bytes) {
        along *= 2;
    }
    const dim3 block(along, THREADS / along);
    const int64_t blocks = hb_min(hb_divide_up(tile->rows, block.y), 32 * tile->cuda->multiprocessors);
    gather_rows<word>
        <<<(unsigned)blocks, block, 0, tile->cuda->stream>>>(gather, tile->first, tile->first + tile->rows);
}

/* Page-locked memory can have another address on the device. */
template <typename T>
hb_status translate(T **pointer) {
    cudaPointerAttributes attributes;
    HB_TRY_CUDA(cudaPointerGetAttributes(&attributes, *pointer));
    *pointer = (T *)attributes.devicePointer;
    return HB_OK;
}

} // namespace

hb_status hb_gather_on_cuda(const hb_tile *tile, const void *arguments) {
    hb_gather gather = *(const hb_gather *)arguments;
    HB_TRY(translate(&gather.to));
    HB_TRY(translate(&gather.indices));
    const uintptr_t bits =
        (uintptr_t)gather.to | (uintptr_t)gather.from | gather.row_bytes | gather.from_pitch;
    (bits % sizeof(uint4) == 0      ? launch<uint4>
     : bits % sizeof(unsigned) == 0 ? launch<unsigned>
                                    : launch<char>)(tile, gather);
    return HB_OK;
}
