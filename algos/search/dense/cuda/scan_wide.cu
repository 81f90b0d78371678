/* The scan of wide rows. There may be too few of them to hide the memory's delay among many warps, and the
 * queries do not stay in cache. So both pass through a ring of stages in shared memory, a *chunk* of columns
 * in each. A block takes one *round* after another: some of a zone's queries, and 16 references of its list
 * for each warp that multiplies. One more warp group only loads, and runs ahead into the next round. */
#include "algos/search/dense/cuda/parts.cuh"
#include "algos/search/dense/cuda/rounds.cuh"
#include "algos/search/dense/cuda/scan.cuh"

namespace {

constexpr int GROUP_WARPS = 4, LOADERS = GROUP_WARPS * HB_WARP;
constexpr int CHUNK_STEPS = HB_CHUNK_COLS / HB_STEP_COLS, CHUNK_PIECES = 2 * CHUNK_STEPS;

/* A block's shared memory. Only Hopper has room for the large one. */
template <bool LARGE>
struct Layout {
    static constexpr int WARPS = LARGE ? 8 : 4, QUERIES = LARGE ? 128 : 64, STAGES = LARGE ? 4 : 2;

    /* A row's pieces are swizzled: as the tensor cores expect, or so that lanes meet in no bank. */
    struct alignas(SWIZZLE_ALIGNMENT) Stage {
        uint4 queries[QUERIES][CHUNK_PIECES];
        float2 references[WARPS * WARP_REFERENCES][CHUNK_PIECES][QUAD];
        float2 shifts[CHUNK_PIECES][QUAD];
    } stages[STAGES];

    struct alignas(16) Notes {
        float2 queries[QUERIES];                 /* half its squared length, and its threshold */
        int references[WARPS * WARP_REFERENCES]; /* -1 for one that cannot be a neighbour */
        Round round;
        float scale;
    } notes[STAGES];

    ZoneLoad zones[HB_MOST_ZONES];
};

using Shared = Layout<ON_HOPPER>;
constexpr int WARPS = Shared::WARPS, QUERIES = Shared::QUERIES, STAGES = Shared::STAGES;
constexpr int REFERENCES = WARPS * WARP_REFERENCES, MULTIPLIERS = WARPS * HB_WARP,
              THREADS = MULTIPLIERS + LOADERS;
constexpr int LANE_ESTIMATES = QUERIES / 2;

/* As __syncthreads, for threads that are in different code. */
template <int BARRIER, int MEMBERS>
__device__ __forceinline__ void meet() {
    asm volatile("barrier.sync %0, %1;" ::"n"(BARRIER), "n"(MEMBERS) : "memory");
}

/* A thread's share of the copies. Sixteen threads share a reference, and eight a query. */
template <typename Part>
struct Loader {
    static constexpr int SHARERS = 16, REFERENCES_AT_ONCE = LOADERS / SHARERS,
                         QUERIES_AT_ONCE = LOADERS / CHUNK_PIECES;
    const Scan &scan;
    Shared &shared;
    Planner<WARPS, QUERIES> planner;
    unsigned own = threadIdx.x - MULTIPLIERS, rounds = 0;
    Round round = {-1, -1, 0, 0, 0};
    int first = 0; /* column */
    int references[REFERENCES / REFERENCES_AT_ONCE] = {}, queries[QUERIES / QUERIES_AT_ONCE] = {};
    float2 query_note = {};
    float scale = 0;
    const float *shift = nullptr;
    int first_member = -1; /* of the zone's list, unless that holds every reference */

    __device__ __forceinline__ void take_queries() {
        const hb_references &set = scan.sweep.set;
        const auto row_of = [&](int query) {
            return scan.sweep.worklist.row(round.first_slot + min(query, round.slots - 1));
        };
#pragma unroll
        for (int i = 0; i < QUERIES / QUERIES_AT_ONCE; i++) {
            queries[i] = row_of(i * QUERIES_AT_ONCE + own / CHUNK_PIECES);
        }
        const int row = row_of(own);
        const float length = scan.queries.traits[row].length;
        query_note =
            make_float2(0.5f * length * length, scan.minima.values ? 0 : scan.candidates.thresholds[row]);
        scale = set.frame.zones[round.zone].scale;
        shift = hb_shift_of(&set.frame, round.zone);
        first_member = hb_lists_few(&set, round.zone) ? set.frame.zones[round.zone].first : -1;
    }

