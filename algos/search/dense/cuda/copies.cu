/* Finds identical references. A stable sort by their hashes puts each set of copies together, lowest first.
 */
#include "algos/cuda_sort.cuh"
#include "algos/search/dense/cuda/queries.cuh"

namespace {

constexpr int LANES = 8; /* that share a row */

struct Words {
    const unsigned *values;
    int64_t count, width;

    __device__ __forceinline__ const unsigned *row(int64_t number) const {
        return values + number * width;
    }
};

__global__ void hash_rows(const Words rows, unsigned *hashes) {
    const int64_t number = hb_thread_index() / LANES;
    unsigned hash = 0;
#pragma unroll 4
    for (int64_t c = threadIdx.x % LANES; number < rows.count && c < rows.width; c += LANES) {
        unsigned mixed = (__ldg(rows.row(number) + c) + (unsigned)c * 0x9e3779b9U) * 0x85ebca6bU;
        mixed = (mixed ^ mixed >> 15) * 0xc2b2ae35U;
        mixed = (mixed ^ mixed >> 13) * 0x27d4eb2fU;
        hash += mixed ^ mixed >> 16;
    }
    hash = hb_lane_sum<LANES>(hash);
    if (number < rows.count && threadIdx.x % LANES == 0) {
        hashes[number] = hash;
    }
}

/* 1 where a row differs from the one before it in the order. */
__global__ void mark_changes(const Words rows, const unsigned *hashes, const int *order, int *changes) {
    const int64_t place = hb_thread_index() / LANES;
    const bool alike = place > 0 && place < rows.count && hashes[place] == hashes[place - 1];
    int differences = !alike;
#pragma unroll 4
    for (int64_t c = threadIdx.x % LANES; alike && c < rows.width; c += LANES) {
        differences |= __ldg(rows.row(order[place]) + c) != __ldg(rows.row(order[place - 1]) + c);
    }
    differences = hb_lane_sum<LANES>(differences);
    if (place < rows.count && threadIdx.x % LANES == 0) {
        changes[place] = differences > 0;
    }
}

/* `runs` numbers the sets of copies. */
__global__ void give_roles(const hb_references set, const int *order, const int *runs) {
    const int64_t place = hb_thread_index();
    const auto spare = [&](int64_t at) {
        return at < set.count && at >= set.wanted && runs[at] == runs[at - set.wanted];
    };
    if (place < set.count) {
        set.copies[order[place]] = spare(place)       ? HB_SPARE_COPY
                                   : spare(place + 1) ? HB_LAST_NEEDED_COPY
                                                      : HB_NO_COPY;
    }
}

} // namespace

int64_t hb_copies_scratch_on_cuda(int64_t references) {
    return 3 * references * (int64_t)sizeof(int) + hb_sort_scratch(references) + HB_SCRATCH_PADDING;
}

hb_status hb_find_copies_on_cuda(const hb_tile *tile, const void *references) {
    const auto &set = *(const hb_references *)references;
    const Words rows = {(const unsigned *)set.values, set.count, set.frame.cols * (set.float64 ? 2 : 1)};
    const auto blocks = (unsigned)hb_divide_up(set.count * LANES, HB_BLOCK);
    cudaStream_t stream = tile->cuda->stream;
    void *scratch = tile->scratch;
    auto *hashes = (unsigned *)hb_take(&scratch, set.count, sizeof(unsigned)),
         *sorted = (unsigned *)hb_take(&scratch, set.count, sizeof(unsigned));
    int *order = (int *)hb_take(&scratch, set.count, sizeof(int)), *runs = (int *)hashes;
    hash_rows<<<blocks, HB_BLOCK, 0, stream>>>(rows, hashes);
    HB_TRY(hb_sort_places(tile, hashes, set.count, 32, sorted, order, scratch));
    mark_changes<<<blocks, HB_BLOCK, 0, stream>>>(rows, sorted, order, runs);
    HB_TRY(hb_running_sums(tile, runs, set.count, scratch));
    give_roles<<<(unsigned)hb_divide_up(set.count, HB_BLOCK), HB_BLOCK, 0, stream>>>(set, order, runs);
    return HB_OK;
}
