/* Finds identical references. A stable sort by their hashes puts each set of copies together, lowest first.
 * Of centres only the first copy is wanted, and a hash table finds it in fewer steps. */
#include "algos/cuda_sort.cuh"
#include "algos/search/dense/cuda/queries.cuh"

namespace {

constexpr int LANES = 8; /* that share a row */
constexpr int EMPTY = INT32_MAX;

struct Words {
    const unsigned *values;
    int64_t count, width;

    __device__ __forceinline__ const unsigned *row(int64_t number) const {
        return values + number * width;
    }
};

/* Whatever the lanes, the hash is the same. `table`, unless NULL, gets two empty slots for each row. */
__global__ void hash_rows(const Words rows, int lanes, unsigned *hashes, int2 *table) {
    const int64_t number = hb_thread_index() >> (__ffs(lanes) - 1);
    const int lane = threadIdx.x & (lanes - 1), width = number < rows.count ? (int)rows.width : 0;
    unsigned hash = 0;
#pragma unroll 16
    for (int c = lane; c < width; c += lanes) {
        hash += hash_of_word(__ldg(rows.row(number) + c), c);
    }
    hash = group_sum(hash, lanes);
    if (width && lane == 0) {
        hashes[number] = hash;
        if (table) {
            table[number] = make_int2(EMPTY, EMPTY);
        }
    }
}

/* A warp enters each row. A slot ends with twice the lowest of a set of copies, plus one if that is alone. */
__global__ void enter_copies(const Words rows, const unsigned *hashes, int *table, uint8_t *roles) {
    const int own = (int)(hb_thread_index() / HB_WARP), lane = threadIdx.x % HB_WARP;
    const unsigned slots = 2 * (unsigned)rows.count;
    for (unsigned slot = own < rows.count ? hashes[own] % slots : slots; slot < slots;
         slot = slot + 1 < slots ? slot + 1 : 0) {
        const int held =
            __shfl_sync(HB_ALL_LANES, lane == 0 ? atomicCAS(table + slot, EMPTY, 2 * own + 1) : 0, 0);
        if (held == EMPTY) {
            return;
        }
        const int other = held / 2, width = hashes[other] == hashes[own] ? (int)rows.width : 0;
        bool differs = width == 0;
#pragma unroll 8
        for (int c = lane; c < width; c += HB_WARP) {
            differs |= __ldg(rows.row(own) + c) != __ldg(rows.row(other) + c);
        }
        if (!__any_sync(HB_ALL_LANES, differs)) {
            if (lane == 0) {
                roles[max(atomicMin(table + slot, 2 * min(own, other)) / 2, own)] = HB_SPARE_COPY;
            }
            return;
        }
    }
}

__global__ void give_first_roles(const int *table, int64_t slots, uint8_t *roles) {
    if (const int64_t slot = hb_thread_index(); slot < slots && table[slot] != EMPTY) {
        roles[table[slot] / 2] = table[slot] % 2 ? HB_NO_COPY : HB_LAST_NEEDED_COPY;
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
    auto *hashes = (unsigned *)hb_take(&scratch, set.count, sizeof(unsigned));
    int *table = set.wanted == 1 && set.float64 ? (int *)scratch : nullptr;
    const int lanes = rows.width > 16 * LANES ? HB_WARP : LANES;
    hash_rows<<<(unsigned)hb_divide_up(set.count * lanes, HB_BLOCK), HB_BLOCK, 0, stream>>>(
        rows, lanes, hashes, (int2 *)table);
    if (table) {
        enter_copies<<<(unsigned)hb_divide_up(set.count * HB_WARP, HB_BLOCK), HB_BLOCK, 0, stream>>>(
            rows, hashes, table, set.copies);
        give_first_roles<<<(unsigned)hb_divide_up(2 * set.count, HB_BLOCK), HB_BLOCK, 0, stream>>>(
            table, 2 * set.count, set.copies);
        return HB_OK;
    }
    auto *sorted = (unsigned *)hb_take(&scratch, set.count, sizeof(unsigned));
    int *order = (int *)hb_take(&scratch, set.count, sizeof(int)), *runs = (int *)hashes;
    HB_TRY(hb_sort_places(tile, hashes, set.count, 32, sorted, order, scratch));
    mark_changes<<<blocks, HB_BLOCK, 0, stream>>>(rows, sorted, order, runs);
    HB_TRY(hb_running_sums(tile, runs, set.count, scratch));
    give_roles<<<(unsigned)hb_divide_up(set.count, HB_BLOCK), HB_BLOCK, 0, stream>>>(set, order, runs);
    return HB_OK;
}
