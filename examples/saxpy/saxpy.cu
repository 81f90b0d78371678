// y = a x + y on a GPU.
#include <hetbench.h>

static __global__ void fill(int64_t n, float *x, float *y) {
    const int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
    if (i < n) {
        x[i] = static_cast<float>(i % 1000) / 8;
        y[i] = static_cast<float>(i % 7);
    }
}

static __global__ void axpy(int64_t n, float a, const float *x, float *y) {
    const int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
    if (i < n) {
        y[i] += a * x[i];
    }
}

static void check(hetbench_state *state, cudaError_t error) {
    if (error != cudaSuccess) {
        hetbench_fail(state, cudaGetErrorString(error));
    }
}

static void saxpy(hetbench_state *state) {
    const int64_t n = hetbench_integer(state, "n", 1 << 20);
    const int64_t block = hetbench_integer(state, "block", 256);
    const int64_t blocks = (n + block - 1) / block;
    float *x = nullptr, *y = nullptr;
    check(state, cudaMalloc(&x, n * sizeof *x));
    check(state, cudaMalloc(&y, n * sizeof *y));

    hetbench_cuda_stream(state, cudaStreamPerThread);
    while (hetbench_next(state)) {
        hetbench_pause(state); // y is updated in place, and the number of runs varies
        fill<<<blocks, block, 0, cudaStreamPerThread>>>(n, x, y);
        hetbench_resume(state);

        hetbench_phase(state, "axpy");
        axpy<<<blocks, block, 0, cudaStreamPerThread>>>(n, 2.0f, x, y);
    }
    check(state, cudaGetLastError());
    hetbench_work(state, 2.0 * n, 12.0 * n);
    hetbench_answer(state, "y", y, HETBENCH_FLOAT32, n);
    cudaFree(x);
    cudaFree(y);
}

int main(int argc, char **argv) {
    hetbench_register("saxpy", saxpy);
    return hetbench_main(argc, argv);
}
