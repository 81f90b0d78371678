/* The scatter on Hopper's int8 tensor cores, by Ozaki's second scheme.
 *
 * A tile's deviations are rounded to whole numbers of a unit: for each column, the power of two that makes
 * its length just under 2³⁹ units. No product of two columns then reaches half of P, the product of ten
 * coprime moduli, so its residues determine it. Residues fit in int8, and their products are summed exactly.
 */
#include "algos/lda/int8_products.cuh"
#include "algos/lda/kernels.h"

namespace {

using uint128 = unsigned __int128;

constexpr int MODULI = 10, LENGTH_BITS = 39;
constexpr int SIDE = HB_INT8_SIDE, DEPTH = HB_INT8_DEPTH;
constexpr int OWN_ROWS = 16, BLOCK_COLS = HB_BLOCK * OWN_ROWS / DEPTH;
constexpr int WORDS = HB_INT8_SUMS / 4; /* of a thread's sums, once they are residues */

/* By the Chinese remainder theorem, a number is P·(Σ residue·fraction mod 1). */
struct remainder_table {
    int moduli[MODULI] = {256, 255, 253, 251, 247, 241, 239, 233, 229, 227};
    double reciprocals[MODULI] = {};
    uint128 fractions[MODULI] = {}; /* in units of 2⁻¹²⁸, so that overflow takes the remainder */
    double product = 0;

    constexpr remainder_table() {
        uint128 all = 1;
        for (const int modulus : moduli) {
            all *= modulus;
        }
        product = (double)all;
        for (int m = 0; m < MODULI; m++) {
            const int others = (int)(all / moduli[m] % moduli[m]);
            int inverse = 1;
            while (inverse * others % moduli[m] != 1) {
                inverse++;
            }
            reciprocals[m] = 1.0 / moduli[m];
            fractions[m] = ~(uint128)0 / moduli[m] * inverse;
        }
    }
};

constexpr remainder_table TABLE;
static_assert(TABLE.product > 2.1 * (double)((uint128)1 << 2 * LENGTH_BITS));
static_assert((int64_t)HB_LDA_RESIDUE_ROWS * 128 * 128 <= INT32_MAX);
static_assert(HB_LDA_RESIDUE_ERROR * HB_LDA_RESIDUE_ERROR * (double)((uint128)1 << 2 * LENGTH_BITS) >=
              HB_LDA_RESIDUE_ROWS);

struct residue_job {
    remainder_table table;
    int rows, cols, groups, layers; /* a plane has groups × layers chunks; see int8_products.cuh */
    const float *points, *centres;
    const int32_t *labels;
    const double *squares;
    char *planes;       /* one for each modulus */
    uint32_t *products; /* squares of the triangle × moduli × 2 × WORDS × HB_BLOCK */
    double *scatter;

    __host__ __device__ char *chunk(int modulus, int group, int layer) const {
        return planes + (((int64_t)modulus * groups + group) * layers + layer) * HB_INT8_CHUNK;
    }

    __device__ int unit_exponent(int column) const {
        return squares[column] > 0 ? ilogb(sqrt(squares[column])) + 1 - LENGTH_BITS : 0;
    }
};

/* Adding this rounds a number to a whole one, and leaves its low bits in the low word. */
constexpr double ROUNDER = 0x1.8p52;

/* The residues nearest to 0 of four whole numbers, whose low words are given too, in a byte each. */
__device__ __forceinline__ uint32_t residues_of(const double *numbers, const uint32_t *lows,
                                                const remainder_table &table, int m) {
    uint32_t bytes[4];
#pragma unroll
    for (int i = 0; i < 4; i++) {
        const uint32_t quotient = __double2loint(fma(numbers[i], table.reciprocals[m], ROUNDER));
        bytes[i] = lows[i] - quotient * table.moduli[m];
    }
    return __byte_perm(__byte_perm(bytes[0], bytes[1], 0x40), __byte_perm(bytes[2], bytes[3], 0x40), 0x5410);
}

/* A thread takes sixteen rows of one column. A warp reads and writes whole sectors. */
__global__ void __launch_bounds__(HB_BLOCK) fill_planes(const __grid_constant__ residue_job job) {
    const int column = blockIdx.x * BLOCK_COLS + threadIdx.x / HB_WARP % 4 * 8 + threadIdx.x % 8;
    const int piece = threadIdx.x / (4 * HB_WARP) * 4 + threadIdx.x % HB_WARP / 8;
    const int first = blockIdx.y * DEPTH + piece * OWN_ROWS, real_column = min(column, job.cols - 1);
    const double scale = column < job.cols ? ldexp(1.0, -job.unit_exponent(column)) : 0;
    double numbers[OWN_ROWS];
    uint32_t lows[OWN_ROWS];
#pragma unroll
    for (int i = 0; i < OWN_ROWS; i++) {
        const int64_t row = min(first + i, job.rows - 1), label = __ldg(job.labels + row);
        const double deviation = (double)__ldg(job.points + row * job.cols + real_column) -
                                 __ldg(job.centres + label * job.cols + real_column);
        const double rounded = fma(deviation, first + i < job.rows ? scale : 0, ROUNDER);
        numbers[i] = rounded - ROUNDER;
        lows[i] = __double2loint(rounded);
    }
#pragma unroll
    for (int m = 0; m < MODULI; m++) {
        *(uint4 *)(job.chunk(m, column / SIDE, blockIdx.y) + hb_int8_piece_offset(column % SIDE, piece)) = {
            residues_of(numbers, lows, job.table, m), residues_of(numbers + 4, lows + 4, job.table, m),
            residues_of(numbers + 8, lows + 8, job.table, m),
            residues_of(numbers + 12, lows + 12, job.table, m)};
    }
}

/* Squares of 2·SIDE cover the triangle, row after row. */
__device__ __forceinline__ int2 place_of_square(int square) {
    int2 place = {0, square};
    while (place.y > place.x) {
        place.y -= ++place.x;
    }
    return place;
}

/* A pair of blocks for each square along the grid's first axis, and a modulus along its second. */
__global__ void __launch_bounds__(HB_INT8_THREADS, 1)
    multiply_planes(const __grid_constant__ residue_job job) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    const int square = blockIdx.x / 2, half = blockIdx.x % 2, m = blockIdx.y;
    const int2 place = place_of_square(square);
    uint32_t *products =
        job.products + (((int64_t)square * MODULI + m) * 2 + half) * WORDS * HB_BLOCK + threadIdx.x;
    hb_int8_multiply(
        job.chunk(m, 2 * place.x + half, 0), job.chunk(m, 2 * place.y + half, 0), job.layers,
        [&](const uint32_t(&sums)[HB_INT8_SUMS]) {
#pragma unroll
            for (int word = 0; word < WORDS; word++) {
                const int32_t *own = (const int32_t *)sums + 4 * word;
                const double numbers[4] = {(double)own[0], (double)own[1], (double)own[2], (double)own[3]};
                products[word * HB_BLOCK] = residues_of(numbers, sums + 4 * word, job.table, m);
            }
        });
#else
    (void)job;
#endif
}

