/* Matrix products by cuBLAS, and by the classic hand-written kernel. */
#include "algos/svm/products.cuh"
#include "variants/cuda_libraries.h"

namespace {

constexpr int SIDE = 16, OWN = 4, TILE = SIDE * OWN, DEPTH = 16;
static_assert(SIDE * SIDE == HB_BLOCK);

using panel = double[DEPTH][TILE + 1];

/* Neighbouring threads read along whichever axis is contiguous. */
__device__ void load_panel(panel &to, hb_svm_strided from, int64_t first, int64_t count, int64_t k,
                           int64_t end, const double *weights) {
#pragma unroll
    for (int round = 0; round < TILE * DEPTH / HB_BLOCK; round++) {
        const int index = round * HB_BLOCK + threadIdx.x;
        const int i = from.inner == 1 ? index / DEPTH : index % TILE;
        const int d = from.inner == 1 ? index % DEPTH : index / TILE;
        double value = 0;
        if (first + i < count && k + d < end) {
            value =
                from.data[(first + i) * from.outer + (k + d) * from.inner] * (weights ? weights[k + d] : 1);
        }
        to[d][i] = value;
    }
}

/* A block keeps panels of A and B in shared memory, and a thread keeps 4 × 4 sums in registers. With weights
 * it adds to the upper triangle only, and the grid's third axis splits the depth. */
__global__ void __launch_bounds__(HB_BLOCK) multiply_plainly(hb_svm_product p, const double *weights) {
    if (weights && blockIdx.y < blockIdx.x) {
        return;
    }
    __shared__ panel a, b;
    const int64_t first_row = (int64_t)blockIdx.x * TILE, first_col = (int64_t)blockIdx.y * TILE;
    const int64_t end = p.depth * (blockIdx.z + 1) / gridDim.z;
    const int y = threadIdx.x / SIDE, x = threadIdx.x % SIDE;
    double sums[OWN][OWN] = {};
    for (int64_t k = p.depth * blockIdx.z / gridDim.z; k < end; k += DEPTH) {
        load_panel(a, p.a, first_row, p.rows, k, end, nullptr);
        load_panel(b, p.b, first_col, p.cols, k, end, weights);
        __syncthreads();
#pragma unroll
        for (int d = 0; d < DEPTH; d++) {
#pragma unroll
            for (int e = 0; e < OWN * OWN; e++) {
                sums[e / OWN][e % OWN] += a[d][y + e / OWN * SIDE] * b[d][x + e % OWN * SIDE];
            }
        }
        __syncthreads();
    }
#pragma unroll
    for (int e = 0; e < OWN * OWN; e++) {
        const int64_t i = first_row + y + e / OWN * SIDE, j = first_col + x + e % OWN * SIDE;
        if (i < p.rows && j < p.cols) {
            double *c = p.c + i * p.c_stride + j;
            if (weights) {
                atomicAdd(c, sums[e / OWN][e % OWN]);
            } else {
                *c = p.alpha * sums[e / OWN][e % OWN] + (p.beta == 0 ? 0 : p.beta * *c);
            }
        }
    }
}

/* A warp for each row. */
__global__ void scale_rows(const double *g, int64_t stride, const double *weights, int64_t rows, int64_t rank,
                           double *scaled) {
    for (int64_t r = hb_thread_index() / HB_WARP; r < rows; r += hb_thread_count() / HB_WARP) {
        const double root = sqrt(weights[r]);
#pragma unroll 4
        for (int64_t j = threadIdx.x % HB_WARP; j < rank; j += HB_WARP) {
            scaled[r * rank + j] = root * g[r * stride + j];
        }
    }
}

/* The grid's first axis counts a matrix's rows, and its second the segments. */
__global__ void add_units(const __grid_constant__ hb_svm_gram gram, const float *__restrict__ squares,
                          int64_t side, double factor) {
    const int64_t i = blockIdx.x, order = gram.rank + 1;
    for (int64_t j = i + threadIdx.x; j < gram.rank; j += blockDim.x) {
        double sum = 0;
#pragma unroll 8
        for (int64_t unit = gram.parts.units[blockIdx.y]; unit < gram.parts.units[blockIdx.y + 1]; unit++) {
            sum += squares[(unit * side + i) * side + j];
        }
        gram.matrices[(blockIdx.y * order + i) * order + j] += factor * sum;
    }
}

unsigned tiles(int64_t count) {
    return (unsigned)hb_divide_up(count, TILE);
}

} // namespace

