/* The nearest of a few narrow centres, on CUDA, in one kernel.
 *
 * Each block holds the centres in shared memory. Each warp queues the rows whose labels have expired, and
 * estimates their distances 32 rows at a time. The few rows left in doubt wait in a second queue to be
 * measured. */
#include "algos/search/dense/cuda/split.cuh"

namespace {

constexpr int WARPS = HB_BLOCK / HB_WARP;
constexpr int SCANNED = 4;                /* labels that a lane reads at once */
constexpr int EXPIRED_ROOM = 8 * HB_WARP; /* a batch, and what one scan adds */
constexpr int DOUBT_ROOM = 2 * HB_WARP;

struct Job {
    Labels labels;
    const float *values;
    int rows;
    bool afresh;    /* no row has a label yet */
    int index_mask; /* see Leading */
};

/* In shared memory, negated. Padding and spare copies have infinite norms. */
template <int STEPS>
struct Centres {
    int count;    /* in whole panels */
    uint4 *parts; /* [panel][step][lane] */
    float *half_norms, *drifts;

    static __host__ __device__ int bytes(int count) {
        return count * (STEPS * QUAD * (int)sizeof(uint4) + 2 * (int)sizeof(float));
    }

    __device__ __forceinline__ explicit Centres(const hb_references &set)
        : count((int)hb_round_up(set.count, PANEL)), parts((uint4 *)shared_memory()),
          half_norms((float *)(parts + count * STEPS * QUAD)), drifts(half_norms + count) {
        for (int centre = threadIdx.x / QUAD; centre < count; centre += HB_BLOCK / QUAD) {
            const bool used = is_searched(set, centre);
            const auto share = Share<STEPS>::of_centre(set, centre, 0, used);
            const float half_norm = 0.5f * hb_lane_sum<QUAD>(share.squares());
#pragma unroll
            for (int step = 0; step < STEPS; step++) {
                parts[(centre / PANEL * STEPS + step) * HB_WARP + threadIdx.x % HB_WARP] =
                    half_norm < 4 * FAR ? share.split(step) : uint4{};
            }
            if (threadIdx.x % QUAD == 0) {
                half_norms[centre] = held_half_norm(half_norm, used);
                drifts[centre] = used && set.drift ? set.drift[centre] : INFINITY;
            }
        }
        __syncthreads();
    }
};

/* A row for each lane of a warp. The lanes of a quad share its four. */
template <int STEPS, bool WHOLE>
struct RowBatch {
    SplitRows<STEPS> split;
    float half_norms[QUAD];

    __device__ __forceinline__ RowBatch(const Job &job, int own_row) {
        const hb_frame &frame = job.labels.centres.frame;
        const int cols = (int)frame.cols;
        Share<STEPS> rows[QUAD];
#pragma unroll
        for (int row = 0; row < QUAD; row++) {
            rows[row].template read<WHOLE ? LANE_COLS : 1, STEPS - 1>(
                job.values + (unsigned)(__shfl_sync(HB_ALL_LANES, own_row, row, QUAD) * cols), cols);
        }
        split.take(rows, frame.shifts, __ldg(&frame.zones[0].scale));
#pragma unroll
        for (int row = 0; row < QUAD; row++) {
            half_norms[row] = 0.5f * hb_lane_sum<QUAD>(rows[row].squares());
        }
    }

    /* Of the panel from centre `first` on. */
    __device__ __forceinline__ void estimate(const Centres<STEPS> &centres, int first,
                                             float (&estimates)[2 * QUAD]) const {
        split.multiply_panel(centres.parts + first * STEPS * QUAD, estimates);
        add_norms(estimates, centres.half_norms + first, half_norms);
    }
};

struct alignas(8) Doubt {
    int row;
    float threshold; /* infinite if the row, or its distance from every centre, is too great to estimate */
};

/* Labels each lane's row. Returns a threshold if that label is in doubt, and otherwise 0. */
template <int STEPS, bool WHOLE>
DEVICE float label(const Job &job, const Centres<STEPS> &centres, int row) {
    const RowBatch<STEPS, WHOLE> batch(job, row);
    Leading leading = {job.index_mask};
#pragma unroll 2
    for (int first = 0; first < centres.count; first += PANEL) {
        float estimates[2 * QUAD];
        batch.estimate(centres, first, estimates);
        leading.take(estimates, first);
    }
    const Verdict verdict =
        leading.judge((int)job.labels.centres.frame.cols, STEPS, 0, own_of(batch.half_norms));
    if (verdict.threshold == 0) {
        job.labels.nearest[row] = verdict.nearest;
        job.labels.expiry[row] = verdict.expiry(job.labels.centres, centres.drifts[verdict.nearest]);
    }
    return verdict.threshold;
}

/* The nearest of the centres that a lane has measured. */
struct Nearest {
    double distance = INFINITY;
    int centre = INT32_MAX, measured = 0;

