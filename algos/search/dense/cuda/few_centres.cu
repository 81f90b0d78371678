/* The nearest of a few narrow centres, on CUDA, in one kernel. The product is so short here that all the time
 * of nearest.cu would go on its lists and packed rows.
 *
 * Each block holds the centres in shared memory. Each warp queues the rows whose labels have expired, and
 * reads their float32 values 32 rows at a time. A value is split into two float16 parts, so that three
 * products are nearly as good as float32. The few rows left in doubt wait in a second queue to be measured.
 */
#include "algos/search/dense/cuda/nearest.cuh"

namespace {

constexpr int PANEL = 8; /* the centres in one product */
constexpr int WARPS = HB_BLOCK / HB_WARP, LANE_COLS = HB_STEP_COLS / QUAD;
constexpr int SCANNED = 4;                /* labels that a lane reads at once */
constexpr int EXPIRED_ROOM = 8 * HB_WARP; /* a batch, and what one scan adds */
constexpr int DOUBT_ROOM = 2 * HB_WARP;

/* Float16 cannot hold a centre whose half norm is 4 FAR or more. It counts as zeros with a half norm of FAR,
 * which underestimates its distance from any row whose half norm is under FAR / 4. */
constexpr float FAR = 0x1p27f;

struct Job {
    Labels labels;
    const float *values;
    int rows;
    bool afresh;    /* no row has a label yet */
    int index_mask; /* the low bits of an estimate, which are replaced by its centre's number */
};

/* An estimate of h, half of a squared distance, errs by at most `share` of the two half norms, and `least`.
 * In units of 2^-23, the share is one for each column and four for each step as tensor cores truncate, two
 * for each step in the norms, and 20 for centring, splitting and the last additions. A centre's half norm is
 * at most twice the row's and 2h, so nothing need be known of the centres. */
struct Bounds {
    float absolute, factor;

    __device__ __forceinline__ Bounds(const Job &job, int steps, float half_norm) {
        const int cols = (int)job.labels.centres.frame.cols;
        const float share = (float)(cols + 6 * steps + 20) * 0x1p-23f, least = (float)cols * 0x1p-28f;
        absolute = 3.01f * share * half_norm + least;
        factor = 1 + 2.01f * share + (float)(job.index_mask + 25) * 0x1p-23f;
    }

    __device__ __forceinline__ float most(float estimate) const {
        return (estimate + absolute) * factor;
    }

    __device__ __forceinline__ float least(float estimate) const {
        return fmaxf(0, estimate - absolute) * (2 - factor);
    }

    /* No centre with a greater estimate is as near. */
    __device__ __forceinline__ float threshold(float best) const {
        return most(best) * factor + absolute;
    }
};

/* A lane's columns of one row in the frame: four in each step. Rows and centres agree on the order of the
 * columns, which is all that a product needs. */
template <int STEPS>
struct Share {
    float values[STEPS][LANE_COLS];

    static __device__ __forceinline__ int column(int step) {
        return step * HB_STEP_COLS + threadIdx.x % QUAD * LANE_COLS;
    }

    /* WHOLE says that `cols` is a multiple of LANE_COLS. */
    template <bool WHOLE>
    __device__ __forceinline__ void read(const float *row, int cols) {
        row += column(0);
#pragma unroll
        for (int step = 0; step < STEPS; step++) {
            const int left = step + 1 < STEPS ? LANE_COLS : cols - column(step);
            if constexpr (WHOLE) {
                const float4 four = left > 0 ? __ldg((const float4 *)(row + step * HB_STEP_COLS)) : float4{};
                memcpy(values[step], &four, sizeof four);
            } else {
#pragma unroll
                for (int i = 0; i < LANE_COLS; i++) {
                    values[step][i] = i < left ? __ldg(row + step * HB_STEP_COLS + i) : 0;
                }
            }
        }
    }

    __device__ __forceinline__ float half_norm() const {
        float sum = 0;
#pragma unroll
        for (int i = 0; i < STEPS * LANE_COLS; i++) {
            sum = fmaf(values[i / LANE_COLS][i % LANE_COLS], values[i / LANE_COLS][i % LANE_COLS], sum);
        }
        return 0.5f * hb_lane_sum<QUAD>(sum);
    }

