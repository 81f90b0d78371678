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
    constexpr unsigned ALL = 0xffffffffu;
    const int lane = threadIdx.x % 32;
#pragma unroll 1 /* unrolled, its callers take minutes to compile */
    for (int k = 0; k < 4; k++) {
        const double upper = __shfl_sync(ALL, a.x, lane / 4 * 4 + k),
                     left = __shfl_sync(ALL, b, lane % 4 * 8 + k);
        const double lower = __shfl_sync(ALL, a.y, lane / 4 * 4 + k),
                     right = __shfl_sync(ALL, b, lane % 4 * 8 + 4 + k);
        c[0] += upper * left;
        c[1] += upper * right;
        c[2] += lower * left;
        c[3] += lower * right;
    }
#endif
}

/* Two such products into one C, which Hopper takes as one instruction. */
static __device__ __forceinline__ void hb_multiply_add_twice(double (&c)[4], double2 first_a,
                                                             double2 second_a, double2 b) {
#if __CUDA_ARCH__ >= 900
    asm volatile("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64"
                 " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
                 : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
                 : "d"(first_a.x), "d"(first_a.y), "d"(second_a.x), "d"(second_a.y), "d"(b.x), "d"(b.y));
#else
    hb_multiply_add(c, first_a, b.x);
    hb_multiply_add(c, second_a, b.y);
#endif
}
