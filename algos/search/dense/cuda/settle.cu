/* Settles the rows whose nearest centre is in doubt. A *team* of warps multiplies a squad's rows by its
 * rivals in float64, so each rival is read once for them all. That leaves only near ties, which are measured
 * as the distance is defined. */
#include "algos/search/dense/cuda/doubts.cuh"
#include "variants/dense/mma.cuh"

namespace {

constexpr int WARPS = HB_BLOCK / HB_WARP, RESIDENT_BLOCKS = 2;
constexpr int PANEL = 8, PANELS = 4, BATCH = PANELS * PANEL; /* rivals in one product, and in registers */
constexpr int STEP_COLS = 2 * QUAD;
constexpr int ROWS = 2; /* of the squad, for each lane. It has two rivals of each panel for each. */

struct Part {
    int own, count;
};

/* A team. Its warps share out either the columns or the tiles of the list. */
struct Warps {
    int count; /* a power of two */
    bool share_columns;
    bool prefetches; /* the rivals, which pays only where so few teams work that they wait for memory */
    int warp;        /* this one's number in its block */

    __device__ __forceinline__ int own() const {
        return warp & (count - 1);
    }

    __device__ __forceinline__ int first() const {
        return warp & -count;
    }

    __device__ __forceinline__ Part part(bool shared) const {
        return shared ? Part{own(), count} : Part{0, 1};
    }

    __device__ __forceinline__ void wait() const {
        asm volatile("bar.sync %0, %1;" ::"r"(first()), "r"(count * HB_WARP) : "memory");
    }
};

/* Turns a squad's marks into batches of rivals. Each lane holds what is left of one tile's. */
struct RivalReader {
    const uint4 *marks;
    const int32_t *members;
    int tiles;
    Part part;
    int next = part.own, tile = 0;
    uint64_t low = 0, high = 0;

    /* Returns how many it has put into the warp's `batch`. The last of them fills the rest. */
    __device__ __forceinline__ int read(int *batch) {
        const int lane = threadIdx.x % HB_WARP;
        int count = 0;
        __syncwarp();
        while (count < BATCH) {
            const int own = __popcll(low) + __popcll(high);
            if (__any_sync(HB_ALL_LANES, own)) {
                const int end = count + running_sum(own);
                for (int place = end - own; place < min(end, BATCH); place++) {
                    const uint64_t bits = low ? low : high;
                    batch[place] = tile * HB_TILE_REFERENCES +
                                   position_of_mark((low ? 0 : 64) + __ffsll((long long)bits) - 1);
                    high = low ? high : high & (high - 1);
                    low &= low - 1;
                }
                count = min(__shfl_sync(HB_ALL_LANES, end, HB_WARP - 1), BATCH);
            } else if (next < tiles) {
                tile = next + lane * part.count;
                next += HB_WARP * part.count;
                const ulonglong2 words =
                    tile < tiles ? __ldg((const ulonglong2 *)marks + tile) : ulonglong2{};
                low = words.x;
                high = words.y;
            } else {
                break;
            }
        }
        __syncwarp();
        const int centre = count ? members[batch[min(lane, count - 1)]] : 0;
        __syncwarp();
        batch[lane] = centre;
        __syncwarp();
        return count;
    }
};

/* A lane's two columns of a step, or zeros beyond the row. PAIRED needs an even number of columns. */
template <bool PAIRED, typename Pair, typename Value>
DEVICE Pair read_pair(const Value *row, int first, int cols) {
    const int column = first + threadIdx.x % QUAD * (PAIRED ? 2 : 1);
    if constexpr (PAIRED) {
        return column < cols ? __ldg((const Pair *)(row + column)) : Pair{};
    } else {
        return {column < cols ? __ldg(row + column) : 0,
                column + QUAD < cols ? __ldg(row + column + QUAD) : 0};
    }
}

/* Rows and rivals are taken from an *anchor* near them, which keeps the product's terms small. */
struct Operands {
    const float *rows[ROWS];
    const double *centres, *anchor;
    int cols;
    bool prefetches;

    /* Each of the two takes the 32 columns from `first` on. */
    __device__ __forceinline__ void prefetch_rows(int first) const {
        prefetch((threadIdx.x % 2 ? rows[1] : rows[0]) + min(first + (threadIdx.x & 2 ? 31 : 0), cols - 1));
    }

