/* Brings a warp's rows from memory two chunks of columns ahead of their use, through shared memory, since the
 * scores leave no registers to wait in. A quad of lanes takes four consecutive rows, and each of its lanes
 * four consecutive columns. A lane reads only what it copied itself, so no lane waits for another. */
#pragma once

#include "algos/dirichlet/cuda_draw.cuh"

constexpr int QUAD = 4;

template <typename T>
static __device__ __forceinline__ void start_copy(T *shared, const float *global) {
#if __CUDA_ARCH__ >= 800
    const unsigned address = (unsigned)__cvta_generic_to_shared(shared);
    if constexpr (sizeof(T) == 16) {
        asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16;" ::"r"(address), "l"(global)
                     : "memory");
    } else {
        asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], %2;" ::"r"(address), "l"(global),
                     "n"(sizeof(T))
                     : "memory");
    }
#else
    *shared = __ldg((const T *)global);
#endif
}

/* Gives every chunk once for each group of clusters, and then does so for the warp's next strip. */
class feed {
  public:
    using stages = float4[2][QUAD][HB_BLOCK];

    __device__ __forceinline__ feed(const hb_map_arguments &map, const float *batch, int batch_rows,
                                    stages &memory)
        : values(batch), rows(batch_rows), slots(&memory[0][0][threadIdx.x]), row(threadIdx.x / QUAD * QUAD) {
        request(map);
        request(map);
    }

    /* The next chunk as z = (x - middle)·gain. Columns past the end have a gain of 0. */
    __device__ __forceinline__ void take(const hb_map_arguments &map, int chunk, float (&z)[QUAD][4]) {
        const int first = chunk * HB_CHUNK + threadIdx.x % QUAD * 4;
        const float4 middle = __ldg((const float4 *)(map.middles + first)),
                     gain = __ldg((const float4 *)(map.gains + first));
        await<1>();
#pragma unroll
        for (int i = 0; i < QUAD; i++) {
            const float4 x = slots[stage + i * HB_BLOCK];
            z[i][0] = (x.x - middle.x) * gain.x, z[i][1] = (x.y - middle.y) * gain.y;
            z[i][2] = (x.z - middle.z) * gain.z, z[i][3] = (x.w - middle.w) * gain.w;
        }
        request(map);
    }

    /* Until at most so many requests are under way. */
    template <int PENDING>
    static __device__ __forceinline__ void await() {
#if __CUDA_ARCH__ >= 800
        asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
#endif
    }

  private:
    const float *values;
    int rows;
    float4 *slots;
    int row, column = 0, cluster = 0, stage = 0; /* of the next request */

    /* Past the batch's end, the last row comes again. */
    __device__ __forceinline__ void request(const hb_map_arguments &map) {
        const int cols = (int)map.cols, first = column + threadIdx.x % QUAD * 4;
        const strip batch = {values, 0, rows, 0};
        if (cols % 4 == 0 && (uintptr_t)values % sizeof(float4) == 0) {
#pragma unroll
            for (int i = 0; i < QUAD; i++) {
                start_copy(&slots[stage + i * HB_BLOCK], batch.at(row + i, min(first, cols - 4), cols));
            }
        } else {
#pragma unroll
            for (int i = 0; i < QUAD * 4; i++) {
                start_copy(&slots[stage + i / 4 * HB_BLOCK].x + i % 4,
                           batch.at(row + i / 4, min(first + i % 4, cols - 1), cols));
            }
        }
#if __CUDA_ARCH__ >= 800
        asm volatile("cp.async.commit_group;" ::: "memory");
#endif
        stage ^= QUAD * HB_BLOCK;
        if ((column += HB_CHUNK) >= cols) {
            column = 0;
            if ((cluster += HB_GROUP) >= (int)map.clusters) {
                cluster = 0;
                row += HB_BLOCK;
            }
        }
    }
};
