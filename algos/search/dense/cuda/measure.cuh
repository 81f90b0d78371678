/* The direct measurement of survivors. A sum is one lane's, from the first column to the last. */
#pragma once

#include "algos/search/dense/cuda/candidates.cuh"

/* measure.cu */
hb_status hb_measure_survivors(const hb_tile *tile, const Batch &batch);

/* measure_tiled.cu. It does nothing where rows are in too few pairs each. */
hb_status hb_measure_in_tiles(const hb_tile *tile, const Batch &batch, bool *measured);

/* As add_square. A conversion to float64 takes longer than the arithmetic, but moving y's bits gives y ×
 * 2^-896 exactly, and the fused subtraction undoes that factor. */
DEVICE double add_square_unconverted(double sum, double x, float y) {
    const int bits = __float_as_int(y);
    const double difference =
        fma(__hiloint2double(bits >> 3 & (int)0x8fffffff, (int)((unsigned)bits << 29)), -0x1p896, x);
    return __dadd_rn(sum, __dmul_rn(difference, difference));
}

DEVICE double add_squares(double sum, double2 low, double2 high, float4 y) {
    sum = add_square_unconverted(add_square_unconverted(sum, low.x, y.x), low.y, y.y);
    return add_square_unconverted(add_square_unconverted(sum, high.x, y.z), high.y, y.w);
}

/* A *part* is the most of a row that one aligned read can take. */
template <typename Part>
constexpr int COLS_OF = sizeof(Part) / 4;

template <typename Kernel>
static Kernel for_alignment(int64_t cols, Kernel fours, Kernel twos, Kernel ones) {
    return cols % 4 == 0 ? fours : cols % 2 == 0 ? twos : ones;
}

/* Zeros stand for what lies outside the rows, and add nothing to a sum. */
template <typename Part>
DEVICE Part part_or_zeros(const float *from, bool inside) {
    return inside ? __ldg((const Part *)from) : Part{};
}