    __device__ __forceinline__ int reference_at(int place) const {
        const hb_references &set = scan.sweep.set;
        const int reference = first_member >= 0 ? __ldg(set.members + first_member + place)
                              : scan.minima.values && !scan.minima.whole ? hb_scattered(&set, place)
                                                                         : place;
        return hb_is_spare(&set, reference) ? -1 : reference;
    }

    __device__ __forceinline__ void begin_round() {
        Shared::Notes &notes = shared.notes[rounds++ % STAGES];
        const int earlier_slot = round.first_slot;
        round = planner.next_round();
        if (round.references && round.first_slot != earlier_slot) {
            take_queries();
        }
        static_assert(REFERENCES == QUERIES && QUERIES <= LOADERS);
        if (own < REFERENCES) {
            notes.references[own] = (int)own < round.references ? reference_at(round.first_place + own) : -1;
            notes.queries[own] =
                (int)own < round.slots ? query_note : make_float2(0, __int_as_float(INT32_MIN));
        }
        if (own == 0) {
            notes.round = round;
            notes.scale = scale;
        }
        meet<2, LOADERS>();
#pragma unroll
        for (int i = 0; i < REFERENCES / REFERENCES_AT_ONCE; i++) {
            references[i] = notes.references[i * REFERENCES_AT_ONCE + own / SHARERS];
        }
    }

    /* What a stage keeps from earlier chunks, for want of a reference or a query, spoils no other's sums. */
    __device__ __forceinline__ void fetch_chunk(Shared::Stage &stage, int cols) const {
        constexpr int PIECE_PARTS = PIECE_COLS / COLS_OF<Part>;
#pragma unroll
        for (int run = 0; run < CHUNK_PIECES * PIECE_PARTS; run += SHARERS) {
            const unsigned part = run + own % SHARERS, row = own / SHARERS;
            const int column = first + part * COLS_OF<Part>;
            const float *from = (const float *)scan.sweep.set.values + column;
            const unsigned to = shared_address(
                (Part *)stage.references[row][part / PIECE_PARTS ^ row % QUAD] + part % PIECE_PARTS);
#pragma unroll
            for (int i = 0; i < REFERENCES / REFERENCES_AT_ONCE; i++) {
                if (references[i] >= 0) {
                    copy_or_clear<Part>(to + i * REFERENCES_AT_ONCE * (unsigned)sizeof stage.references[0],
                                        row_after(from, references[i], cols * sizeof(float)), column < cols);
                }
            }
        }
        const unsigned piece = own % CHUNK_PIECES, query = own / CHUNK_PIECES;
        const unsigned to = shared_address(&stage.queries[query][piece ^ query % CHUNK_PIECES]);
        const uint4 *from = scan.queries.packed + first / PIECE_COLS + piece;
#pragma unroll
        for (int i = 0; i < QUERIES / QUERIES_AT_ONCE; i++) {
            if (i * QUERIES_AT_ONCE < round.slots) {
                copy_or_clear<uint4>(to + i * QUERIES_AT_ONCE * (unsigned)sizeof stage.queries[0],
                                     row_after(from, queries[i], scan.sweep.query_pieces * sizeof(uint4)),
                                     first + (int)piece * PIECE_COLS < cols);
            }
        }
        if (const int column = first + 4 * own; own < HB_CHUNK_COLS / 4) {
            copy_or_clear((float4 *)stage.shifts + own, shift + column, column < cols);
        }
    }

    /* The block meets once for each chunk: when that has arrived, and the one before it has been used. */
    __device__ __forceinline__ void run() {
        const int cols = (int)scan.sweep.set.frame.cols;
        for (unsigned stage = 0, empty_stages = 0; empty_stages < STAGES - 1; stage++) {
            if (first == 0 && !empty_stages) {
                begin_round();
            }
            if (round.references) {
                fetch_chunk(shared.stages[stage % STAGES], cols);
                first = first + HB_CHUNK_COLS < cols ? first + HB_CHUNK_COLS : 0;
            } else {
                empty_stages++;
            }
            __pipeline_commit();
            if (stage + 1 >= STAGES - 1) {
                __pipeline_wait_prior(STAGES - 2);
                meet<1, THREADS>();
            }
        }
    }
};

/* A lane's part of a round. It has two of the warp's references, and two of every eight queries. */
struct Sums {
    float products[LANE_ESTIMATES]; /* -x'·y' */
    float norms[2], residuals[2];   /* its shares of |y'|² and |y - y'|² */

