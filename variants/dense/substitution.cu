/* Triangular solves with few right-hand sides, each in one kernel. A block finds one piece of up to eight
 * vectors. It takes in each earlier piece as soon as another block has published that. Blocks take the pieces
 * in order, so none waits for one that is yet to start. */
#include "variants/cuda_context.h"
#include "variants/dense/call.h"
#include "variants/dense/mma.cuh"

namespace {

constexpr int PIECE = 64, WARP = 32, GROUP = 8, THREADS = GROUP * WARP;
constexpr int STEPS = PIECE / 2 / 4; /* matrix instructions in a warp's half of a piece */
constexpr long long UNKNOWN = -1;    /* the bits of an entry that is not yet published */

/* L, or else Lᵀ read backwards from the end of its last piece. Both are lower triangles. */
struct triangle {
    const double *data;
    int64_t stride;
    int order;
    bool backwards;

    __host__ __device__ int length() const {
        return (order + PIECE - 1) / PIECE * PIECE;
    }

    __device__ int place(int i) const {
        return backwards ? length() - 1 - i : i;
    }

    /* Beyond the matrix it goes on as the identity. */
    __device__ double at(int i, int j) const {
        const int row = place(backwards ? j : i), column = place(backwards ? i : j);
        return row < order ? __ldg(data + row + column * stride) : i == j;
    }
};

struct problem {
    triangle l;
    double *x;
    int64_t entry_step, vector_step;
    int vectors, group;   /* in all, and for a block */
    int64_t pitch;        /* between the groups' triangles, or 0 if they share one */
    long long *published; /* a ticket, which starts at -1, and then each vector */

