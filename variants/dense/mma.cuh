/* One product on float64 tensor cores. Before compute capability 8.0, shuffles stand in for them. */
#pragma once

/* C += A·B for a warp, where A is 16 × 4 and B is 4 × 8. With g = lane / 4 and t = lane % 4, a lane holds
 * A(g, t) and A(g + 8, t); B(t, g); and C(g, 2t), C(g, 2t + 1), C(g + 8, 2t) and C(g + 8, 2t + 1). */
static __device__ __forceinline__ void hb_multiply_add(double (&c)[4], double2 a, double b) {
#if __CUDA_ARCH__ >= 900
    asm volatile(
        "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
        : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
        : "d"(a.x), "d"(a.y), "d"(b));
#elif __CUDA_ARCH__ >= 800
#pragma unroll
    for (int half = 0; half < 2; half++) {
        asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
                     : "+d"(c[2 * half]), "+d"(c[2 * half + 1])
                     : "d"(half ? a.y : a.x), "d"(b));
    }
#else
    const int lane = threadIdx.x % 32;
#pragma unroll
    for (int k = 0; k < 4; k++) {
#pragma unroll
        for (int e = 0; e < 4; e++) {
            c[e] += __shfl_sync(0xffffffffu, e / 2 ? a.y : a.x, lane / 4 * 4 + k) *
                    __shfl_sync(0xffffffffu, b, (lane % 4 * 2 + e % 2) * 4 + k);
        }
    }
#endif
}