    /* Two words of leading parts, then two of what they leave. */
    __device__ __forceinline__ uint4 split(int step) const {
        __half2 parts[4];
#pragma unroll
        for (int pair = 0; pair < 2; pair++) {
            const float x = values[step][2 * pair], y = values[step][2 * pair + 1];
            parts[pair] = __floats2half2_rn(x, y);
            parts[pair + 2] = __floats2half2_rn(x - __low2float(parts[pair]), y - __high2float(parts[pair]));
        }
        uint4 words;
        memcpy(&words, parts, sizeof words);
        return words;
    }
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
        const int cols = (int)set.frame.cols;
        const double scale = set.frame.zones[0].scale;
        for (int centre = threadIdx.x / QUAD; centre < count; centre += HB_BLOCK / QUAD) {
            const bool used = centre < set.count && !(set.copies && set.copies[centre] == HB_SPARE_COPY);
            const double *values = (const double *)set.values + centre * cols;
            Share<STEPS> share;
#pragma unroll
            for (int i = 0; i < STEPS * LANE_COLS; i++) {
                const int c = share.column(i / LANE_COLS) + i % LANE_COLS;
                share.values[i / LANE_COLS][i % LANE_COLS] =
                    used && c < cols ? (float)(set.frame.shifts[c] - values[c] * scale) : 0;
            }
            const float half_norm = share.half_norm();
#pragma unroll
            for (int step = 0; step < STEPS; step++) {
                parts[(centre / PANEL * STEPS + step) * HB_WARP + threadIdx.x % HB_WARP] =
                    half_norm < 4 * FAR ? share.split(step) : uint4{};
            }
            if (threadIdx.x % QUAD == 0) {
                half_norms[centre] = !used ? INFINITY : half_norm < 4 * FAR ? half_norm : FAR;
                drifts[centre] = used && set.drift ? set.drift[centre] : INFINITY;
            }
        }
        __syncthreads();
    }
};

/* Of four values, the one that is this lane's in its quad. */
template <typename T>
DEVICE T own_of(const T (&four)[QUAD]) {
    return threadIdx.x & 2 ? (threadIdx.x & 1 ? four[3] : four[2]) : threadIdx.x & 1 ? four[1] : four[0];
}

/* A row for each lane of a warp. The lanes of a quad share its four. */
template <int STEPS, bool WHOLE>
struct RowBatch {
    uint4 leading[2][STEPS], trailing[2][STEPS];
    float half_norms[QUAD];

    __device__ __forceinline__ RowBatch(const Job &job, int own_row) {
        const hb_frame &frame = job.labels.centres.frame;
        const int cols = (int)frame.cols;
        const float scale = __ldg(&frame.zones[0].scale);
        Share<STEPS> rows[QUAD], shift;
#pragma unroll
        for (int row = 0; row < QUAD; row++) {
            rows[row].template read<WHOLE>(
                job.values + (unsigned)(__shfl_sync(HB_ALL_LANES, own_row, row, QUAD) * cols), cols);
        }
        shift.template read<true>(frame.shifts, STEPS * HB_STEP_COLS);
#pragma unroll
        for (int row = 0; row < QUAD; row++) {
#pragma unroll
            for (int i = 0; i < STEPS * LANE_COLS; i++) {
                float &value = rows[row].values[i / LANE_COLS][i % LANE_COLS];
                value = fmaf(value, scale, -shift.values[i / LANE_COLS][i % LANE_COLS]);
            }
            half_norms[row] = rows[row].half_norm();
        }
#pragma unroll
        for (int i = 0; i < 2 * STEPS; i++) {
            const uint4 upper = rows[i % 2 * 2].split(i / 2), lower = rows[i % 2 * 2 + 1].split(i / 2);
            leading[i % 2][i / 2] = make_uint4(upper.x, lower.x, upper.y, lower.y);
            trailing[i % 2][i / 2] = make_uint4(upper.z, lower.z, upper.w, lower.w);
        }
    }

    /* For each of the quad's rows, those of the lane's two centres in the panel from `first` on. The small
     * products come first, so that truncation costs them nothing. */
    __device__ __forceinline__ void estimate(const Centres<STEPS> &centres, int first,
                                             float (&estimates)[2 * QUAD]) const {
        uint4 parts[STEPS];
#pragma unroll
        for (float &sum : estimates) {
            sum = 0;
        }
#pragma unroll
        for (int step = 0; step < STEPS; step++) {
            parts[step] = centres.parts[first * STEPS * QUAD + step * HB_WARP + threadIdx.x % HB_WARP];
#pragma unroll
            for (int half = 0; half < 2; half++) {
                multiply(estimates + 4 * half, leading[half][step], {parts[step].z, parts[step].w});
                multiply(estimates + 4 * half, trailing[half][step], {parts[step].x, parts[step].y});
            }
        }
#pragma unroll
        for (int i = 0; i < 2 * STEPS; i++) {
            multiply(estimates + i % 2 * 4, leading[i % 2][i / 2], {parts[i / 2].x, parts[i / 2].y});
        }
        const float2 norms = ((const float2 *)(centres.half_norms + first))[threadIdx.x % QUAD];
#pragma unroll
        for (int i = 0; i < 2 * QUAD; i++) {
            estimates[i] = estimates[i] + (i % 2 ? norms.y : norms.x) + half_norms[i / 2];
        }
    }
};