    __host__ __device__ int groups() const {
        return (vectors + group - 1) / group;
    }
};

using piece_memory = double[PIECE][PIECE + 1];

/* Keeps a piece's own triangle by columns, each divided by its pivot. */
__device__ __forceinline__ void load_diagonal(const triangle &l, int first, piece_memory &columns,
                                              double *scales) {
    const int column = threadIdx.x / 4, part = threadIdx.x % 4;
    const double pivot = l.at(first + column, first + column);
    double entries[PIECE / 4];
#pragma unroll
    for (int e = 0; e < PIECE / 4; e++) {
        entries[e] = 4 * e + part > column ? l.at(first + 4 * e + part, first + column) : 0;
    }
    const double scale = 1 / pivot;
#pragma unroll
    for (int e = 0; e < PIECE / 4; e++) {
        columns[column][4 * e + part] = entries[e] * scale;
    }
    if (part == 0) {
        scales[column] = scale;
    }
}

/* A lane's entries of a piece, four apart. Only the block that is next in line spins without a pause. */
__device__ __forceinline__ void await(const volatile long long *entries, bool urgent,
                                      double (&values)[STEPS]) {
    for (bool known = false; !known;) {
        known = true;
#pragma unroll
        for (int step = 0; step < STEPS; step++) {
            const long long bits = entries[4 * step];
            known &= bits != UNKNOWN;
            values[step] = __longlong_as_double(bits);
        }
        if (!known && !urgent) {
            __nanosleep(500);
        }
    }
}

/* A warp takes sixteen of the piece's rows, and half of each earlier piece. */
__device__ __forceinline__ void sum_earlier(const triangle &l, int first, const long long *published,
                                            int vectors, double (&sums)[2][GROUP][PIECE]) {
    const int warp = threadIdx.x / WARP, quad = threadIdx.x % WARP / 4, own = threadIdx.x % 4;
    const int row = warp % 4 * 16 + quad, half = warp / 4;
    double products[4] = {};
    for (int left = half * PIECE / 2 + own; left < first; left += PIECE) {
        double2 entries[STEPS];
        double values[STEPS] = {};
#pragma unroll
        for (int step = 0; step < STEPS; step++) {
            entries[step] = {l.at(first + row, left + 4 * step), l.at(first + row + 8, left + 4 * step)};
        }
        if (quad < vectors) {
            await(published + quad * l.length() + left, left + PIECE >= first, values);
        }
        __syncwarp();
#pragma unroll
        for (int step = 0; step < STEPS; step++) {
            hb_multiply_add(products, entries[step], values[step]);
        }
    }
#pragma unroll
    for (int e = 0; e < 4; e++) {
        sums[half][2 * own + e % 2][row + e / 2 * 8] = products[e];
    }
}

/* A warp solves for one vector's piece, of which a lane has two entries. They are not yet scaled. */
__device__ __forceinline__ void substitute(const piece_memory &columns, double (&x)[2]) {
    const int lane = threadIdx.x % WARP;
#pragma unroll
    for (int j = 0; j < PIECE; j++) {
        const double solved = __shfl_sync(~0U, x[j / WARP], j % WARP);
#pragma unroll
        for (int half = j / WARP; half < 2; half++) {
            x[half] -= solved * columns[j][half * WARP + lane];
        }
    }
}

/* Tickets go by pieces, and within one by groups. */
__global__ void __launch_bounds__(THREADS) solve_pieces(problem job) {
    __shared__ piece_memory columns;
    __shared__ double scales[PIECE], sums[2][GROUP][PIECE];
    __shared__ int ticket;
    if (threadIdx.x == 0) {
        ticket = (int)(atomicAdd((unsigned long long *)job.published, 1) + 1);
    }
    __syncthreads();
    const int64_t group = ticket % job.groups(), first_vector = group * job.group;
    const int first = ticket / job.groups() * PIECE, warp = threadIdx.x / WARP, lane = threadIdx.x % WARP;
    const int vectors = (int)hb_min(job.group, job.vectors - first_vector);
    long long *published = job.published + 1 + first_vector * job.l.length();
    double *vector = job.x + (first_vector + warp) * job.vector_step, x[2];
    job.l.data += group * job.pitch;
#pragma unroll
    for (int half = 0; half < 2; half++) {
        const int place = job.l.place(first + half * WARP + lane);
        x[half] = warp < vectors && place < job.l.order ? vector[place * job.entry_step] : 0;
    }
    load_diagonal(job.l, first, columns, scales);
    sum_earlier(job.l, first, published, vectors, sums);
    __syncthreads();
    if (warp >= vectors) {
        return;
    }
#pragma unroll
    for (int half = 0; half < 2; half++) {
        x[half] -= sums[0][warp][half * WARP + lane] + sums[1][warp][half * WARP + lane];
    }
    substitute(columns, x);
#pragma unroll
    for (int half = 0; half < 2; half++) {
        const int i = half * WARP + lane, place = job.l.place(first + i);
        const double value = x[half] * scales[i];
        ((volatile long long *)published)[warp * job.l.length() + first + i] =
            isnan(value) ? INT64_MAX : __double_as_longlong(value);
        if (place < job.l.order) {
            vector[place * job.entry_step] = value;
        }
    }
}

hb_status launch(const hb_tile *tile, const problem &job) {
    HB_TRY_CUDA(cudaMemsetAsync(job.published, 0xff, hb_substitution_bytes(job.l.order, job.vectors),
                                tile->cuda->stream));
    solve_pieces<<<job.l.length() / PIECE * job.groups(), THREADS, 0, tile->cuda->stream>>>(job);
    return HB_OK;
}

} // namespace

int64_t hb_substitution_bytes(int64_t order, int64_t vectors) {
    return (1 + vectors * hb_round_up(order, PIECE)) * (int64_t)sizeof(long long);
}

/* On the right, the vectors are B's rows, and they meet the triangle's transpose. */
hb_status hb_trsm_on_cuda(const hb_tile *tile, const hb_dense_call *call) {
    const hb_dense a = call->a, b = call->c;
    const bool left = call->side == HB_LEFT;
    const triangle l = {a.data, a.stride, (int)a.rows, left == a.transposed};
    return launch(tile, {l, b.data, left ? 1 : b.stride, left ? b.stride : 1, (int)(left ? b.cols : b.rows),
                         GROUP, 0, (long long *)tile->scratch});
}

hb_status hb_potrs_batch_on_cuda(const hb_tile *tile, const hb_dense_call *call) {
    const int64_t order = call->a.rows, pitch = order * order;
    for (int backwards = 0; backwards < 2; backwards++) {
        const triangle l = {call->a.data + tile->first * pitch, order, (int)order, backwards == 1};
        HB_TRY(launch(tile, {l, call->c.data + tile->first * order, 1, order, (int)tile->rows, 1, pitch,
                             (long long *)tile->scratch}));
    }
    return HB_OK;
}