    static __device__ __forceinline__ int reference(int row) {
        return threadIdx.x / HB_WARP * WARP_REFERENCES + row * 8 + threadIdx.x % HB_WARP / QUAD;
    }

    static __device__ __forceinline__ int query(int i) {
        return i / 2 * 8 + threadIdx.x % QUAD * 2 + i % 2;
    }

    __device__ __forceinline__ float &at(int i, int row) {
        return products[i / 2 * 4 + row * 2 + i % 2];
    }
};

/* The lane's fragments of the references, negated as packed ones are. */
__device__ __forceinline__ void round_chunk(const Shared::Stage &stage, float scale,
                                            uint4 (&fragments)[CHUNK_STEPS], Sums &sums) {
#pragma unroll
    for (int row = 0; row < 2; row++) {
        const int own = Sums::reference(row);
        float norm = 0;
#pragma unroll
        for (int piece = 0; piece < CHUNK_PIECES; piece++) {
            const float2 values = stage.references[own][piece ^ own % QUAD][threadIdx.x % QUAD],
                         shift = stage.shifts[piece][threadIdx.x % QUAD];
            const float x = fmaf(values.x, -scale, shift.x), y = fmaf(values.y, -scale, shift.y);
            const __half2 rounded = __floats2half2_rn(x, y);
            const float2 exact = __half22float2(rounded);
            norm = fmaf(exact.x, exact.x, fmaf(exact.y, exact.y, norm));
            sums.residuals[row] =
                fmaf(x - exact.x, x - exact.x, fmaf(y - exact.y, y - exact.y, sums.residuals[row]));
            ((unsigned *)&fragments[piece / 2])[piece % 2 * 2 + row] = *(const unsigned *)&rounded;
        }
        sums.norms[row] += norm;
    }
}

/* Each chunk's product starts from zero, as hb_chunked_errors assumes. */
template <int COUNT>
__device__ __forceinline__ void
multiply_chunk(const Shared::Stage &stage, const uint4 (&fragments)[CHUNK_STEPS], float (&totals)[COUNT]) {
    float products[COUNT] = {};
    if constexpr (COUNT == Layout<true>::QUERIES / 2) {
        const uint2 queries = swizzled_descriptor(shared_address(stage.queries), sizeof stage.queries[0]);
        publish_shared();
        pin(products);
        begin_group_products();
#pragma unroll
        for (int step = 0; step < CHUNK_STEPS; step++) {
            multiply_in_group(products, fragments[step], make_uint2(queries.x + 2 * step, queries.y),
                              step > 0);
        }
        commit_group_products();
        await_group_products<0>();
        pin(products);
    } else {
        const int lane = threadIdx.x % HB_WARP;
#pragma unroll
        for (int i = 0; i < CHUNK_STEPS * COUNT / 8; i++) {
            const int step = i % CHUNK_STEPS, first = i / CHUNK_STEPS * 8;
            const uint4 b = load_matrices(
                &stage.queries[2 * first + lane / 16 * 8 + lane % 8][(2 * step + lane / 8 % 2) ^ lane % 8]);
            multiply(products + first, fragments[step], make_uint2(b.x, b.y));
            multiply(products + first + 4, fragments[step], make_uint2(b.z, b.w));
        }
    }
#pragma unroll
    for (int i = 0; i < COUNT; i++) {
        totals[i] += products[i];
    }
}

/* The greatest |y'|², and the greatest |y - y'|² / |y'|², that the lane has met in a zone. */
struct Extremes {
    int zone = 0;
    float norm = 0, residual = 0;

