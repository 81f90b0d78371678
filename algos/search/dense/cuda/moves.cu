/* Adds the centres' moves to their drift. */
#include "algos/search/dense/cuda/queries.cuh"

namespace {

/* A warp for each centre. */
__global__ void note_moves(const hb_move_note note) {
    const hb_references &set = note.centres;
    const int64_t centre = hb_thread_index() / HB_WARP, cols = set.frame.cols;
    if (centre >= note.reserved) {
        return;
    }
    const int lane = threadIdx.x % HB_WARP;
    double *previous = note.previous + centre * cols, squared = 0;
#pragma unroll 4
    for (int64_t c = lane; centre < set.count && c < cols; c += HB_WARP) {
        const double value = __ldg((const double *)set.values + centre * cols + c);
        squared += (value - previous[c]) * (value - previous[c]);
        previous[c] = value;
    }
    squared = hb_lane_sum(squared);
    if (lane == 0) {
        if (centre >= set.count && !isnan(*previous)) {
            squared = *previous = NAN;
        }
        const float move = hb_move_of(&set, squared);
        set.drift[centre] = hb_drifted(set.drift[centre], move);
        raise_to(&set.stats->largest_move, move);
    }
}

__global__ void add_largest_move(const hb_move_note note) {
    if (const int64_t centre = hb_thread_index(); centre < note.reserved) {
        note.centres.drift[centre] = hb_drifted(note.centres.drift[centre], note.centres.stats->largest_move);
    }
}

} // namespace

hb_status hb_note_moves_on_cuda(const hb_tile *tile, const void *arguments) {
    const auto &note = *(const hb_move_note *)arguments;
    note_moves<<<(unsigned)hb_divide_up(note.reserved * HB_WARP, HB_BLOCK), HB_BLOCK, 0,
                 tile->cuda->stream>>>(note);
    return HB_OK;
}

hb_status hb_add_largest_move_on_cuda(const hb_tile *tile, const void *arguments) {
    const auto &note = *(const hb_move_note *)arguments;
    add_largest_move<<<(unsigned)hb_divide_up(note.reserved, HB_BLOCK), HB_BLOCK, 0, tile->cuda->stream>>>(
        note);
    return HB_OK;
}
