/* Finds the copies of *common* rows: those that a small sample holds several times. Most data has none, and
 * then nothing but the sample is read. Otherwise a few columns of each row show what it may be a copy of. */
#include "algos/search/dense/cuda/queries.cuh"

namespace {

constexpr int THREADS = 1024, SAMPLED = 512, LEAST_SIGHTINGS = 4, MOST_COMMON = SAMPLED / LEAST_SIGHTINGS;
constexpr int SLOTS = 4096, LANE_COLS = 4, MOST_LANES = 8;

/* Common rows are numbered from 1. */
struct Table {
    int count, finished_blocks;
    int references[1 + MOST_COMMON];
    uint8_t numbers[SLOTS]; /* by hash */
};

struct Finding {
    hb_references set;
    int lanes; /* that share a row's hash */
    Table *table;
    uint8_t *originals; /* for each reference, the common row that it is a copy of, or 0 */

    __device__ __forceinline__ const unsigned *row(int reference) const {
        return (const unsigned *)set.values + reference * set.frame.cols;
    }
};

/* A lane's share of the columns that are hashed. These are in the middle, since the edges of images are
 * blank.
 */
struct Middle {
    unsigned words[LANE_COLS];

    __device__ __forceinline__ Middle(const Finding &finding, int reference) {
        const int cols = (int)finding.set.frame.cols,
                  first = max(0, cols - LANE_COLS * finding.lanes) / 16 * 8;
#pragma unroll
        for (int i = 0; i < LANE_COLS; i++) {
            const int column = first + i * finding.lanes + (threadIdx.x & (finding.lanes - 1));
            words[i] = column < cols ? __ldg(finding.row(reference) + column) : 0;
        }
    }

    /* The whole warp must call it. */
    __device__ __forceinline__ int slot(int lanes) const {
        unsigned hash = 0;
#pragma unroll
        for (int i = 0; i < LANE_COLS; i++) {
            hash += hash_of_word(words[i], i * lanes + (threadIdx.x & (lanes - 1)));
        }
        return (int)(group_sum(hash, lanes) % SLOTS);
    }
};

/* The whole warp compares two references. */
__device__ __forceinline__ bool are_identical(const Finding &finding, int one, int other) {
    constexpr int AT_ONCE = 24;
    const int cols = (int)finding.set.frame.cols;
    for (int first = 0; first < cols; first += AT_ONCE * HB_WARP) {
        const int own = first + threadIdx.x % HB_WARP;
        const unsigned *left = finding.row(one) + own, *right = finding.row(other) + own;
        unsigned words[AT_ONCE], differences = 0;
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++) {
            words[i] = own + i * HB_WARP < cols ? __ldg(left + i * HB_WARP) : 0;
        }
        __syncwarp(); /* all of these reads are under way before any is needed */
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++) {
            differences |= own + i * HB_WARP < cols ? words[i] ^ __ldg(right + i * HB_WARP) : 0;
        }
        if (__any_sync(HB_ALL_LANES, differences)) {
            return false;
        }
    }
    return true;
}

/* One block tallies the sample by hash. A crowded slot has a common row if its first two are identical. */
__global__ void __launch_bounds__(THREADS) choose_common_rows(const Finding finding) {
    __shared__ int sightings[SLOTS], firsts[SLOTS], references[SAMPLED], suspects[MOST_COMMON], suspected,
        count;
    __shared__ short slots[SAMPLED];
    const hb_references &set = finding.set;
    const int sampled = (int)hb_min(set.count, SAMPLED), own = threadIdx.x;
    for (int slot = own; slot < SLOTS; slot += THREADS) {
        sightings[slot] = finding.table->numbers[slot] = 0;
    }
    if (own < SAMPLED) {
        references[own] = hb_scattered(&set, own);
    }
    if (own == 0) {
        suspected = count = 0;
    }
    __syncthreads();
#pragma unroll
    for (int pass = 0; pass < SAMPLED * MOST_LANES / THREADS; pass++) {
        const int place = (pass * THREADS + own) / finding.lanes;
        const int slot = Middle(finding, references[min(place, sampled - 1)]).slot(finding.lanes);
        if (place < sampled && own % finding.lanes == 0) {
            slots[place] = (short)slot;
        }
    }
    __syncthreads();
    const int slot = own < sampled ? slots[own] : 0,
              turn = own < sampled ? atomicAdd(&sightings[slot], 1) : -1;
    if (turn == 0) {
        firsts[slot] = references[own];
    }
    __syncthreads();
    if (turn == 1 && sightings[slot] >= LEAST_SIGHTINGS &&
        sightings[slot] * set.count > 2 * set.wanted * sampled) {
        suspects[atomicAdd(&suspected, 1)] = own;
    }
    __syncthreads();
    for (int i = own / HB_WARP; i < suspected; i += THREADS / HB_WARP) {
        const int place = suspects[i];
        if (are_identical(finding, references[place], firsts[slots[place]]) && own % HB_WARP == 0) {
            const int number = 1 + atomicAdd(&count, 1);
            finding.table->references[number] = references[place];
            finding.table->numbers[slots[place]] = (uint8_t)number;
        }
    }
    __syncthreads();
    if (own == 0) {
        finding.table->count = count;
        finding.table->finished_blocks = 0;
    }
}

