/* gpu_filler MIB: takes all of GPU 0's memory but that much, says so, and holds it until its input ends. */
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    const size_t mebibyte = 1 << 20, spared = argc > 1 ? strtoull(argv[1], NULL, 10) * mebibyte : 0;
    size_t free_bytes, total_bytes;
    for (size_t piece = 65536 * mebibyte; piece >= 2 * mebibyte;) {
        void *memory;
        if (cudaMemGetInfo(&free_bytes, &total_bytes) != cudaSuccess) {
            return 1;
        }
        if (free_bytes < spared + piece || cudaMalloc(&memory, piece) != cudaSuccess) {
            piece /= 2;
        }
    }
    puts("full");
    fflush(stdout);
    while (getchar() != EOF) {
    }
    return 0;
}
