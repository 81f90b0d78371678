/* The direct measurement of survivors. A sum is one lane's, from the first column to the last. */
#pragma once

#include "algos/search/dense/cuda/candidates.cuh"
#include "algos/search/dense/cuda/parts.cuh"

/* measure.cu */
hb_status hb_measure_survivors(const hb_tile *tile, const Batch &batch);

/* A *line* is the columns that are read together, in pieces of four. */
constexpr int LINE_COLS = 32, LINE_PIECES = LINE_COLS / 4;

/* As add_square. A conversion to float64 takes longer than the arithmetic, but moving y's bits gives y ×
 * 2^-896 exactly, and the fused subtraction undoes that factor. */
DEVICE double add_square_unconverted(double sum, double x, float y) {
    const int bits = __float_as_int(y);
    const double difference =
        fma(__hiloint2double(bits >> 3 & (int)0x8fffffff, (int)((unsigned)bits << 29)), -0x1p896, x);
    return __dadd_rn(sum, __dmul_rn(difference, difference));
}
