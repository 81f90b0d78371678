/* FP-Kmeans and CU-Kmeans. A centre has two floats a column, its value and what rounding that left over:
 * one float cannot place a mean among rows that lie far from the origin. */

/* Both designs' assignment, of the rows from `first` to before `end`. The centres pass through local memory
 * in blocks, so that each value read from global memory serves 16 of them. */
KERNEL void label_rows(global const float *restrict points, global const float *restrict centres,
                       global int *restrict labels, global float *restrict distances, int first, int end,
                       int cols, int k) {
    local float block[2 * BLOCK * LANES] __attribute__((aligned(64)));
    const int row = first + get_global_id(0);
    float least = INFINITY;
    int nearest = 0;
    for (int band = 0; band < k; band += LANES) {
        float found[LANES];
        vstore16(
            distances_to_band(points, min(row, end - 1), cols, centres + place(band, 0, 2 * cols), 2, block),
            0, found);
#pragma unroll
        for (int lane = 0; lane < LANES; lane++) {
            if (band + lane < k && found[lane] < least) {
                least = found[lane];
                nearest = band + lane;
            }
        }
    }
    if (row < end) {
        labels[row] = nearest;
        distances[row] = least;
    }
}

/* A compensated sum: x is its value, and y the rounding error, which Knuth's two-sum recovers. */
float2 add_compensated(float2 a, float2 b) {
    const float sum = a.x + b.x, taken = sum - a.x;
    const float error = (a.x - (sum - taken)) + (b.x - taken) + (a.y + b.y);
    const float value = sum + error;
    return (float2)(value, error - (value - sum));
}

/* A cluster's tally: the sums of its rows' columns, the number of its rows, and the number that are new. */
#define TALLY_WIDTH(cols) ((cols) + 2)

/* CU-Kmeans's update. A work-item owns one column of one slice's tallies, so none needs an atomic. Slices are
 * whole bands. `previous` is not read in the first iteration. */
KERNEL void cu_update(global const float *restrict points, global const int *restrict labels,
                      global const int *restrict previous, global float2 *restrict tallies, int rows,
                      int cols, int k, int slice_rows, int slices, int iteration) {
    const int width = TALLY_WIDTH(cols), slice = get_global_id(0) / width, column = get_global_id(0) % width;
    if (slice >= slices) {
        return;
    }
    global float2 *own = tallies + (size_t)slice * k * width + column;
    for (int cluster = 0; cluster < k; cluster++) {
        own[(size_t)cluster * width] = 0.0f;
    }
    const int begin = slice * slice_rows, end = begin + min(slice_rows, rows - begin);
    for (int band = begin; band < end; band += LANES) {
        float values[LANES];
        vstore16(column < cols ? *(global const float16 *)(points + place(band, column, cols))
                               : (float16)1.0f,
                 0, values);
        for (int lane = 0; lane < min(LANES, end - band); lane++) {
            const int label = labels[band + lane];
            if (column <= cols || iteration == 0 || label != previous[band + lane]) {
                global float2 *sum = own + (size_t)label * width;
                *sum = add_compensated(*sum, (float2)(values[lane], 0.0f));
            }
        }
    }
}

/* How far `quotient` is from sum / count. */
float shortfall(float quotient, float2 sum, float2 count) {
    return (fma(-quotient, count.x, sum.x) + fma(-quotient, count.y, sum.y)) / count.x;
}

/* CU-Kmeans's movement. A work-item adds up one column of a cluster's tallies, and moves the centre there.
 * Those of the last column tell the host whether their cluster gained a row. */
KERNEL void cu_move(global const float2 *restrict tallies, global float *restrict centres,
                    global int *restrict gained, int cols, int k, int slices) {
    const int width = TALLY_WIDTH(cols), cluster = get_global_id(0) / width,
              column = get_global_id(0) % width;
    if (cluster >= k) {
        return;
    }
    float2 sum = 0.0f, count = 0.0f;
    for (int slice = 0; slice < slices; slice++) {
        global const float2 *tally = tallies + ((size_t)slice * k + cluster) * width;
        sum = add_compensated(sum, tally[column]);
        count = add_compensated(count, tally[cols]);
    }
    if (column == cols + 1) {
        gained[cluster] = sum.x > 0.0f;
    } else if (column < cols && count.x > 0.0f) {
        float mean = sum.x / count.x;
        mean += shortfall(mean, sum, count); /* OpenCL's division may be 2.5 units off in the last place */
        centres[place(cluster, 2 * column, 2 * cols)] = mean;
        centres[place(cluster, 2 * column + 1, 2 * cols)] = shortfall(mean, sum, count);
    }
}
