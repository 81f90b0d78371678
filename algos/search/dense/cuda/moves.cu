/* Adds the centres' moves to their drift. The block that finishes last adds the largest move to them all. */
#include "algos/search/dense/cuda/queries.cuh"

namespace {

constexpr int THREADS = 512, AT_ONCE = 4;

/* This lane's part of a centre's squared move. The centre's values become the previous ones. */
DEVICE double take_move(const double *values, double *previous, int cols, int lanes) {
    double squared = 0;
    for (int first = threadIdx.x & (lanes - 1); first < cols; first += AT_ONCE * lanes) {
        double now[AT_ONCE], before[AT_ONCE];
#pragma unroll
        for (int i = 0, c = first; i < AT_ONCE; i++, c += lanes) {
            now[i] = c < cols ? __ldg(values + c) : 0;
            before[i] = c < cols ? previous[c] : 0;
        }
#pragma unroll
        for (int i = 0, c = first; i < AT_ONCE && c < cols; i++, c += lanes) {
            squared += (now[i] - before[i]) * (now[i] - before[i]);
            if (now[i] != before[i]) {
                previous[c] = now[i];
            }
        }
    }
    return squared;
}

DEVICE void add_largest_move(const hb_move_note &note) {
    volatile float *drift = note.centres.drift; /* other blocks have written it */
    const float largest = *(volatile float *)&note.centres.stats->largest_move;
    for (int first = threadIdx.x; first < note.reserved; first += 2 * AT_ONCE * THREADS) {
        float own[2 * AT_ONCE];
#pragma unroll
        for (int i = 0, centre = first; i < 2 * AT_ONCE; i++, centre += THREADS) {
            own[i] = centre < note.reserved ? drift[centre] : 0;
        }
#pragma unroll
        for (int i = 0, centre = first; i < 2 * AT_ONCE && centre < note.reserved; i++, centre += THREADS) {
            drift[centre] = hb_drifted(own[i], largest);
        }
    }
}

/* `lanes` share a centre: a power of two, up to the whole block. */
__global__ void __launch_bounds__(THREADS) note_moves(const hb_move_note note, int lanes) {
    __shared__ double parts[THREADS / HB_WARP];
    const hb_references &set = note.centres;
    const int64_t centre = hb_thread_index() >> (__ffs(lanes) - 1), cols = set.frame.cols;
    double *previous = note.previous + centre * cols;
    double squared = group_sum(take_move((const double *)set.values + centre * cols, previous,
                                         centre < set.count ? (int)cols : 0, lanes),
                               min(lanes, HB_WARP));
    if (threadIdx.x % HB_WARP == 0) {
        parts[threadIdx.x / HB_WARP] = squared;
    }
    __syncthreads();
    float move = 0;
    if (centre < note.reserved && (threadIdx.x & (lanes - 1)) == 0) {
        for (int warp = 1; warp < lanes / HB_WARP; warp++) {
            squared += parts[threadIdx.x / HB_WARP + warp];
        }
        if (centre >= set.count && !isnan(*previous)) {
            squared = *previous = NAN;
        }
        move = hb_move_of(&set, squared);
        set.drift[centre] = hb_drifted(set.drift[centre], move);
    }
    for (int distance = lanes; distance < HB_WARP; distance *= 2) {
        move = fmaxf(move, __shfl_xor_sync(HB_ALL_LANES, move, distance));
    }
    if (threadIdx.x % HB_WARP == 0) {
        raise_to(&set.stats->largest_move, move);
    }
    __threadfence();
    __syncthreads();
    if (__syncthreads_or(threadIdx.x == 0 && atomicAdd(&set.stats->noted, 1) == (int)gridDim.x - 1)) {
        __threadfence();
        add_largest_move(note);
    }
}

} // namespace

/* Many centres fill the GPU with a warp for each. */
hb_status hb_note_moves_on_cuda(const hb_tile *tile, const void *arguments) {
    const auto &note = *(const hb_move_note *)arguments;
    int lanes = 1;
    while (lanes < THREADS && lanes * AT_ONCE < note.centres.frame.cols &&
           (lanes < HB_WARP || note.reserved * lanes < 1024 * tile->cuda->multiprocessors)) {
        lanes *= 2;
    }
    note_moves<<<(unsigned)hb_divide_up(note.reserved * lanes, THREADS), THREADS, 0, tile->cuda->stream>>>(
        note, lanes);
    return HB_OK;
}