    __device__ __forceinline__ void prefetch_centre(int centre, int first) const {
        if (prefetches) {
            prefetch(centres + (int64_t)centre * cols + min(first + 15, cols - 1));
            prefetch(centres + (int64_t)centre * cols + min(first + 31, cols - 1));
        }
    }
};

/* A lane's estimates of half the squared distances, and its part of its rows' squared lengths. */
struct Sums {
    static constexpr int COUNT = PANELS * 2 * ROWS + ROWS;
    double estimates[PANELS][2 * ROWS], norms[ROWS];

    __device__ __forceinline__ double &operator[](int i) {
        return i < COUNT - ROWS ? estimates[i / (2 * ROWS)][i % (2 * ROWS)] : norms[i % ROWS];
    }
};

/* Over this warp's *stretches*, of STEPS steps each. */
template <bool PAIRED, int STEPS, int USED = PANELS>
DEVICE void multiply_batch(const Operands &operands, Part part, const int *batch, int count, Sums &sums) {
    if constexpr (USED > 1) {
        if (count <= (USED - 1) * PANEL) {
            return multiply_batch<PAIRED, STEPS, USED - 1>(operands, part, batch, count, sums);
        }
    }
    const int cols = operands.cols, stride = part.count * STEPS * STEP_COLS;
    const double *rivals[USED];
    double rival_norms[USED] = {};
    if (STEPS > 1) {
        operands.prefetch_centre(batch[threadIdx.x % HB_WARP], part.own * STEPS * STEP_COLS);
    }
#pragma unroll
    for (int panel = 0; panel < USED; panel++) {
        rivals[panel] =
            operands.centres + (int64_t)batch[panel * PANEL + threadIdx.x % HB_WARP / QUAD] * cols;
    }
#pragma unroll 1
    for (int stretch = part.own * STEPS * STEP_COLS; stretch < cols; stretch += stride) {
        if (STEPS > 1 && stretch + stride < cols) {
            operands.prefetch_rows(stretch + stride);
            operands.prefetch_centre(batch[threadIdx.x % HB_WARP], stretch + stride);
        }
        float2 values[STEPS][ROWS];
#pragma unroll
        for (int i = 0; i < STEPS * ROWS; i++) {
            values[i / ROWS][i % ROWS] =
                read_pair<PAIRED, float2>(operands.rows[i % ROWS], stretch + i / ROWS * STEP_COLS, cols);
        }
#pragma unroll
        for (int step = 0, first = stretch; step < STEPS; step++, first += STEP_COLS) {
            const double2 anchor = read_pair<PAIRED, double2>(operands.anchor, first, cols);
            double2 negated[ROWS];
#pragma unroll
            for (int row = 0; row < ROWS; row++) {
                const double2 x =
                    negated[row] = {anchor.x - values[step][row].x, anchor.y - values[step][row].y};
                sums.norms[row] = fma(x.x, x.x, fma(x.y, x.y, sums.norms[row]));
            }
#pragma unroll
            for (int panel = 0; panel < USED; panel++) {
                double2 y = read_pair<PAIRED, double2>(rivals[panel], first, cols);
                y = {y.x - anchor.x, y.y - anchor.y};
                rival_norms[panel] = fma(y.x, y.x, fma(y.y, y.y, rival_norms[panel]));
                hb_multiply_add_twice(sums.estimates[panel], {negated[0].x, negated[1].x},
                                      {negated[0].y, negated[1].y}, y);
            }
        }
    }
#pragma unroll
    for (int panel = 0; panel < USED; panel++) { /* one more product adds the halves of both norms */
        hb_multiply_add_twice(sums.estimates[panel], {0.5, 0.5}, {sums.norms[0], sums.norms[1]},
                              {rival_norms[panel], 0.5});
    }
}

/* Leaves the team's sums with its first warp. */
DEVICE void join(Warps team, Sums &sums) {
    __shared__ double buffer[WARPS - 1][Sums::COUNT][HB_WARP];
    const int lane = threadIdx.x % HB_WARP, warp = threadIdx.x / HB_WARP;
    team.wait();
    if (team.own() > 0) {
#pragma unroll
        for (int i = 0; i < Sums::COUNT; i++) {
            buffer[warp - 1][i][lane] = sums[i];
        }
    }
    team.wait();
    for (int other = 1; other < team.count && team.own() == 0; other++) {
#pragma unroll
        for (int i = 0; i < Sums::COUNT; i++) {
            sums[i] += buffer[warp + other - 1][i][lane];
        }
    }
}

/* A row's two least estimates, or distances. */
struct Leaders {
    double best, second, norm; /* the last is the row's, from the anchor */
    int centre;

    static __device__ __forceinline__ Leaders none() {
        return {INFINITY, INFINITY, 0, INT32_MAX};
    }