    /* The whole warp must call it. */
    __device__ __forceinline__ void publish(const hb_references &set) {
        for (int distance = QUAD; distance < HB_WARP; distance *= 2) {
            norm = fmaxf(norm, __shfl_xor_sync(HB_ALL_LANES, norm, distance));
            residual = fmaxf(residual, __shfl_xor_sync(HB_ALL_LANES, residual, distance));
        }
        if (threadIdx.x % HB_WARP == 0) {
            raise_to(&set.stats[zone].longest, sqrtf(norm));
            raise_to(&set.stats[zone].rounding,
                     fminf(hb_traits_from(1, residual, set.frame.cols).rounding, WORST_ROUNDING));
        }
        norm = residual = 0;
    }
};

/* Gives the lane's two half norms. A row that is too long to hold counts as at right angles to all others,
 * and one that cannot be a neighbour as infinitely far. */
__device__ __forceinline__ void finish_norms(const Shared::Notes &notes, Sums &sums, Extremes &extremes,
                                             float (&half_norms)[2]) {
    const float limit = hb_cuda_errors(1).limit;
#pragma unroll
    for (int row = 0; row < 2; row++) {
        float norm = hb_lane_sum<QUAD>(sums.norms[row]), residual = hb_lane_sum<QUAD>(sums.residuals[row]);
        const bool counted = notes.references[Sums::reference(row)] >= 0;
        if (!counted || !(norm < limit * limit)) {
            norm = counted ? limit * limit : 0;
            residual = 0;
#pragma unroll
            for (int i = 0; i < LANE_ESTIMATES / 2; i++) {
                sums.at(i, row) = 0;
            }
        }
        half_norms[row] = counted ? 0.5f * norm : INFINITY;
        extremes.norm = fmaxf(extremes.norm, norm);
        extremes.residual = fmaxf(extremes.residual, __fdividef(residual, norm));
    }
}

/* Calls take(i, row, estimate, threshold) for the lane's i-th query and each of its rows, in whole eights of
 * queries. */
template <typename Take>
__device__ __forceinline__ void for_estimates(const Shared::Notes &notes, Sums &sums,
                                              const float (&half_norms)[2], Take take) {
    const int slots = notes.round.slots;
#pragma unroll
    for (int i = 0; i < LANE_ESTIMATES / 2; i += 2) {
        if (i * QUAD < slots) {
            const float4 two = *(const float4 *)&notes.queries[Sums::query(i)];
#pragma unroll
            for (int row = 0; row < 2; row++) {
                take(i, row, __float_as_int(half_norms[row] + two.x + sums.at(i, row)),
                     __float_as_int(two.y));
                take(i + 1, row, __float_as_int(half_norms[row] + two.z + sums.at(i + 1, row)),
                     __float_as_int(two.w));
            }
        }
    }
}

/* The few estimates that pass wait in the lane's own log, since a trip to an atomic holds up the whole block.
 */
struct Log {
    static constexpr int FULL = 16, ROUNDS = 16, AT_ONCE = 4;
    static constexpr int ROOM = FULL + LANE_ESTIMATES;
    Candidate (&entries)[ROOM];
    int (&lists)[ROOM];
    int logged = 0;

    /* Most estimates fail, so the entries first hold only a number, which is known when compiling. */
    __device__ __forceinline__ void add(const Shared::Notes &notes, int first_list, Sums &sums,
                                        const float (&half_norms)[2]) {
        const int first = logged;
        for_estimates(notes, sums, half_norms, [&](int i, int row, int estimate, int threshold) {
            if (estimate < threshold) {
                entries[logged++] = {estimate, 2 * i + row};
            }
        });
#pragma unroll 1
        for (int entry = first; entry < logged; entry++) {
            const unsigned number = entries[entry].position;
            entries[entry].position = notes.references[Sums::reference(number % 2)];
            lists[entry] = first_list + Sums::query(number / 2);
        }
    }