/* The common row that a reference is a copy of, or 0. The whole warp must call it. */
__device__ __forceinline__ int original_of(const Finding &finding, int reference) {
    const Middle own(finding, reference);
    const int lanes = finding.lanes, lane = threadIdx.x % HB_WARP;
    int number = finding.table->numbers[own.slot(lanes)];
    const int original = number ? finding.table->references[number] : reference;
    if (finding.set.frame.cols <= LANE_COLS * lanes) {
        const Middle other(finding, original);
        int differences = 0;
#pragma unroll
        for (int i = 0; i < LANE_COLS; i++) {
            differences += own.words[i] != other.words[i];
        }
        return group_sum(differences, lanes) ? 0 : number;
    }
    for (int first = 0; first < HB_WARP; first += MOST_LANES) {
        if (__shfl_sync(HB_ALL_LANES, number, first) &&
            !are_identical(finding, __shfl_sync(HB_ALL_LANES, reference, first),
                           __shfl_sync(HB_ALL_LANES, original, first)) &&
            lane / MOST_LANES == first / MOST_LANES) {
            number = 0;
        }
    }
    return number;
}

/* One block goes through ever longer runs of the references, and keeps a row's copies until a run ends with
 * as many as are wanted. */
__device__ __forceinline__ void keep_first_copies(const Finding &finding) {
    __shared__ int kept[1 + MOST_COMMON];
    __shared__ bool wanting[1 + MOST_COMMON];
    const hb_references &set = finding.set;
    const bool keeper = threadIdx.x <= MOST_COMMON,
               common = threadIdx.x > 0 && (int)threadIdx.x <= finding.table->count;
    if (keeper) {
        kept[threadIdx.x] = 0;
    }
    for (int64_t begin = 0, end; begin < set.count; begin = end) {
        end = hb_min(begin + hb_max(begin / 4, hb_max(set.wanted, HB_WARP)), set.count);
        const bool wants = common && kept[threadIdx.x] < set.wanted;
        if (keeper) {
            wanting[threadIdx.x] = wants;
        }
        if (!__syncthreads_or(wants)) {
            return;
        }
#pragma unroll 4
        for (int64_t reference = begin + threadIdx.x; reference < end; reference += THREADS) {
            if (const int number = ((volatile uint8_t *)finding.originals)[reference]; wanting[number]) {
                set.copies[reference] = HB_NO_COPY;
                atomicAdd(&kept[number], 1);
            }
        }
        __syncthreads();
    }
}

/* Marks every copy as spare. The last block to finish takes that back for the first ones. */
__global__ void __launch_bounds__(THREADS, 1) mark_common_copies(const Finding finding) {
    const hb_references &set = finding.set;
    if (finding.table->count == 0) {
        for (int64_t reference = hb_thread_index(); reference < set.count; reference += hb_thread_count()) {
            set.copies[reference] = HB_NO_COPY;
        }
        return;
    }
    const int block_rows = THREADS / finding.lanes, place = threadIdx.x / finding.lanes;
    for (int first = blockIdx.x * block_rows; first < set.count; first += gridDim.x * block_rows) {
        const int number = original_of(finding, min(first + place, (int)set.count - 1));
        if (first + place < set.count && (threadIdx.x & (finding.lanes - 1)) == 0) {
            finding.originals[first + place] = (uint8_t)number;
            set.copies[first + place] = number ? HB_SPARE_COPY : HB_NO_COPY;
        }
    }
    __threadfence();
    __syncthreads();
    if (__syncthreads_or(threadIdx.x == 0 &&
                         atomicAdd(&finding.table->finished_blocks, 1) + 1U == gridDim.x)) {
        __threadfence();
        keep_first_copies(finding);
    }
}

} // namespace

hb_status hb_find_common_copies_on_cuda(const hb_tile *tile, const void *references) {
    static_assert(sizeof(Table) <= HB_COMMON_TABLE_BYTES);
    Finding finding = {*(const hb_references *)references, 1, nullptr, nullptr};
    void *memory = finding.set.copies;
    hb_take(&memory, finding.set.count, 1);
    finding.originals = (uint8_t *)hb_take(&memory, finding.set.count, 1);
    finding.table = (Table *)memory;
    while (finding.lanes < MOST_LANES && finding.lanes * LANE_COLS < finding.set.frame.cols) {
        finding.lanes *= 2;
    }
    const int64_t blocks =
        hb_min(hb_divide_up(finding.set.count * finding.lanes, THREADS), tile->cuda->multiprocessors);
    choose_common_rows<<<1, THREADS, 0, tile->cuda->stream>>>(finding);
    mark_common_copies<<<(unsigned)blocks, THREADS, 0, tile->cuda->stream>>>(finding);
    return HB_OK;
}
