/* Builds the tree of boxes. Any order of the references gives the right answer; a good one keeps boxes small.
 */
#include "algos/cuda_sort.cuh"
#include "algos/search/dense/cuda/tree.cuh"

namespace {

constexpr int GROUP_ROWS = 8;        /* of the sample that places the grid */
constexpr int CROWDED_CELL = 1024;   /* references */
constexpr int MOST_CROWDED_PART = 8; /* of the leaves, one in so many */

/* The curve runs through a cube of cells. Rows beyond it count as in its outermost cells. */
struct Grid {
    double middle[HB_TREE_COLS];
    double cells_per_unit;
};

struct Building {
    hb_references set;
    Tree tree;
    int *crowded; /* counts the leaves that begin a long run of unlike rows in one cell */
};

__device__ __forceinline__ int bits_of_column(int cols) {
    return min(64 / cols, 32);
}

__device__ __forceinline__ float median_in_warp(float value) {
    int below = 0;
    for (int lane = 0; lane < HB_WARP; lane++) {
        const float other = __shfl_sync(HB_ALL_LANES, value, lane);
        below += other < value || (other == value && lane < (int)threadIdx.x % HB_WARP);
    }
    return __shfl_sync(HB_ALL_LANES, value,
                       __ffs((int)__ballot_sync(HB_ALL_LANES, below == HB_WARP / 2)) - 1);
}

/* A warp takes a column, and each lane the extremes of a few rows. Outliers cannot move their medians. A few
 * of the bits then widen the cube, for the tails. */
__global__ void place_grid(const hb_references set, Grid *grid) {
    __shared__ double widths[HB_TREE_COLS];
    const int cols = (int)set.frame.cols, column = threadIdx.x / HB_WARP, lane = threadIdx.x % HB_WARP;
    float low = INFINITY, high = -INFINITY;
#pragma unroll
    for (int i = 0; i < GROUP_ROWS; i++) {
        const int64_t row = hb_scattered(&set, lane * GROUP_ROWS + i);
        const float value = ((const float *)set.values)[row * cols + column];
        low = fminf(low, value);
        high = fmaxf(high, value);
    }
    low = median_in_warp(low);
    high = median_in_warp(high);
    if (lane == 0) {
        grid->middle[column] = ((double)low + high) / 2;
        widths[column] = (double)high - low;
    }
    __syncthreads();
    if (threadIdx.x == 0) {
        double widest = 0;
        for (int c = 0; c < cols; c++) {
            widest = fmax(widest, widths[c]);
        }
        const int bits = bits_of_column(cols);
        grid->cells_per_unit = ldexp(1 / (widest > 0 ? widest : 1), bits - bits / 8 - 1);
    }
}

/* A row's place on the curve has the bits of its cell's coordinates in turn. */
__global__ void find_keys(const hb_references set, const Grid *grid, unsigned *low, unsigned *high) {
    const int64_t row = hb_thread_index();
    if (row >= set.count) {
        return;
    }
    const int cols = (int)set.frame.cols, bits = bits_of_column(cols);
    const double half = (double)(1U << (bits - 1));
    uint64_t key = 0;
    for (int c = 0; c < cols; c++) {
        const double offset = ((const float *)set.values)[row * cols + c] - grid->middle[c];
        const auto cell = (unsigned)fmin(fmax(offset * grid->cells_per_unit + half, 0.0), 2 * half - 1);
        for (int bit = 0; bit < bits; bit++) {
            key |= (uint64_t)(cell >> bit & 1) << (bit * cols + c);
        }
    }
    low[row] = (unsigned)key;
    high[row] = (unsigned)(key >> 32);
}

__global__ void reorder(const unsigned *keys, const int *order, int count, unsigned *reordered) {
    if (const int64_t place = hb_thread_index(); place < count) {
        reordered[place] = keys[order[place]];
    }
}

/* The result of the two sorts: by the keys' low halves, and then by their high ones. */
struct Order {
    const int *first, *second;
    const unsigned *low, *high; /* each as its own sort left it */
};

__device__ __forceinline__ float4 from_other_lane(float4 own, int distance) {
    const auto other = [&](float value) { return __shfl_xor_sync(HB_ALL_LANES, value, distance); };
    return make_float4(other(own.x), other(own.y), other(own.z), other(own.w));
}

/* Each lane brings one child of the warp's node. */
__device__ __forceinline__ void enclose(const Level &level, Box box, int least) {
    for (int distance = HB_WARP / 2; distance > 0; distance /= 2) {
        box = {lesser(box.low, from_other_lane(box.low, distance)),
               greater(box.high, from_other_lane(box.high, distance))};
    }
    least = hb_lane_min(least);
    if (const int64_t node = hb_thread_index() / HB_WARP; node < level.count && threadIdx.x % HB_WARP == 0) {
        level.boxes[node] = box;
        level.least[node] = least;
    }
}

__global__ void fill_leaves(const Building building, const Order order) {
    const Tree &tree = building.tree;
    const auto *values = (const float *)building.set.values;
    const int cols = (int)building.set.frame.cols, place = (int)hb_min(hb_thread_index(), tree.count - 1);
    const int reference = order.first[order.second[place]];
    const float4 point = point_of(values, reference, cols);
    if (place == hb_thread_index()) {
        tree.points[place] = point;
        tree.members[place] = reference;
    }
    enclose(tree.levels[0], {point, point}, reference);
    const int later = place + CROWDED_CELL;
    if (threadIdx.x % HB_WARP == 0 && later < tree.count && order.high[place] == order.high[later] &&
        order.low[order.second[place]] == order.low[order.second[later]]) {
        const float4 other = point_of(values, order.first[order.second[later]], cols);
        if (point.x != other.x || point.y != other.y || point.z != other.z || point.w != other.w) {
            atomicAdd(building.crowded, 1);
        }
    }
}

__global__ void fill_level(const Level children, const Level level) {
    const int64_t child = hb_min(hb_thread_index(), children.count - 1);
    enclose(level, children.boxes[child], children.least[child]);
}

unsigned blocks_for(int64_t threads) {
    return (unsigned)hb_divide_up(threads, HB_BLOCK);
}

enum { SORTING_ARRAYS = 5 };

hb_status build(const hb_tile *tile, const void *arguments) {
    const auto &building = *(const Building *)arguments;
    const Tree &tree = building.tree;
    const unsigned blocks = blocks_for(tree.count);
    cudaStream_t stream = tile->cuda->stream;
    void *scratch = tile->scratch;
    const auto take = [&] { return (unsigned *)hb_take(&scratch, tree.count, sizeof(unsigned)); };
    Grid *grid = (Grid *)hb_take(&scratch, 1, sizeof(Grid));
    unsigned *low = take(), *high = take(), *sorted_low = take();
    int *first = (int *)take(), *second = (int *)take();
    place_grid<<<1, (unsigned)building.set.frame.cols * HB_WARP, 0, stream>>>(building.set, grid);
    find_keys<<<blocks, HB_BLOCK, 0, stream>>>(building.set, grid, low, high);
    HB_TRY(hb_sort_places(tile, low, tree.count, 32, sorted_low, first, scratch));
    reorder<<<blocks, HB_BLOCK, 0, stream>>>(high, first, tree.count, low);
    HB_TRY(hb_sort_places(tile, low, tree.count, 32, high, second, scratch));
    fill_leaves<<<blocks, HB_BLOCK, 0, stream>>>(building, {first, second, sorted_low, high});
    for (const Level *level = tree.levels + 1; level < tree.levels + tree.height; level++) {
        fill_level<<<blocks_for(level[-1].count), HB_BLOCK, 0, stream>>>(level[-1], *level);
    }
    return HB_OK;
}

hb_status allocate(hb_exec *exec, Building &building) {
    Tree &tree = building.tree;
    int64_t nodes = 0;
    tree.count = (int)building.set.count;
    for (int count = tree.count; tree.height == 0 || count > HB_WARP; nodes += count) {
        count = tree.levels[tree.height++].count = (int)hb_divide_up(count, HB_WARP);
    }
    const int64_t bytes = tree.count * (int64_t)(sizeof(float4) + sizeof(int)) +
                          nodes * (int64_t)(sizeof(Box) + sizeof(int)) + 2 * HB_SCRATCH_PADDING;
    HB_TRY(hb_device_alloc(exec, bytes, 1, &tree.memory));
    void *memory = tree.memory;
    building.crowded = (int *)hb_take(&memory, 1, sizeof(int));
    tree.points = (float4 *)hb_take(&memory, tree.count, sizeof(float4));
    tree.members = (int *)hb_take(&memory, tree.count, sizeof(int));
    for (Level *level = tree.levels; level < tree.levels + tree.height; level++) {
        level->boxes = (Box *)hb_take(&memory, level->count, sizeof(Box));
        level->least = (int *)hb_take(&memory, level->count, sizeof(int));
    }
    return HB_OK;
}

} // namespace

hb_status hb_build_tree(hb_exec *exec, const hb_references &set, Tree *tree, bool *useful) {
    static const hb_kernel kernel = {"build a tree", nullptr, build};
    Building building = {set, {}, nullptr};
    HB_TRY(allocate(exec, building));
    *tree = building.tree;
    hb_pass pass = hb_pass_of(&kernel, building);
    pass.scratch_bytes =
        SORTING_ARRAYS * set.count * (int64_t)sizeof(int) + hb_sort_scratch(set.count) + HB_SCRATCH_PADDING;
    hb_device_fill(exec, building.crowded, 0, sizeof(int));
    HB_TRY(hb_run_small(exec, &pass, 1));
    int crowded;
    HB_TRY(hb_download(exec, &crowded, building.crowded, sizeof crowded));
    *useful = crowded <= tree->levels[0].count / MOST_CROWDED_PART;
    return HB_OK;
}