hb_status hb_svm_multiply(const hb_tile *tile, hb_svm_design design, const hb_svm_product &p) {
    if (design == HB_SVM_PLAIN) {
        multiply_plainly<<<dim3(tiles(p.rows), tiles(p.cols)), HB_BLOCK, 0, tile->cuda->stream>>>(p, nullptr);
        return HB_OK;
    }
    const bool along = p.b.inner == 1 && p.b.outer >= p.depth;
    HB_TRY_CUBLAS(HB_LOADED(cublasDgemm)(tile->cuda->blas, along ? CUBLAS_OP_T : CUBLAS_OP_N, CUBLAS_OP_N,
                                         (int)p.cols, (int)p.rows, (int)p.depth, &p.alpha, p.b.data,
                                         (int)(along ? p.b.outer : p.b.inner), p.a.data, (int)p.a.outer,
                                         &p.beta, p.c, (int)p.c_stride));
    return HB_OK;
}

hb_status hb_svm_add_gram(const hb_tile *tile, hb_svm_design design, const hb_svm_gram &gram,
                          double *scratch) {
    if (design == HB_SVM_TUNED && hb_svm_has_tensor_gram()) {
        return hb_svm_add_tensor_gram(tile, gram);
    }
    cudaStream_t stream = tile->cuda->stream;
    const int64_t rank = gram.rank;
    for (int part = 0; part < gram.parts.count; part++) {
        const int64_t rows = gram.parts.rows[part];
        const double *g = gram.g + gram.parts.first[part] * gram.stride,
                     *weights = gram.weights + gram.parts.first[part], one = 1;
        double *matrix = gram.matrices + part * (rank + 1) * (rank + 1);
        if (rows && design == HB_SVM_CUBLAS) {
            scale_rows<<<hb_grid(tile, rows * HB_WARP), HB_BLOCK, 0, stream>>>(g, gram.stride, weights, rows,
                                                                               rank, scratch);
            HB_TRY_CUBLAS(HB_LOADED(cublasDsyrk)(tile->cuda->blas, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N,
                                                 (int)rank, (int)rows, &one, scratch, (int)rank, &one, matrix,
                                                 (int)rank + 1));
        } else if (rows) {
            const hb_svm_strided columns = {g, 1, gram.stride};
            const hb_svm_product p = {rank, rank, rows, columns, columns, matrix, rank + 1, 1, 1};
            const unsigned side = tiles(rank);
            const int64_t splits = hb_min(hb_divide_up(rows, 16 * DEPTH),
                                          hb_divide_up(64 * tile->cuda->multiprocessors, side * side));
            multiply_plainly<<<dim3(side, side, (unsigned)splits), HB_BLOCK, 0, stream>>>(p, weights);
        }
    }
    return HB_OK;
}

/* The triangle is covered by panels of columns. */
hb_status hb_svm_add_narrow_gram(const hb_tile *tile, const hb_svm_gram &gram, const __half *narrow,
                                 double factor, float *scratch) {
    constexpr int PANEL = 512;
    const int side = (int)hb_round_up(gram.rank, HB_SVM_NARROW_MULTIPLE), unit = gram.parts.unit;
    for (int first = 0; first < side; first += PANEL) {
        const hb_cublas_products products = {
            CUBLAS_OP_N,
            CUBLAS_OP_T,
            side - first,
            (int)hb_min(PANEL, side - first),
            unit,
            gram.parts.units[gram.parts.count],
            {narrow + first, CUDA_R_16F, side, (int64_t)unit * side},
            {narrow + first, CUDA_R_16F, side, (int64_t)unit * side},
            {scratch + (int64_t)first * (side + 1), CUDA_R_32F, side, (int64_t)side * side},
            CUBLAS_COMPUTE_32F};
        HB_TRY(hb_cublas_multiply(tile->cuda->blas, &products));
    }
    add_units<<<dim3((unsigned)gram.rank, gram.parts.count), HB_BLOCK, 0, tile->cuda->stream>>>(gram, scratch,
                                                                                                side, factor);
    return HB_OK;
}