/* A thread for each word of products, which it finds where the thread of its own number left it. */
__global__ void __launch_bounds__(HB_BLOCK) add_products(const __grid_constant__ residue_job job) {
    const int square = blockIdx.x, half = blockIdx.y / WORDS, word = blockIdx.y % WORDS;
    const int2 place = place_of_square(square);
    uint32_t words[MODULI];
#pragma unroll
    for (int m = 0; m < MODULI; m++) {
        words[m] =
            job.products[(((int64_t)square * MODULI + m) * 2 * WORDS + blockIdx.y) * HB_BLOCK + threadIdx.x];
    }
#pragma unroll
    for (int byte = 0; byte < 4; byte++) {
        const int2 within = hb_int8_place_of_sum(4 * word + byte);
        const int i = (2 * place.x + half) * SIDE + within.x, j = 2 * place.y * SIDE + within.y;
        uint128 fraction = 0;
#pragma unroll
        for (int m = 0; m < MODULI; m++) {
            fraction += (uint128)(int8_t)(words[m] >> 8 * byte) * job.table.fractions[m];
        }
        if (j <= i && i < job.cols) {
            const double share = (double)(int64_t)(fraction >> 64) + (double)(uint64_t)fraction * 0x1p-64;
            job.scatter[i + (int64_t)j * job.cols] +=
                ldexp(share * job.table.product, job.unit_exponent(i) + job.unit_exponent(j) - 64);
        }
    }
}

int64_t squares_of(int64_t cols) {
    const int64_t side = hb_divide_up(cols, 2 * SIDE);
    return side * (side + 1) / 2;
}

} // namespace

/* Only the build for Hopper gives the kernel its barriers. */
bool hb_lda_has_residues(void) {
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, multiply_planes) == cudaSuccess &&
           attributes.sharedSizeBytes > 0;
}

void hb_lda_size_residues(int64_t cols, hb_pass *pass) {
    pass->tile_rows = HB_LDA_RESIDUE_ROWS;
    pass->scratch_bytes_per_row = MODULI * hb_round_up(cols, 2 * SIDE);
    pass->scratch_bytes = HB_SCRATCH_PADDING + cols * (int64_t)sizeof(double) +
                          DEPTH * pass->scratch_bytes_per_row + squares_of(cols) * MODULI * 4 * SIDE * SIDE;
}

hb_status hb_lda_add_by_residues(const hb_tile *tile, const hb_lda_scattering *scattering,
                                 const double *squares, void *scratch) {
    residue_job job = {TABLE,
                       (int)tile->rows,
                       (int)scattering->cols,
                       2 * (int)hb_divide_up(scattering->cols, 2 * SIDE),
                       (int)hb_divide_up(tile->rows, DEPTH),
                       (const float *)tile->views[HB_LDA_POINTS].data,
                       scattering->centres,
                       (const int32_t *)tile->views[HB_LDA_LABELS].data,
                       squares,
                       (char *)scratch,
                       nullptr,
                       (double *)tile->folds[HB_LDA_SCATTER]};
    job.products = (uint32_t *)job.chunk(MODULI, 0, 0);
    const unsigned count = (unsigned)squares_of(job.cols);
    fill_planes<<<dim3(job.groups * SIDE / BLOCK_COLS, job.layers), HB_BLOCK, 0, tile->cuda->stream>>>(job);
    HB_TRY(hb_int8_launch(tile, multiply_planes, dim3(2 * count, MODULI), job));
    add_products<<<dim3(count, 2 * WORDS), HB_BLOCK, 0, tile->cuda->stream>>>(job);
    return HB_OK;
}
