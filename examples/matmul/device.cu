// The variants `cuda` and `mpi-cuda` copy from ordinary memory, compute, and copy back, one after the other.
// Built with -DSTREAMING, it pins the memory and cuts a into panels, so that copies and kernels overlap.
#include "product.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

namespace {

#ifdef STREAMING
constexpr bool pinned = true;
constexpr int panels = 4;
#else
constexpr bool pinned = false;
constexpr int panels = 1;
#endif

// A block of side x side threads computes a tile of c, and each thread a patch of it.
constexpr int side = 16, patch = 4, tile = side * patch;

float *device_a, *device_b, *device_c;
cudaStream_t streams[panels];

__global__ void product(int rows, int n, const float *a, const float *b, float *c) {
    __shared__ float a_tile[tile][side], b_tile[side][tile];
    const int x = threadIdx.x, y = threadIdx.y, top = blockIdx.y * tile + y, left = blockIdx.x * tile + x;
    float sums[patch][patch] = {};
    for (int start = 0; start < n; start += side) {
        for (int i = 0; i < patch; i++) {
            const int row = top + i * side, column = left + i * side;
            a_tile[y + i * side][x] = row < rows && start + x < n ? a[row * n + start + x] : 0;
            b_tile[y][x + i * side] = column < n && start + y < n ? b[(start + y) * n + column] : 0;
        }
        __syncthreads();
        for (int k = 0; k < side; k++) {
            for (int i = 0; i < patch; i++) {
                for (int j = 0; j < patch; j++) {
                    sums[i][j] += a_tile[y + i * side][k] * b_tile[k][x + j * side];
                }
            }
        }
        __syncthreads();
    }
    for (int i = 0; i < patch; i++) {
        for (int j = 0; j < patch; j++) {
            if (top + i * side < rows && left + j * side < n) {
                c[(top + i * side) * n + left + j * side] = sums[i][j];
            }
        }
    }
}

void check(cudaError_t error) {
    if (error != cudaSuccess) {
        fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(error));
        exit(1);
    }
}

} // namespace

void prepare(int n, int rank) {
    int gpus = 0;
    check(cudaGetDeviceCount(&gpus));
    check(cudaSetDevice(rank % gpus));
    for (float **matrix : {&device_a, &device_b, &device_c}) {
        check(cudaMalloc(matrix, sizeof(float) * n * n));
    }
    for (cudaStream_t &stream : streams) {
        check(cudaStreamCreate(&stream));
    }
    product<<<1, dim3(side, side)>>>(0, 0, device_a, device_b, device_c); // loads the kernel
    check(cudaDeviceSynchronize());
}

float *allocate(size_t count) {
    void *values = pinned ? nullptr : malloc(count * sizeof(float));
    check(pinned   ? cudaMallocHost(&values, count * sizeof(float))
          : values ? cudaSuccess
                   : cudaErrorMemoryAllocation);
    return static_cast<float *>(values);
}

void multiply(int rows, int n, const float *a, const float *b, float *c) {
    check(cudaMemcpy(device_b, b, sizeof(float) * n * n, cudaMemcpyHostToDevice));
    const int panel_rows = (rows + panels - 1) / panels;
    for (int panel = 0; panel * panel_rows < rows; panel++) {
        const int offset = panel * panel_rows * n, count = std::min(panel_rows, rows - panel * panel_rows);
        const size_t bytes = sizeof(float) * count * n;
        const dim3 tiles((n + tile - 1) / tile, (count + tile - 1) / tile);
        check(cudaMemcpyAsync(device_a + offset, a + offset, bytes, cudaMemcpyHostToDevice, streams[panel]));
        product<<<tiles, dim3(side, side), 0, streams[panel]>>>(count, n, device_a + offset, device_b,
                                                                device_c + offset);
        check(cudaGetLastError());
        check(cudaMemcpyAsync(c + offset, device_c + offset, bytes, cudaMemcpyDeviceToHost, streams[panel]));
    }
    check(cudaDeviceSynchronize());
}