    __device__ __forceinline__ void offer(double other_distance, int other) {
        if (hb_nearer(other_distance, other, distance, centre)) {
            distance = other_distance;
            centre = other;
        }
    }

    __device__ __forceinline__ void measure(const Job &job, int row, int other) {
        const int64_t cols = job.labels.centres.frame.cols;
        offer(direct_distance<4>(job.values + row * cols,
                                 (const double *)job.labels.centres.values + other * cols, cols),
              other);
        measured++;
    }
};

/* Each lane measures the centres under its row's threshold. The whole warp helps a row that has none. */
template <int STEPS, bool WHOLE>
DEVICE void settle(const Job &job, const Centres<STEPS> &centres, Doubt doubt, bool wanted) {
    constexpr int MARKED = 64; /* centres at a time */
    const hb_references &set = job.labels.centres;
    const int lane = threadIdx.x % HB_WARP;
    const bool unbounded = wanted && doubt.threshold == INFINITY;
    const RowBatch<STEPS, WHOLE> batch(job, doubt.row);
    Nearest own;
    for (int first = 0; first < centres.count; first += MARKED) {
        uint64_t marks = 0;
#pragma unroll 1
        for (int panel = 0; panel < min(MARKED, centres.count - first); panel += PANEL) {
            float estimates[2 * QUAD];
            batch.estimate(centres, first + panel, estimates);
            marks |= (uint64_t)passing(estimates, doubt.threshold) << panel;
        }
        for (marks = wanted && !unbounded ? marks : 0; marks; marks &= marks - 1) {
            own.measure(job, doubt.row, first + __ffsll((long long)marks) - 1);
        }
    }
    for (unsigned waiting = __ballot_sync(HB_ALL_LANES, unbounded); waiting; waiting &= waiting - 1) {
        const int owner = __ffs((int)waiting) - 1, row = __shfl_sync(HB_ALL_LANES, doubt.row, owner);
        Nearest shared;
        for (int centre = lane; centre < set.count; centre += HB_WARP) {
            shared.measure(job, row, centre);
        }
        for (int distance = HB_WARP / 2; distance > 0; distance /= 2) {
            shared.offer(__shfl_xor_sync(HB_ALL_LANES, shared.distance, distance),
                         __shfl_xor_sync(HB_ALL_LANES, shared.centre, distance));
        }
        own.centre = lane == owner ? shared.centre : own.centre;
        own.measured += shared.measured;
    }
    if (wanted) {
        job.labels.nearest[doubt.row] = own.centre;
        job.labels.expiry[doubt.row] = 0;
    }
    count_in(set.measured, own.measured);
}

/* A warp's own, in shared memory. All its lanes make each call. */
template <typename T, int ROOM>
struct Queue {
    T *entries;
    unsigned head = 0;
    int length = 0;

    __device__ __forceinline__ void push(bool wanted, T entry) {
        const unsigned pushers = __ballot_sync(HB_ALL_LANES, wanted);
        if (wanted) {
            entries[(head + length + __popc(pushers & ((1U << threadIdx.x % HB_WARP) - 1))) % ROOM] = entry;
        }
        length += __popc(pushers);
    }

