/* The search in few columns, where nearly all references can be ruled out by where they lie.
 *
 * The references are sorted along Morton's Z-shaped curve. Each 32 of them make a leaf, each 32 leaves a node
 * of the next level, and so on up to one root. So a warp looks at all of a node's children at once. */
#pragma once

#include "algos/search/dense/cuda/candidates.cuh"

constexpr int MOST_LEVELS = 5; /* enough for 2^30 references */

/* What lies within a node. */
struct Box {
    float4 low, high;
};

/* Level 0 holds the leaves. */
struct Level {
    Box *boxes;
    int *least; /* the lowest reference in each node */
    int count;
};

struct Tree {
    float4 *points; /* the references in order, padded with zeros */
    int *members;   /* the reference at each place */
    int count, height;
    Level levels[MOST_LEVELS]; /* the last has at most 32 nodes: the root's children */
    void *memory;
};

DEVICE float4 point_of(const float *values, int64_t row, int cols) {
    const auto at = [&](int c) { return c < cols ? __ldg(values + row * cols + c) : 0.0f; };
    return make_float4(at(0), at(1), at(2), at(3));
}

DEVICE float4 lesser(float4 a, float4 b) {
    return make_float4(fminf(a.x, b.x), fminf(a.y, b.y), fminf(a.z, b.z), fminf(a.w, b.w));
}

DEVICE float4 greater(float4 a, float4 b) {
    return make_float4(fmaxf(a.x, b.x), fmaxf(a.y, b.y), fmaxf(a.z, b.z), fmaxf(a.w, b.w));
}

/* The tree is of no use if much of the data lies in cells of the curve that are too coarse to order it.
 * Either way, the caller frees its `memory`. */
hb_status hb_build_tree(hb_exec *exec, const hb_references &set, Tree *tree, bool *useful);