    __device__ __forceinline__ void offer(double value, int other) {
        const bool nearer = hb_nearer(value, other, best, centre);
        second = nearer ? best : value < second ? value : second;
        centre = nearer ? other : centre;
        best = nearer ? value : best;
    }

    __device__ __forceinline__ void merge(const Leaders &other) {
        offer(other.best, other.centre);
        second = fmin(second, other.second);
        norm = fmax(norm, other.norm);
    }

    /* No centre with a greater estimate is as near. Centring, the product and the definition's own rounding
     * together err by under (cols + 16) × 2^-52 of the two norms. The centre's norm is at most twice the
     * row's and four times the estimate. */
    __device__ __forceinline__ double threshold(int cols) const {
        return best + (cols + 16) * 0x1p-48 * (norm + fabs(best)) + DBL_MIN;
    }
};

/* Every thread gets the whole team's leaders of its rows. */
DEVICE void merge_team(Warps team, Leaders (&leaders)[ROWS]) {
    __shared__ Leaders of_warps[WARPS][SQUAD / ROWS][ROWS];
    const int quad = threadIdx.x % HB_WARP / QUAD;
#pragma unroll
    for (Leaders &own : leaders) {
#pragma unroll
        for (int distance = 1; distance < QUAD; distance *= 2) {
            const auto other = [&](auto value) { return __shfl_xor_sync(HB_ALL_LANES, value, distance); };
            own.merge({other(own.best), other(own.second), own.norm, other(own.centre)});
        }
    }
    if (team.count == 1) {
        return;
    }
    team.wait();
    if (threadIdx.x % QUAD == 0) {
        memcpy(of_warps[threadIdx.x / HB_WARP][quad], leaders, sizeof leaders);
    }
    team.wait();
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
        leaders[row] = of_warps[team.first()][quad][row];
        for (int other = 1; other < team.count && !team.share_columns; other++) {
            leaders[row].merge(of_warps[team.first() + other][quad][row]);
        }
    }
}

/* Which of the batch's rivals a lane's estimate is for. */
DEVICE int place_of(int i) {
    return i / (2 * ROWS) * PANEL + threadIdx.x % QUAD * 2 + i % 2;
}

DEVICE void offer_estimates(Sums &sums, const int *batch, int count, Leaders (&leaders)[ROWS]) {
#pragma unroll
    for (int i = 0; i < PANELS * 2 * ROWS; i++) {
        if (place_of(i) < count) {
            leaders[i / 2 % ROWS].offer(sums[i], batch[place_of(i)]);
        }
    }
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
        leaders[row].norm = hb_lane_sum<QUAD>(sums.norms[row]);
    }
}

/* Measures the rivals within the rows' thresholds, and returns how many. */
DEVICE int offer_distances(const Operands &operands, Sums &sums, const int *batch, int count,
                           const double (&thresholds)[ROWS], Leaders (&leaders)[ROWS]) {
    unsigned tied = 0;
#pragma unroll
    for (int i = 0; i < PANELS * 2 * ROWS; i++) {
        tied |= (unsigned)(place_of(i) < count && sums[i] <= thresholds[i / 2 % ROWS]) << i;
    }
    for (unsigned left = tied; left; left &= left - 1) {
        const int i = __ffs((int)left) - 1, centre = batch[place_of(i)], second_row = i / 2 % ROWS;
        const double distance =
            direct_distance<16>(second_row ? operands.rows[1] : operands.rows[0],
                                operands.centres + (int64_t)centre * operands.cols, operands.cols);
        second_row ? leaders[1].offer(distance, centre) : leaders[0].offer(distance, centre);
    }
    return __popc(tied);
}

/* Goes through the rivals once for their estimates, and again if those leave a tie. */
template <bool PAIRED, int STEPS>
DEVICE void settle_squad(const Doubts &doubts, int number, Squad squad, Warps team) {
    __shared__ int batches[WARPS][BATCH];
    const hb_references &set = doubts.labels.centres;
    const int cols = (int)set.frame.cols, first_row = doubts.worklist.row(squad.first_slot);
    const int zone = squad.zone, quad = threadIdx.x % HB_WARP / QUAD;
    const Part columns = team.part(team.share_columns);
    const auto *centres = (const double *)set.values;
    Operands operands = {
        {}, centres, centres + (int64_t)doubts.labels.nearest[first_row] * cols, cols, team.prefetches};
    int *batch = batches[threadIdx.x / HB_WARP], rows[ROWS], rivals = 0, measured = 0;
    double thresholds[ROWS]; /* -INFINITY for a row that needs nothing more */
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
        const int member = row * SQUAD / ROWS + quad;
        rows[row] = doubts.worklist.row(squad.first_slot + min(member, squad.slots - 1));
        operands.rows[row] = doubts.queries.values + (int64_t)rows[row] * cols;
        thresholds[row] = member < squad.slots ? INFINITY : -INFINITY;
    }
    operands.prefetch_rows(columns.own * STEPS * STEP_COLS);
