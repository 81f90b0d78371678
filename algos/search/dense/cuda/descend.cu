/* Searches the tree of boxes. A warp takes a query, and each of its lanes holds one neighbour.
 *
 * A box's bound is the distance to its nearest point, by the same float64 steps as a reference's. Rounding
 * keeps the order of values, so no reference in the box can come out nearer. */
#include "algos/search/dense/cuda/tree.cuh"

namespace {

struct Descent {
    hb_neighbour_arguments search;
    Tree tree;
};

struct Searcher {
    const Descent &descent;
    float4 query;
    int64_t self;
    Neighbour own, last; /* the lane's, and the k-th */
    int leaves;

    static __device__ __forceinline__ Neighbour of_lane(Neighbour neighbour, int lane) {
        return {__shfl_sync(HB_ALL_LANES, neighbour.distance, lane),
                __shfl_sync(HB_ALL_LANES, neighbour.index, lane)};
    }

    __device__ __forceinline__ Neighbour at(float4 point, int reference) const {
        const double half = add_square(add_square(0, query.x, point.x), query.y, point.y);
        return {add_square(add_square(half, query.z, point.z), query.w, point.w),
                descent.search.references.first + reference};
    }

    __device__ __forceinline__ void note_last() {
        last = of_lane(own, (int)descent.search.k - 1);
    }

    __device__ __forceinline__ void visit_leaf(int leaf) {
        const Tree &tree = descent.tree;
        const int lane = threadIdx.x % HB_WARP, place = leaf * HB_WARP + lane;
        const Neighbour found =
            place < tree.count ? at(__ldg(tree.points + place), __ldg(tree.members + place)) : nobody();
        for (unsigned waiting = __ballot_sync(HB_ALL_LANES, found < last && found.index != self); waiting;
             waiting &= waiting - 1) {
            const Neighbour entrant = of_lane(found, __ffs((int)waiting) - 1),
                            before = of_lane(own, lane - 1);
            if (entrant < own) {
                own = lane > 0 && entrant < before ? before : entrant;
            }
        }
        note_last();
        leaves++;
    }

    /* Boxes overlap, and one that spans a jump of the curve holds many queries but few of their neighbours.
     * So of boxes that are about as near, the one that reaches less far should come first. */
    __device__ __forceinline__ double delay_of(float4 low, float4 high) const {
        const float x = fmaxf(query.x - low.x, high.x - query.x),
                    y = fmaxf(query.y - low.y, high.y - query.y),
                    z = fmaxf(query.z - low.z, high.z - query.z),
                    w = fmaxf(query.w - low.w, high.w - query.w);
        return (x * x + y * y + z * z + w * w) * (1.0f / 64);
    }

    /* Goes through a node's children, which are of this level, from the nearest on. */
    template <int LEVEL>
    __device__ __forceinline__ void visit(int node) {
        const Level &level = descent.tree.levels[LEVEL];
        const int lane = threadIdx.x % HB_WARP, child = node * HB_WARP + lane;
        Neighbour bound = nobody();
        int turn = lane;
        if (LEVEL >= descent.tree.height) { /* above the root, the only way is down */
            bound.distance = lane ? INFINITY : 0;
            bound.index = lane ? INT64_MAX : -1;
        } else if (child < level.count) {
            const float4 low = __ldg(&level.boxes[child].low), high = __ldg(&level.boxes[child].high);
            bound = at(lesser(greater(query, low), high), __ldg(level.least + child));
            turn |= __double2hiint(bound.distance + delay_of(low, high)) & -HB_WARP;
        }
        for (;;) {
            const int nearest = hb_lane_min(bound < last ? turn : INT32_MAX);
            if (nearest == INT32_MAX) {
                return;
            }
            const int chosen = nearest & (HB_WARP - 1);
            bound = lane == chosen ? nobody() : bound;
            if constexpr (LEVEL == 0) {
                visit_leaf(node * HB_WARP + chosen);
            } else {
                visit<LEVEL - 1>(node * HB_WARP + chosen);
            }
        }
    }
};

constexpr int THREADS = 128;

__global__ void __launch_bounds__(THREADS) descend(const Descent descent, const float *queries, int64_t first,
                                                   int64_t count, int64_t *indices, double *distances) {
    const hb_neighbour_arguments &search = descent.search;
    const int64_t row = hb_thread_index() / HB_WARP, lane = threadIdx.x % HB_WARP,
                  entry = row * search.k + lane;
    if (row >= count) {
        return;
    }
    Searcher searcher = {descent,
                         point_of(queries, row, (int)search.references.frame.cols),
                         search.others ? first + row : -1,
                         lane < search.k && !search.first_block ? Neighbour{distances[entry], indices[entry]}
                                                                : nobody(),
                         {},
                         0};
    searcher.note_last();
    searcher.visit<MOST_LEVELS - 1>(0);
    if (lane < search.k) {
        distances[entry] = searcher.own.distance;
        indices[entry] = searcher.own.index;
    }
    if (search.references.measured && lane == 0) {
        atomicAdd((unsigned long long *)search.references.measured,
                  (unsigned long long)searcher.leaves * HB_WARP);
    }
}

hb_status descend_on_cuda(const hb_tile *tile, const void *arguments) {
    descend<<<(unsigned)hb_divide_up(tile->rows * HB_WARP, THREADS), THREADS, 0, tile->cuda->stream>>>(
        *(const Descent *)arguments, (const float *)tile->views[HB_SEARCH_QUERIES].data, tile->first,
        tile->rows, (int64_t *)tile->views[HB_SEARCH_INDICES].data,
        (double *)tile->views[HB_SEARCH_DISTANCES].data);
    return HB_OK;
}

} // namespace

hb_status hb_search_tree(hb_exec *exec, const hb_neighbour_arguments *search, hb_pass pass, bool *searched) {
    static const hb_kernel kernel = {"search a tree", nullptr, descend_on_cuda};
    Descent descent = {*search, {}};
    HB_TRY(hb_build_tree(exec, search->references, &descent.tree, searched));
    pass.kernel = &kernel;
    pass.arguments = &descent;
    pass.argument_bytes = sizeof descent;
    const double values = (double)search->references.count * (double)search->references.frame.cols;
    hb_work(exec, HB_ARITHMETIC_FLOAT64, 0, values * sizeof(float));
    HB_TRY(*searched ? hb_run(exec, &pass) : HB_OK);
    hb_free(exec, descent.tree.memory);
    return HB_OK;
}
