/* The nearest of a few wide centres, on CUDA. A *team* of warps takes 32 rows, and its warps share out their
 * *stretches* of columns. Each stretch is multiplied from zero, so the tensor cores' truncation does not grow
 * with the row. A row in doubt has all the centres as its rivals. */
#include "algos/search/dense/cuda/doubts.cuh"
#include "algos/search/dense/cuda/split.cuh"

namespace {

constexpr int STEPS = 2, STRETCH_COLS = STEPS * HB_STEP_COLS, PANEL_WORDS = STEPS * HB_WARP;
constexpr int WARPS = HB_BLOCK / HB_WARP, RESIDENT_BLOCKS = 2;

/* The centres, split. Padding and spare copies have infinite norms. */
struct Centres {
    uint4 *parts; /* [stretch][panel][step][lane] */
    float *half_norms;
    uint4 *marks; /* of those that are searched, as in Doubts */
    int stretches, panels;
};

Centres shape_of(const hb_references &set) {
    return {nullptr, nullptr, nullptr, (int)hb_divide_up(set.frame.cols, STRETCH_COLS),
            2 * (int)hb_divide_up(set.count, 2 * PANEL)};
}

/* A block for each centre, and a quad for each stretch. */
__global__ void __launch_bounds__(HB_BLOCK) split_centres(const hb_references set, const Centres centres) {
    __shared__ double sums[WARPS];
    const int centre = blockIdx.x;
    const bool searched = is_searched(set, centre);
    const auto words_of = [&](int stretch) {
        return centres.parts + (stretch * centres.panels + centre / PANEL) * PANEL_WORDS +
               centre % PANEL * QUAD + threadIdx.x % QUAD;
    };
    double sum = 0;
    for (int stretch = threadIdx.x / QUAD; stretch < centres.stretches; stretch += HB_BLOCK / QUAD) {
        const auto share = Share<STEPS>::of_centre(set, centre, stretch * STRETCH_COLS, searched);
        sum += share.squares();
        for (int step = 0; step < STEPS; step++) {
            words_of(stretch)[step * HB_WARP] = share.split(step);
        }
    }
    sum = hb_lane_sum(sum);
    if (threadIdx.x % HB_WARP == 0) {
        sums[threadIdx.x / HB_WARP] = sum;
    }
    __syncthreads();
    const auto half_norm = (float)(0.5 * hb_lane_sum<WARPS>(sums[threadIdx.x % WARPS]));
    for (int stretch = threadIdx.x / QUAD; !(half_norm < 4 * FAR) && stretch < centres.stretches;
         stretch += HB_BLOCK / QUAD) {
        for (int step = 0; step < STEPS; step++) {
            words_of(stretch)[step * HB_WARP] = uint4{};
        }
    }
    if (threadIdx.x == 0) {
        centres.half_norms[centre] = held_half_norm(half_norm, searched);
        set.members[position_of_mark(centre)] = centre;
        atomicOr(&centres.marks->x, (unsigned)searched << centre);
    }
}

struct Job {
    Labels labels;
    Centres centres;
    const float *values;
    Worklist expired;
    NewWorklist doubts;
};

/* Leaves the sums of a team's values with its first warp. The whole block calls it. */
template <int COUNT>
DEVICE void join(float (&values)[COUNT], int team_warps, float (*buffer)[HB_BLOCK]) {
    __syncthreads();
#pragma unroll
    for (int i = 0; i < COUNT; i++) {
        buffer[i][threadIdx.x] = values[i];
    }
    __syncthreads();
    for (int warp = 1; warp < team_warps && (threadIdx.x / HB_WARP & (team_warps - 1)) == 0; warp++) {
#pragma unroll
        for (int i = 0; i < COUNT; i++) {
            values[i] += buffer[i][threadIdx.x + warp * HB_WARP];
        }
    }
}

/* Teams grow until the GPU is half full. Up to four turns they grow further, to even out the last, as long as
 * each warp keeps four stretches to pay for the joining. */
DEVICE int team_warps_for(int rows, int stretches) {
    const int threads = (int)gridDim.x * HB_BLOCK;
    int warps = 1;
    while (warps < WARPS && rows * warps < 4 * threads &&
           stretches >= (rows * warps < threads / 2 ? 2 : 8) * warps) {
        warps *= 2;
    }
    return warps;
}

template <int PANELS, int WIDTH>
__global__ void __launch_bounds__(HB_BLOCK, RESIDENT_BLOCKS) label_wide_rows(const Job job) {
    __shared__ float buffer[2 * QUAD][HB_BLOCK];
    const hb_references &set = job.labels.centres;
    const int count = job.expired.used_end(), cols = (int)set.frame.cols, stretches = job.centres.stretches;
    const int warp = __shfl_sync(HB_ALL_LANES, (int)threadIdx.x / HB_WARP, 0);
    const float scale = __ldg(&set.frame.zones[0].scale);
    const int team_warps = team_warps_for(count, stretches);
    const int block_rows = HB_BLOCK / team_warps, member = warp & (team_warps - 1);
    if (hb_thread_index() == 0) {
        count_in(set.searched, count);
    }
    for (int first = blockIdx.x * block_rows; first < count; first += gridDim.x * block_rows) {
        const int slot = first + warp / team_warps * HB_WARP + threadIdx.x % HB_WARP,
                  row = job.expired.row(min(slot, count - 1));
        float sums[PANELS][2 * QUAD] = {}, half_norms[QUAD] = {};
#pragma unroll 1
        for (int stretch = member; stretch < stretches; stretch += team_warps) {
            const int column = stretch * STRETCH_COLS;
            Share<STEPS> rows[QUAD];
#pragma unroll
            for (int i = 0; i < QUAD; i++) {
                rows[i].template read<WIDTH, 0>(
                    job.values + (int64_t)__shfl_sync(HB_ALL_LANES, row, i, QUAD) * cols + column,
                    cols - column);
            }
            SplitRows<STEPS> split;
            split.take(rows, set.frame.shifts + column, scale);
#pragma unroll
            for (int i = 0; i < QUAD; i++) {
                half_norms[i] += rows[i].squares();
            }
#pragma unroll
            for (int panel = 0; panel < PANELS; panel++) {
                float products[2 * QUAD];
                split.multiply_panel(job.centres.parts + (stretch * PANELS + panel) * PANEL_WORDS, products);
#pragma unroll
                for (int i = 0; i < 2 * QUAD; i++) {
                    sums[panel][i] += products[i];
                }
            }
        }
        if (team_warps > 1) {
            join(half_norms, team_warps, buffer);
#pragma unroll
            for (auto &panel : sums) {
                join(panel, team_warps, buffer);
            }
        }
        if (member > 0) {
            continue;
        }
#pragma unroll
        for (float &half_norm : half_norms) {
            half_norm = 0.5f * hb_lane_sum<QUAD>(half_norm);
        }
        Leading leading = {HB_FEW_WIDE_CENTRES - 1};
#pragma unroll
        for (int panel = 0; panel < PANELS; panel++) {
            add_norms(sums[panel], job.centres.half_norms + panel * PANEL, half_norms);
            leading.take(sums[panel], panel * PANEL);
        }
        const Verdict verdict =
            leading.judge(cols, STEPS, stretches / team_warps + team_warps, own_of(half_norms));
        if (slot < count) {
            job.labels.nearest[row] = verdict.nearest; /* settle.cu replaces one that is in doubt */
            job.labels.expiry[row] =
                verdict.threshold == 0 && set.drift ? verdict.expiry(set, set.drift[verdict.nearest]) : 0;
        }
        const bool in_doubt = slot < count && verdict.threshold > 0;
        const int place = take_place(&job.doubts.slot_counts->total, in_doubt ? 0 : -1);
        if (in_doubt) {
            job.doubts.rows[place] = row;
        }
    }
}

template <int PANELS>
void launch(const hb_tile *tile, const Job &job) {
    if constexpr (PANELS > 2) {
        if (job.centres.panels < PANELS) {
            return launch<PANELS - 2>(tile, job);
        }
    }
    const int64_t cols = job.labels.centres.frame.cols,
                  blocks = hb_min(hb_divide_up(tile->rows, HB_WARP),
                                  RESIDENT_BLOCKS * tile->cuda->multiprocessors);
    const auto kernel = cols % 2   ? label_wide_rows<PANELS, 1>
                        : cols % 4 ? label_wide_rows<PANELS, 2>
                                   : label_wide_rows<PANELS, 4>;
    kernel<<<(unsigned)blocks, HB_BLOCK, 0, tile->cuda->stream>>>(job);
}

/* It starts as zeros. */
struct Counters {
    SlotCounts expired, doubted;
    uint4 marks;
};

} // namespace