    __device__ __forceinline__ void empty(const Scan &scan) {
        const int room = scan.candidates.room(scan.sweep.worklist);
#pragma unroll 1
        for (int first = 0; first < logged; first += AT_ONCE) {
            int own_lists[AT_ONCE], places[AT_ONCE];
#pragma unroll
            for (int i = 0; i < AT_ONCE; i++) {
                own_lists[i] = lists[min(first + i, logged - 1)];
                places[i] = first + i < logged ? atomicAdd(scan.candidates.counts + own_lists[i], 1) : room;
            }
#pragma unroll
            for (int i = 0; i < AT_ONCE; i++) {
                if (places[i] < room) {
                    scan.candidates.entries[(int64_t)own_lists[i] * room + places[i]] = entries[first + i];
                }
            }
        }
        logged = 0;
        __syncwarp();
    }
};

__device__ __forceinline__ void pass_on(const Scan &scan, const Shared::Notes &notes, Sums &sums,
                                        Extremes &extremes, Log &log) {
    const Round round = notes.round;
    const Minima &minima = scan.minima;
    const int first_list = round.first_slot - scan.sweep.worklist.begin;
    if (round.zone != extremes.zone) {
        extremes.publish(scan.sweep.set);
        extremes.zone = round.zone;
    }
    float half_norms[2];
    finish_norms(notes, sums, extremes, half_norms);
    if (!minima.values) {
        log.add(notes, first_list, sums, half_norms);
        return;
    }
    const int mask = minima.whole ? -1 : minima.buckets - 1;
    for_estimates(notes, sums, half_norms, [&](int i, int row, int estimate, int) {
        const int query = Sums::query(i);
        int *bucket = minima.values + (int64_t)(first_list + query) * minima.buckets +
                      ((round.first_place + Sums::reference(row)) & mask);
        if (query < round.slots && minima.whole) {
            *bucket = estimate;
        } else if (query < round.slots) {
            atomicMin(bucket, estimate);
        }
    });
}

__device__ __forceinline__ void multiply_rounds(const Scan &scan, const Shared &shared) {
    const int cols = (int)scan.sweep.set.frame.cols,
              warp = __shfl_sync(HB_ALL_LANES, threadIdx.x / HB_WARP, 0);
    Candidate entries[Log::ROOM];
    int lists[Log::ROOM];
    Log log = {entries, lists};
    Extremes extremes;
    for (unsigned round = 0, stage = 0;; round++) {
        const Shared::Notes &notes = shared.notes[round % STAGES];
        Sums sums = {};
        for (int column = 0; column < cols; column += HB_CHUNK_COLS, stage++) {
            meet<1, THREADS>();
            if (notes.round.references == 0) {
                break;
            }
            if (warp / GROUP_WARPS * GROUP_WARPS * WARP_REFERENCES < notes.round.references) {
                uint4 fragments[CHUNK_STEPS];
                round_chunk(shared.stages[stage % STAGES], notes.scale, fragments, sums);
                multiply_chunk(shared.stages[stage % STAGES], fragments, sums.products);
            }
        }
        const int references = notes.round.references;
        if (warp * WARP_REFERENCES < references) {
            pass_on(scan, notes, sums, extremes, log);
        }
        /* All warps empty their logs in the same rounds, so that those delays coincide. */
        if (!references || (round + 1) % Log::ROUNDS == 0 ||
            __any_sync(HB_ALL_LANES, log.logged > Log::FULL)) {
            log.empty(scan);
        }
        if (!references) {
            extremes.publish(scan.sweep.set);
            return;
        }
    }
}

template <typename Part>
__global__ void __launch_bounds__(THREADS, 1) scan_wide(const Scan scan) {
    Shared &shared =
        *(Shared *)(shared_memory() + (-shared_address(shared_memory()) & (SWIZZLE_ALIGNMENT - 1)));
    note_zone_loads(scan.sweep, shared.zones);
    if (threadIdx.x >= MULTIPLIERS) {
        if constexpr (ON_HOPPER) {
            give_up_registers<104>();
        }
        Loader<Part>{scan, shared, {scan.sweep, shared.zones}}.run();
    } else {
        if constexpr (ON_HOPPER) {
            take_registers<200>();
        }
        multiply_rounds(scan, shared);
    }
}

} // namespace

/* The kernel's launch bounds show whether the code that will run is Hopper's. */
hb_status hb_scan_wide_rows(const hb_tile *tile, const Scan &scan) {
    const auto kernel =
        for_alignment(scan.sweep.set.frame.cols, scan_wide<float4>, scan_wide<float2>, scan_wide<float>);
    cudaFuncAttributes attributes;
    HB_TRY_CUDA(cudaFuncGetAttributes(&attributes, kernel));
    const bool large = attributes.maxThreadsPerBlock > Layout<false>::WARPS * HB_WARP + LOADERS;
    const int bytes = SWIZZLE_ALIGNMENT + (int)(large ? sizeof(Layout<true>) : sizeof(Layout<false>));
    HB_TRY_CUDA(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
    kernel<<<tile->cuda->multiprocessors * hb_max(1, tile->cuda->shared_bytes / bytes),
             attributes.maxThreadsPerBlock, bytes, tile->cuda->stream>>>(scan);
    return HB_OK;
}
