/* A matrix given as values with their row and column, in any order. */
#pragma once

#include "datasets/formats/buffer.h"
#include "datasets/formats/source.h"

/* Both count from 0, and lie within the shape. */
typedef struct {
    int32_t row, column;
    double value;
} hb_coordinate;

/* HB_BAD_INPUT if a matrix of this shape is empty, or beyond the limits. */
hb_status hb_coordinates_check_shape(int64_t rows, int64_t cols);

/* Sorts a buffer of hb_coordinate, and gives the rows to a split that has its shape. Values at one place add
 * up. */
hb_status hb_coordinates_finish(hb_arena *arena, hb_buffer *coordinates, const hb_file *file,
                                hb_split *split);