/* The two least estimates, as ints that end in their centres' numbers. */
struct Pair {
    int best = INT32_MAX, second = INT32_MAX;

    __device__ __forceinline__ void merge(Pair other) {
        second = min(min(second, other.second), max(best, other.best));
        best = min(best, other.best);
    }
};

/* The compiler would make two instructions of it. */
DEVICE int tagged(float estimate, int centre, int mask) {
    int bits;
    asm("lop3.b32 %0, %1, %2, %3, 0xd8;"
        : "=r"(bits)
        : "r"(__float_as_int(estimate)), "r"(centre), "r"(mask));
    return bits;
}

/* Keeps one of two rows, and merges into it what the lane at this distance knows of it. */
DEVICE Pair trade(Pair even, Pair odd, int distance) {
    Pair kept = threadIdx.x & distance ? odd : even;
    const Pair given = threadIdx.x & distance ? even : odd;
    kept.merge({__shfl_xor_sync(HB_ALL_LANES, given.best, distance),
                __shfl_xor_sync(HB_ALL_LANES, given.second, distance)});
    return kept;
}

struct alignas(8) Doubt {
    int row;
    float threshold; /* infinite if the row, or its distance from every centre, is too great to estimate */
};

/* It errs by 2^-22, which the bounds' factor covers. */
DEVICE float rough_root(float value) {
    asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(value));
    return value;
}

/* Labels each lane's row. Returns a threshold if that label is in doubt, and otherwise 0. */
template <int STEPS, bool WHOLE>
DEVICE float label(const Job &job, const Centres<STEPS> &centres, int row) {
    const RowBatch<STEPS, WHOLE> batch(job, row);
    Pair pairs[QUAD];
#pragma unroll 2
    for (int first = 0; first < centres.count; first += PANEL) {
        float estimates[2 * QUAD];
        batch.estimate(centres, first, estimates);
        const int centre = first + threadIdx.x % QUAD * 2;
#pragma unroll
        for (int i = 0; i < QUAD; i++) {
            const int a = tagged(estimates[2 * i], centre, job.index_mask),
                      b = tagged(estimates[2 * i + 1], centre + 1, job.index_mask);
            pairs[i].merge({min(a, b), max(a, b)});
        }
    }
    const Pair top = trade(trade(pairs[0], pairs[1], 1), trade(pairs[2], pairs[3], 1), 2);
    const float half_norm = own_of(batch.half_norms), best = estimate_from(top.best & ~job.index_mask),
                second = estimate_from(top.second & ~job.index_mask);
    const Bounds bounds(job, STEPS, half_norm);
    const float threshold = half_norm < FAR / 4 && best < FAR / 2 ? bounds.threshold(best) : INFINITY;
    if (!(second > threshold)) {
        return threshold;
    }
    const float lead = rough_root(2 * bounds.least(second)) - rough_root(2 * bounds.most(best));
    const int nearest = job.labels.nearest[row] = top.best & job.index_mask;
    const bool has_copies = job.labels.centres.copies && job.labels.centres.copies[nearest] != HB_NO_COPY;
    job.labels.expiry[row] =
        has_copies ? 0 : (centres.drifts[nearest] + fminf(lead, HB_LONGEST_LEAD)) * (1 - 0x1p-20f);
    return 0;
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
        offer(direct_distance(job.values + row * cols,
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
            unsigned passed = 0; /* a byte for each of the quad's rows */
#pragma unroll
            for (int i = 0; i < 2 * QUAD; i++) {
                const float threshold = __shfl_sync(HB_ALL_LANES, doubt.threshold, i / 2, QUAD);
                passed |= (unsigned)(estimates[i] <= threshold) << (i / 2 * PANEL + i % 2);
            }
            passed = hb_lane_sum<QUAD>(passed << lane % QUAD * 2);
            marks |= (uint64_t)(passed >> lane % QUAD * PANEL & 0xff) << panel;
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
    if (set.measured) {
        atomicAdd((unsigned long long *)set.measured, (unsigned long long)own.measured);
    }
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
            return;
        }
    }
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

void hb_label_among_few(const hb_tile *tile, const Labels &labels) {
    Job job = {labels, (const float *)tile->views[HB_SEARCH_QUERIES].data, (int)tile->rows,
               tile->views[HB_SEARCH_EXPIRY].stale, PANEL - 1};
    while (job.index_mask < labels.centres.count - 1) {
        job.index_mask = 2 * job.index_mask + 1;
    }
    launch<HB_FEW_STEPS>(tile, job);
}
