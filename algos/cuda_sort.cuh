/* CUB's sort and scan over a whole GPU. They are slow to compile, so they are compiled once. */
#pragma once

#include "variants/cuda_context.h"

/* Enough for either of the two below. */
int64_t hb_sort_scratch(int64_t count);

/* Sorts keys by their lowest `bits`, and gives the place that each came from. Equal keys keep their order. */
hb_status hb_sort_places(const hb_tile *tile, const unsigned *keys, int64_t count, int bits, unsigned *sorted,
                         int *places, void *scratch);

/* Replaces each value by the sum up to and including it. */
hb_status hb_running_sums(const hb_tile *tile, int *values, int64_t count, void *scratch);

/* The bits that keys up to this one need. */
static inline int hb_bits_of(int64_t greatest) {
    return 64 - __builtin_clzll((unsigned long long)greatest | 1);
}

/* C++17 has no designated initialisers. */
template <typename Arguments>
static hb_pass hb_pass_of(const hb_kernel *kernel, const Arguments &arguments) {
    hb_pass pass = {};
    pass.kernel = kernel;
    pass.arguments = &arguments;
    pass.argument_bytes = sizeof arguments;
    return pass;
}
