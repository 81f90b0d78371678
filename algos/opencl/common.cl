/* What the kernels of all four designs share. OpenCL C 1.2, within what FPGA toolchains take: fixed
 * work-group sizes, at most 16 KiB of local memory a kernel, no float64 and no atomics. */

/* The most neighbours. KB-KNN gives each a work-item of one group. */
#ifndef MAX_K
#define MAX_K 128
#endif
#if MAX_K < 1 || MAX_K > 512
#error "MAX_K must be between 1 and 512"
#endif

#define GROUP (MAX_K > 128 ? (MAX_K + 63) / 64 * 64 : 128)
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))

/* Matrices lie in bands of LANES rows, a column at a time, so neighbouring work-items read one 64-byte burst.
 */
#define LANES 16

/* Columns pass through local memory, and are summed, in blocks. That also keeps long sums accurate. */
#define BLOCK 64

size_t place(int row, int column, int width) {
    return ((size_t)(row / LANES) * width + column) * LANES + row % LANES;
}

/* The squared distances from one row to all of a band's. The band has `parts` values a column: with 2, the
 * second is what rounding the first left over. The whole work-group must call this. */
float16 distances_to_band(global const float *restrict matrix, int row, int cols,
                          global const float *restrict band, int parts, local float *restrict block) {
    global const float *values = matrix + place(row, 0, cols);
    float16 total = 0.0f;
    for (int first = 0; first < cols; first += BLOCK) {
        const int count = min(BLOCK, cols - first);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = get_local_id(0); i < count * parts * LANES; i += GROUP) {
            block[i] = band[(size_t)first * parts * LANES + i];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        local const float16 *columns = (local const float16 *)block;
        float16 sum = 0.0f;
        for (int c = 0; c < count; c++) {
            float16 difference = values[(size_t)(first + c) * LANES] - columns[c * parts];
            if (parts == 2) {
                difference -= columns[c * parts + 1];
            }
            sum += difference * difference;
        }
        total += sum;
    }
    return total;
}

/* Tells the host what a binary was compiled from, and with which limits. */
kernel __attribute__((reqd_work_group_size(1, 1, 1))) void describe(global uint *restrict facts) {
    facts[0] = SOURCE_ID;
    facts[1] = GROUP;
    facts[2] = MAX_K;
}