    /* Returns whether the lane got an entry of its own. The others get a copy of the last. */
    __device__ __forceinline__ bool pop(T &entry) {
        const int count = min(length, HB_WARP), lane = threadIdx.x % HB_WARP;
        __syncwarp();
        entry = entries[(head + min(lane, count - 1)) % ROOM];
        __syncwarp();
        head += count;
        length -= count;
        return lane < count;
    }
};

/* Queues the expired among SCANNED rows for each lane. */
DEVICE void scan(const Job &job, const float *drifts, int first, Queue<int, EXPIRED_ROOM> &expired) {
    const int stride = gridDim.x * HB_BLOCK;
    int nearest[SCANNED];
    float expiry[SCANNED];
#pragma unroll
    for (int i = 0, row = first; i < SCANNED; i++, row += stride) {
        const bool labelled = row < job.rows && !job.afresh;
        nearest[i] = labelled ? job.labels.nearest[row] : 0;
        expiry[i] = labelled ? job.labels.expiry[row] : 0;
    }
#pragma unroll
    for (int i = 0, row = first; i < SCANNED; i++, row += stride) {
        const bool stands = nearest[i] < job.labels.centres.count && expiry[i] > drifts[nearest[i]];
        expired.push(row < job.rows && !stands, row);
    }
}

/* An atomic from every warp would hold up the kernel's end. */
DEVICE void count_for_block(int64_t *counter, int of_warp, int (&empty_queues)[WARPS][EXPIRED_ROOM]) {
    if (threadIdx.x % HB_WARP == 0) {
        empty_queues[threadIdx.x / HB_WARP][0] = of_warp;
    }
    __syncthreads();
    const int total = hb_lane_sum<WARPS>(empty_queues[threadIdx.x % WARPS][0]);
    if (threadIdx.x == 0) {
        count_in(counter, total);
    }
}

constexpr __host__ __device__ int resident_blocks(int steps) {
    return steps <= 2 ? 3 : 2;
}

template <int STEPS, bool WHOLE>
__global__ void __launch_bounds__(HB_BLOCK, resident_blocks(STEPS)) label_rows(const Job job) {
    __shared__ int expired_rows[WARPS][EXPIRED_ROOM];
    __shared__ Doubt doubtful_rows[WARPS][DOUBT_ROOM];
    const Centres<STEPS> centres(job.labels.centres);
    Queue<int, EXPIRED_ROOM> expired = {expired_rows[threadIdx.x / HB_WARP]};
    Queue<Doubt, DOUBT_ROOM> doubts = {doubtful_rows[threadIdx.x / HB_WARP]};
    /* The shuffle shows the compiler that a warp's lanes all branch alike. */
    for (int next = __shfl_sync(HB_ALL_LANES, (int)hb_thread_index(), 0);;) {
        for (; expired.length < HB_WARP && next < job.rows; next += SCANNED * gridDim.x * HB_BLOCK) {
            scan(job, centres.drifts, next + threadIdx.x % HB_WARP, expired);
        }
        if (expired.length && doubts.length < HB_WARP) {
            int row;
            const bool wanted = expired.pop(row);
            const float threshold = label<STEPS, WHOLE>(job, centres, row);
            doubts.push(wanted && threshold > 0, {row, threshold});
        } else if (doubts.length) {
            Doubt doubt;
            const bool wanted = doubts.pop(doubt);
            settle<STEPS, WHOLE>(job, centres, doubt, wanted);
        } else {
            break;
        }
    }
    count_for_block(job.labels.centres.searched, (int)expired.head, expired_rows);
}

template <int STEPS>
void launch(const hb_tile *tile, const Job &job) {
    if constexpr (STEPS > 1) {
        if (job.labels.centres.frame.cols <= (STEPS - 1) * HB_STEP_COLS) {
            return launch<STEPS - 1>(tile, job);
        }
    }
    const int64_t blocks =
        hb_min(hb_divide_up(job.rows, HB_BLOCK), resident_blocks(STEPS) * tile->cuda->multiprocessors);
    const int bytes = Centres<STEPS>::bytes((int)hb_round_up(job.labels.centres.count, PANEL));
    const auto kernel =
        job.labels.centres.frame.cols % LANE_COLS ? label_rows<STEPS, false> : label_rows<STEPS, true>;
    kernel<<<(unsigned)blocks, HB_BLOCK, bytes, tile->cuda->stream>>>(job);
}

} // namespace

hb_status hb_label_among_few_narrow(const hb_tile *tile, const Labels &labels) {
    Job job = {labels, (const float *)tile->views[HB_SEARCH_QUERIES].data, (int)tile->rows,
               tile->views[HB_SEARCH_EXPIRY].stale, PANEL - 1};
    while (job.index_mask < labels.centres.count - 1) {
        job.index_mask = 2 * job.index_mask + 1;
    }
    launch<HB_FEW_STEPS>(tile, job);
    return HB_OK;
}