#pragma unroll 1
    for (bool measuring = false;; measuring = true) {
        RivalReader reader = {doubts.marks + (int64_t)number * doubts.mark_stride,
                              set.members + set.frame.zones[zone].first,
                              (int)hb_divide_up(hb_list_length(&set, zone), HB_TILE_REFERENCES),
                              team.part(!team.share_columns)};
        Leaders leaders[ROWS] = {Leaders::none(), Leaders::none()};
        while (const int count = reader.read(batch)) {
            Sums sums = {};
            multiply_batch<PAIRED, STEPS>(operands, columns, batch, count, sums);
            if (columns.count > 1) {
                join(team, sums);
            }
            if (columns.own > 0) {
                continue;
            }
            if (measuring) {
                measured += offer_distances(operands, sums, batch, count, thresholds, leaders);
            } else {
                rivals += count;
                offer_estimates(sums, batch, count, leaders);
            }
        }
        merge_team(team, leaders);
        bool any_tied = false;
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
            const bool open = thresholds[row] > -INFINITY;
            const bool tied = open && !measuring && leaders[row].second <= leaders[row].threshold(cols);
            if (open && team.own() == 0 && threadIdx.x % QUAD == 0) {
                doubts.labels.nearest[rows[row]] = leaders[row].centre;
            }
            thresholds[row] = tied ? leaders[row].threshold(cols) : -INFINITY;
            any_tied |= tied;
        }
        if (!__any_sync(HB_ALL_LANES, any_tied)) {
            break;
        }
    }
    if (set.measured) { /* a rival counts once for the squad, or once for each row that measured it alone */
        measured = max(rivals, hb_lane_sum(measured));
        if (threadIdx.x % HB_WARP == 0) {
            count_in(set.measured, measured);
        }
    }
}

/* Teams grow, up to `most_warps`, until they fill the GPU. */
template <bool PAIRED, int STEPS>
__global__ void __launch_bounds__(HB_BLOCK, RESIDENT_BLOCKS)
    settle(const Doubts doubts, Warps team, int most_warps, int resident_warps) {
    const Squads squads(doubts);
    while (2 * team.count <= most_warps && 2 * team.count * squads.count <= resident_warps) {
        team.count *= 2;
    }
    team.prefetches = 2 * team.count * squads.count <= resident_warps;
    /* The shuffle shows the compiler that a warp's lanes all branch alike. */
    team.warp = __shfl_sync(HB_ALL_LANES, (int)threadIdx.x / HB_WARP, 0);
    for (int number = (blockIdx.x * WARPS + team.warp) / team.count; number < squads.count;
         number += gridDim.x * WARPS / team.count) {
        const Squad squad = squads[number];
        if (squad.slots > 0) {
            settle_squad<PAIRED, STEPS>(doubts, number, squad, team);
        }
    }
}

} // namespace

/* However many squads there are, one with many wide rivals would be too much for a single warp. */
void hb_settle_doubts(const hb_tile *tile, const Doubts &doubts) {
    constexpr int STEPS = 4, WARP_STRETCHES = 16;
    const hb_references &set = doubts.labels.centres;
    const int64_t cols = set.frame.cols, stretches = hb_divide_up(cols, STEPS * STEP_COLS);
    Warps team = {1, stretches > 2, false, 0};
    const int64_t parts = team.share_columns ? stretches : hb_divide_up(set.count, HB_TILE_REFERENCES);
    while (team.count < WARPS && stretches > WARP_STRETCHES * team.count) {
        team.count *= 2;
    }
    const bool paired = cols % 2 == 0, narrow = cols <= 2 * STEP_COLS;
    const auto kernel = narrow   ? (paired ? settle<true, 1> : settle<false, 1>)
                        : paired ? settle<true, STEPS>
                                 : settle<false, STEPS>;
    const int resident = RESIDENT_BLOCKS * tile->cuda->multiprocessors,
              blocks = (int)hb_min(hb_divide_up(tile->rows, SQUAD), 2 * resident);
    kernel<<<blocks, HB_BLOCK, 0, tile->cuda->stream>>>(doubts, team, (int)hb_min(parts, WARPS),
                                                        resident * WARPS);
}