void hb_plan_few_wide(const hb_references &set, hb_pass *pass) {
    const Centres centres = shape_of(set);
    pass->scratch_bytes = (int64_t)sizeof(uint4) * centres.stretches * centres.panels * PANEL_WORDS +
                          (int64_t)sizeof(float) * centres.panels * PANEL + (int64_t)sizeof(Counters) +
                          HB_SCRATCH_PADDING;
    pass->scratch_bytes_per_row = 2 * (int64_t)sizeof(int);
}

hb_status hb_label_among_few_wide(const hb_tile *tile, const Labels &labels, const Queries &queries) {
    const hb_references &set = labels.centres;
    const int64_t rows = tile->rows;
    void *scratch = tile->scratch;
    Centres centres = shape_of(set);
    centres.parts =
        (uint4 *)hb_take(&scratch, (int64_t)centres.stretches * centres.panels * PANEL_WORDS, sizeof(uint4));
    centres.half_norms = (float *)hb_take(&scratch, (int64_t)centres.panels * PANEL, sizeof(float));
    auto *counters = (Counters *)hb_take(&scratch, 1, sizeof(Counters));
    centres.marks = &counters->marks;
    const NewWorklist expired = {(int *)hb_take(&scratch, rows, sizeof(int)), &counters->expired, nullptr},
                      doubts = {(int *)hb_take(&scratch, rows, sizeof(int)), &counters->doubted, nullptr};
    HB_TRY_CUDA(cudaMemsetAsync(counters, 0, sizeof *counters, tile->cuda->stream));
    split_centres<<<centres.panels * PANEL, HB_BLOCK, 0, tile->cuda->stream>>>(set, centres);

    Job job = {labels, centres, queries.values, everyone(queries), doubts};
    if (!tile->views[HB_SEARCH_EXPIRY].stale) {
        job.expired = pick_rows(tile, queries, job.expired, expired, PickExpired{labels});
    }
    launch<HB_FEW_WIDE_CENTRES / PANEL>(tile, job);
    const Worklist doubted = {doubts.rows, doubts.slot_counts, 0, (int)rows};
    hb_settle_doubts(tile, {labels, queries, doubted, centres.marks, 0});
    return HB_OK;
}
