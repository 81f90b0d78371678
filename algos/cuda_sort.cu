#include "algos/cuda_sort.cuh"
#include "algos/cuda_tools.cuh"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

namespace {

__global__ void count_up(int *places, int64_t count) {
    for (int64_t i = hb_thread_index(); i < count; i += hb_thread_count()) {
        places[i] = (int)i;
    }
}

/* Without scratch, CUB only says how much it needs. */
size_t cub_bytes(int count) {
    size_t sorting = 0, summing = 0;
    cub::DeviceRadixSort::SortPairs(nullptr, sorting, (const unsigned *)nullptr, (unsigned *)nullptr,
                                    (const int *)nullptr, (int *)nullptr, count);
    cub::DeviceScan::InclusiveSum(nullptr, summing, (int *)nullptr, count);
    return sorting > summing ? sorting : summing;
}

} // namespace

int64_t hb_sort_scratch(int64_t count) {
    return hb_round_up(count * (int64_t)sizeof(int), 64) + (int64_t)cub_bytes((int)count);
}

hb_status hb_sort_places(const hb_tile *tile, const unsigned *keys, int64_t count, int bits, unsigned *sorted,
                         int *places, void *scratch) {
    int *unsorted = (int *)hb_take(&scratch, count, sizeof(int));
    size_t bytes = cub_bytes((int)count);
    count_up<<<hb_grid(tile, count), HB_BLOCK, 0, tile->cuda->stream>>>(unsorted, count);
    return hb_cuda_status(cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, sorted, (const int *)unsorted,
                                                          places, (int)count, 0, bits, tile->cuda->stream),
                          "sorting");
}

hb_status hb_running_sums(const hb_tile *tile, int *values, int64_t count, void *scratch) {
    size_t bytes = cub_bytes((int)count);
    return hb_cuda_status(
        cub::DeviceScan::InclusiveSum(scratch, bytes, values, (int)count, tile->cuda->stream), "summing");
}
